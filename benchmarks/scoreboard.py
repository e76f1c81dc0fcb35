"""The toolkit on the sets of claims in `cases/`, beside SymPy, z3 and Hypothesis each alone.

Run `python benchmarks/scoreboard.py`. Name sets, or ids or their prefixes, to pick claims, and add `--alone`
to leave out the peers. Each file says whose its claims and answers are. The exit status is 1 if the toolkit
gives a wrong verdict.
"""

import argparse
import json
import statistics
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from peers import PEERS

from verify import load
from verify.language.statement import Statement
from verify.run.checking import check_all
from verify.run.options import Options
from verify.run.processes import cores
from verify.run.workers import map_guarded

CASES = Path(__file__).parent / "cases"
# Each set, with its budget for a claim in seconds.
SETS = {
    "lemmas": 20,
    "traps": 20,
    "rates": 20,
    "papers": 20,
    "errata": 20,
    "outside": 10,
    "weak": 20,
    "algorithms": 20,
    "pepit": 20,
    "stochastic": 20,
}
# The sets whose claims the peers can state.
COMPARED = ("lemmas", "traps", "rates")
# The truth that each deciding verdict asserts.
ASSERTS = {
    "proved": "true",
    "certified": "true",
    "refuted": "false",
    "rejected": "false",
    "ill-defined": "undefined",
    "vacuous": "vacuous",
}


@dataclass(frozen=True)
class Score:
    group: str
    truth: str
    verdict: str
    seconds: float


def timed(peer: Callable[[Statement], str], statement: Statement) -> tuple[str, float]:
    start = time.monotonic()
    return peer(statement), time.monotonic() - start


def share(scores: Iterable[Score]) -> str:
    right = [ASSERTS.get(score.verdict) == score.truth for score in scores]
    return f"{sum(right)}/{len(right)}"


def wrong(scores: Iterable[Score]) -> int:
    return sum(ASSERTS.get(score.verdict, score.truth) != score.truth for score in scores)


def table(headings: list[str], rows: dict[str, tuple[list[Score], list[str]]]) -> None:
    """Print each row's own cells, and then its wrong verdicts and times."""
    headings = [*headings, "Wrong", "Median s", "Longest s"]
    print("\n|", " | ".join(headings), "|\n" + "|---" * len(headings) + "|")
    for name, (scores, cells) in rows.items():
        median = statistics.median([s.seconds for s in scores if s.verdict in ASSERTS] or [0])
        times = [f"{median:.2f}", f"{max(s.seconds for s in scores):.1f}"]
        print("|", " | ".join([name, *cells, str(wrong(scores)), *times]), "|")


def of_set(scores: list[Score]) -> list[str]:
    kinds = (("false",), ("true",), ("undefined", "vacuous"))
    accepted = sum(s.verdict == "supported" and s.truth != "true" for s in scores)
    return [*(share(s for s in scores if s.truth in kind) for kind in kinds), str(accepted)]


def of_tool(scores: list[Score]) -> list[str]:
    lemmas = (share(s for s in scores if (s.group, s.truth) == ("lemmas", t)) for t in ("false", "true"))
    return [*lemmas, *(share(s for s in scores if s.group == group) for group in COMPARED[1:])]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picked", nargs="*", metavar="set or id")
    parser.add_argument("--alone", action="store_true")
    parser.add_argument("--jobs", type=int, default=cores())
    arguments = parser.parse_args()
    prefixes = tuple(word for word in arguments.picked if word not in SETS)
    sets: dict[str, list[Score]] = {}
    compared: list[tuple[Statement, Score]] = []
    for group, budget in SETS.items():
        whole = group in arguments.picked or not arguments.picked
        answers = json.loads((CASES / f"{group}.answers.json").read_text())
        claims = [claim for claim in load(CASES / f"{group}.toml") if whole or claim.id.startswith(prefixes)]
        results = check_all(claims, Options(budget), jobs=arguments.jobs) if claims else []
        for claim, result in zip(claims, results, strict=True):
            score = Score(group, answers[claim.id]["truth"], result.verdict or "error", result.seconds)
            sets.setdefault(group, []).append(score)
            compared += [(claim.statement, score)] * (group in COMPARED)
            if ASSERTS.get(score.verdict) != score.truth:
                remark = result.error.strip().rpartition("\n")[2] or result.cut_off
                print(f"{claim.id} is {score.truth}: {score.verdict} ({score.seconds:.1f} s) {remark}")
    if not sets:
        parser.error(f"no claim was picked; the sets are {', '.join(SETS)}")
    headings = ["Set", "False refuted", "True proved", "Undefined or vacuous", "Wrongly supported"]
    table(headings, {group: (scores, of_set(scores)) for group, scores in sets.items()})
    if compared:
        tools, budget = {"lemmacheck": [score for _, score in compared]}, SETS[COMPARED[0]]
        for name, peer in () if arguments.alone else PEERS.items():
            found = map_guarded(timed, [(peer, statement) for statement, _ in compared], budget)
            pairs = zip(tools["lemmacheck"], found, strict=True)
            tools[name] = [Score(s.group, s.truth, *(o or ("inconclusive", budget))) for s, o in pairs]
        headings = ["Tool", "False lemmas refuted", "True lemmas proved", "Traps", "Rates"]
        table(headings, {name: (scores, of_tool(scores)) for name, scores in tools.items()})
    return int(any(map(wrong, sets.values())))


if __name__ == "__main__":
    sys.exit(main())
