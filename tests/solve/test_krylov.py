"""Components that mix slowly, against the closed forms of the gambler's ruin."""

from itertools import product

import numpy as np
import pytest
from tests.solve.test_random_graphs import as_graph

from lisac.native.work import Work
from lisac.solve.equations import krylov
from lisac.solve.equations.system import FAILED, System
from lisac.solve.unbounded import Reaching


def ruin(size, up):
    """Row k has k + 1 coins, and its value is the chance of reaching size + 1."""
    system = System.with_room(size, 2 * size, False, np.zeros(1, np.uint8))
    steps = [
        [(to, weight) for to, weight in ((row - 1, 1 - up), (row + 1, up)) if 0 <= to < size]
        for row in range(size)
    ]
    system.starts[1:] = np.cumsum([len(row) for row in steps])
    system.columns[:-2], system.weights[:-2] = zip(*(s for row in steps for s in row), strict=True)
    system.constant[:], system.value[:] = np.arange(size) // (size - 1) * up, 0
    coins, odds = np.arange(1, size + 1), (1 - up) / up
    return system, coins / (size + 1) if odds == 1 else (1 - odds**coins) / (1 - odds ** (size + 1))


@pytest.mark.parametrize("up", [0.5, 0.45, 0.3, 0.6])
def test_a_guess_is_proved(up):
    system, truth = ruin(40, up)
    error = krylov.guess_and_prove(system, 40, 200)
    assert error < 1e-9
    assert system.value == pytest.approx(truth, rel=error, abs=0)


@pytest.mark.parametrize("close", [1e-3, 1e-5, 1e-8])
def test_the_proof_covers_a_poor_guess(monkeypatch, close):
    monkeypatch.setattr(krylov, "_CLOSE", close)
    system, truth = ruin(40, 0.5)
    system.value[:] = truth * (1 + 50 * close * np.sin(np.pi * truth) * (1 - truth))
    error = krylov.guess_and_prove(system, 40, 200)
    assert close < np.abs(system.value / truth - 1).max() <= error < FAILED


def test_equations_with_no_solution_prove_nothing():
    system, _ = ruin(40, 0.5)
    system.weights[[0, 77]] = 1  # No run leaves.
    with np.errstate(all="ignore"):
        assert krylov.guess_and_prove(system, 40, 50) > 1


def lattice(length, width, paces):
    """A walk that ends at x = 0, node 0, or x = length, node 1. It may choose its pace along x."""
    cells = list(product(range(1, length), range(width), range(width)))
    number = {cell: 2 + at for at, cell in enumerate(cells)}

    def step(x, y, z, pace):
        along = [number.get((x - 1, y, z), 0), number.get((x + 1, y, z), 1)]
        around = [(x, (y + d) % width, z) for d in (1, -1)] + [(x, y, (z + 1) % width)]
        return dict.fromkeys(along, pace / 2) | {number[c]: (1 - pace) / 3 for c in around}, False

    steps = [step(*cell, pace) for pace in paces for cell in cells]
    choices = [
        ({number[cell] + (1 + k) * len(cells): 1 for k in range(len(paces))}, True)
        for cell in cells
    ]
    rows = [({0: 1}, False), ({1: 1}, False), *(choices if len(paces) > 1 else ()), *steps]
    return as_graph(rows), np.array([x for x, _, _ in cells])


@pytest.mark.parametrize("paces", [(0.25,), (0.25, 0.5)])
def test_a_walk_too_wide_to_eliminate(paces):
    graph, x = lattice(60, 9, paces)
    nodes, cells = np.arange(graph.nodes), slice(2, 2 + len(x))
    steps = (nodes >= graph.nodes - len(paces) * len(x)).astype(float)
    winning, ending = (
        Reaching(graph, nodes >= 0, goal, nodes, Work()) for goal in (nodes == 1, nodes < 2)
    )
    for maximise, pace in ((True, min(paces)), (False, max(paces))):
        for values, truth in (
            (winning.probability(maximise), x / 60),
            (ending.reward(steps, maximise), x * (60 - x) / pace),
        ):
            assert values.error < 1e-6
            assert values.numbers[cells] == pytest.approx(truth, rel=values.error, abs=0)
