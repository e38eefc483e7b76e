"""A model as PRISM's phases, modules and formulas, before any of it is text."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from lisac.ir import formulas
from lisac.ir.expressions import Expr, references
from lisac.ir.nodes import Assign, Draw, Let, Model, Stage
from lisac.ir.verify import state_ranges
from lisac.passes.order import Net, arrange
from lisac.prism.modules import Command, Module, add_commands, group
from lisac.prism.phases import Schedule
from lisac.prism.primitives import Primitives
from lisac.prism.spills import Definition, Steps, restate


@dataclass(frozen=True)
class Layout:
    phases: int
    set_up: int
    """The phases that draw the initial state. They are numbered after the cycle's."""
    steps: Steps
    modules: list[Module]
    formulas: dict[str, Definition]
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
    cycle = Schedule(stages, least=2)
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
    modules = _arranged(steps, modules, reads, used)
    return Layout(cycle.phases, set_up, steps, modules, used, starts, atoms)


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
    return [by_key[key] for key in arrange(graph, nets) if key in by_key]


def _bits(low: int, high: int) -> int:
    return max((high - low).bit_length(), 1)
