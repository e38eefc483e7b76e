"""Skills that drive Gymnasium's FrozenLake for frozen_lake.lisa (pip install gymnasium).

One episode:    lisac run examples/frozen_lake.lisa --skills examples/frozen_lake.py --cycles 101
Success rate:   python examples/frozen_lake.py
"""

from functools import partial
from pathlib import Path

import gymnasium

import lisac

DIRECTIONS = ["left", "down", "right", "up"]  # In the order of Gymnasium's action numbers.
STEPS = {"left": (0, -1), "down": (1, 0), "right": (0, 1), "up": (-1, 0)}
MOVES = 100


def neighbour(cell, direction):
    place = zip(divmod(cell, 4), STEPS[direction], strict=True)
    row, column = (min(max(at + step, 0), 3) for at, step in place)
    return 4 * row + column


def lake_skills(seed=None):
    """The skills for one episode."""
    skills = lisac.Skills()
    lake = gymnasium.make("FrozenLake-v1", is_slippery=True)
    cell, _ = lake.reset(seed=seed)

    def go(action):
        nonlocal cell
        before = cell
        cell, *_ = lake.step(action)
        ways = [DIRECTIONS[(action + turn) % 4] for turn in (0, -1, 1)]
        return "Slid " + next(way for way in ways if neighbour(before, way) == cell)

    for action, direction in enumerate(DIRECTIONS):
        skills.action(f"Go {direction}")(partial(go, action))
    skills.at_shutdown(lake.close)
    return skills


def success_rate(program, episodes):
    crossings = 0
    for episode in range(episodes):
        with program.agent(skills=lake_skills(episode)) as agent:
            last = agent.run(MOVES + 1, until=lambda now: {"Across", "Fallen in"} & {*now.beliefs})
        crossings += "Across" in last.beliefs
    return crossings / episodes


if __name__ == "__main__":
    program = lisac.load(Path(__file__).with_suffix(".lisa"))
    print(f"Across in {success_rate(program, 1000):.1%} of 1000 real episodes.")
    print("Compare: lisac check examples/frozen_lake.lisa")
else:
    skills = lake_skills()
