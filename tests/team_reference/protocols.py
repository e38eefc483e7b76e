"""What a subscriber answers unasked: docs/acts.md."""

from tests.team_reference import queries
from tests.team_reference import structure as s
from tests.team_reference.acts import assertive
from tests.team_reference.messages import is_competent, is_statement, send
from tests.team_reference.reading import Thinker
from tests.team_reference.roster import Duty
from tests.team_reference.state import Message


def hear_cancel(cycle, sender, agent, message):
    if cycle.team.performatives.is_a(message.performative, "cancel"):
        if cycle.now[agent.name].duties.pop(Duty(message.topic, sender, message.asker), None):
            cycle.fired("an adopted task is cancelled")


def report(cycle, agent, step):
    duty = step.duty
    if step.performative and cycle.now[agent.name].duties.pop(duty, None):
        send(cycle, agent, duty.to, Message(step.performative, duty.task, asker=duty.occasion))


def answer(cycle, sender, agent, message):
    team, read, topic = cycle.team, Thinker(cycle, agent), message.topic

    def is_a(*kinds):
        return team.performatives.is_a(message.performative, *kinds)

    def reply(performative, value=None, answer=()):
        send(cycle, agent, sender, Message(performative, topic, value, message.asker, answer))

    if is_a("request"):
        is_counter, duty = topic in team.counters, Duty(topic, sender, message.asker)
        is_question = is_a("query-if", "query-ref") and not team.is_task(topic)
        if topic in team.queries and team.queries[topic].table in agent.named(s.Table):
            performative, learned = queries.answer(agent, team.queries[topic])
            reply(performative, answer=learned)
        elif agent.can_do(topic) and not _objects(read, topic):
            read.mind.duties[duty] = True
            reply("agree")
        elif is_question and topic not in team.queries and read.knows(topic):
            value, view = read.value(topic), read.mind.views.get((sender, topic), s.NO_IDEA)
            reply("inform-ref" if is_counter else assertive(value, view) or "inform", value)
        elif expert := team.expert(agent, topic, sender):
            cycle.fired("a request or question is forwarded")
            read.mind.relays[topic, sender, message.asker, "waiting"] = expert
            send(cycle, agent, expert, message._replace(asker=message.asker or sender))
        else:
            reply("refuse")
        return
    if is_a("cancel"):
        _pass_on_cancel(cycle, sender, agent, message)
    if is_a("done"):
        reply("confirm")
    is_proposition = is_statement(team, message) and isinstance(topic, str) and topic not in team.counters
    if "CAP" in agent.protocols and is_proposition and not is_a("disconfirm"):
        if is_competent(agent, topic) and read.value(topic) == -message.value:
            cycle.fired("CAP corrects a belief")
            reply("disconfirm", -message.value)
    _relay(cycle, sender, agent, message)


def _objects(read, task):
    return any(each.task == task and read(each.condition) for each in read.agent[s.Objects])


def _askers(mind, topic, expert, conversation, status):
    """Each asker with this status, and the first asker that its own message named."""
    return [
        (asker, first)
        for (its_topic, asker, first, its_status), its_expert in sorted(mind.relays.items(), key=str)
        if (its_topic, its_expert, its_status) == (topic, expert, status)
        and conversation in (None, first or asker)
    ]


def _pass_on_cancel(cycle, sender, agent, message):
    mind, topic, conversation = cycle.now[agent.name], message.topic, message.asker or sender
    statuses = ("waiting", "promised")
    experts = {mind.relays.pop((topic, sender, message.asker, each), None) for each in statuses}
    for expert in experts - {None}:
        shared = conversation if cycle.team.agents[expert].protocols else None
        if not any(_askers(mind, topic, expert, shared, each) for each in statuses):
            send(cycle, agent, expert, message._replace(asker=conversation))


def _relay(cycle, expert, agent, message):
    team, mind, topic = cycle.team, cycle.now[agent.name], message.topic

    def is_a(*kinds):
        return team.performatives.is_a(message.performative, *kinds)

    is_value = is_statement(team, message)
    if not (is_value or message.asker) and team.agents[expert].protocols:
        if (expert, topic) in team.requested(agent):
            return
    conversation = None if is_value else message.asker
    waiting, promised = (_askers(mind, topic, expert, conversation, s) for s in ("waiting", "promised"))
    if not team.is_task(topic):
        waiting = [each for each in waiting if (agent.name, each[0], "reply", topic) in mind.ledger]
    if is_value:
        askers, ends = waiting, ["waiting"]
        message = message._replace(performative="inform-ref" if topic in team.counters else "inform")
    elif is_a("agree"):
        askers, ends = waiting or promised, ["waiting"]
    elif is_a("failure", "propose-discharge"):
        askers, ends = promised or waiting, ["waiting", "promised"]
    elif is_a("negative-reply", "counter-offer") or message.answer:
        askers, ends = waiting or promised, ["waiting" if waiting else "promised"]
    else:
        return
    for asker, first in askers:
        cycle.fired("a reply is relayed")
        for status in ends:
            mind.relays.pop((topic, asker, first, status), None)
        if is_a("agree") and not is_value:
            mind.relays[topic, asker, first, "promised"] = expert
        send(cycle, agent, asker, message._replace(asker=first))
