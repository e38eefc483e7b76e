"""Which method solves a component, and how a value with choices in it is proved."""

from lisac.native.kernels import Floats
from lisac.solve.equations.elimination import Triangle, eliminate
from lisac.solve.equations.extrapolation import extrapolate
from lisac.solve.equations.system import FAILED, System, weighted_sum

_DIRECT_ERROR = 1e-13
_POLICY_PRECISION = 1e-12
_LOOSEST = 4e-7
_ROUNDING = 2.0**-51
_QUICK_SWEEPS = 48
_MOST_SWEEPS = 2**24
_MOST_POLICIES = 200
_PROOF_WORK = 10**9


def solve_chain(system: System, size: int, triangle: Triangle, precision: float) -> float:
    """Solve with the choices as they stand, by turns directly and by sweeps, and give the error."""
    entries, effort = system.starts[size] + size, 16
    while effort < _MOST_SWEEPS and not system.cancelled[0]:
        if eliminate(system, size, triangle, effort * entries):
            return _DIRECT_ERROR
        error = extrapolate(system, size, precision, 16 * effort)
        if error <= precision:
            return error
        effort *= 8
    return FAILED


def solve_choices(system: System, size: int, triangle: Triangle, precision: float) -> float:
    """Value iteration where that converges quickly, else policy iteration. Gives the error."""
    for row in range(size):
        system.value[row] = 0.0
    for _ in range(_QUICK_SWEEPS):
        # Values rise from 0, so they need no proof from below.
        if _sweep(system, size, system.value, 1.0) < precision / 16:
            if _proves(system, size, precision, _QUICK_SWEEPS):
                return precision
            break
    error = _iterate_policies(system, size, triangle)
    if error == FAILED or _is_clearly_best(system, size, error):
        return error
    sweeps = _QUICK_SWEEPS
    while True:
        if _proves(system, size, precision, sweeps) and _proves(system, size, -precision, sweeps):
            return precision
        if precision >= _LOOSEST:
            return FAILED
        precision, sweeps = min(8 * precision, _LOOSEST), 4 * sweeps
        if precision == _LOOSEST:
            sweeps = max(sweeps, _PROOF_WORK // (system.starts[size] + size))


def _sweep(system: System, size: int, values: Floats, rounding: float) -> float:
    """Take the best option in each row. Returns the greatest relative rise."""
    rise = 0.0
    for row in range(size):
        if system.chooses[row]:
            new = system.reward[row] + _worth(system, row, _best(system, row, values), values)
        else:
            new = weighted_sum(system, row, values)
        if new - values[row] > rise * new:
            rise = (new - values[row]) / new
        values[row] = new * rounding
    return rise


def _proves(system: System, size: int, margin: float, sweeps: int) -> bool:
    """Whether the values, moved by the margin, are a bound: sweeps move all of them back."""
    moved = system.spare
    for row in range(size):
        moved[row] = system.value[row] * (1 + margin)
    for _ in range(sweeps):
        _sweep(system, size, moved, 1 + _ROUNDING if margin > 0 else 1 - _ROUNDING)
        row = 0
        while row < size and _is_within(moved[row], system.value[row] * (1 + margin), margin):
            row += 1
        if row == size or system.cancelled[0]:
            return row == size
    return False


def _is_within(value: float, bound: float, side: float) -> bool:
    return value <= bound if side > 0 else value >= bound


def _iterate_policies(system: System, size: int, triangle: Triangle) -> float:
    for row in range(size):
        if system.chooses[row]:
            _take(system, row, _best(system, row, system.value))
    _lead_out(system, size)
    error = FAILED
    for _ in range(_MOST_POLICIES):
        error = solve_chain(system, size, triangle, _POLICY_PRECISION)
        if error == FAILED or not _improve(system, size, error):
            return error
        for _ in range(_QUICK_SWEEPS):
            if not _improve(system, size, error):
                break
    return FAILED


def _improve(system: System, size: int, error: float) -> bool:
    changed, values = False, system.value
    for row in range(size):
        if system.chooses[row]:
            best = _best(system, row, values)
            taken = _worth(system, row, _taken(system, row), values)
            if _beats(system, _worth(system, row, best, values), taken, error):
                _take(system, row, best)
                changed = True
        values[row] = weighted_sum(system, row, values)
    return changed


def _is_clearly_best(system: System, size: int, error: float) -> bool:
    """Whether no error in the values could make another option the better one."""
    for row in range(size):
        if system.chooses[row]:
            taken = _taken(system, row)
            worth = _worth(system, row, taken, system.value)
            for option in range(system.starts[row], system.starts[row + 1] + 1):
                other = _worth(system, row, option, system.value)
                if not (
                    _is_same(system, row, option, taken) or _beats(system, worth, other, error)
                ):
                    return False
    return True


def _lead_out(system: System, size: int) -> None:
    """Change the options taken, as few as it easily can, so that every run leaves."""
    gets_out, left, may_change, turn = system.spare, size, False, 0
    for row in range(size):
        gets_out[row] = 0.0
    while left:
        before, turn = left, turn + 1
        for at in range(size):
            row = at if turn % 2 else size - 1 - at
            if gets_out[row]:
                continue
            gets_out[row] = system.leaves[row] > 0
            is_free = may_change and system.chooses[row]
            for entry in range(system.starts[row], system.starts[row + 1]):
                if gets_out[system.columns[entry]] and (is_free or system.weights[entry] > 0):
                    gets_out[row] = 1.0
                    if is_free:
                        _take(system, row, entry)
            if is_free and not gets_out[row] and 0 <= system.way_out[row] < FAILED:
                gets_out[row] = 1.0
                _take(system, row, system.starts[row + 1])
            left -= gets_out[row] > 0
        if left == before and may_change:
            return
        may_change = may_change or left == before


# An option of a row is one of its entries or, as the position after them, its way out.


def _worth(system: System, row: int, option: int, values: Floats) -> float:
    is_way_out = option == system.starts[row + 1]
    return system.way_out[row] if is_way_out else values[system.columns[option]]  # type: ignore[no-any-return]


def _best(system: System, row: int, values: Floats) -> int:
    best, worth = system.starts[row + 1], system.way_out[row]
    for option in range(system.starts[row], system.starts[row + 1]):
        if _beats(system, values[system.columns[option]], worth, 0.0):
            best, worth = option, values[system.columns[option]]
    return best  # type: ignore[no-any-return]


def _taken(system: System, row: int) -> int:
    option = system.starts[row]
    while option < system.starts[row + 1] and system.weights[option] == 0:
        option += 1
    return option  # type: ignore[no-any-return]


def _take(system: System, row: int, option: int) -> None:
    for entry in range(system.starts[row], system.starts[row + 1]):
        system.weights[entry] = entry == option
    leaves = option == system.starts[row + 1]
    system.leaves[row] = leaves
    system.constant[row] = system.reward[row] + (system.way_out[row] if leaves else 0.0)


def _is_same(system: System, row: int, option: int, other: int) -> bool:
    are_entries = max(option, other) < system.starts[row + 1]
    return option == other or (are_entries and system.columns[option] == system.columns[other])


def _beats(system: System, value: float, other: float, error: float) -> bool:
    if system.maximise:
        return value > other * (1 + 4 * error)
    return value * (1 + 4 * error) < other
