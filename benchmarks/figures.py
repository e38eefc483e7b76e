"""Prints the tables of docs/performance.md from results.json, and draws its chart."""

import json
from statistics import geometric_mean

import matplotlib.pyplot as plt
from cases import SIZES
from checking import REFERENCE, RESULTS
from processes import HERE

CHART = HERE.parent / "docs/figures/checking.svg"
HEADINGS = (
    "Program | States | lisac, s | Storm, s | PRISM, s | Ratio | lisac, MiB | Storm, MiB | Share"
)


def fastest(row, prefix=""):
    """The quickest run that did not give up. If it was stopped, it bounds all the others too."""
    runs = (run for name, run in row["peers"].items() if name.startswith(prefix))
    runs = (run for run in runs if run["outcome"] != "failed")
    return min(runs, key=lambda run: run["seconds"], default={"outcome": "not run"})


def ratio(row):
    return fastest(row)["seconds"] / row["lisac"]["seconds"]


def cells(row):
    def bounded(run, text, sign=">"):
        return f"{sign} {text}" if run["outcome"] == "stopped" else text

    ours, storm = row["lisac"], row["peers"][REFERENCE]
    peers = (fastest(row, peer) for peer in ("Storm", "PRISM"))
    return [
        row["program"] + (" †" if row["aside"] else ""),
        f"{row['states']:,}",
        f"{ours['seconds']:.1f}",
        *(bounded(run, f"{run['seconds']:.1f}") if "seconds" in run else "" for run in peers),
        bounded(fastest(row), f"{ratio(row):.1f}"),
        f"{ours['mebibytes']:,}",
        bounded(storm, f"{storm['mebibytes']:,}"),
        bounded(storm, f"{ours['mebibytes'] / storm['mebibytes']:.2f}", "<"),
    ]


def draw(rows):
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "lisac"})
    figure, axes = plt.subplots(figsize=(7, 4), layout="constrained")
    axes.scatter([r["states"] for r in rows], [r["lisac"]["seconds"] for r in rows], label="lisac")
    for peer, colour in (("Storm", "C1"), ("PRISM", "C2")):
        for outcome, marker in (("finished", "o"), ("stopped", "^")):
            chosen = [row for row in rows if fastest(row, peer)["outcome"] == outcome]
            points = (
                [row["states"] for row in chosen],
                [fastest(r, peer)["seconds"] for r in chosen],
            )
            axes.scatter(*points, label=f"{peer}, {outcome}", color=colour, marker=marker)
    axes.set(xscale="log", yscale="log", xlabel="states", ylabel="seconds, whole process")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(CHART, metadata={"Date": None})


def main():
    rows = json.loads(RESULTS.read_text())
    for size in SIZES:
        if chosen := [row for row in rows if row["size"] == size]:
            print(f"\n| {HEADINGS} |\n| --- |" + " ---: |" * HEADINGS.count("|"))
        for row in sorted(chosen, key=lambda row: row["aside"]):
            print("|", " | ".join(cells(row)), "|")
        for aside, name in ((False, "tuned on"), (True, "kept aside")):
            if ratios := [ratio(row) for row in chosen if row["aside"] == aside]:
                print(f"Geometric mean, {name}: {geometric_mean(ratios):.1f}")
    draw(rows)


if __name__ == "__main__":
    main()
