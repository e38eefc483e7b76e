"""Interval arithmetic: what an expression can be, given what its names can be."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from lisac.ir.expressions import Expr, Op, Operator, Ref, op

Interval: TypeAlias = tuple[int, int]

LARGEST = 2**31 - 1
"""No value, not even a partial result, goes past this: it is PRISM's and the machine code's int."""


def interval(expr: Expr, ranges: Mapping[str, Interval]) -> Interval:
    if isinstance(expr, Ref):
        return ranges[expr.name]
    if isinstance(expr, Op):
        return combine(expr.operator, [interval(operand, ranges) for operand in expr.operands])
    return expr, expr


def simplify(expr: Expr, ranges: Mapping[str, Interval]) -> tuple[Expr, Interval]:
    """The expression less what the ranges decide, and its interval."""
    if not isinstance(expr, Op):
        low, high = interval(expr, ranges)
        return low if low == high else expr, (low, high)
    parts = [simplify(operand, ranges) for operand in expr.operands]
    low, high = combine(expr.operator, [bounds for _, bounds in parts])
    if low == high and expr.operator != "guard":
        return low, (low, high)
    if expr.operator in ("min", "max"):
        parts = _contenders(expr.operator, parts)
    return op(expr.operator, *[operand for operand, _ in parts]), (low, high)


def overflows(expr: Expr, ranges: Mapping[str, Interval]) -> bool:
    """Whether the expression or any part of it can go past `LARGEST`."""

    def checked(node: Expr) -> Interval:
        if isinstance(node, Op):
            parts = [checked(operand) for operand in node.operands]
            low, high = combine(node.operator, parts)
            if node.operator == "+":  # Readers may add the terms in any order.
                _check(sum(min(a, 0) for a, _ in parts), sum(max(b, 0) for _, b in parts))
        else:
            low, high = interval(node, ranges)
        _check(low, high)
        return low, high

    try:
        checked(expr)
    except OverflowError:
        return True
    return False


def hull(intervals: Sequence[Interval]) -> Interval:
    return min(low for low, _ in intervals), max(high for _, high in intervals)


def combine(name: Operator, operands: Sequence[Interval]) -> Interval:
    """The interval of one operation, from those of its operands."""
    (a, b), (c, d) = operands[0], operands[-1]
    match name:
        case "not":
            return 1 - b, 1 - a
        case "and" | "min":
            return min(low for low, _ in operands), min(high for _, high in operands)
        case "or" | "max":
            return max(low for low, _ in operands), max(high for _, high in operands)
        case "=":
            return int(a == b == c == d), int(a <= d and c <= b)
        case "!=":
            return int(b < c or d < a), int(not a == b == c == d)
        case "<":
            return int(b < c), int(a < d)
        case "<=":
            return int(b <= c), int(a <= d)
        case ">":
            return int(a > d), int(b > c)
        case ">=":
            return int(a >= d), int(b >= c)
        case "+":
            return sum(low for low, _ in operands), sum(high for _, high in operands)
        case "-":
            return a - d, b - c
        case "*":
            corners = (a * c, a * d, b * c, b * d)
            return min(corners), max(corners)
        case "mod":
            c, d = max(c, 1), max(d, 1)
            return (a % c, b % c) if c == d and a // c == b // c else (0, d - 1)
        case "abs":
            return max(a, -b, 0), max(-a, b)
        case "if":
            return operands[2 - a] if a == b else hull(operands[1:])
        case "pick":
            first, last = (min(max(index, 0), len(operands) - 2) for index in (a, b))
            return hull(operands[1 + first : 2 + last])
        case "guard":
            return c, d


def _check(low: int, high: int) -> None:
    if max(-low, high) > LARGEST:
        raise OverflowError


def _contenders(name: Operator, parts: list[tuple[Expr, Interval]]) -> list[tuple[Expr, Interval]]:
    """The operands of `min` or `max` that no other always beats."""
    if name == "min":
        best = min(parts, key=lambda part: part[1][1])
        return [part for part in parts if part is best or part[1][0] < best[1][1]]
    best = max(parts, key=lambda part: part[1][0])
    return [part for part in parts if part is best or part[1][1] > best[1][0]]
