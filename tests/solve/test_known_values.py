"""The default engine against values that were enumerated elsewhere, and against closed forms."""

from fractions import Fraction

import pytest

import lisac
from lisac.solve.values import UnsolvedError
from tests.agreement import EXPECTED, ROOT, disagreements


@pytest.fixture
def in_floats(monkeypatch):
    """So that wider arithmetic cannot hide a fault in the solver."""
    monkeypatch.delattr("lisac.solve.wide.numbers.Patience.check")


def value(text, formula, **constants):
    [result] = lisac.loads(text, constants).check(formula).results
    return result


def assert_bounds(found, truth):
    slack = 1e-12 if isinstance(truth, float) else 0
    assert found.low <= truth * (1 + slack) and truth * (1 - slack) <= found.high
    assert found.high - found.low <= 2e-6 * truth


@pytest.mark.parametrize("path", EXPECTED)
def test_expected_values(path, in_floats):
    report = lisac.load(ROOT / path).check()
    assert report.type == EXPECTED[path]["type"]
    assert disagreements(report, EXPECTED[path]["results"]) == []
    assert all(result.verdict != "undecided" for result in report.results)


RACE = """
CONSTANTS
win = 0.1.
lose = 0.1.
delay = 1.
ACTIONS
Try. {Won [win,delay,0], Lost [lose,delay,0], Again [1-win-lose,delay,0]}
INITIAL ACTIONS
repeat [Try.] {fee: 3} until ~^[Again]
"""


@pytest.mark.parametrize("delay", [1, 7])
@pytest.mark.parametrize(("win", "lose"), [("1e-9", "3e-9"), ("0.5", "1e-9"), ("1e-15", "1e-3")])
def test_rare_ends_of_a_loop(win, lose, delay, in_floats):
    constants = {"win": win, "lose": lose, "delay": delay}
    ends = Fraction(win) + Fraction(lose)
    assert_bounds(value(RACE, "P=? [ F ^[Won] ]", **constants).value, Fraction(win) / ends)
    assert_bounds(value(RACE, "P=? [ G ~^[Won] ]", **constants).value, Fraction(lose) / ends)
    fee = value(RACE, 'R{"fee"}=? [ F ^[Won] or ^[Lost] ]', **constants)
    assert_bounds(fee.value, 3 / ends)


def test_a_tiny_bounded_always_is_not_one_less_the_opposite():
    found = value(RACE, "P=? [ G<=60 ~^[Won] ]", win="0.5", lose=0)
    assert_bounds(found.value, 0.5**60)


def test_a_long_deadline():
    found = value(RACE, "P=? [ F<=1000000 ^[Won] ]", win="1e-6", lose=0)
    assert_bounds(found.value, 1 - (1 - 1e-6) ** 1000000)


WALK = """
CONSTANTS
size = 1000.
COUNTERS
Place. {0..size, 1}
ACTIONS
Step. {Up [0.5,1,0], Down [0.5,1,0]}
Stride. {Up [0.5,2,0], Down [0.5,2,0]}
REASONING
If ^[Up] then +#[Place].
If ^[Down] then -#[Place].
If #[Place] = 0 or #[Place] = size then ^[Over].
INITIAL BELIEFS
Go.
EXECUTABLE PLANS
If ^[Go] then -^[Go] [Step.] +^[Go].
If ^[Go] then -^[Go] [Stride.] +^[Go].
"""


@pytest.mark.parametrize("size", [30, 1000])
def test_a_slow_walk_with_choices_that_tie(size, in_floats):
    ruin = value(WALK, "P=? [ ~^[Over] U #[Place] = size ]", size=size)
    assert_bounds(ruin.min, 1 / size)
    assert_bounds(ruin.max, 1 / size)
    time = value(WALK, 'R{"cycles"}=? [ F ^[Over] ]', size=size)
    assert_bounds(time.min, 3 * (size - 1))
    assert_bounds(time.max, 4 * (size - 1))


def test_rare_failure_among_many_states_that_mix(in_floats):
    noise = "\n".join(f"Noise {n}. {{[],[0.3,{n},1],[0.4,3,1]}}" for n in range(2, 6))
    text = f"""PERCEPTION PROCESS
        {noise}
        Broken. {{[],[0.000000001,1,0],[0,1,0]}}"""
    either = " or ".join(f"^[Noise {n}]" for n in range(2, 6))
    goal = f"(^[Broken] and ({either})) or (^[Broken] and ~({either}))"
    report = lisac.loads(text).check(f'R{{"cycles"}}=? [ F {goal} ]')
    assert report.states > 5000
    assert_bounds(report.results[0].value, 1e9)


DAWDLE = """
INITIAL BELIEFS
Go.
ACTIONS
Try. {Won [0.3,1,0], Lost [0.7,1,0]}
Pay. {Won [1,1,0]}
EXECUTABLE PLANS
If ^[Go] then -^[Go] +^[Go].
If ^[Go] then [Try.].
If ^[Go] then [Pay.] {fee: 5}.
"""


def test_dawdling_for_ever_is_free_but_misses_the_target(in_floats):
    fee = value(DAWDLE, 'R{"fee"}=? [ F ^[Won] ]')
    assert_bounds(fee.min, 5)
    assert fee.to_json()["max"] == "inf"
    never = value(DAWDLE, "P=? [ G ~^[Lost] ]")
    assert_bounds(never.min, 0.3)
    assert never.max.exact == 1


TIE = """
ACTIONS
Roll. {One [0.1,1,0], Two [0.2,1,0], Other [0.7,1,0]}
INITIAL ACTIONS
[Roll.]
"""


@pytest.mark.parametrize("bound", ["", "<=3"])
@pytest.mark.parametrize(("relation", "holds"), [("<=", True), ("<", False), (">=", True)])
def test_a_near_tie_is_settled_exactly(relation, holds, bound):
    assert value(TIE, f"P{relation}0.3 [ F{bound} ^[One] or ^[Two] ]").verdict is holds


def test_a_nested_tie_is_settled_exactly():
    assert (
        value(
            TIE, "P<=0.3 [ X ^[One] or ^[Two] ] and P>=1 [ G P<=0.3 [ X ^[One] or ^[Two] ] ]"
        ).verdict
        is True
    )
    assert value(TIE, "P>0 [ F<=1000001 P>=0.3 [ F<=1000001 ^[One] or ^[Two] ] ]").verdict is True


def test_a_tie_that_is_too_costly_to_settle_is_undecided(monkeypatch):
    monkeypatch.setattr("lisac.solve.wide.numbers.SECONDS", 0)
    assert value(TIE, "P<=0.3 [ F ^[One] or ^[Two] ]").verdict == "undecided"


def test_storm_is_the_last_resort_for_a_number(monkeypatch):
    def give_up(*_):
        raise UnsolvedError

    monkeypatch.setattr("lisac.solve.wide.numbers.SECONDS", 0)
    monkeypatch.setattr("lisac.solve.unbounded.solve_in_doubles", give_up)
    result = value(TIE, "P=? [ F ^[One] or ^[Two] ]")
    assert result.value.exact == Fraction(3, 10)
    assert result.notes == ("this is Storm's answer, which lisac could not confirm",)
    monkeypatch.setattr("lisac.solve.engine.find_spec", lambda _: None)
    assert value(TIE, "P=? [ F ^[One] or ^[Two] ]").to_json()["value"] == "undecided"


@pytest.mark.parametrize(
    ("formula", "holds"),
    [
        ("P>=1 [ F<=200 ^[Won] ]", False),
        ("P<1 [ F<=200 ^[Won] ]", True),
        ("P>=1 [ F ^[Won] ]", True),
        ("P>0 [ G<=2000 ~^[Won] ]", True),
        ("P>0 [ G ~^[Won] ]", False),
        ("P>=0.999999999999 [ F<=40 ^[Won] ]", True),
        ("P>=0.999999999999 [ F<=39 ^[Won] ]", False),
    ],
)
def test_rounding_decides_no_threshold(formula, holds, in_floats):
    assert value(RACE, formula, win="0.5", lose=0).verdict is holds


def test_mod_as_a_call_can_follow_a_step_bound():
    for atom in (
        "mod(#[Place], 2) = 0",
        "#[Place] mod (1 + 1) = 0",
        "MOD (max(#[Place], 0), 2) = 0",
    ):
        assert value(WALK, f"Pmax=? [ F<=3 {atom} ]", size=4).value.high > 0.99


def test_an_exact_value_of_thousands_of_digits_is_written_whole():
    report = lisac.loads(RACE, {"win": "0.9", "lose": 0}).check(
        "P=? [ G<=4400 ~^[Won] ]", exact=True
    )
    assert report.to_json()["results"][0]["value"] == "1/1" + "0" * 4400
