import sys
from pathlib import Path
from typing import Annotated

import typer

from lisac.api import load
from lisac.cli import options
from lisac.cli.run import print_cycles


def replay(
    file: options.File,
    log: Annotated[Path, typer.Argument(help="What `lisac run --log` recorded.")],
    json: options.Json = False,
) -> None:
    """Repeat a logged run exactly, without its skills."""
    print_cycles(load(file).replay(log), json, sys.stdout)
