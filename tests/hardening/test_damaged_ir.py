"""A damaged agent is refused or, if `verify` cannot tell, does the machine code no harm."""

from dataclasses import replace
from fractions import Fraction

import pytest

import lisac
from lisac.ir import chances
from lisac.ir.expressions import Op
from lisac.ir.formulas import Connective, Holds, Query, Until
from lisac.ir.nodes import Case, Choose, Draw, Forecast
from lisac.ir.quantities import ONE, Arithmetic, Clock
from lisac.ir.storage import dump_model
from lisac.native.explore import explore
from lisac.native.weights import possible_outcomes
from lisac.native.work import Work
from lisac.passes.simplify import simplify

PROGRAM = """
PERCEPTION PROCESS
Fog. {[], [0.25, 20, 15]}
ACTIONS
Dock. {Docked [0.9, 4, 1], Missed [0.1, 9, 8]}
EXECUTABLE PLANS
If ^[Fog] then [Dock.] {1}.
If ^[Fog] then +^[Wary].
PROPERTIES
"docks": P=? [ F<=40 ^[Docked] ]
"time": R{"cycles"}=? [ F ^[Missed] ]
"""
MODEL = lisac.loads(PROGRAM).model


def each(kind, change):
    def changed(statements):
        return tuple(change(s) if isinstance(s, kind) else s for s in statements)

    stages = tuple(replace(stage, statements=changed(stage.statements)) for stage in MODEL.stages)
    return replace(MODEL, stages=stages)


def with_cases(change):
    return each(Draw, lambda draw: replace(draw, cases=tuple(change(draw.cases))))


def with_weight(weight):
    """Right at clocks 0, 5 and 9: the ends and the middle of its span."""
    rest = Arithmetic("-", ONE, weight)
    return with_cases(lambda _: [Case(1, (weight, rest, Fraction(0)), (0, 9))])


def asking(formula):
    return replace(MODEL, properties=(replace(MODEL.properties[0], formula=formula),))


def loaded(model, folder):
    (folder / "a.ir.json").write_text(dump_model(model))
    return lisac.load(folder / "a.ir.json")


def less(number):
    return Arithmetic("-", Clock(), Fraction(number))


VANISHING = Arithmetic("*", less(0), Arithmetic("*", less(5), less(9)))
UNNOTICED = {
    "overlapping cases": with_cases(lambda cases: [replace(c, guard=1) for c in cases * 9]),
    "a gap between cases": with_cases(lambda cases: cases[-1:]),
    "nothing enabled": each(Choose, lambda c: replace(c, enabled=(0,) * len(c.enabled))),
    "a negative clock": each(Draw, lambda d: replace(d, clock=Op("-", (d.clock, 10**9)))),
    "a late clock": each(Draw, lambda d: replace(d, clock=Op("+", (d.clock, 10**9)))),
}


@pytest.mark.parametrize("damage", UNNOTICED)
def test_the_engines_stay_within_their_tables(damage, tmp_path):
    agent = loaded(UNNOTICED[damage], tmp_path)
    space = explore(simplify(agent.model), Work())
    assert space.graph.degrees(range(space.graph.nodes)).min() > 0
    for layer, keys in zip(space.cycle.layers, space.cycle.keys, strict=True):
        seen = space.patterns.layer[: len(space.graph.kind)] == space.cycle.layers.index(layer)
        rows = space.patterns.keys.rows[: len(seen)][seen]
        assert all(keys.column(rows, fork.field).max() < len(fork.rows) for fork in layer.forks)
    chance = agent.check().to_json()["results"][0]
    assert 0 <= chance["min"] <= chance["max"] <= 1
    agent.simulate("docks", runs=50, seed=1)


@pytest.mark.parametrize("weight", [VANISHING, Arithmetic("/", less(2), less(2))])
def test_weights_that_are_wrong_at_one_clock_are_refused(weight, tmp_path):
    with pytest.raises(lisac.LisaError, match="no distribution"):
        loaded(with_weight(weight), tmp_path)


EVENTUALLY = Query(Until(Holds(1), Holds(0)))
REFUSED = {
    "a DTMC has a choice": replace(MODEL, nondeterminism=()),
    "too long": with_cases(lambda cases: [replace(c, span=(0, 2**31 - 1)) for c in cases[::-1]]),
    "step bound": asking(Query(Until(Holds(1), Holds(0), Fraction(-1)))),
    "no threshold": asking(Connective("not", (EVENTUALLY,))),
    "operands": asking(Connective("and", ())),
    "no free belief": replace(MODEL, forecasts=(Forecast("^[Fog]", MODEL.properties[0]),)),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_what_the_solvers_rely_on_is_verified(reason, tmp_path):
    with pytest.raises(lisac.LisaError, match=reason):
        loaded(REFUSED[reason], tmp_path)


def test_the_table_of_weights_is_the_exact_one_rounded():
    for draw in (statement for statement in MODEL.cycle if isinstance(statement, Draw)):
        table = [row for case in draw.cases for row in possible_outcomes(case, {})]
        exact = chances.rows(draw, {})
        assert table == [[(at, float(w)) for at, w in enumerate(row) if w] for row in exact]
