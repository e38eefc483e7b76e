"""Text that could be read in two ways is read as it was meant, or refused."""

import pytest

import lisac
from tests.teams.support import errors, team, value

RADIO = """
AGENT Boat
ACTIONS
Transmit{}
INITIAL ACTIONS
[Transmit.]
AGENT Diver
CHANNELS
Boat and Diver.
"""
RISKY, SAFE = "{Sent [0.75, 1, 0], Jammed [0.25, 1, 0]}", "{Sent [1, 1, 0]}"
WORDS = {
    "Boat to Diver is empty": 0.25,
    "Boat to Diver overflows": 0,
    "not anything is owed": 0.25,
    "Diver owes Boat an ack": 0,
    "Boat to Diver is empty\n  and Diver to Boat is empty": 0.25,
}


@pytest.mark.parametrize("when", ["when", "When", "WHEN"])
@pytest.mark.parametrize("condition", WORDS)
def test_a_case_whose_condition_is_words_alone(condition, when):
    cases = f".\n{when} anything is owed {SAFE}\n{when} {condition} {RISKY}\notherwise {SAFE}"
    assert value(team(RADIO.format(cases)), "P=? [ F ^[Jammed] ]") == WORDS[condition]


@pytest.mark.parametrize(
    ("cases", "message"),
    [
        (f".\nwhen Boat to Diver is empty {RISKY}", "`otherwise`"),
        (f" when Boat to Diver is empty {RISKY}\notherwise {SAFE}", "with a full stop"),
        (f".\nwhen Sunny {RISKY}\notherwise {SAFE}", "a belief is written"),
        (f".\notherwise {SAFE}", "begin each case"),
    ],
)
def test_cases_that_are_mistyped_declare_nothing(cases, message):
    with pytest.raises(lisac.LisaError, match=message):
        lisac.loads(RADIO.format(cases))


@pytest.mark.parametrize("sentence", ["When ready", "when ready.", "Otherwise."])
def test_a_sentence_can_begin_like_a_case(sentence):
    text = f"ACTIONS\nRest.\n{sentence} {RISKY}\nINITIAL ACTIONS\n[{sentence}]"
    assert float(lisac.loads(text).check(["P=? [ F ^[Jammed] ]"]).results[0].value) == 0.25


DOCKING = """
INITIAL ACTIONS
[Dock.]
ACTIONS
Dock. {Docked [chance, 1, 0], Crashed [1 - chance, 1, 0]}
PROPERTIES
"docks": P=? [ F docked=1 and plan_0=0 ]
"safe": P<=0 [ F ^[Crashed] ]
"""


def test_a_variable_in_a_members_file_is_its_own(tmp_path):
    (tmp_path / "dock.lisa").write_text(DOCKING.replace("chance", "b / 4"))
    (tmp_path / "team.lisa").write_text('AGENT Boat <b> for each b in 1..2 from "dock.lisa"')
    report = lisac.load(tmp_path / "team.lisa").check()
    assert [float(report[f"Boat {b}: docks"].value) for b in (1, 2)] == [0.25, 0.5]


def test_the_world_does_not_stand_in_for_a_member_in_its_properties(tmp_path):
    (tmp_path / "dock.lisa").write_text(DOCKING.replace("chance", "0.9"))
    world = "WORLD\nPERCEPTION PROCESS\nCrashed. {[], [0, 1, 0]}\n"
    (tmp_path / "team.lisa").write_text(world + 'AGENT Boat from "dock.lisa"')
    assert "could mean ^[Boat: Crashed] or the WORLD's" in str(
        errors(lisac.load, tmp_path / "team.lisa")
    )


def test_me_can_begin_a_full_name():
    text = """
    WORLD
    INITIAL BELIEFS
    Down. {0}
    AGENT Diver
    INITIAL BELIEFS
    Down.
    PERCEPTION PROCESS
    Cold. {[^[me: Down]], [0.5, 1, 0]}
    """
    assert value(team(text), "P=? [ F<=1 ^[Cold] ]") == 0.5


def saved(folder, team_text, **members):
    for name, text in {"team": team_text, **members}.items():
        (folder / f"{name}.lisa").write_text(text)
    return folder / "team.lisa"


def test_properties_after_a_files_world_are_asked_of_every_member(tmp_path):
    diver = 'ACTIONS\nDive. {Hurt [1, 1, 0]}\nWORLD\nPROPERTIES\n"safe": P<=0 [ F ^[Hurt] ]'
    text = 'AGENT A from "diver.lisa"\nAGENT B from "diver.lisa"\nINITIAL ACTIONS\n[Dive.]'
    report = lisac.load(saved(tmp_path, text, diver=diver)).check()
    assert {it.name: it.verdict for it in report.results} == {"A: safe": True, "B: safe": False}


@pytest.mark.parametrize(
    "text",
    [
        'AGENT D <x> for each x in 1..2 from "own.lisa"',
        'CONSTANTS\nx = 1\nAGENT D from "own.lisa"',
        'AGENT D from "own.lisa"\nAGENT E from "other.lisa"',
    ],
)
def test_the_team_does_not_capture_a_members_variable(tmp_path, text):
    own = "COUNTERS\nX. {0..3, 3}\nY. {0..3, 3}\nPROPERTIES\nP<=0 [ F x = y ]"
    file = saved(tmp_path, text, own=own, other="CONSTANTS\nx = 1")
    assert "`x` could mean #[D" in str(errors(lisac.load, file))


def test_a_members_own_default_and_index_hide_its_variables(tmp_path):
    own = "CONSTANTS\nx = 0\nCOUNTERS\nX. {0..3, 1}\nY. {0..3}\nPROPERTIES\n"
    own += "#[X] = x and any(y in 1..1: #[X] = y)"
    file = saved(tmp_path, 'CONSTANTS\nx = 1\nAGENT D from "own.lisa"', own=own)
    assert lisac.load(file).check().results[0].verdict is True


DERIVED = """
CONSTANTS
d = 1
base = 0.1
risk = base * d
tries = d + 1
longest = 2 * tries
COUNTERS
Depth. {0..longest, longest}
INITIAL ACTIONS
For each n in 1..tries: [Dive.]
ACTIONS
Dive. {Lost [risk, 1, 0], Back [1 - risk, 1, 0]}
PROPERTIES
"lost": P=? [ F ^[Lost] and #[Depth] = 2 * d + 2 ]
"""


@pytest.mark.parametrize(
    ("constants", "risks"),
    [({}, (0.1, 0.2)), ({"base": "0.25"}, (0.25, 0.5)), ({"risk": "0.5"}, (0.5, 0.5))],
)
def test_a_familys_index_reaches_the_constants_that_a_file_derives(tmp_path, constants, risks):
    file = saved(tmp_path, 'AGENT D <d> for each d in 1..2 from "own.lisa"', own=DERIVED)
    expected = [1 - (1 - risk) ** tries for tries, risk in enumerate(risks, 2)]
    for program in lisac.load(file, constants), lisac.load(file).with_constants(constants):
        assert [float(it.value) for it in program.check().results] == pytest.approx(expected)


@pytest.mark.parametrize(
    "shared", ["WORLD\nINITIAL BELIEFS\nMine. {risk}", "QUERIES\nNear. {Wrecks: Depth < longest}"]
)
def test_a_section_that_a_family_shares_cannot_read_its_index(tmp_path, shared):
    family = 'AGENT D <d> for each d in 1..2 from "own.lisa"'
    file = saved(tmp_path, family, own=DERIVED + shared)
    assert "differs from member to member" in str(errors(lisac.load, file))
    lisac.load(saved(tmp_path, 'AGENT D from "own.lisa"'))


def test_nor_can_the_teams_properties(tmp_path):
    family = (
        'AGENT D <d> for each d in 1..2 from "own.lisa"\nPROPERTIES\n{}P>0 [ F ^[D <d>: Lost] ]'
    )
    file = saved(tmp_path, family.format(""), own=DERIVED)
    assert "differs from member to member" in str(errors(lisac.load, file))
    lisac.load(saved(tmp_path, family.format("For each d in 1..2: ")))


def test_content_without_its_preposition_is_no_step():
    text = "AGENT A\nINITIAL ACTIONS\n[Request B to [Dive].]\nCHANNELS\nA to B.\n"
    text += "AGENT B\nACTIONS\nDive.\nINITIAL ACTIONS\nwait until A gives a request {}"
    assert "could be its content" in str(errors(lisac.loads, text.format("[Dive]")))
    for rest, dives in ("to [Dive]", 0), ("\n[Dive]", 1), ("[Dive.]", 1):
        assert value(team(text.format(rest)), "P=? [ F doing [Dive] ]") == dives


@pytest.mark.parametrize(("cell", "same"), [("red", '"Red"'), ("0.5", "1/2"), ("0.5", "5e-1")])
def test_a_value_of_a_query_is_read_as_it_is_elsewhere(cell, same):
    text = ASKER.format(same, "").replace("{red} {black and white}", f"{{{cell}}}")
    assert value(team(text), "P=? [ F #[Wanted matches] > 0 ]") == 0


@pytest.mark.parametrize("name", ["Diver", "Diver 3", "Divr 1", "World"])
def test_a_note_cannot_be_written_for_a_member_that_does_not_exist(name):
    text = "AGENT Diver <d> for each d in 1..2\nAGENT Boat\nINITIAL ACTIONS\n+^[{}: Go]"
    assert f"there is no agent {name}" in str(errors(lisac.loads, text.format(name)))
    assert value(team(text.format("Alarm")), "P=? [ F ^[Alarm: Go] ]") == 1


def test_the_world_cannot_remove_a_members_note():
    text = "WORLD\nREASONING\nIf true then {}^[Armed].\nAGENT B\nINITIAL BELIEFS\nArmed."
    assert "the WORLD cannot change ^[B: Armed]" in str(errors(lisac.loads, text.format("-")))
    assert value(team(text.format("+")), "P=? [ F<=0 ^[Armed] ]") == 0


WHEELS = """
ACTIONS
Go. {{Gone [1, 3, 0]}}
Stay. {{Stayed [1, 3, 0]}}
EXECUTABLE PLANS
uses {}
Whenever true then [Go.].
uses Wheels
Whenever true then [Stay.].
"""


@pytest.mark.parametrize(("uses", "together"), [("Arm uses Wheels", 0), ("Pan and tilt", 1)])
def test_where_a_resource_ends(uses, together):
    [result] = (
        lisac.loads(WHEELS.format(uses)).check("Pmax=? [ F doing [Go] and doing [Stay] ]").results
    )
    assert float(result.value) == together


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (WHEELS.format("Wheels and Arm"), "separate resources with commas"),
        ("COUNTERS\nSoil. {Dry, Wet, random}", "not a random start"),
    ],
)
def test_a_keyword_does_not_pass_for_part_of_a_name(text, message):
    with pytest.raises(lisac.LisaError, match=message):
        lisac.loads(text)


def test_a_repeated_heading_reads_its_file_once(tmp_path):
    own = "COUNTERS\nTicks. {0..9}\nREASONING\nIf true then +#[Ticks]."
    file = saved(tmp_path, 'AGENT D from "own.lisa"\nAGENT E\nAGENT d from "own.lisa"', own=own)
    assert value(lisac.load(file), "P=? [ X #[Ticks] = 1 ]") == 1


ASKER = """
QUERIES
Wanted. {{Boats: Colour != {}}}
AGENT Buyer
{}
INITIAL ACTIONS
[Ask Yard for [Wanted].]
AGENT Yard
TABLES
Boats. {{Colour}} {{red}} {{black and white}}
PROTOCOLS
Subscribes to MCP.
CHANNELS
Buyer and Yard.
"""


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ASKER.format("red or blue", ""), "is one value"),
        (ASKER.format("red", "COUNTERS\nWanted matches. {0..1}"), "needs no declaration"),
        (ASKER.format("red", "INITIAL BELIEFS\nAgent armed"), "a heading or a sentence"),
    ],
)
def test_slips_in_a_team_are_refused(text, message):
    assert message in str(errors(lisac.loads, text))


def test_a_value_may_hold_a_keyword():
    assert value(team(ASKER.format("black and white", "")), "P=? [ F #[Wanted matches] = 1 ]") == 1


def test_a_plans_number_is_refused_where_the_team_has_moved_it(tmp_path):
    plan = "EXECUTABLE PLANS\nWhenever true then +^[Busy].\n"
    own = plan + "PROPERTIES\nP<=0 [ F plan_1=1 ]"
    file = saved(tmp_path, f'AGENT D\n{plan}AGENT from "own.lisa"', own=own)
    assert "are numbered from" in str(errors(lisac.load, file))


def test_a_heading_may_have_a_full_stop():
    text = "INITIAL BELIEFS\nReady.\nWORLD.\nINITIAL BELIEFS.\nIce. {0.5}"
    hidden = {it.name: it.hidden for it in lisac.loads(text).model.variables}
    assert hidden == {"^[Ready]": False, "^[Ice]": True}
