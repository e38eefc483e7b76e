"""Cooperative answers to a query over a table.

A set of constraints is a bit mask. Each row has the mask of those that it meets.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from lisac.ir.expressions import COMPARISONS

Value: TypeAlias = str | Fraction
Row: TypeAlias = Sequence[Value]


class Constraint(NamedTuple):
    column: int
    relation: str
    value: Value

    def is_met(self, row: Row) -> bool:
        return COMPARISONS[self.relation](row[self.column], self.value)

    def distance(self, row: Row) -> Fraction:
        cell = row[self.column]
        assert isinstance(cell, Fraction) and isinstance(self.value, Fraction)
        return Fraction(0) if self.is_met(row) else abs(cell - self.value)


class Answer(NamedTuple):
    """Rows and constraints go by their positions."""

    matches: list[int]
    failing: list[list[int]]
    """The minimal sub-conjunctions that no row meets."""
    nearest: list[int]


def answer(rows: Sequence[Row], constraints: Sequence[Constraint]) -> Answer:
    whole = 2 ** len(constraints) - 1
    masks = [sum(c.is_met(row) << at for at, c in enumerate(constraints)) for row in rows]
    if whole in masks or not rows:
        return Answer([at for at, mask in enumerate(masks) if mask == whole], [], [])
    satisfiable = set(masks)
    for subset in range(whole, 0, -1):
        if subset in satisfiable:
            satisfiable.update(_smaller(subset))
    failing = [
        _positions(subset)
        for subset in range(whole + 1)
        if subset not in satisfiable and satisfiable.issuperset(_smaller(subset))
    ]
    nearest: set[int] = set()
    for kept in set(masks):
        left_out = _positions(whole - kept)
        if not any(kept | 1 << at in satisfiable for at in left_out):
            fitting = {at: rows[at] for at, mask in enumerate(masks) if mask == kept}
            for at in left_out:
                nearest.update(_nearest(fitting, constraints[at]))
    return Answer([], sorted(failing, key=lambda each: (len(each), each)), sorted(nearest))


def _nearest(rows: dict[int, Row], relaxed: Constraint) -> list[int]:
    """None for a constraint that has no metric."""
    if not isinstance(relaxed.value, Fraction):
        return []
    least = min(map(relaxed.distance, rows.values()))
    return [at for at, row in rows.items() if relaxed.distance(row) == least]


def _positions(mask: int) -> list[int]:
    return [at for at in range(mask.bit_length()) if mask >> at & 1]


def _smaller(mask: int) -> Iterator[int]:
    return (mask - (1 << at) for at in _positions(mask))
