"""What sending and hearing a message do to channels, beliefs, views and ledgers."""

from tests.team_reference import structure as s
from tests.team_reference.reading import Thinker
from tests.team_reference.state import Message, parts, put


def is_statement(team, message):
    is_a = team.performatives.is_a
    name = message.performative
    return message.value is not None and is_a(name, "inform") and not is_a(name, "request")


def stated(message):
    """Each sentence of a message, with its attitude or value."""
    return list(zip(parts(message.topic), parts(message.value), strict=True))


def is_competent(agent, sentence):
    return sentence in agent.sourced or any(
        not each.teammate and each.content.name == sentence for each in agent[s.Competent]
    )


def send(cycle, agent, hearer, message, timeout=None):
    team, mind, pair = cycle.team, cycle.now[agent.name], (agent.name, hearer)
    if pair not in team.channels:
        return
    cycle.fired(f"says {message.performative}")
    cycle.earn(agent, "messages")
    queue = mind.outboxes.get(hearer, ())
    if len(queue) < (team.channels[pair].holds or 4):
        mind.outboxes[hearer] = (*queue, message)
    else:
        cycle.fired("a channel overflows")
        mind.overflows[hearer] = True
    added = _book(team, mind, *pair, message)
    awaited = [(hearer, agent.name, kind, message.topic) for kind in ("reply", "ack")]
    if timeout and (debt := next((each for each in awaited if each in added), None)):
        mind.deadlines[debt] = min(timeout, mind.deadlines.get(debt, timeout))
    if is_statement(team, message):
        for sentence, _ in stated(message):
            if sentence not in team.counters:
                cycle.store(agent, sentence)
        if not team.is_lossy(pair):
            _takes_to_hold(cycle, agent, hearer, message)


def hear(cycle, sender, agent, message):
    team, mind = cycle.team, cycle.now[agent.name]
    is_a = team.performatives.is_a
    mind.heard[sender] = (*mind.heard.get(sender, ()), message)
    _book(team, mind, sender, agent.name, message, is_hearing=True)
    if is_statement(team, message):
        for sentence, value in stated(message):
            _accept(cycle, agent, sentence, value)
            cycle.notice(agent, sender, sentence)
        _takes_to_hold(cycle, agent, sender, message)
    elif message.performative == "ack" and message.value is not None:
        if team.is_lossy((agent.name, sender)):
            cycle.fired("an ack changes a view")
            _takes_to_hold(cycle, agent, sender, message)
    elif is_a(message.performative, "query-confirm") and message.value is not None:
        mind.views[sender, message.topic] = message.value // 2
    elif is_a(message.performative, "query-if", "query-ref", "active-ask"):
        for sentence in parts(message.topic):
            mind.views.pop((sender, sentence), None)
    for sentence, value in message.answer:
        if sentence in team.counters:
            cycle.learn(agent, sentence, value)
        else:
            infer(cycle, agent, sentence, value)


def infer(cycle, agent, note, attitude):
    """Sets a note as observation and the answer to a query do."""
    if note not in agent.sourced:
        if attitude and Thinker(cycle, agent, pays=False).attitude(agent, note) != attitude:
            cycle.store(agent, note)
        cycle.learn(agent, note, attitude)


def _accept(cycle, agent, sentence, value):
    read = Thinker(cycle, agent, pays=False)
    if sentence not in cycle.team.counters:
        cycle.store(agent, sentence)
    if is_competent(agent, sentence) and read.knows(sentence):
        cycle.fired("a competent hearer is unmoved")
    else:
        cycle.learn(agent, sentence, value, is_hearsay=True)


def _takes_to_hold(cycle, agent, teammate, message):
    """The agent's view becomes that the teammate holds the message's value."""
    read = Thinker(cycle, agent, pays=False)
    is_current = all(read.value(sentence) == value for sentence, value in stated(message))
    for sentence, value in stated(message):
        if sentence in cycle.team.counters:
            value = s.BELIEVES if is_current else s.NO_IDEA
        put(read.mind.views, (teammate, sentence), value)


def _book(team, mind, sender, receiver, message, *, is_hearing=False):
    """Follows the policies, and gives the commitments that they add."""
    value = message.value if is_statement(team, message) else None
    occasions = ["always"]
    if value is not None:
        occasions.append("value")
    if team.is_task(message.topic):
        occasions.append("task")
    deleted, added = (
        [
            (*each, message.topic)
            for each in team.performatives.changes(
                message.performative, operation, occasions, sender, receiver
            )
        ]
        for operation in ("deletes", "adds")
    )
    for debt in deleted:
        is_echo = is_hearing and message.performative == "ack" and message.value is not None
        if not (is_echo and debt[2] == "ack" and mind.ledger.get(debt) != message.value):
            mind.ledger.pop(debt, None)
            mind.deadlines.pop(debt, None)
    added = [
        debt
        for debt in added
        if (team.is_acknowledged(debt[1::-1]) if debt[2] == "ack" else debt[:2] in team.channels)
    ]
    for debt in added:
        mind.ledger[debt] = value if debt[2] == "ack" else None
    return added


def expire(cycle, agent):
    mind = cycle.now[agent.name]
    mind.deadlines = {debt: left - 1 for debt, left in mind.deadlines.items()}
    for debtor, _, _, topic in [debt for debt, left in mind.deadlines.items() if left == 0]:
        cycle.fired("a time-out expires")
        message = Message("timeout", topic)
        mind.heard[debtor] = (*mind.heard.get(debtor, ()), message)
        changes = cycle.team.performatives.changes("timeout", "deletes", ["always"], debtor, agent.name)
        for debt in changes:
            mind.ledger.pop((*debt, topic), None)
            mind.deadlines.pop((*debt, topic), None)


def acknowledge(cycle, agent):
    for (debtor, creditor, kind, topic), value in list(cycle.now[agent.name].ledger.items()):
        if (debtor, kind) == (agent.name, "ack"):
            send(cycle, agent, creditor, Message("ack", topic, value))
