"""Teams that observe mean the same to every reader, the two examples included."""

import shutil

import pytest

import lisac
from lisac.editor.formatter import format_text
from tests.agreement import disagreements
from tests.teams.observers import random_observers
from tests.teams.support import SPECS, team
from tests.teams.test_engines import SEEDS, by_name, interpreted_values

WUMPUS = SPECS / "wumpus.lisa"
CORRIDOR = {"width": 4, "height": 1}


@pytest.mark.parametrize("seed", SEEDS)
def test_the_explorer_agrees_with_storm(seed):
    pytest.importorskip("stormpy")
    compiled = team(random_observers(seed))
    assert not disagreements(compiled.check(engine="storm"), by_name(compiled.check()))


def test_the_explorer_agrees_with_the_interpreter():
    nonzero = set()
    for seed in SEEDS:
        compiled = team(random_observers(seed))
        if (truth := interpreted_values(compiled.model)) is None:
            continue
        assert not disagreements(compiled.check(), truth), seed
        nonzero |= {at for at, answer in enumerate(truth.values()) if answer["value"]}
    assert len(nonzero) == len(compiled.model.properties)


@pytest.mark.parametrize("seed", range(6))
def test_formatting_keeps_the_meaning(seed):
    text = random_observers(seed)
    tidied = format_text(text.replace(" ", "  "), "team.lisa")
    assert team(tidied).model.stages == team(text).model.stages


@pytest.mark.parametrize("engine", ["storm", "prism"])
def test_the_small_wumpus_world_agrees_with_the_peers(engine):
    if engine == "storm":
        pytest.importorskip("stormpy")
    elif not shutil.which("prism"):
        pytest.skip("PRISM is not on PATH")
    world = lisac.load(WUMPUS, CORRIDOR)
    ours = by_name(world.check())
    assert all(result["value"] > 0 for result in ours.values())
    assert not disagreements(world.check(engine=engine), ours)


def test_simulation_of_the_wumpus_world_agrees_with_checking():
    world = lisac.load(WUMPUS)
    exact = by_name(world.check())
    for result in world.simulate(runs=20_000, confidence=0.999, seed=1).results:
        assert result.low <= exact[result.name]["value"] <= result.high


def test_in_the_survey_observation_saves_messages_and_costs_success():
    small = {"blocks": 3, "dives": 1, "patience": 4, "jitter": 0}
    blind, seeing = (
        by_name(lisac.load(SPECS / "survey-team.lisa", {**small, "observing": on}).check())
        for on in (0, 1)
    )
    for name in ("messages", "reported in time"):
        assert seeing[name]["value"] < blind[name]["value"]
