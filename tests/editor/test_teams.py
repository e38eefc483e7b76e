"""The language server on a team, whose members can live in other files."""

import pytest

from tests.editor.support import Editor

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
    editor.open(TEAM.replace("diver.lisa", "new.lisa"))
    editor.save("new.lisa", DIVER.replace("[1,3,0]", "[2,3,0]"))
    error = editor.diagnostics()[0]
    assert "new.lisa:2:" in error.message
    assert error.range.start.line == 0
