"""Stage 1 of the cycle: how one percept or one running action can change."""

from fractions import Fraction
from typing import NamedTuple

from tests.reference.arithmetic import exact, value
from tests.reference.graph import distribution


class Timer(NamedTuple):
    lasted: int
    case: int | None


FRESH = Timer(0, None)


class Ended(NamedTuple):
    feedback: str | None


def sense_percept(percept, timer, names, constants):
    """The distribution of the percept's next value and timer."""
    held = names[percept.belief]
    number = _first_case(percept.cases, names)
    case = percept.cases[number]
    if not held and not value(case.conditions, names):
        return {(0, FRESH): 1}
    triple = case.off if held and case.off else case.on
    flips = exact(triple.probability, constants)
    if held and not case.off:
        flips = 1 - flips
    cycles = 1 + (timer.lasted if timer.case == number else 0)
    ends = 1 - _outlasts(triple, cycles) / _outlasts(triple, cycles - 1)
    return distribution(
        [
            ((1 - held, FRESH), ends * flips),
            ((held, FRESH), ends * (1 - flips)),
            ((held, Timer(cycles, number)), 1 - ends),
        ]
    )


def sense_action(action, timer, names, constants):
    """The distribution of `Ended`, or of the timer of an action that goes on."""
    if not action.cases:
        return {Ended(None): 1}
    number = _first_case(action.cases, names) if timer == FRESH else timer.case
    cycles = timer.lasted + 1
    weights = []
    for feedback in action.cases[number].feedbacks:
        probability = exact(feedback.triple.probability, constants)
        before, after = (_outlasts(feedback.triple, n) for n in (cycles - 1, cycles))
        weights.append((Ended(feedback.belief), probability * (before - after)))
        weights.append((Timer(cycles, number), probability * after))
    not_ended_yet = sum(weight for _, weight in weights)
    return distribution((outcome, weight / not_ended_yet) for outcome, weight in weights)


def _first_case(cases, names):
    return next(number for number, case in enumerate(cases) if value(case.when, names))


def _outlasts(triple, cycles):
    """The probability that the delay is longer than `cycles`."""
    delays = range(triple.shortest, triple.longest + 1)
    return Fraction(len(range(max(cycles + 1, delays.start), delays.stop)), len(delays))
