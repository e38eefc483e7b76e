"""Generated machine code against Python's own arithmetic."""

import random

import numpy as np
import pytest

from lisac.ir.expressions import COMPARISONS, Op, Ref, substitute
from lisac.ir.intervals import LARGEST, interval, overflows
from lisac.native.codegen import Compiled, Routine
from lisac.native.layout import Layout

RANGES = {
    "flag": (0, 1),
    "fixed": (7, 7),
    "small": (-5, 9),
    "offset": (1000, 1003),
    "wide": (-(10**9), 10**9),
    "whole": (-LARGEST, LARGEST),
}


def number(dice, depth):
    if depth == 0:
        return dice.choice([Ref(dice.choice(list(RANGES))), dice.randint(-4, 4)])
    name = dice.choice(["+", "-", "*", "mod", "abs", "min", "max", "if", "pick", "truth"])
    if name == "truth":
        return truth(dice, depth)
    count = {"abs": 1, "+": 3, "min": 3, "pick": 4}.get(name, 2)
    condition = [truth(dice, depth - 1)] if name == "if" else []
    return Op(name, (*condition, *(number(dice, depth - 1) for _ in range(count))))


def truth(dice, depth):
    if depth == 0:
        return Ref("flag")
    name = dice.choice([*COMPARISONS, "and", "or", "not"])
    operand = number if name in COMPARISONS else truth
    return Op(name, tuple(operand(dice, depth - 1) for _ in range(1 if name == "not" else 2)))


@pytest.mark.parametrize("count", [40, 1200])  # Few are optimised, and many are not.
def test_expressions_have_their_values(count):
    dice = random.Random(count)
    exprs = (number(dice, dice.randint(0, 3)) for _ in range(count))
    values = {str(at): e for at, e in enumerate(exprs) if not overflows(e, RANGES)}
    columns = {
        name: np.array([dice.choice([low, high, dice.randint(low, high)]) for _ in range(19)])
        for name, (low, high) in RANGES.items()
    }
    source, result = Layout(RANGES), Layout({n: interval(e, RANGES) for n, e in values.items()})
    rows = Compiled([Routine(source, [], result, values)]).map(0, source.pack(columns, 19))
    for at, row in enumerate(rows):
        inputs = {name: int(column[at]) for name, column in columns.items()}
        assert result.unpack(row) == {name: substitute(e, inputs) for name, e in values.items()}
