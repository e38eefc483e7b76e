"""What is asked of the runs: from how they ended to a tally, and from that to an estimate."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import reduce
from typing import ClassVar, Protocol, TypeAlias

import numpy as np

from lisac.ir.formulas import Always, Measure, RewardUntil, RewardWithin
from lisac.ir.gauges import Combined, Earned, Gauge, Reading, Term
from lisac.ir.intervals import interval
from lisac.ir.nodes import Model
from lisac.ir.quantities import evaluate
from lisac.ir.verify import state_ranges, temporaries
from lisac.native.kernels import Floats
from lisac.native.space import earnings
from lisac.sampling.intervals import bernstein, clopper_pearson, student
from lisac.sampling.results import Estimate
from lisac.sampling.tallies import Tally, exact_sum
from lisac.sampling.watches import HIT, MISSED, OPEN, Ending

Extent: TypeAlias = tuple[Fraction, Fraction | float]
"""The least and the most that one run can give, under any policy. The most may be infinite."""

_ROUNDING = 1e-11
"""Allowed for adding up a run's rewards in floating point, relative."""
_LARGEST_VALUE = 1e150
"""Its square is still finite."""
_OPERATIONS: dict[str, Callable[[Floats, Floats], Floats]] = {
    "+": np.add, "-": np.subtract, "*": np.multiply, "min": np.minimum, "max": np.maximum,
    "/": lambda top, bottom: top / np.where(bottom == 0, np.nan, bottom),
}  # fmt: skip


class Question(Protocol):
    def tally(self, ending: Ending, runs: range) -> Tally: ...

    def estimate(self, tally: Tally, risk: float) -> Estimate: ...


@dataclass(frozen=True)
class Chance:
    name: str
    of_missing: bool
    extent: ClassVar[Extent] = Fraction(0), Fraction(1)

    def tally(self, ending: Ending, runs: range) -> Tally:
        undecided, hits = (int(np.count_nonzero(ending.status == s)) for s in (OPEN, HIT))
        count = len(runs) - undecided
        return Tally(
            count, Fraction(count - hits if self.of_missing else hits), undecided=undecided
        )

    def estimate(self, tally: Tally, risk: float) -> Estimate:
        low, high = clopper_pearson(int(tally.total), tally.undecided, tally.runs, risk)
        value = float((tally.total + Fraction(tally.undecided, 2)) / tally.runs)
        return Estimate(self.name, value, low, high, tally.runs, undecided=tally.undecided)


@dataclass(frozen=True)
class Earnings:
    name: str
    extent: Extent = Fraction(0), math.inf

    def tally(self, ending: Ending, runs: range) -> Tally:
        [earned], is_open, misses = ending.rewards, ending.status == OPEN, ending.status == MISSED
        tally = Tally.of(earned[~(is_open | misses)], int(is_open.sum()), int(misses.sum()))
        return replace(tally, so_far=exact_sum(earned[is_open]))

    def estimate(self, tally: Tally, risk: float) -> Estimate:
        runs, undecided = tally.runs, tally.undecided
        if tally.undefined:
            return Estimate(self.name, math.inf, math.inf, math.inf, runs)
        value = float((tally.total + tally.so_far) / runs)
        # A run that is cut off has earned all that it did so far, and may earn the most.
        least, most = map(float, self.extent)
        if math.isinf(most):
            margin = student(tally, risk) + value * _ROUNDING
            low, high = max(value - margin, 0), math.inf if undecided else value + margin
            return Estimate(self.name, value, low, high, runs, True, undecided)
        margin = bernstein(tally, most - least, risk) + value * _ROUNDING
        low, high = (least, most) if undecided else (value - margin, value + margin)
        value = min(max(value, least), most)
        return Estimate(self.name, value, max(low, least), min(high, most), runs, False, undecided)


@dataclass(frozen=True)
class AtStart:
    """A condition outside any query, at a start that is not random: one run settles it."""

    name: str

    def tally(self, ending: Ending, runs: range) -> Tally:
        return Chance(self.name, of_missing=False).tally(ending, runs)

    def estimate(self, tally: Tally, risk: float) -> Estimate:
        value = tally.mean
        return Estimate(self.name, value, value, value, tally.runs, verdict=bool(value))


@dataclass(frozen=True)
class Measured:
    gauge: Gauge
    inputs: tuple[Earned | Reading, ...]
    """The watch's rewards, and then its readings."""
    keeps_values: bool

    def tally(self, ending: Ending, runs: range) -> Tally:
        columns = [*ending.rewards, *(reading.astype(np.float64) for reading in ending.readings)]
        with np.errstate(all="ignore"):
            found = _evaluate(self.gauge.term, dict(zip(self.inputs, columns, strict=True)))
        is_open = ending.status == OPEN
        has_value = ~is_open & (ending.status != MISSED) & (abs(found) < _LARGEST_VALUE)
        values = np.where(has_value, found, np.nan)
        tally = Tally.of(values[has_value], int(is_open.sum()), int((~has_value & ~is_open).sum()))
        return replace(tally, values=((runs.start, values),)) if self.keeps_values else tally

    def estimate(self, tally: Tally, risk: float) -> Estimate:
        margin = math.inf if tally.undecided else student(tally, risk)
        mean, counts = tally.mean, (tally.undecided, tally.undefined)
        low, high = (mean - margin, mean + margin) if tally.count else (-math.inf, math.inf)
        chunks = [values for _, values in sorted(tally.values, key=lambda chunk: chunk[0])]
        values = np.concatenate(chunks) if chunks else None
        return Estimate(self.gauge.name, mean, low, high, tally.runs, True, *counts, values=values)


def question_for(name: str, measure: Measure, model: Model) -> Chance | Earnings:
    if isinstance(measure, RewardUntil):
        return Earnings(name)
    if isinstance(measure, RewardWithin):
        cycles = int(evaluate(measure.bound, model.parameters))
        least, most = _earned_in_a_cycle(model, measure.reward)
        return Earnings(name, (least * cycles, most * cycles))
    return Chance(name, of_missing=isinstance(measure, Always))


def _earned_in_a_cycle(model: Model, reward: str) -> tuple[Fraction, Fraction]:
    ranges = state_ranges(model)
    temporaries(model.cycle, ranges)
    least = most = Fraction(0)
    for amount, times in earnings(model.cycle, reward, model.parameters).items():
        low, high = interval(times, ranges)
        least, most = least + amount * low, most + amount * high
    return least, most


def _evaluate(term: Term, columns: dict[Earned | Reading, Floats]) -> Floats:
    if isinstance(term, Fraction):
        return np.array(float(term))
    if not isinstance(term, Combined):
        return columns[term]
    operands = [_evaluate(operand, columns) for operand in term.operands]
    if term.operator == "abs":
        return abs(operands[0])
    return reduce(_OPERATIONS[term.operator], operands)
