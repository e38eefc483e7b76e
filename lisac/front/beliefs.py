"""Finding every belief and its kind, before any condition is read."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product
from math import prod

from lisac.diagnostics import Span
from lisac.front import syntax
from lisac.front.counters import Counters
from lisac.front.entries import Entries, written_steps
from lisac.front.expressions import Expressions
from lisac.front.problems import Problems, Skip, survivors
from lisac.front.program import Belief, Start, belief_name
from lisac.front.sentences import Template
from lisac.front.symbols import Scope, Symbol, shape
from lisac.ir.nodes import BeliefKind
from lisac.ir.quantities import ONE

_Write = tuple[syntax.Added | syntax.Removed, Scope]

_FALSE: Start = ((0, ONE),)
_TRUE: Start = ((1, ONE),)
_KINDS = {
    "percept": "a percept",
    "feedback": "an action's feedback",
    "defined": "defined by a rule",
    "forecast": "a forecast",
    "note": "a note",
}


def described(symbol: Symbol) -> str:
    return f"{symbol.name} is {_KINDS[symbol.kind]} (line {symbol.span.line})"


class Beliefs:
    def __init__(self, expressions: Expressions, counters: Counters) -> None:
        self._problems, self._symbols = expressions.problems, expressions.symbols
        self._sentences, self._counters = expressions.sentences, counters
        self._beliefs: dict[str, Belief] = {}
        self._initial: dict[str, Span] = {}
        self._families: set[str] = set()
        self._only_removed: dict[str, Symbol] = {}
        """The WORLD's notes that nothing declares or adds."""
        self._postponed: list[_Write] = []

    def declare(self, entries: Entries) -> tuple[Belief, ...]:
        entries.check(
            syntax.Percept, lambda n, at: self._declare(n.sentence, at, "percept", n.span)
        )
        entries.check(syntax.Action, self._feedbacks)
        entries.check(
            syntax.Forecast, lambda n, at: self._declare(n.sentence, at, "forecast", n.span)
        )
        entries.check(syntax.Rule, self._defined)
        entries.check(syntax.InitialBelief, self._start)
        self._declare_notes(_note_writes(entries, self._problems))
        survivors(self._symbols.refuse_stand_in, self._only_removed.values())
        return tuple(self._beliefs.values())

    def declare_postponed(self) -> list[Belief]:
        """The notes whose indices read counters that have been declared since `declare`."""
        known = len(self._beliefs)
        writes, self._postponed = self._postponed, []
        self._declare_notes(writes)
        return list(self._beliefs.values())[known:]

    def _declare_notes(self, writes: Iterable[_Write]) -> None:
        with self._problems.muted():
            for write in writes:
                try:
                    self._notes(*write)
                except Skip:
                    self._postponed.append(write)

    def _declare(self, node: syntax.Sentence, scope: Scope, kind: BeliefKind, span: Span) -> None:
        sentence = self._declared_text(node, scope)
        first = self._symbols.beliefs.get(sentence)
        if first and first.kind != kind:
            title = f"{described(first)}, so it cannot also be {_KINDS[kind]}"
            raise self._problems.report(title, node.span, "use another sentence for one of them")
        if first and kind in ("feedback", "defined"):
            self._symbols.mention(node.span, first.name, "declares")
        else:
            self._add(sentence, node.span, scope, kind, span)

    def _declared_text(self, node: syntax.Sentence, scope: Scope) -> str:
        try:
            sentence = self._sentences.declared(node, scope)
        except Skip:
            self._problems.lose(node.span)
            raise
        if len(node.parts) > 1:
            self._families.add(shape(sentence))
        return sentence

    def _add(self, sentence: str, at: Span, scope: Scope, kind: BeliefKind, span: Span) -> Symbol:
        name, hidden = belief_name(sentence), scope.reader == "world"
        symbol = self._symbols.declare(
            self._symbols.beliefs, Symbol(name, sentence, kind, hidden, at)
        )
        self._beliefs[name] = Belief(name, sentence, kind, _FALSE, hidden, span)
        return symbol

    def _feedbacks(self, node: syntax.Action, scope: Scope) -> None:
        for case in node.cases or ():
            outcomes = case.annotation if isinstance(case, syntax.Case) else case
            assert isinstance(outcomes, syntax.Outcomes)
            for feedback in outcomes.feedbacks:
                with suppress(Skip):
                    self._declare(feedback.sentence, scope, "feedback", feedback.span)

    def _defined(self, node: syntax.Rule, scope: Scope) -> None:
        if isinstance(node.head, syntax.Belief):
            self._declare(node.head.sentence, scope, "defined", node.span)

    def _start(self, node: syntax.InitialBelief, scope: Scope) -> None:
        sentence, at = self._declared_text(node.sentence, scope), node.sentence.span
        symbol = self._symbols.beliefs.get(sentence) or self._add(
            sentence, at, scope, "note", node.span
        )
        if symbol.kind not in ("note", "percept"):
            title = f"{described(symbol)}, so it cannot be an initial belief"
            raise self._problems.report(title, at, "only notes and percepts can be: remove it here")
        if symbol.name in self._initial:
            raise self._symbols.declared_twice(symbol.name, self._initial[symbol.name], at)
        self._initial[symbol.name] = at
        self._symbols.use(symbol, at, scope, "writes")
        start = self._counters.chance(node.probability, scope) if node.probability else _TRUE
        self._beliefs[symbol.name] = replace(self._beliefs[symbol.name], start=start)

    def _notes(self, node: syntax.Added | syntax.Removed, scope: Scope) -> None:
        texts = self._reach(self._sentences.template(node.sentence, scope), scope, node.span)
        # Only the whole text shows whose note it is. None is declared if one is a teammate's.
        for sentence in [self._symbols.full(text, scope, node.span) for text in texts]:
            if not (note := self._symbols.beliefs.get(sentence)):
                if self._symbols.misnames_a_member(sentence):
                    raise Skip  # It stays unknown, which its step or rule then reports.
                note = self._add(sentence, node.sentence.span, scope, "note", node.span)
                if note.hidden:
                    self._only_removed[note.name] = note
            if isinstance(node, syntax.Added):
                self._only_removed.pop(note.name, None)

    def _reach(self, template: Template, scope: Scope, span: Span) -> Iterator[str]:
        """A computed index makes a note for each of its values, unless a family declares them."""
        pieces, indices = template
        own = self._symbols.full(pieces[0], scope, span)
        if indices and shape("".join((own, *pieces[1:]))) in self._families:
            return
        bounds = [self._sentences.bounds(index, span) for index in indices]
        axes = [range(low, high + 1) for low, high in bounds]
        self._problems.spend("members of families", prod(map(len, axes)), span)
        for place in product(*axes):
            yield "".join(f"{piece}{at}" for piece, at in zip(pieces, (*place, ""), strict=True))


def _note_writes(entries: Entries, problems: Problems) -> Iterator[_Write]:
    """The world's come first: if both parts write a note, the agent's write is the error."""
    for rule, scope in sorted(entries.of(syntax.Rule), key=lambda rule: rule[1].reader != "world"):
        if isinstance(rule.head, syntax.Added | syntax.Removed):
            yield rule.head, scope
    for step, scope in written_steps(entries):
        problems.spend("terms", 1, step.span)
        if isinstance(step.effect, syntax.Added | syntax.Removed):
            yield step.effect, scope
