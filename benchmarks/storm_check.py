"""Storm on emitted files, soundly to 1e-6: `python storm_check.py ENGINE MODEL PROPERTIES`."""

import sys
import time
from pathlib import Path

import stormpy

engine, model, properties = stormpy.Engine(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3])
program = stormpy.parse_prism_program(model).substitute_formulas()  # As Storm's command does.
formulas = stormpy.parse_properties(properties.read_text(), program)
environment = stormpy.environments.sound()
for solver in (environment.solver().native(), environment.solver().min_max()):
    solver.precision = stormpy.Rational("1/1000000")
    solver.relative_termination_criterion = True

started = time.perf_counter()
built = stormpy.build_model[float](program, formulas, engine=engine)
print(f"Time for model construction: {time.perf_counter() - started} seconds")
print(f"States: {built.nr_states}")
for formula in formulas:
    result = stormpy.model_checking(
        built, formula, only_initial_states=True, engine=engine, environment=environment
    )
    result.filter(stormpy.create_filter_initial_states(built))
    print(f"Result: {result.get_min()}")
