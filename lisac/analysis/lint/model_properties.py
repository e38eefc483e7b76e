"""Properties that hold only because their premise never does."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from lisac.analysis.lint.facts import warning
from lisac.analysis.lint.watch import Explored, Suspicion, Watch
from lisac.ir import formulas
from lisac.ir.expressions import Expr, Op, negate, references
from lisac.ir.formulas import Always, Connective, Formula, Holds, Property, Query, Until
from lisac.ir.quantities import Quantity, evaluate
from lisac.solve.reach import NEVER, Mask, on_nodes


def vacuous_properties(watch: Watch) -> Iterator[Suspicion]:
    spans = dict(watch.facts.program.property_spans)
    for property in watch.model.properties:
        for premise, cycles in _premises(watch, property):
            title = f'"{property.name}" holds only because its premise never does'
            hint = "check the premise; to require that it can hold, add `P>0 [ F ... ]`"
            if cycles == 0:
                title = f'"{property.name}" holds only because its premise is false at the start'
                hint = "to ask it of every state, write `P>=1 [ G ... ]` around it"
            elif cycles < NEVER:
                title += f" within {cycles} cycles"
            trap = warning("vacuous-property", title, spans[property.name], hint, property.name)
            holds = watch.state(premise)
            states = partial(_if_unmet, premise=holds, cycles=cycles)
            causes = frozenset(("never-set", name) for name in references(premise))
            yield Suspicion(trap, states, [holds], never=True, unless=causes)


def _if_unmet(seen: Explored, premise: Expr, cycles: int) -> Mask | None:
    nearest = seen.edges.cycles_to(on_nodes(seen.space.graph, seen[premise]))[seen.space.initial]
    return np.zeros_like(seen[premise]) if nearest.min() > min(cycles, NEVER - 1) else None


def _premises(watch: Watch, property: Property) -> Iterator[tuple[Expr, int]]:
    """Each premise, with the number of cycles in which it would have to hold."""

    def cycles(bound: Quantity | None) -> int:
        is_free = bound is None or part is not property.formula
        return NEVER if is_free or bound is None else int(evaluate(bound, watch.model.parameters))

    is_implication = "=>" in property.text
    if is_implication and (premise := _premise(property.formula)) is not None:
        yield premise, 0
    for part in formulas.walk(property.formula):
        match part:
            case Query(Always(hold, bound)) if (premise := _premise(hold)) is not None:
                # In `G a or b`, neither side is a premise, though `~a or b` has one.
                if is_implication or not isinstance(premise, Op):
                    yield premise, cycles(bound)
            case Query(Until(Holds(1), Holds(Op("and", (premise, *_))), bound), _, threshold):
                if threshold and threshold.relation in ("<", "<="):
                    yield premise, cycles(bound)


def _premise(formula: Formula) -> Expr | None:
    """The `a` of `a => b`, which has become `~a or b`, or of `~(a and b)`."""
    match formula:
        case Holds(Op("or", (first, *_))) | Connective("or", (Holds(first), *_)):
            return negate(first)
        case Holds(Op("not", (Op("and", (first, *_)),))):
            return first
        case Holds(1):
            return 0
    return None
