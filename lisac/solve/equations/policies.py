"""The options of a row that chooses: its entries and, at the position after them, its way out."""

import numpy as np

from lisac.solve.certificate import UPPER, Candidates
from lisac.solve.equations.system import System, outside, row_product

_FEWEST_SWEEPS, _MOST_SWEEPS = 16, 600


def advantage(system: System, row: int, option: int, values: Candidates, side: int) -> float:
    """The option's value less the row's own."""
    coarse, fine = values.coarse[row], values.fine[row]
    if option == system.starts[row + 1]:
        return float(outside(system, row, side) - values.base[0] - coarse - fine)
    column = system.columns[option]
    return float((values.coarse[column] - coarse) + (values.fine[column] - fine))


def best_option(system: System, row: int, values: Candidates, side: int) -> int:
    sign = 1.0 if system.maximise else -1.0
    best = system.starts[row + 1]
    most = sign * advantage(system, row, best, values, side)
    for option in range(system.starts[row], system.starts[row + 1]):
        worth = sign * advantage(system, row, option, values, side)
        if worth > most:
            best, most = option, worth
    return int(best)


def take(system: System, row: int, option: int) -> None:
    for entry in range(system.starts[row], system.starts[row + 1]):
        system.weights[entry] = entry == option
    system.taken[row], system.leaves[row] = option, option == system.starts[row + 1]


def iterate_values(system: System, size: int, values: Candidates, precision: float) -> None:
    """Value iteration from 0, for as long as it is quick, and then a policy from its values."""
    guess, rise = values.coarse, 1.0
    sweeps = min(_FEWEST_SWEEPS + size // 16, _MOST_SWEEPS)
    for _ in range(sweeps):
        before, rise = rise, 0.0
        for row in range(size):
            new = outside(system, row, UPPER)
            if system.chooses[row]:
                for entry in range(system.starts[row], system.starts[row + 1]):
                    worth = guess[system.columns[entry]]
                    new = max(new, worth) if system.maximise else min(new, worth)
                new += system.reward[row]
            else:
                new += row_product(system, row, guess, 0)
            if new - guess[row] > rise * new:
                rise = (new - guess[row]) / new
            guess[row] = new
        # If the rises keep shrinking as they do, this is all that they have left to add.
        if rise * before <= precision * (before - rise) or system.cancelled[0]:
            break
    for row in range(size):
        if system.chooses[row]:
            take(system, row, best_option(system, row, values, UPPER))


def make_proper(system: System, size: int) -> None:
    """Change the options taken, where it must, so that every run leaves the component."""
    gets_out, left, may_change, turn = system.spare, size, False, 0
    for row in range(size):
        gets_out[row] = 0.0
    while left and not system.cancelled[0]:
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
    if system.leaves[row] > 0 or (may_change and 0 <= outside(system, row, UPPER) < np.inf):
        found = system.starts[row + 1]
    for entry in range(system.starts[row], system.starts[row + 1]):
        if system.spare[system.columns[entry]] and (may_change or system.weights[entry] > 0):
            found = entry
    if found >= 0 and may_change:
        take(system, row, found)
    return found >= 0
