"""Confidence intervals. `risk` is the chance that one misses, shared between its two ends."""

import math
from fractions import Fraction

from scipy.special import betainccinv, betaincinv, stdtrit

from lisac.sampling.tallies import Tally

_STAKES = [Fraction(1, 2**power) for power in range(1, 25)]


def clopper_pearson(hits: int, undecided: int, runs: int, risk: float) -> tuple[float, float]:
    """The undecided runs are misses for the low end and hits for the high end."""
    most = hits + undecided
    low = betaincinv(hits, runs - hits + 1, risk / 2) if hits else 0
    high = betainccinv(most + 1, runs - most, risk / 2) if most < runs else 1
    return float(low), float(high)


def bernstein(tally: Tally, extent: float, risk: float) -> float:
    """A half-width that holds for every distribution whose values lie within `extent`.

    This is the empirical Bernstein bound: Maurer and Pontil (2009), Theorem 4.
    """
    if tally.count < 2:
        return extent
    weight = math.log(4 / risk)
    spread = tally.deviation * math.sqrt(2 * weight / tally.count)
    return spread + 7 * extent * weight / (3 * (tally.count - 1))


def student(tally: Tally, risk: float) -> float:
    """A half-width that is right only in the limit: a rare, large value may not have been seen."""
    if tally.count < 2:
        return math.inf
    return -float(stdtrit(tally.count - 1, risk / 2)) * tally.deviation / math.sqrt(tally.count)


def mean_exceeds(tally: Tally, level: Fraction, risk: float) -> bool:
    """A test that holds for any values that are never negative, however heavy their tail.

    It is a test by betting (Waudby-Smith and Ramdas, 2024). With gain g = value / level - 1 and a
    mean of at most `level`, the product of 1 + stake * g over the runs has a mean of at most 1, so
    it is rarely large. Each factor's logarithm is at least stake * g - (stake * g)^2 / (2 (1 -
    stake)), which needs only the tally's sums. A run that was cut off counts as 0.
    """
    if level <= 0:
        return tally.total + tally.so_far > level
    gains = tally.total / level - tally.runs
    squares = tally.squares / level**2 - 2 * tally.total / level + tally.runs
    growth = max(stake * gains - stake**2 * squares / (2 * (1 - stake)) for stake in _STAKES)
    return growth > math.log(2 * len(_STAKES) / risk)
