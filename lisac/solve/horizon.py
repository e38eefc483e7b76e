"""Values with a step bound in any arithmetic, with each 0 and 1 taken from the graph."""

from dataclasses import dataclass, replace

import numpy as np

from lisac.native.kernels import Longs
from lisac.native.space import ExactWeights
from lisac.native.work import Work
from lisac.solve.bounded import AVERAGE, GREATEST, LEAST, Countdown, Schedule, combining
from lisac.solve.values import Solve, Tier, Values, attempts

_SHORTER_ERROR = 1e-7


@dataclass(frozen=True)
class Horizon:
    schedule: Schedule
    cycles: int
    """No more than the schedule has."""
    exact_weights: ExactWeights
    work: Work
    settles: bool = True
    """Whether, in doubles too, to ask the graph about the roots whose bounds reach 0 or 1."""
    countdowns: dict[tuple[int, ...], Countdown] | None = None
    """If given, they are kept here, and a longer horizon goes on from them."""
    against_free: bool = False
    """Whether free percepts oppose the optimum. Such a game is only counted down in doubles."""

    def solve(self, maximise: bool, tier: Tier) -> Values:
        roots = self.schedule.roots
        if tier == Tier.DOUBLES:
            values = self._count(AVERAGE, maximise).bounds(slice(int(roots.max()) + 1))
            return self.settled(values, maximise, roots) if self.settles else values
        from lisac.solve.wide.bounded import count_down_in_decimals, count_down_in_fractions

        arguments = self.schedule, self.cycles, self.exact_weights, maximise, self.work
        if tier == Tier.DECIMALS:
            return self.settled(count_down_in_decimals(*arguments), maximise, roots)
        return count_down_in_fractions(*arguments)

    def squeeze(self, maximise: bool, endless: Solve, rises: bool, tier: Tier) -> Values:
        """For a horizon so long that the rounding errors add up.

        A probability that only `rises` with the bound, or only falls, lies between that of a
        shorter horizon and the `endless` one.
        """
        values = replace(self, settles=True).solve(maximise, tier)
        if tier != Tier.DOUBLES:
            return values
        cycles = int(self.cycles * _SHORTER_ERROR / self.schedule.error(self.cycles))
        shorter = replace(self, cycles=cycles, settles=False, countdowns=None).solve(maximise, tier)
        is_open, size = values.low < values.high, len(values.low)
        for limit in attempts(endless, [tier]):
            below, above = (shorter, limit) if rises else (limit, shorter)
            np.maximum(values.low, below.low[:size], out=values.low, where=is_open)
            np.minimum(values.high, above.high[:size], out=values.high, where=is_open)
        return values

    def _count(self, at_chance: int, maximise: bool) -> Countdown:
        combine = combining(at_chance, maximise, self.against_free)
        countdowns = {} if self.countdowns is None else self.countdowns
        if combine not in countdowns:
            countdowns[combine] = self.schedule.begin(combine)
        return countdowns[combine].advance(self.cycles, self.work)

    def settled(self, values: Values, maximise: bool, roots: Longs) -> Values:
        """A value is 0 if no luck raises it above that, and 1 if no bad luck lowers it."""
        low, high = values.low, values.high
        if (low[roots] < 0).any():
            is_zero = self._count(GREATEST, maximise).values(roots) == 0
            low[roots], high[roots[is_zero]] = np.maximum(low[roots], 0), 0
        if not self.schedule.rewards and (high[roots] > 1).any():
            is_one = self._count(LEAST, maximise).values(roots) == 1
            high[roots], low[roots[is_one]] = np.minimum(high[roots], 1), 1
        return values
