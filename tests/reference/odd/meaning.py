"""From entries to the program that the reference runs, as docs/language.md and missions.md say."""

from fractions import Fraction
from graphlib import TopologicalSorter
from itertools import count

from lisac.ir.expressions import Op
from lisac.ir.formulas import Property
from tests.reference import program as p
from tests.reference.arithmetic import names_in
from tests.reference.odd import syntax as s
from tests.reference.odd.terms import Terms


def meaning(entries):
    return Meaning(entries).program()


class Meaning(Terms):
    def __init__(self, entries):
        super().__init__()
        scope = {}
        for item in (entry.item for entry in entries):
            if isinstance(item, s.Constant):
                scope[item.name] = self.constant(item.value, scope)
            elif isinstance(item, s.Modes):
                scope |= {name: number for number, (name, _) in enumerate(item.modes)}
        self.items = [(it.item, inner) for it in entries for inner in self.scopes(it.family, scope)]
        self.counters = [self.counter(*it) for it in self.of(s.Counter | s.Modes)]
        self.beliefs = self.declare_beliefs()
        for action, inner in self.of(s.Action):
            self.declare("", action.sentence, inner)
        self.procedures = {
            self.declare("", it.sentence, inner): (it.body, inner)
            for it, inner in self.of(s.Procedure)
        }
        for number, (plan, inner) in enumerate(self.of(s.Plan), 1):
            if plan.title:
                self.declare("@", plan.title, inner, f"plan {number}")

    def of(self, kind):
        return [(item, scope) for item, scope in self.items if isinstance(item, kind)]

    def program(self):
        plans = [self.plan(number, *it) for number, it in enumerate(self.of(s.Plan), 1)]
        if lines := self.of(s.InitialSteps):
            numbers = count(1)
            body = tuple(it for line, at in lines for it in self.block(line.body, at, numbers))
            plans.insert(0, p.Plan(0, None, 0, 0, (), body))
        asked = enumerate(self.of(s.Property))
        return p.Program(
            tuple(self.beliefs.values()),
            tuple(self.counters),
            tuple(self.percept(*it) for it in self.of(s.Percept)),
            tuple(self.action(*it) for it in self.of(s.Action)),
            tuple(self.procedures),
            settled([self.rule(*it) for it in self.of(s.Rule)]),
            tuple(plans),
            tuple(Property(at, self.formula(it.formula, scope), "") for at, (it, scope) in asked),
            tuple(
                Property(self.name("^", it.sentence, scope), self.formula(it.query, scope), "")
                for it, scope in self.of(s.Forecast)
            ),
        )

    # ---- Declarations

    def counter(self, item, scope):
        name = self.declare("#", item.sentence, scope)
        if isinstance(item, s.Modes):
            start = [pair for pair in item.modes if pair[1] is not None] or [(0, 1)]
            return p.Counter(name, 0, len(item.modes) - 1, self.weighted(start, scope))
        match item.start:
            case None:
                start = [(item.low, 1)]
            case s.Uniform(part):
                first, last = (self.constant(end, scope) for end in part or (item.low, item.high))
                start = [(it, Fraction(1, last - first + 1)) for it in range(first, last + 1)]
            case tuple():
                start = item.start
            case _:
                start = [(item.start, 1)]
        low, high = self.constant(item.low, scope), self.constant(item.high, scope)
        return p.Counter(name, low, high, self.weighted(start, scope))

    def weighted(self, pairs, scope):
        return tuple(tuple(self.constant(part, scope) for part in pair) for pair in pairs)

    def declare_beliefs(self):
        beliefs = {}

        def add(sentence, scope, kind):
            name = self.declare("^", sentence, scope)
            return beliefs.setdefault(name, p.Belief(name, kind, ((0, 1),)))

        for item, scope in self.items:
            for part in s.walk(item):
                match part:
                    case s.Percept(sentence) | s.Feedback(sentence) | s.Forecast(sentence):
                        add(sentence, scope, type(part).__name__.lower())
                    case s.Rule(_, s.Read(_, sentence)):
                        add(sentence, scope, "defined")
        for item, scope in self.of(s.Initial):
            belief = add(item.sentence, scope, "note")
            chance = 1 if item.probability is None else self.constant(item.probability, scope)
            beliefs[belief.name] = belief._replace(start=((1, chance), (0, 1 - chance)))
        declared = {item.sentence.words for item, _ in self.of(s.Initial)}
        ranges = {it.name: range(it.low, it.high + 1) for it in self.counters}
        for item, scope in self.items:
            for part in s.walk(item):
                match part:
                    case s.Rule(_, s.Change(_, note)) | s.Step(s.Change(_, note)):
                        if note.sigil == "^" and note.sentence.words not in declared:
                            for sentence in self.places(note.sentence, scope, ranges):
                                add(sentence, scope, "note")
        return beliefs

    def triple(self, triple, scope):
        if triple is None:
            return None
        mean, spread = self.constant(triple.mean, scope), self.constant(triple.spread, scope)
        return p.Triple(self.constant(triple.probability, scope), mean - spread, mean + spread)

    def rewards(self, earnings, scope):
        return tuple(
            p.Reward(it.reward, self.constant(it.amount, scope), it.per_cycle) for it in earnings
        )

    def condition(self, term, scope):
        """One that is left out holds."""
        return 1 if term is None else self.expression(term, scope)

    def percept(self, item, scope):
        def case(when, sensing):
            conditions = Op("and", (1, *(self.expression(c, scope) for c in sensing.conditions)))
            triples = self.triple(sensing.on, scope), self.triple(sensing.off, scope)
            return p.PerceptCase(self.condition(when, scope), conditions, *triples)

        cases = tuple(case(it.when, it.annotation) for it in item.cases)
        name = self.name("^", item.sentence, scope)
        return p.Percept(name, cases, self.rewards(item.earnings, scope))

    def action(self, item, scope):
        def feedback(end):
            return p.Feedback(self.name("^", end.sentence, scope), self.triple(end.triple, scope))

        cases = (
            p.ActionCase(self.condition(it.when, scope), (*map(feedback, it.annotation.feedbacks),))
            for it in item.cases
        )
        return p.Action(self.name("", item.sentence, scope), tuple(cases))

    # ---- Rules and plans

    def rule(self, item, scope):
        head = item.head if isinstance(item.head, s.Change) else s.Change("+", item.head)
        return p.Rule(self.expression(item.condition, scope), self.write(head, scope))

    def write(self, change, scope):
        target = self.select(change.target, scope)
        if change.target.sigil == "^":
            return p.Write(*target, "set", int(change.sign == "+"))
        amount = 1 if change.amount is None else self.expression(change.amount, scope)
        if change.sign == ":=":
            return p.Write(*target, "set", amount)
        return p.Write(*target, "add", Op(change.sign, (0, amount)))

    def plan(self, number, item, scope):
        trigger = item.trigger and p.Trigger(
            self.name("^", item.trigger.target.sentence, scope), item.trigger.sign == "+"
        )
        context, priority = self.condition(item.context, scope), self.constant(item.priority, scope)
        resources = tuple(self.declare("uses", resource, scope) for resource in item.resources)
        body = self.block(item.body, scope, count(1))
        return p.Plan(number, trigger, context, priority or 0, resources, body)

    def block(self, statements, scope, numbers, calls=(), rewards=()):
        """`calls` are the procedures around it, and `rewards` what those calls earn."""

        def inner(block):
            return self.block(block or (), scope, numbers, calls, rewards)

        items = []
        for statement in statements:
            match statement:
                case s.When(test, then, otherwise):
                    items.append(
                        p.When(self.expression(test, scope), inner(then), inner(otherwise))
                    )
                case s.Repeat(body, until):
                    items.append(p.Repeat(inner(body), self.expression(until, scope)))
                case s.Step(written, within, earnings):
                    effect = self.effect(written, scope)
                    earned = rewards + self.rewards(earnings, scope)
                    if isinstance(effect, p.Do) and effect.action in self.procedures:
                        called = self.procedures[effect.action]
                        items += self.block(*called, numbers, (*calls, effect.action), earned)
                    else:
                        limit = self.constant(within, scope)
                        items.append(p.Step(next(numbers), effect, limit, earned, calls))
        return tuple(items)

    def effect(self, effect, scope):
        match effect:
            case s.Call(sentence):
                return p.Do(self.name("", sentence, scope))
            case s.Wait(until):
                return p.Wait(self.expression(until, scope))
            case s.Change(_, s.Read("@", sentence)):
                return p.Stop(int(self.name("@", sentence, scope).removeprefix("plan ")))
        return self.write(effect, scope)


def settled(rules):
    """The rules of each target, after those of all that they read. An array is one target."""
    targets = set()
    for rule in rules:
        touching = {target for target in targets if target & set(rule.write.members)}
        targets = targets - touching | {frozenset(rule.write.members).union(*touching)}
    groups = {it: tuple(r for r in rules if r.write.members[0] in it) for it in targets}

    def sources(target):
        terms = (t for r in groups[target] for t in (r.condition, r.write.index, r.write.amount))
        read = set().union(*map(names_in, terms))
        return [other for other in targets if other != target and other & read]

    order = TopologicalSorter({target: sources(target) for target in targets}).static_order()
    return tuple(groups[target] for target in order)
