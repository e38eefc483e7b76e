"""A cycle as the explorer takes it: layers of draws or of choices that do not read one another.

An *item* is a state and the outcomes of the layers so far. A layer's routine gives, for each of
its *forks* (a draw or a choice), the *row* of options that applies to the item. A choice's outcome
is its rank among those enabled, so that a row need only say how many there are.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from lisac.ir import chances
from lisac.ir.expressions import Expr, Ref, both, choose_if, equals, op, total
from lisac.ir.nodes import AGENT, Assign, Case, Choose, Draw, Earn, Let, Model, Statement
from lisac.ir.verify import state_ranges
from lisac.native.codegen import Routine
from lisac.native.graph import AGENT_CHOICE, CHANCE, FORECAST_CHOICE, FREE_CHOICE
from lisac.native.layout import Layout
from lisac.native.weights import possible_outcomes
from lisac.passes.liveness import reads
from lisac.passes.simplify import applies

_LAYER, _STOP = " layer", " stop"


@dataclass(frozen=True)
class Fork:
    field: str
    """Where an item holds its outcome."""
    row: Expr
    rows: Sequence[tuple[Case, int] | int]
    """Each a case and its clock, or just a number of options."""

    def options(self, parameters: Mapping[str, Fraction]) -> Iterator[list[tuple[int, float]]]:
        """For each row, the outcomes that it allows and their weights."""
        for row in self.rows:
            if isinstance(row, int):
                yield [(outcome, 1.0) for outcome in range(row)]
            elif not row[0].span or row[1] == row[0].span[0]:  # The case's other clocks follow.
                yield from possible_outcomes(row[0], parameters)


@dataclass
class Layer:
    kind: int
    forks: list[Fork] = field(default_factory=list)


class LayeredCycle:
    def __init__(self, model: Model, stop: Expr = 0) -> None:
        """A state where `stop` holds gets no options."""
        self.model = model
        self.state = Layout(state_ranges(model))
        self.lets: list[Let] = []
        self.layers: list[Layer] = []
        self.earning_layers = 0
        """How many layers an item must have passed before all that it earns is known."""
        self._outcomes = {_STOP: (0, 0)}
        self._arrange(model.cycle)
        if stop != 0:
            self.layers[0].forks.append(Fork(_STOP, stop, (1, 0)))
        self.item = Layout(self._outcomes, after=self.state)
        self.keys = [
            Layout(
                {_LAYER: (0, len(self.layers))}
                | {f.field: (0, len(f.rows) - 1) for f in layer.forks}
            )
            for layer in self.layers
        ]
        for key in self.keys:
            key.words = max(other.words for other in self.keys)

    def routines(self) -> list[Routine]:
        """One for each layer, and last the one that gives the next state."""
        rows = (
            {_LAYER: position} | {fork.field: fork.row for fork in layer.forks}
            for position, layer in enumerate(self.layers)
        )
        following = {name: Ref(name) for name in self.state.fields} | _assigned(self.model.cycle)
        return [
            *(Routine(self.item, self.lets, *pair) for pair in zip(self.keys, rows, strict=True)),
            Routine(self.item, self.lets, self.state, following),
        ]

    def _arrange(self, statements: Sequence[Statement]) -> None:
        passed: dict[str, int] = {}
        forecasts = {forecast.subject for forecast in self.model.forecasts}
        for statement in statements:
            needs = max((passed.get(name, 0) for name in reads(statement)), default=0)
            if isinstance(statement, Let):
                self.lets.append(statement)
                passed[statement.name] = needs
            elif isinstance(statement, Earn):
                self.earning_layers = max(self.earning_layers, needs)
            elif isinstance(statement, Draw | Choose):
                kind = CHANCE if isinstance(statement, Draw) else _chooser(statement, forecasts)
                if needs == len(self.layers) or self.layers[-1].kind != kind:
                    self.layers.append(Layer(kind))
                fork = _draw(statement) if isinstance(statement, Draw) else self._choice(statement)
                self.layers[-1].forks.append(fork)
                self._outcomes[fork.field] = 0, len(statement.outcomes) - 1
                passed[statement.name] = len(self.layers)
        # Only a chance node can hold a reward, since it averages over its edges.
        if self.earning_layers and self.layers[self.earning_layers - 1].kind != CHANCE:
            self.layers.insert(self.earning_layers, Layer(CHANCE))
            self.earning_layers += 1
        self.layers = self.layers or [Layer(CHANCE)]

    def _choice(self, choice: Choose) -> Fork:
        rank = Ref(rank_field(choice))
        ahead: Expr = 0
        terms = []
        for outcome, enabled in enumerate(choice.enabled):
            terms.append(choose_if(both(enabled, equals(ahead, rank)), outcome, 0))
            self.lets.append(Let(f" {outcome} enabled in {choice.name}", total([ahead, enabled])))
            ahead = Ref(self.lets[-1].name)
        self.lets.append(Let(choice.name, total(terms)))
        # A damaged file may enable nothing, and the kernels need every point to have an option.
        return Fork(rank.name, op("max", ahead, 1), range(len(choice.enabled) + 1))


def rank_field(choice: Choose) -> str:
    """Where an item holds the choice's outcome, as its rank among those enabled."""
    return f" rank of {choice.name}"


def initial_routine(model: Model, state: Layout) -> Routine:
    """From the outcomes of the initial draws to a state."""
    draws = {s.name: (0, len(s.outcomes) - 1) for s in model.init if isinstance(s, Draw)}
    lets = [statement for statement in model.init if isinstance(statement, Let)]
    return Routine(Layout(draws), lets, state, _assigned(model.init))


def _assigned(statements: Sequence[Statement]) -> dict[str, Expr]:
    return {s.variable: s.value for s in statements if isinstance(s, Assign)}


def _chooser(choice: Choose, forecasts: set[str]) -> int:
    if choice.owner == AGENT:
        return AGENT_CHOICE
    return FORECAST_CHOICE if choice.subject in forecasts else FREE_CHOICE


def _draw(draw: Draw) -> Fork:
    rows: list[tuple[Case, int] | int] = []
    starts: dict[object, int] = {}
    terms = []
    for case in draw.cases:
        clocks = chances.clocks(case)
        key = (case.weights, clocks if chances.reads_clock(case) else None)
        if key not in starts:
            starts[key] = len(rows)
            rows += [(case, clock) for clock in clocks]
        row = op("+", draw.clock, starts[key] - clocks[0]) if len(clocks) > 1 else starts[key]
        terms.append(op("if", applies(case, draw.clock), row, 0))
    # Not their sum: where the cases of a damaged file overlap, this is still one of the rows.
    return Fork(draw.name, op("max", 0, *terms), rows)
