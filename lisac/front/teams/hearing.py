"""`Diver gives a reply to [Clear mine]`: true in the cycle in which such a message arrives."""

from collections.abc import Iterator
from typing import NamedTuple

from lisac.diagnostics import Span
from lisac.front import syntax
from lisac.front.symbols import Scope
from lisac.front.teams.channels import Channels
from lisac.front.teams.core import Denial, Matter
from lisac.front.teams.messages import Said, Topic
from lisac.front.teams.performatives import Performatives
from lisac.front.teams.program import Change, always
from lisac.front.teams.team import Feature, Team
from lisac.ir.expressions import Expr, Ref


class Gives(NamedTuple):
    span: Span
    sender: syntax.Sentence
    receiver: syntax.Sentence | None
    matter: Matter


class _Pattern(NamedTuple):
    """None fits anything."""

    performative: str
    value: int | None


def stated(matter: Matter, denies: bool) -> int | None:
    """The truth that it gives a proposition, if any. A disconfirm `denies` what is written."""
    is_denial = isinstance(matter.content, Denial)
    is_claim = isinstance(matter.content, syntax.Belief) and matter.link == ("that",)
    return int(is_claim != denies) if is_claim or is_denial else None


class Hearing(Feature):
    def __init__(self, team: Team) -> None:
        super().__init__(team)
        self._patterns: dict[tuple[str, str, Topic | None], dict[_Pattern, str]] = {}
        """By sender, receiver and topic. None fits any."""

    def declare(self) -> None:
        self.team.add_condition(Gives, self._gives)

    def _gives(self, node: Gives, scope: Scope) -> Expr:
        team, lattice, content = self.team, self.team[Performatives], node.matter.content
        sender, receiver = (
            self.members.one(party, scope) for party in (node.sender, node.receiver)
        )
        if not receiver or scope.reader == "constant":
            hint = f"in a property, name the hearer: `{sender} gives Alice a reply`"
            raise self.problems.report("it is not clear who hears this", node.span, hint)
        if scope.reader == "agent" and receiver != scope.agent:
            raise team.symbols.unknowable(f"what {receiver} hears", receiver, scope, node.span)
        team[Channels].require(sender, receiver, node.span, scope)
        performative = lattice.named(node.matter.performative)
        value = stated(node.matter, lattice.is_a(performative, "disconfirm"))
        topic = team.topic_of(content, scope) if content else None
        if scope.dead:
            return 0
        text = performative
        if topic:
            text += " " + lattice.message(sender, receiver, performative, topic, value).content
        name = team.record(receiver, f"{sender} gives [{text}]", "heard", node.span)
        patterns = self._patterns.setdefault((sender, receiver, topic), {})
        patterns[_Pattern(performative, value)] = name
        return Ref(name)

    def heard(self, said: Said) -> Iterator[Change]:
        lattice = self.team[Performatives]
        for topic in (None, said.topic):
            patterns = self._patterns.get((said.sender, said.receiver, topic), {})
            for (performative, value), name in patterns.items():
                if value in (None, said.value) and lattice.is_a(said.performative, performative):
                    yield Change(name, 1)

    def finish(self) -> None:
        names = (name for patterns in self._patterns.values() for name in patterns.values())
        self.team.before_hearing.append(always(Change(name, 0) for name in names))
