"""Stage 1: the draws of actions, percepts and channels, which read only the state before."""

from collections import Counter
from fractions import Fraction
from functools import cache

from tests.team_reference import structure as s
from tests.team_reference.reading import Observer, is_doing
from tests.team_reference.state import put

_GOES_ON, _MISSES = "goes on", "misses"
_CERTAIN = s.Triple(1, 1, 0)


@cache
def _ending(triples, lasted):
    """How a delay ends in this cycle, given that it has lasted so many without ending.

    `triples` pairs each outcome with its chance and delay.
    """
    weights = Counter()
    for outcome, triple in triples:
        delays = range(triple.mean - triple.spread, triple.mean + triple.spread + 1)
        for delay in delays:
            if delay > lasted and triple.probability:
                share = Fraction(triple.probability, len(delays))
                weights[outcome if delay == lasted + 1 else _GOES_ON] += share
    return {outcome: weight / weights.total() for outcome, weight in weights.items()}


def _tick(cycle, table, key, case, triples):
    """Runs a timer for one cycle, and gives its outcome."""
    _, lasted = table.pop(key, (None, 0))
    outcome = cycle.draw(_ending(triples, lasted))
    if outcome == _GOES_ON:
        table[key] = (case, lasted + 1)
    return outcome


def _hit_or_miss(triple):
    return ("hits", triple), (_MISSES, s.Triple(1 - triple.probability, triple.mean, triple.spread))


def _case(table, key, cases, otherwise, read):
    """The case of a timer's first cycle."""
    if key in table:
        return table[key][0]
    return next((case.then for case in cases or () if read(case.condition)), otherwise)


def sense(cycle):
    """Gives each delivered message, after its sender and receiver."""
    agents = cycle.team.agents.values()
    for agent in agents:
        for percept in agent[s.Percept]:
            if not percept.on:
                cycle.fired("a free percept is chosen")
                put(cycle.now[agent.name].attitudes, percept.name, cycle.choose((0, s.BELIEVES)))
    for agent in agents:
        mind, read = cycle.now[agent.name], Observer(cycle.team, cycle.old, agent)
        _perceive(cycle, agent, mind, read)
        _act(cycle, agent, mind, read)
        mind.heard, mind.overflows = {}, {}
    return list(_deliver(cycle))


def _perceive(cycle, agent, mind, read):
    for percept in agent[s.Percept]:
        holds = percept.name in read.mind.attitudes
        if holds and percept.reward:
            cycle.earn(agent, "effort", percept.reward.amount)
        if not percept.on or not (holds or read(percept.condition)):
            mind.timers.pop(percept.name, None)
            continue
        triples = _hit_or_miss(percept.off if holds else percept.on)
        if _tick(cycle, mind.timers, percept.name, None, triples) == "hits":
            put(mind.attitudes, percept.name, 0 if holds else s.BELIEVES)


def _act(cycle, agent, mind, read):
    for feedback in agent.feedbacks:
        mind.attitudes.pop(feedback, None)
    for name, action in agent.actions.items():
        if is_doing(agent, cycle.old, name):
            case = _case(mind.timers, name, action.cases, action.outcomes, read)
            triples = (
                tuple((f.name, f.triple) for f in case.feedbacks) if case else ((None, _CERTAIN),)
            )
            feedback = _tick(cycle, mind.timers, name, case, triples)
            if feedback != _GOES_ON:
                cycle.ended.add((agent.name, name))
                if feedback:
                    mind.attitudes[feedback] = s.BELIEVES


def _deliver(cycle):
    read = Observer(cycle.team, cycle.old, cycle.team.world)
    for (sender, receiver), channel in cycle.team.channels.items():
        mind = cycle.now[sender]
        if queue := mind.outboxes.get(receiver):
            triple = _case(mind.flights, receiver, channel.cases, channel.triple or _CERTAIN, read)
            outcome = _tick(cycle, mind.flights, receiver, triple, _hit_or_miss(triple))
            if triple is not channel.triple and channel.cases:
                cycle.fired("a channel takes a case")
            if outcome != _GOES_ON:
                put(mind.outboxes, receiver, queue[1:])
            if outcome == _MISSES:
                cycle.fired("a message is lost")
            elif outcome != _GOES_ON:
                yield sender, receiver, queue[0]
