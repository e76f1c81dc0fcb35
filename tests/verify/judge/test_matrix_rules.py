"""Claims about arrays of every size: true ones are proved, and no rule adds a false fact."""

import re
from fractions import Fraction
from itertools import islice
from random import Random

import pytest

from verify.estimate.questions import counterexample
from verify.estimate.samples import midpoint, sample_points
from verify.evaluate.analysis.arithmetic import decide, enclose
from verify.evaluate.point.ball import Outcome
from verify.judge.kernel import Refused, apply, check
from verify.language.errors import Undecided, Undefined
from verify.language.rewrite import core
from verify.language.tree import all_of, eq, le, truth
from verify.notation.text.claimfile import statement
from verify.prove.arrays import index_laws, matrices
from verify.prove.engine import Cost, Prover

DOMAINS = {
    **dict.fromkeys("dm", "integer [1, oo)"),
    "c": "real (0, oo)",
    "a": "real",
    "H": "pd(d)",
    "K": "psd(d)",
    "S": "symmetric(d)",
    "U": "orthogonal(d)",
    **dict.fromkeys("AB", "matrix(d, d)"),
    **dict.fromkeys("XY", "matrix(d, m)"),
    **dict.fromkeys("xy", "vector(d)"),
    "p": "simplex(d)",
    "u": "unit(d)",
}
ROWS = "(i, 0, d - 1)"


def goal(text):
    """A conclusion, with its hypotheses after semicolons."""
    show, *assume = text.split(";")
    used = {"d", "m", *re.findall(r"\w+", text)}
    return statement(show, forall={k: v for k, v in DOMAINS.items() if k in used}, assume=assume).core()


def prove(claim, *, trusting=False):
    prover = Prover()
    if trusting:
        # Without its sample points, only the rules stand between the prover and a false claim.
        prover.looks_false = lambda _: False
    return prover.run(claim, steps=250 if trusting else 2500, cost=Cost.MODERATE)


PAIRS = [
    ("dot(X, polar(X)) == nuclear(X)", "dot(X, polar(X)) == fro(X)"),
    ("polar(U @ X) == U @ polar(X)", "polar(H @ X) == H @ polar(X)"),
    ("polar(X) @ polar(X).T == eye(d); rank(X) == d", "polar(X).T @ polar(X) == eye(m); rank(X) == d"),
    ("polar(c*eye(d) + outer(u, u)) == eye(d)", "polar(c*eye(d) - outer(u, u)) == eye(d)"),
    (
        "nuclear(eye(d) - a*outer(u, u)) == d - 1 + abs(1 - a)",
        "nuclear(eye(d) - a*outer(x, x)) == d - 1 + abs(1 - a)",
    ),
    (
        "sqrtm((K - a*H) @ (K - a*H)) == sqrtm((a*H - K) @ (a*H - K))",
        "sqrtm((K - a*H) @ (K - a*H)) == sqrtm((a*H + K) @ (a*H + K))",
    ),
    ("sqrtm(K @ K) == K", "sqrtm(S @ S) == S"),
    ("inv(H) @ H == eye(d)", "pinv(K) @ K == eye(d)"),
    ("dot(X, Y) <= nuclear(X); opnorm(Y) <= 1", "dot(X, Y) <= fro(X); opnorm(Y) <= 1"),
    ("dot(x, S @ x) <= eigmax(S)*dot(x, x)", "dot(x, A @ x) <= eigmax(S)*dot(x, x)"),
    ("opnorm(A @ B) <= opnorm(A)*opnorm(B)", "opnorm(A @ B) >= opnorm(A)*opnorm(B)"),
    ("is_psd(inv(H) - inv(H + K))", "is_psd(inv(H + K) - inv(H))"),
    ("trace(sign(K @ X).T @ K @ sign(K @ X)) > 0; K @ X != 0", "trace(X.T @ K @ X) > 0; X != 0"),
    (f"Sum(abs(x[i]), {ROWS}) <= sqrt(d)*norm(x)", f"Sum(abs(x[i]), {ROWS}) <= norm(x)"),
    (f"dot(x, sign(x)) == Sum(abs(x[i]), {ROWS})", "dot(sign(x), sign(x)) == d"),
    ("eigmin(S) >= c; forall(v, 'unit(d)', dot(v, S @ v) >= c)", "eigmin(S) >= c; dot(u, S @ u) >= c"),
    (
        f"trace(U.T @ A) == Sum(exp(x[i]), {ROWS}); A == U @ diag(tabulate(exp(x[i]), (i, d)))",
        f"trace(U.T @ A) == Sum(exp(y[i]), {ROWS}); A == U @ diag(tabulate(exp(x[i]), (i, d)))",
    ),
    ("dot(p, p) <= 1", "dot(p, p) < 1"),
    ("polar(diag(x)) == diag(sign(x))", "polar(A) == sign(A)"),
    (
        f"Sum(abs(x[i] + y[i]) - abs(y[i]), {ROWS}) <= dot(x, sign(x))",
        f"Sum(abs(x[i] + y[i]), {ROWS}) <= dot(x, sign(x))",
    ),
    ("Sum(x[i - 1], (i, 1, d)) == trace(diag(x))", "Sum(x[i], (i, 1, d - 1)) == trace(diag(x))"),
]


@pytest.mark.parametrize(("true", "false"), PAIRS)
def test_a_true_claim_is_proved_and_its_false_neighbour_is_not(true, false):
    check(prove(goal(true)), goal(true))
    assert prove(goal(false), trusting=True) is None


def test_a_claim_that_is_undefined_somewhere_is_not_proved():
    for text in [
        "fro(X)/fro(X) == 1",
        "inv(K) @ K == eye(d)",
        f"Sum(x[i]/x[i], {ROWS}) == d",
        "x[1] == x[1]",
    ]:
        assert prove(goal(text), trusting=True) is None


def points(claim, rng, count):
    """Admissible points, often of low rank, with repeated singular values, or of size 1."""
    admissible = all_of(claim.facts())
    found = (
        p for p in sample_points(claim, rng, 8 * count, spread=2) if decide(admissible, p) is Outcome.TRUE
    )
    return list(islice(found, count))


SQUARE = [
    "H", "K", "S", "U", "A", "X @ X.T", "X @ Y.T", "inv(H)", "pinv(K)", "sqrtm(K)", "polar(A)", "pinv(A)",
    "a*K", "X @ pinv(X)", "polar(K @ X) @ Y.T", "sign(a*A)", "outer(x, y)", "(H + K)", "(K - a*eye(d))",
    "diag(x)", "sqrtm(X @ X.T)",
    "diag(tabulate(x[i]^3/sqrt(y[i]^2 + c) - a, (i, d)))", "truncated_polar(a*A, 1)", "outer(u, u)",
    "diag(tabulate(exp(x[i]), (i, d)))",
    "(0*A)",
]  # fmt: skip
INVARIANTS = [
    "trace({})", "nuclear({})", "opnorm({})", "rank({})", "fro({})^2", "det({})", "dot(x, {} @ x)",
    "({})[0, 0]", "eigmin({0} + ({0}).T)", "eigmax(({0}).T @ {0})", "svals({})[0]",
    "Sum(svals({})[i], (i, 0, 0))", "Sum(svals({})[i]^2, (i, 0, d - 1))",
]  # fmt: skip
TERMS = [
    "x[i]", "y[i]^2", "p[i]", "abs(x[i])", "sign(a*x[i])", "abs(x[i] - y[i])", "K[i, i]", "S[i, 0]",
    "(A @ x)[i]", "indicator(i == 0)", "indicator(x[i] < y[i])", "indicator(x[i] != 0)", "sqrt(p[i])",
    "1/H[i, i]", "i", "eye(d)[0, i]", "Sum(X[i, j]^2, (j, 0, m - 1))", "(polar(diag(x)) @ y)[i]",
    "sign(diag(p) @ A)[i, i]", "Sum(x[j], (j, 0, d - 1))",
]  # fmt: skip


def invariant(rng):
    product = " @ ".join(f"({a})" for a in rng.choices(SQUARE, k=rng.choice([1, 1, 2])))
    return rng.choice(INVARIANTS).format(product)


def entry_sum(rng):
    return f"Sum({'*'.join(f'({t})' for t in rng.choices(TERMS, k=rng.randint(1, 3)))}, {ROWS})"


def consistent(scalars, texts, rng):
    """Pin some quantities to their values at a point: what the rule then states must have a solution."""
    claim = goal(";".join(["0 < 1", *(f"defined({text})" for text in texts)]))
    for point in points(claim, rng, 1):
        try:
            values = [(h.args[0], midpoint(enclose(h.args[0], point))) for h in claim.hypotheses]
            values = [(e, Fraction(round(v * 2**20), 2**20)) for e, v in values]
            pins = [
                c for e, v in values for c in (le(v - Fraction(1, 1000), e), le(e, v + Fraction(1, 1000)))
            ]
            pins += [eq(claim.variable(name), v) for name, v in point.items() if not v.shape]
            pinned = type(claim)(claim.variables, tuple(map(core, pins)), truth(False))
            scalar = scalars(pinned)
        except (Refused, Undecided, Undefined):
            continue
        status = counterexample(scalar, "nlsat", 60).status
        assert status != "unsat", (texts, point)
        return status == "sat"
    return False


def with_some_laws(rule, drafted, **fields):
    def scalars(claim):
        sources = list(drafted(claim)[1].values())
        chosen = Random(0).sample(sources, min(8, len(sources)))
        uses = ((name, tuple(operands)) for source in chosen for name, operands in source())
        return apply(rule, claim, {"laws": list(dict.fromkeys(uses)), **fields}).subgoals[0]

    return scalars


@pytest.mark.parametrize(
    ("scalars", "quantity"),
    [
        (
            with_some_laws("matrices.traces", lambda claim: matrices._drafted(claim, 1), distance=True),
            invariant,
        ),
        (with_some_laws("indices.generic", index_laws.drafted), entry_sum),
    ],
)
def test_the_facts_that_a_rule_adds_hold_at_random_points(scalars, quantity):
    rng = Random(1)
    assert sum(consistent(scalars, [quantity(rng) for _ in range(2)], rng) for _ in range(25)) > 12
