"""How often a run of a chain is at each node, on average, before it leaves some of them."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from lisac.native.graph import UNIT, Graph, degree
from lisac.native.kernels import Floats, Longs, Words, kernel
from lisac.native.work import Work
from lisac.solve.components import Components
from lisac.solve.reach import Mask

_SWEEPS = 2000
_UNDAMPED_SWEEPS = 32
_HELD = 0.2
"""Holding back some of the mass that has gone round keeps a periodic component from swinging."""
_SAME_SHAPE = 1e-11
_TINY = 1e-280
_FACTORISED_UP_TO = 100_000
_MOST_ROUNDS = 8
"""Of `_SWEEPS` each, for a component too large to factorise. What remains is left behind."""
_MOST = 1e100


class _Pushing(NamedTuple):
    graph: Graph
    components: Components
    visits: Floats
    waiting: Floats
    """The mass that has come to each node and not gone on yet."""
    moved: Floats
    """The mass that left each node in the last sweep."""
    held: Floats
    negligible: float


def expected_visits(
    graph: Graph, inside: Mask, roots: Longs, mass: Floats, negligible: float, work: Work
) -> Floats:
    """Every run must leave the nodes `inside` in the end. The others get no visits.

    A `negligible` mass may be left behind at each node. On a stiff chain the visits can be far
    off, which `imbalance` shows.
    """
    components = Components.of(graph, inside, roots)
    waiting = np.bincount(roots, mass, graph.nodes).astype(np.float64)
    visits, moved, held = np.zeros((3, graph.nodes))
    pushing = _Pushing(graph, components, visits, waiting, moved, held, max(negligible, _TINY))
    left, rounds = len(components.ends) - 1, Counter[int]()
    while left := _push_components(pushing, left):
        work.report("following the probability")
        nodes = components.nodes[components.ends[left - 1] : components.ends[left]]
        rounds[left] += 1
        if len(nodes) <= _FACTORISED_UP_TO:
            _factorise(pushing, np.sort(nodes))
            left -= 1
        elif rounds[left] == _MOST_ROUNDS:
            left -= 1
    return np.clip(np.nan_to_num(visits, nan=_MOST), 0, _MOST)


def imbalance(graph: Graph, visits: Floats, roots: Longs, mass: Floats) -> Floats:
    """For each node, by how much its visits may differ from the mass that comes to it."""
    arriving = np.bincount(roots, mass, graph.nodes).astype(np.float64)
    _arrive(graph, visits, arriving)
    return np.abs(arriving - visits) + 8 * UNIT * visits


@kernel
def _arrive(graph: Graph, visits: Floats, arriving: Floats) -> None:
    for node in range(graph.nodes):
        first, entry = graph.first[node], graph.offsets[graph.pattern[node]]
        for option in range(degree(graph, node)):
            arriving[graph.targets[first + option]] += visits[node] * graph.weights[entry + option]


def _factorise(pushing: _Pushing, nodes: Words) -> None:
    """Empty a component whose parts mix too slowly for sweeps."""
    from scipy.sparse import csc_array
    from scipy.sparse.linalg import splu

    graph, size = pushing.graph, len(nodes)
    owner, option = graph.options(nodes)
    targets = graph.targets[graph.first[nodes][owner] + option]
    weights = graph.weights[graph.offsets[graph.pattern[nodes]][owner] + option]
    stays, moves = np.isin(targets, nodes), targets != nodes[owner]
    # The diagonal is a sum and not 1 less a loop, whose rounding would swamp a rare way out.
    inner = stays & moves
    values = np.append(np.bincount(owner[moves], weights[moves], size), -weights[inner])
    rows = np.append(np.arange(size), np.searchsorted(nodes, targets[inner]))
    columns = np.append(np.arange(size), owner[inner])
    waiting = pushing.waiting[nodes]
    try:
        visits = np.abs(splu(csc_array((values, (rows, columns)))).solve(waiting))
    except RuntimeError:  # The way out is so rare that the matrix rounds to a singular one.
        visits = np.ones(size)
    with np.errstate(all="ignore"):
        visits *= waiting.sum() / (visits[owner[~stays]] @ weights[~stays])
    visits = np.fmin(visits, _MOST)
    pushing.visits[nodes] += visits
    np.add.at(pushing.waiting, targets[~stays], visits[owner[~stays]] * weights[~stays])


@kernel
def _push_components(pushing: _Pushing, left: int) -> int:
    """Push the mass through the first `left` components, last first. Returns how many remain."""
    ends = pushing.components.ends
    while left and _empty(pushing, ends[left - 1], ends[left]):
        left -= 1
    return left


def _empty(pushing: _Pushing, start: int, end: int) -> bool:
    """Sweep until nothing is left, or until each sweep is just a smaller copy of the last."""
    nodes = pushing.components.nodes
    for sweep in range(_SWEEPS):
        left, escaped, least, most = 0.0, 0.0, np.inf, 0.0
        for at in range(end - 1, start - 1, -1):
            node = nodes[at]
            mass = pushing.waiting[node] - pushing.held[node]
            if max(mass, pushing.moved[node]) > _TINY:
                ratio = mass / max(pushing.moved[node], _TINY)
                least, most = min(least, ratio), max(most, ratio)
            pushing.moved[node] = mass
            pushing.waiting[node] = pushing.held[node]
            escaped += _send(pushing, node, mass) if mass > 0 else 0.0
        for at in range(start, end):
            left += pushing.waiting[nodes[at]]
            if sweep >= _UNDAMPED_SWEEPS:
                pushing.held[nodes[at]] = _HELD * pushing.waiting[nodes[at]]
        if left <= pushing.negligible * (end - start):
            return True
        if sweep and escaped > 0 and most - least <= _SAME_SHAPE * most:
            for at in range(start, end):
                _send(pushing, nodes[at], pushing.moved[nodes[at]] * left / escaped)
            return True
    return False


def _send(pushing: _Pushing, node: int, mass: float) -> float:
    """Returns how much of the mass leaves the node's component."""
    graph, label, escaped = pushing.graph, pushing.components.label, 0.0
    pushing.visits[node] += mass
    for option in range(degree(graph, node)):
        target = graph.targets[graph.first[node] + option]
        sent = mass * graph.weights[graph.offsets[graph.pattern[node]] + option]
        pushing.waiting[target] += sent
        escaped += sent if label[target] != label[node] else 0.0
    return escaped
