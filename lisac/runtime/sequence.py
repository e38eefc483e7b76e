"""A team's run as a sequence diagram: in text, or for Mermaid."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import Literal

from lisac.diagnostics import display_width, printable
from lisac.ir.teams import Team
from lisac.runtime.cycles import Cycle
from lisac.runtime.messages import Expiry, Letter, conversation

Style = Literal["text", "mermaid"]

_MARGIN = 11
_FATES = {"lost": "lost", "overflowed": "dropped: the channel is full", "under way": "under way"}


def diagram(team: Team, cycles: Iterable[Cycle], style: Style) -> Iterator[str]:
    members, news = team.members, conversation(team, cycles)
    lines = _text(members, news) if style == "text" else _mermaid(members, news)
    return (printable(line.rstrip()) for line in lines)


def _text(members: Sequence[str], news: Sequence[Letter | Expiry]) -> Iterator[str]:
    labels = [each.message.performative for each in news if isinstance(each, Letter)]
    lane = max(map(display_width, [*members, *labels]), default=0) + 7
    lifelines = "|".ljust(lane) * (len(members) - 1) + "|"
    yield "cycles".ljust(_MARGIN) + "".join(_padded(member, lane, " ") for member in members)
    for each in news:
        if isinstance(each, Expiry):
            rows, notes = [str(each.cycle).ljust(_MARGIN) + lifelines], [_timed_out(each)]
        else:
            ends = members.index(each.message.sender), members.index(each.message.receiver)
            left, right = min(ends) * lane, max(ends) * lane
            arrow = _arrow(each, right - left - 1, ends[0] < ends[1])
            row = lifelines[: left + 1] + arrow + lifelines[right:]
            rows, notes = [_cycles(each).ljust(_MARGIN - 1) + " " + row], _notes(each)
        for row, note in zip_longest(rows, notes, fillvalue=" " * _MARGIN + lifelines):
            yield f"{row}  {note}"


def _arrow(letter: Letter, width: int, rightwards: bool) -> str:
    tip = {"delivered": ">" if rightwards else "<", "under way": "-"}.get(letter.fate, "x")
    shaft = _padded(f"- {letter.message.performative} ", width - 1, "-")
    return shaft + tip if rightwards else tip + shaft


def _padded(text: str, width: int, filler: str) -> str:
    return text + filler * (width - display_width(text))


def _mermaid(members: Sequence[str], news: Sequence[Letter | Expiry]) -> Iterator[str]:
    lanes = {member: f"m{number}" for number, member in enumerate(members, 1)}
    yield "sequenceDiagram"
    yield from (f"  participant {lane} as {_inert(member)}" for member, lane in lanes.items())
    for each in news:
        if isinstance(each, Expiry):
            text = _inert(f"{each.cycle} {_timed_out(each)}")
            yield f"  Note over {lanes[each.commitment.holder]}: {text}"
            continue
        sender, receiver = lanes[each.message.sender], lanes[each.message.receiver]
        arrow = {"delivered": "->>", "under way": "-->>"}.get(each.fate, "-x")
        content, *operations = _notes(each)
        label = _inert(f"{_cycles(each)} {each.message.performative} {content}")
        yield f"  {sender}{arrow}{receiver}: {label}"
        if operations:
            yield f"  Note over {sender}: {'<br/>'.join(map(_inert, operations))}"


def _inert(text: str) -> str:
    """Mermaid reads `#35;` as the character with that number, and never as syntax."""
    return re.sub(r"[^\w ,.()\[\]=+-]", lambda found: f"#{ord(found[0])};", text)


def _cycles(letter: Letter) -> str:
    return str(letter.sent) + (
        f"-{letter.ended}" if letter.ended not in (None, letter.sent) else ""
    )


def _notes(letter: Letter) -> list[str]:
    fate = f" ({_FATES[letter.fate]})" if letter.fate in _FATES else ""
    operations = (f"{'+' if adds else '-'} {owed}" for adds, owed in letter.operations)
    return [letter.message.content + fate, *operations]


def _timed_out(expiry: Expiry) -> str:
    return f"{expiry.commitment.holder} gives up on {expiry.commitment}"
