"""CPU time of the drift calculator. Run with ``python benchmarks/drift.py``.

It fails if 20 digits are not confirmed, or if p = 10⁶ costs over five times as much as p = 10.
"""

import sys
import time

from numerics.drift import exact_drift


def measure(optimizer: str, dimension: int, digits: int | None) -> tuple[float, int]:
    """CPU seconds and confirmed digits of one drift."""
    start = time.process_time()
    result = exact_drift(optimizer, "tanh", dimension=dimension, rho="0.9", eta="0.01", digits=digits)
    seconds = time.process_time() - start
    print(
        f"{optimizer:<5} p = {dimension:<8} {digits or 'float64':<8} {seconds:7.3f} s  {result.digits} digits"
    )
    return seconds, result.digits


def main() -> int:
    met = True
    for optimizer in ("muon", "sgd"):
        measure(optimizer, 10, None)
        (small, small_digits), (large, large_digits) = (measure(optimizer, p, 20) for p in (10, 10**6))
        print(f"{optimizer:<5} cost of p = 1e6 over p = 10: {large / small:.1f}")
        met &= min(small_digits, large_digits) >= 20 and large <= 5 * small
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
