"""Metadata: who a team's members are, what they can send, and what they can owe.

It adds no meaning. Each `name` is a subject, which `Signal`s report on.
"""

from dataclasses import dataclass

MESSAGES = "messages"
"""The reward that every team has: 1 for each message sent."""

INFERENCES, RETRIEVALS = "inferences", "retrievals"
"""Those of a team with a working memory: 1 for each belief inferred, and each place searched."""

DELIVERED, LOST = "delivered", "lost"
"""The outcomes with which a channel's draw ends a message's delay."""


@dataclass(frozen=True, slots=True)
class Message:
    name: str
    sender: str
    receiver: str
    performative: str
    content: str
    """`[Attend]`, `^[Fog] is false` or `#[Depth] = 3`."""
    topic: str
    """What its conversation is about: `[Attend]`, `^[Fog]` or `#[Depth]`."""
    timeout: int = 0
    """The most cycles that its sender waits for an answer, if it sets a limit."""
    answers: bool = False
    """It can discharge a commitment of its sender."""


@dataclass(frozen=True, slots=True)
class Channel:
    """Its name is also the subject of its draw. A message's code is its position, from 1."""

    name: str
    sender: str
    receiver: str
    messages: tuple[Message, ...]
    slots: tuple[str, ...]
    """The variables that hold the codes, front first, with 0 for none."""
    arrival: str
    """The `Let` of the code that is delivered, or 0. The receiver reads nothing else of it."""


@dataclass(frozen=True, slots=True)
class Commitment:
    """A variable that is 1 while the ledger of `holder` has this entry."""

    name: str
    holder: str
    debtor: str
    creditor: str
    owes: str
    """`act`, or the performative that is owed."""
    topic: str

    def __str__(self) -> str:
        return f"{self.owes}({self.debtor}, {self.creditor}, {self.topic})"


@dataclass(frozen=True, slots=True)
class Team:
    members: tuple[str, ...]
    channels: tuple[Channel, ...]
    """Those that can carry a message."""
    commitments: tuple[Commitment, ...]
    alone: str = ""
    """If the model is only one member's part, that member."""
