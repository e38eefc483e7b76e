"""Logs and agents that lisac 0.1.0 stored, and logs of programs that are now lowered otherwise."""

import json
import shutil
from pathlib import Path

import pytest

import lisac
from tests.cli.support import lisac as command
from tests.runtime.support import ASV

SAMPLES = Path(__file__).parent / "samples"
RELEASED, RELOWERED = SAMPLES / "released", SAMPLES / "relowered"
NAMES = ("asv", "meeting", "starter")


def lines_of(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def rewritten(log, path, change=lambda header, records: None):
    """A copy of the log, as a lisac with another lowering would have written it."""
    header, *records = lines_of(log)
    header["program"] = "0" * 64
    change(header, records[1:-1])
    path.write_text("".join(json.dumps(line) + "\n" for line in (header, *records)))
    return path


def assert_replays(program, log, trace):
    _, *cycles = lisac.load(program).replay(log)
    assert [(each.number, set(each.beliefs), each.counters) for each in cycles] == [
        (each["cycle"], set(each["beliefs"]), each["counters"]) for each in lines_of(trace)
    ]


@pytest.mark.parametrize("suffix", [".lisa", ".ir.json"])
@pytest.mark.parametrize("name", NAMES)
def test_released_logs_replay(name, suffix):
    files = (RELEASED / f"{name}{end}" for end in (suffix, ".log.jsonl", ".trace.jsonl"))
    assert_replays(*files)


def reverse_everything(header, records):
    points = header["points"]
    for record in records:
        pairs = zip(record["outcomes"], points, strict=True)
        record["outcomes"] = [len(point["outcomes"]) - 1 - it for it, point in pairs][::-1]
    header["points"] = [point | {"outcomes": point["outcomes"][::-1]} for point in points[::-1]]


def add_a_point(header, records):
    header["points"].insert(0, {"subject": "a former draw", "outcomes": ["left", "right"]})
    for record in records:
        record["outcomes"].insert(0, 1)


@pytest.mark.parametrize("change", [reverse_everything, add_a_point])
@pytest.mark.parametrize("name", NAMES)
def test_released_logs_replay_whatever_the_order_of_points(name, change, tmp_path, caplog):
    log = rewritten(RELEASED / f"{name}.log.jsonl", tmp_path / "log", change)
    assert_replays(RELEASED / f"{name}.lisa", log, RELEASED / f"{name}.trace.jsonl")
    assert "either it is the log of a different program, or lisac 0.1.0" in caplog.text


def test_an_outcome_may_have_been_renamed(tmp_path):
    def rename(header, _):
        header["points"][1]["outcomes"][1] = "arrived"

    log = rewritten(RELEASED / "meeting.log.jsonl", tmp_path / "log", rename)
    assert_replays(RELEASED / "meeting.lisa", log, RELEASED / "meeting.trace.jsonl")


def without(position):
    def change(header, records):
        for points in (header["points"], *(record["outcomes"] for record in records)):
            del points[position]

    return change


def test_a_point_that_the_log_lacks_matters_only_where_it_is_open(tmp_path):
    log = rewritten(RELEASED / "meeting.log.jsonl", tmp_path / "log", without(1))
    assert_replays(RELEASED / "meeting.lisa", log, RELEASED / "meeting.trace.jsonl")
    log = rewritten(RELEASED / "asv.log.jsonl", tmp_path / "log", without(-1))
    with pytest.raises(lisac.LisaError, match=r"in cycle \d+: .* say how \+\^\[Block scanned\]"):
        list(lisac.load(RELEASED / "asv.lisa").replay(log))


@pytest.mark.parametrize("name", ["preempted-sharer", "repeated-feedback"])
def test_logs_of_programs_that_were_lowered_wrongly_replay_and_fit(name, caplog):
    files = [RELOWERED / f"{name}{end}" for end in (".lisa", ".log.jsonl", ".trace.jsonl")]
    assert_replays(*files)
    assert "followed by name" in caplog.text
    departs = "in cycle 3 of" in caplog.text and "`^[Done]`, which has no chance" in caplog.text
    assert departs == (name == "preempted-sharer")
    report = lisac.load(files[0]).fit(files[1], simulated=True)
    assert (report.cycles, sum(each.observed for each in report.annotations) > 0) == (8, True)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Crashed", "Sank", "the log of a different program"),
        ("\nACTIONS", "\nPERCEPTION PROCESS\nFog.\nACTIONS", "the log of a different program"),
        ("[Dock.]", "[Dock.] within 1", r"cannot be followed in cycle 2: \[Dock\] had"),
    ],
)
def test_an_old_log_is_refused_where_it_shows_another_program(old, new, message):
    program = lisac.loads((RELOWERED / "repeated-feedback.lisa").read_text().replace(old, new))
    with pytest.raises(lisac.LisaError, match=message):
        list(program.replay(RELOWERED / "repeated-feedback.log.jsonl"))


@pytest.mark.parametrize("outcomes", [[9] * 9, [-1] * 9, [0] * 10])
def test_damage_is_noticed_by_name_too(outcomes, tmp_path):
    def damage(_, records):
        records[0]["outcomes"] = outcomes

    log = rewritten(RELEASED / "asv.log.jsonl", tmp_path / "log", damage)
    with pytest.raises(lisac.LisaError, match="is damaged: cycle 1"):
        list(lisac.load(RELEASED / "asv.lisa").replay(log))


def test_a_new_log_outlives_the_lowering_but_not_an_edit(tmp_path, caplog):
    with lisac.loads(ASV).agent(seed=2, log=tmp_path / "run") as agent:
        states = [cycle.state for cycle in (agent.now, *agent.cycles(40))]
    log = rewritten(tmp_path / "run", tmp_path / "log", reverse_everything)
    tidied = "// New.\n\n" + ASV.replace(" then", "  then") + '"new": P=? [ F true ]'
    assert [cycle.state for cycle in lisac.loads(tidied).replay(log)] == states
    assert "another version of lisac" in caplog.text
    edited = lisac.loads(ASV.replace("p_rough = 0.1", "p_rough = 0.2"))
    for read in (edited.replay, lambda log: edited.fit(log, simulated=True)):
        with pytest.raises(lisac.LisaError, match="the log of a different program"):
            read(log)


def test_an_edit_of_a_members_file_is_noticed(tmp_path):
    shutil.copytree(SAMPLES.parents[2] / "specs", tmp_path / "specs")
    team, member = tmp_path / "specs/survey-team.lisa", tmp_path / "specs/survey/inspector.lisa"
    with lisac.load(team).agent(seed=1, log=tmp_path / "run") as agent:
        agent.run(3)
    member.write_text(member.read_text("utf-8") + "\nINITIAL BELIEFS\nKeen.\n", "utf-8")
    with pytest.raises(lisac.LisaError, match="the log of a different program"):
        lisac.load(team).replay(tmp_path / "run")


def test_a_stored_agent_whose_weights_fall_short_must_be_compiled_again():
    message = command(f"check '{RELOWERED / 'short-weights.ir.json'}'", status=2).stderr
    assert "[Dock] outcome are no distribution: they do not add up to 1" in message
    assert "lisac compile FILE" in message
