"""Simulators for the AGOPs of student and teacher. Both are computed by quadrature, without sampling."""

from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np

from numerics import multi_index as network
from numerics.activations import Activation
from theorems.alignment.multi_index.dynamics import families
from verify.simulate import Approximate, Lab

ERROR = 1e-7


@dataclass(frozen=True, eq=False)
class _Student:
    agop: np.ndarray
    axis: np.ndarray
    mean: np.ndarray
    mean_coefficient: float


@lru_cache(maxsize=32)
def _student(lab: Lab, phi: Activation, p: int, spread: Fraction, draw: int = 0) -> _Student:
    """m = p random rows with a mean along e₁, and with lengths that fill [1 − spread, 1 + spread]."""
    lengths = 1 + float(spread) * np.linspace(-1, 1, p)
    W = lengths[:, None] * families.two_frames(p // 2, lab.rng(p, draw))
    z = np.linspace(-10, 10, 401)
    a = np.average(phi.slope(lengths[:, None] * z), axis=1, weights=np.exp(-z * z / 2))
    return _Student(network.student_agop(phi, W), a @ W, W.mean(axis=0), a.mean())


def _centred_norm(A: np.ndarray) -> Approximate:
    return Approximate(float(np.abs(np.linalg.eigvalsh(network.trace_centred(A))).max()), ERROR)


def remainder_along_s(lab: Lab, phi: Activation, p: int, spread: Fraction, beta: Fraction) -> Approximate:
    """‖Σ_s − αI − β s sᵀ/m‖_op, where α leaves the remainder without trace."""
    student = _student(lab, phi, p, spread)
    return _centred_norm(student.agop - float(beta) * np.outer(student.axis, student.axis) / p)


def centred_remainder(lab: Lab, phi: Activation, p: int, spread: Fraction, beta: Fraction) -> Approximate:
    """‖Σ′_s − κ_s (ŝŝᵀ − I/p)‖_op."""
    student = _student(lab, phi, p, spread)
    square = student.axis @ student.axis
    axial = float(beta) * square / p * (np.outer(student.axis, student.axis) / square - np.eye(p) / p)
    return Approximate(
        float(np.abs(np.linalg.eigvalsh(network.trace_centred(student.agop) - axial)).max()), ERROR
    )


def remainder_along_mean(lab: Lab, phi: Activation, p: int, spread: Fraction, scale: Fraction) -> Approximate:
    """‖Σ_s − αI − scale·ā² w̄w̄ᵀ‖_op."""
    student = _student(lab, phi, p, spread)
    beta = float(scale) * student.mean_coefficient**2
    return _centred_norm(student.agop - beta * np.outer(student.mean, student.mean))


def _basis(p: int) -> np.ndarray:
    """A plane at an angle of about 0.7 to e₁, and so to the row mean."""
    return np.vstack([np.array([[2, 1], [-2, 2], [1, 2]]) / 3, np.zeros((p - 3, 2))])


@lru_cache(maxsize=32)
def _link_moment(link: Activation, ratio: Fraction) -> np.ndarray:
    return network.teacher_agop(network.additive_teacher(np.eye(2), link, np.array([1, float(ratio)])))


def link_moment(lab: Lab, link: Activation, ratio: Fraction) -> Approximate:
    """A*, the AGOP of σ*(z) = link(z₁) + ratio·link(z₂)."""
    return Approximate(_link_moment(link, ratio), ERROR)


def teacher_agop(lab: Lab, link: Activation, U: np.ndarray, ratio: Fraction) -> Approximate:
    """Σ_t for p = 3, from central differences of the teacher's output over a grid in all of x."""
    teacher = network.additive_teacher(U.astype(float), link, np.array([1, float(ratio)]))
    X, masses = families.gaussian_grid(3)
    slopes = np.array([teacher(X + h) - teacher(X - h) for h in 1e-5 * np.eye(3)]) / 2e-5
    return Approximate((slopes * masses) @ slopes.T, 1e-6)


@dataclass(frozen=True)
class Alignment:
    """One of the numbers that Theorem 3 relates."""

    field: str

    def __call__(
        self,
        lab: Lab,
        phi: Activation,
        p: int,
        spread: Fraction,
        link: Activation,
        ratio: Fraction,
        draw: int,
    ) -> Approximate:
        student, U = _student(lab, phi, p, spread, draw), _basis(p)
        centred = network.trace_centred(student.agop)
        target = network.trace_centred(U @ _link_moment(link, ratio) @ U.T)
        values: dict[str, Any] = {
            "cosine": float(network.frobenius_cosine(centred, target)),
            "strength": float(np.linalg.norm(centred)),
            "axis": student.axis @ U / np.linalg.norm(student.axis),
            "mean": student.mean @ U / np.linalg.norm(student.mean),
        }
        return Approximate(values[self.field], ERROR)
