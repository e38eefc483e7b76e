"""Sorts the variables into modules, and works out each module's commands."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from lisac.ir.expressions import Expr, Ref, both, equals, op
from lisac.ir.intervals import Interval
from lisac.ir.nodes import Case, Choose, Draw, Model, Variable
from lisac.ir.quantities import ONE, ZERO, Quantity, calculate
from lisac.prism.folding import Folder, implied
from lisac.prism.phases import Source
from lisac.prism.spills import Steps, Write

Updates = tuple[tuple[str, Expr], ...]

_MOST_STEPS = 64
"""A longer plan gets one command in all, not one for each step."""
_MOST_CERTAIN = 40
"""The tools pay for each module in each state. Past this many that make no draw or choice, such
neighbours are merged, up to this many in one."""


@dataclass(frozen=True)
class Command:
    phase: int
    guard: Expr
    branches: Mapping[Updates, Quantity]
    clock: Expr = 0
    remark: str = ""


@dataclass
class Module:
    title: str
    subject: str
    variables: list[str] = field(default_factory=list)
    sources: dict[int, Source] = field(default_factory=dict)
    """By phase: a module makes at most one draw or choice in each."""
    commands: list[Command] = field(default_factory=list)


def group(model: Model, steps: Steps, phases: int) -> list[Module] | None:
    """A module for each source of the cycle, with what it writes, and for each other subject.

    The draws of the set-up phases join the modules that they write. None if they cannot.
    """
    by_source = {
        source.name: Module(_title(model, source), source.subject, [], {phase: source})
        for source, phase in steps.sources
        if phase < phases
    }
    by_subject = {module.subject: module for module in by_source.values()}
    home = {w.variable: by_source[w.source] for w in steps.writes if w.source in by_source}
    modules = list(by_source.values())
    for name in (*model.variable, *steps.spills):
        owner = steps.spills[name].owner if name in steps.spills else name
        subject = model.variable[owner].subject if owner in model.variable else owner
        if name not in home and owner not in home and subject not in by_subject:
            modules.append(by_subject.setdefault(subject, Module(subject, subject)))
        home[name] = home.get(name) or home.get(owner) or by_subject[subject]
        home[name].variables.append(name)
    set_up = {source.name: source for source, phase in steps.sources if phase >= phases}
    for write in steps.writes:
        if source := set_up.get(write.source or ""):
            module = home[write.variable]
            if module.sources.setdefault(write.phase, source) is not source:
                return None
            if by_source.setdefault(source.name, module) is not module:
                return None
    return modules


def add_commands(model: Model, steps: Steps, modules: Sequence[Module]) -> None:
    home = {name: at for at, module in enumerate(modules) for name in module.variables}
    rank = {name: at for at, name in enumerate(home)}
    writes: dict[tuple[int, int], list[Write]] = defaultdict(list)
    for write in sorted(steps.writes, key=lambda write: rank[write.variable]):
        writes[write.phase, home[write.variable]].append(write)
    by_step = not _is_crowded(modules)
    for (phase, at), own in sorted(writes.items(), key=lambda item: item[0]):
        module, writer = modules[at], _Writer(steps, phase, own)
        source, index = module.sources.get(phase), model.variable.get(own[0].variable)
        is_fixed = isinstance(own[0].value, int)
        if isinstance(source, Draw):
            module.commands += [writer.draw(source, case) for case in source.cases]
        elif isinstance(source, Choose):
            module.commands += writer.choose(source)
        elif by_step and index and _is_short_plan(model, index) and not is_fixed:
            module.commands += writer.follow(index)
        else:
            module.commands.append(writer.plain())


def merged(modules: list[Module]) -> list[Module]:
    """The same variables in the same order, in fewer modules if there are very many."""
    if not _is_crowded(modules):
        return modules
    result: list[Module] = []
    for is_certain, neighbours in groupby(modules, lambda module: not module.sources):
        run, size = list(neighbours), _MOST_CERTAIN if is_certain else 1
        result += (_as_one(run[at : at + size]) for at in range(0, len(run), size))
    return result


def _is_crowded(modules: Sequence[Module]) -> bool:
    return sum(not module.sources for module in modules) > _MOST_CERTAIN


def _as_one(run: Sequence[Module]) -> Module:
    if len(run) == 1:
        return run[0]
    updates: dict[int, Updates] = defaultdict(tuple)
    for command in (command for module in run for command in module.commands):
        [own] = command.branches
        updates[command.phase] += own
    return Module(
        f"{run[0].title} and others",
        run[0].subject,
        [name for module in run for name in module.variables],
        commands=[Command(phase, 1, {updates[phase]: ONE}) for phase in sorted(updates)],
    )


def _title(model: Model, source: Source) -> str:
    return source.name if model.subject[source.subject].kind == "event" else source.subject


def _is_short_plan(model: Model, index: Variable) -> bool:
    return 0 < len(index.labels) <= _MOST_STEPS and model.subject[index.subject].kind == "plan"


class _Writer:
    """The commands that make one module's writes in one phase."""

    def __init__(self, steps: Steps, phase: int, writes: Sequence[Write]) -> None:
        self._steps, self._phase, self._writes = steps, phase, writes

    def plain(self) -> Command:
        updates = tuple((write.variable, write.value) for write in self._writes)
        return Command(self._phase, 1, {updates: ONE})

    def follow(self, index: Variable) -> Iterator[Command]:
        """One command for each step of a plan."""
        own = f"{index.name} "
        for value, label in enumerate(index.labels, index.low):
            facts = {index.name: (value, value)}
            fold = Folder(self._steps, facts, lambda name: name.startswith(own), f"at {value}")
            branches = {self._updates(fold): ONE}
            yield Command(self._phase, equals(Ref(index.name), value), branches, remark=label)

    def choose(self, choice: Choose) -> Iterator[Command]:
        for outcome, guard in enumerate(choice.enabled):
            if guard != 0:
                updates = self._outcome(choice, outcome, implied(guard, self._steps.ranges))
                yield Command(self._phase, guard, {updates: ONE}, remark=choice.outcomes[outcome])

    def draw(self, draw: Draw, case: Case) -> Command:
        guard = both(case.guard, self._within(draw.clock, case.span))
        facts = implied(guard, self._steps.ranges)
        branches: dict[Updates, Quantity] = {}
        for outcome, weight in enumerate(case.weights):
            if weight != ZERO:
                updates = self._outcome(draw, outcome, facts)
                branches[updates] = calculate("+", branches.get(updates, ZERO), weight)
        return Command(self._phase, guard, branches, draw.clock)

    def _within(self, clock: Expr, span: Interval | None) -> Expr:
        if span is None:
            return 1
        if span[0] == span[1]:
            return equals(clock, span[0])
        fold = Folder(self._steps, {}, lambda _: False, "")
        return fold(both(op(">=", clock, span[0]), op("<=", clock, span[1])))

    def _outcome(self, source: Source, outcome: int, facts: dict[str, Interval]) -> Updates:
        def is_open(name: str) -> bool:
            return self._steps.definitions[name].source is not None

        facts = {**facts, source.name: (outcome, outcome)}
        hint = f"if {source.outcomes[outcome]}"
        return self._updates(Folder(self._steps, facts, is_open, hint))

    def _updates(self, fold: Folder) -> Updates:
        updates = ((write, fold.next_value(write)) for write in self._writes)
        return tuple(
            (write.variable, value)
            for write, value in updates
            if value != fold(Ref(write.variable) if write.before is None else write.before)
        )
