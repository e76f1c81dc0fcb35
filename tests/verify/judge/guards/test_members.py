"""True conditions about given members, and false ones that a single check stops."""

from fractions import Fraction as F

import pytest

from verify.estimate.members import Piece, Row, diagonal, quadratic, spline, table
from verify.estimate.samples import literal
from verify.judge.kernel import Refused, apply
from verify.judge.rules.points import belongs
from verify.language.domains import everywhere, interval
from verify.language.statement import Statement
from verify.language.tree import eq, le, lt, negation, node, num, var

T, ROOT = var("t"), node("sqrt", 2)


def kind(name, *parameters, d=1, norm=""):
    return node(name, everywhere(num(d)), *parameters, value=norm)


def at(*entries):
    return literal(entries, (len(entries),))


def rows(domain, *data):
    listed = [[x if isinstance(x, tuple) else (x,) for x in row[:2]] + list(row[2:]) for row in data]
    return table(domain, [Row(*row) for row in listed])


def pieces(domain, *data):
    return spline(domain, [Piece(*piece) for piece in data])


def inside(member):
    return node("belongs_to", member, member.args[0])


def within(stream, radius, first=0):
    return node("forall", T, interval(first, integers=True), le(node("fro", node("term", stream, T)), radius))


def run(step):
    return node("fro", node("recur", X, T, at(1), 0, T, step))


def mean_slope(member):
    """At a draw that is 0 or 1."""
    xi, coin = node("fvar", value="xi"), node("discrete", at(0, 1), at(F(1, 2), F(1, 2)))
    slope = node("grad", member, node("array", node("term", xi, 0), value=(1,)))
    return node("expect", xi, node("iid", coin), slope)


X = var("x", 1)
SMOOTH, CONVEX, BOTH = kind("smooth", 1), kind("convex"), kind("smooth_convex", 1)
PLANE, SET, MAPS = kind("smooth_convex", 1, d=2), kind("convex_set"), kind("lipschitz_monotone", 1, d=2)
SQUARE, KINK = diagonal(BOTH, [1]), pieces(CONVEX, (None, 0, -1, 0), (0, 0, 1, 0))
CHOICE = rows(CONVEX, (0, 1, 0), (0, 0, 0))
SEGMENT = rows(SET, (0, -1, 0), (1, 1, 0))
BOWL = rows(PLANE, ((1, 1), (1, 1), 1), ((0, 1), (0, 1), F(1, 2)), ((0, 0), (0, 0), 0))
NEAR = rows(BOTH, (0, 0, 0), (F(1414, 1000), F(1, 2), F(1, 3), F(1, 1000)))
WELLS = pieces(SMOOTH, (None, 1, 0, 0), (1, -1, 2, -1), (4, 1, -6, 15))
ONLY = rows(kind("closed_convex"), (1, 0, 5))
ERRORS = node("finite_stream", at(1), at(2))
BROKEN = node("finite_stream", at(1), at(1) / 0)
TURNS = [((0, 0), (0, 0), 0), ((1, 0), (0, 1), 0), ((0, 1), (-1, 0), 0)]

TRUE = {
    "a table": inside(BOWL),
    "a kink": inside(KINK),
    "two wells": inside(WELLS),
    "a rotation": inside(quadratic(MAPS, [[0, -1], [1, 0]])),
    "two points of a rotation": inside(rows(MAPS, *TURNS[:2])),
    "another norm": inside(diagonal(kind("smooth", 2, d=2, norm="norm_inf"), [1, 1])),
    "the first subgradient": eq(node("grad", CHOICE, at(0)), at(1)),
    "a later one that is zero": node("minimises", at(0), CHOICE),
    "caught in a kink": eq(node("prox", KINK, 2, at(1)), at(0)),
    "past a kink": eq(node("prox", KINK, 2, at(3)), at(1)),
    "a projection": eq(node("project", SEGMENT, at(2)), at(1)),
    "a linear minimiser": eq(
        node("lmo", rows(kind("bounded_convex_set", 1), (0, -1, 0), (1, 1, 0)), at(1)), at(0)
    ),
    "a line search": eq(node("line_search", BOWL, at(1, 1), at(2, 0)), at(0, 1)),
    "an irrational point": lt(F(1, 3), node("call", NEAR, at(ROOT))),
    "the deeper well": node("minimises", at(6), WELLS),
    "over a set": node("minimises", at(1), quadratic(BOTH, [[1]], [-2]), SEGMENT),
    "not a minimiser": negation(node("minimises", at(1), SQUARE)),
    "not a member": negation(node("member", at(2), SEGMENT)),
    "no step": negation(node("defined", node("prox", CHOICE, 0, at(0)))),
    "no step for a formula": negation(node("defined", node("prox", KINK, -1, at(0)))),
    "outside the domain": negation(node("defined", node("call", ONLY, at(0)))),
    "a mean slope": eq(mean_slope(SQUARE), at(F(1, 2))),
    "errors that end": within(ERRORS, 2 + run(X - node("grad", SQUARE, X) / (T + 1))),
}
FALSE = {
    "too curved a table": inside(rows(BOTH, (0, 0, 0), (1, 2, 1))),
    "one order of a pair": inside(rows(CONVEX, (0, 0, 0), (1, 1, 2))),
    "the other order": inside(rows(CONVEX, (1, 1, 2), (0, 0, 0))),
    "a row by itself": inside(rows(kind("lipschitz_convex", 1), (0, 2, 0))),
    "two values at a point": inside(rows(CONVEX, (0, 0, 0), (0, 0, 1))),
    "too wide a radius": inside(rows(BOTH, (0, 0, 0), (1, F(1, 2), F(1, 4), F(1, 2)))),
    "only necessary": inside(rows(MAPS, *TURNS)),
    "only necessary with a radius": inside(rows(MAPS, TURNS[0], ((1, 0), (F(1, 2), 0), 0, F(1, 100)))),
    "another class": node("belongs_to", SQUARE, kind("smooth_convex", F(1, 2))),
    "a class that makes no sense": inside(diagonal(kind("smooth_strongly_convex", 2, 1), [1])),
    "too curved": inside(diagonal(PLANE, [1, 2])),
    "too curved across": inside(quadratic(PLANE, [[1, 1], [1, 1]])),
    "not symmetric": inside(quadratic(kind("convex", d=2), [[1, 1], [-1, 1]])),
    "an unbounded gradient": inside(diagonal(kind("lipschitz_convex", 9), [F(1, 100)])),
    "an unbounded set": inside(diagonal(kind("bounded_convex_set", 9), [0])),
    "too curved in another norm": inside(diagonal(kind("smooth", 1, d=2, norm="norm_inf"), [1, 1])),
    "a concave kink": inside(pieces(CONVEX, (None, 0, 1, 0), (0, 0, -1, 0))),
    "a kink that is to be smooth": inside(pieces(BOTH, (None, 0, -1, 0), (0, 0, 1, 0))),
    "a jump": inside(pieces(CONVEX, (None, 0, 0, 0), (0, 1, 0, 1))),
    "breaks out of order": inside(pieces(CONVEX, (None, 0, 0, 0), (1, 0, 1, -1), (0, 0, 2, -1))),
    "breaks in the plane": inside(node("quadratics", *(flat := diagonal(PLANE, [0, 0]).args), 0, *flat[1:])),
    "an oracle of no member": eq(node("grad", diagonal(BOTH, [2]), at(1)), at(2)),
    "an oracle that the class lacks": node("defined", node("prox", diagonal(SMOOTH, [1]), 1, at(0))),
    "off the table": node("defined", node("grad", BOWL, at(1, 0))),
    "outside the radius": node("defined", node("call", NEAR, at(F(142, 100)))),
    "a second choice": eq(node("grad", CHOICE, at(0)), at(0)),
    "a search outside its span": eq(
        node("line_search", rows(PLANE, ((0, 0), (0, 0), 0)), at(1, 1), at(1, 0)), at(0, 0)
    ),
    "a search that is not done": eq(node("line_search", BOWL, at(1, 1), at(1, 0)), at(1, 1)),
    "no line minimiser": node("has_line_minimisers", quadratic(BOTH, [[0]], [1])),
    "only stationary": node("minimises", at(0), rows(SMOOTH, (0, 0, 0), (2, 1, F(1, 4)))),
    "the shallower well": node("minimises", at(0), WELLS),
    "the top of a hill": node("minimises", at(0), diagonal(SMOOTH, [-1])),
    "no bottom": node("minimises", at(0), pieces(SMOOTH, (None, 1, 0, 0), (1, -1, 2, -1))),
    "slopes that do not cancel": node("minimises", at(1), SQUARE, SEGMENT),
    "beside a kink": node("minimises", at(0), pieces(CONVEX, (None, 0, 1, 0), (0, 0, 2, 0))),
    "a kink is no reason": negation(
        node("minimises", at(1), KINK, pieces(CONVEX, (None, 0, -2, 0), (1, 0, 0, -2)))
    ),
    "between the rows": negation(node("member", at(F(1, 2)), SEGMENT)),
    "a function that is finite": negation(node("defined", node("call", rows(CONVEX, (1, 0, 5)), at(0)))),
    "a mean slope of no member": eq(mean_slope(diagonal(BOTH, [2])), at(1)),
    "a mean slope of an undefined member": eq(
        mean_slope(node("quadratics", *SQUARE.args[:-1], num(1) / 0)), at(F(1, 2))
    ),
    "a term beside an undefined one": node("defined", node("term", BROKEN, 0)),
    "errors after an undefined one": within(BROKEN, 1, first=5),
    "undefined data of no member": node(
        "defined", inside(node("quadratics", *quadratic(PLANE, [[0, 1], [0, 0]]).args[:-1], num(1) / 0))
    ),
    "too large an error": within(ERRORS, F(3, 2)),
    "a radius that turns negative": within(ERRORS, 9 - T),
    "a radius with a late pole": within(ERRORS, 2 + node("abs", 1 / (T - 9))),
    "a run with a late pole": within(ERRORS, 2 + run(X / (T - 9))),
    "a run with a late bad step": within(ERRORS, 2 + run(node("prox", KINK, 9 - T, X))),
    "a run that leaves the domain": within(
        ERRORS, 2 + run(X * node("piecewise", 1, lt(T, 9), node("call", ONLY, 2 * X), node("true")))
    ),
    "a run with no late branch": within(ERRORS, 2 + run(node("piecewise", X, lt(T, 9)))),
}


def closed(claim):
    return Statement((), (), claim).core()


@pytest.mark.parametrize("name", TRUE)
def test_a_true_condition_is_accepted(name):
    step = apply("members.evaluate", closed(TRUE[name]))
    assert not step.subgoals
    assert step.trusts == ("interpolation",) * ("interpolant" in TRUE[name].ops)
    assert step.numeric or name != "an irrational point"


@pytest.mark.parametrize("name", FALSE)
def test_a_false_condition_is_refused(name):
    with pytest.raises(Refused):
        apply("members.evaluate", closed(FALSE[name]))


def test_only_its_own_rule_evaluates_a_member():
    for rule in ("logic.evaluate", "integrals.enclose"):
        with pytest.raises(Refused):
            apply(rule, closed(inside(BOWL)))
    with pytest.raises(Refused, match="variables"):
        apply("members.evaluate", Statement((("t", interval()),), (), le(0, T)))


def test_a_plain_formula_is_no_member_and_no_stream():
    for domain in (CONVEX, node("streams", 1)):
        with pytest.raises(Refused):
            belongs(node("lambda", X, -node("dot", X, X)), domain)


def test_formulas_are_only_for_a_member_of_its_class():
    def linear(curvature):
        slope = node("grad", diagonal(BOTH, [curvature]), X)
        return closed(node("forall", X, everywhere(*X.shape), eq(slope, curvature * X)))

    (written,) = apply("members.evaluate", linear(1), {"formulas": True}).subgoals
    assert "quadratics" not in written.ops
    with pytest.raises(Refused, match="evaluates to"):
        apply("members.evaluate", linear(2), {"formulas": True})


@pytest.mark.parametrize(
    "claim",
    [
        eq(node("grad", BOWL, at(0, 0)), at(0, 0)),
        node("defined", node("prox", diagonal(SMOOTH, [-1]), 2, at(0))),
        node("forall", T, interval(), le(0, node("call", diagonal(CONVEX, [T]), at(0)))),
    ],
)
def test_formulas_are_refused_for_tables_missing_oracles_and_varying_members(claim):
    with pytest.raises(Refused):
        apply("members.evaluate", closed(claim), {"formulas": True})
