"""Learns which plan to prefer where, as the leaves of a small decision tree."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from lisac.ir.expressions import Expr, Ref, all_of, equals, negate, op
from lisac.native.kernels import Floats, Longs
from lisac.solve.reach import Mask

_MOST_LEAVES = 8
_CUTS_TRIED, _MOST_TRIALS = 64, 10**7
_WORTH_A_RULE = 0.02
"""The share of what is at stake that more rules must save."""
_LOWEST, _HIGHEST = -(2**31), 2**31

Bounds: TypeAlias = dict[int, tuple[int, int]]
"""The range of some features, by their positions."""


class Feature(NamedTuple):
    variable: str
    test: Expr | None
    """What it says when it is 1, or None for a counter."""
    mode: int | None = None

    def of(self, column: Longs) -> Longs:
        return column if self.mode is None else (column == self.mode).astype(np.int64)


@dataclass(frozen=True)
class Leaf:
    bounds: Bounds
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
    trees: list[list[Leaf]] = []
    for regions in chain([[Bounds()]], _short_rules(samples), _trees(samples, on_missing)):
        possible = (each for each in regions if all(low <= high for low, high in each.values()))
        trees.append([_leaf(bounds, samples, plans) for bounds in possible])
        if _loss(trees[-1]) <= slack:
            return trees[-1]
    return next(tree for tree in trees if _loss(tree) <= min(map(_loss, trees)) + slack)


def _short_rules(samples: Samples) -> Iterator[list[Bounds]]:
    """The best rule of one test, and of two. Trying all is quicker than importing the library."""
    tests = []
    for feature, column in enumerate(samples.values.T):
        cuts = np.unique(column)[:-1]
        for last in cuts[:: len(cuts) // _CUTS_TRIED + 1].tolist():
            tests += [{feature: (_LOWEST, last)}, {feature: (last + 1, _HIGHEST)}]
    if not 0 < len(tests) * len(samples.values) <= _MOST_TRIALS:
        return
    passes = np.array([Leaf(test).holds(samples.values) for test in tests], np.float64)
    regrets = np.fmin(samples.regrets, np.nanmax(samples.regrets, axis=1)[:, None]).T
    inside = np.array([(passes * plan) @ passes.T for plan in regrets])
    losses = inside.min(axis=0) + (regrets.sum(axis=1)[:, None, None] - inside).min(axis=0)
    first = int(losses.diagonal().argmin())
    yield [tests[first], tests[first ^ 1]]
    first, second = divmod(int(losses.argmin()), len(tests))
    yield [tests[first ^ 1], *(_both(tests[first], tests[at]) for at in (second, second ^ 1))]


def _trees(samples: Samples, on_missing: Callable[[], None]) -> Iterator[list[Bounds]]:
    if not find_spec("sklearn"):
        on_missing()
        return
    from sklearn.tree import DecisionTreeClassifier

    best, matters = np.nanargmin(samples.regrets, axis=1), np.nanmax(samples.regrets, axis=1)
    for size in range(2, _MOST_LEAVES + 1):
        learner = DecisionTreeClassifier(max_leaf_nodes=size, random_state=0)
        tree = learner.fit(samples.values, best, sample_weight=matters / matters.max()).tree_
        yield list(_regions(tree, 0, {}))


def _both(bounds: Bounds, test: Bounds) -> Bounds:
    [(feature, (least, most))] = test.items()
    low, high = bounds.get(feature, (_LOWEST, _HIGHEST))
    return bounds | {feature: (max(low, least), min(high, most))}


def _loss(leaves: list[Leaf]) -> float:
    return sum(leaf.loss for leaf in leaves)


def _regions(tree: Any, node: int, bounds: Bounds) -> Iterator[Bounds]:
    if tree.children_left[node] < 0:
        yield bounds
        return
    feature, last = int(tree.feature[node]), int(np.floor(tree.threshold[node]))
    below, above = (
        _both(bounds, {feature: (_LOWEST, last)}),
        _both(bounds, {feature: (last + 1, _HIGHEST)}),
    )
    yield from _regions(tree, tree.children_left[node], below)
    yield from _regions(tree, tree.children_right[node], above)


def _leaf(bounds: Bounds, samples: Samples, plans: list[int]) -> Leaf:
    """Put first the plan that loses least where it is applicable, and so on for what is left."""
    regrets, order, loss = samples.regrets[Leaf(bounds).holds(samples.values)], [], 0.0
    for _ in plans:
        losses = np.nansum(regrets, axis=0)
        plan = min((plan for plan in plans if plan not in order), key=losses.__getitem__)
        order.append(plan)
        regrets, loss = regrets[np.isnan(regrets[:, plan])], loss + losses[plan]
    return Leaf(bounds, tuple(order), loss)
