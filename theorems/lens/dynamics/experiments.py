"""Random problems and learning-rate tuning for experiments on matrix quadratics, in float64.

They follow Appendix A of "A Quadratic Lens on Muon" (2026).
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from numerics.quadratic import Optimizer, Quadratic, step

HessianKind = Literal["isotropic", "dense", "diagonal"]
StartKind = Literal["gaussian", "orthogonal", "vertex"]
HESSIANS: tuple[HessianKind, ...] = ("isotropic", "dense", "diagonal")
STARTS: tuple[StartKind, ...] = ("gaussian", "orthogonal", "vertex")

_DIVERGED = 1e12  # a run whose loss has grown by this factor is abandoned
_NOISE = 1e-20  # below this share of the first loss, rounding may decide a race
_SLACK = 1.01  # for the rounding errors of a step
_BATCH_ENTRIES = 2000  # enough work in a step to hide Python's
_CACHED_ENTRIES = 25_000  # so few that the arrays of a step stay in the processor's cache


def orthogonal(d: int, rng: np.random.Generator) -> np.ndarray:
    """A Haar-distributed orthogonal matrix."""
    Q, R = np.linalg.qr(rng.standard_normal((d, d)))
    return Q * np.sign(np.diag(R))


def rotated(spectrum: np.ndarray | list[float], rng: np.random.Generator) -> np.ndarray:
    """Rᵀ diag(spectrum) R for a random orthogonal R."""
    R = orthogonal(len(spectrum), rng)
    S = (R.T * spectrum) @ R
    return (S + S.T) / 2


def hessian(kind: HessianKind, d: int, rng: np.random.Generator, *, aspect: float = 0.8) -> np.ndarray:
    """The identity, a Marchenko–Pastur matrix ZᵀZ/N with d/N = `aspect`, or its diagonalisation.

    Generators in the same state give the dense and diagonal kinds the same spectrum.
    """
    if kind == "isotropic":
        return np.eye(d)
    Z = rng.standard_normal((round(d / aspect), d))
    H = Z.T @ Z / len(Z)
    return H if kind == "dense" else np.diag(np.linalg.eigvalsh(H))


def is_ill_conditioned(H: np.ndarray, kappa: float, *, likely_top: float) -> bool:
    """Whether λ_max ≥ κ λ_min. A good guess at a bound on λ_max only saves time."""
    identity = np.eye(len(H))
    try:
        # If both are positive definite the spectrum is narrower, and need not be found.
        np.linalg.cholesky([likely_top * identity - H, H - likely_top / kappa * identity])
    except np.linalg.LinAlgError:
        spectrum = np.linalg.eigvalsh(H)
        return bool(spectrum[-1] >= kappa * spectrum[0])
    return False


def start(kind: StartKind, d: int, rng: np.random.Generator) -> np.ndarray:
    """A d×d start with standard normal entries, orthonormal rows, or entries ±1."""
    if kind == "orthogonal":
        return orthogonal(d, rng)
    X = rng.standard_normal((d, d))
    return {"gaussian": X, "vertex": np.sign(X)}[kind]


def near_singular_start(d: int, delta: float, rng: np.random.Generator) -> np.ndarray:
    """Qᵀ diag(1, δ, …, δ) Q for a random orthogonal Q."""
    return rotated([1.0] + [delta] * (d - 1), rng)


def zipf_problem(d: int, alpha: float, *, rotation: np.random.Generator | None = None) -> Quadratic:
    """The bigram proxy, to be started at 0: π_k ∝ k^(−α), H = diag(π) and X* = ππᵀ.

    A generator in `rotation` rotates H and leaves X* alone. X* has rank one, so see `quadratic.polar_gd`.
    """
    weights = np.arange(1.0, d + 1) ** -alpha
    pi = weights / weights.sum()
    return Quadratic(np.diag(pi) if rotation is None else rotated(pi, rotation), np.outer(pi, pi))


def gradient_ranks(problem: Quadratic, iterates: np.ndarray) -> np.ndarray:
    """The float32 numerical rank of the gradient at each iterate, or −1 once it has overflowed."""
    with np.errstate(over="ignore", invalid="ignore"):
        G = problem.gradient(iterates).astype(np.float32)
        finite = np.isfinite(G).all(axis=(-2, -1), keepdims=True)
        return np.where(finite.reshape(G.shape[:-2]), np.linalg.matrix_rank(np.where(finite, G, 0)), -1)


@dataclass(frozen=True)
class Tuning:
    """The chosen `rate`, its `losses` from step 0, and the first step at the threshold if there is one.

    The losses end at that step. `quadratic.trajectory` repeats the run for longer, with its iterates.
    """

    rate: float
    losses: np.ndarray
    steps_to_threshold: int | None


def tune_rate(
    problem: Quadratic,
    start: np.ndarray,
    optimizer: Optimizer,
    *,
    steps: int = 150,
    threshold: float = 1e-8,
    relative: bool = False,
    points: int = 50,
) -> Tuning:
    """Choose a dual-adapted rate on two logarithmic grids of `points` rates each.

    The first spans [1e-8, 1e2] and finds the smallest final loss. The second spans a factor of 10 either
    side of that rate. Its winner reaches `threshold` (times the first loss if `relative`) soonest, or,
    if none does, has the smallest final loss.
    """
    level = threshold * problem.loss(start) if relative else threshold
    coarse = np.geomspace(1e-8, 1e2, points)
    centre = coarse[np.argmin(_race(problem, start, optimizer, coarse, steps, level=-np.inf)[-1])]
    fine = np.append(np.geomspace(centre / 10, centre * 10, points), centre)
    losses = _race(problem, start, optimizer, fine, steps, level=level)
    best = np.argmin(losses[-1])
    return Tuning(float(fine[best]), losses[:, best], len(losses) - 1 if losses[-1, best] <= level else None)


def _race(
    problem: Quadratic, start: np.ndarray, optimizer: Optimizer, rates: np.ndarray, steps: int, level: float
) -> np.ndarray:
    """Losses by step and rate, until some run reaches `level`; inf for a run that diverged or cannot win.

    Along a contraction D, a step has length η⟨G, D⟩‖D‖ ≤ η tr(H) ‖X − X*‖ in the norm of H. That bounds how
    fast a loss can fall, so the large rates run first, and a small one stops once it cannot catch up.
    """
    first = problem.loss(start)
    losses = np.full((steps + 1, len(rates)), np.inf)
    losses[0] = first
    shrink = np.maximum(1 - _SLACK * rates * np.trace(problem.hessian), 0) ** 2
    batch = 1 + (_BATCH_ENTRIES if optimizer.contraction else _CACHED_ENTRIES) // start.size
    last, order = 0 if first <= level else steps, np.argsort(-rates)
    for running in np.split(order, range(batch, len(rates), batch)):
        X, G = (np.broadcast_to(A, (len(running), *A.shape)) for A in (start, problem.gradient(start)))
        to_beat = max(losses[last].min(), level, _NOISE * first)
        for k in range(last):
            now = losses[k, running]
            going = now < np.inf
            if optimizer.contraction:
                going[going] = now[going] * shrink[running[going]] ** (last - k) <= to_beat
            if not going.all():
                X, G, running = X[going], G[going], running[going]
            if not len(running):
                break
            known = losses[k, running], G
            taken = step(problem, X, optimizer, rate=rates[running], dual_adapted=True, known=known)
            X, G = taken.X, taken.gradient
            losses[k + 1, running] = np.where(taken.loss <= _DIVERGED * first, taken.loss, np.inf)
            if losses[k + 1].min() <= level:
                last = k + 1
                break
    return losses[: last + 1]
