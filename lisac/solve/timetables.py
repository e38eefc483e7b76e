"""Strategies as plain arrays, and following the best options as a step bound counts down."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lisac.native.kernels import Floats, Longs, Words, kernel
from lisac.solve.bounded import Countdown, Schedule
from lisac.solve.choices import Choices
from lisac.solve.reach import Mask

TIMED_TOLERANCE = 1e-12
"""What counts as a tie under a step bound."""


class Strategy(NamedTuple):
    """The entries of node n are those from `starts[n]` up to `starts[n + 1]`: none if no choice.

    An entry gives the position of the edge to take while at least so many cycles remain, this one
    included, unless a later entry applies too. A node's first entry is for 0 cycles: it serves
    where there is no step bound, and once the bound has passed.
    """

    starts: Longs
    remaining: Words
    options: Words

    @staticmethod
    def of(size: int, changes: Sequence[tuple[Longs, int, Longs | Words]]) -> "Strategy":
        """For a graph of that size. Each change has nodes, the cycles from which, and options."""
        nodes = np.concatenate([nodes for nodes, _, _ in changes])
        order = np.argsort(nodes, kind="stable")
        remaining = np.repeat([left for _, left, _ in changes], [len(at) for at, _, _ in changes])
        options = np.concatenate([options for _, _, options in changes])
        starts = np.append(0, np.cumsum(np.bincount(nodes, minlength=size)))
        return Strategy(starts, remaining[order].astype(np.int32), options[order].astype(np.int32))

    @property
    def nodes(self) -> Longs:
        return np.flatnonzero(np.diff(self.starts))

    def at(self, remaining: int = 0) -> Longs:
        """The option of each of `nodes`."""
        firsts = self.starts[self.nodes]
        apply = np.add.reduceat(self.remaining <= remaining, firsts, dtype=np.int64)
        return self.options[firsts + apply - 1].astype(np.int64)


def option_at(strategy: Strategy, node: int, remaining: int) -> int:
    """The position of the edge to take: 0 where there is no choice. Kernels may call it."""
    low, high = strategy.starts[node], strategy.starts[node + 1]
    if low == high:
        return 0
    while high - low > 1:
        middle = (low + high) // 2
        if strategy.remaining[middle] <= remaining:
            low = middle
        else:
            high = middle
    return strategy.options[low]  # type: ignore[no-any-return]


class _Options(NamedTuple):
    """The options of choice c are `starts[c]` up to `starts[c + 1]`."""

    choices: int
    starts: Longs
    slots: Words
    ranks: Longs
    signs: Floats
    closes: Words
    """The most cycles that can remain when a run is there."""
    best: Words
    changed: Words


class Timetable:
    """Notes each change of a choice's best option, for the runs that a schedule covers."""

    def __init__(
        self, schedule: Schedule, choices: Choices, maximises: Mask, ranks: Longs | None = None
    ) -> None:
        """Of tied options, the one of least rank is best, or else the one that was."""
        self._nodes, self._size, count = choices.nodes, schedule.graph.nodes, len(choices.nodes)
        ranks = np.zeros(len(choices.targets), np.int64) if ranks is None else ranks
        closes = np.zeros(self._size, np.int32)
        closes[schedule.nodes] = schedule.closes
        self._options = _Options(
            count,
            np.append(choices.starts, len(choices.targets)),
            schedule.slots[choices.targets],
            ranks,
            np.where(maximises, 1.0, -1.0),
            closes[choices.nodes],
            choices.first(choices.best([ranks], np.zeros_like(maximises), 0)).astype(np.int32),
            np.empty(count, np.int32),
        )
        self._untimed = self.latest
        self._changes: list[tuple[Longs, int, Words]] = []

    @property
    def latest(self) -> Words:
        return self._options.best.copy()

    def follow(self, countdown: Countdown) -> bool:
        """Choose for the cycle that the countdown has just taken. Returns whether any changed."""
        if count := _improve(self._options, countdown.worths, countdown.remaining):
            changed = self._options.changed[:count]
            entries = self._nodes[changed], countdown.remaining, self._options.best[changed]
            self._changes.append(entries)
        return count > 0

    def strategy(self, afterwards: Longs | Words | None = None) -> Strategy:
        """`afterwards` are the options once the bound has passed; by default, the least ranks."""
        untimed = self._untimed
        afterwards = untimed if afterwards is None else afterwards
        differs = untimed != afterwards
        changes = [
            (self._nodes, 0, afterwards),
            (self._nodes[differs], 1, untimed[differs]),
            *self._changes,
        ]
        return Strategy.of(self._size, changes)


@kernel
def _improve(options: _Options, worths: Floats, left: int) -> int:
    """Returns how many choices are listed as changed."""
    count = 0
    for choice in range(options.choices):
        if left > options.closes[choice]:
            continue
        start, end, sign = options.starts[choice], options.starts[choice + 1], options.signs[choice]
        most, best = -np.inf, start + options.best[choice]
        for option in range(start, end):
            most = max(most, sign * worths[options.slots[option]])
        tied = most - abs(most) * TIMED_TOLERANCE
        is_beaten = sign * worths[options.slots[best]] < tied
        for option in range(start, end):
            if sign * worths[options.slots[option]] >= tied and (
                is_beaten or options.ranks[option] < options.ranks[best]
            ):
                best, is_beaten = option, False
        if best != start + options.best[choice]:
            options.best[choice], options.changed[count] = best - start, choice
            count += 1
    return count
