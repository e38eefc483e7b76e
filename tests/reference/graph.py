"""The reachable states of a program, with one reasoning cycle between them."""

from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from math import prod


class TooLarge(Exception):
    """There are more states than the caller wants to wait for."""


@dataclass(frozen=True)
class Move:
    """What follows one choice of the free percepts."""

    rewards: dict[str, Fraction]
    """The expected earnings of the cycle. No reward depends on which plan is chosen."""
    outcomes: dict[frozenset, Fraction]
    """The draws lead to a set of states, and the choice of plans picks one of them."""


@dataclass(frozen=True)
class Graph:
    """States are numbered from 0."""

    start: dict[int, Fraction]
    moves: list[list[Move]]
    names: list[dict[str, int]]
    """What a condition sees in each state."""


def explore(start, moves_from, names_of, limit=None):
    """Numbers the states that can be reached from the distribution `start`."""
    states, numbers = [], {}

    def number(state):
        if state not in numbers:
            if len(states) == limit:
                raise TooLarge
            numbers[state] = len(states)
            states.append(state)
        return numbers[state]

    def numbered(move):
        outcomes = {frozenset(map(number, options)): p for options, p in move.outcomes.items()}
        return Move(move.rewards, outcomes)

    first = {number(state): p for state, p in start.items()}
    moves = [[numbered(move) for move in moves_from(state)] for state in states]
    return Graph(first, moves, [names_of(state) for state in states])


def distribution(weighted):
    """Adds up the probabilities of equal outcomes, and leaves out what cannot happen."""
    merged = defaultdict(Fraction)
    for outcome, probability in weighted:
        if probability:
            merged[outcome] += probability
    return dict(merged)


def independently(distributions):
    """Each combination of outcomes, with its probability."""
    for combination in product(*(each.items() for each in distributions)):
        yield (
            tuple(outcome for outcome, _ in combination),
            prod(p for _, p in combination if p != 1),
        )
