"""Maximal end components (MECs): the largest sets of nodes in which choices can keep a run.

They are what is left after repeatedly splitting the nodes into strongly connected components and
dropping those nodes that cannot stay in theirs. Alone, that can take one round for each MEC. So
between rounds, small closed sets are split off by searches from the nodes that have just lost an
option, in the manner of Chatterjee and Henzinger's lock-step search ("Faster and Dynamic Algorithms
for Maximal End-Component Decomposition and Related Graph Problems in Probabilistic Verification",
SODA 2011).
"""

from typing import NamedTuple

import numpy as np

from lisac.native.graph import AGENT_CHOICE, CHANCE, ONE_EDGE, Graph, degree
from lisac.native.kernels import Longs, Words, kernel
from lisac.native.work import Work
from lisac.solve.components import Components, edges_of
from lisac.solve.qualitative import Condensed
from lisac.solve.reach import Mask, Reversed

_PLAIN_ROUNDS = 3
"""Most graphs are done by then, and need no reversed edges."""
_DROPPED, _END_OF_LIST, _NOT_LISTED = -1, -1, -2
_LEVELS, _FIRST_BUDGET = 24, 16
"""A search at level k may follow `_FIRST_BUDGET << k` edges."""


def mec_quotient(condensed: Condensed, inside: Mask, work: Work) -> Condensed:
    """The graph in which each MEC `inside` is one choice among its ways out."""
    graph, rounds = condensed.graph, 0
    while (inside := ~condensed.attractor(~inside, unavoidable=True)).any():
        work.report("finding end components")
        nodes = np.flatnonzero(inside)
        label = Components.of(graph, inside, nodes).label
        owner, targets = edges_of(graph, nodes)
        leaves = label[nodes[owner]] != label[targets]
        ways_out, degrees = np.bincount(owner, leaves, len(nodes)), graph.degrees(nodes)
        stays = np.where(graph.kinds(nodes) == CHANCE, ways_out == 0, degrees - ways_out)
        if stays.all():
            graph = _collapse(graph, nodes, label[nodes], owner[leaves], targets[leaves])
            return Condensed(graph, condensed.order)
        if (rounds := rounds + 1) > _PLAIN_ROUNDS:
            blocks = _Blocks.of(graph.ended(~inside), nodes, label, stays)
            _split_locally(blocks, nodes, len(nodes), len(targets))
            stays = blocks.label[nodes] != _DROPPED
        inside[nodes[stays == 0]] = False
    return condensed


def _collapse(graph: Graph, nodes: Longs, labels: Words, owner: Longs, exits: Words) -> Graph:
    """Each MEC's first node takes all its exits, and its other nodes lead to that one."""
    _, leader, component = np.unique(labels, return_index=True, return_inverse=True)
    counts = np.bincount(component[owner], minlength=len(leader))
    exits = exits[np.argsort(component[owner], kind="stable")]
    first, pattern, leaders = graph.first.copy(), graph.pattern.copy(), nodes[leader]
    first[nodes], pattern[nodes] = len(graph.targets) + np.arange(len(nodes)), ONE_EDGE
    first[leaders] = len(graph.targets) + len(nodes) + np.cumsum(counts) - counts
    pattern[leaders] = len(graph.kind) + np.arange(len(leaders))
    return graph._replace(
        first=first,
        pattern=pattern,
        targets=np.concatenate([graph.targets, leaders[component], exits], dtype=np.int32),
        offsets=np.concatenate([graph.offsets, graph.offsets[-1] + np.cumsum(counts)]),
        weights=np.concatenate([graph.weights, np.ones(len(exits))]),
        kind=np.concatenate([graph.kind, np.full(len(leaders), AGENT_CHOICE, np.uint8)]),
    )


class _Blocks(NamedTuple):
    """A partition of nodes that no MEC straddles."""

    edges: Reversed
    label: Words
    options: Words
    """How many ways each node has to stay in its block. Chance has at most one."""
    doomed: Words
    """A stack of the nodes that have none, and are not yet dropped."""
    suspects: Words
    """For each level, the first of a list of nodes that have lost an option."""
    next_suspect: Words
    found: Words

    @staticmethod
    def of(graph: Graph, nodes: Longs, label: Words, options: np.ndarray) -> "_Blocks":
        counts, links = np.zeros_like(label), np.full_like(label, _NOT_LISTED)
        counts[nodes] = options
        suspects = np.full(_LEVELS, _END_OF_LIST, np.int32)
        doomed, found = np.empty((2, len(nodes)), np.int32)
        return _Blocks(Reversed.of(graph), label, counts, doomed, suspects, links, found)


@kernel
def _split_locally(blocks: _Blocks, nodes: Longs, count: int, patience: int) -> None:
    """Split and drop until the searches have followed `patience` edges in vain."""
    doomed = wasted = level = 0
    new_label = _DROPPED - 1
    for at in range(count):
        if blocks.options[nodes[at]] == 0:
            blocks.doomed[doomed] = nodes[at]
            doomed += 1
    while wasted < patience and level < _LEVELS - 1:
        if doomed:
            node = blocks.doomed[doomed - 1]
            block, blocks.label[node] = blocks.label[node], _DROPPED
            doomed, level, wasted = _cut_edges_into(blocks, node, block, doomed - 1), 0, 0
        elif blocks.suspects[level] == _END_OF_LIST:
            level += 1
        else:
            node = blocks.suspects[level]
            blocks.suspects[level] = blocks.next_suspect[node]
            blocks.next_suspect[node] = _NOT_LISTED
            block = blocks.label[node]
            if block == _DROPPED:
                continue
            wasted += _FIRST_BUDGET << level
            size = _split_off(blocks, node, new_label, _FIRST_BUDGET << level)
            for at in range(size):
                doomed = _cut_edges_into(blocks, blocks.found[at], block, doomed)
            if size:
                new_label, level = new_label - 1, 0
            else:
                _suspect(blocks, node, level + 1)


def _split_off(blocks: _Blocks, start: int, new_label: int, budget: int) -> int:
    """Relabel all that the node reaches in its block and return how many, or 0 if over budget."""
    graph, block = blocks.edges.graph, blocks.label[start]
    blocks.found[0], blocks.label[start] = start, new_label
    done, size = 0, 1
    while done < size and budget >= 0:
        node = blocks.found[done]
        for edge in range(graph.first[node], graph.first[node] + degree(graph, node)):
            if blocks.label[graph.targets[edge]] == block:
                blocks.found[size] = graph.targets[edge]
                blocks.label[graph.targets[edge]] = new_label
                size += 1
        done, budget = done + 1, budget - degree(graph, node)
    if done == size:
        return size
    for at in range(size):
        blocks.label[blocks.found[at]] = block
    return 0


def _cut_edges_into(blocks: _Blocks, node: int, block: int, doomed: int) -> int:
    """The node has left the block. Returns how many nodes are doomed now."""
    for edge in range(blocks.edges.starts[node], blocks.edges.starts[node + 1]):
        source = blocks.edges.sources[edge]
        if blocks.label[source] == block and blocks.options[source] > 0:
            blocks.options[source] -= 1
            if blocks.options[source] == 0:
                blocks.doomed[doomed] = source
                doomed += 1
            elif blocks.next_suspect[source] == _NOT_LISTED:
                _suspect(blocks, source, 0)
    return doomed


def _suspect(blocks: _Blocks, node: int, level: int) -> None:
    blocks.next_suspect[node], blocks.suspects[level] = blocks.suspects[level], node
