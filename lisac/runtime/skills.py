"""Real code for a program's actions and percepts, and how it is matched to their sentences."""

import inspect
import re
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import ModuleType
from typing import Literal, TypeVar

from lisac.diagnostics import Diagnostic, LisaError, refusal
from lisac.ir.nodes import Model, Subject
from lisac.ir.sentences import closest, key, typed

_Function = TypeVar("_Function", bound=Callable[..., object])

_SUPPLIED = ("cancelled", "view")
_PLACEHOLDER = re.compile(r"< ?(\w+) ?>")


@dataclass(frozen=True)
class Skill:
    kind: Literal["action", "percept"]
    sentence: str
    function: Callable[..., object]
    blocking: bool
    on_error: str | None = None
    arguments: Mapping[str, int] = field(default_factory=dict)
    """What stands in the sentence's placeholders, once it is bound to one member of a family."""
    wants: tuple[str, ...] = ()
    """Which of `cancelled` and `view` the function takes."""


class Skills:
    """Binds functions to sentences. Whatever is not bound stays simulated.

    A sentence may hold placeholders, as in "Open door <door>", which become keyword arguments. A
    function may also take `cancelled`, a `threading.Event`, and `view`, the beliefs and counters.
    `patience` is how many seconds the agent waits for a plain function, and for skills to stop.
    `inline` calls plain functions on the agent's own thread: faster, but one that hangs hangs it.
    """

    def __init__(self, patience: float = 1.0, inline: bool = False) -> None:
        self.patience, self.inline = patience, inline
        self.declared: list[Skill] = []
        self.finalisers: list[Callable[[], object]] = []

    def action(
        self, sentence: str, *, blocking: bool = False, on_error: str | None = None
    ) -> Callable[[_Function], _Function]:
        """The function returns the feedback's sentence; `on_error` is the feedback if it fails."""
        return self._declare("action", sentence, blocking, on_error)

    def percept(self, sentence: str, *, blocking: bool = False) -> Callable[[_Function], _Function]:
        """The function returns whether the percept holds."""
        return self._declare("percept", sentence, blocking, None)

    def at_shutdown(self, function: _Function) -> _Function:
        """The function runs when the agent closes, after its skills have been cancelled."""
        self.finalisers.append(function)
        return function

    @property
    def take_time(self) -> bool:
        """Whether any runs beside the cycle."""
        return any(s.blocking or inspect.iscoroutinefunction(s.function) for s in self.declared)

    def _declare(
        self,
        kind: Literal["action", "percept"],
        sentence: str,
        blocking: bool,
        on_error: str | None,
    ) -> Callable[[_Function], _Function]:
        if not isinstance(sentence, str):
            raise refusal(f"skills.{kind} needs a sentence", f'write @skills.{kind}("Sentence")')

        def declare(function: _Function) -> _Function:
            self.declared.append(Skill(kind, typed(sentence), function, blocking, on_error))
            return function

        return declare


def bind(skills: Skills, model: Model) -> dict[str, Skill]:
    """The skill of each subject that has one. A whole sentence beats one with placeholders."""
    whole: dict[str, Skill] = {}
    members: dict[str, Skill] = {}
    problems: list[Diagnostic] = []
    for skill in skills.declared:
        try:
            for subject, bound in _matches(skill, model):
                found = members if bound.arguments else whole
                if subject.name in found:
                    raise refusal(f"{subject.name} has two skills", "remove one of them")
                found[subject.name] = bound
        except LisaError as error:
            problems += error.diagnostics
    if problems:
        raise LisaError(*problems)
    return members | whole


def load_skills(path: Path) -> Skills:
    """Run a Python file, as `python FILE` would but not as `__main__`, and take its `skills`."""
    module = sys.modules["lisac_skills"] = ModuleType("lisac_skills")
    module.__file__ = str(path)
    try:
        code = path.read_bytes()
    except OSError as error:
        raise refusal(f"cannot read {path}: {error.strerror}") from error
    sys.path.insert(0, str(path.resolve().parent))
    try:
        exec(compile(code, path, "exec"), vars(module))
    except LisaError:
        raise
    except Exception as error:
        raise refusal(f"{path} failed to load: {describe(error)}") from error
    skills = vars(module).get("skills")
    if not isinstance(skills, Skills):
        raise refusal(f"{path} defines no skills", "begin it with: skills = lisac.Skills()")
    return skills


def describe(error: BaseException) -> str:
    """A user's exception on one line, with the place in their code nearest to lisac's."""
    text = traceback.format_exception_only(error)[-1].strip()
    if isinstance(error, SyntaxError):
        return f"{text} (line {error.lineno})"
    for frame in traceback.extract_tb(error.__traceback__):
        if (file := Path(frame.filename)).parent != Path(__file__).parent:
            return f"{text} ({file.name}, line {frame.lineno})"
    return text


def _matches(skill: Skill, model: Model) -> Iterator[tuple[Subject, Skill]]:
    names = _PLACEHOLDER.findall(skill.sentence)
    skill = replace(skill, wants=_wanted(skill, names))
    fixed = _PLACEHOLDER.split(skill.sentence)[::2]
    pattern = re.compile(r"(-?[0-9]+)".join(re.escape(key(part)) for part in fixed))
    matched = False
    for subject in model.subjects:
        if subject.kind != skill.kind or subject.hidden:
            continue
        # They differ for a member that runs alone: its own sentence, and the full name.
        spellings = key(subject.sentence), key(typed(subject.name))
        if found := pattern.fullmatch(spellings[0]) or pattern.fullmatch(spellings[1]):
            matched = True
            arguments = dict(zip(names, map(int, found.groups()), strict=True))
            yield subject, replace(skill, arguments=arguments)
    if not matched:
        raise _unknown(skill, model)


def _wanted(skill: Skill, placeholders: list[str]) -> tuple[str, ...]:
    function = skill.function
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise refusal(f'the skill for "{skill.sentence}" yields', "return the result instead")
    try:
        signature = inspect.signature(function)
    except ValueError:  # Some built-in functions do not say what they take.
        return ()
    wants = tuple(name for name in _SUPPLIED if name in signature.parameters)
    try:
        signature.bind(**dict.fromkeys([*placeholders, *wants]))
    except TypeError as error:
        hint = "it takes the sentence's <placeholders>, and may take `cancelled` and `view`"
        title = f'the skill for "{skill.sentence}" cannot be called: {error}'
        raise refusal(title, hint) from error
    return wants


def _unknown(skill: Skill, model: Model) -> LisaError:
    title = f'{model.source} has no {skill.kind} "{skill.sentence}" to bind a skill to'
    known = [s.sentence for s in model.subjects if s.kind == skill.kind and not s.hidden]
    for subject in model.subjects:
        if subject.kind != "event" and key(subject.sentence) == key(skill.sentence):
            if subject.hidden:
                return refusal(title, f"{subject.name} is the world's, and a live run has no world")
            return refusal(title, f"{subject.name} is of another kind: {subject.kind}")
    if guess := closest(skill.sentence, known):
        return refusal(title, f'did you mean "{guess}"?')
    return refusal(title, f"its {skill.kind}s are: {', '.join(known[:20]) or 'none'}")
