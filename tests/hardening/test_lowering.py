"""Corners that random programs seldom reach, each found by breaking the lowering on purpose."""

import pytest

import lisac
from lisac.ir.verify import verify
from tests.lower.test_against_reference import assert_agreement
from tests.reference import checked

PREEMPTED = """
    PERCEPTION PROCESS
    Alarm. {[], [0.5, 1, 0]}
    ACTIONS
    Drive. {There [1, 4, 0]}
    EXECUTABLE PLANS
    @[Cruise] uses Wheels
    Whenever true then %s.
    priority 1 uses Wheels
    If ^[Alarm] then +^[Warned].
"""
PROGRAMS = {
    "a random start above the low end": "COUNTERS\nDepth. {0..9, random 3..5}",
    "two delays that can both end at once": """
        ACTIONS
        Dock. {Docked [0.25, 3, 2], Missed [0.75, 4, 3]}
        INITIAL ACTIONS
        [Dock.]
    """,
    "a plan that is stopped and started at once counts afresh": """
        PERCEPTION PROCESS
        Alarm. {[], [0.5, 1, 0]}
        EXECUTABLE PLANS
        @[Rest] Whenever true then wait until false within 4
          +^[Rested].
        If ^[Alarm] then -@[Rest].
    """,
    "a refused plan does not hold its other resources": """
        EXECUTABLE PLANS
        uses Arm
        Whenever true then wait until false.
        uses Arm, Wheels
        Whenever true then +^[Fetched].
        uses Wheels
        Whenever true then +^[Moved].
    """,
}


@pytest.mark.parametrize("corner", PROGRAMS)
def test_rare_corners_agree_with_the_reference(corner):
    assert_agreement(checked(PROGRAMS[corner]))


@pytest.mark.parametrize(
    ("step", "timer"),
    [("wait until false within 4", "plan 1 timer"), ("[Drive.]", "[Drive] timer")],
)
def test_a_preempted_plan_keeps_no_time(step, timer):
    """It would change no value, but it would multiply the states."""
    program = lisac.loads(PREEMPTED % step)
    cycles = program.run(30, seed=1)
    states = [cycle.narrator.interpreter.values(cycle.state) for cycle in cycles]
    assert {state[timer] for state in states if state["plan 1"] == 0} == {0}


def test_many_large_additions_in_one_cycle_cannot_overflow():
    plans = "Whenever true then +#[Sum] by 1e9.\n" * 5
    program = lisac.loads(f"COUNTERS\nSum. {{0..1e9}}\nEXECUTABLE PLANS\n{plans}")
    verify(program.model)
    assert program.check("P=? [ F<=2 #[Sum] = 1e9 ]").to_json()["results"][0]["value"] == 1
