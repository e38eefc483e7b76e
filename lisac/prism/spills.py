"""Carries values from one phase to the next, and restates a block over PRISM's state."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from lisac.ir.expressions import Expr, Op, Ref, any_of, equals
from lisac.ir.intervals import Interval
from lisac.ir.nodes import Assign, Choose, Draw, Earn, Let
from lisac.prism.phases import Level, Schedule, Source, Step


@dataclass(frozen=True)
class Definition:
    """A PRISM formula, unless it depends on the outcome of `source`, which no state holds yet."""

    value: Expr
    stage: str
    source: str | None = None


@dataclass(frozen=True)
class Write:
    variable: str
    value: Expr
    phase: int
    source: str | None = None
    before: int | None = None
    """The value that the variable is known to have until then."""


@dataclass(frozen=True)
class Spill:
    """A variable that stands in for `owner` within a cycle, and holds `rest` between cycles."""

    owner: str
    rest: int


@dataclass
class Steps:
    """What PRISM does in each phase. Expressions name variables, spills and definitions."""

    ranges: dict[str, Interval]
    definitions: dict[str, Definition] = field(default_factory=dict)
    spills: dict[str, Spill] = field(default_factory=dict)
    writes: list[Write] = field(default_factory=list)
    sources: list[tuple[Source, int]] = field(default_factory=list)
    earnings: list[tuple[Earn, int]] = field(default_factory=list)

    def define(self, name: str, definition: Definition, bounds: Interval) -> Ref:
        """Adds the definition under its own name or, if that means something else, a longer one."""
        while self.definitions.setdefault(name, definition) != definition:
            name += "'"
        self.ranges[name] = bounds
        return Ref(name)


def restate(schedule: Schedule, steps: Steps, first_phase: int = 0) -> None:
    """Add the block to `steps`, with its phases numbered from `first_phase`."""
    _Restatement(schedule, steps, first_phase).run()


class _Restatement:
    def __init__(self, schedule: Schedule, steps: Steps, first_phase: int) -> None:
        self._steps, self._offset = steps, first_phase
        self._block = schedule.steps
        self._defined = {
            step.statement.name: step
            for step in self._block
            if isinstance(step.statement, Let | Draw | Choose)
        }
        self._assigned = {
            step.statement.variable: step
            for step in self._block
            if isinstance(step.statement, Assign)
        }
        # The last phase in which each of these names can be read as it stands.
        self._expires = {name: step.level.phase for name, step in self._assigned.items()}
        self._expires |= {
            name: step.level.phase
            for name, step in self._defined.items()
            if name in schedule.cuts or not isinstance(step.statement, Let)
        }
        self._held = self._in_variables()
        self._expires |= {name: self._defined[name].level.phase for name in self._held}
        self._replaces = self._better_early(self._trace()[1])
        self._expires |= {name: self._expires[other] for name, other in self._replaces.items()}
        self._needs = self._trace()[0]
        self._meanings: dict[tuple[str, int], Expr] = {}

    def _in_variables(self) -> dict[str, Expr]:
        """The temporaries that later phases can read from the variables assigned from them."""
        held: dict[str, Expr] = {}
        values: dict[Expr, Expr] = {}
        for variable, step in self._assigned.items():
            assert isinstance(step.statement, Assign)
            value = step.statement.value
            if not isinstance(value, Ref) or not (origin := self._defined.get(value.name)):
                continue
            ranges = self._steps.ranges
            if origin.level.phase == step.level.phase and ranges[value.name] == ranges[variable]:
                held[value.name] = Ref(variable)
                if isinstance(origin.statement, Let) and step.level.phase == 0:
                    values[origin.statement.value] = Ref(variable)
        # An action has ended if it has ended with one of its feedbacks.
        for name, step in self._defined.items():
            match step.statement:
                case Let(_, Op("!=", [Ref(drawn), 0])) if not step.level.phase:
                    low, high = self._steps.ranges[drawn]
                    ways = range(1, high + 1)
                    if low == 0 < high and all(equals(Ref(drawn), way) in values for way in ways):
                        ends = (values[equals(Ref(drawn), way)] for way in ways)
                        held.setdefault(name, any_of(ends))
        return held

    def _trace(self) -> tuple[dict[str, set[int]], dict[str, list[Step]]]:
        """The phases that read each name, and the steps that read it after it has expired."""
        needs: dict[str, set[int]] = defaultdict(set)
        late_readers: dict[str, list[Step]] = defaultdict(list)
        for step in reversed(self._block):
            if phases := self._evaluated_in(step, needs):
                last = max(phases)
                for name in step.reads:
                    needs[name] |= phases
                    if last > self._expires.get(name, last):
                        late_readers[name].append(step)
        return needs, late_readers

    def _evaluated_in(self, step: Step, needs: dict[str, set[int]]) -> set[int]:
        if not isinstance(step.statement, Let | Draw | Choose):
            return {step.level.phase}
        name = step.statement.name
        return {min(phase, self._expires.get(name, phase)) for phase in needs.get(name, ())}

    def _better_early(self, late_readers: dict[str, list[Step]]) -> dict[str, str]:
        """The temporaries to store in place of a value that only they read. They tell less."""
        return {
            step.statement.name: name
            for name, (step, *others) in late_readers.items()
            if not others
            and name not in self._held
            and isinstance(step.statement, Let)
            and step.level.phase == self._expires[name]
            and self._width(step.statement.name) <= self._width(name)
        }

    def _width(self, name: str) -> int:
        low, high = self._steps.ranges[name]
        return high - low

    def run(self) -> None:
        for name, step in self._assigned.items():
            self._keep(name, f"{name} was", Ref(name), Level(step.level.phase))
        for step in self._block:
            for phase in sorted(self._evaluated_in(step, self._needs)):
                self._restate(step, phase)
            if isinstance(step.statement, Let | Draw | Choose):
                name = step.statement.name
                value = self._meanings.get((name, step.level.phase), Ref(name))
                self._keep(name, f"{name}.", value, step.level, step.stage)

    def _restate(self, step: Step, phase: int) -> None:
        def read(expr: Expr) -> Expr:
            if isinstance(expr, Op):
                return Op(expr.operator, tuple([read(operand) for operand in expr.operands]))
            return self._meanings.get((expr.name, phase), expr) if isinstance(expr, Ref) else expr

        steps, number = self._steps, phase + self._offset
        source = step.level.source if phase == step.level.phase else None
        match statement := step.statement:
            case Let(name, value):
                definition = Definition(read(value), step.stage, source)
                self._meanings[name, phase] = steps.define(name, definition, steps.ranges[name])
            case Assign(variable, value):
                steps.writes.append(Write(variable, read(value), number, source))
            case Earn():
                steps.earnings.append((replace(statement, times=read(statement.times)), number))
            case Choose():
                enabled = tuple(map(read, statement.enabled))
                steps.sources.append((replace(statement, enabled=enabled), number))
            case Draw():
                cases = tuple(replace(case, guard=read(case.guard)) for case in statement.cases)
                draw = replace(statement, cases=cases, clock=read(statement.clock))
                steps.sources.append((draw, number))

    def _keep(self, name: str, spill: str, value: Expr, level: Level, stage: str = "") -> None:
        """Give `name` a meaning in the phases after it expires."""
        late = [
            phase for phase in self._needs.get(name, ()) if phase > self._expires.get(name, phase)
        ]
        if not late:
            return
        meaning = self._held.get(name) or self._spill(name, spill, value, level, late)
        if isinstance(meaning, Op):
            meaning = self._steps.define(name, Definition(meaning, stage), self._steps.ranges[name])
        self._meanings |= {(name, phase): meaning for phase in late}

    def _spill(self, name: str, spill: str, value: Expr, level: Level, late: Sequence[int]) -> Ref:
        steps = self._steps
        steps.ranges[spill] = low, high = steps.ranges[name]
        rest = min(max(0, low), high)
        steps.spills[spill] = Spill(self._replaces.get(name, name), rest)
        steps.writes.append(Write(spill, value, level.phase + self._offset, level.source, rest))
        steps.writes.append(Write(spill, rest, max(late) + self._offset))
        return Ref(spill)
