"""The proof that a case's weights are a distribution at every clock of its span.

A weight is a ratio of two linear functions of the clock, and a linear function is known by its
values at the two ends of the span. It keeps its sign in between if it has that sign at both, and
two are equal throughout if they are equal at both. So a span of any length costs the same.
"""

from collections.abc import Mapping
from fractions import Fraction
from functools import reduce
from typing import NamedTuple, TypeAlias

from lisac.ir.nodes import Case
from lisac.ir.quantities import ONE, ZERO, Arithmetic, Clock, Quantity, Sign, evaluate

_Line: TypeAlias = tuple[Fraction, Fraction]
"""A linear function of the clock, at the first and the last clock of the span."""

_UNIT: _Line = ONE, ONE


class _Ratio(NamedTuple):
    above: _Line
    below: _Line = _UNIT
    """It is 1 at the first clock and positive at the last."""


def prove_distribution(case: Case, parameters: Mapping[str, Fraction]) -> None:
    """Raise ValueError, with the reason, unless the weights are not negative and sum to 1."""
    known: dict[int, _Ratio] = {}  # By identity, since all weights share one long denominator.

    def ratio(quantity: Quantity) -> _Ratio:
        if isinstance(quantity, Arithmetic):
            if id(quantity) not in known:
                sides = ratio(quantity.left), ratio(quantity.right)
                known[id(quantity)] = _combine(quantity.sign, *sides)
            return known[id(quantity)]
        if isinstance(quantity, Clock):
            if not case.span:
                raise ValueError("they read the clock, but a span is missing")
            return _Ratio((Fraction(case.span[0]), Fraction(case.span[1])))
        value = evaluate(quantity, parameters)
        return _Ratio((value, value))

    weights = [ratio(weight) for weight in case.weights if weight != ZERO]
    if any(min(weight.above) < 0 for weight in weights):
        raise ValueError("one is negative")
    total = reduce(_add, weights) if weights else None
    if not total or total.above != total.below:
        raise ValueError("they do not add up to 1")


def _combine(sign: Sign, left: _Ratio, right: _Ratio) -> _Ratio:
    first, last = right.above
    match sign:
        case "+":
            return _add(left, right)
        case "-":
            return _add(left, _Ratio((-first, -last), right.below))
        case "*":
            return _multiply(left, right)
        case "/":
            if first * last <= 0:
                raise ValueError("a divisor reaches 0")
            inverse = _Ratio((ONE / first, right.below[1] / first), (ONE, last / first))
            return _multiply(left, inverse)


def _add(left: _Ratio, right: _Ratio) -> _Ratio:
    if left.below == right.below:
        (a, b), (c, d), below = left.above, right.above, left.below
    else:
        (a, b), (c, d) = _times(left.above, right.below), _times(right.above, left.below)
        below = _times(left.below, right.below)
    return _Ratio((a + c, b + d), below)


def _multiply(left: _Ratio, right: _Ratio) -> _Ratio:
    return _Ratio(_times(left.above, right.above), _times(left.below, right.below))


def _times(left: _Line, right: _Line) -> _Line:
    if left[0] != left[1] and right[0] != right[1]:
        raise ValueError("they are not linear in the clock")
    return left[0] * right[0], left[1] * right[1]
