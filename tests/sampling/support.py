import json
from pathlib import Path

from lisac.sampling.design import Design

ROOT = Path(__file__).parents[2]
EXPECTED = json.loads((ROOT / "tests/expected.json").read_text("utf-8"))
SURE = 1 - 1e-6
"""A confidence at which no test of a right program should ever miss."""


def covers(estimate, value):
    """Expected values are rounded."""
    return estimate.low * (1 - 1e-9) <= float(value) <= estimate.high * (1 + 1e-9)


def experiments(compilation, seed=0, **options):
    return list(Design(compilation.model, seed, **options).experiments())
