"""Tokens. What a piece of text is depends on what the grammar can take at that point."""

import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from lisac.diagnostics import Source, Span, refusal
from lisac.front import limits, syntax
from lisac.front.dialect import ONE_AGENT
from lisac.front.machine import Frame, Machine, Token
from lisac.front.sections import FOR_EACH, PLAN_START, Heading, heading_at
from lisac.front.spelling import plain
from lisac.front.syntax_errors import unexpected
from lisac.front.tables import END, literal
from lisac.ir.sentences import tidy

LETTER = r"[^\x00-/:-@\[-^`{-\x7f≤≥≠∧∨⇒…]"
_SPACE = re.compile(r"\s*")
_TOKEN = re.compile(
    rf"(?P<number>[0-9]++(?:\.[0-9]+)?+(?:[eE][+-]?[0-9]+)?+(?!{LETTER}))"
    rf"|(?P<word>{LETTER}+)"
    r'|(?P<quoted>"[^"\n]*")'
    r"|[+-]\s*\^|-\s*@|=\s*\?|\.\.|:=|=>|[<>!=]=|=\u0338|&&|\|\||."
)
_SYNONYMS = {
    "!": "~", "&": "and", "&&": "and", "∧": "and", "|": "or", "||": "or", "∨": "or", "⇒": "=>",
    "≤": "<=", "≥": ">=", "≠": "!=", "=\u0338": "!=", "==": "=",
}  # fmt: skip
_FUNCTIONS = frozenset({"any", "all", "count", "sum", "abs", "min", "max", "mod"})
_OPENER = re.compile(r"(?:if|whenever) +[\^~#@(+-]", re.I)
_THOUSANDS = re.compile(r"(?<=[0-9],)0[0-9]{2}")
_CALL = re.compile(r"\s*\(")
_NESTING = re.compile(r"[()\[\],]")
_FORMULAS = ("properties", "forecasts", "measure", "until")
_CONTINUATIONS = frozenset(
    map(literal, ["{", "and", "or", "=>", "*", "/", "by", "within", "then"])
) | {"_CASE_WHEN", "_CASE_OTHERWISE"}

_INDEX = r"<[^<>\[\]\n]*+(?:>|(?<=[#^@])\[)"
_INDEX_START = re.compile(_INDEX)
_IN_BRACKETS = re.compile(rf"(?:[^\[\]<]++|(?!{_INDEX})<)*+")
_BARE_START = re.compile(rf"{LETTER}|'|{_INDEX}")
_BARE = r'[^\n\[\]{}^#@~,.:;=<>"≤≥≠]|(?<=\w)[.:](?=[0-9])'
_BARE_TEXT = {
    "DECLARED": re.compile(rf"(?:(?!\bwhen\s*(?:[\^#@~]|doing\s*\[))(?:{_BARE}))*+", re.I),
    "LISTED": re.compile(rf"(?:{_BARE}|\n|\.(?=\s*[\[\],]))*+"),
    "RESOURCE": re.compile(rf"(?:(?!\b(?:priority|uses|if|whenever)\b)(?:{_BARE}))*+", re.I),
}
# In a percept's list only an item that has no brackets and no comparison is a bare sentence.
_ITEM = re.compile(
    rf"(?!(?:true|false)\s*[,\]]|(?:not\s+)?(?:{'|'.join(_FUNCTIONS)})\s*\()"
    rf"(?:{_BARE}|[\n.]|<[^<>\[\]]*>)++[,\]]",
    re.I,
)
_NO_STOP = r"(?:[^.{}]|\.[.0-9])*+"
_PHRASES = {
    "_FOR_EACH": re.compile(FOR_EACH, re.I),
    # "When ready." is a sentence. A condition can be words alone too, so without the full stop it
    # takes a capital to begin a sentence, and that no `otherwise` follows.
    "_CASE_WHEN": re.compile(
        rf"(?-i:when)\b(?={_NO_STOP}\{{)"
        rf"|(?=(?:when\b{_NO_STOP}\{{[^{{}}]*+\}}\s*+)++otherwise\s*\{{)when"
        r"|when\b(?=\s*\(|(?:[\s!&|]|(?:true|false|not|and|or)\b)*?"
        r"(?:(?:true|false)\s*+|(?:(?:any|all)\s*+)?\((?:[^\n.{]|\.\.)*+)\{"
        r"|(?:[^\n.{<]|<\w+>|\.[.0-9])*?(?:[\[=>≤≥≠]|<(?!\w+>))"
        r"|\s*[\^#@~])",
        re.I,
    ),
    "_CASE_OTHERWISE": re.compile(r"otherwise(?=\s*\{)", re.I),
    "LABEL": re.compile(r"[^\s\[\]{}:,\"][^\n\[\]{}:,\"]*+(?=:)(?<!\.\.)"),
}


Observer = Callable[[Machine, Token], None]
"""Sees each token before the machine takes or refuses it."""


class Scanner:
    dialect = ONE_AGENT

    def __init__(self, source: Source, observer: Observer | None = None) -> None:
        self.source = source
        self._observer = observer
        self.text = plain(source.text)
        self.position = 0
        self._section = ""
        self._indices = 0

    def skip_space(self) -> int:
        self.position = _end(_SPACE, self.text, self.position)
        return self.position

    def heading_at(self, position: int) -> Heading | None:
        return heading_at(self.text, position, self.dialect.headings)

    def entry(self, section: str) -> Any:
        """Read one entry of this section, from `position` on."""
        self._section, self._indices = section, 0
        return self._run(section, self._entry_token).value

    def _run(self, start: str, next_token: Callable[[Machine], Token]) -> Frame:
        machine = Machine(self.source, start, self.dialect)
        while True:
            token = next_token(machine)
            if self._observer:
                self._observer(machine, token)
            if not machine.accepts(token.kind):
                raise unexpected(self.source, self.text, start, machine, token)
            machine.feed(token)
            if token.kind == END:
                return machine.stack[-1]
            self.position = max(self.position, token.end)

    def _entry_token(self, machine: Machine) -> Token:
        last, start = machine.last, self.skip_space()
        if not last.kind:
            return self._token(machine)
        stopped = last.kind == literal(".")
        broken = self.text.find("\n", last.end, start) >= 0
        at_end = start == len(self.text) or (broken and self.heading_at(start) is not None)
        if not at_end and (not (broken or stopped) or self._continues(machine)):
            return self._token(machine)
        plan_goes_on = self._section == "plans" and not (
            at_end or stopped or PLAN_START.match(self.text, start)
        )
        if not plan_goes_on and machine.accepts(END):
            return Token(END, start, start)
        if last.kind != "_BREAK" and machine.accepts("_BREAK"):
            return Token("_BREAK", last.end, last.end)
        if at_end or (_OPENER.match(self.text, start) and not machine.accepts(literal("if"))):
            return Token(END, start, start)
        return self._token(machine)

    def _index_token(self, machine: Machine) -> Token:
        start = self.skip_space()
        if self.text.startswith(">", start) and machine.accepts(END):
            self.position += 1
            return Token(END, start, start)
        return self._token(machine)

    def _continues(self, machine: Machine) -> bool:
        """Whether the next token carries on what could have ended here."""
        kind = (self._phrase(machine) or self._simple(machine)).kind
        return kind in _CONTINUATIONS and machine.accepts(kind)

    def _token(self, machine: Machine) -> Token:
        return self._phrase(machine) or self._sentence_token(machine) or self._simple(machine)

    def _phrase(self, machine: Machine) -> Token | None:
        candidates = machine.candidates
        for kind, pattern in _PHRASES.items():
            found = kind in candidates and pattern.match(self.text, self.position)
            if found and machine.accepts(kind):
                text = syntax.Text(Span(self.source, *found.span()), tidy(found[0]))
                return Token(kind, *found.span(), text)
        return None

    def _sentence_token(self, machine: Machine) -> Token | None:
        text, start = self.text, self.position
        if text.startswith("[", start) and machine.accepts("SENTENCE"):
            self.position += 1
            token = self._sentence("SENTENCE", _IN_BRACKETS)
            if not text.startswith("]", self.position):
                span = Span(self.source, start, start + 1)
                raise refusal("this `[` is never closed", "end the sentence with `]`", span)
            return token._replace(start=start, end=self.position + 1)
        if _PHRASES["_CASE_OTHERWISE"].match(text, start):
            return None  # As a sentence, it would hide that the cases before it were not read so.
        candidates = machine.candidates
        for kind, pattern in _BARE_TEXT.items():
            if kind in candidates and _BARE_START.match(text, start) and machine.accepts(kind):
                if machine.accepts(literal("true")) and not _is_bare_item(text, start):
                    return None
                return self._sentence(kind, pattern)
        return None

    def _sentence(self, kind: str, pattern: re.Pattern[str]) -> Token:
        start, depth = self.position, 0
        parts: list[str | syntax.Numeric] = []
        while True:
            begin, self.position = self.position, _end(pattern, self.text, self.position)
            parts.append(self.text[begin : self.position])
            if not _INDEX_START.match(self.text, self.position):
                break
            index = self._index()
            parts.append(index.value)
            depth = max(depth, index.depth)
        written = self.text[start : self.position].rstrip()
        span = Span(self.source, start, start + len(written))
        if not written.strip(" \n."):
            if kind == "RESOURCE":
                raise refusal("a resource is missing here", "a comma goes between resources", span)
            raise refusal("this sentence is empty", "write a few words, as in ^[Door open]", span)
        if len(written) > limits.SENTENCE_LENGTH:
            title = (
                f"this sentence is longer than the limit of {limits.SENTENCE_LENGTH:,} characters"
            )
            raise refusal(title, "shorten it, or close its bracket", span)
        if "" in parts[1:-1]:
            raise refusal("two indices touch here", "put a space between them", span)
        return Token(kind, start, span.end, syntax.Sentence(span, tuple(parts)), depth)

    def _index(self) -> Frame:
        self._indices += 1
        if self._indices > limits.INDEX_NESTING:
            title = f"indices are nested more deeply than the limit of {limits.INDEX_NESTING}"
            span = Span(self.source, self.position, self.position + 1)
            raise refusal(title, "keep the inner index in a counter", span)
        self.position += 1
        index = self._run("index", self._index_token)
        self._indices -= 1
        return index

    def _simple(self, machine: Machine) -> Token:
        found = _TOKEN.match(self.text, self.position)
        if not found:
            return Token("nothing", self.position, self.position)
        text, (start, end) = found[0], found.span()
        match found.lastgroup:
            case "number":
                span = Span(self.source, start, end)
                if _THOUSANDS.match(self.text, start):
                    hint = "write 1000 without a comma, or put a space between two numbers"
                    raise refusal("a comma cannot group the digits of a number", hint, span)
                return Token("NUMBER", start, end, syntax.Number(span, _number(text, span)))
            case "quoted":
                quoted = syntax.Text(Span(self.source, start, end), tidy(text[1:-1]))
                return Token("QUOTED", start, end, quoted)
            case "word":
                return self._word(machine, text, start, end)
        text = "".join(text.split())
        if self._section == "measure" and text in ("+^", "-^", "-@"):  # There a belief is a number.
            text, end = text[0], start + 1
        text = "." if text == ";" and self._section in _FORMULAS else _SYNONYMS.get(text, text)
        return Token(literal(text), start, end, text)

    def _word(self, machine: Machine, word: str, start: int, end: int) -> Token:
        lower = word.lower()
        is_call = lower == "mod" and _CALL.match(self.text, end) and machine.accepts("MOD_CALL")
        if is_call and (not machine.accepts(literal("mod")) or _has_arguments(self.text, end)):
            return Token("MOD_CALL", start, end, lower)
        for keyword in (word, lower) if self._section in _FORMULAS else (lower,):
            if machine.accepts(literal(keyword)):
                uncalled = keyword in _FUNCTIONS and not _CALL.match(self.text, end)
                if not (uncalled and machine.accepts("NAME")):
                    return Token(literal(keyword), start, end, keyword)
        return Token("NAME", start, end, syntax.Name(Span(self.source, start, end), tidy(word)))


def _end(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    return found.end() if found else position


def _is_bare_item(text: str, position: int) -> bool:
    """A comma within round brackets, as in `1 + min(2, #[Level]) > 2`, does not end an item."""
    found = _ITEM.match(text, position)
    return found is not None and found[0].count("(") <= found[0].count(")")


def _has_arguments(text: str, position: int) -> bool:
    """Whether the brackets that open next hold a comma of their own."""
    depth = 0
    for found in _NESTING.finditer(text, position):
        depth += (found[0] in "([") - (found[0] in ")]")
        if depth == 0 or (depth == 1 and found[0] == ","):
            break
    return depth == 1


def _number(text: str, span: Span) -> Fraction:
    digits, _, exponent = text.lower().partition("e")
    if len(text) > limits.NUMBER_DIGITS or (
        len(digits) + abs(int(exponent or 0)) > limits.NUMBER_DIGITS
    ):
        title = f"this number has more digits than the limit of {limits.NUMBER_DIGITS}"
        raise refusal(title, "round it", span)
    return Fraction(text)
