"""The emitted text: its look, its names, its phases and its size."""

import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import stormpy

from lisac.passes.order import Net, arrange
from lisac.prism.emit import emit
from lisac.prism.names import RESERVED
from lisac.solve.storm import check_with_storm
from tests.prism.support import answers, close_to, compiled, on_both_engines
from tests.reference import checked, expected
from tests.reference.enumerator import enumerate_program

HERE = Path(__file__).parent
PROGRAMS = sorted((HERE.parent / "programs").glob("*.lisa"))


def phases(model):
    return int(re.search(r"takes (\d+) steps", emit(model).model)[1])


def built(text, folder):
    """Storm's model, with the checks on that it skips by default."""
    (folder / "model.prism").write_text(text, encoding="utf-8")
    program = stormpy.parse_prism_program(folder / "model.prism")
    options = stormpy.BuilderOptions(build_full=True)
    options.set_exploration_checks()
    options.set_add_overlapping_guards_label()
    return program, stormpy.build_model[stormpy.Rational](program, options=options)


def test_a_small_model_reads_as_it_did():
    """After a change that is meant: `lisac compile tests/prism/ferry.lisa -o tests/prism`."""
    model = compiled((HERE / "ferry.lisa").read_text(encoding="utf-8"))
    emitted = emit(replace(model, source="ferry.lisa"))
    assert emitted.model == (HERE / "ferry.prism").read_text(encoding="utf-8")
    assert emitted.properties == (HERE / "ferry.props").read_text(encoding="utf-8")


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_guards_are_exclusive_and_exhaustive_and_spills_are_reset(path, tmp_path):
    text = path.read_text(encoding="utf-8")
    model = compiled(text, "uniform")
    chain = built(emit(model).model, tmp_path)[1]
    count = {
        label: len(list(chain.labeling.get_states(label))) for label in chain.labeling.get_labels()
    }
    assert count["deadlock"] == 0
    assert model.type == "mdp" or count["overlap_guards"] == 0
    assert count["boundary"] <= len(enumerate_program(checked(text), "uniform").moves)


def test_an_edited_constant_gives_the_value_of_the_edited_program(tmp_path):
    text = (HERE / "ferry.lisa").read_text(encoding="utf-8")
    emitted = emit(compiled(text))
    edited = emitted.model.replace("p_fog = 1/5", "p_fog = 1/2").replace("limit = 6", "limit = 9")
    program, chain = built(edited, tmp_path)
    least = stormpy.parse_properties(emitted.properties, program)[0]
    value = float(stormpy.model_checking(chain, least).get_value(0))
    text = text.replace("p_fog = 0.2", "p_fog = 0.5").replace("limit = 6", "limit = 9")
    assert value == pytest.approx(expected(checked(text))["across in time"]["min"], rel=1e-12)


@on_both_engines
def test_any_sentence_makes_a_safe_name(check):
    words = sorted(RESERVED - {"true", "false"})
    sentences = [*words, *(f"{word} x" for word in RESERVED), "3rd", "é", "e", "雾", "a-b", "a b"]
    sentences += ["phase", "p", "t", "boundary"]
    rules = "\n".join(f"If ^[Go] then +^[{sentence}]." for sentence in sentences)
    every = " and ".join(f"^[{sentence}]" for sentence in sentences)
    text = f"""
        CONSTANTS
        rate = 0.5.
        time = 1.
        PERCEPTION PROCESS
        Go. {{[],[rate,1,0]}} {{min: 2, init: 1}}
        REASONING
        {rules}
        PROPERTIES
        "init": P=? [ F<=time {every} ]
        "*/ \\u000a 雾;": R{{"min"}}=? [ C<=2 ]
        "deadlock": P=? [ X ^[deadlock] ]
        """
    half = {"value": 0.5}
    values = {"init": half, "*/ \\u000a 雾;": {"value": 1}, "deadlock": half}
    model = compiled(text)
    assert answers(check(model)) == close_to(values)
    emitted = emit(model)
    assert re.sub("//.*", "", emitted.model + emitted.properties).isascii()


def agrees_with_reference(text):
    assert answers(check_with_storm(compiled(text))) == close_to(expected(checked(text)))


def test_fifty_writes_to_one_counter():
    steps = ["+#[Level] by 3", "-#[Level] by 2", "#[Level] := #[Level] * #[Level] mod 29"]
    plans = "\n".join(f"Whenever ^[Go] then {steps[n % 3]}." for n in range(50))
    agrees_with_reference(
        f"""
        COUNTERS
        Level. {{0..30, 9}}
        PERCEPTION PROCESS
        Go. {{[],[0.5,1,0]}}
        EXECUTABLE PLANS
        {plans}
        PROPERTIES
        """
        + "\n".join(f'"{n}": P=? [ F<=4 #[Level] = {n} ]' for n in range(31))
    )


def test_simultaneous_choices_share_a_phase():
    goals = "\n".join(f"Goal {n}." for n in range(12))
    plans = "\n".join(f"If ^[Goal {n // 2}] then +#[Sum] by {n % 2}." for n in range(24))
    model = compiled(f"""
        COUNTERS
        Sum. {{0..12}}
        INITIAL BELIEFS
        {goals}
        EXECUTABLE PLANS
        {plans}
        PROPERTIES
        "half": P=? [ F #[Sum] = 6 ]
        """)
    assert phases(model) == 2
    assert answers(check_with_storm(model)) == {"half": {"min": 0, "max": 1}}


def test_a_long_chain_of_rules_is_cut_before_it_explodes():
    rules = (
        f"If (^[B {n}] and ^[Go]) or (^[B {n}] and ^[Other]) then ^[B {n + 1}]." for n in range(60)
    )
    text = "\n".join(
        [
            "PERCEPTION PROCESS",
            *(f"{b}. {{[],[0.5,1,0]}}" for b in ("B 0", "Go", "Other")),
            "REASONING",
            *rules,
            "PROPERTIES",
            '"end": P=? [ X ^[B 60] ]',
        ]
    )
    model = compiled(text)
    assert 2 < phases(model) < 12
    assert answers(check_with_storm(model)) == close_to({"end": {"value": 3 / 8}})


def test_many_plans_that_share_a_resource_take_few_phases():
    plans = "\n".join(
        f"@[Job {n}] priority {n} uses Arm\nWhenever #[Turn] <= {n} then +#[Turn]."
        for n in range(20)
    )
    text = f"""
        COUNTERS
        Turn. {{0..20}}
        EXECUTABLE PLANS
        {plans}
        PROPERTIES
        "time": R{{"cycles"}}=? [ F #[Turn] = 20 ]
        """
    assert phases(compiled(text)) < 7
    agrees_with_reference(text)


CROWDS = {
    "one resource": ("uses Arm Whenever #[Turn] = s mod 3", None),
    "one resource and one each": ("uses Arm, Bay <s> Whenever #[Turn] = s mod 3", None),
    "ranked for a resource": ("priority s uses Arm Whenever ^[Go] and #[Turn] != s mod 3", None),
    "ranked for an event": ("priority s If ^[Go] while #[Turn] != s mod 3", None),
    "open choice": ("If ^[Go] while #[Turn] != s mod 3", None),
    "first": ("If ^[Go] while #[Turn] != s mod 3", "first"),
    "uniform": ("If ^[Go] while #[Turn] != s mod 3", "uniform"),
}


def crowd(kind, plans):
    return f"""
        COUNTERS
        Turn. {{0..2}}
        PERCEPTION PROCESS
        Go. {{[],[0.5,1,0]}}
        ACTIONS
        For each t in 0..2: Turn to <t>. {{At <t> [1,1,0]}}
        REASONING
        For each t in 0..2: If ^[At <t>] then #[Turn] := t.
        EXECUTABLE PLANS
        For each s in 1..{plans}: {CROWDS[kind][0]} then [Turn to <s mod 3>.].
        PROPERTIES
        "turns": P=? [ F<=6 #[Turn] = 2 ]
        """


def expanded_size(text):
    """The names and numbers in a model once each formula is put in its places."""
    sizes = {}

    def size(part):
        return sum(sizes.get(word, 1) for word in re.findall(r"\w+", part))

    for name, value in re.findall(r"^formula (\w+) = (.*)", text, re.MULTILINE):
        sizes[name] = size(value)
    return size(re.sub(r"^formula.*|//.*", "", text, flags=re.MULTILINE))


@pytest.mark.parametrize("kind", CROWDS)
def test_many_plans_make_a_file_in_proportion(kind):
    """Naming each earlier rival would take 200 conditions a plan, of several words each."""
    text = emit(compiled(crowd(kind, 400), CROWDS[kind][1])).model
    assert len(text) < 700 * 400
    assert expanded_size(text) < 600 * 400
    assert text.count("\nformula ") <= 200
    assert text.count("\nmodule ") < 60
    assert int(re.search(r"takes (\d+) steps", text)[1]) <= 7


@on_both_engines
@pytest.mark.parametrize("kind", ["ranked for a resource", "uniform"])
def test_many_plans_keep_their_values(check, kind):
    text, select = crowd(kind, 60), CROWDS[kind][1]
    assert answers(check(compiled(text, select))) == close_to(expected(checked(text), select))


def test_a_long_delay_is_one_command():
    model = compiled("""
        INITIAL ACTIONS
        [Soak.]
        ACTIONS
        Soak. {Soft [0.5,1001,1000], Burst [0.5,1001,1000]}
        PROPERTIES
        "soft": P=? [ F<=667 ^[Soft] ]
        """)
    assert len(emit(model).model) < 2500
    assert answers(check_with_storm(model)) == close_to({"soft": {"value": 1 / 6}})


def test_emitting_imports_no_numerical_library():
    code = "import sys, lisac.prism.emit; print({'numpy', 'numba', 'stormpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_parts_that_interact_are_placed_together():
    reads = {"a1": ["a3"], "b1": ["b3"], "a2": ["a1"], "b2": ["b1"], "a3": ["a2"], "b3": ["b2"]}
    nets = [Net([name, *others], 1) for name, others in reads.items()]
    assert "".join(name[0] for name in arrange(reads, nets)) in ("aaabbb", "bbbaaa")
