"""A program past a limit is refused, and where its text shows that, before it is expanded."""

import pytest

import lisac
from lisac.diagnostics import Source
from lisac.front import limits
from lisac.front.counters import Counters
from lisac.front.parser import parse
from lisac.front.scanner import Scanner
from lisac.front.sizes import too_much_written
from tests.teams.support import errors

PAIR = "CHANNELS\nA and B.\nAGENT B\nPROTOCOLS\nSubscribes to SAP.\nAGENT A\n"
CROWD = "AGENT M <m> for each m in 1..200\n"
TEN = " and ".join(["true"] * 10)


def table(rows, columns=1):
    lines = [[f"C{at}" for at in range(columns)], *[["1"] * columns] * rows]
    return "TABLES\nT.\n" + "".join(f"{{{','.join(line)}}}\n" for line in lines)


def forbid(monkeypatch, owner, name):
    monkeypatch.setattr(owner, name, lambda *_: pytest.fail(f"{name} was reached"))


TOO_MUCH = {
    "limit of 200": "AGENT M <m> for each m in 1..201",
    "limit of 100": "AGENT A\nAGENT B\nCHANNELS\nA to B holds 101.",
    "1,000,000 cycles": "AGENT A\nAGENT B\nCHANNELS\nA to B. {[1, 1000001, 0]}",
    "limit of 1,000,000": PAIR + "INITIAL ACTIONS\n[Request B to [Go].] timeout 1e7",
    "limit of 64": "AGENT A\nATTENTION\nSize 65, radius 1.",
    "limit of 32": "AGENT A\nATTENTION\nSize 2, radius 1, copies 33.",
    "limit of 1,000,000,000": "AGENT A\nATTENTION\nSize 2, radius 2e9.",
    "1,000,000 terms": "AGENT A\nATTENTION\nSize 2, radius 1, copies 32.\n"
    "INITIAL BELIEFS\nFor each n in 1..1100: Note <n>.",
    "100,000 entries": "WORLD\nINITIAL BELIEFS\nFor each n in 1..600: Mine <n>.\n"
    f"INFORMATION\nFor each n in 1..600: Static ^[Mine <n>].\n{CROWD}",
    "limit of 1,000": "AGENT A\nPERFORMATIVES\n"
    "For each n in 0..1000: An ack adds that the sender owes the receiver a reply.",
    "limit of 12": "AGENT A\nQUERIES\nQ. {T: " + ", ".join(["X > 1"] * 13) + "}",
    # B has no channel back, so none of its answers would be counted as a message.
    "20,000": "AGENT B\nCOUNTERS\nN. {0..1e9}\nPROTOCOLS\nSubscribes to MCP.\n"
    "AGENT A\nINITIAL ACTIONS\n[Ask B for #[N].]\nCHANNELS\nA to B.",
    "10,000,000 comparisons": "QUERIES\nFor each q in 1..900: Q <q>. {T: "
    + ", ".join(["C0 > 1"] * 12)
    + f"}}\n{PAIR}INITIAL ACTIONS\nFor each q in 1..900: [Ask B for [Q <q>].]\n"
    + f"AGENT B\n{table(1000)}",
    "terms": PAIR + "INITIAL ACTIONS\nFor each n in 1..600: [Request B to [Go <n>].]\n"
    "REASONING\nFor each n in 1..1000: If B owes me then ^[Busy <n>].",
}


@pytest.mark.parametrize("words", TOO_MUCH)
def test_past_a_limit_is_refused(words):
    [error] = errors(lisac.loads, TOO_MUCH[words])
    assert words in error.render()
    assert error.span and error.hint


@pytest.mark.parametrize(
    ("text", "budget"),
    [
        (f"REASONING\nFor each a in 1..490: If {TEN} then ^[Go <a>].", "terms"),
        (f"REASONING\nIf any(a in 1..500: {TEN}) then ^[Go].", "terms"),
        (f"REASONING\nFor each a in 1..500 where {TEN}: If true then ^[Go <a>].", "terms"),
        (f"REASONING\nFor each a in 1..m: If any(b in 1..9: {TEN}) then ^[Go <a>].", "terms"),
        ("OBSERVATION\nFor each x in 1..25, y in 1..25: Sees ^[Mine <x> <y>].", "entries"),
        ("EXECUTABLE PLANS\nFor each a in 1..60: Whenever true then " + "+^[Go] " * 10, "steps"),
        ("REASONING\nIf any(a in 1..40: all(b in 1..40: true)) then ^[Go].", "members of families"),
    ],
)
def test_a_family_is_refused_before_anything_is_declared(monkeypatch, text, budget):
    forbid(monkeypatch, Counters, "declare")
    [error] = errors(lisac.loads, f"{CROWD}COUNTERS\nN. {{0..1}}\n{text}")
    assert error.title.endswith(budget)
    assert error.span.line == 5


@pytest.mark.parametrize(
    "family", ["a in 1..2e3 where a = 1", "n in 1..1, a in 1..n", "a in 1..0, b in 1..1e9"]
)
def test_a_family_that_leaves_few_members_is_not_refused(family):
    condition = " and ".join([TEN] * 60)
    lisac.loads(f"CONSTANTS\nn = 1e6\nREASONING\nFor each {family}: If {condition} then ^[Go].")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("ACTIONS\n" + "Go.\n" * (limits.ENTRIES + 1), "100,000 entries"),
        (
            "AGENT A\nREASONING\n" + "If true\nthen ^[A].\n" * (limits.ENTRIES + 1),
            "100,000 entries",
        ),
        ("EXECUTABLE PLANS\nTo [Go] do\n" + "[Go.]\n" * (limits.STEPS + 1), "100,000 steps"),
        (table(limits.TABLE_ROWS + 1), "limit of 10,000"),
    ],
    ids=["actions", "rules", "steps", "rows"],
)
def test_a_long_file_is_refused_before_it_is_parsed(monkeypatch, text, words):
    forbid(monkeypatch, Scanner, "entry")
    assert words in parse(Source("a.lisa", text)).errors[0].title


def test_lines_that_go_on_are_not_counted_as_entries():
    cases = "Dock.\n  when ^[A] {Docked [1,1,0]}\n  otherwise {Missed [1,1,0]}\n"
    text = "CONSTANTS\na = 1.\nb = 2.\nACTIONS\n" + cases * limits.ENTRIES
    assert too_much_written(Source("a", text), text) is None


def test_a_table_may_reach_its_limit():
    lisac.loads(f"AGENT A\n{table(limits.TABLE_ROWS)}")
