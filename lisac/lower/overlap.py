"""Whether the contexts of plans can hold together, as formulas over the ranges of their names."""

from collections import ChainMap, Counter
from collections.abc import Mapping, Sequence

from lisac.ir.expressions import COMPARISONS, Expr, Op, Ref, any_of, op, references
from lisac.ir.formulas import MIRRORED
from lisac.ir.intervals import Interval, interval, simplify

_WORK_LIMIT = 300_000
"""Past this the contexts count as overlapping, which changes the model's type but no value."""
_FEW = 24


def overlapping(contexts: Sequence[Expr], ranges: Mapping[str, Interval]) -> list[int]:
    """The positions of the contexts that can hold with another; of many, all if any can."""
    contexts = [_unguarded(context) for context in contexts]
    if not _two_can_hold(contexts, ranges):
        return []
    return [
        at
        for at, context in enumerate(contexts)
        if len(contexts) > _FEW
        or _two_can_hold([context, any_of([*contexts[:at], *contexts[at + 1 :]])], ranges)
    ]


def _two_can_hold(contexts: Sequence[Expr], ranges: Mapping[str, Interval]) -> bool:
    # Taking each sum as a name of its own settles `x < y` against `x >= y` at once.
    sums: dict[str, Interval] = {}
    relaxed = [_name_sums(context, ranges, sums) for context in contexts]
    return _search(relaxed, ChainMap(sums, dict(ranges)) if sums else ranges) and (
        not sums or _search(contexts, ranges)
    )


def _search(contexts: Sequence[Expr], ranges: Mapping[str, Interval]) -> bool:
    """Halve the range of one name after another, until two contexts hold or too few can."""
    names = [name for context in contexts for name in references(context)]
    work = _WORK_LIMIT + 64 * len(names)
    pending = [(list(contexts), {name: ranges[name] for name in names})]
    while pending:
        contexts, box = pending.pop()
        contexts = [kept for context in contexts if (kept := simplify(context, box)[0]) != 0]
        if len(contexts) < 2:
            continue
        names = [name for context in contexts for name in references(context)]
        work -= len(names)
        if contexts.count(1) > 1 or work < 0:
            return True
        box = {name: box[name] for name in names}
        [(name, _)] = Counter(names).most_common(1)
        low, high = box[name]
        middle = (low + high) // 2
        pending += [(contexts, box | {name: half}) for half in ((low, middle), (middle + 1, high))]
    return False


def _name_sums(expr: Expr, ranges: Mapping[str, Interval], sums: dict[str, Interval]) -> Expr:
    if not isinstance(expr, Op):
        return expr
    if expr.operator not in COMPARISONS:
        return op(expr.operator, *(_name_sums(part, ranges, sums) for part in expr.operands))
    factors: Counter[Expr] = Counter()
    _add_terms(Op("-", expr.operands), 1, factors)
    constant = factors.pop(1, 0)
    terms = sorted(((term, n) for term, n in factors.items() if n), key=repr)
    if not terms or (len(terms) == 1 and isinstance(terms[0][0], Ref)):
        return expr
    sign = 1 if terms[0][1] > 0 else -1
    whole = op("+", *(op("*", sign * n, term) for term, n in terms))
    sums[repr(whole)] = interval(whole, ranges)
    relation = MIRRORED.get(expr.operator, expr.operator) if sign < 0 else expr.operator
    return op(relation, Ref(repr(whole)), -sign * constant)


def _add_terms(expr: Expr, factor: int, factors: Counter[Expr]) -> None:
    match expr:
        case int():
            factors[1] += factor * expr
        case Op("+", terms):
            for term in terms:
                _add_terms(term, factor, factors)
        case Op("-", (left, right)):
            _add_terms(left, factor, factors)
            _add_terms(right, -factor, factors)
        case Op("*", (int(number), term) | (term, int(number))):
            _add_terms(term, factor * number, factors)
        case _:
            factors[expr] += factor


def _unguarded(expr: Expr) -> Expr:
    if not isinstance(expr, Op):
        return expr
    operands = [_unguarded(operand) for operand in expr.operands]
    return operands[2] if expr.operator == "guard" else op(expr.operator, *operands)
