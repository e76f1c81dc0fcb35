"""Speed and memory targets of the spike numerics, in CPU time on one thread.

Run `python benchmarks/spikes.py`. The exit status is 1 if a target is missed.
"""

import random
import resource
import sys
import time
from bisect import bisect
from collections.abc import Callable
from itertools import accumulate

import mpmath
import numpy as np

from numerics.spikes import Dataset, cramer_exponent, hitting_probability, simulate_paths

INPUTS, WEIGHTS, CURVATURE, WIDTH, STEPS = (1.0, 0.5, 0.9), (0.55, 0.34, 0.11), 2.6, 1e12, 500


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least CPU time of several runs."""
    times = []
    for _ in range(repeats):
        before = time.process_time()
        work()
        times.append(time.process_time() - before)
    return min(times)


def python_loop(paths: int) -> list[float]:
    """The peak of |μ| on each path of (1.12) at η = 1, in plain Python."""
    draw, squares, cuts = random.Random(0).random, [s * s for s in INPUTS], list(accumulate(WEIGHTS))[:-1]
    peaks = []
    for _ in range(paths):
        mu, kernel, peak = 1.0, CURVATURE, 1.0
        for _ in range(STEPS):
            q, size = squares[bisect(cuts, draw())], mu * mu / WIDTH
            mu, kernel = (1 - kernel * q + q * q * size) * mu, kernel + size * q * (kernel * q - 4)
            peak = max(peak, abs(mu))
        peaks.append(peak)
    return peaks


def numpy_loop(paths: int) -> np.ndarray:
    """The same, vectorised over paths."""
    rng, squares, cuts = np.random.default_rng(0), np.square(INPUTS), np.cumsum(WEIGHTS)
    mu, kernel, peak = np.ones(paths), np.full(paths, CURVATURE), np.ones(paths)
    for _ in range(STEPS):
        x = rng.random(paths)
        q, size = squares[(x >= cuts[0]).astype(np.intp) + (x >= cuts[1])], mu * mu / WIDTH
        mu, kernel = (1 - kernel * q + q * q * size) * mu, kernel + size * q * (kernel * q - 4)
        np.maximum(peak, np.abs(mu), out=peak)
    return peak


def kernel_rate(paths: int, steps: int) -> float:
    """Steps a second through the public simulator."""
    data, run = Dataset.of(INPUTS, WEIGHTS), {"eta": 1, "curvature": CURVATURE, "width": WIDTH, "start": 1}
    return (
        paths * steps / seconds(lambda: simulate_paths(data, paths=paths, steps=steps, threads=1, **run), 5)
    )


def uniform(count: int) -> Dataset:
    """Equally spaced inputs in (0, 1]."""
    return Dataset.of(f"{k}/{count}" for k in range(1, count + 1))


def findroot(count: int, seed: float) -> mpmath.mpf:
    """ϑ for the same inputs at ηλ = 3.3 and 30 digits, given a start that is right to float precision."""
    with mpmath.workdps(30):
        factors = [abs(1 - mpmath.mpf(33 * k * k) / (10 * count**2)) for k in range(1, count + 1)]
        return mpmath.findroot(lambda t: mpmath.fsum(b**t for b in factors) / count - 1, seed)


def main() -> int:
    """Print each measurement beside its target."""
    met = []

    def show(name: str, value: float, low: float = 0, high: float = float("inf")) -> None:
        met.append(low <= value <= high)
        target = f"≥ {low:g}" if low else f"≤ {high:g}"
        print(f"{name:<52}{value:>9.3g}   target {target:<7} {'met' if met[-1] else 'MISSED'}", flush=True)

    short, long = kernel_rate(100_000, STEPS), kernel_rate(5120, 20_000)
    python = 1000 * STEPS / seconds(lambda: python_loop(1000))
    vectorised = 8192 * STEPS / seconds(lambda: numpy_loop(8192))
    print(f"Steps a second: kernel {short:.3g}, Python {python:.3g}, NumPy {vectorised:.3g}")
    show("Kernel over a Python loop", short / python, low=250)
    show("Kernel over vectorised NumPy", short / vectorised, low=10)
    show("Kernel at 20,000 steps over 500 steps", long / short, low=0.9)

    pair, run = Dataset.of(["1", "1.3"]), {"eta": 1, "curvature": "1.4", "width": "1e20", "start": 1}
    rare = hitting_probability(pair, level=1_300_000, **run)
    name = f"Seconds for probability {rare.probability:.1e} ± {rare.relative_error:.1%}"
    show(name, seconds(lambda: hitting_probability(pair, level=1_300_000, threads=1, **run)), high=1)

    small, large = uniform(100_000), uniform(1_000_000)
    ours = seconds(lambda: cramer_exponent(small, eta=1, curvature="3.3"))
    million = seconds(lambda: cramer_exponent(large, eta=1, curvature="3.3"), 1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
    seed = float(cramer_exponent(small, eta=1, curvature="3.3", digits=17) or 0)
    print(f"Seconds for the exponent: {ours:.2f} at 100,000 points, {million:.1f} at a million")
    show(
        "Exponent at 100,000 points over mpmath.findroot",
        seconds(lambda: findroot(100_000, seed), 1) / ours,
        low=10,
    )
    show("Time at a million points over 100,000", million / ours, high=15)
    show("Peak memory in GB", peak, high=1)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
