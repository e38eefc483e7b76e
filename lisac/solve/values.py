"""A query's value in each state."""

import sys
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from lisac.ir.expressions import COMPARISONS
from lisac.ir.formulas import Relation
from lisac.native.kernels import Floats, Longs
from lisac.solve.reach import Mask
from lisac.solve.results import INFINITE, Value

ROUNDING = 1e-10
"""Allowed for rounding, relative. A method that subtracts bounds its own rounding."""

_LEAST, _ALMOST_ONE = sys.float_info.min, 1 - sys.float_info.epsilon / 2


@dataclass(frozen=True)
class Values:
    numbers: Floats
    """One for each node. Only those of the states that were asked for need be right."""
    error: float
    """Relative."""
    settled: tuple[int, ...] = (0,)
    """The numbers that a state has exactly if, and only if, it has them here."""

    @staticmethod
    def of_probability(numbers: Floats, error: float, zero: Mask, one: Mask) -> "Values":
        np.clip(numbers, _LEAST, _ALMOST_ONE, out=numbers)
        numbers[zero], numbers[one] = 0, 1
        return Values(numbers, error, (0, 1))

    def average(self, states: Longs, weights: Floats) -> Value:
        numbers = self.numbers[states]
        if np.isinf(numbers).any():
            return INFINITE
        for exact in self.settled:
            if (numbers == exact).all():
                return Value.exactly(Fraction(exact))
        return Value.around(max(float(numbers @ weights), _LEAST), self.error)

    def meet(self, relation: Relation, threshold: Fraction) -> tuple[Mask, Mask]:
        """Where the threshold is met, and where the error leaves that in doubt."""
        numbers, compare = self.numbers, COMPARISONS[relation]
        if threshold in self.settled:
            return np.asarray(compare(numbers, float(threshold))), np.zeros(len(numbers), np.bool_)
        low, high = (
            compare(numbers * (1 + e), float(threshold)) for e in (-self.error, self.error)
        )
        return np.asarray(low), np.asarray(low != high)
