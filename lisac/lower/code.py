"""Collects the statements of a block, naming and simplifying what they compute."""

from collections import Counter
from collections.abc import Callable
from typing import TypeAlias

from lisac.ir.expressions import Expr, Op, Ref, both, choose_if, negate, op
from lisac.ir.intervals import Interval, interval, simplify
from lisac.ir.nodes import (
    Assign,
    Choose,
    Draw,
    Earn,
    Fail,
    Let,
    Signal,
    SignalKind,
    Stage,
    Statement,
    Variable,
)
from lisac.ir.quantities import ZERO, Quantity

View: TypeAlias = Callable[[str], Expr]
"""What each name of the checked program stands for at one point of the cycle."""


class Code:
    def __init__(self, prefix: str = "") -> None:
        self.statements: list[Statement] = []
        self.ranges: dict[str, Interval] = {}
        self.variables: list[Variable] = []
        self._prefix = prefix
        self._named: dict[Expr, Ref] = {}
        self._uses: Counter[str] = Counter()

    def declare(self, variable: Variable) -> Expr:
        self.variables.append(variable)
        self.ranges[variable.name] = variable.low, variable.high
        return Ref(variable.name)

    def timer(self, subject: str, role: str, high: int, hidden: bool = False) -> Expr:
        """A variable of the lowering's own that starts at 0, or just 0 if it could be no more."""
        if high == 0:
            return 0
        return self.declare(Variable(f"{subject} {role}", 0, high, subject, hidden=hidden))

    def let(self, name: str, value: Expr) -> Expr:
        value, bounds = simplify(value, self.ranges)
        if not isinstance(value, Op):
            return value
        if value not in self._named:
            self._named[value] = reference = Ref(self.fresh(name))
            self.ranges[reference.name] = bounds
            self.statements.append(Let(reference.name, value))
        return self._named[value]

    def assign(self, variable: Expr, value: Expr) -> None:
        if isinstance(variable, Ref) and value != variable:
            self.statements.append(Assign(variable.name, self.simplified(value)))

    def outcome(self, statement: Draw | Choose) -> Ref:
        self.statements.append(statement)
        self.ranges[statement.name] = 0, len(statement.outcomes) - 1
        return Ref(statement.name)

    def earn(self, reward: str, when: Expr, amount: Quantity, subject: str) -> None:
        if amount != ZERO and (when := self.simplified(when)) != 0:
            self.statements.append(Earn(reward, when, amount, subject))

    def signal(self, kind: SignalKind, subject: str, when: Expr, detail: str = "") -> None:
        if (when := self.simplified(when)) != 0:
            self.statements.append(Signal(kind, subject, when, detail))

    def fail(self, fault: Expr) -> None:
        if (fault := self.simplified(fault)) != 0:
            self.statements.append(Fail(fault))

    def stage(self, name: str) -> Stage:
        """The statements since the stage before."""
        stage, self.statements = Stage(name, tuple(self.statements)), []
        return stage

    def fresh(self, name: str) -> str:
        name = self._prefix + name
        self._uses[name] += 1
        return name if self._uses[name] == 1 else f"{name} ({self._uses[name]})"

    def simplified(self, expr: Expr) -> Expr:
        return simplify(expr, self.ranges)[0]

    def interval(self, expr: Expr) -> Interval:
        return interval(expr, self.ranges)

    def evaluate(self, expr: Expr, view: View, when: Expr = 1) -> Expr:
        """The value of a program's expression, which is evaluated only `when` that holds."""
        value, fault = self.split(expr, view)
        self.fail(choose_if(when, fault, 0))
        return value

    def split(self, expr: Expr, view: View) -> tuple[Expr, Expr]:
        """The value of a program's expression, and the fault in evaluating it or else 0."""
        if not isinstance(expr, Op):
            return view(expr.name) if isinstance(expr, Ref) else expr, 0
        values, faults = zip(*(self.split(operand, view) for operand in expr.operands), strict=True)
        if expr.operator == "guard":
            own = choose_if(values[0], faults[2], values[1])
            return values[2], choose_if(op("!=", faults[0], 0), faults[0], own)
        value = op(expr.operator, *values)
        if not any(faults):
            return value, 0
        if expr.operator in ("if", "pick"):
            faults = faults[0], op(expr.operator, values[0], *faults[1:])
        elif expr.operator in ("and", "or"):
            passed = values if expr.operator == "and" else tuple(map(negate, values))
            faults = self._while_undecided(passed, faults)
        return value, op("max", *(fault for fault in faults if fault != 0), 0)

    def _while_undecided(
        self, passed: tuple[Expr, ...], faults: tuple[Expr, ...]
    ) -> tuple[Expr, ...]:
        """The faults of those operands that a short circuit does not skip."""
        reached: list[Expr] = []
        kept = []
        for goes_on, fault in zip(passed, faults, strict=True):
            if fault != 0:
                reached = [self.let("index is used", both(*reached))]
                kept.append(choose_if(reached[0], fault, 0))
            reached.append(goes_on)
        return tuple(kept)
