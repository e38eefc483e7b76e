"""Seeing and belief maintenance: docs/observation.md."""

from tests.team_reference import structure as s
from tests.team_reference.messages import infer
from tests.team_reference.reading import Observer, Thinker, claimed
from tests.team_reference.roster import constant
from tests.team_reference.state import put


def observed(team, agent):
    """The sentences of the agent that observation can change."""
    doings = [(agent, each.task) for each in agent[s.Makes]]
    doings += [(team.agents[each.doer], each.task) for each in agent[s.Watches] if not each.teammate]
    seen = {fact.name for each in agent[s.Sees] if not each.teammate for fact in each.facts}
    made = {
        claim.name
        for doer, task in doings
        for each in doer[s.Makes]
        if each.task == task
        for claim in each.claims
    }
    return seen | made | set(team.dynamic)


def ignores(agent, evidence):
    return any(each.evidence == evidence and constant(each.condition) for each in agent[s.Ignores])


def observe(cycle):
    """Steps 2 and 3."""
    team = cycle.team
    effects = {deed: _effects(cycle, team.agents[deed[0]], deed[1]) for deed in sorted(cycle.ended)}
    sights = {agent.name: _look(cycle, agent, effects) for agent in team.members}
    for agent in team.members:
        for doer, _, claims in cycle.deeds[agent.name]:
            if doer == agent.name or not ignores(agent, "effects"):
                for claim in claims:
                    cycle.fired("an effect is inferred")
                    infer(cycle, agent, claim.name, claimed(claim))
    for agent in team.members:
        for sentence, value in sights[agent.name]:
            cycle.fired("a fact is seen")
            if sentence in team.counters:
                cycle.learn(agent, sentence, value)
            else:
                infer(cycle, agent, sentence, s.BELIEVES if value else s.DISBELIEVES)
        _forget(cycle, agent)


def _effects(cycle, doer, task):
    read = Thinker(cycle, doer, pays=False)
    entries = [each for each in doer[s.Makes] if each.task == task and read(each.condition)]
    return [claim for each in entries for claim in each.claims]


def _look(cycle, agent, effects):
    """Notes the actions that the agent does or sees, and gives the values that it sees."""
    team, read = cycle.team, Observer(cycle.team, cycle.now, agent, cycle.old)
    watched = {(e.doer, e.task) for e in agent[s.Watches] if not e.teammate and read(e.condition)}
    cycle.deeds[agent.name] = [
        (*deed, claims) for deed, claims in effects.items() if deed in watched or deed[0] == agent.name
    ]
    return [
        (fact.name, read.read(team.source(fact.name), fact.name, isinstance(fact, s.Counter)))
        for each in agent[s.Sees]
        if not each.teammate and not ignores(agent, "facts") and read(each.condition)
        for fact in each.facts
    ]


def _forget(cycle, agent):
    mind = cycle.now[agent.name]
    for key in [key for key, age in mind.ages.items() if age > cycle.team[s.Ages][0].cycles]:
        if key in cycle.team.dynamic.values():
            cycle.fired("a dynamic fact is forgotten")
            for sentence in key:
                if sentence in cycle.team.counters:
                    mind.unknown[sentence] = True
                elif sentence not in agent.sourced:
                    cycle.revise(agent, sentence, s.NO_IDEA)
        del mind.ages[key]


def change_views(cycle, agent):
    """Step 5."""
    read, deeds = Thinker(cycle, agent, pays=False), cycle.deeds[agent.name]

    def is_believed(entry):
        counters = [n.name for n in s.walk(entry.condition) if isinstance(n, s.Counter)]
        return entry.teammate and all(map(read.knows, counters)) and read(entry.condition)

    def shown(evidence, doer, task, effects):
        claims = cycle.team.agents[doer].needs(task) if evidence == "preconditions" else effects
        return [] if ignores(agent, evidence) else claims

    def take(teammate, claim, *third):
        read.mind.views[teammate, *third, claim.name] = claimed(claim)
        if not third:
            cycle.notice(agent, teammate, claim.name)

    trusts = not ignores(agent, "teammates")
    watchers = [each for each in agent[s.Watches] if trusts and is_believed(each)]
    seers = [each for each in agent[s.Sees] if trusts and is_believed(each)]
    for evidence in ("preconditions", "effects"):
        for deed in deeds:
            for claim in shown(evidence, *deed) if deed[0] != agent.name else ():
                cycle.fired("a seen action changes a view")
                take(deed[0], claim)
    for evidence in ("preconditions", "effects"):
        for deed in deeds:
            for each in watchers:
                if (agent.name if each.doer == "me" else each.doer, each.task) == deed[:2]:
                    for claim in shown(evidence, *deed):
                        cycle.fired("a teammate is believed to see an action")
                        take(each.teammate, claim, deed[0])
                        if evidence == "effects":
                            take(each.teammate, claim)
    for each in seers:
        for fact in each.facts:
            cycle.fired("a teammate is believed to see a fact")
            held = s.BELIEVES if isinstance(fact, s.Counter) else read.value(fact.name)
            put(read.mind.views, (each.teammate, fact.name), held)
            cycle.notice(agent, each.teammate, fact.name)
