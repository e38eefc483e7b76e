"""Where two features meet. Each value follows from the manual by hand."""

import pytest

import lisac
from tests.teams.support import chance, edited, team, value

SURVEY = """WORLD
    COUNTERS
    X. {0..2, 1}
    Y. {0..2, 2}
    INFORMATION
    Communication is proactive.
    Static #[X], #[Y].
    AGENT A
    OBSERVATION
    Sees #[X], #[Y].
    AGENT B
    REASONING
    If #[Y] = 2 then +^[Warned].
    CHANNELS
    A and B."""


def messages(text):
    return value(team(text), 'R{"messages"}=? [ C<=20 ]')


def test_belief_ends_a_leaning_even_if_it_is_removed_in_the_same_cycle():
    text = """AGENT A
        ATTITUDES
        Leans to ^[Fog].
        INITIAL ACTIONS
        +^[Fog]
        REASONING
        If true then -^[Fog]."""
    assert value(team(text), "P=? [ X A has no idea of ^[Fog] ]") == 1


def test_a_teammate_that_sees_one_counter_of_a_fact_is_told_the_other():
    text = edited(SURVEY, "Sees #[X], #[Y].", "Sees #[X], #[Y].\nBelieves B sees #[X].")
    assert chance(text, "^[Warned]") == 1


def test_a_generated_tell_states_each_counter():
    text = edited(
        SURVEY, "AGENT B", "INITIAL ACTIONS\nwait until false within 3\n[Tell B #[Y].]\nAGENT B"
    )
    assert messages(text) == 2  # The generated tell and its ack.
    assert chance(text, "B believes A knows #[Y]") == 1


def test_a_hearer_keeps_the_counter_of_a_fact_that_it_is_competent_about():
    own = "COUNTERS\nY. {0..2}\nPROTOCOLS\nIs competent about #[Y].\nREASONING"
    assert chance(edited(SURVEY, "REASONING", own), "#[B: X] = 1 and #[B: Y] = 0") == 1


def test_a_generated_tell_answers_a_question():
    asks = "INITIAL ACTIONS\n[Ask A for #[X].] timeout 5\nREASONING"
    assert chance(edited(SURVEY, "REASONING", asks), "A gives B a timeout") == 0


def test_a_generated_answer_saves_a_written_tell():
    tells = "INITIAL ACTIONS\nwait until false within 3\n[Tell B #[Y].]\nAGENT B"
    text = edited(SURVEY, "Static", "Ages up to 30.\nDynamic", "AGENT B", tells)
    assert messages(text) == 3  # The question, the answer and its ack.


def test_a_generated_question_shows_that_the_asker_has_no_idea():
    wrong = "ATTITUDES\nBelieves B knows #[Y].\nCOUNTERS\nX. {0..2}"
    text = edited(
        SURVEY, "Static", "Ages up to 9.\nDynamic", "OBSERVATION\n    Sees #[X], #[Y].", wrong
    )
    assert chance(text, "~(A believes B knows #[Y])") == 1


def test_a_change_by_a_rule_that_follows_observation_renews_a_fact():
    text = """WORLD
        INITIAL BELIEFS
        Mine.
        PERCEPTION PROCESS
        Light. {[], [1, 2, 0], [0, 1, 0]}
        INFORMATION
        Dynamic ^[Safe].
        Ages up to 3.
        AGENT A
        ATTITUDES
        Disbelieves ^[Safe].
        OBSERVATION
        Sees ^[Mine] while ^[Light].
        REASONING
        If ^[Mine] and doing [Look] then +^[Safe].
        ACTIONS
        Look. {Looked [1, 2, 0]}
        INITIAL ACTIONS
        [Look.]"""
    # The rule changes it in cycle 2, so it is 4 cycles old in cycle 6.
    assert value(team(text), "P=? [ F<=5 A has no idea of ^[Safe] ]") == 0
    assert value(team(text), "P=? [ F<=6 A has no idea of ^[Safe] ]") == 1


def test_a_question_that_states_a_counter_shows_no_knowledge_of_it():
    text = """AGENT A
        COUNTERS
        Depth. {0..1, 1}
        INITIAL ACTIONS
        [Give B a query-ref of #[Depth].]
        AGENT B
        CHANNELS
        A to B."""
    assert chance(text, "B believes A knows #[Depth]") == 0


def test_an_initial_attitude_declares_a_note_for_observation():
    text = """AGENT A
        ATTITUDES
        Leans to ^[Fog].
        OBSERVATION
        Doing [Look] makes ^[Fog].
        ACTIONS
        Look.
        INITIAL ACTIONS
        [Look.]"""
    assert chance(text, "^[Fog]") == 1


def test_a_cancel_alone_makes_no_need():
    idle = "PROTOCOLS\nSubscribes to MCP.\nACTIONS\nGo.\nOBSERVATION\nDoing [Go] needs #[X]."
    text = edited(
        SURVEY,
        *("REASONING\n    If #[Y] = 2 then +^[Warned].", idle),
        *("AGENT B", "INITIAL ACTIONS\n[Give B a cancel of [Go].]\nAGENT B"),
    )
    assert messages(text) == 2  # The cancel and its ack.


def test_a_performative_ends_before_the_measure_of_a_binding():
    text = """AGENT A
        COUNTERS
        Role. {1..2}
        INITIAL ACTIONS
        bind #[Role] to d in 1..2 where B gives an inform with most d
        AGENT B
        INITIAL ACTIONS
        repeat [Restate to A that ^[Go].] until false
        INITIAL BELIEFS
        Go.
        CHANNELS
        B to A."""
    assert chance(text, "#[Role] = 2") == 1


def test_each_doer_of_a_joint_step_pays_to_test_what_it_needs():
    text = """AGENT Boat
        INITIAL ACTIONS
        jointly OR have for each d in 1..2: Diver <d> do [Lift]
        AGENT Diver <d> for each d in 1..2
        ATTENTION
        Size 2, radius 1.
        INITIAL BELIEFS
        Hooked.
        OBSERVATION
        Doing [Lift] needs ^[Hooked].
        ACTIONS
        Lift."""
    assert value(team(text), 'R{"retrievals"}=? [ C<=5 ]') == 2


def test_a_need_makes_no_search_for_what_else_its_step_reads():
    text = """WORLD
        COUNTERS
        X. {1..2}
        INFORMATION
        Communication is proactive.
        Dynamic #[X].
        Ages up to 5.
        AGENT A
        ATTENTION
        Size 2, radius 1.
        INITIAL BELIEFS
        Fog.
        INITIAL ACTIONS
        wait until false within 9
        [Tell B <#[X]> that ^[Fog].]
        AGENT B <b> for each b in 1..2
        OBSERVATION
        Sees #[X].
        CHANNELS
        For each b in 1..2: A and B <b>."""
    assert value(team(text), 'R{"retrievals"}=? [ C<=5 ]') == 0


def test_a_search_is_paid_for_even_if_the_rest_of_its_condition_can_never_hold():
    text = """AGENT A
        ATTENTION
        Size 2, radius 1.
        COUNTERS
        X. {0..1}
        INITIAL BELIEFS
        Fog.
        REASONING
        If CONDITION then ^[Worried].
        AGENT B
        CHANNELS
        A and B."""
    for condition in ("leans to ^[Fog]", "^[Fog] and B owes me a reply", "^[Fog] and ~knows #[X]"):
        compiled = team(edited(text, "CONDITION", condition))
        assert value(compiled, 'R{"retrievals"}=? [ C<=5 ]') == 5  # The copy is at the pointer.


def test_a_debt_that_cannot_arise_does_not_move_a_rule_before_observation():
    text = """
    WORLD
    INITIAL BELIEFS
    Mine. {0}
    Calm.
    AGENT Diver
    OBSERVATION
    Sees ^[Mine], ^[Calm].
    REASONING
    If ~(Boat owes me a reply) or ^[Calm] then +^[Mine].
    AGENT Boat
    """
    assert value(team(text), "P=? [ X ^[Diver: Mine] ]") == 1


@pytest.mark.parametrize("never", ["~knows #[X]", "leans to ^[Fog]", "has no idea of ^[Fog]"])
def test_an_attitude_that_cannot_arise_switches_nothing_off(never):
    text = f"""AGENT A
        COUNTERS
        X. {{0..2}}
        Y. {{0..2}}
        PERCEPTION PROCESS
        Fog. {{[], [0.5, 1, 0]}}
        INITIAL ACTIONS
        when {never}
          [Ask B for #[Y].]
        end
        when knows #[Y]
          +^[Go]
        end
        AGENT B
        CHANNELS
        A and B."""
    assert value(team(text), "P=? [ F ^[Go] ]") == 0  # A asks for Y, and is never told.
    assert value(team(edited(text, never, "false")), "P=? [ F ^[Go] ]") == 1


SHALLOW, DEEP = (
    "AGENT Diver\nCOUNTERS\nDepth. {0..3}\n",
    "AGENT Sonar\nCOUNTERS\nDepth. {0..20, 9}\n",
)


@pytest.mark.parametrize(
    "others", [SHALLOW + DEEP, DEEP + SHALLOW, "WORLD\nCOUNTERS\nDepth. {0..3}\n" + DEEP]
)
def test_a_copy_of_a_fact_has_room_for_every_declared_range(others):
    text = f"""{others}
        INFORMATION
        Communication is proactive.
        Static #[Depth].
        AGENT Boat
        EXECUTABLE PLANS
        Whenever knows #[Depth] then +^[Informed].
        CHANNELS
        Sonar to Boat."""
    assert value(team(text), "P=? [ F #[Boat: Depth] = 9 ]") == 1


@pytest.mark.parametrize(
    "source",
    [
        "OBSERVATION\nSees #[N].\nWORLD\nCOUNTERS\nN. {1..3, random}",
        "AGENT A\nCOUNTERS\nN. {1..3, random}\nINITIAL ACTIONS\n[Tell B #[N].]\nCHANNELS\nA to B.",
    ],
    ids=["seen", "told"],
)
def test_a_note_can_be_written_at_an_index_that_is_a_copy(source):
    text = f"AGENT B\nINITIAL ACTIONS\nwait until knows #[N]\n+^[W <#[N]>]\n{source}"
    assert value(team(text), "P=? [ F ^[W 2] ]") == pytest.approx(1 / 3)


def test_a_teammate_is_believed_to_know_a_counter_that_the_member_does_not():
    text = """WORLD
        COUNTERS
        Depth. {0..3, random}
        AGENT Boat
        OBSERVATION
        Sees #[Depth] while #[Depth] = 3.
        Believes Diver sees #[Depth].
        AGENT Diver
        OBSERVATION
        Sees #[Depth]."""
    question = "P=? [ F Boat believes Diver knows #[Depth] and ~Boat knows #[Depth] ]"
    assert value(team(text), question) == pytest.approx(0.75)


@pytest.mark.parametrize("asked", [["X"], ["Y"], ["X", "Y"]])
def test_a_forwarder_relays_the_counters_of_a_generated_message(asked):
    questions = "\n".join(f"[Ask Hub for #[{name}].]" for name in asked)
    text = f"""INFORMATION
        Communication is proactive.
        Static #[X], #[Y].
        AGENT Asker
        INITIAL ACTIONS
        {questions}
        AGENT Hub
        PROTOCOLS
        Subscribes to MCP.
        Believes Expert is competent about #[X].
        Believes Expert is competent about #[Y].
        REASONING
        If #[X] > 1 then ^[Deep].
        AGENT Expert
        COUNTERS
        X. {{0..3, random}}
        Y. {{0..3, random}}
        CHANNELS
        Asker and Hub.
        Hub to Expert.
        Expert to Hub. {{[1, 6, 0]}}"""
    compiled = team(text)
    for name in "XY":
        learns = f"P=? [ F Asker knows #[{name}] and #[Asker: {name}] = #[Expert: {name}] ]"
        assert value(compiled, learns) == (name in asked)


def test_a_hearer_can_be_named_like_the_article():
    text = """AGENT A <a> for each a in 1..2
        AGENT B
        INITIAL BELIEFS
        Fog.
        INITIAL ACTIONS
        [Tell A 2 that ^[Fog].]
        CHANNELS
        For each a in 1..2: B to A <a>."""
    assert [value(team(text), f"P=? [ F B gives A {a} an inform ]") for a in (1, 2)] == [0, 1]


def test_every_counter_of_a_fact_must_have_the_same_modes_at_both_ends():
    text = """INFORMATION
        Communication is proactive.
        Static #[X], #[Light].
        AGENT A
        COUNTERS
        X. {0..2, 1}
        Light. {Red, Green}
        AGENT B
        COUNTERS
        Light. {Green, Red}
        REASONING
        If knows #[X] and #[Light] = Green then +^[Goes].
        CHANNELS
        A to B."""
    with pytest.raises(lisac.LisaError, match="differ in their modes"):
        team(text)
    assert value(team(edited(text, "{Green, Red}", "{Red, Green}")), "P=? [ F ^[Goes] ]") == 0


@pytest.mark.parametrize("use", ["OBSERVATION\nSees #[N].", "INFORMATION\nStatic #[N]."])
def test_a_counter_with_a_faulty_start_can_still_be_copied(use):
    with pytest.raises(lisac.LisaError, match="rando"):
        team(f"WORLD\nCOUNTERS\nN. {{0..2, rando}}\nAGENT A\n{use}")
