"""Resets what was sensed wherever the next cycle cannot read it, so that states merge.

A free percept that only picks an action's case, say, is dead unless that action is about to begin.
Lowering already resets the timers, cases and plan indices that are not in use.

Conditions are *stable* if the state alone decides them, without any belief that may be reset. One
sweep backwards collects, for each name, the stable conditions under which its value can matter.
A belief's own next value counts as a reader, so one that is dead now is gone after the cycle.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from lisac.ir import formulas
from lisac.ir.expressions import (
    Expr,
    Op,
    Ref,
    any_of,
    both,
    choose_if,
    negate,
    references,
    substitute,
)
from lisac.ir.nodes import Assign, Draw, Let, Model, Stage, Statement, expressions
from lisac.passes.liveness import names_in
from lisac.passes.simplify import keep_statements, simplify

_NEXT, _STAGE = "{} next cycle", "reset"


def reset_dead(model: Model) -> Model:
    """For a simplified model, which then serves only its own properties."""
    if model.forecasts or not (beliefs := _overwritten(model)):
        return model
    relevance = _Relevance(model, beliefs)
    live = {name: when for name in beliefs if (when := relevance.of(name)) != 1}
    if not live:
        return model
    values = {s.variable: s.value for s in model.cycle if isinstance(s, Assign)}
    ahead: dict[str, Expr] = {name: Ref(_NEXT.format(name)) for name in relevance.stable}
    lets = [Let(v.name, values.get(v.name, Ref(v.name))) for v in model.variables]
    ahead |= {let.name: Ref(_NEXT.format(let.name)) for let in relevance.lets}
    later = (*(s for s in model.cycle if isinstance(s, Let)), *relevance.lets)
    lets += [Let(let.name, substitute(let.value, ahead)) for let in later]
    resets: list[Statement] = [Let(_NEXT.format(s.name), s.value) for s in lets if s.name in ahead]
    for name, when in live.items():
        resets.append(Assign(name, choose_if(substitute(when, ahead), values[name], 0)))
    others = tuple(s for s in model.cycle if not (isinstance(s, Assign) and s.variable in live))
    stages = (*keep_statements(model, others).stages, Stage(_STAGE, tuple(resets)))
    return simplify(replace(model, stages=stages))


def reset_beliefs(model: Model) -> set[str]:
    """Those that a state of a reduced model may show as false when they are true."""
    resets = (s for stage in model.stages if stage.name == _STAGE for s in stage.statements)
    return {reset.variable for reset in resets if isinstance(reset, Assign)}


def _overwritten(model: Model) -> list[str]:
    """The percepts and feedbacks that no property observes, and whose own draws ignore them."""
    observed = set(names_in(c for p in model.properties for c in formulas.conditions(p.formula)))
    observed |= {
        draw.subject
        for draw in model.cycle
        if isinstance(draw, Draw) and draw.subject in names_in(expressions(draw))
    }
    return [
        s.variable
        for s in model.cycle
        if isinstance(s, Assign)
        and s.variable not in observed
        and s.variable in model.subject
        and model.subject[s.variable].kind in ("percept", "feedback")
    ]


class _Relevance:
    def __init__(self, model: Model, beliefs: Iterable[str]) -> None:
        self._tainted = set(beliefs)
        self.stable = set(model.variable) - self._tainted
        self.lets: list[Let] = []
        """They name conditions, over the stable names and each other."""
        self._uses: dict[str, list[Expr]] = defaultdict(list)
        for let in (s for s in model.cycle if isinstance(s, Let)):
            if self._is_stable(let.value):
                self.stable.add(let.name)
            elif not self._tainted.isdisjoint(references(let.value)):
                self._tainted.add(let.name)
        for statement in reversed(model.cycle):
            if not isinstance(statement, Let):
                for expr in expressions(statement):
                    self._visit(expr, 1)
            elif statement.name in self._tainted:
                self._visit(statement.value, self.of(statement.name))

    def of(self, name: str) -> Expr:
        """Holds in every state from which the name's value can change what a cycle does."""
        return self._named(any_of(self._uses[name]))

    def _visit(self, expr: Expr, when: Expr) -> None:
        if isinstance(expr, Ref) and expr.name in self._tainted:
            self._uses[expr.name].append(when)
        if not isinstance(expr, Op) or self._tainted.isdisjoint(references(expr)):
            return
        if expr.operator == "if":
            test, then, otherwise = expr.operands
            self._visit(test, when)
            self._visit(then, self._named(both(when, *self._implied(test, True))))
            self._visit(otherwise, self._named(both(when, *self._implied(test, False))))
            return
        if expr.operator in ("and", "or"):
            when = self._named(both(when, *self._implied(expr, expr.operator == "and")))
        for operand in expr.operands:
            self._visit(operand, when)

    def _implied(self, test: Expr, holds: bool) -> Iterator[Expr]:
        """Stable conditions without which the test cannot come out that way."""
        splits = isinstance(test, Op) and test.operator == ("and" if holds else "or")
        for part in test.operands if isinstance(test, Op) and splits else [test]:
            if self._is_stable(part):
                yield part if holds else negate(part)

    def _is_stable(self, expr: Expr) -> bool:
        return self.stable.issuperset(references(expr))

    def _named(self, condition: Expr) -> Expr:
        if not isinstance(condition, Op):
            return condition
        self.lets.append(let := Let(f"is read {len(self.lets) + 1}", condition))
        return Ref(let.name)
