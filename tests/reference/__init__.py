"""A second, slow implementation of the language, to judge the compiler by.

It shares nothing with the lowering, the engines or the solvers. The programs of `odd` reach it
without the front end too; one that exists only as text comes through `checked`.
"""

from tests.reference.enumerator import enumerate_program
from tests.reference.graph import TooLarge
from tests.reference.model_type import model_type
from tests.reference.values import Solver


def expected(program, select=None, limit=None):
    """Each property's `{"value": ...}` or `{"min": ..., "max": ...}`, by name.

    None if there are more than `limit` states. Raises `BadIndex` if one can be reached.
    """
    try:
        solver = Solver(enumerate_program(program, select, limit), program.constants)
    except TooLarge:
        return None
    is_mdp = model_type(program, select) == "mdp"
    return {each.name: solver.answer(each.formula, is_mdp) for each in program.properties}


def checked(text):
    from lisac.front.checker import check_program
    from lisac.front.reading import source_from_text

    return check_program(source_from_text(text, "test.lisa"))
