"""Executes the IR. It knows nothing of chance or choice: a hook resolves each draw and choice."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any, TypeAlias

from lisac.ir.chances import damaged, weights
from lisac.ir.nodes import Choose, Draw, Earn, Model, Signal, Statement
from lisac.ir.quantities import evaluate
from lisac.runtime.codegen import generate

State: TypeAlias = tuple[int, ...]
"""A value for each of `Model.variables`, in that order."""

Situation: TypeAlias = tuple[int, ...]
"""For a draw, the number of the case that applies and the clock; for a choice, what is enabled."""

Hook: TypeAlias = Callable[[list[int], Situation], int]
"""Given the outcomes so far in this cycle, and the situation, returns the outcome's number."""

Earnings: TypeAlias = list[tuple[int, int]]
"""Positions in `Block.earns`, each with how many times it was earned."""

Transition: TypeAlias = tuple[State, list[int], list[int], Earnings]
"""The next state, each point's outcome, the positions in `Block.signals` that fired, earnings."""

SITUATIONS_KEPT = 4096


class Faulted(Exception):
    """A `Fail` applied, after these outcomes. `Model.faults[fault - 1]` says how."""

    def __init__(self, fault: int, outcomes: list[int]) -> None:
        super().__init__(fault, outcomes)
        self.fault = fault
        self.outcomes = outcomes


class Point:
    """A draw or a choice, and what it allows in each situation."""

    def __init__(self, statement: Draw | Choose, parameters: Mapping[str, Fraction]) -> None:
        self.statement = statement
        self._parameters = parameters
        self.chances = lru_cache(SITUATIONS_KEPT)(self._chances)

    def _chances(self, situation: Situation) -> Mapping[int, Fraction]:
        """The possible outcomes and their probabilities. Those of a choice get equal shares."""
        statement = self.statement
        if isinstance(statement, Choose):
            count = sum(situation) or 1
            row = tuple(Fraction(enabled, count) for enabled in situation)
        else:
            case, clock = situation
            row = weights(statement.cases[case], self._parameters, clock) if case >= 0 else ()
        if sum(row) != 1 or min(row) < 0:
            raise damaged(statement.subject)
        return {outcome: weight for outcome, weight in enumerate(row) if weight}


class Block:
    """Straight-line IR, ready to run: `run(state, hooks)` takes one hook for each of `points`.

    It changes nothing, and raises `Faulted` where a `Fail` applies. `source` is its Python.
    """

    def __init__(self, statements: Sequence[Statement], model: Model) -> None:
        self.points = tuple(
            Point(statement, model.parameters)
            for statement in statements
            if isinstance(statement, Draw | Choose)
        )
        self.signals = tuple(each for each in statements if isinstance(each, Signal))
        self.earns = tuple(each for each in statements if isinstance(each, Earn))
        self._amounts = [evaluate(earn.amount, model.parameters) for earn in self.earns]
        self.source = generate(statements, model.variables)
        scope: dict[str, Any] = {"Faulted": Faulted}
        exec(compile(self.source, "<lisac cycle>", "exec"), scope)
        self.run: Callable[[State, Sequence[Hook]], Transition] = scope["run"]

    def rewards(self, earnings: Iterable[tuple[int, int]]) -> dict[str, Fraction]:
        """The total of each reward that is not 0."""
        totals: dict[str, Fraction] = {}
        for position, times in earnings:
            if amount := self._amounts[position] * times:
                name = self.earns[position].reward
                totals[name] = totals.get(name, 0) + amount
        return totals


class Interpreter:
    """`init.run(blank, hooks)` gives state 0, and `cycle.run(state, hooks)` the next state."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.init = Block(model.init, model)
        self.cycle = Block(model.cycle, model)
        self.blank: State = tuple(variable.low for variable in model.variables)
        self.slot = {variable.name: slot for slot, variable in enumerate(model.variables)}

    def block(self, number: int) -> Block:
        """The code that makes state `number`."""
        return self.cycle if number else self.init

    def values(self, state: State) -> dict[str, int]:
        return dict(zip(self.slot, state, strict=True))
