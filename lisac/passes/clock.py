"""A step bound as a counter of cycles, for a reader that takes no bound."""

from dataclasses import replace

from lisac.ir.expressions import Ref, equals, op
from lisac.ir.formulas import (
    Always,
    Connective,
    Holds,
    Measure,
    Next,
    RewardUntil,
    RewardWithin,
    Until,
)
from lisac.ir.nodes import Assign, Model, Stage, Variable

ELAPSED = "cycles elapsed"


def with_clock(model: Model, cycles: int) -> Model:
    """The model with the variable `ELAPSED`, which counts up to so many cycles."""
    count = Assign(ELAPSED, op("min", op("+", Ref(ELAPSED), 1), cycles))
    return replace(
        model,
        variables=(*model.variables, Variable(ELAPSED, 0, cycles, ELAPSED)),
        init=(*model.init, Assign(ELAPSED, 0)),
        stages=(*model.stages, Stage("count", (count,))),
    )


def on_the_clock(measure: Measure, cycles: int) -> Measure:
    """For a measure with a bound of so many cycles, one without that has its value at the start."""
    early, due = Holds(op("<", Ref(ELAPSED), cycles)), Holds(equals(Ref(ELAPSED), cycles))
    match measure:
        case Next(goal):
            return Until(early, Connective("and", (due, goal)))
        case Until(hold, goal):
            return Until(Connective("and", (early, hold)), goal)
        case Always(hold):
            return Until(hold, Connective("and", (due, hold)))
        case RewardWithin(reward):
            return RewardUntil(reward, due)
    return measure
