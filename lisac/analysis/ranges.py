"""Ranges of constants in PRISM's notation, `low:high` and `low:step:high`, in exact arithmetic."""

import math
from collections.abc import Iterable, Mapping
from fractions import Fraction
from itertools import product
from typing import TypeAlias

from lisac.diagnostics import LisaError, refusal
from lisac.front.constants import Override, exact_values, shown

Range: TypeAlias = Override | Iterable[Override]
"""One number, several numbers, or a text in the range notation."""
Setting: TypeAlias = dict[str, Fraction]

MOST_POINTS = 10_000

_NOTATION = "write low:high, which steps by 1, or low:step:high"


def grid(ranges: Mapping[str, Range]) -> list[Setting]:
    """Every combination of the values. As in PRISM, the last constant changes fastest."""
    axes = [values_of(name, given) for name, given in ranges.items()]
    _require_few(math.prod(map(len, axes)))
    return [dict(zip(ranges, values, strict=True)) for values in product(*axes)]


def values_of(name: str, given: Range) -> list[Fraction]:
    if isinstance(given, str) and ":" in given:
        return _steps(name, given)
    listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    values = list(dict.fromkeys(_number(name, value) for value in listed))
    if not values:
        raise refusal(f"`{name}` is given no values", "give it at least one")
    return values


def varying(settings: list[Setting]) -> list[str]:
    """The constants that take more than one value."""
    return [name for name in settings[0] if any(s[name] != settings[0][name] for s in settings)]


def describe(setting: Mapping[str, Fraction]) -> str:
    return ", ".join(f"{name}={shown(value)}" for name, value in setting.items())


def as_number(value: Fraction) -> int | float:
    return int(value) if value.denominator == 1 else float(value)


def _steps(name: str, text: str) -> list[Fraction]:
    def wrong(problem: str, hint: str = _NOTATION) -> LisaError:
        return refusal(f"the range {name}={text} {problem}", hint)

    parts = text.split(":")
    if len(parts) > 3 or not all(map(str.strip, parts)):
        raise wrong("does not have two or three numbers")
    low, *steps, high = (_number(name, part) for part in parts)
    step = steps[0] if steps else Fraction(1)
    if step <= 0:
        raise wrong("has a step that is not positive")
    if high < low or (steps and step > high - low):
        problem = "ends before it begins" if high < low else "has a step longer than the range"
        raise wrong(problem, "the step goes in the middle: low:step:high" if steps else _NOTATION)
    count = (high - low) // step + 1
    _require_few(count)
    return [low + step * position for position in range(count)]


def _number(name: str, value: Override) -> Fraction:
    # Through its text, so that a NumPy number is read like the one that it prints as.
    return exact_values({name: value if isinstance(value, Fraction) else str(value)})[name]


def _require_few(points: int) -> None:
    if points > MOST_POINTS:
        title = f"the ranges have more points than the limit of {MOST_POINTS:,}"
        raise refusal(title, "take longer steps, or fewer constants at a time")
