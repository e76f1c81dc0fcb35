"""An exact certificate beside PEPit's floating-point answer, in processor time within one run.

The claim is the tight bound of gradient descent after N steps. Needs PEPit: `pip install '.[peers]'`.
"""

import time
from collections.abc import Callable
from functools import partial

from PEPit.examples.unconstrained_convex_minimization import wc_gradient_descent

from verify.judge import kernel
from verify.notation.text.claimfile import statement
from verify.prove.engine import Prover

STEPS = (5, 10, 20, 40)


def certificate(n: int, name: str) -> None:
    """Read the claim, find a proof for every L, and check it. A new name keeps earlier work out of reach."""
    claim = statement(
        f"{name}(x[{n}]) - {name}(xs) <= L*norm(x0 - xs)^2/{4 * n + 2}",
        forall={
            "d": "integer [1, oo)",
            "L": "real (0, oo)",
            name: "smooth_convex(d, L)",
            "x0": "vector(d)",
            "xs": "vector(d)",
        },
        sequence={"x": {"index": "t", "from": 0, "start": "x0", "next": f"x[t] - grad({name}, x[t])/L"}},
        assume=f"minimises(xs, {name})",
    )
    proof = Prover().run(claim, steps=10_000)
    if proof is None:
        raise SystemExit(f"no proof at N = {n}")
    kernel.check(proof, claim)


def estimate(n: int, _: str) -> None:
    found, exact = wc_gradient_descent(L=1, gamma=1, n=n, verbose=-1)
    if abs(found - exact) > 1e-3:
        raise SystemExit(f"PEPit gives {found} at N = {n}")


def seconds(work: Callable[[str], None], runs: int) -> float:
    times = []
    for run in range(runs):
        start = time.process_time()
        work(f"f{run}")
        times.append(time.process_time() - start)
    return min(times)


if __name__ == "__main__":
    certificate(2, "g")
    estimate(2, "")
    print("| N | Exact certificate | PEPit | Ratio |\n|---|---|---|---|")
    for n in STEPS:
        ours, peer = (seconds(partial(work, n), 3 if n < 40 else 1) for work in (certificate, estimate))
        print(f"| {n} | {ours:.3f} s | {peer:.3f} s | {ours / peer:.2f} |", flush=True)
