"""Polar factors beside their peers, in CPU time within one run: `python benchmarks/polar.py`."""

import time
from collections.abc import Callable
from functools import partial

import flint
import mpmath
import numpy as np
import scipy.linalg

from numerics.polar import polar
from verify.evaluate.point import spectral

# Side, batch size, and the speed-up aimed for.
BATCHES = [(2, 100_000, 1000), (3, 50_000, 100), (8, 10_000, 8), (100, 30, 1)]


def seconds(work: Callable[[], object]) -> float:
    """The best of seven runs, so that compiling and loading do not count."""
    times = []
    for _ in range(7):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def scipy_loop(batch: np.ndarray) -> np.ndarray:
    return np.array([scipy.linalg.polar(G)[0] for G in batch])


def mpmath_polar(G: mpmath.matrix) -> mpmath.matrix:
    U, _, Vt = mpmath.svd_r(G)
    return U * Vt


def defect(factors: np.ndarray) -> float:
    return abs(factors.mT @ factors - np.eye(factors.shape[-1])).max()


def main() -> None:
    rng = np.random.default_rng(0)
    for n, count, target in BATCHES:
        batch = rng.standard_normal((count, n, n))
        few = batch[:1000]
        ours = seconds(partial(polar, batch)) / count
        theirs = seconds(partial(scipy_loop, few)) / len(few)
        factors, reference = polar(batch)[: len(few)], scipy_loop(few)
        print(
            f"{n}×{n}: {theirs / ours:.1f}× a SciPy loop (target {target}×); "
            f"largest difference {abs(factors - reference).max():.0e}; "
            f"|QᵀQ − I| {defect(factors):.0e} against {defect(reference):.0e}"
        )
    rows = rng.standard_normal((8, 8)).tolist()
    with mpmath.workdps(50), flint.ctx.workdps(50):
        theirs = seconds(partial(mpmath_polar, mpmath.matrix(rows)))
        exact = flint.fmpq_mat([[flint.fmpq(*x.as_integer_ratio()) for x in row] for row in rows])
        inputs: dict[str, spectral.Matrix] = {
            "rational": exact,
            "ball": flint.arb_mat(exact) * flint.arb.pi(),
        }
        for kind, G in inputs.items():
            ours, enclosure = seconds(partial(spectral.polar, G)), spectral.polar(G)
            radius = max(float(flint.arb(x).rad()) for x in enclosure.entries())
            print(f"8×8 rigorous, {kind}: {theirs / ours:.1f}× mpmath (target 10×); radius {radius:.0e}")


if __name__ == "__main__":
    main()
