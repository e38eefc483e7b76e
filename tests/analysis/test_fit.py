"""`fit` on the logs of runs whose skills behave in known ways."""

import json
from pathlib import Path
from random import Random

import pytest

import lisac
from tests.cli.support import lisac as command

FERRY = """
CONSTANTS
p_dock = 0.8.
PERCEPTION PROCESS
Fog. {[], [0.25, 3, 1], [0.5, 2, 0]}
Buoy. {[~Fog], [0.5, 2, 0], [1, 1, 0]}
ACTIONS
Dock.
  when ^[Fog] {Docked [0.4, 4, 1], Missed [0.6, 1, 0]}
  otherwise {Docked [p_dock, 4, 2], Missed [1 - p_dock, 1, 0]}
EXECUTABLE PLANS
Whenever true then [Dock.] within 5.
"""

LEAK = """
WORLD
PERCEPTION PROCESS
Leaking. {[], [0.05, 1, 0], [0.05, 1, 0]}
AGENT
PERCEPTION PROCESS
Alarm. {[Leaking], [0.5, 2, 0], [0.5, 2, 0]}
ACTIONS
Test.
  when ^[Leaking] {Wet [0.9, 1, 0], Dry [0.1, 1, 0]}
  otherwise {Wet [0.1, 1, 0], Dry [0.9, 1, 0]}
EXECUTABLE PLANS
Whenever true then [Test.].
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def record(text, cycles, skills=None, log="run.jsonl", seed=1, **constants):
    program = lisac.loads(text, constants)
    with program.agent(seed=seed, skills=skills, log=log, report=lambda _: None) as agent:
        agent.run(cycles)
    return log


def by_name(report):
    return {(each.subject, each.case, each.part): each for each in report.annotations}


def skills_for(actions=(), percepts=()):
    skills = lisac.Skills(inline=True)
    for name, function in dict(actions).items():
        skills.action(name)(function)
    for name, function in dict(percepts).items():
        skills.percept(name)(function)
    return skills


def test_every_annotation_is_recovered_by_case_through_timeouts_and_ends_of_logs():
    logs = [record(FERRY, 1500, log=f"{seed}.jsonl", seed=seed) for seed in range(8)]
    report = lisac.loads(FERRY).fit(logs, simulated=True, confidence=0.999)
    assert (report.logs, report.cycles, len(report.annotations)) == (8, 12000, 8)
    for fitted in report.annotations:
        assert fitted.status == "consistent"
        for quantity, estimate in fitted.estimates.items():
            assert estimate.low <= fitted.declared[quantity] <= estimate.high, fitted
        assert fitted.estimates["probability"].high - fitted.estimates["probability"].low < 0.15
    clear = by_name(report)["[Dock]", 2, "^[Docked]"]
    assert clear.cut_short > 100
    assert clear.estimates["longest"].value == 6, "no execution was let run that long"


def test_only_the_wrong_case_is_flagged():
    report = lisac.loads(FERRY).fit(record(FERRY, 4000, p_dock=0.6), simulated=True)
    assert {(each.subject, each.case) for each in report.contradicted} == {("[Dock]", 2)}
    assert "p_dock=3/5" in report.notes[-1]
    assert not lisac.loads(FERRY, {"p_dock": 0.6}).fit("run.jsonl", simulated=True).contradicted


def test_a_real_percept_is_fitted_from_its_readings_alone():
    random, held, due = Random(1), False, 6

    def fog():
        nonlocal held, due
        due -= 1
        if not due:
            held ^= random.random() < (0.5 if held else 0.4)
            due = 2 if held else random.randint(5, 7)
        return held

    report = lisac.loads(FERRY).fit(record(FERRY, 6000, skills_for(percepts={"Fog": fog})))
    on, off = report.annotations
    assert (on.status, off.status) == ("contradicted", "consistent")
    assert (on.estimates["shortest"].value, on.estimates["longest"].value) == (5, 7)
    assert on.estimates["probability"].low < 0.4 < on.estimates["probability"].high
    assert report.notes == ("simulated in every log, and so not fitted: ^[Buoy], [Dock]",)


@pytest.mark.parametrize("limit", ["", "within 2"])
def test_an_early_feedback_counts_when_it_came_not_when_it_was_believed(limit):
    text = "ACTIONS\nGo. {Back after lunch [1,4,0]}\nEXECUTABLE PLANS\n"
    text += f"Whenever true then [Go.] {limit}."
    [fitted] = lisac.loads(text).fit(record(text, 60, skills_for({"Go": lambda: None}))).annotations
    assert fitted.status == "contradicted" and fitted.observed >= 10
    assert fitted.estimates["longest"].value == 1


def test_an_action_that_never_ends_and_a_feedback_of_probability_zero_are_flagged():
    text = "ACTIONS\nGo. {Good [1,1,0], Bad [0,1,0]}\nEXECUTABLE PLANS\nWhenever true then [Go.]."
    program = lisac.loads(text)
    bad = by_name(program.fit(record(text, 9, skills_for({"Go": lambda: "Bad"}))))
    assert "ruled out" in bad["[Go]", None, "^[Bad]"].reasons[0]
    report = program.fit(record(text, 9, skills_for({"Go": lambda: 1 / 0})))
    assert report.contradicted[0].reasons == ("nothing had come after 1 cycle, once",)
    assert "misbehaved" in report.notes[0]


def test_what_depends_on_the_world_is_not_identifiable():
    random = Random(2)
    skills = skills_for({"Test": lambda: random.choice(["Wet", "Dry"])}, {"Alarm": lambda: False})
    found = by_name(lisac.loads(LEAK).fit(record(LEAK, 200, skills)))
    assert found.pop(("^[Alarm]", None, "off")).status == "not observed"
    assert {(it.status, len(it.estimates)) for it in found.values()} == {("not identifiable", 0)}
    found = by_name(lisac.loads(LEAK).fit(record(LEAK, 4000), simulated=True))
    assert found["^[Alarm]", None, "on"].status == "not identifiable"
    assert found["^[Alarm]", None, "off"].status == "consistent"


def test_what_no_world_explains_is_flagged():
    readings = iter([True, False] * 10)
    log = record(LEAK, 20, skills_for(percepts={"Alarm": lambda: next(readings)}))
    assert lisac.loads(LEAK).fit(log).contradicted


def test_old_logs_judge_an_edited_program_even_with_new_cases():
    log, edited = record(FERRY, 3000), lisac.loads(FERRY.replace("when ^[Fog]", "when ^[Buoy]"))
    with pytest.raises(lisac.LisaError, match="--ran"):
        edited.fit(log, simulated=True)
    report = edited.fit([log, f"./{log}"], ran=lisac.loads(FERRY), simulated=True)
    assert report.cycles == 3000
    assert {each.subject for each in report.contradicted} == {"[Dock]"}
    other = lisac.loads(FERRY.replace("Fog", "Mist"))
    with pytest.raises(lisac.LisaError, match=r"had no \^\[Mist\]"):
        other.fit(log, ran=lisac.loads(FERRY), simulated=True)


def test_the_command_and_the_data_frame():
    Path("ferry.lisa").write_text(FERRY)
    record(FERRY, 300, log="simulated.jsonl")
    assert "--simulated" in command("fit ferry.lisa simulated.jsonl", 2).stderr
    record(FERRY, 300, skills_for({"Dock": lambda: "Missed"}))
    done = command("fit ferry.lisa run.jsonl simulated.jsonl", 1)
    assert "[Dock], case 2 (line 10)\n  ^[Docked]: contradicted" in done.stdout
    assert "simulated.jsonl is left out" in done.stderr
    Path("cut.jsonl").write_text(Path("run.jsonl").read_text()[:-20])
    notes = json.loads(command("fit ferry.lisa cut.jsonl simulated.jsonl --json", 1).stdout)[
        "notes"
    ]
    assert "simulated.jsonl is left out" in notes[0] and "cut.jsonl was cut short" in notes[1]
    missed = json.loads(command("fit ferry.lisa run.jsonl --json", 1).stdout)["annotations"][1]
    assert missed["estimates"]["probability"].items() >= {"declared": 0.6, "value": 1}.items()
    frame = lisac.loads(FERRY).fit("run.jsonl").to_frame()
    assert frame.query("quantity == 'probability'")["declared"].tolist() == [0.4, 0.6, 0.8, 0.2]


MIXTURE = """
ACTIONS
Dock. {Docked [0.5, 2, 0], Missed [0.2, 3, 1], Docked [0.3, 7, 1]}
EXECUTABLE PLANS
Whenever true then [Dock.]%s.
"""


@pytest.mark.parametrize("limit", ["", " within 5", " within 7"])
def test_a_mixture_of_delays_is_fitted_as_one_feedback(limit):
    text = MIXTURE % limit
    report = lisac.loads(text).fit(record(text, 6000), simulated=True)
    docked, missed = report.annotations
    assert (docked.status, missed.status) == ("consistent", "consistent")
    assert docked.declared == {"probability": 0.8, "shortest": 2, "longest": 8}
    for quantity, estimate in docked.estimates.items():
        assert estimate.low <= docked.declared[quantity] <= estimate.high


@pytest.mark.parametrize("other", ["[0.3, 2, 0], Docked [0.5, 7, 1]", "[0.8, 5, 3]"])
def test_a_mixture_is_contradicted_by_other_delays_with_the_same_ends(other):
    text = MIXTURE % ""
    truth = text.replace("[0.5, 2, 0]", other).replace(", Docked [0.3, 7, 1]", "")
    report = lisac.loads(text).fit(record(truth, 3000), ran=lisac.loads(truth), simulated=True)
    assert report.annotations[0].status == "contradicted"
