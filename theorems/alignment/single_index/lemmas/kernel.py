"""The kernel B(ρ) = E σ′(u) σ′(v) near ρ = 1, where u = w·x and v = w*·x."""

from theorems.alignment.single_index.lemmas.sgd_mean import A, B, u
from theorems.alignment.single_index.model import INCREASING_PAIRS, prime, rho, sigma, standing, weights
from verify import Claim
from verify.math import E, defined

curvature = E(prime(sigma, u, 2) ** 2)

kernel_is_lipschitz = Claim(
    "alignment/proposition-2.kernel-bound",
    title="E σ′² is positive, and B(ρ) is within (1 − ρ) E σ″² of it",
    source="Proof of Proposition 2",
    family="drift",
    expect="proved",
    note="This is all that the proposition needs of the kernel, and it takes no third derivative.",
    forall=weights,
    assume=[*standing, defined(A), defined(curvature)],
    show=(A > 0) & (abs(B - A) <= (1 - rho) * curvature),
    at=INCREASING_PAIRS,
)
