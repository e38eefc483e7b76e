"""Traps in reading how an action ended."""

import re
from collections.abc import Iterator

from lisac.analysis.lint.facts import Facts, Trap, last_line, required, warning
from lisac.diagnostics import Span
from lisac.front.program import Block, Do, Plan, Repeat, Step, Wait, When
from lisac.ir.expressions import Expr, references

_FAILURE = re.compile(
    r"\b(not?|fail\w*|error|fault|missed|slipped|dropped|blocked|jammed|stuck|broke\w*|lost"
    r"|abort\w*|refused|rejected|denied|timed out|timeout)\b",
    re.I,
)

Fresh = frozenset[str] | None
"""The feedbacks that the step just ended can have brought. None if any can be there."""


def stale_feedback(facts: Facts) -> Iterator[Trap]:
    found: list[tuple[str, Span]] = []
    for plan in facts.program.plans:
        _follow(facts, plan, plan.body, None, found)
        found += ((name, plan.span) for name in _stale_in_context(facts, plan))
    for rule in facts.rules:
        found += ((name, rule.span) for name in _never_together(facts, required(rule.condition)))
    return (stale(name, span) for name, span in found)


def stale(feedback: str, span: Span) -> Trap:
    title = f"{feedback} holds only in the cycle in which its action ends, so it is false here"
    hint = f"test it straight after the action, or keep it: `If {feedback} then +^[...]`"
    return warning("stale-feedback", title, span, hint, feedback)


def _follow(
    facts: Facts, plan: Plan, block: Block, fresh: Fresh, found: list[tuple[str, Span]]
) -> Fresh:
    def test(condition: Expr, span: Span, fresh: Fresh) -> None:
        for name in references(condition) if fresh is not None else ():
            if plan.number in facts.runners.get(name, ()) and name not in (fresh or ()):
                found.append((name, span))

    for item in block:
        match item:
            case Step(effect=Do(action)):
                fresh = frozenset(facts.feedbacks[action])
            case Step(effect=Wait(until)):
                fresh = frozenset(references(until))
                # While it waits, this plan runs no action.
                found.extend(
                    (n, item.span)
                    for n in references(until)
                    if facts.runners.get(n) == {plan.number}
                )
            case Step():
                fresh = frozenset()
            case When(condition, then, otherwise, span):
                test(condition, span.first_line, fresh)
                first, second = (_follow(facts, plan, b, fresh, found) for b in (then, otherwise))
                fresh = None if first is None or second is None else first | second
            case Repeat(body, until, span):
                fresh = _follow(facts, plan, body, None, found)
                test(until, last_line(span), fresh)
    return fresh


def _stale_in_context(facts: Facts, plan: Plan) -> Iterator[str]:
    cause = [plan.trigger.belief] if plan.trigger and plan.trigger.added else []
    yield from _never_together(facts, cause + required(plan.context))
    # A plan that has just taken a note has not just ended an action.
    adders = facts.adders.get(cause[0], []) if cause and cause[0] not in facts.ruled else []
    if len(adders) == 1 and isinstance(adder := adders[0][0], Plan):
        yield from (n for n in references(plan.context) if facts.runners.get(n) == {adder.number})


def _never_together(facts: Facts, names: list[str]) -> Iterator[str]:
    """Feedbacks of different actions that one plan alone runs, and so one after the other."""
    first_of: dict[int, str] = {}
    for name in names:
        if len(runners := facts.runners.get(name, set())) == 1:
            first = first_of.setdefault(min(runners), name)
            if facts.givers[first].isdisjoint(facts.givers[name]):
                yield first


def ignored_failures(facts: Facts) -> Iterator[Trap]:
    world = {
        name
        for rule in facts.rules
        if rule.write.members[0] in facts.hidden
        for name in references(rule.condition)
    }
    for plan in facts.program.plans:
        for step, tests_later in _steps_that_go_on(plan.body, None, tested=False):
            if not isinstance(step.effect, Do):
                continue
            action = step.effect.action
            ends = facts.feedbacks[action]
            unread = [name for name in ends if name not in facts.read]
            times_out = step.within is not None and step.within < facts.longest(action)
            failures = [name for name in unread if _FAILURE.search(name)]
            if len(unread) == len(ends) and (len(ends) > 1 or times_out):
                failure = (failures or unread)[-1] if len(ends) > 1 else ""
            elif failures and len(ends) > 1 and not tests_later and world.isdisjoint(ends):
                failure = failures[0]
            else:
                continue
            how = f"ends with {failure}" if failure else "times out"
            title = f"the plan goes on as if all were well when {action} {how}"
            hint = f"follow it with `when {ends[0]} ... end`, or `repeat` it `until {ends[0]}`"
            yield warning("ignored-failure", title, step.span, hint, failure)


def _steps_that_go_on(
    block: Block, after: Step | None, tested: bool
) -> Iterator[tuple[Step, bool]]:
    """Each step that another surely follows, and whether the plan tests anything later on."""
    for item in reversed(block):
        match item:
            case Step():
                if after and not isinstance(after.effect, Wait):
                    yield item, tested
                after, tested = item, tested or isinstance(item.effect, Wait)
            case When():
                yield from _steps_that_go_on(item.then, after, tested)
                yield from _steps_that_go_on(item.otherwise, after, tested)
                after, tested = None, True
            case Repeat():
                yield from _steps_that_go_on(item.body, None, tested=True)
                after, tested = None, True
