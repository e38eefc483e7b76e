"""Bellman equations in decimals, behind the same checker as doubles, and in exact fractions."""

from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from lisac.native.work import Work
from lisac.solve.certificate import LOWER, UPPER, Candidates, Members, Proof, certify
from lisac.solve.equations.problem import Equations
from lisac.solve.values import UnsolvedError, Values, as_decimal
from lisac.solve.wide.numbers import Number, Patience, decimals
from lisac.solve.wide.policy_iteration import PolicyIteration

_FIRST_DIGITS = 60
_GUARD_DIGITS = 15
"""The slack of a certificate stays this far above the rounding."""
_WIDTH = Decimal("1e-20")


def solve_in_fractions(equations: Equations, work: Work) -> Values:
    patience = Patience(work, "solving in exact arithmetic")
    low, high = equations.known(object)
    for node, value in PolicyIteration(equations, Fraction, patience).solve({}, 0).items():
        low[node] = high[node] = value
    return Values(low, high)


def solve_in_decimals(equations: Equations, work: Work) -> Values:
    """A certificate needs a digit more for each factor of ten in how long a run can last."""
    patience, digits = Patience(work, "solving in long decimals"), _FIRST_DIGITS
    while True:
        with decimals(digits):
            method = PolicyIteration(equations, as_decimal, patience)
            slack = Decimal(1).scaleb(_GUARD_DIGITS - digits)
            values = method.solve({}, slack / 4)
            upper = method.solve({node: slack * it for node, it in values.items()}, slack / 4)
            width = max(upper[node] / it - 1 for node, it in values.items())
            if width < _WIDTH:
                with suppress(UnsolvedError):
                    lower = method.solve({n: -slack * it for n, it in values.items()}, slack / 4)
                    bounds = _certified(equations, method, lower, upper, digits, patience)
                    if all(upper[node] < lower[node] * (1 + 4 * _WIDTH) for node in values):
                        return bounds
        patience.require(0)
        digits += max(digits, width.adjusted() + _FIRST_DIGITS)


def _certified(
    equations: Equations,
    method: PolicyIteration,
    lower: dict[int, Number],
    upper: dict[int, Number],
    digits: int,
    patience: Patience,
) -> Values:
    graph, nodes, unit = equations.graph, method.nodes, Decimal(1).scaleb(1 - digits)
    low, high = equations.known(object)
    positions = np.zeros(graph.nodes, np.int32)
    positions[nodes] = np.arange(1, len(nodes) + 1)
    # The checker's types are those of its kernel. Here it runs as plain Python.
    numbers: Any = graph._replace(weights=method.weights), method.rewards, True, unit
    proof = Proof(*numbers, equations.maximise, unit, 0, low, high)  # type: ignore[call-arg]
    for side, values in ((LOWER, lower), (UPPER, upper)):
        patience.check()
        parts: Any = [0], [values[node] for node in nodes], [0] * len(nodes)
        members = Members(np.array(nodes), positions)
        if not certify(proof, members, len(nodes), Candidates(*parts), side):
            raise UnsolvedError
    high[nodes] = np.minimum(high[nodes], equations.ceiling)
    return Values(low, high)
