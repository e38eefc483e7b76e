"""Derivatives as differences of checked values, for models on which the flows cancel.

A result is well conditioned in the probabilities even where the values of its states agree to
more digits than a double has, so a small step in each direction keeps the derivative's digits.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from lisac.analysis.explain.flows import Play, are_alike
from lisac.ir.formulas import OTHER_OPTIMUM, Next, RewardUntil
from lisac.ir.nodes import Constant
from lisac.ir.quantities import calculate
from lisac.native.work import Work
from lisac.solve.checker import Checker
from lisac.solve.results import Value
from lisac.solve.unbounded import SHARP_WIDTH
from lisac.solve.values import Tier

_STEPS = {
    Tier.DOUBLES: Fraction(1, 10**5),
    Tier.DECIMALS: Fraction(1, 10**10),
    Tier.FRACTIONS: Fraction(1, 10**40),
}
"""Relative. Each is near the square root of the width of that arithmetic's bounds."""


class Slope(NamedTuple):
    value: Fraction
    error: Fraction | float


class Differences:
    """Of the play's `worth`: under its strategy, or with a step bound under the best one."""

    def __init__(self, play: Play, work: Work) -> None:
        self._play, self._work = play, work
        self._middles: dict[Tier, Value | None] = {}

    def slopes(self, direction: Mapping[str, Fraction], reach: Fraction) -> Iterator[Slope]:
        """One from each arithmetic. A move of `reach` would change some weight by all of itself."""
        for tier, share in _STEPS.items():
            if not (middle := self._middle(tier)):
                continue
            step = share * reach
            below = self._at(direction, -step, tier)
            above = below and self._at(direction, step, tier)
            if below and above:
                (a, b, c), widths = zip(*map(_centred, (below, middle, above)), strict=True)
                # The two one-sided differences disagree where the result bends, or has a corner.
                yield Slope((c - a) / (2 * step), (abs(a - 2 * b + c) + sum(widths)) / step)

    def _middle(self, tier: Tier) -> Value | None:
        """None also if the strategy falls short, as it may where doubles cannot rank options."""
        if tier not in self._middles:
            value = self._at({}, Fraction(0), tier)
            self._middles[tier] = value if value and are_alike(value, self._play.worth) else None
        return self._middles[tier]

    def _at(self, direction: Mapping[str, Fraction], step: Fraction, tier: Tier) -> Value | None:
        play, question = self._play, self._play.question
        model, measure = question.space.model, question.measure
        constants = tuple(
            Constant(it.name, calculate("+", it.definition, step * direction.get(it.name, 0)))
            for it in model.constants
        )
        model = replace(model, constants=constants)
        # Wider arithmetic takes its weights from the model, and not from the graph.
        wide = replace(question.space, model=model)
        space = question.space.with_parameters(model) if tier == Tier.DOUBLES else wide
        if not space:
            return None
        if play.chain:
            space = replace(space, graph=play.chain._replace(weights=space.graph.weights))
        elif not isinstance(measure, Next | RewardUntil):
            measure = replace(measure, bound=Fraction(question.cycles or 0))
        checker = Checker(space, self._work, width=SHARP_WIDTH)
        solver = checker.solver(measure, space.initial, play.opposite)
        optimum = OTHER_OPTIMUM[play.optimum] if play.opposite else play.optimum
        value = checker.at_start(solver(optimum), [tier])
        return value if value and value.is_precise and value.low < math.inf else None


def _centred(value: Value) -> tuple[Fraction, Fraction]:
    """Its middle and its width."""
    low, high = (Fraction(end) for end in value.ends)
    return (low + high) / 2, high - low
