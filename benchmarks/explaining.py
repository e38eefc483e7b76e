"""`lisac explain` against `lisac check` of the same property, as whole processes.

python benchmarks/explaining.py [PROGRAM ...]
"""

import argparse
import sys

from cases import TUNED_ON, program
from processes import LISAC, timed

from lisac import load

MOST = 3.0
"""The cost of explaining, in checks."""
REPEATS = 3


def compare(name, constants):
    """For each property, the best time of each command."""
    options = [program(name), "--const", constants.replace(" ", ",")]
    for property in load(program(name)).model.properties:
        commands = ([*LISAC, verb, *options, "-p", property.name] for verb in ("check", "explain"))
        check, explain = (
            min((timed(command) for _ in range(REPEATS)), key=lambda run: run.seconds)
            for command in commands
        )
        if "Most probable run" not in explain.output:
            sys.exit(f"explain failed on {name}: {property.name}")
        yield property.name, check, explain


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", default=["asv", "warehouse", "inspection", "probe"])
    print(f"{'':<40} {'check':>16} {'explain':>16} {'ratio':>6}")
    worst = 0.0
    for name in parser.parse_args().programs:
        for property, check, explain in compare(name, TUNED_ON[name][1]):
            ratio = explain.seconds / check.seconds
            costs = (f"{run.seconds:5.1f} s {run.mebibytes:4.0f} MiB" for run in (check, explain))
            print(f"{f'{name}: {property}':<40}", *costs, f"{ratio:6.1f}", flush=True)
            worst = max(worst, ratio)
    sys.exit(worst > MOST)


if __name__ == "__main__":
    main()
