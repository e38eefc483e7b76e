"""Binding a role, and parallel and joint steps."""

import pytest

import lisac
from tests.teams.support import chance, edited, team, value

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
    # Once the role is bound, it lets the ranges be forgotten.
    boat = team(edited(text, "CHANNELS", "wait until false\nCHANNELS"))
    assert value(boat, 'R{"asks"}=? [ C<=40 ]') == pytest.approx(2)


HEAVE = """
AGENT Boat
INITIAL ACTIONS
[Heave.]
[Heave.]
+^[Finished]
EXECUTABLE PLANS
To [Heave] do
  jointly AND have for each d in 1..2: Diver <d> do [Lift] within 1.
AGENT Diver <d> for each d in 1..2
COUNTERS
Lifts. {0..3}
ACTIONS
Lift. {Lifted [1, 5, 0]}
REASONING
If ^[Lifted] then +#[Lifts].
"""
LAPSE = """
AGENT A
COUNTERS
R. {0..2}
INITIAL BELIEFS
Free 2.
INITIAL ACTIONS
wait until true
bind #[R] to d in 1..2 where ^[Free <d>]
+^[Bound]
AGENT B
INITIAL BELIEFS
Free 1. {0}
INITIAL ACTIONS
[Give A an inform that ^[Free 2] is false.]
[Give A an inform that ^[Free 1] is false.]
CHANNELS
B to A.
"""
WAITING = """
AGENT A
COUNTERS
R. {1..2}
PERCEPTION PROCESS
Ready. {[], [1, 3, 0], [0, 1, 0]}
INITIAL ACTIONS
bind #[R] to d in 1..2 where ^[Ready] {t: 1 per cycle}
"""
AGAIN = "repeat\n[Heave.]\n+#[Round]\nuntil #[Round] = 2\nCOUNTERS\nRound. {0..2}\nINITIAL ACTIONS"


@pytest.mark.parametrize("edits", [(), ("[Heave.]\n[Heave.]", AGAIN)], ids=["called", "looped"])
@pytest.mark.parametrize("jointness", ["AND", "OR"])
def test_a_joint_step_runs_again_although_its_last_parts_are_still_running(edits, jointness):
    assert chance(edited(HEAVE, "AND", jointness, *edits), "#[Diver 1: Lifts] = 2") == 1


def test_each_call_of_a_procedure_has_its_own_parts():
    step = "have Diver 1 do [Work] within 1"
    text = edited(HEAVE, "jointly AND have for each d in 1..2: Diver <d> do [Lift] within 1", step)
    text += "EXECUTABLE PLANS\nTo [Work] do\n+#[Lifts]\nwait until false within 5."
    assert chance(text, "#[Diver 1: Lifts] = 2") == 1


def test_a_part_that_is_handed_out_as_the_last_one_reports_is_done():
    # The first lift ends in cycle 3, and reports in cycle 4, as the second is handed out.
    text = edited(HEAVE, "jointly AND ", "", "[1, 5, 0]", "[1, 2, 0]", "[Heave.]\n[Heave.]", AGAIN)
    assert chance(text, "#[Diver 1: Lifts] = 2") == 1


def test_a_part_can_lead_back_to_its_own_step():
    text = edited(
        HEAVE, "do [Lift] within", "do [Lift] and me do [Heave] within", "jointly AND ", ""
    )
    assert chance(text, "#[Diver 1: Lifts] = 1") == 1


def test_a_plan_does_not_go_on_without_its_role():
    assert chance(LAPSE, "^[Bound]") == 0


def test_a_role_that_lapsed_is_bound_when_someone_fits_again():
    text = edited(
        LAPSE, "^[Free 1] is false", "^[Free 1]", "<d>]", "<d>] {once: 1, t: 1 per cycle}"
    )
    assert chance(text, "^[Bound] and #[R] = 1") == 1
    assert [value(team(text), f'R{{"{name}"}}=? [ C<=10 ]') for name in ("once", "t")] == [1, 2]


@pytest.mark.parametrize(
    ("step", "cycles"),
    [
        ("bind #[R] to d in 1..2 where ^[Ready]", 4),
        ("have me do [Go]", 5),
        ("jointly AND have me do [Go]", 5),
        ("have for each d in 1..2 where d > 2: me do [Go]", 0),
    ],
)
def test_a_team_step_earns_in_each_of_its_cycles_or_once(step, cycles):
    # Ready in state 3. The part ends in cycle 4, and reports in cycle 5.
    old = "bind #[R] to d in 1..2 where ^[Ready] {t: 1 per cycle}"
    text = edited(WAITING, old, step + " {t: 1 per cycle, once: 1}")
    compiled = team(text + "ACTIONS\nGo.\nOBSERVATION\nDoing [Go] needs ^[Ready].")
    assert value(compiled, 'R{"t"}=? [ C<=10 ]') == cycles
    assert value(compiled, 'R{"once"}=? [ C<=10 ]') == min(cycles, 1)


PAIRING = """
AGENT Boat
COUNTERS
Primary. {{1..3, {}}}
Backup. {{1..2, {}}}
INITIAL ACTIONS
{}
PERCEPTION PROCESS
Fog. {{[], [0.5, 1, 0]}}
AGENT Diver <d> for each d in 1..2
ACTIONS
Dive.
CHANNELS
For each d in 1..2: Boat to Diver <d>.
"""


@pytest.mark.parametrize(("primary", "backup"), [(1, 1), (1, 2), (2, 1), (2, 2)])
def test_xor_takes_the_first_that_is_written_however_it_is_named(primary, backup):
    step = "jointly XOR have Diver <#[Primary]> do [Dive] and Diver <#[Backup]> do [Dive]"
    crew = team(PAIRING.format(primary, backup, step))
    dives = [value(crew, f"P=? [ F doing [Diver {d}: Dive] ]") for d in (1, 2)]
    assert dives == [primary == 1, primary == 2]


@pytest.mark.parametrize(
    "step",
    [
        *(
            f"{how} have for each d in 1..2: Diver <d> do [Dive] and Diver <#[Primary]> do [Dive]"
            for how in ("", "jointly AND", "jointly OR", "jointly XOR")
        ),
        "[Ask Diver <#[Primary]> to confirm ^[Fog].]",
        "[Request Diver <#[Primary]> to [Dive].]",
    ],
)
def test_a_teammate_that_does_not_exist_is_a_fault_whatever_else_the_step_does(step):
    team(PAIRING.format(2, 1, step)).check("P=? [ F ^[Boat: Fog] ]")
    with pytest.raises(lisac.LisaError, match="out of range"):
        team(PAIRING.format(3, 1, step)).check("P=? [ F ^[Boat: Fog] ]")


@pytest.mark.parametrize("second", ["", "V 2. {0..3}\nINITIAL ACTIONS\nforget #[V 2]"])
def test_a_bind_reads_no_score_of_an_index_that_constants_rule_out(second):
    text = f"""AGENT A
        COUNTERS
        Role. {{1..3}}
        V 1. {{0..3, 2}}
        V 3. {{0..3, 1}}
        {second}
        INITIAL ACTIONS
        bind #[Role] to d in 1..3 where d != 2 with least #[V <d>]"""
    assert value(team(text), "P=? [ F #[Role] = 3 ]") == 1
