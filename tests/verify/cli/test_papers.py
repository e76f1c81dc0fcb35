"""The commands on LaTeX papers."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from verify.run.checking import check_all
from verify.run.options import Options
from verify.run.papers import Checker

EXAMPLE = (Path(__file__).parents[3] / "examples/paper.tex").read_text()
REAL = "% lemmacheck: forall a: real\n"


def test_a_report_follows_the_paper_and_stands(lemmacheck, tmp_path):
    text = REAL + "\\[ a \\approx <b> \\]\n\\begin{equation}\\label{eq:a} 0 \\le a^2\n \\le a \\end{equation}"
    (tmp_path / "paper.tex").write_text(text)
    done = lemmacheck("check", "paper.tex", "--out", "out", "--jobs", 1)
    assert (
        done.returncode == 1
        and "\npaper.tex:4: step 2 of eq:a: refuted\n  read as: a**2 <= a\n" in done.stdout
    )
    report = json.loads((tmp_path / "out/report.json").read_text())
    places = [(r["file"], r["line"], r["label"], r["step"], r["verdict"]) for r in report["results"]]
    assert places == [("paper.tex", 3, "eq:a", 1, "proved"), ("paper.tex", 4, "eq:a", 2, "refuted")]
    assert {(entry["file"], entry["line"]) for entry in report["unchecked"]} == {("paper.tex", 2)}
    for name in ("index.html", "report.md"):
        page = (tmp_path / "out" / name).read_text()
        assert page.index("cannot be stated") < page.rindex("step 1 of eq:a") < page.rindex("paper.tex:4")
    assert lemmacheck("recheck", "out", "--jobs", 1).returncode == 0


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("\\[ q = 1 \\] \\section{S}\n" + REAL + "\\[ a^2 \\ge 0 \\] \\[ a \\]", 0),
        (REAL + "\\[ a^2 \\ge 0 \\ge q \\]", 3),
        ("\\[ q = 1 \\]", 3),
        ("% lemmacheck: forall a\n", 2),
    ],
)
def test_the_exit_status(lemmacheck, tmp_path, text, status):
    (tmp_path / "paper.tex").write_text(text)
    assert lemmacheck("check", "paper.tex", "--jobs", 1).returncode == status


def test_only_what_changed_is_checked_again_and_a_doubtful_step_must_fail_on_both_readings(tmp_path):
    path, runs = tmp_path / "paper.tex", []

    def run(claims):
        runs.append(len(claims))
        return check_all(claims, Options())

    checker = Checker([str(path)], [], run)
    path.write_text(REAL + r"\[ a^2 \le a \quad (0 < a < 1) \]")
    first = checker.check()
    assert not first.results and first.blocked
    path.write_text("\n" + path.read_text() + r"\[ a^2 \le a/2 \quad (0 < a < 1) \]")
    (result,) = checker.check().results
    assert (result.verdict, result.statement["assume"], runs) == ("refuted", ["0 < a < 1"], [1] * 4)


def test_a_draft_applies_and_leaves_the_paper_alone(lemmacheck, tmp_path):
    bare = "".join(line for line in EXAMPLE.splitlines(True) if "lemmacheck" not in line)
    bare = bare.replace(r"\end{proof}", "\\[ q_1 > 0 \\]\n\\end{proof}").replace("\n", "\r\n").encode()
    (paper := tmp_path / "paper.tex").write_bytes(bare)
    command = [sys.executable, "-m", "verify", "draft", "paper.tex"]
    patch = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout
    assert paper.read_bytes() == bare and b"+% undeclared: $q_{1}$\r\n" in patch
    subprocess.run(["git", "apply", "-p0"], input=patch, cwd=tmp_path, capture_output=True, check=True)
    results = json.loads(lemmacheck("check", "paper.tex", "--json", "--jobs", 1).stdout)["results"]
    assert results[0]["statement"]["forall"]["f"] == "smooth(d, L)" and results[1]["verdict"] == "refuted"


def test_a_save_is_checked_while_watching(tmp_path):
    (paper := tmp_path / "paper.tex").write_text(r"\[ 1 < 2 \]")
    command = [sys.executable, "-m", "verify", "check", "paper.tex", "--watch", "--json", "--jobs", "1"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        try:
            first = json.loads(process.stdout.readline())
            (tmp_path / "new").write_text(r"\[ 3 < 2 \]")
            (tmp_path / "new").replace(paper)
            second = json.loads(process.stdout.readline())
        finally:
            process.terminate()
    assert [report["results"][0]["verdict"] for report in (first, second)] == ["proved", "refuted"]


def test_a_chain_in_a_claim_names_its_false_link(lemmacheck, tmp_path):
    claim = ["--show", "0 <= x^2 <= x^2 - 1 <= x^2", "--forall", "x: real"]
    assert "step 2 of 3 is false: x**2 <= x**2 - 1" in lemmacheck("check", *claim, "--out", "out").stdout
    path = tmp_path / "out/report.json"
    assert lemmacheck("recheck", path).returncode == 0
    path.write_text(path.read_text().replace('"step": 2', '"step": 1'))
    assert "not the false one" in lemmacheck("recheck", path).stdout


def test_a_rounded_decimal_or_an_odd_root_is_reported_only_if_it_is_wrong_on_any_reading(tmp_path):
    displays = [r"\sqrt2 = 1.414", r"\sqrt2 = 1.424", "1/8 = 0.125", "(a^3)^{1/3} = a", "(a^3)^{1/3} = 2a"]
    (path := tmp_path / "paper.tex").write_text(REAL + "".join(rf"\[ {text} \]" for text in displays))
    checked = Checker([str(path)], [], lambda claims: check_all(claims, Options())).check()
    assert [entry["display"] for entry in checked.unchecked] == [1, 4]
    assert [result.verdict for result in checked.results] == ["refuted", "proved", "refuted"]
