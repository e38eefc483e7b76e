"""Which method solves a linear system: each in turn, with more and more patience."""

from typing import NamedTuple

import numpy as np

from lisac.native.kernels import Longs
from lisac.solve.equations.elimination import Factors, factorise, substitute
from lisac.solve.equations.extrapolation import extrapolate
from lisac.solve.equations.krylov import bicgstab
from lisac.solve.equations.system import Linear, System

_ELIMINATION, _EXTRAPOLATION, _KRYLOV, _METHODS = range(4)
_EFFORTS = (16, 128, 8192, 2**22)
"""For each round: of elimination, in operations an entry."""
_PATIENCES = (16, 128, 1024, 8192)
"""For each round: the sweeps in which an iteration must gain a digit."""
_TURN, _LAST_TURN, _IS_FACTORISED = range(3)


class Portfolio(NamedTuple):
    linear: Linear
    factors: Factors
    state: Longs
    """Whose turn it is, which is the last, and whether the factors fit the present weights."""

    @staticmethod
    def with_room(rows: int, factor_entries: int) -> "Portfolio":
        factors = Factors.with_room(rows, factor_entries)
        return Portfolio(Linear.with_room(rows), factors, np.zeros(3, np.int64))


def begin(system: System, size: int, portfolio: Portfolio) -> bool:
    """Start on a new system. Returns whether it was cheap to factorise."""
    portfolio.state[_TURN], portfolio.state[_IS_FACTORISED] = _ELIMINATION, False
    if not _factorise(system, size, portfolio):
        next_method(portfolio)
    return has_factors(portfolio)


def weights_changed(portfolio: Portfolio) -> None:
    portfolio.state[_IS_FACTORISED] = False


def next_method(portfolio: Portfolio) -> None:
    portfolio.state[_TURN] += 1


def has_factors(portfolio: Portfolio) -> bool:
    return bool(portfolio.state[_IS_FACTORISED])


def solve_linear(system: System, size: int, portfolio: Portfolio) -> bool:
    """A method keeps its turn for as long as it succeeds."""
    linear, state = portfolio.linear, portfolio.state
    while state[_TURN] <= state[_LAST_TURN] and not system.cancelled[0]:
        method, patience = state[_TURN] % _METHODS, _PATIENCES[state[_TURN] // _METHODS]
        if method == _EXTRAPOLATION:
            is_solved = extrapolate(system, size, linear, patience)
        elif method == _KRYLOV:
            is_solved = bicgstab(system, size, linear, 32 * patience)
        else:
            is_solved = has_factors(portfolio) or _factorise(system, size, portfolio)
            if is_solved:
                linear.shift[0] = 0.0
                for row in range(size):
                    linear.step[row] = linear.source[row]
                substitute(portfolio.factors, size, linear.step, 0, 0.0)
        if is_solved:
            return True
        next_method(portfolio)
    return False


def _factorise(system: System, size: int, portfolio: Portfolio) -> bool:
    state = portfolio.state
    effort = _EFFORTS[state[_TURN] // _METHODS]
    state[_IS_FACTORISED] = factorise(system, size, portfolio.factors, effort)
    # Where factors are not enough, doubles are too narrow. Only extrapolation's shift can help.
    state[_LAST_TURN] = state[_TURN] + 1 if has_factors(portfolio) else _METHODS * len(_EFFORTS) - 1
    return has_factors(portfolio)
