"""Small random teams that between them use all of observation, and the steps of team plans."""

from random import Random

from tests.teams.generator import DELIVERIES

NAMES = ("Ann", "Ben", "Cat")
FACTS = ("^[Mine]", "#[Depth]", "^[Mine], #[Depth], #[Range]", "#[Depth], #[Range]")
WORLD = """CONSTANTS
p = 3/4.
WORLD
INITIAL BELIEFS
Mine. {0.5}
Light. {p}
COUNTERS
Depth. {1..2, random}
Range. {-1..0}
REASONING
If ^[Ann: Worked] then -^[Mine].
If ^[Ben: Worked] then +#[Range]."""


def random_observers(seed):
    dice = Random(seed)
    names = NAMES[: dice.choice((2, 2, 3))]
    lines = [WORLD, "INFORMATION", f"Communication is proactive while {dice.randint(0, 7)} > 0."]
    lines += [f"Ages up to {dice.randint(1, 2)}.", f"Repeats after {dice.randint(2, 3)}."]
    lines += [f"{dice.choice(('Static', 'Dynamic'))} {fact}." for fact in (FACTS[0], FACTS[3])]
    for name in names:
        lines += _member(dice, name, [other for other in names if other != name])
    lines.append("CHANNELS")
    for name in names[1:]:
        quiet = dice.choice(("", " unacknowledged"))
        lines.append(f"Ann and {name}. {dice.choice(DELIVERIES[:3])} holds 2{quiet}")
    return "\n".join([*lines, "PROPERTIES", *_properties(dice, names)])


def _member(dice, name, others):
    yield from (f"AGENT {name}", "COUNTERS", "Role. {0..2}", "ACTIONS")
    yield from (f"Work. {{Worked [1, {dice.randint(1, 2)}, 0]}}", "OBSERVATION")
    real = dice.choice(("true", "^[Light]", "^[Mine]", "#[Range] < 0"))
    own = dice.choice(("true", "^[Mine]", "#[Depth] = 1"))
    options = [
        f"Sees {dice.choice(FACTS)} while {real}.",
        f"Sees {dice.choice(others)} do [Work] while {real}.",
        f"Believes {dice.choice(others)} sees {dice.choice(FACTS)} while {own}.",
        f"Believes {dice.choice(others)} sees {name} do [Work] while {own}.",
        f"Doing [Work] needs {dice.choice(FACTS[:2])}.",
        "Doing [Work] makes ^[Mine] is false when ^[Worked].",
        f"Ignores {dice.choice(('preconditions', 'effects', 'teammates'))}.",
    ]
    yield from (each for each in options if dice.random() < 0.6)
    yield from ("INITIAL ACTIONS", *(_step(dice, others) for _ in range(2)), "+^[Done]")


def _step(dice, others):
    manner = dice.choice(("", "jointly AND ", "jointly OR ", "jointly XOR "))
    return dice.choice(
        (
            "[Work.]",
            "wait until ^[Mine] within 5",
            "wait until #[Depth] = 2 within 5",
            "bind #[Role] to r in 1..2 with least abs(#[Depth] - r)",
            f"{manner}have me do [Work] and {others[-1]} do [Work]",
            f"[Tell {others[0]} whether ^[Mine].]",
        )
    )


def _properties(dice, names):
    first, second = dice.sample(names[:2], 2)
    yield f"P=? [ F<={dice.randint(2, 6)} {first} believes ^[Mine] ]"
    yield f"P=? [ F {first} believes {second} disbelieves ^[Mine] ]"
    yield f"P=? [ F {first} knows #[Range] and #[{first}: Depth] = 2 ]"
    yield f"P=? [ F<=9 ^[{second}: Done] ]"
    yield from (f'R{{"{reward}"}}=? [ C<=10 ]' for reward in ("tells", "asks", "messages"))
