"""Reasoning cycles a second, side by side with PRISM's simulator on the emitted model.

python benchmarks/simulation.py [PROGRAM ...]    # with prism on the PATH

Both estimate the program's first property that has a step bound. PRISM's time is the one that it
reports for sampling, on its one thread. Ours includes compiling the machine code.
"""

import argparse
import re
import tempfile
import time

from cases import KEPT_ASIDE, TUNED_ON, program
from processes import timed

import lisac
from lisac.ir.formulas import Query, Until, is_flat


def bounded_property(agent):
    for property in agent.model.properties:
        query = property.formula
        is_until = isinstance(query, Query) and isinstance(query.measure, Until)
        if is_until and is_flat(query) and query.measure.bound and not query.threshold:
            return property.name
    return None


def with_prism(agent, runs):
    with tempfile.TemporaryDirectory() as folder:
        model, properties = agent.compile(folder)
        steps = int(re.search(r"(\d+) for each reasoning cycle|$", properties.read_text())[1] or 1)
        options = f"-prop 1 -sim -simsamples {runs} -simpathlen 1000000".split()
        timing = timed(["prism", model, properties, *options])
    [seconds] = timing.numbers(r"iterations in (\S+) seconds")
    [length] = timing.numbers(r"Path length statistics: average (\S+),")
    [value] = timing.numbers(r"^Result: (\S+)")
    return runs * length / steps / seconds, value


def with_lisac(agent, runs, threads):
    started = time.perf_counter()
    report = agent.simulate(runs=runs, seed=1, threads=threads)
    return report.cycles / (time.perf_counter() - started), report.results[0].value


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("programs", nargs="*", default=[*TUNED_ON, *KEPT_ASIDE])
    parser.add_argument("--runs", type=int, default=1_000_000)
    parser.add_argument("--prism-runs", type=int, default=5000)
    options = parser.parse_args()
    print("| Program | PRISM | One thread | Ratio | All cores | Ratio | Values |")
    print("| --- " * 7 + "|")
    for name in options.programs:
        agent = lisac.load(program(name))
        if not (asked := bounded_property(agent)):
            print(f"| {name} | no property with a step bound |")
            continue
        agent = agent.asking(asked)
        agent.simulate(runs=1)  # Imports, and the kernels of a first use.
        theirs, their_value = with_prism(agent, options.prism_runs)
        (one, value), (every, _) = (with_lisac(agent, options.runs, n) for n in (1, None))
        rates = " | ".join(f"{ours:,.0f} | {ours / theirs:,.0f}x" for ours in (one, every))
        print(f"| {name} | {theirs:,.0f} | {rates} | {their_value:.3f}, {value:.3f} |", flush=True)


if __name__ == "__main__":
    main()
