"""The closed recursion (1.12) for the prediction μ and the kernel λ of the linear network."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any, NamedTuple


class State(NamedTuple):
    """(μ, λ). The state of a real network satisfies λ ≥ 2|μ|/√n."""

    prediction: Any
    kernel: Any


def step(state: State, s: Any, *, eta: Any, width: Any) -> State:
    """One step on the input `s`, in the arithmetic of the arguments.

    Fractions, mpmath numbers, balls and SymPy expressions all work, and NumPy arrays step a batch.

    >>> step(State(Fraction(-1, 2), 3), 1, eta=Fraction(1, 2), width=4)
    State(prediction=Fraction(31, 128), kernel=Fraction(187, 64))
    """
    mu, kernel = state
    rate = eta * s * s
    square = mu * mu
    # Dividing Python integers would silently give floats.
    size = Fraction(square, width) if isinstance(square, int) and isinstance(width, int) else square / width
    return State((1 - rate * kernel + rate * rate * size) * mu, kernel + size * rate * (rate * kernel - 4))


def trajectory(state: State, inputs: Iterable[Any], *, eta: Any, width: Any) -> list[State]:
    """The states at times 0, 1, …, with one step for each input."""
    states = [state]
    for s in inputs:
        states.append(step(states[-1], s, eta=eta, width=width))
    return states
