"""Line search on any f whose curvature lies between two matrices M ⪯ L (Appendix J).

Proposition 38 concerns one line, so it is stated for φ(γ) = f(X − γD) and its slope s(γ) = −⟨∇f(X − γD), D⟩.
Equation 54 between two points of the line is the hypothesis `between_parabolas`, with c_M = ⟨MD, D⟩ and
c_L = ⟨LD, D⟩. Every f, X and D give such a pair, and the paper's ⟨G, D⟩ is −s(0).
"""

from theorems.lens.dynamics.smooth import SmoothReading
from theorems.lens.model import G, H, X, d, loss, m, semidefinite, sizes
from verify import Claim
from verify.math import (
    PD,
    PSD,
    And,
    Eq,
    ForAll,
    Functions,
    Held,
    Implies,
    Lambda,
    Matrices,
    Matrix,
    Max,
    Rational,
    Real,
    diag,
    dot,
    eye,
    fro,
    function,
    matrix,
    measured,
    sqrtm,
    symbols,
    tabulate,
    tanh,
)

a, b, ell, gamma, c_L, c_M, best = symbols("a b ell gamma c_L c_M gamma_star")
D, L = matrix("D", d, m), matrix("L", d, d)


def model(bound: Held, move: Held) -> Held:
    """A side of equation 54, less f(X). G is any matrix."""
    return dot(slope, move) + dot(bound @ move, move) / 2


slope = matrix("G", d, m)
bend = dot(L @ D, D)
model_step = Max(dot(slope, D), 0) / bend

curvature_bounds = Claim(
    "lens/eq-54",
    title="The matrix bounds are exact for the quadratic, include the scalar ones, and give the step γ_L",
    source="Equations 54 to 56",
    forall={
        **semidefinite,
        L: PSD(d),
        slope: Matrices(d, m),
        D: Matrices(d, m),
        ell: Real,
        gamma: Real.at_least(0),
    },
    show=And(
        Eq(loss(H, X + D), loss(H, X) + model(H, D).subs(slope, G)),
        Eq(bend, fro(sqrtm(L) @ D) ** 2),
        Eq(model(ell * eye(d), D), dot(slope, D) + ell / 2 * fro(D) ** 2),
        Eq(model(L, -gamma * D), -gamma * dot(slope, D) + gamma**2 / 2 * bend),
        Implies(bend > 0, model(L, -model_step * D) <= model(L, -gamma * D)),
    ),
    expect="proved",
)

phi, s = function("phi"), function("s")


def above(start: Held | int, end: Held | int) -> Held:
    return phi(start) + s(start) * (end - start) + c_M / 2 * (end - start) ** 2 <= phi(end)


def below(start: Held | int, end: Held | int) -> Held:
    return phi(end) <= phi(start) + s(start) * (end - start) + c_L / 2 * (end - start) ** 2


line = {phi: Functions(), s: Functions(), c_L: Real.above(0), c_M: Real.closed(0, c_L)}
between_parabolas = ForAll(a, Real, ForAll(b, Real, above(a, b) & below(a, b)))
gain = Max(-s(0), 0)
parabola = {phi: Lambda(a, (a - 1) ** 2), s: Lambda(a, 2 * (a - 1)), c_M: 1, c_L: 3}
# Here both models are exact, so every bound is attained.
tight = {**parabola, phi: Lambda(a, (a - 1) ** 2 + 1), c_M: 2, c_L: 2}
on_the_line = (
    "Stated for φ(γ) = f(X − γD) and its slope s, so that ⟨G, D⟩ is −s(0). The hypothesis is equation 54 "
    "between any two points of that line."
)

model_step_decreases = Claim(
    "lens/proposition-38.decrease",
    title="The step γ_L lowers f by at least what the upper model predicts",
    source="Proposition 38, equation 57",
    forall=line,
    assume=[between_parabolas],
    show=phi(gain / c_L) <= phi(0) - gain**2 / (2 * c_L),
    cites=["lens/eq-54"],
    note=on_the_line,
    hints=[below(0, gain / c_L)],
    starts=[parabola, tight],
    expect="proved",
)

searched = {**line, best: Real.at_least(0)}
minimiser = [between_parabolas, c_M > 0, ForAll(gamma, Real.at_least(0), phi(best) <= phi(gamma))]
retry = Max(best - s(best) / c_L, 0)

exact_step_is_bracketed = Claim(
    "lens/proposition-38.step-bracket",
    title="The exact step lies between the steps of the two models",
    source="Proposition 38, equation 58",
    forall=searched,
    assume=minimiser,
    show=(gain / c_L <= best) & (best <= gain / c_M),
    cites=["lens/eq-54"],
    note=on_the_line,
    hints=[
        below(best, retry),
        phi(best) <= phi(retry),
        (s(best) >= 0) & Eq(best * s(best), 0),
        above(0, best) & above(best, 0) & below(0, best) & below(best, 0),
    ],
    starts=[{**parabola, best: 1}, {**tight, best: 1}],
    expect="proved",
)

decrease = phi(0) - phi(best)

exact_decrease_is_bracketed = Claim(
    "lens/proposition-38.decrease-bracket",
    title="The exact decrease lies between the decreases of the two models",
    source="Proposition 38, equation 58",
    forall=searched,
    assume=minimiser,
    show=(gain**2 / (2 * c_L) <= decrease) & (decrease <= gain**2 / (2 * c_M)),
    cites=["lens/proposition-38.decrease"],
    note=on_the_line,
    hints=[below(0, gain / c_L), phi(best) <= phi(gain / c_L), above(0, best)],
    starts=[{**parabola, best: 1}, {**tight, best: 1}],
    expect="proved",
)

M, B = matrix("M", d, d), matrix("B", d, 2)
gradient = M @ X + B @ tabulate(lambda i, j: tanh((B.T @ X)[i, j]), 2, m)
descent, least, most = dot(gradient, D), dot(M @ D, D), dot((M + B @ B.T) @ D, D)
real_step = measured(r"\gamma^*", measure=SmoothReading("size"), of=(M, B, X, D))
real_decrease = measured(r"\Delta^*", measure=SmoothReading("decrease"), of=(M, B, X, D))

brackets_hold_a_real_search = Claim(
    "lens/proposition-38.log-cosh",
    title="A real line search on a loss that is not quadratic falls inside both brackets",
    source="Proposition 38, equation 58",
    forall={**sizes, M: PD(d), B: Matrices(d, 2), X: Matrices(d, m), D: Matrices(d, m)},
    assume=[descent > 0, least < most],
    show=And(
        descent / most <= real_step,
        real_step <= descent / least,
        descent**2 / (2 * most) <= real_decrease,
        real_decrease <= descent**2 / (2 * least),
    ),
    special_case="f(X) = ⟨MX, X⟩/2 + Σ log cosh(BᵀX), for which L = M + BBᵀ, along a descent direction",
    at=[
        {
            d: 2,
            m: 2,
            M: diag(1, 3),
            B: Matrix([[1, 2], [0, -1]]),
            X: size * Matrix([[1, -2], [3, 1]]),
            D: Matrix([[1, -1], [2, 0]]),
        }
        for size in (Rational(1, 20), 1, 20)
    ],
    prove=False,
    auxiliary=True,
)
