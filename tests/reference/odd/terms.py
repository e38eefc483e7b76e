"""What a term means: a number, or an expression over the state, as docs/language.md says."""

from fractions import Fraction
from itertools import product

from lisac.ir.expressions import Op, Ref
from lisac.ir.formulas import (
    Always,
    Connective,
    Holds,
    Next,
    Query,
    RewardUntil,
    RewardWithin,
    Threshold,
    Until,
)
from tests.reference.arithmetic import STRICT, names_in, value
from tests.reference.odd import syntax as s
from tests.reference.program import doing_name

BAD_INDEX = Op("guard", (0, 0, 0))
JOINTS = {"any": ("or", 0), "all": ("and", 1), "count": ("+", 0), "sum": ("+", 0)}


class Terms:
    """A *scope* has the value of each constant, index and mode."""

    def __init__(self):
        self.members = {}
        """By sigil and words: the name of each member that exists, by its indices."""

    def declare(self, sigil, sentence, scope, name=None):
        place = tuple(self.constant(index, scope) for index in sentence.indices)
        name = name or f"{sigil}[{sentence.words.format(*place)}]"
        self.members.setdefault((sigil, sentence.words), {})[place] = name
        return name

    def name(self, sigil, sentence, scope):
        (name,), _ = self.select(s.Read(sigil, sentence), scope)
        return name

    def scopes(self, family, scope):
        """One for each member. The last index varies fastest."""
        if family is None:
            return [scope]
        found = [scope]
        for index, low, high in family.ranges:
            found = [
                outer | {index: at}
                for outer in found
                for at in range(self.constant(low, outer), self.constant(high, outer) + 1)
            ]
        return [it for it in found if family.where is None or self.constant(family.where, it)]

    def constant(self, term, scope):
        match term:
            case None:
                return None
            case int() | Fraction():
                return term
            case s.Apply("+" | "-" | "*" | "/" | "abs" | "min" | "max" as operator, operands):
                result = STRICT[operator](*(Fraction(self.constant(it, scope)) for it in operands))
                return result.numerator if result.denominator == 1 else result
        return scope[term] if isinstance(term, str) else value(self.expression(term, scope), {})

    def select(self, read, scope):
        """The members that a sentence can name, and the position of the one that it does."""
        indices = [self.expression(index, scope) for index in read.sentence.indices]
        fixed = {at: value(it, {}) for at, it in enumerate(indices) if not names_in(it)}
        members = {
            place: name
            for place, name in self.members[read.sigil, read.sentence.words].items()
            if all(place[at] == index for at, index in fixed.items())
        }
        position = BAD_INDEX
        for number, place in enumerate(members):
            tests = [Op("=", pair) for pair in zip(indices, place, strict=True)]
            position = Op("if", (Op("and", (1, *tests)), number, position))
        return tuple(members.values()), 0 if members and len(fixed) == len(indices) else position

    def places(self, sentence, scope, ranges):
        """The sentence with each value that its indices can take, over the counters' ranges."""
        indices = [self.expression(index, scope) for index in sentence.indices]
        read = sorted(set().union(*map(names_in, indices)))
        for values in product(*(ranges[name] for name in read)):
            names = dict(zip(read, values, strict=True))
            yield s.Sentence(sentence.words, tuple(value(index, names) for index in indices))

    def expression(self, term, scope):
        match term:
            case int():
                return int(term)
            case str():
                return scope[term]
            case s.Read():
                return self._read(term, scope)
            case s.Variable(of):
                return Ref(f"plan {of}") if isinstance(of, int) else self.expression(of, scope)
            case s.Over(word, family, body):
                joint, neutral = JOINTS[word]
                parts = (self.expression(body, inner) for inner in self.scopes(family, scope))
                return _operation(joint, (neutral, *parts))
            case s.Apply("/", _):
                return self.constant(term, scope)
            case s.Apply(operator, operands):
                return _operation(operator, tuple(self.expression(it, scope) for it in operands))

    def _read(self, read, scope):
        is_doing = read.sigil == "doing"
        members, position = self.select(s.Read("", read.sentence) if is_doing else read, scope)
        values = [Ref(doing_name(name) if is_doing else name) for name in members]
        picked = values[0] if position == 0 else Op("pick", (position, *values))
        return Op("!=", (picked, 0)) if read.sigil == "@" else picked

    def formula(self, term, scope):
        if not any(isinstance(part, s.Query) for part in s.walk(term)):
            return Holds(self.expression(term, scope))
        match term:
            case s.Query(_, optimum, threshold):
                test = threshold and Threshold(threshold[0], self.constant(threshold[1], scope))
                return Query(self._measure(term, scope), optimum, test)
            case s.Apply("=>", [premise, conclusion]):
                return self.formula(s.Apply("or", (s.Apply("not", (premise,)), conclusion)), scope)
            case s.Apply(operator, operands):
                return Connective(operator, tuple(self.formula(it, scope) for it in operands))
            case s.Over(word, family, body):
                parts = (self.formula(body, inner) for inner in self.scopes(family, scope))
                return Connective(JOINTS[word][0], tuple(parts))

    def _measure(self, query, scope):
        operands = [self.formula(operand, scope) for operand in query.operands]
        bound = self.constant(query.bound, scope)
        match query.path:
            case "X":
                return Next(*operands)
            case "F" if query.reward:
                return RewardUntil(query.reward, *operands)
            case "F":
                return Until(Holds(1), *operands, bound)
            case "G":
                return Always(*operands, bound)
            case "U":
                return Until(*operands, bound)
        return RewardWithin(query.reward, bound)


def _operation(operator, operands):
    match operator, operands:
        case "=>", [premise, conclusion]:
            return _operation("or", (Op("not", (premise,)), conclusion))
        case "and" | "or", _:
            decisive = int(operator == "or")
            if any(not names_in(it) and value(it, {}) == decisive for it in operands):
                return decisive
        case "minus", [operand]:
            return Op("-", (0, operand))
        case "mod", [_, divisor]:
            return Op("guard", (Op(">", (divisor, 0)), 0, Op("mod", operands)))
    return Op(operator, operands)
