"""A percept's triple, from how long it took to change.

Its timer and the draws that failed are hidden, so a wait is a sum of an unknown number of delays.
The likelihood of the waits is maximised over the probability, for each range of delays in a grid
that is refined around the ranges that the data allow.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from lisac.analysis.fit.durations import Table
from lisac.analysis.fit.results import Estimate, Quantity
from lisac.native.kernels import Floats, Longs, kernel

_UNLIKELIEST = 1e-12
"""No observation counts as less likely: rounding drowns such chances, and one must not veto all."""
_REACH = 4
"""Delays are tried up to this many times the longest wait. Those beyond look much the same."""
_CONFOUNDED = 10
"""With probabilities this many times apart, the best of them means nothing."""
_SEARCH_FACTOR, _SEARCH_STEPS, _BISECTIONS = 50, 22, 14
_WORTH_CLIMBING, _WIDENINGS = 0.05, 4
_GOLDEN = (math.sqrt(5) - 1) / 2


class _Waits(NamedTuple):
    changed: Floats
    cut: Floats
    last: int
    begins: Floats
    """Room for the chance that a delay begins in each cycle."""


def hazard(probability: float, shortest: int, longest: int, last: int) -> Floats:
    """The chance of a change in each cycle, if there was none before."""
    begins, ends, lengths = np.zeros(last + 1), np.zeros(last + 1), longest - shortest + 1
    begins[0] = 1
    for cycle in range(shortest, last + 1):
        ends[cycle] = begins[max(cycle - longest, 0) : cycle - shortest + 1].sum() / lengths
        begins[cycle] = (1 - probability) * ends[cycle]
    outlasts = np.minimum(1, (longest - np.arange(min(longest, last + 1))) / lengths)
    waiting = np.append(1, np.convolve(begins, outlasts)[:last])
    hazards = np.ones(last + 1)
    np.divide(probability * ends, waiting, out=hazards, where=waiting > 0)
    return hazards


def estimates(table: Table, declared: Iterable[int], risk: float) -> dict[Quantity, Estimate]:
    """`declared` are delays worth trying."""
    if not table.events.any():
        least = table.last / -math.log(risk)
        return {"mean wait": Estimate(None, max(1, least), math.inf)}
    search = _Search(table, risk)
    search.run(declared)
    shortest, longest, chances, likelihoods = search.plausible()
    best, mean = int(np.argmax(likelihoods)), (shortest + longest) / 2
    low, high = search.limits(shortest, longest, chances, likelihoods)
    endless = math.inf if longest.max() == search.reach else 0
    waits = mean[best] / chances[best], np.min(mean / high), max(np.max(mean / low), endless)
    triple: dict[Quantity, Estimate] = {
        "probability": Estimate(*map(float, (chances[best], low.min(), high.max()))),
        "shortest": Estimate(*map(int, (shortest[best], shortest.min(), shortest.max()))),
        "longest": Estimate(
            int(longest[best]), int(longest.min()), max(int(longest.max()), endless)
        ),
    }
    if high.max() > _CONFOUNDED * low.min():
        triple = {quantity: replace(it, value=None) for quantity, it in triple.items()}
    return {**triple, "mean wait": Estimate(*map(float, waits))}


class _Search:
    def __init__(self, table: Table, risk: float) -> None:
        self._waits = _Waits(table.events[0], table.cut, table.last, np.empty(table.last + 1))
        self._risk, self.reach = risk, _REACH * table.last
        self._rate = table.events.sum() / table.at_risk[1:].sum()
        self._tried: dict[tuple[int, int], tuple[float, float]] = {}

    def run(self, declared: Iterable[int]) -> None:
        seen = np.flatnonzero(self._waits.changed)
        first = int(seen[0])
        steps = {round(1.5**power) for power in range(int(math.log(self.reach, 1.5)) + 1)}
        likely = {*declared, int(np.gcd.reduce(seen)), first // 2, first // 3, first, self.reach}
        starts = {end for end in (*steps, *likely) if 1 <= end <= first}
        later = (first + step for step in steps if step < first)
        ends = {end for end in (*steps, *likely, *later, int(seen[-1])) if 1 <= end <= self.reach}
        self._try(product(starts, ends))
        best = -math.inf
        while (likelihoods := self.plausible()[3]).max() > best + _WORTH_CLIMBING:
            best = likelihoods.max()
            self._try_around([np.argmax(likelihoods)], first)
        for _ in range(_WIDENINGS):
            ends_of_ranges = self.plausible()[:2]
            extremes = [pick(it) for it in ends_of_ranges for pick in (np.argmin, np.argmax)]
            self._try_around(extremes, first)

    def plausible(self) -> tuple[Longs, Longs, Floats, Floats]:
        """The ranges that the data allow, each with its best probability and log likelihood."""
        ranges, (chances, likelihoods) = list(self._tried), np.array([*self._tried.values()]).T
        kept = likelihoods >= likelihoods.max() - chdtri(3, self._risk) / 2
        shortest, longest = np.array(ranges)[kept].T.copy()
        return shortest, longest, chances[kept], likelihoods[kept]

    def limits(
        self, shortest: Longs, longest: Longs, chances: Floats, likelihoods: Floats
    ) -> tuple[Floats, Floats]:
        """For each range, the likelihood-ratio interval of the probability."""
        drop = np.where(chances == 1, -math.log(self._risk), chdtri(1, self._risk) / 2)
        likelihood = self._likelihood(shortest, longest)

        def limit(outside: Floats) -> Floats:
            inside = chances
            for _ in range(_BISECTIONS):
                middle = np.sqrt(inside * outside)
                fits = likelihood(middle) >= likelihoods - drop
                inside, outside = np.where(fits, middle, inside), np.where(fits, outside, middle)
            return outside

        return limit(chances * self._risk / 3), limit(np.minimum(1, chances * _SEARCH_FACTOR))

    def _try_around(self, positions: Iterable[np.intp], first: int) -> None:
        """The neighbours of some of the plausible ranges."""
        shortest, longest, *_ = self.plausible()
        for at in positions:
            start, end = int(shortest[at]), int(longest[at])
            starts, ends = _around(start, first), _around(end, self.reach)
            shifted = (
                (other, end + sign * (other - start)) for other in starts for sign in (-1, 1)
            )
            self._try([*product(starts, [end]), *product([start], ends), *shifted])

    def _try(self, ranges: Iterable[tuple[int, int]]) -> None:
        """A golden-section search for the best probability of each range that is new."""
        if not (
            new := sorted({r for r in ranges if r[0] <= r[1] <= self.reach} - self._tried.keys())
        ):
            return
        shortest, longest = np.array(new).T.copy()
        likelihood = self._likelihood(shortest, longest)
        guess = np.minimum(1, self._rate * (shortest + longest) / 2)
        top = np.minimum(1, guess * _SEARCH_FACTOR)
        near, far = np.log(guess / _SEARCH_FACTOR), np.log(top)
        best = far + _GOLDEN * (near - far)
        value = likelihood(np.exp(best))
        for _ in range(_SEARCH_STEPS):
            probe = near + _GOLDEN * (far - near)
            better = (found := likelihood(np.exp(probe))) > value
            near, far = np.where(better, best, probe), np.where(better, far, near)
            best, value = np.where(better, probe, best), np.maximum(found, value)
        at_top = likelihood(top)
        chances = np.where(at_top >= value, top, np.exp(best))
        self._tried |= zip(new, zip(chances, np.maximum(value, at_top), strict=True), strict=True)

    def _likelihood(self, shortest: Longs, longest: Longs) -> Callable[[Floats], Floats]:
        def likelihood(chances: Floats) -> Floats:
            results = np.empty(len(chances))
            _log_likelihoods(self._waits, shortest, longest, chances, len(chances), results)
            return results

        return likelihood


def _around(value: int, most: int) -> set[int]:
    steps = {0, 1, value // 64, value // 16, value // 5}
    return {min(max(value + sign * step, 1), most) for step in steps for sign in (-1, 1)}


@kernel
def _log_likelihoods(
    waits: _Waits, shortest: Longs, longest: Longs, chances: Floats, count: int, results: Floats
) -> None:
    begins = waits.begins
    for at in range(count):
        first, last, chance = shortest[at], longest[at], chances[at]
        each = 1 / (last - first + 1)
        begins[0], due, waiting, total = 1.0, 0.0, 1.0, 0.0
        for cycle in range(1, waits.last + 1):
            if cycle > last:
                due -= begins[cycle - last - 1]
            if cycle >= first:
                due += begins[cycle - first]
            changes = chance * each * due
            begins[cycle] = each * due - changes if due > _UNLIKELIEST**2 else 0.0
            waiting -= changes
            if waits.changed[cycle]:
                total += waits.changed[cycle] * math.log(max(changes, _UNLIKELIEST))
            if waits.cut[cycle]:
                total += waits.cut[cycle] * math.log(max(waiting, _UNLIKELIEST))
        results[at] = total
