"""Each record says what is true, by comparison with mpmath."""

from fractions import Fraction
from itertools import pairwise
from random import Random

import mpmath
import numpy as np
import pytest
import sympy
from flint import arb, ctx, fmpq

from verify.estimate.batch import Batch
from verify.estimate.batch_arrays import member
from verify.estimate.precise import approximate
from verify.estimate.samples import literal, sample_member
from verify.evaluate.boxes import ranges
from verify.evaluate.boxes.ranges import INF, MINUS_INF, Interval
from verify.evaluate.boxes.taylor import TaylorArithmetic, _length, coefficients
from verify.evaluate.point.ball import Outcome, decide, enclose
from verify.language.calculus import derivative
from verify.language.domains import DOMAINS, bounds, membership
from verify.language.errors import Undefined
from verify.language.functions import FUNCTIONS, SMOOTH
from verify.language.laws import LAWS
from verify.language.rewrite import core
from verify.language.tree import all_of, node, num, var

X = var("x")
GRID = sorted({Fraction(k, 7) for k in range(-25, 26)} | {Fraction(k, 2) for k in range(-8, 9)})
each_function = pytest.mark.parametrize("f", FUNCTIONS.values(), ids=FUNCTIONS)


@pytest.fixture(autouse=True)
def digits():
    with mpmath.workdps(40), ctx.workprec(200):
        yield


def holds(conditions, x=0):
    return decide(core(all_of(conditions)), {"x": num(x)}, precisions=(200,))


def inside(f):
    return [x for x in GRID if holds(f.needs(X), x) is Outcome.TRUE]


def oracle(f):
    return lambda x: getattr(mpmath, f.called("mpmath"))(mpmath.mpmathify(x))


def close(ball, value):
    return (arb(ball) + arb(0, 1e-25) * (1 + abs(arb(value)))).contains(arb(value))


@each_function
def test_every_library_gives_the_same_values_on_the_domain(f):
    e = node(f.name, X)
    assert len(inside(f)) > 10
    for x in inside(f):
        value = oracle(f)(x)
        assert close(enclose(e, {"x": num(x)}), value)
        assert close(arb(approximate(e, {"x": num(x)})), value)
        assert Batch().evaluate(e, {"x": float(x)}) == pytest.approx(float(value), 1e-11, 1e-12)
        assert float(getattr(sympy, f.called("sympy"))(x)) == pytest.approx(float(value), 1e-11, 1e-12)
    for x in set(GRID) - set(inside(f)):
        with pytest.raises(Undefined):
            enclose(e, {"x": num(x)})
        assert not np.isfinite(Batch().evaluate(e, {"x": float(x)}))


@each_function
def test_range_parity_and_direction(f):
    points = inside(f)
    assert all(holds(bounds(node(f.name, X), f.values), x) is not Outcome.FALSE for x in points)
    if f.parity:
        assert all(oracle(f)(-x) == f.parity * oracle(f)(x) and -x in points for x in points)
    if f.direction:
        assert f.no_pole is None
        assert all(f.direction * (oracle(f)(b) - oracle(f)(a)) > 0 for a, b in pairwise(points))


@each_function
def test_the_derivative_is_undefined_at_kinks_jumps_and_edges_alone(f):
    slope, h = core(derivative(node(f.name, X), "x")), Fraction(1, 10**12)
    for x in inside(f):
        sides = [s for s in (-h, h) if holds(f.needs(X), x + s) is Outcome.TRUE]
        quotients = [(oracle(f)(x + s) - oracle(f)(x)) / mpmath.mpmathify(s) for s in sides]
        smooth = len(sides) == 2 and mpmath.almosteq(*quotients, 1e-6, 1e-6) and abs(quotients[0]) < 1e9
        assert smooth or len(sides) < 2 or not f.smooth
        assert max(map(abs, quotients)) < 1e9 or not f.continuous
        if smooth:
            assert float(enclose(slope, {"x": num(x)})) == pytest.approx(float(quotients[0]), 1e-6, 1e-6)
        else:
            with pytest.raises(Undefined):
                enclose(slope, {"x": num(x)})


@each_function
def test_a_range_holds_the_values(f):
    points, rng = [fmpq(x.numerator, x.denominator) for x in inside(f)], Random(0)
    spans = [Interval(*sorted(rng.sample(points, 2))) for _ in range(20)] if f.no_pole is None else []
    spans += [Interval(x, x) for x in points[::7]]
    if not f.needs(X):
        spans += [Interval(MINUS_INF, fmpq(1), True), Interval(fmpq(-1), INF, True, True)]
    for span in spans:
        found = ranges.apply(f.name, [span])
        for x in filter(span.holds, points):
            value = enclose(node(f.name, Fraction(int(x.p), int(x.q))), precision=400)
            assert found.meet(Interval.of(value)) is not None, (span, x)


@pytest.mark.parametrize("name", sorted(SMOOTH))
def test_taylor_coefficients_from_arb_and_from_the_derivative(name):
    expected = mpmath.taylor(oracle(FUNCTIONS[name]), mpmath.mpf(3) / 7, 5)
    with _length(6):
        integrated = TaylorArithmetic()._integrated(name, arb(fmpq(3, 7)))
    for found in (integrated, coefficients(node(name, X), "x", {"x": fmpq(3, 7)}, 5)):
        assert all(close(ball, value) for ball, value in zip(found, expected, strict=True))


@pytest.mark.parametrize(
    ("name", "outsider"),
    [
        ("unit", [1, 1]),
        ("simplex", [2, -1]),
        ("simplex", [1, 1]),
        ("symmetric", [1, 2, 3, 4]),
        ("psd", [1, 2, 2, 1]),
        ("pd", [1, 1, 1, 1]),
        ("orthogonal", [1, 1, 0, 1]),
    ],
)
def test_a_domain_holds_its_samples_and_not_an_outsider(name, outsider):
    domain, rng = node(name, 2), Random(0)
    shape = (2,) * len(domain.shape)
    free = np.array([Fraction(k) for k in (3, -1, 2, 5)[: len(outsider)]]).reshape(shape)
    members = [
        literal(list(member(name, free).flat), shape),
        *(sample_member(domain, {}, rng) for _ in "abc"),
    ]
    assert all(holds(membership(x, domain)) is Outcome.TRUE for x in members)
    assert holds(membership(literal(outsider, shape), domain)) is Outcome.FALSE


def test_the_word_of_a_domain_begins_its_usage():
    words = {name: DOMAINS[name].word for name in ("reals", "matrices", "functions", "psd")}
    assert words == {"reals": "real", "matrices": "matrix", "functions": "function", "psd": "psd"}


def test_supports_and_symmetries_of_laws():
    laws = [node("normal", 0, 1), node("normal", 1, 1), node("uniform", 1, 2), node("sphere", 3)]
    assert [LAWS[law.op].symmetric(law) for law in laws] == [True, False, False, True]
    supports = [LAWS[law.op].support(law) for law in laws]
    assert [holds(membership(X, support), 3).value for support in supports[:3]] == ["true", "true", "false"]
    assert supports[3] is node("unit", 3)
