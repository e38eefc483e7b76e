"""The public class, and its methods that analyse a model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lisac.api.running import Running
from lisac.diagnostics import Diagnostic, refusal
from lisac.files import write_files
from lisac.pipeline import Limits, Progress, caveats

if TYPE_CHECKING:
    from lisac.analysis.compare import Comparison
    from lisac.analysis.explain.results import Explanation
    from lisac.analysis.graphs.drawing import Drawing
    from lisac.analysis.graphs.flow import InformationFlow
    from lisac.analysis.lint.results import LintReport
    from lisac.analysis.ranges import Range
    from lisac.analysis.stats import Stats
    from lisac.analysis.sweep.results import Sweep
    from lisac.sampling.results import SimulationReport


class Compilation(Running):
    """A program that has no errors, with the model that is both verified and run."""

    @cached_property
    def findings(self) -> list[Diagnostic]:
        """The traps that the source alone shows."""
        if not self.origin:
            return []
        from lisac.analysis.lint.source import source_findings

        return source_findings(self.origin.program)

    def stats(
        self,
        only_for: str | Sequence[str] | None = None,
        *,
        max_states: int | None = None,
        max_memory: int | None = None,
        progress: Progress | None = None,
    ) -> "Stats":
        """What multiplies the states, or those that some properties need, up to `max_states`."""
        from lisac.analysis.stats import STATES_BY_DEFAULT, stats
        from lisac.passes.slicing import Slicer

        asked = self.asking(only_for)
        slicer = Slicer(asked.model)
        with asked.exploring(max_states or STATES_BY_DEFAULT, max_memory, progress) as work:
            model = slicer.reduced(asked.model.properties) if only_for else slicer.model
            return work.in_background(stats, model, work)

    def lint(
        self,
        *,
        source_only: bool = False,
        max_states: int | None = None,
        max_memory: int | None = None,
        progress: Progress | None = None,
    ) -> "LintReport":
        """The traps in the source and in the model, or in as much of it as the limits allow."""
        from lisac.analysis.lint.results import Finding, LintReport

        if not self.origin:
            raise refusal("a compiled agent cannot be linted", "lint its .lisa source")
        if source_only:
            return LintReport(tuple(map(Finding, self.findings)))
        from lisac.analysis.lint.model import lint

        with self.exploring(max_states, max_memory, progress) as work:
            origin = self.origin
            return work.in_background(lint, origin.program, self.model, origin.select, work)

    def explain(
        self,
        property: str | None = None,
        *,
        max_states: int | None = None,
        max_memory: int | None = None,
        progress: Progress | None = None,
    ) -> "Explanation":
        """Why a property has its value. It is a name or a formula; by default, the only one."""
        from lisac.analysis.explain.pipeline import explain

        asked = self.asking(property)
        source = (asked.origin.program, asked.origin.select) if asked.origin else None
        with asked.exploring(max_states, max_memory, progress) as work:
            found = work.in_background(explain, asked.model, source, work)
        return replace(found, notes=(*found.result.notes, *found.notes, *caveats(asked.model)))

    def sweep(
        self,
        constants: Mapping[str, "Range"],
        properties: str | Sequence[str] | None = None,
        *,
        scheduler: str | None = None,
        max_states: int | None = None,
        max_memory: int | None = None,
        progress: Progress | None = None,
    ) -> "Sweep":
        """`check` at each combination of the values: lists, or ranges such as "0.1:0.1:0.5"."""
        from lisac.analysis.ranges import grid
        from lisac.analysis.sweep.pipeline import sweep

        asked = self.asking(properties)
        limits = Limits(max_states=max_states, max_memory=max_memory, progress=progress)
        return sweep(asked, grid(constants), limits, scheduler)

    def simulate(
        self,
        properties: str | Sequence[str] | None = None,
        *,
        progress: Progress | None = None,
        **options: Any,
    ) -> "SimulationReport":
        """Estimate properties, or `measures`, from runs. `simulation.Request` lists the options."""
        from lisac.analysis.simulation import Request, run_simulation

        return run_simulation(self, properties, Request(**options), progress)

    def compare(
        self,
        other: "Compilation",
        properties: str | Sequence[str] | None = None,
        *,
        constants: Mapping[str, "Range"] | None = None,
        max_states: int | None = None,
        max_memory: int | None = None,
        progress: Progress | None = None,
        **options: Any,
    ) -> "Comparison":
        """This program as A and the other as B. Past `max_states`, as `simulate` with `options`."""
        from lisac.analysis.compare import compare
        from lisac.analysis.simulation import Request

        limits = Limits(max_states=max_states, max_memory=max_memory, progress=progress)
        return compare((self, other), properties, constants or {}, Request(**options), limits)

    def report(
        self,
        path: str | Path,
        *,
        cycles: int | None = None,
        full: bool = False,
        max_states: int | None = None,
        max_memory: int | None = None,
        progress: Progress | None = None,
    ) -> list[str]:
        """Write one HTML page for a safety review. Returns its caveats, and what it leaves out."""
        from lisac.analysis.report.page import page
        from lisac.analysis.report.review import review

        if Path(path).suffix.lower() not in (".html", ".htm"):
            raise refusal(f"cannot write a report to {path}", "end the file's name in .html")
        if not (origin := self.origin):
            raise refusal("a compiled agent has no source to report on", "give its .lisa source")
        limits = Limits(max_states=max_states, max_memory=max_memory, progress=progress)
        found = review(self, origin.program, cycles, limits, self.explain, self.lint)
        write_files({Path(path): page(found, origin.constants, origin.select, full)})
        gaps = (gap for section in found.sections for gap in section.gaps)
        return [*found.check.notes, *found.lint.notes, *gaps, *found.gaps]

    def graph(self, *, reads: bool = False) -> "Drawing":
        """What triggers each plan, and what plans and rules write. `reads` adds what they test."""
        from lisac.analysis.graphs.triggers import trigger_graph

        if not self.origin:
            raise refusal("a compiled agent no longer shows its plans", "give its .lisa source")
        return trigger_graph(self.origin.program, reads)

    def information_flow(self) -> "InformationFlow":
        """Who provides and who needs each fact of a team, as a drawing and as `text`."""
        from lisac.analysis.graphs.flow import InformationFlow

        if not self.origin:
            raise refusal("a compiled team no longer shows its flow", "give its .lisa source")
        return InformationFlow(self.origin.program)

    def state_graph(
        self,
        only_for: str | Sequence[str] | None = None,
        *,
        cycles: int | None = None,
        max_states: int | None = None,
    ) -> "Drawing":
        """A small model's states, or only what some properties need, or only the first cycles."""
        from lisac.analysis.graphs.states import state_graph

        asked = self.asking(only_for)
        with asked.exploring(max_states) as work:
            return work.in_background(state_graph, asked.model, bool(only_for), cycles, work)
