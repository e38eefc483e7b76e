"""Forwarded requests and questions: which asker each reply of the expert is relayed to."""

from collections.abc import Iterator
from typing import NamedTuple

from lisac.front.teams.channels import Channels
from lisac.front.teams.facts import Facts
from lisac.front.teams.ledgers import Ledgers, Owed
from lisac.front.teams.messages import Said, Topic
from lisac.front.teams.performatives import Performatives
from lisac.front.teams.program import Change, Option, cargo_name, earlier
from lisac.front.teams.protocols import Protocols
from lisac.front.teams.team import Feature, Team
from lisac.ir.expressions import Expr, Ref, any_of, both, either, equals, negate

_REPORTS = ("propose-discharge", "failure")
_RELAYED = ("agree", "negative-reply", "counter-offer", *_REPORTS)


class _Case(NamedTuple):
    """What a member has forwarded for one asker."""

    asker: str
    asker_origin: str
    expert: str
    origin: str
    """As the messages to and from the expert name it."""
    waiting: str
    promised: str
    """Two notes. A question has neither: the ledger tells that its asker waits."""

    @property
    def is_open(self) -> Expr:
        return either(Ref(self.waiting), Ref(self.promised))


def answering(team: Team, cause: Said, when: Expr, answer: Said, *changes: Change) -> Option:
    """Without a channel for it, the answer stays unsaid."""
    if not team[Channels].exists(answer.sender, answer.receiver):
        return Option(when, changes)
    return team.say(when, answer, team.messages[cause], *changes)


class Forwarding(Feature):
    def __init__(self, team: Team) -> None:
        super().__init__(team)
        self._cases: dict[tuple[str, Topic], list[_Case]] = {}
        self._own: set[tuple[str, str, Topic]] = set()
        """What members' own steps ask, by sender and receiver."""
        self._relays: dict[Said, list[_Case]] = {}
        """The cases that each message about a task may be relayed for."""
        self._heard: dict[tuple[str, Topic], list[Said]] = {}

    def check(self) -> None:
        asking = (said for said in self.team.messages if self._is(said, "request"))
        self._own = {(said.sender, said.receiver, said.topic) for said in asking}

    def _is(self, said: Said, *performatives: str) -> bool:
        return self.team[Performatives].is_a(said.performative, *performatives)

    def forward(self, said: Said, when: Expr, onward: Said) -> None:
        team, member, topic = self.team, said.receiver, said.topic
        onward = onward._replace(origin=self._origin(said, onward.receiver))
        waiting = promised = ""
        if topic.kind == "task":
            waiting, promised = (
                team.record(
                    member, f"{state} {topic.name} for {said.asker}", "note", team.messages[said]
                )
                for state in ("forwarded", "promised")
            )
        opening = [Change(waiting, 1)] if waiting else []
        option = answering(team, said, both(said.arrives, when), onward, *opening)
        team.answers.setdefault((said.sender, member), []).append(option)
        case = _Case(said.sender, said.origin, onward.receiver, onward.origin, waiting, promised)
        if case not in (cases := self._cases.setdefault((member, topic), [])):
            cases.append(case)
            for heard in self._heard.get((member, topic), ()):
                self._relay(heard, topic, case)

    def _origin(self, said: Said, expert: str) -> str:
        """Only a subscriber repeats it, and only where others may ask the same is it needed."""
        member, exists = said.receiver, self.team[Channels].exists
        if not self.team[Protocols].follows(expert, "MCP"):
            return ""
        others = (other for other in self.members.spans if other not in (said.sender, expert))
        is_shared = any(exists(other, member) for other in others)
        is_shared |= (member, expert, said.topic) in self._own
        return said.origin or (said.sender if is_shared else "")

    def react(self, said: Said) -> None:
        for topic in self._topics(said):
            self._heard.setdefault((said.receiver, topic), []).append(said)
            for case in self._cases.get((said.receiver, topic), ()):
                self._relay(said, topic, case)

    def _topics(self, said: Said) -> tuple[Topic, ...]:
        return self.team[Facts].of[said.topic].parts if said.has_cargo else (said.topic,)

    def _relay(self, said: Said, topic: Topic, case: _Case) -> None:
        team, member = self.team, said.receiver
        turn = (said.sender, member, case.asker, case.asker_origin)
        if topic.kind != "task":
            for when, onward in self._answers(said, topic, case):
                is_open = self._is_waiting(Owed(member, member, case.asker, "reply", topic))
                # One message can answer several of the asker's questions, each in its own turn.
                key = turn if topic == said.topic else (*turn, topic.name)
                option = answering(team, said, both(said.arrives, when, is_open), onward)
                team.answers.setdefault(key, []).append(option)
            return
        if not (reply := self._onward(said, case)):
            return
        options = team.answers.setdefault(turn, [])
        self._relays.setdefault(said, []).append(case)
        applies, changes = _applies(said, case), self._changes(said, case)
        options.append(answering(team, said, both(said.arrives, applies), reply, *changes))
        if self._is(said, "cancel"):
            options.append(Option(both(said.arrives, negate(applies)), changes))

    def _is_waiting(self, reply: Owed) -> Expr:
        """A question that arrives in this very cycle has not been forwarded, and may never be."""
        owed = self.team[Ledgers].commitments.get(reply)
        return both(Ref(owed.name), earlier(owed.name)) if owed else 0

    def _answers(self, said: Said, topic: Topic, case: _Case) -> Iterator[tuple[Expr, Said]]:
        """What the message may give the asker of a question, each after when it does."""
        team, lattice = self.team, self.team[Performatives]
        if not said.has_cargo:
            if onward := self._onward(said, case):
                yield 1, onward
        elif said.sender == case.expert and lattice.informs(said):
            position = self._topics(said).index(topic)
            told = Ref(cargo_name(f"{said.sender} to {said.receiver}", position))
            source = team[Facts].copy(said.sender, topic, team.messages[said])
            low, high = team.symbols.ranges[source.name]
            for value in range(low, high + 1):
                onward = lattice.message(said.receiver, case.asker, "inform-ref", topic, value)
                yield equals(told, value), onward

    def _onward(self, said: Said, case: _Case) -> Said | None:
        lattice, member = self.team[Performatives], said.receiver
        if self._is(said, "cancel") and (said.sender, said.origin) == case[:2]:
            return said._replace(sender=member, receiver=case.expert, origin=case.origin)
        if said.sender != case.expert:
            return None
        if lattice.states(said):
            performative = "inform-ref" if said.topic.kind == "counter" else "inform"
            return lattice.message(member, case.asker, performative, said.topic, said.value)
        if self._is(said, *_RELAYED) and self._concerns(said, case):
            return said._replace(sender=member, receiver=case.asker, origin=case.asker_origin)
        return None

    def _concerns(self, reply: Said, case: _Case) -> bool:
        """One that names nobody is for all, unless the forwarder's own step asked for it."""
        if reply.origin == case.origin:
            return True
        return not reply.origin and (reply.receiver, case.expert, reply.topic) not in self._own

    def _ranked(self, reply: Said, case: _Case) -> tuple[str, str]:
        """The note of those whom the reply is for, and of those who get it if there are none."""
        is_report = self._is(reply, *_REPORTS)
        return (case.promised, case.waiting) if is_report else (case.waiting, case.promised)

    def _changes(self, said: Said, case: _Case) -> tuple[Change, ...]:
        if self._is(said, "cancel"):
            return Change(case.waiting, 0), Change(case.promised, 0)
        if self._is(said, "agree"):
            return Change(case.waiting, 0), Change(case.promised, 1)
        first, second = self._ranked(said, case)
        return Change(first, 0), Change(second, 0, negate(earlier(first)))

    def finish(self) -> None:
        """Whom a message is relayed to depends on all the cases, which are known by now."""
        for said, cases in self._relays.items():
            for case in cases:
                is_cancel = self._is(said, "cancel")
                when = self._is_last(said, case) if is_cancel else self._is_for(said, case, cases)
                self.team.aliases[_applies(said, case).name] = when

    def _is_last(self, cancel: Said, case: _Case) -> Expr:
        """It alone still wants what its conversation asks."""
        others = (
            other
            for other in self._cases[cancel.receiver, cancel.topic]
            if other != case and (other.expert, other.origin) == (case.expert, case.origin)
        )
        return both(case.is_open, negate(any_of(other.is_open for other in others)))

    def _is_for(self, reply: Said, case: _Case, cases: list[_Case]) -> Expr:
        """It reads the state before, since a relay to one asker changes that asker's notes."""
        conversation = [each for each in cases if each.origin == reply.origin] or cases
        if case not in conversation:
            return 0
        first, second = map(earlier, self._ranked(reply, case))
        is_claimed = any_of(earlier(self._ranked(reply, each)[0]) for each in conversation)
        return both(case.is_open, either(first, both(second, negate(is_claimed))))


def _applies(said: Said, case: _Case) -> Ref:
    return Ref(f"{said.name} is relayed for {case.waiting}")
