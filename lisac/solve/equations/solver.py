"""Solves the components in order, and carries their errors along."""

from typing import NamedTuple

import numpy as np

from lisac.native.graph import Graph, degree, is_choice
from lisac.native.kernels import Floats, Longs, kernel
from lisac.native.work import Work
from lisac.solve.components import Components
from lisac.solve.equations.elimination import Triangle
from lisac.solve.equations.methods import solve_chain, solve_choices
from lisac.solve.equations.system import FAILED, System

_BUDGET = 2e-7
"""The components share this error, by their sizes."""
_TIGHTEST = (1e-10, 1e-13)
"""Few paths cross enough components for the first to be too loose."""
_TOLERATED = 8e-7
_SLICE = 2**20


class UnsolvedError(Exception):
    """Floating point cannot give the value to the precision promised."""


class _Problem(NamedTuple):
    graph: Graph
    components: Components
    rewards: Floats
    has_rewards: int
    known: Floats
    """For each node its value, then its relative error or, while it is solved, -1 - its row."""


def solve(
    graph: Graph,
    components: Components,
    values: Floats,
    rewards: Floats | None,
    maximise: bool,
    roots: Longs,
    work: Work,
) -> float:
    """Fill in the values of the components' nodes, and return the relative error at the roots.

    No choices may keep a run among those nodes for ever, unless that earns without limit
    and the least value is sought.
    """
    count = len(components.ends) - 1
    rows = int(np.diff(components.ends).max())
    entries = min(len(graph.targets), rows * int(np.diff(graph.offsets).max()))
    system = System.with_room(rows, entries, maximise, work.cancelled)
    triangle = Triangle.with_room(rows, min(rows * rows, 64 * entries, max(entries, 2**24)))
    known = np.zeros((graph.nodes, 2))
    known[:, 0] = values
    earned = np.empty(0) if rewards is None else rewards
    problem = _Problem(graph, components, earned, rewards is not None, known)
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
        if (error := float(known[roots, 1].max())) <= _TOLERATED:
            values[:] = known[:, 0]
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
    nodes, ends, known = problem.components.nodes, problem.components.ends, problem.known
    for component in range(first, end):
        start, size = ends[component], ends[component + 1] - ends[component]
        for row in range(size):
            known[2 * nodes[start + row] + 1] = -1 - row
        inherited, has_choices = 0.0, False
        for row in range(size):
            inherited = max(inherited, _write_row(problem, system, row, nodes[start + row]))
            has_choices |= system.chooses[row] != 0
        error, precision = 0.0, max(share * size, tightest)
        if size == 1:
            alone = system.reward[0] + system.way_out[0] if has_choices else system.constant[0]
            system.value[0] = alone
        elif has_choices:
            error = solve_choices(system, size, triangle, precision)
        else:
            error = solve_chain(system, size, triangle, precision)
        if error == FAILED:
            return component
        for row in range(size):
            known[2 * nodes[start + row]] = system.value[row]
            known[2 * nodes[start + row] + 1] = inherited + error
    return end


def _write_row(problem: _Problem, system: System, row: int, node: int) -> float:
    """Write a node's equation, less its loops to itself. Returns the worst error that it reads."""
    graph, known = problem.graph, problem.known
    reward = problem.rewards[node] if problem.has_rewards else 0.0
    constant, leaves, moves_on, loops, error = reward, 0.0, 0.0, False, 0.0
    way_out = -np.inf if system.maximise else np.inf
    entry, edge, offset = system.starts[row], graph.first[node], graph.offsets[graph.pattern[node]]
    for option in range(degree(graph, node)):
        target, weight = graph.targets[edge + option], graph.weights[offset + option]
        value, mark = known[2 * target], known[2 * target + 1]
        if target == node:
            loops = True
            continue
        moves_on += weight
        if mark < 0:
            system.columns[entry], system.weights[entry] = -1 - int(mark), weight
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
