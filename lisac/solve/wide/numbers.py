"""A graph's numbers as decimals or fractions, and the limits on working with them."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from decimal import MAX_EMAX, MIN_EMIN, Context, localcontext
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
import psutil

from lisac.native.graph import CHANCE, Graph
from lisac.native.kernels import Words
from lisac.native.space import ExactWeights, Rewards
from lisac.native.work import Work
from lisac.solve.values import UnsolvedError

Number: TypeAlias = Any
"""A `Decimal` or a `Fraction`, or an `int` among either."""
Conversion: TypeAlias = Callable[[Fraction], Number]

SECONDS = 30.0
"""Of processor time, for one value in one kind of arithmetic."""
_EDGES_A_SECOND = 10**6
"""No model is worked through faster."""
_LOOK_EVERY = 0.05


def decimals(digits: int) -> AbstractContextManager[Context]:
    """Arithmetic with so many digits, in which nothing underflows or overflows."""
    return localcontext(Context(digits, Emin=MIN_EMIN, Emax=MAX_EMAX))


class Patience:
    """Raises `UnsolvedError` once the work has taken too much time or memory."""

    def __init__(self, work: Work, doing: str) -> None:
        self._work, self._doing, self._process = work, doing, psutil.Process()
        self._deadline, self._next_look = time.thread_time() + SECONDS, 0.0
        self._most_memory = self._process.memory_info().rss + work.memory

    def check(self) -> None:
        if time.monotonic() >= self._next_look:
            self._next_look = time.monotonic() + _LOOK_EVERY
            self._work.report(self._doing)
            self.require(0)
            if self._process.memory_info().rss > self._most_memory:
                raise UnsolvedError

    def require(self, seconds: float) -> None:
        """Give up now on what is known to take longer than is left."""
        if time.thread_time() + seconds > self._deadline:
            raise UnsolvedError


def converted(
    graph: Graph,
    nodes: Words,
    exact_weights: ExactWeights,
    rewards: Rewards | None,
    number: Conversion,
    patience: Patience,
) -> tuple[np.ndarray, np.ndarray]:
    """The graph's weights and rewards, right for these nodes. Each is converted only once."""
    patience.require(int(graph.degrees(nodes).sum()) / _EDGES_A_SECOND)
    exact = np.full(len(graph.weights), 1, object)
    weights = exact.copy()
    for pattern in np.unique(graph.pattern[nodes]).tolist():
        first, end = graph.offsets[pattern : pattern + 2]
        if end - first > 1 and graph.kind[pattern] == CHANCE:
            patience.check()
            exact[first:end] = exact_weights(pattern)
            weights[first:end] = list(map(number, exact[first:end]))
    amounts = np.zeros(graph.nodes, object)
    if rewards:
        amounts[nodes] = list(map(number, rewards.exactly(exact, patience.check)[nodes]))
    return weights, amounts
