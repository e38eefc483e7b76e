"""Rewrites a team so that members use only what is salient, and says what each turn stores."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import replace

from lisac.front.program import Act, Block, Program, Repeat, Rule, Step, When
from lisac.front.teams.program import Memory, Option, Turn, salience_name
from lisac.front.teams.rewriting import Part, mapped
from lisac.ir.expressions import (
    Expr,
    Ref,
    both,
    choose_if,
    either,
    negate,
    op,
    references,
    substitute,
)
from lisac.ir.nodes import Variable


class Limiter:
    def __init__(
        self,
        memories: Sequence[Memory],
        spoken: Mapping[str, str],
        heard: Mapping[str, str],
        asked: Set[str],
    ) -> None:
        """`spoken` and `heard` have what each statement is about, for its sender and receiver."""
        self._memories, self._spoken, self._heard = memories, spoken, heard
        self._followed = set(asked)
        self._note_of: dict[str, str] = {}
        self._usable: dict[str, Expr] = {}
        for note, doubt in (pair for memory in memories for pair in memory.notes.items()):
            salient = Ref(salience_name(note))
            # Salience comes first: to learn that it lacks a belief, a member has to search too.
            self._usable[note], self._note_of[note] = both(salient, Ref(note)), note
            if doubt:
                self._usable[doubt], self._note_of[doubt] = choose_if(salient, Ref(doubt), 0), note

    def limited(self, program: Program) -> Program:
        team = program.team
        assert team
        rules = tuple(
            tuple(self._rule(rule) if team.owner(rule.write.members[0]) else rule for rule in group)
            for group in program.rules
        )
        plans = tuple(replace(p, body=self._block(p.body)) for p in self._using(program.plans))
        team = team._replace(
            hearing=tuple(map(self._storing, team.hearing)),
            observing=tuple(map(self._storing, team.observing)),
            preparing=tuple(map(self._storing, team.preparing)),
            speaking=tuple(map(self._storing, self._using(team.speaking))),
        )
        memories = tuple(
            memory._replace(followed=tuple(n for n in memory.notes if n in self._followed))
            for memory in self._memories
        )
        flags = (Variable(salience_name(n), 0, 1, n) for it in memories for n in it.followed)
        team = team._replace(memories=memories, timers=(*team.timers, *flags))
        return replace(program, rules=rules, plans=plans, team=team)

    def _using(self, part: Part) -> Part:
        def usable(expr: Expr) -> Expr:
            self._followed.update(self._note_of[n] for n in references(expr) if n in self._note_of)
            return substitute(expr, self._usable)

        return mapped(part, usable)

    def _rule(self, rule: Rule) -> Rule:
        if rule.write.amount == 1:  # It infers a note again once that has slipped away.
            self._followed.update(rule.write.members)
        return self._using(rule)

    def _block(self, block: Block) -> Block:
        def changed(item: Step | When | Repeat) -> Step | When | Repeat:
            match item:
                case When(_, then, otherwise):
                    return replace(item, then=self._block(then), otherwise=self._block(otherwise))
                case Repeat(body):
                    return replace(item, body=self._block(body))
                case Step(_, Act() as act):
                    turn = self._storing(act.turn, is_step=True)
                    return replace(item, effect=act._replace(turn=turn))
            return item

        return tuple(map(changed, block))

    def _storing(self, turn: Turn, is_step: bool = False) -> Turn:
        options = (it._replace(stores=tuple(self._stores(it, is_step))) for it in turn.options)
        return turn._replace(options=tuple(options))

    def _stores(self, option: Option, is_step: bool) -> Iterator[tuple[str, Expr]]:
        arrival = option.when.name if isinstance(option.when, Ref) else ""
        stated = self._spoken.get(option.message) or self._heard.get(arrival, "")
        stores: dict[str, Expr] = {stated: 1} if stated in self._note_of else {}
        for name, value, when in option.changes:
            note = self._note_of.get(name)
            if note is None or value == 0 or stores.get(note) == 1:
                continue
            is_news: Expr = 1
            if not is_step:  # What is set in every cycle is not stored in every cycle.
                self._followed.add(note)
                is_news = either(negate(Ref(salience_name(note))), op("!=", Ref(name), value))
            stores[note] = either(stores.get(note, 0), both(when, op("!=", value, 0), is_news))
        yield from stores.items()
