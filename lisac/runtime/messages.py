"""The messages of a team's run, each followed from its sending to its end."""

from collections import Counter, deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from lisac.ir.teams import Commitment, Message, Team
from lisac.runtime.cycles import Cycle

Fate = Literal["under way", "delivered", "lost", "overflowed"]


@dataclass
class Letter:
    """One sending of a message."""

    message: Message
    sent: int
    identifier: str
    in_reply_to: str
    fate: Fate = "under way"
    ended: int | None = None
    operations: list[tuple[bool, Commitment]] = field(default_factory=list)
    """What sending it added (True) to the sender's ledger and deleted from it."""


@dataclass
class Expiry:
    cycle: int
    commitment: Commitment


class Correspondence:
    """Give `follow` each cycle of a run in turn."""

    def __init__(self, team: Team) -> None:
        self._messages = {m.name: m for channel in team.channels for m in channel.messages}
        self._commitments = {commitment.name: commitment for commitment in team.commitments}
        self._counts: Counter[str] = Counter()
        # Bounded, since a member that runs alone never learns the fate of its letters.
        self._under_way: dict[tuple[str, str], deque[Letter]] = {
            (c.sender, c.receiver): deque(maxlen=len(c.slots) + 1) for c in team.channels
        }
        self._last_heard: dict[tuple[str, str, str], str] = {}

    def follow(self, cycle: Cycle) -> list[Letter | Expiry]:
        """What this cycle sends and what times out in it. Letters learn their fate later."""
        news: list[Letter | Expiry] = []
        for kind, subject, _ in cycle.happenings:
            latest = news[-1] if news else None
            if kind == "sent":
                news.append(self._send(self._messages[subject.name], cycle.number))
            elif kind == "delivered" or kind == "lost" or kind == "overflowed":
                self._end(self._messages[subject.name], kind, cycle.number)
            elif kind == "expired":
                news.append(Expiry(cycle.number, self._commitments[subject.name]))
            elif kind in ("added", "deleted") and isinstance(latest, Letter):
                latest.operations.append((kind == "added", self._commitments[subject.name]))
        return news

    def hear(self, message: Message, identifier: str) -> None:
        """Note a delivery, which later answers refer to."""
        if message.performative != "ack":
            self._last_heard[message.sender, message.receiver, message.topic] = identifier

    def _send(self, message: Message, cycle: int) -> Letter:
        sender, receiver = message.sender, message.receiver
        self._counts[sender] += 1
        cause = self._last_heard.get((receiver, sender, message.topic), "")
        identifier = f"{sender}$${self._counts[sender]}"
        letter = Letter(message, cycle, identifier, cause if message.answers else "")
        self._under_way[sender, receiver].append(letter)
        return letter

    def _end(self, message: Message, fate: Fate, cycle: int) -> None:
        if queue := self._under_way.get((message.sender, message.receiver)):
            letter = queue.pop() if fate == "overflowed" else queue.popleft()
            letter.fate, letter.ended = fate, cycle
            if fate == "delivered":
                self.hear(message, letter.identifier)


def conversation(team: Team, cycles: Iterable[Cycle]) -> list[Letter | Expiry]:
    correspondence = Correspondence(team)
    return [news for cycle in cycles for news in correspondence.follow(cycle)]
