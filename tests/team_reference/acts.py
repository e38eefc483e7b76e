"""The acts that steps perform, with their preconditions: docs/acts.md."""

from tests.team_reference import structure as s
from tests.team_reference.messages import send
from tests.team_reference.reading import Thinker, claimed
from tests.team_reference.state import Message


def perform(cycle, agent, act):
    read = Thinker(cycle, agent)
    hearer, topic = read.name(act.hearer), read.name(act.content.name)
    if act.verb == "give":
        message = _given(read, act, topic)
    elif act.verb in ("ask", "request"):
        message = _asked(read, act, hearer, topic)
    elif isinstance(act.content, s.Counter):
        is_news = act.verb == "restate" or (hearer, topic) not in read.mind.views
        message = read.knows(topic) and is_news and Message("inform-ref", topic, read.value(topic))
    else:
        message = _asserted(read, act, hearer, topic)
    cycle.fired(f"{act.verb} is {'sent' if message else 'withheld'}")
    if message:
        send(cycle, agent, hearer, message, act.timeout)


def _assertive(attitude, view):
    """The one act that tells a sure attitude to a hearer with this view, if it is news."""
    return {0: "inform", 1: "confirm", -1: "disconfirm", -2: "disconfirm"}.get(view * attitude // 2)


def _given(read, act, topic):
    if act.link == "that":
        denies = read.team.performatives.is_a(act.performative, "disconfirm")
        return Message(act.performative, topic, claimed(act.content) * (-1 if denies else 1))
    if act.link == "of" and isinstance(act.content, s.Counter):
        return read.knows(topic) and Message(act.performative, topic, read.value(topic))
    return Message(act.performative, topic)


def _asked(read, act, hearer, topic):
    def owes(kind):
        return (hearer, read.agent.name, kind, topic) in read.mind.ledger

    if act.verb == "request":
        fits, message = not owes("propose-discharge"), Message("request", topic)
    elif isinstance(act.content, s.Task | s.Counter):
        fits = isinstance(act.content, s.Task) or not read.knows(topic)
        message = Message("query-ref", topic)
    elif owes("reply"):
        return None
    elif act.link == "whether":
        fits, message = read.value(topic) == s.NO_IDEA, Message("query-if", topic)
    else:
        fits = read.value(topic) == claimed(act.content) // 2
        message = Message("query-confirm", topic, claimed(act.content))
    return fits and not owes("reply") and message


def _asserted(read, act, hearer, topic):
    value = read.value(topic) if act.link == "whether" else claimed(act.content)
    if act.verb == "disconfirm":
        value = -value
    if act.verb == "restate":
        return abs(value) == s.BELIEVES and Message("inform", topic, value)
    if abs(value) != s.BELIEVES or read.value(topic) != value:
        return None
    performative = _assertive(value, read.mind.views.get((hearer, topic), s.NO_IDEA))
    return (
        performative and act.verb in ("tell", performative) and Message(performative, topic, value)
    )
