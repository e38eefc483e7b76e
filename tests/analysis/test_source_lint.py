"""Each trap, and the program that says what was meant."""

from pathlib import Path

import pytest

from lisac.analysis.lint.source import source_findings
from tests.front.support import checked

GO = "INITIAL BELIEFS\nGo.\n"
DOCK = GO + "ACTIONS\nDock. {Docked [0.9,3,0], Missed [0.1,3,0]}\nBeep.\nEXECUTABLE PLANS\n"
WORK = "ACTIONS\nWork. {Worked [1,3,0]}\nEXECUTABLE PLANS\n"
FOG = "PERCEPTION PROCESS\nFog. {[],[0.3,2,0]}\n"

# The code, the program, and the edit that mends it.
TRAPS = [
    ("unused", "CONSTANTS\nn = 3.\n", ("3.", "3.\nPROPERTIES\nP>0 [ F<=n true ]")),
    ("unused", "COUNTERS\nC. {0..3}\n", ("}", "}\nINITIAL ACTIONS\n+#[C]")),
    ("unused", FOG, ("]}", "]} {risk: 1}")),
    ("unused", GO, ("Go.", "Go.\nPROPERTIES\nP>0 [ F go=1 ]")),
    ("unused", "ACTIONS\nFor each d in 1..3: Open <d>.\n", (">.", ">.\nINITIAL ACTIONS\n[Open 1]")),
    ("unused", WORK + "To [Toil] do [Work.].", ("To ", "Whenever true then [Toil]\nTo ")),
    ("never-set", GO + "INITIAL ACTIONS\n-^[Goo]\nPROPERTIES\nP>0 [ F go=1 ]", ("Goo", "Go")),
    ("misspelt", WORK + "Whenever true then [Work] {within: 3}", ("{within: 3}", "within 4")),
    ("misspelt", "PERCEPTION PROCESS\nLeak. {0.1}", ("0.1", "risk: 0.1")),
    (
        "misspelt",
        WORK
        + "uses Arm Whenever true then [Work]\nuses Leg & Arm Whenever true then wait until true",
        (" &", ","),
    ),
    ("vacuous-property", FOG + "PROPERTIES\n~^[Fog]", ("~^[Fog]", "P>=1 [ G ~^[Fog] ]")),
    ("misspelt", WORK + "Whenever true then [Work] {fuel: 1} [Work] {feul: 9}", ("feul", "fuel")),
    ("misspelt", "INITIAL ACTIONS\n+^[Fog]\n+^[Fgo]\nPROPERTIES\nP>0 [ F ^[Fog] ]", ("Fgo", "Fog")),
    (
        "misspelt",
        WORK + "Whenever true then [Work] {energy: 1} [Work] {nergy: 9}",
        ("{nergy", "{energy"),
    ),
    (
        "misspelt",
        "COUNTERS\nC. {0..3}\nINITIAL ACTIONS\n+#[C]\n+^[C]\nPROPERTIES\nP>0 [ F #[C] = 2 ]",
        ("+^[C]", "+#[C]"),
    ),
    (
        "misspelt",
        WORK
        + "uses Wheels Whenever true then [Work]\nuses Wheel Whenever true then wait until true",
        ("Wheel ", "Wheels "),
    ),
    (
        "misspelt",
        FOG + "ACTIONS\nGo. when ^[Fog] {Crahsed [1,1,0]} otherwise {Crashed [1,2,0]}\n"
        "INITIAL ACTIONS\n[Go]\nPROPERTIES\nP<=0 [ F ^[Crashed] ]",
        ("Crahsed", "Crashed"),
    ),
    (
        "misspelt",
        "INITIAL ACTIONS\n+^[Door 1]\n+^[Door2]\nPROPERTIES\nP>0 [ F ^[Door 1] ]",
        ("Door2", "Door 2"),
    ),
    ("never-set", WORK + "If ^[Go] then -^[Go] [Work.].", ("ACTIONS", GO + "ACTIONS")),
    (
        "never-set",
        "COUNTERS\nC. {0..3}\n" + WORK + "Whenever #[C] < 3 then [Work.].",
        ("[Work.]", "[Work.] +#[C]"),
    ),
    ("goal-never-removed", GO + WORK + "If ^[Go] then [Work.] +^[Go].", ("then", "then -^[Go]")),
    (
        "goal-never-removed",
        "INITIAL ACTIONS\n+^[Go]\n" + WORK + "If ^[Go] then [Work.].\nIf ^[Worked] then +^[Go].",
        ("then [", "then -^[Go] ["),
    ),
    (
        "goal-never-removed",
        FOG + WORK + "If ^[Fog] then +^[Go].\nIf ^[Go] then [Work.].",
        ("then [", "then -^[Go] ["),
    ),
    (
        "stale-feedback",
        DOCK + "If ^[Go] then [Dock.] [Beep.] when ^[Missed] [Beep.] end",
        ("[Dock.] [Beep.]", "[Beep.] [Dock.]"),
    ),
    (
        "stale-feedback",
        DOCK + "If ^[Go] then repeat [Dock.] [Beep.] until ~^[Missed]",
        ("[Dock.] [Beep.]", "[Beep.] [Dock.]"),
    ),
    (
        "stale-feedback",
        DOCK + "If ^[Go] then [Dock.] wait until ^[Docked] [Beep.]",
        ("wait until ^[Docked] [Beep.]", "when ^[Docked] [Beep.] end"),
    ),
    (
        "stale-feedback",
        DOCK + "If ^[Go] then [Dock.] +^[Tried].\nIf ^[Tried] while ^[Missed] then [Beep.]",
        ("^[Tried] while ", ""),
    ),
    (
        "ignored-failure",
        DOCK + "If ^[Go] then [Dock.] [Beep.]",
        ("[Beep.]", "when ^[Docked] [Beep.] end"),
    ),
    (
        "ignored-failure",
        DOCK + "If ^[Go] then [Dock.] [Beep.]\nIf ^[Docked] then +^[Safe]",
        ("+^[Safe]", "+^[Safe]\nIf ^[Missed] then [Beep.]"),
    ),
    ("ignored-failure", GO + WORK + "If ^[Go] then [Work.] within 2 +^[Done]", ("2", "3")),
    ("missed-event", GO + FOG + WORK + "If ^[Go] while ^[Fog] then [Work.]", ("^[Fog]", "~^[Fog]")),
    (
        "missed-event",
        GO + "PERCEPTION PROCESS\nOpen.\n" + WORK + "If ^[Go] while ^[Open] then [Work.]",
        ("If ^[Go] while", "Whenever ^[Go] and"),
    ),
    ("no-event", WORK + "If ~^[Done] then [Work.] +^[Done].", ("If", "Whenever")),
    (
        "no-event",
        WORK + "If ~^[Worked] then [Work.].",
        ("ACTIONS", "INITIAL ACTIONS\n[Work]\nACTIONS"),
    ),
    (
        "overlapping-fallback",
        GO + FOG + WORK + "If ^[Go] while ^[Fog] then +^[Wait].\nIf ^[Go] then [Work.].",
        ("If ^[Go] then", "priority -1 If ^[Go] then"),
    ),
    ("rare-percept", "PERCEPTION PROCESS\nFault. {[],[0.01,1,0]} {1}", ("0]}", "0],[0,1,0]}")),
    ("stuck-percept", FOG + "Lamp. {[Fog],[1,1,0]} {1}", ("[1,1,0]", "[1,1,0],[1,1,0]")),
    (
        "shared-action",
        GO + FOG + WORK + "If ^[Go] then [Work.].\nIf ^[Fog] then [Work.].",
        ("If", "uses Arm If"),
    ),
    (
        "counted-every-cycle",
        FOG + "COUNTERS\nGlitches. {0..3}\nREASONING\nIf ^[Fog] then +#[Glitches].",
        ("REASONING", "EXECUTABLE PLANS"),
    ),
    (
        "counted-every-cycle",
        FOG + "COUNTERS\nGlitches. {0..3}\nREASONING\nIf ^[Fog] then +#[Glitches].",
        ("Glitches", "Cycles in fog"),
    ),
]


def codes(text, constants=None):
    return [finding.code for finding in source_findings(checked(text, constants))]


@pytest.mark.parametrize(("code", "text", "mend"), TRAPS, ids=[code for code, _, _ in TRAPS])
def test_trap_is_found_and_its_mended_form_is_clean(code, text, mend):
    [finding] = source_findings(checked(text))
    assert (finding.code, finding.severity) == (code, "warning")
    assert finding.hint
    assert codes(text.replace(*mend)) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Go. // lint: allow unused", []),
        ("  // lint: allow no-event, unused (kept for the next version)\nGo.", []),
        ("// lint: allow unused\n\nGo.", ["unused"]),
        ("Go. // lint: allow no-event", ["unused"]),
        ("Go. // lint: allow unused\nStop.", ["unused"]),
    ],
)
def test_silencing(text, expected):
    assert codes(f"ACTIONS\n{text}") == expected


@pytest.mark.parametrize(
    "pair",
    [
        "Picked/Packed",
        "Charge/Charged",
        "Locked/Blocked",
        "Take/Taken",
        "Zone A/Zone B",
        "At 1/At -1",
    ],
)
def test_names_that_are_alike_but_both_words_are_no_slip(pair):
    assert codes("INITIAL ACTIONS\n+^[{}]\n+^[{}]".format(*pair.split("/"))) == []


def test_an_override_leaves_no_constant_unused():
    assert codes("CONSTANTS\nn = 2\nk = 2 * n\nPROPERTIES\nP>0 [ F<=k true ]", {"k": 3}) == []


def test_every_code_is_documented():
    page = (Path(__file__).parents[2] / "docs/lint.md").read_text("utf-8")
    assert [code for code, _, _ in TRAPS if f"`{code}`" not in page] == []
