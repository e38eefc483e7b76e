"""Gaussian elimination without subtraction (Grassmann, Taksar and Heyman, 1985), and its error.

A row's pivot is the sum of its other weights, never 1 less its loop, so rounding only ever changes
the numbers of one row by a relative e. By the matrix-tree theorem, each value is a ratio of two
sums of products with one factor from each row. So such a change moves no value by more than a
factor (1 + e) / (1 - e), however rarely a run leaves (O'Cinneide, "Entrywise perturbation theory
and error analysis for Markov chains", 1993). Counting the roundings thus bounds the error, and a
chain that is solved this way needs no certificate.
"""

import math
from typing import NamedTuple

import numpy as np

from lisac.native.graph import degree
from lisac.native.kernels import Floats, Longs, Words
from lisac.solve.certificate import LOWER, UPPER, Members, Proof
from lisac.solve.equations.system import System, outside, outward

_LEAST_WORK = 2**16
_LEAST_WEIGHT = 2.0**-1000
"""Near underflow a weight's error is no longer relative."""


class Factors(NamedTuple):
    """Each row's multiples of earlier rows and, from its `middle`, its weights of later ones."""

    room: int
    starts: Longs
    middle: Longs
    columns: Words
    weights: Floats
    leaves: Floats
    pivots: Floats
    heap: Words
    roundings: Floats
    """One number: how many the factors have had, or infinity if a weight underflowed."""

    @staticmethod
    def with_room(rows: int, room: int) -> "Factors":
        starts = np.zeros(rows + 1, np.int64), np.empty(rows, np.int64)
        columns, heap = np.empty(room, np.int32), np.empty(rows, np.int32)
        numbers = np.empty(room), np.empty(rows), np.empty(rows)
        return Factors(room, *starts, columns, *numbers, heap, np.empty(1))


def factorise(system: System, size: int, factors: Factors, effort: int) -> bool:
    """Whether that was done within the room, and about `effort` operations an entry."""
    dense, heap, work = system.spare, factors.heap, effort * (system.starts[size] + size)
    # The work is paid out by the row, so that a hopeless attempt ends before it fills memory.
    allowance, work = work // size + 1, work // 16 + _LEAST_WORK
    roundings, least = 0, 1.0
    for row in range(size):
        dense[row] = -1.0  # The column is not in the heap.
    for row in range(size):
        leaves, count = system.leaves[row], 0
        for entry in range(system.starts[row], system.starts[row + 1]):
            if system.weights[entry] > 0:
                count = _add(dense, heap, count, system.columns[entry], system.weights[entry])
        stored = factors.middle[row] = factors.starts[row]
        pivot = 0.0
        while count:
            column = _pop(heap, count)
            weight, dense[column], count = dense[column], -1.0, count - 1
            if column == row:
                continue
            if stored == factors.room:
                return False
            factors.columns[stored], factors.weights[stored] = column, weight
            stored, work = stored + 1, work - 8
            if column > row:
                pivot += weight
                continue
            factors.middle[row] = stored
            if factors.leaves[column] > 0:
                leaves += weight * factors.leaves[column]
                least = min(least, weight * factors.leaves[column])
            for entry in range(factors.middle[column], factors.starts[column + 1]):
                share = weight * factors.weights[entry]
                count = _add(dense, heap, count, factors.columns[entry], share)
                least = min(least, share)
            # The earlier row sums to 1 only within a rounding for each of its weights.
            length = factors.starts[column + 1] - factors.middle[column]
            roundings, work = roundings + length + 4, work - length
        pivot += leaves
        least = min(least, pivot)
        work += allowance
        if work < 0 or system.cancelled[0]:
            return False
        for entry in range(factors.middle[row], stored):
            factors.weights[entry] /= pivot
        factors.starts[row + 1] = stored
        factors.leaves[row], factors.pivots[row] = leaves / pivot, pivot
        roundings += stored - factors.middle[row] + 4  # Dividing, and substituting back.
    factors.roundings[0] = roundings if least >= _LEAST_WEIGHT else np.inf
    return True


def substitute(factors: Factors, size: int, vector: Floats, side: int, tiny: float) -> None:
    """Turn the sources in `vector` into the solution. With a side, allow for underflow there."""
    for row in range(size):
        total = vector[row]
        for entry in range(factors.starts[row], factors.middle[row]):
            total += factors.weights[entry] * vector[factors.columns[entry]]
        vector[row] = (outward(total, side, tiny) if side else total) / factors.pivots[row]
    for row in range(size - 1, -1, -1):
        total = vector[row]
        for entry in range(factors.middle[row], factors.starts[row + 1]):
            total += factors.weights[entry] * vector[factors.columns[entry]]
        vector[row] = outward(total, side, tiny) if side else total


def bound_chain(
    proof: Proof, members: Members, size: int, system: System, factors: Factors, allowed: float
) -> bool:
    """Record the bounds of a factorised system without choices, if its error is `allowed`."""
    graph, roundings, vector = proof.graph, factors.roundings[0], system.spare
    for row in range(size):
        node = members.nodes[row]
        edges, first = degree(graph, node), graph.offsets[graph.pattern[node]]
        roundings += 4 * edges + 8  # In the graph's weights, and in writing the row.
        for entry in range(first, first + edges):
            if graph.weights[entry] < _LEAST_WEIGHT:
                return False
    error = 1.001 * math.expm1(2 * proof.unit * roundings)
    if not error <= allowed:
        return False
    for side in (UPPER, LOWER):
        for row in range(size):
            vector[row] = outside(system, row, side)
        substitute(factors, size, vector, side, proof.tiny)
        bounds = proof.high if side == UPPER else proof.low
        for row in range(size):
            bound = vector[row] * (1 + side * error)
            if not bound < np.inf:
                return False
            bounds[members.nodes[row]] = outward(bound, side, proof.tiny)
    return True


def _add(dense: Floats, heap: Words, count: int, column: int, weight: float) -> int:
    if dense[column] >= 0:
        dense[column] += weight
        return count
    dense[column], at = weight, count
    while at > 0 and heap[(at - 1) >> 1] > column:
        heap[at] = heap[(at - 1) >> 1]
        at = (at - 1) >> 1
    heap[at] = column
    return count + 1


def _pop(heap: Words, count: int) -> int:
    least, last, at, child = heap[0], heap[count - 1], 0, 1
    while child < count - 1:
        child += child + 2 < count and heap[child + 1] < heap[child]
        if heap[child] >= last:
            break
        heap[at], at, child = heap[child], child, 2 * child + 1
    heap[at] = last
    return least  # type: ignore[no-any-return]
