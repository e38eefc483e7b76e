"""The two tables of docs/commitments.md."""

from collections import defaultdict

_BELOW = {
    "performative": "inform ack active-ask",
    "inform": "inform-ref proxy propagate cancel request reply",
    "ack": "nack reply",
    "request": "query-if query-ref request-when request-whenever subscribe propose "
    "call-for-participation",
    "query-if": "query-confirm",
    "reply": "affirmative-reply negative-reply counter-offer propose-discharge "
    "reply-propose-discharge",
    "affirmative-reply": "agree accept-proposal notify",
    "negative-reply": "refuse failure not-understood reject-proposal timeout",
    "failure": "correction",
    "correction": "suggestion",
    "propose-discharge": "done",
    "reply-propose-discharge": "confirm disconfirm",
}
# The performative, when the row applies, what it deletes and what it adds. `ack:RS` is ack(R, S).
_POLICIES = [
    ("inform", "value", "ack:SR reply:SR", ""),
    ("inform", "always", "", "ack:RS"),
    ("ack", "always", "ack:SR", ""),
    ("request", "always", "", "reply:RS"),
    ("counter-offer", "always", "", "reply:RS"),
    ("reply", "always", "reply:SR", ""),
    ("agree", "task", "", "act:SR propose-discharge:SR"),
    ("accept-proposal", "task", "", "act:RS propose-discharge:RS"),
    ("propose-discharge", "always", "propose-discharge:SR", "reply-propose-discharge:RS"),
    ("reply-propose-discharge", "always", "reply-propose-discharge:SR", ""),
    ("confirm", "always", "act:RS", ""),
    ("failure", "always", "act:SR propose-discharge:SR", ""),
    ("cancel", "always", "reply:RS act:RS propose-discharge:RS", ""),
    ("timeout", "always", "reply-propose-discharge:SR", ""),
]
BUILT_IN = sorted({name for names in _BELOW.values() for name in names.split()})


class Performatives:
    def __init__(self, kinds, policies):
        self.below = defaultdict(list, {name: each.split() for name, each in _BELOW.items()})
        for kind in kinds:
            for parent in kind.parents:
                self.below[parent].append(kind.performative)
        self._families = {name: self._family(name) for name in list(self.below)}
        self._rows = [
            (name, when, operation, *entry.split(":"))
            for name, when, *columns in _POLICIES
            for operation, entries in zip(("deletes", "adds"), columns, strict=True)
            for entry in entries.split()
        ] + [
            (p.performative, "always", p.operation, p.owed, (p.debtor[0] + p.creditor[0]).upper())
            for p in policies
        ]

    def _family(self, name):
        return {name}.union(*map(self._family, self.below[name]))

    def is_a(self, name, *kinds):
        return any(name in self._families.get(kind, (kind,)) for kind in kinds)

    def is_question(self, name):
        return self.is_a(name, "query-if", "query-ref")

    def is_order(self, name):
        """Whether it is `request`, or below it and none of the other built-in kinds."""
        return self.is_a(name, "request") and not self.is_a(name, *_BELOW["request"].split())

    def changes(self, name, operation, occasions, sender, receiver):
        """The debtor, creditor and kind of each commitment that a message deletes, or adds."""
        roles = {"S": sender, "R": receiver}
        return [
            (roles[debtor], roles[creditor], owed)
            for row, when, its_operation, owed, (debtor, creditor) in self._rows
            if its_operation == operation and when in occasions and self.is_a(name, row)
        ]
