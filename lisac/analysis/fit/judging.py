"""Each declared triple, beside its estimates and what speaks against it."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from lisac.analysis.fit import actions, percepts
from lisac.analysis.fit.durations import Durations, cycles, surprise, times
from lisac.analysis.fit.results import Estimate, Fitted, Quantity
from lisac.analysis.fit.watching import DONE, OFF, ON, RUNS, Key, Observations
from lisac.front.program import Action, ActionCase, Feedback, Percept, Program, Triple
from lisac.ir.nodes import Model
from lisac.ir.quantities import ONE, evaluate
from lisac.lower.sensing import off_triple

FALSE_ALARM = 0.01
"""The chance that anything is flagged, if every annotation is true."""

_Declared = tuple[float, int, int]
_NEVER = 0.0, 1, 1
_NO_FEEDBACK = ActionCase(1, (Feedback(DONE, Triple(ONE, 1, 1)),))


class Judge:
    def __init__(
        self,
        program: Program,
        model: Model,
        seen: Observations,
        departures: Mapping[str, Sequence[str]],
        risk: float,
    ) -> None:
        """`departures` are the incidents that no state of the world explains, by subject."""
        self._program, self._model, self._seen = program, model, seen
        self._departures, self._risk = departures, risk
        self._alarm = FALSE_ALARM / max(len(seen.durations), 1)

    def annotations(self, subjects: Collection[str]) -> Iterator[Fitted]:
        for percept in self._program.percepts:
            if percept.belief in subjects:
                yield from self._with_departures(list(self._percept(percept)))
        for action in self._program.actions:
            if action.name in subjects:
                yield from self._with_departures(list(self._action(action)))

    def _percept(self, percept: Percept) -> Iterator[Fitted]:
        for at, case in enumerate(percept.cases):
            for side, triple in ((ON, case.on), (OFF, off_triple(case))):
                key, (chance, shortest, longest) = (percept.belief, at, side), self._numbers(triple)
                declared = _named(chance, shortest, longest)
                declared["mean wait"] = (shortest + longest) / 2 / chance if chance else math.inf
                fitted = self._blank(key, len(percept.cases), side, triple, declared)
                if not (durations := self._seen.durations.get(key)):
                    yield fitted
                    continue
                table = durations.table([side])
                hazard = percepts.hazard(chance, shortest, longest, table.last)
                reason = surprise(table.events[0], table.at_risk, hazard, self._alarm)
                if chance == 1:
                    reason = reason or _overdue(durations, longest)
                found = percepts.estimates(table, (shortest, longest), self._risk)
                yield _judged(fitted, durations, found, reason)

    def _action(self, action: Action) -> Iterator[Fitted]:
        for at, case in enumerate(action.cases or [_NO_FEEDBACK]):
            key = action.name, at, RUNS
            durations = self._seen.durations.get(key) or Durations()
            triples = case.mixtures()
            names = list(dict.fromkeys([*triples, *(name for name, _ in durations.ended)]))
            mixtures = [[*map(self._numbers, triples.get(name, ()))] or [_NEVER] for name in names]
            blank = partial(self._blank, key, len(action.cases))
            parts = [
                blank(name, triples[name][0] if name in triples else None, _named(*_whole(mixture)))
                for name, mixture in zip(names, mixtures, strict=True)
            ]
            yield from self._feedbacks(parts, mixtures, durations) if durations else parts

    def _feedbacks(
        self, parts: Sequence[Fitted], mixtures: Sequence[Sequence[_Declared]], durations: Durations
    ) -> Iterator[Fitted]:
        table = durations.table([part.part for part in parts])
        alarm = self._alarm / len(parts) / 2
        mixed = [at for at, mixture in enumerate(mixtures) if len({it[1:] for it in mixture}) > 1]
        feedbacks, cautious = (actions.Feedbacks(table, r, mixed) for r in (self._risk, alarm))
        declared = list(map(_whole, mixtures))
        slowest = max(longest for *_, longest in declared)
        hazards = iter(actions.hazards([*chain(*mixtures)], table.last))
        for at, mixture in enumerate(mixtures):
            hazard = np.sum([next(hazards) for _ in mixture], axis=0)
            reason = surprise(table.events[at], table.at_risk, hazard, alarm)
            share = cautious.estimates(at).get("probability")
            if share and not share.low <= declared[at][0] <= share.high:
                reason = reason or "it comes in another share of the executions"
            if declared[at][2] == slowest:
                reason = reason or _overdue(durations, slowest)
            yield _judged(parts[at], durations, feedbacks.estimates(at), reason)

    def _blank(
        self,
        key: Key,
        cases: int,
        part: str,
        triple: Triple | None,
        declared: dict[Quantity, float],
    ) -> Fitted:
        subject, at, _ = key
        owner = self._model.subject[subject]
        line = triple.span.line if triple and triple.span else owner.line
        case = at + 1 if cases > 1 else None
        fitted = Fitted(subject, case, part, owner.file, line, "not observed", 0, 0, declared, {})
        if key not in self._seen.obscured:
            return fitted
        reason = "when it applies depends on the world, which a real run does not show"
        return replace(fitted, status="not identifiable", reasons=(reason,))

    def _with_departures(self, parts: list[Fitted]) -> list[Fitted]:
        """What no state of the world explains speaks against a subject, whatever its case."""
        messages = self._departures.get(parts[0].subject)
        if not messages or any(part.status == "contradicted" for part in parts):
            return parts
        reason = f"whichever case applied, it departed {times(len(messages))}: {messages[0]}"
        suspects = [part for part in parts if part.status == "not identifiable"] or parts
        flagged = replace(suspects[0], status="contradicted", reasons=(reason,))
        return [flagged if part is suspects[0] else part for part in parts]

    def _numbers(self, triple: Triple) -> _Declared:
        chance = float(evaluate(triple.probability, self._model.parameters))
        return chance, triple.shortest, triple.longest


def _whole(mixture: Sequence[_Declared]) -> _Declared:
    """A feedback's probability, and its shortest and longest delay, over all of its triples."""
    chances, shortest, longest = zip(*mixture, strict=True)
    return min(math.fsum(chances), 1), min(shortest), max(longest)


def _named(chance: float, shortest: int, longest: int) -> dict[Quantity, float]:
    delays: dict[Quantity, float] = {"shortest": shortest, "longest": longest}
    return {"probability": chance, **(delays if chance else {})}


def _overdue(durations: Durations, longest: int) -> str | None:
    """Only those whose end was never seen: a late end speaks against its own triple."""
    count = sum(count for lasted, count in durations.cut.items() if lasted >= longest)
    return f"nothing had come after {cycles(longest)}, {times(count)}" if count else None


def _judged(
    fitted: Fitted, durations: Durations, estimates: dict[Quantity, Estimate], reason: str | None
) -> Fitted:
    return replace(
        fitted,
        status="contradicted" if reason else "consistent",
        observed=sum(n for (ending, _), n in durations.ended.items() if ending == fitted.part),
        cut_short=durations.cut.total(),
        estimates=estimates,
        reasons=(reason,) if reason else (),
    )
