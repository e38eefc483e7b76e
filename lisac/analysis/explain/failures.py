"""The chance of failing along some edges, from the checker: for where the visits are in doubt."""

import math
import sys

import numpy as np

from lisac.analysis.explain.flows import Play
from lisac.native.graph import UNIT, Graph
from lisac.native.kernels import Longs
from lisac.native.space import Rewards
from lisac.solve.reach import Reached, Reversed
from lisac.solve.values import UnsolvedError


class CheckedFailures:
    """A run takes at most one edge into a failed node, so the chance is an expected count."""

    def __init__(self, play: Play, chain: Graph) -> None:
        self._checker, self._chain = play.question.checker, chain
        failed, roots = play.flows.failed.view(np.bool_), play.question.space.initial
        nodes = Reached.within(chain.ended(failed), roots).nodes
        self.visited = np.zeros(chain.nodes)
        """1 for each node that a run can come to, however rarely."""
        self.visited[nodes] = 1
        nodes = nodes[~failed[nodes]]
        owner, option = chain.options(nodes)
        edges = chain.first[nodes][owner] + option
        fails = failed[chain.targets[edges]]
        self._edges, self._sources = edges[fails], nodes[owner[fails]]
        self._entries = chain.offsets[chain.pattern[self._sources]] + option[fails]
        self.taken = np.zeros(len(chain.targets))
        """1 for each edge along which a run can fail."""
        self.taken[self._edges] = 1
        can_fail = Reversed.of(chain).attractor(failed)
        settled = (failed | ~can_fail)[: chain.states]
        self._reaching = self._checker.reaching(chain, np.ones_like(settled), settled, roots)

    def chance(self, edges: Longs) -> float:
        """0 if it is too small for a double."""
        wanted = np.isin(self._edges, edges)
        sources, entries, chain = self._sources[wanted], self._entries[wanted], self._chain

        def amounts(weights: np.ndarray, *_: object) -> np.ndarray:
            sums = np.zeros(chain.nodes, weights.dtype)
            np.add.at(sums, sources, weights[entries])
            return sums

        error = (3 * int(chain.degrees(sources).max()) + 8) * UNIT
        rewards = Rewards(amounts(chain.weights), error, amounts)
        if chain.weights[entries].min() < sys.float_info.min:
            rewards = Rewards(amounts(np.ones_like(chain.weights)), math.inf, amounts)
        value = self._checker.at_start(self._reaching.reward(rewards, True))
        if not (value and (value.is_precise or value.is_beyond_doubles)):
            raise UnsolvedError
        return 0.0 if value.is_beyond_doubles else float(value)
