"""Forecasts in the loop, against the definition carried out on the tests' own enumerator."""

import json
import os
import re
from fractions import Fraction

import pytest

import lisac
from lisac.ir.formulas import Query
from lisac.native.work import Work
from lisac.solve.engine import check
from tests.agreement import ROOT, disagreements, in_full_view
from tests.reference import Solver, TooLarge, checked, enumerate_program
from tests.reference.forecasts import closed_loop
from tests.reference.generator import random_program

SEEDS = range(int(os.environ.get("LISAC_SEEDS", "16")))


def by_definition(compilation, is_mdp, limit=None, number=float):
    program = compilation.origin.program
    free = enumerate_program(program, limit=limit)
    closed = closed_loop(free, program, lambda graph: Solver(graph, program.constants))
    solver = Solver(closed, program.constants)
    return {each.name: solver.answer(each.formula, is_mdp, number) for each in program.properties}


def with_forecasts(seed):
    """A random program that acts on one or two of its own queries."""
    text = random_program(seed)
    program = checked(text)
    queries = [p.text for p in program.properties if "=?" in p.text][seed % 3 :][: 1 + seed % 2]
    for at, query in enumerate(queries):
        optimum, relation = ("min", "max")[seed // 2 % 2], ("<", ">=", ">", "<=")[(seed + at) % 4]
        threshold = ("0.5", "0.25", "1")[seed % 3] if query.startswith("P") else "2"
        query = re.sub(r"(min|max)? ?=\?", f"{optimum}{relation}{threshold}", query, count=1)
        text += f"""
            FORECASTS
            Omen {at}. {{{query}}}
            EXECUTABLE PLANS
            If ^[Omen {at}] then {program.actions[at - 1].name}.
            PROPERTIES
            "omen {at}": P=? [ F<=6 ^[Omen {at}] and ~doing {program.actions[0].name} ]
            "calm {at}": R{{"cycles"}}=? [ F ^[Omen {at}] ]"""
    return text


@pytest.mark.parametrize("seed", SEEDS)
def test_random_programs(seed):
    compilation = lisac.loads(with_forecasts(seed))
    report = compilation.check()
    try:
        truth = by_definition(compilation, report.type == "mdp", limit=700)
    except TooLarge:
        truth = in_full_view(report)
    assert disagreements(report, truth) == []
    name = list(truth)[seed % len(truth)]
    assert disagreements(compilation.check(name), {name: truth[name]}) == []


@pytest.mark.parametrize("seed", SEEDS)
def test_exact_arithmetic_agrees_with_fractions(seed):
    compilation = lisac.loads(random_program(seed))
    program = compilation.origin.program
    try:
        solver = Solver(enumerate_program(program, limit=120), program.constants)
    except TooLarge:
        return
    for result, each in zip(
        check(compilation.model, Work(), exact=True).results, program.properties, strict=True
    ):
        truth = solver.answer(each.formula, compilation.model.type == "mdp", Fraction)
        if isinstance(each.formula, Query) and not each.formula.threshold:
            truth = {key: str(value) for key, value in truth.items()}
        assert result.to_json(exact=True) == {"name": each.name, **truth}


DRONE = ROOT / "specs/forecast.lisa"
SMALL = {"legs": 2, "charge": 5, "confidence": "0.8"}


def test_the_example_is_a_dtmc_and_its_fractions_are_right():
    compilation = lisac.load(DRONE, SMALL)
    report = compilation.check(exact=True)
    assert report.type == "dtmc"
    truth = by_definition(compilation, is_mdp=False, number=Fraction)
    assert {r.name: {"value": r.value.exact} for r in report.results} == truth
    assert 0 < truth["surveys"]["value"] < truth["lands"]["value"] < 1


def test_the_emitted_model_bounds_the_agent():
    pytest.importorskip("stormpy")
    from lisac.solve.storm import check_with_storm

    compilation = lisac.load(DRONE, SMALL)
    free = check_with_storm(compilation.model)
    for ours, bounds in zip(compilation.check().results, free.results, strict=True):
        assert bounds.min.high < float(ours.value) < bounds.max.low


@pytest.mark.parametrize("engine", ["storm", "prism"])
def test_other_engines_are_refused(engine):
    with pytest.raises(lisac.LisaError, match=r"leave \^\[Too risky\] free"):
        lisac.load(DRONE).check(engine=engine)


TIE = """
ACTIONS
Try. {{A [0.1,2,0], B [0.2,3,1], C [0.45,2,0], Again [0.25,1,0]}}
INITIAL ACTIONS
repeat [Try.] {{fee: 0.3}} until ~^[Again]
FORECASTS
Sign. {{{query}}}
PROPERTIES
"sign": P=? [ X ^[Sign] ]
"""


@pytest.mark.parametrize(
    ("head", "value", "path"),
    [
        ("P", "0.4", "F ^[A] or ^[B]"),
        ("P", "0.6", "G ~^[A] and ~^[B]"),
        ("P", "0.3", "~^[Again] U<=9 ^[A] or ^[B]"),
        ("P", "0.25", "X ^[Again]"),
        ('R{"fee"}', "0.4", "F ^[A] or ^[B] or ^[C]"),
        ('R{"cycles"}', "7", "C<=7"),
    ],
)
def test_a_tie_is_not_decided_by_rounding(head, value, path):
    for relation, holds in {"<": 0, "<=": 1, ">": 0, ">=": 1}.items():
        report = lisac.loads(TIE.format(query=f"{head}{relation}{value} [ {path} ]")).check()
        assert json.dumps(report.to_json()["results"][0]["value"]) == f"{holds}.0"


def test_a_value_that_only_tends_to_the_threshold_is_below_it():
    report = lisac.loads(TIE.format(query="P<0.4 [ F<=80 ^[A] or ^[B] ]")).check()
    assert float(report["sign"].value) == 1


def test_a_tie_too_costly_to_settle_is_refused(monkeypatch):
    monkeypatch.setattr("lisac.solve.wide.numbers.SECONDS", 0)
    with pytest.raises(lisac.LisaError, match="too near its threshold"):
        lisac.loads(TIE.format(query="P<0.4 [ F ^[A] or ^[B] ]")).check()
