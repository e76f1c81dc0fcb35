"""Systems of sequences, noise, classes and the everyday forms: what each reads as, and what is refused."""

from fractions import Fraction

import numpy as np
import pytest
from math_core import LatexToMathML

from numerics.errors import InputError
from verify import Claim
from verify import math as m
from verify.evaluate.analysis.arithmetic import decide
from verify.evaluate.point.ball import Outcome, enclose
from verify.judge.recheck import as_text
from verify.language.rewrite import canonical, core
from verify.language.tree import num
from verify.notation.tex.latex import statement_latex
from verify.notation.text.claimfile import read_entry, statement


def sequences(**steps):
    return {
        name: {"index": "t", "from": 0, "start": start, "next": step} for name, (start, step) in steps.items()
    }


def outcome(show, **keys):
    return decide(reread(statement(show, **keys)).core().conclusion)


def reread(read):
    text = as_text(read)
    again = statement(text["show"], forall=text["forall"], assume=text["assume"])
    assert again.mapped(lambda e: canonical(core(e))) == read.mapped(lambda e: canonical(core(e)))
    typeset = statement_latex(read)
    for latex in (*typeset.variables, *typeset.hypotheses, typeset.conclusion, *typeset.laws):
        LatexToMathML().convert_with_local_state(latex, displaystyle=True)
    return again


def test_sequences_that_use_one_another_follow_the_loop():
    keys = {
        "let": {"g": "y[t]/3"},
        "sequence": sequences(
            x=("[1, 2]", "y[t] - g"), y=("x[0]", "x[t + 1] + t/(t + 3)*(x[t + 1] - x[t]) + x[0]/s[t + 1]"),
            s=("1", "s[t] + 1"),
        ),
    }  # fmt: skip
    x = y = start = np.array([Fraction(1), Fraction(2)])
    for t in range(6):
        following = y - y / 3
        x, y = following, following + Fraction(t, t + 3) * (following - x) + start / (t + 2)
    for name, expected in (("x", x), ("y", y)):
        term = reread(statement(f"{name}[6] == 0", **keys)).core().conclusion.args[0]
        assert list(map(str, enclose(term))) == list(map(str, expected))


@pytest.mark.parametrize(
    ("show", "steps", "expected"),
    [
        ("F[0] == 0 and F[1] == 1 and F[10] == 55", {"F": (["0", "1"], "F[t] + F[t - 1]")}, "true"),
        ("F[6] == 7", {"F": (["0", "0", "1"], "F[t] + F[t - 1] + F[t - 2]")}, "true"),
        ("a[4] == 3", {"a": (["1", "2"], "b[t - 1]"), "b": ("1", "a[t] + 1")}, "true"),
        ("a[2] == 3", {"a": ("0", "a[t] + b[t]"), "b": ("1", "2*a[t + 1]/(1 - t)")}, "true"),
        ("a[3] > 0", {"a": ("0", "a[t] + b[t]"), "b": ("1", "2*a[t + 1]/(1 - t)")}, "undefined"),
        ("a[-1] > 0", {"a": ("0", "b[t]"), "b": ("1", "a[t]")}, "undefined"),
    ],
)
def test_a_term_rests_on_the_terms_that_its_step_names(show, steps, expected):
    assert outcome(show, sequence=sequences(**steps)) is Outcome(expected)


def test_an_index_does_not_capture_a_variable_of_a_starting_term():
    read = statement("a[2] == 0", forall={"t": "real"}, sequence=sequences(a=("t", "a[0]")))
    assert enclose(read.core().conclusion.args[0], {"t": num(7)}) == 7


def test_a_derivative_in_the_index_reaches_into_another_sequence():
    steps = {"d": {"index": "x", "from": 0, "start": "1", "next": "diff(a[1], x)"}}
    read = statement("d[4] == 6", forall={"x": "real"}, sequence=sequences(a=("x", "a[t]^2")) | steps)
    variable, _, body = read.conclusion.args[0].args[-1].args
    assert enclose(core(body), {variable.value: num(5)}) == 25


def test_an_argument_has_to_be_defined_though_a_false_premise_skips_it():
    define = {"f(u)": "indicator(implies(1 == 2, 1 < u))"}
    assert outcome("not defined(f(1/0))", define=define) is Outcome.TRUE


def test_a_declared_index_varies_in_the_other_sequences_of_a_step():
    declared = sequences(a=("x", "a[t] + x")) | {"d": {"index": "x", "from": 0, "start": "1", "next": "a[1]"}}
    read = statement("d[4] == 0", forall={"x": "real"}, sequence=declared)
    assert enclose(read.core().conclusion.args[0], {"x": num(7)}) == 6


@pytest.mark.parametrize(
    "show",
    [
        "[1, 2]^2 + 1 == [2, 5] and 2^[1, 2]/[2, 4] == [1, 1] and sqrt([4, 9])*[1, 2] - 1 == [1, 5]",
        "max([1, 5], [2, 3]) == [2, 5] and min([1, 5], 2) == [1, 2] and max([1, 5]) == 5",
        "[1, 2] > 0 and [1, 2] <= [1, 3] and not [1, 2] < [1, 3] and [1, 2] != [1, 3]",
        "not defined(log([1, 0])) and not defined(1/[1, 0] > 2)",
        "norm_1([1, -2]) == norm([1, -2], 1) == 3 and norm([1, -2], oo) == norm_inf([1, -2]) == 2",
        "norm([3, 4], 2) == 5 and 1.25 < norm([1, 1], 3) < 1.26 and not defined(norm([1], sqrt(1/4)))",
        "Matrix([[1, 2], [3, 4]])[1] == [3, 4] and vec(Matrix([[1, 2, 3], [4, 5, 6]])) == [1, 2, 3, 4, 5, 6]",
        "kron(Matrix([[1, 2]]), Matrix([[0, 1], [3, 4]])) == Matrix([[0, 1, 0, 2], [3, 4, 6, 8]])",
        "min((k - 3)^2, (k, 1, 2)) == 1 and max(k, (k, 0, 4)) == 4 and not defined(max(k, (k, 1/2, 5/2)))",
        "0.8413 < Phi(1) < 0.8414",
        'E(k^2, (k, "binomial(3, 1/3)")) == 5/3 and not defined(E(k, (k, "binomial(0, 2)")))',
        "Var(z) == 3/16 and Cov(z, 2*z + w) == 3/8 and Var([z, w]) == diag(3/16, 1/4)",
    ],
)
def test_an_everyday_form_has_its_usual_value(show):
    assert outcome(show, random={"z": "bernoulli(1/4)", "w": "bernoulli(1/2)"}) is Outcome.TRUE


D = {"d": "integer [1, oo)", "x": "vector(d)"}


@pytest.mark.parametrize(
    ("show", "keys"),
    [
        (
            "f(prox(g, 1, x - grad(f, x))) > 0",
            {"f": "smooth_strongly_convex(d, 1, 2)", "g": "closed_convex(d)"},
        ),
        (
            "minimizes(lmo(C, x), f, C) or member(project(C, x), C)",
            {"f": "convex(d)", "C": "convex_set(d, 1)"},
        ),
        ("solves(T(x), T, A) and resolvent(A, 1, x) == x", {"T": "cocoercive(d, 1)", "A": "monotone(d)"}),
        ("f(line_search(f, x, x, x)) > 0", {"f": "smooth_convex(d, 1, norm_inf)"}),
        ("f(outer(x, x)) > 0", {"f": "smooth(matrix(d, d), 1, opnorm)"}),
    ],
)
def test_a_class_and_its_oracles_read_back(show, keys):
    reread(statement(show, forall=D | keys))


@pytest.mark.parametrize(
    ("law", "show", "assumed"),
    [
        ("gaussian(d)", "E(norm(y[3] + xi[3])) > 0", 0),
        ("centred(d, d)", "P(norm(y[3]) > 1) > 0", 1),
        ("centred(d, norm(y[t])^2)", "trace(Var(y[3])) > 0", 0),
        ("bounded(d, norm(y[t + 1] - y[t]))", "norm(y[3]) > 0", 1),
    ],
)
def test_noise_reads_back(law, show, assumed):
    read = statement(show, forall=D, noise={"xi": law}, sequence=sequences(y=("x", "y[t] + xi[t]")))
    assert len(reread(read).hypotheses) == assumed


@pytest.mark.parametrize(
    ("radius", "first", "step", "show", "wanted"),
    [
        ("1/t", 1, "e[t]", "norm(y[3]) > 0", 1),
        ("1/t^2", 0, "e[t + 1]", "norm(y[N]) <= Sum(norm(e[k]), (k, 1, N)) + norm(e[N])", 1),
        ("1/(t + 1)", 1, "e[t - 1]", "norm(y[3]) > 0", 0),
        ("1/(t + 1)", 1, "e[t]", "norm(y[3] + e[N - 1]) > 0", 0),
        ("norm(y[t])", 0, "e[t]", "norm(e[3]) > 0", 0),
        ("norm(y[t])", 1, "e[t]", "norm(y[3] + e[N^2]) > 0", 1),
        ("norm(y[t - 1])", 0, "e[t + 1]", "norm(y[3]) > 0", 1),
        ("norm(y[t + 1])", 1, "e[t - 1]", "norm(y[3]) > 0", 0),
    ],
)
def test_a_radius_applies_to_every_term_in_use_and_to_none_before(radius, first, step, show, wanted):
    y = {"index": "t", "from": first, "start": "x", "next": f"y[t] + {step}"}
    keys = {"noise": {"e": f"bounded(d, {radius})"}, "sequence": {"y": y}}
    (bound,) = statement(show, forall=D | {"N": "integer [1, oo)"}, **keys).hypotheses
    assert bound.args[1].args[0].value == wanted


def test_a_radius_applies_to_the_terms_that_another_radius_uses():
    noise = {"e": "bounded(d, 1/(t + 1))", "u": "bounded(d, norm(y[t]))"}
    read = statement(
        "norm(u[1]) <= norm(x) + 1 + norm(e[5])",
        forall=D,
        noise=noise,
        sequence=sequences(y=("x", "y[t] + e[t]")),
    )
    assert [h.args[1].args[0].value for h in read.hypotheses] == [0, 1]


@pytest.mark.parametrize("law", ["bounded(2, t)", "centred(2, t)"])
def test_a_declared_t_is_no_index_of_noise_by_itself(law):
    read = statement("E(norm(e[0])) <= t/2", forall={"t": "real (0, oo)"}, noise={"e": law})
    assert [h.free >= {"t"} for h in read.hypotheses] == [True]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (
            {"sequence": sequences(a=("1", "b[t + 1]"), b=("1", "a[t + 1]"))},
            r"a\[t \+ 1\] -> b\[t \+ 1\] -> a",
        ),
        ({"sequence": sequences(a=("1", "a[t + 1]"))}, "cycle"),
        ({"sequence": sequences(a=("b[0]", "a[t]"), b=("a[0]", "b[t]"))}, "itself"),
        ({"sequence": sequences(a=("1", "a[t - 1]"))}, "two starting terms"),
        ({"sequence": sequences(a=("1", "Sum(a[k], (k, 0, t))"))}, "terms at t"),
        ({"sequence": sequences(a=("b[1]", "b[t]"), b=("1", "a[t]"))}, "starting terms of b"),
        ({"sequence": sequences(a=("1", "[a[t]]"))}, "do not fit"),
        ({"noise": {"xi": "normal(0, 1)"}, "show": "xi[0] > 0"}, "only inside E"),
        ({"noise": {"xi": "real"}}, "expected a distribution"),
        ({"noise": {"xi": "bounded(2)"}}, r"bounded\(d, radius\)"),
        ({"noise": {"xi": "centred(1, norm(xi[t]))"}}, "itself"),
        ({"forall": D | {"f": "smooth(d, 1)"}, "show": "prox(f, 1, x) == x"}, "prox needs a convex function"),
        ({"forall": D | {"f": "function(d)"}, "show": "grad(f, x) == x"}, "no such class"),
        ({"forall": D | {"f": "convex(2)"}, "show": "f(x) > 0"}, "shapes differ"),
        ({"forall": D | {"C": "convex_set(d)"}, "show": "lmo(C, x) == x"}, "diameter"),
        ({"forall": D | {"A": "monotone(d)"}, "show": "A(x) == x"}, "one value"),
        ({"forall": D | {"f": "smooth(d, 1, opnorm)"}}, "no norm for"),
        ({"forall": D | {"f": "smooth(d)"}}, r"smooth\(d, L\)"),
        (
            {
                "forall": D | {"f": "convex(d)"},
                "sequence": sequences(y=("x", "grad(f, y[t])")),
                "show": "y[201] == 0",
            },
            "limit of 200 steps",
        ),
        ({"hints": "y > 0"}, "y is not declared"),
    ],
)
def test_bad_input_is_refused_with_its_place(keys, words):
    with pytest.raises(InputError, match=f"(?s)^paper.toml, claim c, .*{words}"):
        read_entry({"id": "c", "show": "True"} | keys, place="paper.toml")


def test_python_has_the_same_forms():
    d, k = m.symbols("d k")
    x0, f, T = m.vector("x", d), m.function("f", d), m.operator_symbol("T", d)
    xi = m.noise("xi", m.Gaussian(d))

    def step(t, a, b):
        following = T(b) - m.grad(f, b) ** 2 + xi[t]
        return following, following - a

    a, _ = m.system(step, a=x0, b=x0)
    forall = {
        d: m.Integer.at_least(1),
        x0: m.Vectors(d),
        f: m.Smooth(d, 1, m.norm_inf),
        T: m.Cocoercive(d, 2),
    }
    python = Claim("c", forall=forall, show=m.Var(m.Min(f(a[k]), (k, 1, 3))) > m.norm(x0, m.oo)).statement
    text = statement(
        "Var(min(f(a[k]), (k, 1, 3))) > norm(x, oo)",
        forall=D | {"f": "smooth(d, 1, norm_inf)", "T": "cocoercive(d, 2)"},
        noise={"xi": "gaussian(d)"},
        sequence=sequences(a=("x", "T(b[t]) - grad(f, b[t])^2 + xi[t]"), b=("x", "a[t + 1] - a[t]")),
    )
    assert python.mapped(canonical) == text.mapped(canonical)
