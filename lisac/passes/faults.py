"""Faults as a variable, so that whoever can find a state can find them."""

from dataclasses import replace

from lisac.ir.expressions import Expr, Ref, op
from lisac.ir.nodes import Assign, Fail, Let, Model, Stage, Statement, Variable

FAULT = Ref("fault")
"""The number of the fault in the cycle that led to this state, or 0."""


def with_fault_variable(model: Model) -> Model:
    """The model with `FAULT` in place of each `Fail`. One that cannot fail stays as it is."""
    if not any(isinstance(statement, Fail) for statement in (*model.init, *model.cycle)):
        return model
    variable = Variable(FAULT.name, 0, len(model.faults), model.subjects[-1].name)
    stages = [Stage(stage.name, _without_fails(stage.statements)) for stage in model.stages]
    return replace(
        model,
        variables=(*model.variables, variable),
        init=_without_fails(model.init) + _first_fault(model.init, "initial fault"),
        stages=(*stages, Stage("fail", _first_fault(model.cycle, "fault"))),
    )


def _without_fails(statements: tuple[Statement, ...]) -> tuple[Statement, ...]:
    return tuple(statement for statement in statements if not isinstance(statement, Fail))


def _first_fault(statements: tuple[Statement, ...], name: str) -> tuple[Statement, ...]:
    lets: list[Statement] = []
    first: Expr = 0
    for statement in reversed(statements):
        if isinstance(statement, Fail):
            value = op("if", op("!=", statement.fault, 0), statement.fault, first)
            first = Ref(f"{name} {len(lets)}")
            lets.append(Let(first.name, value))
    return (*lets, Assign(FAULT.name, first))
