import json
import os
import signal
import subprocess
import sys
import time

import pytest

CLAIMS = """
[[claim]]
id = "square"
forall = { x = "real [1, oo)" }
show = "x^2 >= x"

[[claim]]
id = "cube"
forall = { x = "real" }
show = "x^3 >= x"
expect = "refuted"
"""

MODULE = """
import os, pathlib, time
from verify import Claim
from verify.math import measured

def slow(lab):
    if not pathlib.Path("hurry").exists():
        pathlib.Path("worker.tmp").write_text(str(os.getpid()))
        os.rename("worker.tmp", "worker")
        time.sleep(600)
    return 1

first = Claim("mine/first", show="1 < 2")
second = Claim("mine/second", show=measured("s", measure=slow, of=()) > 0)
"""


def verdicts(run):
    return [result["verdict"] for result in json.loads(run.stdout)["results"]]


def test_a_one_line_claim_gives_the_stable_keys(lemmacheck):
    run = lemmacheck("check", "--show", "n^2 < 10", "--forall", "n: integer [0, oo)", "--json")
    document = json.loads(run.stdout)
    (result,) = document["results"]
    assert (run.returncode, document["format"]) == (1, 2)
    assert (result["verdict"], result["witness"]) == ("refuted", {"n": "4"})
    assert {"id", "seconds"} <= result.keys()
    assert {"method", "scope"} <= result["evidence"][0].keys()


def test_a_folder_of_claim_files_is_checked_reported_and_rechecked(lemmacheck, tmp_path):
    (tmp_path / "lemmas").mkdir()
    (tmp_path / "lemmas/a.toml").write_text(CLAIMS)
    (tmp_path / "lemmas/pyproject.toml").write_text("[project]\n")
    run = lemmacheck("check", "lemmas", "--json", "--out", "out")
    assert (run.returncode, verdicts(run)) == (0, ["proved", "refuted"])
    assert {path.name for path in (tmp_path / "out").iterdir()} >= {"report.json", "report.md", "index.html"}
    assert lemmacheck("recheck", "out/report.json").returncode == 0
    assert lemmacheck("recheck", "out").returncode == 0
    report = tmp_path / "out/report.json"
    report.write_text(report.read_text().replace('"verdict": "refuted"', '"verdict": "proved"'))
    assert lemmacheck("recheck", report).returncode == 1


def test_search_breaks_a_claim_once_its_bound_is_dropped(lemmacheck, tmp_path):
    (tmp_path / "a.toml").write_text(CLAIMS.partition('[[claim]]\nid = "cube"')[0])
    assert verdicts(lemmacheck("search", "a.toml", "--json")) == ["supported"]
    assert verdicts(lemmacheck("search", "a.toml", "--drop", "x", "--json")) == ["refuted"]


def test_only_inconclusive_misses_exit_with_three(lemmacheck):
    assert lemmacheck("check", "--show", "sin(9**9**9**9) > 0", "--budget", "3").returncode == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["check", "--show", "x <", "--forall", "x: real"], "column"),
        (["check", "--show", "x > 0", "--forall", "x real"], "colon"),
        (["check", "--forall", "x: real"], "--show"),
        (["check", "--show", "2 < 1", "--show", "1 < 2"], "once"),
        (["check", "missing.toml"], "missing.toml"),
        (["check", "--show", "1 < 2", "--budget", "0"], "budget"),
        (["check", "--show", "1 < 2", "--effort", "huge"], "quick or thorough"),
        (["check", "--show", "1 < 2", "--out", "/dev/null/r"], "cannot write"),
        (["recheck", "missing.json"], "missing.json"),
    ],
)
def test_bad_input_gets_a_message_and_status_two(lemmacheck, arguments, message):
    run = lemmacheck(*arguments)
    assert (run.returncode, run.stdout) == (2, "")
    assert message in run.stderr
    assert "Traceback" not in run.stderr


def test_a_users_own_theorems_folder_does_not_hide_the_bundled_one(lemmacheck, tmp_path):
    folder = tmp_path / "theorems"
    folder.mkdir()
    (folder / "__init__.py").touch()
    (folder / "model.py").write_text("SHOW = '1 < 2'")
    (folder / "own.py").write_text(
        "from verify import Claim\nfrom .model import SHOW\nfrom theorems.model import SHOW\n"
        "c = Claim('own', show=SHOW)"
    )
    assert lemmacheck("list", "theorems/own.py", "lens/eq-14").stdout.split()[:2] == ["own", "lens/eq-14"]


def test_json_stays_one_document_whatever_a_module_prints_and_the_terminal_takes(
    lemmacheck, tmp_path, monkeypatch
):
    noise = "import os\nprint('loading')\nos.system('echo more')\n"
    claim = "from verify import Claim\nc = Claim('é', forall={'η': 'real [2, 3]'}, show='η < 1')"
    (tmp_path / "mine.py").write_text(noise + claim)
    monkeypatch.setenv("PYTHONIOENCODING", "latin-1")
    assert list(json.loads(lemmacheck("check", "mine.py", "--json").stdout)["results"][0]["witness"]) == ["η"]
    assert "at \\u03b7 = " in lemmacheck("check", "--show", "η < 1", "--forall", "η: real").stdout


def test_a_system_without_forks_is_told_so_in_one_line():
    program = "import sys; sys.modules['resource'] = None; from verify.cli import main; main()"
    run = subprocess.run(
        [sys.executable, "-c", program, "check", "--show", "1 < 2"], capture_output=True, text=True
    )
    assert (run.returncode, len(run.stderr.splitlines())) == (2, 1)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def running(pid):
    return (
        subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout[:1] not in "Z"
    )


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_leaves_no_worker_and_resumes(lemmacheck, tmp_path, monkeypatch, how):
    (tmp_path / "mine.py").write_text(MODULE)
    (tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "scratch"))
    command = [sys.executable, "-m", "verify", "check", "mine.py", "--jobs", "1", "--out", "out"]
    with subprocess.Popen(
        command, cwd=tmp_path, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as run:
        wait_until((tmp_path / "worker").exists)
        os.kill(run.pid, how)
    wait_until(lambda: not running((tmp_path / "worker").read_text()))
    assert not any((tmp_path / "out").iterdir())
    assert how == signal.SIGKILL or not any((tmp_path / "scratch").iterdir())
    (tmp_path / "hurry").touch()
    results = json.loads(lemmacheck("check", "mine.py", "--json").stdout)["results"]
    assert [(result["met"], result["cached"]) for result in results] == [(True, True), (True, False)]


def test_an_audit_lists_the_mutants_that_it_left_open(lemmacheck, tmp_path):
    module = (
        'from verify import Claim\nc = Claim("c", forall={"x": "real"}, show="x^2 + 3 >= x", prove=False)'
    )
    (tmp_path / "mine.py").write_text(module)
    done = lemmacheck("audit", "mine.py", "--mutants-only", "--json", "--out", "r")
    (audit,) = json.loads(done.stdout)["results"]
    assert audit["killed"] and audit["undecided"] and not audit["tightest"]
    assert (tmp_path / "r/audit.md").read_text().count(", supported: ") == audit["undecided"]
