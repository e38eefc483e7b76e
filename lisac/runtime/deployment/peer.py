"""The link to one teammate: the greeting, and each message once and in order.

Each process has a random *run*. An envelope's `conversation-id` is its sender's run, a dot, and its
receiver's, so nothing from an earlier process can pass for new. A greeting says which message was
heard last, and those after it are sent again, so a broken connection loses nothing.
"""

import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace

from lisac.diagnostics import LisaError, refusal
from lisac.ir.teams import Message
from lisac.runtime.deployment.reports import Reports
from lisac.runtime.envelopes import Envelope

LINK = "lisac-link"
"""The ontology of the envelopes that belong to the link rather than to the program."""
MESSAGES_KEPT = 1000
"""For sending, or for sending again, to each teammate."""

_RUNS_KEPT = 100
_RUNS = re.compile(r"(\w{1,64})\.(\w{0,64})", re.ASCII)
_IDENTIFIER = re.compile(r".*\$\$([0-9]{1,18})")


@dataclass(frozen=True)
class Identity:
    name: str
    run: str
    program: str
    """The fingerprint of the whole team's model."""

    def says(self, performative: str, receiver: str, their_run: str, heard: int = 0) -> Envelope:
        return Envelope(
            performative=performative,
            sender=self.name,
            receiver=receiver,
            in_reply_to=f"{receiver}$${heard}",
            conversation_id=f"{self.run}.{their_run}",
            ontology=LINK,
            content=self.program,
        )


class Peer:
    """Methods that take an envelope raise `LisaError`, with the reason, to have it dropped."""

    def __init__(
        self, name: str, me: Identity, room: int, post: Callable[[Envelope], None], reports: Reports
    ) -> None:
        self.name, self._me, self._room, self._post, self._reports = name, me, room, post, reports
        self.run = ""
        """Empty until they have met."""
        self.inbox: deque[tuple[Message, str]] = deque()
        """Each message that waits to be heard, with its identifier."""
        self.is_present = False
        self._is_in_order = False
        """No envelope was missed since its last greeting."""
        self._earlier_runs: deque[str] = deque(maxlen=_RUNS_KEPT)
        self._outbox: deque[tuple[int, Envelope]] = deque()
        self._heard = self._posted = self._forgotten = 0
        """The numbers of its last message, and of our last to be posted and to leave the outbox."""

    def reconnect(self) -> None:
        self.is_present = self._is_in_order = False
        self._greet("hello", self.run)

    def send(self, envelope: Envelope) -> None:
        self._outbox.append((_number(envelope.reply_with), envelope))
        if len(self._outbox) > MESSAGES_KEPT:
            self._forgotten, oldest = self._outbox.popleft()
            if self._forgotten > self._posted:
                self._give_up([oldest], f"{MESSAGES_KEPT:,} later ones wait for it")
        if self.is_present:
            self._post_each([self._outbox[-1]])

    def accept(self, envelope: Envelope, message: Message) -> None:
        if not self.run or _runs(envelope) != (self.run, self._me.run):
            raise _stale()
        number = _number(envelope.reply_with)
        if number <= self._heard:
            raise refusal(f"it is a duplicate: number {self._heard} came before {number}")
        if not self._is_in_order:  # It comes again, after those that were missed.
            return
        self._heard = number
        if len(self.inbox) >= self._room:
            raise refusal(f"the channel is full, so {message.name} is lost")
        self.inbox.append((message, envelope.reply_with))

    def follow(self, envelope: Envelope) -> None:
        """An envelope of the link's own."""
        (theirs, mine), said = _runs(envelope), envelope.performative
        if said not in ("hello", "welcome", "goodbye"):
            raise refusal(f"the link knows no {said[:40]!r}")
        if envelope.content != self._me.program:
            if said == "hello":  # So that both sides can say what is wrong.
                self._greet("welcome", theirs)
            raise refusal(f"{self.name} runs another program, or has other constants or selection")
        if said == "goodbye":
            self._part(theirs)
        elif theirs in self._earlier_runs or (said == "welcome" and mine != self._me.run):
            raise _stale()
        elif mine != self._me.run:  # Only a live process can answer with our run.
            self._greet("hello", theirs)
        else:
            self._meet(theirs, _number(envelope.in_reply_to), said == "hello")

    def give_up(self, reason: str) -> None:
        """Report what was never posted, and forget all that was meant for this run."""
        self._give_up([each for number, each in self._outbox if number > self._posted], reason)
        self._outbox.clear()
        self._heard = self._posted = self._forgotten = 0

    def _meet(self, run: str, heard: int, asks: bool) -> None:
        was_present = self.is_present and run == self.run
        if self.run and run != self.run:
            self._earlier_runs.append(self.run)
            self._note("has started afresh, and remembers nothing of its earlier run")
            self.give_up("it has started afresh")
        elif self.run and not was_present:
            self._note("is back")
        self.run, self.is_present, self._is_in_order = run, True, True
        if asks:
            self._greet("welcome", run)
        if asks or not was_present:
            if heard < self._forgotten:
                message = f"{self.name} missed messages that are too old to be sent again"
                self._reports.add("undelivered", self.name, message)
            self._post_each([each for each in self._outbox if each[0] > heard])

    def _part(self, run: str) -> None:
        if run == self.run and self.is_present:
            self.is_present = False
            self._note("has left; messages for it are kept")
            self._greet("hello", run)  # It may have come back before this news did.

    def _post_each(self, numbered: list[tuple[int, Envelope]]) -> None:
        for number, envelope in numbered:
            self._posted = number
            self._post(replace(envelope, conversation_id=f"{self._me.run}.{self.run}"))

    def _greet(self, performative: str, run: str) -> None:
        heard = self._heard if run == self.run else 0
        self._post(self._me.says(performative, self.name, run, heard))

    def _give_up(self, envelopes: list[Envelope], reason: str) -> None:
        for each in envelopes:
            message = f"{each.performative} {each.content} never reached {self.name}: {reason}"
            self._reports.add("undelivered", self.name, message)

    def _note(self, news: str) -> None:
        self._reports.add("connection", self.name, f"{self.name} {news}")


def _runs(envelope: Envelope) -> tuple[str, str]:
    if not (found := _RUNS.fullmatch(envelope.conversation_id)):
        raise refusal("its conversation-id names no run")
    return found[1], found[2]


def _number(identifier: str) -> int:
    if not (found := _IDENTIFIER.fullmatch(identifier)):
        raise refusal("it has no identifier such as Alice$$1")
    return int(found[1])


def _stale() -> LisaError:
    return refusal("it is stale: it belongs to another run")
