"""How batch size and loss change the two drifts: the third bullet of Section 1.

The bullet names no network, so one is chosen within the assumptions of Section 4: p tanh neurons with
W = I, and a teacher 2z + c h(z) along a direction at angle 1/2 to the mean row. The odd function
h(z) = sin 2z − 2z/e² is uncorrelated with z, so c raises the loss and leaves the linear signal alone.
A drift here is the mean fall of that angle in one step, over η.
"""

import math
from functools import partial
from typing import Any

import numpy as np

from verify import Claim
from verify.math import Eq, Held, Integer, Rational, Real, measured, sqrt, symbols
from verify.simulate import Estimate, Lab


def _fall(optimizer: str, lab: Lab, p: int, batch_size: int, c: Any, eta: Any) -> Estimate:
    """The drift over a step η, or its limit at η = 0."""
    from numerics import multi_index

    mean, across, size = np.ones(p), (-1.0) ** np.arange(p), float(c)
    teacher = multi_index.Teacher(
        ((math.cos(0.5) * mean + math.sin(0.5) * across) / math.sqrt(p))[:, None],
        lambda z: (2 * z + size * (np.sin(2 * z) - 2 * z / math.e**2))[..., 0],
        lambda z: 2 + size * (2 * np.cos(2 * z) - 2 / math.e**2),
    )
    network = (optimizer, "tanh", np.eye(p), teacher)
    inputs = lab.pick(40_000, 400_000) * (8 if optimizer == "sgd" and not eta else 1)
    draws: dict[str, Any] = {"batch_size": batch_size, "samples": inputs // batch_size, "rng": lab.rng()}
    if not eta:
        return Estimate.of(-multi_index.sample_angle_slopes(*network, **draws))
    return Estimate.of(-multi_index.sample_angle_changes(*network, float(eta), **draws) / float(eta))


FALLS = {optimizer: partial(_fall, optimizer) for optimizer in ("muon", "sgd")}
n, B, c = symbols("n B c")
p = 2 * n
setting = {n: Integer.at_least(8), B: Integer.at_least(1), c: Real.above(0)}
SOURCE, NETWORK = "Section 1, third bullet", "one network and one family of teachers"


def drift(optimizer: str, batch_size: Any, excess: Any, eta: Any = 0) -> Held:
    name = rf"D_{{\mathrm{{{optimizer}}}}}"
    return measured(name, measure=FALLS[optimizer], of=(p, batch_size, excess, eta))


muon_gains_from_batches_and_low_loss = Claim(
    "alignment/intro.muon-batch-and-loss",
    title="Muon's drift is stronger with a larger batch and with a smaller loss",
    source=SOURCE,
    special_case=f"{NETWORK}, to first order in η",
    forall=setting,
    show=(drift("muon", 4 * B, 0) > drift("muon", B, 0)) & (drift("muon", B, 0) > drift("muon", B, c)),
    at=[{n: 16, B: 1, c: 4}, {n: 16, B: 4, c: 4}],
)

sgd_ignores_the_batch = Claim(
    "alignment/intro.sgd-batch-and-loss",
    title="SGD's drift hardly depends on the batch size or on the loss",
    source=SOURCE,
    expect="rejected",
    finding="wording",
    cause="alignment/theorem-4",
    special_case=f"{NETWORK}, at η = 1/√p, asking only that the drift keep its sign",
    note="Read for the whole step, at the scale 1/√p that Section 4 allows, even the sign of the drift "
    "depends on the batch size and on the loss. Read for the term of first order in η, the bullet holds.",
    forall=setting,
    show=(drift("sgd", B, 0, 1 / sqrt(p)) * drift("sgd", 1, 0, 1 / sqrt(p)) > 0)
    | (drift("sgd", B, 0, 1 / sqrt(p)) * drift("sgd", B, c, 1 / sqrt(p)) > 0),
    at=[{n: 32, B: 16, c: 8}],
)

sgd_ignores_the_batch_to_first_order = Claim(
    "alignment/intro.sgd-batch-and-loss.repaired",
    title="To first order in η, SGD's drift ignores the batch size and hardly depends on the loss",
    source=SOURCE,
    special_case=f"{NETWORK}, with “hardly” read as by less than a fifth",
    forall=setting,
    show=Eq(drift("sgd", B, 0), drift("sgd", 1, 0))
    & (abs(drift("sgd", B, c) / drift("sgd", B, 0) - 1) < Rational(1, 5)),
    at=[{n: 16, B: 16, c: 4}],
)
