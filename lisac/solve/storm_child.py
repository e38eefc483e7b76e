"""The calls of Storm. They run in a child process, since nothing can interrupt them."""

import ctypes
import os
from pathlib import Path
from typing import Any

from lisac.diagnostics import refusal
from lisac.extras import require
from lisac.native.children import OUTPUT, too_large
from lisac.solve.peers import MOST_ITERATIONS, TOLERANCE, Answer, Failure, read_fraction


def require_stormpy() -> Any:
    return require("stormpy", "storm", "checking with Storm")


def build_and_solve(
    model: str, properties: str | None, exact: bool, max_states: int | None
) -> tuple[int, list[Answer]]:
    """The number of states and the answers, for texts in the PRISM language."""
    stormpy, path = require_stormpy(), Path("model.prism")
    stormpy.developer.set_log_level(stormpy.developer.LogLevel.WARN)
    path.write_text(model, "utf-8")
    try:
        program = stormpy.parse_prism_program(path)
        questions = stormpy.parse_properties(properties, program) if properties else []
        built = _build(stormpy, program, stormpy.Rational if exact else float, max_states)
    except (RuntimeError, MemoryError) as error:
        raise refusal(f"Storm could not build the model: {_reason(error)}") from error
    if max_states and built.nr_states > max_states:
        raise too_large(f"Storm's model has more than {max_states:,} states")
    environment = stormpy.environments.exact() if exact else _sound(stormpy)
    return built.nr_states, [_solve(stormpy, built, each, environment) for each in questions]


def _build(stormpy: Any, program: Any, number: type, max_states: int | None) -> Any:
    """A model that is cut short has more than `max_states` states."""
    developer = stormpy.developer
    options = developer.BuilderOptions(build_all_reward_models=True, build_all_labels=True)
    exploration = developer.ExplicitModelBuilderOptions[number]()
    if max_states:
        exploration.exploration_state_limit = max_states + 1
    return developer.build_sparse_model[number](program, options, exploration)


def _sound(stormpy: Any) -> Any:
    environment = stormpy.environments.sound()
    for solver in (environment.solver().native(), environment.solver().min_max()):
        solver.precision = stormpy.Rational(str(TOLERANCE))
        solver.relative_termination_criterion = True
        solver.maximal_number_of_iterations = MOST_ITERATIONS
    return environment


def _solve(stormpy: Any, built: Any, property: Any, environment: Any) -> Answer:
    (start,) = built.initial_states
    _take_log()
    try:
        result = stormpy.model_checking(
            built, property, only_initial_states=True, environment=environment
        )
    except (RuntimeError, MemoryError) as error:
        return Failure(_reason(error))
    if b"did not converge" in _take_log():  # The result itself does not say.
        return Failure("the iteration did not converge")
    if isinstance(result, stormpy.results.QualitativeCheckResult):
        return bool(result[start])
    value = result.get_value(start)
    return value if isinstance(value, float) else read_fraction(str(value))


def _reason(error: Exception) -> str:
    return "out of memory" if isinstance(error, MemoryError) else " ".join(str(error)[:300].split())


def _take_log() -> bytes:
    """What Storm has logged since the last call."""
    ctypes.CDLL(None).fflush(None)
    log = Path(OUTPUT).read_bytes()
    os.truncate(OUTPUT, 0)
    return log
