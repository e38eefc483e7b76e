"""The experiments of Walker's Design-World paper: where does each strategy help, and where harm?

python benchmarks/design_world.py [--out FOLDER]

Each strategy is set against two All-Implicit designers, at each radius, in each task. The model is
specs/design-world.lisa; this file holds only the paper's settings and its test.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import groupby, repeat
from pathlib import Path

import lisac

PROGRAM = Path(__file__).parents[1] / "specs" / "design-world.lisa"
SIZE = {"size": 16, "copies": 3, "pieces": 12, "places": 4}
STRATEGIES = {
    "Close-Consequence": {"second_strategy": 2},
    "Explicit-Warrant": {"first_strategy": 3, "second_strategy": 3},
}
TASKS = {
    "Standard": "standard",
    "Zero-Invalids": "zero_invalids",
    "Zero-NonMatching-Beliefs": "zero_nonmatching_beliefs",
}
COSTS = {"messages": "1", "inferences": "1", "retrievals": "0.01"}
SIGNIFICANT = 0.05
SETTINGS_NEEDED = 2
"""A strategy is beneficial, or detrimental, if it is significantly so at this many radii."""


def measures(options):
    """One simulation serves all tasks, since the designers do not know how they are scored."""
    costs = "".join(f' - {getattr(options, reward)} * R{{"{reward}"}}' for reward in COSTS)
    for name, task in TASKS.items():
        yield f'"{name}: performance": #[Score in task <{task}>]{costs}'
        yield f'"{name}: raw score": #[Score in task <{task}>]'


def compared(strategy, radius, options):
    return lisac.load(PROGRAM).compare(
        lisac.load(PROGRAM, STRATEGIES[strategy]),
        constants={**SIZE, "radius": radius},
        measures=list(measures(options)),
        until="^[Finished]",
        runs=options.runs,
        seed=options.seed + 2 * radius,  # A comparison takes two seeds.
        threads=1,
    )


def is_significant(row):
    return row.ks[1] < SIGNIFICANT


def stretches(radii):
    """As in `1-3, 7`."""
    runs = ([r for _, r in run] for _, run in groupby(enumerate(radii), lambda it: it[1] - it[0]))
    return ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs) or "none"


def verdict(rows):
    helps, harms = (
        [at for at, row in rows.items() if is_significant(row) and sign * row.difference.value > 0]
        for sign in (1, -1)
    )
    words = {"beneficial": helps, "detrimental": harms}
    found = " and ".join(word for word, radii in words.items() if len(radii) >= SETTINGS_NEEDED)
    return f"{found or 'neither'} (helps at {stretches(helps)}; harms at {stretches(harms)})"


def report(strategy, comparison):
    for name in (row.name for row in comparison.points[0].rows):
        rows = {int(point.constants["radius"]): point[name] for point in comparison.points}
        print(f"\n{strategy}, {name}: {verdict(rows)}")
        print(f"{'radius':>6} {'All-Implicit':>13} {'difference':>11} {'KS':>5} {'p':>7}")
        for radius, row in rows.items():
            figures = f"{row.a.value:13.1f} {row.difference.value:+11.1f}"
            mark = " *" if is_significant(row) else ""
            print(f"{radius:6} {figures} {row.ks[0]:5.2f} {row.ks[1]:7.4f}{mark}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", type=Path, default=Path(), help="the folder for the plots")
    parser.add_argument("--radii", type=int, nargs="+", default=range(1, SIZE["size"] + 1))
    parser.add_argument("--runs", type=int, default=100, help="dialogues for each point")
    parser.add_argument("--seed", type=int, default=1)
    for reward, cost in COSTS.items():
        parser.add_argument(f"--{reward}", default=cost, metavar="COST", help=f"default {cost}")
    options = parser.parse_args()
    radii = sorted(set(options.radii))
    with ProcessPoolExecutor() as pool:
        results = {it: pool.map(compared, repeat(it), radii, repeat(options)) for it in STRATEGIES}
        for strategy, parts in results.items():
            first, *others = parts
            points = tuple(point for part in (first, *others) for point in part.points)
            report(strategy, comparison := replace(first, points=points))
            if others:
                comparison.plot(options.out / f"design-world-{strategy.lower()}.svg")


if __name__ == "__main__":
    main()
