"""Attractors found by sweeps, against plain iteration over sets."""

import random

import numpy as np
import pytest
from tests.solve.test_random_graphs import as_graph, random_rows

from lisac.solve.components import Components, Order
from lisac.solve.qualitative import Condensed


def attractor(rows, among, seeds, unavoidable):
    marked = set(seeds)
    while more := {
        node
        for node in among - marked
        if (all if rows[node][1] and unavoidable else any)(t in marked for t in rows[node][0])
    }:
        marked |= more
    return marked


def found(condensed, seeds, unavoidable):
    mask = np.isin(np.arange(condensed.graph.nodes), seeds)
    return set(np.flatnonzero(condensed.attractor(mask, unavoidable)).tolist())


@pytest.mark.parametrize("unavoidable", [False, True])
def test_random_graphs(unavoidable):
    for seed in range(100):
        dice = random.Random(seed)
        rows = random_rows(dice, 30, dice.randint(0, 28), (1,))
        graph, seeds = as_graph(rows), dice.sample(range(30), 2)
        order = Components.of(graph, np.ones(30, np.bool_), np.array([29])).ordered(graph)
        expected = attractor(rows, set(order.nodes.tolist()), seeds, unavoidable)
        assert found(Condensed(graph, order), seeds, unavoidable) == expected, seed


@pytest.mark.parametrize("unavoidable", [False, True])
def test_a_long_loop_in_an_order_that_defeats_the_sweeps(unavoidable):
    size = 400
    rows = [({(node + 1) % size: 1}, False) for node in range(size)]
    rows[100] = ({101: 1, 50: 1}, True)
    rows.append(({0: 1}, False))  # It leads to the loop, but is in no component.
    nodes = np.random.default_rng(0).permutation(size).astype(np.int32)
    condensed = Condensed(as_graph(rows), Order(nodes, np.array([0, size], np.int32)))
    expected = range(101, size + 1) if unavoidable else range(size)
    assert found(condensed, [0], unavoidable) == {node % size for node in expected}
