"""Proposes the certificates of a component. Nothing here needs to be trusted.

A certificate must hold with room for rounding in every row. So the upper one is the solution of the
equations in which every row earns a little *slack*, and the lower one of those in which it pays as
much. Tied choices are no special case: the slack decides between them.

Each is found by policy iteration and iterative refinement. Values are kept as two doubles and a
common base, and residuals are taken from their differences. The linear methods only solve for
corrections, in plain doubles.
"""

from typing import NamedTuple

import numpy as np

from lisac.solve.certificate import LOWER, UPPER, Candidates
from lisac.solve.equations.policies import advantage, best_option, make_proper, take
from lisac.solve.equations.portfolio import Portfolio, next_method, solve_linear, weights_changed
from lisac.solve.equations.system import System, outside

FAILED = np.inf

_FIRST_SLACK = 2.0**-10
"""Of the width wanted. It suits a component that a run leaves within some hundreds of rows."""
_WIDEST = 5e-7
_RESOLUTION = 2.0**-98
"""A multiple of what two doubles can tell apart."""
_LEAST_SLACK, _NEGLIGIBLE = 2.0**-930, 2.0**-830
_CORRECTED, _TOLERATED = 0.125, 0.6
"""Residuals, as parts of the slack. Correcting a smaller one would only stir up ties."""
_HUGE = 1e150
_ATTEMPTS, _MOST_STEPS, _MOST_STALLS, _RELAXATIONS = 8, 1000, 3, 48


class Proposal(NamedTuple):
    lower: Candidates
    upper: Candidates

    @staticmethod
    def with_room(rows: int) -> "Proposal":
        return Proposal(*(Candidates(np.zeros(1), *np.empty((2, rows))) for _ in range(2)))


class _Goal(NamedTuple):
    side: int
    """Which bounds to read for what is outside."""
    sign: float
    """Whether each row earns its slack (1), pays it (-1) or neither (0)."""
    of_value: float
    """The slack is this much of the row's value, which gives the methods room to be inexact,"""
    of_terms: float
    """and this much of the terms of its residual, which gives the checker room to round."""


def clear(values: Candidates, size: int) -> None:
    values.base[0] = 0.0
    for row in range(size):
        values.coarse[row] = values.fine[row] = 0.0


def propose(
    system: System,
    size: int,
    portfolio: Portfolio,
    proposal: Proposal,
    rounding: float,
    width: float,
) -> bool:
    """From a guess in `proposal.lower`, find bounds about `width` apart, relative.

    The slack adds up over a run's stay in the component. How long that is shows only in the result,
    so the slack is made smaller until the bounds are close.
    """
    lower, upper = proposal
    slack = last_slack = _FIRST_SLACK * width
    inherited, last_gap = _inherited_gap(system, size), np.inf
    for _ in range(_ATTEMPTS):
        unbiased = _Goal(UPPER, 0.0, slack, rounding)
        if _refine(system, size, portfolio, lower, unbiased, upper, np.inf) == FAILED:
            return False
        value = abs(lower.base[0] + lower.coarse[0])
        if value > _HUGE:
            slack = min(slack, width / value)  # Or adding it up would overflow.
        _copy(lower, upper, size)
        gap = _refine(
            system, size, portfolio, upper, _Goal(UPPER, 1.0, slack, rounding), lower, width
        )
        if gap <= width:
            _move_away(lower, upper, size)
            paying, allowed = _Goal(LOWER, -1.0, slack, rounding), inherited + 2 * width
            gap = _refine(system, size, portfolio, lower, paying, upper, allowed)
            if gap <= allowed:
                return True
            gap -= inherited
            _copy(upper, lower, size)
        if gap == FAILED:
            return False
        if not last_gap < 2 * gap < 4 * last_gap:
            slack, last_slack, last_gap = slack * min(0.25, width / (4 * gap)), slack, gap
        elif gap <= _WIDEST:  # Less slack did not help, so the room for rounding makes this gap.
            slack, width = last_slack, 2 * max(gap, last_gap)
        else:
            return False
    return False


def _refine(
    system: System,
    size: int,
    portfolio: Portfolio,
    values: Candidates,
    goal: _Goal,
    other: Candidates,
    allowed: float,
) -> float:
    """Bring the values to the goal, and return their relative gap to the `other` ones.

    It stops early if that is more than `allowed`.
    """
    last_worst, stalls = np.inf, 0
    for _ in range(_MOST_STEPS):
        worst = _set_up_correction(system, size, portfolio, values, goal)
        if worst == 0:
            if not _improve_policy(system, size, values, goal):
                return _gap(values, other, size) if goal.sign else 0.0
            weights_changed(portfolio)
            last_worst, stalls = np.inf, 0
            continue
        if not 4 * worst < last_worst:
            stalls += 1
            if stalls % _MOST_STALLS == 0:
                next_method(portfolio)
        if not (worst < np.inf and solve_linear(system, size, portfolio)):
            return FAILED
        values.base[0] += portfolio.linear.shift[0]
        for row in range(size):
            _add(values, row, portfolio.linear.step[row])
        last_worst = worst
        if goal.sign and _gap(values, other, size) > allowed:
            return _gap(values, other, size)
    return FAILED


def _set_up_correction(
    system: System, size: int, portfolio: Portfolio, values: Candidates, goal: _Goal
) -> float:
    """Returns the largest residual that leaves its row too little slack, or 0."""
    linear, worst = portfolio.linear, 0.0
    for row in range(size):
        residual, slack = _residual(system, row, values, goal)
        linear.source[row] = residual if abs(residual) > _CORRECTED * slack else 0.0
        linear.tolerance[row] = _slack_for_methods(values, row, goal) / 4
        if not abs(residual) < np.inf:
            return FAILED
        if abs(residual) > _TOLERATED * slack:
            worst = max(worst, abs(residual))
    return worst


def _residual(system: System, row: int, values: Candidates, goal: _Goal) -> tuple[float, float]:
    """What a backup under the present policy would add to the row's value, and the row's slack."""
    coarse, fine = values.coarse[row], values.fine[row]
    exits = system.leaves[row] * (abs(values.base[0]) + abs(coarse))
    if system.chooses[row]:
        change = advantage(system, row, system.taken[row], values, goal.side)
        change, terms = system.reward[row] + change, system.reward[row] + abs(change) + exits
    else:
        terms = outside(system, row, goal.side) + exits
        change = outside(system, row, goal.side) - system.leaves[row] * (values.base[0] + coarse)
        entry, end = system.starts[row], system.starts[row + 1]
        while entry < end:
            column = system.columns[entry]
            difference = (values.coarse[column] - coarse) + (values.fine[column] - fine)
            change += system.weights[entry] * difference
            terms += system.weights[entry] * abs(difference)
            entry += 1
    slack = _slack_for_methods(values, row, goal) + goal.of_terms * (terms + abs(fine))
    return change + goal.sign * slack, slack


def _slack_for_methods(values: Candidates, row: int, goal: _Goal) -> float:
    coarse = values.coarse[row]
    slack = goal.of_value * abs(values.base[0] + coarse) + _RESOLUTION * abs(coarse)
    return float(slack + _LEAST_SLACK)


def _improve_policy(system: System, size: int, values: Candidates, goal: _Goal) -> bool:
    """Returns whether it changed. Gauss-Seidel sweeps carry each gain on to further choices."""
    if not _switch(system, size, values, goal, False):
        return False
    for _ in range(_RELAXATIONS):
        if system.cancelled[0] or not _switch(system, size, values, goal, True):
            break
    if not system.maximise:  # Only there can loops that earn be left in the graph.
        make_proper(system, size)
    return True


def _switch(system: System, size: int, values: Candidates, goal: _Goal, relax: bool) -> bool:
    sign, changed = 1.0 if system.maximise else -1.0, False
    for row in range(size):
        if system.chooses[row]:
            best = best_option(system, row, values, goal.side)
            gain = advantage(system, row, best, values, goal.side)
            gain -= advantage(system, row, system.taken[row], values, goal.side)
            if sign * gain > _slack_for_methods(values, row, goal) / 4:
                take(system, row, best)
                changed = True
        if relax:
            residual, slack = _residual(system, row, values, goal)
            if abs(residual) > _CORRECTED * slack:
                _add(values, row, residual)
    return changed


def _add(values: Candidates, row: int, step: float) -> None:
    """Knuth's two-sum keeps what rounding drops from the coarse part in the fine one."""
    coarse = values.coarse[row]
    total = coarse + step
    kept = total - coarse
    fine = values.fine[row] + ((coarse - (total - kept)) + (step - kept))
    values.coarse[row] = total + fine
    values.fine[row] = fine - (values.coarse[row] - total)


def _copy(values: Candidates, into: Candidates, size: int) -> None:
    into.base[0] = values.base[0]
    for row in range(size):
        into.coarse[row], into.fine[row] = values.coarse[row], values.fine[row]


def _move_away(values: Candidates, other: Candidates, size: int) -> None:
    """Double the distance from the other values."""
    values.base[0] += values.base[0] - other.base[0]
    for row in range(size):
        fine = values.fine[row] - other.fine[row]
        _add(values, row, values.coarse[row] - other.coarse[row])
        _add(values, row, fine)


def _gap(values: Candidates, other: Candidates, size: int) -> float:
    widest = 0.0
    for row in range(size):
        difference = (values.base[0] - other.base[0]) + (values.coarse[row] - other.coarse[row])
        reference = abs(other.base[0] + other.coarse[row]) + _NEGLIGIBLE
        widest = max(widest, abs(difference) / reference)
    return widest


def _inherited_gap(system: System, size: int) -> float:
    """The widest relative gap between the bounds of what is outside."""
    widest = 0.0
    for row in range(size):
        low, high = outside(system, row, LOWER), outside(system, row, UPPER)
        if 0 < high < np.inf:
            widest = max(widest, (high - low) / (high + _NEGLIGIBLE))
    return widest
