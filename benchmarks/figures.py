"""Prints the table of docs/performance.md from results.json, and draws its chart."""

import json
from statistics import geometric_mean

import matplotlib.pyplot as plt
from cases import SIZES
from checking import RESULTS
from processes import HERE

CHART = HERE.parent / "docs/figures/checking.svg"


def best(row, tool=""):
    """The name and the run of the fastest engine. If none finished, the one stopped soonest."""
    runs = [(name, run) for name, run in row["peers"].items() if name.startswith(tool)]
    for outcome in ("finished", "stopped"):
        if found := [pair for pair in runs if pair[1]["outcome"] == outcome]:
            return min(found, key=lambda pair: pair[1]["seconds"])
    return None, None


def ratio(row):
    """Against the fastest peer. One that was stopped before the best had finished bounds it."""
    runs = [run for run in row["peers"].values() if run["outcome"] != "failed"]
    run = min(runs, key=lambda run: run["seconds"] + (run["outcome"] == "stopped"))
    return run["seconds"] / row["lisac"]["seconds"], run["outcome"] == "stopped"


def peer_cell(row, tool):
    name, run = best(row, tool)
    if not run:
        return "fails" if any(name.startswith(tool) for name in row["peers"]) else "not run"
    if run["outcome"] == "stopped":
        return f"> {run['seconds']:.0f} s"
    return f"{run['seconds']:.1f} s, {name.split()[1]}"


def table_row(row):
    ours, sparse = row["lisac"], row["peers"]["Storm sparse"]
    times, is_bound = ratio(row)
    at_least = "> " if sparse["outcome"] == "stopped" else ""
    return [
        row["program"] + ("*" if row["aside"] else ""),
        f"{row['states']:,}",
        f"{ours['seconds']:.2f} s",
        peer_cell(row, "Storm"),
        peer_cell(row, "PRISM"),
        f"{'> ' if is_bound else ''}{times:.1f}",
        f"{ours['mebibytes']:,}",
        f"{at_least}{sparse['mebibytes']:,}",
    ]


def draw(rows):
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "lisac"})
    figure, axes = plt.subplots(figsize=(7, 4), layout="constrained")
    for label, colour in (("lisac", "C0"), ("fastest peer", "C1"), ("peer, stopped", "C1")):
        points = [
            (row["states"], row["lisac"]["seconds"] * (1 if label == "lisac" else ratio(row)[0]))
            for row in rows
            if label == "lisac" or ratio(row)[1] == ("stopped" in label)
        ]
        if points:
            marker = "^" if "stopped" in label else "o"
            axes.scatter(*zip(*points, strict=True), label=label, color=colour, marker=marker)
    axes.set(xscale="log", yscale="log", xlabel="states", ylabel="seconds, whole process")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(CHART, metadata={"Date": None})


def main():
    rows = json.loads(RESULTS.read_text())
    for size in SIZES:
        chosen = sorted((row for row in rows if row["size"] == size), key=lambda row: row["aside"])
        print("\n| Program | States | lisac | Storm | PRISM | Ratio | lisac MiB | Storm MiB |")
        print("| --- |" + " ---: |" * 7)
        for row in chosen:
            print("|", " | ".join(table_row(row)), "|")
        for aside, name in ((False, "tuned on"), (True, "kept aside")):
            if ratios := [ratio(row)[0] for row in chosen if row["aside"] == aside]:
                print(f"\nGeometric mean, {name}: {geometric_mean(ratios):.1f}")
    draw(rows)


if __name__ == "__main__":
    main()
