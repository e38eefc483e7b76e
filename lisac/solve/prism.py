"""The engine that runs PRISM on the emitted files."""

import math
import re
import shutil
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from lisac.diagnostics import Diagnostic, LisaError, refusal
from lisac.ir.expressions import references
from lisac.ir.formulas import (
    Formula,
    Query,
    RewardUntil,
    conditions,
    step_bound,
    walk,
)
from lisac.ir.nodes import Model
from lisac.ir.quantities import ONE, evaluate
from lisac.native import children
from lisac.native.work import Work
from lisac.passes.clock import on_the_clock, with_clock
from lisac.prism.emit import emit
from lisac.prism.primitives import FAULT
from lisac.prism.properties import sturdy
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

_STATES_SO_FAR = re.compile(r"^(?:States:|Computing reachable states\.\.\.)(?: +(\d+))+", re.M)
_OUT_OF_MEMORY = re.compile(r"java\.lang\.OutOfMemoryError|CuddOutOfMemory|Out of memory .* CUDD")


def check_with_prism(
    model: Model, executable: Path | None = None, exact: bool = False, work: Work | None = None
) -> CheckReport:
    """Answer `model.properties` with the PRISM at `executable`, or else the one on the PATH."""
    found = shutil.which(executable.absolute() if executable else "prism")
    if found is None:
        title = f"{executable} is not a program" if executable else "PRISM is not on the PATH"
        hint = "install PRISM (prismmodelchecker.org) and give its bin/prism with --prism"
        raise refusal(title, hint)
    return check_with(partial(_ask, Path(found).absolute(), work or Work()), "PRISM", model, exact)


def _ask(
    executable: Path, work: Work, model: Model, questions: Sequence[Formula], exact: bool
) -> tuple[int, list[Answer]]:
    """One run of PRISM for each engine that is needed, and for each bound that it must count."""
    runs: dict[tuple[int | None, Options], dict[Formula, Formula]] = {}
    for question in questions:
        cycles, put = _without_bound(model, question) if exact else (None, question)
        runs.setdefault((cycles, _engine(model, put, exact)), {})[question] = put
    counts = []
    answers: dict[Formula, Answer] = {}
    for (cycles, options), batch in (runs or {(None, _EXPLICIT): {}}).items():
        counted = model if cycles is None else with_clock(model, cycles)
        states, found = _run(executable, asking(counted, list(batch.values())), options, work)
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
    return cycles, replace(question, measure=on_the_clock(question.measure, cycles))


def _run(executable: Path, model: Model, options: Options, work: Work) -> tuple[int, list[Answer]]:
    emitted = emit(model)
    files = {"model.prism": emitted.model}
    if model.properties:
        files["model.props"] = emitted.properties
    # Told of a limit, Java and CUDD collect their garbage in time. An engine fills only one.
    memory = f"{max(work.memory * 2 // 3 // 2**20, 16)}m"
    limits = ("-javamaxmem", memory, "-cuddmaxmem", memory, "-javastack", "64m")
    command = (str(executable), *files, *options, *limits)
    output = children.run("PRISM", command, files, work, partial(_keep_within_limits, work))
    # PRISM exits with 0 after some errors, so only its output tells.
    sections = re.split(r"^Model checking: .*", output, flags=re.MULTILINE)[1:]
    states = re.search(r"^States: +(\d+)", output, re.MULTILINE)
    if not states or len(sections) != len(model.properties):
        details = _errors(output) or children.last_lines(output)
        raise LisaError(Diagnostic("PRISM failed", details=details))
    return int(states[1]), list(map(_answer, sections))


def _keep_within_limits(work: Work, output: str) -> None:
    """PRISM has no limit on states, but it prints their number as it goes."""
    states = max(map(int, _STATES_SO_FAR.findall(output)), default=0)
    if work.max_states and states > work.max_states:
        raise children.too_large(f"PRISM's model has more than {work.max_states:,} states")
    if _OUT_OF_MEMORY.search(output):
        raise children.out_of_memory("PRISM", work)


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
