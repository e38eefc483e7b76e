"""Belief maintenance: what seeing and acting do to a member's beliefs, and to its views."""

from collections.abc import Iterator
from dataclasses import replace

from lisac.front.program import Program
from lisac.front.teams.attitudes import Attitudes
from lisac.front.teams.facts import Fact, Facts
from lisac.front.teams.messages import Said, Topic
from lisac.front.teams.minds import Stance, firm
from lisac.front.teams.performatives import Performatives
from lisac.front.teams.proactive import Proactive
from lisac.front.teams.program import Change, Option, Outlook, Term, Turn, always, earlier, ended
from lisac.front.teams.sight import Claim, Sight
from lisac.front.teams.strata import strata
from lisac.front.teams.team import Feature, Team
from lisac.ir.expressions import Expr, Ref, any_of, both, choose_if, negate, op, references


class Maintenance(Feature):
    def __init__(self, team: Team) -> None:
        super().__init__(team)
        self._terms: list[Term] = []
        self._inferred: list[Change] = []
        self._seen: list[Change] = []
        self._before: list[Change] = []
        """Views that preconditions show. Those of `_after` then replace them."""
        self._after: list[Change] = []
        self._supposed: list[Change] = []
        self._renewed: dict[tuple[str, Fact], list[Expr]] = {}
        self._ages: dict[tuple[str, Fact], str] = {}
        self._sees: dict[tuple[str, str], Expr] = {}

    def derive(self) -> None:
        team = self.team
        self._facts, self._sight, self._minds = team[Facts], team[Sight], team[Attitudes].minds
        for (member, observer, topic), glimpse in self._sight.facts.items():
            if member == observer:
                self._see(member, topic, self._named(glimpse.when))
            else:
                self._suppose(member, observer, topic, glimpse.when)
        witnessed = self._watch()
        for (member, observer, action), glimpse in self._sight.deeds.items():
            if member != observer and (member, action) in witnessed:
                sees = both(witnessed[member, action], glimpse.when)
                self._suppose_watching(member, observer, action, sees)
        if self._terms or self._inferred or self._seen:
            inference = Turn((Option(1, tuple(self._inferred)),), terms=tuple(self._terms))
            team.observing += [inference, always(self._seen)]
        for fact in self._facts.declared:
            for member in () if fact.is_static else self.members.spans:
                self._age(member, fact)

    def _named(self, condition: Expr) -> Expr:
        """Its value as the world is, before anyone's beliefs change."""
        if isinstance(condition, int):
            return condition
        self._terms.append(Term(f"sight {len(self._terms) + 1}", condition))
        return Ref(self._terms[-1].name)

    def _renew(self, member: str, topic: Topic, when: Expr) -> None:
        if fact := self._facts.of.get(topic):
            self._renewed.setdefault((member, fact), []).append(when)

    # ---- Facts

    def _see(self, member: str, topic: Topic, when: Expr) -> None:
        source, own = self._sight.sources[member, topic], self.team.own(member, topic)
        assert own
        self._seen += self._facts.adopt(own, Ref(source.name), when)
        self._sees[member, topic.name] = when
        self._renew(member, topic, when)

    def _suppose(self, member: str, observer: str, topic: Topic, when: Expr) -> None:
        """The observer is taken to know a counter, and to hold a proposition as the member does."""
        self._supposed += self.team[Proactive].knew(member, observer, topic, 0, when)
        own, view = self.team.own(member, topic), self._minds.views.get((member, observer, topic))
        if own and view and topic.kind == "counter":
            self._supposed.append(Change(view.name, 1, when))
        elif own and view:
            for stance in (Stance.BELIEVES, Stance.DISBELIEVES):
                holds = both(when, self._minds.holds(own, stance))
                self._supposed.append(Change(view.name, int(stance), holds))

    # ---- Actions

    def _watch(self) -> dict[tuple[str, str], Expr]:
        """Infer from own and seen actions, and return when each member knows that one ends."""
        sight, witnessed = self._sight, dict[tuple[str, str], Expr]()
        for action, claims in sight.claims.items():
            claims[:] = [claim._replace(when=self._named(claim.when)) for claim in claims]
            if claims and any(a.name == action for a in self.team.program.actions):
                witnessed[sight.doers[action], action] = ended(action)
                for claim in claims:
                    self._infer(sight.doers[action], claim, ended(action))
        for (member, observer, action), glimpse in sight.deeds.items():
            if member == observer != sight.doers[action]:
                witnessed[member, action] = sees = self._named(both(ended(action), glimpse.when))
                self._sees[member, action] = sees
                for claim in self._heeded(member, action):
                    self._attribute(member, sight.doers[action], claim, sees)
                    self._infer(member, claim, sees)
        return witnessed

    def _heeded(self, member: str, action: str) -> Iterator[Claim]:
        for claim in self._sight.claims.get(action, ()):
            if self._sight.heeds(member, "effects" if claim.is_effect else "preconditions"):
                yield claim

    def _infer(self, member: str, claim: Claim, when: Expr) -> None:
        own = self.team.own(member, claim.topic)
        if own and claim.is_effect and claim.truth is not None:
            self._inferred += self._facts.adopt(own, claim.truth, both(when, claim.when))
            self._renew(member, claim.topic, both(when, claim.when))

    def _attribute(self, member: str, teammate: str, claim: Claim, when: Expr) -> None:
        changes, when = self._after if claim.is_effect else self._before, both(when, claim.when)
        age = int(not claim.is_effect)
        changes += self.team[Proactive].knew(member, teammate, claim.topic, age, when)
        view = self._minds.views.get((member, teammate, claim.topic))
        if view and claim.truth is not None:
            changes.append(Change(view.name, int(firm(claim.truth)), when))
        elif view:  # Its action may have changed the counter to a value that the member has not.
            changes.append(Change(view.name, int(not claim.is_effect), when))

    def _suppose_watching(self, member: str, observer: str, action: str, when: Expr) -> None:
        doer = self._sight.doers[action]
        for claim in self._heeded(member, action):
            if claim.truth is None:
                continue
            if claim.is_effect:
                self._attribute(member, observer, claim, when)
            if view := self._sight.second_views.get((member, observer, doer, claim.topic)):
                changes = self._after if claim.is_effect else self._before
                changes.append(Change(view, 1 + claim.truth, both(when, claim.when)))

    # ---- Ages

    def _age(self, member: str, fact: Fact) -> None:
        """A dynamic fact is forgotten once nothing has renewed it for longer than the bound."""
        team, held, bound = self.team, self._facts.held(member, fact), self._facts.ages
        renewed = any_of(self._renewed.get((member, fact), ()))
        if renewed == 1 or not any(self._facts.forget(own, 1) for own in held):
            return
        age = team.counter(member, f"age of {fact.name}", range(bound + 2), fact.span).name
        self._ages[member, fact] = age
        knows = self._facts.knows(held)
        team.before_hearing.append(
            always([Change(age, op("min", op("+", Ref(age), 1), bound + 1))])
        )
        moved = any_of(op("!=", Ref(name), earlier(name)) for name in self._names(member, fact))
        is_fresh = any_of([renewed, moved, negate(knows)])
        expires = both(negate(is_fresh), op(">", Ref(age), bound))
        lapses = (Turn((Option(expires, signal=("forgotten", own.name)),)) for own in held)
        changes = [change for own in held for change in self._facts.forget(own, expires)]
        changes.append(Change(age, choose_if(any_of([is_fresh, expires]), 0, Ref(age))))
        team.observing += [*lapses, always(changes)]
        team.preparing.append(always([Change(age, 0, moved)]))  # A later rule can change it too.

    def _names(self, member: str, fact: Fact) -> list[str]:
        mind = self._facts.mind(member, fact)
        return list(dict.fromkeys(name for part in mind for name in references(part)))

    def heard(self, said: Said) -> Iterator[Change]:
        fact = self._facts.of.get(said.topic)
        states = self.team[Performatives].informs(said)
        if fact and states and (said.receiver, fact) in self._ages:
            yield Change(self._ages[said.receiver, fact], 0)
        if states:
            yield from self.team[Proactive].knew(said.receiver, said.sender, said.topic, 1, 1)

    def finish(self) -> None:
        views = (self._before, self._after, self._supposed)
        self.team.preparing += [always(changes) for changes in views if changes]

    def completed(self, program: Program) -> Program:
        assert program.team
        _, late = strata(program.rules, program.team.observing)
        targets = {name: rule for rules in late for rule in rules for name in rule.write.members}
        looked_at = [term.value for term in self._terms]
        looked_at += [Ref(source.name) for source in self._sight.sources.values()]
        for name in (name for expr in looked_at for name in references(expr) if name in targets):
            title = f"observation depends on {name}, which this rule makes depend on observation"
            hint = "make this change in a plan, where it takes effect a cycle later"
            self.problems.report(title, targets[name].span, hint)
        return replace(program, team=program.team._replace(outlooks=tuple(self._outlooks())))

    def _outlooks(self) -> Iterator[Outlook]:
        sight = self._sight
        places = {(m, m, topic): source.span for (m, topic), source in sight.sources.items()}
        places |= {place: glimpse.span for place, glimpse in sight.facts.items()}
        for (member, observer, topic), span in places.items():
            source, own = sight.sources.get((observer, topic)), self.team.own(observer, topic)
            names = (symbol.name if symbol else "" for symbol in (source, own))
            when = self._sees.get((member, topic.name), 0) if member == observer else 0
            yield Outlook(member, observer, topic.name, span, when, *names)
        for (member, observer, action), (_, span) in sight.deeds.items():
            when = self._sees.get((member, action), 0) if member == observer else 0
            yield Outlook(member, observer, action, span, when)
