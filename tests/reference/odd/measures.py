"""Random measures and ends of runs, which only the command line takes, on one certain run."""

from fractions import Fraction

from tests.reference.arithmetic import STRICT, value
from tests.reference.enumerator import enumerate_program
from tests.reference.odd import syntax as s
from tests.reference.odd.meaning import Meaning
from tests.reference.odd.random_terms import CONSTANTS, Dice, apply

CYCLES = 6
LAPS, SEEN, TOUR, MOVE = map(s.Sentence, ("Laps", "Seen", "Tour", "Move"))
BODY = (
    s.Step(s.Call(MOVE), earnings=(s.Earning("energy", "price", False),)),
    s.Step(s.Change("+", s.Read("#", LAPS), 2)),
    s.Step(s.Change("+", s.Read("^", SEEN))),
)
ENTRIES = [
    s.Entry(item)
    for item in (
        *CONSTANTS,
        s.Counter(LAPS, 1, 9, None),
        s.Action(MOVE, ()),
        s.Plan(TOUR, None, (), None, True, BODY),
    )
]
TWICE, ONCE = s.Family((("d", 1, "size"),)), s.Family((("d", 3, 3),))


def random_measuring(seed):
    """The entries of some measures, and that of the condition that ends the run."""
    dice, laps = Dice(seed), s.Read("#", LAPS)

    def amount(depth):
        if depth == 0 or dice.chance(0.2):
            flags = s.Read("^", SEEN), s.Read("@", TOUR), s.Read("doing", MOVE)
            totals = s.Over("count", TWICE, apply(">", laps, "d")), s.Over("sum", TWICE, laps)
            earned = s.Earned("energy"), s.Earned("cycles")
            return dice.pick(3, Fraction(1, 2), "luck", laps, *flags, *totals, *earned)
        operator = dice.pick("+", "-", "-", "*", "/", "min", "max", "abs", "minus")
        if operator == "/":
            return apply("/", amount(depth - 1), dice.pick(laps, "luck", s.Earned("cycles")))
        counts = {"abs": [1], "minus": [1], "min": [1, 2, 3], "max": [2, 3]}.get(operator, [2])
        return s.Apply(operator, dice.some(counts, lambda: amount(depth - 1)))

    measures = [
        s.Entry(s.Property(dice.maybe(0.9 if at == 0 else 1, f"m{at}"), amount(3)), family)
        for at, family in enumerate(dice.sample([None, None, None, TWICE, TWICE], 5))
    ]
    until = dice.pick(s.Read("^", SEEN), apply(">", laps, 3), s.Read("doing", MOVE), False)
    return measures, s.Entry(s.Property(None, until), dice.maybe(0.5, ONCE))


def measured(measures, until):
    """The value of each measure, as docs/simulation.md says."""
    meaning = Meaning([*ENTRIES, *measures, until])
    *asked, (end, scope) = meaning.of(s.Property)
    graph = enumerate_program(Meaning(ENTRIES).program())
    (state,), earned = graph.start, {"cycles": 0, "energy": 0}
    has_ended = meaning.expression(end.formula, scope)
    while earned["cycles"] < CYCLES and not value(has_ended, graph.names[state]):
        (move,) = graph.moves[state]
        earned = {name: total + move.rewards.get(name, 0) for name, total in earned.items()}
        ((state,),) = move.outcomes

    def real(term, scope):
        match term:
            case s.Earned(reward):
                return earned[reward]
            case s.Apply("minus", [operand]):
                return -real(operand, scope)
            case s.Apply(operator, operands):
                return STRICT[operator](*(Fraction(real(it, scope)) for it in operands))
            case s.Read() | s.Over():
                return value(meaning.expression(term, scope), graph.names[state])
        return meaning.constant(term, scope)

    return [real(item.formula, scope) for item, scope in asked]
