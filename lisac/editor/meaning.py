"""What the checker finds in a document: its problems, and what each place names."""

from lisac.analysis.lint.source import source_findings
from lisac.diagnostics import Span
from lisac.editor import teams
from lisac.editor.descriptions import Descriptions
from lisac.editor.document import Document
from lisac.front.checker import analyse
from lisac.front.machine import Token
from lisac.front.program import Mention
from lisac.front.syntax import Member, Sentence, Tree


class Meaning:
    def __init__(self, document: Document) -> None:
        self.document = document
        if document.is_member:  # Its names can be judged only with the rest of its team.
            self.program, self.problems = analyse(_as_team(document.tree))[0], document.errors
        else:
            self.program, errors = analyse(document.tree)
            self.problems = list(errors) or source_findings(self.program)

    def mentions_at(self, offset: int) -> list[Mention]:
        """The innermost name at the cursor or its brackets: several, in a family."""
        source = self.document.source
        token = self._token_at(offset)
        near = [
            mention
            for mention in self.program.mentions
            if mention.span.source == source
            and (
                mention.span.start <= offset <= mention.span.end
                or (token and mention.span == getattr(token.value, "span", None))
            )
        ]
        shortest = min((mention.span for mention in near), key=_length, default=None)
        return [mention for mention in near if mention.span == shortest]

    def references(self, offset: int) -> list[Mention]:
        names = {mention.name for mention in self.mentions_at(offset)}
        return [mention for mention in self.program.mentions if mention.name in names]

    def definitions(self, offset: int) -> list[Span]:
        spans = self._declarations(offset)
        token = self._token_at(offset) if self.document.tree.is_team else None
        if token and all(self._is_in(span, token) for span in spans):  # They would lead nowhere.
            spans = teams.definitions(self.document, self.program, token) or spans
        return list(dict.fromkeys(spans))

    def _is_in(self, span: Span, token: Token) -> bool:
        return span.source == self.document.source and token.start <= span.start < token.end

    def _declarations(self, offset: int) -> list[Span]:
        """A note need not be declared: then it is defined by what writes it."""
        mentions = self.references(offset)
        for role in ("declares", "writes"):
            if spans := [mention.span for mention in mentions if mention.role == role]:
                return spans
        return []

    def _token_at(self, offset: int) -> Token | None:
        return next((t for t in self.document.tokens if t.start <= offset < t.end), None)

    def hover(self, offset: int) -> tuple[Span, str] | None:
        mentions = self.mentions_at(offset)
        names = list(dict.fromkeys(mention.name for mention in mentions))
        lines = Descriptions(self.program).of(names[0]) if names else []
        if lines and len(names) > 1:
            lines.append(f"This is the first of {len(names):,} that this place can name.")
        return (mentions[0].span, "\n".join(lines)) if lines else None


def _as_team(tree: Tree) -> Tree:
    nowhere = Span(tree.source, 0, 0)
    member = Member(nowhere, Sentence(nowhere, ("Member",)), None, None)
    sections = (each if each.world else each._replace(member=member) for each in tree.sections)
    return tree._replace(sections=tuple(sections))


def _length(span: Span) -> int:
    return span.end - span.start
