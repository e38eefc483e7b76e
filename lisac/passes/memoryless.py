"""Percepts that are drawn afresh in every cycle, whatever they were.

The cycle draws whether a percept flips, so its next value reads its last. Where the odds of being
true are the same either way, drawing the value itself lets a slice drop the last one.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from lisac.ir.expressions import Expr, Ref, choose_if, equals, negate, substitute
from lisac.ir.nodes import FLIPS, HOLDS, WAITS, Case, Draw, Let, Model, Stage, Statement
from lisac.ir.quantities import ONE, ZERO, calculate
from lisac.passes.liveness import reads

_VALUES = "false", "true"


def draw_afresh(model: Model) -> Model:
    """For a simplified model. It is returned as it is if it has no such percept."""
    mentions = Counter(name for statement in model.cycle for name in reads(statement))
    lets = {let.value: let.name for let in model.cycle if isinstance(let, Let)}
    changes: dict[str, Statement] = {}
    for draw in model.cycle:
        if isinstance(draw, Draw) and mentions[draw.name] == 1:
            old, outcome = Ref(draw.subject), Ref(draw.name)
            name = lets.get(choose_if(equals(outcome, FLIPS), negate(old), old))
            if name and (cases := _of_the_value(draw)):
                changes[draw.name] = replace(draw, outcomes=_VALUES, cases=cases)
                changes[name] = Let(name, outcome)

    def changed(stage: Stage) -> Iterator[Statement]:
        for s in stage.statements:
            yield changes.get(s.name, s) if isinstance(s, Let | Draw) else s

    stages = tuple(Stage(stage.name, tuple(changed(stage))) for stage in model.stages)
    return replace(model, stages=stages) if changes else model


def is_drawn_afresh(draw: Draw) -> bool:
    """Whether the outcome of a cycle's draw is a percept's new value."""
    return draw.outcomes == _VALUES


def _of_the_value(draw: Draw) -> tuple[Case, ...]:
    """The cases of a draw of the new value, or none if the old one matters."""
    if any(case.span or case.weights[WAITS] != ZERO for case in draw.cases):
        return ()
    off, on = _cases_when(draw, 0), _cases_when(draw, 1)
    if off.keys() != on.keys():
        return ()
    for guard, case in off.items():
        # Compared as formulas, since a constant of the emitted file may be edited.
        rises, falls = case.weights[FLIPS], on[guard].weights[FLIPS]
        if falls != calculate("-", ONE, rises) and rises != calculate("-", ONE, falls):
            return ()
    return tuple(Case(guard, (c.weights[HOLDS], c.weights[FLIPS])) for guard, c in off.items())


def _cases_when(draw: Draw, value: int) -> dict[Expr, Case]:
    guards = ((substitute(case.guard, {draw.subject: value}), case) for case in draw.cases)
    return {guard: case for guard, case in guards if guard != 0}
