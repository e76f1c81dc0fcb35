"""Whole runs of the command line, beside those of version 0.1.0, which is taken from this repository.

Run `python benchmarks/runs.py`. `--short` leaves out the bundled claims, which take minutes. The exit status
is 1 if a bundled claim has lost its proof or its witness.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from verify import Verdict

ROOT = Path(__file__).resolve().parent.parent
RELEASED = "f9e126f"
ONE_LINE = ["check", "--no-cache", "--forall", "x: real (-1, oo)", "--show"]
QUICK = {
    "--help": ["--help"],
    "One line, refuted": [*ONE_LINE, "log(1 + x) >= x - x^2/2"],
    "One line, proved": [*ONE_LINE, "log(1 + x) <= x"],
}


@dataclass(frozen=True)
class Version:
    """A tree of source, and a folder for what its runs write."""

    source: Path
    scratch: Path

    def start(self, *command: str) -> psutil.Popen:
        settings = {"PYTHONPATH": str(self.source), "LEMMACHECK_CACHE": str(self.scratch / "cache")}
        settings["PYTHONDONTWRITEBYTECODE"] = ""
        quiet = subprocess.DEVNULL
        return psutil.Popen(command, cwd=self.source, env=os.environ | settings, stdout=quiet, stderr=quiet)

    def seconds(self, *command: str) -> float:
        start = time.monotonic()
        if (status := self.start(*command).wait()) not in (0, 1):
            sys.exit(f"{' '.join(command)} ended with status {status} in {self.source}")
        return time.monotonic() - start

    def lemmacheck(self, *arguments: str) -> float:
        return self.seconds(sys.executable, "-m", "verify", *arguments)

    def bundled(self) -> tuple[float, float]:
        """Seconds, and the peak memory of the process and its workers together (shared pages once), in GB."""
        start, peak = time.monotonic(), 0
        process = self.start(
            sys.executable, "-m", "verify", "check", "--no-cache", "--out", str(self.scratch)
        )
        while process.poll() is None:
            try:
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(p.memory_full_info().pss for p in family))
                process.wait(1)
            except (psutil.NoSuchProcess, psutil.TimeoutExpired):
                continue
        return time.monotonic() - start, peak / 1e9

    def results(self) -> dict[str, Any]:
        return {
            result["id"]: result
            for result in json.loads((self.scratch / "report.json").read_text())["results"]
        }


def row(work: str, old: float, new: float, unit: str = "s") -> None:
    print(f"| {work} | {old:.3g} {unit} | {new:.3g} {unit} | {new / old:.2f} |", flush=True)


def many_claims(folder: Path, count: int) -> str:
    """Distinct claims, half of them false."""
    path = folder / f"{count}.toml"
    shows = (f"x^2 + {k}^2 >= {2 * k + k % 2}*x" for k in range(1, count + 1))
    claims = (
        f'[[claim]]\nid = "c{i}"\nforall = {{ x = "real" }}\nshow = "{s}"\n' for i, s in enumerate(shows)
    )
    path.write_text("\n".join(claims))
    return str(path)


def bundled(old: Version, new: Version) -> list[str]:
    """Prints the rows, and returns the claims that have lost a proof or a witness."""
    (old_time, old_memory), (new_time, new_memory) = old.bundled(), new.bundled()
    before, after = old.results(), new.results()
    both = sorted(before.keys() & after.keys())
    row(f"All bundled claims and their report ({len(before)} and {len(after)})", old_time, new_time)
    row("Peak memory of that run", old_memory, new_memory, "GB")
    same = [id for id in both if before[id]["verdict"] == after[id]["verdict"]]
    for work, ids in (("that both have", both), ("of those with the same verdict", same)):
        seconds = (sum(results[id]["seconds"] for id in ids) for results in (before, after))
        row(f"Processor time of the {len(ids)} claims {work}", *seconds)
    rechecks = [v.lemmacheck("recheck", str(v.scratch / "report.json")) for v in (old, new)]
    proofs = [sum(r["verdict"] in ("proved", "certified") for r in rs.values()) for rs in (before, after)]
    row("`recheck` of the report", *rechecks)
    row("The same for each proof", *(1000 * t / n for t, n in zip(rechecks, proofs, strict=True)), "ms")
    decided = (id for id in both if before[id]["verdict"] not in ("supported", "rejected", "inconclusive"))
    return [id for id in decided if not Verdict(after[id]["verdict"]).meets(Verdict(before[id]["verdict"]))]


def main(folder: Path, *, short: bool) -> int:
    archive = subprocess.run(
        ["git", "archive", "--prefix=source/", RELEASED], cwd=ROOT, capture_output=True, check=True
    )
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    versions = Version(folder / "source", folder / "old"), Version(ROOT, folder / "new")
    print("| Work | Version 0.1.0 | This version | Ratio |\n|---|---|---|---|")
    for work, arguments in QUICK.items():
        rounds = [[version.lemmacheck(*arguments) for version in versions] for _ in range(7)]
        row(work, *map(min, zip(*rounds, strict=True)))
    claims = many_claims(folder, 100)
    row("100 one-line claims", *(version.lemmacheck("check", "--no-cache", claims) for version in versions))
    weaker = [] if short else bundled(*versions)
    print(*(f"{id} has lost its verdict" for id in weaker), sep="\n")
    return int(bool(weaker))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--short", action="store_true")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave both reports in this folder")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (work := (given.keep or Path(scratch)).resolve()).mkdir(exist_ok=True)
        sys.exit(main(work, short=given.short))
