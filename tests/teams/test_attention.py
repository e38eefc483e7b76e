"""The working memory, against a walk over real places that shares nothing with the compiler."""

from collections import Counter
from fractions import Fraction
from itertools import product
from random import Random

import pytest

from lisac.editor.formatter import format_text
from lisac.runtime.trace import trace
from tests.teams.support import errors, said, team, value

MOVES = [(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)]
HOME = (0, 0, 0)


def step(place, move, size):
    return tuple((a + b) % size for a, b in zip(place, move, strict=True))


def distance(here, there, size):
    return sum(min((a - b) % size, (b - a) % size) for a, b in zip(here, there, strict=True))


def distances(stores, note, size, copies):
    """The chance of each distance from the pointer to the nearest copy, after these stores."""
    walks = Counter({(HOME, ()): Fraction(1)})
    for stored in stores:
        walks, earlier = Counter(), walks
        for ((pointer, places), chance), move in product(earlier.items(), MOVES):
            there = step(pointer, move, size)
            walks[there, (there, *places)[:copies] if stored == note else places] += chance / 6
    found = Counter()
    for (pointer, places), chance in walks.items():
        found[min(distance(pointer, place, size) for place in places)] += chance
    return found


def salient(chances, size, radius):
    return sum(chance for far, chance in chances.items() if far <= radius or radius >= size)


def searched(chances, size, radius):
    around = [distance(HOME, place, size) for place in product(range(size), repeat=3)]
    within = [far for far in around if far <= radius or radius >= size]
    return sum(chance * sum(each <= far for each in within) for far, chance in chances.items())


def member(body, size=4, radius=0, copies=1):
    return team(f"AGENT Ann\nATTENTION\nSize {size}, radius {radius}, copies {copies}.\n{body}")


DISTRACTED = """
COUNTERS
Stores. {{0..{k}}}
INITIAL BELIEFS
Code.
EXECUTABLE PLANS
Whenever #[Stores] < {k} then +^[Noise] +#[Stores].
"""
STILL_SALIENT = "P=? [ F #[Stores] = {k} and ^[Code] is salient ]"


@pytest.mark.parametrize(
    ("size", "radius", "k"),
    [(1, 0, 3), (2, 1, 5), (3, 1, 4), (4, 0, 6), (4, 3, 9), (4, 4, 9), (5, 2, 7), (16, 3, 11)],
)
def test_the_chance_of_being_salient_after_k_stores_is_that_of_the_walk(size, radius, k):
    expected = salient(distances(["Code"] + ["Noise"] * k, "Code", size, 1), size, radius)
    found = value(member(DISTRACTED.format(k=k), size, radius), STILL_SALIENT.format(k=k))
    assert found == pytest.approx(float(expected), rel=1e-6)


def test_a_radius_of_the_size_covers_what_manhattan_distance_alone_would_not():
    far = distances(["Code"] + ["Noise"] * 6, "Code", 4, 1)
    assert max(far) > 4
    assert value(member(DISTRACTED.format(k=6), 4, 4), STILL_SALIENT.format(k=6)) == 1


def test_simulation_has_the_walk_of_a_large_memory():
    import numpy as np

    chances = np.zeros((16, 16, 16))
    chances[HOME] = 1
    for _ in range(150):
        chances = sum(np.roll(chances, move, (0, 1, 2)) for move in MOVES) / 6
    expected = sum(p for at, p in np.ndenumerate(chances) if distance(HOME, at, 16) <= 9)
    agent = member(DISTRACTED.format(k=150), 16, 9)
    [found] = agent.simulate(STILL_SALIENT.format(k=150), runs=20_000, seed=1).results
    assert found.low < expected < found.high


@pytest.mark.parametrize(("seed", "engine"), [*product(range(8), ["native"]), (0, "storm")])
def test_copies_and_stores_in_one_cycle_follow_the_walk(seed, engine):
    if engine == "storm":
        pytest.importorskip("stormpy")
    # Ann adds a note, hears one and infers one in the same cycles, after some initial ones.
    dice = Random(seed)
    size, radius, copies = dice.randint(2, 4), dice.randint(0, 2), dice.randint(1, 3)
    initial = dice.sample("ABC", 3)
    added, heard = dice.choices("ABC", k=2), dice.choice("ABC")
    stores = [*initial, added[0], heard, added[1], "D"]
    note = dice.choice("ABC")
    compiled = member(
        f"""INITIAL BELIEFS\n{initial[0]}.\n{initial[1]}.\n{initial[2]}.
        INITIAL ACTIONS\n+^[{added[0]}] +^[{added[1]}] when ^[{note}] [Use.] end
        ACTIONS\nUse. {{Used [1, 1, 0]}}
        REASONING\nIf Ben gives an inform then +^[D].
        AGENT Ben\nINITIAL BELIEFS\n{heard}.\nINITIAL ACTIONS\n[Restate to Ann that ^[{heard}].]
        CHANNELS\nBen to Ann.""",
        size,
        radius,
        copies,
    )
    chances = distances(stores, note, size, copies)
    report = compiled.check(["P=? [ F ^[Used] ]", 'R{"retrievals"}=? [ C<=5 ]'], engine=engine)
    expected = [salient(chances, size, radius), searched(chances, size, radius)]
    assert [float(it.value) for it in report.results] == pytest.approx(list(map(float, expected)))


def test_only_the_initial_beliefs_that_hold_are_stored():
    body = "INITIAL BELIEFS\nA.\nB. {0.25}\nC. {0.5}\nREASONING\nIf ^[A] then ^[Ready]."
    after = [salient(distances("ABC"[: n + 1], "A", 3, 1), 3, 0) for n in range(3)]
    expected = Fraction(3, 8) * after[0] + Fraction(1, 2) * after[1] + Fraction(1, 8) * after[2]
    assert value(member(body, 3), "P=? [ F<=0 ^[Ready] ]") == pytest.approx(float(expected))


# With a radius of 0, only what was stored last is salient.
@pytest.mark.parametrize(
    "use",
    [
        "EXECUTABLE PLANS\nIf ^[Go] while ^[Code] then +#[Uses].",
        "EXECUTABLE PLANS\nWhenever ^[Go] and ^[Code] then +#[Uses].",
        "EXECUTABLE PLANS\nIf ^[Go] then wait until ^[Code] +#[Uses].",
        "EXECUTABLE PLANS\nIf ^[Go] then repeat [Rest.] until ^[Code] +#[Uses].",
        "EXECUTABLE PLANS\nIf ^[Go] then #[Uses] := count(n in 1..1: believes ^[Code]).",
        "REASONING\nIf ^[Go] and ^[Code] then +#[Uses].",
    ],
)
@pytest.mark.parametrize(
    ("steps", "usable"), [("+^[Code] +^[Noise]", 0), ("+^[Noise] +^[Code]", 1)]
)
def test_a_member_uses_only_what_is_salient(use, steps, usable):
    body = f"COUNTERS\nUses. {{0..1}}\nACTIONS\nRest.\nStart. {{Go [1, 1, 0]}}\n{use}"
    *_, last = member(f"{body}\nINITIAL ACTIONS\n{steps} [Start.]").run(9)
    assert last.counters["Ann: Uses"] == usable
    assert "Ann: Code" in last.beliefs


def test_what_is_not_listed_is_always_usable_and_takes_no_step():
    body = "Stores ^[Code].\nINITIAL ACTIONS\n+^[Goal] +^[Code] +^[Noise]\n"
    body += "REASONING\nIf ^[Goal] and ^[Code] and ^[Noise] then ^[All]."
    assert value(member(body), "P=? [ F P>=1 [ G ^[All] ] ]") == 1


TOLD = """
INITIAL BELIEFS
Code.
Noise.
AGENT Ben
INITIAL BELIEFS
Code.
ATTITUDES
Believes Ann believes ^[Code].
INITIAL ACTIONS
[{} Ann that ^[Code].]
CHANNELS
Ben to Ann. {{[0.75, 1, 0]}}
"""


@pytest.mark.parametrize(("verb", "chance"), [("Tell", 0), ("Restate to", 0.75)])
def test_restating_helps_a_hearer_that_knows_already(verb, chance):
    assert value(member(TOLD.format(verb)), "P=? [ F ^[Ann: Code] is salient ]") == chance


def test_a_speaker_stores_what_it_restates():
    body = "INITIAL BELIEFS\nCode.\nNoise.\nINITIAL ACTIONS\n[Tell Ben that ^[Code].]\n"
    body += "[Restate to Ben that ^[Code].]\nAGENT Ben\nCHANNELS\nAnn to Ben."
    assert said(member(body)) == ["Ann to Ben: inform ^[Code]"]
    assert value(member(body), "P=? [ F<=1 ^[Ann: Code] is salient ]") == 0
    assert value(member(body), "P=? [ F<=2 ^[Ann: Code] is salient ]") == 1


@pytest.mark.parametrize(("steps", "answer"), [("", "inform"), ("+^[Noise]", "refuse")])
def test_a_disbelief_that_has_slipped_away_is_no_idea(steps, answer):
    compiled = member(
        f"PROTOCOLS\nSubscribes to MCP.\nINITIAL ACTIONS\ndisbelieve ^[Fog] {steps}\nAGENT Ben\n"
        "INITIAL ACTIONS\nwait until false within 3\n[Ask Ann whether ^[Fog].]\n"
        "CHANNELS\nAnn and Ben."
    )
    assert said(compiled)[1].startswith(f"Ann to Ben: {answer}")


def earned(compiled, reward, cycles):
    return [cycle.rewards.get(reward, 0) for cycle in compiled.run(cycles)][-cycles:]


def test_a_rule_infers_a_note_only_when_it_is_not_salient():
    body = "INITIAL ACTIONS\n[Rest.] [Rest.] +^[Noise]\nACTIONS\nRest.\nREASONING\n"
    body += "If true then +^[Fact].\nIf true then +^[Fact].\nIf doing [Rest] then ^[Idle]."
    assert earned(member(body), "inferences", 6) == [2, 0, 0, 1, 0, 0]
    body = body.replace("[Rest.] [Rest.] +^[Noise]", "+^[Noise] [Rest.] [Rest.]")
    assert earned(member(body, radius=4), "inferences", 4) == [1, 1, 0, 0]


@pytest.mark.parametrize(
    ("text", "places"),
    [
        ("REASONING\nIf ^[Code] then ^[X].\nIf ^[Code] then ^[Y].", [1, 1, 1, 1]),
        ("REASONING\nIf ^[Lacking] and ^[Code] then ^[X].", [7, 7, 7, 7]),
        ("REASONING\nIf ~^[Lacking] and ^[Code] then ^[X].", [8, 8, 8, 8]),
        ("REASONING\nIf ^[Go] and ^[Code] or ^[Go] and ^[Lacking] then ^[X].", [0, 1, 0, 0]),
        ("REASONING\nIf ^[Go] and ^[Item <#[At]>] then ^[X].", [0, 7, 0, 0]),
        ("EXECUTABLE PLANS\nIf ^[Go] while ^[Lacking] then [Start.].", [0, 7, 0, 0]),
        ("EXECUTABLE PLANS\nWhenever ^[Code] then wait until false within 3.", [1, 0, 0, 1]),
        ("EXECUTABLE PLANS\nIf ^[Go] then wait until ^[Lacking] within 1.", [0, 0, 7, 0]),
        ("EXECUTABLE PLANS\nIf ^[Go] then when ^[Code] when ^[Lacking] end end.", [0, 8, 0, 0]),
        ("EXECUTABLE PLANS\nIf ^[Go] then when ~^[Code] when ^[Lacking] end end.", [0, 1, 0, 0]),
        (
            "EXECUTABLE PLANS\nIf ^[Go] then\n"
            "repeat when ^[Code] +#[At] end +#[At] until ^[Lacking].",
            [0, 1, 0, 8],
        ),
        ("WORLD\nREASONING\nIf ^[Ann: Code] is salient then ^[X].", [0, 0, 0, 0]),
    ],
)
def test_a_retrieval_costs_the_places_searched(text, places):
    body = "INITIAL BELIEFS\nCode.\nLacking. {0}\nFor each n in 1..2: Item <n>. {0}\n"
    body += "COUNTERS\nAt. {1..2}\nACTIONS\nStart. {Go [1, 2, 0]}\nINITIAL ACTIONS\n[Start.]\n"
    assert earned(member(body + text, radius=1), "retrievals", 4) == places


def test_a_run_shows_what_is_stored_forgotten_and_recalled():
    body = DISTRACTED.format(k=40) + "REASONING\nIf ^[Code] then ^[In mind]."
    text = "\n".join(trace(member(body, 2).run(80, seed=1)))
    for line in ("^[Ann: Noise] stored", "^[Ann: Code] forgotten", "^[Ann: Code] recalled"):
        assert line in text


def test_fmt_keeps_the_meaning():
    text = "AGENT Ann\nattention:\n  SIZE 3 ,radius  1,copies 2\nstores ^ [code]\nStores ^[Noise]"
    text += DISTRACTED.format(k=4) + 'PROPERTIES\n"kept": P=?[G<=6 ^[Code]  IS salient]'
    formatted = format_text(text, "team.lisa")
    assert formatted != text
    assert format_text(formatted, "team.lisa") == formatted
    assert 0 < value(team(formatted), "kept") == value(team(text), "kept") < 1


def test_what_a_member_sees_is_stored_again_once_it_has_slipped_away():
    compiled = member(
        "OBSERVATION\nSees ^[Mine].\nINITIAL ACTIONS\nwait until false within 2\n+^[Noise]\n"
        "WORLD\nINITIAL BELIEFS\nMine."
    )
    stored = [
        (cycle.number, subject.name)
        for cycle in compiled.run(8)
        for kind, subject, _ in cycle.happenings
        if kind == "stored"
    ]
    assert stored == [(1, "^[Ann: Mine]"), (3, "^[Ann: Noise]"), (4, "^[Ann: Mine]")]


MEMORY = "ATTENTION\nSize 4, radius 1.\n"
FAULTS = [
    ("ATTENTION\nSize 0, radius 1.", "size cannot be 0", "0"),
    ("ATTENTION\nSize 65, radius 1.", "limit of 64", "65"),
    ("ATTENTION\nSize 4, radius -1.", "radius cannot be -1", "-1"),
    ("ATTENTION\nSize 4, radius 1/2.", "whole number", "1/2"),
    ("ATTENTION\nSize 4, radius #[Load].", "before the program runs", "Load"),
    ("ATTENTION\nSize 4, radius 1, copies 33.", "limit of 32", "33"),
    (MEMORY + "Size 5, radius 2.", "already declared", "Size 5, radius 2"),
    (MEMORY + "Stores ^[Fog].", "is a percept", "Fog"),
    (MEMORY + "Stores ^[Kode].", "did you mean", "Kode"),
    ("ATTENTION\nStores ^[Code].", "Ann has no working memory", "Stores ^[Code]"),
    ("WORLD\n" + MEMORY, "the WORLD has no attention", "ATTENTION"),
    ("PROPERTIES\nP=? [ F ^[Code] is salient ]", "no working memory", "^[Code] is salient"),
    (MEMORY + "PROPERTIES\nP=? [ F ^[Fog] is salient ]", "never stored", "^[Fog] is salient"),
    (
        MEMORY + "Stores ^[Code].\nPROPERTIES\nP=? [ F ^[Key] is salient ]",
        "`Stores`",
        "^[Key] is salient",
    ),
    (MEMORY + "AGENT Ben\nREASONING\nIf ^[Ann: Key] is salient then ^[X].", "only Ann", "Ann: Key"),
    (MEMORY + "PROPERTIES\n^[Code] is salient", "starts at random", "^[Code] is salient"),
    (MEMORY + "INITIAL ACTIONS\n+^[X] {retrievals: 2}", "built in", "retrievals: 2"),
    (
        "ATTENTION\nSize 4, radius 1, copies 32.\nINITIAL BELIEFS\nFor each n in 1..2000: N <n>.",
        "limit",
        "Size 4, radius 1, copies 32",
    ),
]


@pytest.mark.parametrize(("text", "words", "place"), FAULTS)
def test_misuse_is_named_at_its_place(text, words, place):
    frame = "AGENT Ann\nCOUNTERS\nLoad. {0..3}\nINITIAL BELIEFS\nCode.\nKey.\n"
    [error] = errors(team, f"{frame}PERCEPTION PROCESS\nFog. {{[], [0.5, 1, 0]}}\n{text}")
    assert words in f"{error.title} {error.hint}"
    assert error.span.text == place


@pytest.mark.parametrize("written", ["First", "Second"])
def test_initial_attitudes_are_stored_in_their_order_whatever_a_step_writes(written):
    text = f"""AGENT A
        ATTENTION
        Size 4, radius 0.
        ATTITUDES
        Believes ^[First].
        Believes ^[Second].
        INITIAL ACTIONS
        +^[{written}]"""
    questions = (f"P=? [ F<=0 ^[{note}] is salient ]" for note in ("First", "Second"))
    assert [value(team(text), question) for question in questions] == [0, 1]
