"""The answer to a query, by trying every set of its constraints: docs/acts.md."""

from itertools import combinations

from tests.team_reference import structure as s
from tests.team_reference.reading import OPERATORS
from tests.team_reference.roster import RESULTS


def flags(query):
    return {each.column: f"{query.name} fails on {each.column}" for each in query.constraints}


def answer(agent, query):
    """The performative, and what the asker learns."""
    columns, *rows = (row.cells for row in agent.named(s.Table)[query.table].rows)
    rows = {number: dict(zip(columns, row, strict=True)) for number, row in enumerate(rows, 1)}

    def meeting(constraints):
        return [
            number
            for number, row in rows.items()
            if all(OPERATORS[c.relation](row[c.column], c.value) for c in constraints)
        ]

    everything = set(query.constraints)
    sets = [set(c) for n in range(len(everything) + 1) for c in combinations(everything, n)]
    met, failing = [c for c in sets if meeting(c)], [c for c in sets if not meeting(c)]
    matches, blamed, nearest = meeting(everything), set(), set()
    performative = "notify" if matches else "failure"
    if not matches and "CAP" in agent.protocols:
        performative = "correction"
        blamed = {c.column for each in failing if not any(o < each for o in failing) for c in each}
    if not matches and "SAP" in agent.protocols:
        for kept in (each for each in met if not any(other > each for other in met)):
            for c in everything - kept:
                if isinstance(c.value, int):
                    misses = {n: abs(rows[n][c.column] - c.value) for n in meeting(kept)}
                    nearest |= {n for n, miss in misses.items() if miss == min(misses.values())}
        performative = "suggestion" if nearest else performative
    numbers = (len(matches), len(nearest), min(matches or nearest, default=0))
    learned = [(f"{query.name} {word}", n) for word, n in zip(RESULTS, numbers, strict=True)]
    learned += [(note, s.BELIEVES * (c in blamed)) for c, note in flags(query).items()]
    return performative, tuple(learned)
