"""Loops that do not depend on the program: written in Python, compiled once for each machine.

numba compiles a kernel at its first call, and its object code is kept in the user's cache, so
later runs do not pay for importing numba. Hence the rules for a kernel and for the functions that
it calls: arrays are bare pointers, with no length, slices or negative indices; nothing allocates
or raises; the arguments are arrays, ints, floats and NamedTuples of these; and the result is an
int or None. A kernel releases the GIL. It may call functions and read constants of any module, also
as `module.name`; a constant's value at the first call is built into the code.
"""

import ctypes
import hashlib
import logging
import struct
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, wraps
from types import FunctionType
from typing import Any, ParamSpec, TypeAlias, TypeVar, cast, get_type_hints

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from lisac.diagnostics import LisaError
from lisac.files import write_files
from lisac.native.kernel_inputs import KernelInputs
from lisac.native.machine import Library
from lisac.native.work import Work

Bytes: TypeAlias = NDArray[np.uint8]
Words: TypeAlias = NDArray[np.int32]
Longs: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]

ENTRY = "kernel_entry"

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result", int, None)
_Entry = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_char_p)
_DIGEST_SIZE = hashlib.sha256().digest_size
_ELEMENT_TYPES = {cast(Any, NDArray)[kind]: np.dtype(kind) for kind in np.sctypeDict.values()}
"""Looked up, because what is inside an `NDArray[...]` differs between versions of numpy."""
_loading = threading.Lock()


def kernel(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    @wraps(function)
    def call(*arguments: Any) -> int:
        with _loading:
            _, entry, hints = _load(function)
        return int(entry(b"".join(_flatten(arguments, hints))))

    return cast(Callable[_Arguments, _Result], call)


def prefetch(array: NDArray[Any], index: int) -> None:
    """In a kernel: start to bring that element into the cache."""


def run_routine(address: int, count: int, source: Words, result: Words, stride: int) -> None:
    """Call a routine of `codegen`, from a kernel or from Python."""
    sizes = ctypes.c_int64, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int64
    ctypes.CFUNCTYPE(None, *sizes)(address)(count, source.ctypes.data, result.ctypes.data, stride)


@cache
def parameter_types(owner: Any) -> list[Any]:
    """Those of a function, or the field types of a NamedTuple."""
    return [hint for name, hint in get_type_hints(owner).items() if name != "return"]


def element_type(array_hint: Any) -> np.dtype[Any]:
    return _ELEMENT_TYPES[array_hint]


def _flatten(values: Sequence[Any], hints: Sequence[Any]) -> Iterator[bytes]:
    for value, hint in zip(values, hints, strict=True):
        if hint is int or hint is float:
            yield struct.pack("q" if hint is int else "d", value)
        elif isinstance(value, tuple):
            yield from _flatten(value, parameter_types(hint))
        elif value.dtype == element_type(hint) and value.flags.c_contiguous:
            yield struct.pack("Q", value.ctypes.data)
        else:
            raise TypeError(f"a kernel wants a contiguous {element_type(hint)}, not {value.dtype}")


@cache
def _load(function: FunctionType) -> tuple[Library, Callable[[bytes], int], list[Any]]:
    inputs = KernelInputs(function)
    path = user_cache_path("lisac") / "kernels" / f"{function.__name__}-{inputs.key[:24]}"
    stored = path.read_bytes() if path.is_file() else b""
    code = stored[_DIGEST_SIZE:]
    if hashlib.sha256(code).digest() != stored[:_DIGEST_SIZE]:
        _explain_delay()
        from lisac.native.kernel_compiler import compile_kernel

        # The compiler has its own code for `prefetch` and `run_routine`.
        callees = [each for each in inputs.functions if each.__module__ != __name__]
        code = Work().in_background(compile_kernel, function, callees)
        with suppress(LisaError):  # Without a cache, each run compiles.
            write_files({path: hashlib.sha256(code).digest() + code})
    library = Library(code)
    return library, _Entry(library.address(ENTRY)), parameter_types(function)


@cache
def _explain_delay() -> None:
    logging.getLogger("lisac").warning(
        "compiling lisac's numerical kernels for this machine; later runs will start at once"
    )
