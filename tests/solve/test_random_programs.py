"""The default engine, with its reductions on and off, against the tests' own enumerator."""

import os

import pytest

import lisac
from lisac.native.work import Work
from lisac.passes.slicing import Slicer
from lisac.solve.engine import answers
from lisac.solve.results import CheckReport
from lisac.solve.spaces import state_space
from tests.agreement import disagreements
from tests.reference import expected
from tests.reference.generator import random_program

SEEDS = range(int(os.environ.get("LISAC_SEEDS", "30")))


@pytest.mark.parametrize("seed", SEEDS)
def test_values_agree(seed):
    select = (None, None, None, "uniform", "first")[seed % 5]
    compilation = lisac.loads(random_program(seed), select=select)
    truth = expected(compilation.origin.program, select, limit=1500)
    if truth is None:
        return assert_reductions_change_nothing(compilation)
    assert disagreements(compilation.check(), truth) == []
    name = list(truth)[seed % len(truth)]
    assert disagreements(compilation.check(name), {name: truth[name]}) == []
    assert disagreements(unreduced(compilation), truth) == []
    return None


def assert_reductions_change_nothing(compilation):
    results = {r.pop("name"): r for r in unreduced(compilation).to_json()["results"]}
    assert disagreements(compilation.check(), results) == []


def unreduced(compilation):
    slicer, work = Slicer(compilation.model), Work()
    space = state_space(slicer.model, work, whole=True)
    results = tuple(answers(space, slicer, work))
    return CheckReport(compilation.model.type, space.graph.states, results)
