"""Attitudes as conditions, steps and starting points, and the rational effect of each message."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

from lisac.diagnostics import Span
from lisac.front import syntax
from lisac.front.beliefs import described
from lisac.front.entries import written_steps
from lisac.front.problems import Skip
from lisac.front.program import Act
from lisac.front.sections import Form
from lisac.front.symbols import Scope, Symbol
from lisac.front.teams.channels import Channels
from lisac.front.teams.messages import Said, Topic
from lisac.front.teams.minds import Minds, Stance, firm, leaning
from lisac.front.teams.performatives import Performatives
from lisac.front.teams.program import Change, Option, Term, Turn, always, earlier
from lisac.front.teams.protocols import Protocols
from lisac.front.teams.team import Feature, Team
from lisac.ir.expressions import Expr, Ref, any_of, both, equals, negate, op

_STANCES = {
    "believes": Stance.BELIEVES,
    "leans to": Stance.LEANS_TO,
    "lean to": Stance.LEANS_TO,
    "has no idea of": Stance.NO_IDEA,
    "forget": Stance.NO_IDEA,
    "leans against": Stance.LEANS_AGAINST,
    "lean against": Stance.LEANS_AGAINST,
    "disbelieves": Stance.DISBELIEVES,
    "disbelieve": Stance.DISBELIEVES,
}

Phrase = tuple[Any, ...]
"""Keywords, and last a belief or a counter."""


class Attitude(NamedTuple):
    span: Span
    holder: syntax.Sentence | None
    phrase: Phrase


class View(NamedTuple):
    span: Span
    holder: syntax.Sentence | None
    teammate: syntax.Sentence
    phrase: Phrase


class Revision(NamedTuple):
    span: Span
    phrase: Phrase


def _stance(phrase: Phrase) -> Stance:
    return _STANCES[" ".join(phrase[:-1])]


class Attitudes(Feature):
    forms: ClassVar = {"attitudes": Form("an attitude", "Believes Diver leans to ^[Fog].", r"\w")}

    def __init__(self, team: Team) -> None:
        super().__init__(team)
        self.minds = Minds(team)
        self.started: dict[str, Span] = {}
        """What the entries under ATTITUDES set, in their order."""

    @cached_property
    def initial_topics(self) -> set[Topic]:
        """The propositions that have an entry, which declares a note, under some ATTITUDES."""
        topics = set()
        for node, scope in self.team.entries.of(Attitude):
            with self.problems.muted(), suppress(Skip):
                topics.add(self.team.topic_of(node.phrase[-1], scope))
        return {topic for topic in topics if topic.kind == "belief"}

    def is_competent(self, member: str, topic: Topic) -> bool:
        own = self.team.own(member, topic)
        has_source = own is not None and topic.kind == "belief" and own.kind != "note"
        return has_source or (member, topic) in self.team[Protocols].competences

    def declare(self) -> None:
        team = self.team
        team.add_condition(Attitude, self._attitude)
        team.add_condition(View, self._view)
        team.planner.extensions[Revision] = self._revision
        for (member, topic), span in team[Protocols].competences.items():
            self.minds.share(member, topic, span)
        team.entries.check(Attitude, self._start)
        team.entries.check(View, self._start)
        for step, scope in written_steps(team.entries):
            if isinstance(node := getattr(step.effect, "node", None), Revision):
                with self.problems.muted(), suppress(Skip):
                    self._revision(node, scope.unless(True))  # Not known to be live yet.

    def derive(self) -> None:
        self.minds.settle()

    def _start(self, node: Attitude | View, scope: Scope) -> None:
        if node.holder:
            hint = "leave the name out; for a teammate, write `Believes Diver leans to ^[Fog]`"
            raise self.problems.report("these are the member's own attitudes", node.span, hint)
        topic = self.team.topic_of(node.phrase[-1], scope)
        stance = 1 if topic.kind == "counter" else _stance(node.phrase)
        if isinstance(node, View):
            self.minds.share(scope.agent, topic, node.span)
            changes = [Change(name := self._view_name(node, scope), int(stance))]
        elif topic.kind == "counter":
            counter = self._revised(topic, node.span, scope)
            changes = [Change(name := self.minds.may_not_know(counter).name, 1)]
        else:
            note = self._revised(topic, node.span, scope)
            name, changes = note.name, self.minds.take(note, Stance(stance))
            if any(value for value, _ in self.team.beliefs[name].start):
                self.started.setdefault(name, note.span)
        if name in self.started:
            raise self.team.symbols.declared_twice("this attitude", self.started[name], node.span)
        self.started[name] = node.span
        for changed, value, _ in changes:
            assert isinstance(value, int)
            self.minds.start(changed, value)

    def _revised(self, topic: Topic, span: Span, scope: Scope) -> Symbol:
        symbol = self.minds.share(scope.agent, topic, span)
        if symbol is None:
            raise self.team.symbols.unknown(self.team.symbols.counters, topic.sentence, span)
        if symbol.kind not in ("note", "counter"):
            hint = "the member believes it or its opposite, as its source says: use a note"
            raise self.problems.report(f"{described(symbol)}, so it cannot be revised", span, hint)
        self.team.symbols.mention(span, symbol.name, "writes")
        return symbol

    def _revision(self, node: Revision, scope: Scope) -> Act:
        kind, sentence = self.team.about(node.phrase[-1])

        def changes(text: str) -> list[Change]:
            symbol = self._revised(self.team.topic(kind, text, sentence.span), sentence.span, scope)
            if kind == "counter":
                knowing = self.minds.may_not_know(symbol, if_live=scope.dead)
                return [] if scope.dead else [Change(knowing.name, 0)]
            return self.minds.take(symbol, _stance(node.phrase))

        checks: list[Term] = []
        cases = self.members.cases(sentence, scope, changes, checks)
        options = tuple(Option(when, tuple(made)) for when, made in cases)
        return Act(Turn(options, terms=tuple(checks)), speaks=False)

    # ---- Conditions

    def holder(self, party: syntax.Sentence | None, span: Span, scope: Scope) -> str:
        """Whose mind a condition reads. A member can read only its own."""
        holder = self.members.one(party, scope)
        if not holder or scope.reader == "constant":
            hint = "in a property, begin with a member's name; a constant cannot depend on it"
            raise self.problems.report("it is not clear whose mind this reads", span, hint)
        if scope.reader == "agent" and holder != scope.agent:
            hint = f"for what {scope.agent} thinks of that, write `believes {holder} ...`"
            raise self.team.symbols.unknowable("this attitude", holder, scope, span, hint)
        return holder

    def _attitude(self, node: Attitude, scope: Scope) -> Expr:
        symbols, written = self.team.symbols, node.phrase[-1]
        is_counter = isinstance(written, syntax.Counter)
        own = scope._replace(reader="agent", agent=self.holder(node.holder, node.span, scope))
        space = symbols.counters if is_counter else symbols.beliefs
        found = self.team.expressions.sentences.select(space, written.sentence, own, "reads")
        values = (
            self.minds.knows(symbol)
            if is_counter
            else self.minds.holds(symbol, _stance(node.phrase))
            for symbol in found.members
        )
        return op("pick", self.team.expressions.sentences.position(found, node.span), *values)

    def _view(self, node: View, scope: Scope) -> Expr:
        stance = 1 if isinstance(node.phrase[-1], syntax.Counter) else _stance(node.phrase)
        return equals(Ref(self._view_name(node, scope)), int(stance))

    def _view_name(self, node: View, scope: Scope) -> str:
        holder = self.holder(node.holder, node.span, scope)
        teammate, topic = (
            self.members.one(node.teammate, scope),
            self.team.topic_of(node.phrase[-1], scope),
        )
        if teammate == holder:
            raise self.problems.report("a view is of a teammate", node.span, "drop `believes`")
        if not any(self.team.own(member, topic) for member in self.members.spans):
            symbols = self.team.symbols
            space = symbols.counters if topic.kind == "counter" else symbols.beliefs
            raise symbols.unknown(space, topic.sentence, node.span)
        return self.minds.view(holder, teammate, topic, node.span).name

    # ---- Messages

    def react(self, said: Said) -> None:
        if said.topic.kind == "counter":
            self.share_counter((said.sender, said.receiver), said.topic, self.team.messages[said])

    def share_counter(self, parties: tuple[str, str], topic: Topic, span: Span) -> None:
        """A mode travels as its number, so both must number their modes alike."""
        first, second = (self.minds.share(member, topic, span) for member in parties)
        if not (first and second):
            self.team.symbols.unknown(self.team.symbols.counters, topic.sentence, span)
        elif first.modes != second.modes:
            title = f"{first.name} and {second.name} differ in their modes"
            self.problems.report(title, span, "declare them alike, or rename one")

    def sent(self, said: Said) -> Iterator[Change]:
        view = self.minds.views.get((said.sender, said.receiver, said.topic))
        is_lossy = self.team[Channels].is_lossy(said.sender, said.receiver)
        if is_lossy or not (view and self.team[Performatives].states(said)):
            return
        if said.topic.kind == "belief":
            yield Change(view.name, int(firm(said.value or 0)))
            return
        # What a forwarder relays need not be its own value.
        own = self.team.own(said.sender, said.topic)
        relays = (said.sender, said.topic) in self.team[Protocols].experts
        is_own = equals(Ref(own.name), said.value or 0) if own and relays else 1
        yield Change(view.name, 1, is_own)
        if relays:
            yield Change(view.name, 0, negate(is_own))

    def heard(self, said: Said) -> Iterator[Change]:
        lattice, topic, value = self.team[Performatives], said.topic, said.value
        view = self.minds.views.get((said.receiver, said.sender, topic))
        if view and lattice.is_a(said.performative, "query-if", "query-ref"):
            leans = value is not None and topic.kind == "belief"
            yield Change(view.name, int(leaning(value or 0)) if leans else 0)
        elif view and topic.kind == "belief" and self._shows_mind(said):
            yield Change(view.name, int(firm(value or 0)))
        own = self.minds.share(said.receiver, topic, self.team.messages[said])
        if own and value is not None and lattice.states(said):
            is_sure = self.minds.knows(own) if self.is_competent(said.receiver, topic) else 0
            if topic.kind == "belief":
                yield from self.minds.take(own, firm(value), negate(is_sure))
            else:
                yield from self.minds.learn(own, value, negate(is_sure))

    def _shows_mind(self, said: Said) -> bool:
        """It states its value, or acknowledges one that may have been lost."""
        if said.performative == "ack" and said.value is not None:
            return self.team[Channels].is_lossy(said.receiver, said.sender)
        return self.team[Performatives].states(said)

    def finish(self) -> None:
        self.minds.finish()
        shown: dict[tuple[str, str, Topic], list[Said]] = {}
        for said in filter(self._shows_mind, self.team.messages):
            shown.setdefault((said.receiver, said.sender, said.topic), []).append(said)
        changes = []
        for (member, teammate, topic), view in self.minds.views.items():
            if topic.kind == "counter" and (own := self.team.own(member, topic)):
                now, messages = Ref(own.name), shown.get((member, teammate, topic), [])
                is_shared = any_of(both(m.arrives, equals(now, m.value or 0)) for m in messages)
                moved = op("!=", now, earlier(own.name))
                is_stale = any_of([moved, *(said.arrives for said in messages)])
                changes += [Change(view.name, 0, is_stale), Change(view.name, 1, is_shared)]
        self.team.preparing.append(always(changes))
