"""The language of teams: that of one agent, and the grammar, nodes and sections of each feature."""

import sys
from pathlib import Path

from lisac.front.dialect import ONE_AGENT, Dialect
from lisac.front.sections import TEAM_HEADINGS, Form
from lisac.front.teams import core
from lisac.front.teams.features import FEATURES
from lisac.front.teams.phrases import HINTS

_MODULES = (core, *(sys.modules[feature.__module__] for feature in FEATURES))
_GRAMMARS = (Path(str(module.__file__)).with_suffix(".lark") for module in _MODULES)
_MEMBER = Form("a member", 'AGENT Diver <d> for each d in 1..3 from "diver.lisa"', "(?!)")

TEAM = Dialect(
    (*ONE_AGENT.grammars, *filter(Path.exists, _GRAMMARS)),
    (*ONE_AGENT.modules, *_MODULES),
    {**ONE_AGENT.headings, **TEAM_HEADINGS},
    {
        **ONE_AGENT.forms,
        "member": _MEMBER,
        **{kind: form for feature in FEATURES for kind, form in feature.forms.items()},
    },
    HINTS,
)

COMMON = frozenset({"constants", "properties", *(kind for f in FEATURES for kind in f.common)})
"""The kinds of section that belong to no member, wherever they stand."""
