"""Rewrites the IR into the part of it that PRISM's language has."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from lisac.ir.expressions import Expr, Op, Ref, choose_if, equals, op
from lisac.ir.intervals import Interval, interval
from lisac.ir.nodes import Assign, Choose, Draw, Earn, Let, Model, Statement
from lisac.ir.verify import temporaries
from lisac.passes.faults import with_fault_variable

FAULT = "fault flag"
"""The variable that holds the number of the first fault of a run, or 0."""

_LONGEST_CHAIN = 12


def flag_faults(model: Model) -> Model:
    """The model with the variable `FAULT` in place of its `Fail` statements, if it has any."""
    return with_fault_variable(model, FAULT, subject=FAULT)


class Primitives:
    """Spells out `pick`, `abs` and `mod`, naming each operand that this would repeat.

    It also drops each temporary that only renames another.
    """

    def __init__(self, ranges: dict[str, Interval]) -> None:
        self.ranges = ranges
        self._statements: list[Statement] = []
        self._aliases: dict[str, Expr] = {}

    def block(self, statements: Iterable[Statement]) -> tuple[Statement, ...]:
        self._statements = []
        for statement in statements:
            self._add(self._statement(statement))
        return tuple(self._statements)

    def _add(self, statement: Statement) -> None:
        if isinstance(statement, Let) and not isinstance(statement.value, Op):
            self._aliases[statement.name] = statement.value
            return
        self._statements.append(statement)
        temporaries([statement], self.ranges)

    def _statement(self, statement: Statement) -> Statement:
        match statement:
            case Let(name, value):
                return Let(name, self._expression(value))
            case Assign(name, value):
                return Assign(name, self._expression(value))
            case Earn():
                return replace(statement, times=self._expression(statement.times))
            case Choose():
                return replace(statement, enabled=tuple(map(self._expression, statement.enabled)))
            case Draw():
                cases = tuple(replace(c, guard=self._expression(c.guard)) for c in statement.cases)
                clock = self._named(self._expression(statement.clock), "clock")
                return replace(statement, cases=cases, clock=clock)
        return statement

    def _expression(self, expr: Expr) -> Expr:
        if not isinstance(expr, Op):
            return self._aliases.get(expr.name, expr) if isinstance(expr, Ref) else expr
        operands = tuple([self._expression(operand) for operand in expr.operands])
        match expr.operator:
            case "=" | "!=" if self._tests_truth(expr.operator, *operands):
                return operands[0]
            case "pick":
                index = self._named(operands[0], "index")
                return _pick(index, operands[1:], *interval(index, self.ranges))
            case "abs":
                value = self._named(operands[0], "value")
                return op("max", value, op("-", 0, value))
            case "mod":
                return self._remainder(*operands)
        return expr if operands == expr.operands else op(expr.operator, *operands)

    def _tests_truth(self, relation: str, left: Expr, right: Expr) -> bool:
        is_flag = isinstance(left, Ref) and self.ranges[left.name] == (0, 1)
        return is_flag and (relation, right) in (("=", 1), ("!=", 0))

    def _remainder(self, value: Expr, divisor: Expr) -> Expr:
        if interval(divisor, self.ranges)[0] < 1:
            divisor = op("max", divisor, 1)
        if interval(value, self.ranges)[0] < 0:  # Storm's remainder takes the sign of the value.
            divisor = self._named(divisor, "divisor")
            value = op("+", op("mod", value, divisor), divisor)
        return op("mod", value, divisor)

    def _named(self, value: Expr, role: str) -> Expr:
        if not isinstance(value, Op):
            return value
        self._add(let := Let(f"{role} #{len(self.ranges)}", value))
        return Ref(let.name)


def _pick(index: Expr, options: Sequence[Expr], low: int, high: int) -> Expr:
    """A chain of tests or, for many options, a balanced tree of them."""
    first, last = (min(max(end, 0), len(options) - 1) for end in (low, high))
    if last - first >= _LONGEST_CHAIN:
        middle = (first + last) // 2
        halves = _pick(index, options, low, middle), _pick(index, options, middle + 1, high)
        return choose_if(op("<=", index, middle), *halves)
    value = options[last]
    for position in reversed(range(first, last)):
        test = op("<=", index, position) if low < position == first else equals(index, position)
        value = choose_if(test, options[position], value)
    return value
