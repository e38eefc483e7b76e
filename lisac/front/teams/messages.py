"""What can be said: a finite set, known before the program runs."""

from typing import Literal, NamedTuple

from lisac.front.program import action_name, belief_name, counter_name
from lisac.ir.expressions import Expr, Ref

Kind = Literal["belief", "counter", "task"]
_NAMES = {"belief": belief_name, "counter": counter_name, "task": action_name}


class Topic(NamedTuple):
    """What a conversation is about. Members that use one sentence mean one thing."""

    kind: Kind
    sentence: str

    @property
    def name(self) -> str:
        return _NAMES[self.kind](self.sentence)


class Said(NamedTuple):
    sender: str
    receiver: str
    performative: str
    topic: Topic
    value: int | None = None
    """The truth or the number that it states, asks to have confirmed, or acknowledges."""
    words: str = ""
    """Its content as people read it, where that is more than the topic."""
    origin: str = ""
    """Who asked first, where that tells a forwarded conversation from others on the topic."""
    has_cargo: bool = False
    """The values of a fact's counters travel beside it. Its topic is the first of them."""

    @property
    def content(self) -> str:
        text = self.words or self.topic.name
        return f"{text} for {self.origin}" if self.origin else text

    @property
    def asker(self) -> str:
        return f"{self.sender} for {self.origin}" if self.origin else self.sender

    @property
    def name(self) -> str:
        return f"{self.sender} to {self.receiver}: {self.performative} {self.content}"

    @property
    def arrives(self) -> Expr:
        return Ref(self.name)
