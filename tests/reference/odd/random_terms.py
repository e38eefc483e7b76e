"""Random conditions, numbers and queries, over what a part of a program may read."""

import random
from dataclasses import dataclass, replace
from fractions import Fraction

from tests.reference.odd import syntax as s

RELATIONS = ("=", "!=", "<", "<=", ">", ">=")
MODES = ("Calm", "Busy", "Safe")


def apply(operator, *operands):
    return s.Apply(operator, operands)


CONSTANTS = (
    s.Constant("size", 2),
    s.Constant("luck", Fraction(2, 5)),
    s.Constant("none", apply("-", "size", 2)),
    s.Constant("horizon", apply("+", apply("*", 3, "size"), 1)),
    s.Constant("price", apply("/", apply("+", 1, "luck"), 7)),
    s.Constant("rare", Fraction(1, 10**9)),
)
CHANCES = (
    *3 * (Fraction(1, 2), Fraction(1, 4), Fraction(7, 10), "luck", apply("-", 1, "luck")),
    *(Fraction(1, 3), 1, 1, 1, 0, "none", "rare", apply("-", 1, "rare")),
)
LINES = (((1,), (2,)), s.Family((("d", 1, "size"),)))
TRIANGLE = (((1, 1), (1, 2), (2, 2)), s.Family((("d", 1, 2), ("e", "d", 2))))
GAPPED = (((1,), (3,)), s.Family((("d", 1, 3),), apply("!=", "d", "size")))
"""The shapes of families: the indices of the members, and how to go through them."""


class Dice(random.Random):
    def chance(self, probability):
        return self.random() < probability

    def pick(self, *options):
        return self.choice(options)

    def maybe(self, probability, option):
        return option if self.chance(probability) else None

    def some(self, counts, make):
        return tuple(make() for _ in range(self.choice(counts)))


@dataclass(frozen=True)
class Thing:
    """A belief, counter, plan, action or procedure, or a family of them."""

    kind: str
    words: str
    shape: tuple | None = None
    hidden: bool = False
    low: int = 0
    high: int = 1
    is_initial: bool = False

    @property
    def family(self):
        return self.shape and self.shape[1]

    @property
    def own(self):
        """Its sentence, within its own `For each`."""
        return s.Sentence(
            self.words, tuple(it[0] for it in self.family.ranges) if self.shape else ()
        )

    def read(self, sentence):
        sigils = {"counter": "#", "mode": "#", "plan": "@", "action": "doing", "procedure": "doing"}
        return s.Read(sigils.get(self.kind, "^"), sentence)


@dataclass(frozen=True)
class Scope:
    dice: Dice
    things: tuple
    shape: tuple | None = None
    """That of the family that it is in."""
    is_careless: bool = False
    """An index may leave its range, and a divisor may be 0."""

    def of_kind(self, *kinds):
        return [thing for thing in self.things if thing.kind in kinds]

    def only(self, keep):
        return replace(self, things=tuple(filter(keep, self.things)))

    def within(self, shape):
        return replace(self, shape=shape)

    def sentence(self, thing, computed=False):
        if not thing.shape or (thing.shape == self.shape and self.dice.chance(0.7)):
            return thing.own
        if computed and (index := self.index(thing)) and self.dice.chance(0.6):
            return s.Sentence(thing.words, index)
        return s.Sentence(thing.words, self.dice.choice(thing.shape[0]))

    def mention(self, thing):
        """At a computed index, where the language allows one."""
        computed = thing.kind not in ("plan", "action", "procedure")
        return thing.read(self.sentence(thing, computed))

    def index(self, thing):
        dice = self.dice
        plain = [it.read(it.own) for it in self.of_kind("counter") if not it.shape]
        if not plain:
            return None
        number = dice.choice(plain)
        bit = apply("mod", number, 2)
        safe = dice.pick(apply("+", bit, 1), apply("max", 1, apply("min", number, 2)))
        # A careless write would make more notes, unless their family is declared.
        if self.is_careless and (thing.kind != "note" or thing.is_initial):
            safe = dice.pick(safe, number, apply("+", number, 1))
        elif thing.shape is GAPPED:
            return dice.maybe(thing.kind != "note", (apply("+", apply("*", bit, 2), 1),))
        if thing.shape is TRIANGLE:
            return dice.pick((safe, 2), (1, safe), dice.maybe(thing.kind != "note", (safe, safe)))
        return (safe,)

    # ---- Conditions

    def condition(self, depth=2):
        dice = self.dice
        if depth == 0 or dice.chance(0.55):
            return self.atom()
        operator = dice.pick("and", "and", "or", "or", "or", "=>", "not")
        counts = {"not": [1], "=>": [2]}.get(operator, [2, 2, 2, 3, 4])
        return s.Apply(operator, dice.some(counts, lambda: self.condition(depth - 1)))

    def atom(self):
        dice = self.dice
        if not self.things or dice.chance(0.06):
            return dice.pick(True, True, False, apply(dice.choice(RELATIONS), "size", 2))
        thing = dice.choice(self.things)
        if thing.shape and dice.chance(0.4):
            return self.about_family(thing)
        return self.test(thing, self.mention(thing))

    def test(self, thing, read):
        dice = self.dice
        if thing.kind == "mode":
            sides = dice.sample([read, dice.choice(MODES[: thing.high + 1])], 2)
            return apply(dice.pick("=", "!="), *sides)
        if thing.kind != "counter":
            return dice.pick(read, read, apply("not", read))
        if dice.chance(0.3):
            return apply(dice.choice(RELATIONS), self.arithmetic(read), self.amount())
        sides = dice.sample([read, dice.randint(thing.low, thing.high)], 2)
        return apply(dice.choice(RELATIONS), *sides)

    def about_family(self, thing):
        dice = self.dice
        member = thing.read(thing.own)
        inside = self.within(thing.shape)
        test = inside.test(thing, member)
        family = dice.pick(*[thing.family] * 5, replace(thing.family, where=False))
        forms = [s.Over("any", family, test), s.Over("all", family, test)]
        forms.append(apply(dice.choice(RELATIONS), s.Over("count", family, test), 1))
        if thing.kind == "counter":
            forms.append(apply(">=", s.Over("sum", family, apply("*", "d", member)), 2))
        if thing.shape is LINES:
            beyond = inside.test(thing, thing.read(s.Sentence(thing.words, (apply("+", "d", 1),))))
            forms.append(s.Over("any", family, apply("and", apply("<", "d", "size"), beyond)))
            forms.append(s.Over("all", family, apply("=>", apply("<", "d", "size"), beyond)))
            counters = [it for it in self.of_kind("counter") if not it.shape]
            if counters and thing.kind not in ("plan", "action", "procedure"):
                at = counters[0].read(counters[0].own)
                there = self.test(thing, thing.read(s.Sentence(thing.words, (at,))))
                forms.append(apply("and", apply(">=", at, 1), apply("<=", at, 2), there))
                forms.append(apply("or", apply("<", at, 1), apply(">", at, 2), there))
        return dice.choice(forms)

    # ---- Numbers

    def amount(self):
        dice, counters = self.dice, self.of_kind("counter")
        if not counters or dice.chance(0.5):
            own = "d" if self.shape else 1
            return dice.pick(0, 1, 1, 2, -1, "size", "none", own, 1000, apply("/", 4, "size"))
        read = self.mention(dice.choice(counters))
        return self.arithmetic(read) if dice.chance(0.7) else read

    def arithmetic(self, read):
        dice = self.dice
        other = dice.pick(1, 2, 0, -1, self.mention(dice.choice(self.of_kind("counter"))))
        positive = apply("+", 1, apply("abs", other))
        return dice.pick(
            apply("+", read, other),
            apply("-", other, read),
            apply("-", apply("-", read, other), 1),
            apply("-", 2, apply("-", read, other)),
            apply("*", read, other),
            apply("+", 1, apply("*", read, other)),
            apply("minus", read),
            apply("abs", apply("-", read, other)),
            apply(dice.pick("min", "max"), *[read, other, 1][: dice.randint(2, 3)]),
            apply("mod", apply("-", read, 2), 3),
            apply("*", apply("mod", read, 2), 2),
            apply("mod", other, positive),
            apply("mod", 3, apply("abs", read) if self.is_careless else positive),
        )

    def change(self, thing):
        dice, target = self.dice, self.mention(thing)
        if thing.kind == "note":
            return s.Change(dice.pick("+", "+", "-"), target)
        if thing.kind == "mode":
            return s.Change(":=", target, dice.choice(MODES[: thing.high + 1]))
        if dice.chance(0.3):
            return s.Change(":=", target, self.amount())
        return s.Change(dice.pick("+", "+", "-"), target, dice.maybe(0.35, self.amount()))

    def earnings(self, probability, per_cycle=0.4):
        def earning():
            amount = dice.pick(1, 1, 2, Fraction(1, 2), "price", 0, "none", "rare", 10**12)
            name = dice.pick("energy", "energy", "reward", "wear and tear")
            return s.Earning(name, amount, dice.chance(per_cycle))

        dice = self.dice
        return dice.some([1, 1, 2, 3], earning) if dice.chance(probability) else ()


@dataclass(frozen=True)
class Questions:
    scope: Scope
    rewards: tuple
    plans: int

    def query(self, has_threshold, depth=1):
        dice = self.scope.dice
        reward = dice.maybe(0.35, dice.choice(self.rewards))
        path = dice.pick("F", "C", "C") if reward else dice.pick(*"XFFFGGUU")
        bound = dice.pick(0, 1, 2, 3, 4, 5, 6, 6, "horizon", apply("+", "horizon", "size"))
        if path == "X" or (reward and path == "F") or (not reward and dice.chance(0.4)):
            bound = None
        level = dice.pick(0, 1, 2, Fraction(5, 2), "price") if reward else dice.choice(CHANCES)
        threshold = (dice.pick("<", "<=", ">", ">="), level) if has_threshold else None
        operands = dice.some([{"C": 0, "U": 2}.get(path, 1)], lambda: self.formula(depth - 1))
        return s.Query(
            reward, dice.pick(None, None, "min", "max"), threshold, path, bound, operands
        )

    def formula(self, depth):
        dice, scope = self.scope.dice, self.scope
        if depth >= 0 and dice.chance(0.1):
            return self.combined(depth, scope.atom())
        if dice.chance(0.15):
            return apply(dice.choice(RELATIONS), s.Variable(self.variable()), 1)
        lively = scope.only(lambda thing: thing.kind in ("percept", "feedback"))
        return dice.pick(scope, lively).condition(1)

    def combined(self, depth, other):
        dice, query = self.scope.dice, self.query(True, depth)
        over = s.Over(dice.pick("any", "all"), s.Family((("k", 1, 2),)), query)
        joined = apply(dice.pick("and", "or", "=>"), *dice.sample([query, other], 2))
        return dice.pick(query, apply("not", query), joined, joined, over)

    def variable(self):
        dice = self.scope.dice
        thing = dice.choice(self.scope.of_kind("percept", "feedback", "note", "counter"))
        if self.plans and dice.chance(0.4):
            return dice.randint(1, self.plans)
        return thing.read(self.scope.within(None).sentence(thing))
