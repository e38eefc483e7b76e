"""The store of a team, in which belief ends doubt."""

from collections.abc import Mapping

from lisac.front.program import Program
from lisac.ir.expressions import Expr, choose_if
from lisac.lower.code import Code, View
from lisac.lower.store import Store


class TeamStore(Store):
    def __init__(self, code: Code, program: Program, before: View, doubts: Mapping[str, str]):
        super().__init__(code, program, before)
        self._doubts = doubts

    def end_doubt(self, note: str, when: Expr) -> None:
        """At once, or removing the note later in the cycle would bring the old attitude back."""
        if doubt := self._doubts.get(note):
            self.put(doubt, choose_if(when, 0, self.read(doubt)))

    def _write(self, name: str, when: Expr, sets: bool, amount: Expr) -> None:
        super()._write(name, when, sets, amount)
        if amount == 1:
            self.end_doubt(name, when)
