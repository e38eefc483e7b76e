"""A team's bookkeeping of attitudes and views, as a condition would say it."""

import re
from typing import NamedTuple

_KEPT = re.compile(
    r"#\[(?P<member>[^:\[]+): (?:"
    r"doubt about (?P<note>\[.*\])|knowledge of (?P<counter>\[.*\])|"
    r"view of (?P<teammates>[^\[]+) on (?P<topic>[\^#]\[.*\]))\]"
)
_VERBS = {"no_idea": "has no idea of", "true": "believes", "false": "disbelieves"}


class Attitude(NamedTuple):
    """What a counter that the compiler made stands for. Its mode says which attitude it is."""

    member: str
    teammates: tuple[str, ...]
    """For a view, whose attitude the member takes it to be."""
    topic: str

    @staticmethod
    def of(counter: str) -> "Attitude | None":
        if not (found := _KEPT.fullmatch(counter)):
            return None
        if found["topic"]:
            teammates = tuple(found["teammates"].split(" on "))
            return Attitude(found["member"], teammates, found["topic"])
        topic = f"^{found['note']}" if found["note"] else f"#{found['counter']}"
        return Attitude(found["member"], (), topic)

    def predicate(self, mode: str) -> str:
        """`leans to ^[Fog]`, or `believes Diver leans to ^[Fog]`."""
        verb = _VERBS.get(mode, mode.replace("_", " "))
        return "".join(f"believes {name} " for name in self.teammates) + f"{verb} {self.topic}"
