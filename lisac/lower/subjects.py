"""The program's own things, as the IR's metadata and variables."""

from collections.abc import Iterator
from pathlib import PurePath

from lisac.diagnostics import Span
from lisac.front.program import Program, steps
from lisac.ir.nodes import Subject, SubjectKind, Variable

CYCLE = "cycle"
_LONGEST_QUOTE = 200


def quote(span: Span) -> str:
    text = " ".join(span.source.text[span.start : min(span.end, span.start + 1000)].split())
    return text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 3] + "..."


def file_of(program: Program, span: Span) -> str:
    """Nothing for the program's own file."""
    return "" if span.source is program.source else PurePath(span.source.name).name


def subject(
    program: Program, name: str, kind: SubjectKind, sentence: str, span: Span, hidden: bool = False
) -> Subject:
    agent = program.team.owner(name) if program.team else ""
    quoted = "" if kind == "event" else quote(span)
    return Subject(name, kind, sentence, span.line, quoted, hidden, agent, file_of(program, span))


def subjects(program: Program) -> Iterator[Subject]:
    for b in program.beliefs:
        yield subject(program, b.name, b.kind, b.sentence, b.span, b.hidden)
    for c in program.counters:
        yield subject(program, c.name, "counter", c.sentence, c.span, c.hidden)
    for action in program.actions:
        yield subject(program, action.name, "action", action.sentence, action.span)
    for plan in program.plans:
        yield subject(program, plan.name, "plan", plan.sentence, plan.span)
    sentences = {belief.name: belief.sentence for belief in program.beliefs}
    first_plans = {plan.trigger: plan for plan in reversed(program.plans)}
    for trigger, plan in reversed(first_plans.items()):
        if trigger:
            yield subject(program, trigger.name, "event", sentences[trigger.belief], plan.span)
    yield Subject(CYCLE, "cycle", "")


def variables(program: Program) -> Iterator[Variable]:
    for belief in program.beliefs:
        yield Variable(belief.name, 0, 1, belief.name, hidden=belief.hidden)
    for c in program.counters:
        yield Variable(c.name, c.low, c.high, c.name, c.modes, c.hidden)
    for plan in program.plans:
        labels = ("idle", *(quote(step.span) for step in steps(plan.body)))
        yield Variable(plan.name, 0, len(labels) - 1, plan.name, labels)
