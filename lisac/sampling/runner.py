"""Runs of a model in machine code, with no record of its states."""

from collections.abc import Mapping, Sequence
from fractions import Fraction

import numpy as np

from lisac.ir.expressions import Expr, Ref, all_of, both, either, equals, op, substitute
from lisac.ir.intervals import LARGEST, interval
from lisac.ir.nodes import Assign, Let, Model, Statement
from lisac.ir.verify import state_ranges
from lisac.native.codegen import Compiled
from lisac.native.kernels import Floats, Longs, Words
from lisac.native.layout import Layout
from lisac.native.space import earnings
from lisac.native.work import Work
from lisac.passes.faults import FAULT, with_fault_variable
from lisac.sampling.boxes import BoxProver
from lisac.sampling.codegen import Step
from lisac.sampling.dead_ends import DeadEnds
from lisac.sampling.lanes import repeat
from lisac.sampling.streams import run_keys
from lisac.sampling.watches import EXPIRED, HIT, MISSED, OPEN, Ending, Endings, Watch

_CYCLE, _PROGRESS = " cycle", " progress"
"""The second is the first while the run goes on, and `LARGEST` when it is over."""
_FIRST_PROOF, _FIRST_SEARCH = 64, 512
"""The cycles at which each kind of proof is first tried. The gaps between tries double."""
_WORTH_PROVING = 8
"""A bounded watch is put to the proof while its bound is this many times the cycles so far."""


class Runner:
    def __init__(self, model: Model, watches: Sequence[Watch], limit: int) -> None:
        """`model` is simplified. No run goes past `limit` cycles."""
        self._model = model = with_fault_variable(model)
        self._watches, self._limit = watches, limit
        self._fault: Expr = FAULT if FAULT.name in model.variable else 0
        ranges = state_ranges(model)
        self._state = Layout(ranges)
        monitors = {_status(at): (OPEN, EXPIRED) for at in range(len(watches))}
        for at, watch in enumerate(watches):
            monitors |= {_reading(at, n): interval(e, ranges) for n, e in enumerate(watch.readings)}
        watched = Layout({**monitors, _CYCLE: (0, limit)}, after=self._state)
        self._row = Layout({_PROGRESS: (0, LARGEST)}, after=watched)
        self._sums = [(at, name) for at, watch in enumerate(watches) for name in watch.rewards]
        self.words = self._row.words + 2 + 2 * len(self._sums)
        self._code = Compiled([self._step(model.init, True), self._step(model.cycle, False)])
        self._boxes = BoxProver(model, self._state, watches)
        self._dead_ends = DeadEnds(model, self._state, watches)

    def run(self, seed: int, runs: range, work: Work) -> Endings:
        rows = np.zeros((len(runs), self.words), np.int32)
        key = self._row.words
        rows[:, key : key + 2] = run_keys(seed, runs).view(np.int32).reshape(-1, 2)
        progress = self._row.fields[_PROGRESS].word
        start, step = self._code.addresses
        repeat(start, rows, progress, 0, work)
        live, cycle = np.flatnonzero(rows[:, progress] != LARGEST), 0
        while len(live) and cycle < self._limit:
            cycle = min(max(2 * cycle, _FIRST_PROOF), self._limit)
            going = rows.take(live, axis=0)
            repeat(step, going, progress, cycle, work)
            self._give_up_hopeless(going, cycle, work)
            rows[live] = going
            live = live[going[:, progress] != LARGEST]
            work.report(f"at cycle {cycle:,}")
        faults = self._row.column(rows, FAULT.name) if self._fault else np.zeros(0)
        return Endings(
            [self._ending(rows, at) for at in range(len(self._watches))],
            int(self._row.column(rows, _CYCLE).sum()),
            np.flatnonzero(faults) + runs.start,
        )

    def _give_up_hopeless(self, rows: Words, cycle: int, work: Work) -> None:
        """What is proved depends on the state and the cycle alone, never on the other runs."""
        progress = self._row.fields[_PROGRESS].word
        live = np.flatnonzero(rows[:, progress] != LARGEST)
        going = rows.take(live, axis=0)
        is_open = np.stack([self._statuses(going, at) == OPEN for at in range(len(self._watches))])
        is_last = cycle == self._limit
        worth = [
            watch.can_stop_early
            and (is_last or watch.bound is None or watch.bound >= _WORTH_PROVING * cycle)
            for watch in self._watches
        ]
        asked = is_open & np.array(worth)[:, None]
        hopeless = self._boxes.hopeless(going, asked, work)
        if cycle >= _FIRST_SEARCH or is_last:
            hopeless |= self._dead_ends.hopeless(going, asked & ~hopeless, work)
        for at, proved in enumerate(hopeless):
            missed = self._row.pack({_status(at): MISSED}, 1)
            word = self._row.fields[_status(at)].word
            rows[live[proved], word] |= missed[0, word]
        rows[live[(is_open == hopeless).all(axis=0)], progress] = LARGEST

    def _statuses(self, rows: Words, at: int) -> Longs:
        return self._row.column(rows, _status(at))

    def _ending(self, rows: Words, at: int) -> Ending:
        def summed(reward: str) -> Floats:
            word = self._row.words + 2 + 2 * self._sums.index((at, reward))
            return rows[:, word : word + 2].copy().view(np.float64)[:, 0]

        watch = self._watches[at]
        readings = [self._row.column(rows, _reading(at, n)) for n in range(len(watch.readings))]
        status = self._statuses(rows, at).astype(np.uint8)
        return Ending(status, [summed(reward) for reward in watch.rewards], readings)

    def _step(self, block: Sequence[Statement], is_start: bool) -> Step:
        lets = [Let(f" next {s.variable}", s.value) for s in block if isinstance(s, Assign)]
        after = {let.name.removeprefix(" next "): Ref(let.name) for let in lets}
        cycle = 0 if is_start else op("+", Ref(_CYCLE), 1)
        values = {name: Ref(name) for name in self._state.fields} | after | {_CYCLE: cycle}
        for at, watch in enumerate(self._watches):
            status = _next_status(watch, after, cycle)
            if not is_start and len(self._watches) > 1:
                status = op("if", self._is_open(at), status, Ref(_status(at)))
            lets.append(Let(f"{_status(at)} next", status))
            values[_status(at)] = Ref(lets[-1].name)
            values |= {_reading(at, n): substitute(e, after) for n, e in enumerate(watch.readings)}
        closed = (op("!=", values[_status(at)], OPEN) for at in range(len(self._watches)))
        is_over = either(all_of(closed), op("!=", substitute(self._fault, after), 0))
        values[_PROGRESS] = op("if", is_over, LARGEST, cycle)
        sums = [self._earnings(block, name, self._is_open(at)) for at, name in self._sums]
        return Step(self._row, lets, self._row, values, block, self._model.parameters, cycle, sums)

    def _is_open(self, at: int) -> Expr:
        return equals(Ref(_status(at)), OPEN) if len(self._watches) > 1 else 1

    def _earnings(
        self, block: Sequence[Statement], reward: str, is_open: Expr
    ) -> list[tuple[Expr, Fraction]]:
        terms = earnings(block, reward, self._model.parameters)
        return [(op("if", is_open, times, 0), amount) for amount, times in terms.items()]


def _next_status(watch: Watch, after: Mapping[str, Expr], cycle: Expr) -> Expr:
    counts = op(">", cycle, 0) if watch.skips_start else 1
    expires = 0 if watch.bound is None else op(">=", cycle, min(watch.bound, LARGEST))
    missed = op("if", substitute(watch.hold, after), op("if", expires, EXPIRED, OPEN), MISSED)
    return op("if", both(substitute(watch.goal, after), counts), HIT, missed)


def _status(watch: int) -> str:
    return f" status {watch}"


def _reading(watch: int, position: int) -> str:
    return f" reading {watch} {position}"
