"""The headings of a program, and what the entries under each look like."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from lisac.ir.sentences import closest

FOR_EACH = r"for\s+each\b(?=\s+\S+\s+in\b[^\n{]*?\.\.)"
_PLAN = rf"(?:if|whenever|to|priority|uses)\b|@|{FOR_EACH}"
PLAN_START = re.compile(_PLAN, re.I)
STEP = r"[\[+-]|wait\b|#\s*\[[^\n]*:="
_DECLARATION = r"(?!when\b|otherwise\b|and\b|or\b)\w[^\n\[\]{}]*(?:\{|$)"


class Form(NamedTuple):
    """How an entry is written."""

    noun: str
    example: str
    start: str
    """A pattern for its first line, where reading can go on after an error."""


FORMS = {
    "constants": Form("a constant", "tries = 3.", r"\w+ *="),
    "counters": Form("a counter", "Battery. {0..40, 40}  or  Mode. {Idle, Busy}", _DECLARATION),
    "beliefs": Form("an initial belief", "Start mission.", _DECLARATION),
    "initial_actions": Form("a step", "[Dock.]  or  +^[Done]  or  #[Tries] := 0", STEP),
    "percepts": Form("a percept", "Fog. {[conditions], [0.25, 3, 0]}", _DECLARATION),
    "actions": Form("an action", "Dock. {Docked [0.9, 4, 1], Missed [0.1, 2, 0]}", _DECLARATION),
    "forecasts": Form("a forecast", "At risk. {P<0.6 [ F<=50 ^[Done] ]}", _DECLARATION),
    "rules": Form("a rule", "If #[Battery] <= 5 then ^[Battery low].", rf"if\b|{FOR_EACH}"),
    "plans": Form("a plan", "If ^[Event] while ^[Context] then [Action.].", f"{_PLAN}|{STEP}"),
    "properties": Form(
        "a property", '"docks": P=? [ F<=100 ^[Docked] ]', rf'"|[PR](?:min|max)?\b|{FOR_EACH}'
    ),
    "measure": Form("a measure", 'R{"messages"} / #[Kills]', "(?!)"),
    "until": Form("a condition", "^[Done] or #[Battery] = 0", "(?!)"),
    "index": Form("an index", "^[Door <d + 1> open]", ""),
}

HEADINGS = {
    "CONSTANTS": "constants",
    "COUNTERS": "counters",
    "INITIAL BELIEFS AND GOALS": "beliefs",
    "INITIAL BELIEFS": "beliefs",
    "INITIAL ACTIONS": "initial_actions",
    "PERCEPTION PROCESS": "percepts",
    "ACTIONS": "actions",
    "FORECASTS": "forecasts",
    "REASONING": "rules",
    "EXECUTABLE PLANS": "plans",
    "PROPERTIES": "properties",
    "WORLD": "world",
    "AGENT": "agent",
}
TEAM_HEADINGS = {
    "CHANNELS": "channels",
    "ATTITUDES": "attitudes",
    "PROTOCOLS": "protocols",
    "PERFORMATIVES": "performatives",
    "TABLES": "tables",
    "QUERIES": "queries",
    "ATTENTION": "attention",
    "OBSERVATION": "observation",
    "INFORMATION": "information",
}
"""One of these in capitals, or `AGENT` with more on its line, makes a program a team."""
_GUESSES = {
    "BELIEFS": "INITIAL BELIEFS",
    "GOALS": "INITIAL BELIEFS AND GOALS",
    "INITIAL GOALS": "INITIAL BELIEFS AND GOALS",
    "PERCEPTS": "PERCEPTION PROCESS",
    "PERCEPTION": "PERCEPTION PROCESS",
    "RULES": "REASONING",
    "PLANS": "EXECUTABLE PLANS",
}
_CAPITALS_AND_STOP = re.compile(r"([A-Z ]++)\.(?= *+$(?!\s*+\{))", re.M)
_LONE_WORDS = re.compile(r"([A-Za-z][A-Za-z ]{0,80}+):? *+$(?!\s*\{)", re.M)


class Heading(NamedTuple):
    name: str
    end: int
    misspelt: bool


def heading_at(text: str, position: int, headings: Mapping[str, str] = HEADINGS) -> Heading | None:
    """The heading on this line, or the one that a line of capitals was meant to be."""
    stopped = _CAPITALS_AND_STOP.match(text, position)
    if stopped and stopped[1] in HEADINGS:
        return Heading(stopped[1], stopped.end(), misspelt=False)
    found = _LONE_WORDS.match(text, position)
    if not found:
        return None
    written, end = " ".join(found[1].split()), position + len(found[0].rstrip())
    if written.upper() in headings:
        return Heading(written.upper(), end, misspelt=False)
    if " " in written and f"{written.upper()}S" in headings:
        return Heading(f"{written.upper()}S", end, misspelt=True)
    if written.isupper():
        alike = [h for h in headings if h[:5] == written[:5] and abs(len(h) - len(written)) <= 2]
        if meant := _GUESSES.get(written) or (alike and closest(written, alike)):
            return Heading(meant, end, misspelt=True)
    return None
