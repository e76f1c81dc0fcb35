"""Whole runs of the command line: start-up, one line, many claims, and the bundled claims.

Run `python benchmarks/runs.py`; add `--short` to leave out the bundled claims, which take minutes.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

LEMMACHECK = [sys.executable, "-m", "verify"]


def measured(command: list[str]) -> tuple[float, float]:
    """Seconds, and the peak memory of the process and its workers together (shared pages once), in GB."""
    start, peak = time.monotonic(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        try:
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(p.memory_full_info().pss for p in family))
            process.wait(1)
        except (psutil.NoSuchProcess, psutil.TimeoutExpired):
            continue
    return time.monotonic() - start, peak / 1e9


def best(command: list[str], repeats: int = 5) -> float:
    def once() -> float:
        start = time.monotonic()
        subprocess.run(command, capture_output=True, check=False)
        return time.monotonic() - start

    return min(once() for _ in range(repeats))


def many(folder: Path, count: int) -> float:
    """Distinct claims, half of them false."""
    path = folder / f"{count}.toml"
    shows = (f"x^2 + {k}^2 >= {2 * k + k % 2}*x" for k in range(1, count + 1))
    claims = (
        f'[[claim]]\nid = "c{i}"\nforall = {{ x = "real" }}\nshow = "{s}"\n' for i, s in enumerate(shows)
    )
    path.write_text("\n".join(claims))
    return best([*LEMMACHECK, "check", "--no-cache", str(path)], 1)


def main(folder: Path) -> None:
    os.environ["LEMMACHECK_CACHE"] = str(folder / "cache")
    python = best([sys.executable, "-c", "import numpy"])
    print(f"Python importing NumPy: {python:.2f} s")
    line = [*LEMMACHECK, "check", "--no-cache", "--forall", "x: real (-1, oo)", "--show"]
    for name, command in {
        "import verify": [sys.executable, "-c", "import verify"],
        "--help": [*LEMMACHECK, "--help"],
        "One line, refuted": [*line, "log(1 + x) >= x - x^2/2"],
        "One line, proved": [*line, "log(1 + x) <= x"],
    }.items():
        seconds = best(command)
        print(f"{name}: {seconds:.2f} s, {seconds / python:.1f} times that")
    hundred, thousand = many(folder, 100), many(folder, 1000)
    print(f"1,000 claims: {thousand:.0f} s, {thousand / hundred:.1f} times 100 claims (target 11)")
    if "--short" not in sys.argv:
        check = [*LEMMACHECK, "check", "--out", str(folder / "report")]
        seconds, memory = measured(check)
        print(f"Bundled claims: {seconds:.0f} s (target 300), {memory:.2f} GB (target 2)")
        recheck = best([*LEMMACHECK, "recheck", str(folder / "report/report.json")], 1)
        print(f"Again: {best(check, 1):.0f} s; recheck alone: {recheck:.0f} s (target 10 s more than that)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
