"""Solves the components in order, and carries their errors along."""

import math
from typing import NamedTuple

import numpy as np

from lisac.native.graph import Graph, degree, is_choice
from lisac.native.kernels import Bytes, Floats, Longs, Words, kernel
from lisac.native.work import Work
from lisac.solve.components import Order, foresee
from lisac.solve.equations.elimination import Triangle
from lisac.solve.equations.methods import solve_chain, solve_choices
from lisac.solve.equations.system import FAILED, System
from lisac.solve.reach import Mask

_BUDGET = 2e-7
"""The components share this error, by their sizes."""
_TIGHTEST = (1e-10, 1e-13)
"""Few paths cross enough components for the first to be too loose."""
_TOLERATED = 8e-7
_ERROR_UNIT, _GREATEST_MARK = 1e-15, 2**31 - 1
"""Errors are rounded up to 32 bits, whose greatest value is more than is tolerated."""
_SLICE = 2**20


class UnsolvedError(Exception):
    """Floating point cannot give the value to the precision promised."""


class _Problem(NamedTuple):
    graph: Graph
    components: Order
    unknown: Bytes
    rewards: Floats
    has_rewards: int
    values: Floats
    marks: Words
    """For each node its relative error in units of `_ERROR_UNIT` or, while solved, -1 - its row."""
    members: Words
    """For each row, its node."""


def solve(
    graph: Graph,
    components: Order,
    unknown: Mask,
    values: Floats,
    rewards: Floats | None,
    maximise: bool,
    roots: Longs,
    work: Work,
) -> float:
    """Fill in the components' `unknown` values, and return the relative error at the roots.

    No choices may keep a run among those nodes for ever, unless that earns without limit
    and the least value is sought.
    """
    count = len(components.ends) - 1
    rows = int(np.diff(components.ends).max())
    entries = min(len(graph.targets), rows * int(np.diff(graph.offsets).max()))
    system = System.with_room(rows, entries, maximise, work.cancelled)
    triangle = Triangle.with_room(rows, min(rows * rows, 64 * entries, max(entries, 2**24)))
    earned = (np.empty(0), False) if rewards is None else (rewards, True)
    marks, members = np.zeros(graph.nodes, np.int32), np.empty(rows, np.int32)
    problem = _Problem(graph, components, unknown.view(np.uint8), *earned, values, marks, members)
    for tightest in _TIGHTEST:
        done = 0
        while done < count:
            work.report(f"solving: {components.ends[done] / len(components.nodes):.0%}")
            end = min(count, int(np.searchsorted(components.ends, components.ends[done] + _SLICE)))
            share = _BUDGET / len(components.nodes)
            done = _solve_components(problem, system, triangle, done, end, share, tightest)
            if done < end:
                work.report("solving")
                raise UnsolvedError
        if (error := int(marks[roots].max()) * _ERROR_UNIT) <= _TOLERATED:
            return error
    raise UnsolvedError


@kernel
def _solve_components(
    problem: _Problem,
    system: System,
    triangle: Triangle,
    first: int,
    end: int,
    share: float,
    tightest: float,
) -> int:
    """Returns the first component that it did not solve."""
    nodes, ends, members = problem.components.nodes, problem.components.ends, problem.members
    for component in range(first, end):
        size = 0
        for at in range(ends[component], ends[component + 1]):
            foresee(problem.graph, nodes, at, ends[end])
            if problem.unknown[nodes[at]]:
                members[size] = nodes[at]
                size += 1
        for row in range(size if size > 1 else 0):
            problem.marks[members[row]] = -1 - row
        inherited, has_choices = 0, False
        for row in range(size):
            inherited = max(inherited, _write_row(problem, system, row, members[row]))
            has_choices |= system.chooses[row] != 0
        error, precision = 0.0, max(share * size, tightest)
        if size <= 1:
            alone = system.reward[0] + system.way_out[0] if has_choices else system.constant[0]
            system.value[0] = alone
        elif has_choices:
            error = solve_choices(system, size, triangle, precision)
        else:
            error = solve_chain(system, size, triangle, precision, precision)
        if error == FAILED:
            return component
        mark = min(inherited + math.ceil(error / _ERROR_UNIT), _GREATEST_MARK)
        for row in range(size):
            problem.values[members[row]] = system.value[row]
            if problem.marks[members[row]] != mark:  # Memory that is never written costs nothing.
                problem.marks[members[row]] = mark
    return end


def _write_row(problem: _Problem, system: System, row: int, node: int) -> int:
    """Write a node's equation, less its loops to itself. Returns the worst error that it reads."""
    graph = problem.graph
    reward = problem.rewards[node] if problem.has_rewards else 0.0
    constant, leaves, moves_on, loops, error = reward, 0.0, 0.0, False, 0
    way_out = -np.inf if system.maximise else np.inf
    entry, edge, offset = system.starts[row], graph.first[node], graph.offsets[graph.pattern[node]]
    for option in range(degree(graph, node)):
        target, weight = graph.targets[edge + option], graph.weights[offset + option]
        value, mark = problem.values[target], problem.marks[target]
        if target == node:
            loops = True
            continue
        moves_on += weight
        if mark < 0:
            system.columns[entry], system.weights[entry] = -1 - mark, weight
            entry += 1
        else:
            constant, leaves, error = constant + weight * value, leaves + weight, max(error, mark)
            way_out = max(way_out, value) if system.maximise else min(way_out, value)
    system.starts[row + 1], system.chooses[row] = entry, is_choice(graph, node)
    if system.chooses[row]:
        system.reward[row], system.way_out[row] = reward, way_out
    elif loops:
        constant, leaves = constant / moves_on, leaves / moves_on
        for at in range(system.starts[row], entry):
            system.weights[at] /= moves_on
    system.constant[row], system.leaves[row] = constant, leaves
    return error
