"""Channels, against sums of uniform delays and binomial losses."""

from fractions import Fraction
from itertools import product

import pytest

from tests.teams.support import letters, team, value

BURST = """
AGENT A
EXECUTABLE PLANS
For each n in 1..3: Whenever ~^[Sent <n>] then [Give B a request to [Job <n>].] +^[Sent <n>].
AGENT B
COUNTERS
Heard. {0..3}
REASONING
If A gives a request then +#[Heard].
For each n in 1..3: If A gives a request to [Job <n>] then +^[Got <n>].
CHANNELS
A to B. {[p, 3, 1]} holds size
CONSTANTS
p = 0.8.
size = 3.
"""


@pytest.mark.parametrize("place", [1, 2, 3])
def test_a_message_waits_for_the_delays_of_those_before_it(place):
    burst, sums = team(BURST), [sum(delays) for delays in product((2, 3, 4), repeat=place)]
    for cycles in (2 + 2 * place - 1, 2 + 2 * place, 2 + 3 * place, 2 + 4 * place):
        in_time = Fraction(sum(2 + total <= cycles for total in sums), len(sums))
        assert value(burst, f"P=? [ F<={cycles} ^[Got {place}] ]") == pytest.approx(0.8 * in_time)


def test_losses_are_independent():
    assert value(team(BURST), "P=? [ F #[Heard] >= 2 ]") == pytest.approx(0.8**3 + 3 * 0.8**2 * 0.2)


def test_a_full_channel_drops_the_newest_and_properties_see_it():
    burst = team(BURST, size=2, p=1)
    assert [each.fate for each in letters(burst)] == ["delivered", "delivered", "overflowed"]
    assert value(burst, "P=? [ F A to B overflows ]") == 1
    assert value(team(BURST), "P=? [ F A to B overflows ]") == 0
    assert value(burst, 'R{"messages"}=? [ C<=20 ]') == pytest.approx(3)
    assert value(burst, "P=? [ F<=6 ^[Got 1] and A to B is empty ]") == pytest.approx(1 / 9)


def test_a_message_keeps_the_case_of_its_first_cycle():
    text = """
    WORLD
    INITIAL BELIEFS
    Storm. {0.25}
    REASONING
    If @[Later] then -^[Storm].
    AGENT A
    INITIAL BELIEFS
    Go.
    EXECUTABLE PLANS
    If ^[Go] then [Tell B that ^[Go].] +^[Told].
    @[Later] If ^[Told] then -^[Told].
    AGENT B
    CHANNELS
    A to B.
      when ^[Storm] {[0.5, 6, 0]}
      otherwise {[1, 1, 0]}
    """
    assert value(team(text), "P=? [ F ^[B: Go] ]") == pytest.approx(0.75 + 0.25 * 0.5)
    assert value(team(text), "P=? [ F<=7 ^[B: Go] ]") == pytest.approx(0.75)


@pytest.mark.parametrize(("timeout", "in_time"), [(1, 0), (2, 1 / 9), (3, 3 / 9), (6, 1)])
def test_a_time_out_comes_unless_the_answer_is_there_by_then(timeout, in_time):
    text = f"""
    AGENT A
    INITIAL ACTIONS
    [Request B to [Dive].] timeout {timeout}
    EXECUTABLE PLANS
    If B gives a negative reply to [Dive] then +^[Gave up].
    AGENT B
    PROTOCOLS
    Subscribes to MCP.
    ACTIONS
    Dive. {{Dived [1, 20, 0]}}
    CHANNELS
    A and B. {{[0.9, 2, 1]}}
    """
    assert value(team(text), "P=? [ F ^[Gave up] ]") == pytest.approx(1 - 0.81 * in_time)


def test_an_unacknowledged_channel_carries_no_acks():
    text = (
        "AGENT A\nINITIAL ACTIONS\n[Restate to B that ^[Fog].] +^[Fog]\nAGENT B\nCHANNELS\nA and B."
    )
    assert [each.message.performative for each in letters(team(text))] == ["inform", "ack"]
    assert len(letters(team(text + " unacknowledged"))) == 1
