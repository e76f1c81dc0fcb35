from fractions import Fraction
from pathlib import Path

import pytest
from math_core import LatexToMathML

from verify.language.classes import CLASSES
from verify.language.operators import OPERATORS
from verify.language.rewrite import core
from verify.language.tree import node, num, rational, var
from verify.notation.tex.latex import definitions_latex, statement_latex, to_latex
from verify.notation.text.claimfile import read_claim_file, statement
from verify.notation.text.parser import parse_domain, parse_formula
from verify.notation.text.printer import to_text

CASES = sorted((Path(__file__).parents[3] / "benchmarks" / "cases").glob("*.toml"))
DOMAINS = [
    "real", "real (0, 1]", "integer [1, oo)", "vector(n)", "unit(n)", "simplex(3)", "matrix(n, n + 1)",
    "symmetric(n)", "psd(n)", "pd(n)", "orthogonal(n)", "function", "function(n)",
    "sequences(a, t, 1, 0, a/2 + 1/t)", "normal(0, x)", "uniform(0, 1)", "discrete([1, 2], [x, 1 - x])",
    "gaussian(n)", "gaussian(n, 2)", "mvnormal(v, A)", "sphere(n)", "bernoulli(x)",
    "binomial(n, x)", "streams(n)", "centred(n)", "iid(gaussian(n))", "drawn(g)", "convex_set(n, x)",
    *(c.usage.split("(")[0] + "(n" + ", x" * len(c.parameters) + ")" for c in CLASSES.values()),
]  # fmt: skip
FORMULAS = [
    *(f"{f}(x)" for f in ["exp", "log", "sqrt", "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh"]),
    *(f"{f}(x)" for f in ["tanh", "erf", "erfc", "gamma", "loggamma", "factorial", "abs", "sign", "floor"]),
    *(f"{f}(A)" for f in ["trace", "det", "inv", "pinv", "rank", "fro", "opnorm", "nuclear",
    "svals", "diag"]),
    *(f"{f}(A)" for f in ["eigvals", "eigmin", "eigmax", "cond", "sqrtm", "expm", "logm", "polar", "is_psd"]),
    "ceiling(x) - (y - pi)", "x - y - 1", "x/(y*2)", "-x**2", "(-x)**2", "x**-y", "(x**y)**2",
    "x**y**2", "-(x*y)",
    "mod(x, y) + binomial(n, 2)", "min(x, y)*max(x, y)", "min(v) + max(v)", "polygamma(1, x)", "norm(v)",
    "Piecewise((x, x > 0), (y, True))", "Sum(v[k]**2, (k, 0, n - 1))*Product(k, (k, 1, n))",
    "Integral(exp(-t), (t, 0, oo))", "root(t - x, (t, -oo, oo))", "diff(f(x), x, 2)",
    "diff(t**3, (t, x + 1))",
    'Limit(1/t, t, 0, "+") == oo', 'Limit(sin(pi*t), t, oo, "integer")', "bigO(t, t**2, t, oo)",
    "littleo(t**2, t, t, 0)", "asymptotic((-1)**t, 1, t, oo)", "recur(a, t, v, 0, n, A @ a)",
    "z -> z - 3*z**3",
    'E(z*x, (z, "normal(0, 1)"))', 'E(indicator(z > 0), (z, "normal(0, x)"))', "[1, 2]",
    "Matrix([[1, 0], [0, 2]])",
    "tabulate(i, (i, n))", "tabulate(i*j, (i, n), (j, 2))", "zeros(n, n) + eye(n)", "(A @ A).T**2", "A[0, 1]",
    "v @ A @ v", "v @ A", "A @ (A @ v)", "outer(v, v)", "dot(v, v)", "truncated_polar(A, 1)", "0 < x <= y",
    "(x == 1 or x != y) and not x >= 2", "iff(False, implies(is_integer(x), defined(1/x)))",
    'forall(t, "real (0, x)", exists(k, "integer", k > t))', 'rounds_to(x, "0.5") or printed_as(x, "1e-3")',
    "Phi(x) + norm_1(v) + norm_inf(v) + norm(v, 3)", "vec(kron(A, A))", "e[1]", "T(grad(g, v))",
    "system(b, (t, 0, n), (a, 1, b), (b, x, a + t))", "prox(g, x, project(g, lmo(g, resolvent(T, x, v))))",
    "inf(t, (t, 0, x)) + sup(-t, (t, 0, oo))", "spectral_radius(A)*polygamma(n, x)", "diff(norm(v), v)",
    "diff(det(B), (B, A @ A))",
    "has_line_minimisers(g)", "minimises(v, g) and solves(v, T, g) and member(line_search(g, v, v), g)",
]  # fmt: skip


@pytest.fixture(scope="module")
def variables():
    forall = {
        "x": "real",
        "y": "real",
        "n": "integer",
        "v": "vector(n)",
        "A": "matrix(n, n)",
        "f": "function",
        "g": "convex(n)",
        "T": "cocoercive(n, 1)",
        "e": "streams(n)",
    }
    return statement("True", forall=forall).domains


def typeset(latex):
    return LatexToMathML().convert_with_local_state(latex, displaystyle=True)


def test_text_reads_back_exactly_and_has_no_spare_parentheses(variables):
    for parse, texts in ((parse_formula, FORMULAS), (parse_domain, DOMAINS)):
        assert [to_text(parse(text, variables), variables) for text in texts] == texts


def test_both_printers_cover_every_operator(variables):
    trees = [parse_formula(t, variables) for t in FORMULAS] + [parse_domain(t, variables) for t in DOMAINS]
    trees += [core(e) for e in trees]
    trees += [node("quantity", var("x") + 1, value=r"\Delta_1"), node("measured", var("x"), value=("tau", 0))]
    trees += [node("belongs_to", node("fvar", var("n"), value="g"), variables["g"])]
    v, A = node("array", 1, 0, value=(2,)), node("array", 1, 0, 0, 1, value=(2, 2))
    convex = node("convex", node("vectors", 2), value="")
    trees += [node("quadratics", convex, A, v, 0), node("interpolant", convex, v, v, 0, 0)]
    trees += [node("finite_stream", v), node("finite_law", A, v)]
    assert frozenset().union(*(e.ops for e in trees)) == OPERATORS.keys()
    for e in trees:
        assert to_text(e) and "<math" in typeset(to_latex(e))


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_benchmark_claims_read_back_and_typeset(path):
    for entry in read_claim_file(path):
        for e in (*entry.statement.formulas, *entry.statement.core().formulas):
            assert core(parse_formula(to_text(e), entry.statement.domains)) is core(e)
        pieces = statement_latex(entry.statement)
        for latex in (*pieces.variables, *pieces.hypotheses, pieces.conclusion, *pieces.laws):
            assert "<math" in typeset(latex)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (Fraction(1, 2), "1/2"), (Fraction(-7, 3), "-7/3"), (Fraction(10**700), "10**700"),
        (Fraction(1, 3 * 10**30), "1/(3*10**30)"), (Fraction("0.044715"), "0.044715"),
    ],
)  # fmt: skip
def test_numbers_are_short_and_exact(value, text):
    assert to_text(num(value)) == text
    assert rational(parse_formula(text)) == value
    assert core(parse_formula(to_text(num(2) / value**1))) is num(2 / value)
    assert core(parse_formula(to_text(num(value) ** 2))) is num(value**2)


def test_integers_beyond_pythons_digit_limit():
    e = num(7**9000)
    assert parse_formula(to_text(e)) is e
    assert to_latex(e) == to_text(e) == repr(e)


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("x - (y - 1)", "x - (y - 1)"), ("2*3**x", r"2 \cdot 3^{x}"), ("(-x)**2", "(-x)^{2}"),
        ("0.682*x*-y", "0.682 x (-y)"), ("v.T @ A @ v", r"v^{\top} A v"),
        ("Sum(k, (k, 1, n))*x", r"\left(\sum_{k=1}^{n} k\right) x"),
    ],
)  # fmt: skip
def test_latex_keeps_the_meaning(text, latex, variables):
    assert to_latex(parse_formula(text, variables)) == latex


def test_laws_are_listed_once():
    pieces = statement_latex(statement("E(z**2) > E(z)**2", random={"z": "normal(0, 1)"}))
    assert pieces.laws == (r"z \sim \mathcal{N}(0, 1)",)
    assert pieces.conclusion == r"\mathbb{E}[z^{2}] > \mathbb{E}[z]^{2}"


def test_a_quantity_is_shown_by_name_and_defined_apart():
    gain = node("quantity", var("eta_max") + 1, value="Delta")
    assert to_latex(2 * gain) == r"2 \Delta"
    assert definitions_latex(2 * gain) == [r"\Delta := \eta_{\mathrm{max}} + 1"]


def test_shared_parts_do_not_blow_up():
    e = var("x")
    for _ in range(60):
        e = e * e + e
    assert len(to_latex(e)) < 20_000 and "<math" in typeset(to_latex(e))
    assert len(to_text(e)) <= 1_000_000


@pytest.mark.parametrize(
    "name", ["<script>", r"\input{x}", "a__b", "_", "50%^~", "ηη", "変数", "w_hat_1_star"]
)
def test_names_stay_text(name):
    mathml = typeset(to_latex(var(name) ** 2))
    assert "<script" not in mathml and "merror" not in mathml
