"""What `lint` finds, as records. docs/lint.md describes their JSON."""

from dataclasses import dataclass

from lisac.analysis.explain.results import Run, unnamed
from lisac.diagnostics import Diagnostic
from lisac.solve.results import Json, Result


@dataclass(frozen=True)
class Finding:
    diagnostic: Diagnostic
    """Its code, place, title and hint."""
    probability: Result | None = None
    """That it ever happens; for what never happens, 0. None unless all states tell."""
    witness: Run | None = None
    """The most probable run on which it happens; for what never happens, the nearest miss."""

    @property
    def code(self) -> str:
        return self.diagnostic.code

    def to_json(self) -> Json:
        diagnostic, span = self.diagnostic, self.diagnostic.span
        assert span
        return {
            "code": diagnostic.code,
            "file": span.source.name,
            "line": span.line,
            "column": span.column,
            "message": diagnostic.title,
            "hint": diagnostic.hint,
            "probability": self.probability and unnamed(self.probability),
            "witness": self.witness and self.witness.to_json(),
        }


@dataclass(frozen=True)
class LintReport:
    findings: tuple[Finding, ...]
    """In file order."""
    states: int | None = None
    """None if the model was not explored."""
    is_whole: bool = False
    """If not, the findings are real, but there may be more."""
    notes: tuple[str, ...] = ()

    def to_json(self) -> Json:
        findings = [finding.to_json() for finding in self.findings]
        return {
            "findings": findings,
            "states": self.states,
            "is_whole": self.is_whole,
            "notes": self.notes,
        }
