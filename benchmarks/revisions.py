"""`lisac check` beside another version of lisac, as whole processes, by turns.

python benchmarks/revisions.py OTHER/bin/lisac --size 1e6
"""

import argparse
import json
import math
import statistics

from cases import KEPT_ASIDE, SIZES, TUNED_ON, program
from processes import LISAC, timed


def values(run):
    results = json.loads(run.output)["results"]
    return [float(it[key]) for it in results for key in ("value", "min", "max") if key in it]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("other", help="the other version's command")
    parser.add_argument("--size", choices=SIZES, default="1e6")
    parser.add_argument("--runs", type=int, default=3, help="the best of so many counts")
    arguments, ratios = parser.parse_args(), []
    print("| Program | Other, s | This, s | Ratio | Other, MiB | This, MiB |")
    for name, settings in (TUNED_ON | KEPT_ASIDE).items():
        if not (setting := settings[SIZES.index(arguments.size)]):
            continue
        line = ["check", program(name), "--json", *(f"--const={it}" for it in setting.split())]
        rounds = [
            [timed([*command, *line]) for command in ([arguments.other], LISAC)]
            for _ in range(arguments.runs)
        ]
        other, this = (min(runs, key=lambda run: run.seconds) for runs in zip(*rounds, strict=True))
        pairs = zip(values(other), values(this), strict=True)
        assert all(math.isclose(*pair, rel_tol=2e-6) for pair in pairs), name
        ratios.append(this.seconds / other.seconds)
        times = f"{other.seconds:.2f} | {this.seconds:.2f} | {ratios[-1]:.2f}"
        print(f"| {name} | {times} | {other.mebibytes:.0f} | {this.mebibytes:.0f} |", flush=True)
    print(f"The geometric mean is {statistics.geometric_mean(ratios):.2f}.")


if __name__ == "__main__":
    main()
