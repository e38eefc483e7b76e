"""A run stops early only where its goal is out of reach."""

from itertools import product

import numpy as np
import pytest

import lisac
from lisac.ir.expressions import Op, Ref, equals, substitute
from lisac.native.explore import TooLargeError, explore
from lisac.native.work import Work
from lisac.passes.simplify import simplify
from lisac.sampling import dead_ends
from lisac.sampling.bounds import Bounder
from lisac.sampling.boxes import BoxProver
from lisac.sampling.watches import Watch
from tests.reference.generator import random_program
from tests.sampling.support import EXPECTED, ROOT, covers

X, Y = Ref("x"), Ref("y")
OPERATIONS = [
    *(Op(name, (X, Y)) for name in ("=", "!=", "<", "<=", ">", ">=", "+", "-", "*", "mod", "min")),
    Op("abs", (X,)),
    Op("if", (Op("not", (Op("<", (X, 0)),)), Y, X)),
    Op("pick", (X, 1, Y, -2)),
]


@pytest.mark.parametrize("expr", OPERATIONS, ids=lambda expr: expr.operator)
def test_bounds_hold_every_value_and_are_exact_on_points(expr):
    spans = [(low, high) for low in range(-2, 4) for high in range(low, 4)]
    for x, y in product(spans, spans):
        low, high = Bounder({"x": x, "y": y}, {}, {}).bounds(expr)
        points = product(range(x[0], x[1] + 1), range(y[0], y[1] + 1))
        values = [substitute(expr, {"x": a, "y": b}) for a, b in points]
        assert low <= min(values) and max(values) <= high
        assert len(values) > 1 or low == high


def test_boxes_prove_only_what_the_graph_confirms():
    proved = provable = 0
    for seed in range(16):
        model = simplify(lisac.loads(random_program(seed)).model)
        try:
            space = explore(model, Work(max_states=3000))
        except TooLargeError:
            continue
        goals = [equals(Ref(v.name), end) for v in model.variables for end in (v.low, v.high)][:24]
        everywhere = np.ones((len(goals), space.graph.states), np.bool_)
        prover = BoxProver(model, space.cycle.state, [Watch(goal) for goal in goals])
        hopeless = prover.hopeless(space.rows, everywhere, Work())
        for claimed, goal in zip(hopeless, space.evaluate(goals), strict=True):
            truth = dead_ends.out_of_reach(space.graph, everywhere[0], goal != 0)
            assert not (claimed & ~truth).any(), seed
            proved, provable = proved + claimed.sum(), provable + truth.sum()
    assert proved > provable / 2


@pytest.mark.parametrize("path", [path for path in EXPECTED if path.startswith("specs")])
def test_boxes_alone_end_every_run_of_the_examples(monkeypatch, path):
    monkeypatch.setattr(dead_ends, "_MOST_WORDS", 0)
    report = lisac.load(ROOT / path).simulate(runs=2000, seed=1)
    assert not any(result.undecided for result in report.results)


def test_aborting_is_estimated_closely_by_default():
    [result] = lisac.load(ROOT / "specs/asv.lisa").simulate("aborted", seed=1).results
    assert result.high - result.low < 0.01
    exact = lisac.load(ROOT / "specs/asv.lisa", select="uniform").check("aborted")["aborted"]
    assert covers(result, exact.value)


def test_the_graph_proves_what_ranges_cannot():
    agent = lisac.loads("""
        PERCEPTION PROCESS
        Day. {[],[0.5,1,0]}
        REASONING
        If ~^[Day] then ^[Night].
    """)
    [result] = agent.simulate("P=? [ G ^[Day] or ^[Night] ]", runs=100, seed=1).results
    assert (result.value, result.undecided) == (1, 0)
