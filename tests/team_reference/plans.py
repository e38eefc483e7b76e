"""Stages 4 to 6: events are raised, plans advance, and plans are selected."""

from tests.team_reference import joint
from tests.team_reference import structure as s
from tests.team_reference.reading import Thinker, is_doing, under_way
from tests.team_reference.roster import Jump
from tests.team_reference.state import Mind, Place, put


def arrive(cycle, agent, number, at):
    """Where a plan stands once it has come to this line, or None if it finds no step."""
    code, read = agent.code[number], Thinker(cycle, agent)
    while at < len(code) and isinstance(code[at], Jump):
        at = at + 1 if read(code[at].unless) else code[at].target
    if at == len(code):
        return None
    does = code[at].step.does
    waits = isinstance(does, s.Bind) and not joint.can_bind(read, does)
    return Place(at, phase="waiting" if waits else "acting")


def advance(cycle, agent):
    """Gives the plans whose action has timed out, and those that stay at theirs."""
    mind, read = cycle.now[agent.name], Thinker(cycle, agent)
    timed_out, stays = set(), set()
    names = [plan.name for plan in agent.plans]
    steps = (step.does for _, _, step in under_way(cycle, agent))
    stopped = {names.index(does.name) for does in steps if isinstance(does, s.Stop)}
    for number, place, step in under_way(cycle, agent):
        does, is_timed = step.does, step.within
        cycle.earn(agent, "effort", agent.code[number][place.line].per_cycle)
        match does, place.phase:
            case s.Task(name), _:
                has_ended = (agent.name, name) in cycle.ended
            case s.Wait(condition), _:
                has_ended = read(condition)
            case s.Bind(), "waiting":
                has_ended = False
                place = place._replace(phase="acting" if joint.can_bind(read, does) else "waiting")
            case s.Bind(), _:
                has_ended = (agent.name, number) in cycle.finished
            case s.Have(), "waiting":
                has_ended = joint.have_reported(cycle, agent, number, place.line)
            case s.Have(), _:
                has_ended = is_timed = False
                if (agent.name, number) in cycle.finished:
                    place = place._replace(phase="waiting")
            case _:
                has_ended = True
        if is_timed:
            place = place._replace(age=place.age + 1)
        is_late = not has_ended and place.age == step.within
        is_task = isinstance(does, s.Task)
        if step.reward and (step.reward.per_cycle or has_ended or (is_late and not is_task)):
            cycle.earn(agent, "effort", step.reward.amount)
        if is_late:
            cycle.fired("a step runs out of time")
        if has_ended or is_late:
            place = None if number in stopped else arrive(cycle, agent, number, place.line + 1)
        elif is_task:
            stays.add((number, does.name))
        if is_late and is_task:
            timed_out.add(does.name)
        put(mind.plans, number, place)
    for number in stopped:
        mind.plans.pop(number, None)
    return timed_out, stays


def _is_raised(cycle, agent, trigger, is_first):
    if isinstance(trigger, s.Gives):
        return Thinker(cycle, agent)(trigger)
    name = trigger.belief.name
    was, holds = (m[agent.name].attitudes.get(name) == s.BELIEVES for m in (cycle.old, cycle.now))
    if isinstance(trigger, s.Remove):
        return was and not holds and not is_first
    return holds and (not was or is_first or name in agent.feedbacks)


def select(cycle, agent, is_first):
    mind, events, chosen = cycle.now[agent.name], {}, []
    read = Thinker(cycle, agent, {agent.name: Mind(plans=dict(mind.plans))})

    def priority(number):
        return agent.plans[number].priority or 0

    for number, plan in enumerate(agent.plans):
        if not plan.trigger:
            if number not in mind.plans and read(plan.context):
                chosen.append(number)
        elif _is_raised(cycle, agent, plan.trigger, is_first) and read(plan.context):
            events.setdefault(plan.trigger, []).append(number)
    for applicable in events.values():
        best = [n for n in applicable if priority(n) == max(map(priority, applicable))]
        if not any(number in mind.plans for number in best):
            if best[1:]:
                cycle.fired("a plan is chosen")
            chosen.append(cycle.choose(best))
    for number in sorted(chosen, key=lambda number: (-priority(number), number)):
        uses = agent.plans[number].uses
        rivals = [other for other in mind.plans if uses and agent.plans[other].uses == uses]
        if all(priority(other) < priority(number) for other in rivals):
            for other in rivals:
                del mind.plans[other]
            put(mind.plans, number, arrive(cycle, agent, number, 0))


def cancel_actions(cycle, agent, timed_out, stays):
    mind = cycle.now[agent.name]
    shared = {action for number, action in stays if number in mind.plans}
    for action in agent.actions:
        if not is_doing(agent, cycle.now, action) or action in timed_out - shared:
            mind.timers.pop(action, None)
