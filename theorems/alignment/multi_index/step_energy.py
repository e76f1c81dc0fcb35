"""The size of an SGD step (Lemmas 5, 6, 7 and 9).

Every side is homogeneous in η, so η = 1. A bound with an unnamed constant is checked by its shape, once as p
grows and once as B does. Those of order p/B are tight, and that of Lemma 9 is loose by a factor p.
"""

from theorems.alignment.multi_index.dynamics import sine_runs
from theorems.alignment.multi_index.model import B, p
from theorems.alignment.multi_index.model import linear_family as linear
from theorems.alignment.multi_index.model import sine_family as sine
from theorems.alignment.multi_index.model.linear_family import K
from verify import Claim
from verify.math import E, Eq, Gaussian, Held, Integer, bigO, measured, norm, oo, random, sqrt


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

residual_moment_is_linear = Claim(
    "alignment/lemma-5",
    title="If E e⁴ is bounded, then E e²‖x‖² is O(p)",
    source="Lemma 5",
    special_case=sine.DESCRIPTION,
    show=bigO(weighted_residual, p, p, oo),
    ladders={p: ladders[p]},
)

x = random("x", Gaussian(p))

gaussian_length = Claim(
    "alignment/lemma-5.fourth-moment",
    title="E ‖x‖⁴ = p² + 2p, which with Cauchy–Schwarz gives Lemma 5 for every network",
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

population_gradient_is_bounded = Claim(
    "alignment/lemma-9",
    title="‖∇L‖² is at most ‖g‖∞² E e²‖x‖², and so O(p)",
    source="Lemma 9",
    cites=["alignment/lemma-5"],
    special_case=f"{sine.DESCRIPTION}, for which ‖g‖∞ = 1",
    forall={p: sizes[p]},
    show=(gradient_norm**2 <= weighted_residual) & bigO(weighted_residual, p, p, oo),
    at=[{p: 4}, {p: 32}, {p: 100}],
    ladders={p: ladders[p]},
)
