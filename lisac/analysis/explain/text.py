"""An explanation as text for a terminal."""

from collections.abc import Iterator, Sequence

from lisac.analysis.explain.results import Effect, Ending, Explanation, Run, Strategy
from lisac.diagnostics import located, printable
from lisac.solve.results import NEGLIGIBLE, Result

_FIRST_LINES, _LAST_LINES = 30, 70
_EFFECTS_SHOWN, _CAUSES_SHOWN, _EPISODES_SHOWN = 10, 5, 12
_EXTREMES = {"min": "minimum", "max": "maximum"}


def render(explanation: Explanation, full: bool = False) -> str:
    return "\n".join(map(printable, _lines(explanation, full)))


def numbers(result: Result) -> str:
    if result.verdict == "undecided":
        return "undecided"
    if result.min and result.max and str(result.min) != str(result.max):
        return f"min {result.min}, max {result.max}"
    return str(result.value or result.min)


def chance(run: Run) -> str:
    """The product of a long run's weights can underflow."""
    if run.probability < NEGLIGIBLE:
        return f"below {NEGLIGIBLE:g}"
    return "1" if run.probability == 1 else f"{min(run.probability, 0.9999):.4g}"


def part(probability: float, of: Explanation) -> str:
    """The chance of an ending or a cause. It reads 1 only if every run has the same ending."""
    is_sure = of.failing.low == 1 and len(of.endings) == 1
    return f"{min(probability, 1 if is_sure else 0.9999999):.7g}"


def shortened(run: Run, first: int, last: int) -> list[str]:
    """About so many lines from each end of the trace, in whole cycles."""
    lines = run.lines
    starts = [at for at, line in enumerate(lines) if not line.startswith(" ")]
    head = next((at for at in starts if at >= first), len(lines))
    tail = max((at for at in starts if at <= len(lines) - last), default=0)
    if tail - head < 4:
        return lines
    return [*lines[:head], f"... {tail - head:,} lines; --full shows them", *lines[tail:]]


def told(run: Run, full: bool) -> dict[str, list[tuple[str, str]]]:
    """Each member's story, as cycles and words. Nothing if no member has one."""
    stories = {}
    for member, episodes in run.story.items() if any(run.story.values()) else ():
        rows = [(f"cycle {cycle}", text) for cycle, text in episodes]
        if not full and (earlier := len(rows) - _EPISODES_SHOWN) > 1:
            rows[:earlier] = [("...", f"{earlier:,} earlier ones; --full shows them")]
        stories[member] = rows or [("", "says, hears and sees nothing")]
    return stories


def _lines(it: Explanation, full: bool) -> Iterator[str]:
    result = it.result
    yield it.formula if result.name == it.formula else f'"{result.name}": {it.formula}'
    if result.verdict is None:
        yield f"  {numbers(result)}"
    else:
        yield f"  {str(result.verdict).lower()}" + f" (value {result.value})" * bool(result.value)
    if it.followed:
        yield f"  Runs, endings and effects follow the choices for the {_EXTREMES[it.followed]}."
    for side, means, run in (
        ("success", it.success_means, it.success),
        ("failure", it.failure_means, it.failure),
    ):
        if run:
            yield from ("", f"Most probable run to {side}: {means}")
            yield f"  probability {chance(run)}, settled in cycle {run.decided}"
            lines = run.lines if full else shortened(run, _FIRST_LINES, _LAST_LINES)
            yield from (f"  {line}" for line in lines)
            for member, rows in told(run, full).items():
                yield f"  {member}"
                yield from (f"    {when:<11} {text}" for when, text in rows)
    if it.endings:
        yield from ("", f"How it fails, with probability {it.failing} in all")
    for ending in it.endings:
        yield from _ending(ending, it, full)
    for strategy in it.strategies:
        yield from _strategy(strategy)
    yield from _effects("annotations", it.annotations, full)
    yield from _effects("constants", it.constants, full)
    if it.settings:
        yield from ("", "Effect of the team's delays and sizes: the result's change if")
    for setting in it.settings:
        yield f"  {setting.change:<+11.3g} {setting.name} ({located(setting.file, setting.line)})"


def _ending(ending: Ending, it: Explanation, full: bool) -> Iterator[str]:
    def row(probability: float, text: str) -> str:
        share = probability / it.failure_probability
        return f"  {part(probability, it):<13} {share:>6.1%}  {text}"

    yield row(ending.probability, ending.outcome + ", decided by:" * bool(ending.causes))
    is_short = full or len(ending.causes) <= _CAUSES_SHOWN + 1
    shown = ending.causes if is_short else ending.causes[:_CAUSES_SHOWN]
    yield from (f"  {row(cause.probability, cause.step)}" for cause in shown)
    if rest := ending.causes[len(shown) :]:
        mass = sum(cause.probability for cause in rest)
        yield f"  {row(mass, f'{len(rest)} other steps; --full shows them')}"


def _strategy(strategy: Strategy) -> Iterator[str]:
    yield from ("", f"Strategy for the {_EXTREMES[strategy.optimum]}, {numbers(strategy.optimal)}")
    yield from (f"  {rule}" for rule in strategy.rules)
    yield f"  Checked, these rules achieve {numbers(strategy.achieved)}."


def _effects(what: str, effects: Sequence[Effect], full: bool) -> Iterator[str]:
    if effects:
        yield from ("", f"Effect of the {what}: the result's change for each 0.01 more")
    shown = effects if full else effects[:_EFFECTS_SHOWN]
    for effect in shown:
        change, place = effect.derivative / 100, located(effect.file, effect.line)
        now = effect.value if 0 < abs(1 - effect.value) < 1e-5 else f"{effect.value:.6g}"
        yield f"  {change:<+11.3g} {effect.name}, now {now} ({place})"
    if len(shown) < len(effects):
        yield f"  ... and {len(effects) - len(shown)} weaker ones; --full shows them"
