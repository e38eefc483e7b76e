"""Values with no step bound: the graph settles what it can, and equations the rest."""

import numpy as np

from lisac.native.graph import CHANCE, Graph
from lisac.native.kernels import Floats, Longs
from lisac.native.work import Work
from lisac.solve.components import Components
from lisac.solve.equations.solver import solve
from lisac.solve.qualitative import Condensed
from lisac.solve.reach import Mask, on_nodes
from lisac.solve.values import ROUNDING, Values


class Reaching:
    """Questions about reaching the `goal` from the `roots`, by way of `hold` states alone."""

    def __init__(self, graph: Graph, hold: Mask, goal: Mask, roots: Longs, work: Work) -> None:
        self._goal, self._roots, self._work = on_nodes(graph, goal), roots, work
        graph = graph.ended(on_nodes(graph, goal | ~hold))
        self._edges = Condensed(graph, Components.of(graph, ~self._goal, roots).ordered(graph))
        self._has_choices = bool((graph.kind != CHANCE).any())
        self._can_reach = self._edges.attractor(self._goal)

    def probability(self, maximise: bool, of_missing: bool = False) -> Values:
        """The greatest or least chance of reaching the goal, or of missing it."""
        edges, never, surely = self.settle(maximise != of_missing)
        zero, one = (surely, never) if of_missing else (never, surely)
        numbers = one.astype(np.float64)
        error = self._solve(edges.graph, ~(zero | one), numbers, None, maximise)
        return Values.of_probability(numbers, error + ROUNDING, zero, one)

    def reward(self, rewards: Floats, maximise: bool) -> Values:
        """The greatest or least reward up to the goal. Missing the goal is infinite."""
        finite = self.settle(not maximise)[2]
        edges, unknown = self._edges, finite & ~self._goal
        if self._has_choices and not maximise:
            edges = edges.without_end_components(unknown & (rewards == 0))
        numbers = np.where(finite, 0.0, np.inf)
        error = self._solve(edges.graph, unknown, numbers, rewards, maximise)
        return Values(numbers, error + ROUNDING)

    def _solve(
        self, graph: Graph, unknown: Mask, numbers: Floats, rewards: Floats | None, maximise: bool
    ) -> float:
        if not unknown[self._roots].any():
            return 0.0
        return solve(
            graph, self._edges.order, unknown, numbers, rewards, maximise, self._roots, self._work
        )

    def settle(self, seeks_goal: bool) -> tuple[Condensed, Mask, Mask]:
        """A graph whose runs end where the goal is never or surely reached, and those nodes."""
        edges, has_choices = self._edges, self._has_choices
        never = ~self._can_reach
        if has_choices and not seeks_goal:
            never = ~edges.attractor(self._goal, unavoidable=True)
        elif has_choices:
            edges = edges.without_end_components(~(never | self._goal))
        return edges, never, ~edges.attractor(never, unavoidable=has_choices and seeks_goal)
