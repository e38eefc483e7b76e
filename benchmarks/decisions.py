"""The cost of a run-time decision on the ASV, side by side with a Storm query on the built model.

Both are in processor time, which leaves out what other programs take from a busy machine.

pip install -e '.[storm]' && python benchmarks/decisions.py
"""

import argparse
import statistics
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import stormpy

import lisac

ASV = Path(__file__).parents[1] / "specs" / "asv.lisa"
NAME, QUERY = "complete in time", "Pmax=? [ F<=deadline ^[Mission complete] ]"
SENSORS = ("Sea is rough", "At end of track", "Gaps in coverage")
CYCLES, TARGET = 100, 1000


def storm_seconds(program):
    """The quickest of three queries, with Storm's default settings. Building is not counted."""
    with TemporaryDirectory() as folder:
        model, properties = program.asking(QUERY).compile(folder)
        parsed = stormpy.parse_prism_program(model)
        [query] = stormpy.parse_properties(properties.read_text(), parsed)
    built = stormpy.build_model[float](parsed)
    times = []
    for _ in range(3):
        began = time.process_time()
        result = stormpy.model_checking(built, query, only_initial_states=True)
        times.append(time.process_time() - began)
    return min(times), result.get_value(built.initial_states[0])


def recorded_sensors(program, seed):
    """Skills that play back a simulated run's percepts, so that their timers are hidden."""
    skills, cycles = lisac.Skills(inline=True), program.run(CYCLES, seed=seed, maximize=NAME)
    for sensor in SENSORS:
        readings = iter([sensor in cycle.beliefs for cycle in cycles])
        skills.percept(sensor)(lambda readings=readings: next(readings))
    return skills


def decision_seconds(program, count, live):
    """Each decision of whole missions, the first of every agent included."""
    times, seed = [], 0
    while len(times) < count:
        seed += 1
        skills = recorded_sensors(program, seed) if live else None
        with program.agent(maximize=NAME, seed=seed, skills=skills, report=id) as agent:

            def timed(choice, choose=agent.policy.choose):
                began = time.process_time()
                chosen = choose(choice)
                if choice.values:
                    times.append(time.process_time() - began)
                return chosen

            agent.policy.choose = timed
            agent.run(CYCLES)
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--blocks", type=int, default=7, help="7 is about the paper's size")
    parser.add_argument("--decisions", type=int, default=1000)
    arguments = parser.parse_args()
    program = lisac.load(ASV, {"blocks": arguments.blocks})
    began = time.process_time()
    value = float(program.agent(maximize=NAME).policy.value)
    print(f"lisac solves once in {time.process_time() - began:.2f} s: {value:.7g}")
    query, storms = storm_seconds(program)
    print(f"a Storm query takes {query:.3f} s: {storms:.7g}")
    passed = abs(value - storms) <= 1e-6 * value
    for name, live in (("simulated", False), ("timers hidden", True)):
        times = decision_seconds(program, arguments.decisions, live)
        median, worst = statistics.median(times), statistics.quantiles(times, n=100)[-1]
        print(
            f"a decision, {name:13}  median {median * 1e6:5.0f} us (1/{query / median:,.0f})"
            f"  99th percentile {worst * 1e6:5.0f} us (1/{query / worst:,.0f})"
        )
        passed &= worst * TARGET <= query
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
