"""`lisac run` and `lisac replay`, as whole processes."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import lisac
from lisac.runtime.trace import json_records
from tests.runtime.support import ASV

LISAC = [sys.executable, "-m", "lisac"]
SAMPLES = Path(__file__).with_name("samples")

HANGING = """
import asyncio, threading
import lisac

skills = lisac.Skills(patience=0.2)
skills.at_shutdown(lambda: print("engines off"))

@skills.percept("Sea is rough")
async def sea():
    return await asyncio.to_thread(threading.Event().wait)

@skills.action("Plan a route", blocking=True)
def plan():
    print("planning")
    threading.Event().wait()
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("asv.lisa").write_text(ASV)


def command(line, status=0):
    done = subprocess.run([*LISAC, *line.split()], capture_output=True, text=True, timeout=120)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def test_a_run_says_how_it_chooses_and_its_seed_repeats_it():
    text = command("run asv.lisa --cycles 40").stdout
    assert "(+^[Block scanned]) are resolved uniformly at random" in text.splitlines()[0]
    assert "gained ^[Route ready]" in text
    seed = text.split()[1].rstrip(".")
    assert command(f"run asv.lisa --cycles 40 --seed {seed}").stdout == text


def test_a_caveat_on_the_whole_run_is_in_its_json():
    Path("robot.py").write_text(HANGING)
    ran = command("run asv.lisa --skills robot.py --cycles 1 --json")
    [note] = json.loads(ran.stdout)["notes"]
    assert "without a rate" in note and note in ran.stderr


def test_json_replays_under_the_logged_constants_and_selection():
    options = "--const blocks=2 --const p_rough=1/3 --select uniform"
    ran = command(f"run asv.lisa --cycles 60 --seed 3 {options} --json --log run.jsonl")
    assert [json.loads(line)["cycle"] for line in ran.stdout.splitlines()] == list(range(1, 61))
    assert "Seed 3." in ran.stderr
    facts = json.loads(ran.stdout.splitlines()[0])["run"]
    assert facts == {"seed": 3, "real": [], "choices": "uniformly at random"}
    assert command("replay asv.lisa run.jsonl --json").stdout == ran.stdout
    Path("run.jsonl").write_text(Path("run.jsonl").read_text()[:-20])
    cut = command("replay asv.lisa run.jsonl --json")
    assert cut.stdout.splitlines() == ran.stdout.splitlines()[:-1]
    assert "cut short" in cut.stderr


def test_a_compiled_agent_runs_without_its_source_or_heavy_libraries():
    program = lisac.load("asv.lisa")
    program.compile(emit="ir")
    Path("asv.lisa").unlink()
    script = (
        "import sys; sys.modules.update(dict.fromkeys(['lark', 'numpy', 'lisac.front', 'asyncio']))"
        "\nfrom lisac.cli.app import main; main()"
    )
    line = [sys.executable, "-c", script, "run", "asv.ir.json", "--seed", "2", "--json"]
    out = subprocess.run(line, capture_output=True, text=True, check=True).stdout
    beliefs = [tuple(json.loads(line)["beliefs"]) for line in out.splitlines()]
    assert beliefs == [cycle.beliefs for cycle in program.run(100, seed=2)]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_live_run_cleanly_though_a_skill_hangs(stop):
    Path("robot.py").write_text(HANGING)
    line = "run asv.lisa --skills robot.py --rate 100 --json --log run.jsonl"
    with subprocess.Popen(
        [*LISAC, *line.split()],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A test runner in the background may have been told to ignore Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            records = [json.loads(process.stdout.readline()) for _ in range(5)]
            process.send_signal(stop)
            _, errors = process.communicate(timeout=60)
        finally:
            process.kill()
    assert process.returncode == 130
    assert "late" in [incident["kind"] for incident in records[3]["incidents"]]
    assert errors.index("planning") < errors.index("did not stop") < errors.index("engines off")
    assert "Traceback" not in errors
    assert Path("run.jsonl").read_text().endswith('{"end":true}\n')


@pytest.mark.parametrize(
    ("skills", "options", "message"),
    [
        ("import no_such_driver", "", "No module named 'no_such_driver' (robot.py, line 1)"),
        ("def", "", "SyntaxError"),
        ("", "", "defines no skills"),
        (HANGING, "--log asv.lisa", "is not a log"),
        (HANGING, "--rate 0", "the rate cannot be 0"),
    ],
    ids=["import", "syntax", "empty", "log", "rate"],
)
def test_bad_input_is_refused_before_any_skill_runs(skills, options, message):
    Path("robot.py").write_text(skills)
    done = command(f"run asv.lisa --skills robot.py {options}", status=2)
    assert message in done.stderr
    assert "planning" not in done.stderr
    assert Path("asv.lisa").read_text() == ASV


def test_files_of_version_1_keep_loading():
    cycles = list(lisac.load(SAMPLES / "v1.ir.json").replay(SAMPLES / "v1.log.jsonl"))
    stored = map(json.loads, (SAMPLES / "v1.trace.jsonl").read_text().splitlines())
    for record, then in zip(json_records(cycles), stored, strict=True):
        assert json.loads(json.dumps({key: record[key] for key in then})) == then
