"""The laws of vectors and matrices, searched like claims, and the certificates that list them."""

import re
from random import Random

import pytest

from verify.estimate.samples import sample_points
from verify.evaluate.analysis.arithmetic import decide
from verify.evaluate.point.ball import Outcome
from verify.judge import kernel
from verify.judge.evidence import Certificate, Shows, Witness
from verify.judge.rules.arrays import matrices as matrix_rules
from verify.judge.rules.arrays.matrix_laws import LAWS, instance
from verify.judge.storage import restored, stored
from verify.language.statement import Statement
from verify.language.tree import all_of
from verify.notation.text.claimfile import statement
from verify.prove.arrays import index_laws, matrices, trace_laws
from verify.prove.engine import Cost, Prover
from verify.prove.solvers.selection import scalar_proof
from verify.search.stages import explore

DOMAINS = {
    **dict.fromkeys("dm", "integer [1, oo)"),
    **dict.fromkeys("abc", "real"),
    "j": "integer [-1, 3]",
    **dict.fromkeys("HG", "pd(d)"),
    **dict.fromkeys("KL", "psd(d)"),
    "N": "psd(m)",
    **dict.fromkeys("ST", "symmetric(d)"),
    **dict.fromkeys("AB", "matrix(d, d)"),
    **dict.fromkeys("XYZ", "matrix(d, m)"),
    **dict.fromkeys("xy", "vector(d)"),
}


def goal(text):
    """A conclusion, with its hypotheses after semicolons."""
    show, *assume = text.split(";")
    used = {"d", "m", *re.findall(r"\w+", text)}
    return statement(show, forall={k: v for k, v in DOMAINS.items() if k in used}, assume=assume).core()


def as_claim(name, operands):
    setting = goal(";".join(["0 < 1", *(f"defined({text})" for text in operands.split(";"))]))
    given = [goal(f"defined({text})").conclusion.args[0] for text in operands.split(";")]
    premises, conclusions = instance(setting, name, given)
    return setting.assuming(*premises).showing(all_of(conclusions)), premises


def broken(claim):
    found = explore(claim, stage=0, seed=0, brief=True)
    failures = (Shows.COUNTEREXAMPLE, Shows.UNDEFINED)
    return any(isinstance(w, Witness) and w.shows in failures and w.proof is not None for w in found)


# Operands in general position, or as near to it as lets random points meet the premises.
INSTANCES = [
    ("entrywise", "X; abs(X)"),
    ("entrywise", "-tabulate(x[i]^2, (i, d)); -abs(x)"),
    ("entry-bound", "x; j"),
    ("entry-bound", "-abs(tabulate(x[i] - i, (i, d))); j"),
    ("greatest-entry", "-x"),
    ("power-of-product", "a; b; c"),
    ("cancel", "A; X; abs(X)"),
    ("quadratic-form", "S"),
    ("square", "X"),
    ("vanishing", "a*X; Y.T"),
    ("absolute", "X"),
    ("signs", "X"),
    ("congruent", "X; N"),
    *(("attained", text) for text in ("eigmin(S)", "eigmax(S)", "opnorm(X)")),
    ("spectrum", "S"),
    ("diagonalise", "S"),
    ("semidefinite-values", "K; j"),
    ("gram-values", "X; j"),
    ("power-step", "A; j; x"),
    ("spectral-map", "S; opnorm(S @ S - a*eye(d))"),
    ("spectral-map", "H; dot(x, (inv(H) - H^j/2).T @ x)"),
    ("commuting", "K; K @ K + a*eye(d)"),
    ("pairing", "K; L"),
    ("trace-product", "K; L"),
    ("weighted-trace", "K; X; polar(Y.T); A"),
    ("gram", "K; N; X; Y"),
    ("gram", "K; N; X; Y; Z"),
    ("singular", "A"),
    ("rank-size", "X"),
    ("fixed-columns", "X @ pinv(X); X @ N"),
    ("fixed-rows", "pinv(X) @ X; K @ X"),
    *(("split", f"{norm}(A {op} B)") for norm in ("fro", "opnorm", "nuclear", "rank") for op in "-@"),
    *(("split", f"{end}(S {op} T)") for end in ("eigmin", "eigmax") for op in "+-"),
    ("split", "fro(X.T @ x)"),
    ("compare", "X"),
    ("holder", "X; Y"),
    ("holder", "x; y"),
    ("von-neumann", "X; Y"),
    ("ky-fan", "X; Y; j"),
    ("monotone", "K; K + L"),
    ("antitone", "K; K + L"),
]


def test_every_law_is_searched():
    assert {name for name, _ in INSTANCES} == LAWS.keys()


@pytest.mark.parametrize(("name", "operands"), INSTANCES)
def test_the_search_does_not_break_a_law(name, operands):
    claim, _ = as_claim(name, operands)
    assert not broken(claim)


def test_the_vector_that_attains_an_extreme_can_be_exhibited():
    """No search refutes that something exists, so here it is given."""
    for operands, matrix, vector in [
        ("eigmin(S)", "[[2, 0], [0, -3]]", "[0, 1]"),
        ("eigmax(S)", "[[2, 0], [0, -3]]", "[1, 0]"),
        ("opnorm(S)", "[[0, 0], [0, -3]]", "[0, 1]"),
    ]:
        v, _, body = as_claim("attained", operands)[0].conclusion.args
        values = {"d": "2", "S": matrix, v.value: vector}
        point = {name: goal(f"defined({text})").conclusion.args[0] for name, text in values.items()}
        assert decide(body, point) is Outcome.TRUE


def test_the_eigenbasis_can_be_exhibited_and_has_the_eigenvalues_in_ascending_order():
    claim, premises = as_claim("diagonalise", "A")
    q, domain, body = claim.conclusion.args

    def outcome(condition, matrix, basis="eye(2)"):
        values = {"d": "2", "A": matrix, q.value: basis}
        return decide(condition, {k: goal(f"defined({v})").conclusion.args[0] for k, v in values.items()})

    assert domain.op == "orthogonal"
    assert outcome(body, "[[16, 12], [12, 9]]", "[[3, 4], [-4, 3]]/5") is Outcome.TRUE
    assert outcome(body, "[[16, 12], [12, 9]]", "[[4, 3], [3, -4]]/5") is Outcome.FALSE
    assert outcome(all_of(premises), "[[0, 1], [0, 0]]") is Outcome.FALSE


SPECTRA = [
    ("svals(K)[i] == eigvals(K)[d - 1 - i]", "svals(S)[i] == eigvals(S)[d - 1 - i]"),
    ("svals(A @ A.T)[i] == svals(A)[i]^2", "svals(A @ A)[i] == svals(A)[i]^2"),
    ("implies(i >= m, svals(X @ X.T)[i] == 0)", "implies(i >= m - 1, svals(X @ X.T)[i] == 0)"),
]


@pytest.mark.parametrize(("true", "false"), SPECTRA)
def test_ordered_spectra_are_compared_at_every_index(true, false):
    claim, other = (goal(f'forall(i, "integer [0, d - 1]", {text})') for text in (true, false))
    kernel.check(Prover().run(claim, steps=2500, cost=Cost.MODERATE), claim)
    assert broken(other)


# A law, its operands, and the place of a premise without which it fails.
PREMISES = [
    ("entrywise", "X; Y", 0),
    ("entry-bound", "x; a", 0),
    *(("entry-bound", "x; j", k) for k in (1, 2)),
    *(("power-of-product", text, k) for k, text in enumerate(["a; b; c", "a; b; c", "0; b; c"])),
    ("power-step", "K; a; x", 1),
    ("cancel", "A; X; Y", 0),
    ("cancel", "0*A; X; Y", 1),
    ("quadratic-form", "S", 1),
    ("congruent", "X.T; S", 0),
    ("spectrum", "[[0, a], [-a, 0]]", 0),
    *(("semidefinite-values", text, k) for k, text in enumerate(["S; j", "K; a", "K; j", "K; j"])),
    *(("gram-values", text, k) for k, text in enumerate(["X; a", "X; j", "X; j"])),
    *(("commuting", text, k) for k, text in enumerate(["S; eye(d)", "eye(d); S", "K; L"])),
    *((name, text, k) for name in ("pairing", "trace-product") for k, text in enumerate(["S; K", "K; S"])),
    ("weighted-trace", "S; A", 0),
    *(("gram", text, k) for k, text in enumerate(["S; N; X; Y", "N; S; X.T; Y.T"])),
    ("fixed-columns", "[[1, 0], [0, a]]; [[1], [0]]", 0),
    ("fixed-columns", "0*A; X", 1),
    ("fixed-rows", "[[1, 0], [0, a]]; [[1, 0]]", 0),
    ("fixed-rows", "0*A; X.T", 1),
    *(("ky-fan", text, k) for k, text in enumerate(["X; 0*X; a^2/(1 + a^2)", "X; Y; j", "X; Y; j"])),
    *(("monotone", text, k) for k, text in enumerate(["S; S + K", "K; L"])),
    *(("antitone", text, k) for k, text in enumerate(["-H; G", "H; G", "K; K + H"])),
]


@pytest.mark.parametrize(("name", "operands", "place"), PREMISES)
def test_a_law_fails_without_a_premise(name, operands, place):
    claim, premises = as_claim(name, operands)
    kept = tuple(h for h in claim.hypotheses if h is not premises[place])
    weaker = Statement(claim.variables, kept, claim.conclusion)
    assert any(
        decide(all_of(weaker.facts()), point) is Outcome.TRUE
        and decide(weaker.conclusion, point) in (Outcome.FALSE, Outcome.UNDEFINED)
        for point in sample_points(weaker, Random(0), 200, spread=2)
    )


def listed(proof):
    return [
        *(proof.data or {}).get("laws", ()),
        *(use for premise in proof.premises for use in listed(premise)),
    ]


NEEDS_LAWS = [
    ("dot(x, S @ x) <= eigmax(S)*dot(x, x)", {"spectrum", "pairing"}),
    ("dot(x, H @ y)^2 <= dot(x, H @ x)*dot(y, H @ y)", {"gram"}),
    ("trace(K @ L) <= trace(K)*trace(L)", {"trace-product"}),
    ("Sum(abs(x[i]), (i, 0, d - 1))^2 <= d*Sum(x[i]^2, (i, 0, d - 1))", {"cauchy-schwarz"}),
    ("x[0]^2 <= Sum(x[i]^2, (i, 0, d - 1))", {"term"}),
]


@pytest.mark.parametrize(("text", "names"), NEEDS_LAWS)
def test_a_stored_proof_lists_its_laws_and_does_not_depend_on_the_order_of_the_search(
    text, names, monkeypatch
):
    def forget():
        kernel._applied.clear()
        for cached in (matrix_rules.reduced, matrices._drafted, index_laws.drafted):
            cached.cache_clear()

    claim = goal(text)
    proof = Prover().run(claim, steps=2500, cost=Cost.MODERATE)
    assert names == {name for name, _ in listed(proof)} & {*LAWS, "cauchy-schwarz", "term"}
    document = stored(claim, [Certificate((proof,))])

    families, candidates = trace_laws.Bounds.families, index_laws._candidates
    monkeypatch.setattr(trace_laws.Bounds, "families", lambda self: families(self)[::-1])
    monkeypatch.setattr(index_laws, "_candidates", lambda *args: list(candidates(*args))[::-1])
    forget()
    again, (certificate,) = restored(document)
    kernel.check(certificate.proofs[0], again)
    kernel.check(Prover().run(claim, steps=2500, cost=Cost.MODERATE), claim)
    forget()


def test_the_weights_that_select_among_many_hypotheses_are_kept_as_the_proof():
    chain = [f"t{i} <= 2*t{i + 1}" for i in range(20)]
    names = {f"t{i}": "real" for i in range(21)}
    claim = statement("t3 <= 8*t6", forall=names, assume=chain).core()
    prover = Prover()
    prover.limit = 250
    proof = scalar_proof(claim, prover, 250)
    assert kernel.check(proof, claim).trusts == ()
    assert proof.data["kept"] == list(claim.hypotheses[3:6])
    assert scalar_proof(statement("t3 <= 7*t6", forall=names, assume=chain).core(), prover, 250) is None
