"""What every engine returns."""

import math
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from decimal import (
    MAX_EMAX,
    MIN_EMIN,
    ROUND_CEILING,
    ROUND_FLOOR,
    ROUND_HALF_EVEN,
    Context,
    Decimal,
)
from fractions import Fraction
from typing import Any, Literal

from lisac.extras import frame
from lisac.ir.expressions import COMPARISONS
from lisac.ir.formulas import Relation

PRECISION = 1e-6
"""Every value is right within this, relative."""
NEGLIGIBLE = 1e-250
"""Below this, underflow can keep doubles from that precision."""
ALMOST_ONE, _LEAST_POSITIVE = math.nextafter(1, 0), math.nextafter(0, 1)

Json = dict[str, object]
Verdict = bool | Literal["undecided"]


@dataclass(frozen=True)
class Value:
    """A number known to lie between `low` and `high`."""

    low: float
    high: float
    exact: Fraction | None = None
    is_open: bool = field(default=False, repr=False)
    """The number equals neither bound. So one that is below 1, say, is known not to be 1."""
    finer: tuple[Fraction, Fraction] | None = field(default=None, repr=False)
    """Bounds that are closer than doubles can be, or beyond their range."""

    @staticmethod
    def exactly(number: Fraction) -> "Value":
        return Value(round_down(number), round_up(number), number)

    @staticmethod
    def between(low: Fraction, high: Fraction) -> "Value":
        return Value(round_down(low), round_up(high), is_open=True, finer=(low, high))

    @staticmethod
    def around(number: float, relative_error: float) -> "Value":
        return Value(number * (1 - relative_error), number * (1 + relative_error))

    @property
    def is_precise(self) -> bool:
        low, high = self.ends
        return low == high or high <= low * (1 + 2 * Fraction(PRECISION))

    @property
    def is_beyond_doubles(self) -> bool:
        """Whether it is positive and finite, but too small or too large for doubles to give."""
        low, high = self.ends
        if not self.is_precise:
            return high < NEGLIGIBLE
        return 0 < high < sys.float_info.min or sys.float_info.max < low < math.inf

    def __float__(self) -> float:
        """The middle. It is 0, infinite, or 1 from below, only if the number truly is."""
        low, high = self.ends
        if low == math.inf or low == high == 0:
            return float(low)
        middle = max(nearest(low + (high - low) / 2), _LEAST_POSITIVE)
        if low < (short := float(f"{middle:.12g}")) < high:  # So 7, and not 7.000000000000002.
            middle = short
        return min(middle, ALMOST_ONE if self._is_below_one else sys.float_info.max)

    @property
    def double(self) -> float:
        """For tables and plots: NaN where no double is known to be near it."""
        return float(self.to_json()) if self.is_precise and not self.is_beyond_doubles else math.nan

    def __str__(self) -> str:
        low, high = self.ends
        if not self.is_precise:
            most = _digits(high, ROUND_CEILING)
            return f"<{most}" if high < NEGLIGIBLE else f"{_digits(low, ROUND_FLOOR)} to {most}"
        if self.is_beyond_doubles:
            return _digits((low + high) / 2, ROUND_HALF_EVEN)
        return f"{min(float(self), 0.9999999) if self._is_below_one else float(self):.7g}"

    @property
    def fraction(self) -> str:
        """The exact value if it is known. `str` would refuse a long one."""
        if self.exact is None:
            return str(self)
        return "/".join(f"{Decimal(n):f}" for n in self.exact.as_integer_ratio()).removesuffix("/1")

    def to_json(self, exact: bool = False) -> float | str:
        """Text where a reader that uses doubles would get the number wrong."""
        if exact or self.low == math.inf or self.is_beyond_doubles:
            return self.fraction if exact else str(self)
        rounded = float(f"{float(self):.12g}")
        return min(rounded, ALMOST_ONE) if self._is_below_one else rounded

    def meets(self, relation: Relation, threshold: Fraction) -> bool | None:
        """None where the bounds lie on both sides of the threshold."""
        sides = {(end > threshold) - (end < threshold) for end in self.ends}
        verdicts = {COMPARISONS[relation](side, 0) for side in sides if side or not self.is_open}
        return verdicts.pop() if len(verdicts) == 1 else None

    @property
    def ends(self) -> tuple[Fraction | float, Fraction | float]:
        if self.exact is not None:
            return self.exact, self.exact
        return self.finer or (self.low, self.high)

    @property
    def _is_below_one(self) -> bool:
        return self.meets("<", Fraction(1)) is True


def nearest(number: Fraction | Decimal | float) -> float:
    """The double nearest to a number that is not negative. Only infinity gives infinity."""
    return math.inf if number == math.inf else float(min(number, sys.float_info.max))


def round_down(number: Fraction) -> float:
    near = nearest(number)
    return near if near <= number else math.nextafter(near, -math.inf)


def round_up(number: Fraction) -> float:
    near = nearest(number)
    return near if near >= number else math.nextafter(near, math.inf)


def rounded(number: Fraction | float, digits: int, rounding: str) -> Decimal:
    """To so many significant digits, however large or small it is."""
    return Context(digits, rounding, MIN_EMIN, MAX_EMAX).divide(*number.as_integer_ratio())


def _digits(number: Fraction | float, rounding: str) -> str:
    if number == math.inf:
        return "inf"
    short = rounded(number, 7, rounding).normalize(Context(Emin=MIN_EMIN, Emax=MAX_EMAX))
    return f"{short:f}" if -5 < short.adjusted() < 7 else f"{short:e}"


INFINITE = Value(math.inf, math.inf)


@dataclass(frozen=True)
class Result:
    """A number (`value`), both bounds of an MDP (`min` and `max`), or a `verdict`.

    A verdict on one threshold also has the `value` that was tested, if the engine gives it. A
    number that could not be found to `PRECISION` is "undecided" too.
    """

    name: str
    value: Value | None = None
    min: Value | None = None
    max: Value | None = None
    verdict: Verdict | None = None
    notes: tuple[str, ...] = ()
    """The caveats on this result."""
    in_full_view: bool | None = None
    """Where hidden state leaves the verdict undecided: what it is if the agent sees everything."""

    @property
    def values(self) -> dict[str, Value]:
        fields = {"value": self.value, "min": self.min, "max": self.max}
        return {key: value for key, value in fields.items() if value}

    def noting(self, *notes: str) -> "Result":
        return replace(self, notes=(*self.notes, *notes))

    def unconfirmed(self, peer: str) -> "Result":
        return self.noting(f"this is {peer}'s answer, which lisac could not confirm")

    def to_json(self, exact: bool = False) -> Json:
        record: Json = {"name": self.name}
        if self.verdict is None:
            record |= {key: value.to_json(exact) for key, value in self.values.items()}
        else:
            record["value"] = self.verdict
        return with_notes(record, self.notes)

    def to_row(self) -> Json:
        numbers = dict.fromkeys(("value", "min", "max"), math.nan)
        numbers |= {key: value.double for key, value in self.values.items()}
        return with_notes({"name": self.name, **numbers, "verdict": self.verdict}, self.notes)


@dataclass(frozen=True)
class CheckReport:
    type: Literal["dtmc", "mdp"]
    states: int
    results: tuple[Result, ...]
    exact: bool = False
    notes: tuple[str, ...] = ()
    """Every caveat: those on the whole model, and each result's own, behind its name."""

    def __getitem__(self, name: str) -> Result:
        return {result.name: result for result in self.results}[name]

    def to_json(self) -> Json:
        model = {"type": self.type, "states": self.states}
        results = [result.to_json(self.exact) for result in self.results]
        return with_notes({"model": model, "results": results}, self.notes)

    def to_frame(self) -> Any:
        """A pandas data frame. Verdicts have their own column, so the others hold only numbers."""
        return frame([result.to_row() for result in self.results])


def combine(operator: Literal["not", "and", "or"], operands: Iterable[Verdict]) -> Verdict:
    """Kleene's three-valued logic."""
    verdicts, decisive = set(operands), operator == "or"
    if operator == "not":
        return "undecided" if "undecided" in verdicts else True not in verdicts
    if decisive in verdicts:
        return decisive
    return "undecided" if "undecided" in verdicts else not decisive


def with_notes(record: Json, notes: Sequence[str]) -> Json:
    return record | {"notes": list(notes)} if notes else record


def notes_of(results: Iterable[Result]) -> tuple[str, ...]:
    """Each result's notes, behind its name."""
    return tuple(dict.fromkeys(f'"{it.name}": {note}' for it in results for note in it.notes))
