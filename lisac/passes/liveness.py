"""Which statements a set of names depends on."""

from collections.abc import Iterable, Sequence

from lisac.ir.expressions import Expr, references
from lisac.ir.nodes import Assign, Choose, Draw, Let, Statement, expressions


def defined_name(statement: Statement) -> str | None:
    return statement.name if isinstance(statement, Let | Draw | Choose) else None


def reads(statement: Statement) -> list[str]:
    return names_in(expressions(statement))


def names_in(exprs: Iterable[Expr]) -> list[str]:
    return [name for expr in exprs for name in references(expr)]


class Dependencies:
    def __init__(self, statements: Iterable[Statement], across_cycles: bool = False) -> None:
        """Across cycles, a variable depends on what its next value reads."""
        self._reads: dict[str, list[str]] = {}
        for statement in statements:
            if name := defined_name(statement):
                self._reads[name] = reads(statement)
            elif across_cycles and isinstance(statement, Assign):
                self._reads[statement.variable] = reads(statement)

    def cone(self, names: Iterable[str]) -> set[str]:
        """The names, and all that they depend on."""
        found = set(names)
        pending = list(found)
        while pending:
            fresh = set(self._reads.get(pending.pop(), ())) - found
            found |= fresh
            pending += fresh
        return found


def without_dead_temporaries(statements: Sequence[Statement]) -> tuple[Statement, ...]:
    roots = (name for s in statements if defined_name(s) is None for name in reads(s))
    live = Dependencies(statements).cone(roots)
    return tuple(s for s in statements if (name := defined_name(s)) is None or name in live)
