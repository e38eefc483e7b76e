"""The numbers of a comparison, which are estimated or proved, and their differences."""

import math
from dataclasses import dataclass, field
from decimal import ROUND_CEILING, ROUND_HALF_EVEN
from fractions import Fraction

from lisac.sampling.results import json_number, verdict_json
from lisac.solve.results import Json, Result, Value, Verdict, round_down, round_up, rounded


@dataclass(frozen=True)
class Figure:
    """`low` and `high` are a confidence interval, or proved bounds."""

    value: float
    """NaN if there is none, or if no double is near it."""
    low: float
    high: float
    verdict: Verdict | None = None
    reason: str = ""
    """Why a simulated verdict is undecided."""
    text: str = ""
    """A proved value, with no more digits than are known."""
    ends: tuple[Fraction, Fraction] | None = field(default=None, repr=False)
    """Its bounds in full, if they are finite."""

    @staticmethod
    def of(result: Result, value: Value | None) -> "Figure":
        if value is None:
            return Figure(math.nan, math.nan, math.nan, result.verdict)
        low, high = value.ends
        ends = (Fraction(low), Fraction(high)) if high < math.inf else None
        return Figure(value.double, value.low, value.high, result.verdict, "", str(value), ends)

    def __sub__(self, other: "Figure") -> "Figure":
        if self.ends and other.ends:
            return _between(self.ends[0] - other.ends[1], self.ends[1] - other.ends[0])
        low, high = self.low - other.high, self.high - other.low
        return Figure(self.value - other.value, low, high)

    def to_json(self) -> Json:
        numbers = {key: json_number(getattr(self, key)) for key in ("value", "low", "high")}
        if math.isnan(self.value) and self.text:
            numbers["value"] = self.text
        return {**numbers, **verdict_json(self.verdict, self.reason)}


def _between(low: Fraction, high: Fraction) -> Figure:
    """Close values cancel, so the bounds on their difference may leave even its sign open."""
    if low < 0 and high <= 0:
        it = _between(-high, -low)
        return Figure(-it.value, -it.high, -it.low, text=f"-{it.text}")
    if low < 0:
        error = rounded(max(-low, high), 1, ROUND_CEILING)
        return Figure(0.0, -round_up(-low), round_up(high), text=f"0 ± {error:e}")
    size = Value.exactly(low) if low == high else Value.between(low, high)
    if size.is_precise:
        return Figure(size.double, size.low, size.high, text=str(size))
    digits = 1 + rounded(high / (high - low), 1, ROUND_HALF_EVEN).adjusted()
    middle = rounded((low + high) / 2, digits, ROUND_HALF_EVEN)
    error = rounded(max(high - Fraction(middle), Fraction(middle) - low), 1, ROUND_CEILING)
    value = math.nan if size.is_beyond_doubles or size.high == math.inf else float(size)
    return Figure(value, round_down(low), round_up(high), text=f"{middle:g} ± {error:e}")
