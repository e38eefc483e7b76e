"""Design-World at both sizes, against what can be worked out by hand."""

import runpy
from argparse import Namespace
from itertools import product

import pytest

import lisac
from tests.teams.support import SPECS, letters

PROGRAM = SPECS / "design-world.lisa"
PAPER = {"size": 16, "copies": 3, "pieces": 12, "places": 4}
STRATEGIES = {
    "all-implicit": {},
    "close-consequence": {"second_strategy": 2},
    "explicit-warrant": {"first_strategy": 3, "second_strategy": 3},
}
# Designer 2 has the better piece, so it rejects the first proposal.
DIALOGUES = {
    "all-implicit": "1 proposal, 2 rejection, 1 proposal, 2 acceptance",
    "close-consequence": "1 proposal, 2 rejection, 1 proposal, 2 closing, 2 inform, "
    "2 acceptance, 2 inform",
    "explicit-warrant": "1 inform, 1 proposal, 2 inform, 2 rejection, 1 inform, 1 proposal, "
    "2 acceptance",
}


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_each_strategy_has_its_dialogue(strategy):
    messages = [
        it.message for it in letters(lisac.load(PROGRAM, {"size": 1, **STRATEGIES[strategy]}))
    ]
    assert ", ".join(f"{m.sender[-1]} {m.performative}" for m in messages) == DIALOGUES[strategy]


def test_designers_that_forget_nothing_place_the_best_pieces_at_the_papers_size():
    designers = lisac.load(PROGRAM, {**PAPER, "radius": 16, **STRATEGIES["close-consequence"]})
    cycles = designers.run(120, seed=1)
    assert "Finished" in cycles[-1].beliefs
    best = sum(range(56, 40, -2))
    assert [cycles[-1].counters[f"Score in task {task}"] for task in (1, 2, 3)] == [best] * 3
    assert sum(cycle.rewards.get("score", 0) for cycle in cycles) == best
    assert sum(cycle.rewards.get("inferences", 0) for cycle in cycles) == 2 * 8
    assert cycles[-1].counters["Points in room 1"] == 56 + 54 + 52 + 50


def test_the_tasks_score_one_dialogue_as_the_paper_defines():
    settings = ({"size": 6, "radius": radius, "pieces": 2, "places": 2} for radius in (1, 4))
    agents, seen = [lisac.load(PROGRAM, constants) for constants in settings], set()
    for designers, seed in product(agents, range(6)):
        cycles = designers.run(45, seed=seed)
        agreed = [cycle.counters["Agreed"] for cycle in cycles if cycle.counters["Agreed"]]
        points, is_valid = sum(8 + 2 * p for p in set(agreed)), len(set(agreed)) == len(agreed)
        is_shared = "Warrant not shared" not in cycles[-1].beliefs
        scores = [cycles[-1].counters[f"Score in task {task}"] for task in (1, 2, 3)]
        assert "Finished" in cycles[-1].beliefs
        assert scores == [points, points * is_valid, points * is_shared]
        seen |= {("valid", is_valid), ("shared", is_shared)}
    assert len(seen) == 4


def test_the_default_is_checked_to_the_values_that_prism_gives():
    # PRISM 4.10's explicit engine, on the emitted files.
    expected = [16.814814814814802, 0, 0.8193872885230907, 34 / 9, 80 / 27, 39.42386831275717]
    found = [float(result.value) for result in lisac.load(PROGRAM).check().results]
    assert found == pytest.approx(expected, rel=1e-6)


def test_the_experiment_prices_each_message_and_finds_the_difference():
    experiments = runpy.run_path(SPECS.parent / "benchmarks" / "design_world.py")
    experiments["SIZE"].update(size=1, pieces=1, places=1)
    options = Namespace(runs=20, seed=1, messages="2", inferences="0", retrievals="0")
    [point] = experiments["compared"]("Explicit-Warrant", 1, options).points
    raw, performance = point["Standard: raw score"], point["Standard: performance"]
    assert (raw.a.value, performance.a.value, performance.b.value) == (22, 22 - 2 * 4, 22 - 2 * 7)
    verdict = experiments["verdict"]({1: performance, 2: performance, 3: raw, 5: performance})
    assert verdict == "detrimental (helps at none; harms at 1-2, 5)"
