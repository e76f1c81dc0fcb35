"""Pictures of κ_p and of the drifts. Bands and bars span three standard errors each way."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any

import numpy as np

from numerics import drift, single_index
from numerics.activations import Activation, polynomial
from theorems.alignment.single_index.dynamics.steps import pair
from verify.simulate import Estimate, Lab

P = 10
STYLES = {"muon": ("Muon", "-", "o"), "sgd": ("SGD", "--", "s"), "sign": ("sign-SGD", ":", "^")}


def _kappa(p: int) -> float:
    return math.exp(math.lgamma(p / 2) - math.lgamma((p + 1) / 2)) / math.sqrt(math.pi)


def _spread(samples: Iterable[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    found = [Estimate.of(draws) for draws in samples]
    return np.array([e.mean for e in found]), 3 * np.array([e.standard_error for e in found])


def _band(axes: Any, angles: np.ndarray, sample: Callable[[float], np.ndarray], **style: Any) -> None:
    means, errors = _spread(map(sample, angles))
    (line,) = axes.plot(angles, means, **style)
    axes.fill_between(angles, means - errors, means + errors, color=line.get_color(), alpha=0.25, linewidth=0)


def _gains(
    lab: Lab, optimizer: str, sigma: str | Activation, eta: float, unit: float
) -> Callable[[float], np.ndarray]:
    def sample(theta: float) -> np.ndarray:
        w, teacher = pair(P, math.cos(theta))
        return (
            single_index.sample_gains(optimizer, sigma, w, teacher, eta, samples=4000, rng=lab.rng()) / unit
        )

    return sample


def _run(lab: Lab, optimizer: str, eta: float, steps: int) -> np.ndarray:
    """The angle along 24 runs from θ = 1."""
    w, teacher = pair(P, math.cos(1))
    rho = single_index.trajectories(optimizer, "tanh", w, teacher, eta, steps=steps, runs=24, rng=lab.rng())
    return np.arccos(np.minimum(rho, 1))


def kappa(figure: Any, lab: Lab) -> None:
    left, right = figure.subplots(1, 2)
    p, sampled = np.arange(1, 257), 2 ** np.arange(1, 9)
    exact, asymptote = np.array([_kappa(n) for n in p.tolist()]), np.sqrt(2 / (np.pi * p))
    inputs = (lab.rng().standard_normal((2000, n)) for n in sampled)
    means, errors = _spread(np.abs(x[:, 0]) / np.linalg.norm(x, axis=1) for x in inputs)
    left.loglog(p, exact, label="Gamma ratio")
    left.loglog(p, asymptote, "--", label="√(2/(πp))")
    left.errorbar(sampled, means, errors, fmt="ko", markersize=3, label="sampled")
    left.set(xlabel="dimension p", ylabel="$\\kappa_p$")
    right.loglog(p, exact / asymptote - 1, label="excess")
    right.loglog(p, 1 / (4 * p), "--", label="1/(4p)")
    right.set(xlabel="dimension p", ylabel="relative excess over the asymptote")
    for axes in (left, right):
        axes.legend()


def folded_activation(figure: Any, lab: Lab) -> None:
    axes, angles, eta = figure.subplots(), np.linspace(0.02, 1.5, 20), 1e-4
    _band(axes, angles, _gains(lab, "muon", "tanh", eta, eta), label="tanh")
    _band(
        axes, angles, _gains(lab, "muon", polynomial(0, 1, 0, -3), eta, eta), linestyle="--", label="z − 3z³"
    )
    axes.plot(
        angles, _kappa(P) * np.sin(angles) * np.cos(angles / 2), "k.", label="$\\kappa_p$ sin θ cos(θ/2)"
    )
    axes.axhline(0, color="grey", linewidth=0.5)
    axes.set(xlabel="angle θ", ylabel="drift / η", title=f"p = {P}, η = {eta:g}")
    axes.legend()


def remainders(figure: Any, lab: Lab) -> None:
    left, right = figure.subplots(1, 2)
    angles, sizes, eta = np.linspace(0.05, 3, 16), np.logspace(-4, -1, 7), 0.05
    for optimizer in ("muon", "sgd"):
        name, line, marker = STYLES[optimizer]

        def exact(theta: float, size: float, optimizer: str = optimizer) -> float:
            return float(drift.exact_drift(optimizer, "tanh", dimension=P, rho=math.cos(theta), eta=size))

        _band(
            left, angles, _gains(lab, optimizer, "tanh", eta, eta), linestyle=line, label=f"{name}, sampled"
        )
        left.plot(angles[::2], [exact(a, eta) / eta for a in angles[::2]], "k" + marker, markersize=3)
        slope = float(drift.first_order(optimizer, "tanh", dimension=P, rho=math.cos(0.5)))
        right.loglog(sizes, [abs(exact(0.5, h) - h * slope) for h in sizes], marker + line, label=name)
    right.loglog(sizes, sizes**2 * 3, "k:", label="slope 2")
    left.set(xlabel="angle θ", ylabel="drift / η", title=f"η = {eta}; marks: quadrature")
    right.set(xlabel="step size η", ylabel="|drift − first order|", title=f"tanh, p = {P}, θ = 0.5")
    for axes in (left, right):
        axes.legend(fontsize="small")


def side_by_side(figure: Any, lab: Lab) -> None:
    """Each η makes the mean length of a step 0.02 at θ = 1."""
    left, right = figure.subplots(1, 2)
    w, teacher = pair(P, math.cos(1))
    for optimizer, (name, line, _) in STYLES.items():
        updates = single_index.sample_directions(optimizer, "tanh", w, teacher, samples=4000, rng=lab.rng())
        eta = 0.02 / np.linalg.norm(updates, axis=1).mean()
        _band(
            left,
            np.linspace(0.02, 1.2, 16),
            _gains(lab, optimizer, "tanh", eta, 1e-3),
            linestyle=line,
            label=name,
        )
        low, middle, high = np.quantile(_run(lab, optimizer, eta, 600), [0.1, 0.5, 0.9], axis=1)
        right.semilogy(middle, line)
        right.fill_between(np.arange(len(middle)), low, high, alpha=0.25, linewidth=0)
    left.axhline(0, color="grey", linewidth=0.5)
    left.set(xlabel="angle θ", ylabel="drift × 1000", title=f"tanh, p = {P}")
    right.set(xlabel="step", ylabel="angle θ", title="median and 10–90% of runs")
    left.legend()


def turning_angle(figure: Any, lab: Lab) -> None:
    left, right = figure.subplots(1, 2)
    eta, scale = 0.01, (1 - 1 / P) / (2 * _kappa(P))
    angles = np.linspace(0.002, 0.05, 13)
    exact = [
        drift.exact_drift("muon", "tanh", dimension=P, rho=math.cos(a), eta=Fraction(1, 100)) for a in angles
    ]
    _band(left, angles, _gains(lab, "muon", "tanh", eta, eta**2), label="sampled")
    left.plot(angles, [float(e) / eta**2 for e in exact], "k.", label="quadrature")
    left.axvline(scale * eta, color="k", linestyle="--", label="predicted zero")
    left.axhline(0, color="grey", linewidth=0.5)
    left.set(xlabel="angle θ", ylabel="drift / η²", title=f"p = {P}, η = {eta}")
    sizes = np.array([0.01, 0.02, 0.04, 0.08])
    settled = [_run(lab, "muon", h, round(8 / h) + 200)[-100:].mean() for h in sizes]
    right.loglog(sizes, settled, "o", label="mean angle of settled runs")
    right.loglog(sizes, scale * sizes, "k--", label="predicted zero")
    right.set(xlabel="step size η", ylabel="angle θ")
    right.set_xticks(sizes, [f"{h:g}" for h in sizes])
    right.set_xticks([], minor=True)
    for axes in (left, right):
        axes.legend(fontsize="small")
