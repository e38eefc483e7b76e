"""Forecasts in the loop, as docs/steering.md defines them."""

from dataclasses import replace
from itertools import product

from tests.reference.enumerator import free_beliefs


def closed_loop(free, program, solver_of):
    """The graph `free`, less the moves in which a forecast differs from what its query gives."""
    frozen = solver_of(_with_beliefs(free, program, lambda name, state: free.names[state][name]))
    held = {each.name: frozen.satisfying(each.formula) for each in program.forecasts}
    return _with_beliefs(free, program, lambda name, state: state in held[name])


def _with_beliefs(graph, program, holds):
    """Keep only the moves in which each forecast is `holds(its name, the state)`."""
    free = free_beliefs(program)
    values = [dict(zip(free, row, strict=True)) for row in product((0, 1), repeat=len(free))]
    moves = [
        [
            move
            for move, chosen in zip(moves, values, strict=True)
            if all(chosen[f.name] == holds(f.name, state) for f in program.forecasts)
        ]
        for state, moves in enumerate(graph.moves)
    ]
    return replace(graph, moves=moves)
