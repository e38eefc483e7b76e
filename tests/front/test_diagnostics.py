"""Each program in errors/ holds several independent errors, and the .txt beside it their report."""

import random
import re
from pathlib import Path

import pytest

from lisac.diagnostics import LisaError
from lisac.front.checker import analyse
from lisac.front.reading import source_from_text
from tests.front.support import errors

FAULTY = sorted((Path(__file__).parent / "errors").glob("*.lisa"))
SPECS = sorted((Path(__file__).parents[2] / "specs").glob("*.lisa"))


@pytest.mark.parametrize("path", FAULTY, ids=lambda path: path.stem)
def test_report(path):
    found = analyse(source_from_text(path.read_text("utf-8"), path.name)).errors
    assert f"{LisaError(*found)}\n" == path.with_suffix(".txt").read_text("utf-8")
    assert all(error.span and error.hint for error in found)


def test_a_broken_declaration_causes_no_errors_where_it_is_used():
    [error] = errors("""
        ACTIONS
        Dock. {Docked [0.9,4,1] Missed [0.1,2,0]}
        EXECUTABLE PLANS
        If ^[Missed] then [Dock.].
        PROPERTIES
        P=? [ F docked=1 ]
    """)
    assert error.span.line == 3


def test_an_editor_gets_what_resolved_in_a_faulty_program():
    text = "COUNTERS\nFuel. {0..3}\nREASONING\nIf #[fuel] = 0 and ^[Typo] then ^[Dry].\nIf"
    program, found = analyse(source_from_text(text, "test.lisa"))
    assert len(found) == 2
    assert [belief.name for belief in program.beliefs] == ["^[Dry]"]
    assert [(m.span.text, m.role) for m in program.mentions if m.name == "#[Fuel]"] == [
        ("Fuel", "declares"),
        ("fuel", "reads"),
    ]


def damaged(text, rng):
    pieces = re.findall(r"\w+|\s+|.", text)
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(pieces))
        pieces[at : at + rng.randint(0, 2)] = rng.choices(pieces, k=rng.randint(0, 2))
    return "".join(pieces)


def test_damaged_programs_get_diagnostics_and_nothing_else():
    rng = random.Random(1)
    texts = [path.read_text("utf-8") for path in SPECS + FAULTY]
    reports = [
        analyse(source_from_text(damaged(rng.choice(texts), rng), "test.lisa")).errors
        for _ in range(300)
    ]
    assert sum(map(bool, reports)) > 150
    assert all(error.render() for report in reports for error in report)
