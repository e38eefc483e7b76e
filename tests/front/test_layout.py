"""Text that looks as if it meant something else than the grammar says is refused."""

from decimal import Decimal

import numpy as np
import pytest

import lisac

DECLARED = """
COUNTERS
Total. {0..9}
Rear. {0..4, 3}
ACTIONS
Grip. {Gripped [0.9, 1, 0], Slipped [0.1, 1, 0]}
"""
PLAN = DECLARED + "EXECUTABLE PLANS\nWhenever #[Total] = 0 then\n"


@pytest.mark.parametrize("opening", ["If ^[Slipped]", "Whenever ^[Slipped]"])
def test_a_plan_cannot_begin_among_the_steps_of_another(opening):
    def program(between):
        return lisac.loads(f"{PLAN}  [Grip.]{between}{opening} then\n    +#[Total]\n  [Grip.].")

    for between in "\n  ", "\n   ", "\n\n  // It failed.\n  ":
        with pytest.raises(lisac.LisaError, match="would begin a new plan"):
            program(between)
    for between in ".\n  ", "\n", "\n\n ":
        assert len(program(between).origin.program.plans) == 2


@pytest.mark.parametrize(
    "text",
    [
        DECLARED + "INITIAL ACTIONS\n  #[Total] := 1\n",
        PLAN + "  +#[Total] by 1\n",
        PLAN + "  wait until ^[Gripped] or #[Total] > 1\n",
        PLAN + "  repeat [Grip.] until #[Total] > 1\n",
    ],
)
def test_a_sum_cannot_wrap_before_its_sign(text):
    with pytest.raises(lisac.LisaError, match="the rest of the sum"):
        lisac.loads(text + "      + #[Rear]")
    lisac.loads(text + "  + #[Rear]")
    lisac.loads(text.rstrip() + " +\n      #[Rear]")


def test_the_first_step_of_a_branch_may_be_a_count():
    lisac.loads(PLAN + "  when #[Rear] > 1\n    +#[Total]\n  end")


@pytest.mark.parametrize("entry", ["{0..1,000}", "{0..10,000}", "{0..max(2, 1,050)}"])
def test_a_comma_does_not_group_digits(entry):
    with pytest.raises(lisac.LisaError, match="cannot group the digits"):
        lisac.loads(f"COUNTERS\nHeat. {entry}")


@pytest.mark.parametrize(
    "text",
    [
        "INITIAL BELIEFS\nTyre ok. 0.9",
        "INITIAL BELIEFS\nTyre ok. false",
        "ACTIONS\nDock. [1, 40, 1]",
    ],
)
def test_an_annotation_without_braces_declares_nothing(text):
    with pytest.raises(lisac.LisaError, match="stands in braces"):
        lisac.loads(text)


def test_a_heading_that_lacks_its_plural_is_no_sentence():
    with pytest.raises(lisac.LisaError, match="did you mean INITIAL ACTIONS"):
        lisac.loads("Initial beliefs\nReady.\nInitial action\n[Dive.]")


@pytest.mark.parametrize("rest", ["end", "+^[Noted] end", "\n  end"])
def test_a_branch_on_one_line_cannot_swallow_a_count(rest):
    with pytest.raises(lisac.LisaError, match="part of a sum, and no step"):
        lisac.loads(f"{PLAN}  when #[Rear] > 1 +#[Total] {rest}")
    for total in ("1 + #[Total]", "1+#[Total]", "-#[Total]"):
        lisac.loads(f"{PLAN}  when #[Rear] > {total} {rest}")


@pytest.mark.parametrize("text", ["PROPERTIES\nP<=001 [ F true ]", "INITIAL BELIEFS\nFog. {01}"])
def test_a_probability_that_lacks_its_point_is_not_one(text):
    with pytest.raises(lisac.LisaError, match="this probability would be 1"):
        lisac.loads(text)


@pytest.mark.parametrize("quarter", [Decimal("0.25"), np.float32(0.25), np.float64(0.25)])
def test_a_constant_can_be_any_kind_of_number(quarter):
    program = lisac.loads("CONSTANTS\np = 1.\nINITIAL BELIEFS\nFog. {p}", {"p": quarter})
    assert program.model.parameters["p"] == 0.25
