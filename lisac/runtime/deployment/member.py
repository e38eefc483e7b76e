"""An agent that is one member of a team, whose channels are real."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from typing import Any, Protocol

from lisac.diagnostics import printable, refusal
from lisac.ir.nodes import Model
from lisac.runtime.agent import Agent, sampler
from lisac.runtime.cycles import Cycle
from lisac.runtime.deployment.post import Post
from lisac.runtime.envelopes import Envelope, Syntax, envelope_of, write
from lisac.runtime.interpreter import Hook, Point, State
from lisac.runtime.messages import Correspondence, Letter

DEFAULT_RATE = 10.0
DEFAULT_WAIT = 60.0

_POLL_SECONDS, _QUIET_SECONDS = 0.01, 1.0


class Transport(Protocol):
    def close(self) -> None: ...


class Member(Agent):
    """Runs a model of `passes.member`. Before its start it waits `wait` seconds for its team.

    It connects at once, so use it in a `with` block. The other options are those of `Agent`.
    """

    def __init__(
        self,
        model: Model,
        post: Post,
        connect: Callable[[Post], Transport],
        wait: float | None = None,
        **options: Any,
    ) -> None:
        wait = DEFAULT_WAIT if wait is None else wait
        if not wait >= 0:
            raise refusal(f"it cannot wait {wait:g} seconds", "give 0 not to wait for teammates")
        assert model.team
        self.name = model.team.alone
        self.sent: list[Envelope] = []
        """In the latest cycle."""
        incoming = [channel for channel in model.team.channels if channel.receiver == self.name]
        self._supplied = frozenset(channel.name for channel in incoming)
        self._senders = {channel.arrival: channel.sender for channel in incoming}
        self._codes = {m: code for c in incoming for code, m in enumerate(c.messages, 1)}
        self._arriving: dict[str, int] = {}
        self._correspondence = Correspondence(model.team)
        self._post, self._patience = post, wait
        # The broker comes first, so that an earlier log outlives a failure to connect.
        self._transport = connect(post)
        try:
            super().__init__(model, **options)
        except BaseException:
            self._transport.close()
            raise
        self._random.seed(f"{self.name} {self.seed}")  # Teammates may be given the same seed.
        post.open()

    def cycles(self, number: int | None = None, rate: float | None = None) -> Iterator[Cycle]:
        """Time-outs count cycles, so a member never runs as fast as possible."""
        return super().cycles(number, DEFAULT_RATE if rate is None else rate)

    def envelope_lines(self, cycles: Iterable[Cycle], syntax: Syntax) -> Iterator[str]:
        """What it sends while these, its own cycles, run."""
        return (write(envelope, syntax) for _ in cycles for envelope in self.sent)

    def warn_of(self, borrowers: list[str]) -> None:
        """Say which of these percepts and actions, which read the private copy, have no skill."""
        if names := ", ".join(name for name in borrowers if name not in self.real):
            self._caution(
                f"no skill for {names}: simulated from a private copy of the world and the"
                " teammates, which the other processes do not share"
            )

    def close(self) -> None:
        """Stop the skills first, then say goodbye and report what was never sent."""
        if self._closed:
            return
        with ExitStack() as stack:
            for step in (self._pass_on_reports, self._transport.close, self._post.close):
                stack.callback(step)
            super().close()

    def _advance(self, number: int, state: State, hooks: list[Hook]) -> Cycle:
        if not (number or self._closed):
            self._gather()
        for incident in self._post.reports.take():
            self._note(incident)
        arrivals = self._post.fronts() if number else []
        self._arriving = {message.sender: self._codes[message] for message, _ in arrivals}
        cycle = super()._advance(number, state, hooks)
        for message, identifier in arrivals:
            self._post.remove(message)
            self._correspondence.hear(message, identifier)
        self.sent = []
        for letter in self._correspondence.follow(cycle):
            if isinstance(letter, Letter):
                self.sent.append(envelope_of(letter))
                self._post.send(letter.message.receiver, self.sent[-1])
        return cycle

    def _gather(self) -> None:
        began, is_announced = time.monotonic(), False
        while self._patience and (strangers := self._post.strangers):
            self._pass_on_reports()
            waited, names = time.monotonic() - began, ", ".join(strangers)
            if waited > self._patience:
                raise refusal(
                    f"{names} did not join {self.name} within {self._patience:g} s",
                    "start each member with the same program, --broker and --team;"
                    " --wait 0 starts without them",
                )
            if waited > _QUIET_SECONDS and not is_announced:
                logging.getLogger("lisac").warning("waiting for %s", printable(names))
                is_announced = True
            time.sleep(_POLL_SECONDS)

    def _pass_on_reports(self) -> None:
        for incident in self._post.reports.take():
            self._report(incident)

    def _hook(self, point: Point) -> Hook:
        if sender := self._senders.get(point.statement.name):
            return lambda *_: self._arriving.get(sender, 0)
        if self.interpreter.model.subject[point.statement.subject].hidden:
            return sampler(point, self._random)  # No policy decides for the private copy.
        return super()._hook(point)
