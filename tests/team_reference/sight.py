"""Seeing and belief maintenance: docs/observation.md."""

from tests.team_reference import structure as s
from tests.team_reference.messages import infer
from tests.team_reference.reading import Knower, Observer, claimed
from tests.team_reference.roster import constant


def observed(team, agent):
    """The sentences of the agent that observation can change, or its knowledge of them."""
    made = {claim.name for _, _, claims in inferable(team, agent) for claim in claims}
    forgotten = {f"knows {n}" if n in team.counters else n for n in team.dynamic}
    return visible(agent) | made | forgotten - agent.sourced


def _real(agent, kind, evidence):
    entries = [] if ignores(agent, evidence) else agent[kind]
    return [each for each in entries if not each.teammate and constant(each.condition) is not False]


def visible(agent):
    return {fact.name for each in _real(agent, s.Sees, "facts") for fact in each.facts}


def inferable(team, agent):
    """Each action whose effects the agent takes on, after its doer and before those effects."""
    deeds = [(agent, task) for task in agent.actions]
    deeds += [(team.agents[each.doer], each.task) for each in _real(agent, s.Watches, "effects")]
    return [(doer, task, e.claims) for doer, task in deeds for e in doer[s.Makes] if e.task == task]


def ignores(agent, evidence):
    return any(each.evidence == evidence and constant(each.condition) for each in agent[s.Ignores])


def observe(cycle):
    """Steps 2 and 3."""
    team = cycle.team
    effects = {deed: _effects(cycle, team.agents[deed[0]], deed[1]) for deed in sorted(cycle.ended)}
    sights = {agent.name: _look(cycle, agent, effects) for agent in team.members}
    for agent in team.members:
        heeds = not ignores(agent, "effects")
        deeds = [deed for deed in cycle.deeds[agent.name] if heeds or deed[0] == agent.name]
        watched = [(each.doer, each.task) for each in agent[s.Watches] if not each.teammate]
        deeds.sort(key=lambda deed: watched.index(deed[:2]) if deed[0] != agent.name else -1)
        claims = [claim for deed in deeds for claim in deed[2]]
        true = {claim.name for claim in claims if claimed(claim) == s.BELIEVES}
        for claim in (it for it in claims if claimed(it) == s.BELIEVES or it.name not in true):
            cycle.fired("an effect is inferred")
            infer(cycle, agent, claim.name, claimed(claim))
    values = {name: [_value(cycle, fact) for fact in facts] for name, facts in sights.items()}
    for agent in team.members:
        for sentence, value in values[agent.name]:
            cycle.fired("a fact is seen")
            if sentence in team.counters:
                cycle.learn(agent, sentence, value)
            else:
                infer(cycle, agent, sentence, s.BELIEVES if value else s.DISBELIEVES)
        _forget(cycle, agent)


def _effects(cycle, doer, task):
    read = Knower(cycle, doer)
    entries = [each for each in doer[s.Makes] if each.task == task and read(each.condition)]
    return [claim for each in entries for claim in each.claims]


def _look(cycle, agent, effects):
    """Notes the actions that the agent does or sees, and gives the facts that it sees."""
    read = Observer(cycle.team, cycle.now, agent, cycle.old)
    watched = {(e.doer, e.task) for e in agent[s.Watches] if not e.teammate and read(e.condition)}
    cycle.deeds[agent.name] = [
        (*deed, claims)
        for deed, claims in effects.items()
        if deed in watched or deed[0] == agent.name
    ]
    return [
        fact
        for each in agent[s.Sees]
        if not each.teammate and not ignores(agent, "facts") and read(each.condition)
        for fact in each.facts
    ]


def _value(cycle, fact):
    source = cycle.team.source(fact.name)
    read = Observer(cycle.team, cycle.now, source)
    return fact.name, read.read(source, fact.name, isinstance(fact, s.Counter))


def renew(cycle, agent):
    """Restarts the age of each dynamic fact that is unknown, or that this cycle has renewed."""
    read, before = Knower(cycle, agent), cycle.old[agent.name]
    for fact in cycle.team.dynamic.values():
        is_fresh = any((agent.name, each) in cycle.renewed for each in fact)
        if is_fresh or read.mind.held(fact) != before.held(fact) or not all(map(read.knows, fact)):
            read.mind.ages[fact] = 0


def _forget(cycle, agent):
    renew(cycle, agent)
    mind = cycle.now[agent.name]
    for key in [key for key, age in mind.ages.items() if age > cycle.team[s.Ages][0].cycles]:
        del mind.ages[key]
        if key in cycle.team.dynamic.values() and key[0] not in agent.sourced:
            cycle.fired("a dynamic fact is forgotten")
            mind.ages[key] = 0
            for sentence in key:
                if sentence in cycle.team.counters:
                    mind.unknown[sentence] = True
                else:
                    cycle.revise(agent, sentence, s.NO_IDEA)


def change_views(cycle, agent):
    """Step 5."""
    read = Knower(cycle, agent)

    def is_believed(entry):
        valued = {id(n.about) for n in s.walk(entry.condition) if isinstance(n, s.Stance)}
        counters = (n for n in s.walk(entry.condition) if isinstance(n, s.Counter))
        is_known = all(read.knows(each.name) for each in counters if id(each) not in valued)
        return (
            entry.teammate
            and not ignores(agent, "teammates")
            and is_known
            and read(entry.condition)
        )

    watchers = list(filter(is_believed, agent[s.Watches]))
    seers = list(filter(is_believed, agent[s.Sees]))
    for evidence, age in (("preconditions", 1), ("effects", 0)):
        if not ignores(agent, evidence):
            shown = _shown(cycle, agent, evidence, watchers)
            for path, claim in sorted(shown, key=lambda each: claimed(each[1])):
                read.mind.views[*path, claim.name] = claimed(claim)
                if len(path) == 1:
                    cycle.notice(agent, path[0], claim.name, age)
    for each in seers:
        for fact in each.facts:
            cycle.notice(agent, each.teammate, fact.name, 0)
            if isinstance(fact, s.Counter) or read.knows(fact.name):
                cycle.fired("a teammate is believed to see a fact")
                held = s.BELIEVES if isinstance(fact, s.Counter) else read.value(fact.name)
                read.mind.views[each.teammate, fact.name] = held


def _shown(cycle, agent, evidence, watchers):
    """The claims of this cycle's actions, each after the teammates who are taken to believe it."""
    for doer, task, effects in cycle.deeds[agent.name]:
        claims = effects if evidence == "effects" else cycle.team.agents[doer].needs(task)
        for claim in claims:
            if doer != agent.name:
                cycle.fired("a seen action changes a view")
                yield (doer,), claim
            for each in watchers:
                is_watched = (agent.name if each.doer == "me" else each.doer, each.task) == (
                    doer,
                    task,
                )
                if is_watched and not isinstance(claim, s.Counter):
                    cycle.fired("a teammate is believed to see an action")
                    yield (each.teammate, doer), claim
                    if evidence == "effects":
                        yield (each.teammate,), claim
