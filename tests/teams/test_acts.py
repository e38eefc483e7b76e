"""Attitudes, acts, queues and ledgers in every cycle of random scripts, against the oracle."""

from random import Random

import pytest

from tests.reference.arithmetic import value
from tests.teams.oracle import STANCES, Member
from tests.teams.support import team

TOPICS = ("Fog", "Ice")
VERBS = ("tell", "tell", "inform", "confirm", "disconfirm", "restate", "ask", "check", "set", "set")
SETTINGS = {2: "+", 1: "lean to ", 0: "forget ", -1: "lean against ", -2: "disbelieve "}


def random_member(dice, name):
    def step():
        verb = dice.choice(VERBS)
        signs = [2, 2, -2, -2, 1, -1, 0] if verb == "set" else [1, -1]
        return verb, dice.choice(TOPICS), dice.choice(signs)

    return Member(
        name,
        script=[step() for _ in range(14)],
        attitudes={topic: dice.randint(-2, 2) for topic in TOPICS},
        views={topic: dice.randint(-2, 2) for topic in TOPICS},
        subscribes=dice.random() < 0.7,
        competent={topic for topic in TOPICS if dice.random() < 0.4},
        lossy=dice.random() < 0.5,
        size=dice.randint(1, 3),
    )


def written(step, other):
    verb, topic, sign = step
    denied = (sign < 0) != (verb == "disconfirm")
    literal = f"^[{topic}]" + " is false" * denied
    return {
        "set": f"{SETTINGS[sign]}^[{topic}]",
        "ask": f"[Ask {other} whether ^[{topic}].]",
        "check": f"[Ask {other} to confirm {literal}.]",
    }.get(verb, f"[{verb.title()} {other} that {literal}.]")


def sections(member, other):
    yield from (f"AGENT {member.name}", "ATTITUDES")
    for topic in TOPICS:
        yield f"{STANCES[member.attitudes[topic]]} ^[{topic}]."
        yield f"Believes {other} {STANCES[member.views[topic]]} ^[{topic}]."
    yield "PROTOCOLS"
    yield "Subscribes to CAP." * member.subscribes
    yield from (f"Is competent about ^[{topic}]." for topic in sorted(member.competent))
    yield "INITIAL ACTIONS"
    yield from (written(step, other) for step in member.script)
    yield "CHANNELS"
    yield f"{member.name} to {other}. {{[{0.7 if member.lossy else 1}, 2, 1]}} holds {member.size}"


def observations(member, other):
    """Conditions on the member's mind, each with what the oracle makes of it now."""
    name = member.name
    for topic in TOPICS:
        for number, words in STANCES.items():
            yield f"{name} {words} ^[{topic}]", member.attitudes[topic] == number
            yield f"{name} believes {other} {words} ^[{topic}]", member.views[topic] == number
        for mine, what in ((m, w) for m in (True, False) for w in ("ack", "reply")):
            debt = f"{name} owes {other}" if mine else f"{other} owes {name}"
            condition = f"{name} believes {debt} a {what} about ^[{topic}]"
            yield condition, (mine, what, topic) in member.ledger


def compare(seed):
    """Returns what was logged, once every cycle is seen to agree."""
    dice = Random(seed)
    a, b = random_member(dice, "A"), random_member(dice, "B")
    pairs = ((a, "B"), (b, "A"))
    conditions = [condition for pair in pairs for condition, _ in observations(*pair)]
    lines = [line for pair in pairs for line in sections(*pair)]
    compiled = team("\n".join([*lines, "PROPERTIES", *conditions]))
    atoms = {each.name: each.formula.condition for each in compiled.model.properties}
    seen = set()
    for cycle in compiled.run(40, seed=seed):
        arrived = {}
        for kind, subject, _ in cycle.happenings:
            if kind in ("delivered", "lost"):
                sender, receiver = (a, b) if subject.agent == "A" else (b, a)
                front = sender.outbox.popleft()
                arrived[receiver.name] = front if kind == "delivered" else None
        state = cycle.narrator.interpreter.values(cycle.state)
        for member, other in pairs:
            member.cycle(arrived.get(member.name))
            assert member.log == [
                (kind, subject.sentence)
                for kind, subject, _ in cycle.happenings
                if kind in ("sent", "overflowed", "withheld") and subject.agent == member.name
            ]
            seen |= {(kind, text.partition(" ")[0]) for kind, text in member.log}
            for condition, holds in observations(member, other):
                assert value(atoms[condition], state) == holds, (cycle.number, condition)
    return seen


def test_random_scripts_agree_with_the_oracle():
    seen = set().union(*map(compare, range(20)))
    performatives = (
        "inform",
        "confirm",
        "disconfirm",
        "query-if",
        "query-confirm",
        "refuse",
        "ack",
    )
    assert seen >= {("withheld", ""), ("overflowed", "ack"), *(("sent", p) for p in performatives)}


@pytest.mark.parametrize("view", STANCES)
@pytest.mark.parametrize("attitude", STANCES)
def test_at_most_one_assertive_is_feasible_and_tell_picks_it(attitude, view):
    def sends(step):
        text = f"""AGENT A
            ATTITUDES
            {STANCES[attitude]} ^[Fog].
            Believes B {STANCES[view]} ^[Fog].
            INITIAL ACTIONS
            [{step}.]
            AGENT B
            CHANNELS
            A to B."""
        return [subject.sentence for subject in team(text).run(1)[0].subjects("sent")]

    explicit = (
        "Inform B that ^[Fog]",
        "Confirm to B that ^[Fog]",
        "Disconfirm to B that ^[Fog] is false",
    )
    sent = [message for step in explicit for message in sends(step)]
    assert len(sent) == (attitude == 2 and view != 2)
    assert sends("Tell B that ^[Fog]") == sent
