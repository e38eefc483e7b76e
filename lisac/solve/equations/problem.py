"""The Bellman equations that are left when the graph has settled what it can."""

import math
from dataclasses import dataclass

import numpy as np

from lisac.native.graph import Graph
from lisac.native.kernels import Longs
from lisac.native.space import ExactWeights, Rewards
from lisac.solve.components import Order
from lisac.solve.reach import Mask


@dataclass(frozen=True)
class Equations:
    """No choices may keep a run among the `unknown` nodes for ever, unless that earns without limit
    and the least value is sought. Each of those nodes has a positive, finite value."""

    graph: Graph
    exact_weights: ExactWeights
    order: Order
    unknown: Mask
    top: Mask
    """The nodes whose value is the `ceiling`. Any other that is known has the value 0."""
    rewards: Rewards | None
    maximise: bool
    roots: Longs
    """The nodes whose values are wanted."""

    @property
    def ceiling(self) -> float:
        return math.inf if self.rewards else 1

    def known(self, dtype: type) -> tuple[np.ndarray, np.ndarray]:
        """Lower and upper bounds, which are 0 and infinity where the value is unknown."""
        low: np.ndarray = np.zeros(self.graph.nodes, dtype)
        low[self.top] = self.ceiling
        high = low.copy()
        high[self.unknown] = math.inf
        return low, high
