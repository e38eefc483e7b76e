"""Random conditions and amounts, over the things that a part of a program may read."""

import random
from dataclasses import dataclass, field

MEMBERS = (1, 2)
"""The range of every family. In a template, `$d` stands for the index d."""


class Dice(random.Random):
    """The same seed makes the same draws, whether or not families are written out."""

    def __init__(self, seed, written_out):
        super().__init__(seed)
        self.written_out = written_out

    def chance(self, probability):
        return self.random() < probability

    def pick(self, *options):
        return self.choice(options)

    def maybe(self, probability, text):
        return text if self.chance(probability) else ""

    def for_each(self, entry):
        if "$d" not in entry:
            return entry
        if self.written_out:
            return "\n".join(members(entry, "d"))
        return "For each d in 1..2: " + entry.replace("$d", "d")

    def quantified(self, word, template, long_form):
        """`word(e in 1..2: template)`, or `long_form` with the two members filled in."""
        if self.written_out:
            return "(" + long_form.format(*members(template, "e")) + ")"
        return f"{word}(e in 1..2: {template.replace('$e', 'e')})"


def members(template, index="d"):
    if f"${index}" not in template:
        return [template]
    return [template.replace(f"<${index}>", str(n)).replace(f"${index}", str(n)) for n in MEMBERS]


@dataclass(frozen=True)
class Thing:
    """Something with a value. Its text holds `<$d>` if it is a family."""

    text: str
    kind: str
    low: int = 0
    high: int = 1
    modes: tuple[str, ...] = ()
    hidden: bool = False

    @property
    def is_family(self):
        return "$d" in self.text

    @property
    def is_number(self):
        return self.kind == "counter" and not self.modes


@dataclass(frozen=True)
class Scope:
    dice: Dice
    things: list[Thing] = field(default_factory=list)
    in_family: bool = False
    """The entry is repeated for each d."""
    bad_indices: bool = False

    def of_kind(self, *kinds):
        return [thing for thing in self.things if thing.kind in kinds]

    def mention(self, thing, computed=False):
        """The thing's text, or one member's if it is a family."""
        if not thing.is_family or (self.in_family and self.dice.chance(0.7)):
            return thing.text
        if computed and (index := self.index()):
            return thing.text.replace("$d", index)
        return self.dice.choice(members(thing.text))

    def index(self):
        numbers = [thing for thing in self.things if thing.is_number and not thing.is_family]
        if not numbers or self.dice.chance(0.3):
            return None
        number = self.dice.choice(numbers).text
        if self.bad_indices:
            return self.dice.pick(number, f"{number} + 1")
        return self.dice.pick(f"1 + mod({number}, 2)", f"max(1, min({number}, 2))")

    def condition(self, depth=2):
        dice = self.dice
        if depth == 0 or dice.chance(0.6):
            return self.atom()
        left, right = self.condition(depth - 1), self.condition(depth - 1)
        connective = dice.pick("and", "and", "or", "or", "or", "&", "|", "=>")
        return f"{dice.maybe(0.15, dice.pick('~', 'not ', '!'))}({left} {connective} {right})"

    def atom(self):
        dice = self.dice
        if not self.things or dice.chance(0.02):
            return dice.pick("true", "true", "false")
        thing = dice.choice(self.things)
        if thing.is_family and dice.chance(0.5):
            return self.about_family(thing)
        return self.test(thing, self.mention(thing, computed=thing.kind in ("counter", "note")))

    def test(self, thing, text):
        dice = self.dice
        if thing.modes:
            return f"{text} {dice.pick('=', '!=')} {dice.choice(thing.modes)}"
        if thing.is_number:
            low, high = thing.low, thing.high
            relation = dice.pick("=", "!=", "<", "<=", ">", ">=")
            bound = dice.randint(low + (relation in ("<", ">=")), high - (relation in (">", "<=")))
            if dice.chance(0.25):
                return f"{self.arithmetic(text)} {relation} {self.amount()}"
            return f"{text} {relation} {bound}"
        if text.startswith("^") and dice.chance(0.1):
            return "^~" + text[1:]
        return dice.maybe(0.4, "~") + text

    def about_family(self, thing):
        dice = self.dice
        member = thing.text.replace("$d", "$e")
        test = self.test(thing, member)
        forms = [
            dice.quantified("any", test, "{0} or {1}"),
            dice.quantified("all", test, "{0} and {1}"),
            self.counted(test, ">= 1", "{0} or {1}"),
            self.counted(test, "= 1", "({0} and ~({1})) or (~({0}) and {1})"),
        ]
        if thing.is_number:
            forms.append(dice.quantified("sum", f"$e * {member}", "{0} + {1}") + " >= 2")
        numbers = [other.text for other in self.things if other.is_number and not other.is_family]
        if numbers and thing.kind in ("counter", "note"):
            index = dice.choice(numbers)
            indexed = self.test(thing, thing.text.replace("$d", index))
            forms.append(f"({index} >= 1 and {index} <= 2 and {indexed})")
            forms.append(f"({index} < 1 or {index} > 2 or {indexed})")
        return dice.choice(forms)

    def counted(self, test, comparison, long_form):
        text = self.dice.quantified("count", test, long_form)
        return text if self.dice.written_out else f"{text} {comparison}"

    def amount(self):
        dice = self.dice
        numbers = [thing for thing in self.things if thing.is_number]
        if not numbers or dice.chance(0.4):
            return dice.pick("0", "1", "1", "2", "size", "$d" if self.in_family else "1")
        text = self.mention(dice.choice(numbers), computed=True)
        return self.arithmetic(text) if dice.chance(0.7) else text

    def arithmetic(self, text):
        numbers = [thing for thing in self.things if thing.is_number]
        other = self.dice.pick("1", "2", self.mention(self.dice.choice(numbers)))
        forms = [
            f"{text} + {other}",
            f"{other} - {text}",
            f"{text} * {other}",
            f"abs({text} - {other})",
            f"min({text}, {other})",
            f"max({text}, {other})",
            f"mod({text} + {other}, 3)",
            f"({text} - 1) mod 2",
            f"mod({text}, {other if self.bad_indices else f'1 + abs({other})'})",
        ]
        return self.dice.choice(forms)

    def write(self, thing):
        """A step, or the head of a rule, that changes the thing."""
        dice, text = self.dice, self.mention(thing, computed=True)
        if thing.kind == "note":
            return dice.pick("+", "+", "-") + text
        if thing.modes:
            return f"{text} := {dice.choice(thing.modes)}"
        if dice.chance(0.3):
            return f"{text} := {self.amount()}"
        return dice.pick("+", "+", "-") + text + dice.maybe(0.3, f" by {self.amount()}")
