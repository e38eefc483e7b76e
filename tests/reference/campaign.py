"""Judges lisac on odd programs: `python -m tests.reference.campaign FIRST COUNT`.

For each seed the compiled model must behave as the reference's does, state by state, and the
default engine must give the reference's exact values. A program that fails is printed.
"""

import sys
from collections import Counter
from fractions import Fraction
from itertools import count
from typing import NamedTuple

import lisac
from tests.agreement import disagreements
from tests.reference.arithmetic import BadIndex
from tests.reference.bisimulation import difference
from tests.reference.enumerator import enumerate_program, free_beliefs
from tests.reference.forecasts import closed_loop
from tests.reference.graph import Graph, Move, TooLarge
from tests.reference.interpreted import interpreted_graph
from tests.reference.model_type import model_type
from tests.reference.odd.generator import odd_entries
from tests.reference.odd.meaning import meaning
from tests.reference.odd.printer import text_of
from tests.reference.program import Program
from tests.reference.values import Solver

MOST_STATES, MOST_FREE = 100, 3


class ExactSolver(Solver):
    def measure(self, measure, optimum, number):
        return super().measure(measure, optimum, Fraction)


class Sample(NamedTuple):
    entries: list
    text: str
    select: str | None
    program: Program
    graph: Graph | None
    """None if a bad index can be reached."""


def sample(seed):
    """The first of the seed's programs that is small enough to be solved in fractions."""
    select = (None, None, None, "uniform", "first")[seed % 5]
    attempts = count()
    while True:
        entries = odd_entries(f"{seed} {next(attempts)}")
        program = meaning(entries)
        if len(free_beliefs(program)) > MOST_FREE:
            continue
        try:
            graph = enumerate_program(program, select, MOST_STATES)
        except TooLarge:
            continue
        except BadIndex:
            graph = None
        return Sample(entries, text_of(entries, seed), select, program, graph)


def exact_results(case):
    """In the order of the properties."""
    solver = ExactSolver(closed_loop(case.graph, case.program, ExactSolver))
    is_mdp = model_type(case.program, case.select, forecasts_are_free=False) == "mdp"
    return [solver.answer(each.formula, is_mdp, Fraction) for each in case.program.properties]


def assert_behaves_alike(case, model):
    """No run tells the two apart, by beliefs, counters, plans or rewards."""
    assert model.type == model_type(case.program, case.select), "the type of the model"
    compiled = interpreted_graph(model)
    own = [it.name for it in (*case.program.beliefs, *case.program.counters, *case.program.plans)]
    spelling = {name.casefold(): name for name in own}
    for names in compiled.names:
        names.update({spelling.get(name.casefold(), name): it for name, it in names.items()})
    for moves in compiled.moves:
        moves[:] = [
            Move({k.casefold(): v for k, v in m.rewards.items()}, m.outcomes) for m in moves
        ]
    run = difference(case.graph, compiled, own)
    assert run is None, f"the lowering differs after {run}"


def judge(case):
    """Raises unless lisac agrees. Returns the kind of program that it was."""
    compilation = lisac.loads(case.text, select=case.select)
    if case.graph is None:
        try:
            compilation.check()
        except lisac.LisaError as error:
            assert "out of range" in str(error) or "divisor" in str(error), error
            return "bad index"
        raise AssertionError("a bad index went unnoticed")
    assert_behaves_alike(case, compilation.model)
    report = compilation.check()
    names = [result.name for result in report.results]
    wrong = disagreements(report, dict(zip(names, exact_results(case), strict=True)))
    assert not wrong, f"the values differ: {wrong}"
    return report.type


def main(first, number):
    tally = Counter()
    for seed in range(first, first + number):
        case = sample(seed)
        try:
            tally[judge(case)] += 1
        except Exception as error:
            tally["wrong"] += 1
            print(f"// seed {seed}, select {case.select}: {error!r}\n{case.text}\n", flush=True)
        if tally.total() % 100 == 0 or tally.total() == number:
            print(f"// up to seed {seed}: {dict(tally)}", flush=True)
    return int(tally["wrong"] > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
