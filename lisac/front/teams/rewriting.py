"""Replacing names in every expression of a checked program, or of a part of one."""

from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

from lisac.diagnostics import Source, Span
from lisac.ir.expressions import Expr, Op, Ref, substitute

Part = TypeVar("Part")


def substituted(part: Part, values: Mapping[str, Expr]) -> Part:
    return mapped(part, lambda expr: substitute(expr, values)) if values else part


def mapped(part: Part, change: Callable[[Expr], Expr]) -> Part:
    def rewritten(node: Any) -> Any:
        if isinstance(node, Ref | Op):
            return change(node)
        if isinstance(node, tuple):
            return getattr(node, "_make", tuple)(map(rewritten, node))
        if isinstance(node, dict):
            return {name: rewritten(value) for name, value in node.items()}
        if is_dataclass(node) and not isinstance(node, type | Span | Source):
            return replace(node, **{f.name: rewritten(getattr(node, f.name)) for f in fields(node)})
        return node

    result: Part = rewritten(part)
    return result
