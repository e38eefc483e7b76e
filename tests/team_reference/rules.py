"""Changes by steps and rules, and the order in which rules settle."""

from graphlib import TopologicalSorter

from tests.team_reference import sight
from tests.team_reference import structure as s
from tests.team_reference.flow import sentences
from tests.team_reference.reading import Observer, Thinker
from tests.team_reference.state import put


def change(cycle, read, effect):
    """Does what a note, counter or attitude step says."""
    agent = read.agent
    match effect:
        case s.Revise(_, s.Counter(name)):
            read.mind.unknown[name] = True
        case s.Add(about) | s.Revise(_, about):
            note, attitude = read.name(about.name), getattr(effect, "attitude", s.BELIEVES)
            cycle.revise(agent, note, attitude)
            if attitude:
                cycle.store(agent, note)
        case s.Remove(belief):
            if read.mind.attitudes.get(note := read.name(belief.name)) == s.BELIEVES:
                cycle.revise(agent, note, s.NO_IDEA)
        case s.Adjust(sign, counter, amount):
            cycle.assign(agent, counter.name, read(s.Op(counter, sign, amount)))
        case s.Assign(counter, amount):
            cycle.assign(agent, counter.name, read(amount))


def _target(rule):
    effect = rule.effect
    return getattr(effect, "belief", None) or getattr(effect, "counter", effect)


def ordered(team):
    """The rules of each target in an order that suits them: before observation, and after it."""
    groups, reads = {}, {}
    for agent in team.agents.values():
        for rule in agent[s.Rule]:
            key = (agent.name, _target(rule).name)
            groups.setdefault(key, []).append(rule)
            if isinstance(key[1], s.Name):  # Whatever reads a member reads the whole array.
                reads |= {(agent.name, name): {key} for name in s.spellings(key[1])}
            read = sentences([rule.condition, getattr(rule.effect, "amount", None)])
            stances = (n for n in s.walk(rule.condition) if isinstance(n, s.Stance))
            read |= {f"knows {each.about.name}" for each in stances if not each.teammate}
            reads.setdefault(key, set()).update((agent.name, name) for name in read)
    late = {(agent.name, name) for agent in team.members for name in sight.observed(team, agent)}
    before, after = [], []
    for key in TopologicalSorter(
        {key: sorted(reads[key] - {key}, key=str) for key in reads}
    ).static_order():
        if is_late := reads.get(key, set()) & late:
            late.add(key)
        if key in groups:
            (after if is_late else before).append((team.agents[key[0]], key[1], groups[key]))
    return before, after


def settle(cycle, groups):
    for agent, target, rules in groups:
        if agent is cycle.team.world:
            read = Observer(cycle.team, cycle.now, agent, cycle.old)
        else:
            read = Thinker(cycle, agent)
        effects = [rule.effect for rule in rules if read(rule.condition)]
        if target in agent.defined:
            put(read.mind.attitudes, target, s.BELIEVES if effects else s.NO_IDEA)
            if effects and target not in cycle.old[agent.name].attitudes and agent[s.Memory]:
                cycle.earn(agent, "inferences")
        elif target in cycle.team.counters:
            _count(cycle, read, target, effects)
        elif effects:
            _note(cycle, read, read.name(target), effects)


def _count(cycle, read, counter, effects):
    bounds, value = cycle.team.bounds(read.agent, counter), read.value(counter)
    for effect in effects:
        amount = read(effect.amount)
        value = amount if isinstance(effect, s.Assign) else read(s.Op(value, effect.sign, amount))
        value = min(max(value, bounds.low), bounds.high)
    cycle.assign(read.agent, counter, value)


def _note(cycle, read, note, effects):
    was_usable = Thinker(cycle, read.agent, pays=False)(s.Belief(note))
    for effect in effects:
        if isinstance(effect, s.Add):
            cycle.revise(read.agent, note, s.BELIEVES)
        else:
            change(cycle, read, effect)
    if isinstance(effects[-1], s.Add) and not was_usable and read.agent[s.Memory]:
        cycle.store(read.agent, note)
        cycle.earn(read.agent, "inferences")
