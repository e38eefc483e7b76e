"""The model's conditions and outcomes, in the program's own words."""

from lisac.ir.expressions import COMPARISONS, Expr, Op, Ref
from lisac.ir.nodes import FLIPS, RUNNING, Choose, Draw, Model

_CALLS = ("abs", "min", "max", "if", "pick")


def phrase(expr: Expr, model: Model, nested: bool = False) -> str:
    match expr:
        case int():
            return ("false", "true")[bool(expr)]
        case Ref(name):
            return name
        case Op("not", (operand,)):
            return f"~{phrase(operand, model, nested=True)}"
        case Op("=" | "!=" as sign, (Ref(name), int(value))):
            return _equation(name, sign, value, model)
    is_logical = expr.operator in ("and", "or")
    parts = [
        str(part) if isinstance(part, int) and not is_logical else phrase(part, model, nested=True)
        for part in expr.operands
    ]
    if expr.operator in _CALLS:
        return f"{expr.operator}({', '.join(parts)})"
    text = f" {expr.operator} ".join(parts)
    return f"({text})" if nested and expr.operator not in COMPARISONS else text


def _equation(name: str, sign: str, value: int, model: Model) -> str:
    variable, subject = model.variable[name], model.subject.get(name)
    kind, has_label = subject and subject.kind, 0 <= value - variable.low < len(variable.labels)
    if kind == "plan" and has_label:
        if not value:
            return f"{plan_label(name, model)} {'idle' if sign == '=' else 'running'}"
        return f"{plan_label(name, model)} {'not ' * (sign == '!=')}at `{variable.labels[value]}`"
    if kind != "counter" and name.startswith("^") and value in (0, 1):
        return name if (sign == "=") == value else f"~{name}"
    return f"{name} {sign} {variable.labels[value - variable.low] if has_label else value}"


def plan_label(name: str, model: Model) -> str:
    sentence = model.subject[name].sentence
    return f"@[{sentence}]" if sentence else name


def happening(point: Draw | Choose, outcome: int, was_true: bool, model: Model) -> str:
    """What a draw's outcome is, or a choice's rank. `was_true` is a percept's value before it."""
    name, kind = point.subject, model.subject[point.subject].kind
    if kind == "event":
        return f"the choice of a plan for {name}"
    if isinstance(point, Choose):
        return f"{name} is {point.outcomes[outcome]}"
    if kind == "percept":
        verb = "turns" if outcome == FLIPS else "stays"
        return f"{name} {verb} {'true' if was_true != (outcome == FLIPS) else 'false'}"
    if kind != "action":
        return f"{name}: {point.outcomes[outcome]}"
    return (
        f"{name} runs on" if outcome == RUNNING else f"{name} ends with {point.outcomes[outcome]}"
    )
