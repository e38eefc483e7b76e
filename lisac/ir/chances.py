"""The exact weights of a draw, as a table that every reader can index."""

from collections.abc import Iterator, Mapping
from fractions import Fraction

from lisac.diagnostics import LisaError, refusal
from lisac.ir.nodes import Case, Draw
from lisac.ir.quantities import Clock, evaluate, leaves


def reads_clock(case: Case) -> bool:
    return any(isinstance(leaf, Clock) for weight in case.weights for leaf in leaves(weight))


def weights(case: Case, parameters: Mapping[str, Fraction], clock: int = 0) -> tuple[Fraction, ...]:
    try:
        return tuple(evaluate(weight, parameters, clock) for weight in case.weights)
    except ZeroDivisionError:
        raise damaged() from None


def damaged(subject: str = "a draw") -> LisaError:
    """For weights that are no distribution, which only a damaged file can have."""
    title = f"the compiled agent is damaged: the outcomes of {subject} do not add up"
    return refusal(title, "compile it again from its source")


def clocks(case: Case) -> range:
    """One value of the clock for each different row of weights that the case has."""
    first, last = case.span or (0, 0)
    return range(first, (last if reads_clock(case) else first) + 1)


def rows(draw: Draw, parameters: Mapping[str, Fraction]) -> Iterator[tuple[Fraction, ...]]:
    """The weights of each case in turn, for each of its `clocks`."""
    for case in draw.cases:
        for clock in clocks(case):
            yield weights(case, parameters, clock)
