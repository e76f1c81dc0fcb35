"""Compare the product with the reference semantics on generated claims. Exits with 1 if they disagree."""

import argparse
import sys
from collections import Counter

from .compare import faults

parser = argparse.ArgumentParser(prog="python -m tests.reference", description=__doc__)
parser.add_argument("--first", type=int, default=0, help="the first seed (default: %(default)s)")
parser.add_argument("--count", type=int, default=100_000, help="the number of claims (default: %(default)s)")
parser.add_argument(
    "--verdict-every",
    type=int,
    default=151,
    help="one claim in this many gets a verdict (default: %(default)s)",
)
options = parser.parse_args()
tally = Counter()
for seed, case, fault in faults(
    range(options.first, options.first + options.count), tally, options.verdict_every
):
    tally["faults"] += 1
    print(f"seed {seed}:", *fault, f"\n    {case}", flush=True)
print(f"{tally['faults']} faults;", ", ".join(f"{kind}: {count}" for kind, count in sorted(tally.items())))
sys.exit(bool(tally["faults"]))
