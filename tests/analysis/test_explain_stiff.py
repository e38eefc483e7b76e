"""Explanations of stiff programs, against differences of exact values.

python -m tests.analysis.test_explain_stiff FIRST COUNT
"""

import json
import random
import sys
from fractions import Fraction

import pytest

import lisac
from lisac.analysis.explain import effects
from lisac.analysis.explain.text import render
from tests.analysis.replaying import replays

REPAIRS = """
CONSTANTS
p = 1e-6.
fix = 0.1.
COUNTERS
Down. {0..4}
PERCEPTION PROCESS
Failure. {[], [p, 1, 0], [1, 1, 0]}
Repaired. {[], [fix, 1, 0], [1, 1, 0]}
EXECUTABLE PLANS
If ^[Failure] then +#[Down].
If ^[Repaired] then -#[Down].
PROPERTIES
"mttf": R{"cycles"}=? [ F #[Down] = 4 ]
"""

STREAK = """
CONSTANTS
p = 1e-20.
COUNTERS
Misses. {0..20}
PERCEPTION PROCESS
Miss. {[], [p, 1, 0]}
REASONING
If ^[Miss] then +#[Misses].
If ~^[Miss] then -#[Misses] by 20.
If #[Misses] = 20 then +^[Down].
ACTIONS
Land. {Landed [0.9, 1, 0], Crashed [0.1, 1, 0]}
EXECUTABLE PLANS
If ^[Down] then [Land.].
"""

DITHER = """
CONSTANTS
lands = 1.
INITIAL ACTIONS
[Think.]
ACTIONS
Think. {Thought [1,1,0]}
Jump. {Landed [lands,1,0], Fell [1 - lands,1,0]}
EXECUTABLE PLANS
@[Dither] If ^[Thought] then [Think.].
@[Go] If ^[Thought] then [Jump.].
"""


def stiff_program(seed):
    """A store that rare faults fill, in weather that seldom changes. It may also sink."""
    dice = random.Random(seed)

    def rare():
        return f"{dice.choice((1, 3, 7))}e-{dice.choice((1, 1, 2, 4, 6, 9, 13, 20))}"

    constants = "\n".join(f"{name} = {rare()}." for name in ("p", "q", "up", "down", "hit", "risk"))
    size, chooses = dice.randint(1, 3), dice.random() < 0.4
    text = f"""CONSTANTS\n{constants}\nfix = 0.{dice.randint(1, 9)}.
    COUNTERS\nLoad. {{0..{size}}}
    INITIAL ACTIONS\n[Work.]
    PERCEPTION PROCESS\nStorm. {{[], [up, 1, 0], [down, 1, 0]}}
    ACTIONS
    Work.
    when ^[Storm] {{Fault [q,1,0], Sunk [hit,1,0], Fine [1 - q - hit,1,0]}}
    otherwise {{Fault [p,1,0], Fine [1 - p,1,0]}}
    Mend. {{Mended [fix,1,0], Fine [1 - fix,1,0]}}
    Patch. {{Mended [1 - risk,1,0], Sunk [risk,1,0]}}
    REASONING
    If ^[Fault] then +#[Load].
    If ^[Mended] then -#[Load].
    If ^[Sunk] then +^[Lost].
    If #[Load] = {size} then +^[Full].
    EXECUTABLE PLANS
    If ^[Fine] while ~^[Full] then [Work.].
    If ^[Mended] then [Work.].
    If ^[Fault] while ~^[Full] then [Mend.] when ^[Fine] [Patch.] end.
    """.replace("7e-1.", "4e-1.")
    if chooses:
        text += "If ^[Fault] while ~^[Full] then [Patch.]."
    optimum = dice.choice(("min", "max"))
    formulas = (
        f"P{optimum}=? [ F ^[Lost] ]",
        f"P{optimum}=? [ G ~^[Lost] ]",
        f"P{optimum}=? [ ~^[Full] U ^[Lost] ]",
        f"P{optimum}=? [ F<=25 ^[Full] ]",
        f"P{optimum}=? [ G<=25 ~^[Lost] ]",
        f'R{{"cycles"}}{optimum}=? [ F ^[Lost] or ^[Full] ]',
    )
    return lisac.loads(text.replace("\n    ", "\n")), dice.choice(formulas)


def exactly(program, formula):
    return program.check(formula, exact=True).results[0].value.exact


def compare_with_exact(program, formula):
    """Returns how many derivatives were withheld."""
    found, value = program.explain(formula), exactly(program, formula)
    json.dumps(found.to_json(), allow_nan=False)
    if value is None:  # It is infinite.
        return 0
    assert float(found.result.value) == pytest.approx(float(value), rel=1e-6, abs=0)
    scale = value
    if formula.startswith("P"):
        scale = min(value, 1 - value)
        total = sum(ending.probability for ending in found.endings)
        for number in (total, found.failure_probability):
            assert number == pytest.approx(float(1 - value), rel=2e-6, abs=0)
    shown = {effect.name: effect.derivative for effect in found.constants}
    weak = [note.split(": ", 1)[1] for note in found.notes if "too weak" in note]
    weak, withheld = "; ".join(weak).split("; "), 0
    for name, now in program.model.parameters.items():
        step = now / 10**60
        slope = (exactly(program.with_constants({name: now + step}), formula) - value) / step
        if name in shown:
            assert shown[name] == pytest.approx(float(slope), rel=1e-3, abs=0), name
        elif slope:
            assert name in weak and abs(slope) < scale / 900, (name, float(slope), found.notes)
            withheld += 1
    return withheld


@pytest.mark.parametrize("seed", range(10))
def test_random_stiff_programs(seed):
    compare_with_exact(*stiff_program(seed))


@pytest.mark.parametrize("formula", ["mttf", "P=? [ G<=40 #[Down] < 4 ]"])
def test_effects_survive_values_that_agree_to_every_digit(formula):
    assert compare_with_exact(lisac.loads(REPAIRS), formula) == 0


def test_effects_that_cannot_be_found_are_named(monkeypatch):
    monkeypatch.setattr(effects, "_SECONDS", -1)
    found = lisac.loads(REPAIRS).explain()
    assert not found.constants and found.notes[-1].endswith("no close value could be found: p; fix")


def test_endings_of_two_modes_that_hardly_mix():
    text = """PERCEPTION PROCESS
    Noise. {[],[0.5,1,0],[0.3,1,0]}
    Storm. {[Noise],[1e-19,1,0],[1e-19,1,0]}
    Hit. {[Storm],[1e-19,1,0],[0,1,0]}
    Worn. {[],[1e-19,1,0],[0,1,0]}"""
    program = lisac.loads(text)
    found = program.explain("P=? [ G ~^[Hit] and ~^[Worn] ]")
    shares = {ending.outcome: ending.probability for ending in found.endings}
    hit = float(exactly(program, "P=? [ ~^[Worn] U ^[Hit] ]"))
    assert shares == pytest.approx({"it comes to ^[Hit]": hit, "it comes to ^[Worn]": 1 - hit})


def test_values_beyond_doubles():
    program = lisac.loads(STREAK)
    crash = program.explain("P=? [ F ^[Crashed] ]")
    assert [ending.probability for ending in crash.endings] == pytest.approx([0.9])
    assert [effect.derivative for effect in crash.annotations] == pytest.approx([-1])
    # The wait is about p^-20 / (1 - p).
    wait = program.explain('R{"cycles"}=? [ F ^[Down] ]')
    assert wait.to_json()["result"]["value"] == "1e+400"
    assert not wait.constants and "p (-2e+421)" in wait.notes[-1]
    rare = program.explain("P<=0 [ F<=25 ^[Down] ]")
    assert rare.result.verdict is False and not rare.endings and rare.failure_probability > 0
    assert any("endings are left out" in note for note in rare.notes)
    assert "probability below 1e-250" in render(rare)


def chosen(found):
    return {it.optimum: (it.rules[0].plans[0], str(it.achieved.value)) for it in found.strategies}


@pytest.mark.parametrize(
    ("formula", "followed", "most", "least"),
    [
        ('R{"cycles"}max=? [ F ^[Landed] ]', "max", ("@[Dither]", "inf"), ("@[Go]", "2")),
        ('R{"cycles"}min=? [ F ^[Landed] ]', "min", ("@[Dither]", "inf"), ("@[Go]", "2")),
        ('R{"cycles"}=? [ F ^[Landed] ]', "max", ("@[Dither]", "inf"), ("@[Go]", "2")),
        ('R{"cycles"}<=9 [ F ^[Landed] ]', "max", ("@[Dither]", "inf"), ("@[Go]", "2")),
        ('R{"cycles"}>=9 [ F ^[Landed] ]', "min", ("@[Dither]", "inf"), ("@[Go]", "2")),
        ("Pmax=? [ F ^[Landed] ]", "max", ("@[Go]", "1"), ("@[Dither]", "0")),
        ("P<0.5 [ F<=5 ^[Landed] ]", "max", ("@[Go]", "1"), ("@[Dither]", "0")),
        ("P>0.5 [ ~^[Fell] U ^[Landed] ]", "min", ("@[Go]", "1"), ("@[Dither]", "0")),
        ("Pmax=? [ G ~^[Landed] ]", "max", ("@[Dither]", "1"), ("@[Go]", "0")),
        ("Pmin=? [ G<=5 ~^[Landed] ]", "min", ("@[Dither]", "1"), ("@[Go]", "0")),
        ("Pmin=? [ X doing [Jump] ]", "min", ("@[Go]", "1"), ("@[Dither]", "0")),
    ],
)
def test_each_strategy_is_that_of_its_own_optimum(formula, followed, most, least):
    found = lisac.loads(DITHER).explain(formula)
    assert found.followed == followed
    assert chosen(found) == {"max": most, "min": least}
    assert all(str(it.optimal.value) == str(it.achieved.value) for it in found.strategies)


@pytest.mark.parametrize(("optimum", "misses"), [("min", 0.25), ("max", 1)])
def test_where_both_optima_are_infinite(optimum, misses):
    program = lisac.loads(DITHER, {"lands": "0.75"})
    found = program.explain(f'R{{"cycles"}}{optimum}=? [ F ^[Landed] ]')
    assert (found.followed, found.failure_probability) == (optimum, pytest.approx(misses))
    assert not found.strategies and any("makes no difference" in note for note in found.notes)


@pytest.mark.parametrize("bound", ["", "<=9"])
@pytest.mark.parametrize(("risk", "fails"), [("1e-30", 1e-30), ("0", 0)])
def test_choices_that_differ_only_past_the_last_digit_of_1(bound, risk, fails):
    text = f"""INITIAL BELIEFS\nGo.\nACTIONS
    Run. {{Done [1 - 1e-20,1,0], Fell [1e-20,1,0]}}
    Walk. {{Done [1 - {risk},1,0], Fell [{risk},1,0]}}
    EXECUTABLE PLANS\n@[Fast] If ^[Go] then [Run.].\n@[Slow] If ^[Go] then [Walk.]."""
    found = lisac.loads(text).explain(f"Pmax=? [ F{bound} ^[Done] ]")
    assert found.failure_probability == pytest.approx(fails, rel=1e-6, abs=0)
    assert [it.rules[0].plans for it in found.strategies] == [("@[Slow]",), ("@[Fast]",)]


SENSORS = """
CONSTANTS
p = 0.1.
COUNTERS
Alarms. {0..20}
PERCEPTION PROCESS
For each i in 1..12: Sensor <i>. {[], [p, 1, 0]}
REASONING
If count(i in 1..12: ^[Sensor <i>]) >= 4 then +#[Alarms].
PROPERTIES
"a": P=? [ F<=100 #[Alarms] = 20 ]
"""


@pytest.mark.parametrize("off", ["", ", [1 - p, 1, 0]"])
def test_memoryless_percepts_add_no_states(off):
    program = lisac.loads(SENSORS.replace("[p, 1, 0]", "[p, 1, 0]" + off))
    found = program.explain(max_memory=2**25)
    assert replays(program, found.success) and replays(program, found.failure)
    assert [run.cycles[-1].counters["Alarms"] for run in (found.success, found.failure)] == [20, 0]
    step = Fraction(1, 10**6)
    low, high = (
        float(program.with_constants({"p": Fraction(1, 10) + it}).check()["a"].value)
        for it in (-step, step)
    )
    slopes = [effect.derivative for effect in (*found.annotations, *found.constants)]
    assert slopes == pytest.approx([(high - low) / (2 * step)] * 2, rel=1e-5, abs=0)
    assert any("off-triple" in note for note in found.notes) == bool(off)


def test_a_small_model_ranks_the_two_triples_of_a_memoryless_percept_apart():
    text = """PERCEPTION PROCESS\nRain. {[], [0.25, 1, 0], [0.75, 1, 0]}
    COUNTERS\nWet. {0..2}\nREASONING\nIf ^[Rain] then +#[Wet]."""
    found = lisac.loads(text).explain("P=? [ F<=2 #[Wet] = 2 ]")
    # The value is on * (1 - off).
    slopes = {effect.name: effect.derivative for effect in found.annotations}
    assert slopes == pytest.approx({"^[Rain] turns true": 0.25, "^[Rain] turns false": -0.25})


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    for seed in range(first, first + count):
        try:
            print(seed, compare_with_exact(*stiff_program(seed)), flush=True)
        except AssertionError as error:
            print(seed, "WRONG", error, flush=True)
