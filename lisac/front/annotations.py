"""How percepts and actions behave: their cases, triples and rewards."""

from collections.abc import Iterator

from lisac.front import syntax
from lisac.front.expressions import Expressions
from lisac.front.problems import every, survivors
from lisac.front.program import Action, ActionCase, Feedback, Percept, PerceptCase
from lisac.front.quantities import Quantities
from lisac.front.symbols import Scope
from lisac.ir.expressions import Expr

Annotation = syntax.Sensing | syntax.Outcomes


class Annotations:
    def __init__(self, expressions: Expressions, quantities: Quantities) -> None:
        self._expressions, self._quantities = expressions, quantities
        self._sentences, self._symbols = expressions.sentences, expressions.symbols

    def percept(self, node: syntax.Percept, scope: Scope) -> Percept:
        scope = scope.read_by("annotation")
        cases = survivors(lambda case: self._sensing(*case), self._cases(node.cases, scope))
        rewards = self._quantities.earnings(node.earnings or (), scope)
        belief = self._sentences.one(self._symbols.beliefs, node.sentence, scope, "declares")
        return Percept(belief.name, tuple(cases), rewards)

    def action(self, node: syntax.Action, scope: Scope) -> Action:
        scope = scope.read_by("annotation")
        cases = survivors(lambda case: self._outcomes(*case), self._cases(node.cases, scope))
        symbol = self._sentences.one(self._symbols.actions, node.sentence, scope, "declares")
        return Action(symbol.name, symbol.sentence, tuple(cases), node.span)

    def _cases(
        self, cases: syntax.Cases | None, scope: Scope
    ) -> Iterator[tuple[Expr, Annotation, Scope]]:
        for case in cases or ():
            if isinstance(case, syntax.Case):
                when, annotation = self._expressions.condition(case.when, scope), case.annotation
            else:
                when, annotation = 1, case
            yield when, annotation, scope.unless(when == 0)
            scope = scope.unless(when == 1)

    def _sensing(self, when: Expr, node: Annotation, scope: Scope) -> PerceptCase:
        assert isinstance(node, syntax.Sensing)
        conditions = self._expressions.condition(
            syntax.And(node.span, node.conditions or ()), scope
        )
        on, *off = every(
            lambda t: self._quantities.triple(t, scope)[0], filter(None, (node.on, node.off))
        )
        return PerceptCase(when, conditions, on, off[0] if off else None)

    def _outcomes(self, when: Expr, node: Annotation, scope: Scope) -> ActionCase:
        assert isinstance(node, syntax.Outcomes)
        triples = every(lambda end: self._quantities.triple(end.triple, scope), node.feedbacks)
        possible = self._quantities.distribution(
            [probability for _, probability in triples],
            node.span,
            "add a feedback for the rest, such as `Failed [{}, 1, 0]`",
        )
        beliefs = [
            self._sentences.one(self._symbols.beliefs, end.sentence, scope, "declares").name
            for end in node.feedbacks
        ]
        feedbacks = tuple(Feedback(beliefs[at], triples[at][0]) for at in possible)
        can_come = {feedback.belief for feedback in feedbacks}
        ruled_out = tuple(belief for belief in beliefs if belief not in can_come)
        return ActionCase(when, feedbacks, ruled_out)
