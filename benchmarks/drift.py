"""CPU time of the command ``lemmacheck drift``. Run with ``python benchmarks/drift.py [CHECKOUT]``.

Given a checkout of another version, it times that one too. It fails if a digit is not confirmed, if the
two versions print different digits, or if p = 10⁶ costs over five times as much as p = 10.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parents[1]
CASES = [
    ("sgd", "z - 3*z^3", 10, 15),
    ("sgd", "z + z^3/10", 10, 15),
    ("sgd", "gelu", 10, 15),
    *((optimizer, "tanh", p, 20) for optimizer in ("sgd", "muon") for p in (10, 10**6)),
]


def measure(
    checkout: Path, optimizer: str, activation: str, dimension: int, digits: int
) -> tuple[float, dict]:
    """The CPU seconds of one command in a new process, start-up included, and what it prints."""
    options = {"optimizer": optimizer, "activation": activation, "dimension": dimension, "digits": digits}
    command = [sys.executable, "-m", "verify", "drift", "--rho=0.9", "--eta=0.01", "--json"]
    command += [f"--{name}={value}" for name, value in options.items()]
    settings = {**os.environ, "PYTHONPATH": str(checkout)}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    printed = subprocess.run(command, cwd=checkout, env=settings, check=True, stdout=subprocess.PIPE).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, json.loads(printed)


def compare(other: Path | None) -> bool:
    met, times = True, {}
    for case in CASES:
        optimizer, activation, dimension, digits = case
        seconds, found = measure(HERE, *case)
        confirmed = min(found["drift_digits"], found["first_order_digits"])
        met &= confirmed >= digits and seconds <= 5 * times.setdefault((optimizer, activation), seconds)
        line = f"{optimizer:<5} {activation:<11} p = {dimension:<8} {confirmed} digits {seconds:6.2f} s"
        if other:
            theirs, printed = measure(other.resolve(), *case)
            same = all(printed[key] == found[key] for key in ("drift", "first_order"))
            met &= same
            line += f"   other {theirs:6.2f} s, {theirs / seconds:4.1f} times as long"
            line += ", same digits" if same else f", but {printed} against {found}"
        print(line, flush=True)
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", nargs="?", type=Path, help="the source of a version to compare with")
    other = parser.parse_args().checkout
    if other and not (other / "verify" / "__main__.py").is_file():
        parser.error(f"{other} is not a checkout of lemmacheck")
    with tempfile.TemporaryDirectory() as folder:
        # An installed package starts from compiled files. These are made first, outside the checkouts.
        os.environ.update(PYTHONPYCACHEPREFIX=folder, PYTHONDONTWRITEBYTECODE="")
        for checkout in filter(None, (HERE, other)):
            measure(checkout.resolve(), "sgd", "erf(z)", 10, 1)
        return 0 if compare(other) else 1


if __name__ == "__main__":
    sys.exit(main())
