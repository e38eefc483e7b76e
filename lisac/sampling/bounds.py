"""Interval arithmetic as IR: from bounds on each name to bounds on what a cycle computes."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import TypeAlias

from lisac.ir import chances
from lisac.ir.expressions import Expr, Op, Operator, Ref, all_of, any_of, both, equals, negate, op
from lisac.ir.intervals import Interval, simplify
from lisac.ir.nodes import Case, Choose, Draw, Let, Statement
from lisac.passes.simplify import applies

Bounds: TypeAlias = tuple[Expr, Expr]

_TABULATED = 64
"""A case with more values of its clock is taken to allow every outcome that it ever does."""


class Bounder:
    """Collects `lets` over the names in `ranges`, which hold the bounds given in `known`."""

    def __init__(
        self,
        known: Mapping[str, Bounds],
        ranges: Mapping[str, Interval],
        parameters: Mapping[str, Fraction],
    ) -> None:
        self.lets: list[Let] = []
        self._known, self._ranges, self._parameters = dict(known), dict(ranges), parameters
        self._named: dict[Expr, Ref] = {}
        self._possible: dict[str, list[Expr]] = {}

    def execute(self, statement: Statement) -> None:
        match statement:
            case Let(name, value):
                self._known[name] = self.bounds(value)
            case Choose():
                self._outcomes(statement.name, [self.bounds(it)[1] for it in statement.enabled])
            case Draw():
                ways: list[list[Expr]] = [[] for _ in statement.outcomes]
                for case in statement.cases:
                    may_apply = self.bounds(applies(case, statement.clock))[1]
                    for outcome in self._allowed(case):
                        ways[outcome].append(may_apply)
                self._outcomes(statement.name, [any_of(way) for way in ways])

    def let(self, value: Expr) -> Expr:
        value, extent = simplify(value, self._ranges)
        if not isinstance(value, Op):
            return value
        if value not in self._named:
            self._named[value] = name = Ref(f" bound {len(self.lets)}")
            self._ranges[name.name] = extent
            self.lets.append(Let(name.name, value))
        return self._named[value]

    def bounds(self, expr: Expr) -> Bounds:
        match expr:
            case int():
                return expr, expr
            case Ref(name):
                return self._known[name]
            case Op("=" | "!=" as test, (Ref(name), int(outcome))) if name in self._possible:
                low, high = self._is_outcome(name, outcome)
                return (low, high) if test == "=" else (negate(high), negate(low))
        assert isinstance(expr, Op)
        low, high = self._combine(expr.operator, [self.bounds(part) for part in expr.operands])
        return self.let(low), self.let(high)

    def _allowed(self, case: Case) -> set[int]:
        clocks = chances.clocks(case)
        if len(clocks) > _TABULATED:
            return {at for at, weight in enumerate(case.weights) if weight != 0}
        rows = (chances.weights(case, self._parameters, clock) for clock in clocks)
        return {at for row in rows for at, weight in enumerate(row) if weight}

    def _outcomes(self, name: str, conditions: Sequence[Expr]) -> None:
        """An outcome is known as a set, since the one in the middle is often impossible."""
        self._possible[name] = possible = [self.let(condition) for condition in conditions]
        last = len(possible) - 1
        low = op("min", last, *(op("if", may, at, last) for at, may in enumerate(possible)))
        high = op("max", 0, *(op("if", may, at, 0) for at, may in enumerate(possible)))
        self._known[name] = self.let(low), self.let(high)

    def _is_outcome(self, name: str, outcome: int) -> Bounds:
        possible = self._possible[name]
        if not 0 <= outcome < len(possible):
            return 0, 0
        others = any_of(may for at, may in enumerate(possible) if at != outcome)
        return self.let(both(possible[outcome], negate(others))), possible[outcome]

    def _combine(self, name: Operator, operands: Sequence[Bounds]) -> Bounds:
        (a, b), (c, d) = operands[0], operands[-1]
        lows, highs = zip(*operands, strict=True)
        match name:
            case "not":
                return negate(b), negate(a)
            case "and" | "or" | "min" | "max" | "+":
                return op(name, *lows), op(name, *highs)
            case "=" | "!=":
                same = both(equals(a, d), equals(b, c)), both(op("<=", a, d), op("<=", c, b))
                return same if name == "=" else (negate(same[1]), negate(same[0]))
            case "<" | "<=":
                return op(name, b, c), op(name, a, d)
            case ">" | ">=" | "-":
                return op(name, a, d), op(name, b, c)
            case "*":
                corners = [self.let(op("*", x, y)) for x in (a, b) for y in (c, d)]
                return op("min", *corners), op("max", *corners)
            case "abs":
                return op("max", a, op("-", 0, b), 0), op("max", op("-", 0, a), b)
            case "mod":
                is_exact = self.let(all_of([equals(a, b), equals(c, d)]))
                rest, most = self.let(op("mod", a, c)), op("-", op("max", d, 1), 1)
                return op("if", is_exact, rest, 0), op("if", is_exact, rest, most)
            case "if":
                return _either(a, b, "min", *lows[1:]), _either(a, b, "max", *highs[1:])
        return self._picked(a, b, "min", lows[1:]), self._picked(a, b, "max", highs[1:])

    def _picked(self, first: Expr, last: Expr, join: Operator, options: Sequence[Expr]) -> Expr:
        """The extreme of the options whose position is in that range."""
        picked = options[0]
        for at, option in enumerate(options[1:], 1):
            picked = self.let(
                _either(op(">=", first, at), op(">=", last, at), join, option, picked)
            )
        return picked


def _either(must: Expr, may: Expr, join: Operator, then: Expr, otherwise: Expr) -> Expr:
    return op("if", must, then, op("if", may, op(join, then, otherwise), otherwise))
