"""The three experiments of CAST-O, on specs/wumpus.lisa. docs/wumpus.md discusses the results.

python benchmarks/wumpus.py [--runs N] [--figures FOLDER]
"""

import argparse
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure
from scipy.stats import ks_2samp

import lisac

SOURCE = Path(__file__).parents[1] / "specs" / "wumpus.lisa"
STEPS = 150
WORLD = {
    "width": 20, "height": 20, "wumpuses": 20, "pits": 8, "piles": 20,
    "carrier_radius": 5, "fighter_radius": 3, "ages": 5, "patience": 30, "slip": "0.1",
}  # fmt: skip
COMBINATIONS = range(5)
"""Combination n has the first n kinds of belief: 0 is Team B, and 4 is Team A."""
TEAMS = {"Team A": 4, "Team B": 0}
FIGHTERS = range(2, 7)

KILLS = "count(w in 1..wumpuses: ^[Dead <w>])"
MEASURES = {
    "wumpuses left": f"wumpuses - {KILLS}",
    "gold left": "count(g in 1..piles: ~^[Taken <g>])",
    "asks": 'R{"asks"}',
    "tells": 'R{"tells"}',
    "asks per kill": f'R{{"asks"}} / {KILLS}',
    "tells per kill": f'R{{"tells"}} / {KILLS}',
}
PAPER = {
    "tells per kill": {0: 5.9, 4: 2.23},
    "asks per kill": {0: 13.8, 1: 11.1, 2: 9.36, 3: 7.97, 4: 5.39},
}
"""By combination, as far as its text gives them."""


def measure(combination: int, fighters: int, runs: int, **changed: int) -> dict:
    beliefs = {f"belief{kind}": int(kind <= combination) for kind in range(1, 5)}
    team = lisac.load(SOURCE, {**WORLD, **beliefs, "fighters": fighters, **changed})
    measures = [f'"{name}": {formula}' for name, formula in MEASURES.items()]
    seed = 10 * fighters + combination
    report = team.simulate(measures=measures, cycles=STEPS, runs=runs, seed=seed)
    return {result.name: result for result in report.results}


def table(title: str, columns: dict[str, dict]) -> None:
    print(f"\n| {title} | {' | '.join(MEASURES)} |\n|{' --- |' * (len(MEASURES) + 1)}")
    for label, results in columns.items():
        cells = (f"{r.value:.2f} ± {r.high - r.value:.2f}" for r in results.values())
        print(f"| {label} | {' | '.join(cells)} |", flush=True)


def draw(path: Path, axis: str, lines: dict[str, dict[int, dict]], paper: dict) -> None:
    figure = Figure(figsize=(7, 2.6), layout="constrained")
    for axes, name in zip(figure.subplots(1, 2), PAPER, strict=True):
        for label, points in lines.items():
            results = [point[name] for point in points.values()]
            errors = [result.high - result.value for result in results]
            axes.errorbar(list(points), [r.value for r in results], errors, marker="o", label=label)
            axes.set_xticks(list(points))
        if name in paper:
            axes.plot(list(paper[name]), list(paper[name].values()), "kx", label="paper")
        axes.set(xlabel=axis, ylabel=name, ylim=(0, None))
    axes.legend()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "wumpus"}):
        figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000, help="random worlds for each setting")
    parser.add_argument("--figures", type=Path, help="a folder for the plots")
    arguments = parser.parse_args()

    kinds = {n: measure(n, 3, arguments.runs) for n in COMBINATIONS}
    table("Team", {team: kinds[n] for team, n in TEAMS.items()})
    for name in PAPER:
        test = ks_2samp(*(kinds[n][name].values for n in TEAMS.values()), nan_policy="omit")
        print(f"Kolmogorov-Smirnov, {name}: D = {test.statistic:.2f}, p = {test.pvalue:.2g}")
    table("Combination", {str(n): results for n, results in kinds.items()})
    sizes = {
        team: {f: kinds[n] if f == 3 else measure(n, f, arguments.runs) for f in FIGHTERS}
        for team, n in TEAMS.items()
    }
    table("Fighters", {f"{f}, {team}": sizes[team][f] for team in TEAMS for f in FIGHTERS})
    brief = {team: measure(n, 3, arguments.runs, ages=1) for team, n in TEAMS.items()}
    table("Ages up to 1", brief)
    if folder := arguments.figures:
        folder.mkdir(parents=True, exist_ok=True)
        draw(folder / "wumpus-beliefs.svg", "combination", {"lisac": kinds}, PAPER)
        draw(folder / "wumpus-sizes.svg", "fighters", sizes, {})


if __name__ == "__main__":
    main()
