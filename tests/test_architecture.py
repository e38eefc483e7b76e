"""Imports point one way, and a command pays only for the libraries that it uses."""

import ast
import subprocess
import sys

import pytest

from tests.agreement import ROOT

LAYERS = [
    "diagnostics", "files", "extras", "ir", "front", "lower", "passes", "prism", "native", "solve",
    "sampling", "runtime", "pipeline", "analysis", "api", "__init__", "editor", "cli", "__main__",
]  # fmt: skip


def imports():
    """Each file, its layer, and a layer that it imports."""
    for path in (ROOT / "lisac").rglob("*.py"):
        layer = path.relative_to(ROOT / "lisac").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                for parts in ((prefix + alias.name).split(".") for alias in node.names):
                    if parts[0] == "lisac":
                        yield path, layer, parts[1] if parts[1] in LAYERS else "__init__"


def test_imports_point_to_earlier_layers():
    assert [each for each in imports() if LAYERS.index(each[2]) > LAYERS.index(each[1])] == []


def test_the_runtime_needs_only_the_ir():
    used = {target for _, layer, target in imports() if layer == "runtime"}
    assert used <= {"diagnostics", "files", "extras", "ir", "runtime"}


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("compile", {"numpy", "numba", "llvmlite", "stormpy"}),
        ("run", {"numpy", "numba", "llvmlite", "stormpy", "jinja2"}),
        ("check", {"stormpy", "jinja2", "pandas", "matplotlib"}),
    ],
)
def test_start_up_imports(command, unwanted, tmp_path):
    line = [sys.executable, "-X", "importtime", "-m", "lisac", command, ROOT / "specs/first.lisa"]
    run = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = {
        line.rpartition("|")[2].strip().partition(".")[0] for line in run.stderr.split("\n")
    }
    assert "lisac" in imported and not imported & unwanted
