"""False claims that hide in long arrays, long runs, sparse matrices, functions, rates and simulators."""

from random import Random

import numpy as np
import pytest

from verify import Claim, check
from verify import math as m
from verify.estimate.batch import Batch
from verify.evaluate.analysis.arithmetic import enclose
from verify.evaluate.point import ball
from verify.judge.evidence import Shows, Survey
from verify.judge.examine import examine
from verify.judge.recheck import recheck
from verify.language.rewrite import core
from verify.language.tree import num
from verify.notation.text.claimfile import statement
from verify.notation.text.parser import parse_domain, parse_formula
from verify.prove.engine import Cost
from verify.run.options import Options
from verify.run.pipeline import Inquiry
from verify.search.finders import Finders
from verify.search.leads import leftovers
from verify.search.stages import explore
from verify.simulate import Approximate, Estimate

HISTORY = {"T": "integer [1, oo)", "g": "vector(T)"}


def sequence(**steps):
    return {name: {"index": "t", "from": 0, "start": "0", "next": step} for name, step in steps.items()}


def finders(show, **keys):
    return Finders(statement(show, **keys).core(), Random(0), (), 2, 1)


def failures(find, witnesses):
    found = [w for w in witnesses if w.shows is Shows.COUNTEREXAMPLE]
    return [w.point for w in found if examine(find.statement, w).shows is Shows.COUNTEREXAMPLE]


@pytest.mark.parametrize(
    ("show", "true", "false", "keys"),
    [
        # The sum is at most the norm times the root of a harmonic number, which passes 4 at T = 31.
        ("Sum(g[t]/sqrt(t + 1), (t, 0, T - 1)) <= {}*norm(g)", "sqrt(1 + log(T))", "2", {}),
        # Hardy's inequality.
        ("Sum((Sum(g[s], (s, 0, t))/(t + 1))^2, (t, 0, T - 1)) <= {}*norm(g)^2", "4", "2.4", {}),
        # The worst errors have the signs of an impulse response, whose sizes add up to 7.9.
        (
            "x[T] <= {}",
            "8",
            "6.5",
            {
                "assume": ["norm_inf(g) <= 1"],
                "sequence": sequence(v="0.95*v[t] + x[t] + g[t]", x="x[t] - v[t + 1]/10"),
            },
        ),
    ],
)
def test_long_histories(show, true, false, keys):
    for constant in (true, false):
        find = finders(show.format(constant), forall=HISTORY, **keys)
        found = failures(find, find.climbing(60_000, (32, 100), starts=3))
        assert bool(found) == (constant is false)
        assert find.doubt is None
        assert all(point["T"].value > 8 for point in found)


def test_the_evidence_counts_samples_by_size():
    find = finders("norm(g) <= norm_1(g)", forall=HISTORY)
    assert not failures(find, [*find.simple(500), *find.climbing(2000, (12, 100), starts=0)])
    (survey,) = leftovers(find, 1)
    counts = [int(phrase.split()[0]) for phrase in survey.coverage.split(", ")]
    assert sum(counts) == survey.samples
    assert survey.coverage.endswith(f"{counts[1]} of size 12, {counts[2]} of size 100")


@pytest.mark.parametrize(
    "text",
    [
        "Sum(Sum(g[s]*x, (s, 0, t - 1))*Product(g[s], (s, 0, 3 - t)), (t, 0, 3))",
        "Sum(Sum(s*t*x, (s, 1, t)), (t, 0, 4)) + Sum(Sum(x, (s, t, 3)), (t, 0, 4))",
        "norm(Sum(Sum(s*g, (s, 0, t)), (t, 0, 2)))",
        "Sum(recur(a, s, x, 0, t, a*x + g[s])^2, (t, 0, 4))",
        "Sum(norm(recur(a, s, g, 1, t, a*x + s*g)), (t, 1, 3))",
        "Sum(recur(a, s, t, t, 4, a*x + Sum(g[j], (j, 0, s))), (t, 0, 2))",
        "Sum(system(b, (s, 0, t), (a, x, a + b), (b, 1, a*g[s])), (t, 0, 4))",
    ],
)
def test_kept_partial_sums_and_terms_are_those_of_plain_evaluation(text):
    e = core(parse_formula(text, {"x": parse_domain("real"), "g": parse_domain("vector(4)")}))
    rows = [(2, [1, -2, 3, 5]), (-3, [4, 1, 1, -2]), (1, [0, 7, 2, 2])]
    floats = Batch().evaluate(
        e, {name: np.array(c, float) for name, c in zip("xg", zip(*rows, strict=True), strict=True)}
    )
    for (x, g), found in zip(rows, floats, strict=True):
        point = {"x": num(x), "g": core(parse_formula(str(g)))}
        plain = float(ball.enclose(e, point))
        assert [found, float(enclose(e, point))] == pytest.approx([plain, plain])


def test_sparse_matrices():
    find = finders("rank(A @ B) == rank(B @ A)", forall={"A": "matrix(3, 3)", "B": "matrix(3, 3)"})
    assert failures(find, find.sparse(300))


@pytest.mark.parametrize(("step", "doubted"), [("exp(-a[t])", True), ("(49 - a[t])/(t + 50)", False)])
def test_a_margin_that_never_stops_shrinking_is_doubted(step, doubted):
    find = finders("a[n] <= 50", forall={"n": "integer [0, oo)"}, sequence=sequence(a=f"a[t] + {step}"))
    assert not failures(find, [*find.simple(500), *find.drift()])
    survey = list(leftovers(find, 2))[-1]
    assert examine(find.statement, survey).shows is (Shows.DOUBT if doubted else Shows.AGREEMENT)
    # The sequence is about log n.
    assert not doubted or 10**21 < survey.points[0]["n"].value < 10**25


def test_functions_get_coefficients():
    keys = {"forall": {"f": "function", "x": "real [0, 1]"}, "assume": ["f(0) == 0", "f(1) == 0"]}
    claim = statement("abs(f(x)) <= 10^6", **keys).core()
    inquiry = Inquiry(Claim("c", show="abs(f(x)) <= 10^6", **keys), Options())
    inquiry._consider(explore(claim, stage=2, seed=0, brief=True))
    inquiry._follow_leads((Shows.COUNTEREXAMPLE,), 2000, Cost.MODERATE)
    assert inquiry.shown(Shows.COUNTEREXAMPLE)


def test_a_mean_of_any_function_may_not_exist_and_is_named():
    result = check(Claim("c", forall={"f": "function"}, random={"z": "normal(0, 1)"}, show="E(f(z)^2) >= 0"))
    assert result.verdict == "ill-defined"
    assert any(e["scope"].startswith("E(f(z)**2") for e in result.evidence)


@pytest.mark.parametrize(
    ("f", "shows"),
    [
        ("n*indicator(mod(n, 17) == 5)", Shows.DOUBT),
        ("n*indicator(mod(n, 1009) == 500)", Shows.NOTHING),
        ("n*sin(pi*log(n)/log(2))^200", Shows.DOUBT),
        ("indicator(mod(n, 17) == 5)", Shows.AGREEMENT),
        ("sin(pi*log(n)/log(2))^200 + sin(n)", Shows.AGREEMENT),
    ],
)
def test_a_rate_is_read_between_the_rungs(f, shows):
    assert examine(statement(f'bigO({f}, 1, n, oo, "integer")').core(), Survey(({},))).shows is shows


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("Sum(binomial(k + 2, 2)/3^k, (k, 0, oo))", "27/8"),
        ("Sum(binomial(k - 1/2, k)*(3/4)^k, (k, 0, oo))", "2"),
        ("Sum(binomial(2*k, k)*(-1/5)^k, (k, 0, oo))", "sqrt(5)/3"),
        ("Sum(binomial(1/3, k)/2^k, (k, 0, oo))", "(3/2)^(1/3)"),
        ("Sum(binomial(20, k)/2^k, (k, 0, oo))", "(3/2)^20"),
        ("Sum(1/binomial(2*k, k), (k, 1, oo))", "1/3 + 2*pi/sqrt(243)"),
        ("Product(4*k^2/(4*k^2 - 1), (k, 1, oo))", "pi/2"),
        ("Sum(1/(k + 1) - 1/(k + 4/3), (k, 0, oo))", "polygamma(0, 4/3) - polygamma(0, 1)"),
    ],
)
def test_series_with_binomials_and_cancelling_quotients(text, value):
    found, wanted = (enclose(core(parse_formula(t)), precision=128) for t in (text, value))
    assert (found - wanted).contains(0) if hasattr(found - wanted, "rad") else found == wanted
    assert abs(float(found) - float(wanted)) < 1e-9


def test_a_determinant_in_a_rate():
    assert (
        check(Claim("c", forall={"A": "matrix(2, 2)"}, show="bigO(det(eye(2) + u*A) - 1, u^2, u, 0)")).verdict
        == "refuted"
    )


def test_the_judge_looks_inside_when_the_search_found_only_edges():
    def shows(show, *assume):
        claim = statement(show, forall={"x": "real [0, oo)", "y": "real"}, assume=list(assume)).core()
        return examine(claim, Survey(({"x": num(0), "y": num(3)},))).shows

    assert shows("x*y == 0") is Shows.DOUBT
    assert shows("x*y >= 0") is Shows.AGREEMENT
    assert shows("x*y == 0", "x*(x - 10^6 - pi) == 0") is Shows.NOTHING
    assert shows("x*y == 0", "x == 0") is Shows.AGREEMENT


@pytest.mark.parametrize("order", [1, -1])
def test_undecided_interior_points_cancel_an_agreement_on_edges(order):
    keys = {"forall": {"n": "integer [2, oo)"}, "assume": ["n == 2 or n > 10^9"]}
    inquiry = Inquiry(Claim("c", show="recur(a, t, 1, 0, n, sin(a + t)) < 2", **keys), Options())
    for n in [2, 10**10][::order]:
        inquiry.offer(Survey(({"n": num(n)},)))
    assert not inquiry.shown(Shows.AGREEMENT)
    assert list(inquiry.findings) == [Shows.NOTHING]


def newton_schulz(_, g):
    x = np.array(g, float) / np.linalg.norm(np.array(g, float))
    for _ in range(5):
        a = x @ x.T
        x = 3.4445 * x + (-4.775 * a + 2.0315 * a @ a) @ x
    return Approximate(x, 1e-9)


@pytest.mark.parametrize(("constant", "verdict"), [("0.69", "rejected"), ("0.3", "supported")])
def test_a_deterministic_simulator_is_searched(constant, verdict):
    n = m.symbols("n")
    g = m.matrix("G", n, n)
    step = m.measured("NS", measure=newton_schulz, of=g, shape=(n, n))
    forall = {n: m.Integer.at_least(1), g: m.Matrices(n, n)}
    show = m.dot(g, step) >= m.dec(constant) * m.nuclear(g)
    result = check(Claim("c", forall=forall, assume=[m.fro(g) > 0], show=show))
    assert result.verdict == verdict
    assert verdict == "rejected" or "further points" in result.evidence[0]["scope"]


def test_a_random_simulator_is_not_searched():
    x = m.symbols("x")
    noisy = m.measured("y", measure=lambda lab, x: Estimate.of(lab.rng().random(4000), bounds=(0, 1)), of=x)
    result = check(Claim("c", forall={x: m.Real.above(0)}, show=noisy < 1 + x))
    assert result.verdict == "supported"
    assert "further points" not in result.evidence[0]["scope"]


def test_a_claim_without_variables_has_no_further_points():
    result = check(Claim("c", show=m.measured("y", measure=lambda lab: 1) < 2))
    assert result.verdict == "supported"
    assert "further points" not in result.evidence[0]["scope"]


def test_an_inconclusive_result_shows_its_suspect_and_rechecks():
    show = 'bigO(n*indicator(mod(n, 17) == c), 1, n, oo, "integer")'
    result = check(Claim("c", forall={"c": "integer [5, 5]"}, show=show))
    assert result.verdict == "inconclusive"
    assert result.reason.endswith("the suspect point is c = 5")
    assert not recheck(result.to_json()).fault


@pytest.mark.parametrize(
    ("show", "term"),
    [
        ("x^2 + log(x)^2 >= 0", "log(x) is undefined there"),
        ("Piecewise((1/x, x > 0), (sqrt(x - 1), True)) >= 0", "sqrt(x - 1) is undefined there"),
        ("1 + Limit(sign(u), u, 0) >= x - 9", "Limit(sign(u), u, 0) is undefined there"),
        ("Sum(abs(1/(k - 2)), (k, 0, 3)) >= 0", "1/(k - 2) is undefined there, at k = 2"),
    ],
)
def test_an_ill_defined_result_names_the_term(show, term):
    result = check(Claim("c", forall={"x": "real [0, 1]"}, show=show))
    assert term in [e["scope"] for e in result.evidence]
    assert not recheck(result.to_json()).fault


def test_a_supported_result_names_the_open_subgoal():
    keys = {"forall": {"x": "real (0, 1)"}, "show": "x > x^2 and iterate(y -> sin(9*y), x, floor(1/x)) <= 1"}
    inquiry = Inquiry(Claim("c", **keys), Options())
    inquiry.lemmas.certificate(inquiry.claim.as_lemma(), Cost.CHEAP)
    (remark,) = inquiry.lemmas.remarks(inquiry.claim.as_lemma())
    assert remark.startswith("the subgoal ")
    assert "recur" in remark and "x**2" not in remark.partition(" was left open")[0]
    assert remark.endswith("a hint may close it")
