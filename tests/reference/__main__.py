"""Compare the product with the reference semantics on generated claims. Exits with 1 if they disagree."""

import argparse
import sys
from collections import Counter
from itertools import islice

from .compare import faults
from .compare_runs import COMPARISONS

parser = argparse.ArgumentParser(
    "python -m tests.reference", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
)
parser.add_argument("--first", type=int, default=0, help="the first seed")
parser.add_argument("--count", type=int, default=100_000, help="the number of claims")
parser.add_argument("--verdict-every", type=int, default=199, help="one claim in so many gets a verdict")
parser.add_argument("--stop-after", type=int, default=20, help="the number of faults that ends the run")
parser.add_argument("--forms", choices=COMPARISONS, help="another generator than that of binders")
options = parser.parse_args()

tally, seeds = Counter(), range(options.first, options.first + options.count)
found = (
    COMPARISONS[options.forms](seeds, tally) if options.forms else faults(seeds, tally, options.verdict_every)
)
for seed, case, fault in islice(found, options.stop_after):
    tally["faults"] += 1
    print(f"seed {seed}:", *fault, f"\n    {case}", flush=True)
count = tally.pop("faults", 0)
print(f"{count} faults;", ", ".join(f"{kind}: {number}" for kind, number in sorted(tally.items())))
sys.exit(count > 0)
