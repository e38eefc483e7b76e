"""The states that a property is explained on."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from lisac.analysis.explain.annotations import Annotations
from lisac.analysis.explain.question import Question
from lisac.analysis.explain.rules import with_choices_recorded
from lisac.front.program import Program
from lisac.front.teams.program import salience_name
from lisac.ir.formulas import Always, Property, Query, Until
from lisac.ir.nodes import Model
from lisac.lower import Select
from lisac.lower.cycle import lower
from lisac.native.explore import TooLargeError
from lisac.native.work import Work
from lisac.passes.dead import reset_beliefs
from lisac.passes.slicing import Slicer
from lisac.solve.spaces import state_space

_SMALL = 300_000
"""A search past the step bound may find this many states, or twice as many as lie within it."""
_SMALL_BYTES, _TINY_BYTES = 2**27, 2**20
"""Up to these sizes the plain slice is used. The second is for one with memoryless percepts, since
each of those doubles the states."""


class Exploration:
    """The plain slice if it is small, for it has more to tell, and else what `check` explores."""

    def __init__(
        self,
        model: Model,
        source: tuple[Program, Select | None] | None,
        asked: Property,
        work: Work,
        note: Callable[[str], None],
    ) -> None:
        self._model, self._source, self._asked = model, source, asked
        self._work, self._note = work, note
        self.slicer = slicer = Slicer(model)
        self._also = _saliences(slicer, [asked])
        reduced = slicer.reduced([asked], self._also)
        dropped = slicer.variables([asked], self._also) - reduced.variable.keys()
        self.annotations: Annotations | None = None
        if dropped or reset_beliefs(reduced):
            room = min(work.memory, _TINY_BYTES if dropped else _SMALL_BYTES)
            with suppress(TooLargeError):
                small = replace(work, max_memory=room)
                self.question = self._explore(self._nudged(set()).slice([asked], self._also), small)
                return
        self.question = self._explore(self._nudged(dropped).reduced([asked], self._also), work)
        if self.annotations and (names := ", ".join(self.annotations.hidden_triples)):
            note(f"the model is large: the off-triple moves with the on-triple for {names}")

    def _nudged(self, memoryless: set[str]) -> Slicer:
        if not self._source:
            return self.slicer
        self.annotations = Annotations(self._source[0], memoryless)
        return Slicer(lower(self.annotations.program, self._source[1]))

    def _explore(self, model: Model, work: Work) -> Question:
        query, model = self._asked.formula, with_choices_recorded(model)
        assert isinstance(query, Query)

        def ask(explored_for: Query, work: Work) -> Question:
            reach = (replace(self._asked, formula=explored_for),)
            space = state_space(replace(model, properties=reach), work)
            space = replace(space, model=replace(space.model, properties=(self._asked,)))
            return Question(space, query, self._work)

        question = ask(query, work)
        if isinstance(query.measure, Until | Always) and question.unexplored.any():
            # Only the states past the bound tell a run that is late from one that is lost.
            room = max(_SMALL, 2 * question.graph.states)
            limited = replace(self._work, max_states=min(work.max_states or room, room))
            with suppress(TooLargeError):
                return ask(replace(query, measure=replace(query.measure, bound=None)), limited)
            self._note(
                "the model is large: a run counts as late unless it is lost within the bound"
            )
        return question


def _saliences(slicer: Slicer, properties: list[Property]) -> list[str]:
    """The flags of the notes whose places matter. They add no states, and show forgetting."""
    if not slicer.model.team:
        return []
    variables = slicer.model.variable
    placed = {
        variables[n].subject for n in slicer.variables(properties) if n != variables[n].subject
    }
    return [flag for flag in map(salience_name, placed) if flag in variables]
