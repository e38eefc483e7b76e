"""What the commands print for a team."""

import json
import subprocess
import sys

import pytest

import lisac
from lisac.runtime.envelopes import read
from lisac.runtime.sequence import diagram
from lisac.runtime.trace import json_records, trace
from tests.teams.support import SPECS, team

MEETING = SPECS / "meeting.lisa"
PAIR = """
AGENT A
INITIAL BELIEFS
Fog. {{0.25}}
INITIAL ACTIONS
{}
AGENT B
CHANNELS
A to B. {{[0.5, 3, 0]}} holds 1
"""


def run(*arguments):
    command = [sys.executable, "-m", "lisac", "run", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def linted(compiled):
    findings = compiled.lint().findings
    return {each.diagnostic.code: float(each.probability.value) for each in findings}


def test_the_trace_and_its_json_hold_messages_and_commitments():
    cycles = lisac.load(MEETING).run(3)
    text = "\n".join(trace(cycles))
    assert "sent Alice to Bob: request [Attend]" in text
    assert "deleted Alice: reply(Bob, Alice, [Attend])" in text
    second = json.loads(json.dumps(list(json_records(cycles))))[1]
    messages = [(each["what"], each["sender"], each["performative"]) for each in second["messages"]]
    assert messages == [("delivered", "Alice", "request"), ("sent", "Bob", "agree")]
    assert ("added", "Bob", "act") in [
        (c["what"], c["debtor"], c["owes"]) for c in second["commitments"]
    ]


def test_run_prints_a_diagram_or_envelopes_also_from_the_ir(tmp_path):
    [compiled] = lisac.load(MEETING).compile(tmp_path, emit="ir")
    lines = run(compiled, "--sequence", "text").stdout.splitlines()
    assert lines[:2] == ["cycles     Alice         Bob", "1-2        |- request -->|  [Attend]"]
    envelopes = run(MEETING, "--envelopes", "xml").stdout.splitlines()
    assert [read(line.encode()).performative for line in envelopes[:3]] == [
        "request",
        "agree",
        "ack",
    ]


@pytest.mark.parametrize(
    "arguments", [(SPECS / "first.lisa",), (MEETING, "--json")], ids=["one agent", "two formats"]
)
def test_a_diagram_that_makes_no_sense_is_refused(arguments):
    result = run(*arguments, "--sequence", "text")
    assert (result.returncode, result.stdout) == (2, "")


def test_mermaid_gets_no_syntax_from_a_sentence():
    compiled = team(PAIR.format("[Request B to [a; click m1 #1 & %%{x}%%].]"))
    *_, arrow = diagram(compiled.model.team, compiled.run(2), "mermaid")
    assert arrow == (
        "  m1-->>m2: 1 request [a#59; click m1 #35;1 #38; #37;#37;#123;x#125;#37;#37;] (under way)"
    )


def test_lint_gives_the_chance_of_a_failed_precondition_and_of_a_full_channel():
    twice = "[Inform B that ^[Fog].] [Restate to B that ^[Fog].]"
    heeded = PAIR + "AGENT B\nEXECUTABLE PLANS\nIf ^[Fog] then +^[Slow]."
    found = linted(team(heeded.format(twice)))
    assert found == pytest.approx({"failed-precondition": 0.75, "full-channel": 0.25})
    assert linted(team(heeded.format("when ^[Fog] [Tell B that ^[Fog].] end"))) == {}


def test_lint_gives_the_chance_of_a_commitment_left_open():
    assert linted(lisac.load(MEETING)) == {}
    lossy = linted(lisac.load(MEETING, {"p": "0.9"}))
    assert lossy == pytest.approx({"open-commitment": 1 - 0.9**4})


def test_a_message_that_nobody_sends_is_a_warning():
    text = PAIR.format("[Request B to [Dive].]") + "AGENT B\nEXECUTABLE PLANS\n"
    text += "If A gives a request to [Task] then +^[Heard]."
    assert "never-set" in {each.code for each in team(text.replace("Task", "Drive")).findings}
    assert "never-set" not in {each.code for each in team(text.replace("Task", "dive")).findings}


def test_a_commitment_that_no_message_makes_is_a_warning():
    def codes(debt):
        text = PAIR.format("[Request B to [Dive].]") + f"B to A.\nPROPERTIES\nP=? [ F {debt} ]"
        return {each.code for each in team(text).findings}

    assert "never-set" in codes("A owes B a reply")
    assert "never-set" not in codes("B owes A a reply")


def test_check_says_that_choices_see_the_whole_team():
    text = PAIR.format("+^[Go]") + "AGENT B\nPERCEPTION PROCESS\nCall.\n"
    [note] = team(text).check("Pmax=? [ F ^[Call] ]").notes
    assert "whole state of the team" in note
