"""The estimates and flags of `fit`, on waits that are drawn here, ahead of time, and then cut."""

import os
from collections import Counter
from random import Random

import pytest

from lisac.analysis.fit import actions, percepts
from lisac.analysis.fit.durations import Durations, surprise

TRIALS = int(os.environ.get("LISAC_TRIALS", "100"))
LEAST_COVERAGE = 0.89
"""Intervals that cover 95% of the time fall short of this in one case in 200, at 100 trials."""

QUANTITIES = "probability", "shortest", "longest"
FAST_FAILURE = (0.7, 2, 8), (0.3, 1, 1)
OVERLAPPING = (0.6, 2, 6), (0.3, 3, 9), (0.1, 1, 3)


def never(random):
    return 10**9


def at(cycles):
    return lambda random: cycles


def anywhere(last):
    return lambda random: random.randint(1, last)


def table_of(waits, cut_at, random, endings):
    durations = Durations()
    for ending, cycles in waits:
        if cycles <= (limit := cut_at(random)):
            durations.ended[ending, cycles] += 1
        else:
            durations.cut[limit] += 1
    return durations.table(endings)


def executions(triples, count, cut_at, random):
    chosen = random.choices(range(len(triples)), [p for p, _, _ in triples], k=count)
    waits = [(at, random.randint(*triples[at][1:])) for at in chosen]
    return table_of(waits, cut_at, random, range(len(triples)))


def changes(triple, count, cut_at, random):
    def wait():
        cycles = random.randint(*triple[1:])
        while random.random() >= triple[0]:
            cycles += random.randint(*triple[1:])
        return "on", cycles

    return table_of([wait() for _ in range(count)], cut_at, random, ["on"])


def covers(estimate, truth):
    return estimate.low <= truth <= estimate.high


@pytest.mark.parametrize(
    ("triples", "count", "cut_at"),
    [
        (FAST_FAILURE, 200, never),
        (FAST_FAILURE, 15, never),
        (FAST_FAILURE, 200, at(4)),
        (OVERLAPPING, 300, anywhere(14)),
        (OVERLAPPING, 300, at(4)),
        (((1, 5, 25),), 60, at(12)),
    ],
)
def test_feedbacks_are_covered_and_true_ones_not_flagged(triples, count, cut_at):
    random, misses, flags = Random(1), Counter(), 0
    for _ in range(TRIALS):
        table = executions(triples, count, cut_at, random)
        found = actions.Feedbacks(table, 0.05)
        for position, hazard in enumerate(actions.hazards(triples, table.last)):
            flags += bool(surprise(table.events[position], table.at_risk, hazard, 0.01))
            for quantity, estimate in found.estimates(position).items():
                truth = triples[position][QUANTITIES.index(quantity)]
                misses[position, quantity] += not covers(estimate, truth)
    assert max(misses.values()) <= (1 - LEAST_COVERAGE) * TRIALS
    assert flags <= 0.02 * TRIALS * len(triples)


@pytest.mark.parametrize(
    ("triple", "count", "cut_at"),
    [
        ((0.3, 3, 5), 200, never),
        ((0.9, 6, 10), 40, never),
        ((0.2, 4, 4), 100, anywhere(40)),
        ((0.25, 1, 1), 100, at(8)),
        ((0.5, 2, 12), 12, never),
    ],
)
def test_percepts_are_covered_and_true_ones_not_flagged(triple, count, cut_at):
    random, misses, flags = Random(2), Counter(), 0
    truths = dict(zip(QUANTITIES, triple, strict=True))
    truths["mean wait"] = sum(triple[1:]) / 2 / triple[0]
    for _ in range(TRIALS):
        table = changes(triple, count, cut_at, random)
        hazard = percepts.hazard(*triple, table.last)
        flags += bool(surprise(table.events[0], table.at_risk, hazard, 0.01))
        for quantity, estimate in percepts.estimates(table, (), 0.05).items():
            misses[quantity] += not covers(estimate, truths[quantity])
    assert max(misses.values()) <= (1 - LEAST_COVERAGE) * TRIALS
    assert flags <= 0.03 * TRIALS


def test_a_timeout_does_not_bias_the_probabilities():
    """Counting only the executions that ended would give 0.5."""
    found = actions.Feedbacks(executions(FAST_FAILURE, 4000, at(4), Random(3)), 0.05).estimates(0)
    assert found["probability"].value == pytest.approx(0.7, abs=0.02)
    assert found["probability"].high - found["probability"].low < 0.04
    assert (found["shortest"].value, found["longest"].value) == (2, 8)


def test_a_timeout_inside_two_delays_leaves_a_range():
    found = actions.Feedbacks(executions(OVERLAPPING, 4000, at(4), Random(4)), 0.05)
    assert found.estimates(0)["probability"].value is None
    assert found.estimates(2)["probability"].value == pytest.approx(0.1, abs=0.02)


def test_uncut_executions_get_the_textbook_interval():
    from scipy.stats import binomtest

    durations = Durations(Counter({("A", 2): 9, ("A", 3): 8, ("B", 1): 3}))
    found = actions.Feedbacks(durations.table("AB"), 0.05).estimates(0)["probability"]
    assert (found.low, found.high) == pytest.approx(binomtest(17, 20).proportion_ci())


@pytest.mark.parametrize("triple", [(0.3, 3, 5), (0.1, 37, 37), (0.4, 99, 101), (0.8, 40, 70)])
def test_a_percepts_hidden_draws_are_recovered(triple):
    found = percepts.estimates(changes(triple, 1500, never, Random(5)), (), 0.05)
    assert (found["shortest"].value, found["longest"].value) == triple[1:]
    assert found["probability"].value == pytest.approx(triple[0], rel=0.06)
    assert found["probability"].high - found["probability"].low < 0.12 * triple[0]


def test_of_a_rare_percept_only_the_mean_wait_is_known():
    found = percepts.estimates(changes((0.004, 1, 1), 40, never, Random(7)), (), 0.05)
    assert found["probability"].value is None and covers(found["probability"], 0.004)
    assert covers(found["mean wait"], 250) and found["mean wait"].high < 2 * found["mean wait"].low


@pytest.mark.parametrize("wrong", [(0.2, 3, 5), (0.3, 4, 6), (0.3, 1, 7), (0.075, 1, 1)])
def test_a_wrong_percept_is_flagged_even_with_the_right_mean(wrong):
    table = changes((0.3, 3, 5), 400, anywhere(60), Random(6))
    assert surprise(table.events[0], table.at_risk, percepts.hazard(*wrong, table.last), 0.01)


def test_a_delay_that_is_not_uniform_is_flagged():
    table = Durations(Counter({("A", 2): 50, ("A", 4): 5, ("A", 6): 45})).table("A")
    [hazard] = actions.hazards([(1, 2, 6)], table.last)
    assert "after exactly" in surprise(table.events[0], table.at_risk, hazard, 0.01)
