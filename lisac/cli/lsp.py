from typing import Annotated

import typer

from lisac.extras import require


def lsp(
    stdio: Annotated[
        bool, typer.Option("--stdio", help="Changes nothing: some editors always pass it.")
    ] = True,
) -> None:
    """Serve an editor over standard input and output."""
    require("pygls", "lsp", "the language server")
    from lisac.editor.server import server

    server.start_io()
