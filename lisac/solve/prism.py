"""The engine that runs PRISM on the emitted files."""

import math
import re
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from lisac.diagnostics import Diagnostic, LisaError, refusal
from lisac.ir.expressions import Ref, equals, op, references
from lisac.ir.formulas import (
    Always,
    Connective,
    Formula,
    Holds,
    Next,
    Query,
    RewardUntil,
    RewardWithin,
    Until,
    conditions,
    walk,
)
from lisac.ir.nodes import Assign, Model, Stage, Variable
from lisac.ir.quantities import ONE, evaluate
from lisac.prism.emit import emit
from lisac.prism.primitives import FAULT
from lisac.prism.properties import step_bound, sturdy
from lisac.solve.peers import (
    MOST_ITERATIONS,
    TOLERANCE,
    Answer,
    Failure,
    asking,
    check_with,
    is_qualitative,
    read_fraction,
)
from lisac.solve.results import CheckReport

Options = tuple[str, ...]

_SOUND = ("-intervaliter", "-epsilon", str(float(TOLERANCE)), "-maxiters", str(MOST_ITERATIONS))
# Only the explicit engine minds loops without reward in `Rmin`, and only the symbolic ones settle a
# test against 1 on the graph. By default those take a probability below 1e-15 for 0.
_EXPLICIT = ("-explicit", *_SOUND)
_SYMBOLIC = ("-sparse", "-cuddepsilon", "1e-300", *_SOUND)
_EXACT = ("-exact",)

_ELAPSED = "cycles elapsed"


def check_with_prism(
    model: Model, executable: Path | None = None, exact: bool = False
) -> CheckReport:
    """Answer `model.properties` with the PRISM at `executable`, or else the one on the PATH."""
    found = shutil.which(executable.absolute() if executable else "prism")
    if found is None:
        title = f"{executable} is not a program" if executable else "PRISM is not on the PATH"
        hint = "install PRISM (prismmodelchecker.org) and give its bin/prism with --prism"
        raise refusal(title, hint)
    return check_with(partial(_ask, Path(found).absolute()), "PRISM", model, exact)


def _ask(
    executable: Path, model: Model, questions: Sequence[Formula], exact: bool
) -> tuple[int, list[Answer]]:
    """One run of PRISM for each engine that is needed, and for each bound that it must count."""
    runs: dict[tuple[int | None, Options], dict[Formula, Formula]] = {}
    for question in questions:
        cycles, put = _without_bound(model, question) if exact else (None, question)
        runs.setdefault((cycles, _engine(model, put, exact)), {})[question] = put
    counts = []
    answers: dict[Formula, Answer] = {}
    for (cycles, options), batch in (runs or {(None, _EXPLICIT): {}}).items():
        counted = model if cycles is None else _counting(model, cycles)
        states, found = _run(executable, asking(counted, list(batch.values())), options)
        counts.append(states)
        answers |= zip(batch, found, strict=True)
    return min(counts), [answers[question] for question in questions]


def _engine(model: Model, question: Formula, exact: bool) -> Options:
    queries = [part for part in walk(question) if isinstance(part, Query)]
    on_graph = [q for q in queries if is_qualitative(q) and step_bound(q.measure) is None]
    if any(FAULT in references(condition) for condition in conditions(question)):
        return _EXPLICIT  # Computed indices can stall a symbolic engine.
    if queries and len(on_graph) == len(queries):
        return _SYMBOLIC
    if exact:
        return _EXACT
    if not any((test := sturdy(query).threshold) and test.value == ONE for query in on_graph):
        return _EXPLICIT
    has_least_reward = any(
        isinstance(query.measure, RewardUntil) and query.optima == ("min",) for query in queries
    )
    return _EXACT if has_least_reward and model.type == "mdp" else _SYMBOLIC


def _without_bound(model: Model, question: Formula) -> tuple[int | None, Formula]:
    """PRISM's exact engine takes no step bound: the bound, and the question over a counter."""
    if not isinstance(question, Query) or (bound := step_bound(question.measure)) is None:
        return None, question
    cycles = int(evaluate(bound, model.parameters))
    early, due = Holds(op("<", Ref(_ELAPSED), cycles)), Holds(equals(Ref(_ELAPSED), cycles))
    measure = question.measure
    match measure:
        case Next(goal):
            measure = Until(early, Connective("and", (due, goal)))
        case Until(hold, goal):
            measure = Until(Connective("and", (early, hold)), goal)
        case Always(hold):
            measure = Until(hold, Connective("and", (due, hold)))
        case RewardWithin(reward):
            measure = RewardUntil(reward, due)
    return cycles, replace(question, measure=measure)


def _counting(model: Model, cycles: int) -> Model:
    count = Assign(_ELAPSED, op("min", op("+", Ref(_ELAPSED), 1), cycles))
    return replace(
        model,
        variables=(*model.variables, Variable(_ELAPSED, 0, cycles, _ELAPSED)),
        init=(*model.init, Assign(_ELAPSED, 0)),
        stages=(*model.stages, Stage("count", (count,))),
    )


def _run(executable: Path, model: Model, options: Options) -> tuple[int, list[Answer]]:
    emitted = emit(model)
    memory = f"{max(psutil.virtual_memory().available // 2**20 // 3, 512)}m"
    limits = ("-javamaxmem", memory, "-cuddmaxmem", memory, "-javastack", "64m")
    with TemporaryDirectory(prefix="lisac-") as folder:
        Path(folder, "model.prism").write_text(emitted.model, "utf-8")
        Path(folder, "model.props").write_text(emitted.properties, "utf-8")
        files = ("model.prism", "model.props") if model.properties else ("model.prism",)
        try:
            run = subprocess.run(
                [executable, *files, *options, *limits],
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
                check=False,
            )
        except OSError as error:
            raise refusal(f"cannot run {executable}: {error.strerror}") from error
    # PRISM exits with 0 after some errors, so only its output tells.
    sections = re.split(r"^Model checking: .*", run.stdout, flags=re.MULTILINE)[1:]
    states = re.search(r"^States: +(\d+)", run.stdout, re.MULTILINE)
    if run.returncode or not states or len(sections) != len(model.properties):
        last_words = tuple(line for line in run.stdout.splitlines() if line.strip("- "))[-6:]
        raise LisaError(Diagnostic("PRISM failed", details=_errors(run.stdout) or last_words))
    return int(states[1]), list(map(_answer, sections))


def _answer(section: str) -> Answer:
    found = re.search(r"^Result: (\S+)( \(exact\))?", section, re.MULTILINE)
    if found is None or found[1] == "NaN":
        return Failure(" ".join(_errors(section)) or "it gave no result")
    if found[1] in ("true", "false"):
        return found[1] == "true"
    if found[1] in ("Inf", "Infinity"):
        return math.inf
    return read_fraction(found[1]) if found[2] else float(found[1])


def _errors(output: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(re.findall(r"^Error: (.{1,400})", output, re.MULTILINE)))
