"""The derivative of the result by every probability in the program's annotations.

Each probability gets a constant of value 0 added to it, so that the lowering's own formulas say how
the weights of the draws depend on it. The flows say how the result depends on those weights.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TypeAlias

import numpy as np

from lisac.analysis.explain.flows import Play
from lisac.analysis.explain.paths import item_of
from lisac.analysis.explain.question import Question
from lisac.analysis.explain.results import Effect
from lisac.analysis.explain.settings import channel_names, family
from lisac.diagnostics import Span
from lisac.front.program import Action, ActionCase, Belief, Percept, Program, Triple
from lisac.front.teams.program import Link, Teamwork
from lisac.ir.formulas import RewardUntil, RewardWithin
from lisac.ir.nodes import Constant, Draw, Earn
from lisac.ir.quantities import ONE, ZERO, Arithmetic, Clock, Parameter, Quantity, calculate
from lisac.lower.subjects import file_of
from lisac.native.graph import CHANCE
from lisac.native.kernels import Floats
from lisac.native.space import initial_draws

Slopes: TypeAlias = Mapping[str, float]
"""A derivative by each of some constants."""

_NOISE = 1e-11
"""Of the terms that make up a derivative: a sum that is smaller than this is 0."""


@dataclass(frozen=True)
class _Annotation:
    names: list[str]
    """One for each member of its family."""
    span: Span
    value: Fraction
    direction: dict[str, float]
    """How fast each added constant moves when this probability does."""


class Annotations:
    def __init__(self, program: Program) -> None:
        self._known: dict[str, tuple[Fraction, Slopes]] = {}
        for constant in program.constants:
            value, slopes = self._differentiate(constant.definition)
            self._known[constant.name] = value, {**slopes, constant.name: 1.0}
        self._spans = {m.name: m.span for m in program.mentions if m.role == "declares"}
        self._own = [constant.name for constant in program.constants]
        self._annotations: dict[tuple[Span, Fraction], _Annotation] = {}
        self._at_an_end: set[str] = set()
        """The constants in a probability of 0 or 1, whose change would bring new states."""
        percepts = tuple(map(self._percept, program.percepts))
        actions = tuple(map(self._action, program.actions))
        beliefs = tuple(map(self._belief, program.beliefs))
        team = program.team and self._team(program.team)
        added = (Constant(name, ZERO) for name in self._known if name not in self._own)
        self.program = replace(
            program,
            constants=(*program.constants, *added),
            percepts=percepts,
            actions=actions,
            beliefs=beliefs,
            team=team,
        )
        """It means the same as the original."""

    def effects(self, question: Question, play: Play) -> tuple[list[Effect], list[Effect]]:
        """Those of the annotations and those of the constants, strongest first."""
        sums: dict[str, float] = defaultdict(float)
        sizes: dict[str, float] = defaultdict(float)
        for weight, clock, amount in (*_draws(question, play), *_starts(question, play)):
            value, slopes = self._differentiate(weight, clock)
            for name, slope in slopes.items():
                sums[name] += (term := play.sign * amount * slope / float(value))
                sizes[name] += abs(term)

        def effect(
            name: str, span: Span | None, value: Fraction, direction: Slopes
        ) -> Iterator[Effect]:
            derivative = sum(sums[each] * speed for each, speed in direction.items())
            size = sum(sizes[each] * abs(speed) for each, speed in direction.items())
            if abs(derivative) > _NOISE * size:
                place = (file_of(self.program, span), span.line) if span else ("", 0)
                yield Effect(name, *place, float(value), derivative)

        amounts = [s.amount for s in question.space.model.cycle if isinstance(s, Earn)]
        partial = self._at_an_end.union(*(self._differentiate(each)[1] for each in amounts))
        annotations = (
            effect(family(it.names), it.span, it.value, it.direction)
            for it in self._annotations.values()
        )
        constants = (
            effect(name, self._spans.get(name), self._known[name][0], {name: 1})
            for name in self._own
            if name not in partial
        )
        return _ranked(annotations), _ranked(constants)

    def _nudged(self, probability: Quantity, name: str, span: Span) -> Quantity:
        """The probability with its added constant, which the members of a family share."""
        value, slopes = self._differentiate(probability)
        if value in (0, 1):
            self._at_an_end.update(slopes)
            return probability
        constant = f"nudge {len(self._annotations)}"
        new = _Annotation([], span, value, {constant: 1.0})
        annotation = self._annotations.setdefault((span, value), new)
        annotation.names.append(name)
        constant = next(iter(annotation.direction))
        self._known[constant] = ZERO, {constant: 1.0}
        return calculate("+", probability, Parameter(constant))

    def _triple(self, triple: Triple, name: str) -> Triple:
        assert triple.span
        return replace(triple, probability=self._nudged(triple.probability, name, triple.span))

    def _percept(self, percept: Percept) -> Percept:
        name, cases = percept.belief, []
        for number, case in enumerate(percept.cases, 1):
            which = f" in case {number}" * (len(percept.cases) > 1)
            on = self._triple(case.on, f"{name} turns true{which}")
            off = case.off and self._triple(case.off, f"{name} turns false{which}")
            cases.append(replace(case, on=on, off=off))
        return replace(percept, cases=tuple(cases))

    def _action(self, action: Action) -> Action:
        several = len(action.cases) > 1
        cases = (
            self._feedbacks(case, action.name, f" in case {number}" * several)
            for number, case in enumerate(action.cases, 1)
        )
        return replace(action, cases=tuple(cases))

    def _feedbacks(self, case: ActionCase, action: str, which: str) -> ActionCase:
        """One feedback gains at the cost of the others, in proportion to their chances."""
        feedbacks, nudged = [], []
        for end in case.feedbacks:
            triple = self._triple(end.triple, f"{action} ends with {end.belief}{which}")
            feedbacks.append(replace(end, triple=triple))
            key = triple.span, self._differentiate(triple.probability)[0]
            nudged += [self._annotations[key]] if key in self._annotations else []
        for annotation in nudged:
            for other in (each for each in nudged if each is not annotation):
                share = other.value / (1 - annotation.value)
                annotation.direction[next(iter(other.direction))] = -float(share)
        if len(nudged) == 2:  # The second would only repeat the first, with the other sign.
            nudged[1].direction.update(dict.fromkeys(nudged[1].direction, 0.0))
        return replace(case, feedbacks=tuple(feedbacks))

    def _team(self, team: Teamwork) -> Teamwork:
        names = channel_names(team.links)
        return team._replace(
            links=tuple(self._link(it, names[it.channel.name]) for it in team.links)
        )

    def _link(self, link: Link, name: str) -> Link:
        cases = list(link.carrying.cases)
        for at, case in enumerate(cases):
            first, *lost = case.feedbacks
            if first.triple.span:  # A channel without an annotation is certain.
                which = f" in case {at + 1}" * (len(cases) > 1)
                triple = self._triple(first.triple, f"a message {name} is delivered{which}")
                rest = replace(triple, probability=calculate("-", ONE, triple.probability))
                ends = replace(first, triple=triple), *(replace(it, triple=rest) for it in lost)
                cases[at] = replace(case, feedbacks=ends)
        return link._replace(carrying=replace(link.carrying, cases=tuple(cases)))

    def _belief(self, belief: Belief) -> Belief:
        if len(belief.start) != 2:
            return belief
        chance = self._nudged(dict(belief.start)[1], f"{belief.name} starts true", belief.span)
        start = ((v, chance if v else calculate("-", Fraction(1), chance)) for v, _ in belief.start)
        return replace(belief, start=tuple(start))

    def _differentiate(self, quantity: Quantity, clock: int = 0) -> tuple[Fraction, Slopes]:
        match quantity:
            case Parameter(name):
                return self._known[name]
            case Clock():
                return Fraction(clock), {}
            case Arithmetic(sign, left, right):
                (a, da), (b, db) = (self._differentiate(side, clock) for side in (left, right))
                if sign == "/":
                    value, by_a, by_b = a / b, float(1 / b), float(-a / b**2)
                elif sign == "*":
                    value, by_a, by_b = a * b, float(b), float(a)
                else:
                    value, by_a, by_b = (a + b, 1, 1) if sign == "+" else (a - b, 1, -1)
                return value, {n: da.get(n, 0) * by_a + db.get(n, 0) * by_b for n in {*da, *db}}
        return quantity, {}


def _ranked(effects: Iterable[Iterator[Effect]]) -> list[Effect]:
    return sorted((each for some in effects for each in some), key=lambda e: -abs(e.derivative))


def _draws(question: Question, play: Play) -> Iterator[tuple[Quantity, int, float]]:
    """Each weight of a draw with its clock, and the result's derivative by its logarithm."""
    space, graph = question.space, question.space.graph
    slopes = play.flows.slopes + _earnings(question, play)
    entries = np.flatnonzero(slopes)
    patterns = np.searchsorted(graph.offsets, entries, side="right") - 1
    branches = (np.diff(graph.offsets)[patterns] > 1) & (graph.kind[patterns] == CHANCE)
    for number, (layer, key) in enumerate(zip(space.cycle.layers, space.cycle.keys, strict=True)):
        here = np.flatnonzero(branches)
        here = here[space.patterns.layer[patterns[here]] == number]
        items, keys = item_of(space, entries[here]), space.patterns.keys.rows[patterns[here]]
        amounts = (slopes * graph.weights)[entries[here]]
        for fork in layer.forks if len(here) else ():
            width = space.cycle.item.fields[fork.field].high + 1
            cells = key.column(keys, fork.field) * width + space.cycle.item.column(
                items, fork.field
            )
            sums = np.bincount(cells, amounts)
            for cell in np.flatnonzero(sums).tolist():
                if not isinstance(row := fork.rows[cell // width], int):
                    yield row[0].weights[cell % width], row[1], float(sums[cell])


def _earnings(question: Question, play: Play) -> Floats | float:
    """For each entry of a pattern, what its edges earn themselves, summed over the visits."""
    space, graph, visits = question.space, question.graph, play.flows.visits
    if not (
        isinstance(question.measure, RewardUntil | RewardWithin) and space.cycle.earning_layers
    ):
        return 0.0
    nodes = np.flatnonzero(visits)
    owner, option = graph.options(nodes)
    earned = space.edge_rewards(question.measure.reward)[graph.first[nodes][owner] + option]
    entries = graph.offsets[graph.pattern[nodes]][owner] + option
    return np.bincount(entries, earned * visits[nodes][owner], len(graph.weights)).astype(
        np.float64
    )


def _starts(question: Question, play: Play) -> Iterator[tuple[Quantity, int, float]]:
    space = question.space
    outcomes, amounts = initial_draws(space.model)[0], play.starts * space.initial_weights
    for draw in (statement for statement in space.model.init if isinstance(statement, Draw)):
        sums = np.bincount(outcomes[draw.name], amounts)
        for outcome in np.flatnonzero(sums).tolist():
            yield draw.cases[0].weights[outcome], 0, float(sums[outcome])
