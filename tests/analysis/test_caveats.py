"""Every command shows only the digits that are proved, and says what its answer rests on."""

import math
from fractions import Fraction

import pytest

import lisac
from tests.agreement import ROOT

DOCK = """
CONSTANTS
p = 1e-8.
INITIAL ACTIONS
[Dock.] {fuel: 10 * p}
ACTIONS
Dock. {Docked [1 - p, 1, 0], Crashed [p, 1, 0]}
PROPERTIES
"docks": P=? [ F ^[Docked] ]
"""
STREAK = """
CONSTANTS
n = 400.
COUNTERS
Heads. {0..n}
ACTIONS
Toss. {Head [0.1, 1, 0], Tail [0.9, 1, 0]}
REASONING
If ^[Head] then +#[Heads].
INITIAL ACTIONS
repeat [Toss.] until ^[Tail] or #[Heads] = n
PROPERTIES
"streak": P=? [ F #[Heads] = n ]
"""
THIN_ICE = (ROOT / "tests/faults/thin-ice.lisa").read_text("utf-8")


def compared(text, a, b):
    [row] = lisac.loads(text, a).compare(lisac.loads(text, b)).points[0].rows
    return row


@pytest.mark.parametrize("b", ["0", "1e-20", "1e-13", "1.0000001e-8", "0.5"])
@pytest.mark.parametrize("a", ["1e-17", "1e-14", "1e-8", "0.5"])
def test_a_difference_is_within_its_bounds_and_its_text(a, b):
    difference, truth = compared(DOCK, {"p": a}, {"p": b}).difference, Fraction(a) - Fraction(b)
    assert difference.low <= truth <= difference.high
    middle, _, error = difference.text.partition(" ± ")
    assert abs(Fraction(middle) - truth) <= (Fraction(error) if error else abs(truth) * 2e-6)


def test_a_comparison_does_not_round_up_to_one():
    row = compared(DOCK, {}, {"p": 0})
    assert (row.a.text, row.b.text) == ("0.9999999", "1")


def test_a_comparison_beyond_doubles():
    row = compared(STREAK, {}, {"n": 401}).to_json()
    assert [row[key]["value"] for key in ("a", "b", "difference")] == [
        "1e-400",
        "1e-401",
        "-9e-401",
    ]


def test_a_frame_has_no_double_for_what_is_beyond_them():
    pytest.importorskip("pandas")
    [row] = lisac.loads(STREAK).check().to_frame().to_dict("records")
    assert math.isnan(row["value"]) and "beyond" in row["notes"][0]


def test_a_run_has_the_chance_0_or_1_only_if_it_truly_has():
    assert 0.99 < lisac.loads(DOCK, {"p": "1e-20"}).explain("docks").success.probability < 1
    assert lisac.loads(DOCK, {"p": 0}).explain("docks").success.probability == 1
    explained = lisac.loads(STREAK).explain("streak").to_json()
    assert explained["success"]["run"]["probability"] == "<1e-250"
    assert all(ending["probability"] < 1 for ending in explained["failure"]["endings"])


def test_a_constant_that_sets_the_reward_is_named():
    notes = lisac.loads(DOCK).explain('R{"fuel"}=? [ C<=3 ]').notes
    assert "constants left out, since they set a reward: p" in notes


def test_lint_does_not_rule_out_what_a_forecast_in_full_view_avoids():
    rescue = "\nAGENT\nEXECUTABLE PLANS\nIf ^[Fell in] then +^[Rescued].\n"
    report = lisac.loads(THIN_ICE + rescue).lint()
    assert not [it for it in report.findings if "never runs" in it.diagnostic.title]
    assert any("may be by a real agent" in note for note in report.notes)


def test_a_run_says_what_its_forecast_sees():
    with lisac.loads(THIN_ICE).agent(seed=1) as agent:
        [note] = agent.notes
    assert "sees ^[Ice is thin]" in note


def test_a_stopped_sweep_keeps_its_caveats():
    def stop(text):
        if text.startswith("1 of"):
            raise KeyboardInterrupt

    program = lisac.load(ROOT / "specs/asv.lisa")
    with pytest.raises(KeyboardInterrupt) as stopped:
        program.sweep({"blocks": "2:4"}, "aborted", progress=stop)
    assert "outer bounds" in stopped.value.sweep.notes[0]
