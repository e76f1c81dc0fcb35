"""The batch gradient and Muon's polar step (Sections 4.1 and 4.2, Lemma 8, and two lines of Theorem 5).

Except in the gradient's own formula, C and X range over all matrices, which covers every network and batch.
Both bounds of Lemma 8 are attained.
"""

from theorems.alignment.multi_index.dynamics import steps
from theorems.alignment.multi_index.model import (
    B,
    C,
    G,
    W,
    X,
    batch,
    eta,
    inverse_root,
    m,
    muon_direction,
    ones,
    p,
    row_mean,
    sizes,
    weights,
)
from verify import Claim
from verify.math import (
    Eq,
    ForAll,
    Functions,
    Integer,
    Lambda,
    Matrices,
    Matrix,
    Ne,
    Real,
    Sum,
    Vectors,
    defined,
    diff,
    dot,
    eye,
    fro,
    function,
    matrix,
    measured,
    norm,
    outer,
    polar,
    rank,
    sin,
    sqrt,
    symbols,
    tabulate,
    tanh,
    vector,
)

j, z = symbols("j z")
phi, y = function("phi"), vector("y", B)

_inputs = W @ X
coefficients = tabulate(
    lambda i, b: (
        (Sum(phi(_inputs[j, b]), (j, 0, m - 1)) / sqrt(m) - y[b])
        * diff(phi(z), z, at=_inputs[i, b])
        / sqrt(m)
    ),
    m,
    B,
)
loss_gradient = measured(r"\nabla\hat L", measure=steps.loss_gradient, of=(phi, W, X, y), shape=(m, p))

gradient_is_a_sum_of_outer_products = Claim(
    "alignment/section-4-1.gradient",
    title="The batch gradient is the mean of the outer products c_b x_bᵀ",
    source="Section 4.1",
    forall={**weights, B: Integer.at_least(1), X: Matrices(p, B), y: Vectors(B), phi: Functions()},
    assume=[ForAll(z, Real, defined(diff(phi(z), z)))],
    show=Eq(loss_gradient, coefficients @ X.T / B),
    at=[
        {
            m: 3,
            p: 2,
            B: 2,
            W: Matrix([[1, -2], [1, 3], [0, 2]]) / 3,
            X: Matrix([[1, -1], [2, 1]]),
            y: Matrix([1, -2]),
            phi: Lambda(z, activation),
        }
        for activation in (z, tanh(z), sin(z))
    ],
)

A = matrix("G", m, p)

three_forms_of_the_polar_factor_agree = Claim(
    "alignment/section-4-2.polar-forms",
    title="The right and left polar factors both equal U Vᵀ, at every rank",
    source="Section 4.2",
    note="The singular value decomposition is cut at the rank, as the pseudoinverse requires.",
    forall={**sizes, A: Matrices(m, p)},
    show=Eq(A @ inverse_root(A.T @ A), muon_direction(A)) & Eq(inverse_root(A @ A.T) @ A, muon_direction(A)),
    expect="proved",
)

c, x, V = vector("c", m), vector("x", p), matrix("V", p, p)
one_sample, x_hat = muon_direction(outer(c, x)), x / norm(x)

one_sample_moves_every_row_along_it = Claim(
    "alignment/section-4-2.remark",
    title="With one sample, every row of the polar step is a multiple of x/‖x‖",
    source="Remark in Section 4.2",
    forall={**sizes, c: Vectors(m), x: Vectors(p)},
    assume=[Ne(x, 0)],
    show=Eq(one_sample, outer(one_sample @ x_hat, x_hat)),
    uses=[
        (
            Claim(
                "the polar factor keeps the row space",
                forall={**sizes, A: Matrices(m, p), V: Matrices(p, p)},
                assume=[Eq(A @ V, A)],
                show=Eq(polar(A) @ V, polar(A)),
            ),
            {A: outer(c, x), V: outer(x_hat, x_hat)},
        )
    ],
    expect="proved",
)

Q = muon_direction(G)
H = -eta * Q

muon_step_energy = Claim(
    "alignment/lemma-8",
    title="A Muon step has norm η√rank ≤ η√B, and moves the row mean by at most η/√m",
    source="Lemma 8",
    forall={**batch, eta: Real.above(0)},
    show=Eq(fro(H), eta * sqrt(rank(G)))
    & (eta * sqrt(rank(G)) <= eta * sqrt(B))
    & (sqrt(m) * norm(row_mean(H)) <= eta),
    hints=[rank(C @ X.T) <= rank(C), rank(C) <= B, Eq(rank(G), rank(C @ X.T)), Eq(dot(ones, ones), m)],
    expect="proved",
)

mean_with_root_scaling = Claim(
    "alignment/theorem-5.mean-step",
    title="With w̄ = m^(−1/2) Σ wⱼ, a Muon step moves w̄ by −(η/m) Qᵀ1",
    source="Theorem 5 and Step 1",
    note="Theorem 5 divides the sum of the rows by √m, and its step by m. Elsewhere w̄ is the plain mean. "
    "The angle does not depend on the choice, but the ratio of the step to ‖w̄‖ changes by √m.",
    forall={**batch, W: Matrices(m, p), eta: Real.above(0)},
    show=Eq((W + H).T @ ones / sqrt(m) - W.T @ ones / sqrt(m), -eta / m * Q.T @ ones),
    starts=[{m: 4, p: 4, B: 1, C: Matrix([1] * 4), X: Matrix([1] * 4), W: eye(4), eta: 1}],
    expect="refuted",
    finding="typo",
)

mean_step = Claim(
    "alignment/theorem-5.mean-step.repaired",
    title="A Muon step moves the plain row mean by −(η/m) Qᵀ1 = −(η/m) M^(−1/2) Gᵀ1",
    source="Theorem 5 and Step 1",
    forall={**weights, A: Matrices(m, p), eta: Real.above(0)},
    show=Eq(row_mean(W - eta * muon_direction(A)) - row_mean(W), -eta / m * muon_direction(A).T @ ones)
    & Eq(muon_direction(A).T @ ones, inverse_root(A.T @ A) @ A.T @ ones),
    expect="proved",
)
