"""How a property's value grows with the cycles that are allowed."""

from dataclasses import replace
from fractions import Fraction

from lisac.analysis.plots import Chart, Curve
from lisac.analysis.sweep.series import SeriesChecker
from lisac.ir.formulas import Always, Property, Query, RewardWithin, Until
from lisac.ir.nodes import Model
from lisac.ir.quantities import evaluate
from lisac.native.work import Work
from lisac.passes.slicing import slice_for
from lisac.solve.results import Result
from lisac.solve.spaces import state_space

_LONGEST, _SHORTEST = 5_000, 10
"""A property without a bound is followed until it has settled, within so many cycles."""
_SETTLED = 0.005
_POINTS = 100


def time_chart(
    model: Model, property: Property, result: Result, cycles: int | None, work: Work
) -> Chart | None:
    """Up to `cycles`, or else the property's bound. None if its kind can have no bound."""
    query = property.formula
    if not isinstance(query, Query):
        return None
    measure = query.measure
    if not isinstance(measure, Until | Always | RewardWithin):
        return None
    if cycles is None and measure.bound is not None:
        cycles = int(evaluate(measure.bound, model.parameters))
    optimum = query.optima[0] if query.threshold else query.optimum

    def within(bound: int) -> Property:
        return replace(property, formula=Query(replace(measure, bound=Fraction(bound)), optimum))

    last = within(_LONGEST if cycles is None else cycles)
    checker = SeriesChecker(state_space(slice_for(model, [last]), work), work, last)
    points: list[tuple[float, ...]] = []
    for bound in _bounds(_LONGEST if cycles is None else cycles):
        if (point := checker.result(within(bound))).verdict == "undecided":
            return None
        points.append((bound, *_ends(point)))
        if cycles is None and bound >= _SHORTEST and _has_settled(points, result):
            break
    x, low, high = zip(*points, strict=True)
    curve = Curve("", x, low=low, high=high) if low != high else Curve("", x, low)
    what = measure.reward if isinstance(measure, RewardWithin) else "probability"
    if curve.low or (optimum and checker.space.model.type == "mdp"):
        what += f", {optimum or 'min to max'}"
    threshold = float(checker.number(query.threshold.value)) if query.threshold else None
    return Chart("", "cycles", what, [curve], threshold=threshold)


def _bounds(last: int) -> list[int]:
    """Every cycle at first, and then further and further apart."""
    bounds = [0]
    while bounds[-1] < last:
        bounds.append(min(last, bounds[-1] + 1 + bounds[-1] // _POINTS))
    return bounds


def _ends(result: Result) -> tuple[float, ...]:
    return tuple(
        float(end) for end in (result.min or result.value, result.max or result.value) if end
    )


def _has_settled(points: list[tuple[float, ...]], final: Result) -> bool:
    ends = zip(points[0][1:], points[-1][1:], _ends(final), strict=False)
    return all(abs(goal - now) <= _SETTLED * abs(goal - first) for first, now, goal in ends)
