"""Many plans that compete, which are lowered in another way than few, against the reference."""

import os
import random

import pytest

from lisac.ir.verify import verify
from lisac.lower import resources, selection
from lisac.lower.cycle import lower
from lisac.solve.storm import check_with_storm
from tests.agreement import disagreements
from tests.lower.test_against_reference import assert_agreement, compare
from tests.reference import checked, expected

SEEDS = range(int(os.environ.get("LISAC_SEEDS", "12")))
SELECTS = ("uniform", "first", None)
USES = (["Arm"], ["Arm", "Arm, Eye"], ["Arm"] * 8 + ["Eye", "Arm, Eye", "Eye, Leg", "Leg, Arm"])
BODIES = ("[Work.]", "[Work.]", "+#[Turn]", "when ^[Go]\n[Work.]\nend", "#[Turn] := 0")


def crowd(seed):
    dice = random.Random(seed)
    priorities, uses = dice.choice([1, 2, 3, 30]), dice.choice(USES)
    triggers = dice.sample(["If ^[Go] while", "If ^[Done] while", "Whenever"], dice.randint(1, 3))
    plans = (
        f"priority {dice.randrange(priorities)} uses {dice.choice(uses)}\n{dice.choice(triggers)}"
        f" #[Turn] {dice.choice(['=', '=', '!='])} {dice.randrange(4)} then\n{dice.choice(BODIES)}"
        for _ in range(dice.randint(10, 36))
    )
    return checked(
        """
        COUNTERS
        Turn. {0..3}
        PERCEPTION PROCESS
        Go. {[],[0.5,1,0]}
        ACTIONS
        Work. {Done [1,2,0]}
        REASONING
        If ^[Go] then #[Turn] := (#[Turn] + 1) mod 4.
        PROPERTIES
        "works": P=? [ F<=5 ^[Done] and #[Turn] = 2 ]
        EXECUTABLE PLANS
        """
        + "\n".join(plans)
    )


@pytest.mark.parametrize("few", [1, resources.FEW])
def test_crowds_agree(few, monkeypatch):
    monkeypatch.setattr(resources, "FEW", few)
    monkeypatch.setattr(selection, "FEW", few)
    compare([(seed, crowd(seed), SELECTS[seed % 3]) for seed in SEEDS])


def test_a_running_plan_blocks_its_equals_and_yields_to_a_plan_with_no_step():
    """The levels of `Job` share one queue, after that of the plan which only stops others."""
    program = checked("""
        COUNTERS
        Turn. {0..3}
        PERCEPTION PROCESS
        Go. {[],[0.5,1,0]}
        ACTIONS
        Work. {Done [1,3,0]}
        REASONING
        If ^[Go] then #[Turn] := (#[Turn] + 1) mod 4.
        EXECUTABLE PLANS
        For each s in 2..16: priority 9 uses Arm If ^[Go] while #[Turn] = s then
          when ^[Done]
            [Work.]
          end
        For each level in 1..3, s in 0..3:
          @[Job <level> <s>] priority level uses Arm
          Whenever #[Turn] = s and (level = 1 or s = 1) then [Work.].
        """)
    assert_agreement(program)


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_storm_agrees_on_crowds(seed):
    program, select = crowd(seed), SELECTS[seed % 3]
    verify(model := lower(program, select))
    assert disagreements(check_with_storm(model), expected(program, select)) == []
