"""The protocols, counters as content, and performatives that a program adds."""

import pytest

from tests.teams.support import said, team, value

CREW = """
CONSTANTS
busy = 0.
luck = 1.
AGENT Boss
INITIAL ACTIONS
{steps}
AGENT Mate
PROTOCOLS
Subscribes to MCP.
Objects to [Dive] while busy = 1.
Believes Diver is competent at [Dive].
Believes Diver is competent about ^[Cold].
Believes Diver is competent about #[Depth].
ACTIONS
Dive. {{Back [1, 6, 0]}}
AGENT Diver
PROTOCOLS
Subscribes to MCP.
Fails at [Dive] when ^[Stuck].
COUNTERS
Depth. {{0..9, 7}}
PERCEPTION PROCESS
Cold. {{[], [0, 1, 0]}}
ACTIONS
Dive. {{Back [luck, 6, 0], Stuck [1 - luck, 6, 0]}}
CHANNELS
Boss and Mate.
Mate and Diver.
"""


def crew(*steps, **constants):
    return team(CREW.format(steps="\n".join(steps)), **constants)


def test_a_request_is_adopted_with_no_plan_written():
    assert said(crew("[Request Mate to [Dive].]")) == [
        "Boss to Mate: request [Dive]",
        "Mate to Boss: agree [Dive]",
        "Mate to Boss: done [Dive]",
    ]


def test_what_a_member_cannot_do_or_does_not_know_is_refused():
    assert said(crew("[Request Mate to [Fly].]", "[Ask Mate whether ^[Rain].]")) == [
        "Boss to Mate: request [Fly]",
        "Boss to Mate: query-if whether ^[Rain]",
        "Mate to Boss: refuse [Fly]",
        "Mate to Boss: refuse whether ^[Rain]",
    ]


@pytest.mark.parametrize(("luck", "ending"), [(1, "done"), (0, "failure")])
def test_a_request_that_is_objected_to_is_forwarded_and_its_replies_relayed(luck, ending):
    compiled = crew("[Request Mate to [Dive].]", busy=1, luck=luck)
    assert [line for line in said(compiled) if "confirm" not in line] == [
        "Boss to Mate: request [Dive]",
        "Mate to Diver: request [Dive]",
        "Diver to Mate: agree [Dive]",
        "Mate to Boss: agree [Dive]",
        f"Diver to Mate: {ending} [Dive]",
        f"Mate to Boss: {ending} [Dive]",
    ]
    assert value(compiled, "P=? [ F P>=1 [ G Diver owes Mate ] ]") == 0


def test_questions_are_forwarded_and_their_answers_relayed():
    compiled = crew("[Ask Mate whether ^[Cold].]", "[Ask Mate for #[Depth].]")
    learns = "Boss disbelieves ^[Cold] and Boss knows #[Depth] and #[Boss: Depth] = 7"
    assert value(compiled, f"P=? [ F {learns} and not anything is owed ]") == 1
    assert value(compiled, "P=? [ F<=4 Boss knows #[Depth] ]") == 0


def test_a_request_is_not_repeated_while_it_is_being_seen_to():
    again = ["[Request Mate to [Dive].]", "wait until false within 3"] * 2
    compiled = crew(*again, "wait until Mate gives a done", again[0])
    assert said(compiled).count("Boss to Mate: request [Dive]") == 2


def test_a_cancelled_request_is_not_reported():
    compiled = crew(
        "[Request Mate to [Dive].]",
        "wait until Mate gives an agree",
        "[Give Mate a cancel of [Dive].]",
    )
    assert said(compiled)[-1] == "Boss to Mate: cancel [Dive]"
    assert value(compiled, "P=? [ F P>=1 [ G anything is owed ] ]") == 0


@pytest.mark.parametrize("p", [1, 0.99])
def test_a_counter_is_told_again_only_once_it_has_changed(p):
    pause = "wait until false within 3"
    text = f"""
    AGENT A
    COUNTERS
    Mode. {{Idle, Busy}}
    INITIAL ACTIONS
    [Tell B #[Mode].] {pause}
    [Tell B #[Mode].] {pause}
    #[Mode] := Busy
    [Tell B #[Mode].]
    AGENT B
    EXECUTABLE PLANS
    If A gives an inform about #[Mode] while #[Mode] = Busy then +^[Waits].
    CHANNELS
    A and B. {{[{p}, 1, 0]}}
    """
    assert said(team(text)) == [f"A to B: inform-ref #[Mode] = {mode}" for mode in ("Idle", "Busy")]
    assert value(team(text), "P=? [ F ^[Waits] ]") == pytest.approx(p)


def test_a_program_extends_the_lattice_and_the_policies():
    text = """
    PERFORMATIVES
    An order is a request.
    An urgent order is an order and a propagate.
    A salute is an ack.
    An order adds that the receiver owes the sender a salute.
    A salute deletes that the sender owes the receiver a salute.
    AGENT A
    INITIAL ACTIONS
    [Give B an urgent order to [Dive].]
    AGENT B
    PROTOCOLS
    Subscribes to MCP.
    ACTIONS
    Dive.
    EXECUTABLE PLANS
    If A gives a propagate while me owes A a salute then [Give A a salute for [Dive].].
    If A gives a reply then +^[Replied].
    CHANNELS
    A and B.
    """
    assert said(team(text)) == [
        "A to B: urgent-order [Dive]",
        "B to A: agree [Dive]",
        "B to A: salute [Dive]",
        "B to A: done [Dive]",
    ]
    assert value(team(text), "P=? [ F P>=1 [ G B owes A a salute ] ]") == 0
    assert value(team(text), "P=? [ F ^[Replied] ]") == 0


def test_an_accepted_counter_offer_commits_its_maker():
    text = """
    AGENT A
    INITIAL ACTIONS
    [Request B to [Dive].]
    EXECUTABLE PLANS
    If B gives a counter-offer of [Dive] then [Give B an accept-proposal of [Dive].].
    AGENT B
    EXECUTABLE PLANS
    If A gives a request then [Give A a counter-offer of [Dive].].
    CHANNELS
    A and B.
    """
    swapped = "A owes B a reply and not B owes A a reply"
    assert value(team(text), f"P=? [ F {swapped} and P>=1 [ F B owes A an act of [Dive] ] ]") == 1


def test_the_hearer_and_the_content_can_be_computed():
    text = """
    AGENT Boat
    COUNTERS
    Nearest. {1..3, random}
    Cell. {1..2, 2}
    INITIAL ACTIONS
    +^[Mine in <#[Cell]>]
    [Tell Diver <#[Nearest]> that ^[Mine in <#[Cell]>].]
    AGENT Diver <d> for each d in 1..3
    CHANNELS
    For each d in 1..3: Boat to Diver <d>. {[d / 4, 1, 0]}
    """
    for diver in (1, 2, 3):
        assert value(team(text), f"P=? [ F ^[Diver {diver}: Mine in 2] ]") == pytest.approx(
            diver / 12
        )
    assert value(team(text), "P=? [ F any(d in 1..3: Diver <d> believes ^[Mine in 1]) ]") == 0
