"""The reasoning cycle, carried out on one state at a time as the language reference words it."""

from collections import Counter, defaultdict
from fractions import Fraction
from itertools import product
from typing import NamedTuple

from tests.reference.arithmetic import clamp, exact, value
from tests.reference.graph import Move, distribution, explore, independently
from tests.reference.program import Do, Repeat, Step, Stop, Wait, When, Write, adopted, doing_name
from tests.reference.sensing import FRESH, Ended, sense_action, sense_percept


class Place(NamedTuple):
    index: int
    waited: int = 0
    """How long the step has been under way, if it has a `within`."""


IDLE = Place(0)


class State(NamedTuple):
    values: tuple
    places: tuple
    percept_timers: tuple
    action_timers: tuple
    is_first: bool = False


def enumerate_program(program, select=None, limit=None):
    """The program's `Graph`. Raises `TooLarge` past `limit` states, and `BadIndex`."""
    cycle = Cycle(adopted(program), select)
    return explore(cycle.start(), cycle.moves, cycle.names, limit)


def free_beliefs(program):
    forecasts = [belief.name for belief in program.beliefs if belief.kind == "forecast"]
    return [percept.belief for percept in program.percepts if not percept.cases] + forecasts


def index_names(program, indices):
    """The values of `plan k` and `doing [..]` while plan k stands at `indices[k]`."""
    things = [*(action.name for action in program.actions), *program.procedures]
    names = {doing_name(thing): 0 for thing in things}
    for plan in program.plans:
        names[plan.name] = index = indices.get(plan.number, 0)
        if index:
            step = next(step for step, _ in _route(plan.body) if step.number == index)
            names.update({doing_name(procedure): 1 for procedure in step.procedures})
            if isinstance(step.effect, Do):
                names[doing_name(step.effect.action)] = 1
    return names


class Cycle:
    def __init__(self, program, select):
        self.program, self.select = program, select
        self.plans = {plan.number: plan for plan in program.plans}
        self.routes = {
            (plan.number, step.number): (step, rest)
            for plan in program.plans
            for step, rest in _route(plan.body)
        }
        self.stored = [*program.beliefs, *program.counters]
        self.ranges = {counter.name: (counter.low, counter.high) for counter in program.counters}
        self.kinds = {belief.name: belief.kind for belief in program.beliefs}
        self.random_percepts = [percept for percept in program.percepts if percept.cases]
        self.free = free_beliefs(program)
        self.known_indices = {}

    def start(self):
        starts = [
            distribution((start, self.exact(p)) for start, p in thing.start or [(0, 1)])
            for thing in self.stored
        ]
        return distribution((self.first_state(values), p) for values, p in independently(starts))

    def first_state(self, values):
        idle = dict.fromkeys(self.plans, IDLE)
        timers = (FRESH,) * len(self.random_percepts), (FRESH,) * len(self.program.actions)
        names = self.names(State(values, tuple(idle.values()), *timers))
        self.reason(names, only_definitions=True)
        if 0 in self.plans:
            idle[0] = Place(_next_step(self.plans[0].body, names))
        return State(self.values(names), tuple(idle.values()), *timers, is_first=True)

    def moves(self, state):
        before, constants = self.names(state), self.program.constants
        percepts = [
            sense_percept(percept, timer, before, constants)
            for percept, timer in zip(self.random_percepts, state.percept_timers, strict=True)
        ]
        actions = [
            sense_action(action, timer, before, constants)
            if before[doing_name(action.name)]
            else {FRESH: 1}
            for action, timer in zip(self.program.actions, state.action_timers, strict=True)
        ]
        draws = list(independently(percepts + actions))
        for free_values in product((0, 1), repeat=len(self.free)):
            rewards, outcomes = Counter(), []
            chosen = dict(zip(self.free, free_values, strict=True))
            for drawn, p in draws:
                sensed = drawn[: len(percepts)], drawn[len(percepts) :]
                earned, successors = self.turn(state, before, chosen, *sensed)
                for reward in earned:
                    rewards[reward.name] += p * self.exact(reward.amount)
                outcomes += [(options, p * q) for options, q in successors]
            yield Move({**rewards, "cycles": Fraction(1)}, distribution(outcomes))

    def turn(self, state, before, free, percepts, actions):
        """One cycle, once its draws are known: its rewards, and the states that it can end in."""
        actions = {a.name: drawn for a, drawn in zip(self.program.actions, actions, strict=True)}
        places = dict(zip(self.plans, state.places, strict=True))
        under_way = self.under_way(places)
        now = self.sense(before, free, percepts, actions)
        for step in under_way.values():
            if isinstance(step.effect, Write):
                self.write(step.effect, now, now)
        self.reason(now)
        events = self.events(before, now, state.is_first)
        earned = [r for p in self.program.percepts if before[p.belief] for r in p.rewards]
        places, timed_out, waiting = self.advance(places, now, actions, earned)

        def successor(chosen):
            started = self.start_plans(chosen, places, now)
            # A plan that waited after stage 5 and is idle now has been preempted.
            cancelled = timed_out - {action for n, action in waiting.items() if started[n] != IDLE}
            doing = self.index_names(started)
            timers = tuple(
                drawn
                if doing[doing_name(name)]
                and not isinstance(drawn, Ended)
                and name not in cancelled
                else FRESH
                for name, drawn in actions.items()
            )
            percept_timers = tuple(timer for _, timer in percepts)
            return State(self.values(now), tuple(started.values()), percept_timers, timers)

        candidates = list(self.candidates(events, places, now))
        if self.select == "first":
            candidates = [plans[:1] for plans in candidates]
        options = [successor(chosen) for chosen in product(*candidates)]
        if self.select == "uniform":
            return earned, [(frozenset([option]), Fraction(1, len(options))) for option in options]
        return earned, [(frozenset(options), 1)]

    def sense(self, before, free, percepts, actions):
        now = before | free | {name: 0 for name, kind in self.kinds.items() if kind == "feedback"}
        for percept, (holds, _) in zip(self.random_percepts, percepts, strict=True):
            now[percept.belief] = holds
        for drawn in actions.values():
            if isinstance(drawn, Ended) and drawn.feedback:
                now[drawn.feedback] = 1
        return now

    def write(self, write, seen, names):
        target = write.members[value(write.index, seen)]
        result = value(write.amount, seen) + (names[target] if write.how == "add" else 0)
        names[target] = clamp(result, *self.ranges.get(target, (0, 1)))

    def reason(self, names, only_definitions=False):
        names.update({name: 0 for name, kind in self.kinds.items() if kind == "defined"})
        for rules in self.program.rules:
            if only_definitions and self.kinds.get(rules[0].write.members[0]) != "defined":
                continue
            seen = dict(names)
            for rule in rules:
                if value(rule.condition, seen):
                    self.write(rule.write, seen, names)

    def events(self, before, now, is_first):
        """Pairs of a belief and whether it was added."""
        return {
            (name, bool(now[name]))
            for name, kind in self.kinds.items()
            if (now[name] and (is_first or kind == "feedback"))
            or (not is_first and now[name] != before[name])
        }

    def advance(self, places, now, actions, earned):
        """The new places, the actions that timed out, and the action that each plan waits for.

        Adds the steps' rewards to `earned`.
        """
        under_way = self.under_way(places)
        stopped = {step.effect.plan for step in under_way.values() if isinstance(step.effect, Stop)}
        advanced, timed_out, waiting = dict(places), set(), {}
        for number, step in under_way.items():
            waited = places[number].waited + 1 if step.within else 0
            expired = waited == step.within
            match step.effect:
                case Do(action):
                    ended = isinstance(actions[action], Ended)
                    if expired:
                        timed_out.add(action)
                    elif number not in stopped:
                        waiting[number] = action
                case Wait(until):
                    ended = value(until, now) or expired
                case _:
                    ended = True
            earned += [reward for reward in step.rewards if ended or reward.per_cycle]
            if number in stopped:
                advanced[number] = IDLE
            elif ended or expired:
                advanced[number] = Place(_next_step(self.routes[number, step.number][1], now))
            else:
                advanced[number] = Place(step.number, waited)
        return advanced, timed_out, waiting

    def candidates(self, events, places, now):
        """For each event that starts a plan, the plans to choose from."""
        seen = now | self.index_names(places)
        applicable = defaultdict(list)
        for plan in self.program.plans:
            event = (plan.trigger.belief, plan.trigger.added) if plan.trigger else plan.number
            raised = event in events if plan.trigger else plan.number != 0
            if raised and value(plan.context, seen):
                applicable[event].append(plan)
        for plans in applicable.values():
            highest = max(plan.priority for plan in plans)
            remaining = [plan for plan in plans if plan.priority == highest]
            if all(places[plan.number] == IDLE for plan in remaining):
                yield remaining

    def start_plans(self, chosen, places, now):
        places = dict(places)
        for plan in sorted(chosen, key=lambda plan: (-plan.priority, plan.number)):
            rivals = [
                other
                for other in self.program.plans
                if places[other.number] != IDLE and set(other.resources) & set(plan.resources)
            ]
            if all(rival.priority < plan.priority for rival in rivals):
                places.update({rival.number: IDLE for rival in rivals})
                places[plan.number] = Place(_next_step(plan.body, now))
        return places

    def under_way(self, places):
        return {n: self.routes[n, place.index][0] for n, place in places.items() if place.index}

    def names(self, state):
        stored = {thing.name: v for thing, v in zip(self.stored, state.values, strict=True)}
        return stored | self.index_names(dict(zip(self.plans, state.places, strict=True)))

    def index_names(self, places):
        indices = tuple((number, place.index) for number, place in places.items())
        if indices not in self.known_indices:
            self.known_indices[indices] = index_names(self.program, dict(indices))
        return self.known_indices[indices]

    def values(self, names):
        return tuple(names[thing.name] for thing in self.stored)

    def exact(self, quantity):
        return exact(quantity, self.program.constants)


def _route(block, afterwards=()):
    """Each step of the block, with everything that is left of the plan once it has ended."""
    for position, item in enumerate(block):
        rest = (*block[position + 1 :], *afterwards)
        match item:
            case Step():
                yield item, rest
            case When():
                yield from _route(item.then, rest)
                yield from _route(item.otherwise, rest)
            case Repeat():
                yield from _route(item.body, (When(item.until, (), (item,)), *rest))


def _next_step(block, names):
    """The number of the first step that the block leads to, or 0."""
    for item in block:
        match item:
            case Step():
                return item.number
            case When():
                inner = item.then if value(item.condition, names) else item.otherwise
            case Repeat():
                inner = item.body
        if number := _next_step(inner, names):
            return number
    return 0
