"""`lint` on teams, and on models that are too large to explore."""

import pytest

import lisac
from lisac.analysis.explain.text import numbers
from lisac.analysis.lint import model_plans
from lisac.analysis.lint.text import render
from lisac.diagnostics import LisaError
from tests.analysis.replaying import replays
from tests.teams.generator import random_team
from tests.teams.support import SPECS, team

PAIR = "CONSTANTS\non = 0.\nAGENT A\n{}\nAGENT B\n{}\nCHANNELS\nA and B."
ASKS = "INITIAL ACTIONS\n[Request B to [Dive].]"
DIVES = "ACTIONS\nDive.\nPROTOCOLS\n"
STATES = "INITIAL BELIEFS\nFog.\nINITIAL ACTIONS\n[Restate to B that ^[Fog].]"
TRUSTS = "OBSERVATION\nBelieves B sees ^[Fog].\n" + STATES
READS = "EXECUTABLE PLANS\nIf ^[Fog] then +^[Slow].\n"
CHATTERS = "ACTIONS\nPing.\nEXECUTABLE PLANS\nWhenever true then [Ping.].\n"

SOURCES = {
    "a request that nobody takes up": (ASKS, "", ["unhandled-message"]),
    "a request to a subscriber": (ASKS, DIVES + "Subscribes to MCP.", []),
    "a request for nobody's task": (ASKS, "PROTOCOLS\nSubscribes to MCP.", ["unhandled-message"]),
    "an objection": (ASKS, DIVES + "Subscribes to MCP.\nObjects to [Dive].", []),
    "an objection without MCP": (
        ASKS,
        DIVES + "Objects to [Dive].",
        ["unhandled-message", "unused"],
    ),
    "a failure of a task that nobody requests": (
        ASKS,
        DIVES + "Subscribes to MCP.\nFails at [Rise] when true.\nACTIONS\nRise.",
        ["unused"],
    ),
    "a request with a plan": (ASKS, "EXECUTABLE PLANS\nIf A gives a request then +^[Heard].", []),
    "a statement that nobody reads": (STATES, "", ["unhandled-message"]),
    "a statement that a plan reads": (STATES, READS, []),
    "a statement that a property reads": (STATES, 'PROPERTIES\n"p": P=? [ F ^[B: Fog] ]', []),
    "a silent channel": ("", "", ["unused"]),
    "a channel that a constant silences": (
        "INITIAL ACTIONS\nwhen on = 1 [Request B to [Dive].] end",
        "",
        [],
    ),
    "trust in a blind teammate": (TRUSTS, READS, ["blind-teammate"]),
    "trust in one that can see": (TRUSTS, READS + "OBSERVATION\nSees ^[Fog] while on = 1.", []),
    "a sensor, which earns trust and heeds no hearsay": (
        TRUSTS,
        READS + "PERCEPTION PROCESS\nFog.",
        ["unhandled-message"],
    ),
}


def chances(report):
    return {f.code: f.probability and float(f.probability.value) for f in report.findings}


@pytest.mark.parametrize(("a", "b", "codes"), SOURCES.values(), ids=SOURCES)
def test_findings_in_the_source(a, b, codes):
    findings = team(PAIR.format(a, b)).findings
    assert [each.code for each in findings if "never read" not in each.title] == codes


def test_a_member_waits_for_ever_while_its_teammate_is_busy():
    text = f"""AGENT A\n{CHATTERS}{STATES}
    AGENT B\nINITIAL ACTIONS\nwait until ^[Fog]\nCHANNELS\nA to B. {{[0.75, 1, 0]}}"""
    report = team(text).lint()
    assert chances(report) == pytest.approx({"idle-for-ever": 0.25})
    assert report.findings[0].diagnostic.title.startswith("B can wait here for ever")


def test_a_plan_waits_for_a_message_that_is_never_sent():
    sender = (
        "COUNTERS\nN. {0..2}\nINITIAL ACTIONS\n+#[N]\nwhen #[N] = 2 + on [Request B to [Dive].] end"
    )
    hearer = "EXECUTABLE PLANS\nIf A gives a request to [Dive] then +^[Heard]."
    titles = [f.diagnostic.title for f in team(PAIR.format(sender, hearer)).lint().findings]
    assert titles == [
        "this step is never reached, though its plan runs",
        "this plan never runs: no such message ever arrives",
    ]


@pytest.mark.parametrize(("depth", "expected"), [(2, {"never-seen": 0}), (1, {})])
def test_a_sight_that_never_comes_and_a_seen_fact_that_is_no_goal(depth, expected):
    text = f"""WORLD\nINITIAL BELIEFS\nMine. {{0.5}}
    AGENT Diver\nCOUNTERS\nDepth. {{0..2}}\nINITIAL ACTIONS\n+#[Depth]
    OBSERVATION\nSees ^[Mine] while #[Depth] = {depth}.
    EXECUTABLE PLANS\nIf ^[Mine] then +^[Warned]. // lint: allow never-reached"""
    assert chances(team(text).lint()) == expected


# ---- Large models

CROWD = """AGENT Crowd
COUNTERS
For each n in 1..4: Seen <n>. {0..40}
PERCEPTION PROCESS
For each n in 1..4: Tick <n>. {[], [0.5, 1, 0], [1, 1, 0]}
EXECUTABLE PLANS
For each n in 1..4: If ^[Tick <n>] while #[Seen <n>] < 40 then +#[Seen <n>].
"""
ALL_SEEN = " and ".join(f"#[Seen {n}] = 40" for n in range(1, 5))
LIMIT = 40_000


def test_slices_give_exact_findings_in_a_model_that_is_too_large():
    small = """AGENT A\nINITIAL BELIEFS\nFog. {0.25}\nINITIAL ACTIONS\n[Inform B that ^[Fog].]
    AGENT B\nEXECUTABLE PLANS\nIf ^[Fog] then +^[Slow].
    If ^[Slow] while ~^[Fog] then +^[Odd].\nCHANNELS\nA to B."""
    report = team(CROWD + small).lint(max_states=LIMIT)
    assert not report.is_whole
    assert chances(report) == pytest.approx({"failed-precondition": 0.75, "never-reached": 0})
    assert chances(report) == pytest.approx(chances(team(small).lint()))


def test_runs_find_a_trap_that_lies_too_deep_for_a_search():
    ending = f"Whenever {ALL_SEEN} and ~^[Sent] then +^[Sent] [Request B to [Count].].\n"
    compiled = team(
        CROWD + ending + "AGENT B\nEXECUTABLE PLANS\nIf Crowd gives a request then +^[Heard].\n"
        "CHANNELS\nCrowd and B."
    )
    report = compiled.lint(max_states=LIMIT)
    [finding] = report.findings
    assert (finding.code, finding.probability) == ("open-commitment", None)
    assert replays(compiled, finding.witness)
    assert finding.witness.story["Crowd"][-1].text.startswith("sends request [Count] to B")
    assert "a run on which it happens" in render(report)
    assert len(report.notes) == 1


def test_what_a_sample_misses_is_a_note_and_no_finding():
    rare = "#[Seen 1] = 40 and #[Seen 2] + #[Seen 3] + #[Seen 4] = 0"
    waits = f"INITIAL ACTIONS\nwait until {ALL_SEEN}\n"
    report = team(f"{CROWD}Whenever {rare} then +^[Lopsided].\n{waits}").lint(max_states=LIMIT)
    assert not report.findings
    assert report.notes[1].endswith("they may be in the rest: team.lisa:8")


def test_a_bad_index_in_a_sample_is_an_error():
    bad = f"Whenever {ALL_SEEN} then +#[Seen <#[Seen 1]>].\n"
    with pytest.raises(LisaError, match="in cycle"):
        team(CROWD + bad).lint(max_states=LIMIT)


def test_the_survey_team_has_only_the_findings_that_it_allows(tmp_path):
    (tmp_path / "survey").mkdir()
    for name in ("survey-team.lisa", "survey/surveyor.lisa", "survey/inspector.lisa"):
        text = (SPECS / name).read_text().replace("allow open-commitment", "")
        (tmp_path / name).write_text(text)
    report = lisac.load(tmp_path / "survey-team.lisa").lint(max_states=200_000)
    assert [finding.code for finding in report.findings] == ["open-commitment"] * 3
    assert not report.is_whole


@pytest.mark.parametrize("seed", [2, 3, 8, 10])  # Teams with hundreds of states or more.
def test_a_part_of_a_random_team_shows_no_trap_that_the_whole_lacks(seed, monkeypatch):
    # The whole would report a cause in place of its effect, and a part may miss the cause.
    monkeypatch.setattr(model_plans, "_causes", lambda *_: frozenset())
    compiled = team(random_team(seed))
    whole = compiled.lint()
    part = compiled.lint(max_states=max(whole.states // 2, 1))
    assert whole.is_whole and not part.is_whole
    known = {(each.code, each.diagnostic.span): each.probability for each in whole.findings}
    for finding in part.findings:
        chance = known[finding.code, finding.diagnostic.span]
        assert not finding.probability or numbers(finding.probability) == numbers(chance)
        assert not finding.witness or replays(compiled, finding.witness)
