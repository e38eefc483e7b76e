"""Random plans and procedures."""

from dataclasses import replace

from tests.reference.random_conditions import members


def reward(dice, probability, per_cycle=True):
    def earning():
        amount = dice.pick("1", "2", "0.5", "price", "0")
        return amount + dice.maybe(0.4 * per_cycle, " per cycle")

    forms = [f"energy: {earning()}", f"risk: {earning()}, energy: {earning()}", earning()]
    return dice.maybe(probability, f" {{{dice.choice(forms)}}}")


class PlanWriter:
    def __init__(self, scope, actions):
        self.scope, self.dice, self.actions = scope, scope.dice, actions
        self.procedures = {}
        """The lines of each procedure that a written-out program expands."""
        self.callable = []

    def procedure(self, name, kept):
        """Its declaration. One that `doing` may name is `kept` in a written-out program too."""
        body = self.block(self.scope, depth=1, needs_step=True)
        self.callable.append(name)
        if self.dice.written_out and not kept:
            self.procedures[name] = body
            return ""
        return "\n".join([f"To [{name}] do", *_indented(body)]) + "."

    def plan(self, name, trigger, contended):
        """`trigger` is None for a `Whenever` plan."""
        dice = self.dice
        scope = replace(self.scope, in_family="$d" in name)
        priority = dice.maybe(0.7 if contended else 0.1, f" priority {dice.randint(0, 2)}")
        resources = dice.pick("Wheels", "Wheels", "Arm", "Wheels, Arm")
        heading = name and name + priority + dice.maybe(0.8 * contended, f" uses {resources}")
        if trigger is None:
            start = f"Whenever {scope.condition()} then"
        else:
            sign = dice.pick("", "", "", "", "+", "-", "~")
            event = sign + scope.mention(trigger)
            if sign == "~" and dice.chance(0.5):
                event = "^~" + event[2:]
            start = f"If {event}{dice.maybe(0.5, f' while {scope.condition()}')} then"
        lines = [heading, start, *_indented(self.block(scope, depth=2))]
        return dice.for_each("\n".join(filter(None, lines)) + ".")

    def block(self, scope, depth, needs_step=False):
        items = [self.item(scope, depth) for _ in range(self.dice.pick(0, 1, 1, 2) if depth else 0)]
        if needs_step or not items or self.dice.chance(0.7):
            items.insert(self.dice.randint(0, len(items)), self.step(scope))
        return [line for item in items for line in item]

    def item(self, scope, depth):
        dice = self.dice
        if dice.chance(0.18):
            lines = [f"when {scope.condition(1)}", *_indented(self.block(scope, depth - 1))]
            if dice.chance(0.5):
                lines += ["otherwise", *_indented(self.block(scope, depth - 1))]
            return [*lines, "end"]
        if dice.chance(0.12):
            body = self.block(scope, depth - 1, needs_step=True)
            return ["repeat", *_indented(body), f"until {scope.condition(1)}"]
        return self.step(scope)

    def step(self, scope):
        dice = self.dice
        within = f" within {dice.pick(1, 2, 2, 3, 'size')}"
        writable, named = scope.of_kind("note", "counter"), scope.of_kind("plan")
        if self.callable and dice.chance(0.2):
            name = dice.choice(self.callable)
            return self.procedures.get(name, [f"[{name}.]"])
        if named and dice.chance(0.1):
            return [f"-{scope.mention(dice.choice(named))}{reward(dice, 0.2)}"]
        if dice.chance(0.12):
            return [f"wait until {scope.condition(1)}{dice.maybe(0.6, within)}{reward(dice, 0.4)}"]
        if writable and dice.chance(0.45):
            return [scope.write(dice.choice(writable)) + reward(dice, 0.2)]
        action = dice.choice(self.actions)
        action = action if scope.in_family else dice.choice(members(action))
        endings = [dice.maybe(0.3, within), reward(dice, 0.5)]
        dice.shuffle(endings)
        return [f"[{action}.]" + "".join(endings)]


def _indented(lines):
    return ["  " + line for line in lines]
