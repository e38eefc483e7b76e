"""Probabilities, delays, rewards and bounds: exact numbers, checked on the constants' values."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction

from lisac.diagnostics import Source, Span
from lisac.front import limits, syntax
from lisac.front.constants import shown
from lisac.front.expressions import Expressions
from lisac.front.problems import Skip, every, survivors
from lisac.front.program import Reward, Triple
from lisac.front.symbols import Scope
from lisac.ir.nodes import CYCLES, Constant
from lisac.ir.quantities import (
    LARGEST_REWARD,
    LEAST_POSITIVE,
    ZERO,
    Quantity,
    Sign,
    Valued,
    calculate,
    evaluate,
)
from lisac.ir.sentences import closest, key

DEFAULT_REWARD = "reward"


class Quantities:
    def __init__(self, expressions: Expressions) -> None:
        self._expressions = expressions
        self._problems, self._constants = expressions.problems, expressions.constants
        self._written: dict[str, syntax.Constant] = {}
        self._overridden: Mapping[str, Fraction] = {}
        self.rewards = {CYCLES: CYCLES}
        """Each reward's first spelling, by its key."""
        self._built_in = {CYCLES}

    def build_in(self, reward: str) -> None:
        self.rewards[reward] = reward
        self._built_in.add(reward)

    # ---- Constants

    def define(self, nodes: Sequence[syntax.Constant], overrides: Mapping[str, Fraction]) -> None:
        self._overridden = overrides
        for node in nodes:
            try:
                self._define(node)
            except Skip:
                self._problems.lose(node.name.span)
        self._constants.kept.clear()
        names = [node.name.text for node in nodes]
        for name in overrides:
            if name not in names:
                meant = closest(name, names)
                hint = f"its constants are: {', '.join(names) or 'none'}"
                title = f"the program has no constant `{name}`"
                self._problems.report(title, None, f"did you mean {meant}?" if meant else hint)

    def _define(self, node: syntax.Constant) -> None:
        span, name = node.name
        if first := self._written.get(name):
            raise self._expressions.symbols.declared_twice(f"`{name}`", first.span, span)
        if name in self._overridden:
            with self._problems.muted(), suppress(Skip):  # What it mentions still counts as used.
                self.valued(node.definition, Scope({}, "constant"))
        self._constants.definitions[name], self._constants.values[name] = self._definition(node)
        self._written[name] = node
        self._expressions.symbols.mention(span, name, "declares")

    def _definition(self, node: syntax.Constant) -> Valued:
        given = self._overridden.get(node.name.text)
        if given is None:
            return self.valued(node.definition, Scope({}, "constant"))
        return Valued(given, given)

    def with_own_constants(self, member: Scope, files: Collection[Source]) -> Scope:
        """A family's index replaces a default of a member's file, also in the file's constants."""
        own: dict[str, Valued] = {}
        scope, changed = member._replace(constants=own), set(member.indices)
        for name, node in self._written.items() if changed else ():
            is_default = node.span.source in files and name not in self._overridden
            if is_default and not changed.isdisjoint(syntax.names(node.definition)):
                own[name] = self.valued(node.definition, scope.read_by("constant"))
                changed.add(name)
        return scope

    def parameters(self) -> tuple[Constant, ...]:
        """Call this last, when all that must be folded is known."""
        kept = [node for name, node in self._written.items() if name not in self._constants.folded]
        return tuple(Constant(node.name.text, self._definition(node).quantity) for node in kept)

    # ---- Arithmetic

    def valued(self, node: syntax.Numeric, scope: Scope) -> Valued:
        self._problems.spend("terms", 1, node.span)
        match node:
            case syntax.Name(_, name) if name not in scope.indices:
                return self._constants.quantity(node, scope)
            case syntax.Minus(span, operand):
                return self._calculate("-", Valued(ZERO, ZERO), self.valued(operand, scope), span)
            case syntax.Sum(span, first, terms):
                signs = ["+", *(term.sign for term in terms)]
                values = self._all([first, *(term.operand for term in terms)], scope)
                added, taken = (
                    self.total([v for v, s in zip(values, signs, strict=True) if s == sign], span)
                    for sign in "+-"
                )
                return self._calculate("-", added, taken, span)
            case syntax.Product(span, left, "*" | "/" as sign, right):
                first_value, second_value = self._all((left, right), scope)
                if sign == "/" and second_value.value == 0:
                    raise self._constants.division_by_zero(right.span)
                return self._calculate(sign, first_value, second_value, span)
        value = self._expressions.number(node, scope.read_by("constant"))
        assert isinstance(value, int | Fraction)
        return Valued(Fraction(value), Fraction(value))

    def total(self, terms: Sequence[Valued], span: Span) -> Valued:
        """Added in halves, so that a long sum is not a deep one."""
        if len(terms) <= 1:
            return terms[0] if terms else Valued(ZERO, ZERO)
        half = (len(terms) + 1) // 2
        return self._calculate(
            "+", self.total(terms[:half], span), self.total(terms[half:], span), span
        )

    def _all(self, nodes: Iterable[syntax.Numeric], scope: Scope) -> list[Valued]:
        return every(lambda node: self.valued(node, scope), nodes)

    def _calculate(self, sign: Sign, left: Valued, right: Valued, span: Span) -> Valued:
        value = evaluate(calculate(sign, left.value, right.value), {})
        self._constants.sized(value, span)
        return Valued(calculate(sign, left.quantity, right.quantity), value)

    # ---- Uses

    def probability(self, node: syntax.Numeric, scope: Scope) -> Valued:
        found = self.valued(node, scope)
        if not 0 <= found.value <= 1:
            title = f"a probability is between 0 and 1, but this is {shown(found.value)}"
            raise self._problems.report(title, node.span, "write 25% as 0.25")
        if found.value == 1 and node.span.text.isdecimal() and node.span.text.startswith("0"):
            hint = "write a point after the first 0, or write 1"
            raise self._problems.report("this probability would be 1", node.span, hint)
        self._require_a_double(found.value, node.span)
        return found

    def _require_a_double(self, value: Fraction, span: Span) -> None:
        if value > LARGEST_REWARD:
            title = f"this is larger than the limit of {float(LARGEST_REWARD):g}"
            raise self._problems.report(title, span, "measure the reward in a larger unit")
        if 0 < value < LEAST_POSITIVE:
            title = f"this is nearer to 0 than the limit of {float(LEAST_POSITIVE):g}"
            raise self._problems.report(title, span, "write 0")

    def distribution(self, weights: Sequence[Valued], span: Span, remedy: str) -> list[int]:
        """The positions of the weights that are not 0. `remedy` has {} for what is missing."""
        sum_ = self.total(weights, span).value
        if sum_ != 1:
            title = f"these probabilities add up to {shown(sum_)}, not 1"
            hint = remedy.format(shown(1 - sum_)) if sum_ < 1 else f"take {shown(sum_ - 1)} off"
            if abs(1 - sum_) <= Fraction(1, 100):
                hint += "; or write fractions, such as 1/3, in place of rounded decimals"
            raise self._problems.report(title, span, hint)
        for weight in weights:
            if weight.value == 0:
                self._constants.fold(weight.quantity)
        return [position for position, weight in enumerate(weights) if weight.value]

    def amount(self, node: syntax.Numeric, scope: Scope) -> Quantity:
        found = self.valued(node, scope)
        if found.value < 0:
            title = f"a reward cannot be negative, but this is {shown(found.value)}"
            raise self._problems.report(title, node.span, "keep gains and costs in two rewards")
        self._require_a_double(found.value, node.span)
        return found.quantity

    def step_bound(self, node: syntax.Numeric, scope: Scope) -> Quantity:
        found = self.valued(node, scope)
        if found.value.denominator != 1 or not 0 <= found.value <= limits.STEP_BOUND:
            hint = f"it counts cycles: a whole number from 0 to the limit of {limits.STEP_BOUND:,}"
            raise self._problems.report(f"a bound cannot be {shown(found.value)}", node.span, hint)
        return found.quantity

    def triple(self, node: syntax.Triple, scope: Scope) -> tuple[Triple, Valued]:
        probability = survivors(lambda p: self.probability(p, scope), [node.probability])
        mean, spread = every(
            lambda n: self._expressions.integer(n, scope), (node.mean, node.spread)
        )
        if spread < 0:
            hint = "the delay goes from mean - spread to mean + spread"
            raise self._problems.report("a spread cannot be negative", node.spread.span, hint)
        self.delay(mean - spread, node.span, "make the mean greater than the spread")
        self.delay(mean + spread, node.span, "")
        if not probability:
            raise Skip
        triple = Triple(probability[0].quantity, mean - spread, mean + spread, node.span)
        return triple, probability[0]

    def delay(self, cycles: int, span: Span, remedy: str) -> int:
        if cycles < 1:
            title = f"a delay is at least 1 cycle, but this one can be {cycles}"
            raise self._problems.report(title, span, remedy)
        if cycles > limits.DELAY:
            title = f"this delay is longer than the limit of {limits.DELAY:,} cycles"
            raise self._problems.report(title, span, "let a cycle stand for a longer time")
        return cycles

    def earnings(self, nodes: Iterable[syntax.Earning], scope: Scope) -> tuple[Reward, ...]:
        rewards = []
        for span, label, amount, per_cycle in nodes:
            name = label.text if label else DEFAULT_REWARD
            if key(name) in self._built_in or not name:
                title = f"the reward `{key(name)}` is built in" if name else "this name is empty"
                self._problems.report(title, span, "give this reward another name")
                continue
            name = self.rewards.setdefault(key(name), name)
            with suppress(Skip):
                rewards.append(Reward(name, self.amount(amount, scope), per_cycle is not None))
        return tuple(rewards)
