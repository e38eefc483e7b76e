"""The random programs cover the language, are lively, and mean the same when written out."""

import re

import pytest

from tests.reference import checked, expected
from tests.reference.bisimulation import difference
from tests.reference.enumerator import enumerate_program
from tests.reference.generator import random_program
from tests.reference.graph import TooLarge
from tests.reference.model_type import model_type

SEEDS = range(100)
TRIPLE = r"\[[^][]+,[^][]+,\d\]"
CONSTRUCTS = {
    "sections": [
        *("^CONSTANTS$", "^COUNTERS$", "^INITIAL BELIEFS", "^INITIAL ACTIONS$", "^ACTIONS$"),
        *("^Monitor the", "^REASONING$", "^WORLD$", "^AGENT$"),
    ],
    "starts": [
        *(r"\.\.\d\}", r"\.\.\d, \d\}", ", random", r"\d with luck", r"\{Calm, ", "Calm with"),
        *(r"^Go on\.$", r"\. \{0\.3\}$", r"\{-1\.\."),
    ],
    "percepts": [
        *(r"^Fog\.$", rf"\{{\[\],{TRIPLE}\}}", f"{TRIPLE},{TRIPLE}", r"\{\[~[A-Z]", r"\{\[.* or "),
        *(r"^  when .*\{\[", r"^  otherwise \{\[", r"\]\} \{\w+: "),
    ],
    "actions": [
        *(r"^(Move|Scan|Lift)\.\n[^ ]", r"failed \[0,", r"done \[[^]]*,1\]", "Jammed"),
        *(r"^  when .*\{\w+ done", r"^  otherwise \{\w+ done", r"Failed \[.*\n.*Failed \["),
    ],
    "rules": [r"then \^", r"then \+\^", r"then -\^", r"then \+#", "then -#", "then #.* := "],
    "triggers": [
        rf"^If {sign}\[[^]]*\] (while .* )?then$"
        for sign in (r"\^", r"\+\^", r"-\^", r"~\^", r"\^~")
    ],
    "plans": [" while ", "^Whenever ", r"^@\[", " priority 2", " uses Arm", " uses Wheels, Arm"],
    "steps": [
        *(r"^ +\+\^", r"^ +-\^", r"^ +\+#.* by ", "^ +-#", "^ +#.* := ", "^ +-@", r"\.\] within"),
        *(
            "wait until .* within",
            "wait until (?!.*within)",
            "^ +otherwise$",
            "^ +end",
            "^ +repeat$",
        ),
        *(r"^To \[", r"^ +\[Prepare\.\]", r"To \[Routine\] do(\n .*)*\n +\[Prepare"),
    ],
    "rewards": [r" \{\d\}", r"\{energy: ", r"risk: [^}]*, energy", "per cycle", ": price"],
    "conditions": [
        *(" and ", " or ", " & ", r" \| ", " => ", r"~\(", r"not \(", r"!\(", "true", "false"),
        *(rf"\] {relation} \d" for relation in ("=", "!=", "<", "<=", ">", ">=")),
        *(r"\] = Busy", r"\] != Calm", r"~@\[", r"doing \[Move", r"doing \[(Prepare|Routine)"),
    ],
    "arithmetic": [r"\] \+ ", " - #", r"\] \* ", r"abs\(", r"min\(", r"max\(", r"mod\(", " mod "],
    "families": [
        *(rf"^For each d in 1\.\.2: {entry}" for entry in ("Door", "Stock", "Move", "If", "@")),
        *(r"any\(", r"all\(", r"count\(", r"sum\(", r"#\[Stock <[^>]*#", r"\^\[Seen <[^>]*#"),
    ],
    "properties": [
        *(r"P=\?", r"Pmin=\?", r"Pmax=\?", "P<[=0]", "P>[=0]", "Pm..[<>]", "≤", "≥"),
        *(r"\[ X ", r"\[ F ", "F<=", r"\[ G ", "G<=", " U ", "U<=", "<=horizon", r"\[ .*P.*\[ "),
        *(r"R=\?", r'"\}min', r'"\}max', r'"cycles"\}=\? \[ F', "C<=", r'"\}[<>]'),
        *(r"plan_\d", "door_open=1"),
    ],
}


@pytest.fixture(scope="module")
def texts():
    return [random_program(seed) for seed in SEEDS]


@pytest.mark.parametrize("group", CONSTRUCTS)
def test_a_few_seeds_use_every_construct(texts, group):
    everything = "\n".join(texts)
    assert [each for each in CONSTRUCTS[group] if not re.search(each, everything, re.M)] == []


def test_there_are_chains_and_both_kinds_of_choice(texts):
    programs = map(checked, texts)
    types = {(model_type(program), model_type(program, "first")) for program in programs}
    assert types == {("dtmc", "dtmc"), ("mdp", "dtmc"), ("mdp", "mdp")}


def test_most_programs_are_small_and_have_a_probability_that_is_not_trivial(texts):
    def is_lively(program):
        results = expected(program, limit=500) or {}
        asked = [each.name for each in program.properties if each.text.startswith("P")]
        return any(0.001 < p < 0.999 for name in asked for p in results.get(name, {}).values())

    assert sum(is_lively(checked(text)) for text in texts[:24]) > 12


def test_writing_out_families_and_procedures_changes_nothing(texts):
    compared = 0
    for seed, text in enumerate(texts[:50]):
        plain = random_program(seed, written_out=True)
        assert " in 1.." not in plain
        if "For each" not in text and "To [" not in text:
            continue
        programs = checked(text), checked(plain)
        try:
            graphs = [enumerate_program(program, limit=200) for program in programs]
        except TooLarge:
            continue
        assert difference(*graphs, list(graphs[1].names[0])) is None, text
        first, second = map(expected, programs)
        assert first == {name: pytest.approx(result) for name, result in second.items()}, text
        compared += 1
    assert compared >= 10
