"""Each trap that only the model shows, its probability, and the program that mends it."""

import json
from pathlib import Path

import pytest

import lisac
from lisac.analysis.lint.text import render
from lisac.runtime.trace import describe
from tests.analysis.replaying import replays
from tests.reference.generator import random_program

ROOT = Path(__file__).parents[2]
SHIPPED = sorted([*ROOT.glob("specs/*.lisa"), *ROOT.glob("examples/*.lisa")])

GO = "INITIAL BELIEFS\nGo.\n"
PLANS = "EXECUTABLE PLANS\n"
TRY = "ACTIONS\nTry. {Heads [0.7,2,0], Tails [0.3,2,0]}\n"
WORK = "ACTIONS\nWork. {Worked [1,4,0]}\n"
BEEP = "ACTIONS\nBeep.\n"
TRY_FIRST = TRY + "INITIAL ACTIONS\n[Try.]\n"
DOOR = "PERCEPTION PROCESS\nOpen. {[],[1,6,0],[0,1,0]}\n"
COUNT = "COUNTERS\nN. {0..2}\n"

# The code, the probability worked out by hand, the program, and the edit that mends it.
TRAPS = {
    "goal added while held": (
        "goal-never-removed",
        0.3,
        GO + TRY + PLANS + "If ^[Go] then [Try.] when ^[Tails] +^[Go] otherwise -^[Go] end",
        ("then [Try.]", "then -^[Go] [Try.]"),
    ),
    "feedback of another plan": (
        "stale-feedback",
        1,
        TRY_FIRST + DOOR + BEEP + PLANS + "If ^[Open] while ~^[Tails] then [Beep.]",
        ("~^[Tails] then [Beep.]", "~^[Bad] then [Beep.]\nREASONING\nIf ^[Tails] then +^[Bad]"),
    ),
    "context comes too late": (
        "missed-event",
        0.7,
        TRY_FIRST + DOOR + BEEP + PLANS + "If ^[Heads] then +^[Go].\n"
        "If ^[Go] while ^[Open] then -^[Go] [Beep.]",
        ("If ^[Go] while", "Whenever ^[Go] and"),
    ),
    "feedback comes too early": (
        "missed-event",
        0.7,
        TRY_FIRST + DOOR + BEEP + PLANS + "If ^[Heads] while ^[Open] then [Beep.]",
        ("while ^[Open] then", "then wait until ^[Open]"),
    ),
    "belief never goes": (
        "no-event",
        0,
        COUNT + BEEP + "INITIAL ACTIONS\n+#[N]\nREASONING\nIf #[N] = 2 then ^[Full]\n"
        f"{PLANS}If ~^[Full] then [Beep.]",
        ("If ~^[Full]", "Whenever ~^[Full]"),
    ),
    "plan is still running": (
        "dropped-event",
        1,
        WORK + "PERCEPTION PROCESS\nOrder. {[],[0.5,1,0],[1,1,0]}\n"
        f"{PLANS}If ^[Order] then [Work.]",
        ("[0.5,1,0]", "[0.5,5,0]"),
    ),
    "resource is taken": (
        "dropped-event",
        0.3,
        GO + TRY_FIRST + WORK + BEEP + PLANS + "@[A] uses Arm\nIf ^[Go] then [Work.].\n"
        "@[B] uses Arm\nIf ^[Tails] then [Beep.]",
        ("@[B]", "@[B] priority 1"),
    ),
    "wider context": (
        "overlapping-fallback",
        (0, 0.7),
        GO
        + TRY_FIRST
        + "+^[Over]\nREASONING\nIf ^[Heads] then +^[Won]\n"
        + WORK
        + BEEP
        + PLANS
        + "If ^[Over] while ^[Go] and ^[Won] and ~@[B] then [Work.].\n"
        "@[B]\nIf ^[Over] while ^[Go] then [Beep.]",
        ("@[B]\n", "@[B] priority -1\n"),
    ),
    "joins an action": (
        "shared-action",
        0.3,
        GO + TRY_FIRST + WORK + PLANS + "If ^[Go] then [Work.].\nIf ^[Tails] then [Work.]",
        ("If ^[Tails] then", "If ^[Tails] then wait until ~doing [Work]"),
    ),
    "rule counts a note": (
        "counted-every-cycle",
        0.3,
        TRY_FIRST + "COUNTERS\nFaults. {0..2}\nREASONING\nIf ^[Tails] then +^[Bad]\n"
        "If #[Faults] = 2 then +^[Dead]\nREASONING\nIf ^[Bad] then +#[Faults]",
        ("REASONING\nIf ^[Bad]", PLANS + "If ^[Bad]"),
    ),
    "plan never runs": (
        "never-reached",
        0,
        COUNT + BEEP + "INITIAL ACTIONS\n+#[N]\n" + PLANS + "Whenever #[N] = 2 then [Beep.]",
        ("+#[N]", "+#[N] by 2"),
    ),
    "step never runs": (
        "never-reached",
        0,
        COUNT + BEEP + "INITIAL ACTIONS\n+#[N]\nwhen #[N] = 2 [Beep.] [Beep.] end",
        ("+#[N]", "+#[N] by 2"),
    ),
    "clamp": (
        "clamped",
        0.3**3,
        COUNT + TRY + "INITIAL ACTIONS\nrepeat [Try.] when ^[Tails]\n+#[N] end until ^[Heads]",
        ("when ^[Tails]", "when ^[Tails] and #[N] < 2"),
    ),
    "opposite writes": (
        "contested-note",
        0.7,
        TRY_FIRST + "+^[Lit]\n" + BEEP + PLANS + "If ^[Heads] then -^[Lit] [Beep.]",
        ("-^[Lit] [Beep.]", "[Beep.] -^[Lit]"),
    ),
    "goal is left": (
        "idle-for-ever",
        0.3,
        GO + TRY + PLANS + "If ^[Go] then [Try.].\nIf ^[Heads] then -^[Go]",
        ("If ^[Go] then [Try.]", "If ^[Go] then repeat [Try.] until ^[Heads]"),
    ),
    "endless wait": (
        "idle-for-ever",
        0.3,
        TRY_FIRST + "wait until ^[Won]\nREASONING\nIf ^[Heads] then +^[Won]",
        ("until ^[Won]", "until ^[Won] within 3"),
    ),
    "premise never holds": (
        "vacuous-property",
        0,
        COUNT + 'INITIAL ACTIONS\n+#[N]\nPROPERTIES\n"p": P>=1 [ G #[N] = 2 => plan_0 = 1 ]',
        ("+#[N]", "+#[N] by 2"),
    ),
    "premise comes after the bound": (
        "vacuous-property",
        0,
        DOOR + GO + 'PROPERTIES\n"p": P>=1 [ G<=5 ^[Open] => P>0 [ X ~^[Go] ] ]',
        ("G<=5", "G<=6"),
    ),
    "premise is asked of state 0": (
        "vacuous-property",
        0,
        DOOR + 'PROPERTIES\n"p": ^[Open] => P>=1 [ X ^[Open] ]',
        ("^[Open] => P>=1 [ X ^[Open] ]", "P>=1 [ G ^[Open] => P>=1 [ X ^[Open] ] ]"),
    ),
    "forecast swings": (
        "oscillating-forecast",
        1,
        "FORECASTS\nExposed. {P>0.5 [ X ~^[Hiding] ]}\n"
        + PLANS
        + "If ^[Exposed] then +^[Hiding].\nIf ~^[Exposed] then -^[Hiding]",
        ("\nIf ~^[Exposed] then -^[Hiding]", ""),
    ),
}

BY_DESIGN = {
    "a context ends a loop": GO + COUNT + WORK + PLANS
    + "If ^[Go] while #[N] < 2 then -^[Go] [Work.] +#[N] +^[Go]",
    "a context ends the retries": TRY_FIRST + COUNT + PLANS
    + "If ^[Tails] while #[N] < 2 then +#[N] [Try.]",
    "a plan retries on its own trigger": TRY_FIRST + PLANS
    + "If ^[Tails] then repeat [Try.] until ^[Heads]",
    "a reaction is already under way": "PERCEPTION PROCESS\nFog. {[],[0.5,1,0]}\n" + WORK + PLANS
    + "If ^[Fog] then [Work.]",
    "a gauge runs down to a tested limit": "COUNTERS\nFuel. {0..3, 3}\nREASONING\n"
    + "If true then -#[Fuel]\nIf #[Fuel] = 0 then +^[Dry]",
    "a constant switches a step off": "CONSTANTS\nloud = 0.\n" + BEEP
    + "INITIAL ACTIONS\n[Beep.] when loud = 1 [Beep.] end",
    "only a real skill can fail": "ACTIONS\nTry. {Done [1,1,0], Failed [0,1,0]}\n"
    + "INITIAL ACTIONS\n[Try.]\n" + BEEP + PLANS + "If ^[Failed] then [Beep.]",
}  # fmt: skip


@pytest.mark.parametrize(("code", "chance", "text", "mend"), TRAPS.values(), ids=TRAPS)
def test_trap_is_found_once_and_its_mended_form_is_clean(code, chance, text, mend):
    compilation = lisac.loads(text)
    assert compilation.findings == []
    [finding] = compilation.lint().findings
    assert finding.code == code
    found = finding.to_json()["probability"]
    wanted = {"value": chance}
    if isinstance(chance, tuple):
        wanted = dict(zip(("min", "max"), chance, strict=True))
    assert found == pytest.approx(wanted)
    assert chance == 0 or replays(compilation, finding.witness)
    assert mend[0] in text
    assert lisac.loads(text.replace(*mend)).lint().findings == ()

    lines = text.split("\n")
    lines[finding.diagnostic.span.line - 1] += f" // lint: allow {code} (on purpose)"
    assert lisac.loads("\n".join(lines)).lint().findings == ()


@pytest.mark.parametrize("text", BY_DESIGN.values(), ids=BY_DESIGN)
def test_what_is_by_design_is_no_finding(text):
    report = lisac.loads(text).lint()
    assert report.states
    assert report.findings == ()


@pytest.mark.parametrize(
    ("trap", "happening"),
    [
        ("clamp", "#[N] clamped"),
        ("opposite writes", "^[Lit] contested"),
        ("resource is taken", "plan 2 @[B] refused"),
        ("plan is still running", "event +^[Order] dropped"),
        ("feedback comes too early", "event +^[Heads] dropped"),
    ],
)
def test_the_witness_ends_with_the_trap(trap, happening):
    [finding] = lisac.loads(TRAPS[trap][2]).lint().findings
    assert happening in "\n".join(describe(finding.witness.cycles[-1]))


def test_what_source_and_model_both_show_is_one_finding_with_a_witness():
    text = TRY + BEEP + "INITIAL ACTIONS\n[Try.]\n[Beep.]"
    compilation = lisac.loads(text)
    [finding] = compilation.lint().findings
    assert [finding.diagnostic] == compilation.findings
    assert float(finding.probability.value) == pytest.approx(0.3)
    assert finding.witness.cycles[-1].beliefs == ("Tails",)


def test_a_model_that_is_too_large_leaves_the_source_findings():
    report = lisac.loads(TRAPS["clamp"][2] + "\nACTIONS\nSpare.").lint(max_states=2)
    assert [finding.code for finding in report.findings] == ["unused"]
    assert report.states is None
    assert "more than 2 states" in report.notes[0]


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.stem)
def test_shipped_programs_are_clean_or_say_why_not(path):
    compilation = lisac.load(path)
    report = compilation.lint(max_states=200_000)
    assert render(report).startswith("no findings")
    assert report.states


@pytest.mark.parametrize("seed", range(8))
def test_witnesses_of_random_programs_replay(seed):
    compilation = lisac.loads(random_program(seed))
    report = compilation.lint(max_states=3000)
    json.dumps(report.to_json(), allow_nan=False)
    assert {(d.code, d.span) for d in compilation.findings} <= {
        (finding.code, finding.diagnostic.span) for finding in report.findings
    }
    assert all(replays(compilation, f.witness) for f in report.findings if f.witness)


def test_every_code_is_documented():
    page = (ROOT / "docs/lint.md").read_text("utf-8")
    assert [code for code, *_ in TRAPS.values() if f"`{code}`" not in page] == []
