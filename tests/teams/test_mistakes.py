"""The slips of a newcomer to teams: each gets one error, at its place, with the way to write it."""

import pytest

import lisac
from tests.teams.support import errors

TEAM = """\
WORLD
INITIAL BELIEFS
Mine. {0.5}
AGENT Boat
INITIAL BELIEFS
Fog.
EXECUTABLE PLANS
If ^[Fog] then [Request Diver to [Dive].].
If Diver gives a refuse then [Tell Diver that ^[Fog].].
AGENT Diver
ATTENTION
Size 4, radius 1.
PROTOCOLS
Subscribes to MCP.
OBSERVATION
Sees ^[Mine].
ACTIONS
Dive.
EXECUTABLE PLANS
If ^[Mine] then +^[Warned].
CHANNELS
Boat and Diver.
PROPERTIES
P=? [ F ^[Warned] ]
"""
HEADING, REQUEST, TELL = "AGENT Diver", "[Request Diver to [Dive].]", "that ^[Fog]"
TRIGGER, SEES, GOAL = "If Diver gives a refuse", "Sees ^[Mine]", "F ^[Warned]"
IN_WORLD = "{0.5}"
MISTAKES = [
    (HEADING, "AGENT: Diver", "AGENT", "heading stands alone"),
    (HEADING, "For each d in 1..2: AGENT Diver <d>", "AGENT", "<d> for each d in"),
    (HEADING, "AGENT Diver <k>", "k", "write AGENT Diver <k> for each k in"),
    (HEADING, "AGENT Diver from diver.lisa", "diver", 'from "diver.lisa"'),
    (IN_WORLD, "\nOBSERVATION\nSees ^[Fog].", "OBSERVATION", "the WORLD has no observation"),
    (IN_WORLD, "\nPROTOCOLS\nSubscribes to MCP.", "PROTOCOLS", "put the heading AGENT above"),
    (IN_WORLD, "\nATTITUDES\nLeans to ^[Fog].", "ATTITUDES", "the WORLD has no attitudes"),
    (IN_WORLD, "\nTABLES\nT. {A} {1}", "TABLES", "the WORLD has no tables"),
    ("PROTOCOLS\n", "", "Subscribes", "under the heading PROTOCOLS"),
    ("Boat and Diver", "Boat, Diver", ",", "expected `and` or `to`"),
    ("Boat and Diver", "Boat and Diver unacknowledged holds 2", "holds", "holds 2 unacknowledged"),
    ("radius 1.", "radius 1.\nStores ^[Mine], ^[Fog].", ",", "an entry of its own"),
    (REQUEST, "[Request Diver to Dive.]", "Request Diver to Dive.", REQUEST),
    (REQUEST, "Request Diver to [Dive]", "Request", REQUEST),
    (REQUEST, "[Request Diver to [Diver: Dive].]", "Diver: Dive", "write [Dive]"),
    (REQUEST, "[Ask Diver if ^[Warned].]", "if", "[Ask Diver whether"),
    (REQUEST, "jointly have Diver do [Dive]", "have", "`and`, `or` or `xor`"),
    (REQUEST, "have Diver do Dive", "Dive", "have Diver do [Dive]"),
    (TELL, "that Fog", "Tell Diver that Fog.", "brackets of its own"),
    (TELL, "that ^[Fgo]", "Fgo", "did you mean ^[Boat: Fog]?"),
    (TELL, "that ^[Boat: Fog]", "Boat: Fog", "write ^[Fog]"),
    (TELL, "that ^[Fog] is true", "true", "leave out `is true`"),
    (TRIGGER, "If Diver refuses [Dive]", "refuses", "Diver gives a reply to"),
    (TRIGGER, "If Diver owes me a reply", "owes", "`Whenever`"),
    (TRIGGER, "Whenever ^[Fog] is false", "false", "disbelieves ^[Fog]"),
    (TRIGGER, "Whenever believes Diver knows ^[Fog]", "^", "takes a counter"),
    (SEES, "Sees ^[Mine], ^[Boat: Fog]", "Boat: Fog", "write ^[Fog]"),
    (SEES, "Sees ^[Mine] if true", "if", "while ^[Clear]"),
    (SEES, "Believes that Boat sees ^[Mine]", "Boat", "leave out `that`"),
    (SEES, "Doing [Dive] makes ~^[Mine]", "~", "^[Mine] is false"),
    ("to MCP.", "to MCP.\nBelieves Boat is competent at [Dvie].", "[Dvie]", "mean [Dive]?"),
    (GOAL, "F Diver owes Boat a reply to [Dvie]", "[Dvie]", "did you mean [Dive]?"),
    (GOAL, "F ^[Boat: Warned]", "Boat: Warned", "did you mean ^[Diver: Warned]?"),
    (GOAL, "F ^[Mine] is salient", "^[Mine] is salient", "put the member first"),
]


@pytest.mark.parametrize(("right", "wrong", "place", "fix"), MISTAKES)
def test_a_slip(right, wrong, place, fix):
    [error] = errors(lisac.loads, TEAM.replace(right, wrong, 1))
    assert error.span.text == place
    assert fix in f"{error.title} {error.hint}"
