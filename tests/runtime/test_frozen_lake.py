"""The example, against Gymnasium itself."""

import runpy

import gymnasium
import pytest

import lisac
from tests.runtime.support import ROOT

EXAMPLE = ROOT / "examples" / "frozen_lake.lisa"
# Gymnasium's action for each cell, as the plan picks it.
POLICY = [0, 3, 3, 3, 0, 0, 0, 0, 3, 1, 0, 0, 0, 2, 1, 0]


@pytest.fixture(scope="module")
def truth():
    """The chance of crossing within 100 moves, from Gymnasium's own transition table."""
    table = gymnasium.make("FrozenLake-v1").unwrapped.P
    value = [float(cell == 15) for cell in range(16)]
    for _ in range(100):
        value = [sum(p * value[to] for p, to, *_ in table[c][POLICY[c]]) for c in range(16)]
    return value[0]


def test_the_checked_number_is_gymnasiums(truth):
    (result,) = lisac.load(EXAMPLE).check().to_json()["results"]
    assert result["value"] == pytest.approx(truth, rel=1e-6)


def test_real_episodes_succeed_at_that_rate_and_keep_to_the_model(truth, caplog):
    success_rate = runpy.run_path(EXAMPLE.with_suffix(".py"))["success_rate"]
    # Three standard errors.
    assert success_rate(lisac.load(EXAMPLE), 200) == pytest.approx(truth, abs=0.093)
    assert caplog.text == ""
