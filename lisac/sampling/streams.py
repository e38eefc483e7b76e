"""Random numbers that are a pure function of the seed, the run, the cycle and the draw's name.

So a run is the same on any thread, in any lane or chunk, and in any slice of the model. A cycle's
64 bits are SplitMix64's output for the run's key. Each draw hashes them into the leading bits of
its own number. The trailing bits, which matter once in 2^30 times, are shared by a cycle's draws.
"""

from collections.abc import Mapping
from fractions import Fraction
from hashlib import blake2b
from itertools import accumulate
from typing import TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Keys: TypeAlias = NDArray[np.uint64]
_Bits = TypeVar("_Bits", Keys, np.uint64)

LEADING_BITS, TRAILING_BITS = 30, 22
GOLDEN = np.uint64(0x9E3779B97F4A7C15)
SPLITMIX = (
    (np.uint64(30), np.uint64(0xBF58476D1CE4E5B9)),
    (np.uint64(27), np.uint64(0x94D049BB133111EB)),
)
SPLITMIX_END = np.uint64(31)
HASH = ((0xED5AD4BB, 15), (0xAC4C1B51, 13), (0x31848BAB, 15))
"""Each round's factor and shift. A cycle's low half enters the first, its high half the second."""
HASH_END = 0x7FEB352D


def run_keys(seed: int, runs: range) -> Keys:
    numbers = np.arange(runs.start, runs.stop, dtype=np.uint64)
    return splitmix(numbers * GOLDEN + np.uint64(_digest(str(seed))))


def salts(name: str) -> tuple[int, int]:
    return divmod(_digest(name), 2**32)


def outcome(seed: int, run: int, cycle: int, name: str, chances: Mapping[int, Fraction]) -> int:
    """What a run draws or chooses, given the possible outcomes in order."""
    number = uniform(int(run_keys(seed, range(run, run + 1))[0]), cycle, name)
    edges = zip(chances, accumulate(chances.values()), strict=True)
    return next(outcome for outcome, edge in edges if number < edge)


def uniform(key: int, cycle: int, name: str) -> float:
    """The number, from 0 up to 1, that the machine code computes for this draw."""
    bits = int(splitmix(np.array([cycle], np.uint64) * GOLDEN + np.uint64(key))[0])
    (high, low), (first, second) = divmod(bits, 2**32), salts(name)
    mixed = 0
    for (factor, shift), added in zip(HASH, (low ^ first, high ^ second, 0), strict=True):
        mixed = (mixed + added) * factor % 2**32
        mixed ^= mixed >> shift
    leading = mixed * HASH_END % 2**32 >> 32 - LEADING_BITS
    whole = leading << TRAILING_BITS | high % (1 << TRAILING_BITS)
    return whole / (1 << LEADING_BITS + TRAILING_BITS)


def splitmix(values: _Bits) -> _Bits:
    """Kernels may call it."""
    for shift, factor in SPLITMIX:
        values = (values ^ values >> shift) * factor
    return values ^ values >> SPLITMIX_END


def _digest(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest())
