import json
import random
from dataclasses import replace
from fractions import Fraction

import pytest

from lisac.api import load
from lisac.diagnostics import LisaError
from lisac.front import limits
from lisac.ir import storage
from lisac.ir.nodes import Constant
from lisac.ir.quantities import Parameter, add_up
from lisac.ir.storage import dump_model, load_model
from lisac.runtime.agent import Agent
from lisac.runtime.trace import as_json, trace
from tests.runtime.support import ASV, BAD_INDEX, CHOICE, ROOT, compiled

TIMEOUT = (ROOT / "specs" / "timeout.lisa").read_text()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "agent.ir.json"


@pytest.mark.parametrize("spec", sorted(ROOT.glob("specs/*.lisa")), ids=lambda spec: spec.stem)
def test_a_model_survives_the_round_trip(spec, path):
    model = load(spec).model
    path.write_text(dump_model(model))
    assert load_model(path) == model


def test_the_deepest_program_that_compiles_can_be_loaded(path):
    condition = "^[Go]"
    for level in range(limits.NESTING // 2 - 2):
        condition = f"(#[C] = {level} or ^[Go] and {condition})"
    model = compiled(
        "COUNTERS\nC. {0..99}\nPERCEPTION PROCESS\nGo.\n"
        f"EXECUTABLE PLANS\nWhenever {condition} then +#[C]."
    )
    long_sum = Constant("sum", add_up([Parameter("p")] * 2000))
    model = replace(model, constants=(Constant("p", Fraction(1, 3)), long_sum))
    path.write_text(dump_model(model))
    assert dump_model(load_model(path)) == dump_model(model)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version":1', '"version":2', "format version 2.*\n.*upgrade lisac"),
        ('"version":1', '"version":"1"', "no version"),
        ('"lisac-ir"', '"lisac-log"', "lacks"),
        ('"type":"Ref"', '"type":"Path"', "out of place"),
        ('"type":"Ref",', '"type":"Ref","__class__":1,', "has no field"),
        ('"source":"test.lisa",', "", "lacks a field"),
        ('"operator":"and"', '"operator":"import os"', "not a value"),
        ('"low":0', '"low":"0"', "out of place"),
        ('"low":0', '"low":0.5', "out of place"),
        ('"low":0', '"low":false', "out of place"),
        ('"high":1', '"high":99999999999', "not a value"),
        ('"1/10"', '"1e999999999"', "not a value"),
        ('"1/10"', '"1/0"', "not a value"),
        ('"1/10"', '"11/10"', "no distribution"),
        ('"type":"Ref","name":"', '"type":"Ref","name":"x', "not defined"),
        ("}}\n", "", "not a usable compiled agent"),
        pytest.param('"model":', '"model":' + "[" * 100_000, "nested too deeply", id="nested"),
    ],
)
def test_a_damaged_file_is_refused(path, old, new, message):
    text = dump_model(compiled(ASV))
    assert old in text
    path.write_text(text.replace(old, new, 1))
    with pytest.raises(LisaError, match=message):
        load_model(path)


def test_missing_and_oversized_files_are_refused(path):
    with pytest.raises(LisaError, match="cannot read"):
        load_model(path)
    with path.open("wb") as file:
        file.truncate(storage.LARGEST_FILE + 1)
    with pytest.raises(LisaError, match="larger than"):
        load_model(path)


def test_constants_cannot_grow_without_bound(path):
    document = json.loads(dump_model(compiled(CHOICE)))
    value = "3"
    for n in range(60):
        square = {"type": "Arithmetic", "sign": "*", "left": value, "right": value}
        constant = {"type": "Constant", "name": f"c{n}", "definition": square}
        document["model"]["constants"].append(constant)
        value = {"type": "Parameter", "name": f"c{n}"}
    path.write_text(json.dumps(document))
    with pytest.raises(LisaError, match="too many digits"):
        load_model(path)


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


@pytest.mark.parametrize("text", [TIMEOUT, CHOICE, BAD_INDEX], ids=["timeout", "choice", "fault"])
def test_any_mutation_either_runs_or_is_refused(text, path):
    rng, original, verdicts = random.Random(0), dump_model(compiled(text)), set()
    for _ in range(150):
        document = json.loads(original)
        spots = list(places(document["model"]))
        (parent, key), (donor, gift) = rng.choice(spots), rng.choice(spots)
        parent[key] = json.loads(json.dumps(rng.choice([donor[gift], -1, 2, [], "", None])))
        path.write_text(json.dumps(document))
        try:
            cycles = list(Agent(load_model(path), seed=1).cycles(12))
            json.dumps([*trace(cycles), *map(as_json, cycles)])
            verdicts.add("ran")
        except LisaError:
            verdicts.add("refused")
    assert verdicts == {"ran", "refused"}
