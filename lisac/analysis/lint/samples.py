"""A part of a model that is too large: the states of some random runs, and what lies near them.

All its states and steps are real, so what happens in it can happen. A search by breadth would
never get to the end of a long mission; runs do.
"""

import random
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import cycle

from lisac.ir.expressions import op
from lisac.ir.nodes import Model
from lisac.native.explore import Explorer, TooLargeError, explore
from lisac.native.space import StateSpace
from lisac.native.work import Work
from lisac.passes.faults import FAULT, with_fault_variable
from lisac.runtime.interpreter import Hook, Interpreter, Point, Situation, State
from lisac.solve.spaces import FaultError, shortest_run

_CYCLES = 30_000
_FEWEST_CYCLES = 2_000
_TERMS = 40_000_000
"""Statements of a cycle times cycles: a few seconds of the interpreter."""
_LENGTHS = 100, 400, 1600
_BOLDNESS = 0.0, 0.1, 0.5, 1.0
"""How often a run takes all possible outcomes as equally likely, so that rare ones come too."""
_FAMILIAR = 40
"""A run has settled after so many cycles in a row in states that it has been in."""
_MOST_SETTLED, _MOST_STATES = 50_000, 2_000_000


def sampled_space(model: Model, work: Work) -> StateSpace | None:
    """None if nothing fits, or if the model has forecasts, which need every state."""
    if model.forecasts:
        return None
    guarded, room = with_fault_variable(model), min(work.max_states or _MOST_STATES, _MOST_STATES)
    stop = 0 if guarded is model else op("!=", FAULT, 0)
    sampler = _Sampler(guarded, work)
    sampler.run(min(max(_TERMS // len(model.cycle), _FEWEST_CYCLES), _CYCLES, room // 4))
    states = [*map(sampler.values, sampler.visited)]
    with suppress(TooLargeError):
        # With all that can follow the end of a mission, it shows what is then left for ever.
        explorer = Explorer(guarded, replace(work, max_states=min(room, _MOST_SETTLED)), stop)
        if sampler.settled:
            explorer.start_at(explorer.rows_of([*map(sampler.values, sampler.settled)]))
            ends = explorer.run()
            states += map(ends.state, range(ends.graph.states))
    while states:
        with suppress(TooLargeError):
            space = explore(guarded, replace(work, max_states=room), stop, 1, states)
            if guarded is not model and (faulty := space.column(FAULT.name) != 0).any():
                run = shortest_run(space.graph, space.initial, faulty)
                raise FaultError(model, [*map(space.state, run[:-1])])
            return space
        states = states[: min(len(states), len(sampler.visited)) // 4]
    return None


class _Sampler:
    def __init__(self, model: Model, work: Work) -> None:
        self._interpreter, self._work = Interpreter(model), work
        self._chance, self._boldness = random.Random(0), 0.0
        self.visited: dict[State, None] = {}
        """Each comes after one that leads to it."""
        self.settled: list[State] = []

    def values(self, state: State) -> Mapping[str, int]:
        return self._interpreter.values(state)

    def run(self, cycles: int) -> None:
        for length, self._boldness in zip(cycle(_LENGTHS), cycle(_BOLDNESS)):
            if cycles <= 0:
                return
            self._work.report(f"sampling: {len(self.visited):,} states")
            states = list(self._states(min(length, cycles)))
            self.visited |= dict.fromkeys(states)
            cycles -= len(states)

    def _states(self, length: int) -> Iterator[State]:
        init, step = self._interpreter.init, self._interpreter.cycle
        state = init.run(self._interpreter.blank, self._hooks(init.points))[0]
        hooks, own, familiar = self._hooks(step.points), set[State](), 0
        fault = self._interpreter.slot.get(FAULT.name)
        for _ in range(length):
            yield state
            familiar = familiar + 1 if state in own else 0
            if fault is not None and state[fault]:
                return
            if familiar == _FAMILIAR:
                self.settled.append(state)
                return
            own.add(state)
            state = step.run(state, hooks)[0]

    def _hooks(self, points: Sequence[Point]) -> list[Hook]:
        def hook(outcomes: list[int], situation: Situation) -> int:
            chances = points[len(outcomes)].chances(situation)
            if len(chances) == 1:
                return next(iter(chances))
            is_bold = self._chance.random() < self._boldness
            weights = None if is_bold else [float(weight) for weight in chances.values()]
            return self._chance.choices(list(chances), weights)[0]

        return [hook] * len(points)
