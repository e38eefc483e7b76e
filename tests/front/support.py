"""Shorthands for the front end's tests."""

from dataclasses import fields, is_dataclass

import pytest

from lisac.diagnostics import LisaError, Span
from lisac.front.checker import check_program
from lisac.front.reading import source_from_text


def checked(text, constants=None, properties=None):
    return check_program(source_from_text(text, "test.lisa"), constants or {}, properties)


def errors(text, constants=None, properties=None):
    with pytest.raises(LisaError) as caught:
        checked(text, constants, properties)
    return caught.value.diagnostics


def meaning(value):
    """A program less everything that only says where or how its parts were written."""
    if isinstance(value, Span):
        return None
    if is_dataclass(value):
        kept = [f.name for f in fields(value) if f.name not in ("source", "mentions", "text")]
        return type(value).__name__, [meaning(getattr(value, name)) for name in kept]
    return [meaning(item) for item in value] if isinstance(value, tuple) else value
