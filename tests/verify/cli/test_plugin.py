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


@pytest.mark.parametrize("name", ["numerics", "verify"])
def test_a_project_without_claims_is_left_alone(pytester, name):
    test = f"import sys, {name}\ndef test(): assert {name}.Claim and 'numerics.errors' not in sys.modules"
    pytester.makepyfile(**{name: "Claim = int", "test_own": test})
    if name == "verify":
        pytester.makepyfile(script="from verify import Claim\nClaim(1)\nraise SystemExit")
    pytester.makefile(".toml", token='[[claim]]\nid = 1\nname = "sub"')
    pytester.runpytest_subprocess().assert_outcomes(passed=1)


def test_modules_keep_their_own_helpers_and_what_is_left_out_is_named(pytester):
    claim = "import verify as v\nfrom model import C\nc = v.Claim(f'{__name__}-{C}', show=f'{C} < 2')\n"
    tests = (
        "data = [(v.Claim(f'data-{C}', show='2 < 1'), 'refuted')]\ndef test(): assert __import__('model').C"
    )
    for k in (1, 2):
        pytester.makepyfile(
            **{f"v{k}/model": f"C = {k}", f"v{k}/claims": claim, f"v{k}/test_{k}": claim + tests}
        )
    pytester.makepyfile(later="from verify import Claim\ndef claims(): return Claim('c', show='2 < 1')")
    run = pytester.runpytest_subprocess("-n", "1")
    run.assert_outcomes(passed=4, failed=2)
    run.stdout.fnmatch_lines_random(
        ["claims-2: refuted", "test_2-2: refuted", "Left out: later.py*", "*: data-1: *"]
    )


def test_a_report_that_cannot_be_written_fails_the_run(pytester):
    pytester.makepyfile(claims="from verify import Claim\nc = {1: Claim('c', show='1 < 2')}")
    run = pytester.runpytest_subprocess("claims.py", "--lemmacheck-out", "/dev/null/r")
    run.assert_outcomes(passed=1)
    assert run.ret != 0
