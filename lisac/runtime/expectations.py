"""What the model allows a real percept or action to do, whatever the hidden state may be.

The world's variables stand for their whole ranges here, so their simulated values never make
anything real look impossible.
"""

from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from typing import TypeAlias

from lisac.ir.chances import weights
from lisac.ir.expressions import Expr, references
from lisac.ir.intervals import Interval, hull, interval
from lisac.ir.nodes import RUNNING, Assign, Case, Choose, Draw, Let, Statement, expressions
from lisac.ir.verify import temporaries
from lisac.runtime.interpreter import SITUATIONS_KEPT, Interpreter, State

_Timers: TypeAlias = tuple[Interval, ...]
"""A range for each hidden variable of one percept."""

_MOST_POSSIBILITIES = 32


class _Slice:
    """The part of the cycle that one draw and some assignments depend on."""

    def __init__(self, interpreter: Interpreter, draw: Draw, assigned: Iterable[Expr] = ()) -> None:
        model = self._model = interpreter.model
        self._draw = draw
        needed = {name for expr in (*expressions(draw), *assigned) for name in references(expr)}
        sources: list[Statement] = []
        for statement in reversed(model.cycle):
            if isinstance(statement, Let | Draw | Choose) and statement.name in needed:
                sources.append(statement)
                if isinstance(statement, Let):
                    needed.update(references(statement.value))
        sources.reverse()
        self._lets = [statement for statement in sources if isinstance(statement, Let)]
        read = [variable for variable in model.variables if variable.name in needed]
        self.widest = {variable.name: (variable.low, variable.high) for variable in read}
        temporaries(sources, self.widest)
        self.reads_world = any(model.subject[variable.subject].hidden for variable in read)
        self._seen = {v.name: interpreter.slot[v.name] for v in read if not v.hidden}

    def inputs(self, state: State) -> tuple[int, ...]:
        return tuple(state[slot] for slot in self._seen.values())

    def ranges(self, inputs: tuple[int, ...], known: dict[str, Interval]) -> dict[str, Interval]:
        seen = {name: (value, value) for name, value in zip(self._seen, inputs, strict=True)}
        ranges = self.widest | seen | known
        temporaries(self._lets, ranges)
        return ranges

    def cases(self, ranges: dict[str, Interval]) -> list[Case]:
        return [case for case in self._draw.cases if interval(case.guard, ranges)[1]]

    def outcomes(self, cases: Iterable[Case], clocks: Interval) -> set[int]:
        """Those that have a chance in one of the cases, at one of the clocks."""
        possible: set[int] = set()
        for case in cases:
            span = case.span or interval(self._draw.clock, self.widest)
            first, last = max(span[0], clocks[0]), min(span[1], clocks[1])
            # Within a span, a weight that is 0 at both ends is 0 throughout.
            for clock in {first, last} if first <= last else ():
                row = weights(case, self._model.parameters, clock)
                possible.update(outcome for outcome, weight in enumerate(row) if weight)
        return possible


class PerceptExpectation:
    """Follows every value that the percept's hidden timer could have, given its readings."""

    def __init__(self, interpreter: Interpreter, draw: Draw) -> None:
        model = interpreter.model
        self._draw = draw
        self._updates = {
            statement.variable: statement.value
            for statement in model.cycle
            if isinstance(statement, Assign)
            and (variable := model.variable[statement.variable]).hidden
            and variable.subject == draw.subject
        }
        self._slice = _Slice(interpreter, draw, self._updates.values())
        self._timers: set[_Timers] = {((0, 0),) * len(self._updates)}
        self._follow = lru_cache(SITUATIONS_KEPT)(self._successors)

    def admit(self, state: State, outcomes: Collection[int], otherwise: int) -> bool:
        """Move on by one cycle. False if none of `outcomes` could follow `state`."""
        inputs = self._slice.inputs(state)
        options = [option for timers in self._timers for option in self._follow(inputs, timers)]
        fitting = {after for outcome, can, after in options if can and outcome in outcomes}
        self._timers = fitting or {after for outcome, _, after in options if outcome == otherwise}
        if len(self._timers) > _MOST_POSSIBILITIES:
            self._timers = {tuple(map(hull, zip(*self._timers, strict=True)))}
        return bool(fitting)

    def _successors(
        self, inputs: tuple[int, ...], timers: _Timers
    ) -> list[tuple[int, bool, _Timers]]:
        """Each outcome, whether it can happen, and the timers after it."""
        known = dict(zip(self._updates, timers, strict=True))
        options = []
        for outcome in range(len(self._draw.outcomes)):
            ranges = self._slice.ranges(inputs, known | {self._draw.name: (outcome, outcome)})
            clocks = interval(self._draw.clock, ranges)
            possible = self._slice.outcomes(self._slice.cases(ranges), clocks)
            after = tuple(interval(update, ranges) for update in self._updates.values())
            options.append((outcome, outcome in possible, after))
        return options


class ActionExpectation:
    """When each feedback of the current execution may come. It counts the cycles itself."""

    def __init__(self, interpreter: Interpreter, draw: Draw) -> None:
        self._slice = _Slice(interpreter, draw)
        self._longest = interval(draw.clock, self._slice.widest)[1]
        self._inputs: tuple[int, ...] = ()
        self._possible = lru_cache(SITUATIONS_KEPT)(self._outcomes)
        self.lasted = 0

    def begin(self, state: State) -> None:
        """An action keeps the case that applies in its first cycle."""
        self._inputs, self.lasted = self._slice.inputs(state), 0

    def allows(self, outcome: int) -> bool:
        return outcome in self._possible(self._inputs, self.lasted, self.lasted)

    def allows_later(self, outcome: int) -> bool:
        later = self._possible(self._inputs, self.lasted + 1, self._longest)
        return outcome in later and self.allows(RUNNING)

    def ever_allows(self, outcome: int) -> bool:
        return outcome in self._possible(self._inputs, 0, self._longest)

    def _outcomes(self, inputs: tuple[int, ...], first: int, last: int) -> set[int]:
        cases = self._slice.cases(self._slice.ranges(inputs, {}))
        return self._slice.outcomes(cases, (first, last))


def hidden_variables(interpreter: Interpreter, real: Collection[str]) -> Iterator[str]:
    """The variables that a run can only guess at, if the subjects `real` are bound to skills."""
    model = interpreter.model
    unsure = {subject.name for subject in model.subjects if subject.hidden and real}
    for draw in model.cycle:
        if isinstance(draw, Draw) and draw.subject in real:
            is_percept = model.subject[draw.subject].kind == "percept"
            if is_percept or _Slice(interpreter, draw).reads_world:
                unsure.add(draw.subject)
    for variable in model.variables:
        if variable.subject in unsure and (variable.hidden or variable.name != variable.subject):
            yield variable.name
