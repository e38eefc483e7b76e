"""The Language Server Protocol's rules for messages before `initialize` and after `shutdown`."""

from typing import Any

from lsprotocol import types as lsp
from pygls.protocol import LanguageServerProtocol


class Lifecycle(LanguageServerProtocol):
    """pygls alone would serve an early request, and never answer a late one."""

    is_initialized = False
    exited_early = False
    """`exit` came with no `shutdown` before it."""

    def handle_message(self, message: Any) -> None:
        method = getattr(message, "method", None)
        if method == lsp.EXIT:
            self.exited_early = not self._shutdown
        elif method and (error := self._objection(method)):
            if hasattr(message, "id"):  # A notification is only dropped.
                self._send_response(message.id, error=error)
            return
        self.is_initialized |= method == lsp.INITIALIZE
        super().handle_message(message)

    def _objection(self, method: str) -> lsp.ResponseError | None:
        if self._shutdown:
            return lsp.ResponseError(lsp.ErrorCodes.InvalidRequest, "the server has shut down")
        if self.is_initialized and method == lsp.INITIALIZE:
            return lsp.ResponseError(lsp.ErrorCodes.InvalidRequest, "initialize is sent only once")
        if not self.is_initialized and method != lsp.INITIALIZE:
            return lsp.ResponseError(lsp.ErrorCodes.ServerNotInitialized, "send initialize first")
        return None
