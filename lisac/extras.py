"""Libraries that only some features need."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any

from lisac.diagnostics import refusal


def require(module: str, extra: str, purpose: str) -> Any:
    """The module, or else an error with the command that installs its extra."""
    try:
        return import_module(module)
    except ImportError as error:
        hint = f'install it with `pip install ".[{extra}]"` in the lisac checkout'
        raise refusal(f"{purpose} needs {module}, which is not installed", hint) from error


def frame(rows: Sequence[Mapping[str, object]]) -> Any:
    return require("pandas", "frames", "a data frame").DataFrame(rows)
