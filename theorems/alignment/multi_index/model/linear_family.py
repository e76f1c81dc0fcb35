"""A family of admissible networks, one for every dimension, on which the drifts are known exactly.

Take m = p, W = I, φ(z) = z and the rank-one teacher K u*·x. The rows are unit vectors that meet the AGOP
condition with constant 0, and every assumption of Section 4.3 holds. The student computes u·x, where u is
the direction of w̄, and u* lies at the angle θ from u.

Everything happens in the plane of u and u*, with coordinates along u and across it. The residual is
e = d·x with d = u − K u*, so E e x = d. Each quantity below is also measured on the real p × p network.
"""

from typing import Any

from theorems.alignment.multi_index.dynamics import linear_runs as runs
from theorems.alignment.multi_index.model import p, theta
from verify.math import Held, Rational, Real, cos, gamma, pi, quantity, sin, sqrt, symbols

K = symbols("K")

DESCRIPTION = (
    "m = p, W = I, the student φ(z) = z, and the teacher K u*·x, whose slope is K and whose unit vector u* "
    "is at the angle θ from w̄"
)
teachers = {K: Real.above(1), theta: Real.open(0, pi / 2)}
a_teacher = {K: 2, theta: Rational(1, 10)}
dimensions = {p: [4, 16, 64, 256]}

d_along, d_across = 1 - K * cos(theta), -K * sin(theta)


def _measured(name: str, definition: Any, field: str) -> Held:
    return quantity(name, definition, measure=runs.Population(field), of=(p, K, theta))


R = _measured("R", sqrt(d_along**2 + d_across**2), "residual")
mean_norm = _measured(r"\|\bar w\|", 1 / sqrt(p), "mean_norm")
teacher_part_of_mean = _measured(r"\|U^\top\bar w\|", cos(theta) / sqrt(p), "teacher_part_of_mean")

# The mean gradient has the rows d/√m. By Lemma 15 the angle then changes at the rate v·d.
sgd_slope = _measured(r"\partial_\eta\theta^{\mathrm{SGD}}", d_across, "angle_slope")
mean_gradient_norm = _measured(r"\sqrt m\|\mathbb E\bar h\|/\eta", R, "mean_gradient_norm")

# With g = 1 the sum S₀′ is m, and g′ = 0 leaves only κᴹ in κ.
kappa = _measured(r"\kappa", p * K, "kappa")
kappa_ss = _measured(r"\kappa^{SS}", p * cos(theta), "kappa_ss")

# The numerator E x e S₀ is √m d, and so is the mean of Gᵀ1.
_teacher_part_of_d = d_along * cos(theta) + d_across * sin(theta)
numerator_across = _measured(r"v^\top u^{\mathrm{num}}", sqrt(p) * d_across, "numerator_across")
numerator_on_teacher = _measured(
    r"a^\top U^\top u^{\mathrm{num}}", sqrt(p) * _teacher_part_of_d, "numerator_on_teacher"
)
column_sums_across = _measured(r"v^\top\mathbb E\bar G^\top 1", sqrt(p) * d_across, "column_sums_across")

# With one sample the polar step is sign(d·x) x/‖x‖, whose mean is κ_p d/‖d‖ by Lemma 2.
kappa_p = gamma(p / 2) / (sqrt(pi) * gamma((p + 1) / 2))
muon_slope = quantity(
    r"\partial_\eta\theta^{\mathrm{Muon}}", kappa_p * d_across / R, measure=runs.muon_slope, of=(p, K, theta)
)
