"""The messages that nobody wrote: static facts are told, and dynamic ones are asked for."""

from collections.abc import Iterator
from dataclasses import replace

from lisac.front.program import Program
from lisac.front.teams.attitudes import Attitudes
from lisac.front.teams.channels import Channels, Ends
from lisac.front.teams.facts import ASKS, TELLS, Fact, Facts
from lisac.front.teams.flow import Traffic, derive
from lisac.front.teams.ledgers import Ledgers
from lisac.front.teams.messages import Said, Topic
from lisac.front.teams.minds import Stance, firm
from lisac.front.teams.performatives import Performatives
from lisac.front.teams.program import Change, Flow, Option, Term, Turn, always, cargo_name
from lisac.front.teams.team import Feature, Team
from lisac.ir.expressions import Expr, Ref, any_of, both, equals, negate, op, total
from lisac.ir.intervals import Interval

ASK = "active-ask"


class Proactive(Feature):
    def __init__(self, team: Team) -> None:
        super().__init__(team)
        self._flow: dict[Fact, Traffic] = {}
        self._routes: dict[Fact, list[Ends]] = {}
        self._tells: dict[Ends, list[Option]] = {}
        self._carried: dict[Said, Fact] = {}
        """The messages that carry the values of counters."""
        self._recency: dict[tuple[str, str, Fact], str] = {}
        self._countdowns: list[str] = []
        self._snapshots: tuple[list[Term], list[Term]] = [], []
        """Of what tellers hold, before and after hearing."""
        self._upkeep: list[Change] = []
        self._shown: list[Change] = []

    def derive(self) -> None:
        team = self.team
        self._facts, self._minds, self._channels = (
            team[Facts],
            team[Attitudes].minds,
            team[Channels],
        )
        self._flow = derive(team)
        for fact, traffic in self._flow.items():
            pairs = ((p, n) for p in traffic.providers for n in traffic.needers if p != n)
            self._routes[fact] = routes = [ends for ends in pairs if self._can_serve(fact, *ends)]
            self.problems.spend("entries", len(routes), fact.span)
            if fact.is_static:
                for provider in dict.fromkeys(provider for provider, _ in routes):
                    self._tell(fact, provider, [n for p, n in routes if p == provider])
            else:
                for needer in dict.fromkeys(needer for _, needer in routes):
                    self._ask(fact, needer, [p for p, n in routes if n == needer])
        team.volunteering += [_first_of(ends, options) for ends, options in self._tells.items()]

    def _can_serve(self, fact: Fact, provider: str, needer: str) -> bool:
        exists, facts = self._channels.exists, self._facts
        can_learn = any(own.kind in ("note", "counter") for own in facts.held(needer, fact))
        can_ask = exists(needer, provider) and facts.knows(facts.held(needer, fact)) != 1
        is_linked = exists(provider, needer) and (fact.is_static or can_ask)
        return facts.is_proactive and can_learn and is_linked

    def _countdown(self, member: str, text: str, longest: int, fact: Fact) -> str:
        self._countdowns.append(self.team.counter(member, text, range(longest + 1), fact.span).name)
        return self._countdowns[-1]

    def _statements(self, fact: Fact, ends: Ends, when: Expr) -> Iterator[tuple[int, Option]]:
        """Each way to state what the sender believes, after the view that it gives."""
        team, held = self.team, self._facts.held(ends[0], fact)
        if fact.topic.kind == "belief":
            truths = self._flow[fact].providers[ends[0]] if fact.is_static else (0, 1)
            for truth in sorted(truths):
                said = team[Performatives].message(*ends, "inform", fact.topic, truth)
                believes = self._minds.holds(held[0], firm(truth))
                yield int(firm(truth)), team.say(both(when, believes), said, fact.span)
            return
        said = _carrying(fact, ends)
        self._carried[said] = fact
        for part in fact.parts:
            team[Attitudes].share_counter(ends, part, fact.span)
        self._channels.carry(ends, self._ranges(ends[0], fact))
        if self._awaits_ack(ends):
            self._ask_receipt(fact, ends)
        option = team.say(both(when, self._facts.knows(held)), said, fact.span)
        yield 1, option._replace(cargo=tuple(Ref(own.name) for own in held))

    def _ranges(self, member: str, fact: Fact) -> list[Interval]:
        return [self.team.symbols.ranges[own.name] for own in self._facts.held(member, fact)]

    def _awaits_ack(self, ends: Ends) -> bool:
        return self._channels.is_lossy(*ends) and self._channels.is_acknowledged(*ends)

    def _views(self, fact: Fact, member: str, teammate: str) -> Iterator[tuple[int, str]]:
        """The views that something reads, each after the position of its part."""
        for at, part in enumerate(fact.parts):
            if view := self._minds.views.get((member, teammate, part)):
                yield at, view.name

    # ---- Telling

    def _tell(self, fact: Fact, provider: str, needers: list[str]) -> None:
        is_hearsay = self._hearsay(fact, provider)
        for needer in needers:
            ends = provider, needer
            views = [self._minds.view(*ends, part, fact.span).name for part in fact.parts]
            when, pause = negate(is_hearsay), ""
            if self._awaits_ack(ends):
                text = f"pause in telling {needer} {fact.name}"
                pause = self._countdown(provider, text, self._facts.repeat, fact)
                when = both(when, equals(Ref(pause), 0))
            for stance, option in self._statements(fact, ends, when):
                made = [Change(view, stance) for view in views]
                if pause:
                    made = [Change(pause, self._facts.repeat)]
                if pause and not option.cargo:  # The needer may change its mind, and no ack say so.
                    opposite = firm(stance == Stance.DISBELIEVES)
                    made.append(Change(views[0], 0, equals(Ref(views[0]), int(opposite))))
                is_news = both(option.when, any_of(op("!=", Ref(view), stance) for view in views))
                told = option._replace(when=is_news, changes=tuple(made), earns=TELLS)
                self._tells.setdefault(ends, []).append(told)

    def _ask_receipt(self, fact: Fact, ends: Ends) -> None:
        """The ack repeats the values, since the provider's may have changed meanwhile."""
        provider, needer = ends
        ack = Said(
            needer, provider, "ack", fact.topic, None, f"{fact.name} as told", has_cargo=True
        )
        self._channels.carry((needer, provider), self._ranges(provider, fact))
        self.team[Ledgers].receipts[_carrying(fact, ends)] = ack, tuple(_cargo(fact, ends))

    def _hearsay(self, fact: Fact, member: str) -> Expr:
        """Whether what the member holds came in a message."""
        team, mind = self.team, self._facts.mind(member, fact)
        stages = []
        for snapshot, stage in zip(self._snapshots, ("unheard", "heard"), strict=True):
            terms = [Term(f"{member} {stage} {fact.name} {at}", e) for at, e in enumerate(mind)]
            snapshot += terms
            stages.append([Ref(term.name) for term in terms])
        is_told, is_found = _differ(stages[0], stages[1]), _differ(stages[1], mind)
        hearsay = team.record(member, f"hearsay of {fact.name}", "note", fact.span)
        self._upkeep.append(
            Change(hearsay, both(any_of([Ref(hearsay), is_told]), negate(is_found)))
        )
        return Ref(hearsay)

    # ---- Asking

    def _ask(self, fact: Fact, needer: str, providers: list[str]) -> None:
        team, facts = self.team, self._facts
        pause = self._countdown(needer, f"pause in asking {fact.name}", facts.repeat, fact)
        knows = facts.knows(facts.held(needer, fact))
        # Like the question itself, and unlike the upkeep, this reads only what is salient.
        team.volunteering.append(always([Change(pause, 0, knows)]))
        wants = both(self._flow[fact].needers[needer], negate(knows), equals(Ref(pause), 0))
        terms, chosen = self._choice(fact, needer, providers, wants)
        options = []
        for provider, when in zip(providers, chosen, strict=True):
            question = Said(needer, provider, ASK, fact.topic, None, fact.name)
            option = team.say(when, question, fact.span, Change(pause, facts.repeat))
            options.append(option._replace(earns=ASKS))
            answers = self._statements(fact, (provider, needer), question.arrives)
            team.answers.setdefault((needer, provider, ASK), []).extend(o for _, o in answers)
        team.volunteering.append(Turn(tuple(options), terms=terms))

    def _choice(
        self, fact: Fact, needer: str, providers: list[str], wants: Expr
    ) -> tuple[tuple[Term, ...], list[Expr]]:
        """When each is asked: at random, among those most recently believed to know."""
        if not providers[1:]:
            return (), [wants]
        for provider in providers:
            text = f"recency of {provider} on {fact.name}"
            name = self._countdown(needer, text, self._facts.ages + 1, fact)
            self._recency[needer, provider, fact] = name
        recencies = [Ref(self._recency[needer, provider, fact]) for provider in providers]
        prefix = f"{needer} asking {fact.name}"
        asks, latest = Term(prefix, wants), Term(f"{prefix} latest", op("max", *recencies))
        tied = [both(Ref(asks.name), equals(each, Ref(latest.name))) for each in recencies]
        subject = self._facts.held(needer, fact)[0].name
        lot = Term(f"{prefix} lot", total(tied), drawn_for=subject)
        chosen = [both(t, equals(Ref(lot.name), total(tied[:at]))) for at, t in enumerate(tied)]
        return (asks, latest, lot), chosen

    def knew(self, member: str, teammate: str, topic: Topic, age: int, when: Expr) -> list[Change]:
        """Remember that the teammate knew it `age` cycles ago, if that decides whom to ask."""
        fact = self._facts.of.get(topic)
        name = fact and self._recency.get((member, teammate, fact))
        if not name:
            return []
        value = self._facts.ages + 1 - age
        return [Change(name, value, both(when, op("<", Ref(name), value)))]

    # ---- Sending and hearing

    def sent(self, said: Said) -> Iterator[Change]:
        ends = said.sender, said.receiver
        if (fact := self._carried.get(said)) and not self._channels.is_lossy(*ends):
            yield from (Change(view, 1) for _, view in self._views(fact, *ends))

    def heard(self, said: Said) -> Iterator[Change]:
        member, fact = said.receiver, self._facts.of.get(said.topic)
        if fact and said.performative == ASK:
            yield from (Change(view, 0) for _, view in self._views(fact, member, said.sender))
        if not (fact and said.has_cargo):
            return
        held, values = self._facts.held(member, fact), _cargo(fact, (said.sender, member))
        if said in self._carried:
            for part, own, value in zip(fact.parts, held, values, strict=True):
                is_competent = self.team[Attitudes].is_competent(member, part)
                is_sure = self._minds.knows(own) if is_competent else 0
                yield from self._facts.adopt(own, value, negate(is_sure))
        for at, view in self._views(fact, member, said.sender):
            self._shown.append(Change(view, equals(Ref(held[at].name), values[at]), said.arrives))

    def finish(self) -> None:
        team = self.team
        if not any(self._routes.values()):
            return
        ticks = (Change(name, op("max", op("-", Ref(name), 1), 0)) for name in self._countdowns)
        team.before_hearing.append(always(ticks)._replace(terms=tuple(self._snapshots[0])))
        team.after_hearing.append(Turn((), terms=tuple(self._snapshots[1])))
        team.preparing += [always(self._upkeep), always(self._shown)]

    def completed(self, program: Program) -> Program:
        assert program.team
        flow = tuple(
            Flow(fact.name, fact.is_static, (*t.providers,), (*t.needers,), (*self._routes[fact],))
            for fact, t in self._flow.items()
        )
        return replace(program, team=program.team._replace(flow=flow))


def _carrying(fact: Fact, ends: Ends) -> Said:
    return Said(*ends, "inform-ref", fact.topic, None, fact.name, has_cargo=True)


def _cargo(fact: Fact, ends: Ends) -> list[Ref]:
    """The values of the fact, as the channel delivers them."""
    return [Ref(cargo_name(" to ".join(ends), at)) for at in range(len(fact.parts))]


def _differ(first: list[Ref], second: list[Expr] | list[Ref]) -> Expr:
    return any_of(op("!=", one, other) for one, other in zip(first, second, strict=True))


def _first_of(ends: Ends, options: list[Option]) -> Turn:
    """A channel gets one tell in a cycle. The others wait."""
    places = (op("if", option.when, at, len(options)) for at, option in enumerate(options))
    first = Term(f"{' to '.join(ends)} first tell", op("min", *places))
    chosen = (o._replace(when=equals(Ref(first.name), at)) for at, o in enumerate(options))
    return Turn(tuple(chosen), terms=(first,))
