"""How an attitude is kept: a member's own, and its view of a teammate's.

A member believes a proposition while its belief of that sentence holds. For a note, a mode beside
it says what the member thinks otherwise. Any other belief has a source of its own, so when it does
not hold, the member believes the opposite.
"""

from dataclasses import replace
from enum import IntEnum

from lisac.diagnostics import Span
from lisac.front.program import Counter
from lisac.front.symbols import Symbol
from lisac.front.teams.messages import Topic
from lisac.front.teams.program import Change
from lisac.front.teams.team import Team
from lisac.ir.expressions import Expr, Ref, both, either, equals, negate
from lisac.ir.intervals import hull
from lisac.ir.quantities import ONE


class Stance(IntEnum):
    NO_IDEA, LEANS_TO, LEANS_AGAINST, DISBELIEVES, BELIEVES = range(5)


_MODES = tuple(stance.name.lower() for stance in Stance)
_KNOWING = ("no_idea", "knows")


def firm(truth: int) -> Stance:
    return Stance.BELIEVES if truth else Stance.DISBELIEVES


def leaning(truth: int) -> Stance:
    return Stance.LEANS_TO if truth else Stance.LEANS_AGAINST


class Minds:
    """Whatever is asked for comes to exist, so a team keeps no state that nothing reads."""

    def __init__(self, team: Team) -> None:
        self._team = team
        self.views: dict[tuple[str, str, Topic], Counter] = {}
        self._doubts: dict[str, Counter] = {}
        self._doubted: dict[str, None] = {}
        self._knowing: dict[str, Counter] = {}
        self._unsure: set[str] = set()

    def share(self, member: str, topic: Topic, span: Span) -> Symbol | None:
        """The member's belief or counter, new if need be. A counter copies the others' range."""
        team = self._team
        if topic.kind == "belief":
            return team.note(member, topic.sentence, span)
        if (own := team.own(member, topic)) or topic.kind == "task":
            return own
        symbols = (team.own(other, topic) for other in team.members.spans)
        others = [symbol for symbol in symbols if symbol]
        return self.copy_counter(member, topic, others, span) if others else None

    def copy_counter(
        self, member: str, topic: Topic, originals: list[Symbol], span: Span
    ) -> Symbol:
        """A new counter that starts unknown, with room for the value of any of the originals."""
        team, modes = self._team, originals[0].modes
        low, high = hull([team.symbols.ranges[it.name] for it in originals if it.modes == modes])
        copy = team.publish(team.counter(member, topic.sentence, range(low, high + 1), span, modes))
        self.may_not_know(copy)
        return copy

    # ---- Propositions

    def holds(self, belief: Symbol, stance: Stance) -> Expr:
        believed = Ref(belief.name)
        if stance == Stance.BELIEVES:
            return believed
        if belief.kind != "note":
            return negate(believed) if stance == Stance.DISBELIEVES else 0
        return both(negate(believed), equals(Ref(self.doubt(belief).name), int(stance)))

    def take(self, belief: Symbol, stance: Stance, when: Expr = 1) -> list[Change]:
        if belief.kind != "note":
            return []
        changes = [Change(belief.name, int(stance == Stance.BELIEVES), when)]
        if stance != Stance.BELIEVES:
            changes.append(Change(self.doubt(belief).name, int(stance), when))
            self._doubted[belief.name] = None
        return changes

    def doubt(self, note: Symbol) -> Counter:
        if note.name not in self._doubts:
            member, sentence = self._team.symbols.split(note.sentence)
            self._doubts[note.name] = self._mode(
                member, f"doubt about [{sentence}]", _MODES[:-1], note.span
            )
        return self._doubts[note.name]

    def kept_doubts(self) -> dict[str, str]:
        return {note: self._doubts[note].name for note in self._doubted}

    def kept_doubt(self, note: str) -> str:
        """The name of the note's doubt, if one can arise."""
        doubt = self._doubts.get(note)
        return doubt.name if doubt and doubt.name in self._team.counters else ""

    # ---- Counters

    def may_not_know(self, counter: Symbol, if_live: bool = False) -> Counter:
        """From now on the member knows this value only once it is told.

        `if_live` is for a step that may be switched off: if all are, `settle` undoes this.
        """
        if not if_live:
            self._unsure.add(counter.name)
        if counter.name not in self._knowing:
            member, sentence = self._team.symbols.split(counter.sentence)
            self._knowing[counter.name] = self._mode(
                member, f"knowledge of [{sentence}]", _KNOWING, counter.span
            )
        return self._knowing[counter.name]

    def settle(self) -> None:
        for counter in self._knowing.keys() - self._unsure:
            knowing = self._knowing.pop(counter).name
            del self._team.counters[knowing]
            self._team.aliases[knowing] = 1

    def certainty(self, symbol: Symbol) -> set[tuple[str, int]]:
        """Each name and value that shows the member to be sure of this note or counter."""
        if symbol.kind == "counter":
            knowing = self._knowing.get(symbol.name)
            return {(knowing.name, 1)} if knowing else set()
        return {(symbol.name, 1), (self.kept_doubt(symbol.name), Stance.DISBELIEVES)}

    def knows(self, symbol: Symbol) -> Expr:
        """The value of a counter, or whether a proposition is true."""
        if symbol.kind != "counter":
            return either(Ref(symbol.name), self.holds(symbol, Stance.DISBELIEVES))
        knowing = self._knowing.get(symbol.name)
        return equals(Ref(knowing.name), 1) if knowing else 1

    def learn(self, counter: Symbol, value: int, when: Expr) -> list[Change]:
        low, high = self._team.symbols.ranges[counter.name]
        changes = [Change(counter.name, min(max(value, low), high), when)]
        if knowing := self._knowing.get(counter.name):
            changes.append(Change(knowing.name, 1, when))
        return changes

    # ---- Teammates

    def view(self, member: str, teammate: str, topic: Topic, span: Span) -> Counter:
        """A `Stance` for a proposition. For a counter, 1 if the teammate knows its value."""
        if (member, teammate, topic) not in self.views:
            modes = _MODES if topic.kind == "belief" else _KNOWING
            text = f"view of {teammate} on {topic.name}"
            self.views[member, teammate, topic] = self._mode(member, text, modes, span)
        return self.views[member, teammate, topic]

    def start(self, name: str, value: int) -> None:
        beliefs, counters, start = self._team.beliefs, self._team.counters, ((int(value), ONE),)
        if name in beliefs:
            beliefs[name] = replace(beliefs[name], start=start)
        else:
            counters[name] = replace(counters[name], start=start)

    def finish(self) -> None:
        """A doubt that can never arise needs no state."""
        team = self._team
        for note in self._doubts.keys() - self._doubted.keys():
            team.aliases[team.counters.pop(self._doubts[note].name).name] = 0

    def _mode(self, member: str, text: str, modes: tuple[str, ...], span: Span) -> Counter:
        return self._team.counter(member, text, range(len(modes)), span, modes)
