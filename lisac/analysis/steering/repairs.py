"""Solves, beside the control loop, the states that the model says cannot happen."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from lisac.analysis.steering.tables import Tables
from lisac.diagnostics import LisaError
from lisac.native.work import Work
from lisac.solve.spaces import FaultError


class Repairs:
    def __init__(self, tables: Tables, report: Callable[[str], None]) -> None:
        self.tables, self._report = tables, report
        self._work, self._thread = Work(), ThreadPoolExecutor(1, "lisac solver")
        self._solving: Future[Tables] | None = None
        self.has_given_up = False

    def request(self, rows: list[bytes]) -> bool:
        """Begin to solve these states too, unless others are being solved. Says if it began."""
        if self._solving or self.has_given_up:
            return False
        self._solving = self._thread.submit(self._extended, self.tables, rows)
        return True

    def collect(self) -> None:
        """Take up the new tables if they are ready. It never waits."""
        if not (self._solving and self._solving.done()):
            return
        solved, self._solving = self._solving, None
        try:
            self.tables = solved.result()
        except (LisaError, FaultError, MemoryError) as error:
            self.has_given_up = True
            self._report(_reason(error))

    def close(self) -> None:
        self._work.cancelled[0] = 1
        self._thread.shutdown(cancel_futures=True)

    def _extended(self, tables: Tables, rows: list[bytes]) -> Tables:
        strays = [*tables.strays, *map(tables.index.unpack, rows)]
        return Tables(tables.model, tables.objective, self._work, strays)


def _reason(error: Exception) -> str:
    if isinstance(error, LisaError):
        return error.diagnostics[0].title
    return "they lead to a bad index" if isinstance(error, FaultError) else "memory ran out"
