"""Withholds a verdict that needs a choice or a forecast to see hidden state.

A model's choices and forecasts see its whole state. What holds for *all* such strategies holds for
a real agent too. A claim that *some* strategy does well, or badly, holds only with a witness: rules
over the agent's own state, which are then checked like any other model.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

from lisac.ir.formulas import (
    OTHER_OPTIMUM,
    Always,
    Connective,
    Formula,
    Holds,
    Property,
    Query,
    RewardUntil,
    Until,
    is_flat,
    map_operands,
    operands,
    step_bound,
)
from lisac.ir.nodes import Model
from lisac.ir.quantities import evaluate
from lisac.native.explore import TooLargeError
from lisac.native.space import StateSpace
from lisac.native.work import Work
from lisac.passes.clock import on_the_clock, with_clock
from lisac.passes.hidden import HiddenRead, hidden_reads_of_choices, hidden_reads_of_forecasts
from lisac.passes.slicing import Slicer
from lisac.solve.checker import Checker
from lisac.solve.observations import is_known_to_its_holder
from lisac.solve.results import Result, Value, Verdict, combine
from lisac.solve.spaces import free_space, state_space
from lisac.solve.values import UnsolvedError
from lisac.solve.witnesses import fitted_rules, fixed_orders

_SENSED = ("percept", "feedback")
_SEARCHED_STATES = 200_000
"""The search for rules may explore this many states, or twice as many as the check did."""


def as_a_real_agent(
    result: Result, property: Property, checker: Checker, slicer: Slicer, work: Work
) -> Result:
    """`result` is the checker's answer, and `slicer` has the model that its space was made from."""
    if slicer.model.type == "dtmc":
        return result
    sliced = slicer.slice([property])
    reads = hidden_reads_of_forecasts(sliced)
    forecast = next(
        (it for it in reads if not is_known_to_its_holder(checker.space, it.subject)), None
    )
    if not isinstance(result.verdict, bool):
        return _with_free_bounds(result, forecast, sliced, work) if forecast else result
    read = forecast or next(hidden_reads_of_choices(sliced), None)
    if not read or not (forecast or needs_a_witness(property.formula, result.verdict)):
        return result
    # The real agent's forecasts are one of the ways to choose them freely.
    free = Checker(free_space(sliced, work), work) if forecast else None

    def verdict(formula: Formula) -> Verdict:
        if isinstance(formula, Connective):
            return combine(formula.operator, map(verdict, formula.operands))
        part = replace(property, formula=formula)
        claim = (result if formula is property.formula else checker.result(part)).verdict
        if not isinstance(claim, bool):
            return "undecided"
        if free:
            holds = _however_chosen(free, part, claim)
        else:
            holds = not needs_a_witness(formula, claim) or _has_witness(
                checker, part, claim, slicer, work
            )
        return claim if holds else "undecided"

    return result if verdict(property.formula) == result.verdict else withheld(result, read)


def withheld(result: Result, read: HiddenRead) -> Result:
    note = (
        f"it is {str(result.verdict).lower()} in the model, where {read}; it could not be shown"
        " for an agent that goes by its own state"
    )
    assert isinstance(result.verdict, bool)
    return replace(result, verdict="undecided", in_full_view=result.verdict).noting(note)


def needs_a_witness(formula: Formula, claim: bool) -> bool:
    """Whether giving the formula this verdict says, in any part, that some strategy exists."""
    return any(_existential_queries(formula, claim))


def _says_it_is_high(query: Query, claim: bool) -> bool:
    assert query.threshold
    return claim == (query.threshold.relation in (">", ">="))


def _is_existential(query: Query, claim: bool) -> bool:
    return _says_it_is_high(query, claim) == (query.optima == ("max",))


def _claim_on_operands(formula: Formula, claim: bool) -> bool:
    """The verdict on its operands that helps the formula to this one."""
    if isinstance(formula, Query):  # A reward falls as its goal grows, and a probability rises.
        return _says_it_is_high(formula, claim) != isinstance(formula.measure, RewardUntil)
    return claim != (isinstance(formula, Connective) and formula.operator == "not")


Substitute = Callable[[Query], tuple[Checker, Query]]
"""Where and how to ask a query, in place of asking whether some strategy in full view meets it."""


def _bears_out(checker: Checker, property: Property, claim: bool, instead: Substitute) -> bool:
    def asked(query: Query, claim: bool) -> tuple[Checker, Query]:
        inner = map_operands(query, lambda it: labelled(it, _claim_on_operands(query, claim)))
        assert isinstance(inner, Query)
        return instead(inner) if _is_existential(query, claim) else (checker, inner)

    def labelled(formula: Formula, claim: bool) -> Formula:
        if not isinstance(formula, Query):
            return map_operands(
                formula, lambda it: labelled(it, _claim_on_operands(formula, claim))
            )
        where, query = asked(formula, claim)
        return checker.named(where.satisfying(query))

    if isinstance(property.formula, Holds):
        return checker.result(property).verdict is claim
    assert isinstance(property.formula, Query)
    with suppress(UnsolvedError):
        where, query = asked(property.formula, claim)
        return where.result(replace(property, formula=query)).verdict is claim
    return False


def _however_chosen(checker: Checker, property: Property, claim: bool) -> bool:
    def of_every_strategy(query: Query) -> tuple[Checker, Query]:
        return checker, replace(query, optimum=OTHER_OPTIMUM[query.optima[0]])

    return _bears_out(checker, property, claim, of_every_strategy)


def _has_witness(
    checker: Checker, property: Property, claim: bool, slicer: Slicer, work: Work
) -> bool:
    def holds_under(full: Checker, ruled: StateSpace) -> bool:
        return _bears_out(full, property, claim, lambda query: (full.on(ruled), query))

    if any(holds_under(checker, ruled) for ruled in fixed_orders(checker.space)):
        return True
    room = max(_SEARCHED_STATES, 2 * checker.graph.states)
    limited = replace(work, max_states=min(work.max_states or room, room))
    # A slice drops what the agent senses and no plan reads, but a rule can go by that too.
    sensed = [it.name for it in slicer.model.subjects if it.kind in _SENSED and not it.hidden]
    slices = slicer.slice([property], also=sensed), slicer.slice([property])
    for model, guide in (
        each for it in dict.fromkeys(slices) for each in _searches(it, property, claim)
    ):
        with suppress(TooLargeError):
            full = Checker(state_space(model, limited), work)
            rules = fitted_rules(full, guide.measure, guide.optima[0], work)
            if any(holds_under(full, ruled) for ruled in rules):
                return True
    return False


def _searches(sliced: Model, property: Property, claim: bool) -> Iterator[tuple[Model, Query]]:
    """Models in which to fit rules, each with the query that they should be good for."""
    for query in _existential_queries(property.formula, claim):
        if (bound := step_bound(query.measure)) is None:
            yield sliced, query
            continue
        if query is property.formula and is_flat(query):  # An agent knows the cycle's number.
            cycles = int(evaluate(bound, sliced.parameters))
            clocked = replace(query, measure=on_the_clock(query.measure, cycles))
            yield with_clock(sliced, cycles), clocked
        if isinstance(query.measure, Until | Always):
            yield sliced, replace(query, measure=replace(query.measure, bound=None))


def _existential_queries(formula: Formula, claim: bool) -> Iterator[Query]:
    if isinstance(formula, Query) and _is_existential(formula, claim):
        yield formula
    for operand in operands(formula):
        yield from _existential_queries(operand, _claim_on_operands(formula, claim))


def _with_free_bounds(result: Result, read: HiddenRead, sliced: Model, work: Work) -> Result:
    """A number that a real agent need not achieve, with bounds that hold for it."""
    [property] = sliced.properties
    note = f"this may not be the running agent's value, since {read}"
    if isinstance(property.formula, Query) and is_flat(property.formula):
        both = replace(property, formula=Query(property.formula.measure))
        free = Checker(free_space(sliced, work), work).result(both)
        if free.verdict is None and free.min and free.max:
            if Value(free.min.low, free.max.high).is_precise:
                return result
            note += f"; that lies between {free.min} and {free.max}"
    return result.noting(note)
