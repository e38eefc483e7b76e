"""Explanations against sums done by hand, against `check`, and against the interpreter."""

import json
import math
import re
from fractions import Fraction
from pathlib import Path

import pytest

import lisac
from lisac.analysis.explain import trees, unrolling
from lisac.analysis.explain.text import render
from tests.analysis.replaying import replays
from tests.reference.generator import random_program

SPECS = Path(__file__).parents[2] / "specs"

# Try n ends in cycle 2 * n.
ERRAND = """
ACTIONS
Try. {Done [0.5,2,0], Again [0.3,2,0], Broke [0.2,2,0]}
INITIAL ACTIONS
repeat [Try.] {fuel: 3} until ^[Done] or ^[Wrecked]
REASONING
If ^[Broke] then +^[Wrecked].
"""

# Both plans meet every job. Which one is safe depends on the job's number and on the fog.
JOBS = """
COUNTERS
Job. {0..6}
INITIAL BELIEFS
Next.
PERCEPTION PROCESS
Fog. {[],[0.5,4,0]}
ACTIONS
Rush.
  when ^[Fog] or #[Job] = 1 or #[Job] >= 4 {Ok [0.6,1,0], Crash [0.4,1,0]}
  otherwise {Ok [1,1,0]}
Creep. {Ok [0.8,1,0], Crash [0.2,1,0]}
EXECUTABLE PLANS
@[Fast]
If ^[Next] while #[Job] < 6 and FAST then [Rush.] when ^[Crash] +^[Lost] end -^[Next].
@[Slow]
If ^[Next] while #[Job] < 6 and SLOW then [Creep.] when ^[Crash] +^[Lost] end -^[Next].
If ~^[Next] while ~^[Lost] and ~@[Fast] and ~@[Slow] then +#[Job] +^[Next].
""".replace(" when ^[Fog]", "\nwhen ^[Fog]").replace(" otherwise", "\notherwise")


def jobs(fast="true", slow="true"):
    return lisac.loads(JOBS.replace("FAST", fast).replace("SLOW", slow))


def endings(explanation):
    return {ending.outcome: ending.probability for ending in explanation.endings}


def test_failures_are_split_into_the_deadline_and_what_put_the_goal_out_of_reach():
    found = lisac.loads(ERRAND).explain("P=? [ F<=4 ^[Done] ]")
    wrecked = 0.2 + 0.3 * 0.2
    wanted = {"it comes to ^[Wrecked]": wrecked, "the deadline passes": 0.3**2}
    assert endings(found) == pytest.approx(wanted)
    assert [cause.step for cause in found.endings[0].causes] == ["[Try] ends with ^[Broke]"]
    assert found.failure_probability == pytest.approx(0.35)
    assert (found.success.probability, found.failure.probability) == pytest.approx((0.5, 0.2))
    assert "Wrecked" in found.failure.cycles[-1].beliefs


@pytest.mark.parametrize(
    ("formula", "fails", "success", "failure"),
    [
        ("P=? [ F ^[Done] ]", 2 / 7, 0.5, 0.2),
        ("P=? [ ~^[Again] U ^[Done] ]", 0.5, 0.5, 0.3),
        ("P=? [ G ~^[Wrecked] ]", 2 / 7, 0.5, 0.2),
        ("P>=0.9 [ G<=4 ~^[Wrecked] ]", 0.26, 0.5, 0.2),
        ("P<=0.1 [ F ^[Wrecked] ]", 2 / 7, 0.5, 0.2),
        ("P=? [ F<=1 ^[Done] ]", 1, None, 1),
        ("P=? [ F<=0 ^[Done] ]", 1, None, 1),
        ("P=? [ X doing [Try] ]", 0, 1, None),
        ("P=? [ X ^[Done] ]", 1, None, 1),
        ("P>0 [ F ^[Done] ] and P>=0.9 [ F ^[Again] ]", 0.7, 0.3, 0.5),
        ('R{"fuel"}=? [ F ^[Done] ]', 2 / 7, 0.5, 0.2),
        ('R{"fuel"}=? [ F ^[Done] or ^[Broke] ]', 0, 0.5, None),
        ('R{"fuel"}=? [ C<=4 ]', 0, 0.5, None),
    ],
)
def test_each_kind_of_formula(formula, fails, success, failure):
    found = lisac.loads(ERRAND).explain(formula)
    assert found.failure_probability == pytest.approx(fails)
    assert sum(endings(found).values()) == pytest.approx(fails)
    runs = [run and run.probability for run in (found.success, found.failure)]
    assert runs == pytest.approx([success, failure])


def test_the_likeliest_success_respects_the_bound():
    program = lisac.loads("ACTIONS\nGo. {Slow [0.9,9,0], Fast [0.1,2,0]}\nINITIAL ACTIONS\n[Go]")
    runs = [program.explain(f"P=? [ F<={k} ^[Slow] or ^[Fast] ]").success for k in (9, 8)]
    assert [run.decided for run in runs] == [9, 2]


@pytest.mark.parametrize("bound", ["", "<=40"])
def test_a_rare_failure_keeps_its_digits(bound):
    text = ERRAND.replace("0.5,", "0.7 - 1e-13,").replace("0.2,", "1e-13,")
    found = lisac.loads(text).explain(f"P=? [ G{bound} ~^[Wrecked] ]")
    assert list(endings(found).values()) == pytest.approx([1e-13 / 0.7], rel=1e-6, abs=0)
    slopes = {effect.name: effect.derivative for effect in found.annotations}
    assert slopes["[Try] ends with ^[Broke]"] == pytest.approx(-1 / 0.7, rel=1e-6)


def test_a_chain_whose_parts_mix_slowly():
    text = """PERCEPTION PROCESS
    Storm. {[],[1e-6,1,0],[1e-6,1,0]}
    Hit. {[Storm, ~Worn],[1e-6,1,0],[0,1,0]}
    Worn. {[~Hit],[1e-6,1,0],[0,1,0]}"""
    found = lisac.loads(text).explain("P=? [ F ^[Hit] ]")
    # In the limit calm = storm / 2 and storm = 1/3 + calm / 3, so calm = 1/5.
    assert sum(endings(found).values()) == pytest.approx(4 / 5, rel=1e-5)


@pytest.mark.parametrize(
    ("spec", "name", "side"),
    [
        ("hospital", "in time", "value"),
        ("hospital", "all delivered", "value"),
        ("fault-recovery", "science", "value"),
        ("asv", "complete in time", "min"),
        ("asv", "duration", "max"),
    ],
)
def test_derivatives_match_finite_differences_of_the_source(spec, name, side):
    text = (SPECS / f"{spec}.lisa").read_text("utf-8")
    constants, step = {"blocks": 2, "deadline": 50} if spec == "asv" else {}, Fraction(1, 10**4)
    found = lisac.loads(text, constants).explain(name)

    def value(effect, change):
        lines = text.split("\n")
        triples = list(re.finditer(r"(?<=\[)[\w.]+(?=,\d+,\d+\])", lines[effect.line - 1]))
        changes = [0, change] if "turns false" in effect.name else [change]
        changes += [-change] if "ends with" in effect.name else []
        for triple, amount in reversed(list(zip(triples, changes, strict=False))):
            line = lines[effect.line - 1]
            lines[effect.line - 1] = f"{line[: triple.end()]}+({amount}){line[triple.end() :]}"
        return float(getattr(lisac.loads("\n".join(lines), constants).check(name)[name], side))

    assert len(found.annotations) >= 3
    sizes = [abs(effect.derivative) for effect in found.annotations]
    assert sizes == sorted(sizes, reverse=True)
    for effect in found.annotations[:4]:
        difference = (value(effect, step) - value(effect, -step)) / float(2 * step)
        assert effect.derivative == pytest.approx(difference, rel=1e-3), effect


def test_constants_and_random_starts_have_derivatives_too():
    patrol = lisac.load(SPECS / "patrol.lisa", {"n": 3})
    found = patrol.explain("energy")
    assert {effect.name for effect in found.constants} == {"p_hazard", "p_detect"}
    for effect in found.constants:
        low, high = (
            float(patrol.with_constants({effect.name: at}).check("energy")["energy"].value)
            for at in (effect.value - 1e-3, effect.value + 1e-3)
        )
        assert effect.derivative == pytest.approx((high - low) / 2e-3, rel=1e-4)


def test_a_feedback_gains_at_the_cost_of_the_others():
    # With Broke at b the others keep their ratio, so the value is 5(1-b) / (5+3b).
    slopes = lisac.loads(ERRAND).explain("P=? [ F ^[Done] ]").annotations
    assert (slopes[0].name, slopes[0].line) == ("[Try] ends with ^[Broke]", 3)
    assert slopes[0].derivative == pytest.approx(-40 / 5.6**2)


@pytest.mark.parametrize("formula", ["P=? [ F #[Job] = 6 ]", "P=? [ F<=40 #[Job] = 6 ]"])
def test_rules_achieve_what_a_program_with_them_as_contexts_does(formula):
    found = jobs().explain(formula)
    assert [strategy.optimum for strategy in found.strategies] == ["max", "min"]
    for strategy in found.strategies:
        rule, _ = strategy.rules
        assert "^[Fog]" in rule.condition and "#[Job]" in rule.condition
        contexts = f"({rule.condition})", f"~({rule.condition})"
        ruled = jobs(*contexts[:: 1 if rule.plans == ("@[Fast]",) else -1]).check(formula)
        assert ruled.type == "dtmc"
        assert float(strategy.achieved.value) == pytest.approx(float(ruled.results[0].value))
        assert float(strategy.achieved.value) == pytest.approx(float(strategy.optimal.value))


def test_rules_do_not_take_an_option_that_only_puts_the_goal_off():
    text = """INITIAL BELIEFS\nGo.\nEXECUTABLE PLANS
    @[Dither]\nIf ^[Go] then -^[Go] +^[Go].
    @[Act]\nIf ^[Go] then +^[Done]."""
    best, worst = lisac.loads(text).explain("P=? [ F ^[Done] ]").strategies
    assert [str(rule) for rule in best.rules] == ["on +^[Go] choose @[Act]"]
    assert [float(it.achieved.value) for it in (best, worst)] == [1, 0]


def test_without_the_library_rules_are_short_and_the_note_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(trees, "find_spec", lambda name: None)
    found = jobs().explain("P=? [ F #[Job] = 6 ]")
    assert any("pip install" in note for note in found.notes)
    assert float(found.strategies[0].achieved.value) < float(found.strategies[0].optimal.value)


def test_levels_that_are_worked_out_again_give_the_same_explanation(monkeypatch):
    hospital = lisac.load(SPECS / "hospital.lisa")
    whole = hospital.explain("in time").to_json()
    monkeypatch.setattr(unrolling, "_KEPT_ENTRIES", 1000)
    assert hospital.explain("in time").to_json() == whole


def test_how_the_asv_comes_to_drive_while_it_waits_for_orders():
    asv = lisac.load(SPECS / "asv.lisa")
    found = asv.explain("drives while waiting")
    run, last = found.success, found.success.cycles[-1]
    assert replays(asv, run)
    steps = run.cycles[0].narrator.interpreter.values(last.state)
    assert (steps["plan 5"], steps["plan 8"]) == (4, 2)
    story = [
        "chose plan 5",
        "plan 5 @[Fill gaps now] started",
        "^[Sea is rough]",
        "plan 8 started",
        "[Ask the operator] begun",
        "[Get under way] begun",
    ]
    assert re.search(".*".join(map(re.escape, story)), render(found), re.S)


def test_dropped_events_show_in_a_run():
    found = lisac.loads(ERRAND + "EXECUTABLE PLANS\nIf ^[Done] while ^[Wrecked] then [Try]")
    assert "event +^[Done] dropped" in render(found.explain("P=? [ F ^[Done] ]"))


def test_a_forecast_is_in_the_loop():
    drone = lisac.load(SPECS / "forecast.lisa")
    found, value = drone.explain("surveys"), float(drone.check("surveys")["surveys"].value)
    assert sum(endings(found).values()) == pytest.approx(1 - value)
    assert replays(drone, found.failure)


@pytest.mark.parametrize("seed", range(6))
def test_random_programs_agree_with_check_and_their_runs_replay(seed):
    compilation = lisac.loads(random_program(seed))
    for result in compilation.check().results[:4]:
        found = compilation.explain(result.name)
        json.dumps(found.to_json(), allow_nan=False)
        assert found.result.verdict == result.verdict
        for side in ("value", "min", "max"):
            ours, theirs = (float(getattr(it, side) or 0) for it in (found.result, result))
            assert math.isclose(ours, theirs, rel_tol=2e-6)
        if result.verdict is None and found.formula.startswith("P"):
            value = float(result.value or result.min)
            assert sum(endings(found).values()) == pytest.approx(1 - value, abs=1e-6)
        assert all(replays(compilation, run) for run in (found.success, found.failure) if run)


@pytest.mark.parametrize(
    ("formula", "message"), [(None, "which property"), ("^[Done]", "first state alone")]
)
def test_what_cannot_be_explained_is_refused(formula, message):
    with pytest.raises(lisac.LisaError, match=message):
        lisac.loads(ERRAND).explain(formula)


def test_a_tie_that_only_a_rare_event_breaks():
    text = """INITIAL ACTIONS\n[Hover.]\nACTIONS
    Hover. {Ready [1 - 1e-24, 1, 0], Blind [1e-24, 1, 0]}
    Land. {Landed [0.999, 1, 0], Crashed [0.001, 1, 0]}
    Ditch. {Landed [0.1, 1, 0], Crashed [0.9, 1, 0]}
    EXECUTABLE PLANS
    If ^[Ready] then [Hover.].\nIf ^[Ready] then [Land.].\nIf ^[Blind] then [Ditch.]."""
    found = lisac.loads(text).explain("Pmin=? [ F ^[Crashed] ]")
    assert sum(endings(found).values()) == pytest.approx(0.999)
    assert [float(it.achieved.value) for it in found.strategies] == pytest.approx([0.9, 0.001])
