"""Skills tie the program's sentences to your robot. Whatever has no skill stays simulated.

lisac run PROGRAM.lisa --skills THIS_FILE.py --rate 10
"""

import random
from threading import Event

import lisac

skills = lisac.Skills()


# A percept's skill is asked in every cycle. Read your sensor here.
@skills.percept("Person near")
def person_near() -> bool:
    return False


# An action's skill returns its feedback. This one is quick, so the cycle waits for it.
# If it raises an exception, the action ends with the `on_error` feedback.
@skills.action("Grip", on_error="Slipped")
def grip() -> str:
    return "Gripped" if random.random() < 0.8 else "Slipped"


# Slow work runs beside the cycle. `cancelled` is set when the agent gives the action up.
# The program says that this takes 4 to 6 cycles: about half a second at --rate 10.
@skills.action("Carry", blocking=True)
def carry(cancelled: Event) -> str | None:
    return None if cancelled.wait(0.45) else "Arrived"


# This runs when the run ends, also after Ctrl-C. Leave the robot safe here.
@skills.at_shutdown
def stop_motors() -> None:
    print("motors off")
