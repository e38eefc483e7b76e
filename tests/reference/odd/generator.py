"""Small random programs, with repeats, zeros, ties, empty parts and extremes."""

from dataclasses import replace
from fractions import Fraction

from tests.reference.odd import syntax as s
from tests.reference.odd.meaning import meaning
from tests.reference.odd.random_terms import (
    CHANCES,
    CONSTANTS,
    GAPPED,
    LINES,
    MODES,
    TRIANGLE,
    Dice,
    Questions,
    Scope,
    Thing,
    apply,
)
from tests.reference.random_plans import THEMES

SPLITS = (
    *2 * [(1,), (Fraction(1, 2), Fraction(1, 2)), ("luck", apply("-", 1, "luck"))],
    (1, 0),
    ("none", Fraction(4, 5), Fraction(1, 5)),
    ("rare", apply("-", 1, "rare")),
    (Fraction(1, 3), Fraction(1, 2), Fraction(1, 6)),
    (Fraction(1, 4),) * 4,
)
SHORT = ((1, 0), (1, 0), (1, 0), (2, 0), ("size", 1), (3, 1))
LONG = ((3, 0), (3, 1), (4, 1), (3, 2), (2, 0), (5, 0))
LONGEST, LARGEST = 1_000_000, 1_000_000_000
NOBODY = s.Family((("d", 1, 2), ("e", "d", "none"), ("f", 0, 1)))
UNUSED = s.Sentence("Never {}", ("d",))
WORDS = {
    "percept": ("Door open", "Fog", "When ready", "Dr. Ray paged", "Café's light-on"),
    "note": ("Seen", "Go on", "If and then", "Ωμέγα", "Step 2b"),
    "counter": ("Level", "Stock", "Count of tries"),
    "mode": ("Mode",),
    "defined": ("Alert", "Not far, yet"),
    "forecast": ("Omen", "At risk"),
    "feedback": ("Done", "Failed", "End of run"),
    "action": ("Move", "Scan", "Wait a bit"),
    "procedure": ("Prepare", "Routine"),
    "plan": ("Tour", "Guard", "Rest", "Report"),
}
SHARING = replace(THEMES[4], plans=(1,), write=0.2)


def odd_entries(seed):
    return Generator(Dice(seed)).entries()


class Generator:
    def __init__(self, dice):
        self.dice, self.theme = dice, dice.pick(*THEMES, SHARING)
        self.has_world, self.has_families = dice.chance(0.2), dice.chance(0.55)
        self.written = []
        counts = {
            "percept": (1, 1, 1, 2),
            "note": (0, 1, 1, 2),
            "counter": (0, 1, 1, 2),
            "mode": (0, 0, 0, 1),
            "defined": (0, 0, 1, 2),
            "forecast": (*[0] * 20, 1, 1, 2),
            "action": self.theme.actions,
            "procedure": self.theme.procedures,
            "plan": (*self.theme.plans, 1),
        }
        things = [
            self.thing(kind, words, at)
            for kind, options in counts.items()
            for at, words in enumerate(dice.sample(WORDS[kind], dice.choice(options)))
        ]
        # A divisor that is always 0 is refused outright.
        is_careless = dice.chance(0.5) and all(it.high for it in things if it.kind == "counter")
        self.scope = Scope(dice, tuple(things), is_careless=is_careless)
        self.endings = {it: self.endings_of(it) for it in self.scope.of_kind("action")}
        feedbacks = (it for cases in self.endings.values() for case in cases for it, _ in case)
        self.scope = replace(self.scope, things=(*things, *dict.fromkeys(feedbacks)))

    def thing(self, kind, words, at):
        dice = self.dice
        shape = dice.maybe(0.3 * self.has_families, dice.pick(*[LINES] * 4, TRIANGLE, GAPPED))
        words += " {}" * len(shape[0][0]) if shape else ""
        can_hide = kind in ("percept", "note", "counter", "mode", "defined")
        hidden = self.has_world and can_hide and (kind, at) != ("percept", 0) and dice.chance(0.5)
        low = dice.pick(0, 0, 1, -1) if kind == "counter" else 0
        high = low + dice.pick(0, 1, 1, 2, 2, 2)
        is_initial = dice.chance({"note": 0.4, "percept": 0.15}.get(kind, 0))
        return Thing(kind, words, shape, hidden, low, high, is_initial)

    def endings_of(self, action):
        """Each case's feedbacks with their probabilities. One may well come twice."""
        dice = self.dice
        pool = [Thing("feedback", words) for words in WORDS["feedback"]]
        pool[0] = Thing("feedback", f"{action.words} done", action.shape)
        cases = dice.some([0, 1, 1, 1, 1, 1, 2, 3], lambda: dice.choice(SPLITS))
        return [[(dice.pick(pool[0], *pool), chance) for chance in case] for case in cases]

    def add(self, item, thing=None):
        self.written.append(s.Entry(item, thing and thing.family, bool(thing and thing.hidden)))

    def entries(self):
        dice = self.dice
        for thing in self.scope.things:
            self.declare(thing, self.scope.within(thing.shape))
        self.rules()
        self.plans()
        if self.theme is SHARING:
            self.sharers()
        if dice.chance(0.1):
            self.extremes()
        if dice.chance(0.15):
            self.written.append(s.Entry(s.Rule(True, s.Change("+", s.Read("^", UNUSED))), NOBODY))
        if dice.chance(0.5):
            dice.shuffle(self.written)
        self.written[:0] = map(s.Entry, CONSTANTS)
        self.questions()
        return self.written

    # ---- Declarations

    def declare(self, thing, scope):
        dice = self.dice
        match thing.kind:
            case "percept":
                counts = [0] if dice.chance(0.12) else [1, 1, 1, 1, 2, 3]
                cases = self.cases(dice.some(counts, lambda: self.sensing(scope)), scope)
                self.add(s.Percept(thing.own, cases, scope.earnings(0.3, 0.1)), thing)
            case "action":
                outcomes = [self.outcomes(case) for case in self.endings[thing]]
                self.add(s.Action(thing.own, self.cases(outcomes, scope)), thing)
            case "counter":
                self.add(s.Counter(thing.own, thing.low, thing.high, self.start(thing)), thing)
            case "mode":
                modes = MODES[: thing.high + 1]
                chances = dict(self.weighted(modes)) if dice.chance(0.5) else {}
                self.add(s.Modes(thing.own, tuple((it, chances.get(it)) for it in modes)), thing)
        if thing.is_initial:
            self.add(s.Initial(thing.own, dice.maybe(0.3, dice.choice(CHANCES))), thing)

    def start(self, thing):
        dice, values = self.dice, range(thing.low, thing.high + 1)
        one = dice.choice(values)
        if dice.chance(0.75):
            return dice.maybe(0.5, one)
        return dice.pick(s.Uniform(None), s.Uniform((one, thing.high)), self.weighted(values))

    def weighted(self, values):
        split = self.dice.choice([it for it in SPLITS if len(it) <= len(values)])
        return tuple(zip(self.dice.sample(values, len(split)), split, strict=True))

    def cases(self, annotations, scope):
        whens = [*(scope.condition(1) for _ in annotations[1:]), None]
        return tuple(map(s.Case, whens, annotations))

    def sensing(self, scope):
        dice = self.dice
        on, off = (s.Triple(dice.choice(CHANCES), *dice.choice(SHORT)) for _ in range(2))
        conditions = dice.some([0, 0, 0, 0, 1, 1, 2, 3], lambda: scope.condition(1))
        return s.Sensing(conditions, on, dice.maybe(0.6, off))

    def outcomes(self, endings):
        def feedback(thing, chance):
            delays = LONG if self.theme.within > 0.4 else SHORT
            delay = (LONGEST // 2, LONGEST // 2 - 1) if chance == 0 else self.dice.choice(delays)
            return s.Feedback(thing.own, s.Triple(chance, *delay))

        return s.Outcomes(tuple(feedback(*ending) for ending in endings))

    def extremes(self):
        """The widest counter with the largest changes, and the longest delay, which times out."""
        dice, vast, slow = self.dice, s.Read("#", s.Sentence("Vast")), s.Sentence("Crawl")
        self.add(s.Counter(vast.sentence, -LARGEST, LARGEST, dice.pick(None, 0, LARGEST)))
        for _ in range(dice.randint(1, 4)):
            change = s.Change(dice.pick(*"++-", ":="), vast, LARGEST // dice.pick(1, 2))
            self.add(s.Rule(self.scope.only(lambda it: not it.hidden).atom(), change))
        delays = (LONGEST // 2, LONGEST // 2 - 1), dice.pick((LONGEST, 0), (2, 1))
        ends = (s.Feedback(s.Sentence("There"), s.Triple(Fraction(1, 2), *it)) for it in delays)
        if dice.chance(0.1):  # The engine tabulates each cycle of a delay.
            self.add(s.Action(slow, (s.Case(None, s.Outcomes(tuple(ends))),)))
            self.add(s.InitialSteps((s.Step(s.Call(slow), 2),)))
        self.add(s.Property("vast", s.Query(None, None, None, "F", 4, (apply(">", vast, 0),))))

    # ---- Rules and plans

    def rules(self):
        """A target reads only itself and those before it, so there is no circle."""
        dice = self.dice
        targets = self.scope.of_kind("note", "counter", "mode", "defined")
        dice.shuffle(targets)
        for at, target in enumerate(targets):
            self.rules_of(target, targets[at + 1 :])
        for counter in self.scope.of_kind("counter"):
            if dice.chance(0.1):  # Notes that exist only because a computed index can name them.
                indices = (*counter.own.indices, counter.read(counter.own))
                place = s.Sentence(f"At {counter.words} {{}}", indices)
                self.add(s.Rule(True, s.Change("+", s.Read("^", place))), counter)

    def rules_of(self, target, later):
        dice, itself = self.dice, target.read(target.own)
        unread = [*later, target] if target.kind == "defined" or target.shape else later
        scope = self.scope.only(lambda it: it not in unread and it.hidden <= target.hidden)
        scope = scope.within(target.shape)
        if target.kind == "defined":
            rules = dice.some([1, 1, 2], lambda: s.Rule(scope.condition(), itself))
        else:
            rules = dice.some(
                [0, 0, 1, 1, 2], lambda: s.Rule(scope.condition(), scope.change(target))
            )
        if target.kind == "note" and not target.is_initial:  # Each member must be written.
            test = apply("and", scope.test(target, itself), scope.atom())
            rules += (s.Rule(test, s.Change(dice.pick(*"++-"), itself)),)
        for rule in (*rules, *(rules[:1] if dice.chance(0.1) else ())):
            self.add(rule, target)

    def plans(self):
        dice, theme = self.dice, self.theme
        scope = self.scope.only(lambda thing: not thing.hidden)
        self.callable = scope.of_kind("action") * 2
        for thing in scope.of_kind("procedure"):
            self.add(s.Procedure(thing.own, self.block(scope.within(thing.shape), 1, True)), thing)
            self.callable.append(thing)
        for _ in range(dice.pick(0, 0, 0, 1, 1, 2)):
            shape = dice.maybe(0.15, LINES)
            line = self.statement(scope.within(shape), 1)
            # A second statement can share the line only after one that surely ends.
            more = dice.some([0, 1], lambda: self.step(scope)) if isinstance(line, s.When) else ()
            self.written.append(s.Entry(s.InitialSteps((line, *more)), shape and shape[1]))
        beliefs = scope.of_kind("percept", "feedback", "note", "defined", "forecast")
        trigger = beliefs[0]
        for thing in scope.of_kind("plan"):
            plan = self.plan(thing.own, trigger, scope.within(thing.shape))
            self.add(plan, thing)
            if dice.chance(0.12):  # A twin, which ties with it in everything.
                self.add(replace(plan, title=None), thing)
            if dice.chance(theme.new_trigger):
                trigger = dice.choice(beliefs)

    def sharers(self):
        """Plans that meet at one slow action, and time out, are stopped and are preempted there."""
        dice, scope = self.dice, self.scope.only(lambda thing: not thing.hidden)
        haul, arm, names = s.Sentence("Haul"), s.Sentence("Arm"), ["Hauler A", "Hauler B"]
        ending = s.Feedback(s.Sentence("Hauled"), s.Triple(1, *dice.choice(LONG)))
        self.add(s.Action(haul, (s.Case(None, s.Outcomes((ending,))),)))
        for name in names:
            body = dice.some([1, 1, 2], lambda: s.Step(s.Call(haul), dice.pick(None, 1, 2, 2)))
            uses, context = (arm,) * dice.pick(0, 1), dice.pick(True, True, scope.atom())
            self.add(s.Plan(s.Sentence(name), dice.pick(0, 0, 1), uses, None, context, body))
        stop = s.Step(s.Change("-", s.Read("@", s.Sentence(dice.choice(names)))))
        step = dice.pick(
            stop, s.Step(s.Wait(True)), s.Step(s.Call(haul), 1), s.When(True, (), None)
        )
        percept = scope.of_kind("percept")[0]
        event = s.Change(dice.pick(*"++-"), percept.read(scope.sentence(percept)))
        self.add(s.Plan(None, "size", (arm,) * dice.pick(0, 1, 1), event, None, (step,)))

    def plan(self, title, belief, scope):
        dice, theme = self.dice, self.theme
        priority = dice.maybe(theme.priority, dice.pick(0, 1, 1, "size", -1, scope.shape and "d"))
        pool = [s.Sentence("Wheels")] * 2 + [s.Sentence("Left arm"), s.Sentence("Bay {}", (1,))]
        pool += [s.Sentence("Bay {}", ("d",))] if scope.shape else []
        counts = [1, 1, 2, 3] if dice.chance(theme.uses) else [0]
        resources = dice.some(counts, lambda: dice.choice(pool))
        event = s.Change(dice.pick(*"+++-"), belief.read(scope.sentence(belief)))
        trigger = dice.maybe(0.7, event)
        context = dice.maybe(0.4 if trigger else 1, scope.condition())
        body = self.block(scope, 2, True)
        if dice.chance(theme.optional_body):
            body = (s.When(scope.atom(), body, None),)
        return s.Plan(title, priority, resources, trigger, context, body)

    def block(self, scope, depth, needs_step=False):
        dice = self.dice
        counts = self.theme.extra_items if depth else [0]
        items = list(dice.some(counts, lambda: self.statement(scope, depth)))
        if needs_step or dice.chance(0.7):
            items.insert(dice.randint(0, len(items)), self.step(scope))
        return tuple(items)

    def statement(self, scope, depth):
        dice = self.dice
        if dice.chance(0.2):
            then, otherwise = (self.block(scope, depth - 1) for _ in range(2))
            return s.When(scope.condition(1), then, dice.maybe(0.5, otherwise))
        if dice.chance(0.15):
            return s.Repeat(self.block(scope, depth - 1, True), scope.condition(1))
        return self.step(scope)

    def step(self, scope):
        dice, theme = self.dice, self.theme
        within, earnings = dice.pick(1, 2, 2, 3, "size"), scope.earnings(0.35)
        writable = scope.of_kind("note", "counter", "mode")
        if dice.chance(theme.stop):
            effect = s.Change("-", scope.mention(dice.choice(scope.of_kind("plan"))))
            return s.Step(effect, None, earnings)
        if dice.chance(0.12):
            return s.Step(s.Wait(scope.condition(1)), dice.maybe(0.6, within), earnings)
        if writable and dice.chance(theme.write):
            return s.Step(scope.change(dice.choice(writable)), None, earnings)
        called = dice.choice(self.callable)
        call = s.Call(scope.sentence(called))
        if called.kind == "procedure":
            return s.Step(call, None, scope.earnings(0.3, per_cycle=1))
        return s.Step(call, dice.maybe(theme.within, dice.pick(*[within] * 9, LONGEST)), earnings)

    # ---- Forecasts and properties

    def questions(self):
        dice, scope = self.dice, replace(self.scope, is_careless=False)
        rewards = {it.reward for it in s.walk(self.written) if isinstance(it, s.Earning)}
        questions = Questions(scope, ("cycles", *sorted(rewards)), len(scope.of_kind("plan")))
        for thing in scope.of_kind("forecast"):
            query = replace(questions.query(True, 0), optimum=dice.pick("min", "max"))
            self.add(s.Forecast(thing.own, query), thing)
        formulas = [questions.query(False) for _ in range(3)]
        formulas.append(questions.combined(1, questions.query(True)))
        program = meaning(self.written)
        if all(p in (0, 1) for it in (*program.beliefs, *program.counters) for _, p in it.start):
            formulas.append(questions.formula(1))
        for number, formula in enumerate(formulas):
            self.add(s.Property(dice.maybe(0.9 if number == 0 else 1, f"p{number}"), formula))
        if dice.chance(0.3):
            query = replace(questions, scope=scope.within(LINES)).query(False)
            name = dice.pick("each <d>", "each", None)
            self.written.append(s.Entry(s.Property(name, query), LINES[1]))
