"""Each refusal and each side condition of a rule about scalars is what stops some false step."""

from fractions import Fraction
from itertools import product

import pytest

from verify.evaluate.analysis.arithmetic import decide
from verify.evaluate.point.ball import Outcome
from verify.judge.catalogue import homes
from verify.judge.kernel import Refused, apply
from verify.language.tree import all_of, negation, num, var
from verify.notation.text.claimfile import statement
from verify.notation.text.printer import to_text

GRID = [num(Fraction(k, 2)) for k in (-4, -2, -1, 0, 1, 2, 3, 4, 6)]
NAMES = {**dict.fromkeys("xyt", "real"), "v": "vector(2)", "n": "integer"}


def goal(text):
    """A conclusion, then domains such as `x: real [0, 1]`, then hypotheses. x and y are real by default."""
    show, *rest = map(str.strip, text.split(";"))
    domains = dict(part.split(": ") for part in rest if ": " in part)
    whole = {**{name: "real" for name in "xy" if name not in domains}, **domains}
    found = statement(show, forall=whole, assume=[part for part in rest if ": " not in part]).core()
    used = set(domains).union(*(e.free for e in found.formulas))
    return type(found)(tuple(v for v in found.variables if v[0] in used), found.hypotheses, found.conclusion)


def fact(text):
    return statement(text, forall=NAMES).core().conclusion


def e(text):
    return fact(f"defined({text})").args[0]


def broken(claim):
    """Whether a point of the grid is admissible, and the conclusion is false or undefined there."""
    points = (dict(zip(claim.domains, p, strict=True)) for p in product(GRID, repeat=len(claim.variables)))
    return any(
        decide(all_of(claim.facts()), point, precisions=(64,), steps=3000) is Outcome.TRUE
        and decide(claim.conclusion, point, precisions=(64,), steps=3000)
        in (Outcome.FALSE, Outcome.UNDEFINED)
        for point in points
    )


def terms(*rows):
    return {"terms": [(e(weight), list(map(fact, facts))) for weight, *facts in rows]}


def cited(*rows):
    return {"identities": [(name, list(map(e, scalars))) for name, *scalars in rows]}


def square(denial, rows, weight="1", members=("x", "1")):
    gram = [[x if isinstance(x, float) else Fraction(x) for x in row] for row in rows]
    return terms(("1", denial)) | {"squares": [(e(weight), list(map(e, members)), gram)]}


def slope(side=0, as_limit=False, steep=False):
    return {"name": "x", "side": side, "as_limit": as_limit, "steep": steep}


def root(f, low=0, high=4):
    return e(f"root({f}, (t, {low}, {high}))")


def stirling(value="loggamma(x)", shift=0, count=0):
    return {"laws": [("stirling", [e(value), num(shift), num(count)])]}


def only(root, convex):
    return {"root": root, "scale": num(1), "convex": convex}


def within(*ranges):
    return {"ranges": list(ranges)}


X, Z3, FLAT = var("x"), {"solver": "nlsat", "steps": 50}, {"name": "x", "curved": False}

LIMIT = "Limit(abs(x) + 1/t, t, oo)"
PAIR = "x: real (0, oo); y: real (0, oo)"
ROOTS = cited(("root", "x", "2"), ("root", "y", "2"), ("abs", "1", "x"), ("abs", "1", "y"),
              ("power of a product", "1/2", "x", "1", "y", "1"))  # fmt: skip
REVERSED = [(1, 0, 1), None, None]
HYPOTENUSE = {"cuts": [None]} | cited(("root", "x**2 + 1", "2"))
ORDERS = [(0, 1, 1), None, None]

ACCEPTED = [
    ("cones.cover", f"2*x*y <= x**2 + y**2; {PAIR}", {"cuts": ORDERS}),
    ("cones.cover", f"2*sqrt(x*y) <= x + y; {PAIR}", {"cuts": [(1, 3, 1), None, None]} | ROOTS),
    ("cones.cover", f"x*y <= 1; {PAIR}; x + y == 2", {"cuts": ORDERS, "unit": e("(x + y)/2")}),
    ("cones.cover", f"y**2 < x**2; {PAIR}; y < x", {"cuts": REVERSED, "facts": [fact("y < x")]}),
    ("algebra.signs", "0 < x**2 + 1", {}),
    ("algebra.laws", "x <= abs(x)", {"laws": [("definition", [e("abs(x)")])]}),
    ("algebra.z3", "1 + x <= exp(x)", Z3 | {"laws": [(law, [e("exp(x)")]) for law in ("range", "tangents")]}),
    ("boxes.cover", "x*(1 - x) <= 0.6; x: real [0, 1]", {"cuts": [("x", Fraction(1, 2)), None, None]}),
    ("enumeration.every_point", "n**40 > 0; n: integer [1, 9]", within((1, 9))),
    ("enumeration.every_point", "mod(n, m) < m; n: integer [0,3]; m: integer (n, 4]", within((0, 3), (0, 4))),
    ("identities.equal", "x*y**2 == 0; x*y == 0", {"multiples": [(e("y"), fact("x*y == 0"))]}),
    ("identities.simplify", "exp(2*x) <= exp(x)**2", cited(("exp of a sum", "x", "2"))),
    ("monotone.slope", "log(1 + x) <= x; x: real [0, oo)", slope()),
    ("monotone.concave", "x <= sqrt(x); x: real [0, 1]", FLAT),
    ("monotone.factor", "x <= 2*x; 0 < x", {"scale": num(1), "small": X, "large": 2 * X, "through": "log"}),
    ("roots.unique", "0 < 1", only(root("3 - t"), False) | {"scale": num(-1), "points": [num(1)]}),
    ("roots.unique", "0 < 1", only(root("t**2 - t"), True)),
    ("squares.weighted", "x < 2; x <= y; y < 2", terms(("1", "y < 2"), ("1", "x <= y"), ("1", "2 <= x"))),
    ("squares.weighted", "0 <= x**2 + 2*x + 2", square("x**2 + 2*x + 2 < 0", [[1, 1], [1, 2]])),
]  # fmt: skip

REFUSED = [
    ("cones.cover", "0 == x; x: real (0, oo)", {"cuts": [None]}, "not an inequality"),
    ("cones.cover", "x < 0; x != 0", {"cuts": [None], "facts": [fact("x != 0")]}, "not an ineq"),
    ("cones.cover", "x < 0; x: real (0, oo)", {"cuts": [None], "facts": [fact("x < 0")]}, "no such fact"),
    ("cones.cover", "0 < x; x: real (0, oo)", {"cuts": [None, None]}, "too many"),
    ("cones.cover", "0 <= -x", {"cuts": [None]}, "leaves a cone out"),
    ("cones.cover", f"y <= x; {PAIR}", {"cuts": ORDERS}, "do not show"),
    ("cones.cover", f"2*x*y < x**2 + y**2; {PAIR}", {"cuts": ORDERS}, "do not show"),
    ("cones.cover", "0 < x; x: real [0, oo)", {"cuts": [None]}, "do not show"),
    ("cones.cover", f"y < x; {PAIR}; y <= x", {"cuts": REVERSED, "facts": [fact("y <= x")]}, "do not"),
    ("cones.cover", "0 <= 1/(x - 1); x: real (0, 1)", {"cuts": [None]}, "do not show"),
    ("cones.cover", "sqrt(x**2 + 1) <= x; x: real (0, oo)", HYPOTENUSE, "do not show"),
    ("cones.cover", "sqrt(x**2 + 1) <= -x - 2; x: real (0, oo)", HYPOTENUSE, "do not show"),
    ("cones.cover", f"y <= x; {PAIR}", {"cuts": [(0, 1, 0), None, None]}, "no such cut"),
    ("cones.cover", f"y <= x; {PAIR}", {"cuts": [(0, 0, 1), None, None]}, "no such cut"),
    ("cones.cover", f"y <= x; {PAIR}", {"cuts": [(0, -3, 1), None, None]}, "no such cut"),
    ("algebra.signs", "0 < x**2", {}, "do not show"),
    ("algebra.laws", "0 < x", {"laws": [("positive", [X])]}, "no such law"),
    ("algebra.laws", "0 < v[0]; v: vector(2)", {"laws": [("trichotomy", [e("v")])]}, "expected a scalar"),
    ("algebra.z3", "0 < x", Z3 | {"steps": 0}, "no limit"),
    ("algebra.z3", "0 < x**2", Z3, "answers sat"),
    ("algebra.z3", "0 < exp(x)", Z3, "answers sat"),
    ("boxes.cover", "0 < x", {"cuts": [None] * 100_001}, "more than"),
    ("boxes.cover", "0 < x; x: real [1, 2]", {"cuts": [None, None]}, "too many"),
    ("boxes.cover", "x*(1 - x) <= 0.24; x: real [0, 1]", {"cuts": [None]}, "not seen to hold"),
    ("boxes.cover", "1/x != 0; x: real [0, 1]", {"cuts": [None]}, "not seen to hold"),
    ("boxes.cover", "gamma(n**2 - 3*n + 3) > 1.1; n: integer [0, 5]", {"cuts": [None]}, "not seen to hold"),
    ("boxes.cover", "loggamma(n**2 - 3*n + 3) > 0; n: integer [0, 5]", {"cuts": [None]}, "not seen to hold"),
    (
        "boxes.cover",
        "Piecewise((v[0], x > 2), (exp(x) - x, True)) > 1; x: real [0, 1]; v: vector(2)",
        {"cuts": [None]},
        "not seen to hold",
    ),
    ("boxes.cover", "0 < x", {"cuts": [("y", Fraction(0))]}, "no such cut"),
    ("boxes.cover", "x <= 0.5; x: real [0, 1]", {"cuts": [("x", Fraction(1, 2)), None]}, "leaves a box out"),
    ("enumeration.every_point", "1 < 0", within(), "one range for each"),
    ("enumeration.every_point", "x == x**2; x: real [0, 1]", within((0, 1)), "not a range of integers"),
    ("enumeration.every_point", "n < 0; n: integer", within((0, 10**11)), "too many points"),
    ("enumeration.every_point", "n < 0; n: integer", within((2**63, 2**63)), "too wide"),
    ("enumeration.every_point", "eye(n) == 2*eye(n); n: integer", within((1, 2)), "not integer arithmetic"),
    ("enumeration.every_point", "n/2 <= 1; n: integer", within((0, 3)), "not integer arithmetic"),
    ("enumeration.every_point", "2**n == 0; n: integer", within((-2, -1)), "no small whole power"),
    ("enumeration.every_point", "n**900*n**900*n**900 < 0; n: integer", within((3, 3)), "too long"),
    ("enumeration.every_point", "mod(1, n) < 9; n: integer", within((0, 4)), "divisor vanishes"),
    ("enumeration.every_point", "n**32*n**32 == 0; n: integer", within((2, 2)), "fails at a point"),
    ("enumeration.every_point", "n*m < 450000; n: integer; m: integer", within((1, 3), (1, 150000)), "fails"),
    ("identities.equal", "x < x", {}, "not a scalar equation"),
    ("identities.equal", "x == 0", {"multiples": [(num(1), fact("x == 0"))]}, "no such hypothesis"),
    ("identities.equal", "x == 0; x <= 0", {"multiples": [(num(1), fact("x <= 0"))]}, "a hypothesis is not"),
    ("identities.equal", "sqrt(x**2) == x", {}, "sides differ"),
    ("identities.equal", "exp(x) == 1", cited(("exp is 1", "x")), "no such identity"),
    ("identities.equal", "exp(x) == 1", cited(("log of an exp",)), "no such identity"),
    ("identities.equal", "exp(x) == 1", cited(("exp of a sum", "x")), "integer after each"),
    ("identities.equal", "exp(x) == 1", cited(("exp of a sum",)), "sides differ"),
    ("identities.equal", "gamma(x) == gamma(x - 1)", cited(("gamma from above", "x", "-1")), "natural"),
    ("identities.equal", "t == 0; t: real", cited(("abs", "1", "x")), "unknown variable"),
    ("identities.simplify", "x < 0 or 0 < x", {}, "not a scalar claim"),
    ("monotone.slope", "0 == x; x: real [0, 1]", slope(), "not an inequality"),
    ("monotone.slope", "y <= x - 1; x: real [0, 1]; y: real [x - 2, x]", slope(), "not free to move"),
    ("monotone.slope", "0 <= x; x: real [-1, 1]", slope(side=-2), "side"),
    ("monotone.slope", "0 < x; x: real [0, 2]", slope(steep=True), "belongs to the domain"),
    ("monotone.slope", "0 <= x", slope(), "no value at infinity"),
    ("monotone.slope", "0 <= x - 2*floor(x); x: real [0, 1]", slope(), "may jump"),
    ("monotone.concave", "0 <= -x**2", FLAT, "not bounded"),
    ("monotone.concave", "0 < x*(1 - x); x: real [0, 1]", FLAT | {"curved": True}, "belongs to the domain"),
    ("monotone.factor", "x <= 0", {"scale": num(1), "small": X, "large": num(0), "through": "cos"}, "incr"),
    ("roots.unique", "0 < x", only(X, True), "not a root"),
    ("roots.unique", "1 < 0", only(root("t**2 - 1", "-oo"), True), "no start"),
    ("squares.weighted", "0 < x; 0 <= x", terms(("1", "x <= 0"), ("1", "0 <= x")), "may be zero"),
    ("squares.weighted", "0 < x", {"terms": []}, "may be zero"),
    ("squares.weighted", "0 < x", terms(("1", "x < oo")), "does not compare"),
    ("squares.weighted", "x <= 1; x <= 2", terms(("1", "1 < x"), ("1", "x <= 2")), "do not add up"),
    ("squares.weighted", "0 <= x", square("x < 0", [[1]]), "no such size"),
    ("squares.weighted", "0 <= x", square("x < 0", [[1, 0], [0, 0.5]]), "squares is of another type"),
    ("squares.weighted", "0 <= 2*x", square("2*x < 0", [[0, 1], [1, 0]]), "not positive definite"),
    ("squares.weighted", "0 <= x**2 + 4*x + 1", square("x**2 + 4*x + 1 < 0", [[1, 4], [0, 1]]), "definite"),
    ("squares.weighted", "0 <= x", square("x < 0", [[1]], members=["1/x"]), "not of a polynomial"),
]  # fmt: skip

# The last entry is the conclusion of the one subgoal that fails.
STOPPED = [
    ("cones.cover", f"x*y <= 1; {PAIR}", {"cuts": ORDERS, "unit": e("(x + y)/2")}, "(x + y)/2 == 1"),
    ("cones.cover", "0 <= x/x; x: real [0, 1]", {"cuts": [None]}, "x != 0"),
    ("enumeration.every_point", "n < 2; n: integer [0, 2]", within((0, 1)), "0 <= n <= 1"),
    ("algebra.laws", "x == 3", {"laws": [("only zero", [root("t - 3"), X, num(0)])]}, "x == 3"),
    ("algebra.laws", "x < 1", {"laws": [("enclosure", [e("exp(1)"), num(1), num(2)])]}, "x < 1"),
    ("algebra.signs", "0 <= sqrt(x)", {}, "0 <= x"),
    ("algebra.laws", "0 <= x", {"laws": [("definition", [e("sqrt(x)")])]}, "0 <= x"),
    ("algebra.laws", "0 <= x; x < 0 or 0 <= sqrt(x)", {"laws": [("definition", [e("sqrt(x)")])]}, "0 <= x"),
    ("algebra.z3", "x/x == 1", Z3, "x != 0"),
    ("identities.equal", "x/x == 1", {}, "x != 0"),
    ("identities.equal", "y == 0; x*y == 0", {"multiples": [(1 / X, fact("x*y == 0"))]}, "x != 0"),
    ("identities.equal", "abs(x) == x", cited(("abs", "1", "x")), "0 <= 1*x"),
    ("identities.equal", "exp(x) == exp(x)", cited(("log of an exp", "1/x")), "x != 0"),
    ("identities.equal", "exp(x) == exp(x)", cited(("root", "x", "2")), "0 <= x"),
    ("limits.expand", f"{LIMIT} == x", {"part": e(LIMIT), "order": 2} | cited(("abs", "1", "x")), "0 <= 1*x"),
    ("identities.simplify", "abs(x) <= x", cited(("abs", "1", "x")), "0 <= 1*x"),
    ("cones.cover", "abs(x) <= x", {"cuts": [None, None]} | cited(("abs", "1", "x")), "0 <= 1*x"),
    ("identities.simplify", "exp(log(x)) <= x", cited(("exp of a log", "1", "x")), "0 < x"),
    ("monotone.slope", "0 <= x - 1; x: real [0, 2]", slope(), "0 <= -1"),
    ("monotone.slope", "0 <= 1 - x; x: real [0, 2]", slope(), "0 <= -1"),
    ("monotone.slope", "0 <= x + 0*log(2 - x); x: real [0, 2]", slope(), "0 < 2 - x"),
    ("monotone.slope", "0 <= (1 - x)**(1 - x)*0 + x; x: real [0, 1]", slope(), "0 < 1 - x"),
    ("monotone.slope", "0 < x; x: real [0, 2]", slope(), "0 < 0"),
    ("monotone.slope", "0 < x - x; x: real (0, 2)", slope(steep=True), "0 < 0"),
    ("monotone.concave", "0 <= x - 1; x: real [0, 2]", FLAT, "0 <= -1"),
    ("monotone.concave", "0 <= 1 - x; x: real [0, 2]", FLAT, "0 <= -1"),
    ("monotone.concave", "0 <= x*(x - 1); x: real [0, 1]", FLAT, "0 <= -2"),
    ("monotone.concave", "0 < x - x; x: real (0, 1)", FLAT | {"curved": True}, "0 < 0"),
    ("monotone.factor", "0 <= x/x", {"scale": num(1), "large": num(1)}, "x/x == 1"),
    ("monotone.factor", "0 <= x", {"scale": X * X, "large": num(1)}, "x == x*x*1"),
    ("monotone.factor", "0 <= x", {"scale": X, "large": num(1)}, "0 <= x"),
    ("monotone.factor", "0 < x**2", {"scale": num(1), "large": X * X}, "0 < x*x"),
    ("squares.weighted", "x <= 0", terms(("1", "0 < x"), ("1", "x <= 0")), "x <= 0"),
    ("squares.weighted", "x <= 0; 0 <= x", terms(("1", "0 < x"), ("-1", "0 <= x")), "0 <= -1"),
    ("squares.weighted", "x <= 0", terms(("0", "0 < x")), "0 < 0"),
    ("squares.weighted", "x/x <= 1", terms(("1", "1 < x/x")), "x != 0"),
    ("squares.weighted", "y <= 0; x*y == 0", terms(("1", "0 < y"), ("1/x", "x*y == 0")), "x != 0"),
    ("squares.weighted", "x**2 + 1 <= 0", square("0 < x**2 + 1", [[1, 0], [0, 1]], "-1"), "0 <= -1"),
]  # fmt: skip


@pytest.mark.parametrize("value", ["loggamma(x)", "log(gamma(x))", "polygamma(0, x)", "polygamma(1, x)"])
@pytest.mark.parametrize(("shift", "count"), [(0, 0), (0, 1), (-1, 0), (-1, 3), (2, 2)])
def test_what_stirlings_series_says_is_true_and_is_named(value, shift, count):
    step = apply("algebra.laws", goal("x < x"), stirling(value, shift, count))
    (fact,) = step.subgoals[0].hypotheses
    assert not broken(goal("x < x").showing(fact))
    assert step.trusts == ("stirling",)


@pytest.mark.parametrize(
    "fields", [stirling("x"), stirling("gamma(x)"), stirling("log(x)"), stirling(count=-1)]
)
def test_stirlings_series_says_nothing_of_other_values(fields):
    line = goal("x < x; x: real (0, oo)")
    assert apply("algebra.laws", line, fields).subgoals == (line,)


def _names(rows):
    return [f"{row[0]}: {row[1]}" for row in rows]


def test_every_rule_has_an_accepted_step():
    assert {row[0] for row in ACCEPTED} == {name for name, home in homes().items() if ".scalars." in home}


@pytest.mark.parametrize(("rule", "text", "fields"), ACCEPTED, ids=_names(ACCEPTED))
def test_a_true_step_leaves_nothing_false(rule, text, fields):
    assert not any(map(broken, apply(rule, goal(text), fields).subgoals))


@pytest.mark.parametrize(("rule", "text", "fields", "reason"), REFUSED, ids=_names(REFUSED))
def test_a_step_is_refused(rule, text, fields, reason):
    with pytest.raises(Refused, match=reason):
        apply(rule, goal(text), fields)


@pytest.mark.parametrize(("rule", "text", "fields", "failing"), STOPPED, ids=_names(STOPPED))
def test_one_subgoal_stops_a_false_step(rule, text, fields, failing):
    assert [to_text(g.conclusion) for g in apply(rule, goal(text), fields).subgoals if broken(g)] == [failing]


# Claims of existence have no counterexample on a grid. The last entry is the place of the false subgoal.
UNFOUNDED = [
    ("roots.unique", "1 < 0", only(root("t + 1"), False), 0),
    ("roots.unique", "1 < 0", only(root("t - 9"), False), 1),
    ("roots.unique", "1 < 0", only(root("1/(1 - t)"), False), 2),
    ("roots.unique", "1 < 0", only(root("(t - 1)*(t - 2)*(t - 3)"), False), 2),
    ("roots.unique", "1 < 0", only(root("(t - 1)*(t - 2)*(t - 3)"), True), 2),
    ("roots.unique", "1 < 0", only(root("(t - 1)*(t - 2)"), True), 3),
    ("roots.unique", "1 < 0", only(root("t - 1"), False) | {"points": [e("1/0")]}, 3),
]  # fmt: skip


@pytest.mark.parametrize(("rule", "text", "fields", "place"), UNFOUNDED, ids=_names(UNFOUNDED))
def test_a_root_or_a_sign_needs_each_condition(rule, text, fields, place):
    condition = apply(rule, goal(text), fields).subgoals[place]
    claim = condition.conclusion
    if claim.op in ("exists", "forall") and claim.args[1].op == "reals":
        # The body fails everywhere or somewhere, as the claim's being false requires.
        wider, _ = condition.introducing(*claim.args[:2])
        assert broken(wider.showing(claim.args[2]))
        assert claim.op == "forall" or not broken(wider.showing(negation(claim.args[2])))
    else:
        assert broken(condition)


def test_the_sign_of_zero_is_known_before_the_facts_are_read():
    assert not apply("algebra.signs", goal("0 <= 0; not is_integer(x); x > 17")).subgoals
    with pytest.raises(Refused, match="the signs do not show it"):
        apply("algebra.signs", goal("0 < 0; not is_integer(x); x > 19"))
