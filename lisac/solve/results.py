"""What every engine returns."""

import math
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any, Literal

from lisac.extras import frame
from lisac.ir.expressions import COMPARISONS
from lisac.ir.formulas import Relation

PRECISION = 1e-6
"""Every value is right within this, relative."""

Json = dict[str, object]


@dataclass(frozen=True)
class Value:
    """A number known to lie between `low` and `high`."""

    low: float
    high: float
    exact: Fraction | None = None

    @staticmethod
    def exactly(number: Fraction) -> "Value":
        return Value(float(number), float(number), number)

    @staticmethod
    def around(number: float, relative_error: float) -> "Value":
        return Value(number * (1 - relative_error), number * (1 + relative_error))

    def __float__(self) -> float:
        return self.low if self.low == self.high else (self.low + self.high) / 2

    def __str__(self) -> str:
        return f"{float(self):.7g}"

    @property
    def fraction(self) -> str:
        """The exact value if it is known. `str` would refuse a long one."""
        if self.exact is None:
            return str(self)
        return "/".join(f"{Decimal(n):f}" for n in self.exact.as_integer_ratio()).removesuffix("/1")

    def meets(self, relation: Relation, threshold: Fraction) -> bool | None:
        """None where the bounds lie on both sides of the threshold."""
        ends = (self.low, self.high) if self.exact is None else (self.exact,)
        verdicts = {COMPARISONS[relation](end, threshold) for end in ends}
        return verdicts.pop() if len(verdicts) == 1 else None


INFINITE = Value(math.inf, math.inf)


@dataclass(frozen=True)
class Result:
    """A number (`value`), both bounds of an MDP (`min` and `max`), or a `verdict`.

    A verdict on one threshold also has the `value` that was tested, if the engine gives it.
    """

    name: str
    value: Value | None = None
    min: Value | None = None
    max: Value | None = None
    verdict: bool | Literal["undecided"] | None = None

    def to_json(self, exact: bool = False) -> Json:
        if self.verdict is not None:
            return {"name": self.name, "value": self.verdict}
        values = {"value": self.value, "min": self.min, "max": self.max}
        numbers = {key: _number(value, exact) for key, value in values.items() if value}
        return {"name": self.name, **numbers}

    def to_row(self) -> Json:
        values = {"value": self.value, "min": self.min, "max": self.max}
        numbers = {key: float(value) if value else math.nan for key, value in values.items()}
        return {"name": self.name, **numbers, "verdict": self.verdict}


@dataclass(frozen=True)
class CheckReport:
    type: Literal["dtmc", "mdp"]
    states: int
    results: tuple[Result, ...]
    exact: bool = False
    notes: tuple[str, ...] = ()

    def __getitem__(self, name: str) -> Result:
        return {result.name: result for result in self.results}[name]

    def to_json(self) -> Json:
        return {
            "model": {"type": self.type, "states": self.states},
            "results": [result.to_json(self.exact) for result in self.results],
        }

    def to_frame(self) -> Any:
        """A pandas data frame. Verdicts have their own column, so the others hold only numbers."""
        return frame([result.to_row() for result in self.results])


def _number(value: Value, exact: bool) -> float | str:
    if math.isinf(value.low):
        return "inf"
    return value.fraction if exact else float(f"{float(value):.12g}")
