"""Gauss-Seidel sweeps that extrapolate what later sweeps would add.

This is the idea of sound value iteration (Quatmann and Katoen, CAV 2018), used only to guess. Each
sweep adds `gain` to a row's value, while the probability `loss` leaves the component and `mass`
stays. Later sweeps apply one matrix to all three, so once the component has mixed, every row has
the same ratio of gain to loss, and has `mass` times that ratio still to gain. How long a run stays
in the component does not matter.
"""

import numpy as np

from lisac.solve.equations.system import Linear, System

_GAIN, _LOSS, _MASS, _COLUMNS = range(4)
_UNDAMPED_SWEEPS = 16
_DAMPED = 0.8
"""A step of less than 1 keeps a periodic component from swinging for ever."""
_ENOUGH = 1e-9
"""The relative error at which to stop whatever the tolerance. The caller refines from there."""
_STIFF = 1e-10
"""If less than this leaves in a sweep, what the rows have in common is given as the shift."""


def extrapolate(system: System, size: int, linear: Linear, patience: int) -> bool:
    """Whether it converged. It gives up after `patience` sweeps that gain less than a digit."""
    work, before, lost = system.spare, _COLUMNS * size, 2 * _COLUMNS * size
    for row in range(size):
        linear.step[row] = work[lost + row] = 0.0
        work[_COLUMNS * row + _GAIN] = work[_COLUMNS * row + _LOSS] = 0.0
    _sweep(system, size, linear, 1.0)
    for row in range(size):
        work[_COLUMNS * row + _MASS] = 1.0
    for at in range(before):
        work[before + at] = work[at]
    milestone, idle, sweeps = np.inf, 0, 0
    while idle < patience and not system.cancelled[0]:
        _sweep(system, size, linear, 0.0)
        ratio, rate = _step(system, size, linear, 1.0 if sweeps < _UNDAMPED_SWEEPS else _DAMPED)
        excess = _excess(system, size, linear, ratio, rate)
        if excess == 0:
            _finish(system, size, linear, ratio, rate < _STIFF)
            return True
        milestone, idle = (excess, 0) if 10 * excess < milestone else (milestone, idle + 1)
        sweeps += 1
    return False


def _sweep(system: System, size: int, linear: Linear, sources: float) -> None:
    work = system.spare
    for row in range(size):
        gain = loss = mass = 0.0
        if sources:
            gain, loss = linear.source[row], system.leaves[row]
        entry, end = system.starts[row], system.starts[row + 1]
        while entry < end:
            weight, at = system.weights[entry], _COLUMNS * system.columns[entry]
            gain += weight * work[at + _GAIN]
            loss += weight * work[at + _LOSS]
            mass += weight * work[at + _MASS]
            entry += 1
        at = _COLUMNS * row
        work[at + _GAIN], work[at + _LOSS], work[at + _MASS] = gain, loss, mass


def _step(system: System, size: int, linear: Linear, step: float) -> tuple[float, float]:
    """Take a sweep's result. Returns the ratio of gain to loss, and that of loss to mass."""
    work, before, lost = system.spare, _COLUMNS * size, 2 * _COLUMNS * size
    gain = loss = mass = 0.0
    for row in range(size):
        at = _COLUMNS * row
        linear.step[row] += step * work[before + at + _GAIN]
        work[lost + row] += step * work[before + at + _LOSS]
        for column in range(at, at + _COLUMNS):
            mixed = step * work[column] + (1 - step) * work[before + column]
            work[column] = work[before + column] = mixed
        gain, loss, mass = gain + work[at + _GAIN], loss + work[at + _LOSS], mass + work[at + _MASS]
    return (gain / loss, loss / mass) if loss > 0 and mass > 0 else (0.0, 1.0)


def _excess(system: System, size: int, linear: Linear, ratio: float, rate: float) -> float:
    """The sum of the residuals that are over their tolerance."""
    work, total = system.spare, 0.0
    for row in range(size):
        at = _COLUMNS * row
        residual = abs(work[at + _GAIN] - ratio * work[at + _LOSS])
        value = abs(linear.step[row]) + abs(ratio) * work[at + _MASS]
        if not residual <= linear.tolerance[row] + _ENOUGH * rate * value:
            total += residual
    return total


def _finish(system: System, size: int, linear: Linear, ratio: float, is_stiff: bool) -> None:
    work, lost = system.spare, 2 * _COLUMNS * size
    linear.shift[0] = ratio if is_stiff else 0.0
    for row in range(size):
        at = _COLUMNS * row
        share = -work[lost + row] if is_stiff else work[at + _MASS]
        linear.step[row] += ratio * share + (work[at + _GAIN] - ratio * work[at + _LOSS])
