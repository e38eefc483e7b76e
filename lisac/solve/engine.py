"""The default engine: reduce the model, explore it with machine code, and solve."""

from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec

from lisac.diagnostics import LisaError
from lisac.ir.formulas import Property, asks_for_a_number
from lisac.ir.nodes import Model
from lisac.native.explore import TooLargeError
from lisac.native.space import StateSpace
from lisac.native.work import CORES, Work
from lisac.passes.slicing import Slicer
from lisac.solve.checker import Checker
from lisac.solve.results import CheckReport, Result
from lisac.solve.sight import as_a_real_agent
from lisac.solve.spaces import sharing_groups, state_space

_SMALL = 100_000
"""Up to this many states, one search for all properties beats compiling one for each group."""
_ONE_AT_A_TIME = 2 * 10**7
"""From this many nodes, memory matters more than a second core."""
_NOT_EXACT = "exact arithmetic would take too long, so this is from floating point"


def check(model: Model, work: Work, exact: bool = False, asks_storm: bool = True) -> CheckReport:
    """With `asks_storm`, a number that we cannot find goes to Storm's exact engine."""
    slicer = Slicer(model)
    results: dict[Property, Result] = {}

    def answer(space: StateSpace) -> int:
        properties = space.model.properties
        found = answers(space, slicer, work, exact, asks_storm=asks_storm)
        results.update(zip(properties, found, strict=True))
        return space.graph.states

    groups = sharing_groups(slicer, model.properties)
    if not groups:
        states = state_space(slicer.model, work, whole=True).graph.states
    elif len(groups) > 2 and (space := _if_small(slicer.reduced(model.properties), work)):
        states = answer(space)
    else:
        sizes = work.each(lambda it: answer(state_space(slicer.reduced(it), work)), groups, 1)
        states = max(sizes)
    ordered = tuple(results[p] for p in model.properties)
    return CheckReport(model.closed_loop.type, states, ordered, exact)


def answers(
    space: StateSpace,
    slicer: Slicer,
    work: Work,
    exact: bool = False,
    checker: Checker | None = None,
    asks_storm: bool = True,
) -> Sequence[Result]:
    """The results of the properties of the space's model. It was made from `slicer`'s."""
    properties = space.model.properties
    checker = checker or Checker(space, work, (property.formula for property in properties))

    def answer(property: Property) -> Result:
        result = checker.result(property, exact)
        if result.verdict == "undecided":
            if asks_storm and (exact or asks_for_a_number(property.formula)):
                result = _from_storm(slicer, property, work) or result
            if exact and result.verdict == "undecided":
                result = checker.result(property).noting(_NOT_EXACT)
        return as_a_real_agent(result, property, checker, slicer, work)

    return work.each(answer, properties, CORES if space.graph.nodes < _ONE_AT_A_TIME else 1)


def _if_small(model: Model, work: Work) -> StateSpace | None:
    try:
        return state_space(model, replace(work, max_states=min(work.max_states or _SMALL, _SMALL)))
    except TooLargeError:
        return None


def _from_storm(slicer: Slicer, property: Property, work: Work) -> Result | None:
    """The last resort: Storm's exact engine goes further than ours."""
    if not find_spec("stormpy") or slicer.model.forecasts:  # Storm would leave those free.
        return None
    from lisac.solve.storm import check_with_storm

    work.report(f"asking Storm for the exact value of {property.name}")
    model = slicer.reduced([property])
    try:  # Our own search has kept to the limit on states, and Storm's count differs.
        [result] = check_with_storm(model, True, replace(work, max_states=None)).results
    except LisaError:
        return None
    return None if result.verdict == "undecided" else result.unconfirmed("Storm")
