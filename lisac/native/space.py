"""The reachable states of a model, and what can be read off them."""

import math
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from operator import mul
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from lisac.ir.chances import weights
from lisac.ir.expressions import Expr, total
from lisac.ir.intervals import interval
from lisac.ir.nodes import Draw, Earn, Model, Statement
from lisac.ir.quantities import evaluate
from lisac.ir.verify import temporaries
from lisac.native.codegen import Compiled, Routine
from lisac.native.graph import UNIT, Graph
from lisac.native.kernels import Floats, Longs, Words
from lisac.native.layers import LayeredCycle
from lisac.native.layout import Layout
from lisac.native.patterns import Options, Patterns, reweigh, tabulate

ExactWeights: TypeAlias = Callable[[int], Sequence[Fraction]]
"""The weights of a pattern of chance, given its number."""

_CHUNK = 2**16
_LEAST_PRODUCT = sys.float_info.min


class Rewards(NamedTuple):
    """What each node adds to a reward in a cycle, on average over its edges."""

    amounts: Floats
    """Each is 0 only if it truly is."""
    error: float
    """Relative. It is infinite if doubles cannot hold the weights."""
    exactly: Callable[[np.ndarray, Callable[[], None]], np.ndarray]
    """The amounts as fractions, given the graph's weights so, and a function to call meanwhile."""
    underflows: bool = False
    """Whether underflow adds to the error. Only a step bound limits how much that comes to."""


@dataclass(frozen=True)
class StateSpace:
    model: Model
    cycle: LayeredCycle
    rows: Words
    """The packed states, in the order of the search."""
    graph: Graph
    initial: Longs
    """The state for each combination of the initial draws."""
    initial_weights: Floats
    options: Options
    patterns: Patterns

    def state(self, number: int) -> dict[str, int]:
        return self.cycle.state.unpack(self.rows[number])

    def column(self, variable: str) -> Longs:
        return self.cycle.state.column(self.rows, variable)

    def evaluate(self, exprs: Sequence[Expr]) -> list[np.ndarray]:
        """The value of each expression over the variables, in each state."""
        return _Evaluator(self.cycle, exprs)(self.rows)

    def exact_weights(self, pattern: int) -> list[Fraction]:
        """Those of a pattern of chance. Along its edges the first draw varies fastest."""
        layer = self.patterns.layer[pattern]
        rows = self.cycle.keys[layer].unpack(self.patterns.keys.rows[pattern])
        joint = [Fraction(1)]
        for fork in self.cycle.layers[layer].forks:
            row = fork.rows[rows[fork.field]]
            if not isinstance(row, int):
                chances = filter(None, weights(row[0], self.model.parameters, row[1]))
                joint = [chance * so_far for chance in chances for so_far in joint]
        return joint

    def rewards(self, name: str) -> Rewards:
        terms, graph = earnings(self.model.cycle, name, self.model.parameters), self.graph
        least_amount = min(filter(None, terms), default=Fraction(1))
        least_weight = float(graph.weights.min())
        exactly = partial(self._expected, terms, Fraction)
        roundings = len(terms) + 8
        if self.cycle.earning_layers:
            roundings += 3 * int(np.diff(graph.offsets).max())
        amounts = self._expected(terms, float, graph.weights)
        error = roundings * UNIT if least_weight >= _LEAST_PRODUCT else math.inf
        if underflows := least_weight * float(min(least_amount, Fraction(1))) < _LEAST_PRODUCT:
            # Underflow must not erase which nodes earn.
            marks = self._expected(terms, lambda it: float(it > 0), np.ones_like(graph.weights))
            np.maximum(amounts, math.ulp(0), out=amounts, where=marks > 0)
        return Rewards(amounts, error, exactly, underflows)

    def _expected(
        self,
        terms: Mapping[Fraction, Expr],
        number: Callable[[Fraction], Any],
        weights: np.ndarray,
        meanwhile: Callable[[], None] = lambda: None,
    ) -> np.ndarray:
        """What each node earns on average, in the type of `number` and of the graph's `weights`."""
        amounts, counts = list(map(number, terms)), list(terms.values())
        rewards = np.zeros(self.graph.nodes, weights.dtype)
        if all(isinstance(count, int) for count in counts):
            rewards[: self.graph.states] = sum(map(mul, amounts, counts))
            return rewards
        times = _Evaluator(self.cycle, counts)
        for items, owners, entries in self._earning_items():
            meanwhile()
            earned = sum(map(mul, amounts, (it.astype(weights.dtype) for it in times(items))))
            np.add.at(rewards, owners, earned if entries is None else weights[entries] * earned)
        return rewards

    def edge_rewards(self, name: str) -> Floats:
        """What a run adds to that reward as it takes each edge."""
        terms = earnings(self.model.cycle, name, self.model.parameters)
        graph, times = self.graph, _Evaluator(self.cycle, list(terms.values()))
        rewards = np.zeros(len(graph.targets))
        for items, owners, _ in self._earning_items():
            earned = np.dot(np.array(list(terms), float), times(items)) + np.zeros(len(items))
            nodes = owners[np.diff(owners, prepend=-1) != 0]
            owner, option = graph.options(nodes)
            edges = graph.first[nodes][owner] + option
            rewards[edges] = earned if self.cycle.earning_layers else earned[owner]
        return rewards

    def with_parameters(self, model: Model) -> "StateSpace | None":
        """This space for a model that differs only in its parameters and properties.

        None if a probability has become 0 or is so no longer, or may change a forecast, for then
        the states differ.
        """
        options = tabulate(self.cycle, model.parameters)
        starts = [list(initial_options(m)) for m in (self.model, model)]
        if self.model.forecasts or not (
            np.array_equal(options.row_options, self.options.row_options)
            and np.array_equal(options.outcomes, self.options.outcomes)
            and all(old.keys() == new.keys() for (_, old), (_, new) in zip(*starts, strict=True))
        ):
            return None
        patterns = self.patterns._replace(
            weights=self.patterns.weights.copy(), outcomes=self.patterns.outcomes.copy()
        )
        reweigh(options, patterns, len(self.graph.kind))
        return replace(
            self,
            model=model,
            graph=self.graph._replace(weights=patterns.weights),
            initial_weights=initial_draws(model)[1],
            options=options,
            patterns=patterns,
        )

    def _earning_items(self) -> Iterator[tuple[Words, Longs, Longs | None]]:
        """Items that know what they earn, each with its node and its entry there, if any."""
        graph, state_words = self.graph, self.cycle.state.words
        step = max(1, _CHUNK * graph.states // max(len(graph.targets), graph.states))
        for start in range(0, graph.states, step):
            owners = nodes = np.arange(start, min(start + step, graph.states))
            items = np.zeros((len(nodes), self.cycle.item.words), np.int32)
            items[:, :state_words] = self.rows[start : start + step]
            entry = None
            for _ in range(self.cycle.earning_layers):
                owner, option = graph.options(nodes)
                owners, items = nodes[owner], items[owner]
                entry = graph.offsets[graph.pattern[owners]] + option
                items[:, state_words:] |= self.patterns.outcomes[entry]
                nodes = graph.targets[graph.first[owners] + option]
            yield items, owners, entry


def earnings(
    block: Sequence[Statement], reward: str, parameters: Mapping[str, Fraction]
) -> dict[Fraction, Expr]:
    """Each amount that the block adds to the reward, and how many times."""
    terms: dict[Fraction, list[Expr]] = {}
    for earn in block:
        if isinstance(earn, Earn) and earn.reward == reward:
            terms.setdefault(evaluate(earn.amount, parameters), []).append(earn.times)
    return {amount: total(times) for amount, times in terms.items()}


def initial_options(model: Model) -> Iterator[tuple[str, Mapping[int, Fraction]]]:
    """Each initial draw, with its possible outcomes and their weights."""
    for draw in model.init:
        if isinstance(draw, Draw):
            row = weights(draw.cases[0], model.parameters)
            yield draw.name, {outcome: weight for outcome, weight in enumerate(row) if weight}


def initial_draws(model: Model, number: type = float) -> tuple[dict[str, Longs], np.ndarray]:
    """Every combination of the initial draws: the outcomes of each draw, and the weights."""
    columns: dict[str, Longs] = {}
    chances = np.array([number(1)])
    for name, options in initial_options(model):
        columns = {other: np.repeat(column, len(options)) for other, column in columns.items()}
        columns[name] = np.tile(list(options), len(chances))
        chances = np.outer(chances, [number(weight) for weight in options.values()]).ravel()
    return columns, chances


class _Evaluator:
    def __init__(self, cycle: LayeredCycle, exprs: Sequence[Expr]) -> None:
        ranges = cycle.item.ranges
        temporaries(cycle.lets, ranges)
        values = {str(at): expr for at, expr in enumerate(exprs)}
        self._result = Layout({name: interval(expr, ranges) for name, expr in values.items()})
        self._code = Compiled([Routine(cycle.item, cycle.lets, self._result, values)])

    def __call__(self, rows: Words) -> list[np.ndarray]:
        fields = self._result.fields
        columns = [
            np.empty(len(rows), np.uint8 if 0 <= field.low <= field.high < 256 else np.int32)
            for field in fields.values()
        ]
        for start in range(0, len(rows), _CHUNK):
            results = self._code.map(0, rows[start : start + _CHUNK])
            for name, column in zip(fields, columns, strict=True):
                column[start : start + _CHUNK] = self._result.column(results, name)
        return columns
