"""Forecasts, reports, drawings, sweeps, statistics and fits of teams."""

import html
import re
import subprocess
import sys
from itertools import pairwise

import pytest

import lisac
from tests.teams.support import team, value

# The boat reports over a radio that is poor in a storm, and repeats that once if it has doubts.
DOUBTING = """CONSTANTS
confidence = 0.75.
WORLD
INITIAL BELIEFS
Storm. {0.25}
AGENT Boat
INITIAL BELIEFS
Found.
FORECASTS
Doubtful. {P<confidence [ F ^[Base: Found] ]}
INITIAL ACTIONS
wait until false within 2
[Restate to Base that ^[Found].]
EXECUTABLE PLANS
If ^[Doubtful] while ~^[Repeated] then +^[Repeated] [Restate to Base that ^[Found].].
AGENT Base
CHANNELS
Boat to Base.
  when ^[Storm] {[0.5, 4, 0]}
  otherwise {[0.8, 4, 0]}
"""
FOUND = "P=? [ F ^[Base: Found] ]"

# The radio is the better way only while the base listens, which the boat cannot know.
CHOOSING = """AGENT Boat
INITIAL BELIEFS
Found.
EXECUTABLE PLANS
@[Radio] If ^[Found] then [Restate to Base that ^[Found].].
@[Relay] If ^[Found] then [Restate to Buoy that ^[Found].].
AGENT Buoy
EXECUTABLE PLANS
If ^[Found] then [Restate to Base that ^[Found].].
AGENT Base
INITIAL BELIEFS
Listening. {0.5}
CHANNELS
Boat to Base.
  when ^[Base: Listening] {[0.9, 1, 0]}
  otherwise {[0.1, 1, 0]}
Boat to Buoy. {[0.6, 1, 0]}
Buoy to Base.
"""

DIVER = """ATTENTION
Size 4, radius 1.
PROTOCOLS
Subscribes to MCP.
ACTIONS
Clear. {Cleared [0.75, 2, 0], Slipped [0.25, 1, 0]}
REASONING
If ^[Cleared] then +^[Done].
PROPERTIES
"clears": P=? [ F ^[Done] ]
"""
FLEET = """CONSTANTS
p = 0.8.
lag = 2.
WORLD
INITIAL BELIEFS
Mine. {0.5}
AGENT Boat
OBSERVATION
Sees ^[Mine].
EXECUTABLE PLANS
If ^[Mine] then [Request Diver 1 to [Clear].].
AGENT Diver <d> for each d in 1..2 from "diver.lisa"
CHANNELS
Boat to Diver 1. {[p, lag, 0]} holds 2
PROPERTIES
"traffic": R{"messages"}=? [ C<=9 ]
"""


@pytest.fixture
def fleet(tmp_path):
    (tmp_path / "diver.lisa").write_text(DIVER)
    (tmp_path / "fleet.lisa").write_text(FLEET)
    return tmp_path / "fleet.lisa"


@pytest.mark.parametrize(
    ("confidence", "expected"),
    [
        ("0", 0.25 * 0.5 + 0.75 * 0.8),
        # In a storm it doubts at once. In a calm, only when the one message is lost.
        ("0.75", 0.25 * (1 - 0.5**2) + 0.75 * (1 - 0.2**2)),
    ],
)
def test_a_forecast_looks_ahead_through_channels_and_teammates(confidence, expected):
    compiled = team(DOUBTING, confidence=confidence)
    assert value(compiled, FOUND) == pytest.approx(expected)
    assert float(compiled.explain(FOUND).result.value) == pytest.approx(expected)


def test_a_team_runs_with_its_forecasts():
    compiled = team(DOUBTING)
    early = "P=? [ F<=1 ^[Boat: Doubtful] ]"
    assert value(compiled, early) == pytest.approx(0.25)
    [estimate] = compiled.simulate(early, runs=4000, seed=1).results
    assert estimate.low < 0.25 < estimate.high
    starts = {tuple(compiled.run(1, seed=seed))[-1].beliefs for seed in range(12)}
    assert starts == {("Boat: Found",), ("Boat: Doubtful", "Storm", "Boat: Found")}


def test_statistics_say_that_a_forecast_is_left_free():
    [note] = team(DOUBTING).stats().to_json()["notes"]
    assert "^[Boat: Doubtful] is left free" in note


def test_a_report_returns_the_caveats_of_its_check(tmp_path):
    asked = team(CHOOSING).asking(FOUND)
    assert set() < set(asked.check().notes) <= set(asked.report(tmp_path / "report.html"))


def test_choosing_by_a_property_sees_the_whole_team_and_says_so():
    report = team(CHOOSING).simulate(FOUND, maximize=FOUND, runs=4000, seed=1)
    assert report.results[0].low < 0.5 * 0.9 + 0.5 * 0.6 < report.results[0].high
    assert any("the choice of plan for +^[Boat: Found] sees" in note for note in report.notes)


def test_a_member_s_rules_read_nothing_of_a_teammate():
    found = team(CHOOSING).explain(FOUND)
    best = next(each for each in found.strategies if each.optimum == "max")
    assert float(best.optimal.value) == pytest.approx(0.5 * 0.9 + 0.5 * 0.6)
    assert [str(rule) for rule in best.rules] == ["on +^[Boat: Found] choose @[Boat: Relay]"]
    assert float(best.achieved.value) == pytest.approx(0.6)
    assert any("whole state of the team" in note for note in found.notes)


def test_the_report_shows_the_team(fleet, tmp_path):
    pytest.importorskip("matplotlib")
    pytest.importorskip("pygraphviz")
    assert lisac.load(fleet).report(tmp_path / "report.html") == []
    rows = re.findall(r"<tr>(.*?)</tr>", (tmp_path / "report.html").read_text("utf-8"), re.S)
    rows = {" ".join(html.unescape(re.sub("<.*?>", " ", row)).split()) for row in rows}
    assert {
        "Boat 1 ^[Mine] nothing line 7",
        "Boat to Diver 1 2 no request [Clear] line 14",
        "Diver 2 4 1 1 1 ^[Diver 2: Done] diver.lisa, line 2",
        "messages each message sent, acknowledgements and dropped ones included traffic : 0.5",
        "Boat to Diver 1 a message is delivered 0.8 2 line 14",
        "Diver 1: clears P=? [ F ^[Done] ] 0.3",
        "a message from Boat to Diver 1 is delivered 0.8 +0.00375",
        "cycle 2 sends request [Clear] to Diver 1: delivered in cycle 4",
    } - rows == set()


def test_the_drawing_leads_from_a_sight_through_a_message_to_an_action(fleet):
    edges = {(tail, head) for tail, head, _ in lisac.load(fleet).graph().edges}
    way = [
        "^[Mine]",
        "^[Boat: Mine]",
        "Boat: plan 1",
        "Boat to Diver 1: request [Clear]",
        "^[Diver 1: adopted [Clear] for Boat]",
        "Diver 1: plan 1",
        "[Diver 1: Clear]",
    ]
    assert set(pairwise(way)) <= edges


def test_drawing_prints_no_warning(fleet, tmp_path):
    pytest.importorskip("pygraphviz")
    command = [sys.executable, "-m", "lisac", "graph", fleet, "-o", tmp_path / "plans.svg"]
    assert (
        "Fontconfig" not in subprocess.run(command, capture_output=True, check=True).stderr.decode()
    )


def test_a_sweep_of_a_channel(fleet):
    in_time = "P=? [ F<=6 ^[Diver 1: Done] ]"
    points = (
        lisac.load(fleet).sweep({"lag": [2, 3], "p": ["0.4", "1"]}, in_time).to_json()["points"]
    )
    found = [point["results"][0]["value"] for point in points]
    assert found == pytest.approx([0.5 * 0.4 * 0.75, 0.5 * 0.75, 0, 0])


def test_a_fit_judges_a_member_s_action_in_its_own_file(fleet, tmp_path):
    fleet.write_text(FLEET.replace("If ^[Mine] then", "Whenever true then"))
    compiled, log = lisac.load(fleet), tmp_path / "run.jsonl"
    with compiled.agent(seed=1, log=log) as agent:
        agent.run(2000)
    cleared = compiled.fit([log], simulated=True, confidence=0.999).annotations[0]
    assert (cleared.part, cleared.file, cleared.line) == ("^[Diver 1: Cleared]", "diver.lisa", 6)
    estimate = cleared.estimates["probability"]
    assert 0.6 < estimate.low < 0.75 < estimate.high < 0.9


def test_stats_name_a_team_s_parts_and_their_files(fleet):
    factors = {it.name: (it.kind, it.file, it.line) for it in lisac.load(fleet).stats().factors}
    assert factors["Boat to Diver 1 slot 1"] == ("channel content", "", 14)
    assert factors["[Diver 1: Clear] timer"] == ("action timer", "diver.lisa", 6)
