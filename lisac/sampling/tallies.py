"""Summaries of runs. They add exactly, so no result depends on how the runs were divided."""

import math
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

import numpy as np

from lisac.native.kernels import Floats

_HALF = 2.0**27


@dataclass(frozen=True)
class Tally:
    """The runs of one question."""

    count: int = 0
    """Those that have a value."""
    total: Fraction = Fraction(0)
    squares: Fraction = Fraction(0)
    undecided: int = 0
    """Those that were cut off."""
    undefined: int = 0
    """Those that never end, or end in a division by zero."""
    so_far: Fraction = Fraction(0)
    """What the undecided runs had earned."""
    values: tuple[tuple[int, Floats], ...] = ()
    """For a measure: the number of each chunk's first run, and its values."""

    @staticmethod
    def of(values: Floats, undecided: int = 0, undefined: int = 0) -> "Tally":
        # Scaled by a power of two, so that the squares of tiny values do not underflow.
        exponent = math.frexp(abs(values).max(initial=0))[1]
        squares = _exact_sum_of_squares(np.ldexp(values, -exponent)) * Fraction(4) ** exponent
        return Tally(len(values), exact_sum(values), squares, undecided, undefined)

    @property
    def runs(self) -> int:
        return self.count + self.undecided + self.undefined

    @property
    def mean(self) -> float:
        return float(self.total / self.count) if self.count else math.nan

    @property
    def deviation(self) -> float:
        """The sample's standard deviation. Its square may be below a float's range."""
        if self.count < 2:
            return math.inf
        variance = max((self.squares - self.total**2 / self.count) / (self.count - 1), Fraction(0))
        return float((Decimal(variance.numerator) / variance.denominator).sqrt())

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*(mine + vars(other)[name] for name, mine in vars(self).items()))

    def times(self, factor: int) -> "Tally":
        """What so many times the runs would give if they came out alike."""
        return Tally(*(v * factor for name, v in vars(self).items() if name != "values"))


@dataclass(frozen=True)
class Tallies:
    """The runs of one experiment."""

    questions: tuple[Tally, ...]
    cycles: int = 0
    first_fault: int | None = None
    """The number of the first run that met a fault."""

    def __add__(self, other: "Tallies") -> "Tallies":
        faults = [run for run in (self.first_fault, other.first_fault) if run is not None]
        return Tallies(
            tuple(a + b for a, b in zip(self.questions, other.questions, strict=True)),
            self.cycles + other.cycles,
            min(faults, default=None),
        )


def _exact_sum_of_squares(values: Floats) -> Fraction:
    """Dekker's split makes each square a sum of three exact products."""
    scaled = values * (_HALF + 1)
    high = scaled - (scaled - values)
    low = values - high
    parts = (high * high, 2 * high * low, low * low) if low.any() else (high * high,)
    return sum(map(exact_sum, parts), Fraction(0))


def exact_sum(values: Floats) -> Fraction:
    """Of fewer than 2^26 finite numbers: the halves of their mantissas then add without loss."""
    mantissas, exponents = np.frexp(values)
    least = int(exponents.min(initial=0))
    high = np.floor(mantissas * _HALF) / _HALF
    total = Fraction(0)
    for half in (high, mantissas - high):
        sums = np.bincount(exponents - least, half)
        for at in np.flatnonzero(sums).tolist():
            total += Fraction(sums[at]) * Fraction(2) ** (at + least)
    return total
