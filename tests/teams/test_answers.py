"""Each acknowledgement, reply and time-out belongs to the message that it answers."""

import pytest

from tests.teams.support import chance, edited, said, team, value

TIDE = """
WORLD
COUNTERS
Depth. {0..3, 1}
PERCEPTION PROCESS
Tide. {[], [1, 2, 0], [0, 1, 0]}
REASONING
If ^[Tide] then #[Depth] := 2.
INFORMATION
Communication is proactive.
Static #[Depth].
AGENT Boat
OBSERVATION
Sees #[Depth].
AGENT Diver
REASONING
If #[Depth] = 2 then +^[Warned].
CHANNELS
Boat to Diver. {[0.9, 1, 0]}
Diver to Boat.
"""
RESTATING = """
AGENT A
INITIAL BELIEFS
Fog.
EXECUTABLE PLANS
Whenever true then [Restate to B that ^[Fog].] timeout 3.
If B gives a timeout then +^[Gave up].
AGENT B
CHANNELS
A to B. {[0, 1, 0]}
B to A.
"""
ASKERS = """
AGENT A <i> for each i in 1..2
INITIAL ACTIONS
when i = 2
  wait until false within 3
end
[Request B to [Dive].]
EXECUTABLE PLANS
If B gives a refuse then +^[Refused].
AGENT B
PROTOCOLS
Subscribes to MCP.
Believes C is competent at [Dive].
AGENT C
PROTOCOLS
Subscribes to MCP.
Objects to [Dive] while doing [Dive].
ACTIONS
Dive. {Dived [1, 8, 0]}
CHANNELS
For each i in 1..2: A <i> and B.
B and C.
"""


@pytest.mark.parametrize("back", ["", "{[1, 7, 0]} holds 2", "{[0.5, 1, 0]}"])
def test_the_ack_of_an_old_value_does_not_count_for_the_new(back):
    text = edited(TIDE, "Diver to Boat.", f"Diver to Boat. {back}")
    assert chance(text, "^[Warned]") == pytest.approx(1)


def test_telling_ends_once_the_new_value_is_acknowledged():
    # The old depth is told once, and the new one until it arrives.
    assert value(team(TIDE), 'R{"tells"}=? [ C<=200 ]') == pytest.approx(1 + 1 / 0.9)


def test_the_ack_of_a_question_does_not_count_for_a_tell():
    asks = "INITIAL ACTIONS\nwait until false within 2\n[Give Diver a query-ref for #[Depth].]"
    text = edited(TIDE, "AGENT Diver", f"{asks}\nAGENT Diver")
    assert chance(text, "^[Warned]") == pytest.approx(1)


def test_a_proposition_that_changes_back_is_told_again():
    text = """
    INFORMATION
    Communication is proactive.
    Repeats after 3.
    Static ^[Fog].
    AGENT A
    INITIAL BELIEFS
    Fog.
    INITIAL ACTIONS
    wait until B gives an ack
    wait until false within 3
    disbelieve ^[Fog]
    +^[Fog]
    +^[Over]
    AGENT B
    REASONING
    If ^[Fog] then ^[Slow].
    CHANNELS
    A and B. {[0.5, 1, 0]}
    """
    assert chance(text, "^[Over] and P>=1 [ G ^[Slow] ]") == pytest.approx(1)


def test_the_ack_of_an_old_statement_does_not_stop_the_time_out_of_a_new_one():
    text = """
    AGENT A
    INITIAL ACTIONS
    [Restate to B that ^[Fog].]
    [Restate to B that ^[Fog] is false.] timeout 5
    EXECUTABLE PLANS
    If B gives a timeout then +^[Gave up].
    INITIAL BELIEFS
    Fog.
    AGENT B
    CHANNELS
    A to B. {[0.75, 1, 0]}
    B to A.
    """
    assert chance(text, "^[Gave up]") == pytest.approx(0.25)


def test_sending_again_does_not_put_a_time_out_off():
    # Sent in cycle 2, timed out in cycle 5, and noted in cycle 6.
    assert value(team(RESTATING), 'R{"cycles"}=? [ F ^[Gave up] ]') == 6


@pytest.mark.parametrize(("first", "second", "cycle"), [(3, 9, 4), (9, 3, 5)])
def test_the_earlier_deadline_stands(first, second, cycle):
    steps = "".join(f"[Restate to B that ^[Fog].] timeout {n}\n" for n in (first, second))
    plan = "EXECUTABLE PLANS\nWhenever true then [Restate to B that ^[Fog].] timeout 3."
    text = edited(RESTATING, plan, f"INITIAL ACTIONS\n{steps}EXECUTABLE PLANS")
    assert value(team(text), 'R{"cycles"}=? [ F B gives A a timeout ]') == cycle


def replies(text, asker):
    lines = said(team(text))
    return [line.split()[4] for line in lines if line.startswith(f"B to A {asker}:")]


AT_ONCE = ("when i = 2", "when false")
BY_HAND = (
    "PROTOCOLS\nSubscribes to MCP.\nObjects to [Dive] while doing [Dive].",
    """EXECUTABLE PLANS
    If B gives a request while ~doing [Dive] then
      [Give B an agree to [Dive].]
      [Dive.]
      [Give B a done of [Dive].].
    If B gives a request while doing [Dive] then [Give B a refuse of [Dive].].""",
)


@pytest.mark.parametrize("edits", [(), AT_ONCE, BY_HAND])
def test_each_asker_gets_the_replies_to_its_own_request(edits):
    text = edited(ASKERS, *edits)
    assert (replies(text, 1), replies(text, 2)) == (["agree", "done"], ["refuse"])
    assert chance(text, "^[A 1: Refused]") == 0


def test_a_lost_reply_does_not_shift_the_others():
    text = edited(ASKERS, "B and C.", "B and C. {[0.5, 1, 0]}")
    assert chance(text, "^[A 1: Refused]") == 0
    assert chance(text, "^[A 2: Refused]") == pytest.approx(0.5**3)


def test_the_answer_to_the_forwarders_own_request_is_not_relayed():
    own = "INITIAL ACTIONS\nwait until false within 2\n[Give C a request to [Dive].]"
    text = edited(ASKERS, "1..2", "1..1", "AGENT C", f"{own}\nAGENT C")
    assert chance(text, "C gives B a refuse") == 1
    assert replies(text, 1) == ["agree", "done"]


def test_one_askers_cancel_does_not_rob_the_other():
    cancels = "when i = 2\nwait until B gives an agree\n[Give B a cancel of [Dive].]\nend"
    text = edited(ASKERS, "Objects to [Dive] while doing [Dive].\n", "", "[1, 8, 0]", "[1, 20, 0]")
    text = edited(text, "EXECUTABLE PLANS", f"{cancels}\nEXECUTABLE PLANS")
    assert (replies(text, 1), replies(text, 2)) == (["agree", "done"], ["agree"])


def test_replies_find_their_way_back_along_a_chain():
    middle = "AGENT M\nPROTOCOLS\nSubscribes to MCP.\nBelieves C is competent at [Dive].\nAGENT C"
    text = edited(ASKERS, "Believes C", "Believes M", "AGENT C", middle)
    text = edited(text, "B and C.", "B and M.\nM and C.", *AT_ONCE)
    assert (replies(text, 1), replies(text, 2)) == (["agree", "done"], ["refuse"])


def test_the_refusal_of_one_question_is_not_relayed_to_the_next():
    text = edited(ASKERS, *AT_ONCE, "[Request B to [Dive].]", "[Ask B whether ^[Fog].]")
    learns = "INITIAL ACTIONS\nwait until B gives a query-if\n+^[Fog]\nCHANNELS"
    text = edited(text, "competent at [Dive]", "competent about ^[Fog]", "CHANNELS", learns)
    assert (replies(text, 1), replies(text, 2)) == (["refuse"], ["inform"])
