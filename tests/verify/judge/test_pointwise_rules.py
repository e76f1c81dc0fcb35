import pytest

from verify import Claim
from verify.judge.examine import examine
from verify.judge.kernel import Refused, apply
from verify.judge.rules.analysis.pointwise import multiplied_out
from verify.language.calculus import derivative
from verify.math import (
    E,
    Eq,
    ForAll,
    Functions,
    Gaussian,
    Integer,
    Real,
    Sphere,
    Vectors,
    bigO,
    defined,
    diff,
    dot,
    function,
    norm,
    random,
    sign,
    symbols,
    vector,
)
from verify.notation.python.sympy_reader import lower
from verify.prove.engine import Cost, Prover
from verify.run.lemmas import Lemmas
from verify.symbolic.entries.entries import Expansion

n, t, z = symbols("n t z")
a, b, f = vector("a", n), vector("b", n), function("f")
x, U = random("x", Gaussian(n)), random("U", Sphere(n))
smooth = ForAll(t, Real, defined(diff(f(z), z, at=t)))
mean, slope = E(f(dot(a, x)) * x), E(diff(f(z), z, at=dot(a, x)))
integrable = [defined(mean), defined(slope)]


def claim(show, **options):
    domains = {n: Integer.at_least(1), a: Vectors(n), b: Vectors(n), f: Functions()}
    return Claim("c", forall=domains, show=show, **options)


def proves(c):
    certificate = Lemmas({Cost.CHEAP: 300}).certificate(c.as_lemma(), Cost.CHEAP)
    return certificate is not None and examine(c.statement, certificate) is not None


def test_steins_identity_needs_the_right_side_a_derivative_and_the_means():
    assert proves(claim(Eq(mean, slope * a), assume=[smooth, *integrable]))
    assert not proves(claim(Eq(mean, slope * b), assume=[smooth, *integrable]))
    assert not proves(claim(Eq(mean, slope * a), assume=integrable))
    assert not proves(claim(Eq(mean, slope * a), assume=[smooth]))


@pytest.mark.parametrize(
    "show",
    [
        Eq(E(f(dot(a, U)) * U), E(diff(f(z), z, at=dot(a, U))) * a),
        Eq(E(f(dot(a, x)) * norm(x) * x), slope * a),
        Eq(E(f(dot(x, x)) * x), slope * a),
    ],
)
def test_steins_rule_refuses_other_shapes_and_laws(show):
    with pytest.raises(Refused):
        apply("pointwise.stein", claim(show).statement.core())


@pytest.mark.parametrize("value", [slope * slope * a, a / slope, E(f(dot(a, U))) * a])
def test_steins_rule_takes_any_other_mean_for_a_constant(value):
    same, *_ = apply("pointwise.stein", claim(Eq(mean, value)).statement.core()).subgoals
    assert "expect" in same.conclusion.args[1].ops


def test_steins_rule_leaves_a_jump_undefined():
    goal = claim(Eq(E(sign(dot(a, x)) * x), 0 * a)).statement.core()
    assert not all(
        Prover().run(g, steps=100, cost=Cost.CHEAP) for g in apply("pointwise.stein", goal).subgoals
    )


def test_a_hint_rewrites_an_integrand_only_if_it_is_true():
    constant = [ForAll(t, Real, Eq(f(t), 2))]
    assert proves(claim(Eq(E(f(U[0])), 2), assume=constant, hints=[Eq(f(U[0]), 2)]))
    assert not proves(claim(Eq(E(f(U[0])), 3), assume=constant, hints=[Eq(f(U[0]), 3)]))


def test_the_existence_of_a_vector_mean_can_be_written_out():
    y = random("y", Gaussian(2))
    exists = lower(defined(E(sign(y[0]) * y)))
    assert Expansion().written(exists).op == "defined"


def test_inner_products_are_multiplied_out_under_a_rate():
    rest = norm(a - t * b) ** 2 - dot(a, a) + 2 * t * dot(b, a)
    assert proves(claim(bigO(dot(a - t * b, a - t * b) - dot(a, a) + 2 * t * dot(b, a), t**2, t, 0)))
    assert not proves(claim(bigO(rest, t**3, t, 0)))
    assert "div" in multiplied_out(lower(dot(0 * (a / t), b))).ops


def test_a_derivative_of_a_function_variable_follows_the_chain_rule():
    inner = lower(diff(f(z), z, at=t**2))
    assert derivative(inner, "t").args[0] is lower(diff(f(z), z, 2, at=t**2))


def test_a_claim_about_every_function_can_be_used_at_a_function_variable():
    rising = ForAll(t, Real, f(t) > t)
    lemma = Claim("l", forall={f: Functions(), z: Real}, assume=[rising], show=f(z) > z)
    assert proves(claim(f(1) > 1, assume=[rising], uses=[(lemma, {z: 1})]))
    assert not proves(claim(f(1) > 1, uses=[(lemma, {z: 1})]))
