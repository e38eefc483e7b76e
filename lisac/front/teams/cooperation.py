"""What subscribers do unasked: MCP answers, adopts and forwards, and CAP corrects."""

from lisac.front import syntax
from lisac.front.program import Act
from lisac.front.symbols import Scope
from lisac.front.teams.acts import Acts
from lisac.front.teams.attitudes import Attitudes
from lisac.front.teams.forwarding import Forwarding, answering
from lisac.front.teams.ledgers import Ledgers, Owed
from lisac.front.teams.messages import Said, Topic
from lisac.front.teams.minds import firm
from lisac.front.teams.performatives import BELOW, Performatives
from lisac.front.teams.program import Change, Option, Turn
from lisac.front.teams.protocols import Protocols
from lisac.front.teams.team import Checked, Feature, Team
from lisac.ir.expressions import Expr, Ref, both, negate


class Cooperation(Feature):
    def __init__(self, team: Team) -> None:
        super().__init__(team)
        self._adopted: dict[tuple[str, str, Topic], str] = {}
        self.objections: list[Expr] = []
        """Those that a request can make a member test."""

    def react(self, said: Said) -> None:
        team, member, topic = self.team, said.receiver, said.topic
        if not team[Protocols].follows(member, "MCP"):
            return
        if topic.kind != "task":
            if self._is(said, "query-if", "query-ref"):
                self._answer(said)
            elif topic.kind == "belief" and team[Protocols].follows(member, "CAP"):
                self._correct(said)
        elif self._is(said, "request") and not self._is(said, *BELOW["request"].split()):
            self._consider(said)
        elif self._is(said, "propose-discharge"):
            self._reply(said, 1, "confirm")

    def derive(self) -> None:
        """A `cancel` ends an adoption, but makes no plan where nothing is ever requested."""
        for said in self.team.messages:
            name = self._adopted.get((said.receiver, said.asker, said.topic))
            if name and self._is(said, "cancel"):
                option = Option(said.arrives, (Change(name, 0),))
                self.team.answers.setdefault((said.sender, said.receiver), []).append(option)

    def _is(self, said: Said, *performatives: str) -> bool:
        return self.team[Performatives].is_a(said.performative, *performatives)

    def _reply(
        self, said: Said, when: Expr, performative: str, value: int | None = None, *changes: Change
    ) -> None:
        lattice = self.team[Performatives]
        answer = lattice.message(said.receiver, said.sender, performative, said.topic, value)
        if performative in ("agree", "refuse"):
            answer = answer._replace(origin=said.origin)
        option = answering(self.team, said, both(said.arrives, when), answer, *changes)
        self.team.answers.setdefault((said.sender, said.receiver), []).append(option)

    # ---- Questions

    def _answer(self, said: Said) -> None:
        team, minds = self.team, self.team[Attitudes].minds
        own = minds.share(said.receiver, said.topic, team.messages[said])
        is_open = team[Ledgers].holds(
            Owed(said.receiver, said.receiver, said.sender, "reply", said.topic)
        )
        values = team[Acts].known_values(own, (1, 0), team.messages[said]) if own else ()
        for believed, value in values:
            performative = {None: "inform", value: "confirm"}.get(said.value, "disconfirm")
            performative = "inform-ref" if said.topic.kind == "counter" else performative
            self._reply(said, both(is_open, believed), performative, value)
        question = "query-ref" if said.topic.kind == "counter" else "query-if"
        cannot = both(is_open, negate(minds.knows(own) if own else 0))
        self._pass_on(said, cannot, question)

    def _correct(self, said: Said) -> None:
        """A correction is never corrected, or two competent members could argue for ever."""
        attitudes, own = self.team[Attitudes], self.team.own(said.receiver, said.topic)
        is_claim = self.team[Performatives].states(said) and not self._is(said, "disconfirm")
        if own and is_claim and attitudes.is_competent(said.receiver, said.topic):
            truth = int(not said.value)
            self._reply(said, attitudes.minds.holds(own, firm(truth)), "disconfirm", truth)

    # ---- Requests

    def _consider(self, said: Said) -> None:
        member, topic = said.receiver, said.topic
        is_able = self.team.own(member, topic) is not None
        objects = self.team[Protocols].objections.get((member, topic), 0) if is_able else 1
        self.objections.append(objects)
        if objects != 1:
            self._reply(said, negate(objects), "agree", None, Change(self._adoption(said), 1))
        if objects != 0:
            self._pass_on(said, objects, said.performative)

    def _adoption(self, said: Said) -> str:
        """The goal of doing the task for the sender, which has a plan of its own."""
        team, member, topic = self.team, said.receiver, said.topic
        if name := self._adopted.get((member, said.asker, topic)):
            return name
        span = team[Protocols].subscriptions[member, "MCP"]
        name = team.record(member, f"adopted {topic.name} for {said.asker}", "note", span)
        self._adopted[member, said.asker, topic] = name

        def checked(meaning: Expr | Act) -> syntax.Extension:
            return syntax.Extension(span, Checked(meaning))

        def report(performative: str) -> syntax.Block:
            message = Said(member, said.sender, performative, topic, origin=said.origin)
            option = answering(team, said, 1, message, Change(name, 0))
            return (syntax.Step(span, checked(Act(Turn((option,)), speaks=True)), ()),)

        ending = report("done")
        if fails := team[Protocols].failures.get((member, topic)):
            ending = (syntax.When(span, checked(fails), report("failure"), ending),)
        task = syntax.Step(span, syntax.Call(span, syntax.Sentence(span, (topic.sentence,))), ())
        body = (task, syntax.When(span, checked(Ref(name)), ending, None))
        title = syntax.Title(span, syntax.Sentence(span, (f"{topic.sentence} for {said.asker}",)))
        plan = syntax.Plan(span, (title,), syntax.Whenever(span, checked(Ref(name))), body)
        team.plans.append(team.planner.generate(plan, Scope({}, "agent", agent=member)))
        return name

    def _pass_on(self, said: Said, when: Expr, performative: str) -> None:
        """Forward it or refuse it."""
        team, member, topic = self.team, said.receiver, said.topic
        experts = [e for e in team[Protocols].experts.get((member, topic), ()) if e != said.sender]
        if experts:
            onward = team[Performatives].message(member, experts[0], performative, topic)
            team[Forwarding].forward(said, when, onward)
        else:
            self._reply(said, when, "refuse")
