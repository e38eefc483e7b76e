"""Binding a role, and parallel and joint steps: docs/observation.md."""

from tests.team_reference.flow import sentences
from tests.team_reference.reading import Thinker, is_doing
from tests.team_reference.roster import Duty


def candidates(read, bind):
    """Each index that fits, with its measure, once the leader knows all that the step reads."""
    team = read.team
    for name in sorted(sentences([bind.where, bind.measure])):
        if (name in team.counters or name in team.dynamic) and not read.knows(name):
            return
    for read.index in (1, 2):
        if read(bind.where):
            yield read.index, read(bind.measure)


def can_bind(read, bind):
    """The wait looks no further than the first index that fits."""
    return any(candidates(read, bind))


def bind_role(cycle, agent, number, bind):
    read = Thinker(cycle, agent)
    if measures := dict(candidates(read, bind)):
        cycle.fired("a role is bound")
        best = (max if bind.extreme == "most" else min)(measures, key=measures.get)
        cycle.assign(agent, bind.counter.name, best)
        cycle.finished.add((agent.name, number))


def hand_out(cycle, leader, number, line, have):
    read, called = Thinker(cycle, leader), []
    for share in have.shares:
        name = read.name(share.doer)
        doer = leader if name == "me" else cycle.team.agents[name]
        called.append((doer, Duty(share.task, leader.name, (number, line))))
    if have.jointly:
        ready = [
            (doer, duty)
            for doer, duty in called
            if not is_doing(doer, cycle.old, duty.task)
            and duty not in cycle.now[doer.name].duties
            and Thinker(cycle, doer)(doer.precondition(duty.task))
        ]
        if not ready or (have.jointly == "AND" and ready != called):
            cycle.fired("a joint step waits")
            return
        called = ready[:1] if have.jointly == "XOR" else ready
    cycle.fired(f"parts start, jointly {have.jointly}" if have.jointly else "parts start")
    for doer, duty in called:
        cycle.now[doer.name].duties[duty] = True
    cycle.finished.add((leader.name, number))


def have_reported(cycle, leader, number, line):
    return not any(
        (duty.to, duty.occasion) == (leader.name, (number, line))
        for mind in cycle.now.values()
        for duty in mind.duties
    )
