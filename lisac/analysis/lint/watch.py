"""One exploration serves every check: each first says what the states must show of a cycle.

A flag is a variable that only records the cycle before, so it changes no run. Most flags are rare
or follow from the rest of the state, and add few states.
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lisac.analysis.lint.facts import Facts, Trap
from lisac.front.program import Plan, Step, Wait, steps
from lisac.ir.expressions import Expr, Ref, any_of, both, equals, op, substitute
from lisac.ir.intervals import simplify
from lisac.ir.nodes import Assign, Model, Signal, SignalKind, Stage, Variable
from lisac.ir.verify import state_ranges
from lisac.lower.plans import Positions, under_way
from lisac.lower.subjects import CYCLE
from lisac.native.space import StateSpace
from lisac.passes.liveness import names_in
from lisac.passes.slicing import Slicer
from lisac.solve.reach import Mask, Reversed, on_nodes


class Watch:
    def __init__(self, facts: Facts, model: Model) -> None:
        self.facts, self.model = facts, model
        self.conditions: dict[Expr, None] = {}
        self._positions, self._ranges = Positions(facts.program), state_ranges(model)
        self._next = {s.variable: s.value for s in model.cycle if isinstance(s, Assign)}
        self._signals: dict[tuple[SignalKind, str], list[Signal]] = {}
        for signal in model.cycle:
            if isinstance(signal, Signal):
                self._signals.setdefault((signal.kind, signal.subject), []).append(signal)
        self._variables: list[Variable] = []
        self._updates: list[Assign] = []
        self._flags: dict[Expr, Expr] = {0: 0}

    def busy(self, member: str) -> Expr:
        """That a plan of the agent, or of this member of a team, is doing more than waiting."""
        return self.state(
            any_of(_is_busy(p) for p in self.facts.program.plans if p.agent == member)
        )

    def signal(self, kind: SignalKind, subject: str, detail: str | None = None) -> Expr:
        signals = self._signals.get((kind, subject), ())
        return any_of(signal.when for signal in signals if detail in (None, signal.detail))

    def before(self, condition: Expr) -> Expr:
        """A condition of the program, on the state that a cycle starts from."""
        if isinstance(condition, int):
            return condition
        if isinstance(condition, Ref):
            is_doing = condition.name in self._positions.steps
            return self._positions.doing(condition.name) if is_doing else condition
        operands = [self.before(operand) for operand in condition.operands]
        return operands[-1] if condition.operator == "guard" else op(condition.operator, *operands)

    def after(self, condition: Expr) -> Expr:
        """The same, on the state that the cycle ends in."""
        return substitute(self.before(condition), self._next)

    def at_selection(self, condition: Expr) -> Expr:
        """The same, as a context sees it: before any plan starts."""
        condition = self.before(condition)
        values = {
            name: op("if", self.signal("started", name), 0, self._next.get(name, Ref(name)))
            for name in names_in([condition])
        }
        return substitute(condition, values)

    def variable(self, update: Callable[[Expr], Expr], high: int = 1) -> Expr:
        """A new variable that starts at 0. `update` makes its next value from it and the cycle."""
        variable = Ref(f"watched {len(self._variables)}")
        self._variables.append(Variable(variable.name, 0, high, CYCLE))
        self._updates.append(Assign(variable.name, update(variable)))
        self._ranges[variable.name] = 0, high
        return variable

    def flag(self, happens: Expr) -> Expr:
        """A condition that holds in the state after each cycle in which this happens."""
        if happens not in self._flags:
            self._flags[happens] = self.variable(lambda _: happens)
        return self.state(self._flags[happens])

    def state(self, condition: Expr) -> Expr:
        """A condition on one state, which `Explored` can then be asked about."""
        condition = simplify(self.before(condition), self._ranges)[0]
        self.conditions[condition] = None
        return condition

    @cached_property
    def slicer(self) -> Slicer:
        """Of the model with the flags. Nothing more can be watched once it is asked for."""
        model = self.model
        model = replace(
            model,
            variables=(*model.variables, *self._variables),
            init=(*model.init, *(Assign(variable.name, 0) for variable in self._variables)),
            stages=(*model.stages, Stage("watch", tuple(self._updates))),
        )
        return Slicer(model)

    def watched_model(self) -> Model:
        """With the flags, and without what neither they nor the plans depend on."""
        plans = (plan.name for plan in self.facts.program.plans)
        return self.slicer.slice((), also=[*names_in(self.conditions), *plans])

    def own_variables(self, conditions: Iterable[Expr]) -> frozenset[str]:
        """Those of the program that the conditions depend on."""
        return frozenset(
            self.slicer.variables((), names_in(conditions)) & self.model.variable.keys()
        )


class Explored:
    """The states of a watched model or of a slice, or some of them. Sets of them are masks."""

    def __init__(self, space: StateSpace, conditions: Collection[Expr]) -> None:
        self.space, graph = space, space.graph
        columns = space.evaluate(list(conditions)) if conditions else []
        self._packed = dict(zip(conditions, map(np.packbits, columns), strict=True))
        self._unexplored = graph.degrees(np.arange(graph.states)) == 0
        self.is_whole = not self._unexplored.any()
        self._ended: dict[Expr, Mask] = {}

    def __getitem__(self, condition: Expr) -> Mask:
        return np.unpackbits(self._packed[condition], count=self.space.graph.states).view(np.bool_)

    @cached_property
    def edges(self) -> Reversed:
        return Reversed.of(self.space.graph)

    def can_reach(self, states: Mask) -> Mask:
        """By a way that has been explored."""
        return self.edges.attractor(on_nodes(self.space.graph, states))[: len(states)]

    def never_again(self, condition: Expr) -> Mask:
        """Where it is false for good. A state that was not explored may lead anywhere."""
        if condition not in self._ended:
            self._ended[condition] = ~self.can_reach(self[condition] | self._unexplored)
        return self._ended[condition]


@dataclass(frozen=True)
class Suspicion:
    trap: Trap
    states: Callable[[Explored], Mask | None]
    """Those in which it has just happened. None or none acquits the program."""
    reads: Collection[Expr]
    """The conditions that `states` asks about."""
    never: bool = False
    """The trap is that something never happens. Then only None acquits; the states come nearest."""
    unless: frozenset[tuple[str, str]] = frozenset()
    """The code and subject of each trap that would be its cause, and is reported instead."""
    needs_all: bool = False
    """Like one of what `never` happens, it cannot be proved from only some of the states."""

    def is_proved_by(self, seen: Explored) -> bool:
        if (self.never or self.needs_all) and not seen.is_whole:
            return False
        states = self.states(seen)
        return states is not None and bool(self.never or states.any())

    def is_refuted_by(self, seen: Explored | None) -> bool:
        """Whether some states already show what it says never happens."""
        return bool(seen and self.never and self.states(seen) is None)


def where(trap: Trap, condition: Expr, unless: Iterable[tuple[str, str]] = ()) -> Suspicion:
    return Suspicion(
        trap, lambda explored: explored[condition], [condition], unless=frozenset(unless)
    )


def running(plan: Plan) -> Expr:
    return op("!=", Ref(plan.name), 0)


def endless_waits(plan: Plan) -> list[Step]:
    return [step for step in steps(plan.body) if isinstance(step.effect, Wait) and not step.within]


def _is_busy(plan: Plan) -> Expr:
    waits = (equals(under_way(plan, step), 0) for step in endless_waits(plan))
    return both(running(plan), *waits)
