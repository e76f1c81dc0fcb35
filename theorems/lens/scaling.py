"""How line search responds to a rescaled point (Propositions 3 and 12, Remark 13)."""

from theorems.lens.lemmas.exact_step import steps_go_forward
from theorems.lens.model import (
    GD,
    H,
    PolarGD,
    SignGD,
    X,
    all_points,
    d,
    m,
    not_stationary,
    semidefinite,
)
from verify import Claim
from verify.math import And, Eq, Exists, Matrix, Ne, Real, symbols

c = symbols("c")
any_scale = {**semidefinite, c: Real}
positive_scale = {**semidefinite, c: Real.above(0)}
moving = [not_stationary, Ne(c, 0)]

gd, polar_gd, sign_gd = GD(H, X), PolarGD(H, X), SignGD(H, X)
scaled_gd, scaled_polar_gd, scaled_sign_gd = (method(H, c * X, "cX") for method in (GD, PolarGD, SignGD))
gd_size_is_unchanged = Eq(scaled_gd.size, gd.size)
polar_size_scales = Eq(scaled_polar_gd.size, c * polar_gd.size)
NEGATIVE_SCALE = (
    "No range is given for c. For c < 0 the step of PolarGD scales by |c|; the proof takes c > 0."
)

gd_step_ignores_scale = Claim(
    "lens/proposition-3.gd",
    title="The step size of GD does not depend on the scale of X",
    source="Proposition 3",
    headline="Proposition 3",
    forall=any_scale,
    assume=moving,
    show=gd_size_is_unchanged,
    at=all_points,
    expect="proved",
)

polar_step_scales_as_printed = Claim(
    "lens/proposition-3.polar",
    title="The step size of PolarGD is multiplied by c when X is",
    source="Proposition 3",
    headline="Proposition 3",
    forall=any_scale,
    assume=moving,
    show=polar_size_scales,
    at=all_points,
    expect="refuted",
    finding="wording",
    note=NEGATIVE_SCALE,
)

polar_step_scales = Claim(
    "lens/proposition-3.polar.repaired",
    title="The step size of PolarGD is multiplied by c > 0 when X is",
    source="Proposition 3",
    forall=positive_scale,
    assume=[not_stationary],
    show=polar_size_scales,
    at=all_points,
    expect="proved",
)

both_steps_as_printed = Claim(
    "lens/proposition-12",
    title="Multiplying X by c keeps the step size of GD and multiplies that of PolarGD",
    source="Proposition 12",
    forall=any_scale,
    assume=moving,
    show=gd_size_is_unchanged & polar_size_scales,
    at=all_points,
    expect="refuted",
    finding="wording",
    cause="lens/proposition-3.polar",
    note=f"This restates Proposition 3. {NEGATIVE_SCALE}",
)

both_steps = Claim(
    "lens/proposition-12.repaired",
    title="Multiplying X by c > 0 keeps the step size of GD and multiplies that of PolarGD",
    source="Proposition 12",
    forall=positive_scale,
    assume=[not_stationary],
    show=gd_size_is_unchanged & polar_size_scales,
    at=all_points,
    expect="proved",
)

shrinking_slows_polar_gd = Claim(
    "lens/proposition-3.consequence",
    title="Nearer to 0 along a ray, PolarGD removes a smaller share of the loss",
    source="Sentence after Proposition 3",
    headline="The sentence after Proposition 3",
    special_case="as a consequence of scale alone, from a point where one step is not already exact",
    forall=semidefinite,
    assume=[not_stationary, polar_gd.progress < 1],
    show=Exists(c, Real.open(0, 1), scaled_polar_gd.progress < polar_gd.progress),
    cites=["lens/proposition-3.gd", "lens/proposition-3.polar"],
    starts=[{d: 2, m: 2, H: Matrix([[10, 0], [0, 1]]), X: Matrix([[1, 0], [0, 3]])}],
    expect="refuted",
    finding="result",
    consequence="The main text's message that PolarGD stalls near the solution does not follow: with line "
    "search it removes the same share of the loss at every scale.",
    note="Progress is read as the share of the loss removed, which is the same all along a ray, as the "
    "paper notes in Appendix B. The step size shrinks only because the direction is normalised, and the "
    "sentence is true if it means no more than that. Slow runs of PolarGD come from the shape of X and not "
    "its size. For H = diag(10, 1) and X = c diag(1, 3), for example, the share is 169/209 at every c > 0.",
)

progress_ignores_scale = Claim(
    "lens/proposition-3.consequence.repaired",
    title="The step size of PolarGD shrinks with X, but neither method's share of the loss changes",
    source="Sentence after Proposition 3",
    forall=positive_scale,
    assume=[not_stationary],
    show=And(
        polar_size_scales,
        Eq(scaled_polar_gd.progress, polar_gd.progress),
        Eq(scaled_gd.progress, gd.progress),
    ),
    at=all_points,
    expect="proved",
)

sign_step_scales = Claim(
    "lens/remark-13",
    title="The step size of SignGD is multiplied by c > 0 when X is",
    source="Remark 13",
    forall=positive_scale,
    assume=[not_stationary],
    show=Eq(scaled_sign_gd.size, c * sign_gd.size),
    uses=[steps_go_forward],
    at=all_points,
    expect="proved",
)
