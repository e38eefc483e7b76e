"""Where a model checker's answers on the emitted files can differ from the program's."""

from collections.abc import Iterator

from lisac.ir.nodes import Model
from lisac.passes.faults import can_fail
from lisac.passes.hidden import outer_bounds_caveat


def caveats(model: Model) -> Iterator[str]:
    """Of a simplified model that still has its `Fail` statements."""
    if can_fail(model):
        yield (
            "the program may use a bad index, which the model records and runs past: no answer"
            " means anything unless the first property, that there is no fault, is true"
        )
    for forecast in model.forecasts:
        yield (
            f"the forecast {forecast.subject} is left free: min and max only enclose the agent's"
            " value, and a verdict may not be the agent's"
        )
    yield from outer_bounds_caveat(model)
