"""The LALR tables that lark builds from grammar.lark.

Importing lark and building them takes many times longer than translating a program, so they are
kept in the user's cache, as JSON: data that can never run.
"""

import json
import re
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from platformdirs import user_cache_path

from lisac.diagnostics import LisaError
from lisac.files import write_files
from lisac.front.dialect import ONE_AGENT, Dialect

if TYPE_CHECKING:
    from lark.grammar import Rule

END = "$END"


class Production(NamedTuple):
    origin: str
    size: int
    node: str
    """The class to build, if syntax.py has it. Empty where the only child stands for the rule."""
    children: list[int | None]
    """The positions of the symbols to keep, with None for an optional part that is absent."""


class Tables(NamedTuple):
    actions: list[dict[str, int]]
    """For each state and symbol: the state to shift to, or `~n` to reduce by production n."""
    productions: list[Production]
    starts: dict[str, int]
    ends: dict[str, int]


def literal(text: str) -> str:
    """The tables' name for a keyword or sign."""
    return f"`{text}`"


@cache
def tables(dialect: Dialect = ONE_AGENT) -> Tables:
    grammar = "\n".join(path.read_text("utf-8") for path in dialect.grammars)
    version = zlib.crc32(" ".join([grammar, *dialect.forms]).encode() + Path(__file__).read_bytes())
    path = user_cache_path("lisac") / f"grammar-{version:08x}.json"
    with suppress(OSError, ValueError, TypeError):
        actions, productions, starts, ends = json.loads(path.read_bytes())
        return Tables(actions, [Production(*fields) for fields in productions], starts, ends)
    built = _build(grammar, list(dialect.forms))
    with suppress(LisaError, OSError):
        write_files({path: json.dumps(built, separators=(",", ":"))})
    return built


def _build(grammar: str, starts: list[str]) -> Tables:
    from lark import Lark
    from lark.parsers.lalr_analysis import Shift

    parser = Lark(grammar, parser="lalr", lexer="basic", start=starts)
    table = parser.parse_interactive("", starts[0]).parser_state.parse_conf.parse_table
    names = {terminal.name: literal(terminal.pattern.value) for terminal in parser.terminals}
    numbers = {rule: number for number, rule in enumerate(parser.rules)}
    actions = [
        {
            names.get(symbol, str(symbol)): target if action is Shift else ~numbers[target]
            for symbol, (action, target) in table.states[state].items()
        }
        for state in range(len(table.states))
    ]
    productions = [_production(rule) for rule in parser.rules]
    return Tables(actions, productions, table.start_states, table.end_states)


def _production(rule: "Rule") -> Production:
    symbols = enumerate(rule.expansion)
    children: list[int | None] = []
    for absent in rule.options.empty_indices or [False] * len(rule.expansion):
        if absent:
            children.append(None)
            continue
        position, symbol = next(symbols)
        unnamed = getattr(symbol, "filter_out", False) and not rule.options.keep_all_tokens
        if not unnamed:
            children.append(position)
    origin = str(rule.origin.name)
    passes = rule.options.expand1 and not rule.alias and len(children) == 1
    node = "" if passes else re.sub(r"(?<=[a-z])_", "", (rule.alias or origin).title())
    return Production(origin, len(rule.expansion), node, children)
