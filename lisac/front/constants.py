"""The values of the constants, and which of them shape the state space."""

import re
from collections.abc import Iterable, Mapping
from fractions import Fraction

from lisac.diagnostics import Diagnostic, LisaError, Span
from lisac.front import limits, syntax
from lisac.front.problems import Problems, Skip
from lisac.front.spelling import plain
from lisac.front.symbols import Scope, Symbols
from lisac.ir.quantities import Parameter, Quantity, Valued, leaves

Override = str | int | float | Fraction

_TOO_MANY_DIGITS: int = 10**limits.NUMBER_DIGITS
_NUMERAL = re.compile(r"[+-]?(\d+/\d+|(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,4})?)")


class Constants:
    """A constant stays a parameter until something uses it to shape the state space."""

    def __init__(self, problems: Problems, symbols: Symbols, folded: Iterable[str]) -> None:
        self._problems, self._symbols = problems, symbols
        self.values: dict[str, Fraction] = {}
        self.definitions: dict[str, Quantity] = {}
        self.folded = set(folded)
        self.kept: set[str] = set()
        """Those that have been handed out as parameters."""

    def structural(self, node: syntax.Name, scope: Scope) -> Fraction:
        quantity, value = self._find(node, scope)
        self.fold(quantity)
        return value

    def quantity(self, node: syntax.Name, scope: Scope) -> Valued:
        found = self._find(node, scope)
        if node.text in self.folded and node.text not in scope.constants:
            return Valued(found.value, found.value)
        parts = list(leaves(found.quantity))
        self._problems.spend("terms", len(parts) - 1, node.span)
        self.kept.update(part.name for part in parts if isinstance(part, Parameter))
        return found

    def fold(self, quantity: Quantity) -> None:
        """The state space depends on this value, and so on all that it is made from."""
        pending = [quantity]
        while pending:
            for leaf in leaves(pending.pop()):
                if isinstance(leaf, Parameter) and leaf.name not in self.folded:
                    self.folded.add(leaf.name)
                    pending.append(self.definitions[leaf.name])

    def sized(self, value: Fraction | int, span: Span) -> Fraction | int:
        if _is_too_long(value):
            title = f"this number has more digits than the limit of {limits.NUMBER_DIGITS}"
            raise self._problems.report(title, span, "round the numbers that it is made from")
        return value

    def division_by_zero(self, span: Span) -> Skip:
        return self._problems.report("this divisor is 0", span, "divide by another number")

    def _find(self, node: syntax.Name, scope: Scope) -> Valued:
        if node.text not in self.values:
            hint = "define it under CONSTANTS, above any constant that uses it"
            if self._symbols.counters.get(node.text):
                hint = f"did you mean the counter #[{node.text}]?"
            title = f"there is no constant `{node.text}`"
            raise self._problems.unknown(title, node.span, node.text, self.values, hint)
        self._symbols.mention(node.span, node.text, "reads")
        return scope.constants.get(node.text) or Valued(
            Parameter(node.text), self.values[node.text]
        )


def exact_values(overrides: Mapping[str, Override]) -> dict[str, Fraction]:
    values = {name: _exact(value) for name, value in overrides.items()}
    errors = [
        Diagnostic(
            f"the value given for `{name}` is not a number, or has too many digits",
            hint="a decimal has a point, not a comma"
            if isinstance(given := overrides[name], str) and re.search(r"\d,\d", given)
            else "write it like 3, 0.25, 1/3 or 1e-9",
        )
        for name, value in values.items()
        if value is None
    ]
    if errors:
        raise LisaError(*errors)
    return {name: value for name, value in values.items() if value is not None}


def shown(value: Fraction) -> str:
    """A short decimal if that is exact, or else the fraction."""
    if abs(value) < 10**9 and Fraction(decimal := f"{float(value):.12g}") == value:
        return decimal
    return str(value)


def _exact(value: Override) -> Fraction | None:
    if not isinstance(value, int | Fraction):  # Decimals and NumPy's numbers print as they are.
        text = re.sub(r"\s*/\s*", "/", plain(str(value))[: 3 * limits.NUMBER_DIGITS].strip())
        if not _NUMERAL.fullmatch(text) or re.search("/0+$", text):
            return None
        value = Fraction(text)
    return None if _is_too_long(value) else Fraction(value)


def _is_too_long(value: Fraction | int) -> bool:
    return abs(value.numerator) >= _TOO_MANY_DIGITS or value.denominator >= _TOO_MANY_DIGITS
