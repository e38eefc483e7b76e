"""Turns straight-line IR into one Python function.

The source holds only identifiers made here and integers. No name or sentence from a program or a
loaded file ever reaches it, so no input can run code.
"""

from collections.abc import Sequence
from typing import assert_never

from lisac.ir.expressions import Expr, Op, Ref
from lisac.ir.nodes import Assign, Choose, Draw, Earn, Fail, Let, Signal, Statement, Variable

_INFIX = {
    "and": "and", "or": "or", "+": "+", "-": "-", "*": "*",
    "=": "==", "!=": "!=", "<": "<", "<=": "<=", ">": ">", ">=": ">=",
}  # fmt: skip

# Python refuses deep nesting, and nests a long sum one level for each term.
_DEEPEST = 12
_LONGEST_SUM = 8


def generate(statements: Sequence[Statement], variables: Sequence[Variable]) -> str:
    """The source of `run(state, hooks)`, which `interpreter.Block` describes."""
    writer = _Writer(variables)
    for statement in statements:
        writer.statement(statement)
    lines = [
        f"{_tuple([f'v{slot}' for slot in range(len(variables))])} = state",
        "outcomes, signals, earnings = [], [], []",
        *writer.lines,
        f"return {_tuple(list(writer.successor.values()))}, outcomes, signals, earnings",
    ]
    return "def run(state, hooks):\n" + "".join(f"    {line}\n" for line in lines)


class _Writer:
    def __init__(self, variables: Sequence[Variable]) -> None:
        self.names = {variable.name: f"v{slot}" for slot, variable in enumerate(variables)}
        self.successor = dict(self.names)
        self.lines: list[str] = []
        self.points = self.signals = self.earns = 0

    def statement(self, statement: Statement) -> None:
        match statement:
            case Let(name, value):
                self.names[name] = self.atom(value)
            case Assign(variable, value):
                # The plus turns True into 1.
                self.successor[variable] = self.keep(f"+{self.expression(value)}")
            case Draw():
                self.point(statement.name, self.case_and_clock(statement))
            case Choose():
                self.point(statement.name, [self.expression(e) for e in statement.enabled])
            case Earn():
                times = self.atom(statement.times)
                self.lines.append(f"if {times}: earnings.append(({self.earns}, {times}))")
                self.earns += 1
            case Signal():
                when = self.expression(statement.when)
                self.lines.append(f"if {when}: signals.append({self.signals})")
                self.signals += 1
            case Fail():
                fault = self.atom(statement.fault)
                self.lines.append(f"if {fault}: raise Faulted(+{fault}, outcomes)")
            case _:
                assert_never(statement)

    def point(self, name: str, situation: Sequence[str]) -> None:
        self.names[name] = self.keep(f"hooks[{self.points}](outcomes, {_tuple(situation)})")
        self.lines.append(f"outcomes.append({self.names[name]})")
        self.points += 1

    def case_and_clock(self, draw: Draw) -> list[str]:
        clock = self.atom(draw.clock)
        tests = []
        for number, case in enumerate(draw.cases, 1):
            span = f"{case.span[0]:d} <= {clock} <= {case.span[1]:d} and " if case.span else ""
            tests.append(f"{span}{self.expression(case.guard)} and {number}")
        return [f"({' or '.join([*tests, '0'])}) - 1", clock]

    def keep(self, code: str) -> str:
        name = f"t{len(self.lines)}"
        self.lines.append(f"{name} = {code}")
        return name

    def atom(self, expr: Expr) -> str:
        code = self.expression(expr)
        return self.keep(code) if isinstance(expr, Op) else code

    def expression(self, expr: Expr, depth: int = 0) -> str:
        if isinstance(expr, Ref):
            return self.names[expr.name]
        if not isinstance(expr, Op):
            return f"{expr:d}"
        if depth > _DEEPEST:
            return self.atom(expr)  # Safe to compute early: no expression can fail.
        if expr.operator == "pick":
            return self.pick(self.atom(expr.operands[0]), expr.operands[1:], 0, depth)
        parts = [self.expression(operand, depth + 1) for operand in expr.operands]
        match expr.operator:
            case "not":
                return f"(not {parts[0]})"
            case "if":
                return f"({parts[1]} if {parts[0]} else {parts[2]})"
            case "mod":
                return f"({parts[0]} % max({parts[1]}, 1))"
            case "abs":
                return f"abs({parts[0]})"
            case "min":
                return f"min({', '.join(parts)})"
            case "max":
                return f"max({', '.join(parts)})"
            case "+" if len(parts) > _LONGEST_SUM:
                return f"sum({_tuple(parts)})"
        return "(" + f" {_INFIX[expr.operator]} ".join(parts) + ")"

    def pick(self, index: str, options: Sequence[Expr], first: int, depth: int) -> str:
        """A binary search, so that only the option picked is computed."""
        if all(option == options[0] for option in options[1:]):
            return self.expression(options[0], depth + 1)
        half = len(options) // 2
        low = self.pick(index, options[:half], first, depth + 1)
        high = self.pick(index, options[half:], first + half, depth + 1)
        return f"({low} if {index} < {first + half} else {high})"


def _tuple(items: Sequence[str]) -> str:
    return f"({', '.join(items)}{',' if len(items) == 1 else ''})"
