"""The options of a row that chooses: its entries and, at the position after them, its way out."""

import numpy as np

from lisac.native.kernels import Floats
from lisac.solve.equations.system import System


def worth(system: System, row: int, option: int, values: Floats) -> float:
    if option == system.starts[row + 1]:
        return float(system.way_out[row])
    return float(values[system.columns[option]])


def beats(system: System, value: float, other: float, margin: float) -> bool:
    return value > other * (1 + margin) if system.maximise else value * (1 + margin) < other


def best(system: System, row: int, values: Floats) -> int:
    chosen, its_worth = system.starts[row + 1], system.way_out[row]
    for option in range(system.starts[row], system.starts[row + 1]):
        if beats(system, values[system.columns[option]], its_worth, 0.0):
            chosen, its_worth = option, values[system.columns[option]]
    return int(chosen)


def taken(system: System, row: int) -> int:
    option = system.starts[row]
    while option < system.starts[row + 1] and system.weights[option] == 0:
        option += 1
    return int(option)


def take(system: System, row: int, option: int) -> None:
    for entry in range(system.starts[row], system.starts[row + 1]):
        system.weights[entry] = entry == option
    leaves = option == system.starts[row + 1]
    system.leaves[row] = leaves
    system.constant[row] = system.reward[row] + (system.way_out[row] if leaves else 0.0)


def is_clearly_best(system: System, row: int, margin: float) -> bool:
    """Whether the option taken beats each that leads elsewhere, by more than the margin."""
    chosen, way_out = taken(system, row), system.starts[row + 1]
    its_worth = worth(system, row, chosen, system.value)
    for option in range(system.starts[row], way_out + 1):
        is_same = option == chosen or (
            max(option, chosen) < way_out and system.columns[option] == system.columns[chosen]
        )
        if not (
            is_same or beats(system, its_worth, worth(system, row, option, system.value), margin)
        ):
            return False
    return True


def lead_out(system: System, size: int) -> None:
    """Change the options taken, where it must, so that every run leaves the component."""
    gets_out, left, may_change, turn = system.spare, size, False, 0
    for row in range(size):
        gets_out[row] = 0.0
    while left:
        before, turn = left, turn + 1
        for at in range(size):
            row = at if turn % 2 else size - 1 - at
            if not gets_out[row] and _gets_out(
                system, row, may_change and system.chooses[row] != 0
            ):
                gets_out[row] = 1.0
                left -= 1
        if left == before and may_change:
            return
        may_change = may_change or left == before


def _gets_out(system: System, row: int, may_change: bool) -> bool:
    found = -1
    if system.leaves[row] > 0 or (may_change and 0 <= system.way_out[row] < np.inf):
        found = system.starts[row + 1]
    for entry in range(system.starts[row], system.starts[row + 1]):
        if system.spare[system.columns[entry]] and (may_change or system.weights[entry] > 0):
            found = entry
    if found >= 0 and may_change:
        take(system, row, found)
    return found >= 0
