"""Beliefs and counters that do not take the values that their author expects."""

from collections.abc import Iterator

from lisac.analysis.lint.facts import Facts, Trap, tests_in, warning
from lisac.analysis.lint.source_percepts import overcounted, tallying_rules
from lisac.analysis.lint.watch import Suspicion, Watch, where
from lisac.front.program import Counter, Write, steps
from lisac.ir.expressions import (
    COMPARISONS,
    Expr,
    Op,
    Ref,
    any_of,
    both,
    either,
    equals,
    negate,
    op,
    references,
    substitute,
    total,
)
from lisac.lower.plans import under_way

_SWINGS = 3


def clamped_counters(watch: Watch) -> Iterator[Suspicion]:
    facts, comparisons = watch.facts, _comparisons(watch.facts)
    directions: dict[str, set[bool | None]] = {}
    for write in _writes(facts):
        for name in write.members if write.how == "add" else ():
            rises = write.amount > 0 if isinstance(write.amount, int) else None
            directions.setdefault(name, set()).add(rises)
    for counter in facts.program.counters:
        name, clamps = counter.name, watch.signal("clamped", counter.name)
        top = watch.after(equals(Ref(name), counter.high))
        for limit, inner, here in (counter.high, -1, top), (counter.low, 1, negate(top)):
            # A gauge that moves one way, to a limit that the program tests, is meant to stay there.
            is_gauge = directions.get(name) == {inner < 0}
            tests = comparisons.get(name, ())
            if not (
                is_gauge and any(_tells_apart(test, name, limit, limit + inner) for test in tests)
            ):
                yield where(_clamp(counter, limit, inner < 0), watch.flag(both(clamps, here)))


def _clamp(counter: Counter, limit: int, is_top: bool) -> Trap:
    side, guard = ("above", "<") if is_top else ("below", ">")
    title = f"a change would take {counter.name} {side} {limit}, so it is cut short"
    hint = f"widen its range, or change it only while `{counter.name} {guard} {limit}`"
    return warning("clamped", title, counter.span, hint, counter.name)


def _writes(facts: Facts) -> Iterator[Write]:
    yield from (rule.write for rule in facts.rules)
    for plan in facts.program.plans:
        yield from (step.effect for step in steps(plan.body) if isinstance(step.effect, Write))


def _comparisons(facts: Facts) -> dict[str, list[Expr]]:
    """For each counter, the comparisons in the program's own conditions that read nothing else."""
    pending = [rule.condition for rule in facts.rules]
    pending += [case.conditions for percept in facts.program.percepts for case in percept.cases]
    for plan in facts.program.plans:
        pending += [plan.context, *(condition for condition, _ in tests_in(plan.body))]
    found: dict[str, list[Expr]] = {}
    for expr in pending:
        if isinstance(expr, Op) and expr.operator not in COMPARISONS:
            pending += expr.operands
        elif len(names := set(references(expr))) == 1:
            found.setdefault(names.pop(), []).append(expr)
    return found


def _tells_apart(test: Expr, name: str, one: int, other: int) -> bool:
    return substitute(test, {name: one}) != substitute(test, {name: other})


def contested_notes(watch: Watch) -> Iterator[Suspicion]:
    hint = "give the plans `uses` and one resource, or let one plan alone write it"
    for plan in reversed(watch.facts.program.plans):
        for step in steps(plan.body):
            for note in step.effect.members if isinstance(step.effect, Write) else ():
                title = f"two steps add and remove {note} in the same cycle, and this one wins"
                title += " only because it comes later in the file"
                contested = both(watch.signal("contested", note), under_way(plan, step))
                if contested != 0:
                    trap = warning("contested-note", title, step.span, hint, note)
                    yield where(trap, watch.flag(contested))


def overcounting(watch: Watch) -> Iterator[Suspicion]:
    facts = watch.facts
    for rule in tallying_rules(facts):
        kinds = {getattr(facts.beliefs.get(n), "kind", None) for n in references(rule.condition)}
        if kinds <= {"percept", "note", "defined"}:
            lasts = both(watch.before(rule.condition), watch.after(rule.condition))
            yield where(overcounted(rule), watch.flag(lasts))


def oscillating_forecasts(watch: Watch) -> Iterator[Suspicion]:
    facts = watch.facts

    def changes(belief: str) -> Expr:
        return op("!=", Ref(belief), watch.after(Ref(belief)))

    uncertain = (name for ends in facts.feedbacks.values() if len(ends) > 1 for name in ends)
    news = either(*map(changes, facts.percepts), *(watch.after(Ref(name)) for name in uncertain))
    for name in (forecast.name for forecast in facts.program.forecasts):

        def count(so_far: Expr, name: str = name) -> Expr:
            return op("if", news, 0, op("min", total([so_far, changes(name)]), _SWINGS))

        title = f"{name} swings back and forth on the agent's own reactions, with no news between"
        hint = (
            "latch the reaction in a note, or undo it on a second forecast with a wider threshold"
        )
        trap = warning("oscillating-forecast", title, facts.beliefs[name].span, hint, name)
        yield where(trap, watch.state(equals(watch.variable(count, _SWINGS), _SWINGS)))


def evidence(watch: Watch, trap: Trap) -> Iterator[Suspicion]:
    """Where it happens, for the traps that only the source can tell from what was meant."""
    subject = Ref(trap.about)
    if trap.code == "rare-percept":
        yield where(trap, watch.flag(both(subject, negate(watch.after(subject)))))
    elif trap.code == "stuck-percept":
        cases = watch.facts.percepts[trap.about].cases
        unfounded = both(subject, negate(any_of(case.conditions for case in cases)))
        yield where(trap, watch.state(unfounded))
    elif trap.code == "ignored-failure":
        failures = (
            both(
                under_way(plan, step),
                watch.after(subject) if trap.about else watch.signal("timed out", plan.name),
            )
            for plan in watch.facts.program.plans
            for step in steps(plan.body)
            if step.span == trap.span
        )
        yield where(trap, watch.flag(any_of(failures)))
