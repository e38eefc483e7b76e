"""Stage 6: which plans start, and which give way to them."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import groupby
from math import isqrt

from lisac.front.program import Plan
from lisac.ir.expressions import Expr, any_of, both, either, equals, negate, op, total
from lisac.ir.intervals import Interval
from lisac.ir.nodes import AGENT, Case, Choose, Draw
from lisac.ir.quantities import ONE, ZERO, Clock, calculate
from lisac.lower import Select
from lisac.lower.code import Code, View
from lisac.lower.overlap import overlapping
from lisac.lower.plans import Progress
from lisac.lower.resources import FEW, Claim, first_of, verdicts


def by_priority(plans: Sequence[Plan]) -> Iterator[list[Plan]]:
    """The plans of each priority, highest first, in file order."""
    ranked = sorted(plans, key=lambda plan: -plan.priority)
    return (list(level) for _, level in groupby(ranked, key=lambda plan: plan.priority))


def rivals(plans: Sequence[Plan], ranges: Mapping[str, Interval]) -> list[Plan]:
    """Those of one event's plans that can be applicable together with another, in file order."""
    found = (
        level[position]
        for level in by_priority(plans)
        if len(level) > 1
        for position in overlapping([plan.context for plan in level], ranges)
    )
    return sorted(found, key=lambda plan: plan.number)


def candidates(
    code: Code,
    plans: Sequence[Plan],
    raised: Expr,
    view: View,
    event: str | None,
    rivals: Sequence[Plan] = (),
) -> dict[str, Expr]:
    """When each of one event's plans could be the one to start."""
    levels = [
        {plan.name: both(raised, code.evaluate(plan.context, view, raised)) for plan in level}
        for level in by_priority(plans)
    ]
    wanted = [any_of(level.values()) for level in levels]
    applicable = {
        name: code.let(f"{name} applies", both(holds, leads))
        for level, leads in zip(levels, _none_before(code, f"{event} level", wanted), strict=True)
        for name, holds in level.items()
    }
    busy = {name: both(it, op("!=", view(name), 0)) for name, it in applicable.items()}
    if event:
        code.signal("dropped", event, both(raised, negate(any_of(wanted))), "no plan applies")
        code.signal("dropped", event, any_of(busy.values()), "its plan is still running")
    rival_runs = code.let(f"{event} busy", any_of(busy[plan.name] for plan in rivals))
    free = {plan.name: negate(rival_runs) for plan in rivals}
    return {
        name: both(it, free.get(name, equals(view(name), 0))) for name, it in applicable.items()
    }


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
    cans = list(rivals.values())
    if select == "uniform":
        cans = list(map(both, cans, _drawn(code, name, event, cans)))
    if len(cans) > FEW:
        winner = first_of(code, f"{event} winner", cans)
        cans = [equals(winner, at) for at in range(len(cans))]
    elif select == "first":
        cans = list(map(both, cans, _none_before(code, name, cans)))
    return dict(zip(rivals, cans, strict=True))


def start(
    code: Code, plans: Sequence[Plan], chosen: Mapping[str, Expr], progress: Mapping[str, Progress]
) -> Iterator[tuple[Plan, Expr, Expr, Expr]]:
    """Each plan with its new index, whether it starts, and whether it lost its resources."""
    running = {plan.name: op("!=", progress[plan.name].index, 0) for plan in plans}

    def claims(level: Sequence[Plan]) -> Iterator[Claim]:
        yield from (Claim(plan, False, running[plan.name]) for plan in level)
        for plan in level:
            has_step = op(">", progress[plan.name].route.first, 0)
            yield Claim(plan, True, chosen.get(plan.name, 0), has_step)

    levels = list(by_priority(plans))
    verdict = verdicts(code, [list(claims(level)) for level in levels])
    for level in levels:
        for plan in level:
            code.signal("preempted", plan.name, both(running[plan.name], verdict[plan.name, False]))
        for plan in level:
            ousted = verdict[plan.name, False]
            wanted, route = chosen.get(plan.name, 0), progress[plan.name].route
            starts = code.let(f"{plan.name} starts", verdict[plan.name, True])
            first = route.checked(route.first, starts)
            if plan.trigger:
                code.signal("refused", plan.name, both(wanted, negate(starts)))
            code.signal("started", plan.name, starts)
            code.signal("finished", plan.name, both(starts, equals(first, 0)))
            kept = op("if", ousted, 0, progress[plan.name].index)
            index = code.let(f"{plan.name} now", op("if", starts, first, kept))
            yield plan, index, starts, ousted


def draw_rank(code: Code, name: str, subject: str, count: Expr, most: int) -> Expr:
    """One of `count` candidates, uniformly and counted from 0. With none it is 0."""
    cases = tuple(
        Case(1, (Fraction(1, n),) * n + (ZERO,) * (most - n), (0 if n == 1 else n, n))
        for n in range(1, most + 1)
    )
    outcomes = tuple(f"candidate {n}" for n in range(1, most + 1))
    return code.outcome(Draw(name, subject, AGENT, outcomes, cases, count))


def _none_before(code: Code, name: str, conditions: Sequence[Expr]) -> list[Expr]:
    """For each of the conditions, whether all those before it fail."""
    if len(conditions) > FEW:
        first = first_of(code, f"{name} first", conditions)
        return [op(">=", first, at) for at in range(len(conditions))]
    earlier: list[Expr] = [0]
    for condition in conditions[:-1]:
        earlier.append(code.let(f"{name} passed", either(earlier[-1], condition)))
    return list(map(negate, earlier))


def _drawn(code: Code, name: str, event: str, cans: Sequence[Expr]) -> list[Expr]:
    """For each rival, whether a uniform draw among those that can start falls on it if it can."""
    width = len(cans) if len(cans) <= FEW else isqrt(len(cans)) + 1
    rows = [cans[at : at + width] for at in range(0, len(cans), width)]
    counts = [code.let(f"{event} candidates", total(row)) for row in rows]
    count = code.let(f"{event} candidates", total(counts))
    rank = _draw_in_rows(code, name, event, count, width, len(rows))
    turns = []
    for at, row in enumerate(rows):
        left = code.let(f"{event} rank", op("-", rank, total(counts[:at])))
        ahead: Expr = 0
        for can in row:
            ahead = code.let(f"{event} candidates ahead", ahead)
            turns.append(equals(ahead, left))
            ahead = total([ahead, can])
    return turns


def _draw_in_rows(code: Code, name: str, subject: str, count: Expr, width: int, rows: int) -> Expr:
    """As `draw_rank`, but a row and then a place in it, so that the weights are few."""
    if rows == 1:
        return draw_rank(code, name, subject, count, width)
    cases = [Case(1, (ONE,) + (ZERO,) * (rows - 1), (0, width))]
    whole = calculate("/", Fraction(width), Clock())
    for full in range(1, rows):
        rest = calculate("/", calculate("-", Clock(), Fraction(full * width)), Clock())
        weights = (whole,) * full + (rest,) + (ZERO,) * (rows - full - 1)
        cases.append(Case(1, weights, (full * width + 1, (full + 1) * width)))
    outcomes = tuple(f"row {n}" for n in range(1, rows + 1))
    row = code.outcome(Draw(f"{name} row", subject, AGENT, outcomes, tuple(cases), count))
    passed = op("*", row, width)
    in_row = code.let(f"{name} row length", op("max", op("min", op("-", count, passed), width), 0))
    return code.let(f"{name} rank", total([passed, draw_rank(code, name, subject, in_row, width)]))
