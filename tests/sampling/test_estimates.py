"""Intervals against exact values."""

import math

import pytest
from scipy.stats import binom, binomtest

import lisac
from lisac.ir.formulas import is_flat
from lisac.sampling.intervals import clopper_pearson
from tests.reference import checked, expected
from tests.reference.generator import random_program
from tests.sampling.support import EXPECTED, ROOT, SURE, covers, experiments

DTMCS = [path for path, known in EXPECTED.items() if known["type"] == "dtmc"]
MDPS = [path for path in EXPECTED if path not in DTMCS]
COIN = """
CONSTANTS
p = 0.3.
INITIAL ACTIONS
[Toss.]
ACTIONS
Toss. {Heads [p,1,0], Tails [1-p,1,0]}
PROPERTIES
"heads": P=? [ F ^[Heads] ]
"""


@pytest.mark.parametrize("path", DTMCS)
def test_intervals_cover_known_values_at_their_rate(path):
    batches, size, risk = 60, 300, 0.1
    for experiment in experiments(lisac.load(ROOT / path)):
        parts = [experiment.tally(range(n * size, (n + 1) * size)) for n in range(batches)]
        whole = sum(parts, experiment.nothing)
        for at, (_, question) in enumerate(experiment.questions):
            estimate = question.estimate(whole.questions[at], 1 - SURE)
            value = EXPECTED[path]["results"][estimate.name]["value"]
            assert covers(estimate, value) and not estimate.undecided, estimate
            misses = sum(not covers(question.estimate(p.questions[at], risk), value) for p in parts)
            assert misses <= binom.isf(1e-4, batches, risk), estimate.name


@pytest.mark.parametrize("path", MDPS)
def test_agents_that_choose_by_a_property_reach_its_bounds(path):
    agent = lisac.load(ROOT / path)
    for property in agent.model.properties:
        known = EXPECTED[path]["results"][property.name]
        for optimum in property.formula.optima:
            aim = {f"{optimum}imize": property.name}
            report = agent.simulate(property.name, seed=1, runs=50_000, confidence=0.9999, **aim)
            assert covers(report[property.name], known.get(optimum, known.get("value")))
            assert not report[property.name].undecided and property.name in report.policy


def compare_with_reference(seed):
    """How many of a random program's properties could be compared."""
    text = random_program(seed)
    agent = lisac.loads(text, select="uniform")
    flat = [property.name for property in agent.model.properties if is_flat(property.formula)]
    known = flat and agent.model.type == "dtmc" and expected(checked(text), "uniform", 300)
    if not known:
        return 0
    # Left open, the choices are taken uniformly too, but by other code.
    simulated = lisac.loads(text) if seed % 2 else agent
    for result in simulated.simulate(flat, runs=4000, seed=seed, confidence=SURE).results:
        value = known[result.name]["value"]
        if result.verdict is not None:
            assert result.verdict in (value, "undecided"), (seed, result)
        else:
            assert covers(result, value), (seed, result, value)
    return len(flat)


def test_random_programs_agree_with_the_reference():
    assert sum(map(compare_with_reference, range(40))) > 50


def test_forecasts_are_in_the_loop():
    agent = lisac.load(ROOT / "specs/forecast.lisa")
    exact, report = agent.check(), agent.simulate(seed=1, confidence=SURE)
    assert all(covers(result, exact[result.name].value) for result in report.results)
    assert "forecasts are computed" in report.policy


def test_random_starts_long_delays_and_many_percepts():
    percepts = "\n".join(f"Sign {n}. {{[],[0.01,1,0]}}" for n in range(50))
    agent = lisac.loads(f"""
        COUNTERS
        Die. {{1..6, random}}
        INITIAL BELIEFS
        Lucky. {{0.2}}
        INITIAL ACTIONS
        [Wait.]
        PERCEPTION PROCESS
        {percepts}
        ACTIONS
        Wait. {{Early [0.25,51,50], Late [0.75,101,30]}}
        PROPERTIES
        "start": P=? [ F<=0 #[Die] > 4 and ^[Lucky] ]
        "early": P=? [ F<=80 ^[Early] ]
        "time": R{{"cycles"}}=? [ F ^[Early] or ^[Late] ]
        "one sign": P=? [ X count(n in 0..49: ^[Sign <n>]) = 1 ]
    """)
    report = agent.simulate(seed=1, confidence=SURE)
    assert covers(report["start"], 0.2 / 3)
    assert covers(report["early"], 0.25 * 80 / 101)
    assert covers(report["time"], 0.25 * 51 + 0.75 * 101)
    assert covers(report["one sign"], 50 * 0.01 * 0.99**49)


@pytest.mark.parametrize(("hits", "runs"), [(0, 10), (10, 10), (1, 10**6), (300, 1000)])
def test_clopper_pearson_is_scipys(hits, runs):
    theirs = binomtest(hits, runs).proportion_ci(0.95, "exact")
    assert clopper_pearson(hits, 0, runs, 0.05) == pytest.approx(tuple(theirs), rel=1e-5)


@pytest.mark.parametrize(("p", "precision"), [(0.3, 0.004), (0.0002, 0.0001), (0, 1e-5)])
def test_precision_is_reached_without_waste(p, precision):
    [result] = lisac.loads(COIN, {"p": p}).simulate(seed=1, precision=precision).results
    assert covers(result, p)
    assert result.value - precision <= result.low and result.high <= result.value + precision
    assert result.runs < 10 * (4 * p / precision**2 + 4 / precision)


def test_thresholds_are_decided_by_the_interval_alone():
    asked = [f'"{p}": P>={p} [ F ^[Heads] ]' for p in (0.2, 0.3, 0.4)] + ["~^[Heads]"]
    report = lisac.loads(COIN).simulate(asked, seed=1, confidence=SURE)
    assert [result.verdict for result in report.results] == [True, "undecided", False, True]


def test_rounding_decides_no_threshold():
    agent = lisac.loads("INITIAL ACTIONS\n+^[A] {0.1}\n+^[B] {0.2}")
    report = agent.simulate(["R<=0.3 [ F ^[B] ]", "R<=0.3 [ C<=5 ]"], runs=100)
    assert False not in [result.verdict for result in report.results]


def test_a_reward_is_infinite_once_a_run_provably_misses():
    [result] = lisac.loads(COIN).simulate('R{"cycles"}=? [ F ^[Heads] ]', runs=50, seed=1).results
    assert result.low == math.inf and result.to_json()["value"] == "inf"


def test_runs_that_are_cut_off_widen_the_interval():
    agent = lisac.loads("PERCEPTION PROCESS\nSeen. {[],[0.1,1,0]}")
    asked = ["P=? [ F ^[Seen] ]", "P=? [ G ~^[Seen] ]", 'R{"cycles"}=? [ F ^[Seen] ]']
    report = agent.simulate(asked, seed=1, max_cycles=5, confidence=SURE)
    reaches, avoids, time = report.results
    assert (reaches.low, reaches.high) == (pytest.approx(1 - 0.9**5, abs=0.02), 1)
    assert (avoids.low, avoids.high) == (0, pytest.approx(0.9**5, abs=0.02))
    assert time.low < 10 and time.high == math.inf
    assert "--max-cycles" in report.notes[0]
