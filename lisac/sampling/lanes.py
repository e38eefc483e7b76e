"""Applies a routine to each row again and again, giving a finished row's lane to the next."""

from typing import NamedTuple

import numpy as np

from lisac.native.kernels import Bytes, Longs, Words, kernel, run_routine
from lisac.native.machine import LANES
from lisac.native.work import CancelledError, Work

_MOST_LANES = 15 * LANES
_CACHED_WORDS = 4096
"""Two batches of this size fit the first cache."""


class _Batch(NamedTuple):
    size: int
    source: Words
    result: Words
    row: Longs
    """Which row each lane holds."""


def repeat(routine: int, rows: Words, progress: int, limit: int, work: Work) -> None:
    """Step each row in place, at least once, until its word `progress` is `limit` or more."""
    count, width = rows.shape
    size = min(_MOST_LANES, max(_CACHED_WORDS // width // LANES, 1) * LANES)
    # One word more, for routines that end their result with a hash.
    source, result = (np.zeros((width + 1) * size, np.int32) for _ in range(2))
    batch = _Batch(size, source, result, np.empty(size, np.int64))
    _repeat(routine, rows, count, width, progress, limit, batch, work.cancelled)
    if work.cancelled[0]:
        raise CancelledError


@kernel
def _repeat(
    routine: int,
    rows: Words,
    count: int,
    width: int,
    progress: int,
    limit: int,
    batch: _Batch,
    cancelled: Bytes,
) -> None:
    size, source, result = batch.size, batch.source, batch.result
    busy = taken = min(size, count)
    for lane in range(busy):
        batch.row[lane] = lane
        _copy(width, rows, lane * width, 1, source, lane, size)
    while busy and not cancelled[0]:
        run_routine(routine, busy, source, result, size)
        source, result = result, source
        for lane in range(busy - 1, -1, -1):
            if source[progress * size + lane] < limit:
                continue
            _copy(width, source, lane, size, rows, batch.row[lane] * width, 1)
            if taken < count:
                _copy(width, rows, taken * width, 1, source, lane, size)
                batch.row[lane] = taken
                taken += 1
            else:
                busy -= 1
                _copy(width, source, busy, size, source, lane, size)
                batch.row[lane] = batch.row[busy]


def _copy(
    count: int, source: Words, start: int, step: int, target: Words, at: int, stride: int
) -> None:
    for word in range(count):
        target[at + word * stride] = source[start + word * step]
