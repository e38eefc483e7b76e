"""The middle end: the reasoning cycle, written once as IR."""

from typing import Literal, TypeAlias

Select: TypeAlias = Literal["first", "uniform"]
"""How to settle the choice among applicable plans."""
