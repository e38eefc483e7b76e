"""The equations of one component, with what lies outside it already folded in.

Every number is at least 0, so a method that never subtracts keeps its rounding errors relative,
however rarely a run leaves the component.
"""

from typing import NamedTuple

import numpy as np

from lisac.native.kernels import Bytes, Floats, Words

FAILED = np.inf
"""The error of a method that gave up."""


class System(NamedTuple):
    """`value[row] = constant[row] + sum(weight * value[column])`, and `leaves` is the rest of 1.

    The weights of a row that `chooses` hold the option taken for now. It earns `reward` either way,
    and `way_out` is the best value among its options outside the component.
    """

    starts: Words
    columns: Words
    weights: Floats
    constant: Floats
    leaves: Floats
    chooses: Bytes
    reward: Floats
    way_out: Floats
    value: Floats
    spare: Floats
    """Six numbers a row, for whichever method runs."""
    saved: Floats
    """Two numbers a row that no method overwrites."""
    maximise: int
    cancelled: Bytes

    @staticmethod
    def with_room(rows: int, entries: int, maximise: bool, cancelled: Bytes) -> "System":
        constant, leaves, reward, way_out, value = (np.empty(rows) for _ in range(5))
        matrix = np.zeros(rows + 1, np.int32), np.empty(entries, np.int32), np.empty(entries)
        choices = np.empty(rows, np.uint8), reward, way_out
        spare = np.empty(6 * rows), np.empty(2 * rows)
        return System(*matrix, constant, leaves, *choices, value, *spare, maximise, cancelled)


def weighted_sum(system: System, row: int, values: Floats) -> float:
    return system.constant[row] + ahead(system, row, values, 0)  # type: ignore[no-any-return]


def ahead(system: System, row: int, vectors: Floats, base: int) -> float:
    """What the row's entries make of the vector that starts at `base`."""
    total, entry, end = 0.0, system.starts[row], system.starts[row + 1]
    while entry < end:
        total += system.weights[entry] * vectors[base + system.columns[entry]]
        entry += 1
    return total
