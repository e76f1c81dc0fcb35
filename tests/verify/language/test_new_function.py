"""A new function of one number is one record: that of the manual, added to a copy of the package."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
CLAIMS = {
    "value": ('rounds_to(asinh(1), "0.8814")', {}, "certified"),
    "odd": ("asinh(-x) == -asinh(x)", {"x": "real"}, "proved"),
    "increasing": ("asinh(x) < asinh(x + 1)", {"x": "real"}, "proved"),
    "slope": ("diff(asinh(x), x)^2*(1 + x^2) == 1", {"x": "real"}, "proved"),
    "tangent": ("asinh(x) <= x", {"x": "real [0, oo)"}, "proved"),
    "boxes": ("asinh(x) > log(1 + x) - 1/100", {"x": "real [1/2, 3]"}, "certified"),
    "false": ("asinh(x) <= x", {"x": "real"}, "refuted"),
    "narrowly-false": ("asinh(x)/x + (x - 3)^2 > 0.6061", {"x": "real [1, 9]"}, "refuted"),
}
WRITING = r"""
import sympy
from verify.math import asinh, symbols
from verify.notation.python.sympy_reader import lower
from verify.notation.tex.latex import to_latex
from verify.notation.text.parser import parse_formula
from verify.notation.text.printer import to_text

held = asinh(symbols("x"))
e = lower(held)
assert parse_formula(to_text(e), {"x": e.args[0]}) is e is lower(sympy.asinh(sympy.Symbol("x")))
print(to_text(e), to_latex(e), type(held.doit()), asinh.__doc__, sep="\n")
"""


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """Runs Python in a folder that holds the package with the record added, and gives what it prints."""
    folder = tmp_path_factory.mktemp("record")
    shutil.copytree(ROOT / "verify", folder / "verify")
    (record,) = re.findall(r"(?ms)^    Function\(.*?^    \),\n", (ROOT / "docs/architecture.md").read_text())
    table = folder / "verify/language/functions.py"
    table.write_text(table.read_text().replace("_RECORDS = [\n", "_RECORDS = [\n" + record))
    shutil.copy(Path(__file__).with_name("test_records.py"), folder)
    with (folder / "claims.toml").open("w") as file:
        for name, (show, domains, verdict) in CLAIMS.items():
            print(f"[[claim]]\nid = '{name}'\nshow = '{show}'\nexpect = '{verdict}'", file=file)
            file.writelines(f"forall.{x} = '{domain}'\n" for x, domain in domains.items())

    def run(*arguments):
        environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(folder), str(ROOT)])}
        command = [sys.executable, *arguments]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run.folder = folder
    return run


def test_it_is_read_printed_and_typeset(python):
    shown = ["asinh(x)", r"\operatorname{arsinh}(x)", "asinh", "The inverse hyperbolic sine."]
    assert python("-c", WRITING).splitlines() == shown


def test_the_tests_of_records_take_it_up(python):
    assert "5 passed" in python("-m", "pytest", "-q", "test_records.py", "-k", "asinh")


def test_it_is_searched_refuted_and_proved(python):
    python("-m", "verify", "check", "claims.toml", "--jobs", "1", "--no-cache", "--out", "report")
    results = json.loads((python.folder / "report/report.json").read_text())["results"]
    assert len(results) == len(CLAIMS)
    assert all(result["verdict"] in ("proved", "certified", "refuted") for result in results)
    python("-m", "verify", "recheck", "report/report.json")
    scripts = list((python.folder / "report/refutations").glob("*.py"))
    assert len(scripts) == 2
    for script in scripts:
        python(str(script))
