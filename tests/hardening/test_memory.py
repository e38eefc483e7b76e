"""Under a cap on memory, ordinary work succeeds and a model that is too large gets a message."""

import sys

import pytest

from lisac.cli import app
from lisac.front import reading
from lisac.native import work
from tests.cli.support import DOCK, lisac

TOO_WIDE = """
PERCEPTION PROCESS
For each i in 1..23: Gust <i>. {[], [0.5, 1, 0]}
PROPERTIES
P=? [ F<=3 all(i in 1..23: ^[Gust <i>]) ]
"""


def cap():
    import resource

    resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize(
    ("command", "text", "status", "shown"),
    [("check", DOCK, 0, "0.96"), ("simulate", DOCK, 0, "docks"), ("check", TOO_WIDE, 2, "memory")],
    ids=["check", "simulate", "too large"],
)
def test_two_gigabytes(command, text, status, shown, tmp_path):
    (tmp_path / "a.lisa").write_text(text)
    done = lisac(f"{command} a.lisa", status, cwd=tmp_path, preexec_fn=cap)
    assert shown in done.stdout + done.stderr


def test_any_command_that_runs_out_of_memory_says_so(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["lisac", "compile", "a.lisa"])
    monkeypatch.setattr(reading, "read_source", lambda path: bytearray(2**60))
    assert app._run() == 2
    assert "not enough memory" in capsys.readouterr().err


def test_a_containers_limit_counts(tmp_path, monkeypatch):
    limit = tmp_path / "memory.max"
    monkeypatch.setattr(work, "_CONTAINER_MEMORY", limit)
    limit.write_text("4096\n")
    assert work.Work().memory == 4096
    limit.write_text("max\n")
    assert work.Work().memory > 4096
