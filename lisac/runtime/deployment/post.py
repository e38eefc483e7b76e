"""A member's post office: it names the topics, and sorts or drops whatever arrives on them."""

from collections.abc import Callable
from functools import partial
from secrets import token_hex
from threading import Lock
from urllib.parse import quote

from lisac.diagnostics import LisaError, refusal
from lisac.ir.teams import Message, Team
from lisac.runtime.deployment.peer import LINK, Identity, Peer
from lisac.runtime.deployment.reports import Reports
from lisac.runtime.envelopes import Directory, Envelope, Syntax, as_text, read, write

_LONGEST_NAME = 255
_ALL = "all"


class Post:
    """A transport calls `connected` and `receive` from any thread, and clears `publish`."""

    def __init__(
        self, team: Team, program: str, deployment: str, syntax: Syntax, run: str = ""
    ) -> None:
        if not 0 < len(deployment) <= _LONGEST_NAME:
            raise refusal(f"a team's name takes 1 to {_LONGEST_NAME} characters", "change --team")
        if syntax not in ("kqml", "xml"):
            raise refusal(f"envelopes cannot be written in {syntax!r}", 'use "kqml" or "xml"')
        self.publish: Callable[[str, bytes], None] | None = None
        """None while there is no connection."""
        self.reports = Reports()
        self.me = me = Identity(team.alone, run or token_hex(8), program)
        self._deployment, self._syntax, self._directory = deployment, syntax, Directory(team)
        self._lock, self._is_open = Lock(), False
        # Two of a sender's cycles can fall within one of the receiver's.
        room = {c.sender: 2 * len(c.slots) for c in team.channels if c.receiver == me.name}
        self._peers = {
            name: Peer(name, me, room.get(name, 0), partial(self._post, name), self.reports)
            for name in team.members
            if name != me.name
        }
        self._by_topic = {self._topic(name, me.name): peer for name, peer in self._peers.items()}
        self._by_own_topic = {self._topic(name): peer for name, peer in self._peers.items()}

    @property
    def subscriptions(self) -> list[str]:
        return [f"{self._topic()}/+/{_level(self.me.name)}", *self._by_own_topic]

    @property
    def farewell(self) -> tuple[str, bytes]:
        """What to publish when this member leaves, or is cut off."""
        return self._topic(self.me.name), self._written(self.me.says("goodbye", _ALL, ""))

    @property
    def strangers(self) -> list[str]:
        """The teammates that it has yet to meet."""
        return [name for name, peer in self._peers.items() if not peer.run]

    def open(self) -> None:
        """Until now, teammates are neither greeted nor answered."""
        with self._lock:
            self._is_open = True
            self._greet()

    def connected(self, publish: Callable[[str, bytes], None]) -> None:
        with self._lock:
            self.publish = publish
            self._greet()

    def receive(self, topic: str, payload: bytes, retained: bool = False) -> None:
        try:
            if retained:
                raise refusal("it is stale: the broker had retained it")
            envelope = read(payload)
            with self._lock:
                if self._is_open:
                    self._sort(topic, envelope)
        except LisaError as error:
            reason = error.diagnostics[0].title
            self.reports.add("dropped", "", f"a message on {topic[:100]}: {reason}")

    def send(self, receiver: str, envelope: Envelope) -> None:
        with self._lock:
            peer = self._peers[receiver]
            peer.is_present &= self.publish is not None
            peer.send(envelope)

    def fronts(self) -> list[tuple[Message, str]]:
        """The oldest message of each channel, with its identifier. It stays until `remove`."""
        with self._lock:
            return [peer.inbox[0] for peer in self._peers.values() if peer.inbox]

    def remove(self, message: Message) -> None:
        with self._lock:
            self._peers[message.sender].inbox.popleft()

    def close(self) -> None:
        with self._lock:
            self._is_open = False
            for peer in self._peers.values():
                peer.give_up("it was away when this run ended")

    def _greet(self) -> None:
        for peer in self._peers.values() if self._is_open else ():
            peer.reconnect()

    def _sort(self, topic: str, envelope: Envelope) -> None:
        peer = self._by_topic.get(topic) or self._by_own_topic.get(topic)
        if not peer:
            raise refusal("no teammate has that topic")
        if envelope.sender != as_text(peer.name):
            raise refusal(f"its sender is {envelope.sender[:40]!r}, not {peer.name}")
        receiver = as_text(self.me.name) if topic in self._by_topic else _ALL
        if envelope.receiver != receiver:
            raise refusal(f"its receiver is {envelope.receiver[:40]!r}, not {receiver}")
        if envelope.ontology == LINK:
            peer.follow(envelope)
        elif topic in self._by_topic and (message := self._directory.find(envelope)):
            peer.accept(envelope, message)
        else:
            said = f"{envelope.performative[:40]} {envelope.content[:80]}"
            raise refusal(f"it is unknown: in this program {peer.name} never sends {said!r}")

    def _post(self, receiver: str, envelope: Envelope) -> None:
        if publish := self.publish:
            publish(self._topic(self.me.name, receiver), self._written(envelope))

    def _written(self, envelope: Envelope) -> bytes:
        return write(envelope, self._syntax).encode()

    def _topic(self, *names: str) -> str:
        return "/".join(["lisac", *map(_level, (self._deployment, *names))])


def _level(name: str) -> str:
    """One level of a topic, whatever the name holds."""
    return quote(name, safe="", errors="surrogatepass")
