"""What properties may call beliefs, counters and plans: `mission_complete`, `plan_2`."""

from lisac.front import syntax
from lisac.front.constants import Constants
from lisac.front.problems import Problems, Skip
from lisac.front.spelling import variable
from lisac.front.symbols import Scope, Symbol, Symbols


class Variables:
    def __init__(self, problems: Problems, symbols: Symbols, constants: Constants) -> None:
        self._problems, self._symbols, self._constants = problems, symbols, constants
        self._fitting: dict[str, list[Symbol]] = {}
        self._plans: dict[str, list[str]] = {}
        for symbol in (*symbols.beliefs, *symbols.counters):
            for sentence in symbols.spellings(symbol.sentence):
                self._fitting.setdefault(variable(sentence), []).append(symbol)
        for plan in symbols.plan_numbers:
            for sentence in symbols.spellings(plan):
                self._plans.setdefault(variable(sentence), []).append(plan)

    def fitting(self, node: syntax.Name, scope: Scope) -> list[Symbol]:
        name = variable(node.text)
        plans = [Symbol(plan, plan, "plan", False, node.span) for plan in self._plans.get(name, ())]
        return self._symbols.within_reach(self._fitting.get(name, []) + plans, scope)

    def resolve(self, node: syntax.Name, scope: Scope) -> Symbol:
        self.reject_ambiguous(node, scope)
        for symbol in self.fitting(node, scope):
            first = self._symbols.first_plans.get(scope.agent, node.span)
            if symbol.kind == "plan" and scope.asks_member and first.source != node.span.source:
                title = f"the plans of {scope.agent} are numbered from {first.source.name} on"
                hint = "give the plan a name, and write @[Its name]"
                raise self._problems.report(title, node.span, hint)
            self._symbols.mention(node.span, symbol.name, "reads")
            return symbol
        if self._problems.excuses(node.text, node.span):
            raise Skip
        plans = list(map(variable, self._symbols.plan_numbers))
        title = f"there is no variable or constant `{node.text}`"
        hint = "a variable is a belief's or a counter's sentence in lower case, with _ for spaces"
        if variable(node.text).startswith("plan_") and plans:
            known, hint = [], f"the plans are {plans[0]} to {plans[-1]}"
        else:
            known = [*self._constants.values, *self._fitting]
        raise self._problems.unknown(title, node.span, node.text, known, hint)

    def reject_ambiguous(self, node: syntax.Name, scope: Scope) -> None:
        names = [symbol.name for symbol in self.fitting(node, scope)]
        if node.text in self._constants.values:
            names.append(f"the constant {node.text}")
        if len(names) > 1:
            title = f"`{node.text}` could mean {' or '.join(names)}"
            raise self._problems.report(
                title, node.span, f"write {names[0]}, or rename one of them"
            )

    def reject_captured(self, node: syntax.Name, scope: Scope) -> None:
        """Alone, a member's file would mean its variable, whatever the team binds that name to."""
        for symbol in self.fitting(node, scope):
            title = f"`{node.text}` could mean {symbol.name}, or the team's constant or index"
            hint = f"use the sentence, or give `{node.text}` a default under this file's CONSTANTS"
            raise self._problems.report(title, node.span, hint)
