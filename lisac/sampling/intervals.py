"""Confidence intervals. `risk` is the chance that one misses, shared between its two ends."""

import math

from scipy.special import betainccinv, betaincinv, stdtrit

from lisac.sampling.tallies import Tally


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
    spread = math.sqrt(2 * tally.variance * weight / tally.count)
    return spread + 7 * extent * weight / (3 * (tally.count - 1))


def student(tally: Tally, risk: float) -> float:
    """A half-width that is right only in the limit: a rare, large value may not have been seen."""
    if tally.count < 2:
        return math.inf
    return -float(stdtrit(tally.count - 1, risk / 2)) * math.sqrt(tally.variance / tally.count)
