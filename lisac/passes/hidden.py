"""Which choices and forecasts see state that a real agent cannot.

A solved model's choices and forecasts read all of its state. So slice the model for a property
first: what is left is what the property depends on. The test is on dependencies, not on states, so
it may report a sight that changes no value, but it misses none.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lisac.ir.nodes import AGENT, Choose, Model, Variable
from lisac.passes.slicing import Slicer


class HiddenRead(NamedTuple):
    subject: str
    reader: str
    """`the choice of plan for +^[Fog]`, or `the forecast ^[Risky]`."""
    variables: tuple[str, ...]
    """Of the WORLD, a percept's timer, an action's case, a channel or a teammate. Never empty."""

    def __str__(self) -> str:
        first, *others = self.variables
        more = f" and {len(others)} more" if others else ""
        return f"{self.reader} sees {first}{more}, which a real agent cannot"


def hidden_reads_of_choices(sliced: Model) -> Iterator[HiddenRead]:
    """Only choices of plan count: the environment may know everything."""
    for choice in sliced.cycle:
        if not isinstance(choice, Choose) or choice.owner != AGENT:
            continue
        if unseen := _hidden_from(choice.subject, sliced.variables, sliced):
            yield HiddenRead(choice.subject, f"the choice of plan for {choice.subject}", unseen)


def outer_bounds_caveat(model: Model) -> Iterator[str]:
    if read := next(hidden_reads_of_choices(model), None):
        yield f"min and max are outer bounds: {read}"


def hidden_reads_of_forecasts(sliced: Model) -> Iterator[HiddenRead]:
    """A forecast sees only what its own query depends on."""
    if not sliced.forecasts:
        return
    slicer = Slicer(sliced)
    for forecast in sliced.forecasts:
        read = slicer.variables([forecast.property])
        variables = (variable for variable in sliced.variables if variable.name in read)
        if unseen := _hidden_from(forecast.subject, variables, sliced):
            yield HiddenRead(forecast.subject, f"the forecast {forecast.subject}", unseen)


def is_hidden_from(reader: str, variable: Variable, model: Model) -> bool:
    """Whether the member that has the subject `reader` cannot see the variable."""
    subject = model.subject[variable.subject]
    is_foreign = subject.agent != model.subject[reader].agent and subject.kind != "cycle"
    return variable.hidden or subject.hidden or is_foreign


def _hidden_from(reader: str, variables: Iterable[Variable], model: Model) -> tuple[str, ...]:
    return tuple(it.name for it in variables if is_hidden_from(reader, it, model))
