"""The closed recursion (1.12) for the prediction μ and the kernel λ of the linear network."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any, NamedTuple


class State(NamedTuple):
    """(μ, λ). The state of a real network satisfies λ ≥ 2|μ|/√n."""

    prediction: Any
    kernel: Any


def update(rate: Any, linear: Any, size: Any) -> tuple[Any, Any]:
    """The factor by which a step multiplies μ, and how far λ falls.

    The arguments are ηs², the linear factor 1 − ηλs² and μ²/n. This is the only implementation of (1.12):
    `step` calls it in any arithmetic, and numba compiles it for `kernels`.
    """
    push = rate * size
    return linear + rate * push, push * (3 + linear)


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
    factor, fall = update(rate, 1 - rate * kernel, size)
    return State(factor * mu, kernel - fall)


def trajectory(state: State, inputs: Iterable[Any], *, eta: Any, width: Any) -> list[State]:
    """The states at times 0, 1, …, with one step for each input."""
    states = [state]
    for s in inputs:
        states.append(step(states[-1], s, eta=eta, width=width))
    return states
