import json
import random

import pytest

from lisac.diagnostics import LisaError
from lisac.runtime.agent import Agent
from lisac.runtime.log import Log
from lisac.runtime.policies import Policy
from lisac.runtime.skills import Skills
from lisac.runtime.trace import as_json
from tests.runtime.support import ASV, BAD_INDEX, CHOICE, compiled


@pytest.fixture(scope="module")
def asv():
    return compiled(ASV)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.jsonl"


def record(model, path, cycles=20, **options):
    with Agent(model, seed=4, log=path, **options) as agent:
        return [as_json(cycle) for cycle in (agent.now, *agent.cycles(cycles))]


def replayed(model, log):
    return [as_json(cycle) for cycle in log.replay(model)]


def test_a_run_that_leaves_the_model_replays_exactly(asv, path):
    skills, rng = Skills(), random.Random(1)
    skills.percept("Sea is rough")(lambda: rng.random() < 0.2)
    skills.action("Ask the operator", on_error="Continue")(lambda: 1 / 0)
    run = record(asv, path, 200, skills=skills)
    assert {"failed", "impossible"} <= {i["kind"] for cycle in run for i in cycle["incidents"]}
    log = Log(path)
    assert replayed(asv, log) == run
    assert (log.real, log.cut_short) == ({"^[Sea is rough]", "[Ask the operator]"}, False)


def test_a_policys_values_are_kept_as_strict_json(path):
    class Valuer(Policy):
        def choose(self, choice):
            choice.values.update({"plan 1": float("inf"), "plan 2": 0.5})

    model = compiled(CHOICE)
    run = record(model, path, policy=Valuer())
    assert '"plan 1":"inf"' in path.read_text()
    assert replayed(model, Log(path)) == run


def test_a_log_cut_anywhere_replays_up_to_the_cut(path):
    model = compiled(CHOICE)
    run, whole = record(model, path, 3), path.read_bytes()
    for size in range(whole.index(b"\n") + 1, len(whole) - 1, 7):
        path.write_bytes(whole[:size])
        log = Log(path)
        cycles = replayed(model, log)
        assert log.cut_short
        assert cycles == run[: whole[: size + 1].count(b"\n") - 1]


def test_each_cycle_is_on_disk_at_once(asv, path):
    with Agent(asv, log=path) as agent:
        agent.run(3)
        assert len(replayed(asv, Log(path))) == 4


def test_a_fault_replays_too(path):
    model = compiled(BAD_INDEX)
    with pytest.raises(LisaError) as ran:
        record(model, path)
    with pytest.raises(LisaError) as again:
        replayed(model, Log(path))
    assert str(again.value) == str(ran.value)


def test_a_different_program_is_noticed_but_new_comments_are_not(asv, path):
    run = record(asv, path)
    assert replayed(compiled("// New.\n\n" + ASV + '"new": P=? [ F true ]'), Log(path)) == run
    for change in (("p_rough = 0.1", "p_rough = 0.2"), ("+#[Blocks skipped]", "-#[Blocks done]")):
        with pytest.raises(LisaError, match="a different program"):
            Log(path).replay(compiled(ASV.replace(*change)))


def test_only_a_log_is_overwritten(asv, path):
    record(asv, path)
    assert record(asv, path, 2) == replayed(asv, Log(path))
    path.write_text(ASV)
    with pytest.raises(LisaError, match="is not a log"):
        record(asv, path)
    assert path.read_text() == ASV
    with pytest.raises(LisaError, match="cannot write"):
        record(asv, path.parent)


@pytest.mark.parametrize(
    ("line", "change", "message"),
    [
        (0, {"version": 3}, "upgrade lisac"),
        (0, {"format": "other"}, "line 1, it lacks"),
        (0, {"real": 3}, "line 1"),
        (0, {"select": "best"}, "line 1"),
        (3, {"cycle": 7}, "line 4, cycle 2 is missing"),
        (3, {"outcomes": "000"}, "line 4"),
        (3, {"outcomes": [0]}, "cycle 2 does not fit"),
        (3, {"outcomes": [2] * 9}, "cycle 2 does not fit"),
        (3, {"incidents": [{"kind": "odd", "subject": "", "message": ""}]}, "unknown kind"),
        (3, {"decisions": [[]]}, "line 4"),
        (3, b"{oops", "line 4"),
        (3, b"\xff\xfe\x00", "line 4"),
        (3, b'{"end":true}', "more follows"),
        pytest.param(3, b"[" * 100_000, "line 4", id="nested"),
    ],
)
def test_a_damaged_log_is_refused(asv, path, line, change, message):
    record(asv, path)
    lines = path.read_bytes().splitlines()
    is_text = isinstance(change, bytes)
    lines[line] = change if is_text else json.dumps(json.loads(lines[line]) | change).encode()
    path.write_bytes(b"\n".join(lines))
    with pytest.raises(LisaError, match=message):
        replayed(asv, Log(path))


def test_a_log_that_an_editor_saved_again_still_replays(asv, path):
    run = record(asv, path)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n \r\n") + b"\r\n")
    assert replayed(asv, Log(path)) == run
