from importlib.util import find_spec
from typing import Annotated

import typer

from lisac.diagnostics import refusal


def lsp(
    stdio: Annotated[
        bool, typer.Option("--stdio", help="Changes nothing: some editors always pass it.")
    ] = True,
) -> None:
    """Serve an editor over standard input and output."""
    if not find_spec("pygls"):
        hint = 'install it with `pip install ".[lsp]"` in the lisac checkout'
        raise refusal("the language server needs pygls, which is not installed", hint)
    from lisac.editor.server import server

    server.start_io()
