"""What happened in one reasoning cycle, in the program's own sentences."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal, NamedTuple, get_args

from lisac.ir.nodes import CYCLES, BeliefKind, SignalKind, Subject, Variable
from lisac.ir.teams import Commitment, Message, Team
from lisac.runtime.interpreter import Block, Interpreter, State, Transition

IncidentKind = Literal[
    "failed", "undeclared", "unresponsive",  # a skill misbehaved
    "early", "late", "impossible",  # the world differs from the model
    "unknown",  # the agent has no values for the state that it is in
    "overrun",  # a cycle outlasted its period
    "dropped", "undelivered", "connection",  # a member's messages, in and out, and its links
]  # fmt: skip


@dataclass(frozen=True, slots=True)
class Incident:
    """Something that the model does not allow for. The agent carries on."""

    kind: IncidentKind
    subject: str
    message: str


@dataclass(frozen=True, slots=True)
class Decision:
    """How an open choice went. Candidates go by their names: `plan 4`, or `false` and `true`."""

    subject: str
    candidates: tuple[str, ...]
    chosen: str
    values: Mapping[str, float] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


class Happening(NamedTuple):
    kind: SignalKind
    subject: Subject
    detail: str


@dataclass(frozen=True, slots=True)
class View:
    """A copy of what an agent believes, by sentence. A mode's value is its name."""

    beliefs: tuple[str, ...]
    counters: Mapping[str, int | str]


class Narrator:
    """Reads states as sentences, leaving out the world's if the run is `live`."""

    def __init__(self, interpreter: Interpreter, live: bool = False) -> None:
        self.interpreter = interpreter
        self.model = interpreter.model
        team = self.model.team or Team((), (), ())
        live = live or bool(team.alone)
        self.shown = {s.name: s for s in self.model.subjects if not (live and s.hidden)}
        self._beliefs = self._variables(get_args(BeliefKind))
        self._counters = self._variables(["counter"])
        messages = (message for channel in team.channels for message in channel.messages)
        self.parts: dict[str, Message | Commitment] = {
            message.name: message for message in messages
        }
        """What a team's messages and commitments consist of, by name."""
        self.parts |= {commitment.name: commitment for commitment in team.commitments}

    def beliefs(self, state: State) -> tuple[str, ...]:
        return tuple(sentence for slot, sentence, _ in self._beliefs if state[slot])

    def counters(self, state: State) -> dict[str, int | str]:
        return {
            sentence: variable.labels[state[slot] - variable.low]
            if variable.labels
            else state[slot]
            for slot, sentence, variable in self._counters
        }

    def view(self, state: State) -> View:
        return View(self.beliefs(state), self.counters(state))

    def _variables(self, kinds: Collection[str]) -> list[tuple[int, str, Variable]]:
        return [
            (slot, subject.sentence, variable)
            for slot, variable in enumerate(self.model.variables)
            if (subject := self.shown.get(variable.name)) and subject.kind in kinds
        ]


@dataclass(slots=True, repr=False)
class Cycle:
    """The step from state `number - 1` to state `number`. Number 0 is the start, not a cycle.

    Sentences are worked out when asked for, so a run that nobody reads pays nothing for them.
    """

    narrator: Narrator = field(compare=False)
    number: int
    before: State
    transition: Transition
    decisions: Sequence[Decision] = ()
    incidents: Sequence[Incident] = ()

    def __repr__(self) -> str:
        return f"<Cycle {self.number}: {self.beliefs} {self.counters}>"

    @property
    def state(self) -> State:
        return self.transition[0]

    @property
    def outcomes(self) -> dict[str, int]:
        """The outcome of each draw and choice, by the statement's name."""
        names = (point.statement.name for point in self._block.points)
        return dict(zip(names, self.transition[1], strict=True))

    @property
    def beliefs(self) -> tuple[str, ...]:
        return self.narrator.beliefs(self.state)

    @property
    def counters(self) -> dict[str, int | str]:
        return self.narrator.counters(self.state)

    @property
    def gained(self) -> tuple[str, ...]:
        held = set(self._held_before)
        return tuple(belief for belief in self.beliefs if belief not in held)

    @property
    def lost(self) -> tuple[str, ...]:
        held = set(self.beliefs)
        return tuple(belief for belief in self._held_before if belief not in held)

    @property
    def changed(self) -> dict[str, tuple[int | str, int | str]]:
        """Each counter that changed, with its old and new value."""
        old = self.narrator.counters(self.before if self.number else self.state)
        return {name: (old[name], new) for name, new in self.counters.items() if new != old[name]}

    @property
    def happenings(self) -> list[Happening]:
        """What befell events, plans, actions, counters and notes, in order."""
        signals, shown = self._block.signals, self.narrator.shown
        return [
            Happening(signal.kind, shown[signal.subject], signal.detail)
            for position in self.transition[2]
            if (signal := signals[position]).subject in shown
        ]

    def subjects(self, kind: SignalKind) -> list[Subject]:
        """For instance, the plans "started" or the events "dropped"."""
        return [happening.subject for happening in self.happenings if happening.kind == kind]

    @property
    def rewards(self) -> dict[str, Fraction]:
        """What this cycle earned, besides the 1 that each adds to `cycles`."""
        block, shown = self._block, self.narrator.shown
        return block.rewards(
            (position, times)
            for position, times in self.transition[3]
            if (earn := block.earns[position]).reward != CYCLES and earn.subject in shown
        )

    @property
    def _held_before(self) -> tuple[str, ...]:
        return self.narrator.beliefs(self.before) if self.number else ()

    @property
    def _block(self) -> Block:
        return self.narrator.interpreter.block(self.number)
