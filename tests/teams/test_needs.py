"""Who needs a fact and who provides it, and what a constant switches off."""

import pytest

from tests.teams.support import chance, edited, said, team, value

INDEX = """
WORLD
COUNTERS
Cell. {1..2, 2}
INFORMATION
Communication is proactive.
Static #[Cell].
AGENT A
OBSERVATION
Sees #[Cell].
AGENT B
INITIAL ACTIONS
wait until false within 5
[Request D <#[Cell]> to [Go].]
AGENT D <d> for each d in 1..2
PROTOCOLS
Subscribes to MCP.
ACTIONS
Go.
CHANNELS
A to B.
For each d in 1..2: B and D <d>.
"""
JOINT = """
WORLD
INITIAL BELIEFS
Armed.
INFORMATION
Communication is proactive.
Dynamic ^[Armed].
Ages up to 5.
AGENT A
OBSERVATION
Sees ^[Armed].
INITIAL ACTIONS
jointly AND have B do [Fire]
AGENT B
OBSERVATION
Doing [Fire] needs ^[Armed].
ACTIONS
Fire.
CHANNELS
A and B.
"""
OBJECTION = """
WORLD
INITIAL BELIEFS
Mine.
INFORMATION
Communication is proactive.
Static ^[Mine].
AGENT A
OBSERVATION
Sees ^[Mine].
AGENT B
PROTOCOLS
Subscribes to MCP.
Objects to [Go] while ^[Mine].
ACTIONS
Go.
AGENT C
INITIAL ACTIONS
wait until false within 5
[Request B to [Go].]
CHANNELS
A to B.
B and C.
"""
DEAD_CASE = """
CONSTANTS
noisy = 0.
AGENT A
INITIAL BELIEFS
Fog.
INITIAL ACTIONS
[Tell B that ^[Fog].]
[Tell B that ^[Fog].]
[Tell B that ^[Fog].]
AGENT B
CHANNELS
A to B.
  when noisy = 1 {[0.5, 1, 0]}
  otherwise {[1, 1, 0]}
"""
DYNAMIC = ("Static", "Ages up to 9.\nDynamic", "A to B.", "A and B.")


def test_the_index_of_a_hearer_is_needed():
    assert chance(INDEX, "doing [D 2: Go]") == 1


@pytest.mark.parametrize(
    ("step", "goal"),
    [
        ("have D <#[Cell]> do [Go]", "doing [D 2: Go]"),
        ("jointly AND have D <#[Cell]> do [Go]", "doing [D 2: Go]"),
        ("disbelieve ^[Free <#[Cell]>]", "B disbelieves ^[Free 2]"),
        ("[Tell D 1 #[Cell].]", "#[D 1: Cell] = 2"),
    ],
)
@pytest.mark.parametrize("edits", [(), DYNAMIC])
def test_whatever_a_step_reads_is_needed(step, goal, edits):
    assert chance(edited(INDEX, "[Request D <#[Cell]> to [Go].]", step, *edits), goal) == 1


def test_to_ask_for_a_fact_is_not_to_need_it():
    text = edited(INDEX, "[Request D <#[Cell]> to [Go].]", "[Ask D 1 for #[Cell].]")
    assert chance(text, "B knows #[Cell]") == 0


@pytest.mark.parametrize("jointness", ["AND", "OR", "XOR"])
def test_a_doer_asks_for_what_its_joint_part_needs(jointness):
    text = edited(JOINT, "AND", jointness)
    assert chance(text, "doing [Fire]") == 1
    assert value(team(text), 'R{"asks"}=? [ C<=30 ]') == 1


def test_a_doer_that_is_not_meant_does_not_ask():
    text = edited(JOINT, "AGENT B", "AGENT B <i> for each i in 1..2", "have B", "have B <#[K]>")
    text = edited(
        text, "A and B.", "For each i in 1..2: A and B <i>.\nAGENT A\nCOUNTERS\nK. {1..2}"
    )
    assert said(team(text)) == ["B 1 to A: active-ask ^[Armed]", "A to B 1: inform ^[Armed]"]


@pytest.mark.parametrize("edits", [(), DYNAMIC])
def test_an_objection_is_a_need(edits):
    assert chance(edited(OBJECTION, *edits), "doing [Go]") == 0


@pytest.mark.parametrize(
    ("entries", "goal"),
    [
        ("Fails at [Go] when ^[Mine].", "B gives C a failure"),
        ("OBSERVATION\nDoing [Go] needs ^[Mine].", "^[B: Mine]"),
        (
            "INITIAL BELIEFS\nSafe.\nOBSERVATION\nDoing [Go] makes ^[Safe] is false when ^[Mine].",
            "B disbelieves ^[Safe]",
        ),
    ],
)
def test_what_a_requested_action_reads_is_needed(entries, goal):
    assert chance(edited(OBJECTION, "Objects to [Go] while ^[Mine].", entries), goal) == 1


@pytest.mark.parametrize(
    ("body", "goal"),
    [
        ("when ^[Mine]\n+^[Warned]\nend.", "^[Warned]"),
        ("[Swim.].\nOBSERVATION\nDoing [Go] needs ^[Mine].", "^[B: Mine]"),
        ("have me do [Swim].\nOBSERVATION\nDoing [Swim] needs ^[Mine].", "doing [Swim]"),
    ],
)
def test_what_a_requested_procedure_reads_is_needed(body, goal):
    procedure = f"ACTIONS\nSwim.\nEXECUTABLE PLANS\nTo [Go] do\n{body}"
    text = edited(OBJECTION, "Objects to [Go] while ^[Mine].\nACTIONS\nGo.", procedure)
    assert chance(text, goal) == 1


# ---- Switched off


@pytest.mark.parametrize(("noisy", "messages"), [(0, 1), (1, 3)])
@pytest.mark.parametrize(
    "edits", [(), ("1 {[0.5", "0 {[1", "otherwise {[1", "otherwise {[0.5")], ids=["first", "last"]
)
def test_a_case_that_is_switched_off_loses_nothing(noisy, messages, edits):
    compiled = team(edited(DEAD_CASE, *edits), noisy=noisy)
    assert value(compiled, 'R{"messages"}=? [ C<=10 ]') == messages


SOURCES = """
CONSTANTS
on = 0.
WORLD
INITIAL BELIEFS
Mine.
INFORMATION
Communication is proactive.
Ages up to 9.
Dynamic ^[Mine].
AGENT A
OBSERVATION
Sees ^[Mine].
AGENT B
INITIAL ACTIONS
wait until ^[Mine]
AGENT C
ACTIONS
Look.
SOURCE
CHANNELS
A and B.
B and C.
"""
IF_ON = "INITIAL ACTIONS\nwhen on = 1\n{}\nend"


@pytest.mark.parametrize(
    "source",
    [
        "REASONING\nIf on = 1 then +^[Mine].",
        "EXECUTABLE PLANS\nWhenever on = 1 then +^[Mine].",
        "INITIAL BELIEFS\nMine. {on}",
        IF_ON.format("+^[Mine]"),
        IF_ON.format("disbelieve ^[Mine]"),
        IF_ON.format("[Look.]") + "\nOBSERVATION\nDoing [Look] makes ^[Mine].",
        "INITIAL ACTIONS\n[Look.]\nOBSERVATION\nDoing [Look] makes ^[Mine] when on = 1.",
    ],
)
@pytest.mark.parametrize("on", [0, 1])
def test_a_source_that_is_switched_off_is_not_asked(source, on):
    text = edited(SOURCES, "SOURCE", source)
    assert value(team(text, on=on), "P=? [ X ~(B to C is empty) ]") == on / 2


@pytest.mark.parametrize("step", ["forget #[Depth]", "[Ask B for #[Depth].]"])
@pytest.mark.parametrize("on", [0, 1])
def test_a_step_that_is_switched_off_makes_no_counter_unknown(step, on):
    member = f"AGENT A\nCOUNTERS\nDepth. {{0..3}}\n{IF_ON.format(step)}"
    text = f"CONSTANTS\non = 0.\n{member}\nAGENT B\nCHANNELS\nA and B."
    assert chance(text, "A knows #[Depth]", on=on) == 1 - on


def test_a_part_that_is_switched_off_needs_nothing():
    step = "when false\nhave B do [Fire]\nend"
    text = edited(JOINT, "jointly AND have B do [Fire]", step, "Dynamic", "Static")
    assert said(team(text)) == []
