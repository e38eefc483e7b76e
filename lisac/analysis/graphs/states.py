"""A small model's states, with the probabilities and the choices between them."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import count

from lisac.analysis.graphs.drawing import MOST_EDGES, Drawing, Node
from lisac.diagnostics import LisaError, refusal
from lisac.front.constants import shown
from lisac.ir.nodes import Choose, Model, Variable
from lisac.native.explore import TooLargeError, explore
from lisac.native.work import Work
from lisac.passes.slicing import Slicer
from lisac.runtime.interpreter import Interpreter, State
from lisac.runtime.trees import Fork, Leaf, Tree, block_tree

MOST_STATES = 200

_START = "start"
_STATE = {"shape": "box", "style": "filled,rounded", "fillcolor": "#d3e4f7"}
_UNFINISHED = {"shape": "box", "style": "dashed,rounded"}
_CHOICE = {"shape": "diamond", "fillcolor": "#fde3c4", "margin": "0"}
_CHANCE = {"shape": "point", "fillcolor": "black", "height": "0.08"}
_CHOSEN = {"style": "dashed", "color": "#d55e00", "fontcolor": "#d55e00"}


def state_graph(model: Model, sliced: bool, cycles: int | None, work: Work) -> Drawing:
    """If `sliced`, the states hold only what the model's properties depend on."""
    slicer, limit = Slicer(model), work.max_states or MOST_STATES
    model = slicer.slice(model.properties) if sliced else slicer.model
    try:  # Machine code finds out at once what the interpreter would need long for.
        edges = len(explore(model, replace(work, max_states=limit), cycles=cycles).graph.targets)
    except TooLargeError:
        raise _too_large(f"{limit:,} states") from None
    if edges > (most_edges := max(MOST_EDGES, limit * 100)):
        raise _too_large(f"{most_edges:,} transitions")
    return _Walk(Interpreter(model)).draw(cycles)


class _Walk:
    def __init__(self, interpreter: Interpreter) -> None:
        self._interpreter, self._drawing = interpreter, Drawing()
        self._names: dict[State, str] = {}
        self._inner = count()

    def draw(self, cycles: int | None) -> Drawing:
        interpreter, nodes = self._interpreter, self._drawing.nodes
        nodes[_START] = Node((_START,), {"shape": "plain"})
        self._fan_out(_START, block_tree(interpreter.init, interpreter.blank))
        done = 0
        for _ in count() if cycles is None else range(cycles):
            if not (level := list(self._names.items())[done:]):
                break
            for state, name in level:
                nodes[name] = nodes[name]._replace(style=_STATE)
                self._fan_out(name, block_tree(interpreter.cycle, state))
            done += len(level)
        return self._drawing

    def _fan_out(self, tail: str, tree: Tree) -> None:
        for end, chance in _ends(tree):
            label = "" if chance == 1 else shown(chance)
            self._drawing.edges[tail, self._node(end), label] = {}

    def _node(self, tree: Tree) -> str:
        """The name of the node that the tree begins with."""
        nodes, model = self._drawing.nodes, self._interpreter.model
        if isinstance(tree, Leaf):
            if tree.state not in self._names:
                name = self._names[tree.state] = f"state {len(self._names)}"
                lines = map(self._described, model.variables, tree.state)
                nodes[name] = Node(tuple(filter(None, lines)) or ("(nothing)",), _UNFINISHED)
            return self._names[tree.state]
        name = f"inner {next(self._inner)}"
        if not isinstance(tree, Fork):
            nodes[name] = Node(("error", model.faults[tree.fault - 1].title), {"shape": "octagon"})
        elif isinstance(choice := tree.statement, Choose):
            nodes[name] = Node((choice.subject,), _CHOICE)
            for branch in tree.branches:
                head = self._node(branch.tree)
                self._drawing.edges[name, head, choice.outcomes[branch.outcome]] = _CHOSEN
        else:
            nodes[name] = Node((), _CHANCE)
            self._fan_out(name, tree)
        return name

    def _described(self, variable: Variable, value: int) -> str:
        name, subject = variable.name, self._interpreter.model.subject[variable.subject]
        if name == subject.name and subject.kind == "counter":
            return f"{name} = {variable.labels[value - variable.low] if variable.labels else value}"
        if not value:
            return ""
        if name != subject.name:
            return name if subject.kind == "cycle" else f"{name} = {value}"
        return f"{name} at {variable.labels[value]}" if subject.kind == "plan" else name


def _ends(tree: Tree) -> list[tuple[Tree, Fraction]]:
    """The states and choices that the tree's first draws lead to, with their probabilities."""

    def ends(tree: Tree, reach: Fraction) -> Iterator[tuple[Tree, Fraction]]:
        if isinstance(tree, Fork) and not isinstance(tree.statement, Choose):
            for branch in tree.branches:
                yield from ends(branch.tree, reach * branch.probability)
        else:
            yield tree, reach

    found: dict[object, tuple[Tree, Fraction]] = {}
    for end, chance in ends(tree, Fraction(1)):
        key = end.state if isinstance(end, Leaf) else id(end)
        found[key] = end, chance + (found[key][1] if key in found else 0)
    return list(found.values())


def _too_large(limit: str) -> LisaError:
    return refusal(
        f"the model has more than {limit}, too many to draw",
        "draw the first few --cycles, only what one --property needs, or a smaller setting;"
        " or raise --max-states",
    )
