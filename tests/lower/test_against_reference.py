"""The lowered cycle, as the interpreter runs it, against the reference's own reading of it.

`LISAC_SEEDS=3000 pytest tests/lower/test_against_reference.py` tries more programs.
"""

import os
from pathlib import Path

import pytest

from lisac.ir.formulas import conditions, map_conditions
from lisac.lower.cycle import lower
from lisac.runtime.interpreter import Faulted
from tests.reference import checked
from tests.reference.arithmetic import BadIndex, value
from tests.reference.bisimulation import difference
from tests.reference.corners import CORNERS
from tests.reference.enumerator import enumerate_program
from tests.reference.generator import random_program
from tests.reference.graph import TooLarge
from tests.reference.interpreted import interpreted_graph
from tests.reference.model_type import model_type

SEEDS = int(os.environ.get("LISAC_SEEDS", "60"))
LIMIT = 500
PROGRAMS = sorted((Path(__file__).parent.parent / "programs").glob("*.lisa"))


def observe_properties(graph, properties):
    """Makes each condition in the properties a name of its own, and returns those names."""
    atoms = {
        f"{each.name} {position}": condition
        for each in properties
        for position, condition in enumerate(conditions(each.formula))
    }
    for names in graph.names:
        names.update({name: value(condition, names) for name, condition in atoms.items()})
    return list(atoms)


def shapes(properties):
    return [(each.name, map_conditions(each.formula, lambda _: 1)) for each in properties]


def assert_agreement(program, select=None):
    """Raises `TooLarge` before it compares the graphs of a large program."""
    model = lower(program, select)
    assert model.type == model_type(program, select)
    assert shapes(model.properties) == shapes(program.properties)
    try:
        reference = enumerate_program(program, select, LIMIT)
        atoms = observe_properties(reference, program.properties)
    except BadIndex:
        with pytest.raises(Faulted):
            interpreted_graph(model)
        return
    compiled = interpreted_graph(model)
    observe_properties(compiled, model.properties)
    things = [*program.beliefs, *program.counters, *program.plans]
    observed = [thing.name for thing in things if thing.name in model.variable]
    assert difference(reference, compiled, observed + atoms) is None
    if model.type == "dtmc":
        assert all(len(moves) == 1 for moves in compiled.moves)
        assert all(len(options) == 1 for (move,) in compiled.moves for options in move.outcomes)


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_known_programs_agree(path):
    assert_agreement(checked(path.read_text(encoding="utf-8")))


@pytest.mark.parametrize("corner", CORNERS)
def test_corners_agree(corner):
    assert_agreement(checked(CORNERS[corner][0]))


def compare(programs):
    """Compares those of the (seed, program, select) that are small, which must be most."""
    large = 0
    for seed, program, select in programs:
        try:
            assert_agreement(program, select)
        except TooLarge:
            large += 1
        except Exception as error:
            error.add_note(f"seed {seed}, select {select}:\n{program.source.text}")
            raise
    assert large < len(programs) / 2


def test_random_programs_agree():
    compare([(seed, checked(random_program(seed)), None) for seed in range(SEEDS)])


@pytest.mark.parametrize("select", ["first", "uniform"])
def test_random_programs_agree_when_the_choice_is_fixed(select):
    programs = {seed: checked(random_program(seed)) for seed in range(SEEDS // 2)}
    compare([(seed, each, select) for seed, each in programs.items() if model_type(each) == "mdp"])


def test_a_bad_index_is_a_fault_exactly_when_it_is_used():
    programs = {seed: checked(random_program(seed, bad_indices=True)) for seed in range(SEEDS)}
    compare([(seed, each, None) for seed, each in programs.items() if each.guards])
