"""From what the user asks of a run to the tables that steer it."""

from lisac.analysis.steering.tables import Objective, Tables
from lisac.diagnostics import refusal
from lisac.ir.formulas import Optimum
from lisac.pipeline import Pipeline, Progress


def solve(
    compilation: Pipeline, name: str | None, optimum: Optimum, progress: Progress | None
) -> Tables:
    """`name` is that of the property to choose plans by, or a formula."""
    model, objective = compilation.model, None
    if name is not None:
        if compilation.origin and (select := compilation.origin.select):
            title = f"--select {select} leaves no choice of plans to {optimum}imize by"
            raise refusal(title, "keep one of the two options")
        properties = tuple(each for each in model.properties if each.name == name)
        if not properties:
            model = compilation.asking([name]).model
            properties = model.properties
        if len(properties) != 1:
            raise refusal(f'"{name}" is {len(properties)} properties', "name one of them")
        if model.variables != compilation.model.variables:
            raise refusal(f"the agent keeps no record of what {name} reads", "add it to PROPERTIES")
        objective = Objective(properties[0], optimum)
    with compilation.exploring(progress=progress) as work:
        return work.each(lambda _: Tables(model, objective, work), [None])[0]
