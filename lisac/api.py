"""The pipeline, top to bottom. Each phase is computed, and its libraries imported, on demand."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias

from lisac.diagnostics import Diagnostic, Source, refusal
from lisac.files import write_files
from lisac.ir.nodes import AGENT, Choose, Model
from lisac.solve.results import CheckReport

if TYPE_CHECKING:
    from lisac.front.program import Program
    from lisac.front.syntax import Tree
    from lisac.native.work import Work
    from lisac.runtime.agent import Agent
    from lisac.runtime.cycles import Cycle, Incident
    from lisac.runtime.policies import Policy, Selection
    from lisac.runtime.skills import Skills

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

    @cached_property
    def program(self) -> "Program":
        from lisac.front.checker import check_program

        return check_program(self.tree, self.constants, self.properties)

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
        from lisac.analysis.source_lint import source_findings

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
        if engine == "prism":
            from lisac.solve.prism import check_with_prism

            report = check_with_prism(asked.model, Path(prism) if prism else None, exact)
        elif engine == "storm" or exact:
            from lisac.solve.storm import check_with_storm

            report = check_with_storm(asked.model, exact)
        else:
            from lisac.solve.engine import check

            with asked.exploring(max_states, max_memory, progress) as work:
                report = check(asked.model, work)
        return replace(report, notes=(*report.notes, *_caveats(asked.model)))

    def agent(
        self,
        *,
        seed: int | None = None,
        policy: "Policy | Selection | None" = None,
        skills: "Skills | None" = None,
        log: str | Path | None = None,
        report: "Callable[[Incident], None] | None" = None,
    ) -> "Agent":
        """An agent to step or run. Whatever has no skill is simulated."""
        from lisac.runtime.agent import Agent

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

    def run(self, cycles: int, *, seed: int | None = None) -> list["Cycle"]:
        """Simulate so many cycles, and return them all."""
        with self.agent(seed=seed) as agent:
            return list(agent.cycles(cycles))

    def replay(self, log: str | Path) -> Iterator["Cycle"]:
        """The start and the cycles of a logged run, under the constants and selection it had."""
        from lisac.runtime.log import Log

        recorded, model = Log(log), self.model
        if self.origin and (recorded.constants or recorded.select):
            model = Origin(self.origin.tree, recorded.constants, recorded.select).lower()
        return recorded.replay(model, self.source)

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
    hidden = [variable.name for variable in model.variables if variable.hidden]
    if hidden and any(isinstance(s, Choose) and s.owner == AGENT for s in model.cycle):
        more = f" and {len(hidden) - 1} more" if len(hidden) > 1 else ""
        yield (
            f"min and max are outer bounds: their choices see {hidden[0]}{more},"
            " which a real agent cannot"
        )
