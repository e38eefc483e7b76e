"""Explores the model once, and gives each trap that it shows a probability and a witness."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, cached_property
from pathlib import PurePath
from typing import TypeAlias

import numpy as np

from lisac.analysis.explain.paths import Likeliest, Teller, path_from
from lisac.analysis.explain.results import Run
from lisac.analysis.explain.story import with_sights
from lisac.analysis.lint import model_events as events
from lisac.analysis.lint import model_plans as plans
from lisac.analysis.lint import model_teams as teams
from lisac.analysis.lint import model_values as values
from lisac.analysis.lint.evidence import Evidence, gather
from lisac.analysis.lint.facts import Facts, Trap
from lisac.analysis.lint.model_properties import vacuous_properties
from lisac.analysis.lint.results import Finding, LintReport
from lisac.analysis.lint.source import reported, source_traps
from lisac.analysis.lint.watch import Explored, Suspicion, Watch
from lisac.front.program import Program
from lisac.ir.nodes import Model
from lisac.lower import Select
from lisac.native.graph import CHANCE
from lisac.native.work import Work
from lisac.passes.hidden import HiddenRead, hidden_reads_of_forecasts
from lisac.passes.liveness import names_in
from lisac.solve.observations import is_known_to_its_holder
from lisac.solve.reach import Mask
from lisac.solve.results import Result, Value
from lisac.solve.unbounded import Reaching
from lisac.solve.values import UnsolvedError, precisely

DEFAULT_MEMORY = 2**30
"""Lint is run often, so by default it gives up where `check` would go on."""

_Case: TypeAlias = tuple[Suspicion, Explored | None]

_CHECKS = (  # Causes come before what they cause.
    plans.stale_feedback,
    events.endless_waiting,
    events.lost_events,
    plans.shared_actions,
    values.clamped_counters,
    values.contested_notes,
    values.overcounting,
    values.oscillating_forecasts,
    teams.failed_preconditions,
    teams.full_channels,
    teams.open_commitments,
    teams.never_seen,
    plans.never_reached,
    vacuous_properties,
)


def lint(program: Program, model: Model, select: Select | None, work: Work) -> LintReport:
    facts, model = Facts(program), with_sights(program, model, select)
    traps, watch = source_traps(facts), Watch(facts, model)
    suspicions = [each for trap in traps for each in values.evidence(watch, trap)]
    suspicions += [each for check in _CHECKS for each in check(watch)]
    if not (work.max_states or work.max_memory):
        work = replace(work, max_memory=min(DEFAULT_MEMORY, work.memory))
    evidence = gather(watch, suspicions, work)
    cases = list(zip(suspicions, evidence.explored, strict=True))
    proofs, judge = dict(_proved(traps, cases)), cache(lambda seen: _Judge(model, seen, work))
    sights = {trap: it for trap, proof in proofs.items() if (it := _forecast_sight(watch, *proof))}
    unproved = [trap for trap in sights if proofs[trap][0].never]
    proofs = {trap: proof for trap, proof in proofs.items() if trap not in unproved}
    findings = (
        judge(proofs[trap][1]).finding(trap, proofs[trap][0]) if trap in proofs else Finding(trap)
        for trap in reported([*proofs, *traps])
    )
    notes = *_notes(evidence, cases), *_sight_notes(sights, unproved)
    return LintReport(tuple(findings), evidence.states, not evidence.obstacle, notes)


def _proved(
    traps: list[Trap], cases: list[_Case]
) -> Iterator[tuple[Trap, tuple[Suspicion, Explored]]]:
    """The first for each code and subject. One that the source shows too keeps its words there."""
    sources = {(trap.code, trap.about): trap for trap in reversed(traps)}
    found: set[tuple[str, str]] = set()
    for suspicion, seen in cases:
        trap = suspicion.trap
        key = trap.code, trap.about
        is_evidence = trap in traps
        if key in found and not is_evidence:
            continue
        if any(cause in found or cause in sources for cause in suspicion.unless):
            continue
        if seen and suspicion.is_proved_by(seen):
            found.add(key)
            yield trap if is_evidence else sources.get(key, trap), (suspicion, seen)


def _notes(evidence: Evidence, cases: list[_Case]) -> Iterator[str]:
    if not evidence.obstacle:
        return
    scope = "a part of the model was explored" if evidence.states else "the source was linted"
    advice = "for all of it, lint a smaller setting with --const, or raise --max-memory"
    yield f"only {scope}, because {evidence.obstacle}: {advice}"
    unsettled = (
        suspicion.trap
        for suspicion, seen in cases
        if seen and not seen.is_whole and suspicion.never and not suspicion.is_refuted_by(seen)
    )
    if places := _places(unsettled):
        yield f"not reached in that part, though they may be in the rest: {places}"


def _forecast_sight(watch: Watch, suspicion: Suspicion, seen: Explored) -> HiddenRead | None:
    """A forecast that sees hidden state, and so can take the model where a real agent is not."""
    if not watch.model.forecasts:
        return None
    for read in hidden_reads_of_forecasts(watch.slicer.slice((), names_in(suspicion.reads))):
        if not (seen.is_whole and is_known_to_its_holder(seen.space, read.subject)):
            return read
    return None


def _sight_notes(sights: dict[Trap, HiddenRead], unproved: list[Trap]) -> Iterator[str]:
    for read in dict.fromkeys(sights.values()):
        yield f"the findings are the model's, where {read}"
    if places := _places(unproved):
        yield f"not reached in the model, though they may be by a real agent: {places}"


def _places(traps: Iterable[Trap]) -> str:
    spans = (trap.span for trap in reported(traps) if trap.span)
    return ", ".join(f"{PurePath(span.source.name).name}:{span.line}" for span in spans)


@dataclass
class _Judge:
    model: Model
    seen: Explored
    work: Work

    def finding(self, trap: Trap, proof: Suspicion) -> Finding:
        states = proof.states(self.seen)
        assert states is not None
        if not self.seen.is_whole:
            return Finding(trap, None, self._witness(states))
        never = Result(trap.code, Value.exactly(Fraction(0)))
        chance = never if proof.never else self._probability(trap.code, states)
        return Finding(trap, chance, self._witness(states))

    def _probability(self, name: str, states: Mask) -> Result | None:
        space = self.seen.space
        question = np.ones_like(states), states, space.initial
        reaching = Reaching(space.graph, space.exact_weights, *question, self.work)

        def value(maximise: bool) -> Value:
            return precisely(reaching.probability(maximise), space.initial).at_start(space)

        try:
            if (space.graph.kinds(np.arange(space.graph.nodes)) == CHANCE).all():
                return Result(name, value(True))
            least, most = self.work.each(value, (False, True))
        except UnsolvedError:
            return None
        return Result(name, min=least, max=most)

    def _witness(self, states: Mask) -> Run | None:
        found = self._paths.steps_to(states) if states.any() else None
        return self._teller.run(path_from(self.seen.space, *found)) if found else None

    @cached_property
    def _paths(self) -> Likeliest:
        space = self.seen.space
        return Likeliest.of(space.graph, space.initial, space.initial_weights)

    @cached_property
    def _teller(self) -> Teller:
        return Teller(self.model, self.seen.space)
