"""Does jobs, keeping explored states for the next one."""

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

from lisac.analysis.sweep.jobs import Job, Part, bound_of
from lisac.analysis.sweep.series import SeriesChecker, families
from lisac.diagnostics import LisaError
from lisac.ir.chances import rows
from lisac.ir.formulas import Property
from lisac.ir.nodes import Draw, Model
from lisac.native.explore import TooLargeError
from lisac.native.space import StateSpace
from lisac.native.work import Work
from lisac.passes.slicing import Slicer
from lisac.pipeline import Limits
from lisac.solve.checker import Checker
from lisac.solve.engine import answers
from lisac.solve.results import Result
from lisac.solve.spaces import state_space

Answer: TypeAlias = Result | LisaError


class Solver:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._shape = 0
        self._slicer: Slicer
        self._spaces: dict[Hashable, StateSpace | TooLargeError] = {}

    def solve(self, jobs: Iterable[Job]) -> Iterator[tuple[int, Answer]]:
        """Each question with its answer, as soon as that is known."""
        for job in jobs:
            waiting = dict(job.questions)
            try:
                for property, answer in self._answers(job):
                    yield waiting.pop(property), answer
            except LisaError as error:
                yield from ((question, _bare(error)) for question in waiting.values())

    def _answers(self, job: Job) -> Iterator[tuple[Property, Answer]]:
        if job.part is None:
            report = job.compiled.check(**self._limits)
            yield from zip(job.questions, report.results, strict=True)
            return
        if job.part.shape != self._shape:
            self._shape, self._spaces = job.part.shape, {}
            self._slicer = Slicer(job.compiled.model)
        with job.compiled.exploring(**self._limits) as work:
            yield from self._within(job, job.part, tuple(job.part.properties), work)

    def _within(
        self, job: Job, part: Part, reach: tuple[Property, ...], work: Work
    ) -> Iterator[tuple[Property, Answer]]:
        """The job's answers to the properties in `reach`, from the states that those need."""
        if not (asked := [property for property in reach if property in job.questions]):
            return
        model = replace(part.model, constants=job.compiled.model.constants, properties=reach)
        space = self._space(part, model, work)
        if isinstance(space, StateSpace):
            yield from _solved(space, self._slicer.with_constants(model.constants), asked, work)
        elif halves := _halves(reach):  # A short deadline may fit where a long one does not.
            for half in halves:
                yield from self._within(job, part, half, work)
        else:
            yield from ((property, space) for property in asked)

    def _space(self, part: Part, model: Model, work: Work) -> StateSpace | TooLargeError:
        key = part, model.properties, _possible_outcomes(model)
        known = self._spaces.get(key)
        if isinstance(known, StateSpace):
            known = known.with_parameters(model)
        if known is None:
            try:
                known = self._spaces[key] = work.in_background(state_space, model, work)
            except TooLargeError as error:
                known = self._spaces[key] = TooLargeError(*error.diagnostics)
        return known


def solve_all(task: tuple[Limits, Sequence[Job]]) -> list[tuple[int, Answer]]:
    """What a worker of a cluster does."""
    limits, jobs = task
    return list(Solver(limits).solve(jobs))


def _solved(
    space: StateSpace, slicer: Slicer, properties: Sequence[Property], work: Work
) -> Iterator[tuple[Property, Answer]]:
    def solved(
        some: Sequence[Property], checker: Checker | None = None
    ) -> Iterator[tuple[Property, Answer]]:
        asking = replace(space, model=replace(space.model, properties=tuple(some)))
        try:
            results = work.in_background(answers, asking, slicer, work, False, checker)
            yield from zip(some, results, strict=True)
        except LisaError as error:
            for property in some:
                yield from solved([property]) if len(some) > 1 else [(property, _bare(error))]

    found = list(families(properties))
    if single := [family[0] for family in found if len(family) == 1]:
        yield from solved(single)
    for family in found:
        if len(family) > 1:
            checker = SeriesChecker(space, work, family[-1])
            for property in family:
                yield from solved([property], checker)


def _halves(properties: Sequence[Property]) -> list[tuple[Property, ...]]:
    """Those with the shorter bounds and those with the longer, unless all have the same."""
    bounds = {it: math.inf if (bound := bound_of(it)) is None else bound for it in properties}
    distinct = sorted(set(bounds.values()))
    middle = distinct[len(distinct) // 2]
    shorter = tuple(it for it in properties if bounds[it] < middle)
    return [shorter, tuple(it for it in properties if bounds[it] >= middle)] if shorter else []


def _possible_outcomes(model: Model) -> tuple[bool, ...]:
    draws = (each for each in (*model.init, *model.cycle) if isinstance(each, Draw))
    return tuple(bool(w) for draw in draws for row in rows(draw, model.parameters) for w in row)


def _bare(error: LisaError) -> LisaError:
    """Without its traceback, which would keep a model's arrays alive."""
    return LisaError(*error.diagnostics)
