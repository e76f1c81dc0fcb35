"""The examples in the manual and in docstrings run, and print what they show."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BLOCKS = [
    pytest.param(language, text, id=f"{page.name}:{number}")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    for number, (language, text) in enumerate(re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page.read_text()))
    if language in ("console", "python") or "[[claim]]" in text
]
WITH_DOCTESTS = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for package in ("numerics", "verify")
    for path in sorted((ROOT / package).rglob("*.py"))
    if ">>> " in path.read_text()
]


def run(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path}
    return subprocess.run(command, shell=True, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize(("language", "text"), BLOCKS)
def test_an_example_of_the_manual(language, text, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    if language != "console":
        (tmp_path / f"example.{language}").write_text(text)
        text = "$ python example.python" if language == "python" else "$ lemmacheck check example.toml"
    for entry in re.split(r"(?m)^\$ ", text)[1:]:
        command, *shown = entry.splitlines()
        done = run(command, tmp_path)
        assert done.returncode == int("claim: refuted" in shown), done.stdout + done.stderr
        assert not shown or done.stdout.splitlines() == shown


@pytest.mark.parametrize("module", WITH_DOCTESTS)
def test_the_examples_in_docstrings(module):
    failed, attempted = doctest.testmod(import_module(module))
    assert attempted and not failed
