"""Exact quantities as text, over the constants that a PRISM user may edit."""

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction

from lisac.ir.intervals import LARGEST
from lisac.ir.nodes import Model
from lisac.ir.quantities import Arithmetic, Clock, Parameter, Quantity, evaluate, leaves
from lisac.prism.names import Names
from lisac.prism.syntax import ANY, ATOM, PRODUCT, SUM, bracket

_LARGEST_FACTOR = 9999
"""PRISM multiplies whole numbers in 32 bits, so a larger factor is written as a decimal."""


class Numbers:
    def __init__(self, model: Model, names: Names, bounds: Iterable[Quantity]) -> None:
        """The constants that step `bounds` read are declared whole, where they are."""
        self._names, self._values = names, model.parameters
        self._definitions = {constant.name: constant.definition for constant in model.constants}
        counting = self._behind(bounds)
        self._whole: set[str] = set()
        self._rounded: dict[str, float] = {}
        for name, definition in self._definitions.items():
            if name in counting and self._is_whole(definition):
                self._whole.add(name)
            is_lossy = self._is_lossy(definition)
            self._rounded[name] = self._in_floats(self._values[name] if is_lossy else definition)

    def constants(self) -> Iterator[tuple[str, str, str]]:
        """The type, name and definition of each constant."""
        for name, definition in self._definitions.items():
            if name in self._whole:
                yield "int", self._name(name), self._text(definition, "", ANY, LARGEST)
            else:
                yield "double", self._name(name), self.real(definition)

    def real(self, quantity: Quantity, clock: str = "", asked: int = ANY) -> str:
        largest = LARGEST if isinstance(quantity, Fraction) else _LARGEST_FACTOR
        return self._text(quantity, clock, asked, largest)

    def count(self, quantity: Quantity) -> str:
        if self._is_whole(quantity):
            return self._text(quantity, "", ATOM, LARGEST)
        return f"(round({self.real(quantity)}))"

    def _text(self, quantity: Quantity, clock: str, asked: int, largest: int) -> str:
        match quantity:
            case Parameter(name):
                return self._name(name)
            case Clock():
                return clock
            case Fraction():
                return _fraction(quantity, asked, largest)
        binds = SUM if quantity.sign in "+-" else PRODUCT
        left = self._text(quantity.left, clock, binds, largest)
        text = left + quantity.sign + self._text(quantity.right, clock, binds + 1, largest)
        return (
            self._pinned(quantity, text)
            if self._is_lossy(quantity)
            else bracket(text, binds, asked)
        )

    def _pinned(self, quantity: Quantity, text: str) -> str:
        """The exact value for the constants as they are, and the formula for any others."""
        tests = [
            f"{self._name(name)}={self.real(definition)}"
            for name in sorted(self._behind([quantity]))
            if isinstance(definition := self._definitions[name], Fraction)
        ]
        return f"({' & '.join(tests)} ? {self.real(evaluate(quantity, self._values))} : {text})"

    def _is_lossy(self, quantity: Quantity) -> bool:
        """Whether floats lose this difference, as they lose the 0 in `1-p-q` at 0.7 and 0.3."""
        if not isinstance(quantity, Arithmetic) or quantity.sign not in "+-":
            return False
        kinds = set(map(type, leaves(quantity)))
        if Clock in kinds or Parameter not in kinds:
            return False
        exact = evaluate(quantity, self._values)
        return not math.isclose(self._in_floats(quantity), exact, rel_tol=1e-12)

    def _in_floats(self, quantity: Quantity) -> float:
        if isinstance(quantity, Arithmetic):
            sides = (Fraction(self._in_floats(side)) for side in (quantity.left, quantity.right))
            try:
                return float(evaluate(Arithmetic(quantity.sign, *sides), {}))
            except ZeroDivisionError:
                return 0.0
        if isinstance(quantity, Parameter):
            return self._rounded[quantity.name]
        return float(evaluate(quantity, {}))

    def _is_whole(self, quantity: Quantity) -> bool:
        match quantity:
            case Arithmetic(sign, left, right):
                return sign != "/" and self._is_whole(left) and self._is_whole(right)
            case Parameter(name):
                return name in self._whole
        return isinstance(quantity, Fraction) and quantity.denominator == 1

    def _behind(self, quantities: Iterable[Quantity]) -> set[str]:
        """The constants that the quantities read, directly or through others."""
        found: set[str] = set()
        pending = list(quantities)
        while pending:
            for leaf in leaves(pending.pop()):
                if isinstance(leaf, Parameter) and leaf.name not in found:
                    found.add(leaf.name)
                    pending.append(self._definitions[leaf.name])
        return found

    def _name(self, constant: str) -> str:
        return self._names(f"{constant}:")


def _fraction(number: Fraction, asked: int, largest: int) -> str:
    top, bottom = (f"{n}.0" if abs(n) > largest else str(n) for n in number.as_integer_ratio())
    text, binds = (top, ATOM) if number.denominator == 1 else (f"{top}/{bottom}", PRODUCT)
    return bracket(text, ANY if number < 0 else binds, asked)
