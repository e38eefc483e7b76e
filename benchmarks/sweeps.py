"""Sweeps of the large ASV against their points one by one, as whole processes.

python benchmarks/sweeps.py [--blocks N] [--only deadline|p_rough] [--sample N] [-p PROPERTY]
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path

from processes import HERE, LISAC, STORM_ENGINES, peer_commands, timed

ASV = HERE.parent / "specs" / "asv.lisa"
DEADLINES, CHANCES = "15:15:300", "0.025:0.025:0.5"
TARGET = 10


def numbers(results):
    return [float(value) for result in results for key, value in result.items() if key != "name"]


def settings(constants):
    return ["--const", ",".join(f"{name}={value}" for name, value in constants.items())]


def by_check(constants, options):
    asked = [word for name in options.property for word in ("--property", name)]
    timing = timed([*LISAC, "check", ASV, *settings(constants), *asked, "--json"])
    return timing.seconds, numbers(json.loads(timing.output)["results"])


def by_storm(constants, options):
    """Writing the files is not timed."""
    asked = [word for name in options.property for word in ("--for", name)]
    with tempfile.TemporaryDirectory() as folder:
        command = [*LISAC, "compile", ASV, *settings(constants), *asked, "-o", folder]
        subprocess.run(command, check=True, capture_output=True)
        commands = peer_commands(Path(folder, "asv.prism"), Path(folder, "asv.props"))
        timing = timed(commands[f"Storm {options.engine}"])
    return timing.seconds, timing.numbers(r"^Result: (\S+)")


def race(name, values, rival, options):
    """Whether the sweep is as much faster as it should be."""
    constants = {"blocks": options.blocks, "deadline": 300, name: values}
    asked = [word for property in options.property for word in ("--property", property)]
    sweep = timed([*LISAC, "sweep", ASV, *settings(constants), *asked, "--json"])
    points = json.loads(sweep.output)["points"]
    count = min(options.sample, len(points))
    seconds = 0
    for point in (points[(2 * at + 1) * len(points) // (2 * count)] for at in range(count)):
        taken, theirs = rival(point["constants"], options)
        seconds += taken * len(points) / count
        for ours, other in zip(numbers(point["results"]), theirs, strict=True):
            assert math.isclose(ours, other, rel_tol=1e-5, abs_tol=1e-9), (point, theirs)
    scaled = f" (scaled up from {count})" if count < len(points) else ""
    print(
        f"{name}={values}: sweep {sweep.seconds:.1f} s, {sweep.mebibytes:,.0f} MiB;"
        f" {len(points)} runs {rival.__name__.replace('_', ' ')} {seconds:.1f} s{scaled};"
        f" {seconds / sweep.seconds:.1f}x faster, target {TARGET}x",
        flush=True,
    )
    return seconds >= TARGET * sweep.seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--blocks", type=int, default=24)
    parser.add_argument("--only", choices=("deadline", "p_rough"))
    parser.add_argument("--sample", type=int, default=20, help="time so many of the single runs")
    parser.add_argument("--engine", choices=STORM_ENGINES, default="sparse", help="Storm's")
    parser.add_argument("--property", "-p", action="append", default=[], help="default: all")
    options = parser.parse_args()
    timed([*LISAC, "sweep", ASV, "--const", "deadline=1:2,p_rough=0.1:0.1:0.2"])  # Fills caches.
    races = ("deadline", DEADLINES, by_check), ("p_rough", CHANCES, by_storm)
    met = [race(*each, options) for each in races if options.only in (None, each[0])]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
