"""Runs that are given rather than drawn: the witnesses that analyses find, and those of faults."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from lisac.diagnostics import Diagnostic, LisaError, Source, Span
from lisac.ir.nodes import AGENT, Choose, Model
from lisac.runtime.cycles import Cycle, Decision, Narrator
from lisac.runtime.interpreter import Faulted, Interpreter, Point, Situation
from lisac.runtime.trace import trace

WITNESS_LENGTH = 12


def retrace(
    model: Model, run: Iterable[Mapping[str, int]], source: Source | None = None
) -> Iterator[Cycle]:
    """The cycles of a run, given as outcomes by statement name: first `init`'s, then each cycle's.

    A draw or choice that is not mentioned takes its likeliest outcome. An impossible outcome is a
    ValueError, and a run that reaches a fault raises that fault's LisaError.
    """
    follower = Follower(Narrator(Interpreter(model)), source)
    for given in run:

        def resolve(point: Point, situation: Situation, given: Mapping[str, int] = given) -> int:
            chances = point.chances(situation)
            outcome = given.get(point.statement.name, max(chances, key=chances.__getitem__))
            if outcome not in chances:
                raise ValueError(f"{point.statement.name} cannot be {outcome} here")
            return outcome

        yield follower.follow(resolve)


class Follower:
    """Executes one cycle after another, from the start, with outcomes that the caller supplies."""

    def __init__(self, narrator: Narrator, source: Source | None) -> None:
        self._narrator, self._source = narrator, source
        self._recent: deque[Cycle] = deque(maxlen=WITNESS_LENGTH)
        self._state = narrator.interpreter.blank
        self.number = 0

    def follow(self, resolve: Callable[[Point, Situation], int]) -> Cycle:
        block = self._narrator.interpreter.block(self.number)
        decisions = []

        def hook(outcomes: list[int], situation: Situation) -> int:
            point = block.points[len(outcomes)]
            outcome, choice = resolve(point, situation), point.statement
            if isinstance(choice, Choose) and choice.owner == AGENT and sum(situation) > 1:
                names = tuple(choice.outcomes[each] for each in point.chances(situation))
                decisions.append(Decision(choice.subject, names, choice.outcomes[outcome]))
            return outcome

        try:
            transition = block.run(self._state, [hook] * len(block.points))
        except Faulted as faulted:
            model = self._narrator.model
            raise fault_error(model, faulted.fault, self._recent, self._source) from None
        cycle = Cycle(self._narrator, self.number, self._state, transition, decisions)
        self._recent.append(cycle)
        self._state, self.number = cycle.state, self.number + 1
        return cycle


def fault_error(
    model: Model, number: int, recent: Sequence[Cycle], source: Source | None
) -> LisaError:
    """The error for a `Fail` that applied in the cycle after those in `recent`."""
    fault = model.faults[number - 1]
    title = f"{fault.title}, in " + (f"cycle {recent[-1].number + 1}" if recent else "state 0")
    details = ("after these cycles:", *trace(recent)) if recent else ()
    if source is None or fault.file:
        place = f"{fault.file or model.source}, line {fault.line}"
        return LisaError(Diagnostic(f"{place}: {title}", details=details))
    start = source.line_starts[fault.line - 1] + fault.column - 1
    return LisaError(Diagnostic(title, Span(source, start, start + 1), details=details))
