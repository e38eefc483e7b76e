"""The model's conditions and outcomes, in the program's own words."""

from collections.abc import Mapping

from lisac.analysis.explain.minds import Attitude
from lisac.front.teams.program import salience_name
from lisac.ir.expressions import COMPARISONS, Expr, Op, Ref
from lisac.ir.nodes import FLIPS, RUNNING, Choose, Draw, Model
from lisac.ir.teams import DELIVERED
from lisac.passes.memoryless import is_drawn_afresh

_CALLS = ("abs", "min", "max", "if", "pick")


def phrase(expr: Expr, model: Model, nested: bool = False) -> str:
    match expr:
        case int():
            return ("false", "true")[bool(expr)]
        case Ref(name):
            note = model.variable[name].subject
            return f"{note} is salient" if name == salience_name(note) else name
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
    if attitude := Attitude.of(name):
        text = f"{attitude.member} {attitude.predicate(variable.labels[value])}"
        return text if sign == "=" else f"~({text})"
    if model.subject[variable.subject].kind == "channel" and not value:
        return f"{variable.subject} is {'not ' * (sign == '!=')}empty"
    if kind != "counter" and name.startswith("^") and value in (0, 1):
        return name if (sign == "=") == value else f"~{name}"
    return f"{name} {sign} {variable.labels[value - variable.low] if has_label else value}"


def plan_label(name: str, model: Model) -> str:
    sentence = model.subject[name].sentence
    return f"@[{sentence}]" if sentence else name


def happening(
    point: Draw | Choose,
    outcome: int,
    before: Mapping[str, int],
    after: Mapping[str, int],
    model: Model,
) -> str:
    """What a draw's outcome is, or a choice's rank. `after` has the salience that follows it."""
    name, subject = point.subject, model.subject[point.subject]
    kind, was_true = subject.kind, bool(before.get(name))
    if kind == "event":
        return f"the choice of a plan for {name}"
    if isinstance(point, Choose) or is_drawn_afresh(point):
        return f"{name} is {point.outcomes[outcome]}"
    if kind == "percept":
        verb = "turns" if outcome == FLIPS else "stays"
        return f"{name} {verb} {'true' if was_true != (outcome == FLIPS) else 'false'}"
    if kind == "channel":
        return _carrying(point, outcome, before, model)
    if kind == "memory":
        return _walking(subject.agent, before, after, model)
    if kind in ("note", "counter"):
        return f"the choice of whom to ask for {name}"
    if kind != "action":
        return f"{name}: {point.outcomes[outcome]}"
    return (
        f"{name} runs on" if outcome == RUNNING else f"{name} ends with {point.outcomes[outcome]}"
    )


def _carrying(draw: Draw, outcome: int, before: Mapping[str, int], model: Model) -> str:
    assert model.team
    channel = next(each for each in model.team.channels if each.name == draw.subject)
    message = model.variable[channel.slots[0]].labels[before[channel.slots[0]]]
    verb = "delivers" if draw.outcomes[outcome] == DELIVERED else "loses"
    return f"{channel.name} {'still carries' if outcome == RUNNING else verb} {message}"


def _walking(member: str, before: Mapping[str, int], after: Mapping[str, int], model: Model) -> str:
    """No direction differs from another, so a step is told by what it brings in or out of reach."""
    notes = {flag: model.subject[model.variable[flag].subject] for flag in after}
    own = [flag for flag, note in notes.items() if note.agent == member]
    shown = own if len(own) == 1 else [flag for flag in own if after[flag] != before[flag]]
    parts = (f"{notes[flag].name} {'salient' if after[flag] else 'forgotten'}" for flag in shown)
    return f"the memory of {member} takes a step" + f" that leaves {', '.join(parts)}" * bool(shown)
