"""A quick seeded slice of the fuzzing, which needs no atheris."""

import random

import pytest

from tests.fuzz.targets import TARGETS, attempt, mutate, seeds


@pytest.mark.parametrize("name", TARGETS)
def test_a_changed_input_is_either_used_or_refused(name, tmp_path):
    chance, samples = random.Random(1), seeds(name)
    inputs = [mutate(name, chance.choice(samples), chance) for _ in range(40)]
    assert {attempt(name, data, tmp_path) for data in inputs} == {True, False}
