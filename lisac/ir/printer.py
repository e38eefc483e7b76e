"""The IR as text, for people."""

from collections.abc import Iterator

from lisac.ir.expressions import Expr, Op, Ref
from lisac.ir.nodes import Assign, Choose, Draw, Earn, Fail, Let, Model, Signal, Statement
from lisac.ir.quantities import Arithmetic, Clock, Parameter, Quantity

_CALLS = ("abs", "min", "max", "if", "pick", "guard")


def show_model(model: Model) -> str:
    lines = [f"{model.type} {model.source}"]
    lines += [f"const {c.name} = {show_quantity(c.definition)}" for c in model.constants]
    lines += [f"var `{v.name}` in {v.low}..{v.high}" for v in model.variables]
    for name, block in (("init", model.init), *((s.name, s.statements) for s in model.stages)):
        lines += ["", f"{name}:"]
        lines += [f"  {line}" for statement in block for line in _statement(statement)]
    return "\n".join(lines) + "\n"


def show(expr: Expr, nested: bool = False) -> str:
    if not isinstance(expr, Op):
        return f"`{expr.name}`" if isinstance(expr, Ref) else str(expr)
    if expr.operator in _CALLS:
        return f"{expr.operator}({', '.join(map(show, expr.operands))})"
    parts = [show(operand, nested=True) for operand in expr.operands]
    if expr.operator == "not":
        return f"not {parts[0]}"
    text = f" {expr.operator} ".join(parts)
    return f"({text})" if nested else text


def show_quantity(quantity: Quantity) -> str:
    match quantity:
        case Parameter(name):
            return name
        case Clock():
            return "clock"
        case Arithmetic(sign, left, right):
            return f"({show_quantity(left)} {sign} {show_quantity(right)})"
    return str(quantity)


def _statement(statement: Statement) -> Iterator[str]:
    match statement:
        case Let(name, value):
            yield f"let `{name}` = {show(value)}"
        case Assign(name, value):
            yield f"`{name}` := {show(value)}"
        case Draw(name, _, owner, outcomes, cases, clock):
            yield f"draw `{name}` by {owner} of {', '.join(outcomes)}; clock {show(clock)}"
            for case in cases:
                span = " at {}..{}".format(*case.span) if case.span else ""
                yield f"  {show(case.guard)}{span}: {', '.join(map(show_quantity, case.weights))}"
        case Choose(name, _, owner, outcomes, enabled):
            yield f"choose `{name}` by {owner}"
            yield from (f"  {o} if {show(e)}" for o, e in zip(outcomes, enabled, strict=True))
        case Earn(reward, times, amount):
            yield f"earn {show_quantity(amount)} {reward} times {show(times)}"
        case Fail(fault):
            yield f"fail {show(fault)}"
        case Signal(kind, subject, when, detail):
            yield f"signal {subject} {kind}{f' ({detail})' if detail else ''} if {show(when)}"
