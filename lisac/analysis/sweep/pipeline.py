"""A sweep, top to bottom: compile each point, plan the jobs, do them here or on a cluster."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from lisac.analysis.cluster import WorkersDied, connect
from lisac.analysis.ranges import Setting, varying
from lisac.analysis.sweep.jobs import Job, Planner
from lisac.analysis.sweep.results import Point, Sweep, SweepInterrupted
from lisac.analysis.sweep.solving import Answer, Solver, solve_all
from lisac.diagnostics import LisaError, refusal
from lisac.pipeline import Limits, Pipeline, caveats
from lisac.solve.results import Result, notes_of

_TASKS_A_THREAD = 3
"""More would balance the load better, but each task explores for itself."""


def sweep(base: Pipeline, settings: list[Setting], limits: Limits, scheduler: str | None) -> Sweep:
    if not base.model.properties:
        hint = "add some under PROPERTIES, or ask one with --property"
        raise refusal("the program has no properties to sweep", hint)
    tally = _Tally(settings, limits["progress"] or (lambda _: None))
    try:
        jobs = _plan(base, tally)
        if scheduler:
            found = _on_cluster(jobs, {**limits, "progress": None}, scheduler)
        else:
            found = Solver({**limits, "progress": tally.show}).solve(jobs)
        try:
            for question, answer in found:
                tally.record(question, answer)
        except LisaError as error:  # The cluster has failed, but what it found still counts.
            if not tally.finished:
                raise
            for question in list(tally.waiting):
                tally.record(question, error)
    except KeyboardInterrupt:
        raise SweepInterrupted(tally.sweep(base)) from None
    return tally.sweep(base)


class _Tally:
    """Which points wait for which questions."""

    def __init__(self, settings: list[Setting], progress: Callable[[str], None]) -> None:
        self.settings, self.progress = settings, progress
        self.finished = 0
        self.waiting: dict[int, list[int]] = {}
        self._asked: dict[int, list[int] | LisaError] = {}
        self._missing: Counter[int] = Counter()
        self._answers: dict[int, Answer] = {}

    def expect(self, point: int, questions: list[int] | LisaError) -> None:
        if isinstance(questions, LisaError):
            self.finished += 1
        else:
            self._missing[point] = len(questions)
            for question in questions:
                self.waiting.setdefault(question, []).append(point)
        self._asked[point] = questions

    def record(self, question: int, answer: Answer) -> None:
        self._answers[question] = answer
        for point in self.waiting.pop(question):
            self._missing[point] -= 1
            self.finished += not self._missing[point]
        self.show()

    def show(self, doing: str = "") -> None:
        done = f"{self.finished:,} of {len(self.settings):,} points done"
        self.progress(f"{done}; {doing}" if doing else done)

    def sweep(self, base: Pipeline) -> Sweep:
        points = tuple(self._point(at) for at in sorted(self._asked) if not self._missing[at])
        notes = *caveats(base.model), *notes_of(it for point in points for it in point.results)
        return Sweep(tuple(varying(self.settings)), points, len(self.settings) - len(points), notes)

    def _point(self, position: int) -> Point:
        asked = self._asked[position]
        found = [asked] if isinstance(asked, LisaError) else [self._answers[it] for it in asked]
        return Point(
            self.settings[position],
            tuple(answer for answer in found if isinstance(answer, Result)),
            next((answer for answer in found if isinstance(answer, LisaError)), None),
        )


def _plan(compiled: Pipeline, tally: _Tally) -> list[Job]:
    settings, planner = tally.settings, Planner()
    shaping = [name for name in settings[0] if name not in compiled.model.parameters]
    order = sorted(range(len(settings)), key=lambda at: [settings[at][name] for name in shaping])
    errors = []
    for count, position in enumerate(order, 1):
        tally.progress(f"compiling point {count:,} of {len(order):,}")
        try:
            compiled = compiled.with_constants(settings[position])
        except LisaError as error:
            if not any(diagnostic.span for diagnostic in error.diagnostics):
                raise  # The fault is in what was asked, not in this point.
            errors.append(error)
            tally.expect(position, error)
        else:
            tally.expect(position, planner.add(compiled))
    if len(errors) == len(settings):
        raise errors[0]
    return list(planner.jobs.values())


def _on_cluster(jobs: Sequence[Job], limits: Limits, address: str) -> Iterator[tuple[int, Answer]]:
    with connect(address) as cluster:
        size = math.ceil(len(jobs) / (cluster.threads * _TASKS_A_THREAD))
        tasks = [(limits, jobs[start : start + size]) for start in range(0, len(jobs), size)]
        for position, answers in cluster.each(solve_all, tasks):
            if isinstance(answers, WorkersDied):
                lost = (it for job in tasks[position][1] for it in job.questions.values())
                yield from ((question, answers) for question in lost)
            else:
                yield from answers
