"""Gathers all that a report shows."""

from collections.abc import Callable
from dataclasses import dataclass

from lisac.analysis.explain.results import Explanation
from lisac.analysis.graphs.triggers import trigger_graph
from lisac.analysis.lint.results import LintReport
from lisac.analysis.plots import render, require_matplotlib
from lisac.analysis.report.curves import time_chart
from lisac.diagnostics import LisaError
from lisac.front.program import Program
from lisac.ir.formulas import Property
from lisac.ir.nodes import Model
from lisac.pipeline import Limits, Pipeline
from lisac.solve.results import CheckReport, Result


@dataclass(frozen=True)
class Section:
    property: Property
    result: Result
    chart: bytes | None
    """SVG, as is `Review.graph`."""
    explanation: Explanation | None
    gaps: tuple[str, ...]
    """Why a part is missing."""


@dataclass(frozen=True)
class Review:
    program: Program
    model: Model
    check: CheckReport
    sections: tuple[Section, ...]
    lint: LintReport
    graph: bytes | None
    gaps: tuple[str, ...]


def review(
    compiled: Pipeline,
    program: Program,
    cycles: int | None,
    limits: Limits,
    explain: Callable[..., Explanation],
    lint: Callable[..., LintReport],
) -> Review:
    require_matplotlib()
    model = compiled.model

    def section(property: Property, result: Result) -> Section:
        chart, explanation, gaps = None, None, []
        try:
            with compiled.exploring(**limits) as work:
                chart = work.in_background(time_chart, model, property, result, cycles, work)
        except LisaError as error:
            gaps.append(_gap("No chart", error))
        try:
            explanation = explain(_as_asked(property, program), **limits)
        except LisaError as error:
            gaps.append(_gap("No explanation", error))
        picture = render([chart], "svg") if chart else None
        return Section(property, result, picture, explanation, tuple(gaps))

    check = compiled.check(**limits)
    sections = tuple(map(section, model.properties, check.results))
    try:
        graph, gaps = trigger_graph(program).render(), []
    except LisaError as error:
        graph, gaps = None, [_gap("No drawing of the plans", error)]
    return Review(program, model, check, sections, lint(**limits), graph, tuple(gaps))


def _as_asked(property: Property, program: Program) -> str:
    """A member of a family can be asked only by its name, and a given formula only as that."""
    span = dict(program.property_spans).get(property.name)
    return property.name if span and not span.source.name.startswith("<") else property.text


def _gap(what: str, error: LisaError) -> str:
    problem = error.diagnostics[0]
    return f"{what}: {problem.title}" + f" ({problem.hint})" * bool(problem.hint)
