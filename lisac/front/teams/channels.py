"""The CHANNELS section, and the conditions on a channel."""

from dataclasses import replace
from typing import ClassVar, NamedTuple, TypeAlias

from lisac.diagnostics import Span
from lisac.front import limits, syntax
from lisac.front.problems import Skip, every
from lisac.front.program import Action, ActionCase, Feedback, Program, Triple
from lisac.front.sections import Form
from lisac.front.symbols import Scope
from lisac.front.teams.messages import Said
from lisac.front.teams.performatives import Performatives
from lisac.front.teams.program import Link
from lisac.front.teams.team import Feature, Team
from lisac.ir import teams
from lisac.ir.expressions import Expr, Ref, equals
from lisac.ir.intervals import Interval, hull
from lisac.ir.quantities import ONE, Valued, calculate

DEFAULT_SIZE = 4
_PERFECT = ActionCase(1, (Feedback(teams.DELIVERED, Triple(ONE, 1, 1)),), (teams.LOST,))

Ends: TypeAlias = tuple[str, str]


class DeliveryCase(NamedTuple):
    span: Span
    when: syntax.Condition
    triple: syntax.Triple


class Channel(NamedTuple):
    span: Span
    first: syntax.Sentence
    way: str
    second: syntax.Sentence
    cases: tuple[DeliveryCase | syntax.Triple, ...] | None
    size: syntax.Numeric | None
    unacknowledged: str | None


class ChannelState(NamedTuple):
    span: Span
    sender: syntax.Sentence
    receiver: syntax.Sentence
    words: tuple[str, ...]


class Channels(Feature):
    forms: ClassVar = {
        "channels": Form(
            "a channel", "Surveyor to Diver. {[0.9, 2, 1]} holds 2 unacknowledged", r"\w"
        )
    }
    common = ("channels",)

    def __init__(self, team: Team) -> None:
        super().__init__(team)
        self._declared: dict[Ends, tuple[Channel, Scope]] = {}
        self._cases: dict[Ends, tuple[ActionCase, ...]] = {}
        self._sizes: dict[Ends, int] = {}
        self._overflows: dict[Ends, str] = {}
        self._cargo: dict[Ends, dict[int, Interval]] = {}
        self._named: set[Ends] = set()
        """By some step or condition, even one that a constant switches off."""
        self.timeouts: dict[str, int] = {}
        """The longest that is set for each message, by its name."""

    def exists(self, sender: str, receiver: str) -> bool:
        return (sender, receiver) in self._declared

    def require(self, sender: str, receiver: str, span: Span, scope: Scope) -> None:
        self._named.add((sender, receiver))
        if self.exists(sender, receiver):
            return
        if scope.dead or self.problems.excuses(f"{sender} {receiver}", span):
            raise Skip
        hint = f"declare it under CHANNELS: {sender} to {receiver}."
        if sender == receiver:
            hint = "a member sends nothing to itself: add a note instead"
        raise self.problems.report(f"there is no channel from {sender} to {receiver}", span, hint)

    def is_acknowledged(self, sender: str, receiver: str) -> bool:
        both_ways = self.exists(sender, receiver) and self.exists(receiver, sender)
        return both_ways and not self._declared[sender, receiver][0].unacknowledged

    def is_lossy(self, sender: str, receiver: str) -> bool:
        for case in self._cases.get((sender, receiver), ()):
            if case.when != 0 and teams.LOST not in case.ruled_out:
                return True
            if case.when == 1:
                break
        return False

    def carry(self, ends: Ends, ranges: list[Interval]) -> None:
        """Make room for a message with numbers in these ranges."""
        room = self._cargo.setdefault(ends, {})
        for position, values in enumerate(ranges):
            room[position] = hull([room.get(position, (0, 0)), values])

    def declare(self) -> None:
        self.team.entries.check(Channel, self._declare)
        self.team.add_condition(ChannelState, self._state)

    def _declare(self, node: Channel, scope: Scope) -> None:
        first, second = every(lambda p: self.members.one(p, scope), (node.first, node.second))
        if first == second:
            hint = "in a family, leave that case out with `where`"
            raise self.problems.report(f"{first} needs no channel to itself", node.span, hint)
        for ends in [(first, second), (second, first)][: 1 + (node.way == "and")]:
            earlier, _ = self._declared.setdefault(ends, (node, scope))
            if self._declared[ends] != (node, scope):
                name = f"the channel {_name(ends)}"
                raise self.team.symbols.declared_twice(name, earlier.span, node.span)

    def check(self) -> None:
        for ends, (node, scope) in self._declared.items():
            scope = scope.read_by("annotation")
            try:
                cases = [self._case(case, scope) for case in node.cases or ()]
                self._cases[ends] = tuple(cases) or (_PERFECT,)
                self._sizes[ends] = self._size(node.size, scope)
            except Skip:
                continue

    def _case(self, node: DeliveryCase | syntax.Triple, scope: Scope) -> ActionCase:
        when: Expr = 1
        if isinstance(node, DeliveryCase):
            when, node = self.team.expressions.condition(node.when, scope), node.triple
        triple, gets_through = self.team.quantities.triple(node, scope)
        fails = Valued(calculate("-", ONE, gets_through.quantity), 1 - gets_through.value)
        possible = self.team.quantities.distribution([gets_through, fails], node.span, "")
        lost = Feedback(teams.LOST, replace(triple, probability=fails.quantity))
        ends = (Feedback(teams.DELIVERED, triple), lost)
        ruled_out = tuple(end.belief for at, end in enumerate(ends) if at not in possible)
        return ActionCase(when, tuple(ends[at] for at in possible), ruled_out)

    def _size(self, node: syntax.Numeric | None, scope: Scope) -> int:
        size = self.team.expressions.integer(node, scope) if node else DEFAULT_SIZE
        if node and not 1 <= size <= limits.CHANNEL_SIZE:
            hint = f"it holds from 1 message to the limit of {limits.CHANNEL_SIZE}"
            raise self.problems.report(f"a channel cannot hold {size} messages", node.span, hint)
        return size

    def _state(self, node: ChannelState, scope: Scope) -> Expr:
        ends = self.members.one(node.sender, scope), self.members.one(node.receiver, scope)
        if scope.reader not in ("property", "annotation"):
            title = "only properties and annotations can read a channel"
            raise self.problems.report(title, node.span, "wait for an answer, with a `timeout`")
        self.require(*ends, node.span, scope)
        if node.words == ("overflows",):
            text = f"[{_name(ends)}] overflows"
            self._overflows[ends] = self.team.record("", text, "heard", node.span)
            return Ref(self._overflows[ends])
        self.team.symbols.ranges[_slot(ends, 1)] = (0, limits.MESSAGES)
        return equals(Ref(_slot(ends, 1)), 0)

    def traffic(self) -> dict[Ends, list[Said]]:
        """The messages of each channel that has any, in the order of the declarations."""
        traffic: dict[Ends, list[Said]] = {ends: [] for ends in self._declared}
        for said in self.team.messages:
            traffic[said.sender, said.receiver].append(said)
        return {ends: messages for ends, messages in traffic.items() if messages}

    def finish(self) -> None:
        unused = self._declared.keys() - self.traffic().keys()
        self.team.aliases |= {_slot(ends, 1): 0 for ends in unused}

    def completed(self, program: Program) -> Program:
        assert program.team
        used = {*self._named, *self.traffic()}
        used |= {(second, first) for first, second in used}  # It can take the answers back.
        spare = (ends for ends in self._declared if ends not in used)
        places = tuple((_name(ends), self._declared[ends][0].span) for ends in spare)
        return replace(program, team=program.team._replace(spare_channels=places))

    def links(self) -> tuple[Link, ...]:
        links = []
        for ends, traffic in self.traffic().items():
            name, span = _name(ends), self._declared[ends][0].span
            slots = tuple(_slot(ends, n + 1) for n in range(self._sizes.get(ends, 1)))
            messages = tuple(map(self._message, traffic))
            channel = teams.Channel(name, *ends, messages, slots, f"{name} arrival")
            carrying = Action(name, name, self._cases.get(ends, ()), span)
            cargo = tuple(self._cargo.get(ends, {}).values())
            links.append(Link(channel, carrying, self._overflows.get(ends, ""), cargo))
        return tuple(links)

    def _message(self, said: Said) -> teams.Message:
        timeout = self.timeouts.get(said.name, 0)
        rows = self.team[Performatives].operators(said)
        answers = any(not row.adds and row.debtor == "sender" for row in rows)
        parts = said.sender, said.receiver, said.performative, said.content, said.topic.name
        return teams.Message(said.name, *parts, timeout, answers)


def _name(ends: Ends) -> str:
    return " to ".join(ends)


def _slot(ends: Ends, number: int) -> str:
    return f"{_name(ends)} slot {number}"
