"""A fit, top to bottom: replay the logs, then estimate and judge each triple."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lisac.analysis.fit.judging import Judge
from lisac.analysis.fit.results import FitReport
from lisac.analysis.fit.watching import Key, Observations, guards, watch
from lisac.diagnostics import LisaError, refusal
from lisac.front.program import Program
from lisac.ir.expressions import Expr, references
from lisac.ir.nodes import Model
from lisac.runtime.cycles import Cycle
from lisac.runtime.log import Log, fingerprint

_SKILL_FAULTS = "failed", "undeclared", "unresponsive"
_DEPARTURES = "early", "late", "impossible"


class Writer(NamedTuple):
    """The program that wrote the logs, which need not be the one that is judged."""

    model_of: Callable[[Log], Model]
    """Its model under a log's constants and selection."""
    digest: str | None


def fit(
    program: Program,
    model: Model,
    paths: Sequence[str | Path],
    writer: Writer,
    simulated: bool,
    confidence: float,
    progress: Callable[[str], None] | None,
) -> FitReport:
    if not 0.5 <= confidence <= 0.999999:
        raise refusal(f"the confidence cannot be {confidence:g}", "write 95% as 0.95")
    logs = [Log(path) for path in {Path(path).resolve(): path for path in paths}.values()]
    annotated, own, seen = guards(program), fingerprint(model), Observations()
    counted: set[str] = set()
    departures: dict[str, list[str]] = defaultdict(list)
    faults: Counter[str] = Counter()

    def noting(log: Log, ran: Model) -> Iterator[Cycle]:
        for cycle in log.replay(ran, text=writer.digest):
            if progress and cycle.number % 4096 == 0:
                progress(f"reading {log.path}: cycle {cycle.number:,}")
            for incident in cycle.incidents:
                faults[incident.subject] += incident.kind in _SKILL_FAULTS
                if incident.kind in _DEPARTURES and log.program == own:
                    departures[incident.subject].append(incident.message)
            yield cycle

    lengths, models = {}, {own: model}
    for log in logs:
        if wanted := {key: it for key, it in annotated.items() if simulated or key[0] in log.real}:
            ran = models[log.program] = models.get(log.program) or _model_of(log, writer)
            _require_shared(wanted, ran, log)
            lengths[log] = watch(noting(log, ran), ran, wanted, seen)
            counted.update(subject for subject, _, _ in wanted)
    if not counted:
        raise _nothing_real(logs, bool(annotated))
    judge = Judge(program, model, seen, departures, 1 - confidence)
    notes = [
        *(f"{log.path} is left out: nothing in it was real" for log in logs if log not in lengths),
        *(
            f"{log.path} was cut short, so its last cycles may be missing"
            for log in logs
            if log.cut_short
        ),
        *_notes({key[0]: None for key in annotated}, counted, faults),
        *_other_constants(lengths, program),
    ]
    annotations = tuple(judge.annotations(counted))
    return FitReport(annotations, len(lengths), sum(lengths.values()), confidence, tuple(notes))


def _model_of(log: Log, writer: Writer) -> Model:
    with suppress(LisaError):  # As when the log sets a constant that the program no longer has.
        if log.can_be_of(model := writer.model_of(log), writer.digest):
            return model
    raise refusal(
        f"{log.path} is the log of a different program",
        "if you have changed the program since, give it as it was then with --ran",
    )


def _require_shared(guards: Mapping[Key, Expr], ran: Model, log: Log) -> None:
    for (subject, _, _), guard in guards.items():
        for name in (subject, *references(guard)):
            if name not in ran.subject and name not in ran.variable:
                title = f"the program that wrote {log.path} had no {name}"
                raise refusal(title, "fit only annotations over what the logged program had")


def _nothing_real(logs: Sequence[Log], has_annotations: bool) -> LisaError:
    if not has_annotations:
        return refusal("the program has no action or annotated percept", "there is nothing to fit")
    where = logs[0].path if len(logs) == 1 else "these logs"
    return refusal(
        f"no action or annotated percept was real in {where}: they were drawn from the annotations",
        "record a run with `lisac run --skills FILE --log LOG`, or add --simulated to count them",
    )


def _notes(subjects: Iterable[str], counted: set[str], faults: Counter[str]) -> Iterator[str]:
    if others := [subject for subject in subjects if subject not in counted]:
        yield f"simulated in every log, and so not fitted: {', '.join(others)}"
    for subject, count in faults.items():
        if count and subject in counted:
            yield f"the skill for {subject} misbehaved ({count:,}): what the agent believed counts"


def _other_constants(logs: Iterable[Log], program: Program) -> Iterator[str]:
    values = {name: str(value) for name, value in program.values}
    for log in logs:
        if other := [f"{n}={v}" for n, v in log.constants.items() if values.get(n, v) != v]:
            yield f"{log.path} ran with {', '.join(other)}; give --const to judge by those values"
            return
