"""The derivative of the result by every probability in the program's annotations.

The flows say how the result depends on each weight, for all of them at once. Where their errors
leave a derivative too few digits, it comes from differences of checked values, or is withheld.
"""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from lisac.analysis.explain.annotations import Annotations, Knob
from lisac.analysis.explain.differences import Differences, Slope
from lisac.analysis.explain.flows import Play
from lisac.analysis.explain.paths import item_of
from lisac.analysis.explain.results import Effect
from lisac.ir.formulas import RewardUntil, RewardWithin
from lisac.ir.nodes import Draw
from lisac.ir.quantities import ONE, ZERO, Quantity
from lisac.lower.subjects import file_of
from lisac.native.graph import CHANCE
from lisac.native.kernels import Floats
from lisac.native.space import initial_draws
from lisac.native.work import Work
from lisac.solve.results import PRECISION, Value, nearest

_ACCURACY = Fraction(1, 1000)
"""The relative error that a derivative may have."""
_TOO_WEAK = "effects that are 0, or too weak to measure"
_NOT_FOUND = "effects that are left out, since no close value could be found"
_OUT_OF_RANGE = "derivatives beyond what floating point can hold"
_SECONDS = 20
"""After so long, no more differences are begun."""


class _Term(NamedTuple):
    """A weight of a draw, and the result's derivative by its logarithm."""

    weight: Quantity
    clock: int
    amount: float
    error: float


class Effects:
    def __init__(self, annotations: Annotations, play: Play, work: Work) -> None:
        self._annotations, self._play = annotations, play
        self._differences, self._deadline = Differences(play, work), time.monotonic() + _SECONDS
        self._faint = Fraction(play.worth.ends[1]) * Fraction(PRECISION)
        """No more work is spent on a derivative that is known to within this."""
        with np.errstate(invalid="ignore", over="ignore"):
            self._terms = [*_draws(play), *_starts(play)]
        self._rates: dict[str, dict[int, Fraction]] = defaultdict(dict)
        """For each constant, how fast the logarithm of each term's weight moves with it."""
        for at, term in enumerate(self._terms):
            value, slopes = annotations.differentiate(term.weight, term.clock)
            for name, slope in slopes.items():
                self._rates[name][at] = slope / value

    def ranked(self, knobs: Iterable[Knob], note: Callable[[str], None]) -> tuple[Effect, ...]:
        """Strongest first. Each of the others is 0, or is named in a note."""
        found, withheld = [], defaultdict[str, list[str]](list)
        for knob in knobs:
            slope = self._slope(knob)
            size, sign = abs(slope.value), self._play.sign * (1 if slope.value > 0 else -1)
            if slope.error > _ACCURACY * size:
                is_faint = slope.error <= self._faint
                withheld[_TOO_WEAK if is_faint else _NOT_FOUND].append(knob.name)
            elif (value := Value.exactly(size)).is_beyond_doubles:
                digits = f"-{value}" if sign < 0 else str(value)
                withheld[_OUT_OF_RANGE].append(f"{knob.name} ({digits})")
            elif size:
                span, program = knob.span, self._annotations.program
                place = (file_of(program, span), span.line) if span else ("", 0)
                found.append(Effect(knob.name, *place, float(knob.value), sign * float(size)))
        for reason, names in withheld.items():
            note(f"{reason}: {'; '.join(names)}")
        return tuple(sorted(found, key=lambda effect: -abs(effect.derivative)))

    def _slope(self, knob: Knob) -> Slope:
        rates: dict[int, Fraction] = defaultdict(Fraction)
        for name, speed in knob.direction.items():
            for at, rate in self._rates[name].items():
                rates[at] += speed * rate
        fastest = max(map(abs, rates.values()), default=ZERO)
        if not fastest or self._play.worth.high == 0:
            return Slope(ZERO, ZERO)
        best = self._from_flows(rates, fastest)
        slopes = self._differences.slopes(knob.direction, min(1 / fastest, abs(knob.value) or ONE))
        while best.error > max(_ACCURACY * abs(best.value), self._faint):
            if time.monotonic() > self._deadline or not (slope := next(slopes, None)):
                break
            best = min(best, slope, key=lambda it: it.error)
        return best

    def _from_flows(self, rates: dict[int, Fraction], fastest: Fraction) -> Slope:
        # A weight's change acts on the mass that was left out too, at most once in each cycle.
        error = self._play.errors.left_out * min(
            nearest(fastest), self._play.question.cycles or math.inf
        )
        value = ZERO
        for at, rate in rates.items():
            term = self._terms[at]
            error += term.error * nearest(abs(rate))
            if not math.isfinite(error + term.amount):
                return Slope(ZERO, math.inf)
            value += Fraction(term.amount) * rate
        return Slope(value, error)


def _draws(play: Play) -> Iterator[_Term]:
    space, graph = play.question.space, play.question.space.graph
    flows, errors, earned = play.flows, play.errors, _earnings(play)
    doubts = errors.of_values * (flows.sizes + earned) + errors.of_visits * (flows.spreads + earned)
    columns = (flows.slopes + earned) * graph.weights, doubts * graph.weights
    degrees = np.diff(graph.offsets)
    patterns = np.flatnonzero((degrees > 1) & (graph.kind == CHANCE))
    owners = np.repeat(np.arange(len(degrees)), degrees)
    for number, (layer, key) in enumerate(zip(space.cycle.layers, space.cycle.keys, strict=True)):
        entries = np.flatnonzero(
            np.isin(owners, patterns[space.patterns.layer[patterns] == number])
        )
        items, keys = item_of(space, entries), space.patterns.keys.rows[owners[entries]]
        for fork in layer.forks if len(entries) else ():
            width = space.cycle.item.fields[fork.field].high + 1
            outcomes = space.cycle.item.column(items, fork.field)
            cells = key.column(keys, fork.field) * width + outcomes
            amounts, margins = (np.bincount(cells, column[entries]) for column in columns)
            for cell in np.flatnonzero(np.bincount(cells)).tolist():
                if not isinstance(row := fork.rows[cell // width], int):
                    weight = row[0].weights[cell % width]
                    yield _Term(weight, row[1], float(amounts[cell]), float(margins[cell]))


def _earnings(play: Play) -> Floats | float:
    """For each entry of a pattern, what its edges earn themselves, summed over the visits."""
    question = play.question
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


def _starts(play: Play) -> Iterator[_Term]:
    space = play.question.space
    outcomes, amounts = initial_draws(space.model)[0], play.starts * space.initial_weights
    for draw in (statement for statement in space.model.init if isinstance(statement, Draw)):
        sums = np.bincount(outcomes[draw.name], amounts).tolist()
        for outcome in np.unique(outcomes[draw.name]).tolist():
            amount = sums[outcome]
            yield _Term(draw.cases[0].weights[outcome], 0, amount, amount * play.errors.of_values)
