"""Plans and steps that never run, or that run into one another."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from lisac.analysis.lint.facts import Trap, tests_in, warning
from lisac.analysis.lint.source_events import never_removed
from lisac.analysis.lint.source_feedback import stale
from lisac.analysis.lint.watch import Explored, Suspicion, Watch, running, where
from lisac.diagnostics import Span
from lisac.front.program import Block, Do, Plan, Repeat, Step, When, steps
from lisac.ir.expressions import Expr, Ref, any_of, both, either, negate, references
from lisac.lower.plans import under_way
from lisac.passes.liveness import names_in
from lisac.solve.reach import Mask

_CAUSES = ("never-set", "no-event", "missed-event", "stale-feedback", "goal-never-removed")


def stale_feedback(watch: Watch) -> Iterator[Suspicion]:
    """A feedback that arrives, but never in a cycle in which this plan looks at it."""
    tests: dict[tuple[Span, str], list[Expr]] = {}
    for plan in watch.facts.program.plans:
        active = either(running(plan), watch.signal("started", plan.name))
        looks = [(condition, span, active) for condition, span in tests_in(plan.body)]
        if plan.trigger:
            looks.append((plan.context, plan.span, watch.signal("raised", plan.trigger.name)))
        for condition, span, when in looks:
            for name in references(condition):
                # A plan that waits for a failure which cannot come while it runs is only careful.
                if name in watch.facts.givers and not (when is active and _waits(plan, span)):
                    tests.setdefault((span, name), []).append(when)

    def states(seen: Explored, looks: Expr, feedback: Expr) -> Mask | None:
        is_stale = seen[feedback].any() and not (seen[looks] & seen[feedback]).any()
        return seen[looks] if is_stale else None

    for (span, name), whens in tests.items():
        looked, feedback = watch.flag(any_of(whens)), watch.state(Ref(name))
        proof = partial(states, looks=looked, feedback=feedback)
        yield Suspicion(stale(name, span), proof, [looked, feedback], needs_all=True)


def _waits(plan: Plan, span: Span) -> bool:
    return any(step.span == span for step in steps(plan.body))


def shared_actions(watch: Watch) -> Iterator[Suspicion]:
    hint = "give the plans `uses` and one resource, or declare a second action"
    for plan in watch.facts.program.plans:
        for step in steps(plan.body):
            if not isinstance(step.effect, Do):
                continue
            action = step.effect.action
            if len(watch.facts.callers[action]) > 1 and watch.facts.longest(action) > 1:
                here = under_way(plan, step)
                joins = both(watch.after(here), negate(here), negate(watch.signal("begun", action)))
                title = f"{action} can be under way for another plan when this step comes to it"
                title += ": they then share one execution, which ends early for this one"
                trap = warning("shared-action", title, step.span, hint, action)
                yield where(trap, watch.flag(joins))


def never_reached(watch: Watch) -> Iterator[Suspicion]:
    """A place in a family or a procedure is reached if any of its copies is."""
    facts = watch.facts
    ruled_out = {b for a in facts.program.actions for case in a.cases for b in case.ruled_out}
    ruled_out -= facts.givers.keys()
    families: dict[Span, list[Plan]] = {}
    places: dict[Span, list[Expr]] = {}
    for plan in (plan for plan in facts.program.plans if not plan.generated):
        families.setdefault(plan.span, []).append(plan)
        for step in steps(plan.body):
            places.setdefault(step.span, []).append(under_way(plan, step))
    at = {span: watch.state(any_of(copies)) for span, copies in places.items()}
    for plans in families.values():
        first = plans[0]
        starts = names_in(plan.context for plan in plans)
        starts += [plan.trigger.belief for plan in plans if plan.trigger]
        tested = names_in(condition for plan in plans for condition, _ in tests_in(plan.body))
        # A constant can switch a plan off, and only a real skill gives a feedback of chance 0.
        if first.number and any(p.context != 0 for p in plans) and ruled_out.isdisjoint(starts):
            yield from _unused_plan(watch, plans, _causes(first, starts))
        if ruled_out.isdisjoint(tested):
            started = watch.flag(_started(watch, plans)) if first.number else watch.state(1)
            for step, before in _gated_steps(first.body, None, is_gated=False):
                last = at[before.span] if before else started
                yield _unused_step(step, at[step.span], last, _causes(first, tested))


def _started(watch: Watch, plans: list[Plan]) -> Expr:
    return any_of(watch.signal("started", plan.name) for plan in plans)


def _causes(plan: Plan, names: Iterable[str]) -> frozenset[tuple[str, str]]:
    causes = {(code, name) for name in names for code in _CAUSES}
    return frozenset(causes | {("idle-for-ever", plan.name), ("dropped-event", plan.name)})


def _unused_plan(
    watch: Watch, plans: list[Plan], causes: frozenset[tuple[str, str]]
) -> Iterator[Suspicion]:
    first, started = plans[0], watch.flag(_started(watch, plans))
    events = (watch.signal("raised", plan.trigger.name) for plan in plans if plan.trigger)
    raised = watch.flag(any_of(events))

    def never(why: str, hint: str) -> Trap:
        title = f"this plan never runs: {why}"
        return warning("never-reached", title, first.span, f"{hint}, or remove it", first.name)

    def unless(happens: Expr) -> Callable[[Explored], Mask | None]:
        return lambda seen: None if seen[happens].any() else seen[raised]

    trap = never("its condition never holds while its resources are free", "weaken its condition")
    if trigger := first.trigger:
        unraised = never(f"nothing ever raises {trigger.name}", "check what should add the belief")
        if watch.facts.beliefs[trigger.belief].kind == "heard":
            unraised = never("no such message ever arrives", "check the step that should send it")
        elif not trigger.added:
            unraised = never_removed(watch.facts, first)
            causes -= {(unraised.code, unraised.about)}
        yield Suspicion(unraised, unless(raised), [raised], True, causes)
        why = f"whenever {trigger.name} comes, its context is false or another plan is preferred"
        trap = never(why, "weaken its context, raise its priority")
        causes |= {(unraised.code, unraised.about)}
    yield Suspicion(trap, unless(started), [started, raised], True, causes)


def _unused_step(
    step: Step, here: Expr, last: Expr, causes: frozenset[tuple[str, str]]
) -> Suspicion:
    def states(seen: Explored) -> Mask | None:
        return seen[last] if seen[last].any() and not seen[here].any() else None

    title = "this step is never reached, though its plan runs"
    hint = "check the condition, loop or stop before it, or remove it"
    trap = warning("never-reached", title, step.span, hint, f"step at {step.span.start}")
    return Suspicion(trap, states, [last, here], True, causes)


def _gated_steps(
    block: Block, before: Step | None, is_gated: bool
) -> Iterator[tuple[Step, Step | None]]:
    """Each step that a plan can miss once it has started, with the last step that it cannot."""
    for item in block:
        match item:
            case Step():
                if before or is_gated:
                    yield item, before
                before = item
            case When(condition, then, otherwise):
                for branch, off in ((then, 0), (otherwise, 1)):
                    if condition != off:
                        yield from _gated_steps(branch, before, is_gated=True)
                is_gated = True
            case Repeat(body):
                yield from _gated_steps(body, before, is_gated)
                before = next((step for step in body if isinstance(step, Step)), before)
                is_gated = True
