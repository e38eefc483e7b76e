"""Which method solves a linear system: each in turn, with more and more patience."""

from typing import NamedTuple

import numpy as np

from lisac.native.kernels import Longs
from lisac.solve.equations.elimination import Factors, factorise, substitute
from lisac.solve.equations.extrapolation import extrapolate
from lisac.solve.equations.krylov import bicgstab
from lisac.solve.equations.system import Linear, System

_ELIMINATION, _EXTRAPOLATION, _KRYLOV, _METHODS = range(4)
_FIRST_EFFORT, _ROUNDS = 16, 6
_TURN, _IS_FACTORISED = range(2)


class Portfolio(NamedTuple):
    linear: Linear
    factors: Factors
    state: Longs
    """Whose turn it is, and whether the factors are those of the system's present weights."""

    @staticmethod
    def with_room(rows: int, factor_entries: int) -> "Portfolio":
        factors = Factors.with_room(rows, factor_entries)
        return Portfolio(Linear.with_room(rows), factors, np.zeros(2, np.int64))


def begin(system: System, size: int, portfolio: Portfolio) -> bool:
    """Start on a new system. Returns whether it was cheap to factorise."""
    is_factorised = factorise(system, size, portfolio.factors, _FIRST_EFFORT)
    portfolio.state[_IS_FACTORISED] = is_factorised
    portfolio.state[_TURN] = _ELIMINATION if is_factorised else _EXTRAPOLATION
    return is_factorised


def weights_changed(portfolio: Portfolio) -> None:
    portfolio.state[_IS_FACTORISED] = False


def next_method(portfolio: Portfolio) -> None:
    portfolio.state[_TURN] += 1


def has_factors(portfolio: Portfolio) -> bool:
    return bool(portfolio.state[_IS_FACTORISED])


def solve_linear(system: System, size: int, portfolio: Portfolio) -> bool:
    """A method keeps its turn for as long as it succeeds."""
    linear, state = portfolio.linear, portfolio.state
    while state[_TURN] < _METHODS * _ROUNDS and not system.cancelled[0]:
        method, effort = state[_TURN] % _METHODS, _FIRST_EFFORT << 3 * (state[_TURN] // _METHODS)
        if method == _EXTRAPOLATION:
            is_solved = extrapolate(system, size, linear, effort)
        elif method == _KRYLOV:
            is_solved = bicgstab(system, size, linear, 32 * effort)
        else:
            is_solved = has_factors(portfolio) or factorise(system, size, portfolio.factors, effort)
            state[_IS_FACTORISED], linear.shift[0] = is_solved, 0.0
            if is_solved:
                for row in range(size):
                    linear.step[row] = linear.source[row]
                substitute(portfolio.factors, size, linear.step, 0, 0.0)
        if is_solved:
            return True
        next_method(portfolio)
    return False
