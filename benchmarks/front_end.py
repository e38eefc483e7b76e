"""How `compile` and `check` grow with the number of plans, as whole processes.

    python benchmarks/front_end.py

The program is `assembly`, whose plans all share one resource. Its property is asked of the first
cycles only, so that the states stay the same and only the program grows.
"""

import argparse
import json
import tempfile
from pathlib import Path

from cases import program
from processes import LISAC, timed

PLANS = (250, 500, 1000, 2000)
PROPERTY = "P=? [ F<=12 #[Stage] = 3 ]"


def row(plans):
    given = [program("assembly"), f"--const=stages={plans // 2}"]
    with tempfile.TemporaryDirectory() as folder:
        compiling = timed([*LISAC, "compile", *given, "-o", folder])
        size = Path(compiling.output.splitlines()[0]).stat().st_size
    checking = timed([*LISAC, "check", *given, "--property", PROPERTY, "--json"])
    states = json.loads(checking.output)["model"]["states"]
    cells = [f"{plans:,}", f"{size / 1024:,.0f}", f"{states:,}"]
    for run in (compiling, checking):
        cells += [f"{run.seconds:.1f}", f"{1000 * run.seconds / plans:.1f}"]
    return f"| {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("plans", nargs="*", type=int, default=PLANS)
    arguments = parser.parse_args()
    print("| Plans | Model, KiB | States | `compile`, s | ms a plan | `check`, s | ms a plan |")
    print("| ---: " * 7 + "|")
    for plans in arguments.plans:
        print(row(plans), flush=True)


if __name__ == "__main__":
    main()
