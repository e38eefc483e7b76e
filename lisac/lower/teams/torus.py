"""The geometry of a working memory. A place is an offset from the pointer, on three axes."""

from collections import Counter
from collections.abc import Iterable
from fractions import Fraction
from itertools import accumulate
from typing import TypeAlias

from lisac.ir.expressions import Expr, negate, op, total
from lisac.ir.nodes import ENVIRONMENT, Case, Draw
from lisac.ir.quantities import ONE, ZERO
from lisac.lower.code import Code

Place: TypeAlias = tuple[Expr, ...]

AXES = "xyz"
POINTER: Place = (0, 0, 0)


class Torus:
    def __init__(self, size: int, radius: int) -> None:
        self.size = size
        farthest = len(AXES) * (size // 2)
        self.reach = farthest if radius >= size else min(radius, farthest)
        self.covers_all = self.reach == farthest
        # On a torus of size 2, a step forward and a step back are the same.
        signs = {"+": 1, "-": size - 1} if size > 2 else {"+": 1}
        self._steps = {
            sign + axis: tuple(length * (other == axis) for other in AXES)
            for axis in AXES
            for sign, length in signs.items()
        }
        counts = Counter({0: 1})
        for _ in AXES:
            counts, fewer = Counter(), counts
            for offset in range(size):
                counts.update({d + min(offset, size - offset): n for d, n in fewer.items()})
        self.volumes = list(accumulate(counts[distance] for distance in range(self.reach + 1)))
        """How many places lie within each distance."""

    def step(self, code: Code, subject: str, when: Expr) -> Place:
        """What one random step, if it is taken, adds to every offset."""
        count = len(self._steps)
        cases = (
            Case(negate(when), (ONE, *[ZERO] * count)),
            Case(when, (ZERO, *[Fraction(1, count)] * count)),
        )
        outcomes = ("stays", *(f"steps {name}" for name in self._steps))
        kept = tuple(case for case in cases if case.guard != 0)
        drawn = code.outcome(
            Draw(code.fresh(f"{subject} step"), subject, ENVIRONMENT, outcomes, kept)
        )
        return tuple(
            op("pick", drawn, 0, *axis) for axis in zip(*self._steps.values(), strict=True)
        )

    def moved(self, code: Code, name: str, place: Place, by: Place) -> Place:
        sums = (total(pair) for pair in zip(place, by, strict=True))
        return named(code, name, (op("mod", each, self.size) for each in sums))

    def distance(self, place: Place) -> Expr:
        """Manhattan, the shorter way round each axis."""
        if self.size <= 2:
            return total(place)
        return total(op("min", offset, op("-", self.size, offset)) for offset in place)


def named(code: Code, name: str, offsets: Iterable[Expr]) -> Place:
    return tuple(code.let(f"{name} {axis}", it) for axis, it in zip(AXES, offsets, strict=True))


def place_if(code: Code, name: str, when: Expr, then: Place, otherwise: Place) -> Place:
    return named(code, name, (op("if", when, *pair) for pair in zip(then, otherwise, strict=True)))
