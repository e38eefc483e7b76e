"""Has lisac answer the reference's questions about random teams.

`python -m tests.team_reference.campaign FIRST COUNT` judges that many seeds. With a COUNT of 1 it
also prints the program.
"""

import sys
from collections import Counter
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple

import lisac
from tests.team_reference import printer
from tests.team_reference.cycle import Reference
from tests.team_reference.exploration import Exploration
from tests.team_reference.generator import random_team
from tests.team_reference.questions import Examiner

CYCLES, TRANSITIONS = 14, 250


class Judgement(NamedTuple):
    disagreements: list
    """Those of the first cycle that has any."""
    features: set
    cycles: int


def load(structure, horizon, folder, questions=()):
    for name, text in printer.files(structure, horizon, _properties(questions)).items():
        Path(folder, name).write_text(text)
    return lisac.load(Path(folder, "team.lisa"))


def judge(structure, seed):
    reference = Reference(structure)
    explored = Exploration(reference, CYCLES, TRANSITIONS)
    examiner = Examiner(reference.team, explored)
    questions = examiner.questions(Random(seed))
    with TemporaryDirectory() as folder:
        program = load(structure, examiner.horizon, folder, questions)
        found = _disagreements(program.check(), questions)
        for cycle in range(examiner.horizon + 1) if found else ():
            questions = examiner.by_cycle(cycle)
            if first := _disagreements(program.check(_properties(questions)), questions):
                found = first
                break
    return Judgement(found, explored.features, examiner.horizon)


def _properties(questions):
    return [f'"{each.name}": {each.formula}' for each in questions if each.formula]


def _disagreements(report, questions):
    found = []
    for name, _, least, most in questions:
        result = report[name]
        values = (
            (result.value, result.value) if result.value is not None else (result.min, result.max)
        )
        if not all(map(_agrees, values, (least, most))):
            given = " to ".join(f"{float(value):.6g}" for value in values)
            found.append(f"{name}: {given}, not {float(least):.6g} to {float(most):.6g}")
    return found


def _agrees(value, exact):
    return abs(float(value) - exact) <= 1e-8 * exact


def main(first, count):
    totals, features = Counter(), Counter()
    for seed in range(first, first + count):
        structure = random_team(seed)
        if count == 1:
            print(
                *(f"// {name}\n{text}" for name, text in printer.files(structure, CYCLES).items())
            )
        try:
            found, fired, cycles = judge(structure, seed)
        except lisac.LisaError as error:
            totals["refused"] += 1
            print(f"seed {seed} is refused: {error}", flush=True)
            continue
        totals.update({"disagree" if found else "agree": 1, "cycles": cycles})
        features.update(fired)
        if found:
            print(f"seed {seed} disagrees:", *found[:6], sep="\n  ", flush=True)
        if (seed - first) % 250 == 249:
            print(f"up to seed {seed}: {dict(totals)}", flush=True)
    print(*(f"{teams:6}  {name}" for name, teams in sorted(features.items())), sep="\n")
    print(dict(totals))
    return totals["agree"] != count


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
