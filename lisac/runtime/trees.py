"""Every way that one cycle can go, exactly, found by running the interpreter once for each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

from lisac.ir.nodes import Choose, Draw
from lisac.runtime.interpreter import Block, Faulted, Interpreter, Situation, State


@dataclass(frozen=True, slots=True)
class Leaf:
    state: State
    rewards: Mapping[str, Fraction]
    """Those that are not 0."""
    outcomes: tuple[int, ...]
    """One for each of the block's points."""


@dataclass(frozen=True, slots=True)
class Failure:
    fault: int
    outcomes: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Branch:
    outcome: int
    probability: Fraction
    """The branches of a choice have equal shares."""
    tree: "Tree"


@dataclass(frozen=True, slots=True)
class Fork:
    """A draw or a choice with at least two possible outcomes."""

    statement: Draw | Choose
    branches: tuple[Branch, ...]


Tree: TypeAlias = Leaf | Failure | Fork


def cycle_tree(interpreter: Interpreter, state: State, given: Sequence[int] = ()) -> Tree:
    """What can follow `state`, once the cycle's first points have had the outcomes `given`."""
    return block_tree(interpreter.cycle, state, given)


def initial_distribution(interpreter: Interpreter) -> dict[State, Fraction]:
    """Raises `Faulted` if the program can be in error in state 0."""
    distribution: dict[State, Fraction] = {}
    for probability, leaf in leaves(block_tree(interpreter.init, interpreter.blank, ())):
        if isinstance(leaf, Failure):
            raise Faulted(leaf.fault, list(leaf.outcomes))
        distribution[leaf.state] = distribution.get(leaf.state, 0) + probability
    return distribution


def leaves(tree: Tree, reach: Fraction = Fraction(1)) -> Iterator[tuple[Fraction, Leaf | Failure]]:
    """Each end of the tree with its probability, if choices are made uniformly."""
    if isinstance(tree, Fork):
        for branch in tree.branches:
            yield from leaves(branch.tree, reach * branch.probability)
    else:
        yield reach, tree


def first_leaf(
    block: Block, state: State, given: Sequence[int]
) -> tuple[Leaf | Failure, dict[int, Mapping[int, Fraction]]]:
    """Take the first possible outcome after those given. Also returns the forks passed."""
    forks: dict[int, Mapping[int, Fraction]] = {}

    def hook(outcomes: list[int], situation: Situation) -> int:
        position = len(outcomes)
        if position < len(given):
            return given[position]
        chances = block.points[position].chances(situation)
        if len(chances) > 1:
            forks[position] = chances
        return next(iter(chances))

    try:
        after, outcomes, _, earnings = block.run(state, [hook] * len(block.points))
    except Faulted as faulted:
        return Failure(faulted.fault, tuple(faulted.outcomes)), forks
    return Leaf(after, block.rewards(earnings), tuple(outcomes)), forks


def block_tree(block: Block, state: State, given: Sequence[int] = ()) -> Tree:
    leaf, forks = first_leaf(block, state, given)
    tree: Tree = leaf
    for position, chances in reversed(forks.items()):
        branches = [
            Branch(
                outcome,
                probability,
                tree
                if outcome == leaf.outcomes[position]
                else block_tree(block, state, (*leaf.outcomes[:position], outcome)),
            )
            for outcome, probability in chances.items()
        ]
        tree = Fork(block.points[position].statement, tuple(branches))
    return tree
