"""Two programs, or two settings of one, side by side: exactly where they can be checked."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, TypeVar

from lisac.analysis.figures import Figure
from lisac.analysis.plots import Chart, Curve, save
from lisac.analysis.ranges import Range, Setting, as_number, describe, grid, varying
from lisac.analysis.simulation import Request, listed, run_simulation
from lisac.diagnostics import refusal
from lisac.native.explore import TooLargeError
from lisac.pipeline import Limits, Pipeline
from lisac.sampling.results import Estimate
from lisac.solve.results import Json, Result

CHECKED_STATES = 2_000_000
"""By default, a larger model is simulated."""

_Answer = TypeVar("_Answer", Result, Estimate)


@dataclass(frozen=True)
class Row:
    name: str
    method: Literal["exact", "simulated", "approximate"]
    a: Figure
    b: Figure
    ks: tuple[float, float] | None = None
    """For a measure: the two-sample Kolmogorov-Smirnov statistic, and its p-value."""

    @property
    def difference(self) -> Figure:
        """B less A."""
        return self.b - self.a

    def to_json(self) -> Json:
        figures = {key: getattr(self, key).to_json() for key in ("a", "b", "difference")}
        ks = {"ks": {"statistic": self.ks[0], "p": self.ks[1]}} if self.ks else {}
        return {"name": self.name, "method": self.method, **figures, **ks}


@dataclass(frozen=True)
class Point:
    constants: Setting
    rows: tuple[Row, ...]

    def __getitem__(self, name: str) -> Row:
        return {row.name: row for row in self.rows}[name]


@dataclass(frozen=True)
class Comparison:
    """The three intervals of a simulated row hold together, with this confidence."""

    points: tuple[Point, ...]
    seed: int
    confidence: float
    notes: tuple[str, ...]

    def to_json(self) -> Json:
        points = [
            {
                "constants": {name: as_number(value) for name, value in point.constants.items()},
                "results": [row.to_json() for row in point.rows],
            }
            for point in self.points
        ]
        settings = {"seed": self.seed, "confidence": self.confidence}
        return {"points": points, **settings, "notes": list(self.notes)}

    def plot(self, path: str | Path) -> None:
        """Each row's difference, over the one constant that varies."""
        swept = swept_constant([point.constants for point in self.points])
        series: dict[str, list[tuple[float, ...]]] = {}
        for point in self.points:
            for row in point.rows:
                it, x = row.difference, float(point.constants[swept])
                series.setdefault(row.name, []).append((x, it.value, it.low, it.high))
        curves = {name: Curve("", *zip(*at, strict=True)) for name, at in series.items()}
        save([Chart(name, swept, "B - A", [it], threshold=0) for name, it in curves.items()], path)


def swept_constant(settings: list[Setting]) -> str:
    names = varying(settings)
    if len(names) != 1:
        raise refusal(
            "a plot needs one constant that varies", "give one --const name=low:step:high"
        )
    return names[0]


def compare(
    sides: tuple[Pipeline, Pipeline],
    properties: str | Sequence[str] | None,
    constants: Mapping[str, Range],
    request: Request,
    limits: Limits,
) -> Comparison:
    if request.maximize or request.minimize:
        raise refusal("a comparison does not choose plans by a property", "simulate each side")
    seed = request.some_seed()
    comparer = _Comparer(replace(request, seed=seed), limits)
    points = []
    for setting in grid(constants):
        comparer.place = f"{describe(setting)}: " if setting else ""
        at = [side.with_constants(setting) if setting else side for side in sides]
        points.append(Point(setting, comparer.rows(at, listed(properties))))
    return Comparison(tuple(points), seed, request.confidence, tuple(comparer.notes))


def kolmogorov_smirnov(a: Estimate, b: Estimate) -> tuple[float, float] | None:
    """Of the runs that have a value. Tied values only make the p-value cautious."""
    import numpy as np
    from scipy.stats import ks_2samp

    if a.values is None or b.values is None:
        return None
    samples = [values[~np.isnan(values)] for values in (a.values, b.values)]
    if not all(map(len, samples)):
        return None
    # Sums that differ only by rounding must count as ties.
    distinct, ranks = np.unique(np.concatenate(samples), return_inverse=True)
    steps = ~np.isclose(distinct[1:], distinct[:-1], rtol=1e-11, atol=0)
    levels = np.append(0, np.cumsum(steps))[ranks]
    test = ks_2samp(*np.split(levels, [len(samples[0])]), method="asymp")
    return float(test.statistic), 1.0 if math.isnan(test.pvalue) else float(test.pvalue)


class _Comparer:
    def __init__(self, request: Request, limits: Limits):
        self._request, self._progress = request, limits["progress"]
        max_states, self._max_memory = limits["max_states"], limits["max_memory"]
        self._max_states = CHECKED_STATES if max_states is None else max_states
        self.notes: dict[str, None] = {}
        self.place = ""

    def rows(self, sides: Sequence[Pipeline], properties: list[str]) -> tuple[Row, ...]:
        if not properties and not self._request.measures:
            properties = self._shared(sides)
        exact: list[Row] = []
        if properties and self._max_states:
            try:
                exact = self._checked(sides, properties)
                properties = []
            except TooLargeError as error:
                self._note(f"simulated, since {error.diagnostics[0].title}")
        is_simulated = properties or self._request.measures
        return (*exact, *(self._simulated(sides, properties) if is_simulated else ()))

    def _shared(self, sides: Sequence[Pipeline]) -> list[str]:
        a, b = ([property.name for property in side.model.properties] for side in sides)
        if not (shared := [name for name in a if name in b]):
            hint = "give --property with a formula, or --measure"
            raise refusal("the two programs have no property of the same name", hint)
        for name in (*a, *b):
            if name not in shared:
                self._note(f'"{name}" is left out, since only one side has it')
        return shared

    def _checked(self, sides: Sequence[Pipeline], properties: list[str]) -> list[Row]:
        a, b = (
            side.check(
                properties,
                max_states=self._max_states,
                max_memory=self._max_memory,
                progress=self._show,
            )
            for side in sides
        )
        for side, report in zip("AB", (a, b), strict=True):
            for note in report.notes:
                self.notes[f"{side}: {note}"] = None
        return [row for pair in _paired(a.results, b.results) for row in _exact_rows(*pair)]

    def _simulated(self, sides: Sequence[Pipeline], properties: list[str]) -> Iterator[Row]:
        """The sides take half of the risk each, and different seeds: the test needs that."""
        request, reports = self._request, []
        assert request.seed is not None
        for position, side in enumerate(sides):
            own = replace(
                request, seed=request.seed + position, confidence=(1 + request.confidence) / 2
            )
            reports.append(report := run_simulation(side, properties, own, self._show))
            reasons = (f'"{r.name}" is undecided: {r.reason}' for r in report.results if r.reason)
            for note in (f"policy: {report.policy}", *report.notes, *reasons):
                self.notes[f"{'AB'[position]}: {note}"] = None
        for a, b in _paired(reports[0].results, reports[1].results):
            figures = (Figure(it.value, it.low, it.high, it.verdict, it.reason) for it in (a, b))
            method: Literal["simulated", "approximate"] = (
                "approximate" if a.approximate or b.approximate else "simulated"
            )
            yield Row(a.name, method, next(figures), next(figures), kolmogorov_smirnov(a, b))

    def _note(self, text: str) -> None:
        self.notes[self.place + text] = None

    def _show(self, text: str) -> None:
        if self._progress:
            self._progress(self.place + text)


def _paired(a: Sequence[_Answer], b: Sequence[_Answer]) -> list[tuple[_Answer, _Answer]]:
    """By name: a family of questions may have more members on one side."""
    others = {answer.name: answer for answer in b}
    return [(answer, others[answer.name]) for answer in a if answer.name in others]


def _exact_rows(a: Result, b: Result) -> Iterator[Row]:
    """A DTMC's one value is both its minimum and its maximum."""
    for end in ("min", "max") if a.min or b.min else ("value",):
        figures = (Figure.of(it, it.values.get(end, it.value)) for it in (a, b))
        name = a.name if end == "value" else f"{a.name} ({end})"
        yield Row(name, "exact", next(figures), next(figures))
