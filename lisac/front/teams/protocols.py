"""The PROTOCOLS section: what each member subscribes to, objects to and is competent about."""

from dataclasses import replace
from typing import ClassVar, NamedTuple

from lisac.diagnostics import Span
from lisac.front import syntax
from lisac.front.program import Program
from lisac.front.sections import Form
from lisac.front.symbols import Scope
from lisac.front.teams.channels import Channels
from lisac.front.teams.core import Task, Written
from lisac.front.teams.messages import Topic
from lisac.front.teams.team import Feature, Team
from lisac.ir.expressions import Expr, either

PROTOCOLS = ("MCP", "CAP", "SAP")
"""Each includes those before it."""


class Subscription(NamedTuple):
    span: Span
    names: tuple[syntax.Name, ...]


class Objection(NamedTuple):
    span: Span
    task: syntax.Sentence
    condition: syntax.Condition | None


class Failing(NamedTuple):
    span: Span
    task: syntax.Sentence
    condition: syntax.Condition


class Competence(NamedTuple):
    span: Span
    teammate: syntax.Sentence | None
    content: Written


class Protocols(Feature):
    forms: ClassVar = {"protocols": Form("a protocol", "Subscribes to MCP, CAP.", r"\w")}

    def __init__(self, team: Team) -> None:
        super().__init__(team)
        self.subscriptions: dict[tuple[str, str], Span] = {}
        self.objections: dict[tuple[str, Topic], Expr] = {}
        self.failures: dict[tuple[str, Topic], Expr] = {}
        self.competences: dict[tuple[str, Topic], Span] = {}
        self.experts: dict[tuple[str, Topic], list[str]] = {}
        """The teammates that a member believes competent about a topic."""
        self._terms: dict[Span, list[tuple[str, Topic]]] = {}
        """The members and tasks of each objection and `Fails at`."""

    def follows(self, member: str, protocol: str) -> bool:
        return (member, protocol) in self.subscriptions

    def declare(self) -> None:
        self.team.entries.check(Subscription, self._subscribe)
        self.team.entries.check(Competence, self._competence)

    def check(self) -> None:
        self.team.entries.check(Competence, self._known)
        self.team.entries.check(Objection, lambda n, at: self._task(n, at, self.objections))
        self.team.entries.check(Failing, lambda n, at: self._task(n, at, self.failures))

    def _subscribe(self, node: Subscription, scope: Scope) -> None:
        for span, text in node.names:
            if text.upper() not in PROTOCOLS:
                hint = f"the protocols are {', '.join(PROTOCOLS)}"
                raise self.problems.report(f"there is no protocol {text}", span, hint)
            for protocol in PROTOCOLS[: PROTOCOLS.index(text.upper()) + 1]:
                self.subscriptions.setdefault((scope.agent, protocol), node.span)

    def _competence(self, node: Competence, scope: Scope) -> None:
        member, topic = (
            self.members.one(node.teammate, scope),
            self.team.topic_of(node.content, scope),
        )
        if member == scope.agent:
            self.competences[member, topic] = node.span
        else:
            self.team[Channels].require(scope.agent, member, node.span, scope)
            self.team[Channels].require(member, scope.agent, node.span, scope)
            self.experts.setdefault((scope.agent, topic), []).append(member)

    def _known(self, node: Competence, scope: Scope) -> None:
        self.team.require_topic(self.team.topic_of(node.content, scope), node.content.span, scope)

    def _task(
        self, node: Objection | Failing, scope: Scope, into: dict[tuple[str, Topic], Expr]
    ) -> None:
        expressions = self.team.expressions
        expressions.sentences.one(self.team.symbols.actions, node.task, scope, "reads")
        task = scope.agent, self.team.topic_of(Task(node.span, node.task), scope)
        holds = expressions.condition(node.condition, scope) if node.condition else 1
        into[task] = either(into.get(task, 0), holds)
        self._terms.setdefault(node.span, []).append(task)

    def completed(self, program: Program) -> Program:
        assert program.team
        reasons = {span: list(map(self._why_idle, tasks)) for span, tasks in self._terms.items()}
        idle = tuple((whys[0], span) for span, whys in reasons.items() if all(whys))
        return replace(program, team=program.team._replace(idle_terms=idle))

    def _why_idle(self, task: tuple[str, Topic]) -> str:
        member, topic = task
        if not self.follows(member, "MCP"):
            return f"{member} does not subscribe to MCP"
        return "" if topic in self.team.spoken_of else f"no step requests {topic.name} itself"
