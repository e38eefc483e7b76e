"""Which experiments answer the properties and the measures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

from lisac.ir.formulas import Holds, Property
from lisac.ir.gauges import UNTIL, Earned, Gauge, Reading, inputs
from lisac.ir.intervals import LARGEST
from lisac.ir.nodes import AGENT, Choose, Draw, Model
from lisac.passes.hidden import hidden_reads_of_choices, hidden_reads_of_forecasts
from lisac.passes.slicing import Slicer
from lisac.sampling.experiment import Experiment, Objective, Setup
from lisac.sampling.questions import Measured, Question
from lisac.sampling.results import DEFAULT_MAX_CYCLES
from lisac.sampling.verdicts import Caveats, judged_question
from lisac.sampling.watches import Watch, watch_for
from lisac.solve.spaces import sharing_groups


@dataclass(frozen=True)
class Design:
    """The model's properties are the ones asked, and those that carry the gauges' readings."""

    model: Model
    seed: int
    max_cycles: int | None = None
    objective: Objective | None = None
    gauges: tuple[Gauge, ...] = ()
    cycles: int | None = None
    """When a measured run ends, at the latest."""
    keeps_values: bool = True
    selects_first: bool = False
    """The model was lowered so."""

    @property
    def asked(self) -> list[Property]:
        carriers = {UNTIL, *(it.property for it in self._inputs() if isinstance(it, Reading))}
        return [property for property in self.model.properties if property.name not in carriers]

    @property
    def policy(self) -> str:
        forecasts = {forecast.subject for forecast in self.model.forecasts}
        points = [s for s in self.model.cycle if isinstance(s, Draw | Choose)]
        parts = []
        if self.objective:
            property, optimum = self.objective
            parts.append(f'plans are chosen to {optimum}imize "{property.name}"')
        elif self.selects_first:
            parts.append("the first applicable plan is chosen")
        elif any(point.owner == AGENT for point in points):
            parts.append("plans are chosen uniformly at random")
        if {s.subject for s in points if isinstance(s, Choose) and s.owner != AGENT} - forecasts:
            parts.append("free percepts are uniformly random in each cycle")
        if forecasts:
            parts.append("forecasts are computed on the model")
        return "; ".join(parts) or "no choice is open"

    @cached_property
    def caveats(self) -> dict[str, Caveats]:
        """For each property and each measure, by name."""
        found = {it.name: self._caveats([it]) for it in self.asked}
        if self.gauges:
            measured = self._caveats(self._measuring().needs())
            found |= {gauge.name: measured for gauge in self.gauges}
        return found

    def experiments(self) -> Iterator[Experiment]:
        asked = self.asked
        watches = {property: watch_for(property, self.model) for property in asked}
        for group in [asked] if asked and self.objective else sharing_groups(self._slicer, asked):
            questions = (judged_question(p, self.model, self.caveats[p.name]) for p in group)
            yield self._experiment([watches[p] for p in group], tuple(enumerate(questions)))
        if self.gauges:
            read = tuple(self._inputs())
            measured = tuple((0, Measured(it, read, self.keeps_values)) for it in self.gauges)
            yield self._experiment([self._measuring()], measured)

    @cached_property
    def _slicer(self) -> Slicer:
        return Slicer(self.model)

    def _caveats(self, needs: Sequence[Property]) -> Caveats:
        if self.model.type == "dtmc":
            return Caveats()
        sliced = self._slicer.slice(needs)
        forecasts = {forecast.subject for forecast in sliced.forecasts}
        choices = [s for s in sliced.cycle if isinstance(s, Choose) and s.subject not in forecasts]
        reads = hidden_reads_of_forecasts(sliced)
        # A uniform choice sees nothing. A steered one sees all that the objective depends on.
        if self.objective and any(choice.owner == AGENT for choice in choices):
            reads = chain(reads, hidden_reads_of_choices(self._slicer.slice(self.objective[:1])))
        return Caveats(bool(choices), str(next(reads, "")))

    def _inputs(self) -> list[Earned | Reading]:
        found = dict.fromkeys(it for gauge in self.gauges for it in inputs(gauge.term))
        return sorted(found, key=lambda it: isinstance(it, Reading))

    def _measuring(self) -> Watch:
        held = {
            property.name: property.formula.condition
            for property in self.model.properties
            if isinstance(property.formula, Holds)
        }
        return Watch(
            held.get(UNTIL, 0),
            bound=self.cycles,
            rewards=tuple(it.reward for it in self._inputs() if isinstance(it, Earned)),
            readings=tuple(held[it.property] for it in self._inputs() if isinstance(it, Reading)),
            is_measured=True,
        )

    def _experiment(
        self, watches: Sequence[Watch], questions: tuple[tuple[int, Question], ...]
    ) -> Experiment:
        needs = [need for watch in watches for need in watch.needs()]
        needs += self.objective[:1] if self.objective else ()
        model = replace(self._slicer.slice(needs), properties=())
        ends = (DEFAULT_MAX_CYCLES if watch.bound is None else watch.bound for watch in watches)
        limit = min(self.max_cycles or max(ends), LARGEST - 1)
        return Experiment(Setup(model, tuple(watches), limit, self.objective), questions, self.seed)
