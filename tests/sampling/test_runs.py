"""Single runs: they are the interpreter's, however the work is divided."""

import pickle
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import chisquare

import lisac
from lisac.ir.expressions import Ref
from lisac.native.codegen import splat
from lisac.native.work import Work
from lisac.passes.simplify import simplify
from lisac.runtime.cycles import Narrator
from lisac.runtime.interpreter import Interpreter
from lisac.runtime.witness import Follower
from lisac.sampling.codegen import RandomBody
from lisac.sampling.runner import Runner
from lisac.sampling.streams import LEADING_BITS, outcome
from lisac.sampling.tallies import Tally
from lisac.sampling.watches import Watch
from tests.reference.generator import random_program
from tests.sampling.support import ROOT, experiments

ASV = ROOT / "specs/asv.lisa"


@pytest.mark.parametrize("seed", range(12))
def test_machine_code_and_interpreter_make_the_same_runs(seed):
    model, cycles = lisac.loads(random_program(seed)).model, 12
    readings = tuple(Ref(variable.name) for variable in model.variables)
    watch = Watch(0, bound=cycles, readings=readings, is_measured=True)
    [ending] = Runner(simplify(model), [watch], cycles).run(seed, range(5), Work()).watched
    narrator = Narrator(Interpreter(model))
    for run in range(5):
        follower = Follower(narrator, None)

        def resolve(point, situation, run=run, follower=follower):
            name, chances = point.statement.name, point.chances(situation)
            return outcome(seed, run, follower.number, name, chances)

        *_, last = (follower.follow(resolve) for _ in range(cycles + 1))
        assert tuple(column[run] for column in ending.readings) == last.state


@pytest.mark.parametrize("options", [{}, {"maximize": "aborted"}, {"precision": 0.5, "runs": None}])
def test_results_do_not_depend_on_threads(options):
    agent = lisac.load(ASV, {"blocks": 2})
    one, three = (agent.simulate(seed=3, threads=n, **{"runs": 999} | options) for n in (1, 3))
    assert one == three


def test_pickled_chunks_merge_exactly_in_any_order():
    def elsewhere(experiment, chunks):
        copy = pickle.loads(pickle.dumps(experiment))
        copy = replace(copy, setup=replace(copy.setup, identity=f"copy of {copy.setup.identity}"))
        return [pickle.loads(pickle.dumps(copy.tally(chunk))) for chunk in reversed(chunks)]

    agent, options = lisac.load(ASV), {"measures": 'R{"energy"} / 3', "cycles": 50}
    here = agent.simulate("aborted", runs=1001, seed=1, threads=1, **options)
    there = agent.simulate("aborted", runs=1001, seed=1, threads=7, spread=elsewhere, **options)
    assert here == there
    assert np.array_equal(here.results[1].values, there.results[1].values)


def test_seeds_give_different_runs():
    [one] = experiments(lisac.load(ASV).asking("duration"), seed=1)
    assert one.tally(range(100)) != replace(one, seed=2).tally(range(100))


def test_sums_are_exact():
    values = np.random.default_rng(0).normal(size=500) * 10.0 ** np.arange(-25, 25, 0.1)
    tally, exact = Tally.of(values), list(map(Fraction, values))
    assert (tally.total, tally.squares) == (sum(exact), sum(value**2 for value in exact))


def test_draws_are_independent_of_each_other_and_of_the_cycle_before():
    agent = lisac.loads("""
        COUNTERS
        History. {0..4095}
        PERCEPTION PROCESS
        For each n in 0..2: Bit <n>. {[],[0.5,1,0]}
        REASONING
        If true then #[History] := 8 * #[History]
        For each n in 0..2: If ^[Bit <n>] then +#[History] by 1 + n * (n + 1) / 2.
    """)
    [result] = agent.simulate(measures="#[History]", cycles=4, runs=400_000, seed=1).results
    assert chisquare(np.bincount(result.values.astype(int), minlength=4096)).pvalue > 1e-4


@pytest.mark.parametrize("leading", [0, 2**LEADING_BITS - 1])
def test_a_tiny_probability_keeps_its_size(monkeypatch, leading):
    """With the leading bits held at either end, what remains is 2^30 times as likely."""
    monkeypatch.setattr(RandomBody, "leading_bits", lambda self, name: splat(leading))
    feedbacks = ["Rare [1e-12,1,0]", "Usual [1-1e-12,1,0]"][:: -1 if leading else 1]
    agent = lisac.loads(f"INITIAL ACTIONS\n[Try.]\nACTIONS\nTry. {{{', '.join(feedbacks)}}}")
    [result] = agent.simulate("P=? [ X ^[Rare] ]", runs=500_000, seed=1, confidence=0.9999).results
    assert result.low <= 1e-12 * 2**LEADING_BITS <= result.high


def test_a_fault_comes_with_its_line_and_a_run():
    agent = lisac.loads("""COUNTERS
        At. {1..3}
        PERCEPTION PROCESS
        Push. {[],[0.1,1,0]}
        For each n in 1..2: Door <n>. {[],[0.5,1,0]}
        REASONING
        If ^[Push] then +#[At].
        If ^[Door <#[At]>] then ^[Open].
    """)
    errors = []
    for threads in (1, 3):
        with pytest.raises(lisac.LisaError) as error:
            agent.simulate("P=? [ F<=9 false ]", runs=500, seed=1, threads=threads)
        errors.append(error.value.diagnostics)
    assert errors[0] == errors[1] and errors[0][0].span.line == 8
    assert "Push" in "\n".join(errors[0][0].details)
