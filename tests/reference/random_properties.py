"""Random properties, in every form that the language has."""

import re

BOUNDS = ("0", "1", "3", "4", "5", "5", "6", "6", "8", "8", "9", "10", "12", "horizon", "horizon")


class PropertyWriter:
    def __init__(self, scope, lively, rewards, plans):
        self.scope, self.dice, self.lively = scope, scope.dice, lively
        self.rewards, self.plans = rewards, plans

    def properties(self):
        dice = self.dice
        formulas = [
            f"P{self.optimum()}=? [ F{self.bound()} {self.goal()} ]",
            "P{2}=? [ {1} U {0} ]".format(*self.race(), self.optimum()),
            f"P{self.optimum()}=? [ {self.path(*self.race())} ]",
            f"{self.reward()}=? [ C{self.bound()} ]",
            f"{self.reward()}=? [ F {self.goal()} ]",
            self.threshold(),
        ]
        if dice.chance(0.5):
            joined = dice.pick("{0}", "({0} and {1})", "(~{0} and {1})", "({1} or {0})")
            nested = joined.format(self.threshold(), self.event())
            formulas.append(f"P{self.optimum()}=? [ {self.path(nested, self.race()[1])} ]")
        return [f'"p{number}": {formula}' for number, formula in enumerate(formulas, 1)]

    def path(self, goal, hold):
        bound = self.dice.maybe(0.7, self.bound())
        forms = [f"F{bound} {goal}", f"G{bound} ~({goal})", f"{hold} U{bound} {goal}"]
        return self.dice.pick(f"X {goal}", *forms, *forms)

    def threshold(self):
        dice = self.dice
        relation = dice.pick("<", "<=", ">", ">=", "≥")
        if dice.chance(0.25):
            measure = dice.pick(f"C{self.bound()}", f"F {self.goal()}")
            return f"{self.reward()}{relation}{dice.pick(1, 2.5, 6)} [ {measure} ]"
        level = dice.pick(0, 1, 0.1, 0.3, 0.5, 0.5, 0.75)
        return f"P{self.optimum()}{relation}{level} [ {self.path(*self.race())} ]"

    def goal(self):
        """Mostly something that chance brings about, and so is false at first."""
        dice, event = self.dice, self.event()
        plan = f"plan_{dice.randint(1, self.plans)}{dice.pick('=1', '>0', '>0', '!=2')}"
        forms = [f"{plan} & {event}", f"{event} and {self.scope.atom()}", self.anything()]
        return dice.pick(event, event, event, *forms)

    def race(self):
        """A goal, and a condition that may fail before it is reached."""
        goal = self.goal()
        rivals = [rival for rival in (self.event() for _ in range(4)) if rival not in goal]
        return goal, f"~({rivals[0] if rivals else self.anything()})"

    def event(self):
        text = self.scope.mention(self.dice.choice(self.lively))
        if self.dice.chance(0.15):
            return re.sub(r"\W+", "_", text[2:-1].lower()) + "=1"
        return text

    def anything(self):
        thing = self.dice.choice(self.scope.things)
        text = self.scope.mention(thing)
        return f"({self.scope.test(thing, text)})" if thing.kind == "counter" else text

    def optimum(self):
        return self.dice.pick("", "", "", "min", "max")

    def reward(self):
        name = self.dice.choice(self.rewards)
        return ("R" if name == "reward" else f'R{{"{name}"}}') + self.optimum()

    def bound(self):
        return self.dice.pick("<=", "<=", "<=", "≤") + self.dice.choice(BOUNDS)
