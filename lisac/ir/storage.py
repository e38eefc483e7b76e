"""The file format of a compiled agent: JSON that mirrors the IR's dataclasses.

A node is an object whose "type" is its class's name, less the fields that have their defaults. A
tuple is an array and a fraction is a string. Loading builds only the classes that the annotations
of `Model` lead to, so a file is data and nothing else.
"""

import json
import re
from contextlib import suppress
from dataclasses import MISSING, fields, is_dataclass
from fractions import Fraction
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from lisac.diagnostics import refusal
from lisac.ir.intervals import LARGEST
from lisac.ir.nodes import Model
from lisac.ir.quantities import evaluate
from lisac.ir.verify import verify

FORMAT, VERSION = "lisac-ir", 1

LARGEST_FILE = 64 * 2**20
DEEPEST = 250
LARGEST_CONSTANT_BITS = 2**16


def dump_model(model: Model) -> str:
    document = {"format": FORMAT, "version": VERSION, "model": model}
    return dump_nodes(document) + "\n"


def dump_nodes(value: object) -> str:
    """JSON text for anything made of the IR's nodes."""
    return json.dumps(value, default=_encode, separators=(",", ":"))


def load_model(path: str | Path) -> Model:
    try:
        with Path(path).open("rb") as file:
            content = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise refusal(f"cannot read {path}: {error.strerror}") from error
    if len(content) > LARGEST_FILE:
        raise refusal(f"{path} is larger than {LARGEST_FILE >> 20} MiB, the most that is loaded")
    try:
        document = json.loads(content)
        check_format(document, FORMAT, VERSION, path)
        model: Model = _decode(document.get("model"), Model, 0)
        _check_constants(model)
        verify(model)
    except (ValueError, RecursionError, ZeroDivisionError) as error:
        reason = "it is nested too deeply" if isinstance(error, RecursionError) else error
        hint = "make it again with `lisac compile FILE --emit ir`"
        raise refusal(f"{path} is not a usable compiled agent: {reason}", hint) from error
    return model


def check_format(header: Any, name: str, version: int, path: str | Path) -> None:
    """Every stored file begins with its format's name and version."""
    if not isinstance(header, dict) or header.get("format") != name:
        raise ValueError(f'it lacks "format": "{name}"')
    found = header.get("version")
    if type(found) is not int or found < 1:
        raise ValueError("it has no version")
    if found > version:
        title = f"{path} has format version {found}, and this lisac reads up to {version}"
        raise refusal(title, "upgrade lisac")


def _encode(node: Any) -> object:
    if isinstance(node, Fraction):
        return str(node)
    stored = {
        field.name: getattr(node, field.name)
        for field in fields(node)
        if field.default is MISSING or getattr(node, field.name) != field.default
    }
    return {"type": type(node).__name__, **stored}


def _decode(data: Any, annotation: Any, depth: int) -> Any:
    if depth > DEEPEST:
        raise RecursionError
    form = data.get("type") if isinstance(data, dict) else type(data)
    kind = _kinds(annotation).get(form) if isinstance(form, str | type) else None
    if kind is None:
        raise ValueError(f"{json.dumps(data)[:60]} is out of place")
    if isinstance(data, dict):
        hints = _hints(kind)
        values = {}
        for name, value in data.items():
            if name in hints:
                values[name] = _decode(value, hints[name], depth + 1)
            elif name != "type":
                raise ValueError(f"{form} has no field {name[:60]!r}")
        with suppress(TypeError):
            return kind(**values)
        raise ValueError(f"{form} lacks a field")
    if isinstance(data, list):
        members = get_args(kind)
        if members[-1] is Ellipsis:
            members = members[:1] * len(data)
        if len(members) != len(data):
            raise ValueError(f"a list has {len(data)} items in place of {len(members)}")
        return tuple([_decode(*pair, depth + 1) for pair in zip(data, members, strict=True)])
    return _scalar(data, kind)


def _scalar(data: Any, kind: Any) -> Any:
    if kind is Fraction and re.fullmatch(r"-?[0-9]+(/[1-9][0-9]*)?", data):
        return Fraction(data)
    if kind is int and abs(data) <= LARGEST:
        return data
    if kind in (str, bool, NoneType) or (isinstance(kind, frozenset) and data in kind):
        return data
    raise ValueError(f"{json.dumps(data)[:60]} is not a value that can stand there")


@cache
def _kinds(annotation: Any) -> dict[object, Any]:
    """What the annotation makes of each form of JSON: a class's name, or a Python type."""
    union = get_origin(annotation) in (Union, UnionType)
    kinds: dict[object, Any] = {}
    for kind in get_args(annotation) if union else (annotation,):
        if get_origin(kind) is Literal:
            kinds[str] = kinds.get(str, frozenset()) | frozenset(get_args(kind))
        elif get_origin(kind) is tuple:
            kinds[list] = kind
        elif isinstance(kind, type) and is_dataclass(kind):
            kinds[kind.__name__] = kind
        else:
            kinds[str if kind is Fraction else kind] = kind
    return kinds


_hints = cache(get_type_hints)


def _check_constants(model: Model) -> None:
    """Constants that square one another would outgrow any memory."""
    values: dict[str, Fraction] = {}
    for constant in model.constants:
        try:
            value = values[constant.name] = evaluate(constant.definition, values)
        except KeyError as error:
            raise ValueError(f"the constant {error} is not defined") from error
        if (value.numerator * value.denominator).bit_length() > LARGEST_CONSTANT_BITS:
            raise ValueError(f"the constant {constant.name} has too many digits")
