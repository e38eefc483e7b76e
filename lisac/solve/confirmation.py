"""Holds another model checker's answers against the default engine's checked ones.

Storm and PRISM iterate in floating point, and on a stiff model they can stop far from the value.
"""

from dataclasses import replace

from lisac.ir.nodes import Model
from lisac.native.explore import TooLargeError
from lisac.native.work import Work
from lisac.passes.hidden import hidden_reads_of_choices
from lisac.passes.slicing import Slicer
from lisac.solve.engine import check
from lisac.solve.results import PRECISION, CheckReport, Result, Value
from lisac.solve.sight import needs_a_witness, withheld

_MOST_STATES = 2 * 10**7
"""Beyond this, the peer was probably chosen because the default engine is out of its depth."""


def confirmed(report: CheckReport, peer: str, model: Model, work: Work) -> CheckReport:
    """Each result is checked, or is labelled as the peer's."""
    limited = replace(work, max_states=min(work.max_states or _MOST_STATES, _MOST_STATES))
    try:
        ours = check(model, limited, asks_storm=False).results
    except TooLargeError:
        ours = tuple(Result(it.name, verdict="undecided") for it in report.results)
    results = []
    for property, theirs, checked in zip(model.properties, report.results, ours, strict=True):
        result = _chosen(theirs, checked, peer, report.exact)
        if checked.verdict == "undecided" and isinstance(result.verdict, bool):
            read = next(hidden_reads_of_choices(Slicer(model).slice([property])), None)
            if read and needs_a_witness(property.formula, result.verdict):
                result = withheld(result, read)
        results.append(result)
    return replace(report, results=tuple(results))


def _chosen(theirs: Result, ours: Result, peer: str, exact: bool) -> Result:
    if ours.in_full_view is not None:
        return ours
    if ours.verdict == "undecided":
        return ours if theirs.verdict == "undecided" else theirs.unconfirmed(peer)
    if theirs.verdict == "undecided":
        return ours.noting(f"{peer} left this undecided, so it is the default engine's answer")
    values = ((value, ours.values.get(key, value)) for key, value in theirs.values.items())
    if theirs.verdict == ours.verdict and all(_agree(*pair) for pair in values):
        return theirs if exact else ours
    said = [str(theirs.verdict).lower()] if theirs.verdict is not None else []
    said += [f"{key} {value}" for key, value in theirs.values.items()]
    return ours.noting(
        f"{peer}'s answer ({', '.join(said)}) fails the check, so this is the default engine's"
    )


def _agree(theirs: Value, ours: Value) -> bool:
    if ours.is_beyond_doubles and theirs.exact is None:
        return False
    return ours.low * (1 - PRECISION) <= float(theirs) <= ours.high * (1 + PRECISION)
