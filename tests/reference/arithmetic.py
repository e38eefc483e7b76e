"""The reference's own evaluation of expressions and exact numbers."""

import operator
from fractions import Fraction

from lisac.ir.expressions import Ref
from lisac.ir.quantities import Parameter

RELATIONS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
SIGNS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
STRICT = {
    **RELATIONS,
    **SIGNS,
    "+": lambda *terms: sum(terms),
    "not": operator.not_,
    "mod": lambda value, divisor: value % max(divisor, 1),
    "abs": abs,
    "min": lambda *terms: min(terms),
    "max": lambda *terms: max(terms),
}


class BadIndex(Exception):
    """A guard was evaluated and its condition was false."""


def value(expr, names):
    """Evaluates left to right, and only as much as decides the result."""
    if isinstance(expr, int):
        return expr
    if isinstance(expr, Ref):
        return names[expr.name]
    first, *rest = operands = expr.operands
    match expr.operator:
        case "and":
            return int(all(value(operand, names) for operand in operands))
        case "or":
            return int(any(value(operand, names) for operand in operands))
        case "if":
            return value(rest[0] if value(first, names) else rest[1], names)
        case "pick":
            return value(rest[clamp(value(first, names), 0, len(rest) - 1)], names)
        case "guard":
            if not value(first, names):
                raise BadIndex(rest[0])
            return value(rest[1], names)
    return int(STRICT[expr.operator](*[value(operand, names) for operand in operands]))


def names_in(expr):
    if isinstance(expr, int):
        return set()
    if isinstance(expr, Ref):
        return {expr.name}
    return set().union(*map(names_in, expr.operands))


def clamp(number, low, high):
    return max(low, min(number, high))


def exact(quantity, constants):
    """The Fraction that a quantity stands for, given a program's constants."""
    if isinstance(quantity, int | Fraction):
        return Fraction(quantity)
    if isinstance(quantity, Parameter):
        (definition,) = (c.definition for c in constants if c.name == quantity.name)
        return exact(definition, constants)
    return SIGNS[quantity.sign](exact(quantity.left, constants), exact(quantity.right, constants))
