import json

import pytest

FILE = """
[[claim]]
id = "p/false"
show = "2 < 1"

[[claim]]
id = "p/known"
show = "3 < 1"
expect = "refuted"
"""
MODULE = """
from verify import Claim

a = Claim("p/true", show="1 < 2", family="easy")
both = [a, Claim("p/also", show="1 < 3")]
"""


@pytest.fixture
def project(pytester):
    pytester.makeini("[pytest]\nlemmacheck_out = out\nlemmacheck_complete = theorems\n")
    folder = pytester.mkpydir("theorems")
    (folder / "claims.toml").write_text(FILE)
    (folder / "lemmas.py").write_text(MODULE)
    (folder / "user.py").write_text("from verify import Claim\nfrom theorems.lemmas import a\n")
    (folder / "script.py").write_text("raise SystemExit('a module without claims is not imported')\n")
    return pytester


def reported(path):
    return [result["id"] for result in json.loads((path / "report.json").read_text())["results"]]


def test_each_claim_is_one_test_under_xdist_with_a_report(project):
    run = project.runpytest_subprocess("theorems", "-n", "2", "--junitxml", "junit.xml")
    run.assert_outcomes(passed=3, failed=1)
    run.stdout.fnmatch_lines(["p/known: refuted"])
    assert 'name="p/true"' in (project.path / "junit.xml").read_text()
    assert reported(project.path / "out") == ["p/also", "p/false", "p/known", "p/true"]

    project.runpytest_subprocess("theorems", "-k", "easy").assert_outcomes(passed=1)
    assert len(reported(project.path / "out")) == 4
    assert reported(project.path / "out/partial") == ["p/true"]


def test_named_files_are_collected_once(project):
    run = project.runpytest_subprocess("theorems/claims.toml", "theorems/lemmas.py", "--collect-only", "-q")
    assert sum("::p/" in line for line in run.outlines) == 4


def test_a_bad_claim_file_is_a_located_collection_error(project):
    project.makefile(".toml", bad='[[claim]]\nid = "c"\nshow = "1 <"')
    project.runpytest_subprocess("bad.toml").stdout.fnmatch_lines(["*bad.toml*column*"])
