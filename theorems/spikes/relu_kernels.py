"""The predictions and kernels of a ReLU network of any width. Source: (1.5), (6.2) and (6.3)."""

from theorems.spikes.model import n
from theorems.spikes.model.relu import a, before, gradient, over_neurons, relu, w, weights
from verify import Claim
from verify.math import And, Eq, Held, Ne, Real, diff, indicator, sqrt, symbols

x, y, u, v = symbols("x y u v")
SIDES = (1, -1)

gradient_is_the_derivative = Claim(
    "spikes/eq-6.2.gradient",
    title="Away from the kink, the gradient of the model is the derivative of a neuron",
    source="(6.1)",
    forall={u: Real, v: Real, x: Real},
    assume=[Ne(u * x, 0)],
    show=And(*(Eq(diff(v * relu(u * x), z), g) for z, g in zip((u, v), gradient(u, v, x), strict=True))),
    expect="proved",
    auxiliary=True,
)


def as_in_1_5(side: int, active: int) -> Held:
    prediction = over_neurons(lambda q: a[q] * relu(side * w[q])) / sqrt(n)
    kernel = over_neurons(lambda q: (w[q] ** 2 + a[q] ** 2) * indicator(active * w[q] > 0)) / n
    return And(Eq(before.prediction(side), prediction), Eq(before.kernel(side), kernel))


kernels_with_one_indicator = Claim(
    "spikes/eq-1.5",
    title="Both ReLU kernels sum w² + a² over the neurons with w > 0",
    source="(1.5)",
    forall=weights,
    show=And(*(as_in_1_5(side, 1) for side in SIDES)),
    starts=[{n: 1, w: [-1], a: [0]}],
    expect="refuted",
    finding="typo",
    note="The indicator lacks its ±, which would make the two kernels equal. (6.2) has it.",
)

kernels_with_signed_indicators = Claim(
    "spikes/eq-1.5.repaired",
    title="Each ReLU kernel sums w² + a² over the neurons with ±w > 0",
    source="(1.5)",
    forall=weights,
    show=And(*(as_in_1_5(side, side) for side in SIDES)),
    expect="proved",
)


def as_in_6_2(side: int) -> Held:
    return over_neurons(lambda q: relu(side * w[q]) ** 2 + indicator(side * w[q] > 0) * a[q] ** 2) / n


kernels_are_squared_gradients = Claim(
    "spikes/eq-6.2",
    title="λ⁺ and λ⁻ are the squared lengths of the gradient at the inputs 1 and −1",
    source="(6.2)",
    note="The sum is read as covering both terms. μ⁺ and μ⁻ are the outputs there by definition.",
    forall=weights,
    show=And(*(Eq(before.kernel(side), as_in_6_2(side)) for side in SIDES)),
    expect="proved",
)

_blocks = before.kernel(1) * indicator((x > 0) & (y > 0)) + before.kernel(-1) * indicator((x < 0) & (y < 0))

tangent_kernel_is_piecewise_constant = Claim(
    "spikes/eq-6.3",
    title="The tangent kernel is λ⁺ on positive pairs of inputs and λ⁻ on negative pairs",
    source="(6.3)",
    cites=["spikes/eq-6.2"],
    forall={**weights, x: Real, y: Real},
    show=Eq(before.tangent_kernel(x, y), _blocks),
    starts=[{n: 1, w: [1], a: [1], x: 2, y: 1}],
    expect="refuted",
    finding="typo",
    note="x and y are read as any inputs. The factor xy is then missing; at the inputs ±1 the formula is "
    "right. The updates that follow have the factor, as s².",
)

tangent_kernel_is_piecewise_bilinear = Claim(
    "spikes/eq-6.3.repaired",
    title="The tangent kernel is xyλ⁺ on positive pairs of inputs and xyλ⁻ on negative pairs",
    source="(6.3)",
    cites=["spikes/eq-6.2"],
    forall={**weights, x: Real, y: Real},
    show=Eq(before.tangent_kernel(x, y), x * y * _blocks),
    expect="proved",
)
