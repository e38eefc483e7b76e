"""Random stiff models, and their exact values by a method that shares nothing with lisac.

    python -m tests.solve.stiff FIRST COUNT [--iterate]

Small models are solved by elimination. `--iterate` forbids that, to try the methods for large ones.

A model is a list of rows. Node 0 is the goal and node 1 a trap.
"""

import math
import random
import sys
from collections import Counter
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from lisac.native.graph import AGENT_CHOICE, CHANCE, UNIT, Graph
from lisac.native.space import Rewards
from lisac.native.work import Work
from lisac.solve.equations import portfolio
from lisac.solve.unbounded import Reaching
from lisac.solve.values import Tier, UnsolvedError

GOAL, TRAP = 0, 1
RARE = [1, 3, 6, 9, 9, 12, 15, 18, 24, 40, 150, 290]
"""The powers of ten by which a rare event is rare."""


class Row(NamedTuple):
    edges: list
    """Pairs of a target and a weight. A target may be repeated."""
    chooses: bool = False
    reward: Fraction = Fraction(0)


def chance(shares, reward=0):
    total = sum(Fraction(share) for _, share in shares)
    return Row([(target, share / total) for target, share in shares], False, Fraction(reward))


def choice(targets, reward=0):
    return Row([(target, Fraction(1)) for target in targets], True, Fraction(reward))


class Builder:
    def __init__(self, seed):
        self.dice = dice = random.Random(seed)
        self.rows = [chance([(GOAL, 1)]), chance([(TRAP, 1)])]
        self.powers = dice.sample(RARE, dice.randint(1, 3))
        self.has_choices, self.has_trap = dice.random() < 0.7, dice.random() < 0.6
        self.amounts = dice.choice([(1,), (0, 0, 1, 5), (0, 0, 0, self.rare(), 1), (0, 1, 10**40)])
        self.core = range(2, 2 + dice.randint(2, 9))
        self.rows += [None] * len(self.core)
        for node in self.core:
            shapes = [self.step] * 4 + [self.streak, self.wide]
            shapes += [self.choose, self.tie, self.near_tie] * self.has_choices
            self.rows[node] = dice.choice(shapes)()

    def rare(self):
        return Fraction(self.dice.choice((1, 1, 3, 7)), 10 ** self.dice.choice(self.powers))

    def amount(self):
        return self.dice.choice(self.amounts)

    def end(self):
        return self.dice.choice((GOAL, TRAP)) if self.has_trap else GOAL

    def add(self, row):
        self.rows.append(row)
        return len(self.rows) - 1

    def step(self):
        """Tiny rates, to the ends and between the nodes."""
        dice = self.dice
        shares = [
            (dice.choice(self.core), dice.choice((1, 2, 7))) for _ in range(dice.randint(1, 3))
        ]
        shares += [(dice.choice(self.core), self.rare())] * (dice.random() < 0.3)
        shares += [(self.end(), self.rare()) for _ in range(dice.choice((0, 0, 1, 2)))]
        return chance(shares, self.amount())

    def streak(self):
        """Many successes in a row, or back to the start."""
        back, onward = self.dice.choice(self.core), self.dice.choice((self.end(), *self.core))
        odds = self.dice.choice((1, 9, 999))
        for _ in range(self.dice.choice((5, 20, 60, 130))):
            onward = self.add(chance([(onward, 1), (back, odds)], self.amount()))
        return chance([(onward, 1)])

    def wide(self):
        """A row of up to thousands of entries."""
        targets = [*self.dice.sample(self.core, 2), self.add(self.step())]
        size = self.dice.choice((50, 700, 4096))
        shares = [(self.dice.choice(targets), self.dice.randint(1, 99)) for _ in range(size)]
        return chance([*shares, (self.end(), self.rare())], self.amount())

    def choose(self):
        targets = [*self.dice.choices(self.core, k=self.dice.randint(1, 2)), self.add(self.step())]
        return choice(targets + [self.end()] * (self.dice.random() < 0.2), self.amount())

    def tie(self):
        """Options of equal worth, one of which may dawdle first."""
        row = self.step()
        one, other = self.add(row), self.add(row._replace(edges=row.edges[::-1]))
        slow = self.add(None)
        self.rows[slow] = chance([(self.add(chance([(slow, 1)])), 1), (other, self.rare())])
        return choice(self.dice.sample([one, other, slow], self.dice.randint(2, 3)))

    def near_tie(self):
        row = self.step()
        changed = chance([*row.edges, (self.end(), self.rare())], row.reward)
        return choice(self.dice.sample([self.add(row), self.add(changed)], 2))


def as_graph(rows):
    offsets = np.cumsum([0, 0, 1, *(len(row.edges) for row in rows)])
    return Graph(
        len(rows),
        len(rows),
        (offsets[2:-1] - 1).astype(np.int32),
        np.arange(2, len(rows) + 2, dtype=np.int32),
        np.array([target for row in rows for target, _ in row.edges], np.int32),
        offsets,
        np.array([1.0, *(float(weight) for row in rows for _, weight in row.edges)]),
        np.array([CHANCE, CHANCE, *(AGENT_CHOICE * row.chooses for row in rows)], np.uint8),
    )


def reaching(rows, goals=(GOAL,)):
    nodes = np.arange(len(rows))

    def exact_weights(pattern):
        return [weight for _, weight in rows[pattern - 2].edges]

    return Reaching(as_graph(rows), exact_weights, nodes >= 0, np.isin(nodes, goals), nodes, Work())


def rewards(rows):
    exact = np.array([row.reward for row in rows], object)
    return Rewards(exact.astype(float), UNIT, lambda *_: exact)


def evaluate(chain, earned):
    """The chance of the goal and the reward up to it, from each node of a chain."""
    reaches, size = {GOAL}, 0
    while size < (size := len(reaches)):
        reaches |= {node for node, row in enumerate(chain) if reaches & row.keys()}
    chances = _gauss(chain, reaches - {GOAL}, [int(node == GOAL) for node in range(len(chain))])
    sure = {node for node in reaches - {GOAL} if chances[node] == 1}
    costs = _gauss(chain, sure, [amount * (node in sure) for node, amount in enumerate(earned)])
    return chances, [cost if p == 1 else math.inf for p, cost in zip(chances, costs, strict=True)]


def _gauss(chain, unknown, constants):
    """x = constant + Px on the unknown nodes, and x = constant on the others."""
    order, solved = sorted(unknown, key=lambda node: (node < 11, node)), {}
    for node in order:
        row = Counter({**chain[node], None: constants[node]})
        for known in solved:
            if factor := row.pop(known, 0):
                row.update({column: factor * weight for column, weight in solved[known].items()})
        pivot = 1 - Fraction(row.pop(node, 0))
        solved[node] = {column: weight / pivot for column, weight in row.items()}
    values = {**dict(enumerate(constants)), None: 1}
    for node in reversed(order):
        values[node] = sum(weight * values[column] for column, weight in solved[node].items())
    return [values[node] for node in range(len(chain))]


def every_policy(rows):
    chains = [[]]
    for row in rows:
        merged = Counter()
        for target, weight in row.edges:
            merged[target] += weight
        options = [{target: 1} for target in merged] if row.chooses else [merged]
        chains = [[*chain, option] for chain in chains for option in options]
    return chains


def questions(rows):
    """Each way to solve the model, with the values that enumerating its policies gives."""
    earned = [row.reward for row in rows]
    chances, costs = zip(*(evaluate(it, earned) for it in every_policy(rows)), strict=True)
    misses = [[1 - p for p in row] for row in chances]
    model = reaching(rows)
    for maximise, best in ((True, max), (False, min)):
        for solve, values in (
            (model.probability(maximise), chances),
            (model.probability(maximise, of_missing=True), misses),
            (model.reward(rewards(rows), maximise), costs),
        ):
            yield solve, [best(column) for column in zip(*values, strict=True)]


def assert_encloses(values, truths, is_exact=False):
    for low, high, truth in zip(values.low.tolist(), values.high.tolist(), truths, strict=True):
        assert low == truth == high if low == high or is_exact else low < truth < high
        assert low == high or truth not in (0, math.inf)


def judge(seed, tiers=tuple(Tier)):
    """Every tier must be right or give up. Counts which is the first to be precise."""
    rows, firsts = model(seed), Counter()
    for solve, truths in questions(rows):
        precise = []
        for tier in tiers:
            try:
                values = solve(tier)
            except UnsolvedError:
                continue
            assert_encloses(values, truths, tier == Tier.FRACTIONS)
            precise += [tier] * values.are_precise(np.arange(len(rows)))
        firsts[precise[0].name if precise else "none"] += 1
    return firsts


def model(seed):
    """One with few enough policies to try them all."""
    for attempt in range(100):
        rows = Builder(f"{seed} {attempt}").rows
        if math.prod(len(row.edges) for row in rows if row.chooses) <= 27 and len(rows) < 200:
            return rows
    raise AssertionError


def never_factorise(system, size, factors, effort):
    return False


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:3])
    if "--iterate" in sys.argv:
        portfolio.factorise = never_factorise
    total = Counter()
    for seed in range(first, first + count):
        try:
            total += judge(seed)
        except AssertionError:
            total["wrong"] += 1
            print("wrong:", seed, flush=True)
    print(dict(total))
