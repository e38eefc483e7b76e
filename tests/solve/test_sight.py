"""No verdict that needs a choice or a forecast to see hidden state."""

import json

import pytest

import lisac
from tests.agreement import ROOT
from tests.cli.support import lisac as command

FORD, THIN_ICE = (ROOT / f"tests/faults/{name}.lisa" for name in ("ford", "thin-ice"))
UNDECIDED = "undecided"

# One look is right 8 times in 10, so a real agent's chance lies between 0.2 and 0.8.
LOOKING = """
WORLD
INITIAL BELIEFS
Thin. {0.5}
AGENT
INITIAL ACTIONS
[Look.]
ACTIONS
Look.
  when ^[Thin] {Bad [0.8,1,0], Good [0.2,1,0]}
  otherwise {Bad [0.2,1,0], Good [0.8,1,0]}
Cross. when ^[Thin] {Fell [1,1,0]} otherwise {Across [1,1,0]}
Skirt. when ^[Thin] {Across [1,1,0]} otherwise {Fell [1,1,0]}
REASONING
If ^[Bad] or ^[Good] then ^[Looked].
If ^[Across] then +^[Safe].
EXECUTABLE PLANS
If ^[Looked] then [Cross.] {cost: 1}.
If ^[Looked] then [Skirt.].
"""
# The best plan depends on the time that is left, and the hidden timer does not help: 0.92.
ERRAND = """
PERCEPTION PROCESS
Rain. {[], [0.5, 3, 1]}
ACTIONS
Prepare. {Ready [1, 1, 0]}
Hail. {Arrived [0.2, 1, 0], Ready [0.8, 1, 0]}
Walk. {Arrived [0.9, 5, 0], Lost [0.1, 5, 0]}
INITIAL ACTIONS
[Prepare.]
EXECUTABLE PLANS
If ^[Ready] then [Hail.].
If ^[Ready] then [Walk.].
"""
# Both must guess the coin that only A sees.
PAIR = """
AGENT A
INITIAL BELIEFS
Go.
Heads. {0.5}
EXECUTABLE PLANS
If ^[Go] then +^[Up].
If ^[Go] then +^[Down].
AGENT B
INITIAL BELIEFS
Go.
EXECUTABLE PLANS
If ^[Go] then +^[Up].
If ^[Go] then +^[Down].
"""
A_IS_RIGHT = "(^[A: Heads] and ^[A: Up] or ~^[A: Heads] and ^[A: Down])"
B_IS_RIGHT = "(^[A: Heads] and ^[B: Up] or ~^[A: Heads] and ^[B: Down])"


@pytest.mark.parametrize(
    ("text", "formula", "verdict"),
    [
        (LOOKING, "Pmax>=0.8 [ F ^[Across] ]", True),
        (LOOKING, "Pmax>0.8 [ F ^[Across] ]", UNDECIDED),
        (LOOKING, "Pmax>=0.8 [ F<=5 ^[Across] ]", True),
        (LOOKING, "Pmax>=0.81 [ F<=5 ^[Across] ]", UNDECIDED),
        (LOOKING, "Pmin<=0.2 [ G ~^[Across] ]", True),
        (LOOKING, "P>=0.21 [ F ^[Across] ]", False),
        (LOOKING, "P>=0.2 [ F ^[Across] ]", UNDECIDED),
        (LOOKING, "P>=0 [ F ^[Across] ]", True),
        (LOOKING, "~P<0.9 [ F ^[Across] ]", UNDECIDED),
        (LOOKING, "Pmax>=0.9 [ F ^[Across] ] or Pmax>=0.7 [ F ^[Across] ]", True),
        (LOOKING, "Pmax>=0.9 [ F ^[Across] ] and Pmax>=0.7 [ F ^[Across] ]", UNDECIDED),
        (LOOKING, 'R{"cycles"}min<=9 [ F ^[Across] ]', UNDECIDED),
        (LOOKING, 'R{"cost"}max>=1 [ C<=9 ]', True),
        (LOOKING, "P>=1 [ F Pmax>=1 [ F ^[Safe] ] ]", UNDECIDED),
        (LOOKING, "P>=1 [ F Pmax>=0.1 [ F ^[Safe] ] ]", True),
        (ERRAND, "Pmax>=0.92 [ F<=7 ^[Arrived] and (^[Rain] or ~^[Rain]) ]", True),
        (PAIR, f"Pmax>=1 [ F {A_IS_RIGHT} ]", True),
        (PAIR, f"Pmax>=0.5 [ F {A_IS_RIGHT} and {B_IS_RIGHT} ]", True),
        (PAIR, f"Pmax>0.5 [ F {A_IS_RIGHT} and {B_IS_RIGHT} ]", UNDECIDED),
        (THIN_ICE.read_text(), "P<=0.01 [ F ^[Fell in] ]", UNDECIDED),
        (THIN_ICE.read_text(), "P>0.01 [ F ^[Fell in] ]", UNDECIDED),
        (THIN_ICE.read_text(), "P<=0.3 [ F ^[Fell in] ]", True),
        (THIN_ICE.read_text(), "P>0.3 [ F ^[Fell in] ]", False),
        (THIN_ICE.read_text(), "P>=0.3 [ F ^[Ice is thin] ]", True),
    ],
)
def test_verdicts(text, formula, verdict):
    [result] = lisac.loads(text).check(formula).results
    assert result.verdict == verdict
    assert (result.in_full_view is not None) == bool(result.notes) == (verdict == UNDECIDED)


@pytest.mark.parametrize("options", ["", "--exact", "--engine storm"])
def test_the_ford_is_undecided_on_every_engine(options):
    report = json.loads(command(f"check {FORD} --json {options}", status=3).stdout)
    assert [it["value"] for it in report["results"][1:]] == [UNDECIDED, UNDECIDED]
    assert "sees ^[North is washed out]" in report["results"][1]["notes"][0]
    assert "outer bounds" in report["notes"][0]


@pytest.mark.confirms
def test_a_peers_unconfirmed_verdict_is_withheld_too(monkeypatch):
    monkeypatch.setattr("lisac.solve.confirmation._MOST_STATES", 1)
    assert lisac.load(FORD).check("good enough", engine="storm").results[0].verdict == UNDECIDED


def test_a_sweep_withholds_it_too():
    points = lisac.load(FORD).sweep({"p_right": ["0.7", "0.8"]}, "too much to ask").points
    assert [point.results[0].verdict for point in points] == [UNDECIDED, UNDECIDED]


def test_a_number_behind_a_hidden_forecast_comes_with_bounds_that_hold():
    assert lisac.load(THIN_ICE).check()["falls in"].notes[0].endswith("between 0 and 0.3")


def test_a_forecast_that_the_agent_can_work_out_is_no_objection():
    """The wind's timer is hidden, but it keeps time with the legs."""
    report = lisac.load(ROOT / "specs/forecast.lisa").check("P>=0.99 [ F ^[Landed] ]")
    assert (report.results[0].verdict, report.notes) == (True, ())
