"""SGD's drift at small angles, with numbers in place of the means: the last step of Proposition 2."""

from theorems.alignment.single_index.lemmas.bounds import products, within
from theorems.alignment.single_index.lemmas.whole_step import arccosine
from theorems.alignment.single_index.model import eta, theta
from verify import Claim
from verify.math import Eq, Held, Real, acos, cos, pi, symbols


def cosine_bounds(cosine: Held, angle: Held) -> Held:
    sine = 1 - cosine**2
    return (1 - cosine <= angle**2 / 2) & (sine <= angle**2) & (sine >= angle**2 - angle**4 / 3)


def near_the_angle() -> Claim:
    """With cos θ = q, and any numbers in place of the means."""
    D, a, b, c, q, r = symbols("D a b c q r")
    cosines = {q: Real.open(-1, 1)}
    means = {**cosines, a: Real.above(0), b: Real, c: Real}
    drifts = {**means, D: Real, r: Real, eta: Real.above(0)}
    kernel_is_near, drift_is_near = abs(b - a) <= (1 - q) * c, abs(D - eta * (b * (1 - q**2))) <= r
    quartic = within(b * (1 - q**2) - a * theta**2, (a / 3 + c / 2) * theta**4)
    result = abs(D - eta * a * theta**2) <= eta * (a / 3 + c / 2) * theta**4 + r
    taylor = Claim(
        "alignment/proposition-2.cosine",
        forall={theta: Real.open(0, pi)},
        show=cosine_bounds(cos(theta), theta),
    )
    rewritten = Claim(
        "alignment/proposition-2.arccosine",
        forall={**cosines, theta: Real, c: Real},
        assume=[Eq(c, q), cosine_bounds(c, theta)],
        show=cosine_bounds(q, theta),
    )
    kernel_gap = Claim(
        "alignment/proposition-2.kernel-gap",
        forall={**means, theta: Real},
        assume=[kernel_is_near, 1 - q <= theta**2 / 2],
        show=within(b - a, c * theta**2 / 2),
        hints=[c >= 0],
    )
    profile = Claim(
        "alignment/proposition-2.profile",
        forall={**means, theta: Real},
        assume=[within(b - a, c * theta**2 / 2), cosine_bounds(q, theta)],
        show=quartic,
        uses=[(products(), {"x": b - a, "X": c * theta**2 / 2, "y": 1 - q**2, "Y": theta**2})],
    )
    scaled = Claim(
        "alignment/proposition-2.scaling",
        forall={**drifts, theta: Real},
        assume=[drift_is_near, quartic],
        show=result,
    )
    at = {theta: acos(q)}
    return Claim(
        "alignment/proposition-2.scalars",
        forall=drifts,
        assume=[drift_is_near, kernel_is_near],
        show=result.subs(theta, acos(q)),
        uses=[
            arccosine(),
            (taylor, at),
            (rewritten, {**at, c: cos(acos(q))}),
            (kernel_gap, at),
            (profile, at),
            (scaled, at),
        ],
    )
