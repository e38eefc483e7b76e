"""From a file as it was saved to a `Source`."""

import re
from itertools import islice
from pathlib import Path

from lisac.diagnostics import LisaError, Source, Span, refusal
from lisac.front import limits

_INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f\u2060\u00ad]")
_LINE_END = re.compile("\r\n?|[\x85\u2028\u2029]")
_TOKEN = re.compile(r"//.*|\[[^][\n]*+\]|\w+|\S")
_MARKS = re.compile(r"[^\x00-\x7f\w\s]+")
_SAVE_AS_UTF8 = "save it again with the encoding UTF-8"


def read_source(path: Path) -> Source:
    return source_from_text(read_text(path), str(path))


def read_text(path: Path) -> str:
    if path.is_dir():
        raise refusal(f"{path} is a folder", "name a .lisa file in it")
    try:
        with path.open("rb") as file:
            data = file.read(limits.FILE_BYTES + 1)
    except OSError as error:
        hint = "check the file's name and permissions"
        raise refusal(f"cannot read {path}: {error.strerror}", hint) from error
    return decode(data, str(path))


def decode(data: bytes, name: str) -> str:
    if len(data) > limits.FILE_BYTES:
        raise _too_large(name)
    if b"\0" in data:
        raise refusal(f"{name} is not UTF-8 text: it is UTF-16, or not text", _SAVE_AS_UTF8)
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        start = len(source_from_text(data[: error.start].decode(), "").text)
        span = Span(source_from_text(data.decode(errors="replace"), name), start, start + 1)
        raise refusal("this file's encoding is not UTF-8", _SAVE_AS_UTF8, span) from error


def source_from_text(text: str, name: str) -> Source:
    if len(text) > limits.FILE_BYTES:
        raise _too_large(name)
    text = _INVISIBLE.sub("", _LINE_END.sub("\n", text))
    # Parsing would take a minute to find that so dense a file is past some other limit.
    if len(text) > limits.TOKENS and any(islice(_TOKEN.finditer(text), limits.TOKENS, None)):
        raise _too_large(name, f"{limits.TOKENS:,} words and signs")
    source = Source(name, text)
    for run in _MARKS.finditer(text):  # Putting accents in order takes quadratic time.
        if len(run[0]) > limits.SENTENCE_LENGTH:
            title = f"more accents or symbols in a row than the limit of {limits.SENTENCE_LENGTH:,}"
            raise refusal(title, "remove them", Span(source, *run.span()))
    return source


def _too_large(name: str, limit: str = f"{limits.FILE_BYTES:,} bytes") -> LisaError:
    title = f"{name} is larger than the limit of {limit}"
    return refusal(title, "write repeated entries once, with `For each`")
