"""A program that runs: seeded simulation for whatever no skill is bound to."""

import logging
import math
import time
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from functools import lru_cache
from itertools import accumulate, count
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Self

from lisac.diagnostics import Source, printable, refusal
from lisac.ir.nodes import Choose, Model
from lisac.runtime.cycles import Cycle, Decision, Incident, Narrator
from lisac.runtime.expectations import hidden_variables
from lisac.runtime.interpreter import (
    SITUATIONS_KEPT,
    Faulted,
    Hook,
    Interpreter,
    Point,
    Situation,
    State,
)
from lisac.runtime.log import LogWriter
from lisac.runtime.policies import Candidate, Choice, Policy, Selection, Setting, as_policy
from lisac.runtime.skills import Skills
from lisac.runtime.witness import WITNESS_LENGTH, fault_error

if TYPE_CHECKING:
    from lisac.runtime.live import Live


def _warn(incident: Incident) -> None:
    logging.getLogger("lisac").warning("%s: %s", incident.kind, printable(incident.message))


def period_of(rate: float | None) -> float:
    """The seconds from one cycle to the next; 0 for as fast as possible."""
    if rate is not None and not 1e-6 <= rate < math.inf:
        raise refusal(f"the rate cannot be {rate:g}", "give the cycles a second, such as 10")
    return 1 / rate if rate else 0


class Agent:
    """Use it in a `with` block, or `close` it, if it has skills or a log.

    `policy` settles open choices, and may be just a selection function. `report` hears of each
    incident at once. `source` improves error messages, and `options` (the constants and selection
    that the model was compiled with) go into the log.
    """

    _supplied: frozenset[str] = frozenset()
    """The subjects that are real without a skill, because a subclass supplies their outcomes."""

    def __init__(
        self,
        model: Model,
        *,
        seed: int | None = None,
        policy: Policy | Selection | None = None,
        skills: Skills | None = None,
        log: str | Path | None = None,
        report: Callable[[Incident], None] | None = None,
        source: Source | None = None,
        options: Mapping[str, object] | None = None,
    ) -> None:
        self.seed = Random().randrange(10**9) if seed is None else seed
        self.policy = as_policy(policy)
        self.interpreter = interpreter = Interpreter(model)
        self._random = Random(self.seed)
        self._report, self._source = report or _warn, source
        self._narrator = Narrator(interpreter, live=bool(skills and skills.declared))
        self._recent: deque[Cycle] = deque(maxlen=WITNESS_LENGTH)
        self._decisions: list[Decision] = []
        self._incidents: list[Incident] = []
        self._closed = False
        self._needs_rate = bool(skills and skills.take_time)
        self.notes: list[str] = []
        """Caveats on the run as a whole. Each is logged too."""
        self._hooks = [self._hook(point) for point in interpreter.cycle.points]
        self._live = self._bind(skills) if skills else None
        self.real = self._supplied.union(self._live.real if self._live else ())
        hidden = frozenset(hidden_variables(interpreter, self.real))
        dice = Random(f"policy {self.seed}")
        self.policy.begin(Setting(interpreter, self.real, hidden, dice, self._note))
        for caveat in self.policy.caveats:
            self._caution(caveat)
        self._log = None
        if log is not None:
            facts = {"seed": self.seed, "choices": self.policy.description, **(options or {})}
            self._log = LogWriter(Path(log), interpreter, self.real, facts)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def open_choices(self) -> list[str]:
        """The events, free percepts and forecasts that the policy settles."""
        points = (point.statement for point in self.interpreter.cycle.points)
        return [p.subject for p in points if isinstance(p, Choose) and p.subject not in self.real]

    @property
    def now(self) -> Cycle:
        """The latest cycle. Asked for first, it draws state 0 and begins the initial action."""
        if not self._recent:
            hooks = [self._hook(point) for point in self.interpreter.init.points]
            self._advance(0, self.interpreter.blank, hooks)
        return self._recent[-1]

    def step(self) -> Cycle:
        """One reasoning cycle. If it raises, the agent's state is as it was."""
        last = self.now
        return self._advance(last.number + 1, last.state, self._hooks)

    def cycles(self, number: int | None = None, rate: float | None = None) -> Iterator[Cycle]:
        """Step `number` times or for ever, `rate` times a second or as fast as possible."""
        if self._needs_rate and rate is None:
            self._caution("without a rate, the cycles do not wait for blocking or async skills")
        return self._paced(count() if number is None else range(number), period_of(rate))

    def run(
        self,
        cycles: int | None = None,
        rate: float | None = None,
        until: Callable[[Cycle], object] | None = None,
    ) -> Cycle:
        """Like `cycles`, but stops once `until` holds, and returns only the last one."""
        for cycle in self.cycles(cycles, rate):
            if until and until(cycle):
                break
        return self.now

    def close(self) -> None:
        """Cancel the skills under way, give them time to stop, and finish the log."""
        if self._closed:
            return
        self._closed = True
        self._incidents = []
        with ExitStack() as stack:
            for part in (self.policy, self._log, self._live):
                if part:
                    stack.callback(part.close)

    def _advance(self, number: int, state: State, hooks: list[Hook]) -> Cycle:
        if self._closed:
            raise refusal("this agent is closed", "make a new one")
        if self._live and number:
            self._live.sense(state)
        self._decisions = []
        try:
            transition = self.interpreter.block(number).run(state, hooks)
        except Faulted as faulted:
            if self._log:
                self._log.write(number, faulted.outcomes, (), self._incidents)
            self.close()
            model = self.interpreter.model
            raise fault_error(model, faulted.fault, self._recent, self._source) from None
        cycle = Cycle(self._narrator, number, state, transition, self._decisions, self._incidents)
        self._recent.append(cycle)
        try:
            if self._live:
                self._live.act(cycle)
        finally:
            self._incidents = []
            if self._log:
                self._log.write(number, transition[1], cycle.decisions, cycle.incidents)
        self.policy.observe(cycle)
        return cycle

    def _paced(self, turns: Iterable[int], period: float) -> Iterator[Cycle]:
        _ = self.now
        due = time.monotonic()
        for _ in turns:
            if period:
                due = self._wait(due + period, period)
            yield self.step()

    def _wait(self, due: float, period: float) -> float:
        """Returns when this cycle counts as begun: lost time is never made up by hurrying."""
        late = time.monotonic() - due
        if late <= 0:
            time.sleep(-late)
            return due
        message = f"this cycle began {late * 1000:.1f} ms late; the period is {period * 1000:g} ms"
        self._note(Incident("overrun", "", message))
        return due + late

    def _caution(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)
            logging.getLogger("lisac").warning("%s", printable(note))

    def _note(self, incident: Incident) -> None:
        self._incidents.append(incident)
        self._report(incident)

    def _bind(self, skills: Skills) -> "Live":
        from lisac.runtime.live import Live  # Only a live run pays for importing asyncio.

        live = Live(self._narrator, skills, self._note)
        for position, hook in live.hooks.items():
            self._hooks[position] = hook
        return live

    def _hook(self, point: Point) -> Hook:
        sample = sampler(point, self._random)
        if not isinstance(point.statement, Choose):
            return sample

        def choose(outcomes: list[int], enabled: Situation) -> int:
            if sum(enabled) == 1:
                return enabled.index(1)
            choice = self._choice(point, outcomes, enabled)
            chosen = self.policy.choose(choice)
            outcome = chosen.outcome if chosen else sample(outcomes, enabled)
            if choice.subject.kind == "event" or choice.values or choice.notes:
                names = tuple(candidate.name for candidate in choice.candidates)
                taken, notes = point.statement.outcomes[outcome], tuple(choice.notes)
                decision = Decision(choice.subject.name, names, taken, choice.values, notes)
                self._decisions.append(decision)
            return outcome

        return choose

    def _choice(self, point: Point, outcomes: list[int], enabled: Situation) -> Choice:
        subjects, last = self.interpreter.model.subject, self._recent[-1]
        candidates = tuple(
            Candidate(name, subjects[name].sentence if name in subjects else "", outcome)
            for outcome, name in enumerate(point.statement.outcomes)
            if enabled[outcome]
        )
        subject, number = subjects[point.statement.subject], last.number + 1
        return Choice(self.interpreter, subject, candidates, number, last.state, tuple(outcomes))


def sampler(point: Point, source: Random) -> Hook:
    # Only `random()` is promised to give the same numbers in every version of Python.
    random = source.random

    @lru_cache(SITUATIONS_KEPT)
    def table(situation: Situation) -> tuple[list[int], list[float]]:
        chances = point.chances(situation)
        return list(chances), [float(edge) for edge in accumulate(chances.values())][:-1]

    def sample(_: list[int], situation: Situation) -> int:
        outcomes, edges = table(situation)
        return outcomes[bisect_right(edges, random())] if edges else outcomes[0]

    return sample
