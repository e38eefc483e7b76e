"""What `explain` finds, as records. docs/explain.md describes their JSON."""

from dataclasses import asdict, dataclass
from functools import cached_property

from lisac.analysis.explain.story import Episode, story
from lisac.ir.formulas import Optimum
from lisac.runtime.cycles import Cycle
from lisac.runtime.trace import as_json, trace
from lisac.solve.results import NEGLIGIBLE, Json, Result, Value


@dataclass(frozen=True)
class Run:
    """A run of the whole program, as the interpreter executed it. Cycle 0 is the start."""

    cycles: tuple[Cycle, ...]
    probability: float
    """That of the draws that matter, up to the cycle `decided`, given the run's choices. Below
    `NEGLIGIBLE` its digits mean nothing."""
    decided: int
    """The cycle that settles the matter. Any later ones only show what follows from it."""

    @cached_property
    def lines(self) -> list[str]:
        """The trace, with uneventful cycles folded."""
        return list(trace(self.cycles))

    @cached_property
    def story(self) -> dict[str, list[Episode]]:
        """What each member of a team said, heard, saw and forgot."""
        return story(self.cycles)

    def to_json(self) -> Json:
        cycles = [as_json(cycle) | {"outcomes": cycle.outcomes} for cycle in self.cycles]
        probability = f"<{NEGLIGIBLE:g}" if self.probability < NEGLIGIBLE else self.probability
        record: Json = {"probability": probability, "decided": self.decided, "cycles": cycles}
        stories = {member: [it._asdict() for it in told] for member, told in self.story.items()}
        return record | {"story": stories} if stories else record


@dataclass(frozen=True)
class Cause:
    step: str
    """What happened at the point of no return."""
    probability: float


@dataclass(frozen=True)
class Ending:
    outcome: str
    probability: float
    causes: tuple[Cause, ...] = ()
    """Largest first. If there are any, they add up to `probability`."""


@dataclass(frozen=True)
class Rule:
    event: str
    plans: tuple[str, ...]
    """The first of them that is applicable is chosen."""
    condition: str
    """Over beliefs and counters, as a context would say it. Empty if the rule always applies."""
    otherwise: bool = False
    """It applies where the event's rules before it do not."""

    def __str__(self) -> str:
        context = f" while {self.condition}" if self.condition else ""
        context += " otherwise" * self.otherwise
        return f"on {self.event} choose {', else '.join(self.plans)}{context}"


@dataclass(frozen=True)
class Strategy:
    optimum: Optimum
    optimal: Result
    """What choices that see everything achieve."""
    rules: tuple[Rule, ...]
    achieved: Result
    """The result of checking the program with the rules in place of its choices."""

    def to_json(self) -> Json:
        return {
            "optimum": self.optimum,
            "optimal": unnamed(self.optimal),
            "rules": [asdict(rule) | {"text": str(rule)} for rule in self.rules],
            "achieved": unnamed(self.achieved),
        }


@dataclass(frozen=True)
class Effect:
    """How the result moves with one probability of an annotation, or with one constant."""

    name: str
    file: str
    """Where `line` is, if not in the program's own source."""
    line: int
    value: float
    derivative: float


@dataclass(frozen=True)
class Setting:
    """How the result changes if a delay or a size of the team is one more."""

    name: str
    file: str
    line: int
    change: float


@dataclass(frozen=True)
class Explanation:
    result: Result
    formula: str
    followed: Optimum | None
    """On an MDP, the optimal strategy under which the runs, endings and effects are found."""
    success_means: str
    failure_means: str
    success: Run | None
    failure: Run | None
    failing: Value
    """The probability of failure. It keeps its digits however small it is."""
    endings: tuple[Ending, ...]
    """Largest first."""
    strategies: tuple[Strategy, ...]
    annotations: tuple[Effect, ...]
    """Strongest first, as are `constants` and `settings`."""
    constants: tuple[Effect, ...]
    settings: tuple[Setting, ...]
    notes: tuple[str, ...] = ()

    @property
    def failure_probability(self) -> float:
        return float(self.failing)

    def to_json(self) -> Json:
        return {
            "result": self.result.to_json(),
            "formula": self.formula,
            "followed": self.followed,
            "success": {
                "means": self.success_means,
                "run": self.success and self.success.to_json(),
            },
            "failure": {
                "means": self.failure_means,
                "run": self.failure and self.failure.to_json(),
                "probability": self.failing.to_json(),
                "endings": [asdict(ending) for ending in self.endings],
            },
            "strategies": [strategy.to_json() for strategy in self.strategies],
            "annotations": [asdict(effect) for effect in self.annotations],
            "constants": [asdict(effect) for effect in self.constants],
            "settings": [asdict(setting) for setting in self.settings],
            "notes": self.notes,
        }


def unnamed(result: Result) -> Json:
    """`{"value": ...}`, or `{"min": ..., "max": ...}`."""
    return {key: value for key, value in result.to_json().items() if key != "name"}
