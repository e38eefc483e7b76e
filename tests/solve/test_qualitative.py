"""Attractors and end components, against plain iteration over sets."""

import random

import numpy as np
import pytest

from lisac.native.work import Work
from lisac.solve import end_components
from lisac.solve.components import Components, Order
from lisac.solve.qualitative import Condensed
from tests.solve.stiff import as_graph, chance, choice


def graph_of(rows):
    """Each row is a node's targets, and whether it chooses among them."""
    return as_graph(
        [choice(to) if chooses else chance([(t, 1) for t in to]) for to, chooses in rows]
    )


def random_rows(dice, size, choices):
    choosers = dice.sample(range(size), choices)
    return [(dice.sample(range(size), dice.randint(2, 3)), n in choosers) for n in range(size)]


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
        rows = random_rows(dice, 30, dice.randint(0, 28))
        graph, seeds = graph_of(rows), dice.sample(range(30), 2)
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
    condensed = Condensed(graph_of(rows), Order(nodes, np.array([0, size], np.int32)))
    expected = range(101, size + 1) if unavoidable else range(size)
    assert found(condensed, [0], unavoidable) == {node % size for node in expected}


def maximal_end_components(rows):
    """The nodes that can all reach one another, by options that stay among them."""
    classes = [set(range(len(rows)))]
    while True:
        finer = []
        for nodes in classes:
            stay = {
                n for n in nodes if (any if rows[n][1] else all)(t in nodes for t in rows[n][0])
            }
            before = {
                node: attractor([(to, False) for to, _ in rows], stay, [node], False)
                for node in stay
            }
            finer += {frozenset(m for m in before[n] if n in before[m]) for n in stay}
        if set(finer) == set(map(frozenset, classes)):
            return set(finer)
        classes = finer


def quotient_of(rows):
    graph, every = graph_of(rows), np.ones(len(rows), np.bool_)
    order = Components.of(graph, every, np.arange(len(rows))).ordered(graph)
    return graph, end_components.mec_quotient(Condensed(graph, order), every, Work()).graph


@pytest.mark.parametrize("plain_rounds", [0, 3])
def test_end_components(plain_rounds, monkeypatch):
    monkeypatch.setattr(end_components, "_PLAIN_ROUNDS", plain_rounds)
    for seed in range(150):
        dice, size = random.Random(seed), 24
        near = [[min(max(n + dice.randint(-2, 2), 0), size - 1) for _ in "ab"] for n in range(size)]
        rows = [(targets, dice.random() < 0.6) for targets in near]
        graph, quotient = quotient_of(rows)
        members = {}
        for node in np.flatnonzero(quotient.first != graph.first).tolist():
            is_leader = quotient.pattern[node] >= len(graph.kind)
            members.setdefault(node if is_leader else quotient.edges(node)[0][0], set()).add(node)
        assert set(map(frozenset, members.values())) == maximal_end_components(rows), seed


def test_a_row_of_end_components_takes_few_rounds():
    """A walk that can rest anywhere. A plain round finds only the outermost places to rest."""
    places, rounds = 3000, []
    rows = [([0], False), ([1], False)]
    for at in range(2, 2 + 3 * places, 3):
        rows += [([at + 1, at + 2], True), ([at], False)]
        rows += [([max(at - 3, 0), at + 3 if at < 3 * places - 1 else 1], False)]
    graph, every = graph_of(rows), np.ones(len(rows), np.bool_)
    order = Components.of(graph, every, np.array([2])).ordered(graph)
    work = Work(progress=rounds.append)
    quotient = end_components.mec_quotient(Condensed(graph, order), every, work).graph
    assert len(quotient.kind) - len(graph.kind) == places + 2
    assert len(rounds) < 10
