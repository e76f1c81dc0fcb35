"""Each refusal and each side condition of a rule about arrays is what stops some false step."""

import re
from random import Random

import pytest

from verify.estimate.samples import sample_points
from verify.evaluate.analysis.arithmetic import decide
from verify.evaluate.point.ball import Outcome
from verify.judge.kernel import Refused, apply
from verify.language.domains import interval
from verify.language.tree import all_of, le, node, num, var
from verify.notation.text.claimfile import statement
from verify.prove.engine import Cost, Prover
from verify.symbolic.indices.index_laws import Scalarised

DOMAINS = {
    **dict.fromkeys("dm", "integer [1, oo)"),
    **dict.fromkeys("ab", "real"),
    "j": "integer [0, 3]",
    "K": "psd(d)",
    "S": "symmetric(d)",
    **dict.fromkeys("AB", "matrix(d, d)"),
    **dict.fromkeys("xy", "vector(d)"),
    "z": "vector(m)",
    "w": "vector(2)",
}


def goal(text):
    """A conclusion, with its hypotheses after semicolons. `{u}` is the sum of u over i below d."""
    show, *assume = re.sub(r"{(.*?)}", r"Sum(\1, (i, 0, d - 1))", text).split(";")
    used = {"d", "m", *re.findall(r"\w+", text)}
    return statement(show, forall={k: v for k, v in DOMAINS.items() if k in used}, assume=assume).core()


def e(text):
    return goal(f"defined({text})").conclusion.args[0]


def law(name, *operands):
    return {"laws": [(name, list(map(e, operands)))]}


def sums(*pairs, vanishes=False):
    return {"sums": [(e(c), e(s)) for c, s in pairs], "vanishes": vanishes}


def broken(claim):
    return any(
        decide(all_of(claim.facts()), point, precisions=(64,)) is Outcome.TRUE
        and decide(claim.conclusion, point, precisions=(64,)) in (Outcome.FALSE, Outcome.UNDEFINED)
        for point in sample_points(claim, Random(0), 150, spread=2)
    )


def unproved(rule, claim, fields):
    subgoals = apply(rule, claim, fields).subgoals
    return [g for g in subgoals if Prover().run(g, steps=400, cost=Cost.MODERATE) is None]


CITE, TRACES, GENERIC, SUMS = "matrix_laws.cite", "matrices.traces", "indices.generic", "averages.combination"

ACCEPTED = [
    (CITE, "fro(A + B) <= fro(A) + fro(B)", law("split", "fro(A + B)")),
    (CITE, "x[0] <= max(x)", law("entry-bound", "x", "0")),
    (TRACES, "(A @ B).T == B.T @ A.T", None),
    (TRACES, "A == B; fro(A - B) <= 0", {"distance": True}),
    (TRACES, "0 <= trace(K @ A @ A.T)", law("pairing", "K", "A @ A.T")),
    (GENERIC, "{x[i] + y[i]} == {x[i]} + {y[i]}", None),
    (SUMS, "{x[i]} <= {abs(x[i])}", sums(("1", "{abs(x[i])}"), ("-1", "{x[i]}"))),
    ("entries.expand", "dot(w, w) == w[0]^2 + w[1]^2", None),
]


@pytest.mark.parametrize(("rule", "text", "fields"), ACCEPTED)
def test_a_right_step_leaves_nothing_unproved(rule, text, fields):
    assert not unproved(rule, goal(text), fields)


REFUSED = [
    (CITE, "fro(A) <= 1", law("guess", "A"), "no law"),
    (CITE, "fro(A) <= 1", law("compare", "A", "A"), "expected 1 argument"),
    (CITE, "fro(x) <= 1", law("compare", "x"), "expected a matrix"),
    (CITE, "fro(A) <= 1", law("compare", "B"), "unknown variable"),
    (CITE, "abs(det(A + B)) <= abs(det(A)) + abs(det(B))", law("split", "det(A + B)"), "not a norm"),
    (CITE, "fro(a*A) <= fro(A)", law("split", "fro(a*A)"), "not of a sum or a product"),
    (CITE, "eigmin(K @ K) <= 0", law("split", "eigmin(K @ K)"), "not of a sum$"),
    (
        CITE,
        "exists(v, 'unit(d)', S @ v == trace(S)*v) and 1 < a",
        law("attained", "trace(S)"),
        "not an extreme",
    ),
    (CITE, "fro(K) <= 1", law("gram", *"KKKKKK"), "too many"),
    (TRACES, "fro(A) <= 1", law("guess", "A"), "no law"),
    (TRACES, "is_integer(trace(A))", None, "not a comparison"),
    (TRACES, "0 <= trace(S @ K)", law("pairing", "S", "K"), "does not show a premise"),
    (TRACES, "rank(A) <= trace(K)", law("fixed-columns", "K", "A"), "does not show a premise"),
    (TRACES, "x[0] <= a", law("entry-bound", "x", "a"), "another kind of premise"),
    (TRACES, "eigmin(S) <= 0", law("attained", "eigmin(S)"), "other than comparisons"),
    (GENERIC, "is_psd(S)", None, "not a comparison"),
    (GENERIC, "x[0] <= 0", law("guess", "x[0]"), "no law"),
    (GENERIC, "x[0] <= 0", law("term"), "no operands"),
    (SUMS, "0 <= a", sums(), "not sums"),
    (SUMS, "0 <= Product(1 - a, (i, 1, d))", sums(("1", "Product(1 - a, (i, 1, d))")), "not sums"),
    (SUMS, "0 <= x[0]", sums(("x", "{1}")), "not sums"),
    (
        SUMS,
        "{1} <= Sum(1, (i, 1, d - 1))",
        sums(("-1", "{1}"), ("1", "Sum(1, (i, 1, d - 1))")),
        "ranges differ",
    ),
    (SUMS, "0 <= Sum(a^2, (i, 0, oo)) and 1 < a", sums(("1", "Sum(a^2, (i, 0, oo))")), "not a finite sum"),
]


@pytest.mark.parametrize(("rule", "text", "fields", "reason"), REFUSED)
def test_a_step_is_refused(rule, text, fields, reason):
    with pytest.raises(Refused, match=reason):
        apply(rule, goal(text), fields)


def test_only_a_sum_of_nonnegative_terms_is_at_least_each_of_them():
    claim = goal("-1 <= {-1}; 2 <= d").introducing(var("k"), interval(0, e("d - 1"), integers=True))[0]
    falling = sums(("1", "{-1}")) | {"function": node("lambda", var("t"), -var("t"))}
    assert broken(claim)
    assert [g.conclusion for g in unproved(SUMS, claim, falling)] == [claim.conclusion]


def test_a_sum_telescopes_only_with_a_formula():
    claim = statement("f(0) <= 0", forall={"f": "function", "d": "integer [1, oo)"}).core()
    with pytest.raises(Refused, match="not a formula"):
        apply(SUMS, claim, sums(("1", "{1}")) | {"function": claim.variable("f")})


def test_arrays_are_compared_at_a_cell_only_if_they_have_one():
    table = node("tabulate", var("i"), e("rank(A)"), 1)
    with pytest.raises(Refused, match="size"):
        apply(GENERIC, goal("0 <= rank(A)").showing(node("eq", table, table)))


# A false goal, a law about its sums and entries, and the operands.
NO_LAW = [
    ("x[0] <= 0", "instance", ["max(x) <= 0", "0"]),
    ("x[0] <= max(x) - 1", "instance", ["max(x)", "0"]),
    ("x[0] <= {x[i]}", "term", ["{x[i]}", "0"]),
    ("j <= {i}", "term", ["{i}", "j"]),
    ("j <= max(tabulate(i, (i, d)))", "term", ["max(tabulate(i, (i, d)))", "j"]),
    ("x[0]^2 < {x[i]^2}", "term", ["{x[i]^2}", "0", "0"]),
    ("{x[i]}^2 <= d*{x[i]^4}", "cauchy-schwarz", ["{x[i]}", "{x[i]^4}"]),
    ("{x[i]*y[i]}^2 <= {x[i]}*{x[i]*y[i]^2}", "cauchy-schwarz", ["{x[i]*y[i]}", "{x[i]}", "{x[i]*y[i]^2}"]),
    ("{x[i]}^2 <= {x[i]^2}", "cauchy-schwarz", ["{x[i]}"]),
    ("{x[i]*y[i]} <= {x[i]}*{y[i]}", "product", ["{x[i]*y[i]}", "{x[i]}", "{y[i]}"]),
    ("{x[i]^2} <= {x[i]^2}*{y[i]^2}", "product", ["{x[i]^2}", "{x[i]^2}", "{y[i]^2}"]),
    ("{i^2} <= Sum(i, (i, 0, m - 1))^2", "product", ["{i^2}", *["Sum(i, (i, 0, m - 1))"] * 2]),
    ("{abs(x[i])}^2 <= {x[i]}^2", "cauchy-schwarz", ["{abs(x[i])}", "{x[i]}", "{x[i]}"]),
    ("{x[i]}^2 <= {x[i]^2}^2", "cauchy-schwarz", ["{x[i]}", "{x[i]^2}", "{x[i]^2}"]),
    ("{x[i]^2} == 0; {x[i]} == 0", "vanishing", ["{x[i]^2}", "{x[i]}"]),
    ("{x[i]} == 0; {x[i]^2*y[i]^2} == 0", "vanishing", ["{x[i]}", "{x[i]^2*y[i]^2}"]),
    ("max(x) == 0", "congruence", ["max(x)", "0"]),
    ("x[0] == 1 + a", "congruence", ["x[0]", "floor(1/a)"]),
]


@pytest.mark.parametrize(("text", "name", "operands"), NO_LAW)
def test_a_law_about_sums_does_not_apply(text, name, operands):
    claim = goal(text)
    reader = Scalarised(claim)
    read = [
        x if x.kind == "truth" else [*reader.atoms(reader.condition(le(x, 0))), x][0]
        for x in map(e, operands)
    ]
    assert broken(claim)
    with pytest.raises(Refused, match="does not apply"):
        apply(GENERIC, claim, {"laws": [(name, read)]})


def test_a_law_about_sums_takes_only_those_that_the_goal_shows_to_be_defined():
    (partial,) = Scalarised(goal("0 < {1/x[i]^2}")).met
    with pytest.raises(Refused, match="does not apply"):
        apply(GENERIC, goal("0 < {x[i]^2}"), {"laws": [("term", [partial, num(0)])]})


# A false goal, a step, and the one subgoal that stops it: its conclusion's operator.
STOPPED = [
    (CITE, "0 <= trace(S @ K)", law("pairing", "S", "K"), "is_psd"),
    (CITE, "0 <= dot(inv(A), inv(A))", law("square", "inv(A)"), "ne"),
    (CITE, "is_psd([[0, a], [-a, 0]])", law("quadratic-form", "[[0, a], [-a, 0]]"), "eq"),
    (CITE, "fro(A) <= 1", law("square", "A"), "le"),
    (CITE, "x[j] <= max(x)", law("entry-bound", "x", "j"), "le"),
    (TRACES, "A @ inv(A) == eye(d)", None, "ne"),
    (TRACES, "rank(A) == d", {"laws": law("square", "inv(A)")["laws"] + law("singular", "A")["laws"]}, "ne"),
    (TRACES, "A @ B == B @ A", None, "and"),
    (TRACES, "A @ B == B @ A", {"distance": True}, "eq"),
    (TRACES, "is_psd(S)", None, "false"),
    (GENERIC, "{x[i]/x[i]} == d", None, "forall"),
    (GENERIC, "{x[i]} <= {x[i]^2}", None, "le"),
    (SUMS, "0 <= {x[i]}", sums(("1", "{x[i]}")), "le"),
    (SUMS, "0 == {x[i]^2}", sums(("1", "{x[i]^2}"), vanishes=True), "eq"),
    (SUMS, "0 <= Sum(1, (i, 0, a^2))", sums(("1", "Sum(1, (i, 0, a^2))")), "and"),
    (SUMS, "0 <= j^(-2)*Sum(1, (i, 1, j))", sums(("j^(-2)", "Sum(1, (i, 1, j))")), "and"),
    (SUMS, "1 <= {x[i]^2}", sums(("1", "{x[i]^2}")), "le"),
    ("entries.expand", "0*inv([[j, 0], [0, 1]]) == 0*eye(2)", None, "ne"),
    ("entries.expand", "w[0] == w[1]", None, "eq"),
]


@pytest.mark.parametrize(("rule", "text", "fields", "op"), STOPPED)
def test_one_subgoal_stops_a_false_goal(rule, text, fields, op):
    assert broken(goal(text))
    assert [g.conclusion.op for g in unproved(rule, goal(text), fields)] == [op]


def test_nothing_is_learned_from_a_size_in_an_empty_sum():
    claim = goal("det(A) + 0*Sum(svals(zeros(rank(inv(A)), 2))[k], (k, 0, -1)) != 0")
    assert broken(claim)
    scalar = apply(TRACES, claim).subgoals[0]
    singular = {name: num(int(name in claim.domains)) for name in scalar.domains}
    assert decide(all_of(scalar.facts()), singular) is Outcome.TRUE
    assert decide(scalar.conclusion, singular) is Outcome.FALSE
