"""What a subscriber answers unasked: docs/acts.md."""

from tests.team_reference import queries
from tests.team_reference import structure as s
from tests.team_reference.messages import is_competent, is_statement, send, stated
from tests.team_reference.reading import Thinker
from tests.team_reference.roster import Duty
from tests.team_reference.state import Message


def report(cycle, agent, step):
    duty = step.duty
    if step.performative:
        cycle.now[agent.name].duties.pop(duty, None)
        send(cycle, agent, duty.to, Message(step.performative, duty.task, asker=duty.occasion))


class Subscriber:
    """A subscriber that has just heard a message."""

    def __init__(self, cycle, sender, agent, message):
        self.cycle, self.sender, self.agent, self.message = cycle, sender, agent, message
        self.team, self.read, self.topic = cycle.team, Thinker(cycle, agent), message.topic
        self.mind, self.duty = self.read.mind, Duty(message.topic, sender, message.asker)

    def answer(self):
        team, kinds, performative = self.team, self.team.performatives, self.message.performative
        if self.topic in team.queries:
            if self._is("query-ref"):
                performative, learned = queries.answer(self.agent, team.queries[self.topic])
                self._reply(performative, answer=learned)
        elif not team.is_task(self.topic):
            if kinds.is_question(performative):
                self._answer_question()
            else:
                self._correct()
                self._relay_answer()
        elif kinds.is_order(performative):
            self._consider()
        elif self._is("cancel"):
            self._cancel()
        else:
            if self._is("propose-discharge"):
                self._reply("confirm")
            self._relay_reply()

    def _is(self, *kinds):
        return self.team.performatives.is_a(self.message.performative, *kinds)

    def _say(self, hearer, message):
        send(self.cycle, self.agent, hearer, message)

    def _reply(self, performative, value=None, answer=()):
        asker = self.message.asker if performative in ("agree", "refuse") else None
        self._say(self.sender, Message(performative, self.topic, value, asker, answer))

    def _owes_reply(self, asker):
        return (self.agent.name, asker, "reply", self.topic) in self.mind.ledger

    def _is_waiting(self, asker, topic):
        debt = self.agent.name, asker, "reply", topic
        return debt in self.mind.ledger and debt in self.cycle.old[self.agent.name].ledger

    def _answer_question(self):
        if not self._owes_reply(self.sender):
            return
        is_counter, leaning = self.topic in self.team.counters, self.message.value
        if not self.read.knows(self.topic):
            self._pass_on("query-ref" if is_counter else "query-if")
            return
        value = self.read.value(self.topic)
        verdict = "inform" if leaning is None else "confirm" if leaning == value else "disconfirm"
        self.cycle.fired("MCP answers a question")
        self._reply("inform-ref" if is_counter else verdict, value)

    def _correct(self):
        is_claim = self.topic not in self.team.counters and is_statement(self.team, self.message)
        can_correct = "CAP" in self.agent.protocols and is_competent(self.agent, self.topic)
        is_open = is_claim and can_correct and not self._is("disconfirm")
        if is_open and self.read.value(self.topic) == -self.message.value:
            self.cycle.fired("CAP corrects a belief")
            self._reply("disconfirm", -self.message.value)

    def _consider(self):
        objections = (each.condition for each in self.agent[s.Objects] if each.task == self.topic)
        if self.agent.can_do(self.topic) and not any(map(self.read, objections)):
            self.cycle.fired("MCP adopts a task")
            self.mind.duties[self.duty] = True
            self._reply("agree")
        elif self._pass_on(self.message.performative):
            self.mind.relays[self.duty, "waiting"] = True

    # ---- Forwarding

    def _expert(self, duty):
        return self.team.expert(self.agent, duty.task, duty.to)

    def _conversation(self, duty):
        return self.team.first_asker(self.agent, duty)

    def _pass_on(self, performative):
        if expert := self._expert(self.duty):
            self.cycle.fired("a request or question is forwarded")
            asker = self._conversation(self.duty)
            self._say(expert, Message(performative, self.topic, asker=asker))
        else:
            self._reply("refuse")
        return expert

    def _askers(self, expert, topic=None):
        """What the member can forward to this expert."""
        wanted = (self.agent.name, topic or self.topic, expert)
        return [
            duty
            for duty, hearer in self.team.requests
            if (hearer, duty.task, self._expert(duty)) == wanted
        ]

    def _in_conversation(self, expert, name):
        askers = self._askers(expert)
        named = [duty for duty in askers if self._conversation(duty) == name]
        return named if named or name else askers

    def _concerned(self):
        """The askers that a reply is for. It is for none if it answers the member's own step."""
        kinds = self.team.performatives
        own = self.team.asks(self.agent, lambda name: kinds.is_a(name, "request"))
        is_own = self.team.agents[self.sender].protocols and (self.sender, self.topic) in own
        is_relayed = self._is("agree", "negative-reply", "counter-offer", "propose-discharge")
        if not is_relayed or (is_own and not self.message.asker):
            return []
        return self._in_conversation(self.sender, self.message.asker)

    def _is_open(self, duty):
        return (duty, "waiting") in self.mind.relays or (duty, "promised") in self.mind.relays

    def _relay(self, duty, message):
        self.cycle.fired("a reply is relayed")
        self._say(duty.to, message)

    def _relay_answer(self):
        if not is_statement(self.team, self.message):
            for duty in self._concerned():
                if self._is_waiting(duty.to, self.topic):
                    self._relay(duty, self.message._replace(asker=duty.occasion))
            return
        for topic, value in stated(self.message):
            performative = "inform-ref" if topic in self.team.counters else "inform"
            for duty in self._askers(self.sender, topic):
                if self._is_waiting(duty.to, topic):
                    self._relay(duty, Message(performative, topic, value))

    def _relay_reply(self):
        before, askers = self.cycle.old[self.agent.name].relays, self._concerned()
        is_report = self._is("failure", "propose-discharge")
        first, second = ("promised", "waiting") if is_report else ("waiting", "promised")
        status = first if any((duty, first) in before for duty in askers) else second
        for duty in askers:
            if (duty, status) in before and self._is_open(duty):
                self.mind.relays.pop((duty, first), None)
                self.mind.relays.pop((duty, status), None)
                if self._is("agree"):
                    self.mind.relays[duty, "promised"] = True
                self._relay(duty, self.message._replace(asker=duty.occasion))

    def _cancel(self):
        if self.mind.duties.pop(self.duty, None):
            self.cycle.fired("an adopted task is cancelled")
        if self._is_open(self.duty):
            for status in ("waiting", "promised"):
                self.mind.relays.pop((self.duty, status), None)
            expert, conversation = self._expert(self.duty), self._conversation(self.duty)
            if not any(map(self._is_open, self._in_conversation(expert, conversation))):
                self._say(expert, self.message._replace(asker=conversation))
