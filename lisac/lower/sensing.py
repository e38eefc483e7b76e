"""Stage 1: what the percepts and the running actions do in a cycle."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from lisac.front.program import Action, ActionCase, Percept, PerceptCase, Triple
from lisac.ir.chances import reads_clock
from lisac.ir.expressions import Expr, Ref, any_of, both, choose_if, equals, negate, op
from lisac.ir.nodes import ENVIRONMENT, FLIPS, RUNNING, WAITS, Case, Choose, Draw
from lisac.ir.quantities import ONE, ZERO, calculate
from lisac.lower.code import Code, View
from lisac.lower.delays import action_cases, percept_cases

_ONE_CYCLE = Triple(ONE, 1, 1)


def choose_freely(code: Code, belief: str) -> Expr:
    choice = Choose(code.fresh(f"{belief} choice"), belief, ENVIRONMENT, ("false", "true"), (1, 1))
    return code.outcome(choice)


def sense_percept(code: Code, percept: Percept, before: View) -> Expr:
    """Draw the percept, move its timer, and return its new value."""
    name, value = percept.belief, Ref(percept.belief)
    triples = [(_live(case.on), _live(off_triple(case))) for case in percept.cases]
    longest = max(_last(triple) for pair in triples for triple in pair)
    timer = code.timer(name, "timer", longest, hidden=True)
    kept_case = code.timer(name, "case", len(triples) - 1 if longest else 0, hidden=True)
    number = _first_case(code, name, percept.cases, before, 1)
    clock = timer
    if kept_case != 0:
        clock = code.let(f"{name} waited", choose_if(equals(kept_case, number), timer, 0))
    cases: list[Case] = []
    for position, (case, (on, off)) in enumerate(zip(percept.cases, triples, strict=True)):
        applies = equals(number, position)
        is_false = both(applies, negate(value))
        ready = code.evaluate(case.conditions, before, is_false)
        ready = code.let(f"{name} can turn on", ready) if on else 0
        cases += percept_cases(both(is_false, negate(ready)), None)
        cases += percept_cases(both(is_false, ready), on)
        cases += percept_cases(both(applies, value), off)
    outcome = _draw(code, name, ("holds", "waits", "flips"), cases, clock)
    last = op("pick", number, *(op("if", value, _last(off), _last(on)) for on, off in triples))
    waits = equals(outcome, WAITS)
    code.assign(timer, choose_if(waits, op("min", op("+", clock, 1), last), 0))
    code.assign(kept_case, op("if", waits, number, 0))
    return op("if", equals(outcome, FLIPS), negate(value), value)


@dataclass(frozen=True)
class Execution:
    """An action in this cycle."""

    name: str
    running: Expr
    ended: Expr
    feedback: dict[str, Expr]
    """When each feedback arrives."""
    carried: tuple[tuple[Expr, Expr], ...]
    """Its timer and its case, each with the next value if the action carries on."""

    def carry_on(self, code: Code, wanted: Expr) -> None:
        carries_on = both(self.running, negate(self.ended), wanted)
        for variable, value in self.carried:
            code.assign(variable, op("if", carries_on, value, 0))


def sense_action(
    code: Code, action: Action, running: Expr, before: View, hidden: bool = False
) -> Execution:
    """A `hidden` one is no agent's, as when a channel carries a message, and signals nothing."""
    name = action.name
    beliefs = [f.belief for case in action.cases for f in case.feedbacks]
    beliefs = list(dict.fromkeys(beliefs + [b for case in action.cases for b in case.ruled_out]))
    mixtures = (case.mixtures() for case in action.cases)
    tables = [[mixture.get(belief, []) for belief in beliefs] for mixture in mixtures]
    tables = tables or [[[_ONE_CYCLE]]]
    lasts = [max(map(_last, chain(*endings))) for endings in tables]
    timer = code.timer(name, "timer", max(lasts), hidden)
    kept_case = code.timer(name, "case", len(tables) - 1 if max(lasts) else 0, hidden=True)
    number = _first_case(code, name, action.cases, before, both(running, equals(timer, 0)))
    if kept_case != 0:
        number = code.let(f"{name} case now", choose_if(equals(timer, 0), number, kept_case))
    outcomes = ("running", *(beliefs or ["done"]))
    cases = [Case(negate(running), (ONE, *(ZERO for _ in outcomes[1:])))]
    for position, endings in enumerate(tables):
        cases += action_cases(both(running, equals(number, position)), endings)
    outcome = _draw(code, name, outcomes, cases, timer)
    feedback = {belief: equals(outcome, at) for at, belief in enumerate(beliefs, RUNNING + 1)}
    for belief, arrives in (feedback or {"": op("!=", outcome, RUNNING)}).items():
        code.signal("ended", name, 0 if hidden else arrives, belief)
    ended = code.let(f"{name} ended", op("!=", outcome, RUNNING))
    next_time = op("min", op("+", timer, 1), op("pick", number, *lasts))
    return Execution(name, running, ended, feedback, ((timer, next_time), (kept_case, number)))


def arrivals(executions: Sequence[Execution]) -> dict[str, Expr]:
    """When each feedback arrives, from whichever action."""
    sources: dict[str, list[Expr]] = {}
    for execution in executions:
        for belief, arrives in execution.feedback.items():
            sources.setdefault(belief, []).append(arrives)
    return {belief: any_of(conditions) for belief, conditions in sources.items()}


def _draw(
    code: Code, subject: str, outcomes: tuple[str, ...], cases: list[Case], clock: Expr
) -> Ref:
    whole = code.interval(clock)
    kept = tuple(
        Case(
            guard, case.weights, None if case.span == whole and not reads_clock(case) else case.span
        )
        for case in cases
        if (guard := code.simplified(case.guard)) != 0
    )
    name = code.fresh(f"{subject} outcome")
    return code.outcome(Draw(name, subject, ENVIRONMENT, outcomes, kept, clock))


def _first_case(
    code: Code, subject: str, cases: Sequence[PerceptCase | ActionCase], before: View, asked: Expr
) -> Expr:
    """The position of the first case whose condition holds."""
    conditions = []
    for case in cases[:-1]:
        conditions.append(code.evaluate(case.when, before, asked))
        if code.split(cases[len(conditions)].when, before)[1] != 0:
            asked = code.let(f"{subject} case open", both(asked, *map(negate, conditions)))
    number: Expr = len(conditions)
    for position in reversed(range(len(conditions))):
        number = code.let(f"{subject} first case", op("if", conditions[position], position, number))
    return number


def off_triple(case: PerceptCase) -> Triple:
    on = case.on
    return case.off or Triple(calculate("-", ONE, on.probability), on.shortest, on.longest)


def _live(triple: Triple) -> Triple | None:
    """None for a delay that never changes the percept, and so needs no timer."""
    return None if triple.probability == ZERO else triple


def _last(triple: Triple | None) -> int:
    return triple.longest - 1 if triple else 0
