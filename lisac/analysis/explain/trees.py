"""Learns which plan to prefer where, as the leaves of a small decision tree."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

from lisac.ir.expressions import Expr, Ref, all_of, equals, negate, op
from lisac.native.kernels import Floats, Longs
from lisac.solve.reach import Mask

_MOST_LEAVES = 8
_WORTH_A_RULE = 0.02
"""The share of what is at stake that more rules must save."""
_LOWEST, _HIGHEST = -(2**31), 2**31


class Feature(NamedTuple):
    variable: str
    test: Expr | None
    """What it says when it is 1, or None for a counter."""
    mode: int | None = None

    def of(self, column: Longs) -> Longs:
        return column if self.mode is None else (column == self.mode).astype(np.int64)


@dataclass(frozen=True)
class Leaf:
    bounds: dict[int, tuple[int, int]]
    """The range of some features, by their positions."""
    order: tuple[int, ...] = ()
    """The plans, the preferred one first."""
    loss: float = 0.0

    def holds(self, values: Longs) -> Mask:
        inside = np.ones(len(values), np.bool_)
        for feature, (low, high) in self.bounds.items():
            inside &= (low <= values[:, feature]) & (values[:, feature] <= high)
        return inside

    def condition(self, features: list[Feature]) -> Expr:
        parts = []
        for position, (low, high) in self.bounds.items():
            name, test, _ = features[position]
            if test is not None:
                parts.append(test if low > 0 else negate(test))
            elif low == high:
                parts.append(equals(Ref(name), low))
            else:
                parts += [op(">=", Ref(name), low)] * (low > _LOWEST)
                parts += [op("<", Ref(name), high + 1)] * (high < _HIGHEST)
        return all_of(parts)


class Samples(NamedTuple):
    values: Longs
    """For each situation, its features."""
    regrets: Floats
    """What each plan loses there, times how likely it is. NaN where it is not applicable."""

    def merged(self) -> "Samples":
        """Those that matter, with one for all that the agent cannot tell apart."""
        values, regrets = (array[np.nansum(self.regrets, axis=1) > 0] for array in self)
        seen = np.hstack([values, np.isnan(regrets)])
        salt = np.random.default_rng(0).integers(2**62, size=seen.shape[1])
        _, firsts, group = np.unique(seen @ salt, return_index=True, return_inverse=True)
        sums = np.zeros((len(firsts), regrets.shape[1]))
        np.add.at(sums, group, regrets)
        return Samples(values[firsts], sums - np.nanmin(sums, axis=1, initial=np.inf)[:, None])


def learn(samples: Samples, on_missing: Callable[[], None]) -> list[Leaf]:
    """The fewest leaves that lose little more than any rules over these features must."""
    plans = np.flatnonzero(~np.isnan(samples.regrets).all(axis=0)).tolist()
    slack = _WORTH_A_RULE * np.nanmax(samples.regrets, axis=1).sum()
    samples = samples.merged()
    trees = [[_leaf({}, samples, plans)]]
    if trees[0][0].loss <= slack:
        return trees[0]
    if not find_spec("sklearn"):
        on_missing()
        return trees[0]
    from sklearn.tree import DecisionTreeClassifier

    best, matters = np.nanargmin(samples.regrets, axis=1), np.nanmax(samples.regrets, axis=1)
    for size in range(2, _MOST_LEAVES + 1):
        learner = DecisionTreeClassifier(max_leaf_nodes=size, random_state=0)
        tree = learner.fit(samples.values, best, sample_weight=matters / matters.max()).tree_
        trees.append([_leaf(bounds, samples, plans) for bounds in _regions(tree, 0, {})])
        if _loss(trees[-1]) <= slack:
            return trees[-1]
    return next(tree for tree in trees if _loss(tree) <= min(map(_loss, trees)) + slack)


def _loss(leaves: list[Leaf]) -> float:
    return sum(leaf.loss for leaf in leaves)


def _regions(
    tree: Any, node: int, bounds: dict[int, tuple[int, int]]
) -> Iterator[dict[int, tuple[int, int]]]:
    if tree.children_left[node] < 0:
        yield bounds
        return
    feature, last = int(tree.feature[node]), int(np.floor(tree.threshold[node]))
    low, high = bounds.get(feature, (_LOWEST, _HIGHEST))
    yield from _regions(tree, tree.children_left[node], bounds | {feature: (low, last)})
    yield from _regions(tree, tree.children_right[node], bounds | {feature: (last + 1, high)})


def _leaf(bounds: dict[int, tuple[int, int]], samples: Samples, plans: list[int]) -> Leaf:
    """Put first the plan that loses least where it is applicable, and so on for what is left."""
    regrets, order, loss = samples.regrets[Leaf(bounds).holds(samples.values)], [], 0.0
    for _ in plans:
        losses = np.nansum(regrets, axis=0)
        plan = min((plan for plan in plans if plan not in order), key=losses.__getitem__)
        order.append(plan)
        regrets, loss = regrets[np.isnan(regrets[:, plan])], loss + losses[plan]
    return Leaf(bounds, tuple(order), loss)
