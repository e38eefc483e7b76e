"""What a team adds to the checked program: channels, and turns of hearing and speaking.

Conditions here read the program's names, as far as the cycle has changed them, and two more kinds:

    a message's name    1 throughout the cycle in which it is delivered
    earlier(name)       the value in the state that the cycle starts from
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from lisac.diagnostics import Span
from lisac.front.program import Act, Action, Program, steps
from lisac.ir.expressions import Expr, Ref
from lisac.ir.nodes import SignalKind, Variable
from lisac.ir.teams import Channel, Commitment

EARLIER = "earlier "
_OWNER = re.compile(r"(?:[+-]?[\^#]?\[)?([^:\[]+):")


def earlier(name: str) -> Expr:
    return Ref(EARLIER + name)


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


class Turn(NamedTuple):
    """Options of which at most one applies. They all see the values from before the turn."""

    options: tuple[Option, ...]
    withheld: Expr = 0
    """For an act: its precondition fails."""


def always(changes: Iterable[Change]) -> Turn:
    return Turn((Option(1, tuple(changes)),))


class Link(NamedTuple):
    channel: Channel
    carrying: Action
    """What happens to the front message, with the feedbacks `DELIVERED` and `LOST`."""
    overflow: str
    """The belief that holds when it drops a message, if anything reads that."""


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

    def owner(self, name: str) -> str:
        """The member that this full name belongs to, if any."""
        found = _OWNER.match(name)
        return found[1] if found and found[1] in self.members else ""


def options(program: Program, team: Teamwork) -> Iterator[Option]:
    """Those of every turn, the plans' acts included, and one for what each message changes."""
    effects = (step.effect for plan in program.plans for step in steps(plan.body))
    acts = (effect.turn for effect in effects if isinstance(effect, Act))
    for turn in (*team.hearing, *team.preparing, *acts, *team.speaking):
        yield from turn.options
    yield from (Option(1, changes) for changes in team.on_sending.values())
