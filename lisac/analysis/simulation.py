"""From what is asked of a simulation to its report."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NoReturn

from lisac.analysis.cluster import Cluster, connect
from lisac.diagnostics import refusal
from lisac.ir.formulas import Query
from lisac.ir.intervals import LARGEST
from lisac.ir.nodes import AGENT, Choose, Constant
from lisac.native.work import CORES
from lisac.pipeline import Pipeline, Progress
from lisac.runtime.cycles import Narrator
from lisac.runtime.interpreter import Interpreter
from lisac.runtime.witness import Follower
from lisac.sampling.design import Design
from lisac.sampling.engine import MOST_RUNS, Effort, FaultyRun, simulate
from lisac.sampling.experiment import Experiment, Objective, Spread
from lisac.sampling.results import DEFAULT_CONFIDENCE, DEFAULT_RUNS, SimulationReport
from lisac.sampling.streams import outcome
from lisac.sampling.tallies import Tallies


@dataclass(frozen=True)
class Request:
    """The options of `Compilation.simulate`. Each is that of the command of the same name."""

    runs: int | None = None
    seed: int | None = None
    precision: float | None = None
    confidence: float = DEFAULT_CONFIDENCE
    max_cycles: int | None = None
    measures: str | Sequence[str] = ()
    cycles: int | None = None
    until: str | None = None
    values: bool = True
    """Keep each run's measures."""
    maximize: str | None = None
    minimize: str | None = None
    threads: int | None = None
    scheduler: str | None = None
    spread: Spread | None = None
    """Tallies the chunks elsewhere, on `threads` workers."""

    def __post_init__(self) -> None:
        for name, least, most in (
            ("runs", 1, MOST_RUNS),
            ("max_cycles", 1, LARGEST - 1),
            ("cycles", 0, LARGEST - 1),
            ("threads", 1, 4096),
        ):
            if (value := getattr(self, name)) is not None and not least <= value <= most:
                option = name.replace("_", "-")
                raise refusal(f"--{option} is {value}", f"give a number from {least} to {most:,}")
        if not 0.5 <= self.confidence < 1:
            hint = "give a number from 0.5 up to 1, such as 0.99"
            raise refusal(f"--confidence is {self.confidence:g}", hint)
        if self.precision is not None and not self.precision > 0:
            raise refusal(f"--precision is {self.precision:g}", "give a half-width, such as 0.001")
        for first, second in (("runs", "precision"), ("maximize", "minimize")):
            if getattr(self, first) is not None and getattr(self, second) is not None:
                raise refusal(f"--{first} and --{second} are both given", "keep one of them")
        has_end = self.cycles is not None or self.until is not None
        if self.measures and not has_end:
            raise refusal("a measure is taken when a run ends", "say when: --cycles or --until")
        if has_end and not self.measures:
            hint = "add --measure; to cut off the runs of a property, use --max-cycles"
            raise refusal("--cycles and --until end the runs of a measure", hint)

    def some_seed(self) -> int:
        return secrets.randbelow(10**9) if self.seed is None else self.seed


def run_simulation(
    compilation: Pipeline,
    properties: str | Sequence[str] | None,
    request: Request,
    progress: Progress | None,
) -> SimulationReport:
    if request.scheduler:
        with connect(request.scheduler) as cluster:
            spread = partial(_tally_on, cluster)
            request = replace(request, scheduler=None, spread=spread, threads=cluster.threads)
            return run_simulation(compilation, properties, request, progress)
    asked, objective = _asking(compilation, listed(properties), request)
    design = Design(
        asked.model,
        request.some_seed(),
        request.max_cycles,
        objective,
        asked.origin.program.gauges if asked.origin else (),
        request.cycles,
        request.values,
        bool(asked.origin and asked.origin.select == "first"),
    )
    runs, workers = request.runs or DEFAULT_RUNS, request.threads or CORES
    effort = Effort(runs, request.precision, request.confidence, workers, request.spread)
    with asked.exploring(progress=progress) as work:
        try:
            return simulate(design, effort, work)
        except FaultyRun as faulty:
            _retrace_fault(asked, design.seed, *faulty.args)


def _tally_on(cluster: Cluster, experiment: Experiment, chunks: Sequence[range]) -> list[Tallies]:
    return cluster.map(experiment.tally, chunks)


def listed(texts: str | Sequence[str] | None) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts or ())


def _asking(
    compilation: Pipeline, properties: list[str], request: Request
) -> tuple[Pipeline, Objective | None]:
    if not request.measures:
        asked = compilation.asking(properties)
    elif not compilation.origin:
        raise refusal("a compiled agent cannot be measured", "give its .lisa source")
    else:
        from lisac.front.gauges import Measuring

        measuring = Measuring(tuple(listed(request.measures)), request.until)
        origin = replace(compilation.origin, properties=properties, measuring=measuring)
        asked = replace(compilation, model=origin.lower(), origin=origin)
    if (name := request.maximize or request.minimize) is None:
        return asked, None
    wanted = compilation.asking(name).model
    property, *others = wanted.properties
    if others or not isinstance(property.formula, Query):
        raise refusal(f'"{name}" is not one number to choose plans by', "name one P or R query")
    if not any(isinstance(s, Choose) and s.owner == AGENT for s in wanted.cycle):
        return asked, None
    # Each model keeps as parameters only the constants that it reads.
    values = wanted.parameters | asked.model.parameters
    model = replace(asked.model, constants=tuple(Constant(*each) for each in values.items()))
    return replace(asked, model=model), (property, "max" if request.maximize else "min")


def _retrace_fault(compilation: Pipeline, seed: int, run: int) -> NoReturn:
    """The interpreter takes the run's own outcomes, and raises the error with its witness."""
    follower = Follower(Narrator(Interpreter(compilation.model)), compilation.source)
    while True:
        follower.follow(
            lambda point, situation: outcome(
                seed, run, follower.number, point.statement.name, point.chances(situation)
            )
        )
