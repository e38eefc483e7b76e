"""Where the Python API starts."""

from collections.abc import Mapping
from pathlib import Path

from lisac.api.compilation import Compilation
from lisac.diagnostics import Source, refusal
from lisac.lower import Select
from lisac.pipeline import IR_SUFFIX, Number, Origin

__all__ = ["Compilation", "load", "loads"]


def load(
    path: str | Path, constants: Mapping[str, Number] | None = None, select: Select | None = None
) -> Compilation:
    """Read a program, or an agent compiled to IR. Raises `LisaError` with all that is wrong."""
    path = Path(path)
    if path.suffix != ".json":
        from lisac.front.reading import read_source

        return _compiled(read_source(path), path.stem, constants, select)
    if constants or select:
        raise refusal(
            f"{path} is compiled, so its constants and its plan selection are fixed",
            "give them when you compile the program",
        )
    from lisac.ir.storage import load_model

    return Compilation(path.name.removesuffix(IR_SUFFIX), load_model(path))


def loads(
    text: str,
    constants: Mapping[str, Number] | None = None,
    select: Select | None = None,
    name: str = "agent.lisa",
) -> Compilation:
    """As `load`, for a program's text."""
    from lisac.front.reading import source_from_text

    return _compiled(source_from_text(text, name), Path(name).stem, constants, select)


def _compiled(
    source: Source, name: str, constants: Mapping[str, Number] | None, select: Select | None
) -> Compilation:
    from lisac.front.parser import parse

    if select not in (None, "first", "uniform"):
        raise refusal(f"plans cannot be selected by {select!r}", 'use "first" or "uniform"')
    origin = Origin(parse(source), constants or {}, select)
    return Compilation(name, origin.lower(), origin)
