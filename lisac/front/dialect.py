"""What the parser reads. Teams extend the language of one agent, which pays nothing for that."""

from collections.abc import Callable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from lisac.front import syntax
from lisac.front.sections import FORMS, HEADINGS, Form


class Dialect:
    """Each of `forms` is a rule of the grammars, and `modules` hold the nodes that rules build."""

    def __init__(
        self,
        grammars: tuple[Path, ...],
        modules: tuple[ModuleType, ...],
        headings: Mapping[str, str],
        forms: Mapping[str, Form],
        hints: Mapping[str, str],
    ) -> None:
        self.grammars, self.modules, self.headings, self.forms = grammars, modules, headings, forms
        self.hints = hints
        self.nodes: dict[str, Callable[..., Any]] = {
            name: node
            for module in modules
            for name, node in vars(module).items()
            if hasattr(node, "_fields") and node.__module__ == module.__name__
        }


ONE_AGENT = Dialect((Path(__file__).with_name("grammar.lark"),), (syntax,), HEADINGS, FORMS, {})
