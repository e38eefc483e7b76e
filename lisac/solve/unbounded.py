"""Values with no step bound: the graph gives each 0, 1 and infinity, and equations the rest."""

from functools import partial

from lisac.native.graph import CHANCE, Graph
from lisac.native.kernels import Longs
from lisac.native.space import ExactWeights, Rewards
from lisac.native.work import Work
from lisac.solve.components import Components
from lisac.solve.end_components import mec_quotient
from lisac.solve.equations.doubles import solve_in_doubles
from lisac.solve.equations.problem import Equations
from lisac.solve.qualitative import Condensed
from lisac.solve.reach import Mask, on_nodes
from lisac.solve.values import Solve, Tier, Values

WIDTH, SHARP_WIDTH = 2e-7, 1e-10
"""How far apart the bounds should be, relative: for a result, and for comparing options."""


class Reaching:
    """Questions about reaching the `goal` from the `roots`, by way of `hold` states alone."""

    def __init__(
        self,
        graph: Graph,
        exact_weights: ExactWeights,
        hold: Mask,
        goal: Mask,
        roots: Longs,
        work: Work,
        width: float = WIDTH,
    ) -> None:
        self._exact_weights, self._roots, self._work = exact_weights, roots, work
        self._goal, self._width = on_nodes(graph, goal), width
        graph = graph.ended(on_nodes(graph, goal | ~hold))
        self._condensed = Condensed(graph, Components.of(graph, ~self._goal, roots).ordered(graph))
        self._has_choices = bool((graph.kind != CHANCE).any())
        self._can_reach = self._condensed.attractor(self._goal)

    def probability(self, maximise: bool, of_missing: bool = False) -> Solve:
        """The greatest or least chance of reaching the goal, or of missing it.

        Missing is solved directly: 1 less the other would lose a small result's digits.
        """
        quotient, never, surely = self._prob01(maximise != of_missing)
        top = never if of_missing else surely
        return self._solver(quotient, ~(never | surely), top, None, maximise)

    def reward(self, rewards: Rewards, maximise: bool) -> Solve:
        """The greatest or least reward up to the goal. Missing the goal is infinite."""
        infinite = ~self._prob01(not maximise)[2]
        condensed, unknown = self._condensed, ~(infinite | self._goal)
        earns, avoids = unknown & (rewards.amounts > 0), self._has_choices and not maximise
        if avoids:
            condensed = mec_quotient(condensed, unknown & ~earns, self._work)
        unknown &= condensed.attractor(earns | infinite, unavoidable=avoids)
        return self._solver(condensed, unknown, infinite, rewards, maximise)

    def _prob01(self, seeks_goal: bool) -> tuple[Condensed, Mask, Mask]:
        """The nodes that never reach the goal (Prob0) and those that surely do (Prob1), with a
        graph in which no run stays among the others for ever."""
        condensed, has_choices = self._condensed, self._has_choices
        never = ~self._can_reach
        if has_choices and not seeks_goal:
            never = ~condensed.attractor(self._goal, unavoidable=True)
        elif has_choices:
            condensed = mec_quotient(condensed, ~(never | self._goal), self._work)
        surely = ~condensed.attractor(never, unavoidable=has_choices and seeks_goal)
        return condensed, never, surely

    def _solver(
        self, on: Condensed, unknown: Mask, top: Mask, rewards: Rewards | None, maximise: bool
    ) -> Solve:
        equations = Equations(
            on.graph, self._exact_weights, on.order, unknown, top, rewards, maximise, self._roots
        )
        return partial(_solve, equations, self._work, self._width)


def _solve(equations: Equations, work: Work, width: float, tier: Tier) -> Values:
    if not equations.unknown[equations.roots].any():
        return Values(*equations.known(float if tier == Tier.DOUBLES else object))
    if tier == Tier.DOUBLES:
        return solve_in_doubles(equations, work, width)
    from lisac.solve.wide.unbounded import solve_in_decimals, solve_in_fractions

    return (solve_in_decimals if tier == Tier.DECIMALS else solve_in_fractions)(equations, work)
