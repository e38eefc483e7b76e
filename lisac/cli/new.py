import os
import shlex
from pathlib import Path
from typing import Annotated

import typer

from lisac.cli.output import say
from lisac.diagnostics import printable, refusal
from lisac.files import write_files


def new(
    name: Annotated[str, typer.Argument(help="Gives NAME.lisa and NAME_skills.py.")],
) -> None:
    """Write a commented starter program and its skills file."""
    from importlib.resources import files

    stem = name.removesuffix(".lisa")
    if stem.endswith(("/", os.sep)) or Path(stem).name in ("", ".."):
        raise refusal(f"`{name}` is not a name for a program", "try `lisac new demo`")
    program, skills = Path(f"{stem}.lisa"), Path(f"{stem}_skills.py")
    starters = {program: "starter.lisa", skills: "starter_skills.py"}
    for path in starters:
        if os.path.lexists(path):
            raise refusal(f"{path} exists already", "choose another name, or move it away")
    folder = files("lisac.templates")
    write_files({path: (folder / starter).read_bytes() for path, starter in starters.items()})
    for path in starters:
        print(printable(str(path)))
    say("Next:")
    for words in (["check", program], ["run", program, "--skills", skills, "--rate", 10]):
        say(printable(f"  lisac {shlex.join(map(str, words))}"))
