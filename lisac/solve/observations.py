"""What an agent knows at each of its choices, and whether its forecasts depend on any more."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lisac.ir.nodes import AGENT, Choose, Model
from lisac.native.graph import AGENT_CHOICE, Graph
from lisac.native.kernels import Longs
from lisac.native.layers import rank_field
from lisac.native.space import StateSpace
from lisac.passes.clock import ELAPSED
from lisac.passes.hidden import is_hidden_from
from lisac.solve.choices import Choices

_SETTLED_BEFORE_CHOICES = ("percept", "feedback", "defined", "note", "forecast", "counter")


class Decision(NamedTuple):
    """One choice of plan, wherever it is open. A node's option decides several such at once."""

    options: Longs
    """Positions among the options of a `Choices`."""
    ranks: Longs
    """For each of those, which of the applicable plans it takes."""
    observations: Longs
    """For each, a number that is the same wherever the chooser knows the same."""


def decisions(space: StateSpace, choices: Choices) -> Iterator[Decision]:
    """In the order of the cycle. The model must not be `reduced`, which mixes hidden state in."""
    graph, model, cycle = space.graph, space.model, space.cycle
    before, after = _states_before(graph)[choices.nodes], _states_after(graph, choices.nodes)
    is_agent = choices.kinds == AGENT_CHOICE
    layers = np.full(len(choices.nodes), -1)
    layers[is_agent] = space.patterns.layer[graph.pattern[choices.nodes[is_agent]]]
    for choice in (s for s in model.cycle if isinstance(s, Choose) and s.owner == AGENT):
        field = rank_field(choice)
        [layer] = (
            n for n, it in enumerate(cycle.layers) if any(f.field == field for f in it.forks)
        )
        nodes = np.flatnonzero(layers == layer)
        options = np.flatnonzero((layers == layer)[choices.owner])
        patterns = graph.pattern[choices.nodes[nodes]]
        known = [cycle.keys[layer].column(space.patterns.keys.rows[patterns], field)]
        for name in _visible(model, choice.subject):
            column = space.column(name)
            known.append(column[before[nodes]])
            if name in model.subject and model.subject[name].kind in _SETTLED_BEFORE_CHOICES:
                known.append(column[after[nodes]])
        position = np.searchsorted(nodes, choices.owner[options])
        items = np.zeros((len(options), cycle.item.words), np.int32)
        entries = graph.offsets[patterns][position] + choices.option[options]
        items[:, cycle.state.words :] = space.patterns.outcomes[entries]
        yield Decision(options, cycle.item.column(items, field), _numbered(known)[position])


def is_known_to_its_holder(space: StateSpace, forecast: str) -> bool:
    """Whether the forecast comes out the same in all states that its holder cannot tell apart."""
    states = np.arange(space.graph.states)
    next_value = space.column(forecast)[_states_after(space.graph, states)]
    known = _numbered([space.column(name) for name in _visible(space.model, forecast)])
    return bool(_numbered([known, next_value]).max() == known.max())


def _visible(model: Model, reader: str) -> Iterator[str]:
    for variable in model.variables:
        if variable.name == ELAPSED or not is_hidden_from(reader, variable, model):
            yield variable.name


def _numbered(columns: list[Longs]) -> Longs:
    """For each row, a number from 0 up that only equal rows share."""
    numbers = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        values, codes = np.unique(column, return_inverse=True)
        numbers = np.unique(numbers * len(values) + codes, return_inverse=True)[1]
    return numbers


def _states_before(graph: Graph) -> Longs:
    """For each node, the state whose cycle it is in."""
    origin, nodes = np.arange(graph.nodes), np.arange(graph.states)
    while len(nodes):
        owner, option = graph.options(nodes)
        targets = graph.targets[graph.first[nodes][owner] + option]
        is_inner = targets >= graph.states
        origin[targets[is_inner]] = origin[nodes[owner[is_inner]]]
        nodes = targets[is_inner]
    return origin


def _states_after(graph: Graph, nodes: Longs) -> Longs:
    """For each of the nodes, one of the states that end its cycle."""
    after = graph.targets[graph.first[nodes]].astype(np.int64)
    while (is_inner := after >= graph.states).any():
        after[is_inner] = graph.targets[graph.first[after[is_inner]]]
    return after
