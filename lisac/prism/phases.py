"""Decides in which step of PRISM's each statement of a block takes effect.

In one step every command reads the state before it, and only the module that makes a draw or a
choice (a *source*) knows the outcome. So whatever needs two outcomes waits for the next step.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from lisac.ir.chances import reads_clock
from lisac.ir.expressions import Expr, Op, Ref, references
from lisac.ir.nodes import Assign, Choose, Draw, Earn, Let, Stage, Statement, expressions

Source: TypeAlias = Draw | Choose

SENSE = "sense"
"""The stages up to the last of this name start in the first phase, and the others in the second."""

# Both tools expand formulas in place. These limits count the nodes of an expanded formula.
_SMALL = 32
_MOST_COPIED = 2000
_DEEPEST = 200
_MOST_STORED = 8
"""The tools pay for each variable in each state, so more than these cost more than a phase."""
_SPARE_COPIES = 32
"""A further phase costs the tools about as much as this many copies of the whole block."""


class Level(NamedTuple):
    """The first phase in which a value is known: to all, or only to the module of `source`."""

    phase: int = 0
    source: str | None = None

    @property
    def shared(self) -> int:
        """The first phase in which every module can know it."""
        return self.phase + (self.source is not None)


class _Bulk(NamedTuple):
    expanded: int
    written: int
    depth: int


_ATOM = _Bulk(1, 1, 0)


@dataclass(frozen=True)
class Step:
    """A statement, the names that it reads, and when it takes effect or is first known."""

    statement: Statement
    stage: str
    reads: tuple[str, ...]
    level: Level


class Schedule:
    """`steps` in the block's order, over `phases` phases.

    Variables are assigned as they are sensed or else in the last phase, so that few old values have
    to be kept. The temporaries in `cuts` must be stored before anything reads them.
    """

    def __init__(
        self, stages: Sequence[Stage], least: int, apart: Collection[str] = (), copies: int = 0
    ) -> None:
        """`apart` names the sources whose modules must write nothing but their outcome.

        Formulas that are too large stay uncut until they add up to `copies` of the whole block.
        """
        self.cuts = set(apart)
        self._levels: dict[str, Level] = {}
        self._bulk: dict[str, _Bulk] = {}
        self._outcomes: dict[str, int] = {}
        self._last_choice = self._after_draws = 0
        sensing = max((at for at, stage in enumerate(stages) if stage.name == SENSE), default=-1)
        found = [
            (statement, stage.name, at <= sensing, _reads(statement))
            for at, stage in enumerate(stages)
            for statement in stage.statements
        ]
        self._mentions = Counter(name for *_, reads in found for name in reads)
        self._spare = copies * self._mentions.total()
        steps = []
        for statement, stage, senses, mentioned in found:
            reads = tuple(dict.fromkeys(mentioned))
            level = self._place(statement, reads, floor=0 if senses else least - 1)
            steps.append((Step(statement, stage, reads, level), senses))
        self.phases = max([least, *(step.level.phase + 1 for step, _ in steps if _is_root(step))])
        self.steps = [self._settle(step, senses) for step, senses in steps]

    def _place(self, statement: Statement, reads: Sequence[str], floor: int) -> Level:
        level = self._join(reads)
        match statement:
            case Let(name, value):
                bulk = self._measure(value)
                if not _is_cheap(bulk, self._mentions[name]) and self._cut_earlier(reads, level):
                    bulk = self._measure(value)
                self._bulk[name] = bulk
                if level.source and not self._can_copy(bulk, self._outcomes[level.source], level):
                    level = Level(level.shared)
                is_large = not self._can_copy(bulk, self._mentions[name], level)
                self._define(name, level, is_large or bulk.depth > _DEEPEST)
            case Draw(name) | Choose(name):
                level = Level(self._order(statement, max(level.shared, floor)), name)
                # Each outcome repeats whatever its module writes.
                self._outcomes[name] = len(statement.outcomes)
                repeated = self._outcomes[name] * (self._mentions[name] - 1)
                self._define(name, level, repeated > _MOST_COPIED)
            case Earn():
                return Level(level.shared)
        return level

    def _can_copy(self, bulk: _Bulk, times: int, level: Level) -> bool:
        """What the first phase knows can be stored for the second, which there always is."""
        if _is_cheap(bulk, times):
            return True
        if fits := level.phase > 0 and bulk.expanded * (times - 1) <= self._spare:
            self._spare -= bulk.expanded * (times - 1)
        return fits

    def _cut_earlier(self, names: Sequence[str], level: Level) -> bool:
        """Storing formulas from an earlier phase takes no new one. Whether there were any."""
        large = (name for name in names if self._bulk.get(name, _ATOM).expanded > _SMALL)
        earlier = [name for name in large if self._levels[name].phase < level.phase]
        if len(earlier) > _MOST_STORED:
            return False
        for name in earlier:
            self._define(name, self._levels[name], is_cut=True)
        return bool(earlier)

    def _order(self, source: Source, earliest: int) -> int:
        """A choice comes after the draws before it, and no later than the draws after it."""
        if isinstance(source, Draw):
            phase = max(earliest, self._last_choice)
            self._after_draws = max(self._after_draws, phase + 1)
        else:
            phase = max(earliest, self._after_draws)
            self._last_choice = max(self._last_choice, phase)
        return phase

    def _define(self, name: str, level: Level, is_cut: bool) -> None:
        if is_cut or name in self.cuts:
            self.cuts.add(name)
            self._bulk.pop(name, None)
            level = Level(level.phase + 1)
        self._levels[name] = level

    def _join(self, names: Sequence[str]) -> Level:
        levels = [self._levels[name] for name in names if name in self._levels]
        phase = max((level.phase for level in levels), default=0)
        sources = {level.source for level in levels if level.phase == phase and level.source}
        return Level(phase, *sources) if len(sources) < 2 else Level(phase + 1)

    def _measure(self, expr: Expr) -> _Bulk:
        if isinstance(expr, Ref) and (bulk := self._bulk.get(expr.name)):
            return _Bulk(bulk.expanded, 1, bulk.depth + 1)
        if not isinstance(expr, Op):
            return _ATOM
        expanded, written, depths = zip(*map(self._measure, expr.operands), strict=True)
        return _Bulk(1 + sum(expanded), 1 + sum(written), 1 + max(depths))

    def _settle(self, step: Step, senses: bool) -> Step:
        is_sensed = senses and step.level.phase == 0
        if isinstance(step.statement, Assign) and not is_sensed:
            last = self.phases - 1
            level = step.level if step.level.phase == last else Level(last)
            return Step(step.statement, step.stage, step.reads, level)
        return step


def schedule_cycle(stages: Sequence[Stage]) -> Schedule:
    """In two phases or more, with longer formulas only if that spares a phase."""
    short = Schedule(stages, least=2)
    if short.phases == 2:
        return short
    return min(short, Schedule(stages, least=2, copies=_SPARE_COPIES), key=lambda it: it.phases)


def _is_cheap(bulk: _Bulk, times: int) -> bool:
    return (bulk.expanded - _SMALL) * (times - 1) <= _MOST_COPIED + 16 * bulk.written


def _reads(statement: Statement) -> list[str]:
    """Once for each time that it is written: a draw's guards and weights repeat its clock."""
    names = [name for expr in expressions(statement) for name in references(expr)]
    if isinstance(statement, Draw):
        repeats = sum(len(c.weights) if reads_clock(c) else 1 for c in statement.cases if c.span)
        names += list(references(statement.clock)) * repeats
    return names


def _is_root(step: Step) -> bool:
    return isinstance(step.statement, Assign | Earn)
