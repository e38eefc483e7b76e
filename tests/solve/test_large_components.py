"""Components too large to eliminate, in doubles alone, against closed forms."""

from fractions import Fraction
from itertools import product

import pytest

from lisac.solve.values import Tier
from tests.solve.stiff import GOAL, TRAP, assert_encloses, chance, choice, reaching, rewards


def assert_solved(solve, nodes, truths):
    values = solve(Tier.DOUBLES)
    assert values.are_precise(nodes)
    assert_encloses(type(values)(values.low[nodes], values.high[nodes]), truths)


def lattice(length, width, paces):
    """A walk that ends at x = 0, the trap, or at x = length. It may choose its pace along x."""
    cells = list(product(range(1, length), range(width), range(width)))
    number = {cell: 2 + at for at, cell in enumerate(cells)}

    def step(x, y, z, pace):
        along = [number.get((x - 1, y, z), TRAP), number.get((x + 1, y, z), GOAL)]
        around = [(x, (y + d) % width, z) for d in (1, -1)] + [(x, y, (z + 1) % width)]
        shares = [(to, pace / 2) for to in along] + [(number[c], (1 - pace) / 3) for c in around]
        return chance(shares, reward=1)

    steps = [step(*cell, pace) for pace in paces for cell in cells]
    choices = [choice(number[it] + k * len(cells) for k in (1, 2)) for it in cells]
    rows = [chance([(GOAL, 1)]), chance([(TRAP, 1)]), *(choices if len(paces) > 1 else ()), *steps]
    return rows, list(number.values()), [x for x, _, _ in cells]


@pytest.mark.parametrize("paces", [("1/4",), ("1/4", "1/2")])
def test_a_walk_that_mixes_slowly(paces):
    paces = list(map(Fraction, paces))
    rows, cells, places = lattice(60, 9, paces)
    winning, ending = reaching(rows), reaching(rows, (GOAL, TRAP))
    for maximise, pace in ((True, min(paces)), (False, max(paces))):
        assert_solved(winning.probability(maximise), cells, [Fraction(x, 60) for x in places])
        times = [x * (60 - x) / pace for x in places]
        assert_solved(ending.reward(rewards(rows), maximise), cells, times)


@pytest.mark.parametrize("options", [1, 2])
@pytest.mark.parametrize("rarity", [3, 9, 15, 27, 60, 200])
def test_a_rare_end_among_many_states_that_mix(rarity, options):
    """Each step moves to one of three far nodes, whose every option is worth the same."""
    size, rare = 3001, Fraction(1, 10**rarity)

    def step(node, stride):
        onward = [(2 + (node * stride * k + k) % size, (1 - 4 * rare) * k / 6) for k in (1, 2, 3)]
        return chance([*onward, (GOAL, rare), (TRAP, 3 * rare)], reward=1)

    steps = [step(node, stride) for stride in (5, 11)[:options] for node in range(size)]
    choices = [choice([2 + size + node, 2 + 2 * size + node]) for node in range(size)]
    rows = [chance([(GOAL, 1)]), chance([(TRAP, 1)]), *(choices if options > 1 else ()), *steps]
    nodes = list(range(2, 2 + size))
    for maximise in (True, False):
        assert_solved(reaching(rows).probability(maximise), nodes, [Fraction(1, 4)] * size)
        ending = reaching(rows, (GOAL, TRAP)).reward(rewards(rows), maximise)
        assert_solved(ending, nodes, [1 / (4 * rare)] * size)
