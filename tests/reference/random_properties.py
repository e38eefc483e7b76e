"""Random properties, in every form that the language has."""

import re


class PropertyWriter:
    def __init__(self, scope, rewards, plans):
        self.scope, self.dice, self.rewards, self.plans = scope, scope.dice, rewards, plans

    def properties(self):
        dice = self.dice
        formulas = [
            f"P{self.optimum()}=? [ F{self.bound()} {self.goal()} ]",
            f"P{self.optimum()}=? [ {self.hold()} U {self.goal()} ]",
            f"P{self.optimum()}=? [ {self.path(self.goal(), self.hold())} ]",
            f"{self.reward()}=? [ C{self.bound()} ]",
            f"{self.reward()}=? [ F {self.goal()} ]",
            self.threshold(),
        ]
        if dice.chance(0.5):
            joined = dice.pick("{0}", "~{0}", "({0} and {1})", "({1} or {0})")
            nested = joined.format(self.threshold(), self.scope.atom())
            formulas.append(f"P{self.optimum()}=? [ {self.path(nested, self.hold())} ]")
        return [f'"p{number}": {formula}' for number, formula in enumerate(formulas, 1)]

    def path(self, goal, hold):
        bound = self.dice.maybe(0.6, self.bound())
        return self.dice.pick(
            f"X {goal}", f"F{bound} {goal}", f"G{bound} ~({goal})", f"{hold} U{bound} {goal}"
        )

    def threshold(self):
        dice = self.dice
        relation = dice.pick("<", "<=", ">", ">=", "≥")
        if dice.chance(0.25):
            measure = dice.pick(f"C{self.bound()}", f"F {self.goal()}")
            return f"{self.reward()}{relation}{dice.pick(1, 2.5, 6)} [ {measure} ]"
        level = dice.pick(0, 1, 0.1, 0.3, 0.5, 0.5, 0.75)
        return f"P{self.optimum()}{relation}{level} [ {self.path(self.goal(), self.hold())} ]"

    def goal(self):
        """Mostly something that chance brings about, and so is false at first."""
        dice, scope = self.dice, self.scope
        if dice.chance(0.2):
            return f"plan_{dice.randint(1, self.plans)}{dice.pick('=1', '>0')} & {self.event()}"
        if dice.chance(0.5):
            return f"{self.event()} and {scope.atom()}"
        return self.event()

    def hold(self):
        return self.dice.pick(f"~({self.event()})", f"~({self.goal()})", self.scope.condition(1))

    def event(self):
        scope = self.scope
        thing = self.dice.choice(scope.things + 2 * scope.of_kind("percept", "feedback"))
        text = scope.mention(thing)
        if thing.kind == "counter":
            return scope.test(thing, text)
        if text.startswith("^") and self.dice.chance(0.15):
            return re.sub(r"\W+", "_", text[2:-1].lower()) + "=1"
        return text

    def optimum(self):
        return self.dice.pick("", "", "", "min", "max")

    def reward(self):
        name = self.dice.choice(self.rewards)
        return ("R" if name == "reward" else f'R{{"{name}"}}') + self.optimum()

    def bound(self):
        return self.dice.pick("<=", "<=", "<=", "≤") + self.dice.pick(*"0345678", "10", "horizon")
