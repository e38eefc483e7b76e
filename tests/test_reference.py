"""The reference is itself checked, against known values and closed forms."""

import json
from fractions import Fraction
from math import inf
from pathlib import Path

import pytest

from tests.reference import checked, expected
from tests.reference.arithmetic import BadIndex
from tests.reference.bisimulation import difference
from tests.reference.corners import CORNERS
from tests.reference.enumerator import enumerate_program
from tests.reference.model_type import model_type
from tests.reference.values import Solver

ROOT = Path(__file__).parent.parent
KNOWN = json.loads((ROOT / "tests/expected.json").read_text(encoding="utf-8"))
SLOW = ("asv", "inspection", "warehouse")

# Each try is either a free look, which changes nothing, or a throw that costs 1.
GAMBLE = """
ACTIONS
Look. {Again [1,1,0]}
Throw. {Six [0.1,1,0], Five [0.2,1,0], Again [0.5,1,0], Lost [0.2,1,0]}
INITIAL ACTIONS
[Look.]
EXECUTABLE PLANS
If ^[Again] then [Look.].
If ^[Again] then [Throw.] {1}.
"""
STOCK = """
COUNTERS
At. {1..3}
For each d in 1..2: Stock <d>. {0..1}
REASONING
If true then +#[At].
"""


def answer(text, formula, select=None):
    """The answer in fractions, once that in floats is seen to be near it."""
    program = checked(f'{text}\nPROPERTIES\n"p": {formula}')
    solver = Solver(enumerate_program(program, select), program.constants)
    is_mdp = model_type(program, select) == "mdp"
    exact = solver.answer(program.properties[0].formula, is_mdp, Fraction)
    assert expected(program, select)["p"] == pytest.approx(exact, rel=1e-7, abs=0)
    return exact


@pytest.mark.parametrize("path", [path for path in KNOWN if not Path(path).stem.startswith(SLOW)])
def test_known_values(path):
    program = checked((ROOT / path).read_text(encoding="utf-8"))
    assert model_type(program) == KNOWN[path]["type"]
    results = KNOWN[path]["results"].items()
    assert expected(program) == {name: pytest.approx(r, rel=1e-9, abs=0) for name, r in results}


@pytest.mark.parametrize("corner", CORNERS)
def test_corners(corner):
    text, value = CORNERS[corner]
    assert list(expected(checked(text)).values()) == [{"value": pytest.approx(value)}]


@pytest.mark.parametrize(
    ("formula", "result"),
    [
        ("P=? [ F ^[Six] ]", {"min": 0, "max": Fraction(1, 5)}),
        ("P=? [ G ~^[Six] ]", {"min": Fraction(4, 5), "max": 1}),
        ("Pmax=? [ F<=3 ^[Six] ]", {"value": Fraction(3, 20)}),
        ("R=? [ F ^[Six] or ^[Five] or ^[Lost] ]", {"min": 2, "max": inf}),
        ("R=? [ F ^[Six] ]", {"min": inf, "max": inf}),
        ("R=? [ C<=3 ]", {"min": 0, "max": Fraction(3, 2)}),
        ("P>0 [ F ^[Six] ]", {"value": False}),
        ("Pmax>0 [ F ^[Six] ]", {"value": True}),
        ("P<=0.3 [ F<=2 ^[Six] or ^[Five] ]", {"value": True}),
        ("P<0.3 [ F<=2 ^[Six] or ^[Five] ]", {"value": False}),
        ("P<=0.6 [ F ^[Six] or ^[Five] ]", {"value": True}),
        ("P<0.6 [ F ^[Six] or ^[Five] ]", {"value": False}),
        ("P=? [ X P>=0.1 [ X ^[Six] ] ]", {"min": 0, "max": 1}),
        ("Pmax=? [ F<=3 Pmax<=0 [ F ^[Again] ] ]", {"value": Fraction(3, 4)}),
    ],
)
def test_closed_forms(formula, result):
    assert answer(GAMBLE, formula) == result


@pytest.mark.parametrize(("select", "value"), [("first", 0), ("uniform", Fraction(1, 20))])
def test_select_leaves_one_value(select, value):
    assert answer(GAMBLE, "P=? [ F<=2 ^[Six] ]", select) == {"value": value}


def test_a_tiny_probability_of_always_keeps_its_digits():
    text = "INITIAL ACTIONS\n[Go.]\nACTIONS\nGo. {Well [tiny,1,0], Badly [1-tiny,1,0]}"
    result = answer(f"CONSTANTS\ntiny = 0.000000000001.\n{text}", "P=? [ G ~^[Badly] ]")
    assert result == {"value": Fraction(1, 10**12)}


def test_a_slow_chain_is_solved_and_not_iterated():
    text = "PERCEPTION PROCESS\nFault. {[],[0.0000001,1,0]}"
    assert answer(text, 'R{"cycles"}=? [ F ^[Fault] ]') == {"value": 10**7}


def test_a_bad_index_is_an_error_only_where_it_is_evaluated():
    assert answer(STOCK, "P=? [ G #[At] = 3 or #[Stock <#[At]>] = 0 ]") == {"value": 1}
    with pytest.raises(BadIndex):
        answer(STOCK, "P=? [ G #[Stock <#[At]>] = 0 or #[At] = 3 ]")


def test_a_large_program_has_no_expected_values():
    assert expected(checked(STOCK), limit=2) is None
    assert expected(checked(STOCK), limit=3) == {}


@pytest.mark.parametrize(
    ("old", "new", "is_alike"),
    [
        ("[Look.].", "[Look.] within 2.", True),
        ("Five [0.2,1,0], Again [0.5", "Five [0.3,1,0], Again [0.4", False),
        ("Six [0.1,1,0]", "Six [0.1,2,0]", False),
        ("{1}", "{2}", False),
        ("then [Look.]", "while false then [Look.]", False),
    ],
)
def test_bisimulation_sees_chance_time_rewards_and_choice(old, new, is_alike):
    graphs = [enumerate_program(checked(text)) for text in (GAMBLE, GAMBLE.replace(old, new))]
    assert (difference(*graphs, ["^[Again]", "^[Six]"]) is None) == is_alike
