"""Who needs and provides each fact, and the messages that follow: docs/observation.md."""

from fractions import Fraction
from typing import NamedTuple

from tests.team_reference import structure as s
from tests.team_reference.messages import assume_heard, send
from tests.team_reference.reading import Thinker, claimed
from tests.team_reference.roster import Duty, Jump, constant
from tests.team_reference.sight import inferable, visible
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
        yield Need(agent.needs(task), agent.precondition(task), number, at)
        yield Need([e.condition for e in agent[s.Makes] if e.task == task], None, number, at)
    match does:
        case s.Wait(condition):
            yield Need(condition, condition, number, at)
        case s.Bind(_, where, _, measure):
            yield Need([where, measure], does, number, ("binding", at))
        case s.Adjust(amount=amount) | s.Assign(amount=amount):
            yield Need(amount, None, number, "running")
        case s.Act("tell" | "inform" | "confirm" | "disconfirm"):
            yield Need(does.content, None, number, "running")
        case s.Act("give", _, "of", s.Counter() as content):
            yield Need(content, None, number, "running")
        case s.Act("restate", _, "whether", content) | s.Act("restate", _, None, content):
            yield Need(content, None, number, "running")
    if not isinstance(does, s.Wait | s.Bind):
        yield Need(_indices(does), None, number, "running")


def _needs(team, agent):
    for rule in agent[s.Rule]:
        if constant(rule.condition) is not False:
            read = [rule.condition, getattr(rule.effect, "amount", None), _indices(rule.effect)]
            yield Need(read, rule.condition)
    requested = {duty.task for duty, hearer in team.requests if hearer == agent.name}
    for each in agent[s.Objects]:
        if each.task in requested:
            yield Need(each.condition, each.condition)
    for number, (plan, code) in enumerate(zip(agent.plans, agent.code, strict=True)):
        if number and constant(plan.context) is False:
            continue
        if plan.name == "part" and not isinstance(plan.body[0], s.When):
            ready = agent.precondition(plan.context.task)
            yield Need(ready, ready, number, ("called", plan.context))
        context = s.Op(_level(plan.trigger), "and", plan.context)
        yield Need(context, context, number, "idle")
        for at, line in enumerate(code):
            if not isinstance(line, Jump):
                yield from _step_needs(agent, number, at, line)
            elif not (plan.name == "part" and at == 0 and isinstance(plan.body[0], s.When)):
                yield Need(line.unless, None, number, "running")


def _level(trigger):
    """What holds as a trigger's event is raised."""
    if isinstance(trigger, s.Add | s.Remove):
        return trigger.belief if isinstance(trigger, s.Add) else s.Not(trigger.belief)
    return trigger


def _provided(team, agent):
    """Each sentence that the agent provides, with the one truth that it can come to, or None."""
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
    return {(name, None) for name in names | visible(agent)} | {
        (claim.name, claimed(claim))
        for doer, task, claims in inferable(team, agent)
        if s.Task(task) in doer.steps()
        for claim in claims
    }


class Flow:
    def __init__(self, team):
        self.is_on = any(constant(each.condition) for each in team[s.Proactive])
        self.repeats = team[s.Repeats][0].cycles if team[s.Repeats] else 4
        facts = [tuple(part.name for part in fact.parts) for fact in team[s.Fact]]
        self.needs, self.providers = {}, {}
        for agent in team.members if self.is_on else ():
            needs, provided = (
                [(n, sentences(n.reads)) for n in _needs(team, agent)],
                _provided(team, agent),
            )
            for fact in facts:
                self.needs[agent.name, fact] = [n for n, read in needs if read & set(fact)]
                if truths := {truth for name, truth in provided if name in fact}:
                    self.providers.setdefault(fact, {})[agent.name] = truths


def _statement(read, fact):
    """The message that tells a fact, if the member knows it."""
    if not all(map(read.knows, fact)):
        return None
    if fact[0] not in read.team.counters:
        return Message("inform", fact[0], read.value(fact[0]))
    return Message("inform-ref", fact[0], cargo=tuple((each, read.value(each)) for each in fact))


def answer(cycle, sender, agent, message):
    fact = cycle.team.dynamic[message.topic]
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
        case ("binding", at):
            is_due = place and place.line == at
            is_due = is_due and (read.agent.name, need.plan) not in cycle.finished
            return is_due and _may_bind(read, need.guard)
        case ("called", Duty(task, leader, (number, at))):
            place = cycle.old[leader].plans.get(number)
            is_due = place and (place.line, place.phase) == (at, "acting")
            is_due = is_due and (leader, number) not in cycle.finished
            if is_due:
                shares = cycle.team.agents[leader].code[number][at].step.does.shares
                name = Thinker(cycle, cycle.team.agents[leader], pays=False).name
                doers = [name(share.doer) for share in shares if share.task == task]
                is_due = read.agent.name in [leader if it == "me" else it for it in doers]
        case at:
            is_due = place and place.line == at
    return is_due and _hold(read, need.guard)


def _may_bind(read, bind):
    """Whether all that a binding waits for holds, but for its dynamic facts."""
    dynamic, counters = set(read.team.dynamic), read.team.counters
    if not all(map(read.knows, sentences([bind.where, bind.measure]) & counters - dynamic)):
        return False
    if s.Index("i") not in s.walk(bind.where):
        return _hold(read, bind.where)
    return sentences(bind.where) & dynamic or any(read(s.expand(bind.where, i=i)) for i in (1, 2))


def _hold(read, guard):
    """Whether the conjuncts that read no dynamic fact hold."""
    return all(read(c) for c in _conjuncts(guard) if sentences(c).isdisjoint(read.team.dynamic))


def ask(cycle, agent, flow):
    team, read = cycle.team, Thinker(cycle, agent)
    for fact in dict.fromkeys(team.dynamic.values()):
        if all(map(Thinker(cycle, agent, pays=False).knows, fact)):
            read.mind.pauses.pop(fact, None)
        providers = [
            name
            for name in flow.providers.get(fact, ())
            if (agent.name, name) in team.channels and (name, agent.name) in team.channels
        ]
        if not providers or fact[0] in agent.sourced:
            continue
        is_needed = any(_is_needed(cycle, read, need) for need in flow.needs[agent.name, fact])
        if is_needed and not all(map(read.knows, fact)) and fact not in read.mind.pauses:
            ages = {name: read.mind.ages.get((name, fact), float("inf")) for name in providers}
            best = [name for name in providers if ages[name] == min(ages.values())]
            provider = cycle.draw({name: Fraction(1, len(best)) for name in best})
            read.mind.pauses[fact] = flow.repeats
            cycle.earn(agent, "asks")
            send(cycle, agent, provider, Message("active-ask", fact[0]))


def holdings(cycle):
    facts = cycle.team.static.values()
    return {(name, fact): mind.held(fact) for name, mind in cycle.now.items() for fact in facts}


def note_hearsay(cycle, unheard, heard):
    """Marks the static facts that a message has changed last."""
    for (name, fact), held in holdings(cycle).items():
        if held != heard[name, fact]:
            cycle.now[name].hearsay.pop(fact, None)
        elif held != unheard[name, fact]:
            cycle.now[name].hearsay[fact] = True


def tell(cycle, agent, flow):
    team, mind = cycle.team, cycle.now[agent.name]
    for pair in [pair for pair in team.channels if pair[0] == agent.name]:
        needer = pair[1]
        facts = dict.fromkeys(team.static.values())
        news = [(fact, _news(cycle, agent, flow, needer, fact)) for fact in facts]
        if found := next((each for each in news if each[1]), None):
            fact, message = found
            cycle.fired("a static fact is told")
            cycle.earn(agent, "tells")
            send(cycle, agent, needer, message)
            if not (team.is_lossy(pair) and team.is_acknowledged(pair)):
                assume_heard(cycle, agent, needer, message)
                continue
            mind.pauses[needer, fact] = flow.repeats
            if message.value and mind.views.get((needer, fact[0])) == -message.value:
                del mind.views[needer, fact[0]]


def _news(cycle, agent, flow, needer, fact):
    """The message that the agent has to tell the needer of this fact now, if any."""
    read, truths = Thinker(cycle, agent), flow.providers.get(fact, {}).get(agent.name)
    can_learn = flow.needs.get((needer, fact)) and fact[0] not in cycle.team.agents[needer].sourced
    if (
        not (truths and can_learn)
        or fact in read.mind.hearsay
        or (needer, fact) in read.mind.pauses
    ):
        return None
    message = _statement(read, fact)
    if not message or not truths & {None, message.value}:
        return None
    views = (read.mind.views.get((needer, each)) for each in fact)
    return any(view != (message.value or s.BELIEVES) for view in views) and message
