"""Stage 6: which plans start, and which give way to them."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import groupby
from typing import Literal, TypeAlias

from lisac.front.program import Plan
from lisac.ir.expressions import Expr, any_of, both, either, equals, negate, op, total
from lisac.ir.nodes import AGENT, Case, Choose, Draw
from lisac.ir.quantities import ZERO
from lisac.lower.code import Code, View
from lisac.lower.plans import Progress

Select: TypeAlias = Literal["first", "uniform"]


def by_priority(plans: Sequence[Plan]) -> Iterator[list[Plan]]:
    """The plans of each priority, highest first, in file order."""
    ranked = sorted(plans, key=lambda plan: -plan.priority)
    return (list(level) for _, level in groupby(ranked, key=lambda plan: plan.priority))


def candidates(
    code: Code, plans: Sequence[Plan], raised: Expr, view: View, event: str | None
) -> dict[str, Expr]:
    """When each of one event's plans could be the one to start."""
    applicable: dict[str, Expr] = {}
    outranked: Expr = 0
    for level in by_priority(plans):
        outranked = code.let(f"{event} outranked", outranked)
        for plan in level:
            holds = both(raised, code.evaluate(plan.context, view, raised), negate(outranked))
            applicable[plan.name] = code.let(f"{plan.name} applies", holds)
        outranked = either(outranked, *(applicable[plan.name] for plan in level))
    busy = any_of(both(applies, op("!=", view(name), 0)) for name, applies in applicable.items())
    if event:
        code.signal("dropped", event, both(raised, negate(outranked)), "no plan applies")
        code.signal("dropped", event, busy, "its plan is still running")
    if len(plans) == 1:
        return {name: both(it, equals(view(name), 0)) for name, it in applicable.items()}
    free = negate(code.let(f"{event} busy", busy))
    return {name: both(applies, free) for name, applies in applicable.items()}


def choose(
    code: Code, event: str, rivals: Mapping[str, Expr], select: Select | None
) -> dict[str, Expr]:
    """When each of the rivals, which can be candidates together, is the one chosen."""
    rivals = {name: code.let(f"{name} can start", can) for name, can in rivals.items()}
    name = code.fresh(f"{event} choice")
    if select is None:
        enabled = (negate(any_of(rivals.values())), *rivals.values())
        choice = code.outcome(Choose(name, event, AGENT, ("none", *rivals), enabled))
        return {plan: equals(choice, position) for position, plan in enumerate(rivals, 1)}
    rank: Expr = 0
    if select == "uniform":
        count = code.let(f"{event} candidates", total(rivals.values()))
        rank = draw_rank(code, name, event, count, len(rivals))
    chosen = {}
    ahead: Expr = 0
    for plan, can in rivals.items():
        ahead = code.let(f"{plan} rank", ahead)
        chosen[plan] = both(can, equals(ahead, rank))
        ahead = total([ahead, can])
    return chosen


def start(
    code: Code, plans: Sequence[Plan], chosen: Mapping[str, Expr], progress: Mapping[str, Progress]
) -> Iterator[tuple[Plan, Expr, Expr, Expr]]:
    """Each plan with its new index, whether it starts, and whether it lost its resources."""
    held: dict[str, list[Expr]] = {}
    taken: dict[str, list[Expr]] = {}

    def claimed(claims: dict[str, list[Expr]], role: str, plan: Plan) -> dict[str, Expr]:
        for resource in plan.resources:
            claims[resource] = [code.let(f"{resource} {role}", any_of(claims.get(resource, ())))]
        return {resource: claims[resource][0] for resource in plan.resources}

    def claim(claims: dict[str, list[Expr]], plan: Plan, when: Expr) -> None:
        for resource in plan.resources:
            claims.setdefault(resource, []).append(when)

    for level in by_priority(plans):
        ousted = {plan.name: any_of(claimed(taken, "taken", plan).values()) for plan in level}
        for plan in level:
            running = op("!=", progress[plan.name].index, 0)
            claim(held, plan, both(running, negate(ousted[plan.name])))
            code.signal("preempted", plan.name, both(running, ousted[plan.name]))
        for plan in level:
            is_held = claimed(held, "held", plan)
            wanted, blocked = chosen.get(plan.name, 0), any_of(is_held.values())
            starts = code.let(f"{plan.name} starts", both(wanted, negate(blocked)))
            route = progress[plan.name].route
            first = route.checked(route.first, starts)
            claim(taken, plan, starts)
            for resource in plan.resources:
                # Naming its own earlier claims only once keeps the expanded formula linear.
                others = (negate(it) for other, it in is_held.items() if other != resource)
                held[resource].append(both(wanted, op("!=", first, 0), *others))
            if plan.trigger:
                code.signal("refused", plan.name, both(wanted, blocked))
            code.signal("started", plan.name, starts)
            code.signal("finished", plan.name, both(starts, equals(first, 0)))
            kept = op("if", ousted[plan.name], 0, progress[plan.name].index)
            index = code.let(f"{plan.name} now", op("if", starts, first, kept))
            yield plan, index, starts, ousted[plan.name]


def draw_rank(code: Code, name: str, subject: str, count: Expr, most: int) -> Expr:
    """One of `count` candidates, uniformly and counted from 0. With none it is 0."""
    cases = tuple(
        Case(1, (Fraction(1, n),) * n + (ZERO,) * (most - n), (0 if n == 1 else n, n))
        for n in range(1, most + 1)
    )
    outcomes = tuple(f"candidate {n}" for n in range(1, most + 1))
    return code.outcome(Draw(name, subject, AGENT, outcomes, cases, count))
