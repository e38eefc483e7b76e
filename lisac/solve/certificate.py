"""The checker that stands between the numerical methods and every bound that they propose.

A certificate gives each node of a set a candidate number. It proves upper bounds if one Bellman
backup lowers every candidate, and lower bounds if it raises every one (Chatterjee, Quatmann,
Schäffeler, Weininger, Winkler and Zilken, "Fixed Point Certificates for Reachability and Expected
Rewards in MDPs", TACAS 2025). Ours differ from theirs in two ways.

- The inequalities are strict. A strategy that stayed in the set for ever without earning would
  keep the candidates' long-run average the same, so strictness rules it out, and no ranking
  function is needed.
- The exact weights of a node sum to 1, so the backup less the candidate is the reward plus the
  weighted *differences* to the successors. Those stay accurate where a run leaves the set so rarely
  that its values agree to more digits than a double has.

Nothing here trusts a method, or the order in which nodes come: a node that is not yet solved has
the bounds 0 and infinity. Every comparison fails on NaN. The code has no floating-point constants,
so it runs as a kernel on doubles and as plain Python on decimals.
"""

from math import inf
from typing import NamedTuple

from lisac.native.graph import Graph, degree, is_choice
from lisac.native.kernels import Floats, Words

LOWER, UPPER = -1, 1


class Proof(NamedTuple):
    """The Bellman equations, and the bounds that have been proved for each node."""

    graph: Graph
    """The weights of a node with d edges were rounded at most 2d times."""
    rewards: Floats
    has_rewards: int
    reward_error: float
    """Relative."""
    maximise: int
    unit: float
    """The relative error of one rounding."""
    tiny: float
    """More than all that underflow can do to one node's weights and products."""
    low: Floats
    high: Floats


class Members(NamedTuple):
    """The set of nodes that a certificate is about."""

    nodes: Words
    positions: Words
    """For each node of the graph, 1 more than its position in `nodes`, or 0."""


class Candidates(NamedTuple):
    """The candidate at position i is the exact sum `base[0] + coarse[i] + fine[i]`."""

    base: Floats
    coarse: Floats
    fine: Floats


def certify(proof: Proof, members: Members, size: int, candidates: Candidates, side: int) -> bool:
    """Check the first `size` members' candidates and, if they hold, record them as bounds."""
    graph = proof.graph
    needs_every_option = (side == UPPER) == (proof.maximise != 0)
    for at in range(size):
        node = members.nodes[at]
        edges = degree(graph, node)
        if is_choice(graph, node):
            passed = 0
            for edge in range(edges):
                passed += _moves_inward(proof, members, size, candidates, side, at, edge, edge + 1)
            holds = passed > 0 and (passed == edges or not needs_every_option)
        else:
            holds = _moves_inward(proof, members, size, candidates, side, at, 0, edges)
        if not holds:
            return False
    for at in range(size):
        base, coarse, fine = candidates.base[0], candidates.coarse[at], candidates.fine[at]
        error = 8 * proof.unit * (abs(base) + abs(coarse) + abs(fine)) + proof.tiny
        if not error < inf:
            return False
        if side == UPPER:
            proof.high[members.nodes[at]] = base + coarse + fine + error
        else:
            proof.low[members.nodes[at]] = max(base + coarse + fine - error, 0)
    return True


def _moves_inward(
    proof: Proof,
    members: Members,
    size: int,
    candidates: Candidates,
    side: int,
    at: int,
    first: int,
    end: int,
) -> bool:
    """Whether a backup over these edges surely lowers an upper candidate, or raises a lower one."""
    graph, node = proof.graph, members.nodes[at]
    coarse, fine = candidates.coarse[at], candidates.fine[at]
    reward = proof.rewards[node] if proof.has_rewards else 0
    change, weighted_size, plain_size = reward, reward, 1
    for edge in range(first, end):
        target = graph.targets[graph.first[node] + edge]
        weight = graph.weights[graph.offsets[graph.pattern[node]] + edge]
        position = members.positions[target] - 1
        if 0 <= position < size and members.nodes[position] == target:
            major, minor = candidates.coarse[position] - coarse, candidates.fine[position] - fine
            magnitude = abs(major) + abs(minor)
        else:
            bound = proof.high[target] if side == UPPER else proof.low[target]
            if bound == inf:
                return side == LOWER
            above_base = bound - candidates.base[0]
            major, minor = above_base - coarse, -fine
            magnitude = abs(above_base) + abs(major) + abs(minor)
        change += weight * (major + minor)
        weighted_size += weight * magnitude
        plain_size += magnitude
    error = _rounding(proof, end - first) * weighted_size + proof.reward_error * reward
    return bool(side * change + error + proof.tiny * plain_size < 0)


def enclose(proof: Proof, node: int) -> bool:
    """Bound a node by its successors' bounds, in interval arithmetic. It may loop to itself."""
    graph = proof.graph
    reward = proof.rewards[node] if proof.has_rewards else 0
    first, edges = graph.first[node], degree(graph, node)
    rounding, plain_size = _rounding(proof, edges), 1
    if is_choice(graph, node):
        low = high = -inf if proof.maximise else inf
        for edge in range(first, first + edges):
            target = graph.targets[edge]
            if proof.maximise:
                low, high = max(low, proof.low[target]), max(high, proof.high[target])
            elif target != node or reward == 0:  # Paying to stay is never the least.
                low, high = min(low, proof.low[target]), min(high, proof.high[target])
        least_onward: float = 1
        most_onward: float = 1
    else:
        low = high = onward = 0
        for edge in range(edges):
            target = graph.targets[first + edge]
            if target != node:
                weight = graph.weights[graph.offsets[graph.pattern[node]] + edge]
                low += weight * proof.low[target]
                high += weight * proof.high[target]
                plain_size += proof.high[target]
                onward += weight
        least_onward = onward * (1 - rounding) - proof.tiny
        most_onward = onward * (1 + rounding) + proof.tiny
    tiny = proof.tiny * plain_size
    low = ((low + reward * (1 - proof.reward_error)) * (1 - rounding) - tiny) / most_onward
    high = ((high + reward * (1 + proof.reward_error)) * (1 + rounding) + tiny) / least_onward
    if not (least_onward > 0 and 0 < high < inf):
        return False
    proof.low[node], proof.high[node] = max(low, 0), high
    return True


def _rounding(proof: Proof, edges: int) -> float:
    """The relative error of a weighted sum: 2 roundings an edge in the weights, 1 in the sum, and
    to spare for the few operations around it and for the errors of errors."""
    return (3 * edges + edges // 64 + 8) * proof.unit
