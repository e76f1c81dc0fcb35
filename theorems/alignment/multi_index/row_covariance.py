"""The algebra of the rows' covariance S (the proof of Theorem 2).

H is any step. Its rows less their mean form H̃, and those of W form Δ.
"""

from theorems.alignment.multi_index.dynamics import steps
from theorems.alignment.multi_index.model import (
    W,
    m,
    ones,
    p,
    row_mean,
    sizes,
    trace_centred,
    weights,
)
from verify import Claim
from verify.math import (
    Eq,
    Held,
    Matrices,
    dot,
    eye,
    fro,
    matrix,
    norm,
    opnorm,
    outer,
    quantity,
    sqrt,
    trace,
)

H = matrix("H", m, p)


def centred(W: Held) -> Held:
    return W - outer(ones, row_mean(W))


def covariance(W: Held) -> Held:
    return centred(W).T @ centred(W) / m


Delta, H_tilde, w_bar, S = centred(W), centred(H), row_mean(W), covariance(W)
change = quantity("S_{t+1} - S_t", covariance(W + H) - S, measure=steps.covariance_change, of=(W, H))

covariance_update = Claim(
    "alignment/equation-2",
    title="The change in the rows' covariance over one step, and the split of their second moment",
    source="Eq. (2) and the decomposition after Eq. (8)",
    forall={**weights, H: Matrices(m, p)},
    show=Eq(change, (Delta.T @ H_tilde + H_tilde.T @ Delta) / m + H_tilde.T @ H_tilde / m)
    & Eq(
        W.T @ W / m - (trace(S) + norm(w_bar) ** 2) / p * eye(p),
        trace_centred(S) + outer(w_bar, w_bar) - norm(w_bar) ** 2 / p * eye(p),
    ),
    expect="proved",
)

h = fro(H) + sqrt(m) * norm(row_mean(H))
N, V = matrix("N", m, p), matrix("V", m, p)

covariance_moves_little = Claim(
    "alignment/equation-3",
    title="The change in the rows' covariance is bounded by the size of the step",
    source="Eq. (3)",
    cites=["alignment/equation-2"],
    forall={**weights, H: Matrices(m, p)},
    show=fro(change) <= 2 / m * opnorm(Delta) * h + h**2 / m,
    uses=[
        Claim(
            "centring a step shortens it",
            forall={**sizes, H: Matrices(m, p)},
            show=fro(H_tilde) <= h,
            hints=[Eq(dot(ones, ones), m), fro(H_tilde) <= fro(H)],
        ),
        (
            Claim(
                "the change in a Gram matrix",
                forall={**sizes, N: Matrices(m, p), V: Matrices(m, p)},
                show=fro(N.T @ V + V.T @ N + V.T @ V) <= 2 * opnorm(N) * fro(V) + fro(V) ** 2,
            ),
            {N: Delta, V: H_tilde},
        ),
    ],
    hints=[Eq(m * fro(change), fro(Delta.T @ H_tilde + H_tilde.T @ Delta + H_tilde.T @ H_tilde))],
    expect="proved",
)
