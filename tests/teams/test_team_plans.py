"""Binding a role, and parallel and joint steps."""

import pytest

from tests.teams.support import team, value

CREW = """
CONSTANTS
first = 1.
second = 1.
WORLD
COUNTERS
Time. {0..12}
REASONING
If true then +#[Time].
If #[Time] >= first then ^[Ready 1].
If #[Time] >= second then ^[Ready 2].
AGENT Diver <d> for each d in 1..2
OBSERVATION
Sees ^[Ready <d>].
Doing [Lift] needs ^[Ready <d>].
ACTIONS
Lift. {Lifted [1, 2 * d, 0]}
AGENT Boat
COUNTERS
Chosen. {1..2, 2}
INITIAL ACTIONS
STEP
+^[Over]
"""
BOTH = "have Diver 1 do [Lift] and Diver 2 do [Lift]"


def first_time(compiled, condition):
    return value(compiled, f'R{{"cycles"}}=? [ F {condition} ]')


NEVER = float("inf")


@pytest.mark.parametrize(
    ("step", "ready", "starts"),
    [
        (BOTH, (1, 1), (1, 1)),
        (BOTH, (5, 1), (5, 1)),
        (f"jointly AND {BOTH}", (4, 1), (5, 5)),
        (f"jointly OR {BOTH}", (2, 2), (3, 3)),
        (f"jointly OR {BOTH}", (4, 2), (NEVER, 3)),
        (f"jointly XOR {BOTH}", (2, 2), (3, NEVER)),
        (f"jointly XOR {BOTH}", (4, 2), (NEVER, 3)),
        ("jointly AND have for each d in 1..2: Diver <d> do [Lift]", (1, 3), (4, 4)),
        ("jointly AND have Diver <#[Chosen]> do [Lift]", (9, 1), (NEVER, 2)),
    ],
)
def test_who_starts_when_and_the_leader_waits_for_them_all(step, ready, starts):
    crew = team(CREW.replace("STEP", step), first=ready[0], second=ready[1])
    assert tuple(first_time(crew, f"doing [Diver {d}: Lift]") for d in (1, 2)) == starts
    last = max(start + 2 * d for d, start in enumerate(starts, 1) if start != NEVER)
    assert first_time(crew, "^[Over]") == last + 2


def test_within_limits_the_wait_for_the_parts():
    crew = team(CREW.replace("STEP", f"{BOTH} within 2"), first=9)
    assert first_time(crew, "^[Over]") == 4


ROLES = """
AGENT Boat
COUNTERS
For each d in 1..3: Range <d>. {0..1, random}
Chosen. {0..3}
INITIAL ACTIONS
bind #[Chosen] to d in 1..3 CONSTRAINT
"""


@pytest.mark.parametrize(
    ("constraint", "eighths"),
    [
        ("with least #[Range <d>]", [0, 5, 2, 1]),
        ("where d > 1 with most #[Range <d>] * d", [0, 0, 4, 4]),
        ("where #[Range <d>] = 1", [1, 4, 2, 1]),
    ],
)
def test_a_role_goes_to_the_first_of_the_best_that_fit(constraint, eighths):
    boat = team(ROLES.replace("CONSTRAINT", constraint))
    assert [8 * value(boat, f"P=? [ X #[Chosen] = {d} ]") for d in range(4)] == eighths


def test_binding_asks_for_what_the_constraint_reads():
    text = """
INFORMATION
Communication is proactive.
Ages up to 9.
For each d in 1..2: Dynamic #[Range <d>].
AGENT Diver <d> for each d in 1..2
COUNTERS
Range <d>. {0..2, random}
AGENT Boat
COUNTERS
Chosen. {0..2}
INITIAL ACTIONS
bind #[Chosen] to d in 1..2 with least #[Range <d>]
CHANNELS
For each d in 1..2: Boat and Diver <d>. unacknowledged
"""
    boat = team(text)
    assert value(boat, "P=? [ F #[Chosen] = 2 ]") == pytest.approx(1 / 3)
    assert value(boat, 'R{"asks"}=? [ C<=40 ]') == pytest.approx(2)
