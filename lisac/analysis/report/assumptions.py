"""Every probability and delay that a program's results rest on."""

from collections.abc import Iterator
from typing import NamedTuple

from lisac.diagnostics import Span
from lisac.front.constants import shown
from lisac.front.program import Belief, Counter, Program, Triple
from lisac.ir.nodes import Model
from lisac.ir.quantities import Quantity, evaluate
from lisac.lower.sensing import off_triple


class Assumption(NamedTuple):
    subject: str
    event: str
    probability: str
    delay: str
    span: Span


def assumptions(program: Program, model: Model) -> Iterator[Assumption]:
    def chance(quantity: Quantity) -> str:
        return shown(evaluate(quantity, model.parameters))

    def timed(subject: str, event: str, triple: Triple, span: Span) -> Assumption:
        delay = " to ".join(map(str, dict.fromkeys((triple.shortest, triple.longest))))
        return Assumption(subject, event, chance(triple.probability), delay, triple.span or span)

    things: list[Belief | Counter] = [*program.beliefs, *program.counters]
    for thing in things:
        names = thing.modes if isinstance(thing, Counter) else ("false", "true")
        for value, weight in thing.start if len(thing.start) > 1 else ():
            event = f"starts as {names[value] if names else value}"
            yield Assumption(thing.name, event, chance(weight), "", thing.span)
    spans = {belief.name: belief.span for belief in program.beliefs}
    for percept in program.percepts:
        name, span = percept.belief, spans[percept.belief]
        if not percept.cases:
            yield Assumption(name, "is free: it may take either value in any cycle", "", "", span)
        for number, case in enumerate(percept.cases, 1):
            subject = _in_case(name, number, len(percept.cases))
            condition = "" if case.conditions == 1 else ", while its conditions hold"
            yield timed(subject, f"becomes true{condition}", case.on, span)
            yield timed(subject, "becomes false", off_triple(case), case.on.span or span)
    for action in program.actions:
        if not action.cases:
            yield Assumption(action.name, "ends", "1", "1", action.span)
        for number, outcomes in enumerate(action.cases, 1):
            subject = _in_case(action.name, number, len(action.cases))
            for feedback in outcomes.feedbacks:
                yield timed(subject, f"ends with {feedback.belief}", feedback.triple, action.span)
    for channel, carrying, *_ in program.team.links if program.team else ():
        for number, outcomes in enumerate(carrying.cases, 1):
            subject = _in_case(channel.name, number, len(carrying.cases))
            for end in outcomes.feedbacks:
                yield timed(subject, f"a message is {end.belief}", end.triple, carrying.span)


def _in_case(name: str, number: int, cases: int) -> str:
    return f"{name}, case {number}" if cases > 1 else name
