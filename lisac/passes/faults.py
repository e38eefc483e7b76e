"""Faults as a variable, so that whoever can find a state can find them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from lisac.ir.expressions import Expr, Op, Ref, choose_if, op
from lisac.ir.nodes import Assign, Fail, Let, Model, Stage, Statement, Variable

FAULT = Ref("fault")
"""The number of the first fault of a run, or 0."""


def can_fail(model: Model) -> bool:
    return any(isinstance(statement, Fail) for statement in (*model.init, *model.cycle))


def with_fault_variable(model: Model, flag: str = FAULT.name, subject: str = "") -> Model:
    """The model with the variable `flag` in place of each `Fail`. One with none stays as it is."""
    if not can_fail(model):
        return model
    variable = Variable(flag, 0, len(model.faults), subject or model.subjects[-1].name)
    stages = [Stage(stage.name, _without_faults(stage.statements)) for stage in model.stages]
    return replace(
        model,
        variables=(*model.variables, variable),
        init=(*_without_faults(model.init), *_record(model.init, flag, 0, "initial fault")),
        stages=(*stages, Stage("faults", _record(model.cycle, flag, Ref(flag), "fault"))),
    )


def _without_faults(statements: Iterable[Statement]) -> tuple[Statement, ...]:
    return tuple(statement for statement in statements if not isinstance(statement, Fail))


def _record(
    statements: Iterable[Statement], flag: str, earlier: Expr, name: str
) -> tuple[Statement, ...]:
    faults = [statement.fault for statement in statements if isinstance(statement, Fail)]
    lets: list[Statement] = []

    def first(part: Sequence[Expr]) -> Expr:
        if len(part) == 1:
            return part[0]
        left, right = first(part[: len(part) // 2]), first(part[len(part) // 2 :])
        if isinstance(left, Op):
            lets.append(let := Let(f"{name} {len(lets) + 1}", left))
            left = Ref(let.name)
        return choose_if(op(">", left, 0), left, right)

    assignment = Assign(flag, first([earlier, *faults]))
    return (*lets, assignment)
