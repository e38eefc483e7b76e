"""Proves goals out of reach by abstract interpretation, in machine code, for many runs at once.

A box gives each variable a range. It starts as a run's state, and grows by whatever one cycle can
make of it. Once it grows no more it holds all of the run's future.
"""

import threading
from collections.abc import Sequence

import numpy as np

from lisac.ir.expressions import Expr, Ref, all_of, any_of, both, either, negate, op
from lisac.ir.intervals import Interval
from lisac.ir.nodes import Assign, Model, Variable
from lisac.native.codegen import Compiled, Routine
from lisac.native.kernels import Words
from lisac.native.layout import Layout
from lisac.native.work import Work
from lisac.passes.liveness import Dependencies, defined_name, names_in
from lisac.sampling.bounds import Bounder, Bounds
from lisac.sampling.lanes import repeat
from lisac.sampling.watches import Watch
from lisac.solve.reach import Mask

_ROUND = " round"
_MOST_ROUNDS, _CLOSED = 1000, 1001
_PATIENCE = 8
"""After this many rounds, a bound that moves on a timer or a wide counter goes to its end."""
_WIDE = 64


class BoxProver:
    def __init__(self, model: Model, state: Layout, watches: Sequence[Watch]) -> None:
        self._model, self._state = model, state
        self._goals = [watch.goal if watch.can_stop_early else 1 for watch in watches]
        self._cone = Dependencies(model.cycle, across_cycles=True).cone(names_in(self._goals))
        self._variables = [v for v in model.variables if v.name in self._cone]
        ranges: dict[str, Interval] = {_asked(at): (0, 1) for at in range(len(watches))}
        ranges |= {end.name: (v.low, v.high) for v in self._variables for end in _ends(v)}
        self._box = Layout({_ROUND: (0, _CLOSED)}, after=Layout(ranges))
        self._code: Compiled | None = None
        self._compiling = threading.Lock()

    def hopeless(self, rows: Words, asked: Mask, work: Work) -> Mask:
        """For each watch and row: it was asked about, and no run from there meets its goal."""
        proved = np.zeros_like(asked)
        wanted = np.flatnonzero(asked.any(axis=0))
        if not len(wanted):
            return proved
        with self._compiling:
            self._code = self._code or Compiled([self._start(), self._growth()])
        boxes = np.ascontiguousarray(self._code.map(0, rows[wanted, : self._state.words])[:, :-1])
        boxes |= self._box.pack(
            {_asked(at): row[wanted].astype(np.int64) for at, row in enumerate(asked)}, len(wanted)
        )
        repeat(self._code.addresses[1], boxes, self._box.words - 1, _MOST_ROUNDS, work)
        is_closed = self._box.column(boxes, _ROUND) == _CLOSED
        for at, row in enumerate(proved):
            row[wanted] = is_closed & (self._box.column(boxes, _asked(at)) != 0)
        return proved

    def _start(self) -> Routine:
        values: dict[str, Expr] = dict.fromkeys(self._box.fields, 0)
        values |= {end.name: Ref(v.name) for v in self._variables for end in _ends(v)}
        return Routine(self._state, (), self._box, values)

    def _growth(self) -> Routine:
        """A goal that the box may meet is asked about no more."""
        known = {variable.name: _ends(variable) for variable in self._variables}
        bounder = Bounder(known, self._box.ranges, self._model.parameters)
        values: dict[str, Expr] = {name: Ref(name) for name in self._box.fields}
        moves: list[Expr] = []
        for statement in self._model.cycle:
            if isinstance(statement, Assign) and statement.variable in known:
                variable = self._model.variable[statement.variable]
                for name, moved, end in self._grown(variable, bounder.bounds(statement.value)):
                    moves.append(bounder.let(moved))
                    values[name] = op("if", moves[-1], end, Ref(name))
            elif defined_name(statement) in self._cone:
                bounder.execute(statement)
        asked = []
        for at, goal in enumerate(self._goals):
            values[_asked(at)] = both(Ref(_asked(at)), negate(bounder.bounds(goal)[1]))
            asked.append(values[_asked(at)])
        is_over = either(all_of(map(negate, asked)), negate(any_of(moves)))
        values[_ROUND] = op("if", is_over, _CLOSED, op("+", Ref(_ROUND), 1))
        return Routine(self._box, bounder.lets, self._box, values)

    def _grown(self, variable: Variable, bounds: Bounds) -> list[tuple[str, Expr, Expr]]:
        """Each end of the variable's range: its name, whether it moves, and where to."""
        is_slow = variable.high - variable.low > _WIDE or variable.name not in self._model.subject
        jumps = op(">=", Ref(_ROUND), _PATIENCE) if is_slow else 0
        (low, high), (least, most) = _ends(variable), bounds
        return [
            (low.name, op("<", least, low), op("if", jumps, variable.low, least)),
            (high.name, op(">", most, high), op("if", jumps, variable.high, most)),
        ]


def _ends(variable: Variable) -> tuple[Ref, Ref]:
    return Ref(f" least {variable.name}"), Ref(f" most {variable.name}")


def _asked(watch: int) -> str:
    return f" asked {watch}"
