"""Runs that the explorer found, told as cycles of the whole program."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

from lisac.diagnostics import Source
from lisac.ir.nodes import Model
from lisac.runtime.cycles import Cycle
from lisac.runtime.interpreter import Interpreter
from lisac.runtime.trees import Failure, Leaf, block_tree, leaves
from lisac.runtime.witness import retrace


def cycles_through(
    model: Model,
    sliced: Model,
    states: Sequence[Mapping[str, int]],
    source: Source | None = None,
    then_fails: bool = False,
) -> Iterator[Cycle]:
    """A run of the model through these states of its slice, by the likeliest outcomes."""
    return retrace(model, _outcomes(Interpreter(sliced), states, then_fails), source)


def _outcomes(
    interpreter: Interpreter, states: Sequence[Mapping[str, int]], then_fails: bool
) -> Iterator[dict[str, int]]:
    before = interpreter.blank
    wanted = (tuple(state[name] for name in interpreter.slot) for state in states)
    for number, after in enumerate(chain(wanted, [None] * then_fails)):
        block = interpreter.block(number)
        ways = [way for way in leaves(block_tree(block, before)) if _end(way[1]) == after]
        _, leaf = max(ways, key=lambda way: way[0])
        names = (point.statement.name for point in block.points)
        yield dict(zip(names, leaf.outcomes, strict=False))
        before = after or before


def _end(leaf: Leaf | Failure) -> tuple[int, ...] | None:
    return leaf.state if isinstance(leaf, Leaf) else None
