"""A model: bounded variables, and straight-line code that turns one state into the next.

Every name is given a value once. A variable's name always means its value in the state that the
cycle starts from, and `Assign` gives its value in the next; a variable with no `Assign` keeps its
value. A `Let`, `Draw` or `Choose` names a temporary for the rest of the cycle. A choice sees the
draws before it and none after it. Only the states between cycles can be observed.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Literal, TypeAlias

from lisac.ir.expressions import Expr
from lisac.ir.formulas import Property
from lisac.ir.quantities import Quantity, evaluate
from lisac.ir.teams import Team

ENVIRONMENT = "environment"
AGENT = "agent"
CYCLES = "cycles"
"""The reward that every model has: 1 a cycle."""

BeliefKind = Literal["percept", "feedback", "defined", "note", "forecast"]
RecordKind = Literal["heard", "commitment"]
"""What a team records for its conditions to read: no sentence of the program's own."""
SubjectKind = (
    BeliefKind
    | RecordKind
    | Literal["counter", "action", "plan", "event", "cycle", "channel", "message", "act", "memory"]
)


@dataclass(frozen=True, slots=True)
class Subject:
    """Metadata: the thing in the user's program that variables and statements stand for."""

    name: str
    """`^[Fog]`, `#[Battery]`, `[Dock]`, `plan 3` or `+^[Fog]`."""
    kind: SubjectKind
    sentence: str
    """`Fog`. A plan without a name has none."""
    line: int = 0
    quote: str = ""
    """Its declaration, on one line."""
    hidden: bool = False
    """It belongs to the world, which a live agent does not have."""
    agent: str = ""
    """The member of a team that it belongs to."""
    file: str = ""
    """Where `line` is, if not in the model's own source."""


@dataclass(frozen=True, slots=True)
class Variable:
    """A subject's own value has the subject's name; its timers have other names."""

    name: str
    low: int
    high: int
    subject: str
    labels: tuple[str, ...] = ()
    """Metadata: what each value from `low` up stands for, for a mode or a plan's steps."""
    hidden: bool = False
    """A real agent cannot see it."""


@dataclass(frozen=True, slots=True)
class Let:
    name: str
    value: Expr


@dataclass(frozen=True, slots=True)
class Assign:
    variable: str
    value: Expr


@dataclass(frozen=True, slots=True)
class Case:
    """One weight for each outcome. They sum to 1, and may be 0.

    Those that read the clock are linear functions of it, over one denominator that is linear too.
    """

    guard: Expr
    weights: tuple[Quantity, ...]
    span: tuple[int, int] | None = None
    """If given, the case applies only while the draw's clock is in this range, ends included."""


@dataclass(frozen=True, slots=True)
class Draw:
    """Names the number of a random outcome. Exactly one case applies in each reachable state.

    A skill or a log may stand in with any outcome, even one of weight 0: every variable still
    stays in its range.
    """

    name: str
    subject: str
    owner: str
    outcomes: tuple[str, ...]
    cases: tuple[Case, ...]
    clock: Expr = 0


@dataclass(frozen=True, slots=True)
class Choose:
    """Names the number of an outcome that is enabled. At least one always is."""

    name: str
    subject: str
    owner: str
    outcomes: tuple[str, ...]
    enabled: tuple[Expr, ...]


@dataclass(frozen=True, slots=True)
class Earn:
    """Adds `amount` to a reward `times` times. `times` is never negative.

    It can read a draw or a choice, as when a wait ends on a free percept.
    """

    reward: str
    times: Expr
    amount: Quantity
    subject: str


@dataclass(frozen=True, slots=True)
class Fail:
    """Where `fault` is not 0 the program is in error, and `Model.faults[fault - 1]` says how."""

    fault: Expr


SignalKind = Literal[
    "raised", "dropped",  # an event
    "started", "finished", "stopped", "preempted", "refused", "timed out",  # a plan
    "begun", "ended", "cancelled",  # an action
    "clamped",  # a counter
    "contested",  # a note that steps both add and remove
    "sent", "delivered", "lost", "overflowed",  # a message
    "stored", "forgotten", "recalled",  # a note in a working memory
    "withheld",  # an act whose precondition failed
    "added", "deleted", "expired",  # a commitment
]  # fmt: skip


@dataclass(frozen=True, slots=True)
class Signal:
    """Something that happens in this cycle, for traces, skills and lint. It changes nothing."""

    kind: SignalKind
    subject: str
    when: Expr
    detail: str = ""
    """The feedback that an action ended with, or the step that timed out."""


Statement: TypeAlias = Let | Assign | Draw | Choose | Earn | Fail | Signal


@dataclass(frozen=True, slots=True)
class Stage:
    """Stages group statements for people and for PRISM's phases. They add no meaning."""

    name: str
    statements: tuple[Statement, ...]


@dataclass(frozen=True, slots=True)
class Constant:
    """A `Parameter`, defined over those before it."""

    name: str
    definition: Quantity


@dataclass(frozen=True, slots=True)
class Fault:
    title: str
    line: int
    column: int
    file: str = ""
    """Where it is, if not in the model's own source."""


@dataclass(frozen=True, slots=True)
class Forecast:
    """The belief `subject` is a choice of the environment, unless its property decides it."""

    subject: str
    property: Property


def forecast_reason(subject: str) -> str:
    return f"{subject} is a forecast"


@dataclass(frozen=True)
class Model:
    source: str
    """The name of the program's file, without its folder."""
    constants: tuple[Constant, ...]
    subjects: tuple[Subject, ...]
    variables: tuple[Variable, ...]
    init: tuple[Statement, ...]
    """Assigns every variable and reads none. Its draws read nothing, and it has no choice."""
    stages: tuple[Stage, ...]
    rewards: tuple[str, ...]
    properties: tuple[Property, ...]
    """Their conditions read variables only."""
    nondeterminism: tuple[str, ...] = ()
    """Why the program is an MDP: none for a DTMC. A reduced model keeps the program's reasons."""
    faults: tuple[Fault, ...] = ()
    forecasts: tuple[Forecast, ...] = ()
    team: Team | None = None

    @property
    def type(self) -> Literal["dtmc", "mdp"]:
        return "mdp" if self.nondeterminism else "dtmc"

    @property
    def closed_loop(self) -> "Model":
        """The model for a reader that computes the forecasts: they do not make it an MDP."""
        computed = {forecast_reason(s.name) for s in self.subjects if s.kind == "forecast"}
        reasons = tuple(reason for reason in self.nondeterminism if reason not in computed)
        return replace(self, nondeterminism=reasons) if computed else self

    @cached_property
    def cycle(self) -> tuple[Statement, ...]:
        return tuple(statement for stage in self.stages for statement in stage.statements)

    @cached_property
    def parameters(self) -> dict[str, Fraction]:
        values: dict[str, Fraction] = {}
        for constant in self.constants:
            values[constant.name] = evaluate(constant.definition, values)
        return values

    @cached_property
    def subject(self) -> dict[str, Subject]:
        return {subject.name: subject for subject in self.subjects}

    @cached_property
    def variable(self) -> dict[str, Variable]:
        return {variable.name: variable for variable in self.variables}


def expressions(statement: Statement) -> Iterator[Expr]:
    """Everything that the statement evaluates."""
    match statement:
        case Let(_, value) | Assign(_, value) | Earn(_, value) | Fail(value) | Signal(_, _, value):
            yield value
        case Draw():
            yield statement.clock
            yield from (case.guard for case in statement.cases)
        case Choose():
            yield from statement.enabled


# The outcomes of a percept's draw. An action's are RUNNING and then one for each way to end.
HOLDS, WAITS, FLIPS = range(3)
RUNNING = 0
