"""The linear model of Gess and Heydecker, Sections 1.2 and 2.

A network of width n has the output F(s) = Σ aᵣ wᵣ s / √n. Each step of SGD draws the input sᵢ with
probability pᵢ and descends F(sᵢ)²/2 with step size η. The prediction is μ = F(1) and the kernel is
λ = |∇F(1)|². These two evolve by themselves (`recursion` proves it from the weights), so most results are
stated on the state (μ, λ). A state belongs to a network exactly when it is `realisable`.

An input enters only through its square, so functions here take s². Indices start at 0.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from theorems.spikes.dynamics import simulators
from verify.math import (
    Abs,
    And,
    Held,
    Integer,
    Matrix,
    Max,
    Min,
    Real,
    Simplex,
    Sum,
    Vectors,
    dec,
    hold,
    log,
    measured,
    oo,
    quantity,
    root,
    sqrt,
    symbols,
    tabulate,
    total,
    vector,
)

eta, n, m, M = symbols("eta n m M")
mu, lam, mu0, lam0 = symbols("mu lambda mu_0 lambda_0")
s_i = symbols("s_i")
s, p = vector("s", m), vector("p", m)
_i, _t = symbols("i t")


def factor(square: Any, kernel: Any = lam0, step: Any = eta) -> Held:
    """The factor b of (2.1), by which a step multiplies a small |μ|."""
    return Abs(1 - hold(step) * kernel * square)


def multiplier(prediction: Any, kernel: Any, square: Any, step: Any = eta, width: Any = n) -> Held:
    """The signed factor of (1.12), with its nonlinear term."""
    return 1 - hold(step) * kernel * square + hold(step) ** 2 * square**2 * prediction**2 / width


def next_prediction(prediction: Any, kernel: Any, square: Any, step: Any = eta, width: Any = n) -> Held:
    """μ after a step, by (1.12). It is held against a step of a network in that state."""
    definition = multiplier(prediction, kernel, square, step, width) * prediction
    inputs = (prediction, kernel, square, step, width)
    return quantity(r"\mu'", definition, measure=simulators.stepped_prediction, of=inputs)


def next_kernel(prediction: Any, kernel: Any, square: Any, step: Any = eta, width: Any = n) -> Held:
    """λ after a step, by (1.12). It is held against a step of a network in that state."""
    change = hold(prediction) ** 2 * step / width * (hold(step) * kernel * square**2 - 4 * square)
    inputs = (prediction, kernel, square, step, width)
    return quantity(r"\lambda'", kernel + change, measure=simulators.stepped_kernel, of=inputs)


def realisable(prediction: Any = mu, kernel: Any = lam, width: Any = n) -> Held:
    """Some network of this width has this prediction and kernel: λ ≥ 2|μ|/√n."""
    return And(hold(kernel) >= 0, 4 * hold(prediction) ** 2 <= hold(width) * kernel**2)


def upper_factor(square: Any, epsilon: Any, kappa: Any, kernel: Any = lam0, step: Any = eta) -> Held:
    """b⁺ of (2.2)."""
    return factor(square, kernel, step) + step * square * epsilon + step * square**2 * kappa**2


def lower_factor(square: Any, epsilon: Any, kappa: Any, kernel: Any = lam0, step: Any = eta) -> Held:
    """b⁻ of (2.3)."""
    return Max(factor(square, kernel, step) - step * square * epsilon - step * square**2 * kappa**2, 0)


@dataclass(frozen=True, eq=False)
class Data:
    """A dataset: the pairs (s², p) of a given one, or with no pairs the variables `s` and `p` of any size."""

    pairs: tuple[tuple[Held, Held], ...] = ()

    @staticmethod
    def of(inputs: Sequence[Any], weights: Sequence[Any]) -> "Data":
        """From the inputs s and their probabilities, as decimal strings or expressions."""
        return Data.of_squares([_number(x) ** 2 for x in inputs], weights)

    @staticmethod
    def of_squares(squares: Sequence[Any], weights: Sequence[Any]) -> "Data":
        """From the values s², which keeps an input such as √2 rational."""
        return Data(tuple(zip(map(_number, squares), map(_number, weights), strict=True)))

    @property
    def inputs(self) -> tuple[Held, Held]:
        """The vectors of s² and of p, for the `of=` of a quantity; see `simulators.dataset`."""
        return self.each(lambda square: square), Matrix([w for _, w in self.pairs]) if self.pairs else p

    def each(self, f: Callable[[Held], Any]) -> Held:
        """The vector of f(sᵢ²)."""
        return Matrix([f(x) for x, _ in self.pairs]) if self.pairs else tabulate(f(s[_i] ** 2), (_i, m))

    def mean(self, f: Callable[[Held], Any]) -> Held:
        """Σ pᵢ f(sᵢ²)."""
        if self.pairs:
            return total(weight * f(square) for square, weight in self.pairs)
        return Sum(p[_i] * f(s[_i] ** 2), (_i, 0, m - 1))

    def greatest(self, f: Callable[[Held], Any]) -> Held:
        """The largest f(sᵢ²)."""
        return Max(*(f(x) for x, _ in self.pairs)) if len(self.pairs) > 1 else Max(self.each(f))

    def least(self, f: Callable[[Held], Any]) -> Held:
        """The smallest f(sᵢ²)."""
        return Min(*(f(x) for x, _ in self.pairs)) if len(self.pairs) > 1 else Min(self.each(f))

    @property
    def max_square(self) -> Held:
        """s⋆²."""
        return self.greatest(lambda square: square)

    @property
    def mean_square(self) -> Held:
        """E s²."""
        return self.mean(lambda square: square)

    def critical(self, step: Any = eta) -> Held:
        """The minibatch critical curvature of (1.6)."""
        return 2 / (step * self.max_square)

    def maximal(self, step: Any = eta) -> Held:
        """The minibatch maximal curvature of (1.6)."""
        return 4 / (step * self.max_square)

    def full_batch_critical(self, step: Any = eta) -> Held:
        """The full-batch critical curvature of (1.21)."""
        return 2 / (step * self.mean_square)

    def catapult(self, kernel: Any = lam0, step: Any = eta) -> Held:
        """The kernel lies in the range (1.6)."""
        return And(self.critical(step) < kernel, kernel < self.maximal(step))

    def moment(self, power: Any, kernel: Any = lam0, step: Any = eta) -> Held:
        """Σ pᵢ bᵢ to a power, the left side of (4.1)."""
        return self.mean(lambda square: factor(square, kernel, step) ** power)

    def drift(self, kernel: Any = lam0, step: Any = eta) -> Held:
        """The log-drift G of (1.7). It is undefined where the paper has −∞; see `deflationary`."""
        definition = self.mean(lambda square: log(factor(square, kernel, step)))
        return quantity("G", definition, measure=simulators.mean_log_growth, of=(*self.inputs, step, kernel))

    def deflationary(self, kernel: Any = lam0, step: Any = eta) -> Held:
        """(1.6) holds and G < 0, which includes G = −∞."""
        least = self.least(lambda square: factor(square, kernel, step))
        return And(self.catapult(kernel, step), (least <= 0) | And(least > 0, self.drift(kernel, step) < 0))

    def inflationary(self, kernel: Any = lam0, step: Any = eta) -> Held:
        """(1.6) holds and G > 0."""
        finite = self.least(lambda square: factor(square, kernel, step)) > 0
        return And(self.catapult(kernel, step), finite, self.drift(kernel, step) > 0)

    def exponent(self, kernel: Any = lam0, step: Any = eta) -> Held:
        """The Cramér exponent ϑ, the only positive root of (4.1)."""
        definition = root(self.moment(_t, kernel, step) - 1, (_t, 0, oo))
        inputs = (*self.inputs, step, kernel)
        return quantity(r"\vartheta", definition, measure=simulators.conserved_power, of=inputs)

    def reaches(
        self, level: Any = M, kernel: Any = lam0, step: Any = eta, width: Any = n, start: Any = mu0
    ) -> Held:
        """The probability that the stopping time (2.6) is finite, which only simulation knows."""
        inputs = (*self.inputs, step, kernel, width, start, level)
        return measured(r"P(\tau_M < \infty)", measure=simulators.chance_of_reaching, of=inputs)

    def point(self) -> dict[Held, Any]:
        """This dataset as values of `m`, `s` and `p`, for the `at=` or `starts=` of a claim about `data`."""
        return {m: len(self.pairs), s: self.each(_input), p: self.inputs[1]}


def _number(x: Any) -> Held:
    return dec(x) if isinstance(x, str) else hold(x)


def _input(square: Held) -> Held:
    """s from s², with no root sign where it is rational."""
    return hold(sqrt(square).doit())


# Any dataset. A claim about it declares `any_data` and assumes `all_drawn`.
data = Data()
any_data = {m: Integer.at_least(1), s: Vectors(m), p: Simplex(m)}
all_drawn = Min(p) > 0
setting = {**any_data, eta: Real.above(0), lam0: Real.above(0)}

# The paper's examples, by their equation numbers.
data_1_19 = Data.of([1, "1.3"], ["0.5", "0.5"])
data_1_20 = Data.of_squares([1, 2], ["0.83", "0.17"])
data_1_25 = Data.of([1, 3], ["0.6", "0.4"])
data_1_27 = Data.of(["5.92", "3.74"], ["0.4", "0.6"])
data_1_30 = Data.of([1, "0.5", "0.9"], ["0.55", "0.34", "0.11"])


def in_other_units(unit: Any) -> dict[Held, Any]:
    """The run on (1.19) at η = 1, with every input times ``unit``. A wrong power of s would show there."""
    return {**Data.of([unit, unit * dec("1.3")], ["0.5", "0.5"]).point(), eta: 1 / hold(unit) ** 2}


# Each has a pole inside its range (1.6).
striped = Data.of_squares([1, 3], ["0.17", "0.83"])
