"""A paper's files import its model, its dynamics, its lemmas and the public interface, and nothing else."""

import ast
from importlib import import_module
from pathlib import Path

import pytest

import theorems

ROOT = Path(theorems.__file__).parent
CALCULATORS = ("drift", "schedules", "spikes")
PUBLIC = {"verify", "verify.math", "verify.simulate"} | {
    f"numerics.{name}"
    for name in (
        *CALCULATORS,
        "activations",
        "multi_index",
        "polar",
        "quadratic",
        "quadrature",
        "single_index",
    )
}
# What each kind of file may import from its own paper. A simulator must not see the formulas.
ALLOWED = {
    "dynamics": {"dynamics"},
    "model": {"dynamics", "model"},
    "lemmas": {"dynamics", "model", "lemmas"},
    "claims": {"dynamics", "model", "lemmas"},
}


def kind(module):
    return next((part for part in module.split(".") if part in ALLOWED), "claims")


def imported(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{'.' * node.level}{node.module or ''}.{alias.name}" for alias in node.names)


def is_allowed(module, name):
    top, (home, _, last) = name.partition(".")[0], name.rpartition(".")
    if top == "theorems":
        return name.split(".")[1:2] == module.split(".")[1:2] and kind(name) in ALLOWED[kind(module)]
    if top in ("verify", "numerics"):
        return name in PUBLIC or (home in PUBLIC and last in import_module(home).__all__)
    return bool(top)


def test_no_file_reaches_into_another_theorem_file_or_an_internal_module():
    files = {".".join(f.relative_to(ROOT.parent).with_suffix("").parts): f for f in ROOT.rglob("*.py")}
    sources = {module: file.read_text(encoding="utf-8") for module, file in files.items()}
    found = [(module, name) for module, source in sources.items() for name in imported(source)]
    assert len(found) > 100
    assert [pair for pair in found if not is_allowed(*pair)] == []
    assert {kind(module) for module, name in found if name == "verify.Claim"} == {"claims", "lemmas"}


@pytest.mark.parametrize(
    ("module", "line"),
    [
        ("theorems.lens.rates", "from theorems.lens.collapse import H"),
        ("theorems.lens.rates", "from theorems.lens import collapse"),
        ("theorems.lens.rates", "from . import collapse"),
        ("theorems.lens.rates", "from theorems.spikes.model import eta"),
        ("theorems.lens.rates", "import verify.judge.kernel"),
        ("theorems.lens.rates", "from numerics.spikes import sampling"),
        ("theorems.lens.dynamics.runs", "from theorems.lens.model import loss"),
    ],
)
def test_such_an_import_would_be_noticed(module, line):
    assert not any(is_allowed(module, name) for name in imported(line))
