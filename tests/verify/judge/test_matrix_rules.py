"""Claims about arrays of every size: true ones are proved, and no rule adds a false fact."""

import re
from contextlib import suppress
from itertools import islice
from random import Random

import pytest

from verify.estimate.samples import sample_points
from verify.evaluate.analysis.arithmetic import decide
from verify.evaluate.point.ball import Outcome
from verify.judge.kernel import Refused, check
from verify.judge.rules.arrays.matrices import _cite, read
from verify.language.errors import Undecided, Undefined
from verify.language.rewrite import core, substitute
from verify.language.statement import Statement
from verify.language.tree import all_of, node, num
from verify.notation.text.claimfile import statement
from verify.prove.arrays import index_laws, matrices
from verify.prove.arrays.drafts import Draft, Unnamed
from verify.prove.engine import Cost, Prover
from verify.symbolic.indices.index_laws import Scalarised

DOMAINS = {
    **dict.fromkeys("dm", "integer [1, oo)"),
    "c": "real (0, oo)",
    **dict.fromkeys(["a", "q0", "q1"], "real"),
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
    ("rank(A) < d; det(A) == 0", "rank(A) < d - 1; det(A) == 0"),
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


def by_traces(claim):
    """The facts with some of the laws, and what each new variable stands for."""
    sources = list(matrices._drafted(claim, 1)[1].values())
    ring = Draft(claim)
    read(ring, distance=True)
    ring.finish()
    for source in Random(0).sample(sources, min(8, len(sources))):
        for use in source():
            with suppress(Refused):
                _cite(ring, *use)
    ring.settle(final=True)
    ring.written(ring.eye(num(1)))
    new = (name for name, _ in ring.variables if name not in claim.domains)
    return list(ring.facts), {name: core(ring._meaning(name)) for name in new}


def by_indices(claim):
    reader = Scalarised(claim)
    for name, operands in index_laws._candidates(reader, reader.claim):
        reader.cite(name, *operands)
    return list(reader.facts), {}


def outcomes(scalarised, texts, rng):
    """What a rule states about some quantities, and that it keeps their values, at admissible points."""
    claim = goal(
        ";".join([f"{texts[0]} <= {texts[1]}", *(f"{text} == q{i}" for i, text in enumerate(texts))])
    )
    free = Statement(claim.variables, (node("defined", claim.conclusion),), claim.conclusion)
    with suppress(Undecided, Undefined, Unnamed):
        facts, meanings = scalarised(claim)
        values = {h.args[1].value: h.args[0] for h in claim.hypotheses}
        for point in points(free, rng, 2):
            whole = [core(substitute(substitute(fact, meanings), values)) for fact in facts]
            yield from ((decide(fact, point, precisions=(96,)), texts, fact, point) for fact in whole)


@pytest.mark.parametrize(("scalarised", "quantity"), [(by_traces, invariant), (by_indices, entry_sum)])
def test_the_facts_that_a_rule_adds_hold_at_random_points(scalarised, quantity):
    rng = Random(1)
    found = [row for _ in range(10) for row in outcomes(scalarised, [quantity(rng), quantity(rng)], rng)]
    assert not [row for row in found if row[0] in (Outcome.FALSE, Outcome.UNDEFINED)]
    assert sum(row[0] is Outcome.TRUE for row in found) > 100


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("is_psd(X @ X.T + K); rank(polar(H @ X)) == d; X.T @ K @ X != zeros(m, m)", 1),
        ("A @ A == A; A == X @ pinv(X)", None),
    ],
)
def test_rewriting_forgets_hypotheses_about_other_things_unless_it_needs_them(text, kept):
    claim, prover = goal(text), Prover()
    prover.limit = 600
    proof = matrices.rewriting(claim, prover)
    assert "z3" not in check(proof, claim).trusts
    assert (len(proof.data["kept"]) if proof.rule == "logic.forget" else None) == kept
