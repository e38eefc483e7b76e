"""The three example teams, against their sources and against closed forms."""

import shutil
from fractions import Fraction

import pytest

import lisac
from tests.agreement import disagreements
from tests.teams.support import SPECS, letters, said, value

MEETING, HOTEL, SURVEY = (SPECS / f"{name}.lisa" for name in ("meeting", "hotel", "survey-team"))
SMALL = {"blocks": 1, "dives": 1, "patience": 4, "jitter": 0}

# Each message, with what it adds (+) and deletes (-), and the initial of the debtor.
CONVERSATION = [
    ("Alice", "request", {"+ack B", "+reply B"}),
    ("Bob", "agree", {"-ack B", "-reply B", "+ack A", "+act B", "+propose-discharge B"}),
    ("Alice", "ack", {"-ack A"}),
    ("Bob", "done", {"-propose-discharge B", "+ack A", "+reply-propose-discharge A"}),
    ("Alice", "ack", {"-ack A"}),
    ("Alice", "confirm", {"-reply-propose-discharge A", "-act B", "+ack B"}),
    ("Bob", "ack", {"-ack B"}),
]


def test_the_meeting_has_the_seven_messages_of_the_slides():
    found = [
        (
            letter.message.sender,
            letter.message.performative,
            {f"{'+' if adds else '-'}{c.owes} {c.debtor[0]}" for adds, c in letter.operations},
        )
        for letter in letters(lisac.load(MEETING))
    ]
    assert found == CONVERSATION


def test_both_ledgers_go_through_the_same_commitments():
    meeting = lisac.load(MEETING)
    histories = {"Alice": {}, "Bob": {}}
    for cycle in meeting.run(40):
        for kind, subject, _ in cycle.happenings:
            if subject.kind == "commitment":
                owed = cycle.narrator.parts[subject.name]
                histories[owed.holder].setdefault(str(owed), []).append(kind)
    assert histories["Alice"] == histories["Bob"]
    assert len(histories["Bob"]) == 6
    assert all(kinds[-1] == "deleted" for kinds in histories["Bob"].values())


@pytest.mark.parametrize("p", [Fraction(1), Fraction(9, 10), Fraction(1, 2)])
@pytest.mark.parametrize("tries", [1, 2, 3])
def test_the_chance_of_an_open_commitment_has_a_closed_form(p, tries):
    # One request must arrive, then done, confirm and its ack. Later replies stand in for the rest.
    meeting = lisac.load(MEETING, {"p": p, "tries": tries})
    report = meeting.check(["left open", "attends"])
    arrives = 1 - (1 - p) ** tries
    assert float(report["attends"].value) == pytest.approx(arrives, rel=1e-6)
    assert float(report["left open"].value) == pytest.approx(1 - arrives * p**3, rel=1e-6)
    for_ever = value(meeting, "P=? [ F P>=1 [ G anything is owed ] ]")
    assert for_ever == pytest.approx(1 - arrives * p**3, rel=1e-6)


def test_the_hotel_gives_the_answer_of_the_paper():
    assert said(lisac.load(HOTEL)) == [
        "Assistant to Hotel: query-ref [Wanted room]",
        "Hotel to Assistant: suggestion [Wanted room]: none with Beds = double and Price < 300;"
        " none with Beds = double and Bath = bath-tub and TV = satellite TV;"
        " nearest (double, bath-tub, regular TV, 450), (double, shower, satellite TV, 450)",
        "Assistant to Traveller: inform-ref #[Wanted room row] = 1",
    ]


@pytest.mark.parametrize(
    ("protocol", "answer"),
    [
        ("MCP", "failure [Wanted room]: none"),
        (
            "CAP",
            "correction [Wanted room]: none with Beds = double and Price < 300;"
            " none with Beds = double and Bath = bath-tub and TV = satellite TV",
        ),
    ],
)
def test_the_hotel_says_less_under_fewer_protocols(protocol, answer):
    text = HOTEL.read_text("utf-8").replace("MCP, CAP, SAP", protocol)
    assert said(lisac.loads(text))[1:] == [f"Hotel to Assistant: {answer}"]


def test_a_room_that_fits_is_booked():
    text = HOTEL.read_text("utf-8").replace("{single,", "{double,")
    assert value(lisac.loads(text), "booked") == 1
    assert value(lisac.loads(text, {"budget": 280}), "booked") == 0


@pytest.mark.parametrize("engine", ["storm", "prism"])
def test_the_small_survey_agrees_with_the_peers(engine):
    if engine == "storm":
        pytest.importorskip("stormpy")
    elif not shutil.which("prism"):
        pytest.skip("PRISM is not on PATH")
    survey = lisac.load(SURVEY, SMALL)
    ours = {result.pop("name"): result for result in survey.check().to_json()["results"]}
    assert all(result["value"] > 0 for result in ours.values())
    assert not disagreements(survey.check(engine=engine), ours)
