import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from lisac.api import load
from lisac.cli import options
from lisac.cli.run import json_lines, print_cycles, run_facts


def replay(
    file: options.File,
    log: Annotated[Path, typer.Argument(help="What `lisac run --log` recorded.")],
    json: options.Json = False,
) -> None:
    """Repeat a logged run exactly, without its skills."""
    from lisac.runtime.log import Log

    cycles, recorded = load(file).replay(log), Log(log)
    facts = run_facts(recorded.header.get("seed"), recorded.real, recorded.header.get("choices"))
    print_cycles(cycles, sys.stdout, lines=partial(json_lines, facts=facts) if json else None)
