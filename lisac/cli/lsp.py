import os
import sys
from typing import Annotated

import typer

from lisac.cli.output import FAILED
from lisac.extras import require


def lsp(
    stdio: Annotated[
        bool, typer.Option("--stdio", help="Changes nothing: some editors always pass it.")
    ] = True,
) -> None:
    """Serve an editor over standard input and output.

    Exits with 1 if the editor sends exit with no shutdown before it, as the protocol asks.
    """
    require("pygls", "lsp", "the language server")
    from lisac.editor.server import server

    # pygls closes the stream that it is given.
    server.start_io(stdout=os.fdopen(sys.stdout.fileno(), "wb", closefd=False))
    raise typer.Exit(FAILED if server.protocol.exited_early else 0)
