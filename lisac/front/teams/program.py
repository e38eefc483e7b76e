"""What a team adds to the checked program: channels, and turns of hearing and speaking.

Conditions here read the program's names, as far as the cycle has changed them, and two more kinds:

    a message's name    1 throughout the cycle in which it is delivered
    earlier(name)       the value in the state that the cycle starts from

They also read `ended(action)`, the cargo that a channel delivers, and the terms of earlier turns.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from types import MappingProxyType
from typing import NamedTuple

from lisac.diagnostics import Span
from lisac.front.program import Act, Action, Block, Plan, Program, Repeat, Step, When, steps
from lisac.ir.expressions import Expr, Ref, all_of, equals, references
from lisac.ir.intervals import Interval
from lisac.ir.nodes import SignalKind, Variable
from lisac.ir.teams import Channel, Commitment

EARLIER = "earlier "
_OWNER = re.compile(r"(?:[+-]?[\^#]?\[)?([^:\[]+):")


def earlier(name: str) -> Expr:
    return Ref(EARLIER + name)


def ended(action: str) -> Ref:
    return Ref(f"{action} has ended")


def cargo_name(channel: str, position: int) -> str:
    return f"{channel} cargo {position + 1}"


def salience_name(note: str) -> str:
    return f"{note} salient"


def full_name(member: str, sentence: str) -> str:
    return f"{member}: {sentence}"


class Change(NamedTuple):
    """Sets a belief, counter or timer to a value in its range."""

    name: str
    value: Expr
    when: Expr = 1


class Option(NamedTuple):
    when: Expr
    changes: tuple[Change, ...] = ()
    message: str = ""
    """The name of the one that it sends."""
    signal: tuple[SignalKind, str] | None = None
    cargo: tuple[Expr, ...] = ()
    """Numbers that travel with the message."""
    earns: str = ""
    """A reward that counts it."""
    stores: tuple[tuple[str, Expr], ...] = ()
    """The notes that it puts in a working memory, each with when."""


class Term(NamedTuple):
    """Names a value for the rest of the cycle."""

    name: str
    value: Expr
    drawn_for: str = ""
    """With this subject, it names a uniform draw from 0 to just below the value."""


class Turn(NamedTuple):
    """Options of which at most one applies. They all see the values from before the turn."""

    options: tuple[Option, ...]
    withheld: Expr = 0
    """For an act: its precondition fails."""
    terms: tuple[Term, ...] = ()
    """Worked out first, in order."""
    awaits: tuple[tuple[Expr, Expr], ...] = ()
    """For an act that can wait: each condition that it waits for, after when it does."""


def always(changes: Iterable[Change]) -> Turn:
    return Turn((Option(1, tuple(changes)),))


class Link(NamedTuple):
    channel: Channel
    carrying: Action
    """What happens to the front message, with the feedbacks `DELIVERED` and `LOST`."""
    overflow: str
    """The belief that holds when it drops a message, if anything reads that."""
    cargo: tuple[Interval, ...] = ()
    """The range of each number that a message can carry."""


class Flow(NamedTuple):
    fact: str
    is_static: bool
    providers: tuple[str, ...]
    needers: tuple[str, ...]
    routes: tuple[tuple[str, str], ...]
    """The providers and needers between which messages are generated."""


class Outlook(NamedTuple):
    """That `member` takes `observer` to see a fact or an action. If they are one, it does."""

    member: str
    observer: str
    what: str
    """`^[Mine]`, `#[Depth]`, or the full name of an action."""
    span: Span
    when: Expr = 0
    """For real sight, over the terms of the first observing turn. It is 0 if switched off."""
    source: str = ""
    """The belief or counter that is looked at."""
    copy: str = ""
    """The observer's own, if it has one."""


class Memory(NamedTuple):
    member: str
    size: int
    radius: int
    copies: int
    span: Span
    notes: Mapping[str, str] = MappingProxyType({})
    """Those that it stores, each with the mode of its doubt, if it has one."""
    followed: tuple[str, ...] = ()
    """Those whose salience is read. The others only move the pointer."""

    @property
    def name(self) -> str:
        return full_name(self.member, "memory")


class Teamwork(NamedTuple):
    members: Mapping[str, Span]
    links: tuple[Link, ...]
    hearing: tuple[Turn, ...]
    """After stage 1."""
    speaking: tuple[Turn, ...]
    """After stage 3 and the acts of the plans."""
    preparing: tuple[Turn, ...]
    """Between stage 3 and those acts."""
    on_sending: Mapping[str, tuple[Change, ...]]
    """What each message changes in its sender, whichever option sends it."""
    commitments: tuple[Commitment, ...]
    timers: tuple[Variable, ...]
    doubts: Mapping[str, str]
    """For a note, the mode that says what its member thinks while it does not believe it."""
    observing: tuple[Turn, ...] = ()
    """Within stage 3, before the rules that depend on them."""
    flow: tuple[Flow, ...] = ()
    memories: tuple[Memory, ...] = ()
    outlooks: tuple[Outlook, ...] = ()
    spare_channels: tuple[tuple[str, Span], ...] = ()
    """Those that carry no message either way, and that no step or condition names."""
    idle_terms: tuple[tuple[str, Span], ...] = ()
    """Each objection or `Fails at` that no request can come to, after the reason."""
    impossible_debts: tuple[Span, ...] = ()
    """Each `owes` that reads a commitment which no message makes."""
    query_slips: tuple[tuple[Span, str], ...] = ()
    """Each word of a query that no row has, with the word of a row that is nearly the same."""
    shares: tuple[tuple[str, str], ...] = ()
    """Each member and reward whose share is a reward too, under its full name."""

    def owner(self, name: str) -> str:
        """The member that this full name belongs to, if any."""
        found = _OWNER.match(name)
        return found[1] if found and found[1] in self.members else ""


def reading(*exprs: Expr) -> Expr:
    """A condition that always holds, and reads the same names."""
    return all_of(equals(Ref(name), Ref(name)) for expr in exprs for name in references(expr))


def live(plan: Plan) -> Iterator[Step | When | Repeat]:
    """Its steps, branches and loops, less those that a constant switches off."""

    def within(block: Block) -> Iterator[Step | When | Repeat]:
        for item in block:
            yield item
            if isinstance(item, Repeat):
                yield from within(item.body)
            elif isinstance(item, When):
                yield from within(item.then if item.condition != 0 else ())
                yield from within(item.otherwise if item.condition != 1 else ())

    return within(plan.body if plan.context != 0 or plan.number == 0 else ())


def changes_of(step: Step) -> Iterator[Change]:
    for option in step.effect.turn.options if isinstance(step.effect, Act) else ():
        yield from option.changes


def options(program: Program, team: Teamwork) -> Iterator[Option]:
    """Those of every turn, the plans' acts included, and one for what each message changes."""
    effects = (step.effect for plan in program.plans for step in steps(plan.body))
    acts = (effect.turn for effect in effects if isinstance(effect, Act))
    for turn in (*team.hearing, *team.observing, *team.preparing, *acts, *team.speaking):
        yield from (Option(term.value) for term in turn.terms)
        yield from turn.options
    yield from (Option(1, changes) for changes in team.on_sending.values())
