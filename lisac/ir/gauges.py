"""A signed number that is read off the end of each run: `simulate --measure`."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, TypeAlias

UNTIL = " until"
"""The name of the property whose condition ends a measured run."""


@dataclass(frozen=True, slots=True)
class Reading:
    """A whole number in the last state. It is lowered as the condition of this property."""

    property: str


@dataclass(frozen=True, slots=True)
class Earned:
    reward: str


@dataclass(frozen=True, slots=True)
class Combined:
    """Of its operands from left to right; `abs` has one."""

    operator: Literal["+", "-", "*", "/", "abs", "min", "max"]
    operands: tuple["Term", ...]


Term: TypeAlias = Fraction | Reading | Earned | Combined


@dataclass(frozen=True, slots=True)
class Gauge:
    name: str
    term: Term


def inputs(term: Term) -> Iterator[Reading | Earned]:
    if isinstance(term, Combined):
        for operand in term.operands:
            yield from inputs(operand)
    elif not isinstance(term, Fraction):
        yield term
