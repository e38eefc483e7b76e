"""Each reduction, on and off, in our engine and in Storm, against the tests' own enumerator.

`LISAC_SEEDS=500 pytest tests/passes` tries more programs.
"""

import os
import random

import pytest

import lisac
from lisac.diagnostics import LisaError
from lisac.ir.verify import verify
from lisac.native.work import Work
from lisac.passes.dead import reset_dead
from lisac.passes.memoryless import draw_afresh
from lisac.passes.slicing import Slicer, slice_for
from lisac.solve.engine import answers
from lisac.solve.results import CheckReport
from lisac.solve.spaces import state_space
from lisac.solve.storm import check_with_storm
from tests.agreement import disagreements
from tests.reference import checked, expected
from tests.reference.arithmetic import BadIndex
from tests.reference.generator import random_program

SEEDS = int(os.environ.get("LISAC_SEEDS", "8"))

ANNOTATIONS = (
    "",
    "",
    "{[],[p,1,0]}",
    "{[],[0.25,1,0],[0.75,1,0]}",
    "{[],[p,1,0],[0.5,1,0]}",
    "{[],[p,2,0]}",
    "{[#[Done] = 0],[p,1,0]}",
    "when CONDITION {[],[0.9,1,0]} otherwise {[],[p,1,0]}",
    "{[CONDITION],[0.5,1,0],[1,1,0]}",
)
SENSING = """
CONSTANTS
p = 0.3.
COUNTERS
Done. {0..2}
Slips. {0..2}
PERCEPTION PROCESS
Wet. ANNOTATION
Dark. ANNOTATION
ACTIONS
Go.
  when CONDITION {There [0.5,2,1], Slipped [0.5,1,0]}
  when CONDITION {There [0.7,2,0], Slipped [0.3,2,0]}
  otherwise {There [0.9,3,1], Slipped [0.1,1,0]}
REASONING
If ^[There] then +#[Done].
If ^[Slipped] and CONDITION then +#[Slips].
EXECUTABLE PLANS
Whenever #[Done] < 2 and #[Slips] < 2 then [Go.] {fuel: 1} -^[Wary].
If TRIGGER while CONDITION then +^[Wary].
PROPERTIES
"soon": P=? [ #[Slips] < 2 U<=8 #[Done] = 2 ]
"seen": P=? [ F<=6 #[Slips] = 1 and CONDITION ]
"fuel": R{"fuel"}=? [ C<=9 ]
"""


def sensing_program(seed):
    """Percepts that are read only now and then, which the general generator seldom writes."""
    dice, text = random.Random(seed), SENSING
    atoms = ("^[Wet]", "~^[Dark]", "^[Dark]", "^[Slipped]", "#[Done] = 1", "^[Wary]", "doing [Go]")

    def condition():
        return f"({dice.choice([' and ', ' or ']).join(dice.sample(atoms, dice.randint(1, 3)))})"

    for blank, fill in {
        "ANNOTATION": lambda: dice.choice(ANNOTATIONS),
        "TRIGGER": lambda: dice.choice(["^[Slipped]", "^[There]", "~^[There]", "^[Wet]"]),
        "CONDITION": condition,
    }.items():
        while blank in text:
            text = text.replace(blank, fill(), 1)
    return text


def in_our_engine(model):
    verify(model)
    space = state_space(model, Work(), whole=True)
    results = tuple(answers(space, Slicer(model), Work()))
    return CheckReport(model.type, space.graph.states, results)


def test_each_reduction_keeps_the_values_of_sensing_programs():
    applied = set()
    for seed in range(SEEDS):
        text = sensing_program(seed)
        model, truth = lisac.loads(text).model, expected(checked(text))
        asked = model.properties[seed % 3]
        sliced = Slicer(model).slice([asked])
        variants = {"slice": sliced, "all": slice_for(model, [asked])}
        for reduction in (draw_afresh, reset_dead):
            if (reduced := reduction(sliced)) is not sliced:
                variants[reduction.__name__] = reduced
        applied |= variants.keys()
        for name, variant in variants.items():
            for check in (in_our_engine, check_with_storm):
                found = disagreements(check(variant), {asked.name: truth[asked.name]})
                assert found == [], f"{name}, seed {seed}:\n{text}"
    assert {"draw_afresh", "reset_dead"} < applied


@pytest.mark.parametrize("seed", range(SEEDS))
def test_storm_agrees_on_the_reduced_file_of_a_random_program(seed):
    compilation = lisac.loads(random_program(seed))
    model = compilation.model
    asked = model.properties[seed % len(model.properties)]
    truth = expected(compilation.origin.program, limit=300) or {
        result.pop("name"): result for result in check_with_storm(model).to_json()["results"]
    }
    report = check_with_storm(slice_for(model, [asked]))
    assert disagreements(report, {asked.name: truth[asked.name]}) == []


def test_no_reduction_hides_a_bad_index_of_a_random_program():
    faulty = 0
    for seed in range(4 * SEEDS):
        compilation = lisac.loads(random_program(seed, bad_indices=True))
        try:
            if compilation.model.faults:
                expected(compilation.origin.program, limit=300)
        except BadIndex:
            faulty += 1
            with pytest.raises(LisaError, match=r"out of range|mod"):
                compilation.check()
            with pytest.raises(LisaError, match=r"out of range|mod"):
                check_with_storm(slice_for(compilation.model, compilation.model.properties))
    assert faulty


JAMMING = """
COUNTERS
Stage. {0..2}
For each s in 0..1: Toll <s>. {0..1}
PERCEPTION PROCESS
Jammed. %s
ACTIONS
Drive.
  when ^[Jammed] {Through [0.5,4,0], Back [0.5,4,0]}
  otherwise {Through [1,4,0]}
REASONING
If ^[Through] then +#[Stage].
%s
EXECUTABLE PLANS
Whenever #[Stage] < 2 then [Drive.].
PROPERTIES
"arrives": P=? [ F<=12 #[Stage] = 2 ]
"""


@pytest.mark.parametrize("annotation", ["", "{[],[0.2,1,0]}"], ids=["free", "memoryless"])
def test_a_percept_is_kept_only_where_an_action_is_about_to_read_it(annotation):
    model = lisac.loads(JAMMING % (annotation, "")).model
    space = state_space(slice_for(model, model.properties), Work(), whole=True)
    jammed = space.column("^[Jammed]") == 1
    assert jammed.any()
    assert not space.column("[Drive] timer")[jammed].any()
    assert space.column("plan 1")[jammed].all()


def test_memoryless_percepts_that_rules_read_leave_the_state():
    compilation = lisac.loads("""
        PERCEPTION PROCESS
        For each s in 1..6: Spark <s>. {[],[0.5,1,0]}
        REASONING
        If all(s in 1..6: ^[Spark <s>]) then +^[Fire].
        PROPERTIES
        "fire": P=? [ F<=2 ^[Fire] ]
        """)
    report = compilation.check()
    assert report.states == 2
    assert disagreements(report, {"fire": {"value": 1 - (63 / 64) ** 2}}) == []


@pytest.mark.parametrize("annotation", ["", "{[],[0.2,1,0]}"], ids=["free", "memoryless"])
def test_a_fault_that_the_property_cannot_see_is_told_with_its_run(annotation):
    rule = "If ^[Back] then +#[Toll <#[Stage] + 1>]."
    with pytest.raises(LisaError, match=r"Toll.* out of range"):
        lisac.loads(JAMMING % (annotation, rule)).check()
