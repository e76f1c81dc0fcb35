"""The toolkit on the claims of `cases/`, beside SymPy, z3 and Hypothesis each alone.

Run `python benchmarks/scoreboard.py`; add `--alone` to leave out the peers, and ids or prefixes to pick
claims. The answers are model-labelled. The exit status is 1 if the toolkit gives a wrong verdict.
"""

import argparse
import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

from peers import PEERS

from verify import load
from verify.language.statement import Statement
from verify.run.checking import check_all
from verify.run.options import Options
from verify.run.processes import cores
from verify.run.workers import map_guarded

BUDGET = 20
CASES = Path(__file__).parent / "cases"
# No peer can state a claim about a class of functions, so those sets have a table of their own.
CLASSES = ("algorithms", "pepit")
SETS = ("lemmas", "traps", "rates", *CLASSES)
# The truth that each deciding verdict asserts.
ASSERTS = {
    "proved": "true",
    "certified": "true",
    "refuted": "false",
    "rejected": "false",
    "ill-defined": "undefined",
    "vacuous": "vacuous",
}


def timed(peer: Callable[[Statement], str], statement: Statement) -> tuple[str, float]:
    start = time.monotonic()
    return peer(statement), time.monotonic() - start


def row(name: str, outcomes: dict[str, tuple[str, float]], truths: dict[str, tuple[str, str]]) -> int:
    """Print a tool's line of the table, and return its number of wrong verdicts."""

    def share(group: str, truth: str = "") -> str:
        ids = [id for id in outcomes if truths[id][0] == group and truth in ("", truths[id][1])]
        return f"{sum(ASSERTS.get(outcomes[id][0]) == truths[id][1] for id in ids)}/{len(ids)}"

    wrong = sum(ASSERTS.get(verdict, truths[id][1]) != truths[id][1] for id, (verdict, _) in outcomes.items())
    decided = [seconds for verdict, seconds in outcomes.values() if verdict in ASSERTS] or [0]
    longest = max(seconds for _, seconds in outcomes.values())
    shares = [share("lemmas", "false"), share("lemmas", "true"), share("traps"), share("rates")]
    cells = [*([share(name, "false"), share(name, "true")] if name in CLASSES else shares), wrong]
    print(
        "|", " | ".join(map(str, [name, *cells, f"{statistics.median(decided):.2f}", f"{longest:.1f}"])), "|"
    )
    return wrong


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ids", nargs="*")
    parser.add_argument("--alone", action="store_true")
    arguments = parser.parse_args()
    truths = {
        id: (group, answer["truth"])
        for group in SETS
        for id, answer in json.loads((CASES / f"{group}.answers.json").read_text()).items()
    }
    claims = [claim for claim in load(CASES) if claim.id.startswith(tuple(arguments.ids) or "")]
    results = check_all(claims, Options(BUDGET), jobs=cores())
    for result in results:
        if ASSERTS.get(result.verdict or "") != truths[result.id][1]:
            remark = result.error.strip().rpartition("\n")[2] or result.cut_off
            print(
                f"{result.id} is {truths[result.id][1]}: {result.verdict} ({result.seconds:.1f} s) {remark}"
            )
    outcomes = {r.id: (r.verdict or "error", r.seconds) for r in results}
    wrong = 0
    if groups := [group for group in CLASSES if any(truths[id][0] == group for id in outcomes)]:
        print("| Set | False claims refuted | True claims proved | Wrong | Median s | Longest s |")
        print("|---" * 6 + "|")
        for group in groups:
            wrong += row(group, {id: o for id, o in outcomes.items() if truths[id][0] == group}, truths)
        print()
    claims = [claim for claim in claims if truths[claim.id][0] not in CLASSES]
    if not claims:
        return int(wrong > 0)
    print(
        "| Tool | False lemmas refuted | True lemmas proved | Traps | Rates | Wrong | Median s | Longest s |"
    )
    print("|---" * 8 + "|")
    wrong += row("lemmacheck", {claim.id: outcomes[claim.id] for claim in claims}, truths)
    for name, peer in () if arguments.alone else PEERS.items():
        found = map_guarded(timed, [(peer, claim.statement) for claim in claims], BUDGET)
        row(name, {c.id: o or ("inconclusive", BUDGET) for c, o in zip(claims, found, strict=True)}, truths)
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
