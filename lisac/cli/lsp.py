import sys
from typing import Annotated, BinaryIO, cast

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

    output = _Output()
    server.start_io(stdout=cast(BinaryIO, output))
    if output.error:
        raise output.error
    raise typer.Exit(FAILED if server.protocol.exited_early else 0)


class _Output:
    """Standard output. pygls would close it, and after a failed write log a traceback and go on."""

    error: OSError | None = None

    def write(self, data: bytes) -> None:
        try:
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
        except OSError as error:
            self.error = error
            raise SystemExit from error  # This is what stops pygls.

    def flush(self) -> None:
        pass

    def close(self) -> None:
        pass
