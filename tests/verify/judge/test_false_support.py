"""Claims that fail only where samples seldom look are not supported, and their true twins are."""

import pytest

from verify import Claim, check, load
from verify.evaluate.point.interpreter import Scope
from verify.judge.support.far_draws import finds_undefined
from verify.notation.text.claimfile import statement

RUN = """[[claim]]
id = "run"
forall = { N = "integer [1, 5]" }
noise = { xi = "normal(0, 1)" }
sequence.x = { index = "t", from = 0, start = "0", next = "x[t]/2 + xi[t]" }
show = "E(sqrt(20 + %s)) <= 5"
"""


@pytest.mark.parametrize(
    ("law", "body", "undefined"),
    [
        ("normal(0, 1)", "sqrt(40 + z)", True),
        ("normal(0, 0)", "sqrt(40 + z)", False),
        ("normal(0, 1)", "log(abs(z))", False),
        ("uniform(0, 1)", "sqrt(z - 10^-6)", True),
        ("uniform(0, 1)", "1/sqrt(z*(1 - z))", False),
        ("gaussian(3)", "log(500 - norm(z))", True),
        ("sphere(3)", "sqrt(1 - z[0]^2)", False),
        ("mvnormal([0, 0], [[1, 1], [1, 1]])", "sqrt(50 + z[0] + z[1])", True),
        ("mvnormal([0, 0], [[1, 1], [1, 1]])", "sqrt(1 + z[0] - z[1])", False),
        ("discrete([1, -1], [1, 0])", "sqrt(z)", False),
    ],
)
def test_far_draws_stay_in_the_support_of_their_law(law, body, undefined):
    mean = statement(f"E({body}) == 0", random={"z": law}).core().conclusion.args[0]
    assert finds_undefined(mean, Scope({})) is undefined


@pytest.mark.parametrize(("inside", "verdict"), [("{}", "inconclusive"), ("abs({})", "supported")])
def test_a_mean_that_is_undefined_at_rare_draws_is_not_supported(inside, verdict, tmp_path):
    three = dict.fromkeys("xyz", "normal(0, 1)")
    plain = Claim("c", random=three, show=f"E(log(30 + {inside.format('x*y*z')})) <= 4", prove=False)
    (path := tmp_path / "run.toml").write_text(RUN % inside.format("x[N]"))
    (run,) = load(str(path))
    run.prove = False
    assert [check(claim).verdict for claim in (plain, run)] == [verdict] * 2


@pytest.mark.parametrize(("kind", "verdict"), [("convex(1)", "inconclusive"), ("smooth(1, 1)", "supported")])
def test_a_limit_over_a_class_is_tried_at_kinks(kind, verdict):
    show = "Limit((f(x + [h]) - f(x))/h, h, 0) == grad(f, x)[0]"
    claim = Claim("c", forall={"f": kind, "x": "vector(1)"}, show=show, prove=False)
    assert check(claim).verdict == verdict


@pytest.mark.parametrize(
    ("space", "norm", "euclidean"),
    [("vector(d)", "norm_1", "norm"), ("matrix(d, d)", "nuclear", "fro")],
)
def test_a_class_in_another_norm_has_members_that_are_less_smooth_in_the_euclidean(space, norm, euclidean):
    points = "d" if norm == "norm_1" else space
    forall = {"d": "integer [1, oo)", "f": f"smooth({points}, 1, {norm})", "x": space, "y": space}
    descent = "f(y) <= f(x) + dot(grad(f, x), y - x) + {}(y - x)^2/2"
    claims = (Claim("c", forall=forall, show=descent.format(n), prove=False) for n in (euclidean, norm))
    assert [check(claim).verdict for claim in claims] == ["rejected", "supported"]


@pytest.mark.parametrize(
    ("show", "holds"),
    [
        ('Limit((-1/2)^t, t, oo, "real") == 0', False),
        ('Limit((-1/2)^t, t, oo, "integer") == 0', True),
        ('Limit(trace(Matrix([[-1]])^t), t, oo, "integer") == 1', False),
        ('Limit(trace(Matrix([[-1]])^(2*t)), t, oo, "integer") == 1', True),
        ("Limit(iterate(z -> 2/z, 1, t), t, oo) == 1", False),
        ("Limit(iterate(z -> 2/(1 + z), 3, t), t, oo) == 1", True),
        ("Limit(Sum(trace(Matrix([[-1]])^k)/(k + 1), (k, 0, t)), t, oo) > 0", True),
    ],
)
def test_a_limit_is_sampled_at_both_parities_and_between_the_integers(show, holds):
    assert (check(Claim("c", show=show, prove=False)).verdict == "supported") is holds
