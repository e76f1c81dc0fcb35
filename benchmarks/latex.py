"""Speed targets of the LaTeX reader, in CPU time.

Run `python benchmarks/latex.py`. The exit status is 1 if a target is missed.
"""

import sys
import tempfile
import time
from pathlib import Path

from verify.notation.tex.paper import Paper
from verify.run.checking import check_all
from verify.run.options import Options
from verify.run.papers import Checker
from verify.run.result import described

PREAMBLE = r"""\newcommand{\norm}[1]{\left\| #1 \right\|}
\begin{document}
% lemmacheck: forall d: integer [1, oo); x, y: vector(d)
"""
LEMMA = r"""\begin{lemma}
% lemmacheck: forall c: real (0, K]
Let $c \in (0, K]$. Expanding the square and bounding the cross term gives
\begin{align}
  \norm{x + K y}^2 &= \norm{x}^2 + 2 \cdot K \langle x, y \rangle + K^2 \norm{y}^2 \\
  &\le (1 + c) \norm{x}^2 + K^2 \left(1 + \frac{1}{c}\right) \norm{y}^2. \label{eq:K}
\end{align}
\end{lemma}
"""


def write(path: Path, displays: int) -> None:
    path.write_text(PREAMBLE + "".join(LEMMA.replace("K", str(k + 2)) for k in range(displays)))


def reading(path: Path, displays: int) -> float:
    write(path, displays)
    before = time.process_time()
    read = sum(step.entry is not None for step in Paper(str(path)).steps())
    if read != 2 * displays:
        sys.exit(f"only {read} of {2 * displays} steps were read")
    return time.process_time() - before


def after_an_edit(path: Path) -> float:
    """The reading and the changed step's check. The first pass is not timed, so it checks nothing."""
    write(path, 300)
    checker = Checker([str(path)], [], lambda claims: list(map(described, claims)))
    checker.check()
    checker.run = lambda claims: check_all(claims, Options())
    path.write_text(path.read_text().replace("(1 + c)", "(1 - c)", 1))
    before = time.process_time()
    results = checker.check().results
    if [result.verdict for result in results].count("refuted") != 1:
        sys.exit("the edit was not refuted")
    return time.process_time() - before + sum(result.seconds for result in results)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        paper = Path(folder, "paper.tex")
        small, large, edit = reading(paper, 300), reading(paper, 3000), after_an_edit(paper)
    rows = [
        ("seconds to read 300 displays", small, 3),
        ("times as long to read 3,000", large / small, 13),
        ("seconds to answer an edit of 300", edit, 3),
    ]
    for what, value, target in rows:
        print(f"{value:6.2f} {what} (target: at most {target})")
    sys.exit(any(value > target for _, value, target in rows))
