"""Generated and relayed messages beside ledgers, views and attention. Values are by hand."""

import pytest

from tests.teams.support import edited, team, value

TELLING = """INFORMATION
    Communication is proactive.
    Static #[Depth].
    Repeats after 50.
    AGENT Boat
    COUNTERS
    Depth. {0..2}
    INITIAL ACTIONS
    STEPS
    EXECUTABLE PLANS
    If Diver gives a timeout then +^[Alarm].
    AGENT Diver
    REASONING
    If #[Depth] = 1 then +^[Informed].
    CHANNELS
    Boat to Diver. {[0.5, 1, 0]}
    Diver to Boat. {[1, 3, 0]}"""
ALARM = "P=? [ F<=20 ^[Alarm] ]"


def test_the_ack_of_an_old_generated_value_does_not_pay_for_a_new_one():
    steps = "wait until false within 1\n+#[Depth]\n[Tell Diver #[Depth].] timeout 9"
    assert value(team(edited(TELLING, "STEPS", steps)), ALARM) == pytest.approx(0.5)


def test_the_ack_of_a_written_value_pays_for_the_same_generated_one():
    steps = "[Tell Diver #[Depth].] timeout 9"
    assert value(team(edited(TELLING, "STEPS", steps)), ALARM) == pytest.approx(0.25)


def test_generated_values_alone_are_told_apart_in_the_ledger():
    text = edited(TELLING, "STEPS", "wait until false within 1\n+#[Depth]")
    paid = "#[Boat: Depth] = 1 and ~^[Informed] and ~(Boat believes Diver owes Boat an ack)"
    assert value(team(edited(text, "after 50", "after 3")), f"P=? [ F<=6 {paid} ]") == 0


def test_to_relay_another_value_than_its_own_leaves_the_forwarder_something_to_tell():
    text = """WORLD
        COUNTERS
        Time. {0..9}
        Depth. {0..2, 1}
        REASONING
        If true then +#[Time].
        If #[Time] = 4 then +#[Depth].
        AGENT Diver
        INITIAL ACTIONS
        [Ask Boat for #[Depth].]
        AGENT Boat
        PROTOCOLS
        Subscribes to MCP.
        Believes Buoy is competent about #[Depth].
        OBSERVATION
        Sees #[Depth] while #[Time] >= 4.
        INITIAL ACTIONS
        wait until false within 9
        [Tell Diver #[Depth].]
        AGENT Buoy
        PROTOCOLS
        Subscribes to MCP.
        OBSERVATION
        Sees #[Depth].
        CHANNELS
        Boat and Diver.
        Boat and Buoy."""
    compiled = team(text)
    assert [value(compiled, f"P=? [ F #[Diver: Depth] = {n} ]") for n in (1, 2)] == [1, 1]


@pytest.mark.parametrize("pause", [1, 2])
def test_a_deadline_ends_with_a_commitment_that_another_time_out_deletes(pause):
    text = f"""AGENT Boat
        COUNTERS
        Timeouts. {{0..3}}
        INITIAL ACTIONS
        [Give Diver an inform of [Dive].] timeout 8
        [Request Diver to [Dive].] timeout 2
        wait until false within {pause}
        [Give Diver an inform of [Dive].]
        EXECUTABLE PLANS
        If Diver gives a timeout then +#[Timeouts].
        AGENT Diver
        ACTIONS
        Dive.
        CHANNELS
        Boat to Diver. {{[0.5, 1, 0]}}
        Diver to Boat."""
    assert value(team(text), "P=? [ F #[Timeouts] = 2 ]") == 0


def test_a_needer_that_cannot_recall_a_fact_still_pauses_between_questions():
    text = """INFORMATION
        Communication is proactive.
        Dynamic ^[Fog].
        Ages up to 50.
        Repeats after 10.
        AGENT Pilot
        ATTENTION
        Size 4, radius 0.
        INITIAL BELIEFS
        Fog.
        Other.
        REASONING
        If ^[Fog] then ^[Careful].
        AGENT Tower
        INITIAL BELIEFS
        Fog.
        CHANNELS
        Pilot to Tower. {[0.5, 1, 0]}
        Tower to Pilot."""
    assert value(team(text), 'R{"asks"}=? [ C<=10 ]') == pytest.approx(1)


@pytest.mark.parametrize("delay", [1, 2])
def test_a_subscriber_that_knows_gives_its_own_answer_whatever_the_expert_remarks(delay):
    text = f"""AGENT Expert
        ATTITUDES
        Disbelieves ^[Fog].
        INITIAL ACTIONS
        wait until false within {delay}
        [Restate to Tower that ^[Fog] is false.]
        AGENT Tower
        PROTOCOLS
        Subscribes to MCP.
        Is competent about ^[Fog].
        Believes Expert is competent about ^[Fog].
        INITIAL BELIEFS
        Fog.
        AGENT Pilot
        INITIAL ACTIONS
        wait until false within 1
        [Ask Tower whether ^[Fog].]
        CHANNELS
        Expert and Tower.
        Pilot and Tower."""
    assert value(team(text), "P=? [ F Pilot believes ^[Fog] ]") == 1


def test_an_ack_with_a_value_does_not_pay_for_a_message_that_stated_none():
    text = """AGENT Ann
        INITIAL ACTIONS
        [Ask Bob whether ^[Fog].]
        AGENT Bob
        INITIAL ACTIONS
        wait until false within 1
        [Give Ann an ack that ^[Fog].]
        CHANNELS
        Ann and Bob."""
    still_owed = "(Bob gives Ann an ack) and Ann believes Bob owes Ann an ack"
    assert value(team(text), f"P=? [ F {still_owed} ]") == 1
