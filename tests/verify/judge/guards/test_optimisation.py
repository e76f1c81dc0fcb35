"""Each refusal and each side condition of a rule about function classes is what stops some false step.

A certificate is found for a true claim, and then offered for a false one, or damaged.
"""

from fractions import Fraction

import pytest

from verify.judge.kernel import Refused, apply, check
from verify.language.shapes import ShapeError
from verify.language.tree import node, num, var
from verify.notation.text.claimfile import statement
from verify.notation.text.parser import parse_formula
from verify.notation.text.printer import to_text
from verify.prove.engine import Prover
from verify.prove.optimisation.steps import as_mixture

ONE = [(Fraction(1), [])]
BASE = {"d": "integer [1, oo)", "L": "real (0, oo)", "x": "vector(d)", "y": "vector(d)"}
DESCENT = {"z": {"index": "t", "from": 0, "start": "x", "next": "z[t] - grad(f, z[t])/L"}}


def goal(show, *assume, sequence=None, **forall):
    keys = {"sequence": sequence} if sequence else {}
    return statement(show, forall=BASE | forall, assume=list(assume), **keys).core()


def fields(claim):
    waiting = [Prover().run(claim, steps=1500)]
    check(waiting[0], claim)
    while (proof := waiting.pop()).rule != "optimisation.weigh":
        waiting += proof.premises
    return proof.data


def left(claim, data, rule="optimisation.weigh"):
    return [to_text(g.conclusion) for g in apply(rule, claim, data).subgoals]


def read(text, claim):
    return (
        statement(f"defined({text})", forall={n: to_text(d) for n, d in claim.variables})
        .core()
        .conclusion.args[0]
    )


GAP = "norm(grad(f, x))^2 <= 2*L*(f(x) - f(y))"
FIRM = "norm(prox(f, s, x) - prox(f, s, y))^2 <= dot(prox(f, s, x) - prox(f, s, y), x - y)"
SIGN = "f(x - s*sign(grad(f, x))) <= f(x) - s*norm_1(grad(f, x)) + L*s^2/2"
SEARCH = "dot(grad(f, line_search(f, x, y)), y) <= 0"
STEP = {"s": "real (0, oo)"}


@pytest.mark.parametrize(
    ("true", "false", "stopped"),
    [
        (goal(GAP, "minimises(y, f)", f="smooth(d, L)"), goal(GAP, f="smooth(d, L)"), "minimises(y, f)"),
        (
            goal(FIRM, f="closed_convex(d)", **STEP),
            goal(FIRM, f="closed_convex(d)", s="real"),
            "0 < s",
        ),
        (
            goal("norm(grad(f, x)) <= s*L", f="lipschitz_convex(d, L)", s="real [1, 1]"),
            goal("norm(grad(f, x)) <= s*L", f="lipschitz_convex(d, L)", s="real [1/2, 1]"),
            "s == 1",
        ),
        (
            goal("norm(grad(f, x)) <= s*L", f="lipschitz_convex(d, L)", s="real [1, oo)"),
            goal("norm(grad(f, x)) <= s*L", f="lipschitz_convex(d, L)", s="real (0, oo)"),
            "0 <= s - 1",
        ),
        (
            goal("norm(grad(f, x)) <= s", f="lipschitz_convex(d, s)", s="real (0, oo)"),
            goal("norm(grad(f, x)) <= s", f="lipschitz_convex(d, -s)", s="real (-oo, 0)"),
            "0 <= s",
        ),
        (
            goal("f(y) <= f(x)", "minimises(y, f)", "defined(f(x))", f="closed_convex(d)"),
            goal("f(y) <= f(x)", "minimises(y, f)", f="closed_convex(d)"),
            "defined(f(x))",
        ),
        (
            goal("dot(grad(f, x) - grad(f, y), (x - y)/s)*s >= 0", f="convex(d)", **STEP),
            goal("dot(grad(f, x) - grad(f, y), (x - y)/s)*s >= 0", f="convex(d)", s="real"),
            "s != 0",
        ),
        (
            goal("f(z[N + 1]) <= f(z[N])", sequence=DESCENT, N="integer [0, oo)", f="smooth(d, L)"),
            goal("f(z[N + 1]) <= f(z[N])", sequence=DESCENT, N="integer [-1, oo)", f="smooth(d, L)"),
            "0 < N + 1",
        ),
        (
            goal(SIGN, f="smooth(d, L, norm_inf)", **STEP),
            goal(SIGN, f="smooth(d, L, norm_inf)", s="real"),
            "max(abs(",
        ),
    ],
)
def test_a_side_condition_is_left_open(true, false, stopped):
    assert any(text.startswith(stopped) for text in left(false, fields(true)))


@pytest.mark.parametrize(
    ("true", "false", "words"),
    [
        (
            goal(GAP, "minimises(y, f)", f="smooth(d, L)"),
            goal(GAP, "minimises(y, f)", f="smooth(d, 2*L)"),
            "add up",
        ),
        (
            goal("f(y) <= f(x)", "minimises(y, f)", f="convex(d)"),
            goal("f(y) < f(x)", "minimises(y, f)", f="convex(d)"),
            "may vanish",
        ),
        (
            goal("dot(grad(f, x) - grad(f, y), x - y) >= 0", f="convex(d)"),
            goal("dot(grad(f, x) - grad(f, y), x - y) >= 0", f="smooth(d, L, norm_inf)"),
            "no such inequality",
        ),
        (
            goal(SIGN, f="smooth(d, L, norm_inf)", **STEP),
            goal(SIGN, f="smooth(d, L, norm_1)", **STEP),
            "no bound",
        ),
        (goal(SIGN, f="smooth(d, L, norm_inf)", **STEP), goal(SIGN, f="smooth(d, L)", **STEP), "no bound"),
    ],
)
def test_a_certificate_does_not_carry_over(true, false, words):
    with pytest.raises(Refused, match=words):
        apply("optimisation.weigh", false, fields(true))


def test_subgradients_of_two_functions_that_may_be_infinite_need_not_add_up():
    show = "f(y) + g(y) <= f(prox(f, 1, x)) + g(prox(f, 1, x))"
    one, two = (
        goal(show, "minimises(y, f, g)", f="closed_convex(d)", g=g) for g in ("convex(d)", "closed_convex(d)")
    )
    with pytest.raises(Refused, match="no such"):
        apply("optimisation.weigh", two, fields(one))


def test_a_line_search_has_an_answer_only_if_that_is_assumed():
    true = goal(SEARCH, f="smooth_convex(d, L)")
    assert "has_line_minimisers(f)" in left(type(true)(true.variables, (), true.conclusion), fields(true))


FALSE = goal("f(x) <= f(y)", f="convex(d)", g="convex(d)")
EMPTY = {"conditions": [], "points": [], "units": [], "multiples": [ONE], "facts": [], "squares": []}
X, GX, GY = (read(text, FALSE) for text in ("x", "grad(f, x)", "grad(g, y)"))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"multiples": [[]]}, "may vanish"),
        ({"multiples": []}, "each alternative"),
        ({"multiples": [[(Fraction(1), []), (Fraction(-1), [])]]}, "may be negative"),
        ({"multiples": [[(Fraction(1), [1])]]}, "other units"),
        ({"units": [(num(0), False)], "multiples": [[(Fraction(1), [1])]]}, "may vanish"),
        ({"units": [(var("L"), False)], "multiples": [[(Fraction(1), [-1])]]}, "may be 0"),
        ({"units": [(read("f(x)", FALSE), True)]}, "not a parameter"),
        ({"values": [("L", var("L") + 1)]}, "cycle"),
        ({"points": [(GX, "g")]}, "no such visit"),
        ({"points": [(GX, "f"), (GY, "g")], "facts": [("between", [0, 1], 0, ONE)]}, "no inequality"),
        ({"points": [(GX, "f")], "facts": [("between", [0, -1], 0, ONE)]}, "no such place"),
        ({"points": [(GX, "f")], "facts": [("between", [0], 0, ONE)]}, "other places"),
        ({"points": [(GX, "f")], "facts": [("orthogonal", [0], 0, ONE)]}, "not a line search"),
        ({"points": [(GX, "f")], "facts": [("dual", [0, 0], 0, ONE)]}, "not a norm"),
        (
            {"conditions": [FALSE.conclusion], "points": [(GX, "f")], "facts": [("minimum", [0, 0], 0, ONE)]},
            "not a min",
        ),
        (
            {"points": [(X, "")], "squares": [([], [[(Fraction(1), [], 0)]], [[Fraction(-1)]])]},
            "not positive definite",
        ),
    ],
)
def test_a_damaged_certificate_is_refused(change, words):
    with pytest.raises(Refused, match=words):
        apply("optimisation.weigh", FALSE, EMPTY | change)


def test_a_condition_that_a_certificate_assumes_has_to_be_shown():
    data = EMPTY | {"conditions": [FALSE.conclusion], "facts": [("holds", [0], 0, ONE)]}
    assert left(FALSE, data) == ["f(x) <= f(y)"]


def test_an_oracle_needs_a_class_that_has_it():
    claim = goal("defined(prox(f, 1, x))", f="convex(d)")
    assert left(claim, EMPTY) == []
    smooth = goal("True", f="smooth(d, L)").showing(claim.conclusion)
    with pytest.raises(Refused, match="no such oracle"):
        apply("optimisation.weigh", smooth, EMPTY)
    with pytest.raises(Refused, match="not an inequality"):
        apply("optimisation.weigh", FALSE.showing(node("defined", FALSE.conclusion)), EMPTY)


def test_a_sum_is_a_norm_only_where_its_end_is_defined():
    claim = goal("Sum(abs(x[i]), (i, 0, d - 1 + 0/s)) <= norm_1(x)", s="real")
    assert left(claim, EMPTY) == ["s != 0"]


def test_no_member_has_the_empty_name_under_which_plain_vectors_are_listed():
    claim = goal("f(x) <= 0", f="convex(d)")
    x, f = claim.variable("x"), node("fvar", var("d"), value="")
    value, facts = node("call", f, x), [("between", [0, 1], 0, ONE)]
    data = {"conditions": [], "points": [(x, ""), (value, "")], "units": [], "multiples": [ONE]}
    with pytest.raises(ShapeError, match="a name"):
        renamed = claim.introducing(f, claim.domains["f"])[0].showing(node("le", value, 0))
        apply("optimisation.weigh", renamed, data | {"facts": facts, "squares": []})


def test_only_a_variable_is_visited():
    origin = node("zeros", 1)
    line = node(
        "quadratics", node("convex_set", node("vectors", 1), value=""), node("zeros", 1, 1), origin, 0
    )
    with pytest.raises(Refused, match="no such visit"):
        apply("optimisation.weigh", FALSE.showing(node("member", origin, line)), EMPTY)


@pytest.mark.parametrize(
    ("point", "weights", "stopped"),
    [
        ("(x + y)/2", "1/2 1/2", None),
        ("2*x - y", "2 -1", "0 <= -1"),
        ("x + y", "1 1", Refused),
        ("2*x", "1 0", Refused),
    ],
)
def test_only_a_convex_combination_lies_in_the_set(point, weights, stopped):
    claim = goal(f"member({point}, C)", "member(x, C)", "member(y, C)", C="convex_set(d)")
    shares = [((h, "C"), parse_formula(w)) for h, w in zip(claim.hypotheses, weights.split(), strict=True)]
    data = EMPTY | {"conditions": list(claim.hypotheses)} | as_mixture(claim.conclusion, shares)
    if stopped is Refused:
        with pytest.raises(Refused, match="add up"):
            apply("optimisation.weigh", claim, data)
    else:
        assert left(claim, data) == [stopped] * bool(stopped)


def test_jensen_needs_a_convex_function_and_weights_of_a_mean():
    def subgoals(value, f="convex(d)"):
        claim = goal("True", f=f, N="integer [1, oo)")
        return left(claim, {"value": read(value, claim)}, "optimisation.jensen")

    assert 'forall(k, "integer [0, 1]", 0 <= 1*(3*k - 1))' in subgoals(
        "f(Sum((3*k - 1)*(x + k*y), (k, 0, 1)))"
    )
    assert "1*Sum(1, (k, 0, N)) == 1" in subgoals("f(Sum(x + k*y, (k, 0, N)))")
    for value, f in (("f(Sum(x, (k, 1, N))/N)", "smooth(d, L)"), ("f(x)", "convex(d)"), ("L", "convex(d)")):
        with pytest.raises(Refused):
            subgoals(value, f)


def test_the_best_term_needs_a_range_that_is_not_empty():
    claim = goal('exists(k, "integer [1, N]", k <= 0)', N="integer [0, oo)")
    assert left(claim, None, "optimisation.best_term")[1].endswith("1 <= N")
    with pytest.raises(Refused):
        apply("optimisation.best_term", goal('exists(k, "integer (0, N]", k <= 0)', N="integer [1, oo)"))
