import random
from fractions import Fraction as F

import pytest

from lisac.diagnostics import LisaError
from lisac.ir.expressions import Op, Ref, substitute
from lisac.ir.nodes import Assign, Case, Choose, Draw, Earn, Fail, Let, Model, Stage, Variable
from lisac.runtime.interpreter import Interpreter
from lisac.runtime.trees import Failure, cycle_tree, initial_distribution, leaves

X = Ref("x")


def interpreter(*statements, init=None):
    variables = (Variable("x", -9, 9, "x"),)
    init = init or (Assign("x", 0),)
    return Interpreter(Model("t", (), (), variables, init, (Stage("s", statements),), (), ()))


def value(expr, x):
    (result,), *_ = interpreter(Assign("x", expr)).cycle.run((x,), [])
    assert type(result) is int
    return result


def number(rng, depth):
    if depth == 0:
        return rng.choice([X, rng.randint(-3, 3)])
    arities = {"+": 10, "-": 2, "*": 2, "mod": 2, "abs": 1, "min": 3, "max": 2, "pick": 6}
    name = rng.choice([*arities, "if", "condition"])
    if name == "condition":
        return condition(rng, depth)
    if name == "if":
        return Op("if", (condition(rng, depth - 1), number(rng, depth - 1), number(rng, 0)))
    return Op(name, tuple(number(rng, rng.randrange(depth)) for _ in range(arities[name])))


def condition(rng, depth):
    if depth and rng.random() < 0.5:
        name, arity = rng.choice([("not", 1), ("and", 3), ("or", 2)])
        return Op(name, tuple(condition(rng, depth - 1) for _ in range(arity)))
    return Op(rng.choice(["=", "!=", "<", "<=", ">", ">="]), (number(rng, depth // 2), X))


def test_generated_code_agrees_with_constant_folding():
    rng = random.Random(1)
    for _ in range(400):
        expr, x = number(rng, 4), rng.randint(-4, 4)
        assert value(expr, x) == substitute(expr, {"x": x})


def test_expressions_past_the_nesting_limits_of_python():
    deep = X
    for _ in range(250):
        deep = Op("-", (deep, 1))
    assert value(deep, 0) == -250
    assert value(Op("+", (X,) * 5000), 2) == 10000
    assert value(Op("pick", (X, *range(5000))), 4321) == 4321


def test_no_name_reaches_the_generated_source():
    name = "__import__('os')"
    assert "import" not in interpreter(Let(name, X), Assign("x", Ref(name))).cycle.source


def test_the_tree_of_a_draw_then_a_choice():
    coin = Draw("d", "d", "e", ("a", "b", "never"), (Case(1, (F(1, 3), F(2, 3), F(0))),))
    choice = Choose("c", "c", "a", ("low", "high"), (1, Ref("d")))
    total = Op("+", (X, Ref("d"), Ref("c")))
    fail = Fail(Op("=", (total, 9)))
    machine = interpreter(coin, Earn("r", Ref("d"), F(5), "d"), choice, fail, Assign("x", total))
    tree = cycle_tree(machine, (0,))
    assert tree.statement is coin
    assert tree.branches[1].tree.statement is choice
    assert [(p, leaf.state, leaf.rewards) for p, leaf in leaves(tree)] == [
        (F(1, 3), (0,), {}),
        (F(1, 3), (1,), {"r": 5}),
        (F(1, 3), (2,), {"r": 5}),
    ]
    assert cycle_tree(machine, (7,), given=(1, 1)) == Failure(1, (1, 1))


def test_the_initial_distribution_adds_up_equal_states():
    die = Draw("d", "d", "e", ("0", "1", "2"), (Case(1, (F(1, 2), F(1, 3), F(1, 6))),))
    machine = interpreter(init=(die, Assign("x", Op("mod", (Ref("d"), 2)))))
    assert initial_distribution(machine) == {(0,): F(2, 3), (1,): F(1, 3)}


def test_weights_that_do_not_add_up_are_refused():
    machine = interpreter(Draw("d", "d", "e", ("a", "b"), (Case(1, (F(1), F(1))),)))
    with pytest.raises(LisaError, match="do not add up"):
        cycle_tree(machine, (0,))
