"""Incidents on their way from the network's thread to the agent's."""

from threading import Lock

from lisac.diagnostics import printable
from lisac.runtime.cycles import Incident, IncidentKind

MOST_REPORTS = 20
_LONGEST_REPORT = 400


class Reports:
    """Keeps the first few of each kind and counts the rest, so that a flood costs no memory."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._kept: list[Incident] = []
        self._counts: dict[IncidentKind, int] = {}

    def add(self, kind: IncidentKind, subject: str, message: str) -> None:
        with self._lock:
            self._counts[kind] = self._counts.get(kind, 0) + 1
            if self._counts[kind] <= MOST_REPORTS:
                self._kept.append(Incident(kind, subject, printable(message[:_LONGEST_REPORT])))

    def take(self) -> list[Incident]:
        with self._lock:
            kept, counts, self._kept, self._counts = self._kept, self._counts, [], {}
        return kept + [
            Incident(kind, "", f"and {count - MOST_REPORTS:,} more of this kind")
            for kind, count in counts.items()
            if count > MOST_REPORTS
        ]
