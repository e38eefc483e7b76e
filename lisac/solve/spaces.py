"""Exploring no more of a model than its properties need."""

from collections.abc import Mapping, Sequence

import numpy as np

from lisac.ir.expressions import Expr, all_of, either, negate, op
from lisac.ir.formulas import (
    Always,
    Formula,
    Holds,
    Next,
    Property,
    Query,
    RewardUntil,
    Until,
    is_flat,
)
from lisac.ir.nodes import Model
from lisac.ir.quantities import evaluate
from lisac.native.explore import explore
from lisac.native.graph import Graph
from lisac.native.kernels import Longs
from lisac.native.space import StateSpace
from lisac.native.work import Work
from lisac.passes.faults import FAULT, can_fail, with_fault_variable
from lisac.passes.slicing import Slicer
from lisac.solve.forecasts import Forecasts, reachable_part
from lisac.solve.reach import Reversed, on_nodes

_SHARED_BITS = 3
"""Properties share a search unless that widens the state of either by more than this."""


class FaultError(Exception):
    """After the states of `run`, a `Fail` of the model can apply."""

    def __init__(self, model: Model, run: list[dict[str, int]]) -> None:
        super().__init__(model, run)
        self.model, self.run = model, run


def state_space(model: Model, work: Work, whole: bool = False) -> StateSpace:
    """The states of a simplified model: `whole`, or as far as its properties are undecided.

    Its forecasts are in the loop, so they are no choices there.
    """
    model = model.closed_loop
    if model.forecasts:
        return reachable_part(Forecasts(free_space(model, work), work).closed)
    if whole or can_fail(model):
        return free_space(model, work)
    formulas = [property.formula for property in model.properties]
    horizons = [_horizon(formula, model) for formula in formulas]
    cycles = None if None in horizons else max(filter(None, horizons), default=0)
    return explore(model, work, all_of(map(_decided, formulas)), cycles)


def free_space(model: Model, work: Work, also: Sequence[Mapping[str, int]] = ()) -> StateSpace:
    """All that the start, or a state in `also`, can reach with the forecasts free."""
    if not can_fail(model):
        return explore(model, work, also=also)
    space = explore(with_fault_variable(model), work, stop=op("!=", FAULT, 0), also=also)
    faulty = space.column(FAULT.name) != 0
    if faulty.any():
        starts = np.arange(space.graph.states) if also else space.initial
        run = [space.state(state) for state in shortest_run(space.graph, starts, faulty)]
        raise FaultError(model, run[:-1])
    return space


def sharing_groups(slicer: Slicer, properties: Sequence[Property]) -> list[list[Property]]:
    """The properties, grouped by the variables that they depend on."""
    bits = {v.name: (v.high - v.low).bit_length() for v in slicer.model.variables}
    groups: list[tuple[set[str], list[Property]]] = []
    for property in properties:
        cone = slicer.variables([property])
        for variables, members in groups:
            extra = (
                sum(map(bits.__getitem__, only)) for only in (cone - variables, variables - cone)
            )
            if max(extra) <= _SHARED_BITS:
                members.append(property)
                break
        else:
            groups.append((cone, [property]))
    return [members for _, members in groups]


def shortest_run(graph: Graph, roots: Longs, goal: np.ndarray) -> list[int]:
    """The states of a shortest run from a root to the goal, which must be in reach."""
    cycles = Reversed.of(graph).cycles_to(on_nodes(graph, goal))
    node = int(roots[np.argmin(cycles[roots])])
    run = [node]
    while cycles[node]:
        targets = graph.edges(node)[0]
        node = int(targets[np.argmin(cycles[targets] + (targets < graph.states))])
        run += [node] if node < graph.states else []
    return run


def _decided(formula: Formula) -> Expr:
    """Where the rest of a run cannot change the formula's value at the start."""
    match formula:
        case Query(Until(Holds(hold), Holds(goal))):
            return either(goal, negate(hold))
        case Query(Always(Holds(hold))):
            return negate(hold)
        case Query(RewardUntil(_, Holds(goal))):
            return goal
    return 0


def _horizon(formula: Formula, model: Model) -> int | None:
    if not (isinstance(formula, Query) and is_flat(formula)):
        return None
    if isinstance(formula.measure, Next):
        return 1
    bound = None if isinstance(formula.measure, RewardUntil) else formula.measure.bound
    return None if bound is None else int(evaluate(bound, model.parameters))
