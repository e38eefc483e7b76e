"""Answers properties through a model checker that reads the emitted files.

The checker is asked for values in floating point first. What that leaves in doubt is asked again
in exact arithmetic, so that no verdict depends on rounding.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from itertools import chain
from typing import TypeAlias

from lisac.diagnostics import refusal
from lisac.ir import chances
from lisac.ir.expressions import Ref, equals
from lisac.ir.formulas import (
    Always,
    Connective,
    Formula,
    Holds,
    Property,
    Query,
    Threshold,
    Until,
    operands,
    step_bound,
    walk,
)
from lisac.ir.nodes import Draw, Model
from lisac.ir.quantities import ONE, ZERO, evaluate
from lisac.passes.simplify import simplify
from lisac.prism.primitives import FAULT, flag_faults
from lisac.prism.properties import TRUE, complement, is_probability, sturdy
from lisac.solve.results import INFINITE, CheckReport, Result, Value, Verdict, combine

TOLERANCE = Fraction(1, 10**10)
"""The relative error at which a checker may stop iterating."""
MOST_ITERATIONS = 10**6
"""Past this, rounding could add up to more than `TOLERANCE`."""

_ERROR = 10 * TOLERANCE
_SMALLEST = 1e-300
"""A float below this may have lost its digits, or all of its value."""


@dataclass(frozen=True)
class Failure:
    reason: str


Answer: TypeAlias = bool | float | Fraction | Failure
Peer: TypeAlias = Callable[[Model, Sequence[Formula], bool], tuple[int, list[Answer]]]
"""Answers questions about a model, exactly or not, and says how many states it built."""


def asking(model: Model, questions: Sequence[Formula]) -> Model:
    properties = (Property(f"q{at}", question, "") for at, question in enumerate(questions))
    return replace(model, properties=tuple(properties))


def read_fraction(text: str) -> Fraction:
    # `int` refuses text of more than a few thousand digits, and `Decimal` does not.
    return Fraction(*(int(Decimal(part)) for part in text.split("/")))


def is_qualitative(query: Query) -> bool:
    """Whether the graph of the model decides it, whatever the probabilities."""
    limit = query.threshold and query.threshold.value
    return is_probability(query.measure) and limit in (ZERO, ONE)


def check_with(peer: Peer, name: str, model: Model, exact: bool) -> CheckReport:
    inquiry = _Inquiry(flag_faults(simplify(model)), peer, name)
    inquiry.settle(exact)
    results = tuple(map(inquiry.result, model.properties))
    return CheckReport(model.type, inquiry.states, results, exact, tuple(inquiry.notes))


class _Inquiry:
    def __init__(self, model: Model, peer: Peer, name: str) -> None:
        self._model, self._peer, self._name = model, peer, name
        self._settled: dict[Formula, bool | Value] = {}
        self.states = 0
        self.notes: dict[str, None] = {}

    def settle(self, exact: bool) -> None:
        owners = {
            part: each.name for each in self._model.properties for part in self._parts(each.formula)
        }
        parts = list(owners)
        faults = self._fault_questions()
        ties = {} if exact else {part: list(self._ties(part)) for part in parts}
        zeros = {} if exact else self._zero_tests(parts)
        first = self._ask(parts, [*faults, *zeros.values(), *chain(*ties.values())], exact)
        self._require_no_fault([first[question] for question in faults])
        for part, question in zeros.items():
            if first[question] is True:
                self._settled[part] = Value.exactly(ZERO)
        for part, questions in ties.items():
            if any(first[question] is not False for question in questions):
                self._settled.pop(part, None)
        doubtful = [part for part in parts if part not in self._settled]
        second = self._ask(doubtful, [], True) if doubtful and not exact else {}
        for part in (part for part in doubtful if part not in self._settled):
            about = f'"{owners[part]}"'
            if isinstance(answer := first[self._question(part, exact)], Failure):
                raise refusal(f"{self._name} could not check {about}: {answer.reason}")
            if isinstance(retry := second.get(self._question(part, True)), Failure):
                note = f"{about} needs exact arithmetic, where {self._name} says: {retry.reason}"
                self.notes[note] = None

    def _require_no_fault(self, reached: Sequence[Answer]) -> None:
        for answer, fault in zip(reached, self._model.faults, strict=False):
            if isinstance(answer, Failure):
                raise refusal(f"{self._name} failed: {answer.reason}")
            if answer:
                place = f"{fault.file or self._model.source}, line {fault.line}"
                raise refusal(f"{place}: {fault.title}")

    def result(self, property: Property) -> Result:
        formula, name = property.formula, property.name
        found = [self._settled.get(part) for part in self._parts(formula)]
        values = [value for value in found if isinstance(value, Value)]
        if not isinstance(formula, Query) or formula.threshold:
            verdict = self._verdict(formula)
            value = values[0] if values and isinstance(formula, Query) else None
            return Result(name, value, verdict=verdict)
        if len(values) < len(found):
            return Result(name, verdict="undecided")
        if len(values) == 1:
            return Result(name, values[0])
        return Result(name, min=values[0], max=values[1])

    def _verdict(self, formula: Formula) -> Verdict:
        if isinstance(formula, Connective):
            return combine(formula.operator, map(self._verdict, formula.operands))
        (part,) = self._parts(formula)
        found = self._settled.get(part)
        verdict = self._meets(part, found) if isinstance(found, Value) else found
        return "undecided" if verdict is None else verdict

    def _parts(self, formula: Formula) -> Iterator[Formula]:
        """The conditions and the queries, each of one optimum, that the answer is made of."""
        if isinstance(formula, Query):
            optima = formula.optima if self._model.type == "mdp" else formula.optima[:1]
            yield from (replace(formula, optimum=optimum) for optimum in optima)
        elif isinstance(formula, Holds):
            yield formula
        else:
            yield from (part for operand in formula.operands for part in self._parts(operand))

    def _ask(
        self, parts: list[Formula], extra: list[Formula], exact: bool
    ) -> dict[Formula, Answer]:
        """Put the parts' questions and the extra ones, and keep the answers that settle a part."""
        questions = list(dict.fromkeys([*extra, *(self._question(part, exact) for part in parts)]))
        states, found = self._peer(self._model, questions, exact)
        self.states = self.states or states
        answers = dict(zip(questions, found, strict=True))
        for part in parts:
            answer = answers[self._question(part, exact)]
            if isinstance(answer, bool):
                self._settled[part] = answer
            elif not isinstance(answer, Failure):
                assert isinstance(part, Query)
                value = _value(answer, self._is_complemented(part, exact))
                if self._meets(part, value) is not None if part.threshold else value.is_precise:
                    self._settled[part] = value
        return answers

    def _question(self, part: Formula, exact: bool) -> Formula:
        if not isinstance(part, Query) or (is_qualitative(part) if exact else self._is_safe(part)):
            return part
        query = replace(part, threshold=None)
        return (self._is_complemented(part, exact) and complement(query)) or query

    def _is_complemented(self, query: Query, exact: bool) -> bool:
        """The least chance of `G` on an MDP can only be had as 1 - `F`."""
        is_endless = isinstance(query.measure, Always) and query.measure.bound is None
        return is_endless and (exact or (self._model.type, query.optimum) == ("mdp", "min"))

    def _meets(self, part: Formula, value: Value) -> bool | None:
        assert isinstance(part, Query) and part.threshold
        if value.exact is None:
            value = Value(value.low, value.high + _SMALLEST)
        limit = evaluate(part.threshold.value, self._model.parameters)
        return value.meets(part.threshold.relation, limit)

    def _is_safe(self, query: Query) -> bool:
        """Whether a checker that works in floats is sure to get this test right."""
        if not is_qualitative(query):
            return False
        if (bound := step_bound(query.measure)) is None:
            return True
        threshold = sturdy(query).threshold
        cycles = evaluate(bound, self._model.parameters)
        least = _least_log_chance(self._model, int(cycles))
        return threshold is not None and threshold.value == ZERO and least > math.log(_SMALLEST)

    def _ties(self, part: Formula) -> Iterator[Formula]:
        """For each nested threshold, whether some state has a value too near to it."""
        for inner in (inner for operand in operands(part) for inner in walk(operand)):
            if isinstance(inner, Query) and not self._is_safe(inner):
                query = sturdy(inner)
                assert query.threshold
                limit = evaluate(query.threshold.value, self._model.parameters)
                low, high = limit * (1 - _ERROR), limit * (1 + _ERROR)
                high = min(high, ONE) if is_probability(query.measure) else high
                ends = Threshold(">=", low), Threshold("<=", high)
                tests = tuple(Query(query.measure, query.optima[0], end) for end in ends)
                yield _can_reach(Connective("and", tests))

    def _zero_tests(self, parts: Sequence[Formula]) -> dict[Formula, Formula]:
        """In floats 1 - `F` cannot tell 0 from nearly 0, but the graph can."""
        return {
            part: replace(part, threshold=Threshold("<=", ZERO))
            for part in parts
            if isinstance(part, Query) and not part.threshold and self._is_complemented(part, False)
        }

    def _fault_questions(self) -> list[Formula]:
        count = len(self._model.faults) if FAULT in self._model.variable else 0
        return [_can_reach(Holds(equals(Ref(FAULT), fault))) for fault in range(1, count + 1)]


def _can_reach(goal: Formula) -> Query:
    return Query(Until(TRUE, goal), "max", Threshold(">", ZERO))


def _value(answer: float | Fraction, is_complemented: bool) -> Value:
    if isinstance(answer, Fraction):
        return Value.exactly(1 - answer if is_complemented else answer)
    if math.isinf(answer):
        return INFINITE
    value = Value.around(answer, float(_ERROR))
    return Value(max(1 - value.high, 0), 1 - value.low) if is_complemented else value


def _least_log_chance(model: Model, cycles: int) -> float:
    """The logarithm of a number below the chance of every run of so many cycles."""

    def least(draw: Draw) -> float:
        weight = min(
            weight for row in chances.rows(draw, model.parameters) for weight in row if weight
        )
        return math.log(weight.numerator) - math.log(weight.denominator)

    blocks = (model.init, model.cycle)
    start, cycle = (sum(least(s) for s in block if isinstance(s, Draw)) for block in blocks)
    return start + cycles * cycle
