"""What can be typed at the cursor: the sentences of the right kind, or what the grammar takes."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, get_args

from lisac.diagnostics import Source
from lisac.editor import teams
from lisac.editor.document import Document
from lisac.editor.highlighting import Role, bracketed, keywords
from lisac.front.machine import Machine, Token
from lisac.front.parser import parse
from lisac.front.program import Program
from lisac.front.spelling import comments, plain
from lisac.front.symbols import shape
from lisac.front.tables import END, literal
from lisac.front.teams.parser import parse_team
from lisac.front.teams.phrases import ACTS
from lisac.front.teams.protocols import PROTOCOLS
from lisac.ir.nodes import BeliefKind
from lisac.ir.sentences import key

_OPEN_SENTENCE = re.compile(r"\[ *+([^\[\]]*)\Z")
_REST_OF_SENTENCE = re.compile(r"[^\[\]\n]*?(?=\.? *\])")
_LIST_ITEM = re.compile(r"[\[,] *+~? *+([\w' -]*)\Z")
_WRITE = re.compile(r"[+-] *\^ *\Z")
_WORD = re.compile(r"(?<!\w)\w*+\Z")
_ARTICLE = re.compile(r"\ban? +[\w -]*\Z", re.I)
_FOR_TEAMMATE = re.compile(
    r"(?:\bdo|\bcompetent +(?:at|about)|\b(?:gives|owes)\b[^\[\]]*) *[\^#]?\Z", re.I
)
_ACT = re.compile(rf"(?:{'|'.join(ACTS)}) [^\[\]]*", re.I)
_SUBSCRIPTION = re.compile(r"\bsubscribes +to\b", re.I)
_CONTEXT = 1_000
_PROBE = "\x7f"
"""No rule takes it, so the parser stops there and shows what it would have taken."""


class Choice(NamedTuple):
    text: str
    role: Role
    detail: str


class Completion(NamedTuple):
    start: int
    end: int
    choices: list[Choice]
    closer: str = ""


def complete(document: Document, offset: int, programs: Sequence[Program]) -> Completion:
    """`programs` give the names, oldest first: a half-typed entry hides those that it declares."""
    source = document.source
    text = plain(source.text)
    line = max(text.rfind("\n", 0, offset) + 1, offset - _CONTEXT)
    in_comment = any(comment.start < offset <= comment.end for comment in comments(source))
    if in_comment or text.count('"', line, offset) % 2:
        return Completion(offset, offset, [])
    opened = _OPEN_SENTENCE.search(text, line, offset)
    in_act = bool(opened and _OPEN_SENTENCE.search(text, line, opened.start()))
    in_message = in_act or bool(opened and _is_for_teammate(document, text, line, opened.start()))
    known = (
        choice
        for program in programs
        for choice in _as_written(_names(program, offset), document, offset, in_message)
    )
    names = list({(choice.text, choice.role): choice for choice in known}.values())

    is_step = opened and not in_message and bracketed(text, opened.start()) == "action"
    if opened and not (is_step and _is_in_act(document, opened[1], names)):
        role = bracketed(text, opened.start())
        if role != "action" or "SENTENCE" in _expected(document, opened.start()):
            choices = [choice for choice in names if choice.role == role]
            if role == "action" and in_message:
                choices += [Choice(query, role, "query") for query in teams.queries(document.tree)]
            write = _WRITE.search(text, line, opened.start())
            if write and literal("~") not in _expected(document, write.start()):  # Not a trigger.
                choices = [choice for choice in choices if choice.detail == "note"]
            rest = _REST_OF_SENTENCE.match(text, offset)
            end, closer = (rest.end(), "") if rest else (offset, "]")
            return Completion(opened.start(1), end, choices, closer)
    if item := _LIST_ITEM.search(text, line, offset):
        start = item.start(1)
        if {"LISTED", literal("true")} <= _expected(document, start):
            return Completion(start, offset, [each for each in names if each.role == "belief"])
    return _words(document, text, line, offset, names)


def _is_in_act(document: Document, typed: str, names: list[Choice]) -> bool:
    """It begins with the verb of an act, and no action of the program begins so."""
    actions = (key(choice.text) for choice in names if choice.role == "action")
    has_verb = document.tree.is_team and bool(_ACT.fullmatch(typed))
    return has_verb and not any(action.startswith(key(typed)) for action in actions)


def _is_for_teammate(document: Document, text: str, line: int, bracket: int) -> bool:
    """`To [Dive] do [` has the same word before a step of the member's own."""
    found = document.tree.is_team and _FOR_TEAMMATE.search(text, line, bracket)
    return bool(found) and literal("wait") not in _expected(document, bracket)


def _team_choices(document: Document, expected: set[str], names: list[Choice]) -> Iterator[Choice]:
    if "PARTY" in expected:
        yield from (choice for choice in names if choice.detail == "member")
    for name in teams.performatives(document.tree) if "PERFORMATIVE" in expected else ():
        yield Choice(f"{'an' if name[0] in 'aeiou' else 'a'} {name}", "name", "performative")


def _words(
    document: Document, text: str, line: int, offset: int, names: list[Choice]
) -> Completion:
    start = word.start() if (word := _WORD.search(text, line, offset)) else offset
    article = _ARTICLE.search(text, line, offset)
    if article and "PERFORMATIVE" in (expected := _expected(document, article.start())):
        start = article.start()
    else:
        expected = _expected(document, start)
    choices = [
        Choice(k, "keyword", "")
        for k in sorted(keywords(document.dialect))
        if literal(k) in expected
    ]
    if "NAME" in expected and _SUBSCRIPTION.search(text, line, start):
        choices += [Choice(name, "name", "protocol") for name in PROTOCOLS]
    elif "NAME" in expected:
        choices += [each for each in names if each.role == "name" and each.detail != "member"]
    choices += _team_choices(document, expected, names)
    if not text[line:start].strip():
        choices += [Choice(heading, "heading", "section") for heading in document.dialect.headings]
    return Completion(start, offset, choices)


def _expected(document: Document, offset: int) -> set[str]:
    """The kinds of token that can stand at this offset, going by the text before it."""
    expected: set[str] = set()

    def note(machine: Machine) -> None:
        expected.update(filter(machine.accepts, machine.candidates))

    def observe(machine: Machine, token: Token) -> None:
        if machine.source is probed and token.start == offset and token.kind != END:
            note(machine)

    source = document.source
    before, after = source.text[:offset], source.text[offset:]
    # A step is an act if its line opens a second bracket, which may not be typed yet.
    probed = Source(source.name, before + _PROBE + "[" * document.tree.is_team + after)
    (parse_team if document.tree.is_team else parse)(probed, observer=observe)
    above = [section.kind for section in document.sections if section.span.end < offset]
    if above and above[-1] in document.dialect.forms and not before.rpartition("\n")[2].strip():
        note(Machine(source, above[-1], document.dialect))
    return expected


def _as_written(
    names: Iterator[Choice], document: Document, offset: int, in_message: bool
) -> Iterator[Choice]:
    """In a team, a member drops its own name, and names what others have only in a message."""
    above = [section for section in document.sections if section.span.start <= offset]
    member = above[-1].member if above else None
    parts = member.name.parts if member and member.name else ()
    own = shape("".join(part for part in parts if isinstance(part, str))).strip()
    for choice in names:
        owner, colon, rest = choice.text.partition(": ")
        if not (colon and (own or document.is_member)):
            yield choice
        elif in_message or document.is_member or shape(owner).strip() == own:
            yield choice._replace(text=rest)


def _names(program: Program, offset: int) -> Iterator[Choice]:
    for belief in program.beliefs:
        being_typed = belief.span.start <= offset <= belief.span.end and belief.kind == "note"
        if not being_typed and belief.kind in get_args(BeliefKind) and _is_written(belief.sentence):
            yield Choice(belief.sentence, "belief", belief.kind)
    for counter in (each for each in program.counters if _is_written(each.sentence)):
        yield Choice(counter.sentence, "counter", "mode" if counter.modes else "counter")
        yield from (Choice(mode, "name", f"value of {counter.name}") for mode in counter.modes)
    yield from (Choice(action.sentence, "action", "action") for action in program.actions)
    yield from (Choice(name[1:-1], "action", "procedure") for name in program.procedures)
    yield from (Choice(plan.sentence, "plan", plan.name) for plan in program.plans if plan.sentence)
    yield from (Choice(name, "name", "constant") for name, _ in program.values)
    yield from (
        Choice(name, "name", "member") for name in (program.team.members if program.team else ())
    )


def _is_written(sentence: str) -> bool:
    """What a team keeps for itself has brackets in its name."""
    return "[" not in sentence
