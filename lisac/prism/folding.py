"""Simplifies what a command writes, given its guard and its outcome."""

from collections.abc import Callable, Mapping

from lisac.ir.expressions import COMPARISONS, Expr, Op, Ref, both, choose_if, either, negate, op
from lisac.ir.intervals import Interval, combine
from lisac.prism.spills import Definition, Steps, Write

_LONGEST_INLINED = 20


def implied(guard: Expr, ranges: Mapping[str, Interval]) -> dict[str, Interval]:
    """The narrower ranges that names have wherever the guard holds."""
    facts: dict[str, Interval] = {}
    for part in guard.operands if isinstance(guard, Op) and guard.operator == "and" else [guard]:
        match part:
            case Ref(name):
                facts[name] = 1, 1
            case Op("not", [Ref(name)]):
                facts[name] = 0, 0
            case Op("=" | "<=" | ">=" as relation, [Ref(name), int(value)]):
                low, high = facts.get(name, ranges[name])
                low = low if relation == "<=" else max(low, value)
                high = high if relation == ">=" else min(high, value)
                if low <= high:
                    facts[name] = low, high
    return facts


class Folder:
    """Folds expressions under `facts`, looking inside the definitions that `opens` accepts."""

    def __init__(
        self, steps: Steps, facts: Mapping[str, Interval], opens: Callable[[str], bool], hint: str
    ) -> None:
        """`hint` goes into the name of each definition that is still long once it is folded."""
        self._steps, self._facts, self._opens, self._hint = steps, facts, opens, hint
        self._seen: dict[str, tuple[Expr, Interval]] = {}

    def __call__(self, expr: Expr) -> Expr:
        return self._fold(expr)[0]

    def next_value(self, write: Write) -> Expr:
        return self._short(f"{write.variable} next", *self._fold(write.value), "next values")

    def _fold(self, expr: Expr) -> tuple[Expr, Interval]:
        if isinstance(expr, int):
            return expr, (expr, expr)
        if isinstance(expr, Ref):
            if expr.name not in self._seen:
                self._seen[expr.name] = self._name(expr)
            return self._seen[expr.name]
        if expr.operator == "if":
            test = self._fold(expr.operands[0])
            if isinstance(test[0], int):
                return self._fold(expr.operands[2 - test[0]])
            parts = [test, *map(self._fold, expr.operands[1:])]
        else:
            parts = list(map(self._fold, expr.operands))
        low, high = bounds = combine(expr.operator, [bounds for _, bounds in parts])
        return low if low == high else _rebuild(expr, parts), bounds

    def _name(self, name: Ref) -> tuple[Expr, Interval]:
        low, high = bounds = self._facts.get(name.name) or self._steps.ranges[name.name]
        definition = self._steps.definitions.get(name.name)
        if low == high or definition is None or not self._opens(name.name):
            return low if low == high else name, bounds
        value, bounds = self._fold(definition.value)
        if value == definition.value and not definition.source:
            return name, bounds
        return self._short(f"{name.name} {self._hint}", value, bounds, definition.stage), bounds

    def _short(self, name: str, value: Expr, bounds: Interval, stage: str) -> Expr:
        if _size(value) <= _LONGEST_INLINED:
            return value
        return self._steps.define(name, Definition(value, stage), bounds)


def _rebuild(expr: Op, parts: list[tuple[Expr, Interval]]) -> Expr:
    match expr.operator, parts:
        case "min", [(value, (_, high)), (int(limit), _)] if high <= limit:
            return value
        case "max", [(value, (low, _)), (int(limit), _)] if low >= limit:
            return value
        case relation, [(Op("if") as value, _), (int(), _)] if relation in COMPARISONS:
            return _compare(Op(relation, (value, parts[1][0])))
    return op(expr.operator, *[operand for operand, _ in parts])


def _compare(comparison: Op) -> Expr:
    """`(c ? 0 : 4) = 0` is just `c`."""
    value, number = comparison.operands
    if not (isinstance(value, Op) and value.operator == "if"):
        return op(comparison.operator, value, number)
    test = value.operands[0]
    then, otherwise = (_compare(Op(comparison.operator, (v, number))) for v in value.operands[1:])
    if isinstance(then, int):
        return either(test, otherwise) if then else both(negate(test), otherwise)
    if isinstance(otherwise, int):
        return either(negate(test), then) if otherwise else both(test, then)
    return choose_if(test, then, otherwise)


def _size(expr: Expr) -> int:
    return 1 + sum(map(_size, expr.operands)) if isinstance(expr, Op) else 1
