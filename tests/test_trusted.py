"""What a rigorous verdict rests on stays small, and no chain of imports comes back to its start."""

import runpy
from graphlib import TopologicalSorter
from pathlib import Path

import grimp
import pytest

LIMITS = {"finite witness": 4_000}


@pytest.fixture(scope="module")
def counter():
    return runpy.run_path(str(Path(__file__).parents[1] / "benchmarks/trusted.py"))


def test_the_trusted_lines_are_within_their_limits(counter):
    modules = counter["trusted"]()
    assert {"verify.judge.kernel", "verify.language.laws", "verify.evaluate.point.spectral"} <= (
        modules["finite witness"] & modules["rules"]
    )
    for part, limit in LIMITS.items():
        assert sum(map(counter["lines"], modules[part])) <= limit, part


def test_there_is_no_circle_of_imports():
    graph = grimp.build_graph("theorems", "verify", "numerics", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert set(TopologicalSorter(imports).static_order()) == graph.modules
