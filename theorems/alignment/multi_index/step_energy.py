"""The size of an SGD step (Lemmas 5, 6, 7 and 9).

Every side is homogeneous in η, so η = 1. Lemmas 5 and 9 hold for any residual e, with explicit constants. On
a network, a bound with an unnamed constant is checked by its shape, once as p grows and once as B does. Those
of order p/B are tight, and that of Lemma 9 is loose by a factor p.
"""

from theorems.alignment.multi_index.dynamics import sine_runs
from theorems.alignment.multi_index.lemmas import moments
from theorems.alignment.multi_index.lemmas.moments import M, e, phi, x, z
from theorems.alignment.multi_index.model import B, W, m, p, weights
from theorems.alignment.multi_index.model import linear_family as linear
from theorems.alignment.multi_index.model import sine_family as sine
from theorems.alignment.multi_index.model.linear_family import K
from verify import Claim
from verify.math import (
    E,
    Eq,
    Held,
    Integer,
    Lambda,
    Matrix,
    Real,
    bigO,
    measured,
    norm,
    oo,
    sin,
    sqrt,
    symbols,
    vector,
)


def energy(name: str, field: str) -> Held:
    return measured(name, measure=sine_runs.Energy(field), of=(p, B))


def bounded(size: Held, bound: Held) -> Held:
    return bigO(size, bound, p, oo) & bigO(size, bound, B, oo)


weighted_residual = energy(r"\mathbb E[e^2\|x\|^2]", "weighted_residual").subs(B, 1)
step = energy(r"\mathbb E\|H\|_F^2", "step")
centred_step = energy(r"\mathbb E\|\tilde H\|_F^2", "centred_step")
mean_step = energy(r"\mathbb E\sqrt m\|\bar h\|", "mean_step")
centred_mean_step = energy(r"\mathbb E\sqrt m\|\tilde h\|", "centred_mean_step")
gradient_norm = sine.gradient_norm.subs(K, 1)

sizes = {p: Integer.at_least(3), B: Integer.at_least(1)}
smallest = [{p: 4, B: 1}]
ladders = {p: [4, 6, 10, 32, 100], B: [1, 2, 4, 16, 64]}

C4, y = symbols("C_4"), vector("y", 2)
C = sqrt(3 * C4)
bounded_moment = moments.fourth_moment <= C4
a_residual = {p: 2, e: Lambda(y, y[0] - 2 * y[1]), C4: 75}

residual_moment_is_linear = Claim(
    "alignment/lemma-5",
    title="If E e⁴ ≤ C₄, then E e²‖x‖² ≤ √(3C₄) p",
    source="Lemma 5",
    expect="proved",
    note="The residual e is any function of the input, so the bound is uniform in the time.",
    forall={**moments.residuals, C4: Real.above(0)},
    assume=[bounded_moment],
    show=moments.weighted_residual <= C * p,
    uses=[(moments.split_moments(), {"t": p * sqrt(3 / C4)})],
    starts=[a_residual],
)

sampled_moment_is_linear = Claim(
    "alignment/lemma-5.sampled",
    title="On a network, the sampled E e²‖x‖² is O(p)",
    source="Lemma 5",
    special_case=sine.DESCRIPTION,
    show=bigO(weighted_residual, p, p, oo),
    ladders={p: ladders[p]},
)

gaussian_length = Claim(
    "alignment/lemma-5.fourth-moment",
    title="E ‖x‖⁴ = p² + 2p",
    source="Proof of Lemma 5",
    forall={p: Integer.at_least(1)},
    show=Eq(E(norm(x) ** 4), p**2 + 2 * p),
    expect="proved",
    auxiliary=True,
)

fluctuations_are_small = Claim(
    "alignment/lemma-6",
    title="The centred SGD step has energy O(η²p/B), and its row mean has length O(η√(p/(mB)))",
    source="Lemma 6",
    cites=["alignment/lemma-5"],
    special_case=sine.DESCRIPTION,
    forall=sizes,
    show=bounded(centred_step, p / B) & bounded(centred_mean_step, sqrt(p / B)),
    at=smallest,
    ladders=ladders,
)

step_is_bias_plus_variance = Claim(
    "alignment/lemma-7.frobenius",
    title="The SGD step has energy at most η²‖∇L‖² + O(η²p/B)",
    source="Lemma 7, first display",
    cites=["alignment/lemma-5"],
    special_case=sine.DESCRIPTION,
    forall=sizes,
    show=bounded(step - gradient_norm**2, p / B),
    at=smallest,
    ladders=ladders,
)

mean_step_vanishes_with_the_batch = Claim(
    "alignment/lemma-7.mean-step",
    title="The row mean of the SGD step has length O(η√(p/(mB))), without centring",
    source="Lemma 7, second display",
    note="Add Assumption 9 to the lemma's list. The proof drops the cross terms between samples. They leave "
    "the mean gradient, which no batch size removes, so the bound fails as B grows at a fixed p. Assumption "
    "9, which stands throughout the section, rules that out.",
    cites=["alignment/lemma-5"],
    special_case=f"{linear.DESCRIPTION}, and the length of the mean step, which is at most its mean length",
    forall={p: Integer.at_least(2), **linear.teachers},
    show=bigO(linear.mean_gradient_norm, sqrt(p / B), B, oo),
    at=[{p: 2, **linear.a_teacher}],
    expect="refuted",
    finding="wording",
)

mean_step_is_bias_plus_noise = Claim(
    "alignment/lemma-7.mean-step.repaired",
    title="The same bound holds with the added term η‖∇L‖",
    source="Lemma 7, second display",
    special_case=sine.DESCRIPTION,
    forall=sizes,
    show=(mean_step <= gradient_norm + centred_mean_step)
    & (mean_step <= gradient_norm + centred_mean_step).subs(B, 64)
    & bounded(centred_mean_step, sqrt(p / B)),
    at=smallest,
    ladders=ladders,
)


def scaled() -> Claim:
    a, b = symbols("a b")
    return Claim(
        "alignment/lemma-9.scaled",
        forall={a: Real, b: Real, M: Real},
        assume=[a <= b],
        show=M**2 * a <= M**2 * b,
    )


population_gradient_is_bounded = Claim(
    "alignment/lemma-9",
    title="If |φ′| ≤ M and E e⁴ ≤ C₄, then ‖∇L‖² ≤ M² E e²‖x‖² ≤ M² √(3C₄) p",
    source="Lemma 9",
    expect="proved",
    cites=["alignment/lemma-5"],
    note="The residual e is any function of the input, such as f − y for any teacher. The gradient is the "
    "mean that the lemma prints, and is shown to exist. The bounds on each row are steps of the proof.",
    forall={**moments.students, **weights, C4: Real.above(0)},
    assume=[moments.bounded_slope, bounded_moment],
    show=(moments.gradient_energy <= M**2 * moments.weighted_residual)
    & (M**2 * moments.weighted_residual <= M**2 * (C * p)),
    uses=[
        residual_moment_is_linear,
        moments.all_rows(),
        (scaled(), {"a": moments.weighted_residual, "b": C * p}),
    ],
    starts=[{**a_residual, m: 2, W: Matrix([[1, 0], [1, -1]]), phi: Lambda(z, sin(z)), M: 1}],
)

sampled_gradient_is_bounded = Claim(
    "alignment/lemma-9.sampled",
    title="On a network, ‖∇L‖² is at most the sampled E e²‖x‖², which is O(p)",
    source="Lemma 9",
    special_case=f"{sine.DESCRIPTION}, for which ‖g‖∞ = 1",
    forall={p: sizes[p]},
    show=(gradient_norm**2 <= weighted_residual) & bigO(weighted_residual, p, p, oo),
    at=[{p: 4}, {p: 32}, {p: 100}],
    ladders={p: ladders[p]},
)
