"""Bounds on a query's value in each state, and the kinds of arithmetic that give them."""

import math
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum, auto
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from lisac.ir.expressions import COMPARISONS
from lisac.ir.formulas import Relation
from lisac.native.graph import TINY, UNIT
from lisac.native.kernels import Floats, Longs
from lisac.native.space import StateSpace, initial_draws
from lisac.solve.reach import Mask
from lisac.solve.results import (
    ALMOST_ONE,
    INFINITE,
    NEGLIGIBLE,
    PRECISION,
    Value,
    nearest,
    round_down,
    round_up,
)


class UnsolvedError(Exception):
    """This arithmetic proves no bounds, or would take too long."""


class Tier(Enum):
    """What one cannot answer goes on to the next."""

    DOUBLES = auto()
    DECIMALS = auto()
    FRACTIONS = auto()


@dataclass(frozen=True)
class Values:
    """A node's value is exact where its bounds are equal, and otherwise strictly between them.

    The arrays hold doubles, decimals or fractions. Only the nodes that were asked for are right.
    """

    low: np.ndarray
    high: np.ndarray

    @cached_property
    def numbers(self) -> Floats:
        """The middles as doubles. One is 0, infinite, or 1 from below, only if its value is."""
        low, high = (
            it if it.dtype == float else np.fromiter(map(nearest, it), float, len(it))
            for it in (self.low, self.high)
        )
        least = np.where(self.low >= 0, sys.float_info.min, 0)
        most = np.where(self.high <= 1, ALMOST_ONE, sys.float_info.max)
        is_exact = (self.low == self.high) & ((low == 0) | (low == 1) | (low == np.inf))
        is_exact &= self.low == low
        return np.where(is_exact, low, np.clip(low / 2 + high / 2, least, most))

    def are_precise(self, nodes: Longs) -> bool:
        """Whether each is known to `PRECISION`, or is negligible."""
        low, high = self.low[nodes], self.high[nodes]
        if low.dtype != float:
            return True  # Decimals and fractions give no loose bounds.
        return bool(((high <= low * (1 + 2 * PRECISION)) | (high < NEGLIGIBLE)).all())

    def overlap(self, other: "Values", margin: float) -> bool:
        """Whether each node's two intervals meet within the relative margin, or are negligible."""
        pairs: tuple[tuple[Any, Any], ...] = (self.low, other.high), (other.low, self.high)
        if self.low.dtype != float or other.low.dtype != float:
            pairs = tuple((_as_decimals(low), _as_decimals(high)) for low, high in pairs)
            margin = Decimal(margin)  # type: ignore[assignment]
        return all(((low <= high * (1 + margin)) | (low < NEGLIGIBLE)).all() for low, high in pairs)

    def at_start(self, space: StateSpace) -> Value:
        """The average over the initial states."""
        low, high = self.low[space.initial], self.high[space.initial]
        if (low == math.inf).any():
            return INFINITE
        least, most = low.min(), high.max()
        if least == most:
            return Value.exactly(Fraction(least))
        if low.dtype != float:
            chances = initial_draws(space.model, Fraction)[1]
            least, most = (chances @ np.array([*map(Fraction, it)]) for it in (low, high))
            return Value.exactly(least) if least == most else Value.between(least, most)
        if len(low) > 1:
            # The chances are products like a node's weights, and their sum has one term each.
            chances, error = space.initial_weights, (3 * len(low) + 8) * UNIT
            underflow = TINY * (1 + most)
            least = max(least, chances @ np.maximum(low, 0) * (1 - error) - underflow)
            most = min(most, chances @ high * (1 + error) + underflow)
        return Value(float(least), float(most), is_open=True)

    def meet(self, relation: Relation, threshold: Fraction, nodes: Longs) -> tuple[Mask, Mask]:
        """For each of the nodes, whether it meets the threshold, and whether that is in doubt."""
        low, high = self.low[nodes], self.high[nodes]
        under = round_down(threshold) if low.dtype == float else threshold
        over = round_up(threshold) if low.dtype == float else threshold
        is_exact = low == high
        above = np.where(is_exact, low > under, low >= over)
        below = np.where(is_exact, high < over, high <= under)
        holds = COMPARISONS[relation](above.astype(np.int8) - below, 0)
        return np.asarray(holds), ~(is_exact | above | below)


def _as_decimals(numbers: np.ndarray) -> np.ndarray:
    return np.array([as_decimal(it) if isinstance(it, Fraction) else Decimal(it) for it in numbers])


def as_decimal(number: Fraction) -> Decimal:
    return Decimal(number.numerator) / number.denominator


Solve: TypeAlias = Callable[[Tier], Values]
"""Raises `UnsolvedError` where that tier fails."""


def attempts(solve: Solve, tiers: Iterable[Tier] = Tier) -> Iterator[Values]:
    """The values from each tier that gives some."""
    for tier in tiers:
        try:
            values = solve(tier)
        except UnsolvedError:
            continue
        yield values


def precisely(solve: Solve, nodes: Longs) -> Values:
    """The first values that are precise at the nodes."""
    for values in attempts(solve):
        if values.are_precise(nodes):
            return values
    raise UnsolvedError
