"""Plan steps a second, side by side with python-agentspeak, and memory over a long run.

pip install -e '.[bench]' && python benchmarks/interpreter.py
"""

import argparse
import io
import time
from functools import partial

import agentspeak
import agentspeak.runtime
import agentspeak.stdlib
import psutil

from lisac.diagnostics import Source
from lisac.front.checker import check_program
from lisac.lower.cycle import lower
from lisac.runtime.agent import Agent
from lisac.runtime.skills import Skills

# Both agents go round a plan of four steps: add a belief, act, remove the belief, count.
STEPS_A_ROUND = 4
LISA = """
COUNTERS
Rounds. {0..1000000000}
ACTIONS
Work.
EXECUTABLE PLANS
Whenever true then
  +^[Busy]
  [Work.]
  -^[Busy]
  +#[Rounds].
"""
AGENTSPEAK = """
!round(0).
+!round(N) : N < ROUNDS <- +busy; .work; -busy; !!round(N + 1).
+!round(ROUNDS).
"""


def lisa_agent(skills=None):
    return Agent(lower(check_program(Source("rounds.lisa", LISA))), skills=skills)


def time_lisac(rounds, skills=None):
    with lisa_agent(skills) as agent:
        start = time.perf_counter()
        last = agent.run(rounds * STEPS_A_ROUND + 1)
        elapsed = time.perf_counter() - start
    assert last.counters == {"Rounds": rounds}
    return elapsed


def time_lisac_with_skill(rounds, inline=False):
    skills, done = Skills(inline=inline), []
    skills.action("Work")(lambda: done.append(None))
    elapsed = time_lisac(rounds, skills)
    assert len(done) == rounds
    return elapsed


def time_agentspeak(rounds):
    actions, done = agentspeak.Actions(agentspeak.stdlib.actions), []

    @actions.add(".work", 0)
    def work(agent, term, intention):
        done.append(None)
        yield

    source = io.StringIO(AGENTSPEAK.replace("ROUNDS", str(rounds)))
    source.name = "rounds.asl"
    environment = agentspeak.runtime.Environment()
    agent = environment.build_agent(source, actions)
    start = time.perf_counter()
    environment.run_agent(agent)
    elapsed = time.perf_counter() - start
    assert len(done) == rounds
    return elapsed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=10_000)
    parser.add_argument("--cycles", type=int, default=10_000_000, help="of the long run")
    arguments = parser.parse_args()
    contenders = {
        "python-agentspeak": time_agentspeak,
        "lisac, action simulated": time_lisac,
        "lisac, skill called inline": partial(time_lisac_with_skill, inline=True),
        "lisac, skill on a guarded thread": time_lisac_with_skill,
    }
    trials = [[run(arguments.rounds) for run in contenders.values()] for _ in range(5)]
    best = [min(times) for times in zip(*trials, strict=True)]
    for name, elapsed in zip(contenders, best, strict=True):
        speed = arguments.rounds * STEPS_A_ROUND / elapsed
        print(f"{name:32} {speed:10,.0f} steps/s {best[0] / elapsed:6.1f}x")
    agent = lisa_agent()
    for _ in range(5):
        number = agent.run(arguments.cycles // 5).number
        print(f"after {number:>10,} cycles: {psutil.Process().memory_info().rss / 2**20:.1f} MiB")


if __name__ == "__main__":
    main()
