"""Programs to edit, and a client that talks to `lisac lsp` as an editor does."""

import asyncio
import re
import sys
from pathlib import Path

from lsprotocol import types as lsp
from pygls.lsp.client import LanguageClient

ROOT = Path(__file__).parents[2]
PROGRAMS = sorted(
    path
    for folder in ("specs", "examples", "templates", "tests/programs", "tests/teams")
    for path in (ROOT / folder).rglob("*.lisa")
)
_CODECS = {"utf-16": ("utf-16-le", 2), "utf-8": ("utf-8", 1)}


def rows(text):
    return re.split(r"(?<=\n)|(?<=\r)(?!\n)", text)


class Editor:
    """Holds one file at a time. It counts positions by itself, in bytes of the encoded line."""

    def __init__(self, folder, encoding="utf-16"):
        self.folder, self.encoding = folder, encoding
        self.codec, self.unit = _CODECS[encoding]
        self.version, self.complaints = 0, []
        self.loop = asyncio.new_event_loop()
        self.client = LanguageClient("test editor", "1")
        self.published = asyncio.Queue()
        self.client.feature(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(
            lambda params: self.published.put_nowait(params)
        )
        self.client.feature(lsp.WINDOW_SHOW_MESSAGE)(lambda params: self.complaints.append(params))
        self.wait(self.client.start_io(sys.executable, "-m", "lisac", "lsp"))
        general = lsp.GeneralClientCapabilities(position_encodings=[encoding])
        start = lsp.InitializeParams(lsp.ClientCapabilities(general=general))
        self.capabilities = self.wait(self.client.initialize_async(start)).capabilities
        self.client.initialized(lsp.InitializedParams())

    def wait(self, awaitable):
        return self.loop.run_until_complete(asyncio.wait_for(awaitable, 60))

    def quit(self):
        self.wait(self.client.shutdown_async(None))
        self.client.exit(None)
        self.wait(self.client.stop())
        self.loop.close()
        assert not self.complaints

    def open(self, text, name="my agent.lisa"):
        """A `¦` in the text is the cursor. Returns the diagnostics."""
        self._hold(text)
        self.file = lsp.TextDocumentIdentifier((self.folder / name).as_uri())
        item = lsp.TextDocumentItem(self.file.uri, "lisa", self.version, self.text)
        self.client.text_document_did_open(lsp.DidOpenTextDocumentParams(item))
        return self.diagnostics()

    def type(self, text):
        self._hold(text)
        file = lsp.VersionedTextDocumentIdentifier(self.version, self.file.uri)
        change = lsp.TextDocumentContentChangeWholeDocument(self.text)
        self.client.text_document_did_change(lsp.DidChangeTextDocumentParams(file, [change]))

    def save(self, name, text):
        path = self.folder / name
        path.write_text(text)
        file = lsp.TextDocumentIdentifier(path.as_uri())
        self.client.text_document_did_save(lsp.DidSaveTextDocumentParams(file))

    def close(self):
        self.client.text_document_did_close(lsp.DidCloseTextDocumentParams(self.file))
        self.version, version = None, self.version
        diagnostics, self.version = self.diagnostics(), version
        return diagnostics

    def _hold(self, text):
        before, _, after = text.partition("¦")
        self.text, self.version = before + after, self.version + 1
        *above, line = rows(before)
        self.cursor = lsp.Position(len(above), len(line.encode(self.codec)) // self.unit)

    def diagnostics(self):
        while (params := self.wait(self.published.get())).version != self.version:
            pass
        return list(params.diagnostics)

    def index(self, position):
        lines = rows(self.text)
        start = lines[position.line].encode(self.codec)[: position.character * self.unit]
        return len("".join(lines[: position.line])) + len(start.decode(self.codec))

    def at(self, place):
        return self.text[self.index(place.start) : self.index(place.end)]

    def edited(self, edit):
        start, end = self.index(edit.range.start), self.index(edit.range.end)
        return self.text[:start] + edit.new_text + self.text[end:]

    def completions(self):
        params = lsp.CompletionParams(self.file, self.cursor)
        found = self.wait(self.client.text_document_completion_async(params))
        return {item.label: item for item in found.items}

    def definitions(self):
        params = lsp.DefinitionParams(self.file, self.cursor)
        return list(self.wait(self.client.text_document_definition_async(params)))

    def references(self):
        params = lsp.ReferenceParams(lsp.ReferenceContext(False), self.file, self.cursor)
        return list(self.wait(self.client.text_document_references_async(params)))

    def hover(self):
        params = lsp.HoverParams(self.file, self.cursor)
        return self.wait(self.client.text_document_hover_async(params))

    def formatting(self):
        params = lsp.DocumentFormattingParams(self.file, lsp.FormattingOptions(4, True))
        return list(self.wait(self.client.text_document_formatting_async(params)))

    def colours(self):
        params = lsp.SemanticTokensParams(self.file)
        data = self.wait(self.client.text_document_semantic_tokens_full_async(params)).data
        names = self.capabilities.semantic_tokens_provider.legend.token_types
        line = column = 0
        for at in range(0, len(data), 5):
            down, across, length, kind, _ = data[at : at + 5]
            line, column = line + down, across + (0 if down else column)
            place = lsp.Range(lsp.Position(line, column), lsp.Position(line, column + length))
            yield self.at(place), names[kind]
