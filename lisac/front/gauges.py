"""Measures: real arithmetic over the rewards of a run and the whole numbers of its last state."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import chain
from typing import Any, NamedTuple

from lisac.diagnostics import Span
from lisac.front import syntax
from lisac.front.expressions import Expressions
from lisac.front.problems import survivors
from lisac.front.properties import member_name
from lisac.front.spelling import plain
from lisac.front.symbols import Scope
from lisac.ir.expressions import Expr
from lisac.ir.formulas import Holds, Property
from lisac.ir.gauges import UNTIL, Combined, Earned, Gauge, Reading, Term
from lisac.ir.sentences import tidy


class Measuring(NamedTuple):
    """The texts of the measures, and of the condition that ends a run."""

    measures: tuple[str, ...] = ()
    until: str | None = None


class Gauges:
    def __init__(self, expressions: Expressions, reward: Callable[[Span, str], str]) -> None:
        self._expressions, self._problems, self._reward = expressions, expressions.problems, reward
        self.carriers: list[Property] = []
        """They take the readings and the end of the run through the lowering."""
        expressions.query = self._no_query

    def end_at(self, entries: Sequence[tuple[syntax.Ending, Scope]]) -> None:
        if len(entries) != 1 and not self._problems.found:
            self._problems.report("--until takes one condition", None, "join several with `or`")
        for node, scope in entries:
            self._carry(
                UNTIL, self._expressions.condition(node.condition, scope.read_by("property"))
            )

    def check(self, texts: Sequence[Sequence[tuple[syntax.Gauge, Scope]]]) -> tuple[Gauge, ...]:
        if not all(texts) and not self._problems.found:
            self._problems.report("a measure is empty", None, "write one like #[Kills] / 2")
        gauges: dict[str, Gauge] = {}
        for gauge in survivors(lambda entry: self._gauge(*entry), chain(*texts)):
            if gauges.setdefault(gauge.name, gauge) != gauge:
                self._problems.report(f'two measures are named "{gauge.name}"', None, "rename one")
        return tuple(gauges.values())

    def _gauge(self, node: syntax.Gauge, scope: Scope) -> Gauge:
        name = node.name.text if node.name else tidy(plain(node.span.text))
        return Gauge(member_name(name, scope), self._term(node.amount, scope.read_by("property")))

    def _term(self, node: syntax.Amount, scope: Scope) -> Term:
        match node:
            case syntax.Earned(_, (span, name)):
                return Earned(self._reward(span, name))
            case syntax.Minus(_, operand):
                return Combined("-", (Fraction(0), self._term(operand, scope)))
            case syntax.Sum(_, first, terms):
                added = [first, *(term.operand for term in terms if term.sign == "+")]
                taken = [self._term(term.operand, scope) for term in terms if term.sign == "-"]
                total = Combined("+", tuple(self._term(term, scope) for term in added))
                return Combined("-", (total, *taken))
            case syntax.Product(_, left, "*" | "/" as sign, right):
                return Combined(sign, (self._term(left, scope), self._term(right, scope)))
            case syntax.Function(span, "abs" | "min" | "max" as function, arguments):
                if function == "abs" and len(arguments) != 1:
                    raise self._problems.report("`abs` takes one operand", span, "write abs(x)")
                return Combined(function, tuple(self._term(each, scope) for each in arguments))
            case syntax.Belief() | syntax.Running() | syntax.Doing():
                return self._reading(self._expressions.condition(node, scope))
        return self._reading(self._whole_arithmetic(node, scope))

    def _whole_arithmetic(self, node: Any, scope: Scope) -> Expr | Fraction:
        pending: list[object] = [node] if isinstance(node, syntax.Product | syntax.Function) else []
        for part in pending:
            if isinstance(part, syntax.Earned | syntax.Belief | syntax.Running | syntax.Doing):
                hint = "apply it to counters and constants"
                raise self._problems.report("`mod` cannot take this", part.span, hint)
            if isinstance(part, tuple) and not isinstance(part, syntax.Count | syntax.Total):
                pending += part
        value = self._expressions.number(node, scope)
        return value if isinstance(value, Fraction) else self._expressions.fitted(value, node.span)

    def _reading(self, value: Expr | Fraction) -> Term:
        if isinstance(value, int | Fraction):
            return Fraction(value)
        known = {carrier.formula: carrier.name for carrier in self.carriers}
        if (name := known.get(Holds(value), UNTIL)) == UNTIL:
            self._carry(name := f" reading {len(self.carriers)}", value)
        return Reading(name)

    def _carry(self, name: str, value: Expr) -> None:
        self.carriers.append(Property(name, Holds(value), ""))

    def _no_query(self, node: syntax.Query, scope: Scope) -> Expr:
        hint = "declare a belief for it under FORECASTS"
        raise self._problems.report("a run cannot tell whether a query holds", node.span, hint)
