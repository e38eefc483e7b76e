"""Follows a log that another version of lisac wrote, whose draws and choices may differ from ours.

A point is matched by its subject, and an outcome by its name. Both come from the program's text.
"""

import logging
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from lisac.diagnostics import LisaError, printable, refusal
from lisac.ir.nodes import Choose, Draw, Model
from lisac.runtime.cycles import Cycle
from lisac.runtime.interpreter import Point, Situation


class LoggedPoint(NamedTuple):
    subject: str
    outcomes: tuple[str, ...]


def has_same_annotations(logged: Sequence[LoggedPoint], model: Model) -> bool:
    """Whether the percepts and actions are the same, with the same ways to end."""
    kinds = {subject.name: subject.kind for subject in model.subjects}

    def annotated(points: Sequence[LoggedPoint | Draw | Choose]) -> set[object]:
        return {
            (point.subject, frozenset(point.outcomes))
            for point in points
            if kinds.get(point.subject) in ("percept", "action")
            or (point.subject not in kinds and point.subject.startswith(("^[", "[")))
        }

    return annotated(logged) == annotated(_points(model))


class Matcher:
    def __init__(
        self, path: Path, logged: Sequence[LoggedPoint], real: Collection[str], model: Model
    ) -> None:
        self._path, self._real, self._model = path, real, model
        self._running: set[str] = set()
        self._departed: set[str] = set()
        unmatched: dict[str, list[int]] = {}
        for position, point in enumerate(logged):
            unmatched.setdefault(point.subject, []).append(position)
        self._matches: dict[str, tuple[int, LoggedPoint]] = {}
        for own in _points(model):
            # Of one subject's points, the first of those that share most outcomes with ours.
            if left := unmatched.get(own.subject):
                best = max(left, key=lambda at: len({*logged[at].outcomes} & {*own.outcomes}))
                if {*logged[best].outcomes} & {*own.outcomes}:
                    left.remove(best)
                    self._matches[own.name] = best, logged[best]

    def resolve(
        self, number: int, outcomes: Sequence[int], point: Point, situation: Situation
    ) -> int:
        """The outcome of our point in the cycle of that number, which logged these `outcomes`."""
        own, possible = point.statement, point.chances(situation)
        position, logged = self._matches.get(own.name, (len(outcomes), None))
        if logged is None or position >= len(outcomes):
            if len(possible) > 1:
                raise self._lost(number, f"it does not say how {own.subject} went")
            return next(iter(possible))
        outcome = _same_outcome(logged, outcomes[position], own)
        if outcome is not None and outcome in possible:
            return outcome
        happened = f"{own.subject} had the outcome `{logged.outcomes[outcomes[position]]}`"
        # An action under way may end at any time, as a real one does. Only its timing departs.
        is_action = self._model.subject[own.subject].kind == "action"
        if outcome is None or own.subject not in (self._running if is_action else self._real):
            raise self._lost(number, f"{happened}, which cannot happen there now")
        if own.subject not in self._real and own.subject not in self._departed:
            self._departed.add(own.subject)
            warn(f"in cycle {number} of {self._path}, {happened}, which has no chance there now")
        return outcome

    def note(self, cycle: Cycle) -> None:
        """Keeps track of the actions under way."""
        for kind, subject, _ in cycle.happenings:
            if kind == "begun":
                self._running.add(subject.name)
            elif kind in ("ended", "cancelled"):
                self._running.discard(subject.name)

    def _lost(self, number: int, reason: str) -> LisaError:
        return refusal(
            f"{self._path} cannot be followed in cycle {number}: {reason}",
            "give the program as it was then; if it is that one, this version of lisac reads it"
            " differently, so use the agent that was compiled then (.ir.json) or record a new log",
        )


def warn(message: str) -> None:
    logging.getLogger("lisac").warning("%s", printable(message))


def _points(model: Model) -> list[Draw | Choose]:
    return [statement for statement in model.cycle if isinstance(statement, Draw | Choose)]


def _same_outcome(logged: LoggedPoint, outcome: int, own: Draw | Choose) -> int | None:
    """Ours of the same name, or else the one that has taken its place under a new name."""
    if logged.outcomes[outcome] in own.outcomes:
        return own.outcomes.index(logged.outcomes[outcome])
    is_in_place = len(own.outcomes) == len(logged.outcomes)
    return outcome if is_in_place and own.outcomes[outcome] not in logged.outcomes else None
