"""What each operator sees of abbreviations, arguments and hypotheses, in claim files and in Python."""

import pytest

from numerics.errors import InputError
from verify import Claim
from verify import math as m
from verify.judge.recheck import as_text
from verify.language.rewrite import canonical, core
from verify.notation.tex.latex import statement_latex
from verify.notation.text.claimfile import statement

N = '"normal(0, 1)"'
X = {"forall": {"x": "real"}}
Y = X | {"let": {"y": "x^2"}}
Z = {"random": {"z": "normal(0, 1)"}}
T = {"T": "integer [1, oo)", "B": "real (0, oo)"}


def same(read, text):
    forall = as_text(read)["forall"]
    return canonical(core(read.conclusion)) is canonical(core(statement(text, forall=forall).conclusion))


def sequence(start, step, key="next"):
    return {"sequence": {"a": {"index": "t", "from": 0, "start": start, key: step}}}


@pytest.mark.parametrize(
    ("show", "keys", "meaning"),
    [
        ("diff(y, (x, 0)) == 0", Y, "diff(s^2, (s, 0)) == 0"),
        ("diff(y, (x, x + 1), 2) == 0", Y, "diff(s^2, (s, x + 1), 2) == 0"),
        ("Sum(x*y, (x, 1, 3)) == 0", Y, "Sum(k*x^2, (k, 1, 3)) == 0"),
        ("Sum(g, (k, 1, 3)) == 0", {"let": {"g": "diff(k^2, k)"}}, "Sum(diff(s^2, (s, k)), (k, 1, 3)) == 0"),
        (f"E(z - E(z), (z, {N})) == 0", {}, f"E(z - E(w, (w, {N})), (z, {N})) == 0"),
        (f"E(z - c, (z, {N})) == 0", {"let": {"c": "E(z)"}}, f"E(z - E(w, (w, {N})), (z, {N})) == 0"),
        (f"E(w*E(z*w), (w, {N})) == 0", Z, f"E(w*E(z*v, (z, {N}), (v, {N})), (w, {N})) == 0"),
        (f"E(Sum(E(z), (z, 1, 2)), (z, {N})) == 0", {}, f"E(Sum(k, (k, 1, 2)), (z, {N})) == 0"),
        ("E(c(z)^2) == 0", Z | {"define": {"c(u)": "u - E(u)"}}, f"E((z - E(w, (w, {N})))^2, (z, {N})) == 0"),
        ("g(z) == 0", Z | {"define": {"f(u)": "E(u)", "g(v)": "f(v^2)"}}, f"E(z^2, (z, {N})) == 0"),
        ("f(1/z) == 0", Z | {"define": {"f(u)": "E(u)"}}, f"E(1/z, (z, {N})) == 0"),
        ("f(x) == 0", X | Z | {"define": {"f(u)": "E(u*z)"}}, f"E(x*z, (z, {N})) == 0"),
        ("D(x^2) == 0", X | {"define": {"D(u)": "diff(u, x)"}}, "diff(s^2, (s, x)) == 0"),
        ("D(x^2, x) == 0", X | {"define": {"D(u, s)": "diff(u, s)"}}, "diff(s^2, (s, x)) == 0"),
        ("L(sin(x)/x) == 0", X | {"define": {"L(u)": "Limit(u, x, 0)"}}, "Limit(sin(s)/s, s, 0) == 0"),
        ("p(x + 1) == 0", X | {"define": {"p(x)": "diff(x^3, x)"}}, "diff(s^3, (s, x + 1)) == 0"),
        ("p(2, x) == 0", X | {"define": {"p(x, y)": "diff(x*y, x)"}}, "diff(s*x, (s, 2)) == 0"),
        (
            'Limit(E(z/n, (z, "binomial(n, 1/2)")), n, oo) == 0',
            {},
            'Limit(E(z/n, (z, "binomial(n, 1/2)")), n, oo, "integer") == 0',
        ),
        ("iterate(x -> Sum(x, (y, 1, 2)), 1, 3) == 0", {}, "recur(x, t, 1, 0, 3, Sum(x, (k, 1, 2))) == 0"),
        ("grad(f, x) == 0", X | {"define": {"f(u)": "Sum(u, (v, 1, 2))"}}, "diff(Sum(x, (k, 1, 2)), x) == 0"),
        ("r(x) == 0", X | {"define": {"r(u)": "root(y - u, (y, 0, 9))"}}, "root(s - x, (s, 0, 9)) == 0"),
    ],
)
def test_a_name_means_its_formula_written_out(show, keys, meaning):
    assert same(statement(show, **keys), meaning)


@pytest.mark.parametrize(
    ("show", "keys"),
    [
        ("gamma(1) > 0", {"forall": {"gamma": "function"}}),
        ("Sum(gamma(gamma), (gamma, 1, 2)) > 0", {"forall": {"gamma": "function"}}),
        ("gamma(1) > 0", {"forall": {"f": "function"}, "let": {"gamma": "f"}}),
        ("gamma(1) > 0", {"let": {"gamma": "x -> x"}}),
        ("iterate(gamma, 1, 2) > 0", {"forall": {"gamma": "function"}}),
        ("c > 0", {"let": {"c": "gamma(1)"}, "forall": {"gamma": "Function"}}),
    ],
)
def test_a_declared_function_hides_the_built_in(show, keys):
    assert "gamma" not in statement(show, **keys).ops


def test_a_declared_number_does_not_hide_a_call():
    read = statement("gamma*gamma(3) == 0", forall={"gamma": "real (0, gamma(3))"})
    assert repr(read.conclusion) == "eq(mul(gamma, gamma(3)), 0)"


@pytest.mark.parametrize(
    ("show", "keys", "words"),
    [
        ("tabulate(y + x, (x, 2))[0] == 0", Y, "rename"),
        ("recur(a, x, 0, 0, 2, a + x*y) == 0", Y, "rename"),
        ("recur(x, t, 0, 0, 2, x + y) == 0", Y, "rename"),
        ("iterate(x -> x - y, 1, 2) == 0", Y, "rename"),
        ("f(1) == 0", Y | {"define": {"f(x)": "x + y"}}, "rename"),
        (f"E(x*y, (x, {N})) == 0", Y, "rename"),
        ('forall(x, "real", y > 0)', Y, "rename"),
        ("Sum(diff(y, x), (x, 1, 2)) == 0", Y, "rename"),
        ("Limit(c, y, 0) == 0", X | {"let": {"y": "x", "c": "y + 1"}}, "rename"),
        ("Integral(x*E(z), (x, 0, 1)) == 0", X | {"random": {"z": "normal(x, 1)"}}, "the law of z"),
        ("I(x^2) == 0", X | {"define": {"I(u)": "Integral(u, (x, 0, 1))"}}, "rename"),
        ("Sum(L(k), (k, 1, 2)) == 0", {"define": {"L(u)": "Limit(u, k, 0)"}}, "rename"),
        ("E(f(z)) > 0", Z | {"define": {"f(u)": "E(u*z)"}}, "random variables of its own"),
        ("g(x) == 0", X | {"define": {"g(u)": "diff(u*x, x)"}}, "unclear"),
        ("D(x^2, 3) == 0", X | {"define": {"D(u, s)": "diff(u, s)"}}, "unclear"),
        ("E(a[2]) == 0", Z | sequence("z", "a[t] - E(a[t])"), "its own term"),
        ("E(iterate(c, z, 2)) == 0", Z | {"define": {"c(u)": "u - E(u)"}}, "its own term"),
        ("a[2] == 0", X | sequence("x^3", "diff(a[t], x)"), "its own term"),
        ("a[2] == 0", sequence("1", "diff(a[t], t)"), "its own term"),
        (
            "a[t] == 0",
            {"forall": {"t": "integer [0, oo)", "B": "real"}, "assume": ["B == t"]} | sequence("0", "B"),
            "B is tied",
        ),
        (
            "a[2] == 0",
            {"forall": {"t": "real", "B": "real"}, "assume": ["B == t"]} | sequence("t", "a[0] + B"),
            "B is tied",
        ),
        ("diff(Limit(B, x, oo), x) == 0", {"forall": {"x": "real", "B": "real [x, oo)"}}, "B is tied"),
        ("E(Limit(g(1)/z, z, 1)) == 0", Z | {"define": {"g(u)": "z"}}, "z is random"),
        ("E(diff(z, x)) == 0", X | {"random": {"z": "normal(x, 1)"}}, "z is tied to x"),
        ("gamma(1) > 0", {"sequence": {"gamma": sequence("1", "1")["sequence"]["a"]}}, "is a sequence"),
        ("P(E(1) > 0) > 0", {"forall": {"E": "function"}} | Z | {"assume": "P(z > 0) > 0"}, "built-in E"),
        ("bigO(a[0], 1, T, oo)", {"forall": T} | sequence("T", "a[t]", "next_at_most"), "a is tied to T"),
        ("bigO(B, 1, T, oo)", {"forall": T | {"B": "real [T, oo)"}}, "B is tied"),
        ("bigO(B, 1, T, oo)", {"forall": T | {"C": "real"}, "assume": ["B >= C", "C == T"]}, "B is tied"),
        ("implies(B == T, bigO(B, 1, T, oo))", {"forall": T}, "B is tied"),
        ('forall(C, "real [T, 2*T]", Limit(C/T, T, oo) == 0)', {"forall": T}, "C is tied"),
        ("Limit(B, x, 0) > 0", {"forall": {"x": "real (0, 1)", "B": "real (0, x)"}}, "B is tied"),
        ("diff(B, T) == 0", {"forall": T, "assume": "B == T^2"}, "B is tied"),
        *(
            (f"bigO(B, x, x, {point})", {"forall": {"x": "real", "B": "real"}, "assume": tie}, "B is tied")
            for point, tie in [
                (0, "abs(B) <= abs(x)"),
                (0, "B <= x^2"),
                (0, "abs(B) <= x/(1 + x)"),
                (0, "[B, 0] <= abs(sin(x))"),
                (1, "B^2 <= 1 - x"),
                (0, "abs(B) <= 1 - cos(x)"),
                (0, "abs(B) <= log(1 + x^2)"),
                (0, "abs(B) <= sqrt(x^2 + 1) - 1"),
                (0, "abs(B) <= abs(2^x - 1)"),
                (1, "abs(B) <= log(x)^2"),
            ]
        ),
        ("O(sin(pi*T), T)", {"forall": T, "define": {"O(u, n)": "littleo(u, 1, n, oo)"}}, "over the reals"),
        ("A[0] @ A[1].T == 0", {"forall": {"A": "orthogonal(2)"}}, "ambiguous"),
        ("(2*A[0] - A[1]) @ A[1].T == 0", {"forall": {"A": "orthogonal(2)"}}, "ambiguous"),
        (
            "norm(e[1]) <= 1/t",
            {"forall": {"t": "integer [1, oo)"}, "noise": {"e": "bounded(1, 1/t)"}},
            "index",
        ),
        ("a[2] == 1", X | sequence("1", "a[t + 0*log(x)]"), "the step gives"),
        *(
            (
                "a[1] == b[1]",
                {
                    "forall": {"k": "integer [1, oo)"},
                    "noise": {"e": f"{kind}(1, 1/k)"},
                    "sequence": sequence("0", "a[t]")["sequence"]
                    | {"b": {"index": "k", "from": 1, "start": "0", "next": "b[k]"}},
                },
                "only some sequences",
            )
            for kind in ("bounded", "centred")
        ),
        *(
            ("bigO(B, 1, T, oo)", {"forall": T, "assume": tie}, "B is tied")
            for tie in ("B == T", "B - T == 0", "T <= 2*B", "B <= 1/T", "abs(B - T) < 1", "B*T <= 1")
        ),
    ],
)
def test_a_formula_with_two_readings_is_refused(show, keys, words):
    with pytest.raises(InputError, match=words):
        statement(show, **keys)


@pytest.mark.parametrize(
    ("show", "assume"),
    [
        ("bigO(B, T, T, oo)", "B <= sqrt(T)"),
        ("bigO(1, T, T, oo)", "B == T"),
        ("Limit(B*T, B, 0) == 0", "B*T <= 1"),
        ("diff((B - T)^2, B, 2) > 0", "diff((B - T)^2, B) == 0"),
        ("bigO(B, s, s, oo)", "B == T"),
        ("Limit(B*T, B, T) == T^2", "abs(B - T) > 0"),
        ("Limit(B*T, B, 0) == 0", "T <= log(2 + B) + cos(B)"),
        ("recur(a, T, 1, 0, T, a*B) > 0", "B == 1/T"),
    ],
)
def test_a_variable_that_can_stay_where_it_is_does(show, assume):
    assert statement(show, forall=T, assume=assume).hypotheses


@pytest.mark.parametrize(
    ("show", "keys", "diverges"),
    [
        ("Limit(x, x, oo) == oo", {}, True),
        ("-oo != c", {"let": {"c": "Limit(x, x, oo)"}}, True),
        ("f(Limit(x, x, oo)) == oo", {"define": {"f(u)": "u"}}, False),
        ("f(Limit(x, x, oo))", {"define": {"f(u)": "u == oo"}}, False),
        ("a[0] == oo", sequence("Limit(x, x, oo)", "a[t]"), False),
    ],
)
def test_only_a_limit_itself_can_be_said_to_diverge(show, keys, diverges):
    read = statement(show, **keys)
    assert ("diverges" in read.core().ops) == diverges
    assert same(read, as_text(read)["show"])


@pytest.mark.parametrize(
    ("show", "forall"),
    [
        ('not defined(Limit(sin(pi*n), n, oo, "real"))', {"n": "integer"}),
        ('forall(n, "integer", bigO(sin(pi*n), 0, n, oo, "real"))', {}),
        ('Sum(Limit(1/n, n, oo, "real"), (n, 1, 2)) == 0', {}),
    ],
)
def test_a_limit_over_the_reals_says_so_beside_an_integer_of_its_name(show, forall):
    read = statement(show, forall=forall)
    assert statement(as_text(read)["show"], forall=forall) == read
    assert r"n \in \mathbb{R}" in statement_latex(read).conclusion


def test_python_follows_the_same_rule():
    u, x, w, n = m.symbols("u x w n")
    z = m.random("z", m.Normal(0, 1))

    def read(value, **keys):
        return Claim("c", forall={x: m.Real}, show=m.Eq(value, 0), **keys).statement

    variance = f"E((z - E(w, (w, {N})))^2, (z, {N})) == 0"
    assert same(read(m.E((u - m.E(u)).subs(u, z) ** 2)), variance)
    assert same(read(m.E(m.Lambda(u, u - m.E(u))(w) ** 2), random={w: m.Normal(0, 1)}), variance)
    assert same(read(m.E((w - m.E(w)) ** 2, (w, m.Normal(0, 1)))), variance)
    assert same(read(m.E(u).subs(u, z)), f"E(z, (z, {N})) == 0")
    assert same(read(m.E(m.E(z / w, z), (w, m.Normal(0, 1)))), f"E(E(z/w, (z, {N})), (w, {N})) == 0")
    assert same(read(m.diff(u, x).subs(u, x**2)), "diff(x^2, x) == 0")
    assert same(read(m.Limit(u, x, 0).subs(u, x**2)), "Limit(x^2, x, 0) == 0")
    assert same(
        read(m.indicator(m.ForAll(n, m.Integer, m.bigO(m.sin(m.pi * n), 0, n, m.oo)))),
        'indicator(forall(n, "integer", bigO(sin(pi*n), 0, n, oo))) == 0',
    )
    for build in (
        lambda: read(m.diff(u * x, x).subs(u, x)),
        lambda: read(m.Sum(u, (x, 1, 2)).subs(u, x)),
        lambda: read(m.E(m.E(u * z).subs(u, z))),
        lambda: read(m.E(m.iterate(lambda a: a - m.E(a), z, 2))),
        lambda: Claim("c", forall={x: m.Real, u: m.Real}, assume=[m.Eq(u, x)], show=m.bigO(u, 1, x, m.oo)),
        lambda: Claim("c", forall={"exp": "function"}, show=m.function("exp")(1) > m.exp(1)),
    ):
        with pytest.raises(InputError, match=r"rename|its own|unclear"):
            build()


@pytest.mark.parametrize(
    ("show", "keys", "first"),
    [
        ("max(e[k][0], (k, 2, 3)) <= 0", {}, 2),
        ("max(e[k][0], (k, 0, 3)) <= 0", {}, 0),
        ('forall(k, "integer (1, oo)", e[k][0] <= 0)', {}, 2),
        ('exists(k, "integer (1/2, oo)", e[k][0] <= 0)', {}, 1),
        ("e[k][0] <= 0", {"forall": {"j": "integer (0, oo)", "k": "integer [j, oo)"}}, 1),
        ("Limit(e[k][0], k, oo) == 0", {}, 1),
        (
            "a[3] <= 0",
            {"sequence": {"a": {"index": "t", "from": 1, "start": "0", "next_at_most": "e[t][0]"}}},
            1,
        ),
        ("a[3] <= 0", sequence(["0", "0", "0"], "a[t - 1] + e[t][0]"), 2),
        ("Sum(Piecewise((0, k == 1), (e[k][0], True)), (k, 0, 3)) <= 0", {}, 0),
    ],
)
def test_a_radius_applies_from_the_first_term_in_use(show, keys, first):
    read = statement(show, noise={"e": "bounded(1, 1/t)"}, **keys)
    assert as_text(read)["assume"] == [f'forall(t, "integer [{first}, oo)", norm(e[t]) <= 1/t)']


def test_the_index_of_iterate_is_tied_to_nothing():
    forall = {"j": "integer [1, oo)", "t": "integer [1, oo)", "B": "real"}
    assume = ["B == 1/j", "B == 1/t"]
    written = statement("iterate(y -> y*B, 1, t) > 0", forall=forall, assume=assume)
    t, B = m.symbols("t B")
    held = Claim(id="c", show=m.iterate(lambda y: y * B, 1, t) > 0, forall=forall, assume=assume).statement
    assert canonical(held.conclusion) is canonical(written.conclusion)


def test_the_variable_of_a_gradient_is_tied_to_nothing():
    forall = dict.fromkeys("xvg", "real")
    read = statement("grad(f, x) == g", forall=forall, define={"f(u)": "g*u"}, assume="g == 2*v")
    assert same(read, "diff(g*s, (s, x)) == g")


def test_a_radius_follows_the_index_of_a_bounded_sequence():
    keys = sequence("0", "a[t] + norm(e[t])", "next_at_most")
    read = statement("a[t] <= 2", forall={"t": "integer [1, oo)"}, noise={"e": "bounded(1, 1/2^t)"}, **keys)
    assert as_text(read)["assume"] == ['forall(t, "integer [0, oo)", norm(e[t]) <= 1/2**t)']


def test_noise_in_a_radius_is_in_use_whatever_the_domain_of_the_index():
    noise = {"e": "bounded(1, 1/2^t)", "g": "bounded(1, norm(e[t]))"}
    keys = sequence("0", "a[t] + norm(g[t])")
    read = statement("a[t] <= 2", forall={"t": "integer [1, oo)"}, noise=noise, **keys)
    assert as_text(read)["assume"][0] == 'forall(t, "integer [0, oo)", norm(e[t]) <= 1/2**t)'


def test_an_abbreviation_varies_a_parameter_as_it_would_written_out():
    def read(body, **let):
        return statement("f(x^2, x) == 2*x", forall={"x": "real"}, define={"f(k, u)": body}, let=let)

    assert read("q", q="diff(k, u)") == read("diff(k, u)")
    for formula in ("diff(k, (u, 1))", "Limit(k, u, 0)"):
        with pytest.raises(InputError, match="write q out"):
            read("q", q=formula)
