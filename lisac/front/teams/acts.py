"""The steps that speak, each with its feasibility precondition."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from lisac.diagnostics import Span
from lisac.front import syntax
from lisac.front.entries import written_steps
from lisac.front.problems import Skip
from lisac.front.program import Act
from lisac.front.symbols import Scope, Symbol
from lisac.front.teams.attitudes import Attitudes
from lisac.front.teams.channels import Channels
from lisac.front.teams.core import Denial, Matter, Written
from lisac.front.teams.facts import Facts
from lisac.front.teams.hearing import stated
from lisac.front.teams.ledgers import Ledgers, Owed
from lisac.front.teams.messages import Topic
from lisac.front.teams.minds import Stance, firm, leaning
from lisac.front.teams.performatives import Performatives
from lisac.front.teams.phrases import ACTS
from lisac.front.teams.program import Option, Term, Turn, full_name
from lisac.front.teams.queries import Queries
from lisac.front.teams.team import Feature
from lisac.ir.expressions import Expr, Ref, any_of, both, either, equals, negate

_STATEMENTS = ("tell", "inform", "confirm", "disconfirm", "restate")
_LINKS: dict[str, dict[str, tuple[str, ...]]] = {
    "belief": {
        **dict.fromkeys(("tell", "inform", "restate"), ("", "that", "whether")),
        **dict.fromkeys(("confirm", "disconfirm"), ("", "that")),
        "ask": ("whether", "to confirm"),
    },
    "counter": {**dict.fromkeys(("tell", "inform", "restate"), ("", "of")), "ask": ("", "for")},
    "task": {"request": ("", "to"), "ask": ("for",)},
}
"""The words that can join each verb to each kind of content."""


class Speech(NamedTuple):
    span: Span
    verb: str
    hearer: syntax.Sentence
    performative: syntax.Text | None
    link: tuple[str, ...] | None
    content: Written
    timeout: syntax.Numeric | None

    @property
    def joint(self) -> str:
        return " ".join(self.link or ())

    @property
    def truths(self) -> tuple[int, ...]:
        """What it may say of its proposition."""
        truth = isinstance(self.content, Denial) == (self.verb == "disconfirm")
        return (1, 0) if self.joint == "whether" else (int(truth),)


class Way(NamedTuple):
    """One way for an act to go. With no performative it has nothing to say, and has not failed."""

    when: Expr
    performative: str = ""
    value: int | None = None


class Talk(NamedTuple):
    speaker: str
    hearer: str
    topic: Topic
    span: Span


class Acts(Feature):
    def declare(self) -> None:
        """To be told of something, or to ask about it, gives a member a name for it."""
        self.team.planner.extensions[Speech] = self._act
        self._minds = self.team[Attitudes].minds
        self._told: set[str] = set()
        waiting = [
            (node, scope)
            for step, scope in written_steps(self.team.entries)
            if isinstance(node := getattr(step.effect, "node", None), Speech)
        ]
        # An index can read a counter that only a later act gives the speaker.
        while len(left := [it for it in waiting if not self._introduces(*it)]) < len(waiting):
            waiting = left

    def _introduces(self, node: Speech, scope: Scope) -> bool:
        with self.problems.muted(), suppress(Skip):
            for _, talk in self._talks(node, scope, [], checked=False):
                self._introduce(node, talk)
            return True
        return False

    def _introduce(self, node: Speech, talk: Talk) -> None:
        self.team.spoken_of[talk.topic] = None
        is_new = not self.team.own(talk.hearer, talk.topic)
        if (shared := self._minds.share(talk.hearer, talk.topic, node.content.span)) and is_new:
            self._told.add(shared.name)
        if node.verb == "ask":
            own = self._minds.share(talk.speaker, talk.topic, node.content.span)
            if talk.topic.kind == "task":
                self.team[Queries].expect(talk.speaker, talk.topic, node.content.span)
            elif own and talk.topic.kind == "counter":
                self._minds.may_not_know(own, if_live=True)

    def _talks(
        self, node: Speech, scope: Scope, checks: list[Term], checked: bool
    ) -> list[tuple[Expr, Talk]]:
        """Whom it addresses about what, each with when: several, if an index is computed."""
        team, members = self.team, self.members
        kind, sentence = team.about(node.content)

        def hearer(text: str) -> str:
            name = members.named(text, node.hearer, scope)
            if checked:
                team[Channels].require(scope.agent, name, node.hearer.span, scope)
            return name

        def topic(text: str) -> Topic:
            found = team.topic(kind, text, sentence.span)
            if checked and (kind != "task" and node.verb != "give"):
                self._own(scope, found, sentence.span)
            return found

        hearers, topics = (
            members.cases(node.hearer, scope, hearer, checks),
            members.cases(sentence, scope, topic, checks),
        )
        self.problems.spend("terms", len(hearers) * len(topics), node.span)
        return [
            (both(addressed, meant), Talk(scope.agent, name, about, node.span))
            for addressed, name in hearers
            for meant, about in topics
        ]

    def _own(self, scope: Scope, topic: Topic, span: Span) -> Symbol:
        symbols = self.team.symbols
        space = symbols.beliefs if topic.kind == "belief" else symbols.counters
        if not (scope.dead or self.team.own(scope.agent, topic) or self._is_declared(topic)):
            raise symbols.unknown(space, full_name(scope.agent, topic.sentence), span)
        written = syntax.Sentence(span, (topic.sentence,) + ("",) * scope.dead)
        return self.team.expressions.sentences.one(space, written, scope, "reads")

    def _is_declared(self, topic: Topic) -> bool:
        """By the world or a teammate, other than through being told of it."""
        return any(it.name not in self._told for it in self.team[Facts].originals(topic))

    def _act(self, node: Speech, scope: Scope) -> Act:
        team = self.team
        self._check_form(node)
        cycles = 0
        if node.timeout:
            cycles = team.expressions.integer(node.timeout, scope)
            team.quantities.delay(cycles, node.timeout.span, "write `timeout 1` or more")
        options: list[Option] = []
        feasible: list[Expr] = []
        checks: list[Term] = []
        for meant, talk in self._talks(node, scope, checks, checked=True):
            for when, performative, value in self._ways(node, talk, scope):
                self.problems.spend("terms", 1, node.span)
                feasible.append(when := both(meant, when))
                if performative and when != 0 and not scope.dead:
                    said = team[Performatives].message(*talk[:2], performative, talk.topic, value)
                    timers = [team[Ledgers].start_timer(said, cycles, node.span)] if cycles else []
                    options.append(team.say(when, said, node.span, *timers))
        return Act(Turn(tuple(options), negate(any_of(feasible)), tuple(checks)), speaks=True)

    def _check_form(self, node: Speech) -> None:
        kind, _ = self.team.about(node.content)
        if node.verb == "give":
            fits = node.performative is not None
        else:
            fits = node.performative is None and node.joint in _LINKS[kind].get(node.verb, ())
        if not fits or (node.joint == "whether" and isinstance(node.content, Denial)):
            title = f"`{node.verb}` cannot be used like this"
            raise self.problems.report(title, node.span, f"write {ACTS[node.verb]}")

    def _ways(self, node: Speech, talk: Talk, scope: Scope) -> Iterator[Way]:
        if node.performative:
            yield from self._give(node, node.performative, talk, scope)
        elif node.verb in _STATEMENTS:
            own = self._own(scope, talk.topic, node.content.span)
            for sincere, value in self.known_values(own, node.truths, node.span):
                yield from self._state(node, talk, sincere, value)
        else:
            yield self._direct(node, talk, scope)

    def known_values(
        self, own: Symbol, truths: tuple[int, ...], span: Span
    ) -> Iterator[tuple[Expr, int]]:
        """Each value that a member may state, with when it believes that."""
        if own.kind != "counter":
            return ((self._minds.holds(own, firm(truth)), truth) for truth in truths)
        low, high = self.team.symbols.ranges[own.name]
        self.team.afford_messages(high - low + 1, span)
        knows = self._minds.knows(own)
        return ((both(knows, equals(Ref(own.name), n)), n) for n in range(low, high + 1))

    def _state(self, node: Speech, talk: Talk, sincere: Expr, value: int) -> Iterator[Way]:
        is_counter = talk.topic.kind == "counter"
        if node.verb == "restate":
            is_given = not is_counter and len(node.truths) == 1
            yield Way(1 if is_given else sincere, "inform-ref" if is_counter else "inform", value)
            return
        for performative, relevant in self.relevance(talk, value).items():
            if node.verb in ("tell", performative.removesuffix("-ref")):
                yield Way(both(sincere, relevant), performative, value)

    def relevance(self, talk: Talk, value: int) -> dict[str, Expr]:
        """When each assertive is the one that fits the hearer, or none, since it knows already."""
        view = Ref(self._minds.view(*talk).name)

        def thinks(*stances: Stance) -> Expr:
            return any_of(equals(view, int(stance)) for stance in stances)

        if talk.topic.kind == "counter":
            return {"inform-ref": equals(view, 0), "": equals(view, 1)}
        return {
            "inform": thinks(Stance.NO_IDEA),
            "confirm": thinks(leaning(value)),
            "disconfirm": thinks(leaning(1 - value), firm(1 - value)),
            "": thinks(firm(value)),
        }

    def _direct(self, node: Speech, talk: Talk, scope: Scope) -> Way:
        """A request or a question, which is not put to a hearer that is seeing to it already."""
        owed = Owed(talk.speaker, talk.hearer, talk.speaker, "reply", talk.topic)
        ledgers, own = self.team[Ledgers], self.team.own(talk.speaker, talk.topic)
        agreed = ledgers.holds(owed._replace(what="propose-discharge"))
        is_new = negate(either(ledgers.holds(owed), agreed))
        if node.verb == "request":
            return Way(is_new, "request")
        if talk.topic.kind == "task":
            self.team[Queries].require(talk.speaker, talk.hearer, talk.topic, node.content.span)
            return Way(is_new, "query-ref")
        assert own
        if talk.topic.kind == "counter":
            self._minds.may_not_know(own, if_live=scope.dead)
            return Way(both(is_new, negate(self._minds.knows(own))), "query-ref")
        if node.joint == "whether":
            return Way(both(is_new, self._minds.holds(own, Stance.NO_IDEA)), "query-if")
        [truth] = node.truths
        return Way(both(is_new, self._minds.holds(own, leaning(truth))), "query-confirm", truth)

    def _give(self, node: Speech, named: syntax.Text, talk: Talk, scope: Scope) -> Iterator[Way]:
        lattice = self.team[Performatives]
        performative = lattice.named(named)
        if talk.topic.kind == "counter" and node.joint == "of":
            own = self._own(scope, talk.topic, node.content.span)
            values = self.known_values(own, (), node.span)
            yield from (Way(when, performative, n) for when, n in values)
        else:
            matter = Matter(node.span, named, node.link, node.content)
            yield Way(1, performative, stated(matter, lattice.is_a(performative, "disconfirm")))
