"""The part of a model that some properties can depend on."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace

from lisac.ir import formulas
from lisac.ir.formulas import Property
from lisac.ir.nodes import Assign, Choose, Constant, Earn, Fail, Model, Statement
from lisac.passes.dead import reset_dead
from lisac.passes.faults import can_fail
from lisac.passes.liveness import Dependencies, names_in, reads, without_dead_temporaries
from lisac.passes.memoryless import draw_afresh
from lisac.passes.simplify import keep_statements, simplify


class Slicer:
    """Slices keep each `Fail`, so that no reduction hides a bad index."""

    def __init__(self, model: Model) -> None:
        self.model = simplify(model)
        self._dependencies = Dependencies(self.model.cycle, across_cycles=True)
        self._effects = [s for s in self.model.cycle if isinstance(s, Earn | Fail)]
        self._choices = {s.subject: s.name for s in self.model.cycle if isinstance(s, Choose)}

    def with_constants(self, constants: tuple[Constant, ...]) -> "Slicer":
        """No reduction reads their values, so each holds for all of them."""
        slicer = copy(self)
        slicer.model = replace(self.model, constants=constants)
        return slicer

    def variables(self, properties: Sequence[Property], also: Iterable[str] = ()) -> set[str]:
        return self._needs(properties, list(also))[0]

    def slice(self, properties: Sequence[Property], also: Iterable[str] = ()) -> Model:
        """A model with these properties, which keeps the variables in `also` too."""
        model = self.model
        variables, rewards = self._needs(properties, list(also))

        def sliced(block: Sequence[Statement]) -> tuple[Statement, ...]:
            return without_dead_temporaries([s for s in block if _is_kept(s, variables, rewards)])

        return replace(
            keep_statements(model, sliced(model.cycle)),
            variables=tuple(v for v in model.variables if v.name in variables),
            init=sliced(model.init),
            rewards=tuple(reward for reward in model.rewards if reward in rewards),
            properties=tuple(properties),
            forecasts=tuple(f for f in model.forecasts if f.subject in variables),
        )

    def reduced(self, properties: Sequence[Property], also: Sequence[str] = ()) -> Model:
        """The slice with every further reduction. It gives the properties' values, but its draws
        and states need not be the program's: see `is_drawn_afresh` and `reset_beliefs`."""
        sliced = self.slice(properties, also)
        # The run to a fault is retold in the whole model, from the outcomes of the slice's draws.
        if not can_fail(sliced) and (fresh := draw_afresh(sliced)) is not sliced:
            sliced = Slicer(fresh).slice(properties, also)
        return reset_dead(sliced)

    def _needs(self, properties: Sequence[Property], also: list[str]) -> tuple[set[str], set[str]]:
        """Variables and rewards. A forecast needs its own belief, and all that its query reads."""
        rewards = _rewards(properties)
        roots = names_in(c for p in properties for c in formulas.conditions(p.formula))
        roots += (n for s in self._effects if _is_kept(s, set(), rewards) for n in reads(s))
        cone = self._dependencies.cone([*roots, *also])
        new = [
            forecast
            for forecast in self.model.forecasts
            if self._choices.get(forecast.subject) in cone
            and not (forecast.subject in cone and forecast.property in properties)
        ]
        if new:
            beliefs, queries = [f.subject for f in new], [f.property for f in new]
            return self._needs([*properties, *queries], also + beliefs)
        return cone & self.model.variable.keys(), rewards


def slice_for(model: Model, properties: Sequence[Property]) -> Model:
    return Slicer(model).reduced(properties)


def _rewards(properties: Sequence[Property]) -> set[str]:
    return {reward for property in properties for reward in formulas.rewards(property.formula)}


def _is_kept(statement: Statement, variables: set[str], rewards: set[str]) -> bool:
    if isinstance(statement, Assign):
        return statement.variable in variables
    return not isinstance(statement, Earn) or statement.reward in rewards
