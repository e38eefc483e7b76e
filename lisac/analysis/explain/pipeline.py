"""From a property to its explanation, top to bottom."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from lisac.analysis.explain import untimed
from lisac.analysis.explain.effects import Annotations
from lisac.analysis.explain.endings import Endings
from lisac.analysis.explain.flows import Play
from lisac.analysis.explain.paths import LONGEST_RUN, Teller
from lisac.analysis.explain.question import Question
from lisac.analysis.explain.results import Effect, Explanation, Run, Setting, Strategy
from lisac.analysis.explain.rules import Rules, with_choices_recorded
from lisac.analysis.explain.settings import setting_effects
from lisac.analysis.explain.story import with_sights
from lisac.analysis.explain.timed import Timed
from lisac.diagnostics import refusal
from lisac.front.program import Program
from lisac.front.teams.program import salience_name
from lisac.ir import formulas
from lisac.ir.formulas import Always, Connective, Formula, Holds, Optimum, Property, Query, Until
from lisac.ir.nodes import Model
from lisac.lower import Select
from lisac.lower.cycle import lower
from lisac.native.explore import TooLargeError
from lisac.native.work import Work
from lisac.passes.slicing import Slicer
from lisac.solve.checker import Checker
from lisac.solve.choices import Choices
from lisac.solve.engine import answers, check
from lisac.solve.results import Result
from lisac.solve.spaces import state_space
from lisac.solve.unbounded import SHARP_WIDTH
from lisac.solve.values import UnsolvedError

_SMALL = 300_000
"""A search past the step bound may find this many states, or twice as many as lie within it."""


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
        self._annotations = source and Annotations(source[0])
        nudged = (
            lower(self._annotations.program, source[1]) if source and self._annotations else model
        )
        self._slicer = Slicer(nudged)
        if not source:
            self._note("a compiled agent has no annotations to rank: explain its source for that")

    def explanation(self) -> Explanation:
        query = self._query()
        question = self._question(query)
        plays = self._plays(question, query)
        followed, play = next(iter(plays.items()))
        result = self._result(question, plays)
        if math.isinf(float(play.value)):
            self._note("the reward is infinite, because the goal can be missed: this explains how")
            assert isinstance(query.measure, formulas.RewardUntil)
            reach = Until(Holds(1), query.measure.goal)
            query = Query(reach, "min" if followed == "max" else "max")
            question = Question(question.checker, query)
            plays = self._plays(question, query)
            followed, play = next(iter(plays.items()))
        endings = Endings(question, play)
        parts = () if question.is_reward else endings.split()
        success, failure = self._runs(question, play, endings)
        effects: tuple[list[Effect], list[Effect]] = [], []
        if self._annotations:
            effects = self._annotations.effects(question, play)
        strategies = tuple(self._strategies(question, plays))
        return Explanation(
            result=result,
            formula=self._property.text,
            followed=followed if len(plays) > 1 else None,
            success_means=question.sides.success,
            failure_means=question.sides.failure,
            success=success,
            failure=failure,
            failure_probability=math.fsum(part.probability for part in parts),
            endings=parts,
            strategies=strategies,
            annotations=tuple(effects[0]),
            constants=tuple(effects[1]),
            settings=tuple(self._settings(question, followed, play)),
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

    def _question(self, query: Query) -> Question:
        def ask(explored_for: Query, work: Work) -> Question:
            asked = [replace(self._property, formula=explored_for)]
            model = self._slicer.slice(asked, also=_saliences(self._slicer, asked))
            space = state_space(with_choices_recorded(model), work)
            model = replace(space.model, properties=(replace(self._property, formula=query),))
            return Question(
                Checker(replace(space, model=model), self._work, [query], SHARP_WIDTH), query
            )

        question = ask(query, self._work)
        if isinstance(query.measure, Until | Always) and question.unexplored.any():
            # Only the states past the bound tell a run that is late from one that is lost.
            room = max(_SMALL, 2 * question.graph.states)
            limited = replace(self._work, max_states=min(self._work.max_states or room, room))
            with suppress(TooLargeError):
                return ask(replace(query, measure=replace(query.measure, bound=None)), limited)
            self._note(
                "the model is large: a run counts as late unless it is lost within the bound"
            )
        return question

    def _plays(self, question: Question, query: Query) -> dict[Optimum, Play]:
        """The first is the one that the query asks for, or else the less welcome one."""
        first = query.optima[-1 if question.is_reward else 0]
        optima = [first]
        if len(Choices(question.graph).nodes):
            optima.append("max" if first == "min" else "min")
        timed = None if question.cycles is None else Timed(question, self._work)
        question.hopeless  # noqa: B018  Both threads need it.

        def play(optimum: Optimum) -> Play:
            if timed:
                return timed.play(optimum, in_full=optimum == first)
            return untimed.play(question, optimum, optimum == first, self._work)

        return dict(zip(optima, self._work.each(play, optima), strict=True))

    def _result(self, question: Question, plays: dict[Optimum, Play]) -> Result:
        name, formula = self._property.name, self._property.formula
        if not isinstance(formula, Query):
            return check(self._model, self._work).results[0]
        if formula.threshold:
            return answers(question.space, self._slicer, self._work, checker=question.checker)[0]
        first = next(iter(plays.values()))
        if formula.optimum or question.space.model.type == "dtmc":
            return Result(name, first.value)
        return Result(name, min=plays.get("min", first).value, max=plays.get("max", first).value)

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

    def _settings(self, question: Question, optimum: Optimum, play: Play) -> list[Setting]:
        if not self._source:
            return []
        asked = replace(self._property, formula=Query(question.measure, optimum))
        found, skipped = setting_effects(
            self._source, question.space.model, asked, float(play.value), self._work
        )
        if skipped:
            self._note(f"the model is too large to check again if {'; or if '.join(skipped)}")
        return found

    def _strategies(self, question: Question, plays: dict[Optimum, Play]) -> Iterator[Strategy]:
        if len(plays) < 2:
            return
        rules = Rules(question, self._work)
        gap = float(plays["max"].value) - float(plays["min"].value)
        if not rules.events:
            return
        if gap <= 2e-6 * float(plays["min"].value):
            self._note("the choice of plans makes no difference to this property")
            return

        def on_missing() -> None:
            self._note('rules with more than two tests need scikit-learn: pip install ".[trees]"')

        def strategy(optimum: Optimum) -> Strategy:
            play = plays[optimum]
            found = rules.find(optimum, play, gap if math.isfinite(gap) else 0.0, on_missing)
            return Strategy(optimum, Result(optimum, play.value), *found)

        finite = (each for each in sorted(plays) if math.isfinite(float(plays[each].value)))
        yield from self._work.each(strategy, finite)


def _saliences(slicer: Slicer, properties: list[Property]) -> list[str]:
    """The flags of the notes whose places matter. They add no states, and show forgetting."""
    if not slicer.model.team:
        return []
    variables = slicer.model.variable
    placed = {
        variables[n].subject for n in slicer.variables(properties) if n != variables[n].subject
    }
    return [flag for flag in map(salience_name, placed) if flag in variables]


def _queries(formula: Formula) -> Iterator[Query]:
    if isinstance(formula, Query):
        yield formula
    elif isinstance(formula, Connective):
        for operand in formula.operands:
            yield from _queries(operand)
