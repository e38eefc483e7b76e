"""Each member's ledger: a bit for each commitment that can arise, with time-outs and acks."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from lisac.diagnostics import Span
from lisac.front import syntax
from lisac.front.program import Program
from lisac.front.symbols import Scope
from lisac.front.teams.attitudes import Attitudes
from lisac.front.teams.channels import Channels
from lisac.front.teams.core import Matter
from lisac.front.teams.hearing import Hearing
from lisac.front.teams.messages import Said, Topic
from lisac.front.teams.performatives import ACT, Performatives
from lisac.front.teams.program import Change, Option, Turn, always, cargo_name
from lisac.front.teams.team import Feature, Team
from lisac.ir.expressions import Expr, Ref, any_of, both, equals, negate, op
from lisac.ir.intervals import Interval, hull, interval
from lisac.ir.nodes import Variable
from lisac.ir.teams import Commitment


class Debt(NamedTuple):
    span: Span
    debtor: syntax.Sentence
    creditor: syntax.Sentence
    matter: Matter | None


class BelievedDebt(NamedTuple):
    span: Span
    holder: syntax.Sentence | None
    debt: Debt


class AnyDebt(NamedTuple):
    span: Span


class Owed(NamedTuple):
    """An entry in the ledger of `holder`. In a condition, None fits anything."""

    holder: str | None
    debtor: str | None = None
    creditor: str | None = None
    what: str | None = None
    topic: Topic | None = None


class Ledgers(Feature):
    def __init__(self, team: Team) -> None:
        super().__init__(team)
        self.commitments: dict[Owed, Commitment] = {}
        self._asked: dict[Owed, str] = {}
        self._timed: dict[Owed, int] = {}
        self._written: dict[Owed, list[Span]] = {}
        """Each place where a condition reads the pattern."""
        self._debts: dict[Span, list[Owed]] = {}
        """The patterns of each `owes` that is not switched off."""
        self.receipts: dict[Said, tuple[Said, tuple[Expr, ...]]] = {}
        """The messages that have an ack of their own, with its cargo."""
        self._stated: dict[Owed, set[Interval | None]] = {}
        """For each ack that a sender can be owed, the values that it may repeat."""

    def holds(self, pattern: Owed) -> Expr:
        name = self._asked.setdefault(pattern, f"ledger {len(self._asked)}")
        self.team.symbols.ranges[name] = (0, 1)
        return Ref(name)

    def declare(self) -> None:
        self.team.add_condition(Debt, self._debt)
        self.team.add_condition(BelievedDebt, self._believed)
        self.team.add_condition(
            AnyDebt, lambda n, at: self._read(Owed(self._reader(n.span, at)), n.span)
        )

    def _read(self, pattern: Owed, span: Span) -> Expr:
        self._written.setdefault(pattern, []).append(span)
        return self.holds(pattern)

    def _reader(self, span: Span, scope: Scope) -> str | None:
        """A member reads its own ledger, and others read them all."""
        is_member = scope.reader in ("agent", "constant")
        return self.team[Attitudes].holder(None, span, scope) if is_member else None

    def _believed(self, node: BelievedDebt, scope: Scope) -> Expr:
        holder = self.team[Attitudes].holder(node.holder, node.span, scope)
        return self._debt(node.debt, scope, holder)

    def _debt(self, node: Debt, scope: Scope, holder: str | None = None) -> Expr:
        debtor, creditor = (
            self.members.one(party, scope) for party in (node.debtor, node.creditor)
        )
        holder = holder or self._reader(node.span, scope)
        if holder not in (None, debtor, creditor):
            title = f"{holder} cannot read what {debtor} owes {creditor}"
            raise self.problems.report(title, node.span, "a ledger has only its holder's dealings")
        what = topic = None
        if matter := node.matter:
            what = self.team[Performatives].named(matter.performative, ACT)
            if matter.content:
                topic = self.team.topic_of(matter.content, scope)
                self.team.require_topic(topic, matter.content.span, scope)
        pattern = Owed(holder, debtor, creditor, what, topic)
        if not scope.dead:
            self._debts.setdefault(node.span, []).append(pattern)
        return self._read(pattern, node.span)

    # ---- Policies

    def _entries(self, said: Said, holder: str) -> dict[Owed, bool]:
        """What the message adds and deletes. To add wins, and nothing is owed without a channel."""
        channels, entries = self.team[Channels], {}
        for row in sorted(self.team[Performatives].operators(said), key=lambda row: row.adds):
            debtor, creditor = (said.sender, said.receiver)[:: 1 if row.debtor == "sender" else -1]
            can_pay = row.what == ACT or channels.exists(debtor, creditor)
            if channels.is_acknowledged(creditor, debtor) if row.what == "ack" else can_pay:
                entries[Owed(holder, debtor, creditor, row.what, said.topic)] = row.adds
        return entries

    def react(self, said: Said) -> None:
        team, span = self.team, self.team.messages[said]
        for holder in (said.sender, said.receiver):
            for entry, adds in self._entries(said, holder).items():
                if adds and entry not in self.commitments:
                    parts = str(entry.debtor), str(entry.creditor), str(entry.what), said.topic.name
                    owed = Commitment("", holder, *parts)
                    name = team.record(holder, str(owed), "commitment", span)
                    self.commitments[entry] = replace(owed, name=name)
        ack = Owed(said.receiver, said.receiver, said.sender, "ack", said.topic)
        if self._entries(said, said.receiver).get(ack) and said.performative != "ack":
            lattice = team[Performatives]
            stated = self._statement(said)
            values = None if stated is None else interval(stated, team.symbols.ranges)
            self._stated.setdefault(ack._replace(holder=said.sender), set()).add(values)
            value = said.value if lattice.states(said) else None
            plain = lattice.message(said.receiver, said.sender, "ack", said.topic, value)
            answer, cargo = self.receipts.get(said, (plain, ()))
            option = team.say(both(said.arrives, self.holds(ack)), answer, span)
            options = team.last_words.setdefault((said.receiver, said.sender), [])
            options.append(option._replace(cargo=cargo))

    def _statement(self, said: Said) -> Expr | None:
        """The value that it states of its topic, as it is sent."""
        if not self.team[Performatives].informs(said):
            return None
        own = self.team.own(said.sender, said.topic)
        return Ref(own.name) if own and said.has_cargo else said.value

    def _echo(self, said: Said) -> Expr | None:
        """The value that an ack repeats, as it is heard."""
        if said.performative != "ack":
            return None
        channel = f"{said.sender} to {said.receiver}"
        return Ref(cargo_name(channel, 0)) if said.has_cargo else said.value

    def _changed(self, said: Said, holder: str) -> Iterator[tuple[Owed, bool]]:
        return (item for item in self._entries(said, holder).items() if item[0] in self.commitments)

    def _last_stated(self, entry: Owed) -> str:
        """A counter for which ack is owed, if several can be and anything reads the debt.

        It holds the `_code` of the value that was stated, or 0 for none.
        """
        values, owed = self._stated.get(entry, set()), self.commitments[entry]
        is_fixed = len(values) < 2 and all(not it or it[0] == it[1] for it in values)
        if is_fixed or not self._is_read(entry):
            return ""
        low, high = hull(list(filter(None, values)))
        text, span = f"value of {owed}", self.team.beliefs[owed.name].span
        return self.team.counter(owed.holder, text, range(high - low + 2), span).name

    def _is_read(self, entry: Owed) -> bool:
        patterns = map(Owed._make, product(*((part, None) for part in entry)))
        return entry in self._timed or not self._written.keys().isdisjoint(patterns)

    def _pays(self, entry: Owed, echo: Expr | None) -> Expr:
        """An ack with a value pays only for a message that stated that value."""
        if echo is None or entry not in self._stated or not self._is_read(entry):
            return 1
        if last := self._last_stated(entry):
            return equals(Ref(last), self._code(entry, echo))
        [only] = self._stated[entry]
        return equals(echo, only[0]) if only else 0

    def _code(self, entry: Owed, value: Expr) -> Expr:
        least = min(low for low, _ in filter(None, self._stated[entry]))
        return op("+", value, 1 - least)

    def sent(self, said: Said) -> Iterator[Change]:
        for entry, adds in self._changed(said, said.sender):
            yield Change(self.commitments[entry].name, int(adds))
            if adds and (last := self._last_stated(entry)):
                stated = self._statement(said)
                yield Change(last, 0 if stated is None else self._code(entry, stated))
            if not adds and entry in self._timed:
                yield Change(_timer_name(entry), 0)

    def heard(self, said: Said) -> Iterator[Change]:
        echo = self._echo(said)
        for entry, adds in self._changed(said, said.receiver):
            yield Change(self.commitments[entry].name, int(adds), self._pays(entry, echo))

    # ---- Time-outs

    def start_timer(self, said: Said, cycles: int, span: Span) -> Change:
        """Wait so long for the fullest answer that the message is owed."""
        entries = self._entries(said, said.sender)
        owed = [e for e, adds in entries.items() if adds and e.debtor == said.receiver]
        awaited = sorted((e for e in owed if e.what != ACT), key=lambda entry: entry.what == "ack")
        if not awaited:
            title = f"{said.receiver} owes no answer to this, so it cannot time out"
            hint = "remove the time-out, or declare a channel back"
            raise self.problems.report(title, span, hint)
        timeouts = self.team[Channels].timeouts
        timeouts[said.name] = max(timeouts.get(said.name, 0), cycles)
        self._timed[awaited[0]] = max(self._timed.get(awaited[0], 0), cycles)
        timer = Ref(_timer_name(awaited[0]))
        return Change(timer.name, op("if", equals(timer, 0), cycles, op("min", timer, cycles)))

    def finish(self) -> None:
        timed = [entry for entry in self._timed if entry in self.commitments]
        self.team.after_hearing += map(self._expiry, timed)
        # Only after all expiries, since one can end another commitment and so its deadline.
        self.team.after_hearing += map(self._countdown, timed)
        paid = [
            Change(last, 0, negate(Ref(commitment.name)))
            for entry, commitment in self.commitments.items()
            if (last := self._last_stated(entry))
        ]
        self.team.after_hearing.append(always(paid))
        for pattern, fitting in self._fitting().items():
            for span in self._written.get(pattern, ()):
                self.problems.spend("terms", len(fitting), span)
            self.team.aliases[self._asked[pattern]] = any_of(fitting)

    def completed(self, program: Program) -> Program:
        assert program.team
        fitting = self._fitting()
        impossible = tuple(
            span for span, patterns in self._debts.items() if not any(map(fitting.get, patterns))
        )
        return replace(program, team=program.team._replace(impossible_debts=impossible))

    def _fitting(self) -> dict[Owed, list[Expr]]:
        """The commitments of each pattern that is asked for."""
        fitting: dict[Owed, list[Expr]] = {pattern: [] for pattern in self._asked}
        for given in {tuple(part is not None for part in pattern) for pattern in fitting}:
            for entry, commitment in self.commitments.items():
                parts = (part if kept else None for part, kept in zip(entry, given, strict=True))
                fitting.get(Owed._make(parts), []).append(Ref(commitment.name))
        return fitting

    def _expiry(self, entry: Owed) -> Turn:
        team, owed, timer = self.team, self.commitments[entry], _timer_name(entry)
        assert entry.topic
        team.timers[timer] = Variable(timer, 0, self._timed[entry], owed.name)
        timeout = Said(owed.debtor, owed.holder, "timeout", entry.topic)
        released = [change for change in self.heard(timeout) if change.value == 0]
        changes = (Change(owed.name, 0), *released, *team[Hearing].heard(timeout))
        expires = both(Ref(owed.name), equals(Ref(timer), 1))
        return Turn((Option(expires, changes, signal=("expired", owed.name)),))

    def _countdown(self, entry: Owed) -> Turn:
        is_owed, timer = Ref(self.commitments[entry].name), _timer_name(entry)
        left = op("if", is_owed, op("max", op("-", Ref(timer), 1), 0), 0)
        return always([Change(timer, left)])


def _timer_name(entry: Owed) -> str:
    assert entry.topic
    return f"{entry.holder}: timer for {entry.what} of {entry.debtor} on {entry.topic.name}"
