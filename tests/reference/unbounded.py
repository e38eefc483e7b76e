"""Unbounded probabilities and rewards, by graph analysis and policy iteration.

What the graph alone settles is an `int` or infinity. Other values have the type `number`.
"""

from collections import defaultdict
from fractions import Fraction
from math import inf
from typing import NamedTuple

from scipy.sparse import coo_array
from scipy.sparse.linalg import spsolve


class Choice(NamedTuple):
    reward: float | Fraction
    successors: dict


class Process:
    """The graph as a textbook MDP: a choice of plans is a node too, numbered after the states."""

    def __init__(self, graph, number, reward=None):
        self.number, self.states = number, len(graph.moves)
        between = {}

        def node(options):
            if len(options) == 1:
                return min(options)
            return between.setdefault(options, self.states + len(between))

        self.choices = [
            [
                Choice(
                    number(move.rewards.get(reward, 0)),
                    {node(options): number(p) for options, p in move.outcomes.items()},
                )
                for move in moves
            ]
            for moves in graph.moves
        ]
        self.choices += [
            [Choice(0, {state: number(1)}) for state in options] for options in between
        ]
        self.nodes = set(range(len(self.choices)))
        self.entering = defaultdict(list)
        for source, choices in enumerate(self.choices):
            for position, choice in enumerate(choices):
                for target in choice.successors:
                    self.entering[target].append((source, position))

    def until(self, hold, goal, optimum, complement=False):
        """The optimal probability of `hold U goal`, or 1 minus that without losing digits."""
        never, surely = self.settle(hold, goal, optimum)
        known = dict.fromkeys(never, int(complement)) | dict.fromkeys(surely, int(not complement))
        return self.optimise(known, opposite(optimum) if complement else optimum)

    def reward_until(self, goal, optimum):
        _, finite = self.settle(self.nodes, goal, opposite(optimum))
        return self.optimise(
            dict.fromkeys(self.nodes - finite, inf) | dict.fromkeys(goal, 0), optimum
        )

    def settle(self, hold, goal, optimum):
        """The nodes where the optimal probability of `hold U goal` is 0, and where it is 1."""
        through = (hold | set(range(self.states, len(self.choices)))) - goal
        if optimum is min:
            never = self.nodes - self.unavoidable(goal, through)
            return never, self.nodes - never - set(self.approach(never, through))
        surely = possible = goal | set(self.approach(goal, through))
        while (smaller := goal | set(self.approach(goal, through, within=surely))) != surely:
            surely = smaller
        return self.nodes - possible, surely

    def approach(self, targets, through, within=None):
        """For each node that has one, a choice that can lead nearer and cannot leave `within`."""
        policy, queue = {}, list(targets)
        for target in queue:
            for source, position in self.entering[target]:
                choice = self.choices[source][position]
                is_new = source in through and source not in policy and source not in targets
                if is_new and (within is None or within.issuperset(choice.successors)):
                    policy[source] = choice
                    queue.append(source)
        return policy

    def unavoidable(self, targets, through):
        """The nodes from which every policy can reach a target."""
        found, queue, leading = set(targets), list(targets), defaultdict(set)
        for target in queue:
            for source, position in self.entering[target]:
                leading[source].add(position)
                is_new = source in through and source not in found
                if is_new and len(leading[source]) == len(self.choices[source]):
                    found.add(source)
                    queue.append(source)
        return found

    def optimise(self, known, optimum):
        """The best total reward plus final value, over the policies that reach a finite one.

        The first policy does. Changing a choice only for a strictly better one keeps it so, even
        where a loop earns nothing.
        """
        finite = {node for node, worth in known.items() if worth != inf}
        unknown = self.nodes - set(known)
        policy = self.approach(finite, unknown, within=finite | unknown)
        assert set(policy) == unknown
        solve, noise = (_eliminate, 0) if self.number is Fraction else (_solve_in_floats, 1e-11)
        improved = True
        while improved:
            values, improved = known | solve(_equations(policy, known)), False
            for node in unknown:
                best = optimum(self.choices[node], key=lambda choice: _worth(choice, values))
                new, old = _worth(best, values), _worth(policy[node], values)
                if abs(new - old) > noise * (abs(old) + noise):
                    policy[node], improved = best, True
        return [values[state] for state in range(self.states)]


def opposite(optimum):
    return max if optimum is min else min


def _worth(choice, values):
    return choice.reward + sum(p * values[node] for node, p in choice.successors.items())


def _equations(policy, known):
    """For each unknown x, its equation x = row[None] + the sum of row[y] * y."""
    rows = {}
    for node, (reward, successors) in policy.items():
        rows[node] = {other: p for other, p in successors.items() if other not in known}
        rows[node][None] = reward + sum(p * known.get(other, 0) for other, p in successors.items())
    return rows


def _solve_in_floats(rows):
    if not rows:
        return {}
    position = {node: at for at, node in enumerate(rows)}
    entries = [(1.0, at, at) for at in position.values()] + [
        (-p, position[node], position[other])
        for node, row in rows.items()
        for other, p in row.items()
        if other is not None
    ]
    data, *coordinates = zip(*entries, strict=True)
    solution = spsolve(coo_array((data, coordinates)).tocsc(), [r[None] for r in rows.values()])
    return dict(zip(rows, solution.tolist(), strict=True))


def _eliminate(rows):
    eliminated = []
    while rows:
        node = min(rows, key=lambda node: len(rows[node]))
        row = rows.pop(node)
        leaves = 1 - row.pop(node, Fraction(0))
        row = {other: p / leaves for other, p in row.items()}
        eliminated.append((node, row))
        for other_row in rows.values():
            if weight := other_row.pop(node, 0):
                for other, p in row.items():
                    other_row[other] = other_row.get(other, 0) + weight * p
    values = {None: 1}
    for node, row in reversed(eliminated):
        values[node] = sum(p * values[other] for other, p in row.items())
    del values[None]
    return values
