"""A cached kernel is used only while all that made it is the same."""

import importlib
import shutil
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from lisac.native import kernel_inputs
from lisac.native.kernel_inputs import KernelInputs, toolchain

# Only `values` changes. It has no function, so no text of a function gives the change away.
MODULES = {
    "values": """
from enum import IntEnum
import numpy as np
from numpy.typing import NDArray
Kind = IntEnum("Kind", "DRAW CHOICE")
FIRST, SECOND = range(2)
SCALE, DOTTED, DEFAULT, INNER, ENCLOSED = 0.5, 10, 100, 1000, 10000
PAIR, TABLE, SALT = (0, 7), np.array([0, 8]), np.uint64(9)
Cells = NDArray[np.int32]
""",
    "helpers": """
from typing import NamedTuple
from . import values
from .values import DEFAULT, Cells
class Record(NamedTuple):
    cells: Cells
def helper(n, more=DEFAULT):
    def inner():
        return values.INNER
    return n + more + inner()
def adding(amount):
    return lambda n: n + amount
add = adding(values.ENCLOSED)
""",
    "main": """
import package.values
from lisac.native.kernels import kernel
from . import helpers
from .values import FIRST, PAIR, SALT, SCALE, TABLE, Kind
@kernel
def total() -> int:
    named = Kind.CHOICE.value + FIRST + int(4 * SCALE) + package.values.DOTTED
    return helpers.add(helpers.helper(named))
@kernel
def other(record: helpers.Record) -> int:
    return record.cells[PAIR[1]] + TABLE[1] + SALT
""",
}
TOTAL = 2 + 0 + 2 + 10 + 100 + 1000 + 10000


@pytest.fixture
def release(tmp_path, monkeypatch):
    """Imports the package afresh, with some of its text replaced."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def forget():
        for name in [name for name in sys.modules if name.split(".")[0] == "package"]:
            del sys.modules[name]

    def release(old="", new=""):
        folder = tmp_path / str(len(sys.path))
        (folder / "package").mkdir(parents=True)
        for name, text in {"__init__": "", **MODULES}.items():
            (folder / f"package/{name}.py").write_text(text.replace(old, new))
        monkeypatch.syspath_prepend(folder)
        forget()
        return importlib.import_module("package.main")

    yield release
    forget()
    toolchain.cache_clear()


def keys(main):
    toolchain.cache_clear()
    return [KernelInputs(kernel.__wrapped__).key for kernel in (main.total, main.other)]


def test_a_reordered_enum_gives_the_new_number_and_not_the_cached_one(release):
    assert release().total() == TOTAL
    assert release("DRAW CHOICE", "CHOICE DRAW").total() == TOTAL - 1


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("FIRST, SECOND =", "SECOND, FIRST ="),
        ("0.5,", "0.25,"),
        (" 10,", " 11,"),
        (" 10,", " 10.0,"),
        (" 100,", " 101,"),
        (" 1000,", " 1001,"),
        ("10000", "10001"),
        ("(0, 7)", "(0, 6)"),
        ("[0, 8]", "[0, 6]"),
        ("uint64(9)", "int64(9)"),
        ("np.int32", "np.int64"),
        ("n + more", "n - more"),
    ],
)
def test_the_key_follows_every_value_and_helper(release, old, new):
    assert keys(release()) == keys(release()) != keys(release(old, new))


@pytest.mark.parametrize("name", ["sys.version", "numpy.__version__", "llvmlite.__version__"])
def test_the_key_follows_versions(release, monkeypatch, name):
    before = keys(main := release())
    monkeypatch.setattr(name, "0")
    assert keys(main) != before


def test_the_key_follows_numba_and_its_settings(release, monkeypatch):
    before = keys(main := release())
    assert f'"{version("numba")}"' in repr(toolchain())
    monkeypatch.setenv("NUMBA_OPT", "0")
    assert keys(main) != before


@pytest.mark.parametrize("name", ["kernels.py", "kernel_compiler.py", "machine.py"])
def test_the_key_follows_the_compiler(release, monkeypatch, tmp_path, name):
    before = keys(main := release())
    copy = shutil.copytree(Path(kernel_inputs.__file__).parent, tmp_path / "native")
    (copy / name).write_text("")
    monkeypatch.setattr(kernel_inputs, "__file__", str(copy / "kernel_inputs.py"))
    assert keys(main) != before
