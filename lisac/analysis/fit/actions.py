"""The probabilities and delays of an action's feedbacks, from executions that may be cut short.

The shares of the feedbacks are the Aalen-Johansen estimates, which maximise the likelihood whatever
the delays are. That a delay is uniform matters only for its ends, and for the executions that
outlast all that were seen to end: those belong to the feedbacks whose delays may reach so far.
Nothing limits the ends of a mixture of delays, since a rare one can lie anywhere.
"""

import math
from collections.abc import Collection, Sequence

import numpy as np
from scipy.special import betaincinv

from lisac.analysis.fit.durations import Table
from lisac.analysis.fit.results import Estimate, Quantity
from lisac.native.kernels import Floats

_SURE = 0.1
"""The share of the risk with which a delay is taken to be over."""


def hazards(declared: Sequence[tuple[float, int, int]], last: int) -> Floats:
    """For each triple's probability, shortest and longest delay: its hazard in each cycle."""
    chances = np.zeros((len(declared), max(last, *(longest for *_, longest in declared)) + 1))
    for row, (probability, shortest, longest) in zip(chances, declared, strict=True):
        row[shortest : longest + 1] = probability / (longest - shortest + 1)
    going = np.cumsum(chances.sum(axis=0)[::-1])[::-1]
    np.divide(chances, going, out=chances, where=going > 0)
    return chances[:, : last + 1]


class Feedbacks:
    def __init__(self, table: Table, risk: float, mixed: Collection[int] = ()) -> None:
        """`mixed` are the positions of the feedbacks that have several delays."""
        self._table, self._risk, self._mixed = table, risk, mixed
        self._hazards = table.events / table.at_risk
        self._goes_on = 1 - table.events.sum(axis=0) / table.at_risk
        survival = np.cumprod(self._goes_on)
        self._reaches = np.append(1, survival[:-1])
        self._unresolved = float(survival[-1])
        """The share that lasts longer than any was watched."""
        self._watched = table.at_risk / self._reaches
        """How many executions would have been seen to end in each cycle, had they ended there."""
        self._open = [
            position
            for position, events in enumerate(table.events)
            if self._unresolved
            and (
                position in mixed
                or not events.any()
                or self._longest(events, risk * _SURE) > table.last
            )
        ]

    def estimates(self, position: int) -> dict[Quantity, Estimate]:
        events = self._table.events[position]
        found: dict[Quantity, Estimate] = {}
        if len(self._table.events) > 1:
            found["probability"] = self._probability(position)
        if events.any():
            first, last = map(int, np.flatnonzero(events)[[0, -1]])
            if position in self._mixed:
                found["shortest"] = Estimate(first, 1, first)
                found["longest"] = Estimate(None if self._unresolved else last, last, math.inf)
                return found
            found["shortest"] = shortest = Estimate(first, self._shortest(events), first)
            if position in self._open:
                found["longest"] = self._beyond(position, shortest, last)
            else:
                found["longest"] = Estimate(last, last, self._longest(events, self._risk))
        return found

    def _probability(self, position: int) -> Estimate:
        if position not in self._open or len(self._open) == 1:
            return self._share(position, position in self._open)
        least, most = self._share(position, False), self._share(position, True)
        assert least.value is not None
        is_clear = 3 * self._unresolved <= most.high - least.low
        value = least.value / (1 - self._unresolved) if is_clear else None
        return Estimate(value, least.low, most.high)

    def _share(self, position: int, takes_rest: bool) -> Estimate:
        """With the interval of as many whole executions as would give the same variance."""
        hazard, at_risk = self._hazards[position], self._table.at_risk
        ahead = np.cumsum((self._reaches * hazard)[::-1])[::-1] + self._unresolved * takes_rest
        now = ahead / self._reaches
        after = np.append(now[1:], takes_rest)
        variance = np.sum(self._reaches**2 / at_risk * (hazard + self._goes_on * after**2 - now**2))
        share = min(float(ahead[0]), 1)
        count = share * (1 - share) / variance if variance > 1e-14 else self._watched[-1]
        return Estimate(share, *_binomial_interval(share, min(count, at_risk[0]), self._risk))

    def _shortest(self, events: Floats) -> int:
        first = np.flatnonzero(events)[0]
        sooner = np.cumsum(self._watched[first - 1 : 0 : -1])
        return int(first - np.sum(sooner <= self._slack(events, self._risk)))

    def _longest(self, events: Floats, risk: float) -> float:
        last, slack = int(np.flatnonzero(events)[-1]), self._slack(events, risk)
        later = np.cumsum(np.append(0, self._watched[last + 1 :]))
        if later[-1] > slack:
            return last + int(np.sum(later[1:] <= slack))
        if self._unresolved or math.isinf(slack):
            return math.inf
        # Nothing outlasted the table, and what did so would have been seen.
        return self._table.last + int((slack - later[-1]) / self._watched[-1])

    def _slack(self, events: Floats, risk: float) -> float:
        """How much watching a delay's range may hold, beside the cycles where it was seen."""
        first, last = np.flatnonzero(events)[[0, -1]]
        others = events.sum() - 1  # One of them marks the far end of the range.
        if not others:
            return math.inf
        return float(self._watched[first : last + 1].sum() * (risk ** (-1 / others) - 1))

    def _beyond(self, position: int, shortest: Estimate, last_seen: int) -> Estimate:
        """The longest delay of a feedback of which only the early part was seen."""
        seen, last = float(self._reaches @ self._hazards[position]), self._table.last
        whole = seen + self._unresolved
        low, high = _binomial_interval(seen / whole, whole * self._watched[-1], self._risk)

        def end(first: float, part_seen: float) -> float:
            return first - 1 + (last - first + 1) / part_seen if part_seen else math.inf

        most = float(np.ceil(end(shortest.low, low)))
        if len(self._open) > 1:
            return Estimate(None, last_seen, most)
        value, least = round(end(shortest.high, seen / whole)), int(end(shortest.high, high))
        return Estimate(max(value, last + 1), max(least, last + 1), most)


def _binomial_interval(share: float, count: float, risk: float) -> tuple[float, float]:
    """Clopper and Pearson's."""
    hits, misses = share * count, (1 - share) * count
    low = betaincinv(hits, misses + 1, risk / 2) if hits > 1e-9 else 0
    high = betaincinv(hits + 1, misses, 1 - risk / 2) if misses > 1e-9 else 1
    return float(low), float(high)
