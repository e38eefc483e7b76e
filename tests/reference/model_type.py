"""Whether a program is a DTMC or an MDP, by trying every value of what its contexts read."""

from itertools import combinations, product

from tests.reference.arithmetic import BadIndex, names_in, value
from tests.reference.enumerator import free_beliefs


def model_type(program, select=None, forecasts_are_free=True):
    competing = not select and any(
        first.trigger
        and (first.trigger, first.priority) == (second.trigger, second.priority)
        and _hold_together(program, first.context, second.context)
        for first, second in combinations(program.plans, 2)
    )
    computed = [] if forecasts_are_free else [forecast.name for forecast in program.forecasts]
    return "mdp" if competing or set(free_beliefs(program)).difference(computed) else "dtmc"


def _hold_together(program, *contexts):
    ranges = {counter.name: range(counter.low, counter.high + 1) for counter in program.counters}
    read = sorted(set().union(*map(names_in, contexts)))
    for values in product(*(ranges.get(name, (0, 1)) for name in read)):
        names = dict(zip(read, values, strict=True))
        try:
            if all(value(context, names) for context in contexts):
                return True
        except BadIndex:
            continue
    return False
