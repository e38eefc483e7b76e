"""Gathers all that a report shows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from lisac.analysis.explain.results import Explanation
from lisac.analysis.graphs.triggers import trigger_graph
from lisac.analysis.lint.results import LintReport
from lisac.analysis.plots import render, require_matplotlib
from lisac.analysis.report.curves import time_chart
from lisac.diagnostics import LisaError, refusal
from lisac.ir.formulas import Property
from lisac.solve.results import CheckReport, Result

if TYPE_CHECKING:
    from lisac.api import Compilation, Origin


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
    compilation: "Compilation"
    origin: "Origin"
    check: CheckReport
    sections: tuple[Section, ...]
    lint: LintReport
    graph: bytes | None
    gaps: tuple[str, ...]


def review(
    compilation: "Compilation",
    cycles: int | None,
    max_states: int | None,
    max_memory: int | None,
    progress: Callable[[str], None] | None,
) -> Review:
    if not compilation.origin:
        raise refusal("a report shows the source, which a compiled agent lacks", "give its .lisa")
    require_matplotlib()
    own = {it.name for it in replace(compilation.origin, properties=None).program.properties}

    def section(property: Property, result: Result) -> Section:
        chart, explanation, gaps = None, None, []
        try:
            with compilation.exploring(max_states, max_memory, progress) as work:
                chart = time_chart(compilation.model, property, result, cycles, work)
        except LisaError as error:
            gaps.append(_gap("No chart", error))
        try:
            explanation = compilation.explain(
                property.name if property.name in own else _as_asked(property),
                max_states=max_states,
                max_memory=max_memory,
                progress=progress,
            )
        except LisaError as error:
            gaps.append(_gap("No explanation", error))
        picture = render([chart], "svg") if chart else None
        return Section(property, result, picture, explanation, tuple(gaps))

    check = compilation.check(max_states=max_states, max_memory=max_memory, progress=progress)
    sections = tuple(map(section, compilation.model.properties, check.results))
    lint = compilation.lint(max_states=max_states, max_memory=max_memory, progress=progress)
    try:
        graph, gaps = trigger_graph(compilation.origin.program).render(), []
    except LisaError as error:
        graph, gaps = None, [_gap("No drawing of the plans", error)]
    return Review(compilation, compilation.origin, check, sections, lint, graph, tuple(gaps))


def _as_asked(property: Property) -> str:
    return (
        property.text if property.name == property.text else f'"{property.name}": {property.text}'
    )


def _gap(what: str, error: LisaError) -> str:
    problem = error.diagnostics[0]
    return f"{what}: {problem.title}" + f" ({problem.hint})" * bool(problem.hint)
