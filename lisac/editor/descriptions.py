"""What a name means, in a few lines of plain text."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property

from lisac.diagnostics import Span
from lisac.front.constants import shown
from lisac.front.program import Action, Belief, Counter, Plan, Program, Start, Triple, steps
from lisac.front.spelling import plain
from lisac.ir.quantities import ONE, Quantity, calculate, evaluate
from lisac.ir.sentences import tidy

_LISTED = 8
_LIFETIMES = {
    "feedback": "True only in the cycle in which it arrives.",
    "defined": "True exactly while one of its rules applies.",
    "forecast": "True while its query holds.",
    "note": "True from when it is added until it is removed.",
}


class Descriptions:
    """The program may have errors, and then lacks some of its parts."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._values = dict(program.values)

    @cached_property
    def _things(self) -> dict[str, Belief | Counter | Action | Plan]:
        program = self._program
        kinds = (program.beliefs, program.counters, program.actions, program.plans)
        return {thing.name: thing for things in kinds for thing in things}

    def of(self, name: str) -> list[str]:
        """The first line says what kind of thing it is. Empty if nothing is known."""
        match self._things.get(name):
            case Belief() as belief:
                return list(self._belief(belief))
            case Counter() as counter:
                return list(self._counter(counter))
            case Action() as action:
                return list(self._action(action))
            case Plan() as plan:
                return list(self._plan(plan))
        if name in self._values:
            return [f"{name}: constant", f"Its value is {shown(self._values[name])}."]
        if name in self._program.procedures:
            return [f"{name}: procedure", "Its steps take its place; the call takes no cycle."]
        return []

    def _belief(self, belief: Belief) -> Iterator[str]:
        kind = "defined belief" if belief.kind == "defined" else belief.kind
        yield f"{belief.name}: {kind}{_hidden(belief)}"
        if belief.kind in _LIFETIMES:
            yield _LIFETIMES[belief.kind]
        yield from self._sensing(belief.name)
        yield from _few(self._causes(belief))
        if belief.kind in ("note", "percept"):
            yield self._start(belief.start, ("false", "true"))

    def _causes(self, belief: Belief) -> Iterator[str]:
        for action in self._program.actions:
            for number, case in enumerate(action.cases, 1):
                for feedback in case.feedbacks:
                    if feedback.belief == belief.name:
                        start = f"{_case(number, len(action.cases))}{action.name} ends with it"
                        yield f"{start} {self._timing(feedback.triple)}."
        for rules in self._program.rules:
            yield from (_quoted(rule.span) for rule in rules if belief.name in rule.write.members)

    def _sensing(self, name: str) -> Iterator[str]:
        for percept in self._program.percepts:
            if percept.belief != name:
                continue
            if not percept.cases:
                yield "Free: it can be true or false in any cycle, with no probability."
            for number, case in enumerate(percept.cases, 1):
                start, on = _case(number, len(percept.cases)), case.on
                provided = "" if case.conditions == 1 else ", while its conditions hold"
                yield f"{start}Turns true {self._timing(on)}{provided}."
                off = Triple(calculate("-", ONE, on.probability), on.shortest, on.longest)
                implied = "" if case.off else " (it has no off-triple)"
                if self._value((case.off or off).probability):
                    yield f"{start}Turns false {self._timing(case.off or off)}{implied}."
                else:
                    yield f"{start}Never turns false again{implied}."

    def _counter(self, counter: Counter) -> Iterator[str]:
        yield f"{counter.name}: {'mode' if counter.modes else 'counter'}{_hidden(counter)}"
        if counter.modes:
            yield f"One of {', '.join(counter.modes)}."
        else:
            yield f"From {counter.low} to {counter.high}; a change is clamped to that range."
        yield self._start(counter.start, counter.modes)

    def _action(self, action: Action) -> Iterator[str]:
        yield f"{action.name}: action"
        if not action.cases:
            yield "Takes one cycle, and gives no feedback."
        yield from _few(
            _case(number, len(action.cases))
            + f"Ends with {feedback.belief} {self._timing(feedback.triple)}."
            for number, case in enumerate(action.cases, 1)
            for feedback in case.feedbacks
        )

    def _plan(self, plan: Plan) -> Iterator[str]:
        yield f"@[{plan.sentence}]: {plan.name}" if plan.sentence else plan.name
        yield _quoted(plan.span) if plan.number else "The initial actions."
        uses = f"; uses {', '.join(plan.resources)}" if plan.resources else ""
        yield f"{_count(len(list(steps(plan.body))), 'step')}; priority {plan.priority}{uses}."

    def _start(self, start: Start, names: tuple[str, ...]) -> str:
        if len(start) > _LISTED:
            return f"Starts at random, with one of {len(start):,} values."
        values = [
            (names[value] if names else str(value))
            + (f" with probability {shown(self._value(chance))}" if len(start) > 1 else "")
            for value, chance in start
        ]
        return f"Starts as {', '.join(values)}."

    def _timing(self, triple: Triple) -> str:
        shortest = f"{triple.shortest} to " if triple.shortest < triple.longest else ""
        chance = shown(self._value(triple.probability))
        return f"with probability {chance} after {shortest}{_count(triple.longest, 'cycle')}"

    def _value(self, quantity: Quantity) -> Fraction:
        return evaluate(quantity, self._values)


def _hidden(thing: Belief | Counter) -> str:
    return " of the WORLD, hidden from the agent" if thing.hidden else ""


def _case(number: int, cases: int) -> str:
    return f"Case {number}: " if cases > 1 else ""


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _quoted(span: Span) -> str:
    return f"Line {span.line}: {tidy(plain(span.text))}"


def _few(lines: Iterator[str]) -> list[str]:
    distinct = list(dict.fromkeys(lines))
    more = len(distinct) - _LISTED
    return distinct[:_LISTED] + ([f"And {more:,} more."] if more > 0 else [])
