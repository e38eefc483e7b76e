"""Two members that follow scripts, written from the manual with queues, sets and dictionaries.

It shares nothing with the compiler. An attitude is a number: 2 believes, 1 leans to, 0 has no idea.
"""

from collections import deque
from dataclasses import dataclass, field

STANCES = {
    2: "believes",
    1: "leans to",
    0: "has no idea of",
    -1: "leans against",
    -2: "disbelieves",
}


@dataclass
class Member:
    name: str
    script: list
    attitudes: dict
    views: dict
    subscribes: bool
    competent: set
    lossy: bool
    size: int
    outbox: deque = field(default_factory=deque)
    ledger: set = field(default_factory=set)
    stated: dict = field(default_factory=dict)
    log: list = field(default_factory=list)

    def book(self, message, mine):
        """Entries are (I am the debtor, what, topic)."""
        performative, topic, sign = message
        is_question = performative.startswith("query")
        if mine and performative != "ack":
            self.stated[topic] = 0 if is_question else sign
        if not mine and performative == "ack" and sign not in (0, self.stated[topic]):
            return
        if not is_question:
            self.ledger.discard((mine, "ack", topic))
        if performative != "ack":
            self.ledger.add((not mine, "ack", topic))
            if is_question:
                self.ledger.add((not mine, "reply", topic))
            else:
                self.ledger.discard((mine, "reply", topic))

    def send(self, performative, topic, sign=0):
        self.book((performative, topic, sign), mine=True)
        if performative in ("inform", "confirm", "disconfirm") and not self.lossy:
            self.views[topic] = 2 * sign
        written = -sign if performative == "disconfirm" else sign
        content = {1: "^[{}]", 0: "whether ^[{}]", -1: "^[{}] is false"}[written].format(topic)
        self.log.append(("sent", f"{performative} {content}"))
        if len(self.outbox) < self.size:
            self.outbox.append((performative, topic, sign))
        else:
            self.log.append(("overflowed", f"{performative} {content}"))

    def hear(self, message):
        performative, topic, sign = message
        self.book(message, mine=False)
        if performative.startswith("query"):
            self.views[topic] = sign
        elif performative == "ack":
            if sign and self.lossy:
                self.views[topic] = 2 * sign
        elif sign:
            self.views[topic] = 2 * sign
            if not (topic in self.competent and abs(self.attitudes[topic]) == 2):
                self.attitudes[topic] = 2 * sign

    def act(self, verb, topic, sign):
        attitude, view = self.attitudes[topic], self.views[topic] * sign
        fitting = {0: "inform", 1: "confirm", -1: "disconfirm", -2: "disconfirm", 2: None}[view]
        is_asked = (False, "reply", topic) in self.ledger
        if verb == "restate":
            self.send("inform", topic, sign)
        elif verb == "ask" and attitude == 0 and not is_asked:
            self.send("query-if", topic)
        elif verb == "check" and attitude == sign and not is_asked:
            self.send("query-confirm", topic, sign)
        elif attitude == 2 * sign and verb in ("tell", fitting):
            if fitting:
                self.send(fitting, topic, sign)
        else:
            self.log.append(("withheld", ""))

    def respond(self, message):
        performative, topic, sign = message
        mine = self.attitudes[topic] // 2 if abs(self.attitudes[topic]) == 2 else 0
        is_claim = performative in ("inform", "confirm")
        if self.subscribes and performative.startswith("query"):
            if (True, "reply", topic) in self.ledger:
                answer = "inform" if not sign else "confirm" if sign == mine else "disconfirm"
                self.send(answer if mine else "refuse", topic, mine)
        elif self.subscribes and is_claim and topic in self.competent and mine == -sign:
            self.send("disconfirm", topic, mine)
        if performative != "ack" and (True, "ack", topic) in self.ledger:
            self.send("ack", topic, 0 if performative.startswith("query") else sign)

    def cycle(self, arrived):
        self.log = []
        if arrived:
            self.hear(arrived)
        if self.script:
            verb, topic, sign = self.script.pop(0)
            if verb == "set":
                self.attitudes[topic] = sign
            else:
                self.act(verb, topic, sign)
        if arrived:
            self.respond(arrived)
