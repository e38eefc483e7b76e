"""A team and its members' files, as people save and type them."""

import unicodedata

import pytest

import lisac
from tests.teams.support import errors, value

TEAM = """\
// Zoë's team
WORLD
INITIAL BELIEFS
Mine's there. {0.25}
AGENT Diver <d> for each d in 1..2 from "crew/diver.lisa"
AGENT Zoë
CHANNELS
Diver 1 to Zoë. {[1 - 0.5, 1, 0]} holds 2
"""
DIVER = """\
OBSERVATION
Sees ^[Mine's there].
ATTENTION
Size 2, radius 1, copies 2.
EXECUTABLE PLANS
If ^[Mine's there] while d = 1 then
  [Give Zoë a negative-reply that ^[Mine's there].].
"""
VARIANTS = {
    "clean": lambda text: text,
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "tabs": lambda text: text.replace(" ", "\t"),
    "non-breaking spaces": lambda text: text.replace(" ", "\xa0"),
    "double spaces": lambda text: text.replace(" ", "  "),
    "margins": lambda text: text.replace("\n", "  \n\n    "),
    "no final newline": str.rstrip,
    "quotes": lambda text: text.replace(' "', " “").replace('"', "”").replace("'", "’"),
    "dashes": lambda text: text.replace("-", "–"),
    "decomposed accents": lambda text: unicodedata.normalize("NFD", text),
    "small letters": str.lower,
    "capitals": lambda text: text.upper().replace("CREW/DIVER.LISA", "crew/diver.lisa"),
    "backslashes": lambda text: text.replace("crew/", "crew\\"),
}


def saved(folder, team=TEAM, diver=DIVER, encoding="utf-8"):
    (folder / "crew").mkdir()
    (folder / "team.lisa").write_bytes(team.encode())
    (folder / "crew/diver.lisa").write_bytes(diver.encode(encoding))
    return folder / "team.lisa"


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_has_the_clean_files_value(tmp_path, variant):
    change = VARIANTS[variant]
    compiled = lisac.load(saved(tmp_path, change(TEAM), change(DIVER)))
    assert value(compiled, "P=? [ F ^[Zoë: Mine's there] ]") == pytest.approx(0.25 * 0.5)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_a_members_file_in_another_encoding_is_named(tmp_path, encoding):
    [error] = errors(lisac.load, saved(tmp_path, encoding=encoding))
    assert "UTF-8" in error.title
    assert "diver.lisa" in error.render()


def test_an_earlier_declaration_in_another_file_is_named(tmp_path):
    again = "AGENT Diver 1\nATTENTION\nSize 3, radius 1."
    [error] = errors(lisac.load, saved(tmp_path, TEAM + again))
    assert error.title.endswith(f"on line 4 of {tmp_path / 'crew/diver.lisa'}")


@pytest.mark.parametrize("name", ["Diver.lisa", "diver", "divr.lisa"])
def test_a_misspelt_file_gets_the_right_name(tmp_path, name):
    [error] = errors(lisac.load, saved(tmp_path, TEAM.replace("diver.lisa", name)))
    assert (error.span.line, error.hint) == (5, "did you mean diver.lisa?")


@pytest.mark.parametrize(
    "section",
    ["Attention\nSize 2, radius 1.", "Observation\nSees ^[Mine].", "Protocols\nSubscribes to MCP."],
)
def test_a_team_without_capitals_or_channels_is_a_team(section):
    text = f"World\nInitial beliefs\nMine.\nAgent Operator\n{section}"
    assert lisac.loads(text).model.team
