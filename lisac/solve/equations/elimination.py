"""Solving a component without choices directly, as Grassmann, Taksar and Heyman do."""

from typing import NamedTuple

import numpy as np

from lisac.native.kernels import Floats, Longs, Words
from lisac.solve.equations.system import System

_LEAST_WORK = 2**16


class Triangle(NamedTuple):
    """Each row in terms of later rows only."""

    room: int
    starts: Longs
    columns: Words
    weights: Floats
    leaves: Floats
    heap: Words

    @staticmethod
    def with_room(rows: int, room: int) -> "Triangle":
        matrix = np.zeros(rows + 1, np.int64), np.empty(room, np.int32), np.empty(room)
        return Triangle(room, *matrix, np.empty(rows), np.empty(rows, np.int32))


def eliminate(system: System, size: int, triangle: Triangle, work: int) -> bool:
    """Whether it solved the system within about that much work and the triangle's room."""
    dense, value, heap = system.spare, system.value, triangle.heap
    # The work is paid out by the row, so that a hopeless attempt ends before it fills memory.
    allowance, work = work // size + 1, work // 16 + _LEAST_WORK
    for row in range(size):
        dense[row] = -1.0  # The column is not in the heap.
    for row in range(size):
        constant, leaves, count = system.constant[row], system.leaves[row], 0
        for entry in range(system.starts[row], system.starts[row + 1]):
            if system.weights[entry] > 0:
                count = _add(dense, heap, count, system.columns[entry], system.weights[entry])
        stored = triangle.starts[row]
        moves_on = 0.0
        while count:
            column = _pop(heap, count)
            weight, dense[column], count = dense[column], -1.0, count - 1
            if column < row:
                constant += weight * value[column]
                leaves += weight * triangle.leaves[column]
                for entry in range(triangle.starts[column], triangle.starts[column + 1]):
                    share = weight * triangle.weights[entry]
                    count = _add(dense, heap, count, triangle.columns[entry], share)
                work -= triangle.starts[column + 1] - triangle.starts[column] + 8
            elif column > row:
                if stored == triangle.room:
                    return False
                triangle.columns[stored], triangle.weights[stored] = column, weight
                moves_on += weight
                stored += 1
                work -= 8
        moves_on += leaves
        work += allowance
        if work < 0 or moves_on == 0 or system.cancelled[0]:
            return False
        for entry in range(triangle.starts[row], stored):
            triangle.weights[entry] /= moves_on
        triangle.starts[row + 1] = stored
        value[row], triangle.leaves[row] = constant / moves_on, leaves / moves_on
    for row in range(size - 1, -1, -1):
        for entry in range(triangle.starts[row], triangle.starts[row + 1]):
            value[row] += triangle.weights[entry] * value[triangle.columns[entry]]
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
