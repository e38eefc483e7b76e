"""The text of a program, in a random one of the spellings that the manual allows."""

import random
import re
import unicodedata
from decimal import Decimal
from fractions import Fraction

from tests.reference.odd import syntax as s

HEADINGS = {
    s.Constant: ["CONSTANTS"],
    s.Counter: ["COUNTERS"],
    s.Modes: ["COUNTERS"],
    s.Initial: ["INITIAL BELIEFS", "INITIAL BELIEFS AND GOALS"],
    s.InitialSteps: ["INITIAL ACTIONS"],
    s.Percept: ["PERCEPTION PROCESS", "PERCEPTION PROCESS\nMonitor the following booleans:"],
    s.Action: ["ACTIONS"],
    s.Forecast: ["FORECASTS"],
    s.Rule: ["REASONING"],
    s.Plan: ["EXECUTABLE PLANS"],
    s.Procedure: ["EXECUTABLE PLANS"],
    s.Property: ["PROPERTIES"],
}
SYNONYMS = {"and": "&", "or": "|", "<=": "≤", ">=": "≥", "!=": "≠"}
STRENGTHS = {
    **{"=>": 1, "or": 2, "and": 3, "not": 4},
    **dict.fromkeys(("=", "!=", "<", "<=", ">", ">="), 5),
    **{"+": 6, "-": 6, "*": 7, "/": 7, "mod": 7, "minus": 8},
}
ATOM = 9


def text_of(entries, seed=0):
    return Printer(seed).program(entries)


class Printer:
    def __init__(self, seed):
        self.dice = random.Random(seed)

    def pick(self, *options):
        return self.dice.choice(options)

    def maybe(self, probability, text):
        return text if self.dice.random() < probability else ""

    def word(self, keyword):
        return self.pick(*[keyword] * 6, keyword.upper(), keyword.title(), keyword.lower())

    def sign(self, operator):
        return self.pick(self.word(operator), operator, SYNONYMS.get(operator, operator))

    def program(self, entries):
        lines, section, world = [], None, False
        for entry in entries:
            if entry.world != world:
                lines.append("WORLD" if entry.world else "AGENT")
                section, world = None, entry.world
            if HEADINGS[type(entry.item)] != section or self.maybe(0.1, "again"):
                section = HEADINGS[type(entry.item)]
                lines.append(self.maybe(0.1, self.pick("COUNTERS", "REASONING", "PROPERTIES")))
                lines.append(self.word(self.pick(*section)))
            lines.append(self.entry(entry) + self.maybe(0.05, ' // If [ "so'))
        return self.maybe(0.05, "\ufeff") + "\n".join(lines).replace("\n", self.pick("\n", "\r\n"))

    def entry(self, entry):
        text = self.item(entry.item).removesuffix(".") + self.maybe(0.6, ".")
        if entry.family:
            return f"{self.word('For each')} {self.family(entry.family)} {text}"
        return text

    def family(self, family):
        ranges = ", ".join(f"{index} in {self.range(*ends)}" for index, *ends in family.ranges)
        return f"{ranges}{self.clause('where', family.where)}:"

    def range(self, low, high):
        return f"{self.term(low)}..{self.term(high)}"

    def clause(self, keyword, term):
        return "" if term is None else f" {self.word(keyword)} {self.term(term)}"

    # ---- Sentences

    def bare(self, sentence):
        words = self.word(sentence.words).replace(" ", self.pick(" ", " ", "  ", "\t"))
        words = unicodedata.normalize(self.pick("NFC", "NFD"), words)
        return words.format(*map(self.index, sentence.indices))

    def index(self, index):
        return str(index) if type(index) is int and self.pick(0, 1) else f"<{self.term(index)}>"

    def bracketed(self, sentence):
        return f"[{self.bare(sentence)}{self.maybe(0.2, '.')}]"

    def declared(self, sentence, sigil=""):
        forms = [self.bracketed(sentence), sigil + self.bracketed(sentence)]
        if _can_be_bare(sentence):
            forms += [self.bare(sentence)] * 4
        written, stop = self.pick(*forms), self.maybe(0.8, ".")
        return written + ("." if written.startswith("when ") else stop)  # Or it would be a case.

    # ---- Terms

    def term(self, term, least=0):
        """In brackets if it binds less tightly than `least`, and sometimes if it does not."""
        text, strength = self.unbracketed(term)
        is_name = isinstance(term, str)  # A mode stands alone.
        is_spare = not is_name and self.maybe(0.03, "spare")
        return f"({text})" if strength < least or is_spare else text

    def unbracketed(self, term):
        match term:
            case bool():
                return self.word(str(term).lower()), ATOM
            case int() | Fraction():
                return self.number(term)
            case str():
                return term, ATOM
            case s.Read("doing", sentence):
                return f"{self.word('doing')} {self.bracketed(sentence)}", ATOM
            case s.Read(sigil, sentence):
                return sigil + self.bracketed(sentence), ATOM
            case s.Variable(int(plan)):
                return f"plan_{plan}", ATOM
            case s.Variable(s.Read(_, s.Sentence(words, indices))):
                return "_".join(re.findall(r"\w+", words.format(*indices).lower())), ATOM
            case s.Earned(reward):
                return f'R{{"{self.word(reward)}"}}', ATOM
            case s.Over(word, family, body):
                return f"{self.word(word)}({self.family(family)} {self.term(body)})", ATOM
            case s.Query():
                return self.query(term), ATOM
            case s.Apply(operator, operands):
                return self.operation(operator, operands)

    def number(self, number):
        decimal = Decimal(number.numerator) / number.denominator
        if Fraction(decimal) != number or (number.denominator > 1 and self.maybe(0.2, "ratio")):
            return f"{number.numerator}/{number.denominator}", STRENGTHS["/"]
        text = self.pick(*[f"{decimal:f}"] * 9, f"{decimal:e}")
        return text, STRENGTHS["minus"] if number < 0 else ATOM

    def operation(self, operator, operands):
        if operator in ("abs", "min", "max") or (operator == "mod" and self.pick(0, 1)):
            return f"{self.word(operator)}({', '.join(map(self.term, operands))})", ATOM
        strength = STRENGTHS[operator]
        match operator, operands:
            case "not", [s.Read("^", sentence)] if self.maybe(0.3, "inside"):
                return f"^~{self.bracketed(sentence)}", ATOM
            case "not", [operand]:
                return self.pick("~", "~", "!", "not ") + self.term(operand, strength), strength
            case "minus", [operand]:
                return f"-{self.term(operand, strength)}", strength
        # Only `=>` groups to the right.
        first, rest = (strength + 1, strength) if operator == "=>" else (strength, strength + 1)
        texts = [self.term(operands[0], first), *(self.term(it, rest) for it in operands[1:])]
        return f" {self.sign(operator)} ".join(texts), strength

    def query(self, query):
        optimum = query.optimum or ""
        head = f"P{optimum}"
        if query.reward:
            name = f'{{"{self.word(query.reward)}"}}'
            name = self.maybe(0.3, name) if query.reward == "reward" else name
            head = self.pick(f"R{name} {optimum}", f"R{name}{optimum}", f"R{optimum}{name}")
        question = "=?"
        if query.threshold:
            question = self.sign(query.threshold[0]) + self.term(query.threshold[1])
        path = query.path
        operands = list(map(self.term, query.operands))
        if query.bound is not None:
            path += self.sign("<=") + self.term(query.bound)
            # What follows a bound must not read as more of it.
            operands[-1:] = [f"({it})" if it[0] == "-" else it for it in operands[-1:]]
        return f"{head}{question} [ {' '.join([*operands[:-1], path, *operands[-1:]])} ]"

    # ---- Declarations

    def item(self, item):
        match item:
            case s.Constant(name, value):
                return f"{name} = {self.term(value)}"
            case s.Counter(sentence, low, high, start):
                return (
                    f"{self.declared(sentence, '#')} {{{self.range(low, high)}{self.start(start)}}}"
                )
            case s.Modes(sentence, modes):
                listed = ", ".join(self.word(name) + self.clause("with", p) for name, p in modes)
                return f"{self.declared(sentence, '#')} {{{listed}}}"
            case s.Initial(sentence, probability):
                chance = "" if probability is None else f" {{{self.term(probability)}}}"
                return self.declared(sentence, "^") + chance
            case s.Percept(sentence, cases, earnings):
                rewards = "".join(self.earnings(earnings))
                return self.declared(sentence, "^") + self.cases(cases) + rewards
            case s.Action(sentence, cases):
                return self.declared(sentence) + self.cases(cases)
            case s.Forecast(sentence, query):
                return f"{self.declared(sentence, '^')} {{{self.query(query)}}}"
            case s.Property(name, formula):
                return (f'"{name}": ' if name else "") + self.term(formula)
            case s.Rule(condition, head):
                head = (
                    self.change(head) if isinstance(head, s.Change) else self.unbracketed(head)[0]
                )
                return f"{self.word('If')} {self.term(condition)} {self.word('then')} {head}"
            case s.Plan():
                return self.plan(item)
            case s.Procedure(sentence, body):
                return f"{self.word('To')} {self.bracketed(sentence)} do{self.body(body)}"
            case s.InitialSteps(body):
                return " ".join(map(self.statement, body))

    def start(self, start):
        match start:
            case None:
                return ""
            case s.Uniform(part):
                return f", {self.word('random')} {self.range(*part) if part else ''}"
            case tuple():
                return "".join(f", {self.term(it)}{self.clause('with', p)}" for it, p in start)
        return f", {self.term(start)}"

    def cases(self, cases):
        if len(cases) == 1:
            return self.pick(" ", " ", "\n") + self.annotation(cases[0].annotation)
        heads = [self.clause("when", case.when) or f" {self.word('otherwise')}" for case in cases]
        pairs = zip(heads, cases, strict=True)
        return "".join(f"\n {head} {self.annotation(case.annotation)}" for head, case in pairs)

    def annotation(self, annotation):
        if isinstance(annotation, s.Outcomes):
            parts = [
                f"{self.listed(s.Read('^', it.sentence))} {self.triple(it.triple)}"
                for it in annotation.feedbacks
            ]
        else:
            parts = [f"[{', '.join(map(self.listed, annotation.conditions))}]"]
            parts += map(self.triple, filter(None, (annotation.on, annotation.off)))
        return "{" + self.pick(", ", ",", ",\n  ").join(parts) + "}"

    def listed(self, term):
        match term:
            case s.Read("^", sentence) if _can_be_bare(sentence) and self.maybe(0.7, "bare"):
                return self.bare(sentence)
            case s.Apply("not", [s.Read("^", sentence)]) if _can_be_bare(sentence):
                return f"~{self.bare(sentence)}"
        text = self.unbracketed(term)[0]
        # Without its round brackets, `true or false` would be a sentence here.
        return text if isinstance(term, bool) or re.search("[][=<>≤≥≠:]", text) else f"({text})"

    def triple(self, triple):
        return f"[{', '.join(map(self.term, (triple.probability, triple.mean, triple.spread)))}]"

    def earnings(self, earnings):
        """Each pair of braces. Only the first earning in one can go without its name."""
        groups = []
        for earning in earnings:
            name = self.word(earning.reward)
            label = self.pick(f"{name}: ", f'"{name}": ')
            if not groups or self.pick(0, 1):
                groups.append([])
                label = self.maybe(0.3, label) if earning.reward == "reward" else label
            rate = f" {self.word('per cycle')}" if earning.per_cycle else ""
            groups[-1].append(label + self.term(earning.amount) + rate)
        return [f" {{{', '.join(group)}}}" for group in groups]

    # ---- Plans

    def plan(self, plan):
        headers = [f"@{self.bracketed(plan.title)}"] if plan.title else []
        cut = self.dice.randint(0, len(plan.resources))
        for resources in filter(None, (plan.resources[:cut], plan.resources[cut:])):
            headers.append(f"{self.word('uses')} {', '.join(map(self.bare, resources))}\n")
        headers.append(self.clause("priority", plan.priority) + "\n")
        self.dice.shuffle(headers)
        head = self.clause("Whenever", plan.context)
        if plan.trigger:
            marks = {"+": ("^", "^", "+^", "+ ^"), "-": ("-^", "~^", "^~", "not ^")}
            trigger = self.pick(*marks[plan.trigger.sign])
            trigger += self.bracketed(plan.trigger.target.sentence)
            head = f"{self.word('If')} {trigger}{self.clause('while', plan.context)}"
        return f"{' '.join(headers)} {head} {self.word('then')}{self.body(plan.body)}".lstrip()

    def body(self, statements, stop=""):
        """A step that ends in a number needs a line break after it, or it would reach further."""
        text = ""
        for statement in statements:
            is_closed = not text or text.endswith("}")
            text += self.pick(" ", "\n  ") if is_closed else "\n  "
            text += self.statement(statement) + self.maybe(0.1, stop)
        return text

    def block(self, keyword, statements):
        """After a keyword, but not after a condition, it can begin on the same line."""
        opening = f" {self.word(keyword)}{self.pick(' ', ' ', '. ')}" if keyword else "\n "
        return opening + self.body(statements, ".") + ("\n" if statements else "")

    def statement(self, statement):
        match statement:
            case s.When(condition, then, otherwise):
                text = self.clause("when", condition) + self.block(self.maybe(0.3, "then"), then)
                if otherwise is not None:
                    text += self.block("otherwise", otherwise)
                return text.lstrip() + self.word("end")
            case s.Repeat(body, until):
                return self.block("repeat", body) + self.clause("until", until)
            case s.Step(effect, within, earnings):
                options = self.earnings(earnings)
                options.insert(self.dice.randint(0, len(options)), self.clause("within", within))
                return self.effect(effect) + "".join(options)

    def effect(self, effect):
        match effect:
            case s.Call(sentence):
                return self.bracketed(sentence)
            case s.Wait(until):
                return self.word("wait") + self.clause("until", until)
        return self.change(effect)

    def change(self, change):
        target = self.unbracketed(change.target)[0]
        if change.sign == ":=":
            return f"{target} := {self.term(change.amount)}"
        return change.sign + self.maybe(0.1, " ") + target + self.clause("by", change.amount)


def _can_be_bare(sentence):
    has_brackets = any(isinstance(part, s.Read | s.Apply) for part in s.walk(sentence))
    return not has_brackets and not re.search("[,.:]", sentence.words)
