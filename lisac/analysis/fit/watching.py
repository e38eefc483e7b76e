"""Follows a run, and notes what a real agent could see of each wait and each execution."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TypeAlias

from lisac.analysis.fit.durations import Durations
from lisac.front.program import Program
from lisac.ir.expressions import Expr, all_of, negate, references, substitute
from lisac.ir.formulas import Holds, Property, conditions
from lisac.ir.nodes import Model
from lisac.lower.cycle import lower
from lisac.runtime.cycles import Cycle
from lisac.runtime.interpreter import SITUATIONS_KEPT, State

Key: TypeAlias = tuple[str, int, str]
"""A subject, the position of its case, and `ON`, `OFF` or `RUNS`."""

ON, OFF, RUNS = "on", "off", "runs"
DONE = "done"
"""How an action without feedback ends."""


@dataclass
class Observations:
    durations: dict[Key, Durations] = field(default_factory=lambda: defaultdict(Durations))
    obscured: set[Key] = field(default_factory=set)
    """Those that may have applied at some time, if only the world could tell."""


def guards(program: Program) -> dict[Key, Expr]:
    """When each triple's delay runs, or an action that begins has that case, over the variables."""
    found: dict[Key, Expr] = {}
    for percept in program.percepts:
        for at, applies in enumerate(_first([case.when for case in percept.cases])):
            found[percept.belief, at, ON] = all_of([applies, percept.cases[at].conditions])
            found[percept.belief, at, OFF] = applies
    for action in program.actions:
        for at, applies in enumerate(_first([case.when for case in action.cases] or [1])):
            found[action.name, at, RUNS] = applies
    asked = tuple(Property(str(key), Holds(guard), "") for key, guard in found.items())
    lowered = lower(replace(program, properties=asked), "first").properties
    return {key: conditions(it.formula)[0] for key, it in zip(found, lowered, strict=True)}


class _Cases:
    """Which of some guards, of which at most one holds, can hold for all that the agent sees."""

    def __init__(self, guards: Mapping[Key, Expr], model: Model) -> None:
        self._guards = guards
        read = {name for guard in guards.values() for name in references(guard)}
        self._slots = {
            variable.name: slot
            for slot, variable in enumerate(model.variables)
            if variable.name in read and not variable.hidden
        }
        self._judge = lru_cache(SITUATIONS_KEPT)(self._possible)

    def __call__(self, state: State) -> tuple[Key | None, Collection[Key]]:
        """The one that surely holds, if any, and else those that may."""
        return self._judge(tuple(state[slot] for slot in self._slots.values()))

    def _possible(self, seen: tuple[int, ...]) -> tuple[Key | None, Collection[Key]]:
        values = dict(zip(self._slots, seen, strict=True))
        left = {key: substitute(guard, values) for key, guard in self._guards.items()}
        sure = next((key for key, guard in left.items() if guard == 1), None)
        return sure, () if sure else [key for key, guard in left.items() if guard != 0]


class _Percept:
    def __init__(self, sides: Sequence[_Cases], slot: int, seen: Observations) -> None:
        self._sides, self._slot, self._seen = sides, slot, seen
        self._key: Key | None = None
        self._waited = 0
        self._maybe_begun: Collection[Key] = ()
        """The waits that may be under way since a time that the agent cannot know."""

    def follow(self, cycle: Cycle) -> None:
        was = cycle.before[self._slot]
        key, possible = self._sides[was](cycle.before)
        if key != self._key:
            self.cut()
        if key and key in self._maybe_begun:
            possible, key = [key], None
        self._key, self._maybe_begun = key, possible
        self._seen.obscured.update(possible)
        self._waited += key is not None
        if cycle.state[self._slot] != was:
            if key:
                self._seen.durations[key].ended[key[2], self._waited] += 1
            self._key, self._waited, self._maybe_begun = None, 0, ()

    def cut(self) -> None:
        if self._key:
            self._seen.durations[self._key].cut[self._waited] += 1
        self._key, self._waited = None, 0


class _Action:
    def __init__(self, cases: _Cases, seen: Observations) -> None:
        self._cases, self._seen = cases, seen
        self._key: Key | None = None
        self._began = 0

    def begin(self, cycle: Cycle) -> None:
        (self._key, possible), self._began = self._cases(cycle.state), cycle.number
        self._seen.obscured.update(possible)

    def end(self, number: int, feedback: str | None) -> None:
        """With no feedback, it was cut short after the cycle of that number."""
        if self._key and (lasted := number - self._began):
            if feedback is None:
                self._seen.durations[self._key].cut[lasted] += 1
            else:
                self._seen.durations[self._key].ended[feedback or DONE, lasted] += 1
        self._key = None


def watch(
    cycles: Iterable[Cycle], model: Model, guards: Mapping[Key, Expr], seen: Observations
) -> int:
    """Add one run of `model` to `seen`, for the subjects in `guards`. Returns its length."""

    def cases(subject: str, side: str) -> _Cases:
        return _Cases({k: g for k, g in guards.items() if (k[0], k[2]) == (subject, side)}, model)

    slots = {variable.name: slot for slot, variable in enumerate(model.variables)}
    firsts = [(subject, side) for subject, case, side in guards if case == 0]
    percepts = [
        _Percept([cases(name, ON), cases(name, OFF)], slots[name], seen)
        for name, side in firsts
        if side == ON
    ]
    actions = {name: _Action(cases(name, RUNS), seen) for name, side in firsts if side == RUNS}
    number = 0
    for cycle in cycles:
        number = cycle.number
        for percept in percepts if number else ():
            percept.follow(cycle)
        _follow_actions(cycle, actions)
    for percept in percepts:
        percept.cut()
    for action in actions.values():
        action.end(number, None)
    return number


def _follow_actions(cycle: Cycle, actions: Mapping[str, _Action]) -> None:
    for incident in cycle.incidents:
        if incident.kind == "early" and incident.subject in actions:
            # The feedback is held back, and never shows if the action is given up meanwhile.
            sentence = incident.message.removeprefix(f"{incident.subject} gave ")
            actions[incident.subject].end(cycle.number, f"^[{sentence.rpartition(' after ')[0]}]")
    happenings = [each for each in cycle.happenings if each.subject.name in actions]
    for kind, subject, detail in sorted(happenings, key=lambda each: each.kind == "begun"):
        if kind == "begun":
            actions[subject.name].begin(cycle)
        else:
            actions[subject.name].end(cycle.number, detail if kind == "ended" else None)


def _first(whens: Sequence[Expr]) -> list[Expr]:
    """For each condition: it is the first that holds."""
    return [all_of([when, *map(negate, whens[:at])]) for at, when in enumerate(whens)]
