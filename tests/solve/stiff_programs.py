"""Random stiff programs, from text to result, against the reference's exact values.

python -m tests.solve.stiff_programs FIRST COUNT
"""

import math
import random
import sys
from collections import Counter
from fractions import Fraction

import lisac
from tests.reference import checked
from tests.reference.campaign import ExactSolver
from tests.reference.enumerator import enumerate_program
from tests.reference.model_type import model_type

ENDS = "^[Won] or ^[Lost]"
MEASURES = (
    "P{} [ F ^[Won] ]",
    "P{} [ G ~^[Lost] ]",
    "P{} [ ~^[Lost] U ^[Streak done] ]",
    "P{} [ F<={bound} ^[Won] ]",
    "P{} [ G<={bound} ~^[Lost] ]",
    'R{{"cycles"}}{} [ F ' + ENDS + " ]",
    'R{{"cost"}}{} [ F ' + ENDS + " ]",
    'R{{"cost"}}{} [ C<={bound} ]',
)


def stiff_program(seed):
    """An agent waits for sensors to fail together, or for a long streak, and may give up."""
    dice = random.Random(seed)

    def rare(times=1):
        """Its power of so many `times` can underflow, but keeps the reference's fractions short."""
        powers = [it for it in (2, 4, 6, 9, 12, 20, 45, 110, 290) if it * times <= 450]
        return f"{dice.choice((1, 3, 7))}e-{dice.choice(powers)}"

    def ending(name, delay):
        chance = dice.choice(("0.1", "0.5", "0.9", rare()))
        first, second = dice.sample(("Won", "Lost"), 2)
        return f"{name}. {{{first} [{chance}, {delay}, 0], {second} [1 - {chance}, 1, 0]}}"

    def cost():
        return dice.choice(("", "", f" {{cost: {dice.choice(('1', '5', '1e60', rare()))}}}"))

    sensors, streak, slip = dice.randint(1, 4), dice.choice((1, 3, 8, 20)), rare()
    hit, quitting = dice.choice(("0.5", "0.001", rare(streak))), ending("Quit", 1)
    glitch = rare(sensors if streak < 8 else sensors * streak)
    options = [
        f"[Wait.]{cost()}",
        f"[Wait.]{cost()}",
        f"[Dawdle.]{cost()}",
        f"[Quit.]{cost()}",
        "[Also quit.]",
        f"[Risk.]{cost()}",
    ]
    plans = [options[0], *dice.sample(options[1:], dice.choice((0, 0, 1, 1, 2, 3)))]
    bound = dice.choice((0, 3, 7, min(streak, 8) + 4))
    return "\n".join(
        [
            f"COUNTERS\nStreak. {{0..{streak}}}",
            "INITIAL ACTIONS\n[Wait.]",
            f"PERCEPTION PROCESS\nFor each i in 1..{sensors}: Glitch <i>. {{[], [{glitch}, 1, 0]}}",
            f"ACTIONS\nWait. {{Hit [{hit}, 1, 0], Missed [1 - {hit}, 1, 0]}}",
            "Dawdle. {Idled [1, 2, 1]}",
            f"Risk. {{Idled [1 - {slip}, 1, 0], {dice.choice(('Won', 'Lost'))} [{slip}, 1, 0]}}",
            quitting,
            quitting.replace("Quit", "Also quit"),
            ending("Finish", 2),
            "REASONING\nIf ^[Hit] then +#[Streak].\nIf ^[Missed] then #[Streak] := 0.",
            f"If #[Streak] = {streak} then ^[Streak done].",
            f"If all(i in 1..{sensors}: ^[Glitch <i>]) then ^[Blind].",
            f"If {dice.choice(('^[Blind]', '^[Streak done]', '^[Blind] or ^[Streak done]'))}"
            " then ^[Over].",
            "EXECUTABLE PLANS",
            *(
                f"If ^[{event}] while ~^[Over] then {plan}."
                for event in ("Hit", "Missed", "Idled")
                for plan in (plans if event != "Hit" else plans[:1])
            ),
            *(f"If ^[{it}] while ^[Over] then [Finish.] {{cost: 1}}." for it in ("Hit", "Missed")),
            "PROPERTIES",
            *(it.format("=?", bound=bound) for it in dice.sample(MEASURES, 4)),
        ]
    )


def judge(seed):
    """Each value must enclose the truth closely, and each threshold at the truth be decided."""
    text = stiff_program(seed)
    program, compiled = checked(text), lisac.loads(text)
    solver = ExactSolver(enumerate_program(program), program.constants)
    for each, result in zip(program.properties, compiled.check().results, strict=True):
        truths = solver.answer(each.formula, model_type(program) == "mdp", Fraction)
        assert result.verdict is None and truths.keys() == result.values.keys(), each.text
        for key, value in result.values.items():
            truth = math.inf if truths[key] == "inf" else truths[key]
            low, high = value.finer or (value.low, value.high)
            assert low <= truth <= high and value.is_precise, (each.text, key)
            assert (float(value) in (0, math.inf)) == (truth in (0, math.inf)), (each.text, key)
            if 0 < truth < 10**100 and Fraction(truth).denominator < 10**290:
                optimum = key.replace("value", "")
                tests = [each.text.replace("=?", f"{optimum}{it}{truth}", 1) for it in (">=", ">")]
                verdicts = [it.verdict for it in compiled.check(tests).results]
                assert verdicts == [True, False], (each.text, key)
    return compiled.model.type


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    total = Counter()
    for seed in range(first, first + count):
        try:
            total[judge(seed)] += 1
        except (AssertionError, lisac.LisaError) as error:
            total["wrong"] += 1
            print("wrong:", seed, str(error)[:300], flush=True)
    print(dict(total))
