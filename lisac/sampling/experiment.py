"""The unit of work: an experiment tallies any range of its runs, in any thread or process."""

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from secrets import token_hex
from typing import TypeAlias

from lisac.ir.formulas import Optimum, Property
from lisac.ir.nodes import Model
from lisac.native.work import Work
from lisac.sampling.questions import Question
from lisac.sampling.runner import Runner
from lisac.sampling.tallies import Tallies, Tally
from lisac.sampling.walker import Walker
from lisac.sampling.watches import Watch

Objective: TypeAlias = tuple[Property, Optimum]
Spread: TypeAlias = Callable[["Experiment", Sequence[range]], Iterable[Tallies]]
"""Gives `experiment.tally(chunk)` for each chunk, in any order. Both can be pickled."""

_CHUNK_BITS, _LARGEST_CHUNK, _SMALLEST_CHUNK = 2**24, 2**15, 16
_preparing = threading.Lock()


@dataclass(frozen=True)
class Setup:
    """What the runs follow. Copies are equal, so a process prepares for all of them once."""

    model: Model = field(compare=False)
    """Sliced for the watches."""
    watches: tuple[Watch, ...] = field(compare=False)
    limit: int = field(compare=False)
    """No run goes past this many cycles."""
    objective: Objective | None = field(default=None, compare=False)
    identity: str = field(default_factory=token_hex)

    @property
    def needs_states(self) -> bool:
        return bool(self.objective or self.model.forecasts)

    def prepared(self, work: Work) -> Runner | Walker:
        with _preparing:
            slot = _slot(self)
            if not slot and self.needs_states:
                slot.append(Walker(self.model, self.watches, self.limit, self.objective, work))
            elif not slot:
                slot.append(Runner(self.model, self.watches, self.limit))
            return slot[0]


@dataclass(frozen=True)
class Experiment:
    setup: Setup
    questions: tuple[tuple[int, Question], ...]
    """Each with the position of its watch."""
    seed: int

    @property
    def nothing(self) -> Tallies:
        return Tallies((Tally(),) * len(self.questions))

    def chunks(self, runs: range, workers: int) -> Iterable[range]:
        """Enough to keep the workers busy, and each small enough for a processor's cache."""
        bits = sum((v.high - v.low).bit_length() for v in self.setup.model.variables)
        size = min(_LARGEST_CHUNK, _CHUNK_BITS // (bits + 1), -(-len(runs) // workers))
        size = max(size, _SMALLEST_CHUNK)
        return (range(start, min(start + size, runs.stop)) for start in runs[::size])

    def tally(self, runs: range, work: Work | None = None) -> Tallies:
        work = work or Work()
        watched, cycles, faulty = self.setup.prepared(work).run(self.seed, runs, work)
        tallies = tuple(question.tally(watched[at], runs) for at, question in self.questions)
        return Tallies(tallies, cycles, int(faulty[0]) if len(faulty) else None)


@lru_cache(maxsize=2)
def _slot(setup: Setup) -> list[Runner | Walker]:
    return []
