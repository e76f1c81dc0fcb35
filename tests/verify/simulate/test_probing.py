"""Definitions that the statement's own evaluation does not reach are still held against their simulators."""

from fractions import Fraction

import numpy as np
import pytest

from verify import Claim, check
from verify.judge.evidence import Shows, Witness
from verify.judge.support.measuring import Trial
from verify.judge.support.trials import examine
from verify.math import E, Eq, Exists, ForAll, Gaussian, Limit, Real, oo, quantity, random, symbols
from verify.simulate import Estimate, Lab
from verify.simulate.lab import instrument

x, y = symbols("x y")
z = random("z", Gaussian(4))


def evidence(show):
    claim = Claim("c", forall={x: Real}, show=show, at=[{x: 2}])
    trial = Trial((Witness(Shows.EXAMPLE, claim.at[0]),), instrument(claim.measures, Lab()))
    return {found.shows: found for found in examine(claim.statement, trial)}


def square(measure):
    return quantity("q", y**2, measure=measure, of=(y,))


PLACES = {
    "limit": lambda q: Eq(Limit(q, y, x), x**2),
    "at infinity": lambda q: Eq(Limit(1 / q, y, oo), 0),
    "for all": lambda q: ForAll(y, Real.above(x), q >= 0),
    "exists": lambda q: Exists(y, Real.above(0), Eq(q, 2)),
    "after a limit": lambda q: Eq(Limit(y, y, x), x) & (q.subs(y, x) >= 0),
}


@pytest.mark.parametrize("place", PLACES)
def test_a_definition_under_a_binder_is_tested(place):
    right = evidence(PLACES[place](square(lambda lab, y: y * y)))
    assert list(right) == [Shows.DYNAMICS]
    assert right[Shows.DYNAMICS].details["quantities"] == ["q"]
    wrong = evidence(PLACES[place](square(lambda lab, y: y * y + Fraction(1, 10**30))))
    assert Shows.DYNAMICS not in wrong
    assert "by definition but measures" in wrong[Shows.UNCONFIRMED].scope


def test_a_mismatch_withholds_a_proof():
    def verdict(measure):
        return check(Claim("c", show=Eq(Limit(square(measure), y, 1), 1))).verdict

    assert (verdict(lambda lab, y: y * y), verdict(lambda lab, y: y)) == ("proved", "inconclusive")


def test_a_guard_keeps_a_simulator_within_its_range():
    positive = square(lambda lab, y: y * y if y > 0 else -1)
    assert Shows.UNCONFIRMED not in evidence(ForAll(y, Real, (y <= 0) | (positive > 0)))
    assert Shows.UNCONFIRMED in evidence(ForAll(y, Real.below(0), positive > 0))


def test_a_simulator_that_fails_at_a_sample_value_leaves_its_definition_untested():
    assert Shows.UNTESTED in evidence(PLACES["limit"](square(lambda lab, y: 1 / 0)))


@pytest.mark.parametrize(("factor", "shows"), [(1, Shows.DYNAMICS), (1.2, Shows.UNCONFIRMED)])
def test_a_mean_without_an_enclosure_is_tested_by_draws(factor, shows):
    def measure(lab, x):
        draws = lab.rng().standard_normal((100_000, 4))
        return Estimate.of(factor * np.linalg.norm(draws**3, axis=1) / (x + np.abs(draws[:, 0])))

    cubes = sum(z[i] ** 6 for i in range(4)) ** Fraction(1, 2)
    found = evidence(quantity("m", E(cubes / (x + abs(z[0]))), measure=measure, of=(x,)) > 0)
    assert found.keys() == {shows, Shows.AGREEMENT}
    if shows is Shows.DYNAMICS:
        assert 0.01 < found[shows].details["resolution"] < 0.2
        assert "assumes" in found[shows].details
