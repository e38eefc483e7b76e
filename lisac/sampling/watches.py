"""What a run is watched for, and how it ended."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from lisac.diagnostics import refusal
from lisac.ir.expressions import Expr, negate
from lisac.ir.formulas import (
    Always,
    Formula,
    Holds,
    Next,
    Property,
    Query,
    RewardUntil,
    RewardWithin,
    Until,
)
from lisac.ir.nodes import Model
from lisac.ir.quantities import ZERO, Quantity, evaluate
from lisac.native.kernels import Bytes, Floats, Longs

OPEN, HIT, MISSED, EXPIRED = range(4)
"""How a watch stands. One that is still open when its run is cut off is undecided."""


@dataclass(frozen=True)
class Watch:
    """Waits for `goal` while `hold` holds, for at most `bound` cycles."""

    goal: Expr
    hold: Expr = 1
    bound: int | None = None
    skips_start: bool = False
    """The goal does not count in state 0."""
    rewards: tuple[str, ...] = ()
    """These are summed while it is open."""
    readings: tuple[Expr, ...] = ()
    """These are read in the run's last state, so such a watch has its runs to itself."""
    is_measured: bool = False

    @property
    def can_stop_early(self) -> bool:
        """Whether nothing is left to learn once the goal is out of reach."""
        return self.bound is None or not (self.rewards or self.is_measured)

    def needs(self) -> list[Property]:
        """Properties that depend on all that this does, for slicing."""
        exprs = (self.goal, self.hold, *self.readings)
        sums = (Query(RewardWithin(reward, ZERO)) for reward in self.rewards)
        formulas: list[Formula] = [*map(Holds, exprs), *sums]
        return [Property("", formula, "") for formula in formulas]


class Ending(NamedTuple):
    """One watch's part in some runs."""

    status: Bytes
    rewards: list[Floats]
    readings: list[Longs]


class Endings(NamedTuple):
    watched: list[Ending]
    cycles: int
    faulty: Longs
    """The numbers of the runs that met a fault."""


def watch_for(property: Property, model: Model) -> Watch:
    """`G` is watched for its opposite."""

    def within(watch: Watch, bound: Quantity | None) -> Watch:
        cycles = None if bound is None else int(evaluate(bound, model.parameters))
        return replace(watch, bound=cycles)

    match property.formula:
        case Holds(condition):
            return Watch(condition, bound=0)
        case Query(Next(Holds(goal))):
            return Watch(goal, bound=1, skips_start=True)
        case Query(Until(Holds(hold), Holds(goal), bound)):
            return within(Watch(goal, hold), bound)
        case Query(Always(Holds(hold), bound)):
            return within(Watch(negate(hold)), bound)
        case Query(RewardUntil(reward, Holds(goal))):
            return Watch(goal, rewards=(reward,))
        case Query(RewardWithin(reward, bound)):
            return within(Watch(0, rewards=(reward,)), bound)
    raise refusal(
        f'"{property.name}" has nested operators, which runs cannot estimate: {property.text}',
        "answer it with `lisac check`, and choose the others with --property",
    )
