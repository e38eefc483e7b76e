"""How a run settles what the program leaves open: plans, free percepts and forecasts."""

from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from typing import TypeAlias

from lisac.diagnostics import refusal
from lisac.ir.nodes import Subject
from lisac.runtime.cycles import Cycle, Incident, Narrator, View
from lisac.runtime.interpreter import Faulted, Interpreter, State
from lisac.runtime.trees import Failure, Tree, cycle_tree, first_leaf


@dataclass(frozen=True, slots=True)
class Candidate:
    name: str
    """`plan 4`; `false` or `true` for a percept or forecast."""
    sentence: str
    """The plan's `@[name]`, if it has one."""
    outcome: int


@dataclass(frozen=True)
class Choice:
    """One open choice, in the middle of a cycle. It has at least two candidates."""

    interpreter: Interpreter
    subject: Subject
    """Its kind is "event" for a choice of plan, else "percept" or "forecast"."""
    candidates: tuple[Candidate, ...]
    cycle: int
    state: State
    """The state that the cycle started from. Its hidden variables may be guesses: see `Setting`."""
    outcomes: tuple[int, ...]
    """Those of the points of `interpreter.cycle` that come before this one."""
    values: dict[str, float] = field(default_factory=dict)
    """A policy puts each candidate's value here, by name, for the trace."""
    notes: list[str] = field(default_factory=list)
    """And here whatever else the trace should say."""

    def future(self, candidate: Candidate) -> Tree:
        """Where the candidate leads: a leaf, unless more is drawn or chosen in this cycle."""
        return cycle_tree(self.interpreter, self.state, (*self.outcomes, candidate.outcome))


@dataclass(frozen=True)
class Setting:
    """What a policy is told before the run."""

    interpreter: Interpreter
    real: frozenset[str]
    """The subjects that are bound to skills."""
    hidden: frozenset[str]
    """The variables whose true values this run cannot know, given those skills."""
    random: Random
    """Seeded from the run's seed."""
    report: Callable[[Incident], None]


class Policy:
    """Leaves every choice to chance. A subclass overrides what it needs."""

    description = "uniformly at random"
    """Completes "open choices are resolved ..."."""
    caveats: tuple[str, ...] = ()
    """The agent puts them among its notes."""

    def begin(self, setting: Setting) -> None:
        """Called once, before state 0."""

    def choose(self, choice: Choice) -> Candidate | None:
        """The candidate to take, or None for one drawn uniformly."""
        return None

    def observe(self, cycle: Cycle) -> None:
        """Called with the start, and with each cycle once it is complete."""

    def close(self) -> None:
        """Called once, when the agent shuts down."""


Selection: TypeAlias = Callable[[str, tuple[Candidate, ...], View], Candidate]
"""Given the event, the applicable plans and what is believed now, returns one of those plans."""


class UserSelection(Policy):
    description = "by the selection function for plans, otherwise uniformly at random"

    def __init__(self, select: Selection) -> None:
        self._select = select

    def begin(self, setting: Setting) -> None:
        # No agent sees the world, even in a simulation.
        self._narrator = Narrator(setting.interpreter, live=True)

    def choose(self, choice: Choice) -> Candidate | None:
        if choice.subject.kind != "event":
            return None
        # Beliefs are settled before plans are chosen, so any successor has those of now.
        leaf, _ = first_leaf(choice.interpreter.cycle, choice.state, choice.outcomes)
        if isinstance(leaf, Failure):
            raise Faulted(leaf.fault, list(leaf.outcomes))
        view = self._narrator.view(leaf.state)
        chosen = self._select(choice.subject.name, choice.candidates, view)
        if chosen not in choice.candidates:
            title = f"the selection function returned {chosen!r} for {choice.subject.name}"
            raise refusal(title, "return one of the candidates that it is given")
        return chosen


def as_policy(given: Policy | Selection | None) -> Policy:
    return UserSelection(given) if callable(given) else given or Policy()
