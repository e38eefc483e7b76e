"""From a syntax tree to a checked program, top to bottom."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from types import MappingProxyType
from typing import NamedTuple

from lisac.diagnostics import Diagnostic, LisaError, Source
from lisac.front import limits, syntax
from lisac.front.annotations import Annotations
from lisac.front.beliefs import Beliefs
from lisac.front.constants import Constants, Override, exact_values
from lisac.front.counters import Counters
from lisac.front.entries import Entries, Node
from lisac.front.expressions import Expressions
from lisac.front.gauges import Gauges, Measuring
from lisac.front.parser import parse
from lisac.front.plans import Plans
from lisac.front.problems import GiveUp, Problems
from lisac.front.program import Program
from lisac.front.properties import Properties
from lisac.front.quantities import Quantities
from lisac.front.reading import source_from_text
from lisac.front.rules import check_rule, settle
from lisac.front.spelling import plain
from lisac.front.symbols import Scope, Symbols
from lisac.ir.formulas import Property
from lisac.ir.sentences import closest, key, tidy

_NO_OVERRIDES: Mapping[str, Override] = MappingProxyType({})


class Analysis(NamedTuple):
    program: Program
    """If there are errors, only what could be resolved: for an editor, never to be lowered."""
    errors: tuple[Diagnostic, ...]


def check_program(
    source: Source | syntax.Tree,
    constants: Mapping[str, Override] = _NO_OVERRIDES,
    properties: Sequence[str] | None = None,
    measuring: Measuring | None = None,
) -> Program:
    """Raises `LisaError` with every error. To check one source many times, pass `parse(source)`.

    `constants` replace the values in the program. `properties` replace its properties: each is
    the name of one of them, or a formula.
    """
    program, errors = analyse(source, constants, properties, measuring)
    if errors:
        raise LisaError(*errors)
    return program


def analyse(
    source: Source | syntax.Tree,
    constants: Mapping[str, Override] = _NO_OVERRIDES,
    properties: Sequence[str] | None = None,
    measuring: Measuring | None = None,
) -> Analysis:
    """As `check_program`, but it returns the program's errors beside what it could resolve."""
    tree = parse(source) if isinstance(source, Source) else source
    overrides = exact_values(constants)
    kind = Checker
    if tree.is_team:
        from lisac.front.teams.checker import TeamChecker

        kind = TeamChecker
    checker = kind(tree, (), measuring)
    analysis = checker.run(overrides, properties)
    if checker.misjudged_constants and not analysis.errors:
        return kind(tree, checker.constants.folded, measuring).run(overrides, properties)
    return analysis


class Checker:
    _parse = staticmethod(parse)

    def __init__(
        self, tree: syntax.Tree, folded: Iterable[str], measuring: Measuring | None
    ) -> None:
        self._tree, self._measuring = tree, measuring
        self._problems = Problems()
        self._symbols = self._new_symbols()
        self.constants = Constants(self._problems, self._symbols, folded)
        self._expressions = Expressions(self._problems, self._symbols, self.constants)
        self._quantities = Quantities(self._expressions)
        self._program = Program(tree.source, (), (), (), (), (), (), (), (), (), (), (), ())

    @property
    def misjudged_constants(self) -> bool:
        """Whether one was left a parameter in one place, and then shaped the states in another."""
        return not self.constants.kept.isdisjoint(self.constants.folded)

    def run(self, overrides: Mapping[str, Fraction], asked: Sequence[str] | None) -> Analysis:
        source = self._tree.source
        with suppress(GiveUp):
            self._take_errors(self._tree)
            self._check(overrides, asked)
        errors = sorted(
            self._problems.found.values(),
            key=lambda e: e.span.start if e.span and e.span.source is source else len(source.text),
        )
        if len(errors) >= limits.ERRORS:
            errors.append(Diagnostic(f"checking stopped after {limits.ERRORS} errors"))
        return Analysis(
            replace(self._program, mentions=tuple(self._symbols.mentions)), tuple(errors)
        )

    def _take_errors(self, tree: syntax.Tree) -> None:
        for span in tree.skipped:
            self._problems.lose(span)
        for error in tree.errors:
            self._problems.report(error.title, error.span, error.hint)

    def _check(self, overrides: Mapping[str, Fraction], asked: Sequence[str] | None) -> None:
        expressions, quantities = self._expressions, self._quantities
        written = [entry for section in self._tree.sections for entry in section.entries]
        quantities.define([e for e in written if isinstance(e, syntax.Constant)], overrides)
        entries = self._entries()

        declarer = Counters(expressions, quantities)
        counters = tuple(entries.check(syntax.CounterDeclaration, declarer.declare))
        planner = Plans(entries, expressions, quantities)
        planner.declare()
        finder = Beliefs(expressions, declarer)
        beliefs = finder.declare(entries)
        self._program = replace(self._program, beliefs=beliefs, counters=counters)
        self._declare_more(entries, planner, finder)

        annotations = Annotations(expressions, quantities)
        percepts = entries.check(syntax.Percept, annotations.percept)
        actions = entries.check(syntax.Action, annotations.action)
        rules = entries.check(syntax.Rule, partial(check_rule, expressions=expressions))
        defined = {belief.name for belief in beliefs if belief.kind == "defined"}
        plans = planner.check()

        logic = Properties(expressions, quantities, self._starts_at_random())
        forecasts = entries.check(syntax.Forecast, logic.forecast)
        own = logic.check(entries.of(syntax.Property))
        properties = own if asked is None else self._chosen(asked, own, logic)

        self._program = replace(
            self._program,
            percepts=tuple(percepts),
            actions=tuple(actions),
            procedures=tuple(planner.procedures),
            rules=settle(rules, defined, self._problems),
            plans=plans,
            rewards=tuple(quantities.rewards.values()),
            properties=tuple(properties.values()),
            property_spans=tuple(logic.spans.items()),
            forecasts=tuple(forecasts),
        )
        if self._measuring:
            self._measure(self._measuring, logic)
        self._program = replace(
            self._completed(self._program),
            guards=tuple(expressions.sentences.guards),
            constants=quantities.parameters(),
            values=tuple(self.constants.values.items()),
        )

    # A team overrides these.

    def _starts_at_random(self) -> bool:
        starts = [belief.start for belief in self._program.beliefs]
        starts += [counter.start for counter in self._program.counters]
        return any(len(start) > 1 for start in starts)

    def _new_symbols(self) -> Symbols:
        return Symbols(self._problems)

    def _entries(self) -> Entries:
        return Entries(self._tree, self._expressions)

    def _declare_more(self, entries: Entries, planner: Plans, beliefs: Beliefs) -> None:
        """Every written name is declared by now, and no condition has been read."""

    def _completed(self, program: Program) -> Program:
        return program

    def _measure(self, measuring: Measuring, logic: Properties) -> None:
        def read(text: str, rule: str, kind: type[Node]) -> list[tuple[Node, Scope]]:
            tree = self._parse(source_from_text(text, f"<{rule}>"), rule)
            self._take_errors(tree)
            return Entries(tree, self._expressions).of(kind)

        gauges = Gauges(self._expressions, logic.reward)
        if measuring.until is not None:
            gauges.end_at(read(measuring.until, "until", syntax.Ending))
        found = gauges.check([read(text, "measure", syntax.Gauge) for text in measuring.measures])
        properties = (*self._program.properties, *gauges.carriers)
        self._program = replace(self._program, properties=properties, gauges=found)

    def _chosen(
        self, asked: Sequence[str], own: Mapping[str, Property], logic: Properties
    ) -> dict[str, Property]:
        names = {key(name): name for name in own}
        chosen: dict[str, Property] = {}
        for text in asked:
            written = tidy(plain(f'"{text}"' if '"' not in text else text)).strip('" ')
            if name := (written if written in own else names.get(key(written))):
                found = {name: own[name]}
            elif re.search(r"[\[=<>≤≥≠]|^(true|false)$", written):
                tree = self._parse(source_from_text(text, "<property>"), "properties")
                self._take_errors(tree)
                found = logic.check(Entries(tree, self._expressions).of(syntax.Property))
            else:
                meant = closest(written, own)
                listed = ", ".join(f'"{name}"' for name in own) or "none"
                hint = (
                    f'did you mean "{meant}"?' if meant else f"give a formula, or one of: {listed}"
                )
                self._problems.report(f'the program has no property "{written}"', None, hint)
                continue
            for name, property_ in found.items():
                if chosen.setdefault(name, property_) != property_:
                    self._problems.report(f'two properties are named "{name}"', None, "rename one")
        return chosen
