"""The solver on stiff models, and the checker when the methods behind it go wrong."""

from collections import Counter
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

from lisac.native.graph import TINY, UNIT
from lisac.solve.certificate import LOWER, UPPER, Candidates, Members, Proof, certify
from lisac.solve.equations import doubles, portfolio
from lisac.solve.values import Tier, UnsolvedError
from lisac.solve.wide.policy_iteration import PolicyIteration
from tests.solve import stiff, stiff_programs
from tests.solve.stiff import GOAL, TRAP, as_graph, chance, choice

ENDS = [chance([(GOAL, 1)]), chance([(TRAP, 1)])]
LOOP = [
    *ENDS,
    choice([3, 4]),
    chance([(2, 6), (4, 2), (GOAL, 1), (TRAP, 1)], reward=1),
    chance([(2, 5), (3, 2), (GOAL, 2), (TRAP, 1)], reward=2),
]
SPOILT = [1 + 1e-5, 1 - 1e-5]


def test_every_tier_agrees_with_exact_values():
    firsts = sum(map(stiff.judge, range(60)), Counter())
    assert "none" not in firsts
    assert firsts["DOUBLES"] > 4 * firsts["DECIMALS"] > 0


def test_stiff_programs_agree_with_the_reference():
    assert set(map(stiff_programs.judge, range(1, 9))) == {"dtmc", "mdp"}


@pytest.fixture
def in_python(monkeypatch):
    """The solver's kernel runs as it is written, so that its parts can be replaced."""
    monkeypatch.setattr(doubles, "_solve_components", doubles._solve_components.__wrapped__)
    with np.errstate(all="ignore"):
        yield


def solved_rightly(tier):
    """How many questions about `LOOP` this tier answers. Any wrong bound fails the test."""
    answered = 0
    for solve, truths in stiff.questions(LOOP):
        try:
            values = solve(tier)
        except UnsolvedError:
            continue
        stiff.assert_encloses(values, truths)
        answered += not (values.low == values.high).all()
    return answered


def spoil(monkeypatch, owner, name, outputs, factor):
    """After each call, multiply the arrays that `outputs` picks from the arguments."""
    method, calls = getattr(owner, name), []

    def spoilt(*arguments):
        calls.append(result := method(*arguments))
        for array in outputs(*arguments):
            array *= factor
        return result

    monkeypatch.setattr(owner, name, spoilt)
    return calls


@pytest.mark.parametrize("factor", SPOILT)
@pytest.mark.parametrize(
    ("owner", "method", "disabled", "outputs"),
    [
        (doubles, "iterate_values", [], lambda system, size, values, _: [values.coarse]),
        (portfolio, "substitute", [], lambda factors, size, vector, *_: [vector]),
        (portfolio, "extrapolate", ["factorise"], lambda *it: [it[2].step, it[2].shift]),
        (portfolio, "bicgstab", ["factorise", "extrapolate"], lambda *it: [it[2].step]),
    ],
)
def test_a_spoilt_method_is_repaired(
    owner, method, disabled, outputs, factor, in_python, monkeypatch
):
    for name in disabled:
        monkeypatch.setattr(portfolio, name, lambda *_: False)
    calls = spoil(monkeypatch, owner, method, outputs, factor)
    assert solved_rightly(Tier.DOUBLES) == 4
    assert calls


@pytest.mark.parametrize(("side", "factor"), [("lower", SPOILT[0]), ("upper", SPOILT[1])])
@pytest.mark.parametrize("rows", [slice(None), slice(1), slice(1, 2), slice(2, 3)])
def test_a_spoilt_certificate_is_caught(side, factor, rows, in_python, monkeypatch):
    assert solved_rightly(Tier.DOUBLES) == 4
    spoil(monkeypatch, doubles, "propose", lambda *it: [getattr(it[3], side).coarse[rows]], factor)
    assert solved_rightly(Tier.DOUBLES) == 0


@pytest.mark.parametrize("factor", SPOILT)
def test_spoilt_decimals_are_caught(factor, monkeypatch):
    assert solved_rightly(Tier.DECIMALS) == 4
    solve = PolicyIteration.solve
    monkeypatch.setattr("lisac.solve.wide.numbers.SECONDS", 0.05)
    monkeypatch.setattr(
        PolicyIteration,
        "solve",
        lambda *given: {node: it * Decimal(factor) for node, it in solve(*given).items()},
    )
    assert solved_rightly(Tier.DECIMALS) == 0


def certifies(rows, candidates, side, maximise=True):
    """For the chance of the goal, with every other node but the trap in the set."""
    size = len(candidates)
    low, high = np.array([1.0, 0, *[0] * size]), np.array([1.0, 0, *[np.inf] * size])
    proof = Proof(as_graph(rows), np.empty(0), False, 0.0, maximise, UNIT, TINY, low, high)
    members = Members(np.arange(2, 2 + size), np.array([0, 0, *range(1, size + 1)]))
    vector = Candidates(np.zeros(1), np.array(candidates, float), np.zeros(size))
    with np.errstate(all="ignore"):
        return certify(proof, members, size, vector, side)


def test_a_plateau_is_no_upper_bound():
    """Waiting leads to the goal in the end, though a backup in doubles adds nothing."""
    rare = Fraction(1, 10**24)
    rows = [*ENDS, choice([3, 4]), chance([(2, 1), (GOAL, rare)]), chance([(GOAL, 1), (TRAP, 999)])]
    assert not certifies(rows, [0.0011, 0.0011, 0.00105], UPPER)
    assert certifies(rows, [0.0009, 0.0008, 0.00095], LOWER)


def test_an_end_component_is_no_lower_bound():
    """Any number is a fixed point of staying for ever."""
    rows = [*ENDS, choice([3, TRAP]), chance([(2, 1)])]
    assert not certifies(rows, [0.5, 0.5], LOWER)


@pytest.mark.parametrize("junk", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("side", [LOWER, UPPER])
def test_what_is_no_number_proves_nothing(junk, side):
    assert not certifies([*ENDS, chance([(GOAL, 1), (TRAP, 1)])], [junk], side)
