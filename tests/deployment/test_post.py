"""What a member hears when messages come early, late, twice, damaged or from elsewhere."""

import tracemalloc
from collections import Counter
from dataclasses import replace
from random import Random

import pytest

from lisac.runtime.deployment.peer import MESSAGES_KEPT
from lisac.runtime.deployment.post import Post
from lisac.runtime.deployment.reports import MOST_REPORTS
from lisac.runtime.envelopes import LARGEST_ENVELOPE, read, write
from tests.deployment.support import Network
from tests.fuzz import envelopes as fuzz
from tests.teams.support import team

TOPIC = "lisac/team/Ann/Ben"
COUNTING = """
AGENT Ann
COUNTERS
N. {0..6}
EXECUTABLE PLANS
Whenever true then [Restate to Ben #[N].] #[N] := (#[N] + 1) mod 7.
AGENT Ben
AGENT Cy
INITIAL BELIEFS
Fog.
INITIAL ACTIONS
[Restate to Ben that ^[Fog].]
CHANNELS
Ann to Ben. holds 20
Cy to Ben.
"""


@pytest.fixture(scope="module")
def counting():
    return team(COUNTING)


class Pair:
    """Ann counts aloud to Ben."""

    def __init__(self, compiled):
        self.network, self.incidents = Network(compiled), []

    def start(self, name, **options):
        return self.network.member(name, report=self.incidents.append, **options)

    def say(self, ann, count=1):
        said = []
        while len(said) < count:
            ann.step()
            said += [envelope.content for envelope in ann.sent]
        return said

    def hear(self, ben):
        self.network.flush()
        heard = []
        while delivered := ben.step().subjects("delivered"):
            [message] = delivered
            heard.append(message.sentence.partition(" ")[2])
        return heard

    def reported(self, kind):
        return [incident.message for incident in self.incidents if incident.kind == kind]


@pytest.fixture
def pair(counting):
    return Pair(counting)


def test_what_is_said_before_the_hearer_starts_comes_in_order_one_a_cycle(pair):
    said = pair.say(pair.start("Ann"), 5)
    assert pair.hear(pair.start("Ben")) == said == [f"#[N] = {n}" for n in range(5)]
    assert pair.incidents == []


def test_each_channel_delivers_in_the_same_cycle(pair):
    ann, ben, cy = map(pair.start, ("Ann", "Ben", "Cy"))
    pair.say(ann), pair.say(cy)
    pair.network.flush()
    assert [each.agent for each in ben.step().subjects("delivered")] == ["Ann", "Cy"]


def test_a_full_channel_drops_the_newest(pair):
    ann, ben = pair.start("Ann"), pair.start("Ben")
    said = pair.say(ann, 42)
    assert pair.hear(ben) == said[:40]
    assert ["the channel is full" in each for each in pair.reported("dropped")] == [True, True]


def test_what_can_never_be_sent_is_reported(pair):
    with pair.start("Ann") as ann:
        pair.say(ann, MESSAGES_KEPT + 1)
    first, second, *_, last = pair.reported("undelivered")
    assert "#[N] = 0 never reached Ben" in first and "later ones wait" in first
    assert "#[N] = 1 never reached Ben" in second and "run ended" in second
    assert f"{MESSAGES_KEPT + 1 - MOST_REPORTS} more" in last


@pytest.mark.parametrize("seed", range(20))
def test_broken_connections_lose_and_repeat_nothing(pair, seed):
    dice, network = Random(seed), pair.network
    ann, ben = pair.start("Ann"), pair.start("Ben")
    posts, said = list(network.online), []
    for _ in range(120):
        post, chance = dice.choice(posts), dice.random()
        if chance < 0.25 and len(said) < 40:
            said += pair.say(ann)
        elif chance < 0.5 and post not in network.online:
            network.connect(post)
        elif chance < 0.4:
            network.cut(post)
            network.pending.extend([post.farewell][: dice.randint(0, 1)])
        elif chance < 0.53:  # The broker crashes.
            network.pending.clear()
            for each in list(network.online):
                network.cut(each)
        else:
            network.flush(dice.randint(1, 3))
    for post in posts:
        if post not in network.online:
            network.connect(post)
    assert pair.hear(ben) == said != []
    assert pair.reported("undelivered") == []


def test_an_earlier_run_is_never_heard(pair):
    with pair.start("Ann") as ann, pair.start("Ben") as ben:
        assert pair.say(ann, 3) == pair.hear(ben)
    pair.network.flush()
    recording = list(pair.network.history)
    ann, ben = pair.start("Ann"), pair.start("Ben")
    pair.network.pending.extend(recording)
    assert pair.hear(ben) == []
    assert sum("stale" in each for each in pair.reported("dropped")) >= 3
    assert pair.say(ann, 2) == pair.hear(ben)


def test_a_member_that_starts_afresh_gets_nothing_meant_for_its_earlier_run(pair):
    ann = pair.start("Ann")
    with pair.start("Ben") as ben:
        assert pair.say(ann) == pair.hear(ben)
    pair.network.flush()
    pair.say(ann)
    ben = pair.start("Ben")
    assert pair.say(ann) == pair.hear(ben) == ["#[N] = 2"]
    assert pair.reported("undelivered") == [
        "inform-ref #[N] = 1 never reached Ben: it has started afresh"
    ]
    assert ["left" in pair.reported("connection")[0], len(pair.reported("connection"))] == [True, 2]


def test_another_program_is_not_joined(pair):
    ann, ben = pair.start("Ann"), pair.start("Ben", program="other")
    pair.say(ann)
    assert pair.hear(ben) == []
    ann.step()
    assert ["another program" in each for each in pair.reported("dropped")] == [True, True]


@pytest.mark.parametrize(
    ("topic", "change", "words"),
    [
        (TOPIC, b"\xff(", "no envelope"),
        (TOPIC, b" " * (LARGEST_ENVELOPE + 1), "larger than the limit"),
        (TOPIC, {"reply_with": "Ann$$1"}, "duplicate"),
        (TOPIC, {"reply_with": "Ann$$" + "9" * 5000}, "no identifier"),
        (TOPIC, {"content": "#[N] = 7"}, "unknown"),
        (TOPIC, {"performative": "order"}, "unknown"),
        (TOPIC, {"sender": "Cy", "performative": "inform", "content": "^[Fog]"}, "its sender"),
        (TOPIC, {"receiver": "Cy"}, "its receiver"),
        (TOPIC, {"conversation_id": ""}, "names no run"),
        (TOPIC, {"conversation_id": "a.b"}, "stale"),
        (TOPIC, {"ontology": "lisac-link"}, "the link knows no"),
        ("lisac/team/Eve/Ben", {"sender": "Eve"}, "no teammate"),
        ("lisac/team/Ann", {"receiver": "all"}, "unknown"),
    ],
    ids=lambda each: str(each)[:30],
)
def test_a_bad_message_is_reported_and_dropped(pair, topic, change, words):
    ann, ben = pair.start("Ann"), pair.start("Ben")
    assert pair.say(ann) == pair.hear(ben)
    good = replace(read(pair.network.history[-1][1]), reply_with="Ann$$2")
    bad = change if isinstance(change, bytes) else write(replace(good, **change), "xml").encode()
    pair.network.pending.append((topic, bad))
    assert pair.hear(ben) == []
    [report] = pair.reported("dropped")
    assert words in report
    assert pair.say(ann) == pair.hear(ben)


def test_a_flood_takes_no_memory_and_crowds_nothing_out(pair):
    ann, ben = pair.start("Ann"), pair.start("Ben")
    tracemalloc.start()
    for number in range(3000):
        pair.network.online[1].receive(TOPIC, b"(x :%d y)" % number + b" " * 1000)
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept < 100_000
    assert pair.say(ann) == pair.hear(ben)
    assert pair.reported("dropped")[MOST_REPORTS:] == ["and 2,980 more of this kind"]


def test_names_stay_one_level_of_a_topic():
    odd = replace(fuzz.TEAM, members=("a/#", "+ é"), channels=(), alone="+ é")
    assert Post(odd, "", "$SYS/+", "kqml").subscriptions == [
        "lisac/%24SYS%2F%2B/+/%2B%20%C3%A9",
        "lisac/%24SYS%2F%2B/a%2F%23",
    ]


def test_mutated_envelopes_are_heard_or_dropped():
    dice, outcomes = Random(0), Counter()
    for _ in range(2000):
        data, donor = bytearray(dice.choice(fuzz.SEEDS)), dice.choice(fuzz.SEEDS)
        for _ in range(dice.randint(1, 2)):
            at, start = dice.randrange(len(data)), dice.randrange(len(donor))
            pieces = donor[start : start + dice.randint(0, 20)], dice.randbytes(1), b" ", b"7"
            data[at : at + dice.randint(0, 2)] = dice.choice(pieces)
        outcomes[fuzz.check(bytes(data))] += 1
    assert set(outcomes) == {(False, False), (True, False), (True, True)}
