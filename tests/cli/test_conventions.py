"""What users expect of any command: streams, signals, colour and completion."""

import os
import pty
import signal
import subprocess
import tomllib
from pathlib import Path
from unittest.mock import Mock

import pytest

from lisac.cli import app
from tests.cli.support import HUGE, LISAC, lisac

OUTPUTS = ["--help", "check dock.lisa", "run dock.lisa --cycles 100000 --json"]


def test_version():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert lisac("--version").stdout == f"lisac {project['version']}\n"


@pytest.mark.parametrize("line", OUTPUTS)
def test_a_closed_pipe_ends_quietly_and_is_not_a_failed_threshold(line):
    reading, writing = os.pipe()
    os.close(reading)
    done = lisac(line, status=141, stdout=writing)
    os.close(writing)
    assert "pipe" not in done.stderr.lower()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("line", OUTPUTS)
def test_a_full_disk_is_an_error(line):
    with Path("/dev/full").open("w") as full:
        done = lisac(line, status=2, stdout=full)
    assert "error: cannot write the output: No space left on device" in done.stderr


def closing(streams):
    return ["sh", "-c", f'exec "$@" {streams}', "sh", *LISAC]


@pytest.mark.parametrize("line", [*OUTPUTS, "--version", "check dock.lisa -p 'P>1 [ X true ]'"])
def test_a_closed_standard_output_is_an_error_and_not_a_failed_threshold(line):
    assert "cannot write the output" in lisac(line, status=2, command=closing(">&-")).stderr


def test_closed_input_and_messages_change_no_result():
    line = "check dock.lisa --const p=0.5 --json"
    assert lisac(line, 1, command=closing("<&- 2>&-")).stdout == lisac(line, 1).stdout
    assert lisac("check absent.lisa", 2, command=closing("2>&-")).stdout == ""
    lisac("check dock.lisa", 2, command=closing("<&- >&- 2>&-"))
    for line in ("fmt -", "lsp"):
        lisac(line, command=closing("<&-"))


@pytest.mark.parametrize("bug", [IndexError, EOFError, PermissionError])
def test_a_bug_has_a_status_of_its_own(bug, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["lisac", "check", "dock.lisa"])
    monkeypatch.setattr("lisac.cli.options.load", Mock(side_effect=bug))
    assert app._run() == 70
    shown = capsys.readouterr().err
    assert bug.__name__ in shown and "a bug in lisac" in shown


@pytest.mark.parametrize("reason", ["1", "'no robot'"])
def test_skills_that_exit_are_not_a_failed_threshold(reason):
    Path("robot.py").write_text(f"raise SystemExit({reason})")
    lisac("run dock.lisa --skills robot.py", status=2)


def test_ctrl_c_stops_a_large_exploration_whose_progress_is_on_standard_error():
    Path("huge.lisa").write_text(HUGE)
    command = [*LISAC, "check", "huge.lisa", "--max-memory", "2"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes, preexec_fn=_heed_interrupts) as process:
        try:
            progress = next(line for line in process.stderr if "states" in line)
            process.send_signal(signal.SIGINT)
            output, errors = process.communicate(timeout=30)
        finally:
            process.kill()
    assert "\x1b" not in progress
    assert (process.returncode, output) == (130, "")
    assert "Traceback" not in errors


def _heed_interrupts():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # A job in the background inherits "ignore".


@pytest.mark.parametrize(("line", "status"), [("--help", 0), ("check absent.lisa", 2), ("x", 2)])
def test_no_color_on_a_terminal(line, status):
    screen, terminal = pty.openpty()
    lisac(line, status, {"NO_COLOR": "1", "TERM": "xterm"}, stdout=terminal, stderr=terminal)
    shown = os.read(screen, 10_000)
    os.close(screen)
    os.close(terminal)
    assert shown.strip()
    assert b"\x1b" not in shown


@pytest.mark.parametrize(
    ("words", "offered"),
    [("chec", "check"), ("check --cons", "--const"), ("check --select u", "uniform")],
)
def test_shell_completion(words, offered):
    env = {"COMP_WORDS": f"lisac {words}", "COMP_CWORD": str(len(words.split()))}
    assert lisac("", env=env | {"_LISAC_COMPLETE": "complete_bash"}).stdout.split() == [offered]


def test_the_completion_script_loads_and_falls_back_on_file_names():
    script = lisac("", env={"_LISAC_COMPLETE": "source_bash"}).stdout
    done = subprocess.run(["bash", "-c", f"{script}\ncomplete -p lisac"], capture_output=True)
    assert done.stdout.startswith(b"complete -o default -F")
