"""Who needs and provides each fact, and the messages that follow: docs/observation.md."""

from fractions import Fraction
from typing import NamedTuple

from tests.team_reference import structure as s
from tests.team_reference.messages import send
from tests.team_reference.reading import Thinker
from tests.team_reference.roster import Duty, Jump, constant
from tests.team_reference.sight import ignores
from tests.team_reference.state import Message


class Need(NamedTuple):
    reads: object
    """What is read."""
    guard: object = None
    """A condition whose conjuncts must hold, but for those that read a dynamic fact."""
    plan: int | None = None
    when: object = "always"
    """Or "idle", "running", a line of the plan, or "called" with the duty of a part."""


def sentences(node):
    """Those whose value a node reads of the member itself."""
    views = {id(n.about) for n in s.walk(node) if isinstance(n, s.Stance) and n.teammate}
    topics = {id(n.content) for n in s.walk(node) if isinstance(n, s.Gives | s.Owes)}
    return {
        name
        for n in s.walk(node)
        if isinstance(n, s.Belief | s.Denial | s.Counter) and id(n) not in views | topics
        for name in s.spellings(n.name)
    }


def _conjuncts(condition):
    if isinstance(condition, s.Op) and condition.operator == "and":
        return _conjuncts(condition.left) + _conjuncts(condition.right)
    return [condition]


def _indices(node):
    return [n.index for n in s.walk(node) if isinstance(n, s.Name)]


def _step_needs(agent, number, at, line):
    does = line.step.does
    for task in (*line.procedures, *([does.name] if isinstance(does, s.Task) else [])):
        yield Need(agent.needs(task), None, number, at)
        yield Need([e.condition for e in agent[s.Makes] if e.task == task], None, number, at)
    match does:
        case s.Wait(condition):
            yield Need(condition, condition, number, at)
        case s.Bind(_, where, _, measure):
            yield Need([where, measure], None, number, ("waiting", at))
        case s.Adjust(amount=amount) | s.Assign(amount=amount):
            yield Need(amount, None, number, "running")
        case s.Act("tell" | "inform" | "confirm" | "disconfirm"):
            yield Need(does.content, None, number, "running")
        case s.Act("restate", _, "whether", content) | s.Act("restate", _, None, content):
            yield Need(content, None, number, "running")
    if not isinstance(does, s.Wait | s.Bind):
        yield Need(_indices(does), None, number, "running")


def _needs(agent):
    for rule in agent[s.Rule]:
        if constant(rule.condition) is not False:
            read = [rule.condition, getattr(rule.effect, "amount", None), _indices(rule.effect)]
            yield Need(read, rule.condition)
    requested = {plan.context.task for plan in agent.plans if plan.name == "adopted"}
    for each in agent[s.Objects]:
        if each.task in requested:
            yield Need(each.condition, each.condition)
    for number, (plan, code) in enumerate(zip(agent.plans, agent.code, strict=True)):
        if number and constant(plan.context) is False:
            continue
        if plan.name == "part":
            duty = _conjuncts(plan.context)[0]
            if isinstance(plan.context, Duty):
                yield Need(agent.needs(duty.task), None, number, ("called", duty))
            else:
                yield Need(agent.needs(duty.task), duty, number, "idle")
        else:
            yield Need([plan.trigger, plan.context], plan.context, number, "idle")
        for at, line in enumerate(code):
            if isinstance(line, Jump):
                yield Need(line.unless, None, number, "running")
            else:
                yield from _step_needs(agent, number, at, line)


def _provided(team, agent):
    """The sentences that the agent provides."""
    names = agent.sourced | set(agent.ranges)
    names |= {each.name for each in agent[s.Initial] if each.probability}
    names |= {e.about.name for e in agent[s.Stance] if not e.teammate and abs(e.attitude) == 2}
    rules = [rule.effect for rule in agent[s.Rule] if constant(rule.condition) is not False]
    for does in [*rules, *agent.steps()]:
        match does:
            case s.Add(it) | s.Remove(it) | s.Revise(s.DISBELIEVES, it):
                names |= set(s.spellings(it.name))
            case s.Adjust() | s.Assign() | s.Bind():
                names |= set(s.spellings(does.counter.name))
    for each in agent[s.Sees]:
        if not (each.teammate or ignores(agent, "facts")) and constant(each.condition) is not False:
            names |= {fact.name for fact in each.facts}
    deeds = [(agent, task) for task in agent.actions]
    for each in agent[s.Watches]:
        if not (each.teammate or ignores(agent, "effects")) and constant(each.condition) is not False:
            deeds.append((team.agents[each.doer], each.task))
    for doer, task in deeds:
        for each in doer[s.Makes]:
            if each.task == task and s.Task(task) in doer.steps():
                names |= {claim.name for claim in each.claims}
    return names


class Flow:
    def __init__(self, team):
        self.is_on = any(constant(each.condition) for each in team[s.Proactive])
        self.repeats = team[s.Repeats][0].cycles if team[s.Repeats] else 4
        facts = [tuple(part.name for part in fact.parts) for fact in team[s.Fact]]
        self.needs, self.providers = {}, {}
        for agent in team.members if self.is_on else ():
            needs, provided = [(n, sentences(n.reads)) for n in _needs(agent)], _provided(team, agent)
            for fact in facts:
                self.needs[agent.name, fact] = [n for n, read in needs if read & set(fact)]
                if provided & set(fact):
                    self.providers.setdefault(fact, []).append(agent.name)


def _statement(read, fact):
    """The message that tells a fact, if the member knows it."""
    if not all(map(read.knows, fact)):
        return None
    performative = "inform-ref" if fact[0] in read.team.counters else "inform"
    if len(fact) == 1:
        return Message(performative, fact[0], read.value(fact[0]))
    return Message(performative, fact, tuple(map(read.value, fact)))


def answer(cycle, sender, agent, message):
    fact = cycle.team.dynamic[message.topic if isinstance(message.topic, str) else message.topic[0]]
    if statement := _statement(Thinker(cycle, agent), fact):
        cycle.fired("a generated question is answered")
        send(cycle, agent, sender, statement)


def _is_needed(cycle, read, need):
    place = cycle.old[read.agent.name].plans.get(need.plan)
    match need.when:
        case "always":
            is_due = True
        case "idle" | "running":
            is_due = bool(place) == (need.when == "running")
        case ("waiting", at):
            is_due = place and (place.line, place.phase) == (at, "waiting")
        case ("called", Duty(_, leader, (number, at, position))):
            place = cycle.old[leader].plans.get(number)
            is_due = place and (place.line, place.phase) == (at, "acting")
            is_due = is_due and (leader, number) not in cycle.finished
            if is_due:
                share = cycle.team.agents[leader].code[number][at].step.does.shares[position]
                doer = Thinker(cycle, cycle.team.agents[leader], pays=False).name(share.doer)
                is_due = read.agent.name == (leader if doer == "me" else doer)
        case at:
            is_due = place and place.line == at
    conjuncts = (c for c in _conjuncts(need.guard) if not sentences(c) & set(cycle.team.dynamic))
    return is_due and all(map(read, conjuncts))


def ask(cycle, agent, flow):
    team, read = cycle.team, Thinker(cycle, agent, pays=False)
    for fact in dict.fromkeys(team.dynamic.values()):
        if fact in read.mind.pauses or all(map(read.knows, fact)):
            continue
        providers = [
            name
            for name in flow.providers.get(fact, ())
            if (agent.name, name) in team.channels and (name, agent.name) in team.channels
        ]
        if providers and any(_is_needed(cycle, read, n) for n in flow.needs[agent.name, fact]):
            ages = {name: read.mind.ages.get((name, fact), float("inf")) for name in providers}
            best = [name for name in providers if ages[name] == min(ages.values())]
            provider = cycle.draw({name: Fraction(1, len(best)) for name in best})
            read.mind.pauses[fact] = flow.repeats
            cycle.earn(agent, "asks")
            send(cycle, agent, provider, Message("active-ask", fact if fact[1:] else fact[0]))


def tell(cycle, agent, flow):
    team, read = cycle.team, Thinker(cycle, agent, pays=False)
    mind = read.mind
    for pair in [pair for pair in team.channels if pair[0] == agent.name]:
        needer = pair[1]
        for fact in dict.fromkeys(team.static.values()):
            if agent.name not in flow.providers.get(fact, ()) or not flow.needs[needer, fact]:
                continue
            message = _statement(read, fact)
            if not message or fact in mind.hearsay or (needer, fact) in mind.pauses:
                continue
            held = message.value if message.performative == "inform" else s.BELIEVES
            is_known = all(mind.views.get((needer, each)) == held for each in fact)
            if is_known or mind.told.get((needer, fact)) == message:
                continue
            if team.is_lossy(pair) and team.is_acknowledged(pair):
                mind.pauses[needer, fact] = flow.repeats
                if mind.views.get((needer, fact[0])) == -held:
                    del mind.views[needer, fact[0]]
            elif team.is_lossy(pair):
                mind.told[needer, fact] = message
            cycle.earn(agent, "tells")
            send(cycle, agent, needer, message)
            break
