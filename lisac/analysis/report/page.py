"""A review as HTML. Everything is escaped, and pictures are data, so nothing in it can run."""

import hashlib
import platform
from base64 import b64encode
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from importlib.resources import files

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from lisac.analysis.explain.results import Run
from lisac.analysis.explain.text import chance, numbers, part, shortened, told
from lisac.analysis.report.assumptions import assumptions
from lisac.analysis.report.review import Review
from lisac.analysis.report.team import roster
from lisac.diagnostics import Source, Span, printable
from lisac.front.constants import shown
from lisac.lower.subjects import file_of

_TOOLS = "lisac", "llvmlite", "numba", "numpy", "scipy", "stormpy", "scikit-learn"
_FIRST_LINES, _LAST_LINES = 20, 45


def page(review: Review, overridden: Collection[str], select: str | None, full: bool) -> str:
    """`overridden` names constants. With `full`, long traces keep their middles."""
    program = review.program
    spans = [*(it.span for it in program.mentions), *(it.span for it in program.plans)]
    sources = list(dict.fromkeys([program.source, *(span.source for span in spans)]))
    sources = [source for source in sources if not source.name.startswith("<")]

    def anchor(span: Span) -> str:
        return f"s{sources.index(span.source)}-{span.line}" if span.source in sources else ""

    def trace(run: Run) -> list[str]:
        return run.lines if full else shortened(run, _FIRST_LINES, _LAST_LINES)

    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_plain,
    )
    environment.filters |= {
        "anchor": anchor,
        "chance": chance,
        "digest": _digest,
        "exact": shown,
        "file": partial(file_of, program),
        "numbers": numbers,
        "part": part,
        "picture": _picture,
        "told": partial(told, full=full),
        "trace": trace,
    }
    templates = files("lisac.templates")
    return environment.from_string(templates.joinpath("report.html.j2").read_text("utf-8")).render(
        review=review,
        program=program,
        model=review.model,
        overridden=overridden,
        select=select,
        sources=sources,
        assumptions=list(assumptions(program, review.model)),
        team=program.team and roster(program, program.team),
        versions=list(_versions()),
        written=datetime.now(UTC),
        style=Markup(templates.joinpath("report.css").read_text("utf-8")),
    )


def _plain(value: object) -> object:
    """A control character in a sentence must not reorder what a reviewer reads."""
    return printable(value) if type(value) is str else value


def _picture(svg: bytes) -> str:
    return "data:image/svg+xml;base64," + b64encode(svg).decode()


def _digest(source: Source) -> str:
    return hashlib.sha256(source.text.encode(errors="replace")).hexdigest()


def _versions() -> Iterator[tuple[str, str]]:
    for name in _TOOLS:
        with suppress(PackageNotFoundError):
            yield name, version(name)
    yield "Python", platform.python_version()
    yield "System", f"{platform.system()} {platform.machine()}"
