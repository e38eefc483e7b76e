"""BiCGSTAB (van der Vorst, 1992), preconditioned by a Gauss-Seidel sweep.

On a component that mixes slowly, such as a wide random walk, it needs about the square root of the
sweeps that iteration does.
"""

import numpy as np

from lisac.native.kernels import Floats
from lisac.solve.equations.system import Linear, System, row_product

_RESIDUAL, _DIRECTION, _IMAGE, _SECOND_IMAGE, _SHADOW = range(5)
"""The vectors in `spare`."""
_PRIME, _SCATTER = 1_000_003, 0.6180339887
_MOST_GAIN = 1e-7
"""Rounding leads the method's own residual astray, so the caller restarts it after this much."""


def bicgstab(system: System, size: int, linear: Linear, patience: int) -> bool:
    """Whether it converged. It gives up after `patience` steps that gain less than a digit."""
    work, largest, gain = system.spare, 0.0, 1.0
    direction, image, second = _DIRECTION * size, _IMAGE * size, _SECOND_IMAGE * size
    shadow = _SHADOW * size
    for row in range(size):
        linear.step[row] = work[shadow + row] = 0.0
        if linear.source[row]:
            largest = max(largest, abs(linear.source[row]))
            gain = min(gain, 0.1 * linear.tolerance[row] / abs(linear.source[row]))
    for row in range(size):  # The source is scaled, or its squares could underflow.
        work[shadow + row] = linear.source[row] / largest + row_product(system, row, work, shadow)
    for row in range(size):
        work[row] = work[direction + row] = work[shadow + row]
        # The usual shadow, the first residual, is 0 away from the ways out, and breaks down.
        work[shadow + row] = (row + 1) ** 2 % _PRIME * _SCATTER % 1.0
    rho, milestone = _dot(work, 0, shadow, size), _dot(work, 0, 0, size)
    wanted, idle, linear.shift[0] = max(gain, _MOST_GAIN) ** 2 * milestone, 0, 0.0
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
            linear.step[row] += largest * (alpha * work[direction + row] + omega * work[row])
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
    """y = (I - G)x, where G is one Gauss-Seidel sweep."""
    work = system.spare
    for row in range(size):
        work[into + row] = work[vector + row]
    for row in range(size):
        work[into + row] = row_product(system, row, work, into)
    for row in range(size):
        work[into + row] = work[vector + row] - work[into + row]


def _dot(vectors: Floats, one: int, other: int, size: int) -> float:
    total = 0.0
    for row in range(size):
        total += vectors[one + row] * vectors[other + row]
    return total
