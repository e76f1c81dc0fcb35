"""Figure 3 and Appendix A.3: a bigram model with Zipf frequencies π, started at 0.

The proxy problem has H = diag(π) and X* = ππᵀ, so the first error is −X*. R rotates the Hessian.
"""

from collections.abc import Callable
from functools import cache

from theorems.lens.dynamics import plots, runs
from theorems.lens.dynamics.experiments import Tuning
from theorems.lens.model import GD, G, H, Method, PolarGD, SignGD, X, d, loss, m, semidefinite
from verify import Claim, Plot
from verify.math import (
    Abs,
    And,
    Eq,
    Held,
    Integer,
    Matrices,
    Matrix,
    Ne,
    Orthogonal,
    Rational,
    Real,
    Sum,
    Vectors,
    diag,
    dot,
    matrix,
    outer,
    quantity,
    sign,
    symbols,
    tabulate,
    vector,
)
from verify.simulate import Lab

alpha, k, n = symbols("alpha k n")
R = matrix("R", d, d)

zipf = quantity(r"\pi", tabulate(lambda i: (i + 1) ** -alpha, d) / Sum(k**-alpha, (k, 1, d)))
D, target = diag(zipf), outer(zipf, zipf)

setting = {d: Integer.at_least(1), alpha: Real.above(0), R: Orthogonal(d)}
turned = [{d: 2, alpha: 1, R: Matrix([[3, -4], [4, 3]]) / 5}]


def same_progress(method: Method, rotated_target: Held) -> Held:
    """The best first step gains as much on the rotated problem as on the diagonal one."""
    rotated = method(R.T @ D @ R, -rotated_target, r"\text{rotated}")
    return Eq(rotated.progress, method(D, -target, r"\text{diagonal}").progress)


@cache
def kept(method: str, exponent: float) -> Held:
    def ratio(lab: Lab, draw: int) -> float:
        rotated, diagonal = (runs.speed(runs.zipf(lab, draw, method, exponent, r)) for r in (True, False))
        return rotated / diagonal

    return runs.in_every_draw(rf"\text{{speed that {method} keeps at }} \alpha = {exponent:g}", ratio)


def unaffected(run: Callable[[Lab, bool], Tuning]) -> Held:
    def ratio(lab: Lab, draw: int) -> float:
        return runs.speed(run(lab, True)) / runs.speed(run(lab, False))

    return runs.over_draws(r"\text{speed that PolarGD keeps}", max, ratio, 1) > Rational(3, 4)


FULL_SIZE = (
    f"the paper's d = 100 and α = 1, one rotation, and {runs.STEPS} steps, since it gives no horizon; "
    "'unaffected' is read as keeping three quarters of the decades gained in a step"
)

polar_ignores_the_rotation = Claim(
    "lens/figure-3",
    title="With a library's SVD, rotating the Hessian and not the target leaves PolarGD unaffected",
    source="Figure 3",
    show=unaffected(runs.zipf_with_a_library_svd),
    special_case=FULL_SIZE,
    note="The step is UVᵀ with all d singular vectors, as a library's thin SVD of a square matrix gives "
    "them. The gradient starts at rank one, so that choice matters: see lens/figure-3.rank-cut.",
    cites=["lens/proposition-9.iii"],
    plots=[Plot("Figure 3 for one rotation: the relative loss at the tuned rate.", plots.zipf)],
)

rank_cut_polar_ignores_the_rotation = Claim(
    "lens/figure-3.rank-cut",
    title="The same holds for the PolarGD of equation 2, whose SVD is cut at the rank of the gradient",
    source="Figure 3 with equation 2",
    show=unaffected(runs.zipf_at_full_size),
    special_case=FULL_SIZE,
    expect="rejected",
    finding="wording",
    note="Say which SVD the experiment used. The target ππᵀ has rank one, so the PolarGD of the theory is GD "
    "on this problem, and the rotation nearly halves its speed. The figure is reproduced with the whole "
    "orthogonal factor of a library's SVD (lens/figure-3).",
)


def ignores_a_joint_rotation(method: Method) -> Held:
    """For any Hessian and any error X."""
    return Eq(method(R.T @ H @ R, R.T @ X, r"\text{rotated}").progress, method(H, X).progress)


polar_ignores_a_joint_rotation = Claim(
    "lens/figure-3.repaired",
    title="Rotating the Hessian and the target together leaves the progress of a PolarGD step unchanged",
    source="Figure 3",
    forall={**semidefinite, R: Orthogonal(d)},
    assume=[Ne(G, 0)],
    show=ignores_a_joint_rotation(PolarGD),
    at=[{d: 2, m: 2}, {d: 3, m: 3}],
    expect="proved",
    auxiliary=True,
    note="This is the invariance that the theory gives. The experiment keeps the target fixed on purpose.",
)

sign_suffers_more = Claim(
    "lens/figure-3.sign",
    title="The rotation slows SignGD, and by more than it slows PolarGD",
    source="Figure 3",
    show=And(*((kept("Sign", a) < 1) & (kept("Sign", a) < kept("Polar", a)) for a in runs.ALPHAS)),
    special_case=runs.SMALL,
)

joint_rotation_realigns = Claim(
    "lens/appendix-a3.rotated-target",
    title="Rotating the target with the Hessian gives SignGD the axis-aligned problem again",
    source="Appendix A.3",
    forall=setting,
    show=same_progress(SignGD, R.T @ target),
    starts=turned,
    at=turned,
    expect="refuted",
    finding="wording",
    note="The Hessian stays dense, which is what matters to SignGD. If the aside means only that the "
    "target follows the Hessian's eigenvectors, it is right. No result rests on it.",
)

joint_rotation_is_invisible = Claim(
    "lens/appendix-a3.rotated-target.repaired",
    title="Rotating the target with the Hessian gives GD and PolarGD the same problem again",
    source="Appendix A.3",
    forall={**semidefinite, R: Orthogonal(d)},
    assume=[Ne(G, 0)],
    show=ignores_a_joint_rotation(GD) & ignores_a_joint_rotation(PolarGD),
    at=[{d: 2, m: 2}, {d: 3, m: 3}],
    expect="proved",
)

# The regression itself: the rows of Z and Y are n pairs of tokens, and W is the model.
Z, Y, W, pi = matrix("Z", n, d), matrix("Y", n, d), matrix("W", d, d), vector("p", d)
solution = matrix("S", d, d)
corpus = {n: Integer.at_least(1), d: Integer.at_least(1), Z: Matrices(n, d), Y: Matrices(n, d)}


def regression_loss(W: Held) -> Held:
    return dot(Z @ W - Y, Z @ W - Y) / (2 * n)


def one_hot(A: Held) -> Held:
    return Eq(Abs(sign(A)), A) & Eq(A @ tabulate(lambda _: 1, d), tabulate(lambda _: 1, n))


def equivalent(H: Held, solution: Held) -> Held:
    return Eq(regression_loss(W) - regression_loss(solution), loss(H, W - solution))


proxy_is_equivalent = Claim(
    "lens/appendix-a3.target",
    title="The bigram loss is the quadratic with H = diag(π) and X* = ππᵀ, up to a constant",
    source="Appendix A.3",
    forall={**corpus, pi: Vectors(d), W: Matrices(d, d)},
    assume=[one_hot(Z), one_hot(Y), Eq(Z.T @ Z / n, diag(pi)), Eq(Z.T @ Y / n, outer(pi, pi))],
    show=equivalent(diag(pi), outer(pi, pi)),
    starts=[
        {
            n: 9,
            d: 2,
            Z: Matrix([[1, 0]] * 6 + [[0, 1]] * 3),
            Y: Matrix([[1, 0]] * 4 + [[0, 1]] * 2 + [[1, 0]] * 2 + [[0, 1]]),
            pi: [Rational(2, 3), Rational(1, 3)],
            W: Matrix([[0, 0], [0, 0]]),
        }
    ],
    expect="refuted",
    finding="proof step",
    note="Even for independent tokens, ππᵀ is the table of pairs ZᵀY/n and not the minimiser, whose rows sum "
    "to 1. As the definition of a proxy problem it does no harm.",
)

conditional_table_is_the_solution = Claim(
    "lens/appendix-a3.target.repaired",
    title="The solution is the table S of conditional frequencies, for which ZᵀZ S = ZᵀY",
    source="Appendix A.3",
    forall={**corpus, solution: Matrices(d, d), W: Matrices(d, d)},
    assume=[Eq(Z.T @ Z @ solution, Z.T @ Y)],
    show=equivalent(Z.T @ Z / n, solution),
    expect="proved",
)
