"""What belongs to one member: its share of a reward, and its notes."""

import pytest

import lisac
from tests.teams.support import ENGINE, edited, errors, team

DIVER = """
ACTIONS
Dive.
INITIAL ACTIONS
[Dive.] {energy: 1}
PROPERTIES
"energy": R{"energy"}=? [ C<=5 ]
"""
DIVERS = 'AGENT Diver <d> for each d in 1..3 from "diver.lisa"\n'
PHANTOM = """
AGENT A
COUNTERS
K. {1..2, random}
EXECUTABLE PLANS
Whenever true then -^[B <#[K]>: S].
AGENT B <i> for each i in 1..2
INITIAL BELIEFS
S.
"""


def results(folder, member, rest=""):
    (folder / "diver.lisa").write_text(member)
    (folder / "team.lisa").write_text(DIVERS + rest)
    report = lisac.load(folder / "team.lisa").check(**ENGINE)
    return {result.name: pytest.approx(float(result.value)) for result in report.results}


def test_a_members_property_counts_its_own_rewards_and_the_teams_counts_all(tmp_path):
    found = results(tmp_path, DIVER, 'PROPERTIES\n"all": R{"energy"}=? [ C<=5 ]')
    assert found == {"all": 3, **{f"Diver {d}: energy": 1 for d in (1, 2, 3)}}


def test_what_the_world_earns_counts_for_every_member(tmp_path):
    world = "WORLD\nINITIAL BELIEFS\nCold.\nPERCEPTION PROCESS\nCold. {[], [1, 1, 0]} {energy: 2}"
    assert results(tmp_path, DIVER + world)["Diver 2: energy"] == 1 + 2 * 5


def test_a_member_counts_the_messages_that_it_sends(tmp_path):
    member = DIVER + '"sent": R{"messages"}=? [ C<=5 ]'
    asks = "AGENT Diver 1\nINITIAL ACTIONS\n[Request Diver 2 to [Dive].]"
    found = results(tmp_path, member, f"{asks}\nCHANNELS\nDiver 1 to Diver 2.")
    assert [found[f"Diver {d}: sent"] for d in (1, 2, 3)] == [1, 0, 0]


@pytest.mark.parametrize(
    "edits",
    [
        (),
        ("-^[B <#[K]>: S]", "+^[B <#[K]>: New]"),
        ("-^[B <#[K]>: S]", "forget ^[B <#[K]>: S]"),
        ("{1..2, random}", "{0..2, random}"),
        ("EXECUTABLE PLANS\nWhenever", "REASONING\nIf"),
        ("AGENT A", "WORLD", "EXECUTABLE PLANS\nWhenever", "REASONING\nIf", "K]>: S", "K]>: New"),
    ],
)
def test_a_computed_index_does_not_open_a_teammates_notes(edits):
    [error] = errors(team, edited(PHANTOM, *edits))
    assert error.span.text.startswith("B <#[K]>: ")
