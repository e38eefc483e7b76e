"""The INFORMATION section: which facts are static or dynamic, and each member's copy of them."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import ClassVar, NamedTuple

from lisac.diagnostics import Span
from lisac.front import syntax
from lisac.front.problems import every
from lisac.front.sections import Form
from lisac.front.symbols import Scope, Symbol
from lisac.front.teams.attitudes import Attitudes
from lisac.front.teams.messages import Topic
from lisac.front.teams.minds import Stance, firm
from lisac.front.teams.program import Change
from lisac.front.teams.team import Feature, Team
from lisac.ir.expressions import Expr, Ref, all_of, op

TELLS, ASKS = "tells", "asks"
"""The rewards that count the messages which nobody wrote a step for."""

DEFAULT_REPEAT = 4


class FactEntry(NamedTuple):
    span: Span
    permanence: str
    parts: tuple[syntax.Belief | syntax.Counter, ...]


class SpanOfTime(NamedTuple):
    span: Span
    words: tuple[str, ...]
    cycles: syntax.Numeric


class Reticence(NamedTuple):
    span: Span
    condition: syntax.Condition | None


class Fact(NamedTuple):
    """A proposition, or counters that travel in one message."""

    parts: tuple[Topic, ...]
    is_static: bool
    span: Span

    @property
    def topic(self) -> Topic:
        return self.parts[0]

    @property
    def name(self) -> str:
        return ", ".join(part.name for part in self.parts)


class Facts(Feature):
    forms: ClassVar = {"information": Form("a fact", "Static ^[Mine found].", r"\w")}
    common = ("information",)

    def __init__(self, team: Team) -> None:
        super().__init__(team)
        self.of: dict[Topic, Fact] = {}
        """The fact that each topic is a part of."""
        self.ages, self.repeat = 0, DEFAULT_REPEAT
        self.is_proactive = False
        self._copies: set[str] = set()
        self._settings: dict[str, Span] = {}

    @property
    def declared(self) -> list[Fact]:
        return list(dict.fromkeys(self.of.values()))

    def declare(self) -> None:
        entries = self.team.entries
        entries.check(SpanOfTime, self._time)
        entries.check(Reticence, self._switch)
        for node, _ in entries.of(FactEntry):  # Each member gets a copy of each part.
            self.problems.spend("entries", len(node.parts) * len(self.members.spans), node.span)
        entries.check(FactEntry, self._fact)
        dynamic = [fact for fact in self.declared if not fact.is_static]
        if dynamic and "ages" not in self._settings:
            hint = "say for how many cycles it is believed, as in `Ages up to 5.`"
            self.problems.report("a dynamic fact needs a bound on ages", dynamic[0].span, hint)

    def _once(self, setting: str, span: Span) -> None:
        if setting in self._settings:
            raise self.team.symbols.declared_twice("this setting", self._settings[setting], span)
        self._settings[setting] = span

    def _time(self, node: SpanOfTime, scope: Scope) -> None:
        self._once(node.words[0], node.span)
        cycles = self.team.expressions.integer(node.cycles, scope)
        self.team.quantities.delay(cycles, node.cycles.span, "write 1 or more")
        if node.words[0] == "ages":
            self.ages = cycles
        else:
            self.repeat = cycles

    def _switch(self, node: Reticence, scope: Scope) -> None:
        self._once("communication", node.span)
        for reward in (TELLS, ASKS):
            self.team.quantities.build_in(reward)
        self.is_proactive = self.is_on(node.condition, scope)

    def is_on(self, switch: syntax.Condition | None, scope: Scope) -> bool:
        return not switch or self.team.expressions.condition(switch, scope.read_by("constant")) == 1

    def _fact(self, node: FactEntry, scope: Scope) -> None:
        parts = every(lambda part: self.shared(part, scope), node.parts)
        if len(parts) > 1 and any(part.kind == "belief" for part in parts):
            hint = "only counters travel together: give each belief an entry of its own"
            raise self.problems.report("these cannot be one fact", node.span, hint)
        fact = Fact(tuple(parts), node.permanence == "static", node.span)
        for part in parts:
            if part in self.of:
                raise self.team.symbols.declared_twice(part.name, self.of[part].span, node.span)
            self.of[part] = fact
            for member in self.members.spans:
                self.copy(member, part, node.span)

    # ---- Copies

    def shared(self, node: syntax.Belief | syntax.Counter, scope: Scope) -> Topic:
        """The topic, which the world or some member must have."""
        topic, symbols = self.team.topic_of(node, scope), self.team.symbols
        if not (original := next(self.originals(topic), None)):
            if topic in self.team[Attitudes].initial_topics:
                return topic
            space = symbols.beliefs if topic.kind == "belief" else symbols.counters
            raise symbols.unknown(space, topic.sentence, node.sentence.span)
        symbols.mention(node.sentence.span, original.name, "reads")
        return topic

    def originals(self, topic: Topic) -> Iterator[Symbol]:
        """What the program itself calls by the topic's sentence, the world's first."""
        team = self.team
        space = team.symbols.beliefs if topic.kind == "belief" else team.symbols.counters
        found = chain([space.get(topic.sentence)], (team.own(m, topic) for m in self.members.spans))
        return (symbol for symbol in found if symbol and symbol.name not in self._copies)

    def copy(self, member: str, topic: Topic, span: Span) -> Symbol:
        """The member's belief or counter. A new one starts unknown."""
        team = self.team
        if own := team.own(member, topic):
            return own
        if topic.kind == "belief":
            own = team.note(member, topic.sentence, span)
        else:
            originals = list(self.originals(topic))
            own = team[Attitudes].minds.copy_counter(member, topic, originals, span)
        self._copies.add(own.name)
        return own

    def is_copy(self, symbol: Symbol) -> bool:
        return symbol.name in self._copies

    def held(self, member: str, fact: Fact) -> list[Symbol]:
        return [self.copy(member, part, fact.span) for part in fact.parts]

    def knows(self, symbols: Iterable[Symbol]) -> Expr:
        return all_of(map(self.team[Attitudes].minds.knows, symbols))

    def mind(self, member: str, fact: Fact) -> list[Expr]:
        """All that the member holds of the fact, as numbers."""
        held = self.held(member, fact)
        return [self.knows(held), *(Ref(symbol.name) for symbol in held)]

    def adopt(self, own: Symbol, value: Expr, when: Expr) -> list[Change]:
        minds = self.team[Attitudes].minds
        if own.kind == "counter":
            low, high = self.team.symbols.ranges[own.name]
            _, *knowing = minds.learn(own, low, when)
            return [Change(own.name, op("max", op("min", value, high), low), when), *knowing]
        outcomes = ((1, all_of([when, value])), (0, all_of([when, op("not", value)])))
        return [c for truth, so in outcomes if so != 0 for c in minds.take(own, firm(truth), so)]

    def forget(self, own: Symbol, when: Expr) -> list[Change]:
        minds = self.team[Attitudes].minds
        if own.kind != "counter":
            return minds.take(own, Stance.NO_IDEA, when)
        return [] if minds.knows(own) == 1 else [Change(minds.may_not_know(own).name, 0, when)]
