"""The information flow: who needs each fact and when, and who can provide it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from lisac.front.program import Act, Do, Repeat, Step, Wait, When, Write, doing_name
from lisac.front.teams.attitudes import Attitudes
from lisac.front.teams.cooperation import Cooperation
from lisac.front.teams.facts import Fact, Facts
from lisac.front.teams.messages import Topic
from lisac.front.teams.performatives import Performatives
from lisac.front.teams.program import changes_of, live, reading, salience_name
from lisac.front.teams.sight import Sight
from lisac.front.teams.team import Team
from lisac.ir.expressions import (
    Expr,
    Op,
    Ref,
    all_of,
    both,
    either,
    equals,
    has_guard,
    negate,
    op,
    references,
    substitute,
)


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
    doubtful |= set(map(salience_name, doubtful))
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
    tested = (c for c in conjuncts if c != reading(c))  # Or a member would search for nothing.
    return all_of(c for c in tested if names.isdisjoint(references(c)) and not has_guard(c))


def _tests(team: Team) -> Iterator[tuple[Expr, Expr]]:
    """Each condition that a member decides by, after when it does so."""
    hidden = {belief.name for belief in team.beliefs.values() if belief.hidden}
    hidden |= {counter.name for counter in team.counters.values() if counter.hidden}
    for rule in (rule for target in team.program.rules for rule in target):
        if rule.write.members[0] not in hidden:
            yield 1, both(rule.condition, reading(rule.write.index, rule.write.amount))
    yield from ((1, objection) for objection in team[Cooperation].objections)
    questions = _questions(team)
    for plan in (*team.program.plans, *team.plans):
        context = plan.context
        if trigger := plan.trigger:
            held = Ref(trigger.belief)
            context = both(held if trigger.added else negate(held), context)
        yield equals(Ref(plan.name), 0), context
        is_running = op("!=", Ref(plan.name), 0)
        for item in live(plan):
            yield is_running, reading(*_read_at_once(item, questions))
            if isinstance(item, Step):
                yield from _step_tests(equals(Ref(plan.name), item.number), item, team)


def _step_tests(here: Expr, step: Step, team: Team) -> Iterator[tuple[Expr, Expr]]:
    """What is needed only while the step is under way."""
    sight = team[Sight]
    for procedure in step.procedures:
        yield Ref(doing_name(procedure)), sight.precondition(procedure)
    match step.effect:
        case Wait(until):
            yield here, until
        case Do(action):
            doing, claims = Ref(doing_name(action)), sight.claims.get(action, ())
            yield doing, sight.precondition(action)
            yield doing, reading(*(claim.when for claim in claims))
        case Act(turn, _, until):
            for meant, condition in turn.awaits:
                yield both(here, negate(until)), both(meant, substitute(condition, team.aliases))


def _read_at_once(item: Step | When | Repeat, questions: dict[str, set[str]]) -> Iterator[Expr]:
    """What the plan reads in passing, with no wait for an answer."""
    match item:
        case Repeat(_, until):
            yield until
        case When(condition, then):
            effects = [step.effect for step in then if isinstance(step, Step)]
            if effects != [Wait(negate(condition))]:  # Then the wait speaks for it.
                yield condition
        case Step(_, Write(_, index, _, amount)):
            yield from (index, amount)
        case Step(_, Act(turn)):
            awaited = {name for _, condition in turn.awaits for name in references(condition)}
            for option in turn.options:
                exprs = [option.when, *(term.value for term in turn.terms)]
                exprs += [part for _, value, when in option.changes for part in (value, when)]
                left_out = awaited | questions.get(option.message, set())
                yield from (Ref(n) for e in exprs for n in references(e) if n not in left_out)


def _questions(team: Team) -> dict[str, set[str]]:
    """For each question, what shows whether the asker knows the answer. To read that is no need."""
    facts = team[Facts]
    return {
        said.name: set(references(facts.knows(facts.held(said.sender, fact))))
        for said in team.messages
        if (fact := facts.of.get(said.topic))
        and team[Performatives].is_a(said.performative, "request")
    }


def _sources(team: Team) -> Iterator[tuple[str, Topic, int | None]]:
    """Who can learn what without being told. None stands for any value."""
    facts, sight = team[Facts], team[Sight]
    yield from ((member, t, None) for member, observer, t in sight.facts if member == observer)
    run = {step.effect.action for step in team.live_steps() if isinstance(step.effect, Do)}
    effects = {a: [c for c in cs if c.is_effect] for a, cs in sight.claims.items() if a in run}
    for action, claims in effects.items():
        yield from ((sight.doers[action], claim.topic, claim.truth) for claim in claims)
    for member, observer, action in sight.deeds:
        if member == observer and sight.heeds(member, "effects"):
            made = (claim for claim in effects.get(action, ()) if claim.truth is not None)
            yield from ((member, claim.topic, claim.truth) for claim in made)
    written, taken = _written(team), _taken(team)
    for topic, fact in facts.of.items():
        for member in team.members.spans:
            own = facts.copy(member, topic, fact.span)
            has_source = own.kind != "note" and not facts.is_copy(own)
            if has_source or own.name in written or team[Attitudes].minds.certainty(own) & taken:
                yield member, topic, None


def _written(team: Team) -> set[str]:
    """What a rule or a step writes, and the roles that are bound."""
    writes = [rule.write for rules in team.program.rules for rule in rules if rule.condition != 0]
    writes += [step.effect for step in team.live_steps() if isinstance(step.effect, Write)]
    changed = {change.name for step in team.live_steps() for change in changes_of(step)}
    return {name for write in writes for name in write.members} | changed & team.counters.keys()


def _taken(team: Team) -> set[tuple[str, Expr]]:
    """Each name with a value that it can have at the start, or that a team's step gives it."""
    starts = {name: it.start for name, it in (team.beliefs | team.counters).items()}
    taken = {(c.name, c.value) for step in team.live_steps() for c in changes_of(step)}
    return taken | {(name, value) for name, start in starts.items() for value, _ in start}
