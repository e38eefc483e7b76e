from lisac.runtime.witness import retrace


def replays(compilation, run):
    """Whether the interpreter, given only the run's outcomes, goes through the same states."""
    again = retrace(compilation.model, [cycle.outcomes for cycle in run.cycles])
    return [cycle.state for cycle in again] == [cycle.state for cycle in run.cycles]
