"""The cycle of a team with working memories: where members store, infer and search."""

from collections.abc import Hashable, Iterator, Mapping, Sequence

from lisac.front.program import (
    Block,
    Plan,
    Program,
    Repeat,
    Rule,
    Step,
    Trigger,
    Wait,
    When,
    Write,
    steps,
)
from lisac.front.teams.program import Teamwork, Turn, salience_name
from lisac.front.teams.strata import Targets
from lisac.ir.expressions import (
    Expr,
    Op,
    Ref,
    any_of,
    both,
    either,
    equals,
    negate,
    references,
)
from lisac.ir.nodes import Subject
from lisac.ir.quantities import ONE
from lisac.ir.teams import INFERENCES
from lisac.lower import Select
from lisac.lower.code import View
from lisac.lower.plans import under_way
from lisac.lower.subjects import subject
from lisac.lower.teams.cycle import TeamCycle
from lisac.lower.teams.memory import WorkingMemory, starting_values


class AttentiveCycle(TeamCycle):
    def __init__(self, program: Program, team: Teamwork, select: Select | None) -> None:
        self.team = team
        super().__init__(program, team, select)
        self._memories = {m.member: WorkingMemory(self.code, self.store, m) for m in team.memories}
        self._holder = {note: it for it in self._memories.values() for note in it.memory.notes}
        self._beliefs = {belief.name for belief in program.beliefs}
        self._flags = {salience_name(n): n for memory in team.memories for n in memory.followed}

    def _derived_start(self, values: Mapping[str, Expr]) -> dict[str, Expr]:
        starts = (starting_values(self.init_code, it, values) for it in self.team.memories)
        return {name: value for start in starts for name, value in start.items()}

    def _subjects(self) -> Iterator[Subject]:
        yield from super()._subjects()
        for memory in self.team.memories:
            yield subject(self.program, memory.name, "memory", memory.name, memory.span)

    # ---- Stages 1 to 3

    def _take(self, turn: Turn, active: Expr = 1, act: str = "") -> None:
        code, read = self.code, self.turns.read
        self.turns.work_out(turn, active)
        for term in turn.terms:
            self._search(term.value, read, active)
        # The steps of one plan exclude one another, so they are one source.
        source: Hashable = (*references(active), bool(act)) if active != 1 else id(turn)
        stores = []
        for option in turn.options:
            self._search(option.when, read, active)
            for position, (note, when) in enumerate(option.stores):
                stored = both(active, code.split(both(option.when, when), read)[0])
                stores.append(((source, position), note, stored))
        self.turns.take(turn, active, act)
        for own_source, note, stored in stores:
            self._holder[note].store(own_source, note, stored)

    def _writes(self) -> Iterator[tuple[Expr, Write]]:
        for active, write in super()._writes():
            additions = self._additions(active, write)
            yield active, write
            for note, when in additions:
                if note in self._holder:
                    self._holder[note].store(tuple(references(active)), note, when)

    def _reason(self, targets: Targets) -> None:
        for rules in targets:
            if self.team.owner(rules[0].write.members[0]) in self._memories:
                self._infer(rules)
            else:
                self.store.reason([rules])

    def _infer(self, rules: Sequence[Rule]) -> None:
        """A rule infers a belief when that was not usable before."""
        code, read = self.code, self.store.read
        additions = []
        for rule in rules:
            self._search(rule.condition, read, 1)
            additions.append(self._additions(code.split(rule.condition, read)[0], rule.write))
        usable = {
            name: both(read(name), read(salience_name(name)) if name in self._holder else 1)
            for added in additions
            for name, _ in added
        }
        self.store.reason([rules])
        for rule, added in zip(rules, additions, strict=True):
            for name, when in added:
                infers = code.let(f"{name} inferred", both(when, read(name), negate(usable[name])))
                usable[name] = code.let(f"{name} usable", either(usable[name], infers))
                code.earn(INFERENCES, infers, ONE, name)
                if name in self._holder:
                    self._holder[name].store(id(rule), name, infers)

    def _additions(self, when: Expr, write: Write) -> list[tuple[str, Expr]]:
        """Search for what the write reads, and say when it adds each belief."""
        for part in (write.index, write.amount):
            self._search(part, self.store.read, when)
        if write.amount != 1 or write.members[0] not in self._beliefs:
            return []
        index = self.code.split(write.index, self.store.read)[0]
        return [(name, both(when, equals(index, at))) for at, name in enumerate(write.members)]

    def _speak(self) -> None:
        super()._speak()
        for memory in self._memories.values():
            memory.pay()
            memory.walk()

    # ---- Stages 5 and 6

    def _select(self, raised: dict[Trigger, Expr]) -> dict[str, Expr]:
        view = self._advanced_view()
        for plan in self._attentive_plans():
            asked = raised[plan.trigger] if plan.trigger else equals(view(plan.name), 0)
            self._search(plan.context, view, asked)
        return super()._select(raised)

    def _start(self, chosen: dict[str, Expr]) -> None:
        super()._start(chosen)
        for plan in self._attentive_plans():
            for step in steps(plan.body):
                if isinstance(step.effect, Wait):
                    self._search(step.effect.until, self.store.read, under_way(plan, step))
            self._pass_through(plan, plan.body, self.starts[plan.name])
        for memory in self._memories.values():
            memory.pay()

    def _attentive_plans(self) -> Iterator[Plan]:
        return (plan for plan in self.program.plans if plan.agent in self._memories)

    def _pass_through(self, plan: Plan, block: Block, enters: Expr, searching: bool = True) -> Expr:
        """Search for what the branches on the plan's way read. Returns when it leaves the block."""
        code, progress = self.code, self.progress[plan.name]

        def holds(condition: Expr, tested: Expr) -> Expr:
            self._search(condition, self.store.read, tested if searching else 0)
            return code.let(f"{plan.name} test", code.split(condition, self.store.read)[0])

        for item in block:
            match item:
                case Step(number):
                    ends = progress.ends[number]
                    enters = both(under_way(plan, item), ends, negate(progress.stopped))
                case When(condition, then, otherwise):
                    test = holds(condition, enters)
                    ways = ((then, both(enters, test)), (otherwise, both(enters, negate(test))))
                    enters = any_of(self._pass_through(plan, *way, searching) for way in ways)
                case Repeat(body, until):
                    # Every path through the body has a step, so its end is blind to its start.
                    ends = self._pass_through(plan, body, 0, searching=False)
                    test = holds(until, ends)
                    if searching:
                        self._pass_through(plan, body, either(enters, both(ends, negate(test))))
                    enters = both(ends, test)
            enters = code.let(f"{plan.name} passes", enters)
        return enters

    # ---- Retrieval

    def _search(self, expr: Expr, view: View, when: Expr) -> None:
        """For each note that the expression gets to, from left to right."""
        if when == 0 or not self._reads_memory(expr):
            return
        when = self.code.let("search is made", when)
        if isinstance(expr, Ref):
            note = self._flags[expr.name]
            self._holder[note].search(note, when)
        elif isinstance(expr, Op):
            for operand, needed in self._operands(expr, view):
                self._search(operand, view, both(when, needed))

    def _operands(self, expr: Op, view: View) -> Iterator[tuple[Expr, Expr]]:
        """Each with when the operator needs it."""
        first, *others = expr.operands
        needed: Expr = 1
        yield (last := first), needed
        for position, operand in enumerate(others):
            if expr.operator in ("and", "or"):
                value = self.code.split(last, view)[0]
                goes_on = value if expr.operator == "and" else negate(value)
                last, needed = operand, self.code.let("operand is needed", both(needed, goes_on))
            elif expr.operator in ("if", "pick"):
                picked = position if expr.operator == "pick" else 1 - position
                needed = equals(self.code.split(first, view)[0], picked)
            yield operand, needed

    def _reads_memory(self, expr: Expr) -> bool:
        return any(name in self._flags for name in references(expr))
