"""The Bellman equations of one component, with what lies outside it already folded in."""

from typing import NamedTuple

import numpy as np

from lisac.native.graph import degree, is_choice
from lisac.native.kernels import Bytes, Floats, Words
from lisac.solve.certificate import LOWER, UPPER, Members, Proof

SPARE_VECTORS = 7


class System(NamedTuple):
    """A row of chance is worth its `outside` plus its entries' weighted values.

    A row that `chooses` earns its `reward`, and then takes one of its entries or its way out, which
    is worth its `outside`. Its weights and `leaves` are 1 for the option taken, and 0 otherwise.
    """

    starts: Words
    columns: Words
    weights: Floats
    leaves: Floats
    """The probability of leaving the component from each row."""
    outside: Floats
    """Two numbers a row: a lower and an upper bound."""
    chooses: Bytes
    reward: Floats
    taken: Words
    """The entry that a choice takes, or the one after its last for its way out."""
    maximise: int
    spare: Floats
    """`SPARE_VECTORS` numbers a row, for whichever method runs."""
    cancelled: Bytes

    @staticmethod
    def with_room(rows: int, entries: int, maximise: bool, cancelled: Bytes) -> "System":
        starts, columns = np.zeros(rows + 1, np.int32), np.empty(entries, np.int32)
        numbers = np.empty(entries), np.empty(rows), np.empty(2 * rows)
        choices = np.empty(rows, np.uint8), np.empty(rows), np.empty(rows, np.int32)
        spare = np.empty(SPARE_VECTORS * rows)
        return System(starts, columns, *numbers, *choices, maximise, spare, cancelled)


class Linear(NamedTuple):
    """The problem x = `source` + Px, where P is a system's weights as they stand.

    A method leaves x in two parts, `shift[0] + step[row]`. It may stop when the two sides of each
    row differ by less than that row's `tolerance`.
    """

    source: Floats
    tolerance: Floats
    shift: Floats
    step: Floats

    @staticmethod
    def with_room(rows: int) -> "Linear":
        return Linear(np.empty(rows), np.empty(rows), np.zeros(1), np.empty(rows))


def outside(system: System, row: int, side: int) -> float:
    return system.outside[2 * row + (side == UPPER)]  # type: ignore[no-any-return]


def row_product(system: System, row: int, vectors: Floats, base: int) -> float:
    """The row's weights times the vector that starts at `base`."""
    total, entry, end = 0.0, system.starts[row], system.starts[row + 1]
    while entry < end:
        total += system.weights[entry] * vectors[base + system.columns[entry]]
        entry += 1
    return total


def outward(number: float, side: int, tiny: float) -> float:
    """A sum of products that are not negative, moved past what underflow can have done to it."""
    return max(number + side * tiny, 0.0)


def write_row(system: System, row: int, proof: Proof, members: Members) -> None:
    """Write a member's equation, less its loops to itself. Nothing is subtracted."""
    graph, node = proof.graph, members.nodes[row]
    chooses = is_choice(graph, node) and degree(graph, node) > 1
    reward = proof.rewards[node] if proof.has_rewards else 0.0
    low, high = reward * (1 - proof.reward_error), reward * (1 + proof.reward_error)
    if chooses:
        low = high = -np.inf if proof.maximise else np.inf
    entry, edge, offset = system.starts[row], graph.first[node], graph.offsets[graph.pattern[node]]
    leaves, onward, loops = 0.0, 0.0, False
    for option in range(degree(graph, node)):
        target, weight = graph.targets[edge + option], graph.weights[offset + option]
        if target == node:
            loops = True
            continue
        onward += weight
        if members.positions[target]:
            system.columns[entry], system.weights[entry] = members.positions[target] - 1, weight
            entry += 1
        elif not chooses:
            low, high = low + weight * proof.low[target], high + weight * proof.high[target]
            leaves += weight
        elif proof.maximise:
            low, high = max(low, proof.low[target]), max(high, proof.high[target])
        else:
            low, high = min(low, proof.low[target]), min(high, proof.high[target])
    if chooses:
        system.reward[row] = reward
    else:
        low, high = outward(low, LOWER, proof.tiny), outward(high, UPPER, proof.tiny)
        if loops:
            low, high, leaves = low / onward, high / onward, leaves / onward
            for at in range(system.starts[row], entry):
                system.weights[at] /= onward
    system.starts[row + 1], system.chooses[row], system.leaves[row] = entry, chooses, leaves
    system.outside[2 * row], system.outside[2 * row + 1] = low, high
