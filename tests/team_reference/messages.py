"""What sending and hearing a message do to channels, beliefs, views and ledgers."""

from tests.team_reference import structure as s
from tests.team_reference.reading import Knower, Thinker
from tests.team_reference.state import Message, put


def is_statement(team, message):
    is_a = team.performatives.is_a
    name = message.performative
    return stated(message) and is_a(name, "inform") and not is_a(name, "request")


def stated(message):
    """Each sentence of a message, with its attitude or value."""
    return message.cargo if message.value is None else ((message.topic, message.value),)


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
    if timeout:
        answers = [debt for debt in added if debt[0] == hearer and debt[2] != "act"]
        debt = min(answers, key=lambda debt: debt[2] == "ack")
        mind.deadlines[debt] = min(timeout, mind.deadlines.get(debt, timeout))
    if is_statement(team, message):
        for sentence, _ in stated(message):
            if sentence not in team.counters:
                cycle.store(agent, sentence)
        if not team.is_lossy(pair):
            assume_heard(cycle, agent, hearer, message)


def assume_heard(cycle, agent, hearer, message):
    for sentence, value in stated(message):
        mind, view = cycle.now[agent.name], value
        if sentence in cycle.team.counters:
            view = s.BELIEVES * (mind.counters.get(sentence, 0) == value)
        put(mind.views, (hearer, sentence), view)


def hear(cycle, sender, agent, message):
    team, mind = cycle.team, cycle.now[agent.name]
    mind.heard[sender] = (*mind.heard.get(sender, ()), message)
    _book(team, mind, sender, agent.name, message, is_hearing=True)
    if is_statement(team, message):
        for sentence, value in stated(message):
            _accept(cycle, agent, sentence, value)
            cycle.notice(agent, sender, sentence, 1)
        _takes_to_hold(cycle, agent, sender, message)
    elif message.performative == "ack" and stated(message):
        if (agent.name, sender) in team.channels and team.is_lossy((agent.name, sender)):
            cycle.fired("an ack changes a view")
            _takes_to_hold(cycle, agent, sender, message)
    elif team.performatives.is_question(message.performative):
        leaning = 0 if message.topic in team.counters else (message.value or 0) // 2
        put(mind.views, (sender, message.topic), leaning)
    elif message.performative == "active-ask":
        for sentence in team.dynamic[message.topic]:
            mind.views.pop((sender, sentence), None)
    for sentence, value in message.answer:
        if sentence in team.counters:
            cycle.learn(agent, sentence, value)
        else:
            infer(cycle, agent, sentence, value)


def infer(cycle, agent, note, attitude):
    """Sets a note as observation and the answer to a query do."""
    if attitude and Thinker(cycle, agent, pays=False).attitude(agent, note) != attitude:
        cycle.store(agent, note)
    cycle.learn(agent, note, attitude)


def _accept(cycle, agent, sentence, value):
    if sentence not in cycle.team.counters:
        cycle.store(agent, sentence)
    if is_competent(agent, sentence) and Knower(cycle, agent).knows(sentence):
        cycle.fired("a competent hearer is unmoved")
        cycle.renewed.add((agent.name, sentence))
    else:
        cycle.learn(agent, sentence, value)


def _takes_to_hold(cycle, agent, teammate, message):
    for sentence, value in stated(message):
        if sentence in cycle.team.counters:
            cycle.shown.append((agent.name, teammate, sentence, value))
        else:
            cycle.now[agent.name].views[teammate, sentence] = value


def compare_counters(cycle):
    """A teammate is taken to know a counter until that changes, or a message shows otherwise."""
    for name, mind in cycle.now.items():
        before = cycle.old[name].counters
        moved = {counter for counter, n in mind.counters.items() if n != before.get(counter, 0)}
        mind.views = {key: view for key, view in mind.views.items() if key[-1] not in moved}
    for name, teammate, counter, value in cycle.shown:
        mind = cycle.now[name]
        put(mind.views, (teammate, counter), s.BELIEVES * (mind.counters.get(counter, 0) == value))


def _book(team, mind, sender, receiver, message, *, is_hearing=False):
    """Follows the policies, and gives the commitments that they add."""
    value = message.value if is_statement(team, message) else None
    echo = message.value if is_hearing and message.performative == "ack" else None
    if message.cargo:
        (_, first), *_ = message.cargo
        if not is_hearing:
            value = first
        elif message.performative == "ack" and team.is_lossy((receiver, sender)):
            echo = first
    occasions = ["always"]
    if is_statement(team, message):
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
    added = [debt for debt in added if _can_be_paid(team, *debt[:3])]
    for debt in (each for each in deleted if each not in added):
        if not (echo is not None and debt[2] == "ack" and mind.ledger.get(debt) != echo):
            mind.ledger.pop(debt, None)
            mind.deadlines.pop(debt, None)
    for debt in added:
        mind.ledger[debt] = value if debt[2] == "ack" else None
    return added


def _can_be_paid(team, debtor, creditor, kind):
    if kind == "ack":
        return team.is_acknowledged((creditor, debtor))
    return kind == "act" or (debtor, creditor) in team.channels


def expire(cycle, agent):
    mind = cycle.now[agent.name]
    mind.deadlines = {debt: left - 1 for debt, left in mind.deadlines.items()}
    for debtor, _, kind, topic in [debt for debt, left in mind.deadlines.items() if left == 0]:
        cycle.fired("a time-out expires")
        message = Message("timeout", topic)
        mind.heard[debtor] = (*mind.heard.get(debtor, ()), message)
        changes = cycle.team.performatives.changes(
            "timeout", "deletes", ["always"], debtor, agent.name
        )
        for debt in [(debtor, agent.name, kind), *changes]:
            mind.ledger.pop((*debt, topic), None)
            mind.deadlines.pop((*debt, topic), None)


def acknowledge(cycle, sender, agent, message):
    debt, ledger = (agent.name, sender, "ack", message.topic), cycle.now[agent.name].ledger
    if debt in ledger:
        send(cycle, agent, sender, Message("ack", message.topic, ledger[debt], cargo=message.cargo))
