"""How long waits lasted and how they ended, and whether declared chances explain that."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.special import betainc

from lisac.native.kernels import Floats


@dataclass
class Durations:
    ended: Counter[tuple[str, int]] = field(default_factory=Counter)
    """By the ending, and the cycles that it took."""
    cut: Counter[int] = field(default_factory=Counter)
    """Those that were given up or lost sight of, by the cycles that they had lasted without end."""

    def __bool__(self) -> bool:
        return bool(self.ended or self.cut)

    def table(self, endings: Sequence[str]) -> "Table":
        longest = max([*(cycles for _, cycles in self.ended), *self.cut])
        events, cut = np.zeros((len(endings), longest + 1)), np.zeros(longest + 1)
        for (ending, cycles), count in self.ended.items():
            events[endings.index(ending), cycles] = count
        cut[list(self.cut)] = list(self.cut.values())
        return Table(events, cut)


class Table:
    """Counts by cycle, from 0, in which nothing happens, to `last`."""

    def __init__(self, events: Floats, cut: Floats) -> None:
        self.events, self.cut, self.last = events, cut, len(cut) - 1
        self.at_risk: Floats = np.cumsum((events.sum(axis=0) + cut)[::-1])[::-1]
        """How many were still going when the cycle began."""


def surprise(events: Floats, at_risk: Floats, hazard: Floats, risk: float) -> str | None:
    """What speaks against an ending's `hazard`: its chance in each cycle, if nothing ended sooner.

    A true hazard is spoken against with a chance of at most `risk`. Whatever cuts a wait short
    cannot bias this, since each cycle is judged only by the waits that reached it.
    """
    if len(ruled_out := np.flatnonzero(events * (hazard == 0))):
        when = cycles(int(ruled_out[np.argmax(events[ruled_out])]))
        others = " or at another time" if len(ruled_out) > 1 else ""
        return f"it came {times(events[ruled_out].sum())} after {when}{others} that is ruled out"
    if not len(open_ := np.flatnonzero((hazard > 0) & (hazard < 1))):
        return None
    seen, tries, chance = events[open_], at_risk[open_], hazard[open_]
    expected = tries * chance
    if _p_value(seen.sum(), tries.sum(), expected.sum() / tries.sum()) < risk / 2:
        extra = events.sum() - seen.sum()
        return f"it came {times(events.sum())}, where {expected.sum() + extra:,.1f} were expected"
    worst = int(np.argmin(p_values := _p_value(seen, tries, chance)))
    if p_values[worst] < risk / 2 / len(open_):
        return (
            f"it came {times(seen[worst])} after exactly {cycles(int(open_[worst]))},"
            f" where {expected[worst]:,.1f} were expected"
        )
    return None


def cycles(count: int) -> str:
    return "1 cycle" if count == 1 else f"{count:,} cycles"


def times(count: float) -> str:
    return "once" if count == 1 else f"{count:,.0f} times"


def _p_value(seen: Floats, tries: Floats, chance: Floats) -> Floats:
    """Of a binomial count, on both sides."""
    at_least = np.where(seen > 0, betainc(seen, tries - seen + 1, chance), 1)
    at_most = np.where(seen < tries, betainc(tries - seen, seen + 1, 1 - chance), 1)
    return np.asarray(2 * np.minimum(at_least, at_most))
