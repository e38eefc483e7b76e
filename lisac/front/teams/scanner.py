"""The tokens that a team adds."""

import re

from lisac.diagnostics import Span, refusal
from lisac.front import syntax
from lisac.front.machine import Machine, Token
from lisac.front.scanner import LETTER, Scanner
from lisac.front.sections import Heading
from lisac.front.tables import literal
from lisac.front.teams.dialect import TEAM
from lisac.ir.sentences import tidy

_MEMBER = re.compile(
    rf"AGENT(?= +{LETTER}[^\n{{]*$)"
    rf"|(?i:agent(?= +{LETTER}+(?: +\d+| *<[^\n>]*>)?:? *$| .*\bfrom +\".*\" *$| .*\bfor +each\b))",
    re.M,
)
_ACT = re.compile(r"\[(?:[^\[\]<\n]|<(?:[^<>\[\]\n]|\[[^\[\]]*\])*+>)*+\[")
_BARE_TASK = re.compile(rf" *(?!{_ACT.pattern})\[(?![^\[\]\n]*\. *\])")
_NAME = re.compile(rf"(?!\d)({LETTER}+)(?: +\d+\b)?")
_INDEXED = re.compile(r" *(?=<)")
_NEXT_WORD = re.compile(rf"(?: *<[^<>\[\]\n]*>)?\s+({LETTER}+)")
_STOPS = "to of about that for whether is adds deletes and or then while within when until end"
_MORE_STOPS = "otherwise|wait|repeat|with +(?:least|most)|(?-i:U)"
_WORD = rf"{LETTER}+(?:-{LETTER}+)*"
_STOP = rf"(?:{'|'.join(_STOPS.split())}|{_MORE_STOPS})(?!{LETTER}|-{LETTER})"
_PHRASES = {
    "PERFORMATIVE": re.compile(rf"an? +(?!(?:\d+ +)?an? )({_WORD}(?: +(?!{_STOP}){_WORD})*)", re.I),
    "CELL": re.compile(r"([^\s,:{}\[\]<>=!≤≥≠](?:[^\n,:{}\[\]<>=!≤≥≠]|(?<=\d):(?=\d))*)"),
}
_CONTINUATIONS = frozenset(map(literal, ["holds", "unacknowledged", "while", "with", "where"]))


class TeamScanner(Scanner):
    dialect = TEAM

    def heading_at(self, position: int) -> Heading | None:
        found = _MEMBER.match(self.text, position)
        return Heading("AGENT", found.end(), False) if found else super().heading_at(position)

    def _continues(self, machine: Machine) -> bool:
        return super()._continues(machine) or self._simple(machine).kind in _CONTINUATIONS

    def _phrase(self, machine: Machine) -> Token | None:
        start = self.position
        if _ACT.match(self.text, start) and machine.accepts("_ACT"):
            return Token("_ACT", start, start + 1)
        for kind, pattern in _PHRASES.items():
            found = kind in machine.candidates and pattern.match(self.text, start)
            if found and machine.accepts(kind):
                span = Span(self.source, start, start + len(found[0].rstrip()))
                if kind == "PERFORMATIVE" and _BARE_TASK.match(self.text, span.end):
                    title = "what follows this could be its content, or a step"
                    hint = "put `to` or `of` before content, and a step on a line of its own"
                    raise refusal(title, hint, span)
                return Token(kind, start, span.end, syntax.Text(span, tidy(found[1])))
        return super()._phrase(machine)

    def _sentence_token(self, machine: Machine) -> Token | None:
        return super()._sentence_token(machine) or self._party(machine)

    def _party(self, machine: Machine) -> Token | None:
        start = self.position
        name = "PARTY" in machine.candidates and _NAME.match(self.text, start)
        if not name or self._simple(machine).kind != "NAME" or not machine.accepts("PARTY"):
            return None
        if machine.accepts("NAME"):  # Only the verb after it tells a member from a constant.
            verb = _NEXT_WORD.match(self.text, name.end())
            if not verb or literal(verb[1].lower()) not in machine.openers("properties", "PARTY"):
                return None
        parts: tuple[str | syntax.Numeric, ...] = (name[0],)
        end, depth = name.end(), 0
        if indexed := name[0] == name[1] and _INDEXED.match(self.text, end):
            self.position = indexed.end()
            index = self._index()
            parts, end, depth = (name[0] + " ", index.value, ""), self.position, index.depth
        sentence = syntax.Sentence(Span(self.source, start, end), parts)
        return Token("PARTY", start, end, sentence, depth)
