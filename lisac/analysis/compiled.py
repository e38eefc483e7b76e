"""What an analysis that drives the whole pipeline needs of `lisac.Compilation`."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import TYPE_CHECKING, Protocol, TypeAlias, TypedDict

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from lisac.analysis.explain.results import Explanation
    from lisac.analysis.lint.results import LintReport
    from lisac.ir.nodes import Model
    from lisac.native.work import Work
    from lisac.solve.results import CheckReport

Progress: TypeAlias = Callable[[str], None]


class Limits(TypedDict):
    max_states: int | None
    max_memory: int | None
    progress: Progress | None


class Compiled(Protocol):
    @property
    def model(self) -> "Model": ...

    def with_constants(self, constants: Mapping[str, Fraction]) -> "Compiled": ...

    def check(
        self, *, max_states: int | None, max_memory: int | None, progress: Progress | None
    ) -> "CheckReport": ...

    def lint(
        self, *, max_states: int | None, max_memory: int | None, progress: Progress | None
    ) -> "LintReport": ...

    def explain(
        self,
        property: str,
        *,
        max_states: int | None,
        max_memory: int | None,
        progress: Progress | None,
    ) -> "Explanation": ...

    def exploring(
        self, *, max_states: int | None, max_memory: int | None, progress: Progress | None
    ) -> "AbstractContextManager[Work]": ...
