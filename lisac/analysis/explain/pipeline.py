"""From a property to its explanation, top to bottom."""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from lisac.analysis.explain import timed, untimed
from lisac.analysis.explain.annotations import Annotations
from lisac.analysis.explain.effects import Effects
from lisac.analysis.explain.endings import Endings
from lisac.analysis.explain.exploring import Exploration
from lisac.analysis.explain.flows import Play, are_alike, is_in_range
from lisac.analysis.explain.paths import LONGEST_RUN, Teller
from lisac.analysis.explain.question import Question
from lisac.analysis.explain.results import Effect, Ending, Explanation, Run, Setting, Strategy
from lisac.analysis.explain.rules import Rules
from lisac.analysis.explain.settings import setting_effects
from lisac.analysis.explain.story import with_sights
from lisac.diagnostics import refusal
from lisac.front.program import Program
from lisac.ir import formulas
from lisac.ir.formulas import (
    OTHER_OPTIMUM,
    Connective,
    Formula,
    Holds,
    Optimum,
    Property,
    Query,
    Until,
)
from lisac.ir.nodes import Model
from lisac.lower import Select
from lisac.native.work import Work
from lisac.solve.choices import Choices
from lisac.solve.engine import answers, check
from lisac.solve.results import Result, Value
from lisac.solve.values import UnsolvedError


def explain(model: Model, source: tuple[Program, Select | None] | None, work: Work) -> Explanation:
    """Explain the model's one property. Without its `source`, no annotations are ranked."""
    if len(model.properties) != 1:
        names = ", ".join(f'"{property.name}"' for property in model.properties)
        hint = "give a formula with --property" + f", or one of: {names}" * bool(names)
        raise refusal("explain needs to know which property to explain", hint)
    try:
        return _Explainer(model, source, work).explanation()
    except UnsolvedError:
        title = f'"{model.properties[0].name}" is too finely balanced to explain in floating point'
        raise refusal(
            title, "explain it with a step bound, or with less extreme constants"
        ) from None


class _Explainer:
    def __init__(
        self, model: Model, source: tuple[Program, Select | None] | None, work: Work
    ) -> None:
        self._source, self._work, self._notes = source, work, dict[str, None]()
        self._model = with_sights(source[0], model, source[1]) if source else model
        [self._property] = model.properties
        if not source:
            self._note("a compiled agent has no annotations to rank: explain its source for that")

    def explanation(self) -> Explanation:
        query = self._query()
        asked = replace(self._property, formula=query)
        explored = Exploration(self._model, self._source, asked, self._work, self._note)
        plays = self._plays(explored.question, query)
        followed, play = next(iter(plays.items()))
        question = play.question
        if question is not explored.question:
            self._note(
                "the reward is infinite, because the goal can be missed: the runs, endings and"
                " effects are those of the chance of reaching it"
            )
        if len(plays) > 1 and not is_in_range(play.worth):
            self._note(
                "at this size floating point cannot rank the choices, so they may fall short"
            )
        if isinstance(self._property.formula, Query):
            checker = explored.question.checker
            [result] = answers(question.space, explored.slicer, self._work, checker=checker)
        else:
            [result] = check(self._model, self._work).results
        endings = Endings(play)
        success, failure = self._runs(question, play, endings)
        effects = self._effects(explored.annotations, play)
        return Explanation(
            result=result,
            formula=self._property.text,
            followed=followed if len(plays) > 1 else None,
            success_means=question.sides.success,
            failure_means=question.sides.failure,
            success=success,
            failure=failure,
            failing=Value.exactly(Fraction(0)) if question.is_reward else play.failing,
            endings=() if question.is_reward else self._endings(endings),
            strategies=tuple(self._strategies(explored.question, plays)),
            annotations=effects[0],
            constants=effects[1],
            settings=tuple(self._settings(play)),
            notes=tuple(self._notes),
        )

    def _note(self, text: str) -> None:
        self._notes[text] = None

    def _query(self) -> Query:
        """The property, or of several queries in it the first that fails."""
        formula = self._property.formula
        if isinstance(formula, Query):
            return formula
        if not (queries := list(_queries(formula))):
            title = f'"{self._property.name}" is about the first state alone, so it has no runs'
            raise refusal(title, "ask about the future, as in P=? [ F ... ]")
        parts = tuple(Property(str(at), query, "") for at, query in enumerate(queries))
        results = check(replace(self._model, properties=parts), self._work).results
        at = next((at for at, result in enumerate(results) if result.verdict is False), 0)
        verdict = str(results[at].verdict).lower()
        self._note(f"this explains query {at + 1} of the {len(queries)} in it, which is {verdict}")
        return queries[at]

    def _plays(self, question: Question, query: Query) -> dict[Optimum, Play]:
        """The first is the one that the query asks for, or else the less welcome one."""
        first = query.optima[-1 if question.is_reward else 0]
        optima = [first]
        if len(Choices(question.graph).nodes):
            optima.append("max" if first == "min" else "min")
        question.hopeless  # noqa: B018  Both threads need it.

        def play(optimum: Optimum) -> Play:
            asked, measure, in_full = question, question.measure, optimum == first
            if isinstance(measure, formulas.RewardUntil) and asked.value(optimum).low == math.inf:
                # The greatest reward goes with the least chance of the goal.
                asked = Question(asked.space, Query(Until(Holds(1), measure.goal)), self._work)
                optimum = OTHER_OPTIMUM[optimum]
            method = untimed if asked.cycles is None else timed
            found: Play = method.play(asked, optimum, in_full, self._work)
            return found

        return dict(zip(optima, self._work.each(play, optima), strict=True))

    def _endings(self, endings: Endings) -> tuple[Ending, ...]:
        try:
            return endings.split()
        except UnsolvedError:
            self._note("the endings are left out, since no close values could be found for them")
            return ()

    def _effects(self, annotations: Annotations | None, play: Play) -> list[tuple[Effect, ...]]:
        """Those of the annotations, and those of the constants."""
        if not annotations:
            return [(), ()]
        effects = Effects(annotations, play, self._work)
        model = play.question.space.model
        if names := annotations.in_rewards(model):
            self._note(f"constants left out, since they set a reward: {'; '.join(names)}")
        knobs = annotations.probabilities(), annotations.constants(model)
        return [effects.ranked(some, self._note) for some in knobs]

    def _runs(self, question: Question, play: Play, endings: Endings) -> list[Run | None]:
        paths = [play.reaching, play.missing]
        if question.fails_by_reaching or isinstance(question.measure, formulas.RewardWithin):
            paths.reverse()
        teller, space, runs = Teller(self._model, question.space), question.space, []
        for path, is_failure in zip(paths, (False, True), strict=True):
            sequel, is_lost = [], False
            if path and is_failure:
                last = (
                    space.graph.targets[path.steps[-1][1]]
                    if path.steps
                    else space.initial[path.start]
                )
                sequel = endings.sequel(int(last))
                is_lost = bool(question.hopeless[last]) and not question.fails_by_reaching
            runs.append(run := teller.run(path, sequel, is_lost) if path else None)
            if path and not run:
                self._note(f"a most probable run is not shown: it has over {LONGEST_RUN:,} cycles")
        return runs

    def _settings(self, play: Play) -> list[Setting]:
        if not self._source:
            return []
        question = play.question
        asked = replace(self._property, formula=Query(question.measure, play.optimum))
        found, skipped = setting_effects(
            self._source, question.space.model, asked, question.value(play.optimum), self._work
        )
        if skipped:
            self._note(
                f"the model is too large or too stiff to check if {'; or if '.join(skipped)}"
            )
        return found

    def _strategies(self, question: Question, plays: dict[Optimum, Play]) -> Iterator[Strategy]:
        if len(plays) < 2:
            return
        rules = Rules(question, self._work)
        if not rules.events:
            return
        values = {optimum: question.value(optimum) for optimum in sorted(plays)}
        # Near 1, it is the chances of the opposite that tell two optima apart.
        is_near_one = not question.is_reward and all(play.opposite for play in plays.values())
        if are_alike(*([it.worth for it in plays.values()] if is_near_one else values.values())):
            self._note("the choice of plans makes no difference to this property")
            return

        gap = float(values["max"]) - float(values["min"])

        def on_missing() -> None:
            self._note('rules with more than two tests need scikit-learn: pip install ".[trees]"')

        def strategy(optimum: Optimum) -> Strategy:
            play = plays[optimum]
            found = rules.find(optimum, play, gap if math.isfinite(gap) else 0.0, on_missing)
            return Strategy(optimum, Result(optimum, values[optimum]), *found)

        yield from self._work.each(strategy, values)


def _queries(formula: Formula) -> Iterator[Query]:
    if isinstance(formula, Query):
        yield formula
    elif isinstance(formula, Connective):
        for operand in formula.operands:
            yield from _queries(operand)
