"""PCTL with rewards. Every bound counts reasoning cycles."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from lisac.ir.expressions import Expr
from lisac.ir.quantities import ONE, Quantity

Optimum = Literal["min", "max"]
Relation = Literal["<", "<=", ">", ">="]

MIRRORED: dict[str, Relation] = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
"""Each relation once both of its sides are negated."""
OTHER_OPTIMUM: dict[str, Optimum] = {"min": "max", "max": "min"}


@dataclass(frozen=True, slots=True)
class Holds:
    """A condition on one state. Whatever holds no query is one `Holds`."""

    condition: Expr


@dataclass(frozen=True, slots=True)
class Connective:
    operator: Literal["not", "and", "or"]
    operands: tuple["Formula", ...]


@dataclass(frozen=True, slots=True)
class Next:
    goal: "Formula"


@dataclass(frozen=True, slots=True)
class Until:
    """`F goal` is `Until(Holds(1), goal)`."""

    hold: "Formula"
    goal: "Formula"
    bound: Quantity | None = None


@dataclass(frozen=True, slots=True)
class Always:
    hold: "Formula"
    bound: Quantity | None = None


@dataclass(frozen=True, slots=True)
class RewardUntil:
    reward: str
    goal: "Formula"


@dataclass(frozen=True, slots=True)
class RewardWithin:
    reward: str
    bound: Quantity


Measure: TypeAlias = Next | Until | Always | RewardUntil | RewardWithin


@dataclass(frozen=True, slots=True)
class Threshold:
    relation: Relation
    value: Quantity


@dataclass(frozen=True, slots=True)
class Query:
    """A `P` or `R` operator. Only the whole of a property may be one without a threshold."""

    measure: Measure
    optimum: Optimum | None = None
    threshold: Threshold | None = None

    @property
    def optima(self) -> tuple[Optimum, ...]:
        """The values that this query asks of an MDP."""
        if self.optimum:
            return (self.optimum,)
        if self.threshold:
            return ("min",) if self.threshold.relation in (">", ">=") else ("max",)
        return ("min", "max")


Formula: TypeAlias = Holds | Connective | Query


@dataclass(frozen=True, slots=True)
class Property:
    name: str
    formula: Formula
    text: str
    """The formula as the user wrote it."""


def operands(formula: Formula) -> tuple[Formula, ...]:
    match formula:
        case Connective(_, inner):
            return inner
        case Query(Until(hold, goal)):
            return hold, goal
        case Query(Next(operand) | Always(operand) | RewardUntil(_, operand)):
            return (operand,)
    return ()


def walk(formula: Formula) -> Iterator[Formula]:
    yield formula
    for operand in operands(formula):
        yield from walk(operand)


def conditions(formula: Formula) -> list[Expr]:
    return [part.condition for part in walk(formula) if isinstance(part, Holds)]


def rewards(formula: Formula) -> list[str]:
    return [
        part.measure.reward
        for part in walk(formula)
        if isinstance(part, Query) and isinstance(part.measure, RewardUntil | RewardWithin)
    ]


def step_bound(measure: Measure) -> Quantity | None:
    if isinstance(measure, Next):
        return ONE
    return None if isinstance(measure, RewardUntil) else measure.bound


def asks_for_a_number(formula: Formula) -> bool:
    return isinstance(formula, Query) and not formula.threshold


def is_flat(formula: Formula) -> bool:
    """Whether the formula is one query over plain conditions."""
    return isinstance(formula, Query) and all(isinstance(part, Holds) for part in operands(formula))


def map_conditions(formula: Formula, change: Callable[[Expr], Expr]) -> Formula:
    if isinstance(formula, Holds):
        return Holds(change(formula.condition))
    return map_operands(formula, lambda operand: map_conditions(operand, change))


def map_operands(formula: Formula, change: Callable[[Formula], Formula]) -> Formula:
    if isinstance(formula, Holds):
        return formula
    changed = tuple(map(change, operands(formula)))
    if isinstance(formula, Connective):
        return Connective(formula.operator, changed)
    measure = formula.measure
    match measure:
        case Until():
            measure = replace(measure, hold=changed[0], goal=changed[1])
        case Always():
            measure = replace(measure, hold=changed[0])
        case Next() | RewardUntil():
            measure = replace(measure, goal=changed[0])
    return replace(formula, measure=measure)
