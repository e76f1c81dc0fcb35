"""A paper of your own, in small: heavy-ball momentum with noise, on f(x) = h x²/2.

Run it with ``lemmacheck check examples/heavy_ball.py`` or ``pytest examples``.
"""

from typing import Any

from verify import Claim
from verify.math import Eq, Rational, Real, bigO, diff, measured, quantity, symbols
from verify.simulate import Estimate, Lab

x, v, h, eta, beta = symbols("x v h eta beta")


# The dynamics: your own update rule. It knows nothing of the formulas below.
def step(x: Any, v: Any, h: Any, eta: Any, beta: Any, noise: Any = 0) -> tuple[Any, Any]:
    v = beta * v + h * x + noise
    return x - eta * v, v


def loss_after_a_step(lab: Lab, x: Any, v: Any, h: Any, eta: Any, beta: Any) -> Any:
    return h * step(x, v, h, eta, beta)[0] ** 2 / 2


def stationary_variance(lab: Lab, h: Any, eta: Any, beta: Any) -> Estimate:
    def squares(rng: Any) -> Any:
        x, v = 0.0, 0.0
        for _ in range(400):
            x, v = step(x, v, float(h), float(eta), float(beta), rng.standard_normal(20_000))
        return x**2

    return Estimate.of(lab.pooled(squares, shards=lab.pick(1, 25)))


# The model: a definition that provers can use and that is held against `step` to 50 digits,
# and a quantity that only the simulation knows.
f = h * x**2 / 2
x_next = x - eta * (beta * v + diff(f, x))
f_next = quantity("f_+", h * x_next**2 / 2, measure=loss_after_a_step, of=(x, v, h, eta, beta))
variance = measured("V", measure=stationary_variance, of=(h, eta, beta))

setting = {h: Real.above(0), beta: "real [0, 1)", eta: Real.above(0)}

first_step_descends = Claim(
    "heavy-ball/descent",
    title="From rest, a short step does not raise the loss",
    forall={**setting, x: Real, v: Real},
    assume=[Eq(v, 0), eta * h <= 2],
    show=f_next <= f,
)

every_step_descends = Claim(
    "heavy-ball/descent.any-velocity",
    title="A short step never raises the loss",
    forall={**setting, x: Real, v: Real},
    assume=[eta * h <= 2],
    show=f_next <= f,
    expect="refuted",
    finding="missing hypothesis",
)

noise_floor = Claim(
    "heavy-ball/noise-floor",
    title="The stationary variance under unit gradient noise",
    forall=setting,
    assume=[eta * h < 2 * (1 + beta)],
    show=Eq(variance, eta * (1 + beta) / (h * (1 - beta) * (2 * (1 + beta) - eta * h))),
    at=[
        {h: 1, eta: Rational(1, 10), beta: Rational(1, 2)},
        {h: 3, eta: Rational(1, 2), beta: Rational(9, 10)},
    ],
)

noise_floor_is_linear = Claim(
    "heavy-ball/noise-floor.rate",
    title="The stationary variance is of the order of the step size",
    forall={h: Real.above(0), beta: "real [0, 1)"},
    show=bigO(variance, eta, eta, 0, "+"),
    at=[{h: 4, beta: Rational(1, 2)}],
    ladders={eta: [Rational(1, 2**k) for k in range(2, 9)]},
)
