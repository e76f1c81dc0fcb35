"""The probability that the kernel ever falls by a given amount, by importance sampling of (1.12).

As in `hitting`, the tilt only steers the sampling, and each path carries its exact likelihood ratio.
"""

import numpy as np

from numerics.errors import InputError
from numerics.spikes.data import Dataset, Exact, positive
from numerics.spikes.recursion import State, step
from numerics.spikes.sampling import tilted_law
from numerics.spikes.scaling import Floats, Scaled

_SMALLEST_DROP = 1e-9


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

    The drop should be small against the distance to the critical curvature, since the tilt is that of the
    start. A path is given up, with weight 0, once |μ| is below 1e-12 of its start.

    >>> run = dict(eta=1, curvature=3, width=10**6, start=1, paths=2, rng=np.random.default_rng(0))
    >>> flattening_weights(Dataset.of([1]), drop="0.01", **run)
    array([1., 1.])
    """
    model = Scaled.of(data, eta, curvature, width, start)
    target = float(model.rate * positive(drop, "drop"))
    if model.sharpness > 4 or target < _SMALLEST_DROP:
        raise InputError("give a curvature up to the maximal one, and a drop of at least 1e-9/(eta·max s²)")
    law = tilted_law(model, target)
    if len(law.cumulative[0]) < len(model.r):
        raise InputError(f"the data have {len(model.r)} distinct squares; give at most 1024")
    weights, log_weights, running = np.zeros(paths), np.zeros(paths), np.arange(paths)
    # In scaled units the recursion is (1.12) with η = n = 1.
    state = State(np.full(paths, model.first), np.full(paths, float(model.sharpness)))
    inputs = np.sqrt(model.r)
    for _ in range(max_steps):
        if not running.size:
            break
        drawn = np.searchsorted(law.cumulative[0], rng.random(running.size), side="right")
        state, log_weights = step(state, inputs[drawn], eta=1, width=1), log_weights + law.log_ratio[0, drawn]
        arrived = state.kernel < float(model.sharpness) - target
        weights[running[arrived]] = np.exp(log_weights[arrived])
        kept = ~arrived & (np.abs(state.prediction) > 1e-12 * abs(model.first))
        state = State(state.prediction[kept], state.kernel[kept])
        running, log_weights = running[kept], log_weights[kept]
    return weights
