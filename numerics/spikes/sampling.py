"""The laws from which the simulators draw inputs: the true one, and its Cramér tilts.

A tilt draws input i with probability near pᵢ bᵢ^ϑ, which turns a rare climb into a typical one. The
factors bᵢ move with the kernel, by orders of magnitude if one is near zero, so the range of the drop d
is cut into cells with a tilt each. All that is chosen here affects the variance only: each draw is
weighted by its true probability over the one used.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from numerics.spikes.scaling import Floats, Scaled

_MAX_GROUPS = 1024


class Sampler(NamedTuple):
    """A draw picks a group of neighbouring inputs by the cell's law, then an input by the true law."""

    r: Floats
    c: Floats
    mass_below: Floats
    """The true probability of the inputs before each one, and then 1."""
    group_starts: NDArray[np.int64]
    edges: Floats
    """Cell k holds the drops in [edges[k − 1], edges[k]); the last edge is infinite."""
    cumulative: Floats
    """By cell and group: the probability of drawing this group or an earlier one."""
    log_ratio: Floats
    """By cell and group: the logarithm of the true probability over the one used."""
    exponents: Floats
    """By cell: the approximate Cramér exponent, or 0 where the drift is not negative."""


def true_law(model: Scaled) -> Sampler:
    """Draws with the probabilities p."""
    starts = _group_starts(model)
    mass = np.add.reduceat(model.p, starts[:-1])[None, :]
    return _sampler(model, starts, np.array([np.inf]), mass, np.zeros_like(mass), np.zeros(1))


def tilted_law(model: Scaled, goal: float, *, tilt: bool = True) -> Sampler:
    """Draws that favour a climb of y² to `goal`. Without `tilt`, the true law with the same cells."""
    starts = _group_starts(model)
    mass = np.maximum(np.add.reduceat(model.p, starts[:-1]), 1e-300)
    r, c = (np.add.reduceat(x, starts[:-1]) / np.diff(starts) for x in (model.r, model.c))
    height, margin = model.first**2, max(float(model.sharpness - 2), 1e-200)

    # Below `finest`, a drop changes no factor, nor the top factor's distance from 1, by over 1%.
    finest = min(max(height, 0.01 * min(np.abs(c).min(), margin)), 1e-3)
    decades = np.log10(0.01 / finest)
    fine = np.geomspace(finest, 0.01, min(48, int(3 * decades) + 1), endpoint=False)
    edges = np.concatenate([fine, np.geomspace(0.01, max(margin, 0.02), 24)])
    drops = np.concatenate([[0.0], edges])
    if model.sharpness > 4:  # Only here can the kernel grow.
        drops = np.concatenate([-edges[::-1], drops])
        edges = np.concatenate([-edges[::-1], edges])
    edges = np.append(edges, np.inf)

    # A factor near zero changes across its cell, so it is given the size of that change.
    blur = np.maximum(0.1 * np.abs(drops), finest)[:, None]
    logs = np.log(np.maximum(np.abs(c + r * drops[:, None]), np.maximum(r * blur, 1e-300)))
    exponents = float_exponents(logs, mass)
    if not tilt:
        law = np.tile(mass, (len(edges), 1))
        return _sampler(model, starts, edges, law, np.zeros_like(law), exponents)

    scores = np.log(mass) + exponents[:, None] * logs
    law = np.exp(scores - scores.max(axis=1, keepdims=True))
    law /= law.sum(axis=1, keepdims=True)
    # The true law is mixed in so that every input can be drawn. Each step then costs a factor of up to
    # 1/(1 − share) in the weight, so the share is small against the length of the climb.
    climb = np.maximum(0.5 * np.log(min(goal, 1.0) / np.maximum(height, np.abs(drops))), 0.1)
    share = np.clip(0.1 * (law * logs).sum(axis=1) / climb, 1e-9, 0.1)[:, None]
    law = (1 - share) * law + share * mass
    return _sampler(model, starts, edges, law, np.log(mass / law), exponents)


def float_exponents(logs: Floats, mass: Floats) -> Floats:
    """For each row of log b, the supremum (1.8) in floats, capped at 1e12."""
    below, above = np.full(len(logs), -21.0), np.full(len(logs), np.log(1e12))
    for _ in range(36):
        middle = (below + above) / 2
        powers = np.expm1(np.clip(np.exp(middle)[:, None] * logs, -50, 700))
        small = (powers * mass).sum(axis=1) < 0
        below, above = np.where(small, middle, below), np.where(small, above, middle)
    return np.where(below > -21, np.exp(below), 0.0)


def _group_starts(model: Scaled) -> NDArray[np.int64]:
    count = len(model.r)
    if count <= _MAX_GROUPS:
        return np.arange(count + 1, dtype=np.int64)
    cuts = np.searchsorted(model.r, np.linspace(0, 1, _MAX_GROUPS))
    return np.unique(np.append(cuts, count)).astype(np.int64)


def _sampler(
    model: Scaled, starts: NDArray[np.int64], edges: Floats, law: Floats, log_ratio: Floats, exponents: Floats
) -> Sampler:
    cumulative = np.cumsum(law, axis=1)
    cumulative[:, -1] = np.inf  # Rounding must not leave a gap below 1.
    mass_below = np.concatenate([[0.0], np.cumsum(model.p)])
    return Sampler(model.r, model.c, mass_below, starts, edges, cumulative, log_ratio, exponents)
