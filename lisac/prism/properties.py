"""Rescales properties from reasoning cycles to PRISM's steps."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

from lisac.ir.expressions import OPPOSITE, Expr
from lisac.ir.formulas import (
    MIRRORED,
    Always,
    Connective,
    Formula,
    Holds,
    Measure,
    Next,
    Optimum,
    Query,
    RewardUntil,
    RewardWithin,
    Threshold,
    Until,
    step_bound,
)
from lisac.ir.quantities import ONE, ZERO, Quantity, calculate
from lisac.prism.numbers import Numbers
from lisac.prism.syntax import ATOM

TRUE = Holds(1)
_OTHER: dict[Optimum, Optimum] = {"min": "max", "max": "min"}


def negation(formula: Formula) -> Formula:
    if isinstance(formula, Connective) and formula.operator == "not":
        return formula.operands[0]
    return Connective("not", (formula,))


def is_probability(measure: Measure) -> bool:
    return isinstance(measure, Next | Until | Always)


def complement(query: Query) -> Query | None:
    """The query for the paths that this one misses, with the same verdict, if there is one."""
    measure: Measure
    match query.measure:
        case Next(goal):
            measure = Next(negation(goal))
        case Always(hold, bound):
            measure = Until(TRUE, negation(hold), bound)
        case Until(Holds(1), goal, bound):
            measure = Always(negation(goal), bound)
        case _:
            return None
    threshold = query.threshold and Threshold(
        MIRRORED[query.threshold.relation],
        calculate("-", ONE, query.threshold.value),
    )
    return Query(measure, _OTHER[query.optima[0]], threshold)


def sturdy(query: Query) -> Query:
    """The same threshold test, in the form that rounding harms least.

    A sum of probabilities can miss 1 by rounding, but not 0; and the tools solve `G` as 1 - `F`.
    """
    assert query.threshold
    if step_bound(query.measure) is None:
        turns = isinstance(query.measure, Always)
    else:
        turns = query.threshold.value == ONE
    return (turns and complement(query)) or query


@dataclass(frozen=True)
class Rescaler:
    """Writes formulas so that they see only the states between cycles, and count cycles."""

    is_mdp: bool
    phases: int
    set_up: int
    """The steps that draw the initial state, which come before state 0."""
    numbers: Numbers
    label: Callable[[Expr], str]
    """The label, in quotes, of the states between cycles in which a condition holds."""
    reward: Callable[[str], str]

    def properties(self, formula: Formula) -> Iterator[tuple[str, str]]:
        """Each PRISM property for a whole formula, with the suffix of its name."""
        if not isinstance(formula, Query) or formula.threshold:
            yield "", self._state(formula, self.set_up)
            return
        optima = formula.optima if self.is_mdp else formula.optima[:1]
        for optimum in optima:
            path = self._measure(formula.measure, optimum, self.set_up)
            head = self._head(formula.measure) + (optimum if self.is_mdp else "")
            yield f" {optimum}" if len(optima) > 1 else "", f"{head}=? [ {path} ]"

    def _state(self, formula: Formula, lead: int = 0) -> str:
        """`lead` is the number of steps from here to the first state that counts."""
        match formula:
            case Holds(condition):
                label = self.label(condition)
                return f"P<=0 [ F[{lead},{lead}] !{label} ]" if lead else label
            case Connective("not", [operand]):
                return _negated(self._state(operand, lead))
            case Connective(operator, operands):
                sign = " & " if operator == "and" else " | "
                return f"({sign.join(self._state(operand, lead) for operand in operands)})"
        return self._test(sturdy(formula), lead)

    def _test(self, query: Query, lead: int) -> str:
        assert query.threshold
        (optimum,), relation = query.optima, str(query.threshold.relation)
        # PRISM has no `Pmax>=x`: its relation decides which value it tests.
        is_turned = self.is_mdp and (optimum,) != replace(query, optimum=None).optima
        head = self._head(query.measure) + (OPPOSITE[relation] if is_turned else relation)
        limit = self.numbers.real(query.threshold.value, asked=ATOM)
        text = f"{head}{limit} [ {self._measure(query.measure, optimum, lead)} ]"
        return _negated(text) if is_turned else text

    def _head(self, measure: Measure) -> str:
        if isinstance(measure, RewardUntil | RewardWithin):
            return f'R{{"{self.reward(measure.reward)}"}}'
        return "P"

    def _measure(self, measure: Measure, optimum: Optimum, lead: int) -> str:
        bound = step_bound(measure)
        steps = "" if bound is None else self._steps(bound, lead)
        within = steps and f"<={steps}"
        match measure:
            case Next(goal):
                return f"F[{steps},{steps}] {self._goal(goal)}"
            case Until(Holds(1), goal) | RewardUntil(_, goal):
                return f"F{within} {self._goal(goal)}"
            case Until(hold, goal):
                return f"{self._hold(hold)} U{within} {self._goal(goal)}"
            case RewardWithin():
                return f"C{within}"
        hold_text = self._hold(measure.hold)
        if steps:  # Storm has no `G<=k`.
            return f"{hold_text} U[{steps},{steps}] {hold_text}"
        if self.is_mdp and optimum == "min":
            return f"G {hold_text}"
        # To hold for ever is to hold until it is certain to, which keeps a small value precise.
        certain = Query(Until(TRUE, negation(measure.hold)), "min", Threshold("<=", ZERO))
        return f"{hold_text} U {self._goal(certain)}"

    def _steps(self, cycles: Quantity, lead: int) -> str:
        scaled = calculate("*", Fraction(self.phases), cycles)
        return self.numbers.count(calculate("+", scaled, Fraction(lead)))

    def _goal(self, formula: Formula) -> str:
        text = self._state(formula)
        return text if isinstance(formula, Holds) else f"({self.label(1)} & {text})"

    def _hold(self, formula: Formula) -> str:
        return f"(!{self.label(1)} | {self._state(formula)})"


def _negated(text: str) -> str:
    return f"!{text}" if text[0] in '("' else f"!({text})"
