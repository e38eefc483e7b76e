"""Exact numbers over the constants: probabilities, rewards, thresholds and step bounds."""

import operator
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, NamedTuple, TypeAlias

Sign = Literal["+", "-", "*", "/"]


@dataclass(frozen=True, slots=True)
class Parameter:
    """A constant that shapes no state, so a reader may change it without compiling again."""

    name: str


@dataclass(frozen=True, slots=True)
class Clock:
    """The value of the clock of the draw that this weight belongs to."""


@dataclass(frozen=True, slots=True)
class Arithmetic:
    sign: Sign
    left: "Quantity"
    right: "Quantity"


Quantity: TypeAlias = Fraction | Parameter | Clock | Arithmetic


class Valued(NamedTuple):
    """A quantity, with its value at the constants' present values."""

    quantity: Quantity
    value: Fraction


ZERO, ONE = Fraction(0), Fraction(1)

LEAST_POSITIVE, LARGEST_REWARD = Fraction("1e-300"), Fraction("1e100")
"""Solvers work in doubles, which must also hold a reward's sums and their squares."""

_LONGEST_CHAIN = 16
_SIGNS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


def calculate(sign: Sign, left: Quantity, right: Quantity) -> Quantity:
    """`left sign right`, folded where that is possible."""
    if isinstance(left, Fraction) and isinstance(right, Fraction):
        return Fraction(_SIGNS[sign](left, right))
    if right == (ZERO if sign in "+-" else ONE):
        return left
    if (sign, left) in (("+", ZERO), ("*", ONE)):
        return right
    if (sign in "*/" and left == ZERO) or (sign == "*" and right == ZERO):
        return ZERO
    if left == right and sign in "-/":
        return ZERO if sign == "-" else ONE
    if sign == "-" and isinstance(right, Arithmetic) and (right.sign, right.left) == ("-", left):
        return right.right
    return Arithmetic(sign, left, right)


def add_up(terms: Iterable[Quantity]) -> Quantity:
    terms = list(terms)
    if len(terms) > _LONGEST_CHAIN:  # Readers recurse, so a long sum must not be a deep one.
        terms = [add_up(terms[: len(terms) // 2]), add_up(terms[len(terms) // 2 :])]
    result: Quantity = ZERO
    for term in terms:
        result = calculate("+", result, term)
    return result


def evaluate(quantity: Quantity, parameters: Mapping[str, Fraction], clock: int = 0) -> Fraction:
    match quantity:
        case Parameter(name):
            return parameters[name]
        case Clock():
            return Fraction(clock)
        case Arithmetic(sign, left, right):
            values = (evaluate(side, parameters, clock) for side in (left, right))
            return Fraction(_SIGNS[sign](*values))
    return quantity


def leaves(quantity: Quantity) -> Iterator[Fraction | Parameter | Clock]:
    if isinstance(quantity, Arithmetic):
        yield from leaves(quantity.left)
        yield from leaves(quantity.right)
    else:
        yield quantity
