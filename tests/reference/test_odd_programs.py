"""A seeded slice of `python -m tests.reference.campaign`, and what its programs cover."""

import subprocess
import sys
from collections import Counter

import pytest

import lisac
from lisac.front.dialect import ONE_AGENT
from lisac.front.machine import Machine
from lisac.front.parser import parse
from lisac.front.reading import source_from_text
from lisac.front.tables import tables
from tests.agreement import ROOT
from tests.reference.campaign import judge, sample
from tests.reference.odd import measures
from tests.reference.odd import syntax as s
from tests.reference.odd.generator import LARGEST, LONGEST, NOBODY, odd_entries
from tests.reference.odd.printer import Printer, text_of

SEEDS = range(300)


def test_odd_programs_agree_with_the_reference():
    kinds = Counter()
    for seed in range(60):
        case = sample(seed)
        try:
            kinds[judge(case)] += 1
        except Exception as error:
            error.add_note(f"seed {seed}, select {case.select}:\n{case.text}")
            raise
    assert kinds.keys() == {"dtmc", "mdp", "bad index"}


def texts_of_measuring(seed):
    (gauges, until), printer = measures.random_measuring(seed), Printer(seed)
    return [printer.entry(gauge) for gauge in gauges], printer.entry(until)


@pytest.mark.parametrize("seed", range(8))
def test_random_measures_agree_with_the_reference(seed):
    gauges, until = texts_of_measuring(seed)
    program = lisac.loads(text_of(measures.ENTRIES, seed))
    report = program.simulate(measures=gauges, until=until, cycles=measures.CYCLES, runs=2, seed=1)
    truth = measures.measured(*measures.random_measuring(seed))
    assert [result.values[0] for result in report.results] == pytest.approx([*map(float, truth)])


def test_every_production_of_the_grammar_is_generated(monkeypatch):
    """A production is one alternative of a rule, with each optional part there or not."""
    used, reduce = set(), Machine._reduce

    def noting(machine, production, ahead):
        used.add(id(production))
        reduce(machine, production, ahead)

    monkeypatch.setattr(Machine, "_reduce", noting)
    for seed in SEEDS:
        texts = [(text_of(odd_entries(seed), seed), "")]
        if seed < 40:
            gauges, until = texts_of_measuring(seed)
            texts += [(until, "until"), *((gauge, "measure") for gauge in gauges)]
        for text, section in texts:
            assert parse(source_from_text(text, "odd.lisa"), section).errors == ()
    productions = tables(ONE_AGENT).productions
    assert [each for each in productions if id(each) not in used] == []


def repeats(things):
    things = list(things)
    return len(set(things)) < len(things)


ODDITIES = {
    "a repeated feedback": (s.Outcomes, lambda it: repeats(f.sentence for f in it.feedbacks)),
    "a repeated triple": (s.Outcomes, lambda it: repeats(it.feedbacks)),
    "a repeated reward": (s.Step, lambda it: repeats(each.reward for each in it.earnings)),
    "a repeated resource": (s.Plan, lambda it: repeats(it.resources)),
    "a repeated operand": (s.Apply, lambda it: it.operator == "or" and repeats(it.operands)),
    "a feedback that never comes": (s.Feedback, lambda it: it.triple.probability == 0),
    "a percept that never comes": (s.Sensing, lambda it: it.on.probability == 0),
    "a start that never comes": (s.Modes, lambda it: 0 in dict(it.modes).values()),
    "a reward of nothing": (s.Earning, lambda it: it.amount == 0),
    "a bound of 0": (s.Query, lambda it: it.bound == 0),
    "a plan's twin": (s.Plan, lambda it: it.title is None),
    "a negative priority": (s.Plan, lambda it: it.priority == -1),
    "an empty branch": (s.When, lambda it: it.then == ()),
    "an empty family": (s.Entry, lambda it: it.family == NOBODY),
    "a counter with one value": (s.Counter, lambda it: it.low == it.high),
    "a single mode": (s.Modes, lambda it: len(it.modes) == 1),
    "the widest counter": (s.Counter, lambda it: it.high == LARGEST),
    "the longest limit": (s.Step, lambda it: it.within == LONGEST),
    "a rare feedback": (s.Feedback, lambda it: it.triple.probability == "rare"),
}


def test_every_oddity_is_generated():
    nodes = [node for seed in SEEDS for node in s.walk(odd_entries(seed))]
    missing = [
        name
        for name, (kind, is_odd) in ODDITIES.items()
        if not any(isinstance(node, kind) and is_odd(node) for node in nodes)
    ]
    assert missing == []


def test_the_reference_answers_without_the_front_end():
    code = """if True:
        import sys
        from tests.reference.campaign import exact_results, sample
        assert exact_results(sample(1))
        assert not [name for name in sys.modules if name.startswith("lisac.front")]
    """
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)
