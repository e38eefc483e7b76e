"""The reachable states of a model, and what can be read off them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from lisac.ir.chances import weights
from lisac.ir.expressions import Expr, total
from lisac.ir.intervals import interval
from lisac.ir.nodes import Draw, Earn, Model, Statement
from lisac.ir.quantities import evaluate
from lisac.ir.verify import temporaries
from lisac.native.codegen import Compiled, Routine
from lisac.native.graph import Graph
from lisac.native.kernels import Floats, Longs, Words
from lisac.native.layers import LayeredCycle
from lisac.native.layout import Layout
from lisac.native.patterns import Options, Patterns, reweigh, tabulate

_CHUNK = 2**16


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

    def rewards(self, name: str, number: type = float) -> Floats:
        """What each node adds to that reward in a cycle, on average over its edges.

        `number` is the type of the graph's weights.
        """
        terms = earnings(self.model.cycle, name, self.model.parameters)
        amounts, counts = list(map(number, terms)), list(terms.values())
        rewards: Floats = np.zeros(self.graph.nodes, number)
        if all(isinstance(count, int) for count in counts):
            rewards[: self.graph.states] = np.dot(np.array(amounts, number), np.array(counts, int))
            return rewards
        times = _Evaluator(self.cycle, counts)
        for items, owners, chances in self._earning_items():
            earned = sum(
                amount * count for amount, count in zip(amounts, times(items), strict=True)
            )
            np.add.at(rewards, owners, chances * earned)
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

    def _earning_items(self) -> Iterator[tuple[Words, Longs, Floats]]:
        """Items that know what they earn, each with the node that it belongs to and its weight."""
        graph, state_words = self.graph, self.cycle.state.words
        step = max(1, _CHUNK * graph.states // max(len(graph.targets), graph.states))
        for start in range(0, graph.states, step):
            owners = nodes = np.arange(start, min(start + step, graph.states))
            items = np.zeros((len(nodes), self.cycle.item.words), np.int32)
            items[:, :state_words] = self.rows[start : start + step]
            chances = np.ones(len(nodes), graph.weights.dtype)
            for _ in range(self.cycle.earning_layers):
                owner, option = graph.options(nodes)
                owners, items = nodes[owner], items[owner]
                entry = graph.offsets[graph.pattern[owners]] + option
                items[:, state_words:] |= self.patterns.outcomes[entry]
                nodes, chances = graph.targets[graph.first[owners] + option], graph.weights[entry]
            yield items, owners, chances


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


def initial_draws(model: Model) -> tuple[dict[str, Longs], Floats]:
    """Every combination of the initial draws: the outcomes of each draw, and the weights."""
    columns: dict[str, Longs] = {}
    chances = np.ones(1)
    for name, options in initial_options(model):
        columns = {other: np.repeat(column, len(options)) for other, column in columns.items()}
        columns[name] = np.tile(list(options), len(chances))
        chances = np.outer(chances, [float(weight) for weight in options.values()]).ravel()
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
