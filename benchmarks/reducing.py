"""What `compile --for PROPERTY` gains the users of Storm and PRISM, as whole processes.

    python benchmarks/reducing.py

Each peer answers one property on the plain model and on the reduced one, and the values must agree.
States are the peer's own count, with those inside a cycle.
"""

import argparse
import re
import sys
import tempfile
from pathlib import Path

from cases import program
from checking import agree
from processes import LISAC, peer_commands, timed

CASES = {
    "asv": ("aborted", "blocks=7"),
    "warehouse": ("stranded", "orders=16 capacity=60 reserve=16"),
    "inspection": ("crashes", "pylons=4"),
}
ENGINES = ("Storm sparse", "PRISM sparse")
COLUMNS = ("States", "Reduced", "Ratio", "Seconds", "Reduced", "Ratio")


def compiled(name, folder, *options):
    constants = [f"--const={pair}" for pair in CASES[name][1].split()]
    run = timed([*LISAC, "compile", program(name), *constants, *options, "-o", folder])
    return [Path(line) for line in run.output.splitlines()]


def keep_only(property, properties):
    """Each property of a file is a paragraph, under a comment that names it."""
    paragraphs = properties.read_text().split("\n\n")
    [kept] = [each for each in paragraphs if each.startswith(f'// "{property}":')]
    properties.write_text(kept + "\n")


def row(name, engine, runs):
    plain, reduced = values = [run.numbers(r"^Result: (\S+)") for run in runs]
    if any(run.stopped for run in runs) or not plain or len(plain) != len(reduced):
        sys.exit(f"{engine} did not finish {name}")
    if not all(map(agree, plain, reduced)):
        sys.exit(f"{engine} gives other values on the reduced {name}: {values}")
    states = [int(re.search(r"^States: +(\d+)", run.output, re.MULTILINE)[1]) for run in runs]
    seconds = [run.seconds for run in runs]
    cells = [f"{each:,}" for each in states] + [f"{states[0] / states[1]:.1f}"]
    cells += [f"{each:.1f}" for each in (*seconds, seconds[0] / seconds[1])]
    return f"| {name} | {CASES[name][0]} | {engine} | {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("programs", nargs="*", default=list(CASES))
    parser.add_argument("--limit", type=float, default=120, help="seconds for each run")
    arguments = parser.parse_args()
    print(f"| Program | Property | Peer | {' | '.join(COLUMNS)} |")
    print("| --- " * 3 + "| ---: " * len(COLUMNS) + "|")
    for name in arguments.programs:
        property = CASES[name][0]
        with tempfile.TemporaryDirectory() as whole, tempfile.TemporaryDirectory() as part:
            plain, reduced = compiled(name, whole), compiled(name, part, "--for", property)
            keep_only(property, plain[1])
            commands = [peer_commands(*files) for files in (plain, reduced)]
            for engine in filter(commands[0].__contains__, ENGINES):
                runs = [timed(each[engine], arguments.limit) for each in commands]
                print(row(name, engine, runs), flush=True)


if __name__ == "__main__":
    main()
