"""Expressions as text that PRISM and Storm read in the same way."""

from collections.abc import Collection, Mapping, Sequence

from lisac.ir.expressions import COMPARISONS, LOGICAL, Expr, Op, Ref, negate
from lisac.prism.names import Names
from lisac.prism.spills import Definition

# How tightly each form binds. An operand that binds less tightly than asked gets brackets.
ANY, OR, AND, COMPARISON, SUM, PRODUCT, ATOM = range(7)

_WIDEST = 64
"""The tools recurse once for each operand of a chain, so longer ones are bracketed in parts."""


def bracket(text: str, binds: int, asked: int) -> str:
    return text if binds >= asked else f"({text})"


class Syntax:
    """Variables are whole numbers, as in the paper. A formula is Boolean if its value is."""

    def __init__(
        self, names: Names, definitions: Mapping[str, Definition], inlined: Collection[str]
    ) -> None:
        self._names = names
        self._inlined = {name: definitions[name].value for name in inlined}
        self._truths = {name for name, each in definitions.items() if _is_logical(each.value)}

    def natural(self, expr: Expr) -> str:
        return self.condition(expr) if _is_logical(expr) else self.number(expr)

    def condition(self, expr: Expr, asked: int = ANY) -> str:
        match expr:
            case int():
                return "true" if expr else "false"
            case Ref(name) if name in self._inlined:
                return self.condition(self._inlined[name], asked)
            case Ref(name) if name in self._truths:
                return self._names(name)
            case Op("not", [operand]):
                if self._is_boolean(operand):
                    text = self.condition(operand, ATOM)
                    return f"!({text})" if text.startswith("!") else f"!{text}"
                return bracket(f"{self.number(operand, SUM)}=0", COMPARISON, asked)
            case Op("and", operands):
                parts = [self.condition(operand, AND) for operand in operands]
                return bracket(_chain(" & ", parts), AND, asked)
            case Op("or", operands):
                parts = [self.condition(operand, COMPARISON) for operand in operands]
                return bracket(_chain(" | ", parts), OR, asked)
            case Op("=" | "!=" as relation, [left, 0 | 1 as right]) if self._is_boolean(left):
                is_plain = (relation == "=") == bool(right)
                return self.condition(left if is_plain else negate(left), asked)
            case Op(relation, [left, right]) if relation in COMPARISONS:
                text = f"{self.number(left, SUM)}{relation}{self.number(right, SUM)}"
                return bracket(text, COMPARISON, asked)
        return bracket(f"{self.number(expr, SUM)}=1", COMPARISON, asked)

    def number(self, expr: Expr, asked: int = ANY) -> str:
        if isinstance(expr, int):
            return bracket(str(expr), ANY if expr < 0 else ATOM, asked)  # `<-` is one token.
        if self._is_boolean(expr):
            return bracket(f"{self.condition(expr, ATOM)} ? 1 : 0", ANY, asked)
        if isinstance(expr, Ref):
            value = self._inlined.get(expr.name)
            return self._names(expr.name) if value is None else self.number(value, asked)
        match expr.operator, expr.operands:
            case "if", [test, then, otherwise]:
                parts = self.condition(test, ATOM), self.number(then, OR), self.number(otherwise)
                return bracket("{} ? {} : {}".format(*parts), ANY, asked)
            case "+", [value, int(less)] if less < 0:
                return bracket(f"{self.number(value, SUM)}{less}", SUM, asked)
            case "+", terms:
                return bracket(_chain("+", [self.number(term, SUM) for term in terms]), SUM, asked)
            case "-", [0, right]:
                return bracket(f"-{self.number(right, ATOM)}", ANY, asked)
            case "-", [left, right]:
                return bracket(
                    f"{self.number(left, SUM)}-{self.number(right, PRODUCT)}", SUM, asked
                )
            case "*", [left, right]:
                text = f"{self.number(left, PRODUCT)}*{self.number(right, ATOM)}"
                return bracket(text, PRODUCT, asked)
        operands = list(map(self.number, expr.operands))
        return f"{expr.operator}({_chain(', ', operands, expr.operator)})"

    def _is_boolean(self, expr: Expr) -> bool:
        return expr.name in self._truths if isinstance(expr, Ref) else _is_logical(expr)


def _is_logical(expr: Expr) -> bool:
    return isinstance(expr, Op) and expr.operator in LOGICAL


def _chain(sign: str, parts: Sequence[str], function: str = "") -> str:
    while len(parts) > _WIDEST:
        runs = (parts[at : at + _WIDEST] for at in range(0, len(parts), _WIDEST))
        parts = [f"{function}({sign.join(run)})" if len(run) > 1 else run[0] for run in runs]
    return sign.join(parts)
