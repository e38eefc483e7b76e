"""The pipeline, top to bottom. Each phase is computed, and its libraries imported, on demand."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from lisac.analysis.compiled import Limits
from lisac.diagnostics import Diagnostic, Source, refusal
from lisac.files import write_files
from lisac.ir.nodes import AGENT, Choose, Model
from lisac.solve.results import CheckReport

if TYPE_CHECKING:
    from lisac.analysis.compare import Comparison
    from lisac.analysis.explain.results import Explanation
    from lisac.analysis.fit.results import FitReport
    from lisac.analysis.graphs.drawing import Drawing
    from lisac.analysis.graphs.flow import InformationFlow
    from lisac.analysis.lint.results import LintReport
    from lisac.analysis.ranges import Range
    from lisac.analysis.stats import Stats
    from lisac.analysis.steering.tables import Tables
    from lisac.analysis.sweep.results import Sweep
    from lisac.front.gauges import Measuring
    from lisac.front.program import Program
    from lisac.front.syntax import Tree
    from lisac.native.work import Work
    from lisac.runtime.agent import Agent
    from lisac.runtime.cycles import Cycle, Incident
    from lisac.runtime.log import Log
    from lisac.runtime.policies import Policy, Selection
    from lisac.runtime.skills import Skills
    from lisac.sampling.results import SimulationReport

Number: TypeAlias = str | int | float | Fraction
Select: TypeAlias = Literal["first", "uniform"]
Engine: TypeAlias = Literal["native", "storm", "prism"]
Progress: TypeAlias = Callable[[str], None]

IR_SUFFIX = ".ir.json"


def load(
    path: str | Path, constants: Mapping[str, Number] | None = None, select: Select | None = None
) -> "Compilation":
    """Read a program, or an agent compiled to IR. Raises `LisaError` with all that is wrong."""
    path = Path(path)
    if path.suffix != ".json":
        from lisac.front.reading import read_source

        return _compiled(read_source(path), path.stem, constants, select)
    if constants or select:
        raise refusal(
            f"{path} is compiled, so its constants and its plan selection are fixed",
            "give them when you compile the program",
        )
    from lisac.ir.storage import load_model

    return Compilation(path.name.removesuffix(IR_SUFFIX), load_model(path))


def loads(
    text: str,
    constants: Mapping[str, Number] | None = None,
    select: Select | None = None,
    name: str = "agent.lisa",
) -> "Compilation":
    """As `load`, for a program's text."""
    from lisac.front.reading import source_from_text

    return _compiled(source_from_text(text, name), Path(name).stem, constants, select)


@dataclass(frozen=True)
class Origin:
    """What a model was compiled from."""

    tree: "Tree"
    constants: Mapping[str, Number]
    select: Select | None
    properties: Sequence[str] | None = None
    measuring: "Measuring | None" = None

    @cached_property
    def program(self) -> "Program":
        from lisac.front.checker import check_program

        return check_program(self.tree, self.constants, self.properties, self.measuring)

    def lower(self) -> Model:
        from lisac.lower.cycle import lower

        return lower(self.program, self.select)


@dataclass(frozen=True)
class Compilation:
    """A program that has no errors, with the model that is both verified and run."""

    name: str
    model: Model = field(repr=False)
    origin: Origin | None = field(default=None, repr=False)
    """None for an agent that was read as IR."""

    @property
    def source(self) -> Source | None:
        return self.origin.tree.source if self.origin else None

    @cached_property
    def findings(self) -> list[Diagnostic]:
        """The traps that the source alone shows."""
        if not self.origin:
            return []
        from lisac.analysis.lint.source import source_findings

        return source_findings(self.origin.program)

    def asking(self, properties: str | Sequence[str] | None) -> "Compilation":
        """The same program with other properties: each the name of its own, or a formula."""
        if not properties:
            return self
        properties = [properties] if isinstance(properties, str) else properties
        if self.origin:
            origin = replace(self.origin, properties=properties)
            return replace(self, model=origin.lower(), origin=origin)
        named = {property.name: property for property in self.model.properties}
        if missing := [name for name in properties if name not in named]:
            hint = f"without its source, only these can be asked: {', '.join(named) or 'none'}"
            raise refusal(f'the compiled agent has no property "{missing[0]}"', hint)
        asked = tuple(named[name] for name in properties)
        return replace(self, model=replace(self.model, properties=asked))

    def with_constants(self, constants: Mapping[str, Number]) -> "Compilation":
        """The same program with other constants. Unless they shape the states, it is quick."""
        if not self.origin:
            raise refusal("a compiled agent's constants are fixed", "give its .lisa source")
        origin = replace(self.origin, constants={**self.origin.constants, **constants})
        old, new = self.origin.program, origin.program
        if new == replace(old, constants=new.constants, values=new.values):
            return replace(self, model=replace(self.model, constants=new.constants), origin=origin)
        return replace(self, model=origin.lower(), origin=origin)

    def compile(
        self,
        directory: str | Path = ".",
        emit: Literal["prism", "ir"] = "prism",
        only_for: str | Sequence[str] | None = None,
    ) -> list[Path]:
        """Write the PRISM files or the IR. `only_for` keeps just what those properties need."""
        model = self.model
        if only_for:
            from lisac.passes.slicing import slice_for

            if emit == "ir":
                raise refusal("a reduced model cannot run", "emit the whole agent as IR")
            model = self.asking(only_for).model
            model = slice_for(model, model.properties)
        if emit == "ir":
            from lisac.ir.storage import dump_model

            texts = {IR_SUFFIX: dump_model(model)}
        else:
            from lisac.prism.emit import emit as emit_prism

            emitted = emit_prism(model)
            texts = {".prism": emitted.model, ".props": emitted.properties}
        files = {Path(directory, self.name + suffix): text for suffix, text in texts.items()}
        write_files(files)
        return list(files)

    def check(
        self,
        properties: str | Sequence[str] | None = None,
        *,
        engine: Engine = "native",
        exact: bool = False,
        prism: str | Path | None = None,
        max_states: int | None = None,
        max_memory: int | None = None,
        progress: Progress | None = None,
    ) -> CheckReport:
        """Answer the program's properties, or those given. `max_memory` is in bytes."""
        asked = self.asking(properties)
        if asked.model.forecasts and engine != "native":
            raise refusal(
                f"--engine {engine} would leave {asked.model.forecasts[0].subject} free, so its"
                " numbers would not be this agent's",
                "the default engine computes the forecasts; `lisac compile` emits the free model",
            )
        if engine == "prism":
            from lisac.solve.prism import check_with_prism

            report = check_with_prism(asked.model, Path(prism) if prism else None, exact)
        elif engine == "storm" or (exact and find_spec("stormpy") and not asked.model.forecasts):
            from lisac.solve.storm import check_with_storm

            report = check_with_storm(asked.model, exact)
        else:
            from lisac.solve.engine import check

            with asked.exploring(max_states, max_memory, progress) as work:
                report = check(asked.model, work, exact)
        return replace(report, notes=(*report.notes, *_caveats(asked.model)))

    def stats(
        self,
        only_for: str | Sequence[str] | None = None,
        *,
        max_states: int | None = None,
        progress: Progress | None = None,
    ) -> "Stats":
        """What multiplies the states, or those that some properties need, up to `max_states`."""
        from lisac.analysis.stats import STATES_BY_DEFAULT, stats
        from lisac.passes.slicing import Slicer

        asked = self.asking(only_for)
        slicer = Slicer(asked.model)
        with asked.exploring(max_states or STATES_BY_DEFAULT, None, progress) as work:
            return stats(slicer.slice(asked.model.properties) if only_for else slicer.model, work)

    def lint(
        self,
        *,
        source_only: bool = False,
        max_states: int | None = None,
        max_memory: int | None = None,
        progress: Progress | None = None,
    ) -> "LintReport":
        """The traps in the source and, unless it is too large, in the explored model."""
        from lisac.analysis.lint.results import Finding, LintReport

        if not self.origin:
            raise refusal("a compiled agent cannot be linted", "lint its .lisa source")
        if source_only:
            return LintReport(tuple(map(Finding, self.findings)))
        from lisac.analysis.lint.model import lint

        with self.exploring(max_states, max_memory, progress) as work:
            return lint(self.origin.program, self.model, work)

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
        source = asked.origin and (asked.origin.program, asked.origin.select)
        with asked.exploring(max_states, max_memory, progress) as work:
            return explain(asked.model, source, work)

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
        found = sweep(asked, grid(constants), limits, scheduler)
        return replace(found, notes=tuple(_caveats(asked.model)))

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
        progress: Progress | None = None,
        **options: Any,
    ) -> "Comparison":
        """This program as A and the other as B. Past `max_states`, as `simulate` with `options`."""
        from lisac.analysis.compare import compare
        from lisac.analysis.simulation import Request

        request = Request(**options)
        return compare((self, other), properties, constants or {}, request, max_states, progress)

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
        """Write one HTML page for a safety review. Returns what had to be left out, and why."""
        from lisac.analysis.report.page import page
        from lisac.analysis.report.review import review

        if Path(path).suffix.lower() not in (".html", ".htm"):
            raise refusal(f"cannot write a report to {path}", "end the file's name in .html")
        if not (origin := self.origin):
            raise refusal("a compiled agent has no source to report on", "give its .lisa source")
        limits = Limits(max_states=max_states, max_memory=max_memory, progress=progress)
        found = review(self, origin.program, cycles, limits)
        write_files({Path(path): page(found, origin.constants, origin.select, full)})
        return [*(gap for section in found.sections for gap in section.gaps), *found.gaps]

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
            return state_graph(asked.model, bool(only_for), cycles, work)

    def agent(
        self,
        *,
        seed: int | None = None,
        policy: "Policy | Selection | None" = None,
        skills: "Skills | None" = None,
        log: str | Path | None = None,
        report: "Callable[[Incident], None] | None" = None,
        maximize: str | None = None,
        minimize: str | None = None,
        progress: Progress | None = None,
    ) -> "Agent":
        """An agent to step or run. Whatever has no skill is simulated.

        The first one that has forecasts, or a property to choose plans by, solves the model.
        """
        from lisac.runtime.agent import Agent

        if self.model.forecasts or maximize is not None or minimize is not None:
            policy = self._steering(maximize, minimize, policy, progress)
        options: dict[str, object] = {}
        if self.origin:
            from lisac.front.constants import exact_values

            constants = {name: str(v) for name, v in exact_values(self.origin.constants).items()}
            options = {"constants": constants, "select": self.origin.select}
        return Agent(
            self.model,
            seed=seed,
            policy=policy,
            skills=skills,
            log=log,
            report=report,
            source=self.source,
            options=options,
        )

    def run(
        self,
        cycles: int,
        *,
        seed: int | None = None,
        maximize: str | None = None,
        minimize: str | None = None,
    ) -> list["Cycle"]:
        """Simulate so many cycles, and return them all."""
        with self.agent(seed=seed, maximize=maximize, minimize=minimize) as agent:
            return list(agent.cycles(cycles))

    def _steering(
        self,
        maximize: str | None,
        minimize: str | None,
        others: "Policy | Selection | None",
        progress: Progress | None,
    ) -> "Policy":
        from lisac.analysis.steering.pipeline import solve
        from lisac.analysis.steering.policy import Steering
        from lisac.runtime.policies import as_policy

        if maximize is not None and minimize is not None:
            raise refusal("--maximize and --minimize are both given", "keep one of them")
        if (maximize, minimize) not in self._tables:
            name = minimize if maximize is None else maximize
            tables = solve(self, name, "min" if maximize is None else "max", progress)
            self._tables[maximize, minimize] = tables
        return Steering(self._tables[maximize, minimize], as_policy(others))

    @cached_property
    def _tables(self) -> dict[tuple[str | None, str | None], "Tables"]:
        return {}

    def replay(self, log: str | Path) -> Iterator["Cycle"]:
        """The start and the cycles of a logged run, under the constants and selection it had."""
        from lisac.runtime.log import Log

        recorded = Log(log)
        return recorded.replay(self._model_of(recorded), self.source)

    def fit(
        self,
        logs: str | Path | Sequence[str | Path],
        *,
        ran: "Compilation | None" = None,
        simulated: bool = False,
        confidence: float = 0.95,
        progress: Progress | None = None,
    ) -> "FitReport":
        """Estimate the annotations from logs, which the program `ran` wrote if this one did not."""
        from lisac.analysis.fit.pipeline import fit

        if not self.origin:
            raise refusal("a compiled agent no longer has annotations", "give its .lisa source")
        paths = [logs] if isinstance(logs, str | Path) else logs
        program, model_of = self.origin.program, (ran or self)._model_of
        return fit(program, self.model, paths, model_of, simulated, confidence, progress)

    def _model_of(self, log: "Log") -> Model:
        from lisac.runtime.log import fingerprint

        if not self.origin or fingerprint(self.model) == log.program:
            return self.model
        return Origin(self.origin.tree, log.constants, log.select).lower()

    @contextmanager
    def exploring(
        self,
        max_states: int | None = None,
        max_memory: int | None = None,
        progress: Progress | None = None,
    ) -> Iterator["Work"]:
        """Limits for work on the model's states, whose failures become the user's errors."""
        from lisac.native.work import Work
        from lisac.solve.spaces import FaultError

        try:
            yield Work(max_states, max_memory, progress)
        except FaultError as fault:
            from lisac.analysis.witness import cycles_through

            list(cycles_through(self.model, fault.model, fault.run, self.source, then_fails=True))
            raise
        except MemoryError:
            hint = "`lisac stats` shows what makes it large; `lisac simulate` needs little memory"
            raise refusal("the model does not fit in memory", hint) from None


def _compiled(
    source: Source, name: str, constants: Mapping[str, Number] | None, select: Select | None
) -> Compilation:
    from lisac.front.parser import parse

    if select not in (None, "first", "uniform"):
        raise refusal(f"plans cannot be selected by {select!r}", 'use "first" or "uniform"')
    origin = Origin(parse(source), constants or {}, select)
    return Compilation(name, origin.lower(), origin)


def _caveats(model: Model) -> Iterator[str]:
    if model.team and len(model.team.members) > 1 and model.type == "mdp":
        yield (
            "min and max are outer bounds: their choices see the whole state of the team,"
            " which no member can"
        )
        return
    hidden = [variable.name for variable in model.variables if variable.hidden]
    if hidden and any(isinstance(s, Choose) and s.owner == AGENT for s in model.cycle):
        more = f" and {len(hidden) - 1} more" if len(hidden) > 1 else ""
        yield (
            f"min and max are outer bounds: their choices see {hidden[0]}{more},"
            " which a real agent cannot"
        )
