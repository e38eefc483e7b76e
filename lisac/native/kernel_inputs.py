"""Everything that decides a kernel's machine code, found without importing numba."""

import hashlib
import os
import sys
from collections.abc import Iterator
from enum import Enum, EnumType
from functools import cache
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, cast, get_type_hints

import llvmlite
import numpy as np

from lisac.native.machine import HOST

_COMPILER = "kernels.py", "kernel_inputs.py", "kernel_compiler.py", "machine.py"
_LIBRARIES = {*sys.stdlib_module_names, "numpy"}
"""numba has its own code for these, so their versions stand for all that they hold."""


class KernelInputs:
    """`functions` are the kernel and all that it calls. `key` names its code in the cache."""

    def __init__(self, kernel: FunctionType) -> None:
        self.functions: list[FunctionType] = []
        facts = toolchain(), _signature(kernel), self._describe(kernel)
        self.key = hashlib.sha256(repr(facts).encode()).hexdigest()

    def _describe(self, value: object) -> object:
        """What numba builds into the code when a kernel names this value."""
        match value:
            case Enum():  # Before int, which it may also be.
                return value.name, self._describe(value.value)
            case int() | float() | str() | bytes() | np.dtype() | None:
                return value
            case FunctionType() if _is_ours(value.__module__):
                return self._function(value)
            case CodeType():
                return value.co_code, value.co_names, self._describe(value.co_consts)
            case EnumType():
                return self._describe(tuple(value.__members__.items()))
            case type() if hasattr(value, "_fields"):
                return _signature(value), getattr(value, "_field_defaults", None)
            case tuple():
                return getattr(value, "_fields", ()), [self._describe(item) for item in value]
            case np.ndarray() | np.generic():
                return value.dtype, value.shape, value.tobytes()
        return getattr(value, "__name__", type(value).__name__)

    def _function(self, function: FunctionType) -> object:
        if function in self.functions:
            return self.functions.index(function)
        self.functions.append(function)
        code = function.__code__
        cells = tuple(cell.cell_contents for cell in function.__closure__ or ())
        named = tuple(_look_up(list(_names(code)), function.__globals__, set()))
        # The loaded code counts too, since the file may have changed since it was imported.
        read = code, function.__defaults__, cells, named
        return _digest(function.__globals__["__file__"]), self._describe(read)


@cache
def toolchain() -> tuple[object, ...]:
    """The processor, the libraries and lisac's own part of the compiler."""
    # `importlib.metadata` would tell numba's version too, but it is slow to import.
    numba = Path(cast(str, cast(ModuleSpec, find_spec("numba")).origin)).with_name("_version.py")
    versions = sys.version, np.__version__, llvmlite.__version__, numba.read_text("utf-8")
    settings = sorted(item for item in os.environ.items() if item[0].startswith("NUMBA_"))
    return HOST, versions, settings, [_digest(Path(__file__).with_name(n)) for n in _COMPILER]


@cache
def _signature(owner: Any) -> list[object]:
    """The types of a function's parameters and result, or of a NamedTuple's fields."""
    return [
        (name, _signature(hint) if hasattr(hint, "_fields") else repr(hint))
        for name, hint in get_type_hints(owner).items()
    ]


def _names(code: CodeType) -> Iterator[str]:
    """The globals and attributes that the code, or a function inside it, may read."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _look_up(
    names: list[str], namespace: dict[str, Any], seen: set[ModuleType]
) -> Iterator[tuple[str, object]]:
    """What the names mean in the namespace, and as attributes of the modules among them."""
    for name in filter(namespace.__contains__, names):
        value = namespace[name]
        yield name, value
        if isinstance(value, ModuleType) and _is_ours(value.__name__) and value not in seen:
            seen.add(value)
            yield from _look_up(names, vars(value), seen)


def _is_ours(module: str) -> bool:
    return module.partition(".")[0] not in _LIBRARIES


@cache
def _digest(path: str | Path) -> bytes:
    return hashlib.sha256(Path(path).read_bytes()).digest()
