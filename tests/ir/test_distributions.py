"""The verifier's proof that weights are a distribution, and that every compile passes it."""

import random
from dataclasses import replace
from fractions import Fraction

import pytest

import lisac
from lisac.front.quantities import Quantities
from lisac.ir.distributions import prove_distribution
from lisac.ir.nodes import Case
from lisac.ir.quantities import ONE, Arithmetic, Clock, evaluate
from lisac.lower import sensing

DOCK = """
CONSTANTS
p = 0.5.
INITIAL ACTIONS
[Dock.]
ACTIONS
Dock. {Docked [p, 1, 0], Missed [0.5, 1, 0]}
PROPERTIES
P=? [ F ^[Docked] ]
"""


def is_proved(case):
    try:
        prove_distribution(case, {})
    except ValueError:
        return False
    return True


def holds_at_every_clock(case):
    first, last = case.span
    try:
        rows = [[evaluate(it, {}, at) for it in case.weights] for at in range(first, last + 1)]
    except ZeroDivisionError:
        return False
    return all(sum(row) == 1 and min(row) >= 0 for row in rows)


def line(start, slope):
    return Arithmetic("+", Fraction(start), Arithmetic("*", Fraction(slope), Clock()))


def test_whatever_is_proved_holds_at_every_clock():
    dice = random.Random(0)

    def weight(depth):
        if depth == 0:
            return dice.choice([Clock(), line(9, -1), Fraction(dice.randint(-1, 9), 2)])
        return Arithmetic(dice.choice("+-*///"), weight(depth - 1), weight(dice.randrange(depth)))

    proved = 0
    for _ in range(3000):
        first, share = dice.randint(0, 6), weight(dice.randint(1, 2))
        rest = Arithmetic("-", ONE, share if dice.random() < 0.8 else weight(1))
        case = Case(1, (share, rest), (first, first + dice.randint(0, 6)))
        assert holds_at_every_clock(case) or not is_proved(case), case
        proved += is_proved(case)
    assert 300 < proved < 2000


@pytest.mark.parametrize(("last", "verdict"), [(999_999, True), (1_000_000, False)])
def test_one_clock_in_a_million_decides(last, verdict):
    left = line(1_000_000, -1)
    weights = Arithmetic("/", ONE, left), Arithmetic("/", line(999_999, -1), left)
    assert is_proved(Case(1, weights, (0, last))) == verdict


def test_a_sum_must_be_exactly_1():
    assert not is_proved(Case(1, (Fraction(1, 2), Fraction(1, 2) - Fraction(1, 10**300))))


def test_the_longest_mixture_of_delays_is_proved():
    lisac.loads(DOCK.replace("[p, 1, 0]", "[p/2, 500000, 499999], Docked [p/2, 700000, 300000]"))


def test_a_lowering_that_loses_weight_cannot_compile(monkeypatch):
    def halved(guard, endings, whole=sensing.action_cases):
        for case in whole(guard, endings):
            yield replace(case, weights=tuple(Arithmetic("/", w, ONE + 1) for w in case.weights))

    monkeypatch.setattr(sensing, "action_cases", halved)
    with pytest.raises(lisac.LisaError, match="do not add up to 1"):
        lisac.loads(DOCK)


def test_new_constants_are_verified_too(monkeypatch):
    """The front end's own check is switched off, so only the verifier can object."""
    monkeypatch.setattr(Quantities, "distribution", lambda _, weights, *__: range(len(weights)))
    program = lisac.loads(DOCK)
    with pytest.raises(lisac.LisaError, match="do not add up to 1"):
        program.with_constants({"p": 0.4})
    with pytest.raises(lisac.LisaError, match="do not add up to 1"):
        program.sweep({"p": [0.5, 0.4]})
