"""The tilted estimate of a fall of the kernel agrees with plain simulation."""

import numpy as np
import pytest

from numerics.errors import InputError
from numerics.spikes import Dataset, flattening_weights, simulate_paths

DATA = Dataset.of([1, "1.3"])
RUN = {"eta": "0.5", "curvature": "2.8", "width": 10**4, "start": 1}


def test_tilted_and_plain_paths_agree():
    draws = flattening_weights(DATA, drop="0.02", paths=20_000, rng=np.random.default_rng(0), **RUN)
    plain = simulate_paths(
        DATA, kernel_level="2.78", lower="1e-6", until="any", paths=200_000, steps=2000, **RUN
    )
    seen = np.isfinite(plain.kernel.time)
    error = np.hypot(draws.std() / np.sqrt(draws.size), seen.std() / np.sqrt(seen.size))
    assert abs(draws.mean() - seen.mean()) < 5 * error < 0.15 * seen.mean()


def test_a_drop_lost_in_rounding_is_refused():
    with pytest.raises(InputError):
        flattening_weights(DATA, drop="1e-20", paths=2, rng=np.random.default_rng(0), **RUN)
