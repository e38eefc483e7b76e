import json
import signal
import subprocess
import sys

import pytest
from typer.testing import CliRunner

import lisac
from lisac.cli.app import application
from tests.sampling.support import ROOT

ASV = str(ROOT / "specs/asv.lisa")


def simulate(*arguments):
    return (
        CliRunner()
        .invoke(application(), ["simulate", ASV, *arguments], catch_exceptions=False)
        .stdout
    )


def test_json_and_text_name_the_policy():
    options = "--runs", "500", "--seed", "1", "-p", "duration"
    report = json.loads(simulate(*options, "--json"))
    [result] = report["results"]
    assert result["name"] == "duration" and result["low"] < result["value"] < result["high"]
    text = simulate(*options)
    assert all(part in text for part in ("95%", "approximate", "uniformly", report["policy"]))


def test_a_fixed_selection_is_named_too():
    for select, words in (("first", "first applicable"), ("uniform", "uniformly")):
        assert words in simulate("--runs", "1", "-p", "aborted", "--select", select)


def test_each_runs_measures_are_written(tmp_path):
    measures = "--measure", 'R{"cycles"}', "--measure", "1 / #[Blocks done]"
    simulate(*measures, "--cycles", "2", "--runs", "2", "--values", str(tmp_path / "runs.csv"))
    assert (tmp_path / "runs.csv").read_text().splitlines() == ["measure 1,measure 2", "2,", "2,"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-p", "P=? [ F P>0.5 [ X ^[Abort] ] ]"], "nested"),
        (["--runs", "0"], "--runs is 0"),
        (["--confidence", "95"], "such as 0.99"),
        (["--precision", "0"], "half-width"),
        (["--precision", "0.1", "--runs", "5"], "both given"),
        (["--cycles", "5"], "--max-cycles"),
        (["--maximize", "^[Abort]"], "one P or R query"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(lisac.LisaError, match=message):
        simulate(*arguments)


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
def test_ctrl_c_ends_a_long_simulation():
    command = [sys.executable, "-m", "lisac", "simulate", ASV, "--runs", str(10**12)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "runs done" in line)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130
