"""A model as PRISM's phases, modules and formulas, before any of it is text."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain

from lisac.ir import formulas
from lisac.ir.expressions import Expr, references
from lisac.ir.nodes import Assign, Draw, Let, Model, Stage
from lisac.ir.verify import state_ranges
from lisac.passes.order import Net, arrange
from lisac.prism.modules import Command, Module, add_commands, group, merged
from lisac.prism.phases import Schedule, schedule_cycle
from lisac.prism.primitives import Primitives
from lisac.prism.spills import Definition, Steps, restate

_FEW_BITS = 3
_MOST_FORMULAS = 200
"""PRISM's search for circular formulas takes time as the cube of their number."""
_SHORT = 16


@dataclass(frozen=True)
class Layout:
    phases: int
    set_up: int
    """The phases that draw the initial state. They are numbered after the cycle's."""
    steps: Steps
    modules: list[Module]
    formulas: dict[str, Definition]
    inlined: set[str]
    """The formulas that are written out where they are used."""
    starts: dict[str, int]
    """The first value of every variable and spill."""
    atoms: dict[Expr, Expr]
    """Each condition of the properties, as PRISM can evaluate it between cycles."""


def lay_out(model: Model) -> Layout:
    layout = _attempt(model, apart=())
    layout = layout or _attempt(model, [s.name for s in model.init if isinstance(s, Draw)])
    assert layout, "a draw that writes only its own outcome fits any module"
    return layout


def _attempt(model: Model, apart: Collection[str]) -> Layout | None:
    steps = Steps(state_ranges(model))
    primitives = Primitives(steps.ranges)
    stages = [Stage(stage.name, primitives.block(stage.statements)) for stage in model.stages]
    cycle = schedule_cycle(stages)
    restate(cycle, steps)
    fixed = {s.variable: s.value for s in model.init if isinstance(s, Assign)}
    starts = {name: value for name, value in fixed.items() if isinstance(value, int)}
    drawn = [s for s in model.init if not (isinstance(s, Assign) and s.variable in starts)]
    set_up = 0
    if len(starts) < len(fixed):
        schedule = Schedule([Stage("set-up", primitives.block(drawn))], least=1, apart=apart)
        restate(schedule, steps, first_phase=cycle.phases)
        set_up = schedule.phases
    modules = group(model, steps, cycle.phases)
    if modules is None:
        return None
    add_commands(model, steps, modules)
    atoms = _atoms(model, primitives, steps)
    starts = {variable.name: variable.low for variable in model.variables} | starts
    starts |= {name: spill.rest for name, spill in steps.spills.items()}
    reads = [list(_reads(module.commands)) for module in modules]
    observed = (*atoms.values(), *(earn.times for earn, _ in steps.earnings))
    wanted = {name for names in (*reads, *map(references, observed)) for name in names}
    used = _used(steps.definitions, wanted)
    modules = merged(_arranged(steps, modules, reads, used))
    return Layout(cycle.phases, set_up, steps, modules, used, _inlined(used, reads), starts, atoms)


def _atoms(model: Model, primitives: Primitives, steps: Steps) -> dict[Expr, Expr]:
    atoms = {}
    for each in model.properties:
        for condition in formulas.conditions(each.formula):
            if condition not in atoms:
                *lets, result = primitives.block([Assign("", condition)])
                assert isinstance(result, Assign)
                atoms[condition] = result.value
                steps.definitions |= {
                    let.name: Definition(let.value, "properties")
                    for let in lets
                    if isinstance(let, Let)
                }
    return atoms


def _reads(commands: list[Command]) -> Iterator[str]:
    for command in commands:
        yield from references(command.guard)
        yield from references(command.clock)
        for updates in command.branches:
            for _, value in updates:
                yield from references(value)


def _used(definitions: dict[str, Definition], wanted: set[str]) -> dict[str, Definition]:
    for name, definition in reversed(definitions.items()):
        if name in wanted:
            wanted.update(references(definition.value))
    return {name: definition for name, definition in definitions.items() if name in wanted}


def _inlined(used: dict[str, Definition], reads: list[list[str]]) -> set[str]:
    """Of too many formulas, all but those that save the most text."""
    if len(used) <= _MOST_FORMULAS:
        return set()
    mentions, sizes = Counter(chain(*reads)), dict[str, int]()
    for name, definition in used.items():
        names = list(references(definition.value))
        mentions.update(names)
        sizes[name] = sum(sizes.get(other, 1) for other in names)
    saved = {name: (size - _SHORT) * (mentions[name] - 1) for name, size in sizes.items()}
    best = heapq.nlargest(_MOST_FORMULAS, saved, key=saved.__getitem__)
    return set(used) - {name for name in best if sizes[name] > _SHORT}


def _arranged(
    steps: Steps, modules: list[Module], reads: list[list[str]], used: dict[str, Definition]
) -> list[Module]:
    """The modules in the order that suits decision diagrams. Formulas count as parts too."""
    by_key = {module.variables[0]: module for module in modules}
    home = {name: key for key, module in by_key.items() for name in module.variables}
    parts = dict(zip(by_key, reads, strict=True))
    parts |= {name: list(references(definition.value)) for name, definition in used.items()}
    touching: dict[str, dict[str, None]] = {}
    for key, names in parts.items():
        for name in names:
            touching.setdefault(name, {home.get(name, name): None})[key] = None
    nets = [Net(list(keys), _bits(*steps.ranges[name])) for name, keys in touching.items()]
    graph = {key: [home.get(name, name) for name in names] for key, names in parts.items()}
    place: dict[str, float] = {key: at for at, key in enumerate(arrange(graph, nets))}
    for name, first in _selectors(steps, parts, used, place).items():
        if name in home:
            place[home[name]] = min(place[home[name]], first - 0.5)
    return [by_key[key] for key in sorted(by_key, key=place.__getitem__)]


def _selectors(
    steps: Steps, parts: dict[str, list[str]], used: dict[str, Definition], place: dict[str, float]
) -> dict[str, float]:
    """The numbers of many values that many parts read, with the place of the first of those.

    They must come before it. A diagram that met one later would have to remember which of its
    values were still possible, and so could double with each reader.
    """
    readers: dict[str, list[float]] = defaultdict(list)
    for key, names in parts.items():
        for name in set(names):
            if _bits(*steps.ranges[name]) > _FEW_BITS:
                readers[name].append(place[key])
    first = {name: min(places) for name, places in readers.items() if len(places) > 2**_FEW_BITS}
    for name, definition in reversed(used.items()):
        for other in references(definition.value) if name in first else ():
            if other in readers:
                first[other] = min(first.get(other, first[name]), first[name])
    return first


def _bits(low: int, high: int) -> int:
    return max((high - low).bit_length(), 1)
