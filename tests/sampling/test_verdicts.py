"""No verdict that the runs cannot support."""

import json
from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import binom
from typer.testing import CliRunner

import lisac
from lisac.cli.app import application
from lisac.sampling.intervals import mean_exceeds
from lisac.sampling.tallies import Tally
from tests.sampling.support import SURE, covers

UNDECIDED = "undecided"

# Uniformly the chance is 0.5. The best policy has 0.9, and the worst 0.1.
BETS = """
INITIAL BELIEFS
Start.
PERCEPTION PROCESS
Rain. {[], [0.3,1,0]}
ACTIONS
Good bet. {Won [0.9,1,0], Lost [0.1,1,0]}
Bad bet. {Won [0.1,1,0], Lost [0.9,1,0]}
EXECUTABLE PLANS
If ^[Start] then [Good bet.].
If ^[Start] then [Bad bet.].
"""
JAMMING = """
PERCEPTION PROCESS
Jammed.
COUNTERS
Silence. {0..30}
REASONING
If ^[Jammed] then +#[Silence].
If ~^[Jammed] then -#[Silence] by 30.
"""
RARE_LOSS = "INITIAL ACTIONS\n[Go.]\nACTIONS\nGo. {Done [1 - 1e-7, 1, 0], Lost [1e-7, 1, 0]}"
# The expected number of cycles is 10.
RETRY = """
ACTIONS
Try. {Done [0.1,1,0], Missed [0.9,1,0]}
INITIAL ACTIONS
repeat [Try.] until ^[Done]
"""
ICE = """
WORLD
INITIAL BELIEFS
Thin. {0.3}
AGENT
ACTIONS
Think. {Ready [1,1,0]}
Cross. when ^[Thin] {Fell in [1,1,0]} otherwise {Across [1,1,0]}
Skirt. when ^[Thin] {Across [1,1,0]} otherwise {Fell in [1,1,0]}
"""
# A real agent expects a risk of 0.3, so it crosses.
FORECASTING = f"""{ICE}
INITIAL ACTIONS
[Think.]
when ~^[Risky] [Cross.] end
FORECASTS
Risky. {{P>0.5 [ F ^[Fell in] ]}}
"""
# A real agent gets across with 0.7 at best.
GUESSING = f"""{ICE}
INITIAL ACTIONS
[Think.]
EXECUTABLE PLANS
If ^[Ready] then [Cross.].
If ^[Ready] then [Skirt.].
"""


def estimate(text, formula, **options):
    report = lisac.loads(text).simulate(formula, runs=4000, seed=1, confidence=SURE, **options)
    [result] = report.results
    assert bool(result.reason) == (result.verdict == UNDECIDED)
    return result


@pytest.mark.parametrize("relation", ["<", "<=", ">", ">="])
@pytest.mark.parametrize("optimum", ["", "min", "max"])
def test_one_policy_decides_only_what_holds_whatever_the_others_give(optimum, relation):
    asked = [f"P{optimum}{relation}{p} [ F ^[Won] ]" for p in (0.3, 0.7)]
    below, above = (it.verdict for it in lisac.loads(BETS).simulate(asked, seed=1).results)
    wants_high = ">" in relation
    if optimum == "max" or not (optimum or wants_high):
        assert (below, above) == (wants_high, UNDECIDED)
    else:
        assert (below, above) == (UNDECIDED, not wants_high)


@pytest.mark.parametrize(
    ("text", "formula", "verdict"),
    [
        (JAMMING, "Pmax<=0.01 [ F<=100 #[Silence] = 30 ]", UNDECIDED),
        (JAMMING, "P>=0.99 [ G<=100 #[Silence] < 30 ]", UNDECIDED),
        (JAMMING, "P>=0.99 [ G<=100 #[Silence] < 2 ]", False),
        (JAMMING, 'R{"cycles"}<=5 [ C<=5 ]', True),
        (BETS, "P<=0.5 [ X ^[Rain] ]", True),
        (BETS, 'R{"cycles"}<=100 [ F ^[Won] ]', False),
        (BETS, 'R{"cycles"}>=100 [ F ^[Won] ]', UNDECIDED),
        (RARE_LOSS, 'R{"cycles"}<=2 [ F ^[Done] ]', UNDECIDED),
        (RARE_LOSS, 'R{"cycles"}>2 [ F ^[Done] ]', UNDECIDED),
        (RARE_LOSS, 'R{"cycles"}>0 [ F ^[Done] ]', True),
        (RETRY, 'R{"cycles"}>=8 [ F ^[Done] ]', True),
        (RETRY, 'R{"cycles"}<8 [ F ^[Done] ]', False),
        (RETRY, 'R{"cycles"}<=1000 [ F ^[Done] ]', UNDECIDED),
        (RARE_LOSS, "P>=1 [ F ^[Done] ]", UNDECIDED),
        (RARE_LOSS, "P<=0 [ F ^[Lost] ]", UNDECIDED),
        (RARE_LOSS, "P>0 [ F ^[Done] ]", True),
        (RARE_LOSS, "P<1 [ F ^[Lost] ]", True),
        (RETRY, "P<=1-1e-20 [ F ^[Done] ]", UNDECIDED),
        (FORECASTING, "P<=0.01 [ F ^[Fell in] ]", UNDECIDED),
        (FORECASTING, "P>=0.2 [ F ^[Fell in] ]", UNDECIDED),
        (FORECASTING, "P<=1 [ F ^[Fell in] ]", True),
        (FORECASTING, "P>=0.2 [ F ^[Thin] ]", True),
        (GUESSING, "Pmax>=0.4 [ F ^[Across] ]", True),
    ],
)
def test_verdicts(text, formula, verdict):
    assert estimate(text, formula).verdict == verdict


def test_a_steered_agent_is_a_witness_only_if_it_sees_nothing_hidden():
    won, across = "Pmax>=0.8 [ F ^[Won] ]", "Pmax>=0.8 [ F ^[Across] ]"
    assert estimate(BETS, won, maximize=won).verdict is True
    assert "sees ^[Thin]" in estimate(GUESSING, across, maximize=across).reason
    assert estimate(GUESSING, "P>=0.2 [ F ^[Thin] ]", maximize=across).verdict is True


@pytest.mark.parametrize("formula", ["P<=0.5 [ F ^[Done] ]", "P>=0.5 [ G ~^[Done] ]"])
def test_runs_that_are_cut_off_decide_nothing(formula):
    assert "cut off" in estimate(RETRY, formula, max_cycles=2).reason


@pytest.mark.parametrize("chance", [0.5, 0.02, 0.999])
def test_the_test_of_a_mean_keeps_its_risk(chance):
    """Each run earns 1 / chance or nothing, so the mean is 1 and every rejection is an error."""
    runs, risk = 400, 0.1
    tallies = (Tally.of(np.where(np.arange(runs) < n, 1 / chance, 0)) for n in range(runs + 1))
    errors = [n for n, tally in enumerate(tallies) if mean_exceeds(tally, Fraction(1), risk)]
    assert binom.pmf(errors, runs, chance).sum() <= risk / 2


def test_tiny_rewards_keep_their_spread():
    text = "PERCEPTION PROCESS\nRain. {[], [0.5,1,0]} {1e-250}"
    tiny, plain = (estimate(it, "R=? [ C<=2 ]") for it in (text, text.replace("1e-250", "1")))
    assert covers(tiny, 0.5e-250)
    assert (tiny.high - tiny.low) * 1e250 == pytest.approx(plain.high - plain.low)


@pytest.mark.parametrize(
    "command", [["simulate"], ["compare", "bets.lisa", "--max-states", "0"]], ids=lambda c: c[0]
)
@pytest.mark.parametrize(
    ("tests", "status"), [(["max>0.3"], 0), (["<0.7"], 3), (["<0.7", "<0.3"], 1)]
)
def test_statuses_reasons_and_notes(command, tests, status, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bets.lisa").write_text(BETS)
    line = [*command, "bets.lisa", "--seed", "1", *(f"-pP{test} [ F ^[Won] ]" for test in tests)]
    text, data = (CliRunner().invoke(application(), line + more) for more in ([], ["--json"]))
    assert text.exit_code == data.exit_code == status
    reason = "another policy may give more"
    assert (reason in text.output) == (f'"reason": "{reason}"' in data.stdout) == bool(status)
    said = [note[6:] for note in data.stderr.splitlines() if note.startswith("note: ")]
    assert said and json.loads(data.stdout)["notes"] == said


def test_an_exact_comparison_keeps_the_caveats_of_each_check():
    agent, asked = lisac.loads(GUESSING), "Pmax=? [ F ^[Across] ]"
    notes = agent.check(asked).notes
    assert notes and {f"B: {note}" for note in notes} <= set(agent.compare(agent, asked).notes)
