"""Fuzz the readers of programs, properties, logs and compiled agents. Only `LisaError` may come.

    pip install atheris
    python -m tests.fuzz.targets program CORPUS -max_total_time=300 -timeout=20

The first argument is a key of `TARGETS`, the second a scratch folder, and the rest are libFuzzer's.
"""

import json
import logging
import random
import re
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import lisac
from lisac.diagnostics import LisaError

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "tests/runtime/samples"
TOKEN = re.compile(r'\[[^][\n]*\]|"[^"\n]*"|\d+(?:\.\d+)?|\w+|\s+|.')
NUMBERS = [0, 1, 2, 3, -1, 7, 64, 2**31 - 1, 1 - 2**31, 10**9, 10**30]
ASKED = """
CONSTANTS
k = 3.
COUNTERS
Battery. {0..4}
Mode. {Nominal, Safe}
For each i in 1..2: Load <i>. {0..2}
PERCEPTION PROCESS
Fog. {[],[0.25,3,0]} {risk: 2}
ACTIONS
Dock. {Docked [0.9,4,1], Missed [0.1,2,0]}
EXECUTABLE PLANS
@[Home] If ^[Fog] then [Dock.] {1} +#[Battery].
"""


def program(data, folder):
    from lisac.front.reading import decode

    exercise(lisac.loads(decode(data, "a.lisa"), name=str(ROOT / "specs/a.lisa")), folder)


def formula(data, folder):
    emit(asked().asking(data.decode(errors="surrogateescape")).model)


def log(data, folder):
    (folder / "a.jsonl").write_bytes(data)
    show(list(logged().replay(folder / "a.jsonl")))


def ir(data, folder):
    (folder / "a.ir.json").write_bytes(data)
    exercise(lisac.load(folder / "a.ir.json"), folder)


TARGETS = {target.__name__: target for target in (program, formula, log, ir)}


def attempt(name, data, folder):
    """Whether the input was accepted."""
    try:
        TARGETS[name](data, folder)
    except LisaError as error:
        str(error).encode()
        return False
    return True


@cache
def asked():
    return lisac.loads(ASKED)


@cache
def logged():
    return lisac.load(SAMPLES / "v1.ir.json")


def exercise(compilation, folder):
    for finding in compilation.findings:
        str(finding)
    emit(compilation.model)
    if not compilation.model.forecasts:  # They would have the model solved first.
        show(compilation.run(3, seed=1))


def emit(model):
    from lisac.ir.verify import verify
    from lisac.prism.emit import emit

    verify(model)
    with suppress(LisaError):
        emit(model).model.encode()


def show(cycles):
    from lisac.runtime.trace import json_records, trace

    "".join(trace(cycles)).encode()
    json.dumps(list(json_records(cycles)), allow_nan=False)


@cache
def programs():
    pages = "".join(page.read_text() for page in sorted(ROOT.glob("docs/*.md")))
    specs = [spec.read_text() for spec in sorted(ROOT.glob("specs/*.lisa"))]
    texts = [*specs, *re.findall(r"```lisa\n(.*?)```", pages, re.DOTALL)]
    return [text for text in texts if len(text) < 3000]


def seeds(name):
    from lisac.ir.storage import dump_model

    if name == "program":
        texts = programs()
    elif name == "formula":
        found = re.findall(r"\b[PR](?:min|max|[<>={]).*\]", "\n".join(programs()))
        texts = [re.sub(r"#\[.*?\]", "#[Battery]", text) for text in found]
        texts = [re.sub(r"\^\[.*?\]", "^[Fog]", text) for text in texts]
        texts += ['R{"risk"}min=? [ F any(i in 1..2: #[Load <i>] = k) | plan_1=1 & @[Home] ]']
        texts += ["P>0.5 [ #[Mode] = Safe U<=k P<1 [ X doing [Dock] => abs(battery - 1) > 0 ] ]"]
    elif name == "log":
        texts = [(SAMPLES / "v1.log.jsonl").read_text()]
    else:
        texts = [(SAMPLES / "v1.ir.json").read_text()]
        for spec in ("first", "timeout", "forecast", "meeting"):
            texts.append(dump_model(lisac.load(ROOT / f"specs/{spec}.lisa").model))
    return sorted({text.encode() for text in texts})


@cache
def dictionary():
    """Every keyword and sign of the grammars."""
    grammars = "".join(file.read_text() for file in sorted(ROOT.glob("lisac/**/*.lark")))
    return sorted(set(re.findall(r'"([^"\s\\]+)"', grammars)))


def mutate(name, data, chance):
    """A change that keeps the input's form, so that it gets past the first stage of reading."""
    text = data.decode(errors="replace")
    if name in ("program", "formula"):
        return mutate_words(text, chance).encode()
    try:
        documents = [json.loads(line) for line in text.splitlines()]
        mutate_json(documents, chance)
        return "".join(json.dumps(each) + "\n" for each in documents).encode()
    except (ValueError, IndexError, RecursionError):
        return data


def mutate_words(text, chance):
    split = re.compile(r".*\n?").findall if chance.random() < 0.4 else TOKEN.findall
    parts, others = split(text) or [""], split(chance.choice([text or " ", *programs()[::4]]))
    at = chance.randrange(len(parts))
    alike = [part for part in parts if part[:1] == parts[at][:1]]
    words = [*parts, *others] if split != TOKEN.findall else [*others, *dictionary()]
    if parts[at][:1].isdigit():
        alike = list(map(str, [*NUMBERS, 0.5]))
    new = [[], [chance.choice(alike)], [chance.choice(alike)], [chance.choice(words)]]
    parts[at : at + 1] = chance.choice([*new, [chance.choice(words), " ", parts[at]]])
    return "".join(parts)


def mutate_json(document, chance):
    places, pending = [], [document]
    while pending:
        node = pending.pop()
        for key in node if isinstance(node, dict) else range(len(node)):
            places.append((node, key))
            if isinstance(node[key], dict | list):
                pending.append(node[key])
    node, key = chance.choice(places)
    alike = [other[at] for other, at in places if at == key and type(other) is type(node)]
    values = chance.choice([alike, alike, NUMBERS, [None, "", "-1/2", "\ud800", [], {}, 1e999]])
    if chance.random() < 0.15:
        del node[key]
    else:
        node[key] = json.loads(json.dumps(chance.choice(values)))


def main(name, corpus, *options, attempt=attempt):
    import atheris

    def mutator(data, most, seed):
        chance = random.Random(seed)
        if chance.random() < 0.25:
            return atheris.Mutate(data, most)
        return mutate(name, data, chance)[:most]

    logging.disable()
    corpus = Path(corpus)
    corpus.mkdir(parents=True, exist_ok=True)
    with atheris.instrument_imports(include=["lisac"]), TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for number, seed in enumerate(seeds(name)):
            (corpus / f"seed{number}").write_bytes(seed)
        words = folder / "words"
        words.write_text("".join(f'"{word}"\n' for word in dictionary() if word.isascii()))
        arguments = [sys.argv[0], str(corpus), f"-dict={words}", *options]
        atheris.Setup(arguments, lambda data: attempt(name, data, folder), custom_mutator=mutator)
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
