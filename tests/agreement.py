"""Comparing a report with expected values, to the language's precision."""

import json
import math
from pathlib import Path

ROOT = Path(__file__).parent.parent
EXPECTED = json.loads((ROOT / "tests/expected.json").read_text())


def in_full_view(report):
    """Each result's numbers or verdict, for choices and forecasts that see the whole state."""
    results = {}
    for result, record in zip(report.results, report.to_json()["results"], strict=True):
        results[result.name] = {key: record[key] for key in record.keys() - {"name", "notes"}}
        if result.in_full_view is not None:
            results[result.name]["value"] = result.in_full_view
    return results


def disagreements(report, expected):
    """`expected` has, by name, each property's `value`, or its `min` and `max`."""
    results = in_full_view(report)
    assert results.keys() == expected.keys()
    return [
        (name, result, expected[name])
        for name, result in results.items()
        if result.keys() != expected[name].keys()
        or not all(is_close(value, expected[name][key]) for key, value in result.items())
    ]


def is_close(value, truth):
    if isinstance(truth, bool) or value == "undecided":
        return value is truth
    return math.isclose(float(value), float(truth), rel_tol=1e-6)
