"""The weights of a case at every value of its clock, a column at a time, rounded only once."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from lisac.ir import chances
from lisac.ir.nodes import Case
from lisac.ir.quantities import Arithmetic, Clock, Quantity, evaluate

_CHUNK = 2**14


def possible_outcomes(
    case: Case, parameters: Mapping[str, Fraction]
) -> Iterator[list[tuple[int, float]]]:
    """For each of `chances.clocks(case)`, the outcomes whose weight is not 0, with that weight."""
    clocks = chances.clocks(case)
    if len(clocks) == 1:
        row = chances.weights(case, parameters, clocks[0])
        yield [(outcome, float(weight)) for outcome, weight in enumerate(row) if weight]
        return
    for start in range(0, len(clocks), _CHUNK):
        chunk = np.array(clocks[start : start + _CHUNK], object)
        above, below = (np.empty((len(chunk), len(case.weights)), object) for _ in range(2))
        for outcome, weight in enumerate(case.weights):
            above[:, outcome], below[:, outcome] = _ratio(weight, parameters, chunk)
        rows = (above / below).astype(float)
        for floats, numerators in zip(rows.tolist(), above.tolist(), strict=True):
            yield [
                (outcome, weight) for outcome, weight in enumerate(floats) if numerators[outcome]
            ]


def _ratio(quantity: Quantity, parameters: Mapping[str, Fraction], clocks: Any) -> tuple[Any, Any]:
    """A numerator and a denominator, each one of Python's integers or a column of them."""
    if isinstance(quantity, Clock):
        return clocks, 1
    if not isinstance(quantity, Arithmetic):
        return evaluate(quantity, parameters).as_integer_ratio()
    (a, b), (c, d) = (_ratio(side, parameters, clocks) for side in (quantity.left, quantity.right))
    match quantity.sign:
        case "+":
            return a * d + c * b, b * d
        case "-":
            return a * d - c * b, b * d
        case "*":
            return a * c, b * d
        case "/":
            return a * d, b * c
