"""The PRISM model and property files of a model."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import groupby

from jinja2 import Environment, StrictUndefined, Template

from lisac.ir import formulas
from lisac.ir.expressions import Expr, Ref, both, equals, op
from lisac.ir.intervals import interval
from lisac.ir.nodes import Model, Subject
from lisac.ir.quantities import ONE
from lisac.passes.simplify import simplify
from lisac.prism.caveats import caveats
from lisac.prism.layout import lay_out
from lisac.prism.modules import Command, Module, Updates
from lisac.prism.names import Names, comment
from lisac.prism.numbers import Numbers
from lisac.prism.primitives import FAULT, flag_faults
from lisac.prism.properties import Rescaler
from lisac.prism.syntax import ATOM, OR, PRODUCT, SUM, Syntax

_PHASE = "phase"
_LONGEST_LABEL = 40
_WIDTH = 100
_MOST_ON_A_LINE = 12
_NEXT_LINE = "\n      & "

Row = tuple[object, ...]


@dataclass(frozen=True)
class Emitted:
    """The text of the `.prism` file and of the `.props` file."""

    model: str
    properties: str
    warnings: tuple[str, ...]
    """Where the files can mislead. Both begin with these."""


def emit(model: Model, asks_for_fault: bool = False) -> Emitted:
    """With `asks_for_fault`, a model that can fail gets a first property, that it does not."""
    simplified = simplify(model)
    warnings = tuple(caveats(simplified))
    writer = _Writer(flag_faults(simplified), warnings)
    properties = writer.properties(asks_for_fault)  # This names labels, which the model declares.
    return Emitted(writer.model(), properties, warnings)


@cache
def _template(name: str) -> Template:
    environment = Environment(
        undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True
    )
    environment.filters["comment"] = comment
    return environment.from_string(files("lisac.templates").joinpath(name).read_text("utf-8"))


class _Writer:
    def __init__(self, model: Model, warnings: tuple[str, ...]) -> None:
        self._model, self._warnings = model, warnings
        self._layout = layout = lay_out(model)
        self._names, self._quoted, self._module_names, self._rewards = (Names() for _ in range(4))
        # The user's own things come first, so that they get the names that the user expects.
        variables = (*model.variable, *layout.steps.spills)
        for name in sorted(variables, key=lambda name: name not in model.subject):
            self._names(name)
        self._syntax = Syntax(self._names, layout.formulas, layout.inlined)
        parts = (part for each in model.properties for part in formulas.walk(each.formula))
        bounds = (
            formulas.step_bound(part.measure) for part in parts if isinstance(part, formulas.Query)
        )
        self._numbers = Numbers(model, self._names, filter(None, bounds))
        self._constants = list(self._numbers.constants())
        self._actions = [
            "p",
            *_numbered("t", layout.phases - 1),
            *_numbered("setup", layout.set_up),
        ]
        self._labels: dict[Expr, tuple[str, str]] = {}
        self._property = ""

    def properties(self, asks_for_fault: bool) -> str:
        model, layout = self._model, self._layout
        for each in model.properties:
            self._quoted(each.name)
        self._labels[1] = self._quoted.fresh("boundary"), self._at_boundary(1)
        fault_question = None
        if FAULT in model.variable:
            failed = op(">", Ref(FAULT), 0)
            self._labels[failed] = self._quoted.fresh("fault"), self._at_boundary(failed)
            if asks_for_fault:
                fault_question = self._quoted.fresh("no fault"), self._label(failed)
        rescaler = Rescaler(
            model.type == "mdp",
            layout.phases,
            layout.set_up,
            self._numbers,
            self._label,
            self._rewards,
        )
        rows = []
        for each in model.properties:
            self._property = each.name
            forms = [
                (
                    self._quoted.fresh(each.name + suffix) if suffix else self._quoted(each.name),
                    text,
                )
                for suffix, text in rescaler.properties(each.formula)
            ]
            rows.append((each, forms))
        return _template("agent.props.j2").render(
            source=model.source,
            phases=layout.phases,
            set_up=layout.set_up,
            boundary=self._label(1),
            warnings=self._warnings,
            fault_question=fault_question,
            properties=rows,
        )

    def model(self) -> str:
        model, layout = self._model, self._layout
        order = [*range(1, layout.phases), 0, *range(layout.phases + 1, len(self._actions))]
        following = [*order, 0] if layout.set_up else order
        return _template("agent.prism.j2").render(
            source=model.source,
            type=model.type,
            reasons=model.nondeterminism,
            warnings=self._warnings,
            faults=model.faults if FAULT in model.variable else (),
            fault=self._names(FAULT),
            constants=self._constants,
            cycle=self._module_names.fresh("reasoning cycle"),
            phase=self._names(_PHASE),
            phases=layout.phases,
            first_phase=layout.phases if layout.set_up else 0,
            actions=list(zip(self._actions, following, strict=True)),
            modules=[self._module(module) for module in layout.modules],
            stages=list(self._formulas()),
            labels=self._labels.values(),
            rewards=self._earnings(),
        )

    def _label(self, condition: Expr) -> str:
        if condition not in self._labels:
            atom = self._layout.atoms[condition]
            text = re.sub(r"=1\b", "", self._syntax.condition(atom))
            is_plain = len(text) <= _LONGEST_LABEL and re.fullmatch(r"\w+", text)
            name = self._quoted.fresh(text if is_plain else f"{self._property} states")
            self._labels[condition] = name, self._at_boundary(atom)
        return f'"{self._labels[condition][0]}"'

    def _at_boundary(self, condition: Expr) -> str:
        return self._syntax.condition(both(equals(Ref(_PHASE), 0), condition))

    def _formulas(self) -> Iterator[tuple[str, list[tuple[str, str]]]]:
        layout = self._layout
        named = (item for item in layout.formulas.items() if item[0] not in layout.inlined)
        for stage, items in groupby(named, lambda item: item[1].stage):
            yield stage, [(self._names(name), self._syntax.natural(it.value)) for name, it in items]

    def _module(self, module: Module) -> dict[str, object]:
        model = self._model
        owners = (
            model.variable[name].subject for name in module.variables if name in model.variable
        )
        subjects = (model.subject.get(name) for name in dict.fromkeys((module.subject, *owners)))
        quotes: list[Subject] = []
        for subject in filter(None, subjects):
            is_repeat = any(
                subject.line == other.line and subject.quote in other.quote
                for other in quotes[:1] + quotes[-1:]
            )
            if subject.quote and not is_repeat:
                quotes.append(subject)
        commands = sorted(module.commands, key=lambda command: command.phase < self._layout.phases)
        return {
            "name": self._module_names.fresh(module.title),
            "subjects": quotes,
            "variables": [self._variable(name, module) for name in module.variables],
            "commands": list(map(self._command, commands)),
        }

    def _variable(self, name: str, module: Module) -> Row:
        layout = self._layout
        low, high = layout.steps.ranges[name]
        remark = "within a cycle only" if name in layout.steps.spills else ""
        if variable := self._model.variable.get(name):
            shown = {command.remark for command in module.commands} if variable.labels else set()
            if not shown.issuperset(variable.labels):
                remark = ", ".join(f"{at}: {text}" for at, text in enumerate(variable.labels, low))
        high = max(high, low + 1)  # PRISM refuses a range with one value.
        return self._names(name), low, high, layout.starts[name], remark

    def _command(self, command: Command) -> Row:
        head = f"[{self._actions[command.phase]}] {self._syntax.condition(command.guard, OR)} ->"
        branches = list(map(self._updates, command.branches))
        if len(branches) > 1:
            clock = self._syntax.number(command.clock, ATOM)
            weights = (self._numbers.real(w, clock, PRODUCT) for w in command.branches.values())
            branches = [
                f"{weight} : {text}" for weight, text in zip(weights, branches, strict=True)
            ]
        if len(head) + sum(map(len, branches)) < _WIDTH:
            branches = [" + ".join(branches)]
        return head, branches, command.remark

    def _updates(self, updates: Updates) -> str:
        parts = (f"({self._names(name)}'={self._syntax.number(value)})" for name, value in updates)
        return (_NEXT_LINE if len(updates) > _MOST_ON_A_LINE else " & ").join(parts) or "true"

    def _earnings(self) -> list[tuple[str, list[Row]]]:
        rows: dict[str, list[Row]] = {name: [] for name in self._model.rewards}
        for earn, phase in self._layout.steps.earnings:
            guard, amount = earn.times, self._numbers.real(earn.amount, asked=SUM)
            if interval(earn.times, self._layout.steps.ranges)[1] > 1:
                guard, amount = 1, self._syntax.number(earn.times, ATOM)
                if earn.amount != ONE:
                    amount += f"*{self._numbers.real(earn.amount, asked=ATOM)}"
            row = self._actions[phase], self._syntax.condition(guard, OR), amount
            rows[earn.reward].append(row)
        return [(self._rewards(name), earnings) for name, earnings in rows.items()]


def _numbered(stem: str, count: int) -> list[str]:
    return [f"{stem}{number if number > 1 else ''}" for number in range(1, count + 1)]
