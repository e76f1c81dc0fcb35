"""Whole runs of PolarGD with exact line search. A run that has reached X* stays there."""

from numerics import quadratic
from theorems.lens.dynamics.simulators import RunReading, StepReading
from theorems.lens.model import curvature
from verify.math import Eq, Held, Piecewise, dot, iterate, polar, quantity


def polar_gd_update(H: Held, X: Held) -> Held:
    Q = polar(H @ X)
    return X - Piecewise((0, Eq(H @ X, 0)), (dot(H @ X, Q) / curvature(H, Q), True)) * Q


def polar_gd_next(H: Held, X: Held) -> Held:
    """One step of a run, held against the real step."""
    return quantity("X^+", polar_gd_update(H, X), measure=StepReading(quadratic.POLAR_GD, "X"), of=(H, X))


def polar_gd_iterate(name: str, H: Held, X: Held, steps: Held) -> Held:
    """The iterate after so many steps from X, held against the real run."""
    run = iterate(lambda Y: polar_gd_update(H, Y), X, steps)
    return quantity(name, run, measure=RunReading((quadratic.POLAR_GD,)), of=(H, X, steps))
