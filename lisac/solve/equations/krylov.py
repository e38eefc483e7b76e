"""Solving a component that mixes slowly, such as a wide random walk: guess, then prove.

BiCGSTAB, with a Gauss-Seidel sweep for its preconditioner, needs about the square root of the
sweeps that iteration does, but promises nothing. So it also guesses the `span`: the sum of the
values that a run meets before it leaves. If no row's equation is off by more than a fraction of
what that row adds to the span, no value is off by more than that fraction of its span.
"""

import numpy as np

from lisac.native.kernels import Floats
from lisac.solve.equations.system import FAILED, System, ahead

_RESIDUAL, _DIRECTION, _IMAGE, _SECOND_IMAGE, _SHADOW, _VALUE = range(6)
"""The vectors in `spare`. The last keeps the values while `value` holds the span."""
_EPSILON, _TINY = 2.0**-52, 1e-300
_CLOSE, _ROUGH = 1e-14, 0.05
"""How far off an equation may stay: of its value for a value, and of its source for a span."""
_RESTARTS = 12
_PRIME, _SCATTER = 1_000_003, 0.6180339887
_GAIN = 1e-7
"""Rounding leads the method's own residual astray, so it starts afresh after this much."""


def guess_and_prove(system: System, size: int, patience: int) -> float:
    """Improve the values as they stand, and return their relative error, or FAILED.

    It gives up after `patience` steps that bring little.
    """
    kept, error = _VALUE * size, FAILED
    if _improve(system, size, False, patience):
        for row in range(size):
            system.spare[kept + row], system.value[row] = system.value[row], 0.0
        if _improve(system, size, True, patience):
            error = _proved_error(system, size)
        for row in range(size):
            system.value[row] = system.spare[kept + row]
    return error


def _proved_error(system: System, size: int) -> float:
    kept, fraction, longest = _VALUE * size, 0.0, 0.0
    for row in range(size):
        value, span = system.spare[kept + row], system.value[row]
        should_be = system.constant[row] + ahead(system, row, system.spare, kept)
        if value == 0 and should_be == 0 and span == 0:
            continue
        rounding = (system.starts[row + 1] - system.starts[row] + 8) * _EPSILON
        adds = span * (1 - rounding) - ahead(system, row, system.value, 0)
        if not (value > 0 and span > 0 and adds > 0):
            return FAILED
        fraction = max(fraction, (abs(should_be - value) + rounding * value) / adds)
        longest = max(longest, span / value)
    return fraction * longest


def _improve(system: System, size: int, is_span: bool, patience: int) -> bool:
    """Bring `value` near the values, or near the span of those that are kept."""
    value, work, worst = system.value, system.spare, np.inf
    source, base = (work, _VALUE * size) if is_span else (system.constant, 0)
    for _ in range(_RESTARTS):
        before, worst = worst, 0.0
        for row in range(size):
            off = source[base + row] + ahead(system, row, value, 0) - value[row]
            allowed = _ROUGH * source[base + row] if is_span else _CLOSE * abs(value[row])
            work[row] = off if 8 * abs(off) > allowed else 0.0  # The rest is mostly rounding.
            worst = max(worst, abs(off) / (allowed + _TINY))
        only_rounding_is_left = not is_span and before < 2 * worst < 200
        if worst <= 1 or only_rounding_is_left:
            return True
        if not _correct(system, size, max(_GAIN, 0.01 / worst), patience):
            return False
    return False


def _correct(system: System, size: int, gain: float, patience: int) -> bool:
    """Add to `value` what shrinks the residual by the factor `gain`."""
    work = system.spare
    direction, image, second = _DIRECTION * size, _IMAGE * size, _SECOND_IMAGE * size
    shadow = _SHADOW * size
    for row in range(size):
        work[shadow + row] = 0.0
    for row in range(size):
        work[shadow + row] = work[row] + ahead(system, row, work, shadow)
    for row in range(size):
        work[row] = work[direction + row] = work[shadow + row]
        # The usual shadow, the first residual, is 0 away from the ways out, and breaks down.
        work[shadow + row] = (row + 1) ** 2 % _PRIME * _SCATTER % 1.0
    rho, milestone = _dot(work, 0, shadow, size), _dot(work, 0, 0, size)
    wanted, idle = gain * gain * milestone, 0
    while idle < patience and not system.cancelled[0]:
        _apply(system, size, direction, image)
        alpha = rho / _dot(work, shadow, image, size)
        for row in range(size):
            work[row] -= alpha * work[image + row]
        _apply(system, size, 0, second)
        length = _dot(work, second, second, size)
        omega = _dot(work, 0, second, size) / length if length else 0.0
        if not np.isfinite(alpha * omega):
            return True
        left = new_rho = 0.0
        for row in range(size):
            system.value[row] += alpha * work[direction + row] + omega * work[row]
            work[row] -= omega * work[second + row]
            left += work[row] * work[row]
            new_rho += work[row] * work[shadow + row]
        if left <= wanted:
            return True
        milestone, idle = (left, 0) if 100 * left < milestone else (milestone, idle + 1)
        beta, rho = new_rho / rho * alpha / omega, new_rho
        for row in range(size):
            turned = work[direction + row] - omega * work[image + row]
            work[direction + row] = work[row] + beta * turned
    return False


def _apply(system: System, size: int, vector: int, into: int) -> None:
    """A vector less what a sweep makes of it."""
    work = system.spare
    for row in range(size):
        work[into + row] = work[vector + row]
    for row in range(size):
        work[into + row] = ahead(system, row, work, into)
    for row in range(size):
        work[into + row] = work[vector + row] - work[into + row]


def _dot(vectors: Floats, one: int, other: int, size: int) -> float:
    total = 0.0
    for row in range(size):
        total += vectors[one + row] * vectors[other + row]
    return total
