"""State 0, and the team's cycle: docs/language.md and docs/teams.md."""

from fractions import Fraction

from tests.team_reference import (
    acts,
    chance,
    flow,
    joint,
    memory,
    messages,
    plans,
    protocols,
    rules,
    sight,
)
from tests.team_reference import structure as s
from tests.team_reference.reading import Thinker, under_way
from tests.team_reference.roster import Report, Roster
from tests.team_reference.state import Cycle, Mind, put


class Reference:
    def __init__(self, structure):
        self.team = Roster(structure)
        self.flow = flow.Flow(self.team)
        self.early_rules, self.late_rules = rules.ordered(self.team)

    def start(self, chooser):
        team = self.team
        cycle = Cycle(team, {name: Mind() for name in team.agents}, chooser)
        for agent in team.agents.values():
            _declare(cycle, agent)
        memory.walk(cycle)
        groups = self.early_rules + self.late_rules
        rules.settle(cycle, [group for group in groups if group[1] in group[0].defined])
        for agent in team.members:
            put(cycle.now[agent.name].plans, 0, plans.arrive(cycle, agent, 0, 0))
        cycle.earned.clear()
        return cycle

    def step(self, old, is_first, chooser):
        team, cycle = self.team, Cycle(self.team, old, chooser)
        for mind in cycle.now.values():
            mind.ages = {key: age + 1 for key, age in mind.ages.items()}
            mind.pauses = {key: left - 1 for key, left in mind.pauses.items() if left > 1}
        delivered = chance.sense(cycle)
        unheard = flow.holdings(cycle)
        for sender, receiver, message in delivered:
            messages.hear(cycle, sender, team.agents[receiver], message)
        for agent in team.members:
            messages.expire(cycle, agent)
        heard = flow.holdings(cycle)
        _take_notes(cycle)
        rules.settle(cycle, self.early_rules)
        sight.observe(cycle)
        rules.settle(cycle, self.late_rules)
        messages.compare_counters(cycle)
        flow.note_hearsay(cycle, unheard, heard)
        for agent in team.members:
            sight.renew(cycle, agent)
            sight.change_views(cycle, agent)
            self._speak(cycle, agent, delivered)
        memory.walk(cycle)
        for agent in team.members:
            actions = plans.advance(cycle, agent)
            plans.select(cycle, agent, is_first)
            plans.cancel_actions(cycle, agent, *actions)
        return cycle

    def _speak(self, cycle, agent, delivered):
        for _, _, step in under_way(cycle, agent):
            if isinstance(step.does, s.Act):
                acts.perform(cycle, agent, step.does)
            elif isinstance(step.does, Report):
                protocols.report(cycle, agent, step.does)
        heard = [(sender, message) for sender, to, message in delivered if to == agent.name]
        for sender, message in heard:
            if message.performative == "active-ask":
                flow.answer(cycle, sender, agent, message)
            elif agent.protocols:
                protocols.Subscriber(cycle, sender, agent, message).answer()
        flow.ask(cycle, agent, self.flow)
        flow.tell(cycle, agent, self.flow)
        for sender, message in heard:
            messages.acknowledge(cycle, sender, agent, message)


def _declare(cycle, agent):
    team, mind = cycle.team, cycle.now[agent.name]
    for each in (*agent[s.Range], *agent[s.Initial], *agent[s.Stance]):
        match each:
            case s.Range(name, low, high, start):
                values = range(low, high + 1) if start == "random" else [start]
                mind.counters[name] = cycle.draw({v: Fraction(1, len(values)) for v in values})
            case s.Initial(name, p) if cycle.draw({True: p, False: 1 - p}):
                cycle.revise(agent, name, s.BELIEVES)
                cycle.store(agent, name)
            case s.Stance(attitude, about, teammate=None) if attitude:
                cycle.revise(agent, about.name, attitude)
                cycle.store(agent, about.name)
            case s.Stance(attitude, about, teammate=teammate) if attitude:
                mind.views[teammate, about.name] = attitude
    if agent is not team.world:
        mind.unknown = dict.fromkeys(team.unknown_at_first(agent), True)
        mind.ages = dict.fromkeys(team.dynamic.values(), 0)


def _take_notes(cycle):
    steps = [(agent, *each) for agent in cycle.team.members for each in under_way(cycle, agent)]
    for agent, _, _, step in steps:
        if isinstance(step.does, Report) and not step.does.performative:
            del cycle.now[agent.name].duties[step.does.duty]
    for agent, _, _, step in steps:
        if isinstance(step.does, s.Add | s.Remove | s.Adjust | s.Assign):
            rules.change(cycle, Thinker(cycle, agent), step.does)
    for agent, number, place, step in steps:
        match step.does, place.phase:
            case s.Revise(), _:
                rules.change(cycle, Thinker(cycle, agent), step.does)
            case s.Bind(), "acting":
                joint.bind_role(cycle, agent, number, step.does)
            case s.Have(), "acting":
                joint.hand_out(cycle, agent, number, place.line, step.does)
