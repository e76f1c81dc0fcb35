"""The loss is bounded through the spectra of X and H alone (Appendix H.1).

The printed bound is true, and twice the sharp one.
"""

from theorems.lens.model import H, X, d, loss, m, semidefinite
from verify import Claim
from verify.math import Min, Sum, eigvals, svals, symbols

i = symbols("i")
# Singular values descend and eigenvalues ascend, so this pairs the largest with the largest.
paired = Sum(svals(X)[i] ** 2 * eigvals(H)[d - 1 - i], (i, 0, Min(d, m) - 1))

loss_is_below_the_paired_spectra = Claim(
    "lens/eq-53",
    title="The loss is at most the sum of σᵢ(X)² λᵢ(H), both in decreasing order",
    source="Equation 53",
    forall=semidefinite,
    show=loss(H, X) <= paired,
    note="True, but the factor ½ of the loss is missing on the right, so the bound is loose by 2.",
    prove=False,
)

loss_is_below_half_of_them = Claim(
    "lens/eq-53.sharp",
    title="The loss is at most half that sum",
    source="Equation 53",
    forall=semidefinite,
    show=loss(H, X) <= paired / 2,
    prove=False,
)
