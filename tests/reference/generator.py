"""Small, lively random programs as text, for the tests of engines and analyses.

The front end and the lowering are judged on those of `odd`, which the reference reads unaided.
"""

import re
from collections import defaultdict
from dataclasses import replace

from tests.reference.random_conditions import Dice, Scope, Thing, members
from tests.reference.random_plans import THEMES, PlanWriter, reward
from tests.reference.random_properties import PropertyWriter

CONSTANTS = """CONSTANTS
size = 2.
horizon = 3 * size + 1.
luck = 2 / 5.
price = 1 + luck."""
PROBABILITIES = ("0.5", "0.5", "0.25", "0.7", "0.1", "luck", "1 - luck", "1/3")
SPLITS = (
    ("1",),
    ("0.5", "0.5"),
    ("0.8", "0.2"),
    ("luck", "1 - luck"),
    ("1", "0"),
    ("1/3", "1/2", "1/6"),
)
PERCEPT_DELAYS = ("1,0", "1,0", "1,0", "1,0", "2,0", "2,1", "3,1")


def random_program(seed, written_out=False, bad_indices=False):
    """The text of a valid program.

    `written_out` gives the same program with its families and procedures expanded, and its
    entries in another order where order has no meaning. With `bad_indices`, a computed index may
    leave its range.
    """
    return ProgramWriter(Dice(seed, written_out), bad_indices).text()


class ProgramWriter:
    def __init__(self, dice, bad_indices):
        self.dice, self.bad_indices = dice, bad_indices
        self.theme, self.sections = dice.choice(THEMES), defaultdict(list)
        self.things, self.actions, self.used = [], {}, set()
        self.has_world, self.has_families = dice.chance(0.2), dice.chance(0.35)

    def text(self):
        self.name_things()
        self.declare_things()
        self.declare_actions()
        self.declare_rules()
        self.declare_plans()
        body = self.part(hidden=False)
        if self.has_world:
            body = f"WORLD\n{self.part(hidden=True)}\n\nAGENT\n{body}"
        rewards = {"cycles", *re.findall(r"(energy|risk):", body)}
        if re.search(r" \{(price|\d|0\.5)( per cycle)?\}", body):
            rewards.add("reward")
        plans = sum(len(members(name)) for name in self.plan_names)
        properties = PropertyWriter(
            self.scope(), self.lively(), sorted(rewards), plans
        ).properties()
        return "\n".join([CONSTANTS, "", body, "", "PROPERTIES", *properties, ""])

    def part(self, hidden):
        sections = [(h, entries) for (part, h), entries in self.sections.items() if part == hidden]
        if self.dice.written_out:
            sections.reverse()
        return "\n\n".join("\n".join([heading, *entries]) for heading, entries in sections)

    def add(self, heading, entry, hidden=False):
        self.sections[hidden, heading].append(self.dice.for_each(entry))

    def scope(self, keep=lambda thing: True, within=""):
        things = [thing for thing in self.things if keep(thing)]
        return Scope(self.dice, things, "$d" in within, self.bad_indices)

    def family(self, probability):
        return self.dice.maybe(probability * self.has_families, " <$d>")

    def name_things(self):
        dice, things = self.dice, self.things
        things.append(Thing(f"^[Door{self.family(0.15)} open]", "percept"))
        if self.has_world:
            things.append(Thing("^[Upset]", "percept", hidden=True))
            hidden = dice.pick(Thing("^[Faulty]", "note"), Thing("#[Wear]", "counter"))
            things.append(replace(hidden, hidden=True))
        elif dice.chance(0.45):
            things.append(Thing("^[Fog]", "percept"))
        things.append(Thing(f"^[Seen{self.family(0.5)}]", "note"))
        if dice.chance(0.4):
            things.append(Thing("^[Go on]", "note"))
        if dice.chance(0.7):
            low = dice.pick(0, 0, 0, 1, -1)
            things.append(Thing("#[Level]", "counter", low, low + dice.pick(1, 2, 2, 3)))
        if self.family(0.45):
            things.append(Thing("#[Stock <$d>]", "counter"))
        elif dice.chance(0.25):
            things.append(Thing("#[Mode]", "counter", modes=("Calm", "Busy", "Safe")))
        for sentence in ("Alert", "Ready")[: dice.pick(0, 0, 1, 1, 2)]:
            things.append(Thing(f"^[{sentence}{self.family(0.3)}]", "defined"))
        self.name_actions()
        self.name_plans()

    def name_actions(self):
        dice = self.dice
        for action in ("Move" + self.family(0.25), "Scan", "Lift")[
            : dice.choice(self.theme.actions)
        ]:
            cases = [dice.choice(SPLITS) for _ in range(dice.pick(0, 1, 1, 1, 1, 2, 2, 3))]
            feedbacks = [f"{action} done", dice.pick("Failed", f"{action} failed"), "Jammed"]
            self.actions[action] = [list(zip(feedbacks, case, strict=False)) for case in cases]
            self.things.append(Thing(f"doing [{action}]", "action"))
        named = (name for cases in self.actions.values() for case in cases for name, _ in case)
        self.things += [Thing(f"^[{name}]", "feedback") for name in dict.fromkeys(named)]

    def name_plans(self):
        dice = self.dice
        names = (f"@[Tour{self.family(0.3)}]", "@[Guard]", "@[Rest]", "@[Report]")
        names = names[: dice.choice(self.theme.plans)]
        self.plan_names = [dice.maybe(self.theme.named, name) for name in names]
        self.things += [Thing(name, "plan") for name in self.plan_names if name]
        self.procedures = ["Prepare", "Routine"][: dice.choice(self.theme.procedures)]
        self.watched = [name for name in self.procedures if dice.chance(0.5)]
        self.things += [Thing(f"doing [{name}]", "action") for name in self.watched]

    def declare_things(self):
        dice = self.dice
        if dice.chance(0.3):
            self.add("PERCEPTION PROCESS", "Monitor the following booleans:")
        for thing in self.things:
            sentence = thing.text[2:-1]
            if thing.kind == "percept":
                self.add("PERCEPTION PROCESS", self.percept(sentence), thing.hidden)
            elif thing.kind == "counter":
                self.add("COUNTERS", f"{sentence}. {{{self.counter(thing)}}}", thing.hidden)
            if dice.chance({"percept": 0.1, "note": 0.3}.get(thing.kind, 0)):
                entry = f"{sentence}.{dice.maybe(0.25, ' {0.3}')}"
                self.add("INITIAL BELIEFS AND GOALS", entry, thing.hidden)

    def counter(self, thing):
        dice, low, high = self.dice, thing.low, thing.high
        if thing.modes:
            drawn = "Calm with 0.5, Busy with 0.3, Safe with 0.2"
            return drawn if dice.chance(0.3) else ", ".join(thing.modes)
        drawn = dice.pick(", random", f", {high} with luck, {low} with 1 - luck")
        start = drawn if dice.chance(0.2) else dice.maybe(0.4, f", {dice.randint(low, high)}")
        return f"{low}..{high}{start}"

    def percept(self, sentence):
        dice = self.dice
        if dice.chance(0.3 if sentence == "Fog" else 0.04):
            return f"{sentence}.{reward(dice, 0.3, per_cycle=False)}"
        scope = self.scope(lambda thing: thing.text[2:-1] != sentence, within=sentence)
        annotations = [self.percept_annotation(scope) for _ in range(dice.pick(1, 1, 1, 1, 2, 3))]
        return f"{sentence}.{self.cases(annotations, sentence)}{reward(dice, 0.3, per_cycle=False)}"

    def percept_annotation(self, scope):
        dice = self.dice
        belief = scope.mention(dice.choice(scope.of_kind("percept", "note", "defined")))
        items = [f"~{belief[2:-1]}", scope.condition(1) + " or " + belief]
        if dice.chance(0.1):
            items[0] = belief[2:-1]
        conditions = ", ".join(item for item in items if dice.chance(0.15))
        probabilities = [*2 * PROBABILITIES, "1"], [*2 * PROBABILITIES, "1", "1", "0"]
        on, off = (f"[{dice.choice(each)},{dice.choice(PERCEPT_DELAYS)}]" for each in probabilities)
        return f"{{[{conditions}],{on}{dice.maybe(0.6, ',' + off)}}}"

    def cases(self, annotations, sentence):
        if len(annotations) <= 1:
            return "".join(" " + annotation for annotation in annotations)
        scope = self.scope(within=sentence)
        lines = [f"\n  when {scope.condition(1)} {each}" for each in annotations[:-1]]
        return "".join(lines) + f"\n  otherwise {annotations[-1]}"

    def declare_actions(self):
        for action, cases in self.actions.items():
            annotations = [self.action_annotation(case) for case in cases]
            self.add("ACTIONS", f"{action}.{self.cases(annotations, action)}")

    def action_annotation(self, case):
        triples = [f"{name} [{p},{self.dice.choice(self.theme.delays)}]" for name, p in case]
        return f"{{{', '.join(triples)}}}"

    def declare_rules(self):
        """A target reads only those before it, so there is no circle. The world's come last."""
        dice = self.dice
        targets = self.scope().of_kind("note", "counter", "defined")
        dice.shuffle(targets)
        targets.sort(key=lambda target: target.hidden)
        groups = [
            (target, self.rules(target, targets[at + 1 :])) for at, target in enumerate(targets)
        ]
        for target, rules in groups if dice.written_out else reversed(groups):
            for rule in rules:
                self.add("REASONING", rule, target.hidden)

    def rules(self, target, later):
        dice, is_defined = self.dice, target.kind == "defined"
        # Members of a family that read one another would form a circle.
        unreadable = [*later, target] if is_defined or target.is_family else later
        scope = self.scope(
            lambda thing: thing not in unreadable and thing.hidden <= target.hidden, target.text
        )
        if is_defined:
            return [
                f"If {scope.condition()} then {target.text}." for _ in range(dice.pick(1, 1, 2))
            ]
        causes = scope.of_kind("percept", "feedback")
        rules = [
            f"If {dice.pick(scope.condition(), scope.mention(dice.choice(causes)))} "
            f"then {scope.write(target)}."
            for _ in range(dice.pick(0, 0, 1, 1, 2, 3))
        ]
        if target.is_family and dice.chance(0.4):
            own = scope.test(target, target.text) if target.kind == "note" else f"{target.text} = 0"
            rules.append(f"If {own} and {scope.atom()} then +{target.text}.")
        if target.kind == "note":
            # Only what something writes is a note, and each member of a family must be one.
            cause = scope.mention(dice.choice(causes))
            rules.append(f"If {cause} and {scope.atom()} then {dice.pick('+', '-')}{target.text}.")
        return rules

    def declare_plans(self):
        dice, scope = self.dice, self.scope(lambda thing: not thing.hidden)
        writer = PlanWriter(scope, self.theme, list(self.actions), self.used)
        entries = [writer.procedure(name, name in self.watched) for name in self.procedures]
        if dice.chance(0.3):
            self.add("INITIAL ACTIONS", "\n".join(writer.block(scope, depth=1)))
        trigger = scope.of_kind("percept")[0]
        for name in self.plan_names:
            entries.append(writer.plan(name, None if dice.chance(0.25) else trigger))
            if dice.chance(self.theme.new_trigger):
                likely = [thing for thing in self.lively() if not thing.hidden]
                trigger = dice.choice(3 * likely + scope.of_kind("feedback", "defined", "note"))
        self.sections[False, "EXECUTABLE PLANS"] += filter(None, entries)

    def lively(self):
        """What is likely to come and go by chance, given the plans so far."""
        names = {name for action in self.used for case in self.actions[action] for name, _ in case}
        texts = {f"^[{name}]" for name in names - {"Jammed"}}
        return [thing for thing in self.things if thing.kind == "percept" or thing.text in texts]
