"""Small random teams that between them use every section, step and condition of a team."""

from random import Random

STANCES = ("believes", "leans to", "has no idea of", "leans against", "disbelieves")
DELIVERIES = ("", "{[1, 1, 0]}", "{[0.5, 1, 0]}", "{[0.8, 2, 0]}", "{[p, 2, 1]}")
REPLIES = ("reply", "negative reply", "affirmative reply", "done", "request", "inform", "ack")


def random_team(seed):
    dice = Random(seed)
    names = ["Ann", "Ben 1", "Ben 2"][: dice.choice((2, 2, 3))]
    lines = ["CONSTANTS", "p = 3/4.", "WORLD", "INITIAL BELIEFS", "Storm. {0.5}"]
    lines += _member(dice, "AGENT Ann", names[1:])
    lines += _member(dice, f"AGENT Ben <b> for each b in 1..{len(names) - 1}", ["Ann"])
    lines.append("CHANNELS")
    for name in names[1:]:
        delivery = dice.choice((*DELIVERIES, "when ^[Storm] {[p, 2, 0]} otherwise {[1, 1, 0]}"))
        lines.append(f"Ann and {name}. {delivery} holds {dice.randint(1, 2)}")
    lines += ["PROPERTIES", *_properties(dice, names)]
    return "\n".join([*lines, *(_attention(dice) if seed % 3 == 2 else ())])


def _attention(dice):
    size, radius, copies = dice.choice((1, 2, 2, 2)), dice.randint(0, 2), dice.randint(1, 2)
    yield from ("AGENT Ann", "ATTENTION", f"Size {size}, radius {radius}, copies {copies}.")
    yield from (f"Stores ^[{note}]." for note in ("Fog", "Chart", "Noise"))
    yield from ("INITIAL BELIEFS", f"Chart. {{{dice.choice(('1', 'p'))}}}")
    yield from ("INITIAL ACTIONS", "+^[Noise]", "when ^[Chart] and ~^[Fog] +^[Chart] end")
    if dice.random() < 0.5:
        yield from ("REASONING", "If Ben 1 gives an inform and ~^[Fog] then +^[Chart].")
    yield from ("PROPERTIES", "P=? [ G<=6 ^[Ann: Chart] is salient ]")
    yield from (f'R{{"{reward}"}}=? [ C<=8 ]' for reward in ("inferences", "retrievals"))


def _member(dice, heading, others):
    yield from (heading, "COUNTERS", f"Level. {{0..1, {dice.randint(0, 1)}}}")
    yield from ("ATTITUDES", f"{dice.choice(STANCES)} ^[Fog].")
    if dice.random() < 0.3:
        yield from ("PERCEPTION PROCESS", "Spray. {[Storm], [0.5, 1, 0], [0, 1, 0]}")
        yield from ("REASONING", "If ^[Spray] then +^[Fog].")
    yield from ("ACTIONS", "Work. {Worked [p, 1, 0], Botched [1 - p, 2, 0]}", "PROTOCOLS")
    options = [
        f"Subscribes to {dice.choice(('MCP', 'CAP'))}.",
        "Objects to [Work] while #[Level] = 1.",
        "Fails at [Work] when ^[Botched].",
        "Is competent about ^[Fog].",
        f"Believes {others[-1]} is competent at [Work].",
    ]
    yield from (each for each in options if dice.random() < (0.8 if each is options[0] else 0.4))
    yield from ("INITIAL ACTIONS", *(_step(dice, others) for _ in range(dice.randint(1, 2))))
    yield "EXECUTABLE PLANS"
    trigger = dice.choice((f"{others[0]} gives a {dice.choice(REPLIES)}", "^[Fog]"))
    for _ in range(dice.randint(0, 2)):
        context = f"~^[Reacted] and {_condition(dice, others[0])}"
        yield f"If {trigger} while {context} then +^[Reacted] {_step(dice, others)}."


def _step(dice, others):
    other, literal = dice.choice(others), dice.choice(("^[Fog]", "^[Fog] is false"))
    timeout = dice.choice(("", "", " timeout 2", " timeout 4"))
    return dice.choice(
        (
            f"[Tell {other} whether ^[Fog].]{timeout}",
            f"[{dice.choice(('Tell', 'Inform', 'Confirm', 'Restate'))} {other} that {literal}.]",
            f"[Ask {other} whether ^[Fog].]{timeout}",
            f"[Ask {other} to confirm {literal}.]",
            f"[Tell {other} #[Level].]",
            f"[Ask {other} for #[Level].]",
            f"[Request {other} to [Work].]{timeout}",
            f"[Request {other} to [Work].]",
            f"[Give {other} a {dice.choice(('cancel', 'confirm', 'refuse'))} of [Work].]",
            f"{dice.choice(('+', '-', 'disbelieve ', 'lean to ', 'forget '))}^[Fog]",
        )
    )


def _condition(dice, other):
    stance = dice.choice(STANCES)
    conditions = (f"{stance} ^[Fog]", f"believes {other} {stance} ^[Fog]", f"{other} owes me")
    return dice.choice(("true", "true", *conditions, *(f"not {each}" for each in conditions)))


def _properties(dice, names):
    first, second = dice.sample(names[:2], 2)
    yield f"P=? [ F<={dice.randint(2, 6)} {first} {dice.choice(STANCES)} ^[Fog] ]"
    yield f"P=? [ F {first} believes {second} {dice.choice(STANCES)} ^[Fog] ]"
    yield f"P=? [ F {first} gives {second} a {dice.choice(REPLIES)} ]"
    yield f"P=? [ G not {first} to {second} overflows ]"
    yield f"P=? [ F<=6 {first} owes {second} and {first} to {second} is empty ]"
    yield "P=? [ F P>=1 [ G anything is owed ] ]"
    yield 'R{"messages"}=? [ C<=8 ]'
