"""Each method of the solver on awkward graphs, against every policy solved in fractions."""

import math
import random
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from lisac.native.graph import AGENT_CHOICE, CHANCE, Graph
from lisac.native.work import Work
from lisac.solve.unbounded import Reaching
from lisac.solve.values import UnsolvedError


def random_rows(dice, size, choices, weights):
    """For each node its targets, with weights unless it chooses. Node 0 is the goal, 1 a trap."""
    rows = [({0: Fraction(1)}, False), ({1: Fraction(1)}, False)]
    choosers = dice.sample(range(2, size), choices)
    for node in range(2, size):
        shares = {
            t: Fraction(dice.choice(weights)) for t in dice.sample(range(size), dice.randint(2, 3))
        }
        shares = {t: share / 1000 if t < 2 else share for t, share in shares.items()}
        rows.append(
            ({t: share / sum(shares.values()) for t, share in shares.items()}, node in choosers)
        )
    return rows


def as_graph(rows):
    offsets = np.cumsum([0, 0, 1, *(len(row) for row, _ in rows)])
    weights = [1.0 if chooses else float(w) for row, chooses in rows for w in row.values()]
    kinds = [CHANCE, CHANCE, *(AGENT_CHOICE if chooses else CHANCE for _, chooses in rows)]
    return Graph(
        len(rows),
        len(rows),
        (offsets[2:-1] - 1).astype(np.int32),
        np.arange(2, len(rows) + 2, dtype=np.int32),
        np.array([target for row, _ in rows for target in row], np.int32),
        offsets,
        np.array([1.0, *weights]),
        np.array(kinds, np.uint8),
    )


def chains(rows):
    options = [[{t: Fraction(1)} for t in row] if chooses else [row] for row, chooses in rows]
    return product(*options)


def gauss(chain, unknown, constant):
    size = len(chain)
    matrix = [
        [int(i == j) - (chain[i].get(j, 0) if i in unknown else 0) for j in range(size)]
        + [constant[i]]
        for i in range(size)
    ]
    for i in range(size):
        matrix[i] = [Fraction(entry) / matrix[i][i] for entry in matrix[i]]
        for j in range(size):
            if j != i and (factor := matrix[j][i]):
                matrix[j] = [a - factor * b for a, b in zip(matrix[j], matrix[i], strict=True)]
    return [row[-1] for row in matrix]


def chance_and_cost(chain, rewards):
    reaches = {0}
    for _ in chain:
        reaches |= {node for node, row in enumerate(chain) if reaches & row.keys()}
    chance = gauss(chain, reaches - {0}, [1] + [0] * (len(chain) - 1))
    sure = {node for node in reaches - {0} if chance[node] == 1}
    cost = gauss(chain, sure, [r * (node in sure) for node, r in enumerate(rewards)])
    return chance, [c if p == 1 else math.inf for p, c in zip(chance, cost, strict=True)]


@pytest.mark.parametrize("weights", [(1, 2, 3), (1, 1000), (1, 10**5)])
def test_bounds_hold(weights):
    solved = 0
    for seed in range(40):
        dice = random.Random(seed)
        size = dice.randint(5, 9)
        rows = random_rows(dice, size, dice.randint(0, 3), weights)
        if seed % 2:
            rows[1] = ({0: Fraction(1)}, False)
        rewards = [dice.choice((0, 0, 1, 5)) for _ in rows]
        chances, costs = zip(*(chance_and_cost(c, rewards) for c in chains(rows)), strict=True)
        nodes = np.arange(size)
        reaching = Reaching(as_graph(rows), nodes >= 0, nodes == 0, nodes, Work())
        for maximise, best in ((True, max), (False, min)):
            misses = [[1 - p for p in chance] for chance in chances]
            try:
                found = (
                    reaching.probability(maximise),
                    reaching.probability(maximise, of_missing=True),
                    reaching.reward(np.array(rewards, float), maximise),
                )
            except UnsolvedError:
                continue
            solved += 1
            for values, truths in zip(found, (chances, misses, costs), strict=True):
                truth = [float(best(column)) for column in zip(*truths, strict=True)]
                assert values.error < 1e-6
                assert list(values.numbers) == pytest.approx(truth, rel=values.error, abs=0), seed
    assert solved >= 76
