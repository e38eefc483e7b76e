"""Solving a component without choices by Gauss-Seidel sweeps that bound what they have yet to add.

Each sweep adds `gain` to a row's value, as the mass `loss` leaves the component and `mass` stays.
Later sweeps apply one non-negative matrix to both, so all that a row has still to gain lies between
`mass` times the least and the greatest ratio of gain to loss. Those ratios meet as soon as the
component has mixed, however long a run stays in it.
"""

import numpy as np

from lisac.solve.equations.system import FAILED, System

_GAIN, _LOSS, _MASS, _COLUMNS = range(4)
_UNDAMPED_SWEEPS = 16
_DAMPED = 0.8
"""A step of less than 1 keeps a periodic component from swinging for ever."""
_NEGLIGIBLE = 1e-290
_LEAST_ERROR = 5e-14


def extrapolate(system: System, size: int, precision: float, sweeps: int) -> float:
    """The relative error of the values, or FAILED if those sweeps did not reach the precision."""
    work, value, before = system.spare, system.value, _COLUMNS * size
    for row in range(size):
        value[row] = work[_COLUMNS * row + _GAIN] = work[_COLUMNS * row + _LOSS] = 0.0
    _sweep(system, size, 1.0)
    for row in range(size):
        work[_COLUMNS * row + _MASS] = 1.0
    for at in range(before):
        work[before + at] = work[at]
    for sweep in range(sweeps):
        _sweep(system, size, 0.0)
        least, most = _step(system, size, 1.0 if sweep < _UNDAMPED_SWEEPS else _DAMPED)
        error = _error(system, size, least, most, precision)
        if error <= precision:
            for row in range(size):
                if work[_COLUMNS * row + _MASS] > _NEGLIGIBLE:
                    value[row] += work[_COLUMNS * row + _MASS] * (least + most) / 2
            return max(error, _LEAST_ERROR)
        if system.cancelled[0]:
            break
    return FAILED


def _sweep(system: System, size: int, sources: float) -> None:
    work = system.spare
    for row in range(size):
        gain, loss, mass = sources * system.constant[row], sources * system.leaves[row], 0.0
        entry, end = system.starts[row], system.starts[row + 1]
        while entry < end:
            weight, at = system.weights[entry], _COLUMNS * system.columns[entry]
            gain += weight * work[at + _GAIN]
            loss += weight * work[at + _LOSS]
            mass += weight * work[at + _MASS]
            entry += 1
        at = _COLUMNS * row
        work[at + _GAIN], work[at + _LOSS], work[at + _MASS] = gain, loss, mass


def _step(system: System, size: int, step: float) -> tuple[float, float]:
    """Take a sweep's result, and bound what a unit of the mass that stays is worth."""
    work, before = system.spare, _COLUMNS * size
    least, most, highest = np.inf, 0.0, 0.0
    for row in range(size):
        at = _COLUMNS * row
        system.value[row] += step * work[before + at + _GAIN]
        for column in range(at, at + _COLUMNS):
            mixed = step * work[column] + (1 - step) * work[before + column]
            work[column] = work[before + column] = mixed
        gain, loss, mass = work[at + _GAIN], work[at + _LOSS], work[at + _MASS]
        if gain > most * loss:
            most = gain / loss
        if loss > 0 and gain < least * loss:
            least = gain / loss
        # No row is worth more than the best that any has gained for the mass that it has lost.
        if mass > 0.5 or system.value[row] > highest * (1 - mass):
            highest = np.inf if mass > 0.5 else system.value[row] / (1 - mass)
    most = min(most, highest)
    return min(least, most), most


def _error(system: System, size: int, least: float, most: float, precision: float) -> float:
    worst = 0.0
    for row in range(size):
        mass = system.spare[_COLUMNS * row + _MASS]
        if mass > _NEGLIGIBLE and most > least:
            worst = max(worst, mass * (most - least) / 2 / (system.value[row] + mass * least))
            if worst > precision or most == np.inf or least < 0:
                return FAILED
    return worst
