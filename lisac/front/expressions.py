"""From conditions and whole numbers in the syntax tree to IR expressions."""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import cached_property
from math import prod
from typing import Any, Literal

from lisac.diagnostics import Span
from lisac.front import syntax
from lisac.front.constants import Constants, shown
from lisac.front.problems import Problems, Skip, every
from lisac.front.program import doing_name
from lisac.front.sentences import Selection, Sentences
from lisac.front.symbols import Role, Scope, Symbol, Symbols, shape
from lisac.front.variables import Variables
from lisac.ir.expressions import COMPARISONS, Expr, Ref, all_of, any_of, negate, op, total
from lisac.ir.intervals import LARGEST, overflows
from lisac.ir.sentences import key, spell

Number = Expr | Fraction
"""A `Fraction` only while it is constant and not whole."""
Operation = Literal["*", "/", "mod", "abs", "min", "max"]

_ARITY = {"abs": (1, "abs(x)"), "mod": (2, "mod(x, n)")}
_ON_CONSTANTS: dict[str, Callable[[list[Fraction | int]], Fraction | int]] = {
    "*": prod,
    "min": min,
    "max": max,
    "abs": lambda values: max(values[0], -values[0]),
}


class Expressions:
    def __init__(self, problems: Problems, symbols: Symbols, constants: Constants) -> None:
        self.problems, self.symbols, self.constants = problems, symbols, constants
        self.sentences = Sentences(problems, symbols, self.whole)
        self.query: Callable[[syntax.Query, Scope], Expr] = self._misplaced_query
        self.extensions: dict[type, Callable[[Any, Scope], Expr]] = {}
        """The meaning of each kind of condition that a team adds."""

    # ---- Families

    def members(self, family: syntax.Family | None, scope: Scope) -> list[Scope]:
        """A scope for each combination of indices. A range may use the indices before it."""
        scopes = [scope]
        if family is None:
            return scopes
        for _, name, extent in family.bindings:
            ranges = []
            for outer in scopes:
                low, high = self.extent(extent, outer)
                self.problems.spend("members of families", max(high - low + 1, 1), family.span)
                ranges.append(range(low, high + 1))
            scopes = [
                outer._replace(indices={**outer.indices, name.text: value})
                for outer, values in zip(scopes, ranges, strict=True)
                for value in values
            ]
        if where := family.where:
            return [inner for inner in scopes if self.condition(where, inner.read_by("constant"))]
        return scopes

    def extent(self, node: syntax.Range, scope: Scope) -> tuple[int, int]:
        low, high = every(lambda end: self.integer(end, scope), (node.low, node.high))
        return low, high

    # ---- Conditions

    def condition(self, node: syntax.Condition, scope: Scope) -> Expr:
        """A part with an error counts as false, so that the other parts are checked too."""
        self.problems.spend("terms", 1, node.span)
        find, symbols = self.sentences, self.symbols
        try:
            match node:
                case syntax.Belief(_, sentence):
                    return find.value(
                        find.select(symbols.beliefs, sentence, scope, "reads"), sentence.span
                    )
                case syntax.Running(_, sentence):
                    return op("!=", Ref(find.one(symbols.plans, sentence, scope, "reads").name), 0)
                case syntax.Doing(_, sentence):
                    return Ref(doing_name(find.one(symbols.actions, sentence, scope, "reads").name))
                case syntax.Truth(_, word):
                    return int(word == "true")
                case syntax.Comparison():
                    return self._comparison(node, scope)
                case syntax.Not(_, operand):
                    return negate(self.condition(operand, scope))
                case syntax.And(_, operands):
                    return all_of(self._in_turn(operands, scope, decisive=0))
                case syntax.Or(_, operands):
                    return any_of(self._in_turn(operands, scope, decisive=1))
                case syntax.Implies(_, premise, conclusion):
                    holds = self.condition(premise, scope)
                    return any_of(
                        [negate(holds), self.condition(conclusion, scope.unless(holds == 0))]
                    )
                case syntax.Quantifier(_, word, family, body):
                    parts = [self.condition(body, inner) for inner in self.members(family, scope)]
                    return any_of(parts) if word == "any" else all_of(parts)
                case syntax.Query():
                    return self.query(node, scope)
                case syntax.Extension(_, inner):
                    return self.extensions[type(inner)](inner, scope)
        except Skip:
            return 0

    def _in_turn(
        self, parts: Iterable[syntax.Condition], scope: Scope, decisive: int
    ) -> Iterator[Expr]:
        decided = False
        for part in parts:
            value = self.condition(part, scope.unless(decided))
            decided = decided or value == decisive
            yield value

    def _misplaced_query(self, node: syntax.Query, scope: Scope) -> Expr:
        hint = "declare a belief for it under FORECASTS"
        raise self.problems.report("a query can only stand in a property", node.span, hint)

    def _comparison(self, node: syntax.Comparison, scope: Scope) -> Expr:
        sides = (node.left, node.right)
        for side, other in (sides, sides[::-1]):
            if modal := self._modal(side, scope):
                if node.relation not in ("=", "!="):
                    raise self.not_a_number(modal.members[0], node.span)
                value = self.sentences.value(modal, side.span)
                return op(node.relation, value, self.mode(other, modal.members[0], scope))
        left, right = every(lambda side: self.number(side, scope), sides)
        if isinstance(left, int | Fraction) and isinstance(right, int | Fraction):
            # `#[Tries] < tries` clearly means the constant. `tries = 2` may not.
            for side in sides if scope.reader == "property" else ():
                if isinstance(side, syntax.Name) and side.text not in scope.indices:
                    self._variables.reject_ambiguous(side, scope)
            return int(COMPARISONS[node.relation](left, right))
        compared = op(node.relation, self._whole(left, node.left), self._whole(right, node.right))
        return self.fitted(compared, node.span)

    # ---- Modes

    def _modal(self, node: syntax.Numeric, scope: Scope) -> Selection | None:
        """The mode counter that this is, if it is one."""
        if isinstance(node, syntax.Name) and self._is_variable(node, scope):
            modal = any(symbol.modes for symbol in self._variables.fitting(node, scope))
            return Selection((self._variables.resolve(node, scope),)) if modal else None
        if isinstance(node, syntax.Counter):
            text = "".join(part if isinstance(part, str) else "0" for part in node.sentence.parts)
            if shape(spell(text)) in self.symbols.modal_shapes:
                selection = self.counter(node, scope, "reads")
                return selection if selection.members[0].modes else None
        return None

    def counter(self, node: syntax.Counter, scope: Scope, role: Role) -> Selection:
        selection = self.sentences.select(self.symbols.counters, node.sentence, scope, role)
        if len({member.modes for member in selection.members}) > 1:
            hint = "declare them with one `For each`"
            raise self.problems.report(
                "this array's members differ in their modes", node.span, hint
            )
        return selection

    def mode(self, node: syntax.Numeric, counter: Symbol, scope: Scope) -> Expr:
        """A value for a mode counter: one of its modes, or a counter that has the same."""
        keys = [key(mode) for mode in counter.modes]
        if isinstance(node, syntax.Name) and key(node.text) in keys:
            return keys.index(key(node.text))
        other = self._modal(node, scope)
        if other and other.members[0].modes == counter.modes:
            return self.sentences.value(other, node.span)
        title = f"this is not a mode of {counter.name}"
        hint = f"its modes are {', '.join(counter.modes)}"
        raise self.problems.report(title, node.span, hint)

    def not_a_number(self, counter: Symbol, span: Span) -> Skip:
        hint = f"it takes only =, != and :=, as in {counter.name} = {counter.modes[0]}"
        return self.problems.report(f"{counter.name} holds a mode, not a number", span, hint)

    # ---- Numbers

    def integer(self, node: syntax.Numeric, scope: Scope) -> int:
        """A whole number that is known before the program runs."""
        value = self.whole(node, scope.read_by("constant"))
        assert isinstance(value, int)
        return value

    def whole(self, node: syntax.Numeric, scope: Scope) -> Expr:
        return self.fitted(self._whole(self.number(node, scope), node), node.span)

    def fitted(self, expr: Expr, span: Span) -> Expr:
        if overflows(expr, self.symbols.ranges):
            title = f"this, or a part of it, can go past the limit of ±{LARGEST:,}"
            raise self.problems.report(title, span, "use smaller numbers or narrower counters")
        return expr

    def _whole(self, value: Number, node: syntax.Numeric) -> Expr:
        if isinstance(value, Fraction):
            title = f"this must be a whole number, but it is {shown(value)}"
            hint = "counters, indices and delays count in whole units: round it, or change the unit"
            raise self.problems.report(title, node.span, hint)
        return value

    def number(self, node: syntax.Numeric, scope: Scope) -> Number:
        self.problems.spend("terms", 1, node.span)
        match node:
            case syntax.Number(_, value):
                return self._exact(value, node.span)
            case syntax.Name(span, name):
                if self._is_variable(node, scope):
                    return self._count(Selection((self._variables.resolve(node, scope),)), span)
                if name in scope.indices:
                    return scope.indices[name]
                return self._exact(self.constants.structural(node, scope), span)
            case syntax.Counter():
                return self._count(self.counter(node, scope, "reads"), node.sentence.span)
            case syntax.Minus(span, operand):
                return self._add([], [operand], scope, span)
            case syntax.Sum(span, first, terms):
                added = [first, *(term.operand for term in terms if term.sign == "+")]
                return self._add(added, [t.operand for t in terms if t.sign == "-"], scope, span)
            case syntax.Product(span, left, sign, right):
                return self._apply(sign, (left, right), scope, span)
            case syntax.Function(span, function, arguments):
                return self._apply(function, arguments, scope, span)
            case syntax.Count(_, family, condition):
                return total(self.condition(condition, at) for at in self.members(family, scope))
            case syntax.Total(_, family, term):
                return total(every(lambda at: self.whole(term, at), self.members(family, scope)))

    def _count(self, selection: Selection, span: Span) -> Expr:
        if selection.members[0].modes:
            raise self.not_a_number(selection.members[0], span)
        return self.sentences.value(selection, span)

    def _exact(self, value: Fraction | int, span: Span) -> Fraction | int:
        return value.numerator if self.constants.sized(value, span).denominator == 1 else value

    def _add(
        self, added: list[syntax.Numeric], taken: list[syntax.Numeric], scope: Scope, span: Span
    ) -> Number:
        nodes = added + taken
        values = every(lambda node: self.number(node, scope), nodes)
        if known := _all_known(values):
            result: Fraction | int = 0
            for position, value in enumerate(known):
                result = self._exact(result + (value if position < len(added) else -value), span)
            return result
        terms = list(map(self._whole, values, nodes))
        return op("-", total(terms[: len(added)]), total(terms[len(added) :]))

    def _apply(
        self, name: Operation, nodes: tuple[syntax.Numeric, ...], scope: Scope, span: Span
    ) -> Number:
        values = every(lambda node: self.number(node, scope), nodes)
        if name in _ARITY and len(values) != _ARITY[name][0]:
            raise self.problems.report(
                f"`{name}` cannot take {len(values)} operands", span, f"write {_ARITY[name][1]}"
            )
        known = _all_known(values)
        if name == "/" and known:
            if known[1] == 0:
                raise Skip if scope.dead else self.constants.division_by_zero(nodes[1].span)
            return self._exact(Fraction(known[0]) / known[1], span)
        if name == "/":
            hint = "multiply the other side instead: #[Level] * 2 < limit"
            raise self.problems.report("only constants can be divided", span, hint)
        if known and name != "mod":
            return self._exact(_ON_CONSTANTS[name](known), span)
        operands = list(map(self._whole, values, nodes))
        if name == "mod":
            return self._modulo(operands[0], operands[1], nodes[1].span, scope)
        return op(name, *operands)

    def _modulo(self, value: Expr, divisor: Expr, span: Span, scope: Scope) -> Expr:
        title = "the divisor of `mod` is not positive"
        low, high = self.sentences.bounds(divisor, span)
        if high < 1:
            raise Skip if scope.dead else self.problems.report(title, span, "make it at least 1")
        positive = 1 if low >= 1 else op(">", divisor, 0)
        return self.sentences.guarded(positive, title, span, op("mod", value, divisor))

    # ---- Variables, as in `mission_complete=1`

    @cached_property
    def _variables(self) -> Variables:
        return Variables(self.problems, self.symbols, self.constants)

    def _is_variable(self, node: syntax.Name, scope: Scope) -> bool:
        bound = node.text in scope.indices or node.text in self.constants.values
        if scope.reader == "property" and bound and self.symbols.is_bound_elsewhere(node, scope):
            self._variables.reject_captured(node, scope)
        return scope.reader == "property" and not bound


def _all_known(values: list[Number]) -> list[Fraction | int]:
    """The values if all are constant, or else none."""
    known = [value for value in values if isinstance(value, int | Fraction)]
    return known if len(known) == len(values) else []
