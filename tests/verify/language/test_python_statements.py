import doctest
import pickle
from fractions import Fraction

import pytest
import sympy as sp

from numerics.errors import InputError
from verify import math as m
from verify.language.rewrite import canonical, core
from verify.notation.python.sympy_bridge import Untranslatable, from_sympy, to_sympy
from verify.notation.python.sympy_reader import lower, read_statement
from verify.notation.text.claimfile import statement
from verify.notation.text.parser import parse_domain, parse_formula

x, y, n, k, t = m.symbols("x y n k t")
v, A, f = m.vector("v", n), m.matrix("A", n, n), m.function("f")
z = m.random("z", m.Normal(0, x))
FORALL = {"x": "real", "y": "real", "n": "integer", "v": "vector(n)", "A": "matrix(n, n)", "f": "function"}
DOMAINS = statement("True", forall=FORALL).domains
X, Y = sp.symbols("x y")


def same(a, b):
    return canonical(core(a)) is canonical(core(b))


@pytest.mark.parametrize(
    ("held", "text"),
    [
        (x / x - 0 * y, "x/x - 0*y"),
        (sp.Rational(1, 2) * x + Fraction(1, 3) * y, "1/2*x + 1/3*y"),
        (sp.Integer(0) * (1 / x), "0*(1/x)"),
        (sp.Integer(1) ** x / sp.Integer(2), "1**x/2"),
        (X - x, "x - x"),
        (y > X, "x < y"),
        (sp.Rational(1, 2) <= y, "1/2 <= y"),
        (sp.Eq(x / x, 1), "x/x == 1"),
        (sp.exp(x / x), "exp(x/x)"),
        (sp.diff(x**2, X), "diff(x**2, x)"),
        ((X > 0) & (m.log(x) < 1) | ~(y >= 2), "x > 0 and log(x) < 1 or not y >= 2"),
        (v.T @ A @ v, "v @ A @ v"),
        (v @ (v.T @ A), "outer(v, v @ A)"),
        (sum([A, A.T]), "A + A.T"),
        (m.Eq(A, 0), "A == zeros(n, n)"),
        (A[:, 0], "tabulate(A[i, 0], (i, n))"),
        (A[0, :], "tabulate(A[0, i], (i, n))"),
        (m.diag(x, 1) @ [1, y], "diag([x, 1]) @ [1, y]"),
        (m.Sum(v[k], (k, 0, n - 1)), "Sum(v[k], (k, 0, n - 1))"),
        (m.Limit((-1) ** k / k, k, m.oo), 'Limit((-1)**k/k, k, oo, "integer")'),
        (m.diff(f(t), t, 2, at=x), "diff(f(t), (t, x), 2)"),
        (m.E((z - m.E(z)) ** 2), 'E((z - E(w, (w, "normal(0, x)")))**2, (z, "normal(0, x)"))'),
        (m.E((z * x).subs(x, 2)), 'E(z*2, (z, "normal(0, 2)"))'),
        (m.P(z > 0), 'P(z > 0, (z, "normal(0, x)"))'),
        (m.iterate(lambda u: y * A @ u, v, 3), "recur(a, t, v, 0, 3, y*A @ a)"),
        (
            m.tabulate(lambda i: m.tabulate(lambda j: i - j, n)[0], n),
            "tabulate(tabulate(i-j, (j,n))[0], (i,n))",
        ),
        (m.Exists(t, "real (y, oo)", t > x), 'exists(t, "real (y, oo)", t > x)'),
        (m.Lambda(t, 1)(1 / x), "Piecewise((1, defined(1/x)))"),
        (m.Piecewise((x, x > 0), (m.dec("0.1"), True)), "Piecewise((x, x > 0), (1/10, True))"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_held_expressions_mean_what_the_text_means(held, text):
    assert same(lower(held), parse_formula(text, DOMAINS))


@pytest.mark.parametrize(
    ("held", "text"),
    [
        (m.Real, "real"), (m.Real.above(1), "real (1, oo)"), (m.Integer.at_least(1), "integer [1, oo)"),
        (m.Real.left_open(0, x), "real (0, x]"), (m.Real.at_most(0), "real (-oo, 0]"), (m.PSD(n), "psd(n)"),
        (m.Discrete([1, 2], [x, 1 - x]), "discrete([1, 2], [x, 1 - x])"), (m.Functions(), "function"),
        (m.Sequences(lambda a, t: a / t, 1, first=2), "sequences(a, t, 1, 2, a/t)"),
    ],
    ids=str,
)  # fmt: skip
def test_domain_constructors(held, text):
    assert lower(held) is parse_domain(text, DOMAINS)


def test_a_claim_supplies_laws_orders_variables_and_marks_integers():
    show = m.Eq(m.Limit(m.E((t - m.E(t)) ** 2) / n, n, m.oo), 0)
    forall = {y: m.Real.above(x), x: "real (0, oo)", n: m.Integer}
    read, _ = read_statement(show, forall=forall, random={t: m.Normal(0, y)})
    assert read == statement(
        "Limit(E((t - E(t))**2)/n, n, oo) == 0",
        forall={"y": "real (x, oo)", "x": "real (0, oo)", "n": "integer"},
        random={"t": "normal(0, y)"},
    )


def test_the_state_of_an_iteration_is_not_taken_for_a_random_variable():
    show = m.iterate(lambda w: m.E(w * x), 1, 3) > 0
    read, _ = read_statement(show, forall={t: m.Real}, random={x: m.Normal(t, 1), y: m.Normal(0, 1)})
    expected = 'recur(w, j, 1, 0, 3, E(w*x, (x, "normal(t, 1)"))) > 0'
    assert same(read.conclusion, parse_formula(expected, read.domains))


def test_ordinary_sympy_statements():
    N, g = sp.Symbol("n"), sp.Function("f")
    M, u = sp.MatrixSymbol("A", N, N), sp.MatrixSymbol("v", N, 1)
    forall = {N: m.Integer, M: m.Matrices(N, N), u: "vector(n)", X: m.Real, g: m.Functions()}
    for show, text in [
        (sp.Trace(u.T * M * u) >= 0, "v @ A @ v >= 0"),
        (sp.Eq(M.I, M.T), "inv(A) == A.T"),
        (sp.And(sp.log(X) < 1, X > 0), "x > 0 and log(x) < 1"),
        (sp.Derivative(g(X), X, 2) > 0, "diff(f(x), x, 2) > 0"),
        (sp.Integral(1 / Y, (Y, 1, X)) < X, "Integral(1/y, (y, 1, x)) < x"),
        (sp.Eq(sp.Limit(1 / Y, Y, 0), X), 'Limit(1/y, y, 0, "+") == x'),
    ]:
        assert same(read_statement(show, forall=forall)[0].conclusion, parse_formula(text, DOMAINS))


def test_what_a_symbol_assumes_becomes_a_hypothesis():
    p = sp.Symbol("p", positive=True)
    for show in (sp.sqrt(p**2) >= 1, m.sqrt(p**2) >= 0):
        assert str(read_statement(show, forall={"p": m.Real})[0].hypotheses) == "(lt(0, p),)"
    assert not read_statement(p > 1, forall={p: m.Real.above(0)})[0].hypotheses
    assert read_statement(m.Integral(abs(p), (p, 0, 1)) < 1)
    with pytest.raises(InputError, match="bound symbol"):
        read_statement(m.Integral(abs(p), (p, -1, 1)) < 1)


def test_measures_travel_with_their_quantities():
    gain, time = m.quantity("gain", x**2, measure=abs, of=(x,)), m.measured("tau", measure=min, of=(x, 1))
    read, measures = read_statement(m.quantity("s", gain + 1) < time, forall={x: m.Real})
    assert measures == {"gain": abs, "tau": min}
    assert str(read.core().conclusion) == "lt(add(pow(x, 2), 1), measured[('tau', 0)](x, 1))"
    with pytest.raises(InputError, match="different measures"):
        read_statement(gain > 0, forall={x: m.Real}, assume=[m.quantity("gain", x, measure=max) > 0])


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (lambda: read_statement(sp.Eq(X / X, 1)), "collapsed"),
        (lambda: m.Or(x == 1, x > 2), "collapsed"),
        (lambda: 0 < x < 1, "chain"),
        (lambda: x * 0.5, "floating"),
        (lambda: read_statement(X > 0.5, forall={X: m.Real}), "floating"),
        (lambda: read_statement(x > 0), "no domain"),
        (lambda: read_statement(z > 0, forall={x: m.Real}), "inside E"),
        (lambda: read_statement(x + m.oo > 0, forall={x: m.Real}), "not a number"),
        (lambda: read_statement(x > 0, forall={x: m.Vectors(2)}), "domain holds"),
        (lambda: read_statement(x > 0, forall={"x": m.Vectors(2)}), "not a vector"),
        (lambda: read_statement(x > 0, forall={x: m.Real.above(y), y: m.Real.above(x)}), "itself"),
        (lambda: read_statement(sp.Symbol("q", even=True) > 0, forall={"q": m.Integer}), "assumptions"),
        (lambda: z + m.symbols("z"), "both a random"),
        (lambda: z + m.random("z", m.Uniform(0, 1)), "different laws"),
        (lambda: m.norm(A), "fro"),
        (lambda: A * A, "@"),
    ],
)
def test_mistakes_are_refused_with_advice(attempt, words):
    with pytest.raises(InputError, match=words):
        attempt()


def test_held_expressions_behave_in_a_notebook():
    e = (x + 1) ** 2 / x
    assert str(e) == "(x + 1)**2/x" and r"\frac{(x + 1)^{2}}{x}" in e._repr_latex_()
    assert (x / x).doit() == 1 and m.Sum(k, (k, 1, 4)).doit() == 10
    assert pickle.loads(pickle.dumps(e)) == e != x
    assert doctest.testmod(m).failed == 0 and all(hasattr(m, name) for name in m.__all__)


def test_sympy_suggestions_come_back_as_trees():
    e = to_sympy(parse_formula("x*exp(-x**2/2)", DOMAINS))
    assert same(from_sympy(sp.integrate(e, *e.free_symbols)), parse_formula("-exp(-(x**2/2))", DOMAINS))
    with pytest.raises(Untranslatable):
        from_sympy(sp.zeta(X))
    with pytest.raises(Untranslatable):
        to_sympy(parse_formula("polar(A)", DOMAINS))


def test_sympy_caches_do_not_swap_what_an_expression_carries():
    for radius in (1, 4):
        read, _ = read_statement(sp.Pow(m.norm(m.bounded("e", 1, radius)[0]), 2) <= 1)
        assert read == read_statement(m.norm(m.bounded("e", 1, radius)[0]) ** 2 <= 1)[0]
    for a, b in [(1, 2), (2, 1)]:
        total = m.random("z", m.Normal(0, a)) + 2 * m.random("w", m.Normal(0, b))
        assert lower(m.E(sp.Pow(total, 2))) is lower(m.E(total**2))


def test_substitution_reaches_the_radius_of_noise():
    r = m.symbols("r")

    def within(radius):
        return m.norm(m.bounded("e", 1, radius)[0]) <= radius

    forall = {r: m.Real.above(0)}
    assert read_statement(within(r).subs(r, r / 2), forall=forall) == read_statement(
        within(r / 2), forall=forall
    )


def test_a_binder_does_not_capture_a_size_or_a_declared_law():
    n, k, z = m.symbols("n k z")
    v = m.vector("v", n)
    forall = {n: m.Integer.at_least(1), v: m.Vectors(n)}
    for show, words in [
        (m.ForAll(n, m.Integer.closed(1, 1), m.Eq(m.norm_1(v), abs(v[0]))), "n is the size of v"),
        (m.E(m.norm(v), (n, m.Bernoulli(1))) >= 0, "n is the size of v"),
        (m.Sum(m.vector("k", 2)[0], (k, 1, 2)) > 0, "k is a vector"),
        (m.Sum(n * m.E(z**2), (n, 1, 2)) > 0, "the law of z mentions the declared n"),
    ]:
        with pytest.raises(InputError, match=words):
            read_statement(show, forall=forall, random={z: m.Normal(0, n)})
    read, _ = read_statement(m.Sum(m.E(z**2), (k, 1, 2)) > 0, random={z: m.Normal(0, k)})
    assert read == statement('Sum(E(z^2, (z, "normal(0, k)")), (k, 1, 2)) > 0')


def test_an_inequation_of_python_is_no_condition_and_no_number():
    assert x != 0
    assert (x != x) is False
    for condition in (x != 0, x == 0):
        with pytest.raises(InputError, match="Ne"):
            m.Piecewise((1, x > 0), (2, condition))
    with pytest.raises(TypeError):
        sum(v[i] != 0 for i in range(2))
    with pytest.raises(TypeError):
        sp.Piecewise((1, x != 0), (2, True))


def test_substitution_passes_through_ordinary_sympy():
    assert lower(sp.exp(x + 1).subs(x, y)) is lower(m.exp(y + 1))
    assert lower(sp.Matrix([x * y, 1]).subs(x, 2)) is lower(m.Matrix([2 * y, 1]))


def test_sympy_does_not_sum_or_integrate_a_held_expression_as_a_constant():
    for operator, own in [(sp.Sum, m.Sum), (sp.Product, m.Product), (sp.Integral, m.Integral)]:
        with pytest.raises(InputError, match="constant in x"):
            operator(x, (X, 1, 3)).doit()
        assert own(x, (X, 1, 3)).doit() == operator(X, (X, 1, 3)).doit()
    assert sp.Sum(y, (X, 1, 3)).doit() == 3 * sp.Symbol("y", real=True)
