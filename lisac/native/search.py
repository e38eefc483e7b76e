"""The kernel of the breadth-first search: a batch of states at a time, layer by layer."""

from typing import NamedTuple

import numpy as np

from lisac.native.kernels import Longs, Words, kernel, run_routine
from lisac.native.patterns import Options, Patterns, combinations, multiply_out
from lisac.native.table import Table, find, foresee, grown, insert

STATES, INNER, EDGES, PATTERNS, ENTRIES, GROWING = range(6)
EXPANDED, LEVEL, LEVEL_END, BATCH, WIDEST, TALLIES = range(GROWING, GROWING + 6)
FINISHED, PAUSED, CRAMPED = range(3)

_LOOKAHEAD = 24


class Nodes(NamedTuple):
    first: Words
    pattern: Words

    @staticmethod
    def empty() -> "Nodes":
        return Nodes(np.empty(0, np.int32), np.empty(0, np.int32))

    def with_room(self, count: int, room: int) -> "Nodes":
        return Nodes(*(grown(array, count, room) for array in self))


class Found(NamedTuple):
    tally: Longs
    table: Table
    states: Nodes
    inner: Nodes
    targets: Words
    """A state's number, or minus 1 less an inner node's."""
    patterns: Patterns


class Scratch(NamedTuple):
    """Room for `size` items. Each layer reads `items` and `edge` and fills their twins."""

    size: int
    item_words: int
    items: Words
    next_items: Words
    results: Words
    edge: Longs
    """For each item, the edge that leads to what becomes of it."""
    next_edge: Longs
    parent: Words
    entry: Longs

    @staticmethod
    def of(size: int, item_words: int, result_words: int) -> "Scratch":
        # Rows a multiple of the page size apart would evict one another from the cache.
        size += 16 * (size % 32 == 0)
        items, results = (np.zeros((n, size), np.int32) for n in (item_words, result_words + 1))
        edge, parent = np.zeros(size, np.int64), np.zeros(size, np.int32)
        return Scratch(
            size, item_words, items, items.copy(), results, edge, edge.copy(), parent, edge.copy()
        )


class Cycle(NamedTuple):
    routines: Longs
    layers: int
    kept_layers: int
    """Past these, a point with one option gets no node."""
    options: Options


@kernel
def search(cycle: Cycle, found: Found, scratch: Scratch, last_level: int, pause: Longs) -> int:
    """Expand states until one of the tallies that are `GROWING` is past its value in `pause`."""
    tally = found.tally
    while tally[EXPANDED] < tally[STATES]:
        if tally[EXPANDED] == tally[LEVEL_END]:
            tally[LEVEL] += 1
            tally[LEVEL_END] = tally[STATES]
        if tally[LEVEL] == last_level:
            break
        for growing in range(GROWING):
            if tally[growing] > pause[growing]:
                return PAUSED
        count = min(tally[BATCH], tally[LEVEL_END] - tally[EXPANDED])
        inner, edges = tally[INNER], tally[EDGES]
        made = _expand(cycle, found, scratch, count)
        if made < 0:
            tally[INNER], tally[EDGES] = inner, edges
            if count == 1:
                return CRAMPED
            tally[BATCH] = count // 2
        else:
            tally[EXPANDED] += count
            if count == tally[BATCH] and 2 * made < scratch.size:
                tally[BATCH] = min(count + count // 4 + 1, scratch.size)
    return FINISHED


def _expand(cycle: Cycle, found: Found, scratch: Scratch, count: int) -> int:
    """Expand the next states. Returns the number of successors, or -1 if they did not fit."""
    table, size, start = found.table, scratch.size, found.tally[EXPANDED]
    items, next_items = scratch.items, scratch.next_items
    edge, next_edge = scratch.edge, scratch.next_edge
    for word in range(scratch.item_words):
        for at in range(count):
            is_state = word < table.width
            items[word * size + at] = (
                table.rows[(start + at) * table.width + word] if is_state else 0
            )
    for layer in range(cycle.layers):
        run_routine(cycle.routines[layer], count, items, scratch.results, size)
        count = _branch(cycle, found, scratch, layer, count, edge, next_edge)
        if count < 0:
            return -1
        _copy_items(scratch, found.patterns.outcomes, table.width, count, items, next_items)
        items, next_items, edge, next_edge = next_items, items, next_edge, edge
    run_routine(cycle.routines[cycle.layers], count, items, scratch.results, size)
    _number_successors(found, scratch.results, size, count, edge)
    return count


def _branch(
    cycle: Cycle, found: Found, scratch: Scratch, layer: int, count: int, edge: Longs, into: Longs
) -> int:
    """Give the items their nodes, and list their children. Returns how many, or -1."""
    tally, offsets = found.tally, found.patterns.offsets
    inner, edges, made = tally[INNER], tally[EDGES], 0
    for at in range(count):
        pattern = find(found.patterns.keys, scratch.results, scratch.size, at)
        if pattern < 0:
            pattern = _add_pattern(cycle, found, scratch, layer, at, pattern, scratch.size - made)
        if pattern < 0 or made + offsets[pattern + 1] - offsets[pattern] > scratch.size:
            return -1
        entry, options, first = offsets[pattern], offsets[pattern + 1] - offsets[pattern], edges
        if layer == 0:
            state = tally[EXPANDED] + at
            found.states.first[state], found.states.pattern[state] = first, pattern
            edges += options
        elif options != 1 or layer < cycle.kept_layers:
            found.inner.first[inner], found.inner.pattern[inner] = first, pattern
            found.targets[edge[at]] = -1 - inner
            inner += 1
            edges += options
        else:
            first = edge[at]
        option = 0
        while option < options:
            scratch.parent[made], scratch.entry[made], into[made] = (
                at,
                entry + option,
                first + option,
            )
            option += 1
            made += 1
    tally[INNER], tally[EDGES] = inner, edges
    return made


def _add_pattern(
    cycle: Cycle, found: Found, scratch: Scratch, layer: int, at: int, missing: int, room: int
) -> int:
    patterns, pattern = found.patterns, found.tally[PATTERNS]
    entries = combinations(cycle.options, layer, scratch.results, scratch.size, at)
    found.tally[WIDEST] = max(found.tally[WIDEST], entries)
    if entries > room:
        return -1
    insert(patterns.keys, scratch.results, scratch.size, at, missing, pattern)
    patterns.layer[pattern] = layer
    patterns.offsets[pattern + 1] = patterns.offsets[pattern] + entries
    multiply_out(cycle.options, patterns, pattern)
    found.tally[PATTERNS] += 1
    found.tally[ENTRIES] += entries
    return pattern  # type: ignore[no-any-return]


def _copy_items(
    scratch: Scratch, outcomes: Words, state_words: int, count: int, items: Words, into: Words
) -> None:
    size, outcome_words = scratch.size, scratch.item_words - state_words
    for word in range(state_words):
        for at in range(count):
            into[word * size + at] = items[word * size + scratch.parent[at]]
    for word in range(outcome_words):
        base = (state_words + word) * size
        for at in range(count):
            drawn = outcomes[scratch.entry[at] * outcome_words + word]
            into[base + at] = items[base + scratch.parent[at]] | drawn


def _number_successors(found: Found, results: Words, size: int, count: int, edge: Longs) -> None:
    table, states = found.table, found.tally[STATES]
    for at in range(min(count, _LOOKAHEAD)):
        foresee(table, results, size, at)
    for at in range(count):
        foresee(table, results, size, min(at + _LOOKAHEAD, count - 1))
        state = find(table, results, size, at)
        if state < 0:
            insert(table, results, size, at, state, states)
            state = states
            states += 1
        found.targets[edge[at]] = state
    found.tally[STATES] = states


@kernel
def place_inner_nodes(targets: Words, edges: int, states: int) -> None:
    for edge in range(edges):
        targets[edge] = states - 1 - targets[edge] if targets[edge] < 0 else targets[edge]
