"""The engine that has Storm build and solve the emitted files."""

from collections.abc import Sequence
from functools import partial

from lisac.ir.formulas import Formula
from lisac.ir.nodes import Model
from lisac.native import children
from lisac.native.work import Work
from lisac.prism.emit import emit
from lisac.solve.peers import Answer, asking, check_with
from lisac.solve.results import CheckReport
from lisac.solve.storm_child import build_and_solve, require_stormpy


def check_with_storm(model: Model, exact: bool = False, work: Work | None = None) -> CheckReport:
    """Answer `model.properties` with sound bounds or, if `exact`, as fractions."""
    require_stormpy()
    return check_with(partial(_ask, work or Work()), "Storm", model, exact)


def _ask(
    work: Work, model: Model, questions: Sequence[Formula], exact: bool
) -> tuple[int, list[Answer]]:
    emitted = emit(asking(model, questions))
    properties = emitted.properties if questions else None
    task = partial(build_and_solve, emitted.model, properties, exact, work.max_states)
    return children.call("Storm", task, work)
