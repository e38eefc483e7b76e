"""Both engines on the emitted files, against known values and against the reference.

`LISAC_SEEDS=500 pytest tests/prism/test_values.py` tries more programs, and the large workloads.
"""

import json
import os
from pathlib import Path

import pytest

from lisac.lower.cycle import lower
from lisac.prism import layout, modules, phases, primitives
from lisac.solve.prism import check_with_prism
from lisac.solve.storm import check_with_storm
from tests.prism.support import answers, close_to, compiled, needs_prism, on_both_engines
from tests.reference import checked, expected
from tests.reference.generator import random_program

ROOT = Path(__file__).parents[2]
EXPECTED = json.loads((ROOT / "tests/expected.json").read_text(encoding="utf-8"))
WORKLOADS = ("specs/asv.lisa", "specs/inspection.lisa", "specs/warehouse.lisa")
SEEDS = int(os.environ.get("LISAC_SEEDS", "16"))


@on_both_engines
@pytest.mark.parametrize("path", EXPECTED)
def test_known_values(check, path):
    if path in WORKLOADS and check is check_with_prism and "LISAC_SEEDS" not in os.environ:
        pytest.skip("PRISM takes long on a workload: set LISAC_SEEDS")
    report = check(compiled((ROOT / path).read_text(encoding="utf-8")))
    assert report.type == EXPECTED[path]["type"]
    assert answers(report) == close_to(EXPECTED[path]["results"])


def compare_with_reference(check, seeds):
    compared = 0
    for seed in seeds:
        program, select = checked(random_program(seed)), (None, "uniform", None, "first")[seed % 4]
        if values := expected(program, select, limit=300):
            found = answers(check(lower(program, select)))
            # The reference works in floats, which leave it a little short of an exact 0.
            assert found == close_to(values, margin=1e-14), f"seed {seed}"
            compared += 1
    assert compared > len(seeds) / 2


def test_random_programs_in_storm():
    compare_with_reference(check_with_storm, range(SEEDS))


@needs_prism
def test_random_programs_in_prism():
    compare_with_reference(check_with_prism, range(SEEDS // 8))


def test_random_programs_written_as_if_they_were_large(monkeypatch):
    monkeypatch.setattr(layout, "_MOST_FORMULAS", 1)
    monkeypatch.setattr(modules, "_MOST_CERTAIN", 3)
    compare_with_reference(check_with_storm, range(2 * SEEDS, 2 * SEEDS + SEEDS // 2))


def test_random_programs_cut_into_many_phases(monkeypatch):
    monkeypatch.setattr(phases, "_DEEPEST", 4)
    monkeypatch.setattr(primitives, "_LONGEST_CHAIN", 1)
    compare_with_reference(check_with_storm, range(SEEDS, SEEDS + SEEDS // 2))
