"""The checked program: names resolved, constants folded, families and procedures expanded.

Conditions and amounts are IR expressions over these names:

    ^[Fog]           a belief, 0 or 1
    #[Battery]       a counter; a mode counts from 0
    plan 3           that plan's index, 0 when it is idle
    doing [Dock]     1 while a plan stands at that action, or at a step of that procedure

Each name spells its sentence as the declaration does. In a team the member's name comes first:
`^[Diver: Cold]`, `Diver: plan 3`.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from lisac.diagnostics import Source, Span
from lisac.ir.expressions import Expr
from lisac.ir.formulas import Property
from lisac.ir.gauges import Gauge
from lisac.ir.nodes import BeliefKind, Constant, RecordKind
from lisac.ir.quantities import Quantity

if TYPE_CHECKING:
    from lisac.front.teams.program import Teamwork, Turn

Start: TypeAlias = tuple[tuple[int, Quantity], ...]
"""The values at the start, each with its probability."""


def belief_name(sentence: str) -> str:
    return f"^[{sentence}]"


def counter_name(sentence: str) -> str:
    return f"#[{sentence}]"


def action_name(sentence: str) -> str:
    return f"[{sentence}]"


def plan_name(number: int, agent: str = "") -> str:
    return f"{agent}: plan {number}" if agent else f"plan {number}"


def doing_name(action: str) -> str:
    """`action` is the name of an action or procedure, brackets included."""
    return f"doing {action}"


@dataclass(frozen=True, slots=True)
class Belief:
    name: str
    sentence: str
    kind: BeliefKind | RecordKind
    start: Start
    hidden: bool
    span: Span
    """Its declaration, or else the first entry or step that makes it what it is."""


@dataclass(frozen=True, slots=True)
class Counter:
    name: str
    sentence: str
    low: int
    high: int
    start: Start
    modes: tuple[str, ...]
    hidden: bool
    span: Span


@dataclass(frozen=True, slots=True)
class Triple:
    probability: Quantity
    shortest: int
    longest: int
    span: Span | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Reward:
    name: str
    amount: Quantity
    per_cycle: bool = False


@dataclass(frozen=True, slots=True)
class PerceptCase:
    when: Expr
    """The first case whose `when` holds applies. The last one's is 1."""
    conditions: Expr
    on: Triple
    off: Triple | None


@dataclass(frozen=True, slots=True)
class Percept:
    belief: str
    cases: tuple[PerceptCase, ...]
    """A free percept has none."""
    rewards: tuple[Reward, ...]


@dataclass(frozen=True, slots=True)
class Feedback:
    belief: str
    triple: Triple


@dataclass(frozen=True, slots=True)
class ActionCase:
    when: Expr
    feedbacks: tuple[Feedback, ...]
    """As they are listed, so a belief can be there more than once."""
    ruled_out: tuple[str, ...] = ()
    """The feedbacks of probability 0, which only a real skill can give."""

    def mixtures(self) -> dict[str, list[Triple]]:
        """Each feedback with all of its triples."""
        triples: dict[str, list[Triple]] = {}
        for feedback in self.feedbacks:
            triples.setdefault(feedback.belief, []).append(feedback.triple)
        return triples


@dataclass(frozen=True, slots=True)
class Action:
    name: str
    sentence: str
    cases: tuple[ActionCase, ...]
    """An action without feedback has none."""
    span: Span


@dataclass(frozen=True, slots=True)
class Write:
    """Changes the note or counter `members[index]`. Only an array has more than one member."""

    members: tuple[str, ...]
    index: Expr
    how: Literal["set", "add"]
    amount: Expr
    """A note is set to 0 or 1. `-#[c] by e` adds `0 - e`."""


@dataclass(frozen=True, slots=True)
class Do:
    action: str


@dataclass(frozen=True, slots=True)
class Wait:
    until: Expr


@dataclass(frozen=True, slots=True)
class Stop:
    plan: int
    """Among the plans of the same agent."""


class Act(NamedTuple):
    """A step that only a team has."""

    turn: "Turn"
    speaks: bool
    """It takes effect after the rules, and not with the notes."""
    until: Expr = 1
    """It is taken in each cycle until this holds: at once, or when one of its terms does."""


@dataclass(frozen=True, slots=True)
class Step:
    number: int
    """From 1, in text order after procedures are expanded."""
    effect: Write | Do | Wait | Stop | Act
    within: int | None
    rewards: tuple[Reward, ...]
    procedures: tuple[str, ...]
    """The procedures that it was expanded from, named like actions."""
    span: Span


@dataclass(frozen=True, slots=True)
class When:
    condition: Expr
    then: "Block"
    otherwise: "Block"
    span: Span


@dataclass(frozen=True, slots=True)
class Repeat:
    """Every path through the body has a step."""

    body: "Block"
    until: Expr
    span: Span


Block: TypeAlias = tuple[Step | When | Repeat, ...]


@dataclass(frozen=True, slots=True)
class Trigger:
    belief: str
    added: bool

    @property
    def name(self) -> str:
        return ("+" if self.added else "-") + self.belief


@dataclass(frozen=True, slots=True)
class Plan:
    number: int
    sentence: str
    """Empty for a plan without a name."""
    trigger: Trigger | None
    """None for a `Whenever` plan, and for plan 0, whose context is 0."""
    context: Expr
    priority: int
    resources: tuple[str, ...]
    body: Block
    span: Span
    """From `If` or `Whenever` to `then`."""
    agent: str = ""
    generated: bool = False
    """A protocol made it, so its span is the subscription's."""

    @property
    def name(self) -> str:
        return plan_name(self.number, self.agent)


@dataclass(frozen=True, slots=True)
class Rule:
    condition: Expr
    write: Write
    """A rule that defines a belief sets it to 1."""
    span: Span
    once_read: frozenset[str] = frozenset()
    """In a team: what it read before the parts that can never hold were folded away."""


@dataclass(frozen=True, slots=True)
class Guard:
    """What the `guard` operator with this position, counted from 1, reports."""

    title: str
    span: Span


class Mention(NamedTuple):
    """A place where the source names something. In a family, one place names several things."""

    span: Span
    name: str
    """As above, or `[Dock]` for an action or procedure, or a constant's own name."""
    role: Literal["declares", "reads", "writes"]
    """To call an action or stop a plan is to write it."""


@dataclass(frozen=True)
class Program:
    source: Source
    constants: tuple[Constant, ...]
    """Those that stay parameters. All others are folded wherever they are used."""
    beliefs: tuple[Belief, ...]
    counters: tuple[Counter, ...]
    percepts: tuple[Percept, ...]
    actions: tuple[Action, ...]
    procedures: tuple[str, ...]
    rules: tuple[tuple[Rule, ...], ...]
    """The rules of each target in file order, and the targets in the order that they settle.

    An array that a rule writes at a computed index is one target.
    """
    plans: tuple[Plan, ...]
    """In order, with plan 0 only if there are initial actions. Each agent numbers its own."""
    rewards: tuple[str, ...]
    """`cycles` first."""
    properties: tuple[Property, ...]
    forecasts: tuple[Property, ...]
    """Each is named after the belief that it decides."""
    guards: tuple[Guard, ...]
    mentions: tuple[Mention, ...] = ()
    property_spans: tuple[tuple[str, Span], ...] = ()
    """Where each property is written, by its name."""
    values: tuple[tuple[str, Fraction], ...] = ()
    """Of every constant, folded or not."""
    team: "Teamwork | None" = None
    gauges: tuple[Gauge, ...] = ()


def act_name(plan: Plan, step: Step) -> str:
    return f"{plan.name} step {step.number}"


def steps(block: Block) -> Iterator[Step]:
    for item in block:
        match item:
            case Step():
                yield item
            case When():
                yield from steps(item.then)
                yield from steps(item.otherwise)
            case Repeat():
                yield from steps(item.body)
