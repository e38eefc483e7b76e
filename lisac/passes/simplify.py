"""The same behaviour in fewer statements, for the readers that only verify."""

from dataclasses import replace

from lisac.ir.expressions import Expr, any_of, both, choose_if, equals, op, total
from lisac.ir.nodes import Case, Draw, Let, Model, Signal, Stage, Statement
from lisac.ir.quantities import ONE
from lisac.passes.liveness import without_dead_temporaries


def simplify(model: Model) -> Model:
    """Drop the signals, settle the draws that are certain, and drop what nothing reads."""
    stages = [Stage(stage.name, _settled(stage.statements)) for stage in model.stages]
    live = without_dead_temporaries([s for stage in stages for s in stage.statements])
    init = without_dead_temporaries(_settled(model.init))
    return keep_statements(replace(model, init=init, stages=tuple(stages)), live)


def keep_statements(model: Model, statements: tuple[Statement, ...]) -> Model:
    kept = set(map(id, statements))
    stages = (
        Stage(stage.name, tuple(s for s in stage.statements if id(s) in kept))
        for stage in model.stages
    )
    return replace(model, stages=tuple(stage for stage in stages if stage.statements))


def applies(case: Case, clock: Expr) -> Expr:
    if case.span is None:
        return case.guard
    first, last = case.span
    if first == last:
        return both(case.guard, equals(clock, first))
    return both(case.guard, op(">=", clock, first) if first else 1, op("<=", clock, last))


def _settled(statements: tuple[Statement, ...]) -> tuple[Statement, ...]:
    return tuple(
        _certain_outcome(s) if isinstance(s, Draw) and all(ONE in c.weights for c in s.cases) else s
        for s in statements
        if not isinstance(s, Signal)
    )


def _certain_outcome(draw: Draw) -> Let:
    cases: dict[int, list[Expr]] = {}
    for case in draw.cases:
        cases.setdefault(case.weights.index(ONE), []).append(applies(case, draw.clock))
    terms = [choose_if(any_of(when), outcome, 0) for outcome, when in cases.items() if outcome]
    return Let(draw.name, op("max", *terms) if len(terms) > 1 else total(terms))
