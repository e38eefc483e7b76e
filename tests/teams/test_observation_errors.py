"""What observation and team plans refuse, and what they say."""

import pytest

import lisac
from tests.teams.support import errors

TEAM = """
WORLD
INITIAL BELIEFS
Mine.
COUNTERS
Depth. {0..3}
AGENT Ben
ACTIONS
Dive.
EXECUTABLE PLANS
To [Descend] do [Dive.].
AGENT Ann
COUNTERS
Role. {0..1}
ACTIONS
Scan. {Echo [1, 1, 0]}
"""
SEES, FACTS, STEPS = "OBSERVATION\n", "INFORMATION\n", "INITIAL ACTIONS\n"

MISUSES = [
    (SEES + "Sees ^[Mien].", "there is no belief ^[Mien]"),
    (SEES + "Sees ^[Echo].", "so observation cannot change it"),
    (SEES + "Sees #[Role].", "not clear which #[Role] Ann sees"),
    (SEES + "Sees Ben do [Swim].", "there is no action"),
    (SEES + "Sees Ben do [Descend].", "is a procedure"),
    (SEES + "Believes Ann sees ^[Mine].", "the member itself"),
    (SEES + "Believes Ben sees #[Depth] while ^[Mine].", "belongs to the WORLD"),
    (SEES + "Doing [Scan] makes ^[Echo].", "so observation cannot change it"),
    (SEES + "Doing [Scan] needs ^[Mine] when ^[Echo].", "a precondition has no condition"),
    (SEES + "Doing [Dive] makes ^[Mine].", "only Ben knows"),
    (SEES + "Ignores effects while ^[Echo].", "must be known before the program runs"),
    (
        SEES + "Sees ^[Mine] while ^[Calm].\nREASONING\nIf ~^[Mine] then ^[Calm].",
        "observation depends on ^[Ann: Calm]",
    ),
    (FACTS + "Dynamic ^[Mine].", "needs a bound on ages"),
    (FACTS + "Static ^[Mine], #[Depth].", "cannot be one fact"),
    (FACTS + "Static ^[Mine].\nStatic ^[Mine].", "already declared"),
    (FACTS + "Ages up to 2.\nAges up to 3.", "already declared"),
    (FACTS + "Ages up to 0.", "at least 1"),
    (FACTS + "Repeats after 2000000.", "limit"),
    (STEPS + "bind #[Role] to r in 1..2", "cannot hold 2"),
    (STEPS + "bind #[Role] to r in 1..0", "range is empty"),
    (STEPS + "have Cat do [Dive]", "there is no agent Cat"),
    (STEPS + "have Ben do [Swim]", "there is no action"),
    ("PROPERTIES\nP=? [ F Ann believes Ben believes Ben leans to ^[Mine] ]", "never believed"),
]


@pytest.mark.parametrize(("text", "title"), MISUSES)
def test_a_misuse_gets_one_error_at_its_place(text, title):
    [error] = errors(lisac.loads, TEAM + text)
    assert title in error.title
    assert error.span.start >= len(TEAM) and error.hint


def test_a_flow_needs_facts():
    [error] = errors(lisac.loads(TEAM).information_flow)
    assert "INFORMATION" in error.hint
