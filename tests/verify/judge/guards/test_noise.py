"""Each refusal and each side condition of a rule about random sequences is what stops some false step."""

from fractions import Fraction

import pytest

from verify.judge.kernel import Refused, apply
from verify.judge.rules.noise.conditioning import compared
from verify.language.tree import node, num, var, walk
from verify.notation.text.claimfile import statement
from verify.notation.text.printer import to_text
from verify.prove.engine import Prover
from verify.symbolic.noise.chains import is_noisy

FORALL = {"N": "integer [0, oo)", "d": "integer [1, oo)", "c": "real", "u": "vector(d)"}
N, C = var("N"), var("c")
# The variables that the chain of each goal below has.
X, T = var("x1"), var("t1")
COIN, CENTRED = "discrete([1, -1], [1/2, 1/2])", "centred(d, 1)"


def goal(show, step="x[t] + z[t]", law="normal(0, 1)", start="0", *, assume=(), noise=None, **forall):
    sequence = {"x": {"index": "t", "from": 0, "start": start, "next": step}}
    keys = {"noise": {"z": law, **(noise or {})}, "sequence": sequence, "assume": list(assume)}
    return statement(show, forall=FORALL | forall, **keys).core()


def walking(show, step="x[t] + z[t]", law=CENTRED, **keys):
    return goal(show, step, law, "u", **keys)


def unproved(claim, rule, **fields):
    """The conclusions of the subgoals that the provers cannot show."""
    subgoals = apply(rule, claim, fields).subgoals
    return [to_text(g.conclusion) for g in subgoals if Prover().run(g, steps=250) is None]


def part(claim):
    return [e for e in walk(claim.conclusion.args[0]) if is_noisy(e.args[3] if e.op == "sum" else e)][-1]


def positive(e):
    return node("lt", 0, e)


SAME = "E({0}) <= E({0})".format
NO_CONTROL = [(node("zeros", var("d")), num(0))]


@pytest.mark.parametrize(
    ("claim", "reason"),
    [
        (goal("E(x[N]) != 1"), "not a comparison"),
        (goal(SAME("1/(x[N]^2 + abs(x[N]))")), "may not exist"),
        (goal(SAME("exp(x[N]^2)")), "may not exist"),
        (goal(SAME("x[N]"), "exp(x[t] + z[t])"), "may not exist"),
        (goal(SAME("x[N]"), "Piecewise((1/z[t], z[t] != 0), (0, True))", "uniform(0, 1)"), "may not exist"),
        (goal(SAME("tanh(g(x[N]))"), g="function"), "may not exist"),
        (walking(SAME("norm(x[N])^3")), "may not exist"),
        (walking(SAME("norm(x[N])^(2 + 1/10^20)")), "may not exist"),
        (walking(SAME("norm(x[N])^2"), "norm(x[t])*x[t] + z[t]"), "may not exist"),
        (walking(SAME("norm(x[N])^2"), "x[t] + norm(z[t])*z[t]"), "may not exist"),
        (walking(SAME("f(x[N])"), law="gaussian(d)", f="convex(d)"), "may not exist"),
        (walking(SAME("dot(x[N], u)"), "x[t] + z[t] + w[t]", noise={"w": CENTRED}), "another stream"),
        (walking("E(dot(x[N + 1], u)) <= E(dot(x[N], u))"), "no one law"),
        # Each of these draws has gone into the state, and is not independent of it.
        (goal("E(x[N + 1]*z[N]) <= E(x[N]*z[N - 1])", N="integer [1, oo)"), "in the past"),
        (goal("E(x[N + 1]) == E(x[N])", "x[t]*z[t] + z[t + 1]"), "share a draw"),
        (goal("E(x[N]*z[N]) == 0", "x[t] + z[t]*z[0]"), "no fixed distance"),
        (goal("E(x[N]*z[N]) == 0", start="z[N]"), "no fixed start"),
        (goal("E(x[N]*z[N]) == 0", "z[N]"), "no fixed distance"),
        (goal(SAME("x[N + 1/c - 1/c]")), "may be undefined"),
        (goal(SAME("Integral(x[N]/s, (s, 0, 1))")), "under integral"),
    ],
)
def test_conditioning_refuses(claim, reason):
    with pytest.raises(Refused, match=reason):
        apply("noise.condition", claim, {"clock": N})


@pytest.mark.parametrize(
    ("body", "law", "reason"),
    [
        # Each term has a mean square, and the one at this random index has none.
        ("norm(x[floor(norm(z[0])^2)])^2", "gaussian(d)", "random or infinite"),
        ("Sum(norm(z[k]), (k, 0, oo))", "gaussian(d)", "random or infinite"),
        ("norm(tabulate(norm(z[0]), (i, 1 + floor(norm(z[0])))))^2", CENTRED, "may not exist"),
    ],
)
def test_a_mean_need_not_exist_where_an_index_or_a_size_is_not_fixed(body, law, reason):
    with pytest.raises(Refused, match=reason):
        apply("noise.pathwise", walking(f"0 <= E({body})", "3*x[t] + z[t]", law))


@pytest.mark.parametrize(
    "start", ["Sum(exp(-(k*w^4)), (k, -1, 1))", "tabulate(exp(-((k - 1)*w^4)), (k, 2))[0]"]
)
def test_an_index_has_not_the_sign_of_a_variable_of_its_name(start):
    sequence = {"x": {"index": "t", "from": 0, "start": start, "next": "x[t] + z[t]"}}
    keys = {"random": {"w": "normal(0, 1)"}, "noise": {"z": "normal(0, 1)"}, "sequence": sequence}
    claim = statement(SAME("x[N]"), forall=FORALL | {"k": "real (1, oo)"}, **keys).core()
    with pytest.raises(Refused, match="may not exist"):
        apply("noise.condition", claim, {"clock": N})


@pytest.mark.parametrize(
    ("claim", "fields", "left"),
    [
        (goal("E(x[N + 1]^2) == E(x[N]^2) + 1"), {}, None),
        (goal("E(x[N + 1]^2) == E(x[N]^2)"), {}, "E("),
        (goal(SAME("x[N]"), N="integer"), {}, "0 <= N"),
        (goal(SAME("x[N]"), "x[t] + z[t]/t"), {}, "t1 != 0"),
        (goal(SAME("x[N]"), "x[t] + sqrt(z[t])", COIN), {}, "0 <= -1"),
        (goal(SAME("x[N]"), start="1/c"), {}, "c != 0"),
        (goal(SAME("x[N]"), law="normal(0, c)"), {}, "0 <= c"),
        (goal("0 < E(x[N])", "x[t] + z[t]^2", start="1"), {"invariant": positive(X)}, None),
        (goal("0 < E(x[N])", "x[t] + z[t]^2"), {"invariant": positive(X)}, "0 < 0"),
        (goal("0 < E(x[N])", "x[t] - z[t]^2", start="1"), {"invariant": positive(X)}, "0 < x1 -"),
    ],
)
def test_conditioning_leaves(claim, fields, left):
    found = unproved(claim, "noise.condition", clock=N, **fields)
    assert found == [] if left is None else len(found) == 1 and left in found[0]


def test_a_hypothesis_is_taken_off_only_with_a_weight_of_its_sign():
    claim = goal("E(x[N]) <= 0", assume=["0 <= E(x[N])"])
    using = [(claim.hypotheses[0], num(-1))]
    assert unproved(claim, "noise.condition", clock=N, using=using) == ["0 <= -1"]
    with pytest.raises(Refused, match="needs equations"):
        compared(goal("E(x[N]) == 0", assume=["0 <= E(x[N])"]), [(claim.hypotheses[0], num(1))])


def test_controls_use_only_what_is_known_of_a_draw():
    zero, z = NO_CONTROL[0][0], var("z1", var("d"))

    def left(show, controls, law=CENTRED):
        return unproved(walking(show, law=law), "noise.condition", clock=N, controls=controls)

    assert left("E(norm(z[N])^2) <= 1", [(zero, num(1))]) == []
    assert left("1 <= E(norm(z[N])^2)", [(zero, num(-1))]) == ["0 <= -1"]
    assert left("E(norm(z[N])^2) == 1", [(zero, num(1))]) == ["1 == 0"]
    assert left("E(norm(z[N])^2) <= 1", [(zero, num(1))], "gaussian(d)")
    unit = "sphere(d)"
    assert left("E(norm(c*z[N])^2) <= c^2", [(zero, num(1))], unit) == []
    assert left("E(norm(c*z[N])^2) <= 1", [(zero, num(1))], unit)
    assert left("E(dot(2*z[N] - z[N], z[N])) <= 0", NO_CONTROL, unit)
    assert left("E(dot(sign(z[N][0])*z[N], u)) <= 0", [(-var("u", var("d")), num(0))], unit)
    assert left("E(dot(0*(sqrt(c)*z[N]), u)) <= 0", NO_CONTROL, unit)[-1] == "0 <= c"
    for show, controls, law, reason in [
        ("E(norm(z[N])^2) <= 0", [(-z, num(0))], CENTRED, "unknown variable"),
        ("E(norm(z[N])^2) <= 1", [], CENTRED, "needs its control"),
        ("E(dot(z[N], u)) <= 0", NO_CONTROL, "mvnormal(u, eye(d))", "may not be centred"),
    ]:
        with pytest.raises(Refused, match=reason):
            left(show, controls, law)


def test_a_comparison_along_every_path_still_needs_its_means():
    assert apply("noise.pathwise", walking(SAME("norm(x[N])^2")), None)
    with pytest.raises(Refused, match="may not exist"):
        apply("noise.pathwise", walking("0 <= E(norm(x[N])^4)"), None)
    with pytest.raises(Refused, match="no vector"):
        apply("noise.pathwise", goal(SAME("x[N]")), None)


def test_moments_follow_only_their_own_recursion():
    one, zero = num(1), num(0)

    def left(claim, features=(X**2,), row=(one, one), weights=(one, zero)):
        fields = {"features": features, "rows": [row], "weights": weights}
        return unproved(claim, "noise.moments", part=part(claim), **fields)

    assert left(goal("E(x[N]^2) == N")) == []
    assert len(left(goal("E(x[N]^2) == 0"), row=(one, zero))) == 1
    assert len(left(goal("E(x[N]^2) == 2*N"), weights=(num(2), zero))) == 1
    assert left(goal("E(x[N]^2) == 0", "x[t]*z[t]", N="integer"), row=(one, zero))
    # Each step keeps the mean of x, were there one.
    wild = "x[t] + z[t]*exp(x[t]^2)"
    assert left(goal("E(x[N]) == 0", wild), [X], (one, zero)) == ["0 <= x1"]
    with pytest.raises(Refused, match="may not exist"):
        left(goal("E(z[N]*exp(x[N]^2)) == 0"), weights=(zero, zero))
    with pytest.raises(Refused, match="measurable"):
        left(goal("E(g(x[N])) == 0", g="function"))
    with pytest.raises(Refused, match="another length"):
        left(goal("E(x[N]^2) == 0"), row=(one,))


EVER = 'P(exists(k, "integer [0, N]", x[k] >= 2))'


@pytest.mark.parametrize(
    ("show", "potential", "left"),
    [
        (f"{EVER} <= N/4", (X**2 + N - T) / 4, None),
        (f"{EVER} <= 0", X**2 / 4, "E("),
        (f"{EVER} <= 0", X / 2, "0 <= x1/2"),
        (f"{EVER} <= N/5", (X**2 + N - T) / 5, "1 <= "),
        ("E(x[N]^2) <= N", X**2 + N - T, None),
        ("E(x[N]^2) <= 0", num(0), "x1**2 <= 0"),
        ("E(-exp(exp(x[N]))) <= 0", num(0), "0 <= -exp"),
        ("Sum(P(x[k] == 0), (k, 0, N)) <= 1", num(1), "1 <= 1 - "),
    ],
)
def test_a_supermartingale_leaves(show, potential, left):
    claim = goal(show)
    step = apply("noise.supermartingale", claim, {"part": part(claim), "potential": potential})
    found = [to_text(g.conclusion) for g in step.subgoals[1:] if Prover().run(g, steps=250) is None]
    assert found == [] if left is None else len(found) == 1 and left in found[0]


@pytest.mark.parametrize(
    ("claim", "reason"),
    [
        (goal('P(exists(k, "integer [0, N]", x[k] + z[k] >= 2)) <= 1'), "beyond the state"),
        (goal('P(exists(k, "integer [-1, N]", x[k] >= 2)) <= 1'), "before the run"),
        (goal('P(exists(k, "real [0, N]", x[k] >= 2)) <= 1'), "not a range"),
        (goal("P(g(x[N]) >= 2) <= 1", g="function"), "measurable"),
    ],
)
def test_a_supermartingale_refuses(claim, reason):
    with pytest.raises(Refused, match=reason):
        apply("noise.supermartingale", claim, {"part": part(claim), "potential": num(1)})


@pytest.mark.parametrize(
    ("drift", "bound", "a", "b", "unmet"),
    [
        ("1/2", "range", "-3/2", 2, 0),
        ("1/4", "range", "-5/4", 2, 1),
        ("1/8", "range", "-1/8", 1, 1),
        ("1/8", "range", "-9/8", 1, 1),
        ("3/4", "variance", "-3/4", 1, 0),
        ("1/4", "variance", "-1/4", 1, 1),
        ("1/4", "variance", "-1/4", 4, 1),
    ],
)
def test_the_bounds_on_an_exponential(drift, bound, a, b, unmet):
    claim = statement(f"E(exp(z - {drift})) <= 1", random={"z": COIN}).core()
    y = claim.conclusion.args[0].args[2].args[0]
    assert (
        len(unproved(claim, "noise.exponential", terms=[(num(1), y, bound, num(Fraction(a)), num(b))]))
        == unmet
    )


@pytest.mark.parametrize(
    ("show", "c", "left"),
    [
        ("E(-exp(z - 1)) <= -1", -1, "0 <= -1"),
        ("E(exp(z - 1)) <= 0", 1, "1 <= 0"),
        ("E(9*exp(z - 1)) <= 1", 1, "9*exp("),
    ],
)
def test_a_sum_of_exponentials_has_to_be_the_body_and_below_the_bound(show, c, left):
    claim = statement(show, random={"z": COIN}).core()
    y = next(e for e in walk(claim.conclusion) if e.op == "exp").args[0]
    found = unproved(claim, "noise.exponential", terms=[(num(c), y, "range", num(-2), num(2))])
    assert found and all(left in text for text in found)


def recursion(show, step, **forall):
    sequence = {"x": {"index": "t", "from": 0, "start": "1", "next": step}}
    return statement(show, forall=forall, sequence=sequence).core()


def settled(claim, trend, *factors):
    limit = claim.conclusion.args[0]
    run = next(e for e in walk(limit) if e.op == "recur")
    return unproved(claim, "linear.settles", part=limit, trends=[(run, trend, factors)])


def test_only_a_stable_recursion_settles():
    zero, half = "Limit(x[n], n, oo) == 0", num(-1) / 2
    assert settled(recursion(zero, "x[t]/2"), [], [half]) == []
    assert settled(recursion(zero, "-x[t]"), [], [num(1)]) == ["0 < 0"]
    assert len(settled(recursion(zero, "2*x[t]"), [], [num(1) / 2, num(-9) / 4])) == 1
    assert settled(recursion(zero, "x[t]/2 + 0/c", c="real"), [], [half]) == ["c != 0"]
    for show, step, reason in [
        (zero, "x[t]/2 + 1", "does not hold"),
        (zero, "x[t]/2 + t*(t - 1)*(t - 2)*(t - 3)", "steady"),
        (zero, "x[t]/2 + x[t]^2 - x[t]^3", "affine"),
        (zero, "x[t]/2 + 0/(x[t] - 1/8)", "steady"),
        ("Limit(2^n*x[n], n, oo) == 0", "x[t]/2", "magnify"),
        ("Limit(1/(x[n] + 1/n), n, oo) == 0", "x[t]/2", "magnify"),
    ]:
        with pytest.raises(Refused, match=reason):
            settled(recursion(show, step), [], [half])


def test_only_an_unstable_recursion_grows():
    assert apply("linear.grows", recursion("not bigO(x[n], n^3, n, oo)", "2*x[t]"), None)
    for show, step, reason in [
        ("not bigO(x[n], 1, n, oo)", "2*x[t] - 1", "may not grow"),
        ("not bigO(x[n], n, n, oo)", "x[t] + 1", "may not grow"),
        ("not bigO(x[n], 3^n, n, oo)", "2*x[t]", "magnify"),
        ("not bigO(x[n], 1, n, oo)", "x[t]/pi", "not rational"),
    ]:
        with pytest.raises(Refused, match=reason):
            apply("linear.grows", recursion(show, step), None)


def test_a_rate_needs_a_scale_that_is_defined_and_for_a_bound_positive():
    falling = recursion("bigO(x[n], 0, n, oo)", "x[t]/2")
    rate = falling.conclusion
    run = next(e for e in walk(rate) if e.op == "recur")
    assert "0 < 0" in unproved(falling, "linear.settles", part=rate, trends=[(run, [], [[num(-1) / 2]])])
    assert len(unproved(recursion("not bigO(x[n], 1/c, n, oo)", "2*x[t]", c="real"), "linear.grows")) == 1
    undefined = recursion("not bigO(x[n], 1, n, oo)", "2*x[t] + 0/c", c="real")
    assert unproved(undefined, "linear.grows") == ["c != 0"]
