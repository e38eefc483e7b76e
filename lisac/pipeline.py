"""The pipeline, top to bottom. Each phase is computed, and its libraries imported, on demand."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self, TypeAlias, TypedDict

from lisac.diagnostics import Source, refusal
from lisac.files import write_files
from lisac.ir.nodes import Model
from lisac.ir.verify import own_mistakes, verify_weights
from lisac.lower import Select
from lisac.solve.results import CheckReport, notes_of

if TYPE_CHECKING:
    from lisac.front.gauges import Measuring
    from lisac.front.program import Program
    from lisac.front.syntax import Tree
    from lisac.native.work import Work

Number: TypeAlias = str | int | float | Fraction
Engine: TypeAlias = Literal["native", "storm", "prism"]
Progress: TypeAlias = Callable[[str], None]

IR_SUFFIX = ".ir.json"


class Limits(TypedDict):
    max_states: int | None
    max_memory: int | None
    progress: Progress | None


class Written(list[Path]):
    """The files that `compile` wrote."""

    notes: tuple[str, ...] = ()
    """Where they can mislead."""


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

    @cached_property
    def digest(self) -> str:
        """Of the text less its comments, spacing and properties. The lowering has no part in it."""
        from hashlib import sha256

        from lisac.front.spelling import plain

        lines = []
        for section in self.tree.sections:
            for entry in section.entries if section.kind != "properties" else ():
                owner = section.member.span.text if section.member else ""
                text = f"{section.kind} {section.world} {owner}\n{entry.span.text}"
                lines += [" ".join(line.split()) for line in plain(text).splitlines()]
        return sha256("\n".join(filter(None, lines)).encode()).hexdigest()

    def lower(self) -> Model:
        from lisac.lower.cycle import lower

        return lower(self.program, self.select)


@dataclass(frozen=True)
class Pipeline:
    """A program that has no errors, with the model that is both verified and run."""

    name: str
    model: Model = field(repr=False)
    origin: Origin | None = field(default=None, repr=False)
    """None for an agent that was read as IR."""

    @property
    def source(self) -> Source | None:
        return self.origin.tree.source if self.origin else None

    @property
    def digest(self) -> str | None:
        return self.origin.digest if self.origin else None

    def asking(self, properties: str | Sequence[str] | None) -> Self:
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

    def with_constants(self, constants: Mapping[str, Number]) -> Self:
        """The same program with other constants. Unless they shape the states, it is quick."""
        if not self.origin:
            raise refusal("a compiled agent's constants are fixed", "give its .lisa source")
        origin = replace(self.origin, constants={**self.origin.constants, **constants})
        old, new = self.origin.program, origin.program
        if new == replace(old, constants=new.constants, values=new.values):
            model = replace(self.model, constants=new.constants)
            with own_mistakes():
                verify_weights(model)
            return replace(self, model=model, origin=origin)
        return replace(self, model=origin.lower(), origin=origin)

    def compile(
        self,
        directory: str | Path = ".",
        emit: Literal["prism", "ir"] = "prism",
        only_for: str | Sequence[str] | None = None,
    ) -> Written:
        """Write the PRISM files or the IR. `only_for` keeps just what those properties need."""
        if emit not in ("prism", "ir"):
            raise refusal(f"cannot emit {emit!r}", 'give "prism" or "ir"')
        model, written = self.model, Written()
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

            emitted = emit_prism(model, asks_for_fault=True)
            written.notes = emitted.warnings
            texts = {".prism": emitted.model, ".props": emitted.properties}
        files = {Path(directory, self.name + suffix): text for suffix, text in texts.items()}
        write_files(files)
        written.extend(files)
        return written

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
        with asked.exploring(max_states, max_memory, progress) as work:
            report = work.in_background(_check, asked.model, work, engine, exact, prism)
        notes = *report.notes, *caveats(asked.model), *notes_of(report.results)
        return replace(report, notes=notes)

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
            from lisac.runtime.retelling import cycles_through

            list(cycles_through(self.model, fault.model, fault.run, self.source, then_fails=True))
            raise
        except MemoryError:
            hint = "`lisac stats` shows what makes it large; `lisac simulate` needs little memory"
            raise refusal("the model does not fit in memory", hint) from None


def _check(
    model: Model, work: "Work", engine: Engine, exact: bool, prism: str | Path | None
) -> CheckReport:
    if engine == "native":
        from lisac.solve.engine import check

        return check(model, work, exact)
    from lisac.solve.confirmation import confirmed

    if engine == "prism":
        from lisac.solve.prism import check_with_prism

        report = check_with_prism(model, Path(prism) if prism else None, exact, work)
        return confirmed(report, "PRISM", model, work)
    from lisac.solve.storm import check_with_storm

    return confirmed(check_with_storm(model, exact, work), "Storm", model, work)


def caveats(model: Model) -> Iterator[str]:
    from lisac.passes.hidden import outer_bounds_caveat

    if model.team and len(model.team.members) > 1 and model.type == "mdp":
        yield (
            "min and max are outer bounds: their choices see the whole state of the team,"
            " which no member can"
        )
    else:
        yield from outer_bounds_caveat(model)
