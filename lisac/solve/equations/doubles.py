"""Solves the components in order, in doubles. Only `certificate` and `bound_chain` write bounds."""

from typing import NamedTuple

import numpy as np

from lisac.native.graph import TINY, UNIT, degree
from lisac.native.kernels import Bytes, kernel
from lisac.native.work import Work
from lisac.solve.certificate import LOWER, UPPER, Members, Proof, certify, enclose
from lisac.solve.components import Order, foresee
from lisac.solve.equations.elimination import bound_chain
from lisac.solve.equations.policies import iterate_values, make_proper
from lisac.solve.equations.portfolio import Portfolio, begin, has_factors
from lisac.solve.equations.problem import Equations
from lisac.solve.equations.refinement import Proposal, clear, propose
from lisac.solve.equations.system import System, write_row
from lisac.solve.values import UnsolvedError, Values

_NARROWEST = (5e-4, 5e-7)
"""Of the whole width, what any component may take. Few paths cross enough of them for the first to
be too much."""
_NARROWEST_IF_CHEAP = 1e-12
_WIDEST = 5e-7
_SLICE = 2**20


class _Task(NamedTuple):
    proof: Proof
    components: Order
    unknown: Bytes
    members: Members
    system: System
    portfolio: Portfolio
    proposal: Proposal


def solve_in_doubles(equations: Equations, work: Work, width: float) -> Values:
    """The components share the relative `width` between the bounds, by their sizes."""
    if equations.rewards and equations.rewards.underflows:
        raise UnsolvedError
    order, task = equations.order, _task(equations, work)
    count, share = len(order.ends) - 1, width / len(order.nodes)
    values = Values(task.proof.low, task.proof.high)
    for narrowest in _NARROWEST:
        done = 0
        while done < count:
            work.report(f"solving: {order.ends[done] / len(order.nodes):.0%}")
            end = min(count, int(np.searchsorted(order.ends, order.ends[done] + _SLICE)))
            done = _solve_components(task, done, end, share, narrowest * width)
            if done < end:
                work.report("solving")
                raise UnsolvedError
        if values.are_precise(equations.roots):
            break
    np.minimum(values.high, equations.ceiling, out=values.high)
    return values


def _task(equations: Equations, work: Work) -> _Task:
    graph, rewards, maximise = equations.graph, equations.rewards, equations.maximise
    low, high = equations.known(float)
    earned = (rewards.amounts, True, rewards.error) if rewards else (np.empty(0), False, 0.0)
    rows = int(np.diff(equations.order.ends).max())
    entries = min(len(graph.targets), rows * int(np.diff(graph.offsets).max()))
    return _Task(
        Proof(graph, *earned, maximise, UNIT, TINY, low, high),
        equations.order,
        equations.unknown.view(np.uint8),
        Members(np.empty(rows, np.int32), np.zeros(graph.nodes, np.int32)),
        System.with_room(rows, entries, maximise, work.cancelled),
        Portfolio.with_room(rows, min(rows * rows, 2 * min(64 * entries, max(entries, 2**24)))),
        Proposal.with_room(rows),
    )


@kernel
def _solve_components(task: _Task, first: int, end: int, share: float, narrowest: float) -> int:
    """Returns the first component that it did not solve."""
    nodes, ends, members = task.components.nodes, task.components.ends, task.members
    for component in range(first, end):
        size = 0
        for at in range(ends[component], ends[component + 1]):
            foresee(task.proof.graph, nodes, at, ends[end])
            if task.unknown[nodes[at]]:
                members.nodes[size] = nodes[at]
                size += 1
        if size == 1 and not enclose(task.proof, members.nodes[0]):
            return component
        if size > 1:
            for row in range(size):
                members.positions[members.nodes[row]] = row + 1
            if not _solve_component(task, size, max(share * size, narrowest)):
                return component
            for row in range(size):
                members.positions[members.nodes[row]] = 0
    return end


def _solve_component(task: _Task, size: int, width: float) -> bool:
    proof, members, system = task.proof, task.members, task.system
    portfolio, proposal = task.portfolio, task.proposal
    is_chain, most_edges = True, 0
    for row in range(size):
        write_row(system, row, proof, members)
        is_chain &= not system.chooses[row]
        most_edges = max(most_edges, degree(proof.graph, members.nodes[row]))
    if not is_chain:
        clear(proposal.lower, size)
        iterate_values(system, size, proposal.lower, width / 1024)
        make_proper(system, size)
    rounding = 16 * ((4 * most_edges + 8) * proof.unit + proof.reward_error)
    if begin(system, size, portfolio):
        if is_chain and bound_chain(proof, members, size, system, portfolio.factors, width):
            return True
        width = min(width, max(_NARROWEST_IF_CHEAP, 4 * size * rounding))
    if is_chain:
        clear(proposal.lower, size)
    if (
        propose(system, size, portfolio, proposal, rounding, width)
        and certify(proof, members, size, proposal.lower, LOWER)
        and certify(proof, members, size, proposal.upper, UPPER)
    ):
        return True
    return (
        is_chain
        and has_factors(portfolio)
        and bound_chain(proof, members, size, system, portfolio.factors, _WIDEST)
    )
