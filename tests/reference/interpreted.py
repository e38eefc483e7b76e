"""The compiler's side of a comparison: the `Graph` that the interpreter makes of a model."""

from collections import Counter
from fractions import Fraction

from lisac.ir.nodes import CYCLES, ENVIRONMENT, Choose, Draw
from lisac.runtime.interpreter import Faulted, Interpreter
from lisac.runtime.trees import Failure, Fork, cycle_tree, initial_distribution
from tests.reference.graph import Move, distribution, explore


def interpreted_graph(model, limit=None):
    """Raises `TooLarge` past `limit` states, and `Faulted` if a fault can be reached."""
    interpreter = Interpreter(model)
    return explore(
        initial_distribution(interpreter),
        lambda state: _moves(cycle_tree(interpreter, state)),
        interpreter.values,
        limit,
    )


def _moves(tree):
    if _is(tree, Choose) and tree.statement.owner == ENVIRONMENT:
        return [move for branch in tree.branches for move in _moves(branch.tree)]
    rewards, outcomes = Counter(), []
    for leaves, p in _drawn(tree, Fraction(1)):
        assert all(leaf.rewards == leaves[0].rewards for leaf in leaves), "a choice earns"
        rewards.update({name: p * amount for name, amount in leaves[0].rewards.items()})
        outcomes.append((frozenset(leaf.state for leaf in leaves), p))
    return [Move({CYCLES: Fraction(1), **rewards}, distribution(outcomes))]


def _drawn(tree, reach):
    if not _is(tree, Draw):
        return [(_chosen(tree), reach)]
    return [end for b in tree.branches for end in _drawn(b.tree, reach * b.probability)]


def _chosen(tree):
    assert not _is(tree, Draw), "a plan is chosen before all of the cycle's draws are known"
    if isinstance(tree, Failure):
        raise Faulted(tree.fault, list(tree.outcomes))
    if isinstance(tree, Fork):
        return [leaf for branch in tree.branches for leaf in _chosen(branch.tree)]
    return [tree]


def _is(tree, kind):
    return isinstance(tree, Fork) and isinstance(tree.statement, kind)
