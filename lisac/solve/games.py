"""Best play with no step bound, where some choices seek a goal and the others avoid it.

An MDP is the game in which one side has every choice. With two sides, the seeker improves its
strategy until the avoider's best answer leaves nothing to gain.
"""

from dataclasses import dataclass, replace

import numpy as np

from lisac.native.graph import Graph
from lisac.native.kernels import Floats, Longs
from lisac.native.space import ExactWeights, Rewards
from lisac.native.work import Work
from lisac.solve.choices import Choices
from lisac.solve.reach import Mask, Reversed, on_nodes
from lisac.solve.unbounded import SHARP_WIDTH, Reaching
from lisac.solve.values import Tier, UnsolvedError, Values, precisely

_TOLERANCES = (1e-9, 1e-12, 1e-14, 1e-6)
"""What counts as a tie. Too much adds up along a rarely left loop; too little lets noise decide."""
_SHORTFALL = 1e-7


@dataclass(frozen=True)
class Ranking:
    """What each node costs the seeker. Later costs break the ties of earlier ones."""

    values: Values
    costs: tuple[Floats, ...]
    """The first is the value, negated if the seeker wants it high."""
    tolerance: float


@dataclass(frozen=True)
class Game:
    graph: Graph
    exact_weights: ExactWeights
    choices: Choices
    avoids: Mask
    """For each of `choices.nodes`, whether the avoider moves there."""
    hold: Mask
    goal: Mask
    work: Work
    misses: bool = False
    """The value is the chance of missing the goal."""
    rewards: Rewards | None = None
    """The value is what is earned up to the goal, which the seeker keeps low."""
    is_exact: bool = False
    """Values are fractions, for options that differ by less than doubles can show."""

    def solve(self) -> Ranking:
        """Playing by the ranking is shown to achieve its values, or `UnsolvedError` is raised."""
        ended = self.graph.ended(on_nodes(self.graph, self.goal | ~self.hold))
        distance = Reversed.of(ended).cycles_to(on_nodes(ended, self.goal)).astype(np.float64)
        for tolerance in _TOLERANCES:
            ranking = self._rank(distance, tolerance)
            if self._is_achieved(ranking):
                return ranking
        if self._is_achieved(ranking := replace(self, is_exact=True)._rank(distance, 0)):
            return ranking
        raise UnsolvedError

    def options(self, ranking: Ranking) -> Longs:
        return self.choices.first(self._best(ranking.costs, ranking.tolerance))

    def _rank(self, distance: Floats, tolerance: float) -> Ranking:
        options = self.choices.first(self._best((distance,), 0))
        # An infinite reward leaves the chance of arriving to play for.
        chance = self if self.rewards is None else replace(self, rewards=None, misses=True)
        values, options = chance._play(options, tolerance)
        hopeless = values.numbers[: self.graph.states] == chance.misses
        costs = chance._costs(values)
        if self.rewards is not None:
            values, options = self._play(options, tolerance)
            costs = (*self._costs(values), *costs)
        best = self._best(costs, tolerance)
        if (np.add.reduceat(best, self.choices.starts, dtype=np.int64) > 1)[~self.avoids].any():
            hurrying = self._hurrying(best, self.goal | hopeless)
            costs += hurrying._costs(hurrying._play(options, tolerance)[0])
        return Ranking(values, (*costs, distance), tolerance)

    def _hurrying(self, best: Mask, decided: Mask) -> "Game":
        """The game for the fewest cycles, on the best options alone: some of them only loop."""
        graph, choices = self.graph, self.choices
        instead = choices.targets[choices.starts + choices.first(best)][choices.owner]
        targets = graph.targets.copy()
        targets[choices.edges] = np.where(best, choices.targets, instead)
        graph = graph._replace(targets=targets)
        is_state = on_nodes(graph, np.ones_like(decided)).astype(np.int64)
        cycles = Rewards(is_state.astype(np.float64), 0.0, lambda *_: is_state.astype(object))
        return replace(self, graph=graph, choices=Choices(graph), goal=decided, rewards=cycles)

    def _play(self, options: Longs, tolerance: float) -> tuple[Values, Longs]:
        """For a reward, the seeker's `options` must make the goal certain wherever any can."""
        if self.avoids.all() or not self.avoids.any():
            return self._values(self.graph, seeking=not self.avoids.any()), options
        tried = set()
        while True:
            values = self._answer(options, ~self.avoids, seeking=False)
            best = self._best(self._costs(values), tolerance)
            improves = ~best[self.choices.starts + options] & ~self.avoids
            if not improves.any() or (mark := hash(options.tobytes())) in tried:
                return values, options
            tried.add(mark)
            options = np.where(improves, self.choices.first(best), options)

    def _is_achieved(self, ranking: Ranking) -> bool:
        options, claimed = self.options(ranking), ranking.values
        for side, seeking in ((~self.avoids, False), (self.avoids, True)):
            if side.any():
                found = self._answer(options, side, seeking)
                if not found.overlap(claimed, _SHORTFALL):
                    return False
        return True

    def _answer(self, options: Longs, fixed: Mask, seeking: bool) -> Values:
        """The values when one side keeps to its options, and the other does its best."""
        return self._values(self.graph.decided(self.choices.nodes[fixed], options[fixed]), seeking)

    def _values(self, graph: Graph, seeking: bool) -> Values:
        every = np.arange(graph.nodes)
        question = self.exact_weights, self.hold, self.goal, every, self.work, SHARP_WIDTH
        if self.rewards is None:
            solve = Reaching(graph, *question).probability(seeking != self.misses, self.misses)
        else:
            solve = Reaching(graph, *question).reward(self.rewards, not seeking)
        return solve(Tier.FRACTIONS) if self.is_exact else precisely(solve, every)

    def _costs(self, values: Values) -> tuple[Floats, ...]:
        """The values and, if they are exact, their places in order."""
        costs = [values.numbers]
        if self.is_exact:
            costs.append(np.unique(values.low, return_inverse=True)[1].astype(np.float64))
        sign = 1 if self.misses or self.rewards is not None else -1
        return tuple(sign * cost for cost in costs)

    def _best(self, costs: tuple[Floats, ...], tolerance: float) -> Mask:
        targets = self.choices.targets
        return self.choices.best((cost[targets] for cost in costs), self.avoids, tolerance)
