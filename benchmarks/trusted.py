"""Counts the lines that a rigorous verdict rests on: `python benchmarks/trusted.py`.

A module counts if a chain of imports reaches it, late imports included. Every line of it counts, comments
and blank lines too. Libraries do not.
"""

from collections import Counter
from pathlib import Path

import grimp

ROOT = Path(__file__).parent.parent
PACKAGES = ("verify", "numerics")
# What the readers of claim files, Python statements and LaTeX begin with.
READERS = (
    "verify.notation.text.claimfile",
    "verify.notation.python.sympy_reader",
    "verify.math",
    "verify.notation.tex.paper",
)


def lines(module: str) -> int:
    path = ROOT.joinpath(*module.split("."))
    return len((path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_bytes().splitlines())


def reached(graph: grimp.ImportGraph, *roots: str) -> set[str]:
    """The modules that importing these runs. The top packages only name their public members, lazily."""
    found: set[str] = set()
    waiting = list(roots)
    while waiting:
        module = waiting.pop()
        if module not in found and module not in PACKAGES:
            found.add(module)
            waiting += [module.rpartition(".")[0], *graph.find_modules_directly_imported_by(module)]
    return found


def trusted() -> dict[str, set[str]]:
    """The modules behind each figure. Those of the readers are the ones that they add to the rules'."""
    graph = grimp.build_graph(*PACKAGES, cache_dir=None)
    rules = reached(graph, *graph.find_descendants("verify.judge.rules"))
    return {
        "rules": rules,
        "finite witness": reached(graph, "verify.judge.witnesses", "verify.judge.rules.points"),
        "readers": reached(graph, *READERS) - rules,
    }


if __name__ == "__main__":
    for part, modules in trusted().items():
        folders: Counter[str] = Counter()
        for module in modules:
            is_package = ROOT.joinpath(*module.split(".")).is_dir()
            folders[module if is_package else module.rpartition(".")[0]] += lines(module)
        print(f"{part}: {folders.total():,} lines in {len(modules)} files")
        for folder, count in sorted(folders.items()):
            print(f"  {count:6,}  {folder}")
