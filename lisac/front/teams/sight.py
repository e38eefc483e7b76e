"""The OBSERVATION section: who sees what and when, and what actions need and make."""

from typing import ClassVar, NamedTuple, TypeAlias

from lisac.diagnostics import Span
from lisac.front import syntax
from lisac.front.beliefs import described
from lisac.front.problems import every
from lisac.front.sections import Form
from lisac.front.symbols import Scope, Symbol
from lisac.front.teams.attitudes import Attitudes, Phrase
from lisac.front.teams.core import Denial
from lisac.front.teams.facts import Facts
from lisac.front.teams.messages import Topic
from lisac.front.teams.minds import firm
from lisac.front.teams.team import Feature, Team
from lisac.ir.expressions import Expr, Ref, all_of, both, either, equals, references

Named: TypeAlias = syntax.Belief | syntax.Counter


class Deed(NamedTuple):
    span: Span
    doer: syntax.Sentence
    task: syntax.Sentence


class Sighting(NamedTuple):
    span: Span
    teammate: syntax.Sentence | None
    what: tuple[Named, ...] | Deed
    condition: syntax.Condition | None


class OperatorEntry(NamedTuple):
    span: Span
    task: syntax.Sentence
    side: str
    claims: tuple[Named | Denial, ...]
    condition: syntax.Condition | None


class Ignoring(NamedTuple):
    span: Span
    evidence: str
    condition: syntax.Condition | None


class SecondView(NamedTuple):
    span: Span
    holder: syntax.Sentence | None
    witness: syntax.Sentence
    doer: syntax.Sentence
    phrase: Phrase


class Claim(NamedTuple):
    """A conjunct of an action's precondition or effect."""

    topic: Topic
    truth: int | None
    """None for a counter, whose value the doer knows."""
    is_effect: bool
    when: Expr
    span: Span


class Glimpse(NamedTuple):
    when: Expr
    span: Span


class Sight(Feature):
    forms: ClassVar = {
        "observation": Form("an observation", "Sees ^[Mine] while ^[Sonar on].", r"\w")
    }

    def __init__(self, team: Team) -> None:
        super().__init__(team)
        self.facts: dict[tuple[str, str, Topic], Glimpse] = {}
        """By believer and observer. Where these are one member, it really sees."""
        self.deeds: dict[tuple[str, str, str], Glimpse] = {}
        """The same, for the full name of an action."""
        self.sources: dict[tuple[str, Topic], Symbol] = {}
        """What a member looks at."""
        self.claims: dict[str, list[Claim]] = {}
        self.doers: dict[str, str] = {}
        self.second_views: dict[tuple[str, str, str, Topic], str] = {}
        self._made: dict[str, list[Topic]] = {}
        self._ignored: set[tuple[str, str]] = set()

    def heeds(self, member: str, evidence: str) -> bool:
        return (member, evidence) not in self._ignored

    def precondition(self, action: str) -> Expr:
        """That the doer believes all that the action needs."""
        minds = self.team[Attitudes].minds

        def holds(claim: Claim) -> Expr:
            own = self.team[Facts].copy(self.doers[action], claim.topic, claim.span)
            return minds.knows(own) if claim.truth is None else minds.holds(own, firm(claim.truth))

        return all_of(holds(c) for c in self.claims.get(action, ()) if not c.is_effect)

    def declare(self) -> None:
        self.team.add_condition(SecondView, self._second_view)
        self.team.entries.check(Ignoring, self._ignore)
        self.team.entries.check(Sighting, self._look)
        self.team.entries.check(OperatorEntry, self._introduce)
        self.team.entries.check(Sighting, self._witness)

    def check(self) -> None:
        self.team.entries.check(Sighting, self._sighting)
        self.team.entries.check(OperatorEntry, self._operator)

    def _ignore(self, node: Ignoring, scope: Scope) -> None:
        if self.team[Facts].is_on(node.condition, scope):
            self._ignored.add((scope.agent, node.evidence))

    # ---- Seeing

    def _look(self, node: Sighting, scope: Scope) -> None:
        """To see a fact gives a member a name for it."""
        if node.teammate or isinstance(node.what, Deed):
            return
        for part in node.what:
            topic = self.team[Facts].shared(part, scope)
            own = self._revisable(topic, part.span, scope)
            found = (symbol for symbol in self.team[Facts].originals(topic) if symbol != own)
            first = next(found, None)
            if not first or (not first.hidden and any(found)):
                title = f"it is not clear which {topic.name} {scope.agent} sees"
                hint = "declare it in the WORLD, or in just one other member"
                raise self.problems.report(title, part.span, hint)
            if first.modes != own.modes:
                title = f"{first.name} and {own.name} differ in their modes"
                raise self.problems.report(title, part.span, "declare them alike, or rename one")
            self.sources[scope.agent, topic] = first

    def _revisable(self, topic: Topic, span: Span, scope: Scope) -> Symbol:
        own = self.team[Facts].copy(scope.agent, topic, span)
        if own.kind not in ("note", "counter"):
            title = f"{described(own)}, so observation cannot change it"
            raise self.problems.report(title, span, "use another sentence for one of them")
        self.team.symbols.mention(span, own.name, "writes")
        return own

    def _sighting(self, node: Sighting, scope: Scope) -> None:
        member, observer = scope.agent, self.members.one(node.teammate, scope)
        if node.teammate and observer == member:
            hint = "write just `Sees`; in a family, leave that case out with `where`"
            raise self.problems.report("this is the member itself", node.teammate.span, hint)
        when = self._supposed(node, scope) if node.teammate else self._real(node, scope)
        if node.teammate and not self.heeds(member, "teammates"):
            when = 0
        if isinstance(node.what, Deed):
            place = member, observer, self._deed(node.what, scope)
            if when != 0:
                self.deeds[place] = _joined(self.deeds.get(place), when, node.span)
            return
        for topic in every(lambda part: self.team[Facts].shared(part, scope), node.what):
            looks = (member, topic) in self.sources and self.heeds(member, "facts")
            if when != 0 and (node.teammate or looks):
                known = self.facts.get((member, observer, topic))
                self.facts[member, observer, topic] = _joined(known, when, node.span)

    def _real(self, node: Sighting, scope: Scope) -> Expr:
        condition = self.team.expressions.condition
        return condition(node.condition, scope.read_by("annotation")) if node.condition else 1

    def _supposed(self, node: Sighting, scope: Scope) -> Expr:
        """A member draws no conclusion from a counter whose value it does not know."""
        team = self.team
        when = team.expressions.condition(node.condition, scope) if node.condition else 1
        read = (team.counters[name] for name in references(when) if name in team.counters)
        symbols = (team.symbols.counters.get(counter.sentence) for counter in read)
        return both(team[Facts].knows(filter(None, symbols)), when)

    # ---- Actions

    def _action(self, task: syntax.Sentence, doer: Scope, *kinds: str) -> str:
        symbol = self.team.expressions.sentences.one(self.team.symbols.actions, task, doer, "reads")
        if symbol.kind not in kinds:
            hint = "name one of the actions that it calls"
            raise self.problems.report(f"{symbol.name} is a procedure", task.span, hint)
        self.doers[symbol.name] = doer.agent
        return symbol.name

    def _topic(self, node: Named | Denial, scope: Scope) -> Topic:
        return self.team[Facts].shared(node.belief if isinstance(node, Denial) else node, scope)

    def _introduce(self, node: OperatorEntry, scope: Scope) -> None:
        action = self._action(node.task, scope, "action", "procedure")
        for claim in node.claims:
            topic = self._topic(claim, scope)
            if node.side == "makes" and topic.kind == "belief":
                self._revisable(topic, claim.span, scope)
                self._made.setdefault(action, []).append(topic)
            self.team[Facts].copy(scope.agent, topic, claim.span)

    def _witness(self, node: Sighting, scope: Scope) -> None:
        """To see an action gives a member a name for each effect."""
        if isinstance(node.what, Deed) and not node.teammate:
            for topic in self._made.get(self._deed(node.what, scope), ()):
                self.team[Facts].copy(scope.agent, topic, node.span)

    def _deed(self, node: Deed, scope: Scope) -> str:
        doer = scope._replace(agent=self.members.one(node.doer, scope))
        return self._action(node.task, doer, "action")

    def _operator(self, node: OperatorEntry, scope: Scope) -> None:
        is_effect, when = node.side == "makes", node.condition
        action = self._action(node.task, scope, "action", "action" if is_effect else "procedure")
        if when and not is_effect:
            hint = "only `makes` takes `when`, to name the feedback that brings it about"
            raise self.problems.report("a precondition has no condition", when.span, hint)
        holds = self.team.expressions.condition(when, scope) if when else 1
        for claim in node.claims:
            truth = (
                None if isinstance(claim, syntax.Counter) else int(not isinstance(claim, Denial))
            )
            made = Claim(self._topic(claim, scope), truth, is_effect, holds, claim.span)
            if holds != 0:
                self.claims.setdefault(action, []).append(made)

    def _second_view(self, node: SecondView, scope: Scope) -> Expr:
        holder = self.team[Attitudes].holder(node.holder, node.span, scope)
        if node.phrase[0] not in ("believes", "disbelieves"):
            hint = "seeing an action shows only what its doer `believes` or `disbelieves`"
            raise self.problems.report("this is never believed", node.span, hint)
        witness, doer = (self.members.one(party, scope) for party in (node.witness, node.doer))
        topic = self.team[Facts].shared(node.phrase[-1], scope)
        text, modes = f"view of {witness} on {doer} on {topic.name}", ("no_idea", "false", "true")
        view = self.team.counter(holder, text, range(3), node.span, modes)
        self.second_views[holder, witness, doer, topic] = view.name
        return equals(Ref(view.name), 1 + (node.phrase[0] == "believes"))


def _joined(known: Glimpse | None, when: Expr, span: Span) -> Glimpse:
    return Glimpse(either(known.when, when), known.span) if known else Glimpse(when, span)
