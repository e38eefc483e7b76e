"""The names of a team that the checker keeps no mentions of: members, files and what is said."""

from collections.abc import Iterator

from lisac.diagnostics import Source, Span
from lisac.editor.document import Document
from lisac.editor.highlighting import bracketed
from lisac.front import syntax
from lisac.front.machine import Token
from lisac.front.program import Program
from lisac.front.symbols import shape
from lisac.front.teams.parser import member_path
from lisac.front.teams.performatives import BELOW, Subsumption, performative_name
from lisac.front.teams.queries import Search, Table
from lisac.ir.sentences import key, spell

_SIGNS = {"belief": "^", "counter": "#", "action": "["}


def files(document: Document) -> dict[str, Span]:
    """The files of members, each with where this document names it."""
    named = (section.member.file for section in document.sections if section.member)
    return {str(member_path(file)): file.span for file in named if file}


def performatives(tree: syntax.Tree) -> list[str]:
    declared = (performative_name(it.name) for it in _items(tree) if isinstance(it, Subsumption))
    return list(dict.fromkeys([*" ".join(BELOW.values()).split(), *declared]))


def queries(tree: syntax.Tree) -> list[str]:
    sentences = (item.sentence for item in _items(tree) if isinstance(item, Search))
    return [spell(sentence.span.text) for sentence in sentences if not sentence.parts[1:]]


def definitions(document: Document, program: Program, token: Token) -> list[Span]:
    tree, value = document.tree, token.value
    if isinstance(value, syntax.Sentence):
        if token.kind == "PARTY":
            names = (section.member.name for section in tree.sections if section.member)
            return [name.span for name in names if name and _can_be(name, value)]
        sign = _SIGNS.get(bracketed(document.source.text, token.start), "@")
        return list(_topics(tree, program, value, sign)) if token.kind == "SENTENCE" else []
    if not isinstance(value, syntax.Text):
        return []
    found = [
        Span(Source(path, ""), 0, 0) for path, at in files(document).items() if at == value.span
    ]
    for item in _items(tree):
        if isinstance(item, Subsumption) and token.kind == "PERFORMATIVE":
            found += [item.name.span] * (performative_name(item.name) == performative_name(value))
        elif isinstance(item, Table) and token.kind == "CELL":
            found += [item.sentence.span] * (key(spell(item.sentence.span.text)) == key(value.text))
    return found


def _topics(
    tree: syntax.Tree, program: Program, topic: syntax.Sentence, sign: str
) -> Iterator[Span]:
    """Where the world or any member declares what a message is about."""
    for span, name, role in program.mentions:
        sentence = name.partition("[")[2][:-1]
        spellings = (sentence, sentence.partition(": ")[2])
        if role == "declares" and name[0] == sign and any(_fits(topic, it) for it in spellings):
            yield span
    for item in _items(tree) if sign == "[" else ():
        if isinstance(item, Search) and _can_be(item.sentence, topic):
            yield item.sentence.span


def _items(tree: syntax.Tree) -> Iterator[object]:
    entries = (entry for section in tree.sections for entry in section.entries)
    return (entry.item for entry in entries if isinstance(entry, syntax.Entry))


def _can_be(first: syntax.Sentence, second: syntax.Sentence) -> bool:
    return _fits(first, _words(second)) or _fits(second, _words(first))


def _fits(sentence: syntax.Sentence, text: str) -> bool:
    """An index fits any number."""
    if sentence.parts[1:]:
        return shape(_words(sentence)) == shape(text)
    return key(_words(sentence)) == key(text)


def _words(sentence: syntax.Sentence) -> str:
    return spell("".join(part if isinstance(part, str) else "0" for part in sentence.parts))
