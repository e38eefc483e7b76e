import json
from pathlib import Path

import pytest

from tests.cli.support import DOCK, lisac

COUNTED = DOCK.replace("repeat [Dock.]", "repeat +#[Tries] [Dock.]") + "COUNTERS\nTries. {0..1}\n"


def test_lint_exits_with_1_on_a_finding_that_the_source_does_not_show():
    Path("counted.lisa").write_text(COUNTED)
    assert "no findings in the source alone" in lisac("lint counted.lisa --source-only").stdout
    text = lisac("lint counted.lisa", status=1).stdout
    assert "counted.lisa:15:1: warning[clamped]" in text
    assert "probability: 0.2\n" in text
    report = json.loads(lisac("lint counted.lisa --json", status=1).stdout)
    assert report["findings"][0]["probability"] == {"value": pytest.approx(0.2)}


def test_explain_a_failed_threshold():
    assert "the deadline passes" in lisac("explain dock.lisa -p likely --const p=0.5").stdout
    found = json.loads(lisac("explain dock.lisa -p likely --const p=0.5 --json").stdout)
    assert found["result"] == {"name": "likely", "value": False}
    assert found["failure"]["probability"] == pytest.approx(0.25)
    # The value is 1 - (1 - p)^2.
    assert found["constants"][0]["derivative"] == pytest.approx(1)
