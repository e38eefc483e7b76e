"""Which method solves a component, and how a value with choices in it is proved.

A policy's value is a bound on one side. For the other, a vector is an upper bound if sweeps lower
all of it, and a lower bound if they raise all of it.
"""

from lisac.native.kernels import Floats
from lisac.solve.equations.elimination import Triangle, eliminate
from lisac.solve.equations.extrapolation import extrapolate
from lisac.solve.equations.krylov import guess_and_prove
from lisac.solve.equations.options import beats, best, is_clearly_best, lead_out, take, taken, worth
from lisac.solve.equations.system import FAILED, System, weighted_sum

_DIRECT_ERROR = 1e-13
_POLICY_PRECISION = 1e-12
_LOOSEST = 4e-7
_ROUNDING = 2.0**-51
_QUICK_SWEEPS = 48
_VALUE_SWEEPS = 600
_PATIENT_SWEEPS = 4096
_MOST_EFFORT = 2**24
_MOST_POLICIES = 200


def solve_chain(
    system: System, size: int, triangle: Triangle, precision: float, enough: float
) -> float:
    """Solve with the choices as they stand, trying each method by turns, and give the error.

    A guess that is proved cannot reach every `precision`, so it need only be good `enough`.
    """
    entries, effort, sweeps = system.starts[size] + size, 16, 16
    while effort < _MOST_EFFORT and not system.cancelled[0]:
        if eliminate(system, size, triangle, effort * entries):
            return _DIRECT_ERROR
        error = extrapolate(system, size, precision, sweeps)
        if error <= precision:
            return error
        error = guess_and_prove(system, size, 32 * effort)
        if error <= enough:
            return error
        effort, sweeps = 8 * effort, 64 * effort
    return FAILED


def solve_choices(system: System, size: int, triangle: Triangle, precision: float) -> float:
    """Value iteration where that converges quickly, else policy iteration. Gives the error."""
    if _iterate_values(system, size, precision):
        return precision
    for row in range(size):
        if system.chooses[row]:
            take(system, row, best(system, row, system.value))
    lead_out(system, size)
    error = _iterate_policies(system, size, triangle, precision, 0.0)
    if error == FAILED or _has_no_ties(system, size, 4 * error):
        return error
    side = 1.0 if system.maximise else -1.0
    if _is_bound(system, size, side, precision, _QUICK_SWEEPS):
        return precision
    width = _prove_by_nudging(system, size, triangle, side, error)
    if width <= _LOOSEST:
        return width
    return _LOOSEST if _is_bound(system, size, side, _LOOSEST, _PATIENT_SWEEPS) else FAILED


def _iterate_values(system: System, size: int, precision: float) -> bool:
    """Values rise from 0, so they need no proof from below."""
    for row in range(size):
        system.value[row] = 0.0
    sweeps = min(_QUICK_SWEEPS + size // 4, _VALUE_SWEEPS)
    rise, wanted = 1.0, precision / 8
    for _ in range(sweeps):
        before, rise = rise, _sweep(system, size, system.value, 1.0)
        # If the rises keep shrinking as they do, this is all that they have left to add.
        if rise * before <= wanted * (before - rise):
            if _is_bound(system, size, 1.0, precision, sweeps // 4):
                return True
            wanted /= 16
        if rise == 0 or system.cancelled[0]:
            break
    return False


def _sweep(system: System, size: int, values: Floats, rounding: float) -> float:
    """Take the best option in each row. Returns the greatest relative rise."""
    rise = 0.0
    for row in range(size):
        if system.chooses[row]:
            new = system.reward[row] + worth(system, row, best(system, row, values), values)
        else:
            new = weighted_sum(system, row, values)
        if new - values[row] > rise * new:
            rise = (new - values[row]) / new
        values[row] = new * rounding
    return rise


def _is_bound(system: System, size: int, side: float, margin: float, sweeps: int) -> bool:
    """Whether the values, moved by the margin, bound the truth from above (1) or below (-1)."""
    moved, factor = system.spare, 1 + side * margin
    for row in range(size):
        moved[row] = system.value[row] * factor
    for _ in range(sweeps):
        _sweep(system, size, moved, 1 + side * _ROUNDING)
        row = 0
        while row < size and side * moved[row] <= side * (system.value[row] * factor):
            row += 1
        if row == size or system.cancelled[0]:
            return row == size
    return False


def _prove_by_nudging(
    system: System, size: int, triangle: Triangle, side: float, error: float
) -> float:
    """The distance to a bound: the solution when each row earns a little more, or a little less.

    Such a bound has room to spare in every row, however far that is from a way out.
    """
    nudge = side * (error / 4 if error == _DIRECT_ERROR else 16 * _POLICY_PRECISION)
    for row in range(size):
        system.saved[2 * row], system.saved[2 * row + 1] = system.value[row], system.constant[row]
        if not system.chooses[row]:
            system.constant[row] += nudge * system.value[row]
    is_solved = _iterate_policies(system, size, triangle, _LOOSEST, abs(nudge) / 8) != FAILED
    for row in range(size):
        if not system.chooses[row]:
            system.constant[row] = system.saved[2 * row + 1]
    width = error if is_solved and _is_bound(system, size, side, 0.0, _QUICK_SWEEPS) else FAILED
    for row in range(size):
        value = system.saved[2 * row]
        if abs(system.value[row] - value) > width * value:
            width = abs(system.value[row] - value) / value
        system.value[row] = value
    return width


def _iterate_policies(
    system: System, size: int, triangle: Triangle, enough: float, margin: float
) -> float:
    """An option replaces another if it is better by the relative `margin`."""
    error = _DIRECT_ERROR
    for _ in range(_MOST_POLICIES):
        was_guessed = error > _POLICY_PRECISION  # Then the last values are a good start.
        error = guess_and_prove(system, size, _PATIENT_SWEEPS) if was_guessed else FAILED
        if error > enough:
            error = solve_chain(system, size, triangle, _POLICY_PRECISION, enough)
        least_gain = margin or 4 * min(error, _POLICY_PRECISION)
        if error == FAILED or not _improve(system, size, least_gain):
            return error
        for _ in range(_QUICK_SWEEPS):
            if not _improve(system, size, least_gain):
                break
    return FAILED


def _improve(system: System, size: int, margin: float) -> bool:
    changed, values = False, system.value
    for row in range(size):
        if system.chooses[row]:
            option, so_far = best(system, row, values), taken(system, row)
            if beats(
                system,
                worth(system, row, option, values),
                worth(system, row, so_far, values),
                margin,
            ):
                take(system, row, option)
                changed = True
        values[row] = weighted_sum(system, row, values)
    return changed


def _has_no_ties(system: System, size: int, margin: float) -> bool:
    row = 0
    while row < size and (not system.chooses[row] or is_clearly_best(system, row, margin)):
        row += 1
    return row == size
