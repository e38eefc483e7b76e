"""One member's part of a team's model, to run alone.

It keeps the member's statements as they are. What each incoming channel delivers becomes a draw,
for a transport to stand in for. Whatever its annotations read of the world, of channels and of
teammates stays as a hidden private copy, which drives only what is simulated.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from lisac.diagnostics import LisaError, refusal
from lisac.ir.nodes import (
    CYCLES,
    ENVIRONMENT,
    Assign,
    Case,
    Choose,
    Draw,
    Earn,
    Fail,
    Let,
    Model,
    Signal,
    Stage,
    Statement,
    Subject,
)
from lisac.ir.quantities import ONE, ZERO
from lisac.ir.sentences import closest, key, tidy
from lisac.ir.teams import Channel, Team
from lisac.passes.liveness import Dependencies, defined_name, reads, without_dead_temporaries


def member_model(model: Model, name: str) -> Model:
    """Raises `LisaError` if there is no such member, or if it needs what it cannot know."""
    if not model.team:
        raise refusal(f"{model.source} is one agent, not a team", "run it without --agent")
    part = _Part(model, replace(model.team, alone=_member(model.team, name)))
    part.require_independence()
    return part.model()


def borrowers(alone: Model) -> list[str]:
    """A member's percepts and actions whose annotations read the private copy."""
    hidden = {v.name for v in alone.variables if alone.subject[v.subject].hidden}
    dependencies = Dependencies(alone.cycle)
    return [
        draw.subject
        for draw in alone.cycle
        if isinstance(draw, Draw)
        and not alone.subject[draw.subject].hidden
        and dependencies.cone([draw.name]) & hidden
    ]


class _Part:
    def __init__(self, whole: Model, team: Team) -> None:
        self._whole, self._team, self._name = whole, team, team.alone
        arrivals = {c.arrival: _arrival(c) for c in team.channels if c.receiver == self._name}
        self._stages = [
            (stage.name, [arrivals.get(defined_name(s) or "", s) for s in stage.statements])
            for stage in whole.stages
        ]
        self._cycle = [statement for _, statements in self._stages for statement in statements]
        self._heard = {m.name for c in team.channels if c.arrival in arrivals for m in c.messages}
        self._outgoing = {c.name for c in team.channels if c.sender == self._name}
        self._origins = {variable.name: variable.subject for variable in whole.variables}
        """The subject of each variable, draw and choice."""
        self._origins |= {
            s.name: s.subject
            for s in (*whole.init, *self._cycle)
            if isinstance(s, Draw | Choose) and s.name not in arrivals
        }
        self._foreign = {
            n for n, of in self._origins.items() if _is_foreign(whole.subject[of], team)
        }
        self._unannotated = [s for s in self._cycle if not self._is_annotation(s)]

    def require_independence(self) -> None:
        for subject in self._whole.subjects:
            if subject.agent == self._name and subject.kind == "forecast":
                reason = "is a forecast, which needs the state of the whole team"
                raise self._refusal(subject, reason, "give it a rule or a percept instead")
        for block in (self._unannotated, self._whole.init):
            own = [statement for statement in block if self._is_own(statement)]
            # The search ends at what is foreign, and at its own variables, each judged by itself.
            between = (s for s in block if not (self._is_own(s) or _target(s) in self._foreign))
            inputs = Dependencies(between, across_cycles=block is self._unannotated)
            if not inputs.cone(_read_by(own)) & self._foreign:
                continue
            for statement in own:
                if found := inputs.cone(reads(statement)) & self._foreign:
                    reason = f"reads {self._origins[min(found)]} directly, which is not its own"
                    hint = "alone it has no sight: let it learn that from a percept or a message"
                    raise self._refusal(self._subject_of(statement), reason, hint)

    def model(self) -> Model:
        whole = self._whole
        own = [statement for statement in self._cycle if self._is_own(statement)]
        needed = Dependencies(self._cycle, across_cycles=True).cone(_read_by(own))
        needed |= {v.name for v in whole.variables if whole.subject[v.subject].agent == self._name}
        init, cycle = self._kept(whole.init, needed), self._kept(self._cycle, needed)
        kept = set(map(id, cycle))
        used = {self._origins[name] for name in needed & self._origins.keys()}
        used |= {s.subject for s in (*init, *cycle) if not isinstance(s, Let | Assign | Fail)}
        return replace(
            whole,
            subjects=tuple(
                self._as_seen(s) for s in whole.subjects if s.name in used or s.agent == self._name
            ),
            variables=tuple(
                replace(v, hidden=v.hidden or v.name in self._foreign)
                for v in whole.variables
                if v.name in needed
            ),
            init=init,
            stages=tuple(
                Stage(name, tuple(s for s in statements if id(s) in kept))
                for name, statements in self._stages
            ),
            properties=(),
            forecasts=(),
            team=self._team,
        )

    def _kept(self, block: Sequence[Statement], needed: set[str]) -> tuple[Statement, ...]:
        inputs = Dependencies(s for s in block if not self._is_annotation(s))

        def is_kept(statement: Statement) -> bool:
            if isinstance(statement, Assign):
                return statement.variable in needed
            if isinstance(statement, Fail):  # A fault in the private copy is not the member's.
                cone = inputs.cone(reads(statement))
                return not cone & self._foreign and cone & self._whole.variable.keys() <= needed
            return not isinstance(statement, Earn | Signal) or self._is_own(statement)

        return without_dead_temporaries([statement for statement in block if is_kept(statement)])

    def _is_own(self, statement: Statement) -> bool:
        """Whether it is one of the member's effects. Temporaries belong to whoever reads them."""
        match statement:
            case Signal("delivered", message):
                return message in self._heard
            case Signal("lost" | "overflowed"):
                return False
            case Earn(reward, subject=subject) if reward == CYCLES or subject in self._outgoing:
                return True
            case Assign() | Earn() | Signal():
                return self._subject_of(statement).agent == self._name
        return False

    def _is_annotation(self, statement: Statement) -> bool:
        """The draw or a timer of one of its percepts or actions, which a skill can stand in for."""
        if not isinstance(statement, Draw | Assign):
            return False
        subject = self._subject_of(statement)
        is_value = isinstance(statement, Assign) and statement.variable == subject.name
        return (
            subject.agent == self._name and subject.kind in ("percept", "action") and not is_value
        )

    def _subject_of(self, statement: Statement) -> Subject:
        assert not isinstance(statement, Let | Fail)
        if isinstance(statement, Assign):
            return self._whole.subject[self._origins[statement.variable]]
        return self._whole.subject[statement.subject]

    def _as_seen(self, subject: Subject) -> Subject:
        """Its own things go by its own sentences."""
        if subject.agent == self._name:
            return replace(subject, sentence=subject.sentence.removeprefix(f"{self._name}: "))
        is_copy = bool(subject.agent) and subject.name not in self._heard
        return replace(subject, hidden=subject.hidden or is_copy)

    def _refusal(self, subject: Subject, reason: str, hint: str) -> LisaError:
        place = subject.file or self._whole.source
        place += f", line {subject.line}" if subject.line else ""
        title = f"{place}: {self._name} cannot run alone, because {subject.name} {reason}"
        return refusal(title, f"{hint}, or run the whole team without --agent")


def _member(team: Team, name: str) -> str:
    for member in team.members:
        if key(member) == key(tidy(name)):
            return member
    guess = closest(name, team.members)
    hint = f'did you mean "{guess}"?' if guess else f"it has {', '.join(team.members[:20])}"
    raise refusal(f'the team has no member "{name}"', hint)


def _is_foreign(subject: Subject, team: Team) -> bool:
    return subject.agent != team.alone and subject.kind != "cycle"


def _arrival(channel: Channel) -> Draw:
    names = [message.name for message in channel.messages]
    silence = Case(1, (ONE, *(ZERO for _ in names)))
    return Draw(channel.arrival, channel.name, ENVIRONMENT, ("nothing", *names), (silence,))


def _target(statement: Statement) -> str | None:
    return statement.variable if isinstance(statement, Assign) else defined_name(statement)


def _read_by(statements: Iterable[Statement]) -> list[str]:
    return [name for statement in statements for name in reads(statement)]
