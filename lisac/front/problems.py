"""Collecting a program's errors: all that are independent, each once, and none that follow on."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Literal, TypeVar

from lisac.diagnostics import Diagnostic, Span
from lisac.front import limits
from lisac.front.spelling import plain, words
from lisac.ir.sentences import closest

Given = TypeVar("Given")
Result = TypeVar("Result")

Budget = Literal["entries", "members of families", "steps", "terms", "comparisons"]
_BUDGETS: dict[Budget, int] = {
    "entries": limits.ENTRIES,
    "members of families": limits.MEMBERS,
    "steps": limits.STEPS,
    "terms": limits.TERMS,
    "comparisons": limits.COMPARISONS,
}


def past_limit(budget: Budget, span: Span) -> Diagnostic:
    title = f"the program expands past the limit of {_BUDGETS[budget]:,} {budget}"
    hint = "use smaller ranges, fewer nested calls, or a counter in place of a family"
    if budget == "comparisons":
        hint = "use fewer queries, or shorter tables"
    return Diagnostic(title, span, hint)


class Skip(Exception):
    """This part of the program has no meaning, and whatever had to be said is said."""


class GiveUp(Exception):
    """Checking cannot go on."""


class Problems:
    def __init__(self) -> None:
        self.found: dict[Span | str, Diagnostic] = {}
        self._lost: set[str] = set()
        self.part_is_lost = False
        """A file or a member could not be read, so any name may have been in it."""
        self._spent: Counter[Budget] = Counter()
        self._muted = False

    def report(self, title: str, span: Span | None, hint: str, *details: str) -> Skip:
        """Keeps the first error at each place. Raise the result to leave the faulty part."""
        if not self._muted:
            self.found.setdefault(span or title, Diagnostic(title, span, hint, details=details))
            if len(self.found) >= limits.ERRORS:
                raise GiveUp
        return Skip()

    def unknown(self, title: str, span: Span, name: str, known: Iterable[str], hint: str) -> Skip:
        if self.excuses(name, span):
            return Skip()
        meant = closest(name, known)
        return self.report(title, span, f"did you mean {meant}?" if meant else hint)

    def excuses(self, name: str, span: Span) -> bool:
        """Whether an unknown name is no news: its declaration may be in text that had an error."""
        spelt = {word for word in words(name) if not word.isdigit()}
        is_lost = self.part_is_lost or bool(self._lost and spelt <= self._lost)
        return self._muted or span in self.found or is_lost

    def lose(self, span: Span) -> None:
        """Whatever this text declares is missing."""
        self._lost.update(words(plain(span.text)), ["plan"])

    def spend(self, budget: Budget, amount: int, span: Span) -> None:
        self._spent[budget] += amount
        self.afford(budget, self._spent[budget], span)

    def afford(self, budget: Budget, total: int, span: Span) -> None:
        if total > _BUDGETS[budget]:
            self.found[span] = past_limit(budget, span)
            raise GiveUp

    @contextmanager
    def muted(self) -> Iterator[None]:
        """For a first look at what will be checked again."""
        was_muted, self._muted = self._muted, True
        try:
            yield
        finally:
            self._muted = was_muted


def survivors(check: Callable[[Given], Result], parts: Iterable[Given]) -> list[Result]:
    results = []
    for part in parts:
        try:
            results.append(check(part))
        except Skip:
            continue
    return results


def every(check: Callable[[Given], Result], parts: Iterable[Given]) -> list[Result]:
    """Check all the parts, even after one has failed, and then skip if any did."""
    parts = list(parts)
    results = survivors(check, parts)
    if len(results) < len(parts):
        raise Skip
    return results
