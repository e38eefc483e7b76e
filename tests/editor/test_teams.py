"""The language server on a team, whose members can live in other files."""

import pytest

from tests.editor.support import ROOT, Editor

DIVER = """\
ACTIONS
Dive. {Surfaced [1,3,0]}
EXECUTABLE PLANS
If Boat gives a request to [Dive] then [Dive.].
If ^[Surfaced] then [Tell Boat ^[Surfaced].].
"""
TEAM = """\
AGENT Diver from "diver.lisa"
AGENT Boat
PERCEPTION PROCESS
Calm. {[],[0.5,1,0]}
ACTIONS
Anchor.
EXECUTABLE PLANS
If ^[Calm] then
  [Anchor.]
  [Request Diver to [Dive].].
CHANNELS
Boat and Diver. {[0.9,1,0]}
PROPERTIES
P=? [ F ^[Diver: Surfaced] ]
"""
EVERYTHING = (ROOT / "tests/teams/everything.lisa").read_text("utf-8")


@pytest.fixture(scope="module")
def editor(tmp_path_factory):
    editor = Editor(tmp_path_factory.mktemp("team"))
    (editor.folder / "diver.lisa").write_text(DIVER)
    yield editor
    editor.quit()


def test_a_definition_in_a_members_file(editor):
    diagnostics = editor.open(TEAM.replace("Diver: Surf", "Diver: Surf¦"))
    assert [each.message for each in diagnostics if each.severity == 1] == []
    first = editor.definitions()[0]
    assert (first.uri, first.range.start.line) == ((editor.folder / "diver.lisa").as_uri(), 1)
    assert "after 3 cycles" in editor.hover().contents.value


@pytest.mark.parametrize(
    ("written", "typed", "offered", "withheld"),
    [
        ("[Anchor.]", "[¦", "Anchor", "Dive"),
        ("to [Dive].]", "to [¦].]", "Dive", "Diver: Dive"),
        ("^[Diver: Surfaced]", "^[¦]", "Boat: Calm", "Calm"),
    ],
)
def test_completion_spells_names_as_that_place_does(editor, written, typed, offered, withheld):
    editor.open(TEAM.replace(written, typed))
    labels = editor.completions()
    assert offered in labels
    assert withheld not in labels


def test_a_members_file_is_read_in_the_language_of_teams(editor):
    assert editor.open(DIVER.replace("If ^[Surf", "If ^[Surf¦"), "diver.lisa") == []
    assert "after 3 cycles" in editor.hover().contents.value
    assert "Surfaced" in editor.completions()
    editor.type(DIVER.replace("[1,3,0]", "[1,3]"))
    assert [error.range.start.line for error in editor.diagnostics()] == [1]


def test_saving_a_member_checks_its_team_again(editor):
    editor.open("\n" + TEAM.replace("diver.lisa", "new.lisa"))
    editor.save("new.lisa", DIVER.replace("[1,3,0]", "[2,3,0]"))
    error = editor.diagnostics()[0]
    assert "new.lisa:2:" in error.message
    assert editor.at(error.range) == '"new.lisa"'


def test_a_members_file_is_the_definition_of_its_name(editor):
    editor.open(TEAM.replace("diver.lisa", "div¦er.lisa"))
    assert [place.uri for place in editor.definitions()] == [
        (editor.folder / "diver.lisa").as_uri()
    ]


@pytest.mark.parametrize(
    ("cursor", "line"),
    [
        ("[Tell Di¦ver 1", "AGENT Diver <d>"),
        ("Boat and Ba¦se", "AGENT Base"),
        ("an order to [Cl¦ear]", "Clear. {"),
        ("Diver 1 an or¦der", "An order is"),
        ("for [Deep re¦ef]", "Deep reef. {"),
        ("{Spo¦ts:", "Spots."),
        ("Sees ^[Mi¦ne]", "Mine. {"),
        ("Diver <d> do [Cl¦ear]", "Clear. {"),
        ("copies ¦n", "n = 2"),
    ],
)
def test_definitions_of_what_a_team_names(editor, cursor, line):
    editor.open(EVERYTHING.replace(cursor.replace("¦", ""), cursor, 1))
    lines = [EVERYTHING.splitlines()[place.range.start.line] for place in editor.definitions()]
    assert any(each.startswith(line) for each in lines), lines


@pytest.mark.parametrize(
    ("written", "typed", "offered", "withheld"),
    [
        ("Boat and Base.", "Boat and ¦", "Diver 2", "n"),
        ("[Tell Diver 1 #[Nearest].]", "[Tell ¦", "Base", "Stand by"),
        ("[Tell Diver 1 #[Nearest].]", "[Tell Diver 1 ¦", "whether", "Base"),
        ("Diver 1 an order", "Diver 1 an ¦", "an order", "Stand by"),
        ("a negative reply", "¦", "a negative-reply", "n"),
        ("to SAP.", "to ¦", "SAP", "n"),
        ("for [Deep reef]", "for [¦]", "Deep reef", "Mine"),
        ("me do [Stand by]", "Diver 1 do [¦]", "Clear", "Diver 1: Clear"),
        ("Stores ^[Mine].", "¦", "stores", "sees"),
        ("Stores ^[Mine].", "Stores ^[¦", "Mine", "hearsay of ^[Mine]"),
        ("n + 8", "¦", "n", "no_idea"),
    ],
)
def test_completion_of_what_a_team_names(editor, written, typed, offered, withheld):
    editor.open(EVERYTHING)
    editor.type(EVERYTHING.replace(written, typed, 1))
    labels = editor.completions()
    assert offered in labels
    assert withheld not in labels
