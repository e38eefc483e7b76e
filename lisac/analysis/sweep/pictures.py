"""A sweep as curves, for one constant, or as heat maps, for two."""

import math
from collections.abc import Sequence

from lisac.analysis.plots import Chart, Curve, HeatMap, Panel
from lisac.analysis.sweep.results import Point, Sweep
from lisac.analysis.sweep.tables import cell, fields
from lisac.diagnostics import refusal
from lisac.solve.results import Value

_VERDICTS = "false", "true"


def require_plottable(swept: Sequence[str]) -> None:
    if len(swept) not in (1, 2):
        title = f"a plot shows one or two swept constants, but there are {len(swept)}"
        raise refusal(title, "give one or two constants a range, and the others one value")


def panels(sweep: Sweep) -> list[Panel]:
    require_plottable(sweep.swept)
    if not (shown := fields(sweep)):
        raise refusal("no point has a result to plot")
    if len(sweep.swept) == 1:
        return [_chart(sweep, name, own) for name, own in shown.items()]
    return [_heat_map(sweep, name, field) for name, own in shown.items() for field in own]


def _chart(sweep: Sweep, name: str, own: Sequence[str]) -> Chart:
    [constant] = sweep.swept
    points = sorted(sweep.points, key=lambda point: point.constants[constant])
    x = [float(point.constants[constant]) for point in points]
    lines = [[_number(point, name, field) for point in points] for field in own]
    if len(lines) == 1:
        return Chart(name, constant, "", [Curve("", x, lines[0])], _levels(sweep, name))
    return Chart(name, constant, "min to max", [Curve("", x, low=lines[0], high=lines[1])])


def _heat_map(sweep: Sweep, name: str, field: str) -> HeatMap:
    across, up = sweep.swept
    numbers = {
        (float(point.constants[across]), float(point.constants[up])): _number(point, name, field)
        for point in sweep.points
    }
    xs, ys = (sorted(set(axis)) for axis in zip(*numbers, strict=True))
    rows = [[numbers.get((x, y), math.nan) for x in xs] for y in ys]
    title = name if field == "value" else f"{name} ({field})"
    return HeatMap(title, across, up, xs, ys, rows, _levels(sweep, name))


def _number(point: Point, name: str, field: str) -> float:
    found = next((cell(result, field) for result in point.results if result.name == name), None)
    if isinstance(found, Value):
        return found.double
    return float(found) if isinstance(found, bool) else math.nan


def _levels(sweep: Sweep, name: str) -> Sequence[str]:
    results = (result for point in sweep.points for result in point.results if result.name == name)
    return _VERDICTS if any(isinstance(result.verdict, bool) for result in results) else ()
