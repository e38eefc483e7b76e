"""`compile` warns where its files can mislead."""

import re
import subprocess

import pytest
import stormpy

import lisac
from tests.cli.support import lisac as command
from tests.prism.support import needs_prism

SWEEPING = """
CONSTANTS
last = 4.
COUNTERS
Room. {1..4}
For each r in 1..3: Dirt <r>. {0..2, 2}
ACTIONS
Sweep.
EXECUTABLE PLANS
Whenever true then
  [Sweep.]
  -#[Dirt <#[Room]>]
  #[Room] := #[Room] mod last + 1.
PROPERTIES
"no fault": P>=1 [ F sum(r in 1..3: #[Dirt <r>]) = 0 ]
"""
FORECASTING = "PERCEPTION PROCESS\nFog. {[],[0.5,1,0]}\nFORECASTS\nFoggy. {P>0.4 [ X ^[Fog] ]}"


def storm_verdicts(model, properties):
    program = stormpy.parse_prism_program(model)
    asked = stormpy.parse_properties(properties.read_text(), program)
    built = stormpy.build_model(program, asked)
    return [stormpy.model_checking(built, each)[built.initial_states[0]] for each in asked]


def prism_verdicts(model, properties):
    output = subprocess.run(["prism", model, properties], capture_output=True, text=True).stdout
    return [word == "true" for word in re.findall(r"^Result: (true|false)", output, re.M)]


@pytest.mark.parametrize("tool", [storm_verdicts, pytest.param(prism_verdicts, marks=needs_prism)])
@pytest.mark.parametrize("free", ["", "PERCEPTION PROCESS\nFog."], ids=["dtmc", "mdp"])
@pytest.mark.parametrize(("last", "is_sound"), [(4, False), (3, True)])
def test_the_first_property_asks_about_the_fault(tool, free, last, is_sound, tmp_path):
    files = lisac.loads(free + SWEEPING, {"last": last}).compile(tmp_path)
    assert tool(*files) == [is_sound, True]


@pytest.mark.parametrize(("text", "words"), [(SWEEPING, "bad index"), (FORECASTING, "left free")])
def test_a_warning_is_in_the_api_the_files_and_the_terminal(text, words, tmp_path):
    (tmp_path / "agent.lisa").write_text(text)
    written = lisac.loads(text).compile(tmp_path)
    [note] = written.notes
    assert words in note
    assert written == [tmp_path / "agent.prism", tmp_path / "agent.props"]
    assert all(f"// Warning: {note}" in path.read_text() for path in written)
    assert f"warning: {note}" in command("compile agent.lisa", cwd=tmp_path).stderr


def test_files_that_cannot_mislead_have_no_warning(tmp_path):
    agent = lisac.loads(FORECASTING)
    assert agent.compile(tmp_path, only_for="P=? [ F ^[Fog] ]").notes == ()
    assert agent.compile(tmp_path, emit="ir").notes == ()
