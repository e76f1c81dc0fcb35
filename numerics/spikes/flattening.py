"""The probability that the kernel ever falls by a given amount, by importance sampling of (1.12).

As in `hitting`, the tilt only steers the sampling, and each path carries its exact likelihood ratio.
"""

from itertools import pairwise

import numpy as np

from numerics.errors import InputError
from numerics.spikes.data import Dataset, Exact, positive
from numerics.spikes.recursion import State, step
from numerics.spikes.sampling import float_exponents
from numerics.spikes.scaling import Floats, Scaled

_SMALLEST_DROP = 1e-9
_YIELD = 4  # A spike lowers the scaled kernel by a few times its squared height.


def flattening_weights(
    data: Dataset,
    *,
    eta: Exact,
    curvature: Exact,
    width: Exact,
    start: Exact,
    drop: Exact,
    paths: int,
    rng: np.random.Generator,
    max_steps: int = 20_000,
) -> Floats:
    """Independent draws whose mean estimates P(λ(t) < `curvature` − `drop` for some t ≤ `max_steps`).

    The drop should be small against the distance to the critical curvature, since the tilt's power is that of
    the start. A path is given up, with weight 0, once |μ| is below 1e-12 of its start.

    >>> run = dict(eta=1, curvature=3, width=10**6, start=1, paths=2, rng=np.random.default_rng(0))
    >>> flattening_weights(Dataset.of([1]), drop="0.01", **run)
    array([1., 1.])
    """
    model = Scaled.of(data, eta, curvature, width, start)
    target = float(model.rate * positive(drop, "drop"))
    if model.sharpness > 4 or target < _SMALLEST_DROP:
        raise InputError("give a curvature up to the maximal one, and a drop of at least 1e-9/(eta·max s²)")
    if len(model.r) > 1024:
        raise InputError(f"the data have {len(model.r)} distinct squares; give at most 1024")
    exponent = float_exponents(np.log(np.maximum(np.abs(model.c), 1e-300))[None], model.p)[0]
    floor, inputs = float(model.sharpness) - target, np.sqrt(model.r)[:, None]
    weights, log_weights, running = np.zeros(paths), np.zeros(paths), np.arange(paths)
    # In scaled units the recursion is (1.12) with η = n = 1.
    state = State(np.full(paths, model.first), np.full(paths, float(model.sharpness)))
    for _ in range(max_steps):
        if not running.size:
            break
        after = step(state, inputs, eta=1, width=1)
        # Each input is favoured by a guess at the chance that it leaves: a power of |μ|/√(drop to come).
        # A tilt that ignored the drop would give huge weights to the paths that creep in at a small |μ|.
        left, height = after.kernel - floor, np.maximum(_YIELD * after.prediction**2, 1e-300)
        guess = np.where(left < 0, 0.0, exponent / 2 * np.log(height / np.maximum(left, height)))
        favour = np.exp(guess - guess.max(axis=0))
        edges = model.p[:, None] * favour
        for before, edge in pairwise(edges):  # `cumsum` is slow across rows
            edge += before
        rows = (rng.random(running.size) * edges[-1] >= edges[:-1]).sum(axis=0)
        drawn = rows * running.size + np.arange(running.size)
        log_weights = log_weights + np.log(edges[-1] / favour.take(drawn))
        arrived = left.take(drawn) < 0
        weights[running[arrived]] = np.exp(log_weights[arrived])
        kept = np.flatnonzero(~arrived & (np.abs(after.prediction.take(drawn)) > 1e-12 * abs(model.first)))
        state = State(*(values.take(drawn[kept]) for values in after))
        running, log_weights = running[kept], log_weights[kept]
    return weights
