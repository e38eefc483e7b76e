"""Random plans and procedures."""

from dataclasses import dataclass, replace

from tests.reference.random_conditions import members


@dataclass(frozen=True)
class Theme:
    """How often things come up. Rare meetings of constructs need programs that dwell on them."""

    plans: tuple[int, ...] = (2, 2, 3, 3, 4)
    actions: tuple[int, ...] = (1, 1, 2, 2, 3)
    procedures: tuple[int, ...] = (0, 0, 0, 1, 2, 2)
    delays: tuple[str, ...] = ("1,0", "1,0", "1,0", "2,0", "2,1", "3,1", "size,0")
    extra_items: tuple[int, ...] = (0, 1, 1, 2)
    named: float = 0.8
    priority: float = 0.25
    uses: float = 0.2
    new_trigger: float = 0.55
    optional_body: float = 0.03
    within: float = 0.3
    stop: float = 0.1
    write: float = 0.45


_SHORT = Theme(plans=(3, 4), actions=(1,), procedures=(0,), extra_items=(0, 0, 1), named=1)
THEMES = (
    Theme(),
    Theme(),
    Theme(),
    replace(_SHORT, priority=0.9, uses=0.75, new_trigger=0.2, optional_body=0.3, write=0.15),
    replace(_SHORT, delays=("3,0", "3,1", "4,1"), within=0.5, stop=0.3, write=0.05),
    replace(_SHORT, new_trigger=0.8, extra_items=(1, 2), write=0.85),
)


def reward(dice, probability, per_cycle=True):
    def earning():
        amount = dice.pick("1", "2", "0.5", "price", "0")
        return amount + dice.maybe(0.4 * per_cycle, " per cycle")

    forms = [f"energy: {earning()}", f"risk: {earning()}, energy: {earning()}", earning()]
    return dice.maybe(probability, f" {{{dice.choice(forms)}}}")


class PlanWriter:
    def __init__(self, scope, theme, actions, used):
        """Adds each action that it calls to the set `used`."""
        self.scope, self.dice, self.actions, self.used = scope, scope.dice, actions, used
        self.theme, self.procedures = theme, {}
        """The lines of each procedure that a written-out program expands."""
        self.callable, self.uncalled = [], []

    def procedure(self, name, kept):
        """Its declaration. One that `doing` may name is `kept` in a written-out program too."""
        body = self.block(self.scope, depth=1, needs_step=True)
        self.callable.append(name)
        self.uncalled.append(name)
        if self.dice.written_out and not kept:
            self.procedures[name] = body
            return ""
        return "\n".join([f"To [{name}] do", *_indented(body)]) + "."

    def plan(self, name, trigger):
        """`trigger` is None for a `Whenever` plan."""
        dice = self.dice
        scope = replace(self.scope, in_family="$d" in name)
        priority = dice.maybe(self.theme.priority, f" priority {dice.randint(0, 2)}")
        resources = dice.pick("Wheels", "Arm", "Wheels, Arm")
        heading = name and name + priority + dice.maybe(self.theme.uses, f" uses {resources}")
        if trigger is None:
            start = f"Whenever {self.context(scope)} then"
        else:
            sign = dice.pick("", "", "", "", "+", "-", "~")
            event = sign + scope.mention(trigger)
            if sign == "~" and dice.chance(0.5):
                event = "^~" + event[2:]
            start = f"If {event}{dice.maybe(0.45, f' while {self.context(scope)}')} then"
        body = self.block(scope, depth=2)
        while self.uncalled:
            body += self.call(self.uncalled[0])
        if dice.chance(self.theme.optional_body):
            body = [f"when {scope.atom()}", *_indented(body), "end"]
        lines = [heading, start, *_indented(body)]
        return dice.for_each("\n".join(filter(None, lines)) + ".")

    def call(self, name):
        self.uncalled = [other for other in self.uncalled if other != name]
        return self.procedures.get(name, [f"[{name}.]"])

    def context(self, scope):
        return scope.condition() + self.dice.maybe(0.3, f" or {scope.atom()}")

    def block(self, scope, depth, needs_step=False):
        extra = self.dice.choice(self.theme.extra_items) if depth else 0
        items = [self.item(scope, depth) for _ in range(extra)]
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
        if self.callable and dice.chance(0.3):
            return self.call(dice.choice(self.callable))
        if named and dice.chance(self.theme.stop):
            return [f"-{scope.mention(dice.choice(named))}{reward(dice, 0.2)}"]
        if dice.chance(0.12):
            return [f"wait until {scope.condition(1)}{dice.maybe(0.6, within)}{reward(dice, 0.4)}"]
        if writable and dice.chance(self.theme.write):
            return [scope.write(dice.choice(writable)) + reward(dice, 0.2)]
        action = dice.choice(self.actions)
        self.used.add(action)
        action = action if scope.in_family else dice.choice(members(action))
        endings = [dice.maybe(self.theme.within, within), reward(dice, 0.5)]
        dice.shuffle(endings)
        return [f"[{action}.]" + "".join(endings)]


def _indented(lines):
    return ["  " + line for line in lines]
