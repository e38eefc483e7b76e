"""The engine that has Storm build and solve the emitted files."""

import ctypes
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from lisac.diagnostics import refusal
from lisac.extras import require
from lisac.ir.formulas import Formula
from lisac.ir.nodes import Model
from lisac.prism.emit import emit
from lisac.solve.peers import (
    MOST_ITERATIONS,
    TOLERANCE,
    Answer,
    Failure,
    asking,
    check_with,
    read_fraction,
)
from lisac.solve.results import CheckReport

_STANDARD_OUTPUT = 1


def check_with_storm(model: Model, exact: bool = False) -> CheckReport:
    """Answer `model.properties` with sound bounds or, if `exact`, as fractions."""
    return check_with(_ask, "Storm", model, exact)


def _ask(model: Model, questions: Sequence[Formula], exact: bool) -> tuple[int, list[Answer]]:
    stormpy = _stormpy()
    emitted = emit(asking(model, questions))
    with TemporaryDirectory(prefix="lisac-") as folder:
        path, log = Path(folder, "model.prism"), Path(folder, "storm.log")
        path.write_text(emitted.model, "utf-8")
        try:
            with _output_to(log):
                program = stormpy.parse_prism_program(path)
                properties = (
                    stormpy.parse_properties(emitted.properties, program) if questions else []
                )
                built = stormpy.build_model[stormpy.Rational if exact else float](program)
        except (RuntimeError, MemoryError) as error:
            raise refusal(f"Storm could not build the model: {_reason(error)}") from error
        environment = stormpy.environments.exact() if exact else _sound(stormpy)
        return built.nr_states, [_solve(built, each, environment, log) for each in properties]


def _stormpy() -> Any:
    stormpy = require("stormpy", "storm", "checking with Storm")
    stormpy.developer.set_log_level(stormpy.developer.LogLevel.WARN)
    return stormpy


def _sound(stormpy: Any) -> Any:
    environment = stormpy.environments.sound()
    for solver in (environment.solver().native(), environment.solver().min_max()):
        solver.precision = stormpy.Rational(str(TOLERANCE))
        solver.relative_termination_criterion = True
        solver.maximal_number_of_iterations = MOST_ITERATIONS
    return environment


def _solve(built: Any, property: Any, environment: Any, log: Path) -> Answer:
    stormpy, (start,) = _stormpy(), built.initial_states
    try:
        with _output_to(log):
            result = stormpy.model_checking(
                built, property, only_initial_states=True, environment=environment
            )
    except (RuntimeError, MemoryError) as error:
        return Failure(_reason(error))
    if b"did not converge" in log.read_bytes():  # The result itself does not say.
        return Failure("the iteration did not converge")
    if isinstance(result, stormpy.results.QualitativeCheckResult):
        return bool(result[start])
    value = result.get_value(start)
    return value if isinstance(value, float) else read_fraction(str(value))


def _reason(error: Exception) -> str:
    return "out of memory" if isinstance(error, MemoryError) else " ".join(str(error)[:300].split())


@contextmanager
def _output_to(log: Path) -> Iterator[None]:
    """Storm logs to the standard output of the process, which is for our results alone."""
    sys.stdout.flush()
    saved = os.dup(_STANDARD_OUTPUT)
    try:
        with log.open("wb") as file:
            os.dup2(file.fileno(), _STANDARD_OUTPUT)
        yield
    finally:
        ctypes.CDLL(None).fflush(None)
        os.dup2(saved, _STANDARD_OUTPUT)
        os.close(saved)
