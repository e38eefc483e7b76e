"""Every state of the first cycles, and exact optimal values over them."""

from collections import Counter
from functools import partial
from typing import NamedTuple


class Leaf(NamedTuple):
    state: int
    earned: Counter


class Fork(NamedTuple):
    branches: list
    probabilities: list | None
    """None for an open choice."""


class _Chooser:
    """Takes the branches of `path`, then always the first, and records every fork that it meets."""

    def __init__(self, path, features):
        self.path, self.forks, self.fired = path, [], features.add

    def draw(self, distribution):
        outcomes = [outcome for outcome, p in distribution.items() if p]
        return self.choose(outcomes, [distribution[outcome] for outcome in outcomes])

    def choose(self, options, probabilities=None):
        if len(options) == 1:
            return options[0]
        depth = len(self.forks)
        self.forks.append((len(options), probabilities))
        return options[self.path[depth] if depth < len(self.path) else 0]


class _TooLarge(Exception):
    pass


class Exploration:
    """Goes on for `cycles`, or stops after the last cycle that fits a budget of transitions."""

    def __init__(self, reference, cycles, budget):
        self.states, self.features, self._numbers, self._budget = [], set(), {}, budget
        self.start = self._tree(reference.start)
        self.layers, self.moves = [], []
        """The states of each cycle, and for each but the last, the tree that leads on from each."""
        trees, known = [self.start], {}
        while True:
            self.layers.append(sorted({leaf.state for tree in trees for leaf in leaves(tree)}))
            if len(self.moves) == cycles:
                return
            is_first, features = not self.moves, set(self.features)
            try:
                for state in self.layers[-1]:
                    if (state, is_first) not in known:
                        step = partial(reference.step, self.states[state], is_first)
                        known[state, is_first] = self._tree(step)
            except _TooLarge:
                self.features = features
                return
            self.moves.append({state: known[state, is_first] for state in self.layers[-1]})
            trees = self.moves[-1].values()

    def _tree(self, run, path=(), done=None):
        """Runs a cycle once for each way through its forks."""
        if not done:
            self._budget -= 1
            if self._budget < 0 and hasattr(self, "moves") and len(self.moves) > 1:
                raise _TooLarge
            chooser = _Chooser(path, self.features)
            done = run(chooser), chooser.forks
        cycle, forks = done
        if len(forks) == len(path):
            key = tuple(mind.key() for mind in cycle.now.values())
            if self._numbers.setdefault(key, len(self.states)) == len(self.states):
                self.states.append(cycle.now)
            return Leaf(self._numbers[key], cycle.earned)
        count, probabilities = forks[len(path)]
        branches = [self._tree(run, (*path, i), None if i else done) for i in range(count)]
        return Fork(branches, probabilities)

    def value(self, optimum, at_end, worth):
        """Backward induction. `worth(cycle, leaf, later)` is that of coming to a leaf's state."""
        later = dict.fromkeys(self.layers[-1], at_end)

        def fold(tree, cycle):
            if isinstance(tree, Leaf):
                return worth(cycle, tree, later[tree.state])
            values = [fold(branch, cycle) for branch in tree.branches]
            if not tree.probabilities:
                return optimum(values)
            if min(values) == max(values):
                return values[0]
            return sum(p * each for p, each in zip(tree.probabilities, values, strict=True))

        for cycle in range(len(self.moves), 0, -1):
            later = {state: fold(tree, cycle) for state, tree in self.moves[cycle - 1].items()}
        return fold(self.start, 0)

    def sample(self, random):
        """The states of one run, with every branch equally likely so that rare ones are tried."""
        run = [random.choice(leaves(self.start)).state]
        for moves in self.moves:
            run.append(random.choice(leaves(moves[run[-1]])).state)
        return run


def leaves(tree):
    return [tree] if isinstance(tree, Leaf) else [x for each in tree.branches for x in leaves(each)]
