"""`explain` on teams, against closed forms."""

import json
from itertools import product

import pytest

import lisac
from lisac.analysis.explain import settings
from lisac.analysis.explain.text import render
from tests.analysis.replaying import replays
from tests.teams.support import team

TWICE = """CONSTANTS
p = 0.7.
size = 4.
WORLD
INITIAL BELIEFS
Mine. {0.6}
AGENT Boat
OBSERVATION
Sees ^[Mine].
EXECUTABLE PLANS
If ^[Mine] then [Restate to Diver that ^[Mine].] [Restate to Diver that ^[Mine].].
AGENT Diver
CHANNELS
Boat to Diver. {[p, 2, 0]} holds size
"""
WARNED = "P=? [ F ^[Diver: Mine] ]"

LOOKOUT = """WORLD
INITIAL BELIEFS
Mine.
Clear water. {0.8}
INFORMATION
Communication is proactive.
Static ^[Mine].
AGENT Boat
OBSERVATION
Sees ^[Mine].
Believes Diver sees ^[Mine].
AGENT Diver
OBSERVATION
Sees ^[Mine] while ^[Clear water].
EXECUTABLE PLANS
If ^[Mine] then +^[Warned].
CHANNELS
Boat to Diver.
"""

FORGETFUL = """AGENT Operator
ATTENTION
Size 16, radius 1.
INITIAL BELIEFS
Diver is down.
INITIAL ACTIONS
For each n in 1..2: +^[Alarm <n>]
when ^[Diver is down]
  +^[Careful]
end
"""


def slopes(effects):
    return {effect.name: effect.derivative for effect in effects}


def changes(found):
    return {setting.name: setting.change for setting in found.settings}


def causes(found):
    return {cause.step: cause.probability for each in found.endings for cause in each.causes}


@pytest.mark.parametrize("p", [0.7, 0.5])
def test_a_channel_and_the_world_are_ranked(p):
    found = team(TWICE, p=str(p)).explain(WARNED)
    channel = "a message from Boat to Diver is delivered"
    expected = {channel: 0.6 * 2 * (1 - p), "^[Mine] starts true": 1 - (1 - p) ** 2}
    assert slopes(found.annotations) == pytest.approx(expected)
    assert [effect.line for effect in found.annotations] == [6, 14]
    assert slopes(found.constants) == pytest.approx({"p": expected[channel]})
    assert causes(found) == pytest.approx(
        {"the start alone": 0.4, "Boat to Diver loses inform ^[Mine]": 0.6 * (1 - p) ** 2}
    )


def test_a_certain_channel_and_its_constant_are_not_ranked():
    text = TWICE.replace("Mine. {0.6}", "Mine. {0.6 * p}")
    found = team(text, p=1).explain(WARNED)
    assert (list(slopes(found.annotations)), found.constants) == (["^[Mine] starts true"], ())


def test_delay_and_size_are_checked_anew():
    # Sent in cycles 2 and 3, and carried one at a time: they arrive in 4 and 6, or in 5 and 8.
    found = team(TWICE).explain("P=? [ F<=6 ^[Diver: Mine] ]")
    second = 0.6 * 0.3 * 0.7
    assert changes(found) == pytest.approx(
        {"a message from Boat to Diver takes a cycle longer": -second}
    )
    cramped = team(TWICE, size=1).explain(WARNED)
    assert changes(cramped) == pytest.approx(
        {"the channel from Boat to Diver holds one more": second}
    )
    assert "+0.126      the channel from Boat to Diver holds one more (line 14)" in render(cramped)


def test_settings_that_are_too_large_to_check_are_named(monkeypatch):
    monkeypatch.setattr(settings, "MOST_STATES", 2)
    found = team(TWICE, size=1).explain(WARNED)
    assert not found.settings
    assert "the channel from Boat to Diver holds one more" in found.notes[0]


def test_both_ways_of_a_channel_are_one_annotation_and_costs_have_effects_too():
    text = "AGENT A\nINITIAL ACTIONS\n[Request B to [Go].]\nAGENT B\nCHANNELS\nA and B. {[0.7,1,0]}"
    name = "a message between A and B is delivered"
    # A request, and an acknowledgement if it arrives.
    traffic = team(text).explain('R{"messages"}=? [ C<=9 ]')
    assert float(traffic.result.value) == pytest.approx(1.7)
    assert slopes(traffic.annotations) == pytest.approx({name: 1})
    back = team(text).explain("P=? [ F B gives A an ack ]")
    assert slopes(back.annotations) == pytest.approx({name: 2 * 0.7})


def test_a_family_shares_its_annotation_and_each_case_has_its_own(tmp_path):
    (tmp_path / "diver.lisa").write_text("\n\nINITIAL BELIEFS\nDeep. {0.25}\n")
    (tmp_path / "team.lisa").write_text(
        "AGENT Boat\nINITIAL BELIEFS\nGo.\n"
        "INITIAL ACTIONS\nFor each d in 1..2: [Restate to Diver <d> that ^[Go].]\n"
        'AGENT Diver <d> for each d in 1..2 from "diver.lisa"\nCHANNELS\n'
        "For each d in 1..2: Boat to Diver <d>.\n"
        "  when ^[Diver <d>: Deep] {[0.4, 1, 0]}\n  otherwise {[0.8, 1, 0]}\n"
    )
    found = lisac.load(tmp_path / "team.lisa").explain(
        "P=? [ F ^[Diver 1: Go] and ^[Diver 2: Go] ]"
    )
    each = 0.25 * 0.4 + 0.75 * 0.8
    assert [(it.file, it.line) for it in found.annotations] == [
        ("", 10),
        ("diver.lisa", 4),
        ("", 9),
    ]
    assert [it.derivative for it in found.annotations] == pytest.approx(
        [2 * each * 0.75, 2 * each * -0.4, 2 * each * 0.25]
    )
    assert "with 1 more of its family, now 0.25 (diver.lisa, line 4)" in render(found)


def test_the_story_follows_each_message_to_its_end():
    compiled = team(TWICE.replace("Mine. {0.6}", "Mine."))
    found = compiled.explain(WARNED)
    assert found.failure.story == {
        "Boat": [
            (1, "sees ^[Mine]"),
            (2, "sends inform ^[Mine] to Diver: lost in cycle 4"),
            (3, "sends inform ^[Mine] to Diver: lost in cycle 6"),
        ],
        "Diver": [],
    }
    assert found.success.story["Diver"] == [(4, "hears inform ^[Mine] from Boat")]
    assert replays(compiled, found.failure)
    record = json.loads(json.dumps(found.to_json()))["success"]["run"]["story"]
    assert record["Diver"] == [{"cycle": 4, "text": "hears inform ^[Mine] from Boat"}]
    cramped = team(TWICE.replace("Mine. {0.6}", "Mine."), size=1).explain(WARNED).failure
    assert cramped.story["Boat"][-1].text.endswith("dropped, as the channel is full")


def test_the_story_shows_misplaced_trust():
    compiled = team(LOOKOUT)
    found = compiled.explain("P=? [ F ^[Warned] ]")
    assert slopes(found.annotations) == pytest.approx({"^[Clear water] starts true": 1})
    assert found.failure.story == {
        "Boat": [(1, "sees ^[Mine]"), (1, "now believes Diver believes ^[Mine]")],
        "Diver": [],
    }
    assert found.success.story["Diver"] == [(1, "sees ^[Mine]")]
    assert replays(compiled, found.success)


def test_the_story_has_seen_actions_and_counters_and_facts_that_grow_old():
    text = """WORLD
    COUNTERS
    Depth. {0..5, 3}
    INFORMATION
    Dynamic #[Depth].
    Ages up to 2.
    AGENT Boat
    ACTIONS
    Turn. {Turned [1, 2, 0]}
    INITIAL ACTIONS
    [Turn.]
    AGENT Diver
    OBSERVATION
    Sees #[Depth] while ^[Boat: Turned].
    Sees Boat do [Turn].
    """
    run = team(text).explain('R{"messages"}=? [ C<=6 ]').success
    assert run.story["Diver"] == [
        (2, "sees #[Depth] = 3"),
        (2, "sees Boat do [Turn]"),
        (5, "forgets #[Depth]"),
    ]


def test_a_working_memory_against_the_random_walk():
    steps = [tuple(s * (a == axis) for a in range(3)) for axis in range(3) for s in (1, -1)]
    distances = [sum(map(abs, map(sum, zip(*walk, strict=True)))) for walk in product(steps, steps)]
    stays = sum(distance <= 1 for distance in distances) / len(distances)
    found = team(FORGETFUL).explain("P=? [ F ^[Careful] ]")
    assert float(found.result.value) == pytest.approx(stays)
    assert changes(found) == pytest.approx(
        {"the memory of Operator has a radius of one more": 1 - stays}
    )
    step = "the memory of Operator takes a step that leaves ^[Operator: Diver is down] forgotten"
    assert causes(found) == pytest.approx({step: 1 - stays})
    assert found.failure.story == {"Operator": [(2, "forgets ^[Diver is down]")]}


@pytest.mark.parametrize(
    ("text", "goal", "words"),
    [
        (LOOKOUT, "Boat believes Diver believes ^[Mine]", "Boat believes Diver believes ^[Mine]"),
        (TWICE, "Boat disbelieves ^[Mine]", "~^[Boat: Mine] and Boat disbelieves ^[Mine]"),
        (TWICE, "not Boat to Diver is empty", "Boat to Diver is not empty"),
        (FORGETFUL, "^[Alarm 1] is salient", "^[Operator: Alarm 1] is salient"),
    ],
    ids=["view", "attitude", "channel", "salience"],
)
def test_a_goal_is_put_in_the_words_of_a_condition(text, goal, words):
    assert words in team(text).explain(f"P=? [ F {goal} ]").success_means
