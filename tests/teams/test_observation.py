"""Each belief update of Figs. 3 to 5 of CAST-O, and the protocols of Fig. 6, on tiny teams."""

import pytest

from tests.teams.support import said, team, value

MINE = "WORLD\nINITIAL BELIEFS\nMine. {0.3}\nLight. {0.5}\nCOUNTERS\nDepth. {1..4, random}\n"


def chance(text, condition, path="F", **constants):
    return pytest.approx(value(team(text, **constants), f"P=? [ {path} {condition} ]"))


def at(cycle):
    return f"#[Time] = {cycle} and"


CLOCK = "WORLD\nCOUNTERS\nTime. {0..20}\nREASONING\nIf true then +#[Time].\n"

# ---- Fig. 3: what a member sees

LOOKS = MINE + "AGENT Ann\nOBSERVATION\nSees ^[Mine], #[Depth] while ^[Light].\n"


def test_a_fact_that_is_seen_to_hold_is_believed():
    assert chance(LOOKS, "Ann believes ^[Mine]") == 0.15


def test_a_fact_that_is_seen_not_to_hold_is_disbelieved():
    assert chance(LOOKS, "Ann disbelieves ^[Mine]") == 0.35


def test_nothing_is_seen_while_the_condition_fails():
    assert chance(LOOKS, "Ann has no idea of ^[Mine] and not Ann knows #[Depth]", "G") == 0.5


def test_a_counter_is_seen_with_its_value():
    assert chance(LOOKS, "Ann knows #[Depth] and #[Ann: Depth] = #[Depth]") == 0.5


def test_a_member_can_ignore_facts():
    assert chance(LOOKS + "Ignores facts.", "Ann has no idea of ^[Mine]", "G") == 1


def test_sight_follows_the_world_and_precedes_the_rules_that_read_it():
    text = CLOCK + (
        "AGENT Ann\nOBSERVATION\nSees #[Time] while #[Time] <= 3.\n"
        "REASONING\nIf #[Time] = 3 then ^[Late].\n"
    )
    assert chance(text, "(#[Ann: Time] = min(#[Time], 3))", "G") == 1
    assert chance(text, f"{at(3)} ^[Late]") == 1


ACTS = (
    "CONSTANTS\npre = 1.\npost = 1.\nmates = 1.\nloud = 1.\n"
    + MINE
    + CLOCK
    + """
INITIAL BELIEFS
Armed.
INFORMATION
Static ^[Armed].
AGENT Ben
OBSERVATION
Doing [Clear] needs ^[Armed], ^[Mine].
Doing [Clear] makes ^[Mine] is false when ^[Cleared].
ACTIONS
Clear. {Cleared [0.8, 2, 0], Missed [0.2, 2, 0]}
INITIAL ACTIONS
[Clear.]
AGENT Cat
AGENT Ann
OBSERVATION
Sees Ben do [Clear] while ^[Light].
Believes Cat sees Ben do [Clear] while loud = 1.
Ignores preconditions while pre = 0.
Ignores effects while post = 0.
Ignores teammates while mates = 0.
"""
)


@pytest.mark.parametrize("pre", [0, 1])
def test_the_doer_of_a_seen_action_believed_its_precondition(pre):
    assert chance(ACTS, f"{at(2)} Ann believes Ben believes ^[Armed]", pre=pre) == 0.5 * pre
    assert chance(ACTS, f"{at(1)} Ann believes Ben believes ^[Armed]") == 0
    assert chance(ACTS, "Ann believes ^[Armed]") == 0


@pytest.mark.parametrize("post", [0, 1])
def test_the_doer_of_a_seen_action_believes_its_effect(post):
    assert chance(ACTS, f"{at(2)} Ann believes Ben disbelieves ^[Mine]", post=post) == 0.4 * post
    assert chance(ACTS, f"{at(2)} Ann disbelieves ^[Mine]", post=post) == 0.4 * post


def test_an_effect_replaces_the_precondition_that_it_contradicts():
    assert chance(ACTS, "Ann believes Ben believes ^[Mine]") == 0.1


# ---- Fig. 4: what it believes that teammates see


def test_a_teammate_is_believed_to_see_a_fact_by_the_believers_own_beliefs():
    text = LOOKS + "Believes Ben sees ^[Mine] while #[Depth] < 3.\nAGENT Ben\n"
    assert chance(text, "Ann believes Ben believes ^[Mine]") == 0.075
    assert chance(text, "Ann believes Ben disbelieves ^[Mine]") == 0.175
    assert chance(text.replace("Believes", "Ignores teammates.\nBelieves"), VIEWED) == 0


VIEWED = "not Ann believes Ben has no idea of ^[Mine]"


def test_nothing_follows_from_a_counter_that_is_not_known():
    text = LOOKS + "Sees ^[Mine].\nBelieves Ben sees ^[Mine] while #[Depth] = 1.\nAGENT Ben\n"
    assert chance(text, VIEWED) == 0.125


def test_a_witness_is_believed_to_attribute_the_precondition():
    nested = "Ann believes Cat believes Ben believes ^[Armed]"
    assert chance(ACTS, nested) == 0.5
    assert [chance(ACTS, nested, **{off: 0}) for off in ("loud", "mates", "pre")] == [0] * 3


def test_a_witness_is_believed_to_attribute_and_to_share_the_effect():
    assert chance(ACTS, "Ann believes Cat believes Ben disbelieves ^[Mine]") == 0.4
    assert chance(ACTS, "Ann believes Cat disbelieves ^[Mine]") == 0.4


# ---- Fig. 5: the three sources


def test_a_doer_infers_the_effect_as_its_action_ends():
    assert chance(ACTS, f"{at(2)} Ben disbelieves ^[Mine]") == 0.8
    assert chance(ACTS, f"{at(1)} Ben disbelieves ^[Mine]") == 0


def sources(heard=None, inferred=None, seen=None):
    """Whatever is given comes to Ann in cycle 2."""

    def claim(truth):
        return "^[Mine]" if truth else "^[Mine] is false"

    return CLOCK + "\n".join(
        [
            f"INITIAL BELIEFS\nMine. {{{int(bool(seen))}}}",
            "AGENT Ann\nACTIONS\nWork. {Worked [1, 2, 0]}\nINITIAL ACTIONS\n[Work.]\nOBSERVATION",
            f"Sees ^[Mine] while #[Time] = 2 and {str(seen is not None).lower()}.",
            f"Doing [Work] makes {claim(inferred)}." * (inferred is not None),
            "AGENT Ben\nATTITUDES\nLeans to ^[Mine].\nINITIAL ACTIONS",
            f"[Restate to Ann that {claim(heard)}.]" * (heard is not None),
            "CHANNELS\nBen to Ann.",
        ]
    )


@pytest.mark.parametrize("truth", [True, False])
@pytest.mark.parametrize(
    ("stronger", "weaker"),
    [("seen", "inferred"), ("seen", "heard"), ("inferred", "heard"), ("heard", None)],
)
def test_sight_outranks_inference_which_outranks_hearsay(stronger, weaker, truth):
    text = sources(**{stronger: truth}, **({weaker: not truth} if weaker else {}))
    stance = "believes" if truth else "disbelieves"
    assert chance(text, f"(#[Time] >= 2 => Ann {stance} ^[Mine])", "G") == 1


def test_a_later_message_replaces_what_was_seen():
    text = sources(seen=True, heard=False).replace("#[Time] = 2", "#[Time] = 1")
    assert chance(text, f"{at(1)} Ann believes ^[Mine]") == 1
    assert chance(text, f"{at(2)} Ann disbelieves ^[Mine]") == 1


@pytest.mark.parametrize(("fact", "last"), [("Dynamic", 4), ("Static", 20)])
def test_only_a_dynamic_fact_is_forgotten_with_age(fact, last):
    text = CLOCK + (
        f"AGENT Ann\nOBSERVATION\nSees #[Time] while #[Time] = 1.\n"
        f"INFORMATION\n{fact} #[Time].\nAges up to 3.\n"
    )
    assert chance(text, f"{at(last)} Ann knows #[Time]") == 1
    assert chance(text, f"{at(last + 1)} Ann knows #[Time]") == 0


# ---- Fig. 6: telling

TELLS = """
CONSTANTS
on = 1.
near = 0.
p = 1.
WORLD
INITIAL BELIEFS
Mine.
COUNTERS
X. {0..999, 700}
Y. {-5..5, -3}
INFORMATION
Communication is proactive while on = 1.
Static ^[Mine].
Static #[X], #[Y].
AGENT Ann
OBSERVATION
Sees ^[Mine], #[X], #[Y].
Believes Ben sees ^[Mine], #[X], #[Y] while near = 1.
AGENT Ben
OBSERVATION
Sees ^[Mine] while #[Ben: X] = 700.
EXECUTABLE PLANS
If ^[Mine] while #[Y] < 0 then +^[Warned].
AGENT Cat
REASONING
If ^[Mine] then ^[Worried].
AGENT Dan
CHANNELS
Ann and Ben. {[p, 1, 0]}
Ann to Dan.
Ben to Cat.
"""


def test_static_facts_are_told_once_to_their_needers_and_hearsay_is_not_passed_on():
    assert said(team(TELLS)) == [
        "Ann to Ben: inform ^[Mine]",
        "Ann to Ben: inform-ref #[X], #[Y]",
    ]
    assert chance(TELLS, "#[Ben: X] = 700 and #[Ben: Y] = -3 and Ben knows #[Y]") == 1
    assert value(team(TELLS), 'R{"tells"}=? [ C<=20 ]') == 2


@pytest.mark.parametrize("constants", [{"near": 1}, {"on": 0}])
def test_nothing_is_told_to_one_believed_to_see_or_with_the_switch_off(constants):
    assert value(team(TELLS, **constants), 'R{"messages"}=? [ C<=20 ]') == 0


def test_over_a_lossy_channel_it_tells_until_it_is_acknowledged():
    # Each fact gets through and back with chance 1/4. With chance 1/3 the position arrives
    # before the mine, so Ben sees that for himself and tells Cat.
    assert value(team(TELLS, p="1/2"), 'R{"tells"}=? [ C<=400 ]') == pytest.approx(2 * 4 + 1 / 3)
    assert chance(TELLS, "Ann believes Ben knows #[X]", p="1/2") == 1


def test_values_keep_their_order_in_a_slow_channel():
    text = CLOCK + (
        "INFORMATION\nCommunication is proactive.\nStatic #[Time].\n"
        "AGENT Ann\nOBSERVATION\nSees #[Time] while #[Time] <= 3.\n"
        "AGENT Ben\nREASONING\nIf #[Time] = 3 then ^[Late].\nCHANNELS\nAnn to Ben. {[1, 3, 0]}\n"
    )
    for cycle, told in [(4, 1), (6, 1), (7, 2), (10, 3)]:
        assert chance(text, f"{at(cycle)} #[Ben: Time] = {told}") == 1


# ---- Fig. 6: asking

ASKS = (
    "CONSTANTS\nhint = 0.\nages = 5.\n"
    + CLOCK
    + """
COUNTERS
Depth. {1..9, 7}
INFORMATION
Communication is proactive.
Dynamic #[Depth].
Ages up to ages.
AGENT Ann
OBSERVATION
Sees #[Time].
Believes Ben 1 sees #[Depth] while hint >= 1 and #[Time] = 1.
Believes Ben 2 sees #[Depth] while hint >= 2 and #[Time] = 2.
Believes Ben 3 sees #[Depth] while hint >= 3 and #[Time] = 2.
EXECUTABLE PLANS
Whenever #[Time] >= 4 and ~^[Done] and #[Depth] > 5 then +^[Done].
AGENT Ben <b> for each b in 1..3
OBSERVATION
Sees #[Depth] while b < 3 or #[Time] < 0.
CHANNELS
For each b in 1..3: Ann and Ben <b>. unacknowledged
"""
)


@pytest.mark.parametrize(
    ("constants", "shares"),
    [
        ({"hint": 0}, [1 / 3, 1 / 3, 1 / 3]),
        ({"hint": 1}, [1, 0, 0]),
        ({"hint": 2}, [0, 1, 0]),
        ({"hint": 3}, [0, 1 / 2, 1 / 2]),
        ({"hint": 1, "ages": 3}, [1, 0, 0]),
        ({"hint": 1, "ages": 2}, [1 / 3, 1 / 3, 1 / 3]),
    ],
)
def test_it_asks_whoever_most_recently_knew_or_else_any_provider(constants, shares):
    for b, share in enumerate(shares, 1):
        assert chance(ASKS, f"Ann gives Ben {b} an active ask", "F<=5", **constants) == share


def test_it_asks_only_in_need_and_again_if_no_answer_comes():
    asking = team(ASKS)
    assert value(asking, 'R{"asks"}=? [ C<=3 ]') == 0
    assert value(asking, "P=? [ F<=7 ^[Done] ]") == pytest.approx(2 / 3)
    assert value(asking, "P=? [ F<=11 ^[Done] ]") == pytest.approx(8 / 9)
    assert value(asking, 'R{"asks"}=? [ C<=200 ]') == pytest.approx(3 / 2)
    assert value(asking, 'R{"tells"}=? [ C<=200 ]') == 0


@pytest.mark.parametrize(("side", "kind"), [("needs", "preconditions"), ("makes", "effects")])
def test_a_seen_action_shows_whom_to_ask(side, kind):
    text = ASKS + (
        "AGENT Ben 2\nACTIONS\nSound.\nINITIAL ACTIONS\n[Sound.]\n"
        f"OBSERVATION\nDoing [Sound] {side} #[Depth].\n"
        "AGENT Ann\nOBSERVATION\nSees Ben 2 do [Sound].\n"
    )
    asked = "Ann gives Ben 2 an active ask"
    assert chance(text, asked, "F<=5") == 1
    assert chance(text + f"Ignores {kind}.", asked, "F<=5") == 1 / 3


def test_the_flow_is_printed_and_drawn():
    flow = team(TELLS).information_flow()
    assert flow.text.splitlines()[:5] == [
        "^[Mine] (static)",
        "  provided by Ann, Ben",
        "  needed by Ben, Cat",
        "  Ann tells Ben",
        "  Ben tells Cat",
    ]
    assert set(team(ASKS).information_flow().edges) == {
        *((f"Ben {b}", "#[Depth]", "provides") for b in (1, 2, 3)),
        ("#[Depth]", "Ann", "asks"),
    }


def test_a_teammates_note_is_seen_as_this_cycles_effect_left_it():
    text = """AGENT A
        INITIAL BELIEFS
        Lit.
        ACTIONS
        Switch off.
        OBSERVATION
        Doing [Switch off] makes ^[Lit] is false.
        INITIAL ACTIONS
        [Switch off.]
        AGENT B
        OBSERVATION
        Sees ^[Lit]."""
    assert value(team(text), "P=? [ X B disbelieves ^[Lit] ]") == 1
