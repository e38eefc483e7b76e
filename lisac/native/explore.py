"""Finds the reachable states of a model with machine code made from its IR."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from lisac.diagnostics import Diagnostic, LisaError
from lisac.ir.expressions import Expr, Ref
from lisac.ir.nodes import Model
from lisac.native import search
from lisac.native.codegen import Compiled, Routine
from lisac.native.graph import CHANCE, NO_EDGES, Graph
from lisac.native.kernels import Longs, Words
from lisac.native.layers import LayeredCycle, initial_routine
from lisac.native.layout import Layout
from lisac.native.patterns import RESERVED, Patterns, tabulate
from lisac.native.search import (
    EDGES,
    ENTRIES,
    EXPANDED,
    GROWING,
    INNER,
    PATTERNS,
    STATES,
    Found,
    Nodes,
    Scratch,
)
from lisac.native.space import StateSpace, initial_draws, initial_options
from lisac.native.table import Table, grown, number_rows
from lisac.native.work import Work

MOST_SUCCESSORS = 2**24
"""Of one state, and the most initial states."""
_MOST_SCRATCH_WORDS = 2**28
_MOST_NODES, _MOST_EDGES = 10**9, 15 * 10**8
"""Both are numbered in 32 bits, and solving adds some edges."""
_SAMPLE = 200_000
_SOLVING_BYTES_A_NODE, _SOLVING_BYTES_AN_EDGE = 120, 16


class TooLargeError(LisaError):
    """The model has outgrown a limit."""


def explore(
    model: Model,
    work: Work,
    stop: Expr = 0,
    cycles: int | None = None,
    also: Sequence[Mapping[str, int]] = (),
) -> StateSpace:
    """The states of a simplified model, going no further than `stop` states or `cycles`.

    The search sets out from the states in `also` too.
    """
    explorer = Explorer(model, work, stop)
    rows = explorer.initial_rows()
    explorer.start_at(np.concatenate([rows, explorer.rows_of(also)]) if also else rows)
    space = explorer.run(cycles)
    return replace(space, initial=space.initial[: len(rows)])


class Explorer:
    def __init__(self, model: Model, work: Work, stop: Expr = 0) -> None:
        self._model, self._work = model, work
        self._most_successors = work.max_successors or MOST_SUCCESSORS
        self.cycle = cycle = LayeredCycle(model, stop)
        self._code = Compiled([*cycle.routines(), initial_routine(model, cycle.state)])
        options = tabulate(cycle, model.parameters)
        routines = np.array(self._code.addresses)
        self._program = search.Cycle(routines, len(cycle.layers), cycle.earning_layers, options)
        self._scratch = self._scratch_for(max(256, 16384 // cycle.item.words // 16 * 16))
        tally = np.zeros(search.TALLIES, np.int64)
        patterns = Patterns.reserved(cycle.keys[0].words, options.outcome_words)
        tally[[PATTERNS, ENTRIES, search.BATCH]] = RESERVED, len(patterns.weights), 16
        table, targets = Table.empty(cycle.state.words), np.empty(0, np.int32)
        self._found = Found(tally, table, Nodes.empty(), Nodes.empty(), targets, patterns)

    @property
    def rows(self) -> Words:
        """The states found so far."""
        return self._found.table.rows[: self._found.tally[STATES]]

    def initial_rows(self) -> Words:
        """The initial states, each followed by its hash."""
        counts = {name: len(options) for name, options in initial_options(self._model)}
        if math.prod(counts.values()) > self._most_successors:
            raise _too_large(
                f"the program can start in more than {self._most_successors:,} states", counts
            )
        columns, chances = initial_draws(self._model)
        outcomes = self._code.routines[-1].source.pack(columns, len(chances))
        return self._code.map(-1, outcomes)

    def rows_of(self, states: Sequence[Mapping[str, int]]) -> Words:
        """The states, each followed by its hash."""
        layout = self.cycle.state
        same = Routine(layout, (), layout, {name: Ref(name) for name in layout.fields})
        fields = layout.fields.items()
        columns = {name: np.array([s.get(name, at.low) for s in states]) for name, at in fields}
        return Compiled([same]).map(0, layout.pack(columns, len(states)))

    def start_at(self, rows: Words) -> None:
        tally, self._initial = self._found.tally, np.empty(len(rows), np.int64)
        self._make_room(tally[:GROWING] + len(rows) * (np.arange(GROWING) == STATES))
        size = number_rows(self._found.table, rows.T.copy(), len(rows), self._initial, 0)
        tally[[STATES, search.LEVEL_END]] = size

    def run(self, cycles: int | None = None) -> StateSpace:
        status, tally = search.PAUSED, self._found.tally
        while status != search.FINISHED:
            pause = tally[:GROWING] + np.clip(tally[:GROWING] // 8, 2**12, 2**22)
            self._make_room(pause + (len(self.cycle.layers) + 1) * self._scratch.size)
            last_level = -1 if cycles is None else cycles
            status = search.search(self._program, self._found, self._scratch, last_level, pause)
            self._work.report(f"exploring: {tally[STATES]:,} states")
            self._keep_within_limits()
            if status == search.CRAMPED:
                self._widen_scratch()
        return self._space()

    def _widen_scratch(self) -> None:
        needed = max(self._scratch.size + 1, int(self._found.tally[search.WIDEST]))
        limit = min(MOST_SUCCESSORS, _MOST_SCRATCH_WORDS // self.cycle.item.words)
        if needed > limit:
            forks = sum(len(layer.forks) for layer in self.cycle.layers)
            title = f"a state has more than {limit:,} successors, from {forks} draws and choices"
            raise _too_large(title, {})
        self._scratch = self._scratch_for(1 << (needed - 1).bit_length())

    def _scratch_for(self, size: int) -> Scratch:
        results = max(self.cycle.state.words, self.cycle.keys[0].words)
        return Scratch.of(size, self.cycle.item.words, results)

    def _make_room(self, wanted: Longs) -> None:
        found, tally, room = self._found, self._found.tally.tolist(), wanted.tolist()
        self._found = found._replace(
            table=found.table.with_room(tally[STATES], room[STATES]),
            states=found.states.with_room(tally[EXPANDED], room[STATES]),
            inner=found.inner.with_room(tally[INNER], room[INNER]),
            targets=grown(found.targets, tally[EDGES], room[EDGES]),
            patterns=found.patterns.with_room(tally[PATTERNS], room[PATTERNS], room[ENTRIES]),
        )

    def _keep_within_limits(self) -> None:
        tally, work = self._found.tally.tolist(), self._work
        states, nodes = tally[STATES], tally[STATES] + tally[INNER]
        needed = (
            4 * self.cycle.state.words * states
            + _SOLVING_BYTES_A_NODE * nodes
            + _SOLVING_BYTES_AN_EDGE * (tally[EDGES] + tally[ENTRIES])
        )
        if states > (limit := work.max_states or _MOST_NODES) or nodes > _MOST_NODES:
            title = f"the model has more than {min(limit, states):,} states"
        elif tally[EDGES] > _MOST_EDGES:
            title = f"the model has more than {_MOST_EDGES:,} transitions"
        elif needed > (work.max_memory or 2**28) and needed > work.memory:
            title = f"the model needs more than {work.memory / 2**30:.3g} GiB, at {states:,} states"
        else:
            return
        sample = self.rows[:: max(1, states // _SAMPLE)]
        raise _too_large(title, distinct_values(self.cycle.state, sample))

    def _space(self) -> StateSpace:
        found, tally = self._found, self._found.tally.tolist()
        states, count = tally[STATES], tally[PATTERNS]
        found.states.first[tally[EXPANDED] : states] = 0
        found.states.pattern[tally[EXPANDED] : states] = NO_EDGES
        first = np.concatenate([found.states.first[:states], found.inner.first[: tally[INNER]]])
        pattern = np.concatenate(
            [found.states.pattern[:states], found.inner.pattern[: tally[INNER]]]
        )
        search.place_inner_nodes(found.targets, tally[EDGES] if tally[INNER] else 0, states)
        entries = tally[ENTRIES]
        patterns = found.patterns._replace(
            weights=found.patterns.weights[:entries], outcomes=found.patterns.outcomes[:entries]
        )
        kinds = np.array([*(layer.kind for layer in self.cycle.layers), CHANCE], np.uint8)
        graph = Graph(
            states,
            len(first),
            first,
            pattern,
            found.targets[: tally[EDGES]],
            patterns.offsets[: count + 1],
            patterns.weights,
            kinds[patterns.layer[:count]],
        )
        rows, chances = self.rows, initial_draws(self._model)[1]
        options = self._program.options
        return StateSpace(
            self._model, self.cycle, rows, graph, self._initial, chances, options, patterns
        )


def distinct_values(layout: Layout, rows: Words) -> dict[str, int]:
    return {name: len(np.unique(layout.column(rows, name))) for name in layout.fields}


def _too_large(title: str, values: Mapping[str, int]) -> TooLargeError:
    widest = sorted(values, key=values.__getitem__, reverse=True)[:6]
    return TooLargeError(
        Diagnostic(
            title,
            hint="shorten delays, narrow counters or drop percepts (`lisac stats` on a smaller "
            "setting shows what each costs), or estimate the value with `lisac simulate`",
            details=tuple(f"{name} takes {values[name]:,} values" for name in widest),
        )
    )
