import math

import numpy as np
import pytest

import lisac
from tests.sampling.support import SURE, covers

HUNT = """
CONSTANTS
price = 0.5.
COUNTERS
Kills. {0..3}
INITIAL ACTIONS
[Shoot.] {arrows: 2}
[Shoot.] {arrows: 2}
+^[Done]
ACTIONS
Shoot. {Hit [0.5,2,1], Missed [0.5,1,0]}
REASONING
If ^[Hit] then +#[Kills].
EXECUTABLE PLANS
If ^[Hit] then +^[Glad].
If ^[Hit] then +^[Proud].
"""


def measured(measure, **options):
    options = {"until": "^[Done]", "runs": 4000, "seed": 1, "confidence": SURE} | options
    [result] = lisac.loads(HUNT).simulate(measures=measure, **options).results
    return result


@pytest.mark.parametrize(
    ("measure", "values"),
    [
        ('#[Kills] - price * R{"arrows"}', {-2, -1, 0}),
        ("#[Kills] + ^[Done] - ^[Missed]", {1, 2, 3}),
        ("-abs(kills - 1) / 4", {-0.25, 0}),
        ('max(#[Kills] mod 2, 1 / R{"arrows"})', {0.25, 1}),
        ('"a name": 3 / 2', {1.5}),
    ],
)
def test_arithmetic(measure, values):
    assert set(measured(measure).values) == values


@pytest.mark.parametrize("options", [{}, {"maximize": "P=? [ F ^[Hit] ]"}])
def test_a_division_by_zero_is_counted_and_left_out(options):
    result = measured('R{"arrows"} / #[Kills]', **options)
    assert set(result.values[~np.isnan(result.values)]) == {2, 4}
    assert result.undefined == np.isnan(result.values).sum() == pytest.approx(1000, abs=150)
    assert covers(result, (4 * 2 + 2) / 3)


def test_a_run_ends_at_whichever_comes_first():
    assert set(measured('R{"cycles"}', cycles=5).values) == {3, 4, 5}
    assert set(measured('R{"cycles"}', cycles=200, until="#[Kills] = 3").values) == {200}
    assert set(measured('R{"cycles"}', cycles=0).values) == {0}


def test_runs_that_never_end_have_no_value_and_those_cut_off_could_have_any():
    never = measured("#[Kills]", until="#[Kills] = 2")
    assert never.value == 2 and never.undefined == pytest.approx(3000, abs=150)
    cut = measured("#[Kills]", max_cycles=4)
    assert cut.undecided and (cut.low, cut.high) == (-math.inf, math.inf)


@pytest.mark.parametrize(
    ("measure", "options", "message"),
    [
        ("#[Kils]", {}, "Kills"),
        ('R{"arows"}', {}, "no reward"),
        ("#[Kills] /", {}, "expected"),
        ("", {"measures": [""]}, "empty"),
        ('R{"arrows"} mod 2', {}, "`mod` cannot"),
        ("1", {"until": "P>0.5 [ F ^[Done] ]"}, "query"),
        ("1", {"until": None}, "--cycles or --until"),
    ],
)
def test_mistakes(measure, options, message):
    with pytest.raises(lisac.LisaError, match=message):
        lisac.loads(HUNT).simulate(**{"measures": measure, "until": "^[Done]"} | options)
