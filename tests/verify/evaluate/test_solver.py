"""The tactic "factor" of z3 writes to freed memory when a limit stops it, so no solver includes it."""

import pytest
import z3

from verify.evaluate.smt.smt import Translation
from verify.language.domains import interval
from verify.language.statement import Statement
from verify.language.tree import lt, node, truth, var

x, y = var("x"), var("y")


def factors(solver):
    options = solver.param_descrs()
    return "split_factors" in {options.get_name(i) for i in range(options.size())}


@pytest.mark.parametrize("fact", [lt(x**2, 0), node("forall", y, interval(), lt(x, y))])
def test_no_solver_has_the_tactic_that_factors(fact):
    assert factors(z3.Tactic("qfnra-nlsat").solver())
    solver = Translation(Statement((("x", interval()),), (fact,), truth(False))).question().solver()
    assert not factors(solver)
    assert solver.check() == z3.unsat
