"""Each identity holds wherever its conditions do, and fails somewhere without any one of them."""

from fractions import Fraction
from inspect import Parameter, signature
from itertools import product
from random import Random

import pytest

from verify.evaluate.analysis.arithmetic import decide
from verify.evaluate.point.ball import Outcome
from verify.language.errors import Undecided
from verify.language.rewrite import core
from verify.language.tree import eq, node, num
from verify.symbolic.scalars.identities import IDENTITIES

VALUES = [num(Fraction(k, 2)) for k in (-4, -3, -2, -1, 0, 1, 2, 4, 5)]
COUNTS = [num(k) for k in (-1, 1, 2)]
# Further scalars, where the grid has too few that break a condition.
CORNERS = {
    "abs": [(2, 1), (1, -1), (-1, 1, -2)],
    "power of a product": [(1, -2, 1)],
    "power of a power": [(-1, 2, Fraction(1, 2))],
    "sum of exponents": [(-1, Fraction(1, 2), 2), (0, 2, 1, -1, 1), (0, 2, 1, 1, -1)],
    "whole power": [(Fraction(1, 2), -1, 2)],
}
# Conditions that confine an identity to its textbook range, though no point here shows that it must be.
SPARE = {("root", 0), ("first factor", 0), ("last factor", 0), ("binomial", 0), ("complement", 0)}


def scalars(name):
    kinds = [p.kind for p in signature(IDENTITIES[name]).parameters.values()]
    fixed, rng = len(kinds) - kinds.count(Parameter.VAR_POSITIONAL), Random(0)
    yield from (tuple(map(num, corner)) for corner in CORNERS.get(name, ()))
    if fixed == len(kinds) <= 2:
        yield from product(VALUES, repeat=fixed)
        return
    for _ in range(120):
        pairs = [(rng.choice(VALUES), rng.choice(COUNTS)) for _ in range(rng.randint(0, 2))]
        yield *rng.choices(VALUES, k=fixed), *(e for pair in pairs if fixed < len(kinds) for e in pair)


def outcome(condition):
    return decide(core(condition), precisions=(128,))


@pytest.mark.parametrize("name", IDENTITIES)
def test_an_identity_needs_its_conditions_and_no_more(name):
    held, needed, conditions = 0, set(), []
    for values in scalars(name):
        try:
            left, right, *conditions = IDENTITIES[name](*values)
        except Undecided:
            continue
        if outcome(node("defined", left)) is Outcome.TRUE:
            failing = [i for i, c in enumerate(conditions) if outcome(c) is Outcome.FALSE]
            broken = outcome(eq(left, right)) in (Outcome.FALSE, Outcome.UNDEFINED)
            assert failing or not broken, values
            held += not failing
            needed.update(failing if broken and len(failing) == 1 else ())
    assert held and needed >= {i for i in range(len(conditions)) if (name, i) not in SPARE}
