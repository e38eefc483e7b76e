"""Changes to a program that must leave each of its values as it was. No reference is asked."""

import os
import random
from dataclasses import replace
from fractions import Fraction
from functools import cache

import pytest

import lisac
from tests.agreement import disagreements
from tests.reference.campaign import sample
from tests.reference.odd import syntax as s
from tests.reference.odd.printer import text_of
from tests.reference.odd.random_terms import CONSTANTS, MODES, apply

SEEDS = range(100, 100 + int(os.environ.get("LISAC_SEEDS", "16")))


def with_feedbacks(entries, change):
    def changed(node):
        if not isinstance(node, s.Outcomes):
            return node
        return s.Outcomes(tuple(part for each in node.feedbacks for part in change(each)))

    return s.rewritten(entries, changed)


def part_of(feedback, share, **delay):
    probability = apply("*", feedback.triple.probability, share)
    return replace(feedback, triple=replace(feedback.triple, probability=probability, **delay))


def split_outcomes(entries, dice):
    share = dice.choice([Fraction(1, 2), Fraction(1, 3), Fraction(1, 10**6)])
    return with_feedbacks(entries, lambda it: [part_of(it, share), part_of(it, 1 - share)])


def split_delays(entries, _):
    def each_length(feedback):
        if feedback.triple.spread != 1:
            return [feedback]
        means = (apply("+", feedback.triple.mean, offset) for offset in (1, -1, 0))
        return [part_of(feedback, Fraction(1, 3), mean=mean, spread=0) for mean in means]

    return with_feedbacks(entries, each_length)


def reorder(entries, dice):
    """Constants, plans, initial steps, properties and each target's rules keep their order."""

    def sequence(entry):
        match entry.item:
            case s.Constant() | s.Plan() | s.InitialSteps() | s.Property():
                return type(entry.item)
            case s.Rule(_, s.Change(_, target)):
                return target.sentence.words
        return id(entry)

    def shuffled(node):
        for field in ("feedbacks", "resources", "earnings"):
            if parts := getattr(node, field, None):
                node = replace(node, **{field: tuple(dice.sample(parts, len(parts)))})
        return node

    queues = {}
    for entry in entries:
        queues.setdefault(sequence(entry), []).append(entry)
    turns = dice.sample(entries, len(entries))
    return s.rewritten([queues[sequence(turn)].pop(0) for turn in turns], shuffled)


def rename(entries, dice):
    """Sentences get another alphabetical order too."""
    names = {name: f"{name}_2" for name in (*(it.name for it in CONSTANTS), *MODES, "energy")}
    prefixes = {}

    def renamed(node):
        if isinstance(node, s.Sentence):
            prefix = prefixes.setdefault(node.words, dice.choice(["Any", "New", "Zero"]))
            return replace(node, words=f"{prefix} {node.words}")
        return names.get(node, node) if isinstance(node, str) else node

    return s.rewritten(entries, renamed)


def add_unrelated(entries, _):
    rain, wipe, wiped = map(s.Sentence, ("Rain", "Wipe", "Wiped"))
    triple = s.Triple(Fraction(1, 2), 2, 1)
    step = s.Step(s.Call(wipe), 2, (s.Earning("water", 1, True),))
    items = (
        s.Percept(rain, (s.Case(None, s.Sensing((), triple, None)),)),
        s.Action(wipe, (s.Case(None, s.Outcomes((s.Feedback(wiped, triple),) * 2)),)),
        s.Plan(None, 9, (s.Sentence("Wiper"),), None, s.Read("^", rain), (step,)),
    )
    return [*entries, *map(s.Entry, items)]


@cache
def original(seed):
    case = sample(seed)
    return case, case.graph and lisac.loads(case.text, select=case.select).check()


@pytest.mark.parametrize("change", [split_outcomes, split_delays, reorder, rename, add_unrelated])
def test_values_do_not_change(change):
    compared = 0
    for seed in SEEDS:
        case, before = original(seed)
        entries = change(case.entries, random.Random(seed))
        if not before or entries == case.entries:
            continue
        text = text_of(entries, seed + 1)
        after = lisac.loads(text, select=case.select).check()
        pairs = zip(after.results, before.to_json()["results"], strict=True)
        values = {new.name: {k: v for k, v in old.items() if k != "name"} for new, old in pairs}
        assert (after.type, disagreements(after, values)) == (before.type, []), text
        compared += 1
    assert compared >= len(SEEDS) / 4
