"""A function reaches a simulator as an activation, which not every function can be."""

import pytest

from numerics.errors import InputError
from verify import Claim, check
from verify.math import Eq, Functions, Lambda, floor, function, quantity, symbols

f, z = function("f"), symbols("z")
at_zero = quantity("f_0", f(0), measure=lambda lab, activation: 0, of=(f,))


@pytest.mark.parametrize("body", [1, floor(z) + 1])
def test_a_witness_that_is_no_activation_does_not_stop_the_run(body):
    claim = Claim(
        "c",
        forall={f: Functions()},
        show=Eq(at_zero, 0),
        starts=[{f: Lambda(z, body)}],
        at=[{f: Lambda(z, z)}],
    )
    assert check(claim).verdict == "refuted"


def test_the_authors_own_function_is_refused_with_the_reason():
    claim = Claim("c", forall={f: Functions()}, show=Eq(at_zero, f(0)), at=[{f: Lambda(z, floor(z))}])
    with pytest.raises(InputError, match="uses floor"):
        check(claim)
