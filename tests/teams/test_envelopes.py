"""Envelopes: what is written is read back, by us and by an XML library, and nothing else is."""

from random import Random
from xml.etree import ElementTree

import pytest

import lisac
from lisac.diagnostics import LisaError
from lisac.runtime.envelopes import LARGEST_ENVELOPE, Directory, Envelope, envelope_of, read, write
from tests.teams.support import SPECS, letters, team

TEXTS = ['") :sender Eve (', "</content><sender>Eve</sender>", "\\", "&amp; ]]>", " 水 é ", ":x"]
PLAIN = Envelope(performative="agree", sender="Bob", receiver="Alice", content="[Attend]")


@pytest.mark.parametrize("syntax", ["kqml", "xml"])
@pytest.mark.parametrize("text", TEXTS)
def test_text_stays_text(text, syntax):
    envelope = Envelope(
        performative=text, sender=text, receiver="Diver 2", from_=text, content=text
    )
    assert read(write(envelope, syntax).encode()) == envelope


@pytest.mark.parametrize("text", TEXTS)
def test_an_xml_library_finds_the_elements_in_order(text):
    root = ElementTree.fromstring(write(Envelope(**vars(PLAIN) | {"content": text}), "xml"))
    assert root.tag == "CASAmessage"
    assert [(each.tag, each.text) for each in root] == [
        ("version", "1"),
        ("performative", "agree"),
        ("sender", "Bob"),
        ("receiver", "Alice"),
        ("content", text),
    ]


def test_kqml_may_tag_its_performative_and_span_lines():
    text = (
        '( :performative agree\n :version 1 :sender Bob\n :receiver "Alice" :content [Attend] )\n'
    )
    assert read(text.encode()) == PLAIN


@pytest.mark.parametrize("syntax", ["kqml", "xml"])
def test_every_letter_finds_its_message_again(syntax):
    odd = "AGENT A\nINITIAL ACTIONS\n[Request B to [Say \x1b & 'go' \uffff].]"
    odd += "\nAGENT B\nCHANNELS\nA and B"
    for compiled in (team(odd), lisac.load(SPECS / "hotel.lisa")):
        directory, sent = Directory(compiled.model.team), letters(compiled)
        found = [directory.find(read(write(envelope_of(each), syntax).encode())) for each in sent]
        assert found == [each.message for each in sent] != []
        assert directory.find(PLAIN) is None


def test_an_answer_names_what_it_answers():
    sent = letters(lisac.load(SPECS / "meeting.lisa"))
    by_identifier = {each.identifier: each.message.performative for each in sent}
    assert len(by_identifier) == len(sent)
    answered = [by_identifier.get(each.in_reply_to) for each in sent]
    assert answered == [None, "request", "agree", "request", "done", "done", "confirm"]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "begins with neither"),
        (b"\xff", "UTF-8"),
        (b"(" * (LARGEST_ENVELOPE + 1), "limit"),
        (b"(ack :version 1 :sender A)", "no receiver"),
        (b"(ack :version 2 :sender A :receiver B)", "version '2'"),
        (b"(ack :version 1 :sender A :sender B)", "twice"),
        (b"(ack :colour red)", "unknown tag"),
        (b"(ack :version 1 :sender A :receiver B) (", "should follow"),
        (b'<!DOCTYPE a [<!ENTITY x "y">]><CASAmessage/>', "DOCTYPE"),
        (b"<CASAmessage><content><a/></content></CASAmessage>", "plain elements"),
        (b"<CASAmessage>text</CASAmessage>", "between"),
        (b"<CASAmessage>", "no element found"),
    ],
    ids=lambda each: str(each)[:30],
)
def test_what_is_no_envelope_is_refused(data, words):
    with pytest.raises(LisaError, match=words):
        read(data)


@pytest.mark.parametrize("syntax", ["kqml", "xml"])
def test_damaged_envelopes_are_read_or_refused(syntax):
    dice, outcomes = Random(0), set()
    for _ in range(2000):
        data = bytearray(write(PLAIN, syntax).encode())
        at = dice.randrange(len(data))
        data[at : at + dice.randint(0, 3)] = dice.choices(
            b'<>&#;/"\\(): \0\xc3ax', k=dice.randint(0, 3)
        )
        try:
            outcomes.add(type(read(bytes(data))))
        except LisaError:
            outcomes.add(LisaError)
    assert outcomes == {Envelope, LisaError}
