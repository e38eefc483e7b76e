"""Turns a kernel into object code that needs nothing of numba or Python to run."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from types import FunctionType
from typing import Any, get_type_hints

import numba
from llvmlite import ir
from numba import types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.extending import intrinsic, overload, register_jitable

from lisac.native import kernels
from lisac.native.machine import object_code

_ENTRY = """
define i64 @{entry}(ptr %arguments) {{
  %result = alloca i64
  %exception = alloca ptr
  %status = call i32 @"{body}"(ptr %result, ptr %exception, ptr %arguments)
  %value = load i64, ptr %result
  ret i64 %value
}}
"""
"""In place of numba's own wrapper, which calls its runtime to report what a kernel never raises."""


def compile_kernel(function: FunctionType, callees: Sequence[FunctionType]) -> bytes:
    for callee in callees:
        _register(callee)
    arguments = types.Tuple([_numba_type(hint) for hint in kernels.parameter_types(function)])

    def unpack_arguments(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = context.get_value_type(arguments).as_pointer()
        return builder.load(builder.bitcast(values[0], pointer))

    unpack = intrinsic(lambda typing, block: (arguments(block), unpack_arguments))

    def returning(block: Any) -> Any:
        return function(*unpack(block))

    def silent(block: Any) -> int:
        function(*unpack(block))
        return 0

    entry = returning if get_type_hints(function)["return"] is int else silent
    with _unoptimised():
        compiled = numba.cfunc(types.int64(types.voidptr), error_model="numpy")(entry)
    text = _ENTRY.format(entry=kernels.ENTRY, body=compiled.native_name.removeprefix("cfunc."))
    return object_code(compiled.inspect_llvm() + text, effort=3, only=kernels.ENTRY)


@contextmanager
def _unoptimised() -> Iterator[None]:
    """numba would optimise each function again with every caller, which takes ten times as long as
    optimising the kernel once. The setting is global, so no other code compiles meanwhile."""
    cpu_target.target_context.codegen()  # It reads the setting when it is first made.
    with global_compiler_lock:
        level = numba.config.OPT
        numba.config.OPT = type(level)(0)
        try:
            yield
        finally:
            numba.config.OPT = level


@cache
def _register(function: FunctionType) -> None:
    register_jitable(error_model="numpy", no_cfunc_wrapper=True)(function)


def _numba_type(hint: Any) -> Any:
    if hint is int or hint is float:
        return types.int64 if hint is int else types.float64
    if hasattr(hint, "_fields"):
        fields = [_numba_type(field) for field in kernels.parameter_types(hint)]
        return types.NamedTuple(fields, hint)
    return types.CPointer(numba.from_dtype(kernels.element_type(hint)))


def _emit_prefetch(context: Any, builder: Any, signature: Any, values: Any) -> None:
    word, byte = ir.IntType(32), ir.IntType(8).as_pointer()
    kind = ir.FunctionType(ir.VoidType(), [byte, word, word, word])
    callee = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
    address = builder.bitcast(builder.gep(values[0], [values[1]]), byte)
    builder.call(callee, [address, word(0), word(3), word(1)])


def _emit_call(context: Any, builder: Any, signature: Any, values: Any) -> None:
    address, *rest = values
    kind = ir.FunctionType(ir.VoidType(), [value.type for value in rest])
    builder.call(builder.inttoptr(address, kind.as_pointer()), rest)


_prefetch = intrinsic(lambda typing, array, index: (types.void(array, types.int64), _emit_prefetch))
_call = intrinsic(
    lambda typing, address, count, source, result, stride: (
        types.void(types.int64, types.int64, source, result, types.int64),
        _emit_call,
    )
)


def _prefetch_in_kernel(array, index):  # type: ignore[no-untyped-def]
    return lambda array, index: _prefetch(array, index)


def _call_in_kernel(address, count, source, result, stride):  # type: ignore[no-untyped-def]
    return lambda address, count, source, result, stride: _call(
        address, count, source, result, stride
    )


overload(kernels.prefetch)(_prefetch_in_kernel)
overload(kernels.run_routine)(_call_in_kernel)
