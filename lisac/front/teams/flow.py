"""The information flow: who needs each fact and when, and who can provide it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from lisac.front.program import (
    Block,
    Do,
    Plan,
    Program,
    Repeat,
    Step,
    Wait,
    Write,
    doing_name,
    steps,
)
from lisac.front.teams.facts import Fact, Facts
from lisac.front.teams.messages import Topic
from lisac.front.teams.sight import Sight
from lisac.front.teams.team import Team
from lisac.ir.expressions import Expr, Op, Ref, all_of, both, either, equals, negate, op, references


@dataclass
class Traffic:
    """Of one fact."""

    needers: dict[str, Expr] = field(default_factory=dict)
    """Each with when it needs the fact."""
    providers: dict[str, set[int]] = field(default_factory=dict)
    """Each with the truths that it can come to by itself."""


def derive(team: Team) -> dict[Fact, Traffic]:
    facts, order = team[Facts], team.members.spans
    flow = {fact: Traffic() for fact in facts.declared}
    if not flow:
        return flow
    holders = {
        name: (member, fact)
        for fact in flow
        for member in order
        for part in facts.mind(member, fact)
        for name in references(part)
    }
    doubtful = {name for name, (_, fact) in holders.items() if not fact.is_static}
    for active, condition in _tests(team):
        read = dict.fromkeys(holders[name] for name in references(condition) if name in holders)
        when = both(active, _apart_from(condition, doubtful)) if read else 0
        for member, fact in read if when != 0 else ():
            flow[fact].needers[member] = either(flow[fact].needers.get(member, 0), when)
    for member, topic, truth in _sources(team):
        if topic in facts.of:
            truths = flow[facts.of[topic]].providers.setdefault(member, set())
            truths.update((0, 1) if truth is None else (truth,))
    for traffic in flow.values():
        traffic.needers = {m: traffic.needers[m] for m in order if m in traffic.needers}
        traffic.providers = {m: traffic.providers[m] for m in order if m in traffic.providers}
    return flow


def _apart_from(condition: Expr, names: set[str]) -> Expr:
    """The conjuncts that can be decided without these names, and without a fault."""
    is_conjunction = isinstance(condition, Op) and condition.operator == "and"
    conjuncts = condition.operands if isinstance(condition, Op) and is_conjunction else [condition]
    return all_of(c for c in conjuncts if names.isdisjoint(references(c)) and not _can_fail(c))


def _can_fail(expr: Expr) -> bool:
    return isinstance(expr, Op) and (expr.operator == "guard" or any(map(_can_fail, expr.operands)))


def _tests(team: Team) -> Iterator[tuple[Expr, Expr]]:
    """Each condition that a member tests, after when it does so."""
    hidden = {belief.name for belief in team.beliefs.values() if belief.hidden}
    hidden |= {counter.name for counter in team.counters.values() if counter.hidden}
    for rule in (rule for target in team.program.rules for rule in target):
        if rule.write.members[0] not in hidden:
            yield 1, both(rule.condition, *_reading(rule.write.index, rule.write.amount))
    for plan in (*team.program.plans, *team.plans):
        context = plan.context
        if trigger := plan.trigger:
            held = Ref(trigger.belief)
            context = both(held if trigger.added else negate(held), context)
        yield equals(Ref(plan.name), 0), context
        if plan.context != 0 or plan.number == 0:
            yield from _body_tests(plan, plan.body, team[Sight])


def _body_tests(plan: Plan, block: Block, sight: Sight) -> Iterator[tuple[Expr, Expr]]:
    is_running = op("!=", Ref(plan.name), 0)
    for item in block:
        if isinstance(item, Step):
            here = equals(Ref(plan.name), item.number)
            match item.effect:
                case Wait(until):
                    yield here, until
                case Write(_, index, _, amount):
                    yield is_running, both(*_reading(index, amount))
                case Do(action):
                    yield Ref(doing_name(action)), sight.precondition(action)
        elif isinstance(item, Repeat):
            yield is_running, both(*_reading(item.until))
            yield from _body_tests(plan, item.body, sight)
        else:
            waits = [step.effect for step in item.then if isinstance(step, Step)]
            if waits != [Wait(negate(item.condition))]:  # Then the wait speaks for it.
                yield is_running, both(*_reading(item.condition))
            if item.condition != 0:
                yield from _body_tests(plan, item.then, sight)
            if item.condition != 1:
                yield from _body_tests(plan, item.otherwise, sight)


def _reading(*exprs: Expr) -> Iterator[Expr]:
    """Conditions that always hold, and read the same names."""
    return (equals(Ref(name), Ref(name)) for expr in exprs for name in references(expr))


def _sources(team: Team) -> Iterator[tuple[str, Topic, int | None]]:
    """Who can learn what without being told. None stands for any value."""
    facts, sight = team[Facts], team[Sight]
    yield from ((member, t, None) for member, observer, t in sight.facts if member == observer)
    for action, claims in sight.claims.items():
        yield from ((sight.doers[action], c.topic, c.truth) for c in claims if c.is_effect)
    for member, observer, action in sight.deeds:
        if member == observer and sight.heeds(member, "effects"):
            made = (c for c in sight.claims.get(action, ()) if c.is_effect and c.truth is not None)
            yield from ((member, claim.topic, claim.truth) for claim in made)
    written = _written(team.program)
    for topic, fact in facts.of.items():
        for member in team.members.spans:
            own = facts.copy(member, topic, fact.span)
            start = team.beliefs[own.name].start if topic.kind == "belief" else ()
            if own.name in written or any(truth for truth, _ in start) or not facts.is_copy(own):
                yield member, topic, None


def _written(program: Program) -> set[str]:
    effects = [step.effect for plan in program.plans for step in steps(plan.body)]
    writes = [rule.write for target in program.rules for rule in target]
    writes += [effect for effect in effects if isinstance(effect, Write)]
    return {name for write in writes for name in write.members}
