"""The language server: the protocol's requests, answered from the other modules here."""

import asyncio
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer

from lisac.diagnostics import Diagnostic, LisaError, Span
from lisac.editor import teams
from lisac.editor.completion import complete
from lisac.editor.document import Document
from lisac.editor.formatter import format_text
from lisac.editor.highlighting import Role, marks
from lisac.editor.lifecycle import Lifecycle
from lisac.editor.meaning import Meaning
from lisac.editor.positions import Positions
from lisac.front.program import Program
from lisac.front.reading import read_text
from lisac.ir.sentences import key

_PAUSE_SECONDS = 0.1
_CHOICES = 500
_START = lsp.Range(lsp.Position(0, 0), lsp.Position(0, 0))
_COLOURS: dict[Role, str] = {
    "heading": "namespace",
    "comment": "comment",
    "keyword": "keyword",
    "operator": "operator",
    "number": "number",
    "string": "string",
    "name": "enumMember",
    "belief": "variable",
    "counter": "property",
    "action": "function",
    "plan": "decorator",
}
_ICONS: dict[Role, lsp.CompletionItemKind] = {
    "heading": lsp.CompletionItemKind.Module,
    "keyword": lsp.CompletionItemKind.Keyword,
    "name": lsp.CompletionItemKind.Constant,
    "belief": lsp.CompletionItemKind.Variable,
    "counter": lsp.CompletionItemKind.Property,
    "action": lsp.CompletionItemKind.Function,
    "plan": lsp.CompletionItemKind.Event,
}


class Buffer(NamedTuple):
    document: Document
    positions: Positions
    meaning: Meaning
    last_whole: Program
    """From the latest text that had no syntax error."""
    problems: list[Diagnostic]


class Server(LanguageServer):
    protocol: Lifecycle

    def __init__(self) -> None:
        # Whole texts, since checking needs them anyway and pygls miscounts some lines.
        whole = lsp.TextDocumentSyncKind.Full
        super().__init__("lisac", version("lisac"), whole, protocol_cls=Lifecycle)
        self.buffers: dict[str, Buffer] = {}

    def buffer(self, uri: str) -> Buffer:
        opened, known = self.workspace.get_text_document(uri), self.buffers.get(uri)
        if known and known.document.text == opened.source:
            return known
        refused: list[Diagnostic] = []
        try:
            document = Document(opened.source, opened.path)
        except LisaError as error:
            document, refused = Document("", opened.path), list(error.diagnostics)
        meaning = Meaning(document)
        whole = known.last_whole if known and document.errors else meaning.program
        problems = refused or meaning.problems
        self.buffers[uri] = Buffer(document, self.positions(document), meaning, whole, problems)
        return self.buffers[uri]

    def positions(self, document: Document) -> Positions:
        return Positions(document, self.workspace.position_codec.client_num_units)

    def locations(self, uri: str, spans: list[Span]) -> list[lsp.Location]:
        buffer = self.buffer(uri)
        files = {buffer.document.source.name: (uri, buffer.positions)}
        for name in {span.source.name for span in spans} - set(files):
            with suppress(LisaError):
                path = Path(name).absolute()
                files[name] = path.as_uri(), self.positions(Document(read_text(path), name))
        return [
            lsp.Location(file[0], file[1].range(span.start, span.end))
            for span in dict.fromkeys(spans)
            if (file := files.get(span.source.name))
        ]


server = Server()


@server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)
def opened(params: lsp.DidOpenTextDocumentParams) -> None:
    _publish(params.text_document.uri, params.text_document.version)


@server.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)
async def changed(params: lsp.DidChangeTextDocumentParams) -> None:
    await asyncio.sleep(_PAUSE_SECONDS)  # A burst of keys is checked once.
    uri, edition = params.text_document.uri, params.text_document.version
    if server.workspace.get_text_document(uri).version == edition:
        _publish(uri, edition)


@server.feature(lsp.TEXT_DOCUMENT_DID_SAVE)
def saved(params: lsp.DidSaveTextDocumentParams) -> None:
    """The file may be a member of any open team."""
    for uri, buffer in list(server.buffers.items()):
        if buffer.document.tree.is_team:
            del server.buffers[uri]
            _publish(uri, server.workspace.get_text_document(uri).version)


@server.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)
def closed(params: lsp.DidCloseTextDocumentParams) -> None:
    uri = params.text_document.uri
    server.buffers.pop(uri, None)
    server.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(uri, []))


def _publish(uri: str, edition: int | None) -> None:
    buffer = server.buffer(uri)
    diagnostics = [_diagnostic(problem, buffer) for problem in buffer.problems]
    server.text_document_publish_diagnostics(
        lsp.PublishDiagnosticsParams(uri, diagnostics, edition)
    )


def _diagnostic(problem: Diagnostic, buffer: Buffer) -> lsp.Diagnostic:
    span, title, place = problem.span, problem.title, _START
    if span and span.source == buffer.document.source:
        place = buffer.positions.range(span.start, span.end)
    elif span:
        title = f"{span.source.name}:{span.line}:{span.column}: {title}"
        if named := teams.files(buffer.document).get(span.source.name):
            place = buffer.positions.range(named.start, named.end)
    lines = [title, *problem.details, *([f"hint: {problem.hint}"] if problem.hint else [])]
    severity = lsp.DiagnosticSeverity[problem.severity.title()]
    return lsp.Diagnostic(place, "\n".join(lines), severity, problem.code or None, source="lisac")


@server.feature(lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionOptions(trigger_characters=["["]))
def completion(params: lsp.CompletionParams) -> lsp.CompletionList:
    buffer = server.buffer(params.text_document.uri)
    source, offset = buffer.document.source, buffer.positions.offset(params.position)
    programs = [buffer.last_whole, buffer.meaning.program]
    start, end, choices, closer = complete(buffer.document, offset, programs)
    too_many = len(choices) > _CHOICES
    if too_many:
        choices = [each for each in choices if key(source.text[start:offset]) in key(each.text)]
    place = buffer.positions.range(start, end)
    items = [
        lsp.CompletionItem(
            text, kind=_ICONS[role], detail=detail, text_edit=lsp.TextEdit(place, text + closer)
        )
        for text, role, detail in choices[:_CHOICES]
    ]
    return lsp.CompletionList(too_many, items)


@server.feature(lsp.TEXT_DOCUMENT_DEFINITION)
def definition(params: lsp.DefinitionParams) -> list[lsp.Location]:
    buffer = server.buffer(params.text_document.uri)
    spans = buffer.meaning.definitions(buffer.positions.offset(params.position))
    return server.locations(params.text_document.uri, spans)


@server.feature(lsp.TEXT_DOCUMENT_REFERENCES)
def references(params: lsp.ReferenceParams) -> list[lsp.Location]:
    buffer = server.buffer(params.text_document.uri)
    mentions = buffer.meaning.references(buffer.positions.offset(params.position))
    spans = [m.span for m in mentions if params.context.include_declaration or m.role != "declares"]
    return server.locations(params.text_document.uri, spans)


@server.feature(lsp.TEXT_DOCUMENT_HOVER)
def hover(params: lsp.HoverParams) -> lsp.Hover | None:
    buffer = server.buffer(params.text_document.uri)
    found = buffer.meaning.hover(buffer.positions.offset(params.position))
    if not found:
        return None
    span, text = found
    content = lsp.MarkupContent(lsp.MarkupKind.PlainText, text)  # A sentence is never markup.
    return lsp.Hover(content, buffer.positions.range(span.start, span.end))


@server.feature(lsp.TEXT_DOCUMENT_FORMATTING)
def formatting(params: lsp.DocumentFormattingParams) -> list[lsp.TextEdit]:
    buffer = server.buffer(params.text_document.uri)
    text = buffer.document.text
    if buffer.document.errors:
        return []
    formatted = format_text(text, buffer.document.source.name)
    whole = buffer.positions.saved_range(0, len(text))
    return [] if formatted == text else [lsp.TextEdit(whole, formatted)]


@server.feature(
    lsp.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, lsp.SemanticTokensLegend(list(_COLOURS.values()), [])
)
def colours(params: lsp.SemanticTokensParams) -> lsp.SemanticTokens:
    buffer = server.buffer(params.text_document.uri)
    numbers = {role: number for number, role in enumerate(_COLOURS)}
    data: list[int] = []
    last = _START.start
    for start, end, role in marks(buffer.document):
        if role in numbers:
            place = buffer.positions.saved_range(start, end)
            down = place.start.line - last.line
            across = place.start.character - (0 if down else last.character)
            data += [down, across, place.end.character - place.start.character, numbers[role], 0]
            last = place.start
    return lsp.SemanticTokens(data)
