"""Whether two graphs behave alike, however each one keeps its timers."""

from tests.reference.graph import distribution


def difference(left, right, observed):
    """None if no experiment on the `observed` names and the rewards tells the graphs apart.

    Otherwise a run on which they agree up to its last state, as each state's observed values.
    """
    graphs = (left, right)
    looks = [[tuple(names[name] for name in observed) for names in each.names] for each in graphs]
    rounds = [_numbered(looks)]
    while _starts(left, rounds[-1][0]) == _starts(right, rounds[-1][1]):
        finer = _numbered(map(_behaviours, graphs, rounds[-1]))
        if max(map(max, finer)) == max(map(max, rounds[-1])):
            return None
        rounds.append(finer)
    return _witness(graphs, rounds, observed)


def _numbered(signatures):
    """Gives equal signatures the same class number, in both graphs."""
    numbers = {}
    return [[numbers.setdefault(each, len(numbers)) for each in side] for side in signatures]


def _starts(graph, classes):
    return distribution((classes[state], p) for state, p in graph.start.items())


def _behaviours(graph, classes):
    def behaviour(move):
        outcomes = distribution(
            (frozenset(classes[state] for state in options), p)
            for options, p in move.outcomes.items()
        )
        rewards = frozenset(item for item in move.rewards.items() if item[1])
        return rewards, frozenset(outcomes.items())

    return [
        (classes[state], frozenset(map(behaviour, moves)))
        for state, moves in enumerate(graph.moves)
    ]


def _witness(graphs, rounds, observed):
    """Follows pairs of states that one round of refinement tells apart and the one before not."""
    run, fronts = [], [list(graph.start) for graph in graphs]
    for depth in reversed(range(1, len(rounds))):
        pairs = [
            (a, b)
            for a in fronts[0]
            for b in fronts[1]
            if rounds[depth - 1][0][a] == rounds[depth - 1][1][b]
            and rounds[depth][0][a] != rounds[depth][1][b]
        ]
        if not pairs:
            break
        run.append({name: graphs[0].names[pairs[0][0]][name] for name in observed})
        fronts = [
            [state for move in graph.moves[at] for options in move.outcomes for state in options]
            for graph, at in zip(graphs, pairs[0], strict=True)
        ]
    return run
