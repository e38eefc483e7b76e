"""The distribution of what a run with real skills cannot see, given all that it has seen.

Hidden variables that no draw or assignment links stay independent, so each group of linked ones has
a distribution of its own. Ten timers then cost the sum of their ranges, not the product.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from lisac.ir.expressions import references
from lisac.ir.nodes import FLIPS, Assign, Choose, Draw, Let, Model, Statement, expressions
from lisac.runtime.interpreter import Block, Faulted, Situation, State
from lisac.runtime.policies import Setting

Distribution: TypeAlias = dict[tuple[int, ...], float]
_Way: TypeAlias = tuple[int, float, tuple[int, ...]]
"""How many of the cycle's observations it contradicts, its weight, and the values after it."""

_WAYS_KEPT = 2**16


class Guess(NamedTuple):
    slots: tuple[int, ...]
    chances: Distribution
    """Of the values in those slots of the state."""


class Tracker:
    def __init__(self, setting: Setting, wanted: Collection[str]) -> None:
        """Only the groups that hold a `wanted` variable are followed."""
        interpreter, model = setting.interpreter, setting.interpreter.model
        reads = [_Reads(model.init, model), _Reads(model.cycle, model)]
        # What is still simulated can keep a case that it read off the simulated world.
        while tainted := reads[1].readers(setting.hidden) - setting.hidden:
            setting = replace(setting, hidden=setting.hidden | tainted)
        groups = _joined(link for each in reads for link in each.links(setting.hidden))
        groups = [group for group in groups if not (group & setting.hidden).isdisjoint(wanted)]
        self._steps = [
            [_Step(setting, block, each, group) for group in groups]
            for block, each in zip((interpreter.init, interpreter.cycle), reads, strict=True)
        ]
        self.now = [Guess(step.slots, {step.of(interpreter.blank): 1.0}) for step in self._steps[0]]

    def after(self, number: int, before: State, outcomes: Sequence[int]) -> list[Guess]:
        """The guesses at state `number`, if its cycle has these outcomes. `now` stays as it is."""
        steps = self._steps[number > 0]
        return [
            Guess(step.slots, step.take(guess.chances, before, outcomes))
            for step, guess in zip(steps, self.now, strict=True)
        ]


class _Reads:
    """What each draw, choice and assignment reads: variables, draws and choices."""

    def __init__(self, statements: Sequence[Statement], model: Model) -> None:
        self._model = model
        self.names: dict[str, set[str]] = {}
        self._subjects: dict[str, str] = {}
        lets: dict[str, set[str]] = {}
        for statement in statements:
            mentioned = (name for expr in expressions(statement) for name in references(expr))
            read = set().union(*(lets.get(name, {name}) for name in mentioned))
            if isinstance(statement, Let):
                lets[statement.name] = read
            elif isinstance(statement, Assign):
                self.names[statement.variable] = read
            elif isinstance(statement, Draw | Choose):
                self.names[statement.name] = read
                self._subjects[statement.name] = statement.subject

    def readers(self, variables: frozenset[str]) -> set[str]:
        return {name for name, read in self.names.items() if read & variables} - set(self._subjects)

    def links(self, hidden: frozenset[str]) -> Iterator[set[str]]:
        """Others see only what is observed of a draw: that links nothing."""
        model = self._model
        unseen = {name for name, of in self._subjects.items() if model.subject[of].hidden}
        for name in (*self._subjects, *sorted(hidden & self.names.keys())):
            read = self.names[name]
            own = model.variable[name].subject if name in hidden else None
            drawn = (each for each in read if own and self._subjects.get(each) == own)
            yield {name, *(read & hidden), *(read & unseen), *drawn}


class _Step:
    """What one block does to one group."""

    def __init__(self, setting: Setting, block: Block, reads: _Reads, group: set[str]) -> None:
        self._setting, self._block = setting, block
        slot = setting.interpreter.slot
        self.slots = tuple(sorted(slot[name] for name in group & setting.hidden))
        names = [point.statement.name for point in block.points]
        self._points = {at for at, name in enumerate(names) if name in group}
        read = set().union(*(reads.names.get(name, ()) for name in group))
        self._seen = [slot[name] for name in read - group if name in slot]
        self._drawn = [at for at, name in enumerate(names) if name in read or name in group]
        self._ways: dict[tuple[int, ...], list[_Way]] = {}

    def of(self, state: State) -> tuple[int, ...]:
        return tuple(state[slot] for slot in self.slots)

    def take(self, chances: Distribution, before: State, outcomes: Sequence[int]) -> Distribution:
        """Where nothing explains what was observed, whatever contradicts least of it is kept."""
        inputs = (*map(before.__getitem__, self._seen), *map(outcomes.__getitem__, self._drawn))
        if len(self._ways) > _WAYS_KEPT:
            self._ways.clear()
        found: dict[int, Distribution] = {}
        for values, chance in chances.items():
            if (ways := self._ways.get(inputs + values)) is None:
                state = list(before)
                for slot, value in zip(self.slots, values, strict=True):
                    state[slot] = value
                ways = self._ways[inputs + values] = self._every_way(tuple(state), outcomes)
            for contradictions, weight, after in ways:
                if share := chance * weight:
                    likely = found.setdefault(contradictions, {})
                    likely[after] = likely.get(after, 0.0) + share
        likely = found[min(found)] if found else chances
        total = sum(likely.values())
        return {values: weight / total for values, weight in likely.items()}

    def _every_way(self, state: State, actual: Sequence[int]) -> list[_Way]:
        ways = []
        pending: list[dict[int, int]] = [{}]
        while pending:
            with suppress(Faulted):  # The agent has not failed, so these are not its values.
                ways.append(self._one_way(state, actual, pending))
        return ways

    def _one_way(self, state: State, actual: Sequence[int], pending: list[dict[int, int]]) -> _Way:
        """Follow the last of the `pending` beginnings, and add those that branch off from it."""
        taken, contradictions, weight = pending.pop(), 0, 1.0

        def hook(outcomes: list[int], situation: Situation) -> int:
            nonlocal contradictions, weight
            position = len(outcomes)
            if position not in self._points:
                return actual[position]
            options = self._fitting(position, situation, actual[position])
            if not options:
                contradictions += 1
                return actual[position]
            if position not in taken:
                taken[position], *others = options
                pending.extend(taken | {position: other} for other in others)
            weight *= options[taken[position]]
            return taken[position]

        after = self._block.run(state, [hook] * len(self._block.points))[0]
        return contradictions, weight, self.of(after)

    def _fitting(self, position: int, situation: Situation, actual: int) -> Mapping[int, float]:
        """The outcomes that look like the actual one. No sensor tells holding from waiting."""
        point = self._block.points[position]
        subject = self._setting.interpreter.model.subject[point.statement.subject]
        is_sensor = subject.kind == "percept" and subject.name in self._setting.real
        blurred = is_sensor and self._block is self._setting.interpreter.cycle and actual != FLIPS
        return {
            outcome: float(chance)
            for outcome, chance in point.chances(situation).items()
            if subject.hidden or outcome == actual or (blurred and outcome != FLIPS)
        }


def _joined(links: Iterable[set[str]]) -> list[set[str]]:
    groups: list[set[str]] = []
    for link in links:
        apart = [group for group in groups if group.isdisjoint(link)]
        groups = [*apart, link.union(*(group for group in groups if not group.isdisjoint(link)))]
    return groups
