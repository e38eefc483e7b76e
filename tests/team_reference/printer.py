"""The program text of a structure."""

from itertools import groupby
from string import Formatter

from tests.team_reference import structure as s

CLOCK = "WORLD\nCOUNTERS\nClock. {0..99}\nREASONING\nIf true then +#[Clock]."
"""Lets a property speak of one cycle."""
OWN_PROPERTIES = """PROPERTIES
"effort": R{"effort"}max=? [ C<=horizon ]
"picks": Pmax=? [ F<=horizon #[Pick] = 2 ]"""

# Bars divide a form into pieces, and a piece is left out if one of its fields is None. What follows
# a field's colon separates the members of a tuple, and a field marked `!s` is itself silent.
_FORMS = {
    s.Name: "{base} <{index}>",
    s.Index: "{name}",
    s.Switch: "on = {is_on}",
    s.Belief: "^[|{owner}: |{name}]",
    s.Denial: "^[{name}] is false",
    s.Counter: "#[|{owner}: |{name}]",
    s.Task: "[{name}]",
    s.Not: "~({operand})",
    s.Op: "({left} {operator} {right})",
    s.Doing: "doing [|{owner}: |{name}]",
    s.Running: "@[|{owner}: |{name}]",
    s.Stance: "{holder} |believes {teammate} |believes {third} |{attitude} {about}",
    s.Gives: "{sender} gives |{hearer} |a {performative}| about {content}",
    s.Owes: "{holder} believes |{debtor} owes {creditor}| a {performative}| about {content}",
    s.AnythingOwed: "anything is owed",
    s.ChannelIs: "{sender} to {receiver} {fact}",
    s.Salient: "{belief} is salient",
    s.Step: "{does}| within {within}| {reward}",
    s.Reward: "{{effort: {amount}| per cycle{per_cycle!s}|}}",
    s.Add: "+{belief}",
    s.Remove: "-{belief}",
    s.Revise: "{attitude} {about}",
    s.Adjust: "{sign}{counter} by {amount}",
    s.Assign: "{counter} := {amount}",
    s.Wait: "wait until {condition}",
    s.Stop: "-@[{name}]",
    s.Act: "[{verb} {hearer}| a {performative}| {link}| {content}.]| timeout {timeout}",
    s.Bind: "bind {counter} to i in 1..2| where {where}| with {extreme} {measure}",
    s.Have: "jointly {jointly} |have {shares: and }",
    s.Share: "{doer} do [{task}]",
    s.When: "when {condition}\n{then:\n}|\notherwise\n{otherwise:\n}|\nend",
    s.Repeat: "repeat\n{body:\n}\nuntil {until}",
    s.Triple: "[{probability}, {mean}, {spread}]",
    s.Outcomes: "{{{feedbacks:, }}}",
    s.Feedback: "{name} {triple}",
    s.Row: "{{{cells:, }}}",
    s.Constraint: "{column} {relation} {value}",
    s.ForEach: "for each {index} in 1..2: {entry}",
}
_SECTIONS = {
    "COUNTERS": {s.Range: "{name}. {{{low}..{high}, {start}}}"},
    "INITIAL BELIEFS": {s.Initial: "{name}. {{{probability}}}"},
    "INITIAL ACTIONS": {s.Start: "{body:\n}"},
    "PERCEPTION PROCESS": {s.Percept: "{name}.| {{[{condition}], {on}, {off}}}| {reward}"},
    "ACTIONS": {s.Action: "{name}.| {cases:} otherwise| {outcomes}"},
    "REASONING": {s.Rule: "If {condition} then {effect}."},
    "EXECUTABLE PLANS": {
        s.Plan: "@[{name}]| priority {priority}| uses {uses}|\nIf {trigger} while| {context} then\n"
        "{body:\n}.",
        s.Procedure: "To [{name}] do\n{body:\n}.",
    },
    "ATTITUDES": {s.Stance: _FORMS[s.Stance]},
    "PROTOCOLS": {
        s.Subscribes: "Subscribes to {protocols: and }.",
        s.Objects: "Objects to [{task}]| while {condition}|.",
        s.Fails: "Fails at [{task}] when {condition}.",
        s.Competent: "Believes {teammate} |is competent {link} {content}.",
    },
    "TABLES": {s.Table: "{name}.\n{rows:\n}"},
    "OBSERVATION": {
        s.Sees: "Believes {teammate} |sees {facts:, }| while {condition}|.",
        s.Watches: "Believes {teammate} |sees {doer} do [{task}]| while {condition}|.",
        s.Needs: "Doing [{task}] needs {claims:, }.",
        s.Makes: "Doing [{task}] makes {claims:, }| when {condition}|.",
        s.Ignores: "Ignores {evidence}| while {condition}|.",
    },
    "ATTENTION": {
        s.Memory: "Size {size}, radius {radius}|, copies {copies}|.",
        s.Stores: "Stores {belief}.",
    },
    "CHANNELS": {
        s.Channel: "{sender} {way} {receiver}.| {cases:} otherwise| {{{triple}}}| holds {holds}"
        "| unacknowledged{unacknowledged!s}"
    },
    "INFORMATION": {
        s.Fact: "{permanence} {parts:, }.",
        s.Ages: "Ages up to {cycles}.",
        s.Repeats: "Repeats after {cycles}.",
        s.Proactive: "Communication is proactive| while {condition}|.",
    },
    "PERFORMATIVES": {
        s.Kind: "A {performative} is a {parents: and a }.",
        s.Policy: "A {performative} {operation} that the {debtor} owes the {creditor} a {owed}.",
    },
    "QUERIES": {s.Query: "{name}. {{{table}: {constraints:, }}}"},
}
_HEADINGS = {kind: heading for heading, forms in _SECTIONS.items() for kind in forms}
_FORMS |= {kind: form for forms in _SECTIONS.values() for kind, form in forms.items()}
_STANCES = {
    2: "believes",
    1: "leans to",
    0: "has no idea of",
    -1: "leans against",
    -2: "disbelieves",
}
_REVISIONS = {1: "lean to", 0: "forget", -1: "lean against", -2: "disbelieve"}


def show(node):
    match node:
        case s.Case(condition, s.Triple() as triple):
            return f"\n  when {show(condition)} {{{show(triple)}}}\n"
        case s.Case(condition, outcomes):
            return f"\n  when {show(condition)} {show(outcomes)}\n"
        case s.Stance(_, s.Counter()):
            changed = {"attitude": "knows"}
        case s.Stance(attitude):
            changed = {"attitude": _STANCES[attitude]}
        case s.Revise(attitude):
            changed = {"attitude": _REVISIONS[attitude]}
        case s.Act("confirm" | "disconfirm" | "restate" as verb):
            changed = {"verb": f"{verb} to"}
        case s.Competent(content):
            changed = {"link": "at" if isinstance(content, s.Task) else "about"}
        case s.Plan(trigger=None):
            changed = {"context": f"\nWhenever {show(node.context)}"}
        case _ if type(node) in _FORMS:
            changed = {}
        case _:
            return str(node).lower() if isinstance(node, bool) else str(node)
    return "".join(_piece(each, vars(node) | changed) for each in _FORMS[type(node)].split("|"))


def _piece(form, parts):
    text = ""
    for literal, field, separator, is_silent in Formatter().parse(form):
        value = parts[field] if field else ""
        if value is None:
            return ""
        text += literal
        if field and not is_silent:
            text += separator.join(map(show, value if isinstance(value, tuple) else [value]))
    return text


def files(team, horizon, properties=()):
    """The text of each file, by name. The team's is `team.lisa`."""
    lines, others = [f"CONSTANTS\non = 1.\nhorizon = {horizon}.", CLOCK], {}
    for member in team.members:
        heading, text = f"AGENT {show(member.name)}", _sections(member.entries)
        if isinstance(member.name, s.Name):
            heading += " for each d in 1..2"
        if member.file:
            name = f"member{len(others)}.lisa"
            others[name] = f"CONSTANTS\nhorizon = 0.\n{text}\n{OWN_PROPERTIES}\n"
            joint = " " if member.file == "heading" else "\nAGENT "
            lines.append(f'{heading}{joint}from "{name}"')
        else:
            lines += [s.WORLD if member.name == s.WORLD else heading, text]
    return {
        "team.lisa": "\n".join([*lines, _sections(team.common), "PROPERTIES", *properties])
    } | others


def _sections(entries):
    def heading(entry):
        return _HEADINGS[type(entry.entry if isinstance(entry, s.ForEach) else entry)]

    return "\n".join(
        "\n".join([name, *map(show, group)]) for name, group in groupby(entries, heading)
    )
