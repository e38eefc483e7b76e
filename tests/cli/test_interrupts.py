"""Ctrl-C ends a command that would take minutes, and nothing of it is left behind."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from tests.cli.support import HUGE, LISAC
from tests.runtime.support import eventually, has_ended

PATIENCE = 10
"""Seconds. The aim is one, but the machine may be busy."""

# Stands for a native call on a huge model: it takes a minute, and signals do not end it.
STUCK = """
import importlib, signal, sys, time
from lisac.cli.app import main

def stuck(*arguments):
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    print("stuck", file=sys.stderr, flush=True)
    time.sleep(60)

setattr(importlib.import_module(sys.argv.pop(1)), sys.argv.pop(1), stuck)
main()
"""


@contextmanager
def started(command, **environment):
    Path("tmp").mkdir()
    with subprocess.Popen(
        command,
        env=os.environ | {"TMPDIR": str(Path("tmp").absolute())} | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def interrupted_when_stuck(module, function, line, **environment):
    command = [sys.executable, "-c", STUCK, module, function, *line.split()]
    with started(command, **environment) as process:
        assert "stuck\n" in process.stderr
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 130
        output, errors = process.communicate()
    assert "Traceback" not in errors
    return output, errors


@pytest.mark.parametrize(
    "command", ["check", "lint", "stats", "graph --states", "explain --property docks", "simulate"]
)
def test_llvm_is_not_waited_for(command):
    interrupted_when_stuck("lisac.native.codegen", "object_code", f"{command} dock.lisa")


def test_a_sweep_still_says_how_far_it_got():
    line = "sweep dock.lisa --const tries=1:3 --json"
    output, errors = interrupted_when_stuck("lisac.native.codegen", "object_code", line)
    assert '"unfinished": 3' in output and "0 points finished" in errors


def test_compiling_a_kernel_is_not_waited_for():
    stuck = "lisac.native.kernel_compiler", "compile_kernel"
    interrupted_when_stuck(*stuck, "check dock.lisa", XDG_CACHE_HOME=str(Path.cwd()))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("engine", ["--engine storm", "--prism launcher"])
def test_no_child_or_folder_outlives_us(engine, stop):
    Path("huge.lisa").write_text(HUGE)
    Path("launcher").write_text("#!/bin/sh\ntrap '' INT TERM HUP\nsleep 60 &\nwait\n")
    Path("launcher").chmod(0o755)
    with started([*LISAC, "check", "huge.lisa", "--max-memory", "2", *engine.split()]) as process:
        assert any("waiting for" in line for line in process.stderr)
        family = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(stop)
        assert process.wait(PATIENCE) == (130 if stop == signal.SIGINT else -stop)
    assert family
    eventually(lambda: all(map(has_ended, family)))
    assert not list(Path("tmp").iterdir())
