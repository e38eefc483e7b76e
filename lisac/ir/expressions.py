"""Whole-number expressions. A condition is an expression whose value is 0 or 1.

Build them with `op` and its shorthands, which fold what is constant.
"""

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

Operator = Literal[
    "not", "and", "or", "=", "!=", "<", "<=", ">", ">=",
    "+", "-", "*", "mod", "abs", "min", "max", "if", "pick", "guard",
]  # fmt: skip
"""`and`, `or`, `+`, `min` and `max` take two or more operands.

`mod` is never negative, and takes a divisor below 1 as 1. `if` is (condition, then, otherwise).
`pick` is (index, option 0, option 1, ...), and an index past either end picks that end.
`guard` is (condition, fault number, value): the value, but a fault to evaluate where the condition
is false. It stands in checked programs only; the middle end turns it into a `Fail`.
"""


@dataclass(frozen=True, slots=True)
class Ref:
    name: str


@dataclass(frozen=True, slots=True)
class Op:
    operator: Operator
    operands: tuple["Expr", ...]


Expr: TypeAlias = int | Ref | Op

COMPARISONS: Mapping[str, Callable[..., bool]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
OPPOSITE: Mapping[str, Operator] = {
    "=": "!=", "!=": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<",
}  # fmt: skip
LOGICAL = frozenset({"not", "and", "or", *COMPARISONS})

_ARITHMETIC: Mapping[str, Callable[..., int]] = {
    "-": operator.sub,
    "*": operator.mul,
    "mod": lambda value, divisor: value % max(divisor, 1),
    "abs": abs,
    "min": min,
    "max": max,
}


def op(name: Operator, *operands: Expr) -> Expr:
    match name, operands:
        case "not", [operand]:
            return negate(operand)
        case "and", _:
            return all_of(operands)
        case "or", _:
            return any_of(operands)
        case "+", _:
            return total(operands)
        case "if", [condition, then, otherwise]:
            return choose_if(condition, then, otherwise)
        case "pick", [int(index), *options]:
            return options[min(max(index, 0), len(options) - 1)]
        case "pick", [_, first, *others] if all(other == first for other in others):
            return first
        case "guard", [1, _, value]:
            return value
        case "guard", _:
            return Op(name, operands)
        case ("-", [value, 0]) | ("*", [value, 1] | [1, value]) | ("min" | "max", [value]):
            return value
    if all(isinstance(operand, int) for operand in operands):
        return int((COMPARISONS.get(name) or _ARITHMETIC[name])(*operands))
    return Op(name, operands)


def negate(condition: Expr) -> Expr:
    match condition:
        case int():
            return int(not condition)
        case Op("not", [operand]):
            return operand
        case Op(name, operands) if name in OPPOSITE:
            return Op(OPPOSITE[name], operands)
    return Op("not", (condition,))


def all_of(conditions: Iterable[Expr]) -> Expr:
    return _connect("and", conditions, neutral=1)


def any_of(conditions: Iterable[Expr]) -> Expr:
    return _connect("or", conditions, neutral=0)


def both(*conditions: Expr) -> Expr:
    return all_of(conditions)


def either(*conditions: Expr) -> Expr:
    return any_of(conditions)


def equals(left: Expr, right: Expr) -> Expr:
    return op("=", left, right)


def total(terms: Iterable[Expr]) -> Expr:
    flat = list(_flatten("+", terms))
    constant = sum(term for term in flat if isinstance(term, int))
    kept: list[Expr] = [term for term in flat if not isinstance(term, int)]
    if constant or not kept:
        kept.append(constant)
    return kept[0] if len(kept) == 1 else Op("+", tuple(kept))


def choose_if(condition: Expr, then: Expr, otherwise: Expr) -> Expr:
    if isinstance(condition, int):
        return then if condition else otherwise
    if then == otherwise:
        return then
    if (then, otherwise) == (1, 0):
        return condition
    if (then, otherwise) == (0, 1):
        return negate(condition)
    return Op("if", (condition, then, otherwise))


def references(expr: Expr) -> Iterator[str]:
    """Every name that the expression reads, once for each mention."""
    pending = [expr]
    while pending:
        node = pending.pop()
        if isinstance(node, Ref):
            yield node.name
        elif isinstance(node, Op):
            pending.extend(reversed(node.operands))


def has_guard(expr: Expr) -> bool:
    """Whether it has an index or a divisor that can be out of range."""
    return isinstance(expr, Op) and (expr.operator == "guard" or any(map(has_guard, expr.operands)))


def substitute(expr: Expr, values: Mapping[str, Expr]) -> Expr:
    """Replace the names in `values`, and fold what that makes constant."""
    if isinstance(expr, Ref):
        return values.get(expr.name, expr)
    if isinstance(expr, Op):
        return op(expr.operator, *[substitute(operand, values) for operand in expr.operands])
    return expr


def _connect(name: Operator, conditions: Iterable[Expr], neutral: int) -> Expr:
    kept = dict.fromkeys(_flatten(name, conditions))
    kept.pop(neutral, None)
    if 1 - neutral in kept:
        return 1 - neutral
    return Op(name, tuple(kept)) if len(kept) > 1 else next(iter(kept), neutral)


def _flatten(name: Operator, operands: Iterable[Expr]) -> Iterator[Expr]:
    for operand in operands:
        if isinstance(operand, Op) and operand.operator == name:
            yield from operand.operands
        else:
            yield operand
