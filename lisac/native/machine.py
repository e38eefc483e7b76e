"""LLVM for this machine: from its text to object code, and from object code to addresses."""

from functools import cache

import llvmlite.binding as llvm

llvm.initialize_native_target()
llvm.initialize_native_asmprinter()

_FEATURES = llvm.get_host_cpu_features()
HOST = (
    llvm.llvm_version_info,
    llvm.get_process_triple(),
    llvm.get_host_cpu_name(),
    _FEATURES.flatten(),
)
LANES = 16 if _FEATURES.get("avx512f") else 8 if _FEATURES.get("avx2") else 4
"""How many 32-bit numbers one vector register holds."""


def object_code(text: str, effort: int, only: str | None = None) -> bytes:
    """Compile a module. With `only`, optimise it as a whole for the sake of that one function."""
    module, target = llvm.parse_assembly(text, llvm.create_context()), _target(effort)
    module.triple = target.triple
    if only:
        for function in module.functions:
            if not function.is_declaration and function.name != only:
                function.linkage = "internal"
        passes = llvm.create_pass_builder(target, llvm.create_pipeline_tuning_options(effort))
        passes.getModulePassManager().run(module, passes)
    return bytes(target.emit_object(module))


class Library:
    """Loaded object code. Its addresses are good while it lives."""

    def __init__(self, code: bytes) -> None:
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target(0))
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._engine.finalize_object()

    def address(self, name: str) -> int:
        return int(self._engine.get_function_address(name))


def _target(effort: int) -> llvm.TargetMachine:
    return _host().create_target_machine(
        llvm.get_host_cpu_name(), _FEATURES.flatten(), opt=effort, jit=True
    )


@cache
def _host() -> llvm.Target:
    return llvm.Target.from_triple(llvm.get_process_triple())
