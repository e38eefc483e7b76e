"""Traps in when plans start."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise

from lisac.analysis.lint.facts import Facts, Trap, required, warning
from lisac.front.program import PerceptCase, Plan, Rule, Stop, Write, plan_name, steps
from lisac.ir.expressions import Expr, Ref, any_of, references, substitute
from lisac.ir.quantities import ONE

_SEARCHED = 30
"""How many plans and rules to follow from a goal, so that the time stays linear."""


def goals_never_removed(facts: Facts) -> Iterator[Trap]:
    followers: dict[str, list[Rule]] = {}
    for rule in facts.rules:
        for name in required(rule.condition):
            followers.setdefault(name, []).append(rule)
    for goal in sorted(facts.notes - facts.falling):
        plans, adders = facts.on_added(goal), facts.adders.get(goal)
        if not (plans and adders):
            continue
        after = {id(actor) for actor in islice(_consequences(facts, goal, followers), _SEARCHED)}
        for adder, span in adders:
            if (
                facts.starts_true(goal)
                or id(adder) in after
                or (facts.is_only_a_goal(goal) and _recurs(facts, adder))
            ):
                title = f"{goal} is never removed, so adding it again raises no event"
                hint = f"write -{goal} as the first step of its plan, or use `Whenever`"
                yield warning(
                    "goal-never-removed", f"{title} and its plan runs only once", span, hint, goal
                )
                break


def _consequences(
    facts: Facts, goal: str, followers: dict[str, list[Rule]]
) -> Iterator[Plan | Rule]:
    beliefs, seen = [goal], {goal}
    for belief in beliefs:
        rules = followers.get(belief, []) if belief != goal else []
        actors: Iterable[Plan | Rule] = chain(facts.on_added(belief), rules)
        for actor in actors:
            yield actor
            fresh = [
                name for name in islice(facts.brings_about(actor), _SEARCHED) if name not in seen
            ]
            seen.update(fresh)
            beliefs += fresh


def _recurs(facts: Facts, adder: Plan | Rule) -> bool:
    """Whether nothing but a percept that comes and goes sets it off."""
    if isinstance(adder, Rule):
        cause = adder.condition.name if isinstance(adder.condition, Ref) else ""
    else:
        cause = adder.trigger.belief if adder.trigger and adder.context == 1 else ""
    return cause in facts.percepts and not facts.stays_true(cause)


def missed_events(facts: Facts) -> Iterator[Trap]:
    first_cycle = _first_cycle(facts)
    for goal in sorted(facts.notes - facts.falling):
        plans = [plan for plan in facts.on_added(goal) if plan.context != 0]
        context = any_of(plan.context for plan in plans)
        initial = facts.starts_true(goal)
        context = substitute(context, first_cycle) if initial else context
        sensed = len(plans) == 1 and any(name in facts.percepts for name in references(context))
        if plans and (context == 0 or sensed):
            when = "in cycle 1" if initial else "once"
            chance = "is" if context == 0 else "can be"
            title = f"{goal} is added only {when}, when this context {chance} false"
            title += ": the event is then dropped, and the plan never runs"
            hint = f"to wait for the context, write `Whenever {goal} and ... then -{goal} ...`"
            yield warning("missed-event", title, plans[0].span, hint, goal)


def _first_cycle(facts: Facts) -> dict[str, Expr]:
    """The values that are certain when the first plans are chosen."""
    program = facts.program
    changed = set(facts.ruled)
    for plan in program.plans[:1]:
        for step in steps(plan.body) if plan.number == 0 else ():
            changed.update(step.effect.members if isinstance(step.effect, Write) else ())
    starts = {counter.name: counter.start for counter in program.counters}
    starts |= {name: facts.beliefs[name].start for name in facts.notes}
    for name, percept in facts.percepts.items():
        triples = [
            case.off or case.on if facts.may_start_true(name) else case.on for case in percept.cases
        ]
        if triples and all(triple.shortest > 1 for triple in triples):
            starts[name] = facts.beliefs[name].start
        elif (
            triples
            and not facts.may_start_true(name)
            and all(_is_sure(facts, c) for c in percept.cases)
        ):
            starts[name] = ((1, ONE),)
    return {
        name: start[0][0]
        for name, start in starts.items()
        if len(start) == 1 and name not in changed
    }


def _is_sure(facts: Facts, case: PerceptCase) -> bool:
    return case.on.longest == 1 and facts.chance(case.on) == 1


def events_never_raised(facts: Facts) -> Iterator[Trap]:
    possible = _possible_beliefs(facts)
    for plan in facts.program.plans:
        if plan.trigger is None or plan.trigger.added or plan.context == 0:
            continue
        belief = plan.trigger.belief
        if belief not in possible or facts.stays_true(belief):
            yield never_removed(facts, plan)


def never_removed(facts: Facts, plan: Plan) -> Trap:
    assert plan.trigger
    belief = plan.trigger.belief
    title = f"this plan never runs: it waits for {belief} to go from true to false"
    title += ", and being false from the start is no event" * (not facts.starts_true(belief))
    hint = f"to run while it is false, write `Whenever ~{belief} then`"
    return warning("no-event", title, plan.span, hint, belief)


def _possible_beliefs(facts: Facts) -> set[str]:
    """At least every belief that can ever hold: each cause waits for one belief that it needs."""
    waiting: dict[str, list[str]] = {}

    def cause(needs: list[str], effects: Iterable[str]) -> None:
        need = next((name for name in needs if name in facts.beliefs), "")
        waiting.setdefault(need, []).extend(effects)

    cause(
        [],
        (
            b.name
            for b in facts.program.beliefs
            if facts.may_start_true(b.name) or b.kind == "forecast"
        ),
    )
    for name, percept in facts.percepts.items():
        for condition in [case.conditions for case in percept.cases] or [1]:
            cause(required(condition), [name])
    for rule in facts.rules:
        cause(required(rule.condition), facts.brings_about(rule))
    for plan in facts.program.plans:
        cause([plan.trigger.belief] if plan.trigger else [], facts.brings_about(plan))
    possible = [""]
    for name in possible:
        possible += waiting.pop(name, ())
    return set(possible)


def overlapping_fallbacks(facts: Facts) -> Iterator[Trap]:
    for plans in facts.triggered.values():
        specific = {plan.priority: plan for plan in plans if not isinstance(plan.context, int)}
        for plan in plans:
            if plan.context == 1 and (other := specific.get(plan.priority)):
                yield overlapping_fallback(plan, other)


def overlapping_fallback(plan: Plan, narrower: Plan) -> Trap:
    context = "no context" if plan.context == 1 else "a wider context"
    title = (
        f"this plan has {context}, so it can be chosen even when the plan on line "
        f"{narrower.span.line} applies, and the model is an MDP"
    )
    hint = f"to make it a fallback, write `priority {plan.priority - 1}` above it"
    return warning("overlapping-fallback", title, plan.span, hint, plan.name)


def shared_actions(facts: Facts) -> Iterator[Trap]:
    plans = facts.program.plans
    effects = ((plan.agent, step.effect) for plan in plans for step in steps(plan.body))
    stopped = {plan_name(e.plan, agent) for agent, e in effects if isinstance(e, Stop)}
    free = {plan.name: plan for plan in plans if _starts_freely(facts, plan)}
    for action, callers in facts.callers.items():
        agent = facts.program.team.owner(action) if facts.program.team else ""
        rivals = [free[name] for n in callers if (name := plan_name(n, agent)) in free]
        for first, second in pairwise(rivals if facts.longest(action) > 1 else ()):
            apart = first.trigger == second.trigger or set(first.resources) & set(second.resources)
            if not apart and not {first.name, second.name} <= stopped:
                title = (
                    f"{first.name} can be at {action} at the same time: "
                    "they then share one execution, which ends early for the later one"
                )
                hint = "give both plans `uses` and one resource, or declare a second action"
                yield warning("shared-action", title, callers[second.number].span, hint, action)


def _starts_freely(facts: Facts, plan: Plan) -> bool:
    """Whether it starts at the outset or by chance, whatever other plans are doing."""
    if plan.trigger is None or plan.context != 1:
        return plan.number == 0
    if percept := facts.percepts.get(plan.trigger.belief):
        return plan.trigger.added and all(case.conditions == 1 for case in percept.cases)
    return plan.trigger.added and facts.starts_true(plan.trigger.belief)
