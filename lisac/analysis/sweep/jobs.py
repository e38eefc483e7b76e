"""Turns points into jobs, so that nothing is explored or solved twice."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import NamedTuple

from lisac.ir.formulas import Formula, Next, Property, Query, RewardUntil, Threshold, map_operands
from lisac.ir.nodes import Draw, Earn, Model
from lisac.ir.quantities import Parameter, Quantity, evaluate, leaves
from lisac.passes.slicing import Slicer
from lisac.pipeline import Pipeline
from lisac.solve.spaces import sharing_groups


@dataclass(eq=False)
class Part:
    """A reduced model, which the jobs that differ only in parameters share."""

    model: Model
    shape: int
    """Parts of one model have the same."""
    properties: dict[Property, None] = field(default_factory=dict)
    """All that any job asks of it. A result must not depend on which job explored it."""


@dataclass
class Job:
    compiled: Pipeline
    part: Part | None
    """None if the whole program is checked afresh."""
    questions: dict[Property, int] = field(default_factory=dict)


class _Share(NamedTuple):
    """A slice, and the parameters that its statements read."""

    identity: int
    parameters: list[str]

    def key(self, model: Model) -> Hashable:
        return self.identity, *(model.parameters[name] for name in self.parameters)


class Planner:
    """A *question* is a number that stands for a property and all that its result depends on."""

    def __init__(self) -> None:
        self.jobs: dict[Hashable, Job] = {}
        self._questions: dict[Hashable, int] = {}
        self._identities: dict[Hashable, int] = {}
        self._shape, self._stages = 0, object()
        self._places: list[tuple[Part, _Share, _Share]] = []

    def add(self, compiled: Pipeline) -> list[int]:
        """The question for each property. Add the points of one shape one after another."""
        model = compiled.model
        if model.forecasts:  # They read the probabilities, so those shape the states.
            job = self.jobs[object()] = Job(compiled, None)
            job.questions = {it: self._question(object()) for it in model.properties}
            return list(job.questions.values())
        if model.stages is not self._stages:
            self._divide(model)
        questions = []
        for written, (part, shared, own) in zip(model.properties, self._places, strict=True):
            property = _with_numbers(written, model.parameters)
            key = property, own.key(model)
            if key not in self._questions:
                job = self.jobs.setdefault((part, shared.key(model)), Job(compiled, part))
                job.questions[property] = self._question(key)
                part.properties[property] = None
            questions.append(self._questions[key])
        return questions

    def _question(self, key: Hashable) -> int:
        return self._questions.setdefault(key, len(self._questions))

    def _divide(self, model: Model) -> None:
        self._shape, self._stages = self._shape + 1, model.stages
        slicer = Slicer(model)
        places: dict[Property, tuple[Part, _Share, _Share]] = {}
        for group in sharing_groups(slicer, model.properties):
            part = Part(slicer.reduced(group), self._shape)
            shared = self._share(part.model)
            places |= {it: (part, shared, self._share(slicer.slice([it]))) for it in group}
        self._places = [places[property] for property in model.properties]

    def _share(self, sliced: Model) -> _Share:
        behaviour = sliced.type, sliced.variables, sliced.init, sliced.cycle
        read = (leaf for quantity in _quantities(sliced) for leaf in leaves(quantity))
        return _Share(
            self._identities.setdefault(behaviour, len(self._identities)),
            sorted({leaf.name for leaf in read if isinstance(leaf, Parameter)}),
        )


def bound_of(property: Property) -> Fraction | None:
    """The step bound of a property whose parameters have been filled in, if it has one."""
    match property.formula:
        case Query(measure) if not isinstance(measure, Next | RewardUntil):
            return None if measure.bound is None else evaluate(measure.bound, {})
    return None


def _with_numbers(property: Property, parameters: Mapping[str, Fraction]) -> Property:
    """The same property with numbers for all its bounds and thresholds."""

    def filled(part: Formula) -> Formula:
        part = map_operands(part, filled)
        if not isinstance(part, Query):
            return part
        measure, threshold = part.measure, part.threshold
        if not isinstance(measure, Next | RewardUntil) and measure.bound is not None:
            measure = replace(measure, bound=evaluate(measure.bound, parameters))
        if threshold:
            threshold = Threshold(threshold.relation, evaluate(threshold.value, parameters))
        return Query(measure, part.optimum, threshold)

    return replace(property, formula=filled(property.formula))


def _quantities(model: Model) -> Iterator[Quantity]:
    for statement in (*model.init, *model.cycle):
        if isinstance(statement, Draw):
            yield from (weight for case in statement.cases for weight in case.weights)
        elif isinstance(statement, Earn):
            yield statement.amount
