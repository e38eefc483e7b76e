"""What to say when a token does not fit the grammar."""

import re
import unicodedata

from lisac.diagnostics import LisaError, Source, Span, refusal
from lisac.front.machine import Machine, Token
from lisac.front.sections import PLAN_START, STEP, TEAM_HEADINGS
from lisac.front.tables import END, literal
from lisac.ir.sentences import closest, tidy

_CLOSERS = {"when": "end", "repeat": "until"}
# Where the first of a group's tokens can come, all of them can, and the group is named instead.
_GROUPS = {
    "a step": "wait when repeat SENTENCE + - +^ -^ -@ #",
    "a condition": "true false ^ @ ~ not doing any all ( LISTED",
    "a number": "NUMBER NAME # ( - abs min max mod count sum",
    "a comparison": "!= = < <= > >=",
    "a belief or a change to one": "+^ -^ ^ ~ not + - #",
}
_STARTS = {"a step": "initial_actions", "a condition": "properties"}
"""Whatever a dialect adds to a group begins an entry of this section."""
_NOUNS = {
    "NAME": "a name",
    "QUOTED": "a name in quotes",
    "LABEL": "a reward's name",
    "SENTENCE": "a sentence in [brackets]",
    "DECLARED": "a sentence",
    "LISTED": "a sentence",
    "RESOURCE": "a resource",
    "PARTY": "an agent's name",
    "PERFORMATIVE": "a performative, such as `a reply`",
    "CELL": "a name or a value",
    "_CASE_WHEN": "`when`",
    "_CASE_OTHERWISE": "`otherwise`",
    END: "the end of the line",
}
_OPERATORS = "* / mod + - and or => P Pmin Pmax R Rmin Rmax ."


def unexpected(
    source: Source, text: str, section: str, machine: Machine, token: Token
) -> LisaError:
    last, form = machine.last, machine.dialect.forms[section]
    span = Span(source, token.start, token.end)
    next_line = "\n" in text[last.end : token.start] if last.kind else False
    next_entry = next_line and re.compile(form.start, re.I | re.M).match(text, token.start)
    if comma := _decimal_comma(text, token):
        hint = f"write {comma[1].replace(',', '.')}"
        return refusal("a decimal has a point, not a comma", hint, Span(source, *comma.span(1)))
    if re.fullmatch(r"\D\.\d|\d\.[,\]}]", text[token.start - 1 : token.start + 2]):
        return refusal("a decimal has digits before and after its point", "write 0.5 or 1.0", span)
    if token.kind == END or PLAN_START.match(text, token.start):
        for frame in reversed(machine.stack):
            closer = _CLOSERS.get(frame.value) if isinstance(frame.value, str) else None
            if closer and machine.accepts(literal(closer)):
                opener = Span(source, frame.start, frame.start + len(frame.value))
                hint = f"write `{closer}` after its last step"
                return refusal(f"this `{frame.value}` has no `{closer}`", hint, opener)
    if section == "plans" and not last.kind and re.match(STEP, text[token.start : token.end + 99]):
        hint = "a full stop ends a plan: remove the one before, or start a plan with `If`"
        return refusal("this step is in no plan", hint, span)
    wanted = _wanted(machine) if last.kind else form.noun
    line = text[text.rfind("\n", 0, token.start) + 1 : token.end].lower()
    hint = _hint(section, machine, span.text.lower(), [*re.findall(r"\w+", line[:200]), ""][0])
    if (token.kind == END or next_entry) and last.kind not in ("", "_BREAK"):
        return refusal(f"expected {wanted} after this", hint, Span(source, last.start, last.end))
    return refusal(f"expected {wanted}, but found {_found(span)}", hint, span)


def _decimal_comma(text: str, token: Token) -> re.Match[str] | None:
    """`0,5` at the token, or at the start of a triple that has a number too many."""
    start = max(token.start - 40, 0)
    if triple := re.compile(r"\[[^\[\]]*\Z").search(text, start, token.end):
        return re.compile(r"\[ *(0,\d+) *[,;]").match(text, triple.start())
    nearby = re.compile(r"(?<![\w.])(\d+,\d+)(?!\.?\d)").finditer(text, start, token.end + 40)
    return next((found for found in nearby if found.start() < token.start < found.end()), None)


def _kinds(names: str) -> list[str]:
    return [name if name.isupper() and len(name) > 1 else literal(name) for name in names.split()]


def _wanted(machine: Machine) -> str:
    kinds = {kind for kind in machine.candidates if not kind[0].islower() and machine.accepts(kind)}
    wanted = []
    for noun, names in _GROUPS.items():
        if _kinds(names)[0] in kinds:
            wanted.append(noun)
            kinds -= set(_kinds(names))
    for noun in _STARTS.keys() & wanted:
        kinds -= machine.openers(_STARTS[noun]).keys() - {"QUOTED"}
    if "a condition" in wanted:
        wanted.remove("a number")
    joiners = set() if literal("=>") in kinds else kinds & set(_kinds("and or"))
    kinds = kinds - set(_kinds(_OPERATORS)) | joiners
    wanted += sorted({_NOUNS.get(kind, kind) for kind in kinds if kind in _NOUNS or kind[0] == "`"})
    return " or ".join(filter(None, [", ".join(wanted[:-1]), *wanted[-1:]]))


def _found(span: Span) -> str:
    if not span.text:
        return "nothing more"
    if len(span.text) == 1 and not (span.text.isascii() and span.text.isprintable()):
        return f"the character U+{ord(span.text):04X} {unicodedata.name(span.text, '')}".rstrip()
    return literal(tidy(span.text)[:40])


def _hint(section: str, machine: Machine, found: str, first: str) -> str:
    """`first` is the first word of the line."""

    def accepts(text: str) -> bool:
        return machine.accepts(literal(text))

    if hint := _misplaced(section, machine, first) or _hint_for_words(machine, found, first):
        return hint
    keywords = [kind[1:-1] for kind in machine.candidates if kind[1:-1].isalpha()]
    if found.isalpha() and (meant := closest(found, filter(accepts, keywords))):
        return f"did you mean `{meant}`?"
    if found in ("end", "otherwise", "until") and section in ("plans", "initial_actions"):
        return f"no `{'repeat' if found == 'until' else 'when'}` is open here"
    if found == "otherwise" and section in ("actions", "percepts"):
        return "end the sentence with a full stop, and begin each case before this with `when`"
    around = (frame.value for frame in reversed(machine.stack) if isinstance(frame.value, str))
    if hint := next(filter(None, map(machine.dialect.hints.get, around)), ""):
        return hint
    if section == "plans" and (accepts("while") or (accepts("+^") and accepts("not"))):
        return "a trigger is one belief: put the rest after `while`, or write `Whenever ... then`"
    if first == "when" and section in ("actions", "percepts") and machine.last.kind == "NAME":
        return "a belief is written ^[Door open]; if this is no case, end it with a full stop"
    if accepts("!=") and machine.last.kind == "NAME":
        if machine.stack[-1].value.text in ("p", "pmin", "pmax", "r", "f", "g", "x"):
            return "PCTL's operators start with a capital: P, Pmax, R, X, F, G, U"
        return "a belief is written ^[Door open], and a counter #[Tries]"
    if accepts("with") and not accepts("+"):
        return "a mode's name is one word, as in {Idle, Safe_hold}"
    form = machine.dialect.forms["initial_actions" if accepts("wait") else section]
    return f"{form.noun} is written like this: {form.example}"


def _misplaced(section: str, machine: Machine, first: str) -> str:
    """Where the line belongs, if it begins as only the entries of a team's other sections do."""
    homes = [
        heading
        for heading, kind in TEAM_HEADINGS.items()
        if kind in machine.dialect.forms and literal(first) in machine.openers(kind)
    ]
    can_begin = any(literal(first) in machine.openers(kind) for kind in (section, "properties"))
    return f"put this under the heading {homes[0]}" if homes and not can_begin else ""


def _hint_for_words(machine: Machine, found: str, first: str) -> str:
    hints, last = machine.dialect.hints, machine.source.text[machine.last.start : machine.last.end]
    keys = (f"{last.lower()} {found}", found, f"{first} {last.lower()}")
    return next((hints[key] for key in keys if key in hints), "")
