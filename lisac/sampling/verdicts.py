"""A verdict on a threshold, only where the runs support one."""

from dataclasses import dataclass, replace
from fractions import Fraction

from lisac.ir.expressions import COMPARISONS
from lisac.ir.formulas import Property, Query, Relation
from lisac.ir.nodes import Model
from lisac.ir.quantities import evaluate
from lisac.sampling.intervals import mean_exceeds
from lisac.sampling.questions import AtStart, Chance, Earnings, Question, question_for
from lisac.sampling.results import Estimate
from lisac.sampling.tallies import Tally
from lisac.sampling.watches import Ending


@dataclass(frozen=True)
class Caveats:
    """Why the runs' value of a question need not be the program's."""

    one_policy: bool = False
    """It depends on open choices, which the runs make in one way of many."""
    hidden_read: str = ""
    """It depends on this choice or forecast, which no real agent could make."""


@dataclass(frozen=True)
class Tested:
    """A question with a threshold."""

    question: Chance | Earnings
    relation: Relation
    threshold: Fraction
    of_maximum: bool
    """Among policies, the threshold tests the maximum and not the minimum."""
    caveats: Caveats

    def tally(self, ending: Ending, runs: range) -> Tally:
        return self.question.tally(ending, runs)

    def estimate(self, tally: Tally, risk: float) -> Estimate:
        estimate = self.question.estimate(tally, risk)
        if (verdict := self._meets(*self.question.extent)) is not None:
            return replace(estimate, verdict=verdict)  # Whatever any run may do.
        verdict = self._verdict_of_runs(estimate, tally, risk)
        if reason := self._objection(verdict, estimate):
            return replace(estimate, verdict="undecided", reason=reason)
        return replace(estimate, verdict=verdict)

    def _verdict_of_runs(self, estimate: Estimate, tally: Tally, risk: float) -> bool | None:
        if estimate.approximate:  # Its interval proves nothing, but a reward is never negative.
            return self._wants_high if mean_exceeds(tally, self.threshold, risk) else None
        # An end that was cut to the extent is rounded, and rounding must decide nothing.
        least, most = self.question.extent
        low = least if estimate.low <= float(least) else estimate.low
        high = most if estimate.high >= float(most) else estimate.high
        return self._meets(min(low, most), max(high, least))

    def _objection(self, verdict: bool | None, estimate: Estimate) -> str:
        if self.caveats.hidden_read:
            return self.caveats.hidden_read
        if verdict is None:
            return self._why_unsettled(estimate)
        # One policy's value is a lower bound of the maximum, and an upper bound of the minimum.
        is_high = verdict == self._wants_high
        if self.caveats.one_policy and is_high != self.of_maximum:
            return f"another policy may give {'more' if self.of_maximum else 'less'}"
        return ""

    def _why_unsettled(self, estimate: Estimate) -> str:
        if estimate.approximate and estimate.value <= self.threshold:
            return "a run too rare to be seen may earn any amount, or never end"
        if estimate.undecided:
            return "the runs that were cut off could tip it"
        if self.threshold in self.question.extent:
            return "runs cannot rule out a rare exception"
        return "the estimate is too near the threshold"

    @property
    def _wants_high(self) -> bool:
        return self.relation in (">", ">=")

    def _meets(self, low: Fraction | float, high: Fraction | float) -> bool | None:
        verdicts = {COMPARISONS[self.relation](end, self.threshold) for end in (low, high)}
        return verdicts.pop() if len(verdicts) == 1 else None


def judged_question(property: Property, model: Model, caveats: Caveats) -> Question:
    """The property's question, with its threshold if it has one."""
    query = property.formula
    if not isinstance(query, Query):
        return AtStart(property.name)
    question = question_for(property.name, query.measure, model)
    if not query.threshold:
        return question
    threshold = evaluate(query.threshold.value, model.parameters)
    return Tested(question, query.threshold.relation, threshold, query.optima == ("max",), caveats)
