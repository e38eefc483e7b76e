"""Taking a turn: the option that applies sends its message and makes its changes."""

from collections.abc import Mapping
from math import inf

from lisac.front.teams.program import EARLIER, Teamwork, Turn
from lisac.ir.expressions import Expr, Ref, any_of, both, choose_if, either, negate
from lisac.ir.quantities import ONE
from lisac.lower.code import Code
from lisac.lower.selection import draw_rank
from lisac.lower.teams.channels import Queue
from lisac.lower.teams.store import TeamStore


class Turns:
    def __init__(
        self, code: Code, store: TeamStore, team: Teamwork, queues: Mapping[str, Queue]
    ) -> None:
        """`queues` has the queue of each message."""
        self._code, self._store, self._team, self._queues = code, store, team, queues
        self._commitments = {commitment.name for commitment in team.commitments}
        self.arrivals: dict[str, Expr] = {}

    def read(self, name: str) -> Expr:
        if name in self.arrivals:
            return self.arrivals[name]
        if name.startswith(EARLIER) and name not in self._code.ranges:
            return Ref(name.removeprefix(EARLIER))
        return self._store.read(name)

    def work_out(self, turn: Turn, active: Expr) -> None:
        """Name its terms, before it is taken."""
        code = self._code
        for term in turn.terms:
            named = code.let(term.name, code.evaluate(term.value, self.read, active))
            if term.drawn_for:
                drawn, most = code.fresh(f"{term.name} drawn"), code.interval(named)[1]
                named = draw_rank(code, drawn, term.drawn_for, named, most) if most > 1 else 0
            self.arrivals[term.name] = named

    def take(self, turn: Turn, active: Expr, act: str) -> None:
        """`act` is the subject that a failed precondition is reported on."""
        code = self._code
        cargo: dict[Queue, dict[str, list[Expr]]] = {}
        if act:
            code.signal(
                "withheld", act, both(active, code.evaluate(turn.withheld, self.read, active))
            )
        sent: dict[Queue, dict[str, Expr]] = {}
        changes: dict[tuple[str, Expr], list[Expr]] = {}
        for option in turn.options:
            applies = both(active, code.evaluate(option.when, self.read, active))
            if option.message:
                applies = code.let(f"{option.message} said", applies)
                messages = sent.setdefault(self._queues[option.message], {})
                messages[option.message] = either(messages.get(option.message, 0), applies)
            if option.cargo:
                values = [code.evaluate(value, self.read) for value in option.cargo]
                cargo.setdefault(self._queues[option.message], {})[option.message] = values
            if option.earns:
                code.earn(option.earns, applies, ONE, option.message)
            if option.signal:
                code.signal(*option.signal, applies)
            for name, value, when in (
                *self._team.on_sending.get(option.message, ()),
                *option.changes,
            ):
                made = both(applies, code.evaluate(when, self.read, applies))
                changes.setdefault((name, code.evaluate(value, self.read)), []).append(made)
        for queue, messages in sent.items():
            queue.send(messages, cargo.get(queue, {}))
        for name, value in sorted(changes, key=self._rank):
            self._set(name, value, code.let(f"{name} is set", any_of(changes[name, value])))

    def _rank(self, change: tuple[str, Expr]) -> tuple[bool, float]:
        """Of two changes that apply together the greater stands, and belief stands over doubt."""
        name, value = change
        return name in self._team.doubts, value if isinstance(value, int) else inf

    def _set(self, name: str, value: Expr, when: Expr) -> None:
        old = self._store.read(name)
        if self._code.ranges[name] == (0, 1) and isinstance(value, int):
            self._store.put(name, either(old, when) if value else both(old, negate(when)))
        else:
            self._store.put(name, choose_if(when, value, old))
        if value == 1:
            self._store.end_doubt(name, when)
        if name in self._commitments:
            changed = both(when, negate(old) if value else old)
            self._code.signal("added" if value else "deleted", name, changed)
