"""Programs at the limits of floating point, from text to printed result."""

import json
import math
from fractions import Fraction

import pytest

import lisac
from lisac.solve.results import Value
from tests.agreement import ROOT
from tests.cli.support import lisac as command
from tests.solve.test_known_values import RACE, assert_bounds, in_floats, value  # noqa: F401

FAULTS = ROOT / "tests/faults"


def checked(name, **constants):
    return lisac.load(FAULTS / f"{name}.lisa", constants).check()


def test_a_streak_whose_chance_underflows():
    report = checked("underflow")
    assert_bounds(report["crashes"].value, Fraction(1, 10))
    assert_bounds(report["lands"].value, Fraction(9, 10))
    assert (report["safe"].verdict, report["ends"].verdict) == (False, True)
    time = report.to_json()["results"][-1]
    # Each try at the streak takes about a hundred cycles.
    assert 50 * 2**3600 < Fraction(time["value"]) < 200 * 2**3600
    assert "beyond" in time["notes"][0] and math.isfinite(float(report["time"].value))


@pytest.mark.parametrize(("n", "p"), [(8, "0.001"), (4, "1e-5"), (3, "1e-40"), (4, "1e-100")])
def test_a_plateau(n, p):
    report = checked("plateau", n=n, p=p)
    assert_bounds(report["worst"].value, Fraction(9, 10))
    assert report["safe"].verdict is False


def test_a_reward_below_the_least_double():
    program = lisac.load(FAULTS / "tiny-reward.lisa")
    assert [it.verdict for it in program.check().results] == [False, True, True]
    for formula in ('R{"cost"}=? [ C<=300 ]', "P=? [ F<=300 ^[Alarm] ]"):
        [found], [exact] = (program.check(formula, exact=it).results for it in (False, True))
        assert 0 < exact.value.exact < Fraction(1, 10**390)
        assert abs(Fraction(found.to_json()["value"]) / exact.value.exact - 1) < 1e-6
        assert float(found.value) > 0


def test_many_end_components_stay_in_doubles(in_floats):  # noqa: F811
    assert_bounds(checked("resting-walk")["p"].value, Fraction(1, 2))


@pytest.mark.parametrize("n", [5, 6])
def test_tied_choices_stay_in_doubles(n, in_floats):  # noqa: F811
    result = checked("symmetric-repairs", n=n)["mttf"]
    assert result.min.is_precise and result.max.is_precise
    assert float(result.min) == pytest.approx(float(result.max), rel=2e-6)


def test_tied_choices_against_exact_arithmetic():
    text = (FAULTS / "symmetric-repairs.lisa").read_text().replace(">= 4", ">= 3")
    found, exact = (lisac.loads(text, {"n": 3}).check(exact=it)["mttf"] for it in (False, True))
    assert_bounds(found.min, exact.min.exact)
    assert_bounds(found.max, exact.max.exact)


def test_exact_values_use_the_reductions_and_obey_the_limits():
    program = lisac.load(FAULTS / "sensors.lisa")
    alarm = sum(math.comb(12, k) * Fraction(9 ** (12 - k), 10**12) for k in range(4, 13))
    truth = sum(math.comb(100, k) * alarm**k * (1 - alarm) ** (100 - k) for k in range(20, 101))
    assert program.check(exact=True, max_states=21)["a"].value.exact == truth
    with pytest.raises(lisac.LisaError, match="more than 20 states"):
        program.check(exact=True, max_states=20)


@pytest.mark.parametrize(
    ("formula", "shown", "in_json"),
    [
        ("P=? [ F<=200 ^[Won] ]", "0.9999999", math.nextafter(1, 0)),
        ("P=? [ F ^[Won] ]", "1", 1),
        ("P=? [ F<=0 ^[Won] ]", "0", 0),
        ("P=? [ G<=2000 ~^[Won] ]", "8.70981e-603", "8.70981e-603"),
    ],
)
def test_only_the_graph_gives_0_and_1(formula, shown, in_json):
    found = value(RACE, formula, win="0.5", lose=0).value
    assert (str(found), found.to_json()) == (shown, in_json)


def test_a_zero_reward_comes_from_the_graph():
    text = f"{RACE}\n[Rest.]\nACTIONS\nRest."
    assert value(text, 'R{"fee"}=? [ F true ]').value.exact == 0
    assert value(text.replace("{fee: 3}", "{fee: 0}"), 'R{"fee"}<=0 [ F doing [Rest] ]').verdict


def test_what_decimals_have_no_time_for_says_how_small_it_is(monkeypatch):
    monkeypatch.setattr("lisac.solve.wide.numbers.SECONDS", 0)
    result = value(RACE, "P=? [ G<=2000 ~^[Won] ]", win="0.5", lose=0)
    assert result.to_json()["value"].startswith("<9.3") and "beyond" in result.notes[0]


def test_a_bound_so_long_that_rounding_adds_up(in_floats):  # noqa: F811
    text = (FAULTS / "sensors.lisa").read_text()
    text += "REASONING\nIf count(i in 1..12: ^[Sensor <i>]) = 3 and #[Alarms] = 0 then +^[Three]."
    chances = [math.comb(12, k) * Fraction(9 ** (12 - k), 10**12) for k in range(13)]
    truth = chances[3] / sum(chances[3:])
    assert_bounds(value(text, "P=? [ F<=100000000 ^[Three] ]").value, truth)
    assert_bounds(value(text, "P=? [ G<=100000000 ~^[Three] ]").value, 1 - truth)


@pytest.mark.parametrize(
    ("bounds", "shown"),
    [(Value(0.25, 0.3333333333), "0.25 to 0.3333334"), (Value(2e9, math.inf), "2e+9 to inf")],
)
def test_loose_bounds_are_shown_as_such(bounds, shown):
    assert str(bounds) == shown


def test_storms_plateau_is_corrected():
    line = f"check {FAULTS}/plateau.lisa --const n=4,p=1e-5 --engine storm --json"
    worst, safe = json.loads(command(line, status=1).stdout)["results"]
    assert (worst["value"], safe["value"]) == (pytest.approx(0.9), False)
    assert "Storm's answer (value 0.001) fails the check" in worst["notes"][0]


@pytest.mark.confirms
def test_a_peers_answer_is_confirmed_or_labelled(monkeypatch):
    program = lisac.loads(RACE).asking(["P=? [ F ^[Won] ]", "P>0.4 [ F ^[Won] ]"])
    assert program.check(engine="storm").results == program.check().results
    monkeypatch.setattr("lisac.solve.confirmation._MOST_STATES", 1)
    report = program.check(engine="storm")
    assert {it.notes for it in report.results} == {
        ("this is Storm's answer, which lisac could not confirm",)
    }
    assert len(report.to_json()["notes"]) == 2


@pytest.mark.parametrize(("goal", "chance", "plan"), [("minimize", 0.001, 2), ("maximize", 0.9, 1)])
def test_steering_tells_the_options_on_a_plateau_apart(goal, chance, plan):
    program = lisac.load(FAULTS / "plateau.lisa", {"n": 3, "p": "1e-8"})
    with program.agent(seed=1, **{goal: "worst"}) as agent:
        assert float(agent.policy.value) == pytest.approx(chance)
        assert agent.step().decisions[0].chosen == f"plan {plan}"


CLIMBER = """
INITIAL ACTIONS
[Start.]
ACTIONS
Start. {Low [1, 1, 0]}
Climb. {End [1e-140, 1, 0], High [1 - 1e-140, 1, 0]}
Stay. {High [1, 1, 0]}
Drop. {Low [1/2, 1, 0], High [1/2, 1, 0]}
EXECUTABLE PLANS
If ^[Low] then [Climb.].
If ^[High] then [Stay.] {cost: 1e-280}.
If ^[High] then [Drop.] {cost: 1}.
PROPERTIES
"cost": R{"cost"}=? [ C<=4 ]
"""


@pytest.mark.parametrize(("goal", "cost"), [("minimize", 2e-280), ("maximize", 1.5)])
def test_steering_by_rewards_that_could_underflow(goal, cost):
    with lisac.loads(CLIMBER).agent(seed=1, **{goal: "cost"}) as agent:
        assert float(agent.policy.value) == pytest.approx(cost, rel=1e-9, abs=0)
