"""What never changes: a team with its families expanded, and its plans laid out as lines."""

from collections import defaultdict
from dataclasses import dataclass
from functools import reduce
from math import inf
from typing import NamedTuple

from tests.team_reference import structure as s
from tests.team_reference.performatives import Performatives

RESULTS = ("matches", "suggestions", "row")
_PROTOCOLS = ["MCP", "CAP", "SAP"]


class Line(NamedTuple):
    step: s.Step
    procedures: tuple
    """Those that it was expanded from."""
    per_cycle: int
    """What their calls earn."""


class Jump(NamedTuple):
    unless: object
    target: int


@dataclass(frozen=True)
class Duty:
    """A condition: the member has taken on this task, and has not reported it."""

    task: str
    to: str
    occasion: object
    """The first asker of a forwarded request, or the plan and line of a team step."""


@dataclass(frozen=True)
class Report:
    """The last step of a duty's plan. That of a part says nothing."""

    duty: Duty
    performative: str | None = None


class Entries:
    """Entries in their order, looked up by class."""

    def __init__(self, entries):
        self.entries, self._by_class = entries, defaultdict(list)
        for entry in entries:
            self._by_class[type(entry)].append(entry)

    def __getitem__(self, kind):
        return self._by_class[kind]

    def named(self, kind):
        return {entry.name: entry for entry in self[kind]}


class Agent(Entries):
    def __init__(self, name, entries, file):
        super().__init__(entries)
        self.name, self.file = name, file
        self.actions, self.procedures = self.named(s.Action), self.named(s.Procedure)
        self.ranges = self.named(s.Range)
        self.feedbacks = {n.name for n in s.walk(self[s.Action]) if isinstance(n, s.Feedback)}
        self.defined = {r.effect.name for r in self[s.Rule] if isinstance(r.effect, s.Belief)}
        self.sourced = self.feedbacks | self.defined | set(self.named(s.Percept))
        self.declared = self.sourced | set(self.ranges) | set(self.named(s.Initial))
        named = [_PROTOCOLS.index(name) for each in self[s.Subscribes] for name in each.protocols]
        self.protocols = _PROTOCOLS[: 1 + max(named, default=-1)]
        self.plans, self.code = [], []
        start = tuple(statement for each in self[s.Start] for statement in each.body)
        for plan in [s.Plan("start", None, False, start), *self[s.Plan]]:
            self.add_plan(plan)

    def add_plan(self, plan):
        self.plans.append(plan)
        self.code.append(self._lay_out(plan.body, [], ()))

    def _lay_out(self, body, code, calls, earns=0):
        for statement in body:
            match statement:
                case s.When(condition, then, otherwise):
                    fixed, fork = constant(condition), len(code)
                    code.append(None)
                    self._lay_out(() if fixed is False else then, code, calls, earns)
                    code[fork], join = Jump(condition, len(code) + 1), len(code)
                    code.append(None)
                    self._lay_out(() if fixed else otherwise or (), code, calls, earns)
                    code[join] = Jump(False, len(code))
                case s.Repeat(inner, until):
                    top = len(code)
                    self._lay_out(inner, code, calls, earns).append(Jump(until, top))
                case s.Step(s.Task(name)) if name in self.procedures:
                    inner = self.procedures[name].body
                    more = statement.reward.amount if statement.reward else 0
                    self._lay_out(inner, code, (*calls, name), earns + more)
                case _:
                    code.append(Line(statement, calls, earns))
        return code

    def can_do(self, task):
        return task in self.actions or task in self.procedures

    def needs(self, task):
        return [claim for each in self[s.Needs] if each.task == task for claim in each.claims]

    def precondition(self, task):
        """The condition that it believes what the task needs."""
        stances = [
            s.Stance(s.DISBELIEVES, s.Belief(claim.name))
            if isinstance(claim, s.Denial)
            else s.Stance(s.BELIEVES, claim)
            for claim in self.needs(task)
        ]
        return reduce(lambda left, right: s.Op(left, "and", right), stances, True)

    def steps(self):
        """What each step of each plan does, but for those that are switched off."""
        for plan, code in zip(self.plans, self.code, strict=True):
            if plan is self.plans[0] or constant(plan.context) is not False:
                yield from (line.step.does for line in code if isinstance(line, Line))

    def written_steps(self):
        """Those, and the steps of the procedures that nothing calls."""
        called = {each.does for each in s.walk(self.entries) if isinstance(each, s.Step)}
        uncalled = (each for each in self[s.Procedure] if s.Task(each.name) not in called)
        code = (line for each in uncalled for line in self._lay_out(each.body, [], ()))
        return [*self.steps(), *(line.step.does for line in code if isinstance(line, Line))]


class Roster(Entries):
    def __init__(self, team):
        super().__init__(s.expand(team.common))
        self.agents = {}
        for member in team.members:
            for d in (1, 2) if isinstance(member.name, s.Name) else (None,):
                name = s.expand(member.name, d=d)
                self.agents[name] = Agent(name, s.expand(member.entries, d=d), member.file)
        self.world, *self.members = self.agents.values()
        self.channels = {}
        for each in self[s.Channel]:
            self.channels[each.sender, each.receiver] = each
            if each.way == "and":
                self.channels[each.receiver, each.sender] = each
        self.performatives = Performatives(self[s.Kind], self[s.Policy])
        self.queries = self.named(s.Query)
        self.results = [f"{query} {word}" for query in self.queries for word in RESULTS]
        self.counters = {n for agent in self.agents.values() for n in agent.ranges} | {
            *self.results
        }
        self.static, self.dynamic = {}, {}  # each sentence's fact, which is a tuple of sentences
        for each in self[s.Fact]:
            fact = tuple(part.name for part in each.parts)
            getattr(self, each.permanence).update(dict.fromkeys(fact, fact))
        self.requests = []
        """Each request or question that a subscriber can hear, with that member."""
        self._cast = set()
        self._add_generated_plans()

    def is_task(self, topic):
        return any(agent.can_do(topic) for agent in self.members)

    def source(self, sentence):
        """Who has what is seen."""
        return next(agent for agent in self.agents.values() if sentence in agent.declared)

    def bounds(self, agent, counter):
        """A copy has room for whatever is told."""
        return agent.ranges.get(counter) or s.Range(counter, 0, inf, 0)

    def unknown_at_first(self, agent):
        names = self.counters - set(agent.ranges) - set(self.results)
        for does in agent.written_steps():
            match does:
                case s.Act("ask", content=s.Counter(name)) | s.Revise(_, s.Counter(name)):
                    names.add(name)
        return names

    def asks(self, agent, is_wanted, only_initial=False):
        """The hearer and topic of each act of the agent that has a wanted performative."""
        verbs = {"ask": "query-if", "request": "request"}
        initial = [line.step.does for line in agent.code[0] if isinstance(line, Line)]
        return [
            (hearer, topic)
            for act in (initial if only_initial else agent.written_steps())
            if isinstance(act, s.Act)
            if is_wanted(verbs.get(act.verb, act.performative))
            for hearer in s.spellings(act.hearer)
            for topic in s.spellings(act.content.name)
        ]

    def is_lossy(self, pair):
        channel = self.channels[pair]
        for case in (*(channel.cases or ()), s.Case(True, channel.triple)):
            if constant(case.condition) is not False and case.then and case.then.probability < 1:
                return True
            if constant(case.condition):
                return False
        return False

    def is_acknowledged(self, pair):
        return pair[::-1] in self.channels and not self.channels[pair].unacknowledged

    def expert(self, agent, topic, asker):
        """To whom the agent forwards what it cannot do or answer."""
        for each in agent[s.Competent]:
            is_other = each.teammate != asker and (agent.name, each.teammate) in self.channels
            if is_other and each.content.name == topic:
                return each.teammate
        return None

    def _add_generated_plans(self):
        self._add_parts()
        kinds = self.performatives
        queue = [
            (Duty(topic, asker.name, None), hearer)
            for only_initial in (True, False)
            for asker in self.members
            for is_wanted, is_task in ((kinds.is_order, True), (kinds.is_question, False))
            for hearer, topic in self.asks(asker, is_wanted, only_initial)
            if self.is_task(topic) == is_task
        ]
        for duty, hearer in queue:
            if self.agents[hearer].protocols and (duty, hearer) not in self.requests:
                self.requests.append((duty, hearer))
                queue += self._take_up(duty, self.agents[hearer])
        self._add_parts()

    def _add_parts(self):
        """Those of each team step, also in the plans that this adds."""
        while steps := [
            (line.step.does, leader.name, (number, at))
            for leader in self.members
            for number, code in enumerate(leader.code)
            for at, line in enumerate(code)
            if isinstance(line, Line) and isinstance(line.step.does, s.Have)
            if (leader.name, (number, at)) not in self._cast
        ]:
            for have, leader, place in steps:
                self._cast.add((leader, place))
                self._add_parts_of(have, leader, place)

    def _add_parts_of(self, have, leader, place):
        parts = (
            (leader if name == "me" else name, share.task)
            for share in have.shares
            for name in s.spellings(share.doer)
        )
        for name, task in dict.fromkeys(parts):
            doer, duty = self.agents[name], Duty(task, leader, place)
            body = (s.Step(s.Task(task)), s.Step(Report(duty)))
            if not have.jointly:
                ready = doer.precondition(task)
                body = (s.When(s.Not(ready), (s.Step(s.Wait(ready)),)), *body)
            doer.add_plan(s.Plan("part", None, duty, body))

    def _take_up(self, duty, agent):
        """Adds the plan for a request, and gives what can be forwarded, with the expert."""
        objections = [constant(e.condition) for e in agent[s.Objects] if e.task == duty.task]
        if agent.can_do(duty.task) and not any(objections):
            fails = [each.condition for each in agent[s.Fails] if each.task == duty.task]
            failure, done = ((s.Step(Report(duty, word)),) for word in ("failure", "done"))
            ending = s.When(fails[0] if fails else False, failure, done)
            body = (s.Step(s.Task(duty.task)), s.When(duty, (ending,)))
            agent.add_plan(s.Plan("adopted", None, duty, body))
        expert = self.expert(agent, duty.task, duty.to)
        if expert and (objections or not agent.can_do(duty.task)):
            return [(Duty(duty.task, agent.name, self.first_asker(agent, duty)), expert)]
        return []

    def first_asker(self, agent, duty):
        """Whom the content names when the agent forwards this, if anyone."""
        expert = self.expert(agent, duty.task, duty.to)
        speakers = {speaker for speaker, hearer in self.channels if hearer == agent.name}
        own = self.asks(agent, lambda name: self.performatives.is_a(name, "request"))
        are_several = speakers - {duty.to, expert} or (expert, duty.task) in own
        if not self.agents[expert].protocols:
            return None
        return duty.occasion or (duty.to if are_several else None)


def constant(condition):
    """True or False if constants alone decide the condition, and otherwise None."""
    match condition:
        case None:
            return True
        case bool():
            return condition
        case s.Switch(is_on):
            return bool(is_on)
    return None
