"""The default engine: slice, explore with machine code, solve, and settle near ties exactly."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec

from lisac.diagnostics import refusal
from lisac.ir.formulas import Property, Query
from lisac.ir.nodes import Model
from lisac.native.explore import TooLargeError
from lisac.native.space import StateSpace
from lisac.native.work import CORES, Work
from lisac.passes.slicing import Slicer
from lisac.solve.checker import Checker
from lisac.solve.equations.solver import UnsolvedError
from lisac.solve.results import CheckReport, Result
from lisac.solve.spaces import sharing_groups, state_space

_SMALL = 100_000
"""Up to this many states, one search for all properties beats compiling one for each group."""
_ONE_AT_A_TIME = 2 * 10**7
"""From this many nodes, memory matters more than a second core."""


def check(model: Model, work: Work, exact: bool = False) -> CheckReport:
    slicer = Slicer(model)
    results: dict[Property, Result] = {}

    def answer(space: StateSpace) -> int:
        properties = space.model.properties
        results.update(zip(properties, answers(space, slicer, work, exact), strict=True))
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
) -> Sequence[Result]:
    """The results of the properties of the space's model, which `slicer` made."""
    properties = space.model.properties
    checker = checker or Checker(space, work, (property.formula for property in properties))

    def in_floats(property: Property) -> Result | None:
        with suppress(UnsolvedError):
            return None if exact else checker.result(property)
        return None

    results = work.each(in_floats, properties, CORES if space.graph.nodes < _ONE_AT_A_TIME else 1)
    return [
        result
        if result and result.verdict != "undecided"
        else _exactly(space, slicer, it, result, work, exact)
        for it, result in zip(properties, results, strict=True)
    ]


def _if_small(model: Model, work: Work) -> StateSpace | None:
    try:
        return state_space(model, replace(work, max_states=min(work.max_states or _SMALL, _SMALL)))
    except TooLargeError:
        return None


def _exactly(
    space: StateSpace,
    slicer: Slicer,
    property: Property,
    in_floats: Result | None,
    work: Work,
    exact: bool,
) -> Result:
    """A test may stay undecided, but a number must be found, by Storm if by nothing else."""
    from lisac.solve.settling import SettlingChecker

    checker = SettlingChecker(space, work, [property.formula])
    for attempt in (checker.result, checker.exact_result)[exact:]:
        with suppress(UnsolvedError):
            return attempt(property)
    if not isinstance(property.formula, Query) or property.formula.threshold:
        return in_floats or Result(property.name, verdict="undecided")
    if find_spec("stormpy") and not slicer.model.forecasts:  # Storm would leave those free.
        from lisac.solve.storm import check_with_storm

        work.report(f"asking Storm for the exact value of {property.name}")
        return check_with_storm(slicer.slice([property]), exact=True).results[0]
    raise refusal(
        f'"{property.name}" needs exact arithmetic, which would take too long',
        "ask it of a smaller setting, or use `lisac simulate`; without forecasts, Storm can go"
        ' further: `pip install ".[storm]"` in the lisac checkout',
    )
