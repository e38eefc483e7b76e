"""The Pygments lexer, which Pygments finds through lisac's entry point."""

from collections.abc import Iterator
from typing import Any

from pygments.lexer import Lexer
from pygments.token import Comment, Keyword, Name, Number, Operator, Punctuation, String, Text

from lisac.diagnostics import LisaError
from lisac.editor.document import Document
from lisac.editor.highlighting import Role, marks

_TOKENS: dict[Role, Any] = {
    "heading": Keyword.Namespace,
    "comment": Comment.Single,
    "keyword": Keyword,
    "operator": Operator,
    "punctuation": Punctuation,
    "number": Number,
    "string": String.Double,
    "name": Name,
    "belief": Name.Variable,
    "counter": Name.Attribute,
    "action": Name.Function,
    "plan": Name.Decorator,
}


class LisaLexer(Lexer):
    """LISA agent programs."""

    name = "LISA"
    aliases = ("lisa",)
    filenames = ("*.lisa",)
    mimetypes = ("text/x-lisa",)

    def get_tokens_unprocessed(self, text: str) -> Iterator[tuple[int, Any, str]]:
        try:
            found = list(marks(Document(text, "")))
        except LisaError:  # Too large to parse, and so shown plain.
            found = []
        done = 0
        for start, end, role in found:
            if done < start:
                yield done, Text, text[done:start]
            yield start, _TOKENS[role], text[start:end]
            done = end
        if done < len(text):
            yield done, Text, text[done:]
