"""What a faulty team is told, and where."""

import re
from random import Random

import pytest

import lisac
from lisac.diagnostics import LisaError
from tests.teams.generator import random_team
from tests.teams.support import SPECS, errors, said, team, value

FRAME = """
WORLD
INITIAL BELIEFS
Mine.
AGENT Diver
COUNTERS
Depth. {{0..3}}
Mode. {{Up, Down}}
INITIAL BELIEFS
Cold.
ACTIONS
Dive.
TABLES
Spots. {{Name, Depth}} {{reef, 4}}
AGENT Buoy
INITIAL BELIEFS
Cold.
CHANNELS
Boat and Diver.
AGENT Boat
PERCEPTION PROCESS
Fog. {{[], [0.5, 1, 0]}}
{}
"""
PLAN = "EXECUTABLE PLANS\nIf ^[Fog] then "
CASES = [
    ("EXECUTABLE PLANS\nIf ^[Diver: Cold] then +^[X].", "only Diver knows", "Diver: Cold"),
    (PLAN + "wait until #[Depth] > 1.", "Boat cannot read #[Diver: Depth]", "Depth"),
    (PLAN + "wait until ^[Mine].", "belongs to the WORLD", "Mine"),
    (PLAN + "[Tell Diver that ^[Mine].].", "belongs to the WORLD", "Mine"),
    (PLAN + "wait until Diver believes ^[Cold].", "only Diver knows", "Diver believes ^[Cold]"),
    (PLAN + "wait until Buoy owes Diver.", "cannot read what Buoy owes", "Buoy owes Diver"),
    (PLAN + "wait until Boat gives Diver an ack.", "what Diver hears", "Boat gives Diver an ack"),
    (PLAN + "wait until Boat to Diver overflows.", "only properties", "Boat to Diver overflows"),
    (PLAN + "[Dive.].", "cannot run or change [Diver: Dive]", "Dive."),
    (PLAN + "+^[Diver: Cold].", "cannot run or change ^[Diver: Cold]", "Diver: Cold"),
    (PLAN + "[Tell Buoy that ^[Fog].].", "no channel from Boat to Buoy", "Buoy"),
    (PLAN + "[Tell Divr that ^[Fog].].", "did you mean Diver?", "Divr"),
    (PLAN + "[Give Diver a refuze of [Dive].].", "did you mean refuse?", "a refuze"),
    (PLAN + "[Shout Diver that ^[Fog].].", "expected `ask`", "Shout"),
    (PLAN + "[Tell Diver that ~^[Fog].].", "is false", "~^[Fog]"),
    (PLAN + "[Request Diver to ^[Fog].].", "cannot be used like", "[Request Diver to ^[Fog].]"),
    (PLAN + "[Ask Diver for [Reef].].", "no query [Reef]", "[Reef]"),
    (PLAN + "disbelieve ^[Fog].", "is a percept", "Fog"),
    (PLAN + "[Give Diver an ack of [Dive].] timeout 3.", "cannot time out", None),
    (PLAN + "+^[X] {messages: 1}.", "`messages` is built in", "messages: 1"),
    (f"COUNTERS\nMode. {{On, Off}}\n{PLAN}[Tell Diver #[Mode].].", "differ in their modes", None),
    ("COUNTERS\nN. {0..999999}\nINITIAL ACTIONS\n[Tell Diver #[N].]", "limit of 20,000", None),
    ("PROPERTIES\nP=? [ F ^[Cold] ]", "Diver and Buoy both have ^[Cold]", "Cold"),
    ("PROPERTIES\nP=? [ F leans to ^[Fog] ]", "whose mind", "leans to ^[Fog]"),
    ("CHANNELS\nDiver to Boat.", "already declared", None),
    ("CHANNELS\nBoat to Boat.", "no channel to itself", None),
    ("CHANNELS\nBoat to Buoy. {[1, 0, 0]}", "at least 1 cycle", "[1, 0, 0]"),
    ("CHANNELS\nBoat to Buoy holds 101.", "limit of 100", "101"),
    ("PROTOCOLS\nSubscribes to TCP.", "MCP, CAP, SAP", "TCP"),
    ("ATTITUDES\nLeans to ^[Ice].\nDisbelieves ^[Ice].", "already declared", None),
    ("PERFORMATIVES\nA reply is an ack.", "declared already", "A reply"),
    ("TABLES\nT. {A, B}\n{1,5, 2}", "3 cells, for 2 columns", "{1,5, 2}"),
    ("AGENT Fish for each f in 1..2", "declares Fish twice", "Fish"),
    ("AGENT Fish <f> for each f in 1..999", "limit of 200", "Fish <f>"),
    ("AGENT Big fish", "expected", "fish"),
]


@pytest.mark.parametrize(("text", "words", "place"), CASES)
def test_a_mistake_gets_one_error_at_its_place(text, words, place):
    [error] = errors(lisac.loads, FRAME.format(text))
    assert words in error.render()
    assert place in (None, error.span.text)


@pytest.mark.parametrize(
    ("query", "words"),
    [("Deep > 1", "no column Deep"), ("Name < reef", "only numbers"), ("Name = 4", "compared")],
)
def test_a_query_must_fit_its_table(query, words):
    text = f"QUERIES\nQ. {{Spots: {query}}}\nINITIAL ACTIONS\n[Ask Diver for [Q].]"
    [error] = errors(
        lisac.loads, FRAME.format(text + "\nAGENT Diver\nPROTOCOLS\nSubscribes to MCP")
    )
    assert words in error.title


def test_a_members_file_alone_gets_one_error():
    [error] = errors(lisac.load, SPECS / "survey" / "surveyor.lisa")
    assert "no heading names a member" in error.title


def test_one_agent_may_still_use_the_words_of_a_team():
    text = """
    INITIAL BELIEFS
    Agent ready
    Request 1
    COUNTERS
    Owes. {1..1}
    PERCEPTION PROCESS
    Channels. {[Request 1, ^[Agent ready]], [1, 1, 0]}
    EXECUTABLE PLANS
    If ^[Channels] while ^[Request <#[Owes]>] then +^[Tell Bob].
    """
    assert lisac.loads(text).model.team is None


def test_a_section_needs_a_member():
    [error] = errors(lisac.loads, "ACTIONS\nDive.\nAGENT Diver")
    assert "belongs to no member" in error.title


def test_a_constant_can_rule_out_a_teammate_that_does_not_exist():
    text = """
    AGENT Relay <r> for each r in 1..3
    INITIAL BELIEFS
    For each first in 1..1 where r = 1: Go.
    EXECUTABLE PLANS
    If ^[Go] while r < 3 then [Tell Relay <r + 1> that ^[Go].].
    CHANNELS
    For each r in 1..2: Relay <r> to Relay <r + 1>. {[0.5, 1, 0]}
    """
    assert value(team(text), "P=? [ F relay_3_go = 1 ]") == pytest.approx(0.25)


@pytest.mark.parametrize(
    "heading", ["AGENT {}", "Agent {}", "agent  {}:", "AGENT {}.  // a member"]
)
def test_headings_as_people_type_them(heading):
    text = f"""{heading.format("Zoë")}
    Initial actions
    +^[Fog] [tell  ÅSA that ^[fog]]
    {heading.format("Åsa")}
    Channels
    zoë to åsa
    """
    assert said(team(text)) == ["Zoë to Åsa: inform ^[fog]"]


def write(folder, **files):
    for name, text in files.items():
        (folder / f"{name}.lisa").parent.mkdir(exist_ok=True)
        (folder / f"{name}.lisa").write_text(text, "utf-8")
    return folder / "team.lisa"


def test_files_give_sections_defaults_and_one_world(tmp_path):
    files = {
        "team": 'CONSTANTS\np = 0.5\nAGENT A from "crew/a.lisa"\nAGENT B from "crew/a.lisa"',
        "crew/a": 'CONSTANTS\np = 1\nq = p / 2\nAGENT from "eye.lisa"',
        "crew/eye": "WORLD\nINITIAL BELIEFS\nMine. {p}\n"
        "AGENT\nPERCEPTION PROCESS\nMine. {[Mine], [q, 1, 0]}",
    }
    compiled = lisac.load(write(tmp_path, **files))
    assert value(compiled, "P=? [ X ^[A: Mine] and ^[B: Mine] ]") == pytest.approx(0.5 / 16)
    assert value(compiled, "P=? [ X ^[Mine] ]") == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("files", "words", "file", "line"),
    [
        ({}, "cannot read", "team", 2),
        ({"a": "\n\nINITIAL ACTIONS\n[Fly.]"}, "no action [A: Fly]", "a", 4),
        ({"a": "ACTIONS\nFly. {"}, "expected", "a", 2),
        ({"a": "AGENT B"}, "cannot hold a team", "a", 1),
        ({"a": 'AGENT from "b.lisa"', "b": '\nAGENT from "a.lisa"'}, "b.lisa -> a.lisa", "b", 2),
        ({"a": 'AGENT from "team.lisa"'}, "in a circle", "a", 1),
    ],
)
def test_errors_point_into_the_right_file(tmp_path, files, words, file, line):
    [error] = errors(lisac.load, write(tmp_path, team='\nAGENT A from "a.lisa"', **files))
    assert words in error.title
    assert (error.span.source.name, error.span.line) == (str(tmp_path / f"{file}.lisa"), line)


def test_a_missing_file_is_one_error_however_much_it_should_declare(tmp_path):
    text = 'AGENT A from "a.lisa"\nPROPERTIES\nP=? [ F<=limit ^[Done] and #[Fuel] > 0 ]'
    [error] = errors(lisac.load, write(tmp_path, team=text))
    assert "cannot read" in error.title


def test_a_bad_index_names_the_members_file(tmp_path):
    member = "COUNTERS\nN. {1..2, 2}\nINITIAL ACTIONS\n\n[Request B <#[N]> to [Go].]"
    text = 'AGENT A from "a.lisa"\nAGENT B 1\nCHANNELS\nA to B 1.'
    [error] = errors(lisac.load(write(tmp_path, team=text, a=member)).check, "P=? [ F false ]")
    assert error.title.startswith("a.lisa, line 5: an index of `B <#[N]>` is out of range")


def test_damaged_teams_get_diagnostics_and_nothing_else():
    refused = 0
    for seed in range(80):
        dice, tokens = Random(seed), re.findall(r"\w+|\W", random_team(seed))
        for _ in range(dice.randint(1, 3)):
            tokens[dice.randrange(len(tokens))] = dice.choice(["", *tokens])
        try:
            assert team("".join(tokens)).findings is not None
        except LisaError:
            refused += 1
    assert 40 < refused < 80
