"""Declarations of counters and modes, with the values that they start at."""

from collections.abc import Sequence
from fractions import Fraction

from lisac.diagnostics import Span
from lisac.front import limits, syntax
from lisac.front.expressions import Expressions
from lisac.front.problems import Skip, every
from lisac.front.program import Counter, Start, counter_name
from lisac.front.quantities import Quantities
from lisac.front.symbols import Scope, Symbol
from lisac.ir.quantities import ONE, Valued, calculate
from lisac.ir.sentences import key


class Counters:
    def __init__(self, expressions: Expressions, quantities: Quantities) -> None:
        self._expressions, self._quantities = expressions, quantities
        self._problems, self._symbols = expressions.problems, expressions.symbols

    def declare(self, node: syntax.CounterDeclaration, scope: Scope) -> Counter:
        values = node.values
        try:
            sentence = self._expressions.sentences.declared(node.sentence, scope)
            modes = () if isinstance(values, syntax.Numbers) else self._modes(values)
            low, high = (
                self._range(values.range, scope)
                if isinstance(values, syntax.Numbers)
                else (0, len(modes) - 1)
            )
        except Skip:
            self._problems.lose(node.span)
            raise
        name, hidden = counter_name(sentence), scope.reader == "world"
        symbol = Symbol(name, sentence, "counter", hidden, node.sentence.span, modes)
        self._symbols.declare(self._symbols.counters, symbol, (low, high))
        if isinstance(values, syntax.Numbers):
            start = self._start(values, range(low, high + 1), scope)
        else:
            start = self._first_mode(values, node.span, scope)
        return Counter(name, sentence, low, high, start, modes, hidden, node.span)

    def _range(self, node: syntax.Range, scope: Scope) -> tuple[int, int]:
        low, high = self._expressions.extent(node, scope)
        if low > high:
            title = f"the range {low}..{high} is empty"
            raise self._problems.report(title, node.span, "write the low end first")
        if max(-low, high) > limits.COUNTER_VALUE:
            title = f"this range goes past the limit of ±{limits.COUNTER_VALUE:,}"
            raise self._problems.report(title, node.span, "count in larger units")
        return low, high

    def _modes(self, modes: Sequence[syntax.Mode]) -> tuple[str, ...]:
        seen: dict[str, Span] = {}
        for _, (span, name), _ in modes:
            if seen.setdefault(key(name), span) != span:
                raise self._symbols.declared_twice(f"the mode {name}", seen[key(name)], span)
        names = tuple(mode.name.text for mode in modes)
        if names[-1] == "random" and not "".join(names).islower():
            hint = "give each mode a weight, as in {Dry with 0.5, Wet with 0.5}, or write Random"
            raise self._problems.report("this is a mode, not a random start", seen["random"], hint)
        return names

    def _first_mode(self, modes: Sequence[syntax.Mode], span: Span, scope: Scope) -> Start:
        weighted = {n: mode.probability for n, mode in enumerate(modes) if mode.probability}
        if not weighted:
            return ((0, ONE),)
        weights = every(lambda p: self._quantities.probability(p, scope), weighted.values())
        return self._weighted(list(weighted), weights, span)

    def _start(self, node: syntax.Numbers, values: range, scope: Scope) -> Start:
        def value(start: syntax.Numeric) -> int:
            number = self._expressions.integer(start, scope)
            if number not in values:
                title = f"the start {number} is outside the range {values[0]}..{values[-1]}"
                raise self._problems.report(title, start.span, "widen the range or move the start")
            return number

        match node.start:
            case None:
                return ((values[0], ONE),)
            case syntax.Random(span, part):
                if part:
                    self._range(part, scope)
                    values = range(value(part.low), value(part.high) + 1)
                return self._uniform(values, span)
            case start if isinstance(start, syntax.Numeric):
                return ((value(start), ONE),)
            case pairs:
                numbers = every(value, (pair.value for pair in pairs))
                weights = every(lambda w: self._quantities.probability(w.probability, scope), pairs)
                return self._weighted(numbers, weights, node.span)

    def _uniform(self, values: range, span: Span) -> Start:
        if len(values) > limits.RANDOM_STARTS:
            title = f"this has more random starts than the limit of {limits.RANDOM_STARTS:,}"
            raise self._problems.report(title, span, "draw from a part: `random 0..99`")
        self._problems.spend("terms", len(values), span)
        share = Fraction(1, len(values))
        return tuple((value, share) for value in values)

    def _weighted(self, values: list[int], weights: list[Valued], span: Span) -> Start:
        if len(set(values)) < len(values):
            raise self._problems.report("a start is listed twice", span, "add up its probabilities")
        possible = self._quantities.distribution(weights, span, "add a start `with {}`")
        return tuple((values[position], weights[position].quantity) for position in possible)

    def chance(self, node: syntax.Numeric, scope: Scope) -> Start:
        """The start of a belief that holds with this probability."""
        holds = self._quantities.probability(node, scope)
        fails = Valued(calculate("-", ONE, holds.quantity), 1 - holds.value)
        return self._weighted([0, 1], [fails, holds], node.span)
