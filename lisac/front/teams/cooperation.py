"""What subscribers do unasked: MCP answers, adopts and forwards, and CAP corrects."""

from collections.abc import Hashable
from typing import NamedTuple

from lisac.front import syntax
from lisac.front.program import Act
from lisac.front.symbols import Scope
from lisac.front.teams.acts import Acts
from lisac.front.teams.attitudes import Attitudes
from lisac.front.teams.channels import Channels
from lisac.front.teams.ledgers import Ledgers, Owed
from lisac.front.teams.messages import Said, Topic
from lisac.front.teams.minds import firm
from lisac.front.teams.performatives import BELOW, Performatives
from lisac.front.teams.program import Change, Option, Turn
from lisac.front.teams.protocols import Protocols
from lisac.front.teams.team import Checked, Feature, Team
from lisac.ir.expressions import Expr, Ref, both, negate

_ENDS = ("negative-reply", "counter-offer", "propose-discharge")
"""After one of these, the teammate has no more to say of a forwarded request."""


class _Forwarding(NamedTuple):
    asker: str
    expert: str
    is_open: Expr
    closing: tuple[Change, ...]


class Cooperation(Feature):
    def __init__(self, team: Team) -> None:
        super().__init__(team)
        self._adopted: dict[tuple[str, str, Topic], str] = {}
        self._forwardings: dict[tuple[str, Topic], list[_Forwarding]] = {}
        self._seen: dict[tuple[str, Topic], list[Said]] = {}

    def react(self, said: Said) -> None:
        team, member, topic = self.team, said.receiver, said.topic
        if not team[Protocols].follows(member, "MCP"):
            return
        self._seen.setdefault((member, topic), []).append(said)
        for forwarding in self._forwardings.get((member, topic), ()):
            self._relay(said, forwarding)
        if topic.kind != "task":
            if self._is(said, "query-if", "query-ref"):
                self._answer(said)
            elif topic.kind == "belief" and team[Protocols].follows(member, "CAP"):
                self._correct(said)
        elif self._is(said, "request") and not self._is(said, *BELOW["request"].split()):
            self._consider(said)
        elif self._is(said, "propose-discharge"):
            self._reply(said, 1, "confirm")
        elif self._is(said, "cancel") and team.own(member, topic):
            self._offer(
                (said.sender, member), Option(said.arrives, (Change(self._adoption(said), 0),))
            )

    def _is(self, said: Said, *performatives: str) -> bool:
        return self.team[Performatives].is_a(said.performative, *performatives)

    def _offer(self, turn: Hashable, option: Option) -> None:
        self.team.answers.setdefault(turn, []).append(option)

    def _option(self, cause: Said, when: Expr, answer: Said, *changes: Change) -> Option:
        """Without a channel for it, the answer stays unsaid."""
        if not self.team[Channels].exists(answer.sender, answer.receiver):
            return Option(when, changes)
        return self.team.say(when, answer, self.team.messages[cause], *changes)

    def _reply(
        self, said: Said, when: Expr, performative: str, value: int | None = None, *changes: Change
    ) -> None:
        lattice = self.team[Performatives]
        answer = lattice.message(said.receiver, said.sender, performative, said.topic, value)
        option = self._option(said, both(said.arrives, when), answer, *changes)
        self._offer((said.sender, said.receiver), option)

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
        self._pass_on(said, cannot, question, is_open, "")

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
        if objects != 1:
            self._reply(said, negate(objects), "agree", None, Change(self._adoption(said), 1))
        if objects != 0:
            self._pass_on(said, objects, said.performative, 1, f"forwarded {topic.name} for")

    def _adoption(self, said: Said) -> str:
        """The goal of doing the task for the sender, which has a plan of its own."""
        team, member, topic = self.team, said.receiver, said.topic
        if name := self._adopted.get((member, said.sender, topic)):
            return name
        span = team[Protocols].subscriptions[member, "MCP"]
        name = team.record(member, f"adopted {topic.name} for {said.sender}", "note", span)
        self._adopted[member, said.sender, topic] = name

        def checked(meaning: Expr | Act) -> syntax.Extension:
            return syntax.Extension(span, Checked(meaning))

        def report(performative: str) -> syntax.Block:
            message = Said(member, said.sender, performative, topic)
            option = self._option(said, 1, message, Change(name, 0))
            return (syntax.Step(span, checked(Act(Turn((option,)), speaks=True)), ()),)

        ending = report("done")
        if fails := team[Protocols].failures.get((member, topic)):
            ending = (syntax.When(span, checked(fails), report("failure"), ending),)
        task = syntax.Step(span, syntax.Call(span, syntax.Sentence(span, (topic.sentence,))), ())
        body = (task, syntax.When(span, checked(Ref(name)), ending, None))
        title = syntax.Title(span, syntax.Sentence(span, (f"{topic.sentence} for {said.sender}",)))
        plan = syntax.Plan(span, (title,), syntax.Whenever(span, checked(Ref(name))), body)
        team.plans.append(team.planner.generate(plan, Scope({}, "agent", agent=member)))
        return name

    # ---- Forwarding

    def _pass_on(self, said: Said, when: Expr, performative: str, is_open: Expr, mark: str) -> None:
        """Forward it or refuse it. Where the ledger cannot tell that it is open, a `mark` does."""
        team, member, topic = self.team, said.receiver, said.topic
        experts = [e for e in team[Protocols].experts.get((member, topic), ()) if e != said.sender]
        if not experts:
            self._reply(said, when, "refuse")
            return
        opening: tuple[Change, ...] = ()
        if mark:
            name = team.record(member, f"{mark} {said.sender}", "note", team.messages[said])
            is_open, opening = Ref(name), (Change(name, 1),)
        onward = team[Performatives].message(member, experts[0], performative, topic)
        self._offer(
            (said.sender, member), self._option(said, both(said.arrives, when), onward, *opening)
        )
        closing = tuple(change._replace(value=0) for change in opening)
        forwarding = _Forwarding(said.sender, experts[0], is_open, closing)
        if forwarding not in (known := self._forwardings.setdefault((member, topic), [])):
            known.append(forwarding)
            for earlier in self._seen[member, topic]:
                self._relay(earlier, forwarding)

    def _relay(self, said: Said, forwarding: _Forwarding) -> None:
        asker, expert, is_open, closing = forwarding
        lattice, member = self.team[Performatives], said.receiver
        if said.sender == asker and self._is(said, "cancel"):
            onward = said._replace(sender=member, receiver=expert)
        elif said.sender == expert and lattice.states(said):
            performative = "inform-ref" if said.topic.kind == "counter" else "inform"
            onward = lattice.message(member, asker, performative, said.topic, said.value)
        elif said.sender == expert and self._is(said, "agree", *_ENDS):
            onward = said._replace(sender=member, receiver=asker)
        else:
            return
        changes = () if self._is(said, "agree") else closing
        option = self._option(said, both(said.arrives, is_open), onward, *changes)
        self._offer((said.sender, member, asker), option)
