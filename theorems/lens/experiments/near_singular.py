"""Figure 2: line search on H = I from Qᵀ diag(1, δ, …, δ) Q in dimension 10 (Appendix A.4)."""

from theorems.lens.dynamics import plots, runs
from verify import Claim, Plot
from verify.math import And, Eq, Held, dec

STEPS = 10
SCOPE = f"{runs.SCOPE}; the paper gives no horizon or coefficients, so {STEPS} steps and the schedule jordan"


def newton_schulz_is_ahead(exponent: int) -> Held:
    def loss(method: str) -> Held:
        return runs.in_every_draw(
            rf"f(X_{{{STEPS}}};\ \text{{{method}}},\ \delta = 10^{{{exponent}}})",
            lambda lab, draw: runs.near_singular(lab, draw, method, 10.0**exponent, STEPS).losses[-1],
        )

    return loss("Newton–Schulz") < loss("Polar")


newton_schulz_recovers = Claim(
    "lens/figure-2",
    title="From a nearly singular start, Newton–Schulz is ahead of the exact polar factor after 10 steps",
    source="Figure 2",
    show=newton_schulz_is_ahead(-4),
    special_case=SCOPE,
    note="The lead does not last: the exact polar factor overtakes within 100 steps.",
    plots=[Plot("Figure 2, continued to 100 steps. GD is exact after one.", plots.near_singular)],
)

one_delta = Claim(
    "lens/figure-2.delta",
    title="The caption and the appendix give the same δ",
    source="Figure 2 and Appendix A.4",
    show=Eq(dec("1e-4"), dec("1e-5")),
    expect="refuted",
    finding="typo",
    note="The caption has δ = 10⁻⁴, and the description of the same experiment has 10⁻⁵.",
)

either_delta = Claim(
    "lens/figure-2.delta.repaired",
    title="Either value of δ gives the figure's conclusion",
    source="Figure 2 and Appendix A.4",
    show=And(newton_schulz_is_ahead(-4), newton_schulz_is_ahead(-5)),
    special_case=SCOPE,
)
