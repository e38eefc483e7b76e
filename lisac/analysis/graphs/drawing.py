"""Nodes and edges, as DOT and as a picture that Graphviz lays out."""

import textwrap
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from lisac.diagnostics import printable, refusal
from lisac.extras import require
from lisac.files import write_files

Style: TypeAlias = Mapping[str, str]
"""Graphviz's attributes."""

MOST_EDGES = 3_000
"""Of a picture. Laying out more takes minutes, and nobody could read it."""

_LINE_WIDTH, _LONGEST_LINE = 32, 200
_DEFAULTS: dict[str, Style] = {
    "graph": {"nodesep": "0.2", "ranksep": "0.25", "nslimit": "8"},
    "node": {"fontsize": "11", "style": "filled", "fillcolor": "white", "height": "0.3"},
    "edge": {"fontsize": "10", "arrowsize": "0.7", "color": "#444444"},
}


class Node(NamedTuple):
    lines: tuple[str, ...]
    style: Style
    group: str = ""
    """The nodes of a group share a titled box."""


class Drawing:
    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}
        self.edges: dict[tuple[str, str, str], Style] = {}
        """By tail, head and label."""

    @property
    def dot(self) -> str:
        return "digraph lisa {\n" + "".join(f"  {line}\n" for line in self._statements()) + "}\n"

    def render(self, format: str = "svg") -> bytes:
        if len(self.edges) > MOST_EDGES:
            title = f"the graph has {len(self.edges):,} edges, and a picture at most {MOST_EDGES:,}"
            raise refusal(title, "draw a smaller setting, or write it as .dot")
        from lisac.native import children
        from lisac.native.work import Work

        _pygraphviz()  # If it is missing, no child need start.
        return children.call("Graphviz", partial(_lay_out, self.dot, format), Work())

    def save(self, path: str | Path) -> None:
        suffix = Path(path).suffix.lower().removeprefix(".")
        if suffix not in ("dot", "gv", "svg", "png", "pdf"):
            raise refusal(f"cannot draw to {path}", "end its name in .dot, .svg, .png or .pdf")
        write_files({Path(path): self.dot if suffix in ("dot", "gv") else self.render(suffix)})

    def _statements(self) -> Iterator[str]:
        for kind, style in _DEFAULTS.items():
            yield f"{kind} {_attributes((), {**style, 'fontname': 'Helvetica'})}"
        ids = {name: f"n{number}" for number, name in enumerate(self.nodes)}
        groups: dict[str, list[str]] = {}
        for name, node in self.nodes.items():
            yield f"{ids[name]} {_attributes(node.lines, node.style)}"
            groups.setdefault(node.group, []).append(ids[name])
        for number, (group, members) in enumerate(groups.items()):
            if group:
                box = _attributes([group], {"style": "rounded", "color": "#999999"})
                yield f"subgraph cluster{number} {{ graph {box}; {'; '.join(members)} }}"
        for (tail, head, label), style in self.edges.items():
            yield f"{ids[tail]} -> {ids[head]} {_attributes([label] if label else [], style)}"


def _pygraphviz() -> Any:
    return require("pygraphviz", "graph", "laying out a graph")


def _lay_out(dot: str, format: str) -> bytes:
    return bytes(_pygraphviz().AGraph(string=dot).draw(format=format, prog="dot"))


def _attributes(lines: Iterable[str], style: Style) -> str:
    wrapped = (part for line in lines for part in textwrap.wrap(_short(line), _LINE_WIDTH))
    pairs = {"label": "\\n".join(map(_escaped, wrapped)), **style}
    return "[" + ", ".join(f'{name}="{value}"' for name, value in pairs.items()) + "]"


def _short(line: str) -> str:
    return printable(line if len(line) <= _LONGEST_LINE else line[:_LONGEST_LINE] + "...")


def _escaped(text: str) -> str:
    """Graphviz reads backslash escapes and HTML entities even in a quoted label."""
    return text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
