import sys
from pathlib import Path
from typing import Annotated

import typer

from lisac.cli.output import BAD_INPUT, FAILED, say
from lisac.diagnostics import LisaError, printable
from lisac.files import write_files

_STANDARD_INPUT = Path("-")


def fmt(
    files: Annotated[
        list[Path],
        typer.Argument(help="Programs, or - to go from standard input to standard output."),
    ],
    check: Annotated[
        bool,
        typer.Option("--check", help="Change nothing, and exit with 1 if a file would change."),
    ] = False,
) -> None:
    """Lay out programs in place, and list those that change."""
    status = 0
    for file in files:
        try:
            if _format(file, check) and check:
                status = max(status, FAILED)
        except LisaError as error:
            say(str(error))
            status = BAD_INPUT
    raise typer.Exit(status)


def _format(file: Path, check: bool) -> bool:
    from lisac.editor.formatter import format_text
    from lisac.front.limits import FILE_BYTES
    from lisac.front.reading import decode, read_text

    piped = file == _STANDARD_INPUT
    name = "<stdin>" if piped else str(file)
    text = decode(sys.stdin.buffer.read(FILE_BYTES + 1), name) if piped else read_text(file)
    formatted = format_text(text, name)
    if piped and not check:
        sys.stdout.flush()
        sys.stdout.buffer.write(formatted.encode())
    elif formatted != text:
        if not check:
            write_files({file: formatted})
        print(printable(name))
    return formatted != text
