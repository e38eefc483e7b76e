"""A message as it travels: CASA's envelope, written and read as KQML or XML.

Both forms are one line. The readers are strict, and raise `LisaError` for anything else.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, fields
from html import escape
from typing import Literal
from xml.parsers import expat

from lisac.diagnostics import LisaError, printable, refusal
from lisac.ir.teams import Message, Team
from lisac.runtime.cycles import Cycle
from lisac.runtime.messages import Correspondence, Letter

Syntax = Literal["kqml", "xml"]

VERSION = "1"
LARGEST_ENVELOPE = 2**20
"""In bytes."""

_ROOT = "CASAmessage"
_WORD = r'[^\s()":\\][^\s()"\\]*+'
_KQML_HEAD = re.compile(rf"\s*\(\s*({_WORD})?")
_KQML_PAIR = re.compile(rf'\s*:({_WORD})\s+(?:({_WORD})|"((?:[^"\\]|\\["\\])*+)")')
_KQML_END = re.compile(r"\s*\)\s*")


@dataclass(frozen=True, kw_only=True)
class Envelope:
    """The fields are the tags in XML's order, with `_` for `-`. An empty one is absent."""

    version: str = VERSION
    performative: str
    act: str = ""
    sender: str
    receiver: str
    from_: str = ""
    to: str = ""
    timeout: str = ""
    reply_with: str = ""
    in_reply_to: str = ""
    conversation_id: str = ""
    language: str = ""
    language_version: str = ""
    ontology: str = ""
    ontology_version: str = ""
    content: str = ""


_FIELDS = {field.name.strip("_").replace("_", "-"): field.name for field in fields(Envelope)}
_REQUIRED = ("version", "performative", "sender", "receiver")


def envelope_of(letter: Letter) -> Envelope:
    message = letter.message
    sender, receiver, performative, content = _key(message)
    return Envelope(
        performative=performative,
        sender=sender,
        receiver=receiver,
        timeout=str(message.timeout or ""),
        reply_with=as_text(letter.identifier),
        in_reply_to=as_text(letter.in_reply_to),
        content=content,
    )


def envelope_lines(team: Team, cycles: Iterable[Cycle], syntax: Syntax) -> Iterator[str]:
    """Those of a run, as they are sent."""
    correspondence = Correspondence(team)
    for cycle in cycles:
        letters = (each for each in correspondence.follow(cycle) if isinstance(each, Letter))
        yield from (write(envelope_of(letter), syntax) for letter in letters)


class Directory:
    """Finds the message of a team that an envelope holds."""

    def __init__(self, team: Team) -> None:
        self._messages = {_key(m): m for channel in team.channels for m in channel.messages}

    def find(self, envelope: Envelope) -> Message | None:
        return self._messages.get(_key(envelope))


def write(envelope: Envelope, syntax: Syntax) -> str:
    values = zip(_FIELDS, asdict(envelope).values(), strict=True)
    pairs = {tag: as_text(value) for tag, value in values if value}
    if syntax == "xml":
        elements = (f"<{tag}>{escape(text, quote=False)}</{tag}>" for tag, text in pairs.items())
        return f"<{_ROOT}>{''.join(elements)}</{_ROOT}>"
    head = [pairs.pop("performative")] if re.fullmatch(_WORD, pairs["performative"]) else []
    return (
        "(" + " ".join([*head, *(f":{tag} {_quoted(text)}" for tag, text in pairs.items())]) + ")"
    )


def read(data: bytes) -> Envelope:
    """Either form, in UTF-8."""
    if len(data) > LARGEST_ENVELOPE:
        raise _malformed(f"it is larger than the limit of {LARGEST_ENVELOPE:,} bytes")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise _malformed("it is not UTF-8 text") from None
    return _filled(_xml_pairs(text) if text.lstrip().startswith("<") else _kqml_pairs(text))


def _filled(pairs: Iterable[tuple[str, str]]) -> Envelope:
    values: dict[str, str] = {}
    for tag, text in pairs:
        if tag not in _FIELDS:
            raise _malformed(f"it has the unknown tag {tag[:40]!r}")
        if _FIELDS[tag] in values:
            raise _malformed(f"it has the tag {tag} twice")
        values[_FIELDS[tag]] = text
    for tag in _REQUIRED:
        if not values.get(tag):
            raise _malformed(f"it has no {tag}")
    if values["version"] != VERSION:
        raise _malformed(f"it has version {values['version'][:40]!r}, not {VERSION}")
    return Envelope(**values)


def _kqml_pairs(text: str) -> Iterator[tuple[str, str]]:
    """The performative comes first, bare or under its tag."""
    found = _KQML_HEAD.match(text)
    if not found:
        raise _malformed("it begins with neither `(` nor `<`")
    if found[1]:
        yield "performative", found[1]
    while pair := _KQML_PAIR.match(text, found.end()):
        found = pair
        yield pair[1].lower(), pair[2] or re.sub(r"\\(.)", r"\1", pair[3])
    if not _KQML_END.fullmatch(text, found.end()):
        raise _malformed(f"a `:tag value` or the final `)` should follow character {found.end()}")


def _xml_pairs(text: str) -> list[tuple[str, str]]:
    elements: list[tuple[str, list[str]]] = []
    open_tags: list[str] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        if attributes or len(open_tags) > 1 or (not open_tags and tag != _ROOT):
            raise _malformed(f"it is not a {_ROOT} of plain elements, at {tag[:40]!r}")
        if open_tags:
            elements.append((tag, []))
        open_tags.append(tag)

    def characters(piece: str) -> None:
        if len(open_tags) == 2:
            elements[-1][1].append(piece)
        elif piece.strip():
            raise _malformed("it has text between its elements")

    def doctype(*_: object) -> None:
        raise _malformed("it has a DOCTYPE, which could define entities")

    parser = expat.ParserCreate("utf-8")
    parser.StartElementHandler, parser.CharacterDataHandler = start, characters
    parser.EndElementHandler = lambda _: open_tags.pop()
    parser.StartDoctypeDeclHandler = doctype
    try:
        parser.Parse(text.strip(), True)
    except expat.ExpatError as error:
        raise _malformed(str(error)) from None
    return [(tag, "".join(pieces)) for tag, pieces in elements]


def _key(message: Message | Envelope) -> tuple[str, ...]:
    parts = message.sender, message.receiver, message.performative, message.content
    return tuple(map(as_text, parts))


def as_text(text: str) -> str:
    """Nothing that XML forbids or a terminal would obey."""
    return re.sub("[\ufffe\uffff]", "\ufffd", printable(text))


def _quoted(text: str) -> str:
    return (
        text if re.fullmatch(r"[\w$.-]+", text) else '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'
    )


def _malformed(reason: str) -> LisaError:
    return refusal(f"this is no envelope: {reason}")
