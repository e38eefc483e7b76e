"""The lattice of performatives and the table of policies, which a program can extend."""

from typing import ClassVar, NamedTuple

from lisac.diagnostics import Span
from lisac.front import limits, syntax
from lisac.front.problems import GiveUp
from lisac.front.sections import Form
from lisac.front.symbols import Scope
from lisac.front.teams.messages import Said, Topic
from lisac.front.teams.team import Feature, Team
from lisac.ir.sentences import key

TOP, ACT = "performative", "act"

BELOW = {
    TOP: "inform ack active-ask",
    "inform": "inform-ref proxy propagate cancel request reply",
    "ack": "nack reply",
    "request": "query-if query-ref request-when request-whenever subscribe propose"
    " call-for-participation",
    "query-if": "query-confirm",
    "reply": "affirmative-reply negative-reply counter-offer propose-discharge"
    " reply-propose-discharge",
    "affirmative-reply": "agree accept-proposal notify",
    "negative-reply": "refuse failure not-understood reject-proposal timeout",
    "failure": "correction",
    "correction": "suggestion",
    "propose-discharge": "done",
    "reply-propose-discharge": "confirm disconfirm",
}
"""The arrows of the lattice: each performative with those directly below it."""


class Operator(NamedTuple):
    """A row of the policy table. It holds for every performative at or below its own."""

    performative: str
    adds: bool
    debtor: str
    """`sender` or `receiver`. The other is the creditor."""
    what: str
    only: str = ""
    """It needs content of this kind: a `task` or a `statement`."""


POLICIES = (
    Operator("inform", True, "receiver", "ack"),
    Operator("inform", False, "sender", "ack", "statement"),
    Operator("inform", False, "sender", "reply", "statement"),
    Operator("ack", False, "sender", "ack"),
    Operator("request", True, "receiver", "reply"),
    Operator("counter-offer", True, "receiver", "reply"),
    Operator("reply", False, "sender", "reply"),
    Operator("agree", True, "sender", ACT, "task"),
    Operator("agree", True, "sender", "propose-discharge", "task"),
    Operator("accept-proposal", True, "receiver", ACT, "task"),
    Operator("accept-proposal", True, "receiver", "propose-discharge", "task"),
    Operator("propose-discharge", False, "sender", "propose-discharge"),
    Operator("propose-discharge", True, "receiver", "reply-propose-discharge"),
    Operator("reply-propose-discharge", False, "sender", "reply-propose-discharge"),
    Operator("confirm", False, "receiver", ACT),
    Operator("failure", False, "sender", ACT),
    Operator("failure", False, "sender", "propose-discharge"),
    Operator("cancel", False, "receiver", "reply"),
    Operator("cancel", False, "receiver", ACT),
    Operator("cancel", False, "receiver", "propose-discharge"),
    Operator("timeout", False, "sender", "reply-propose-discharge"),
)


class Subsumption(NamedTuple):
    span: Span
    name: syntax.Text
    parents: tuple[syntax.Text, ...]


class Policy(NamedTuple):
    span: Span
    performative: syntax.Text
    operation: str
    debtor: str
    creditor: str
    what: syntax.Text


class Performatives(Feature):
    forms: ClassVar = {
        "performatives": Form("a performative", "An alarm is an inform and a request.", r"an?\b")
    }
    common = ("performatives",)

    def __init__(self, team: Team) -> None:
        super().__init__(team)
        self.policies = list(POLICIES)
        self._above = {TOP: {TOP}}
        self._rows: dict[tuple[str, str], list[Operator]] = {}
        for parent, children in BELOW.items():
            for child in children.split():
                self._above.setdefault(child, {child}).update(self._above[parent])

    def is_a(self, performative: str, *ancestors: str) -> bool:
        return not self._above.get(performative, set()).isdisjoint(ancestors)

    def named(self, node: syntax.Text, *others: str) -> str:
        name = performative_name(node)
        if name in self._above or name in others:
            return name
        hint = f"declare it under PERFORMATIVES: A {node.text} is an inform."
        known = [*self._above, *others]
        raise self.problems.unknown(
            f"there is no performative `{name}`", node.span, name, known, hint
        )

    def states(self, said: Said) -> bool:
        """Whether it asserts its value, as a question or an acknowledgement does not."""
        informs = self.is_a(said.performative, "inform")
        return informs and said.value is not None and not self.is_a(said.performative, "request")

    def informs(self, said: Said) -> bool:
        """Whether it asserts a value, in its content or beside it."""
        return self.states(said) or (said.has_cargo and said.performative != "ack")

    def operators(self, said: Said) -> list[Operator]:
        kind = "statement" if self.informs(said) else said.topic.kind
        if (said.performative, kind) not in self._rows:
            above = self._above[said.performative]
            self._rows[said.performative, kind] = [
                row for row in self.policies if row.performative in above and row.only in ("", kind)
            ]
        return self._rows[said.performative, kind]

    def message(
        self, sender: str, receiver: str, performative: str, topic: Topic, value: int | None = None
    ) -> Said:
        """`value` is what is so. A disconfirm holds the opposite, which is what it denies."""
        words = ""
        if value is not None and topic.kind == "counter":
            symbol = self.team.own(sender, topic)
            shown = dict(enumerate(symbol.modes if symbol else ())).get(value, value)
            words = f"{topic.name} = {shown}"
        elif value is not None and value == self.is_a(performative, "disconfirm"):
            words = f"{topic.name} is false"
        elif value is None and topic.kind == "belief":
            words = f"whether {topic.name}"
        return Said(sender, receiver, performative, topic, value, words)

    def declare(self) -> None:
        written = [node.span for node, _ in self.team.entries.of(Subsumption)]
        written += [node.span for node, _ in self.team.entries.of(Policy)]
        if len(written) > limits.PERFORMATIVES:
            title = f"PERFORMATIVES has more entries than the limit of {limits.PERFORMATIVES:,}"
            hint = "let the content of a message tell it from others, not its performative"
            self.problems.report(title, written[limits.PERFORMATIVES], hint)
            raise GiveUp
        self.team.entries.check(Subsumption, self._subsume)
        self.team.entries.check(Policy, self._policy)

    def _subsume(self, node: Subsumption, _: Scope) -> None:
        name = performative_name(node.name)
        if name in self._above or name == ACT:
            hint = "choose another name; all that it is go in one entry, joined by `and`"
            raise self.problems.report(f"`{name}` is declared already", node.name.span, hint)
        self._above[name] = {name, TOP}
        for parent in node.parents:
            self._above[name] |= self._above[self.named(parent)]

    def _policy(self, node: Policy, _: Scope) -> None:
        if node.debtor == node.creditor:
            hint = "name both: the receiver owes the sender, or the sender owes the receiver"
            raise self.problems.report("a member owes itself nothing", node.span, hint)
        performative, what = self.named(node.performative), self.named(node.what, ACT)
        self.policies.append(Operator(performative, node.operation == "adds", node.debtor, what))


def performative_name(node: syntax.Text) -> str:
    return key(node.text).replace(" ", "-")
