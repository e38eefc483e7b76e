"""The program's own things, as the IR's metadata and variables."""

from collections.abc import Iterator

from lisac.diagnostics import Span
from lisac.front.program import Program, steps
from lisac.ir.nodes import Subject, Variable

CYCLE = "cycle"
_LONGEST_QUOTE = 200


def quote(span: Span) -> str:
    text = " ".join(span.source.text[span.start : min(span.end, span.start + 1000)].split())
    return text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 3] + "..."


def subjects(program: Program) -> Iterator[Subject]:
    for b in program.beliefs:
        yield Subject(b.name, b.kind, b.sentence, b.span.line, quote(b.span), b.hidden)
    for c in program.counters:
        yield Subject(c.name, "counter", c.sentence, c.span.line, quote(c.span), c.hidden)
    for action in program.actions:
        yield Subject(action.name, "action", action.sentence, action.span.line, quote(action.span))
    for plan in program.plans:
        yield Subject(plan.name, "plan", plan.sentence, plan.span.line, quote(plan.span))
    sentences = {belief.name: belief.sentence for belief in program.beliefs}
    first_plans = {plan.trigger: plan for plan in reversed(program.plans)}
    for trigger, plan in reversed(first_plans.items()):
        if trigger:
            yield Subject(trigger.name, "event", sentences[trigger.belief], plan.span.line)
    yield Subject(CYCLE, "cycle", "")


def variables(program: Program) -> Iterator[Variable]:
    for belief in program.beliefs:
        yield Variable(belief.name, 0, 1, belief.name, hidden=belief.hidden)
    for c in program.counters:
        yield Variable(c.name, c.low, c.high, c.name, c.modes, c.hidden)
    for plan in program.plans:
        labels = ("idle", *(quote(step.span) for step in steps(plan.body)))
        yield Variable(plan.name, 0, len(labels) - 1, plan.name, labels)
