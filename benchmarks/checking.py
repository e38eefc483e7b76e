"""`lisac check` beside the best engine of Storm and of PRISM, as whole processes.

    python benchmarks/checking.py --size 1e6

Each peer reads the files that plain `compile` emits, and values that differ from ours are recorded.
An engine is stopped at `--patience` times our time, which gives a lower bound on the ratio. Storm's
sparse engine, the reference for memory, goes on until it also holds `ROOM` times our memory, for
up to `--overtime` seconds more.
Rows are merged into results.json, which `figures.py` turns into the tables and the chart.
"""

import argparse
import json
import math
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

from cases import KEPT_ASIDE, SIZES, TUNED_ON, program
from processes import HERE, LISAC, peer_commands, timed

import lisac

RESULTS = HERE / "results.json"
REFERENCE = "Storm sparse"
ROOM = 2.2
LONG = 25.0
"""A run of so many seconds is not repeated."""


def measure(name, constants, arguments):
    options = [f"--const={key}={value}" for key, value in constants.items()]
    command = [*LISAC, "check", program(name), *options, "--json"]
    ours = timed(command)
    if ours.seconds < LONG:
        ours = min(ours, timed(command), key=lambda run: run.seconds)
    report = json.loads(ours.output)
    values = [float(value) for result in report["results"] for value in list(result.values())[1:]]
    row = {"program": name, "size": arguments.size, "constants": constants}
    row["aside"] = name in KEPT_ASIDE
    row |= {"explored": report["model"]["states"], "lisac": summary(ours), "peers": {}}
    with ProcessPoolExecutor(1) as apart:  # A child's peak memory starts at its parent's.
        row |= apart.submit(whole_model, name, constants).result()
    limit = max(arguments.patience * ours.seconds, arguments.least)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(arguments.jobs) as pool:
        commands = peer_commands(
            *timed([*LISAC, "compile", program(name), *options, "-o", folder]).output.splitlines()
        )
        limits = dict.fromkeys(arguments.engine or commands, (limit,))
        limits[REFERENCE] = limit, ROOM * ours.mebibytes, arguments.overtime
        runs = pool.map(lambda peer: timed(commands[peer], *limits[peer]), limits)
        row["peers"] = {peer: judged(run, values) for peer, run in zip(limits, runs, strict=True)}
    return row


def judged(run, values):
    found = run.numbers(r"^Result: (\S+)")
    outcome = "stopped" if run.stopped else "failed" if len(found) != len(values) else "finished"
    built = run.numbers(r"^Time for model construction: ([\d.]+)")
    pairs = zip(found, values, strict=True) if outcome == "finished" else ()
    differs = [pair for pair in pairs if not agree(*pair)]
    facts = {"outcome": outcome, "build": round(sum(built), 2) or None, "differs": differs}
    facts["answered"] = len(found) if outcome != "finished" else None
    return summary(run) | {key: value for key, value in facts.items() if value}


def whole_model(name, constants):
    """Our time to build every state, with no reduction, from the checked model."""
    from lisac.native.work import Work
    from lisac.passes.simplify import simplify
    from lisac.solve.spaces import state_space

    compilation = lisac.load(program(name), constants)
    state_space(simplify(lisac.loads("").model), Work(), whole=True)
    started = time.perf_counter()
    space = state_space(simplify(compilation.model), Work(), whole=True)
    return {"states": space.graph.states, "build": round(time.perf_counter() - started, 3)}


def agree(theirs, ours):
    return math.isclose(theirs, ours, rel_tol=3e-6)


def summary(run):
    return {"seconds": round(run.seconds, 2), "mebibytes": round(run.mebibytes)}


def main():
    cases = TUNED_ON | KEPT_ASIDE
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("programs", nargs="*", default=list(cases))
    parser.add_argument("--size", choices=SIZES, default="1e6")
    parser.add_argument("--patience", type=float, default=12)
    parser.add_argument("--least", type=float, default=5, help="seconds that each peer gets")
    parser.add_argument("--overtime", type=float, default=600)
    parser.add_argument("--jobs", type=int, default=1, help="peers at once; lisac runs alone")
    parser.add_argument("--engine", action="append", help='only this peer, as "Storm sparse"')
    parser.add_argument("--results", type=Path, default=RESULTS)
    arguments = parser.parse_args()
    for name in arguments.programs:
        if setting := cases[name][SIZES.index(arguments.size)]:
            constants = dict(pair.split("=") for pair in setting.split())
            row = measure(name, constants, arguments)
            print(json.dumps(row), flush=True)
            rows = json.loads(arguments.results.read_text()) if arguments.results.exists() else []
            rows = [r for r in rows if (r["program"], r["size"]) != (name, arguments.size)] + [row]
            arguments.results.write_text("[\n" + ",\n".join(map(json.dumps, rows)) + "\n]\n")


if __name__ == "__main__":
    main()
