import subprocess
import sys

import pytest

from verify import Claim, check
from verify.report.folder import write_report
from verify.report.scripts import file_name, script
from verify.run.options import Options
from verify.run.result import document

FALSE = {
    "fractions": {"forall": {"lambda": "real (0, 3)", "abs": "real"}, "show": "lambda^2/3 < abs/2"},
    "tiny gap": {"show": "log(1 + 1e-40) >= 1e-40"},
    "sum": {"forall": {"n": "integer [1, oo)"}, "show": "Sum(1/k, (k, 1, n)) < 5"},
    "product": {"forall": {"n": "integer [0, oo)"}, "show": "Product(1 + 1/k, (k, 1, n)) < mod(n, 7) + 2"},
    "matrices": {
        "forall": {"n": "integer [1, 4]", "A": "psd(n)", "B": "psd(n)"},
        "show": "is_psd((A + B)^2 - A^2)",
    },
    "polar": {
        "forall": {"A": "matrix(2, 3)", "v": "vector(2)"},
        "assume": ["rank(A) == 1"],
        "show": "norm(v @ polar(A)) == norm(v)",
    },
    "derivative": {
        "forall": {"x": "real (0, 1)"},
        "show": "diff(x*sin(x), x) <= Piecewise((x, x > 0.5), (2, True))",
    },
    "quantifiers": {"show": 'exists(C, "real (0, oo)", forall(x, "real (0, 1]", log(1/x) <= C))'},
}


def refuted(id="c", **claim):
    result = check(Claim(id, **claim))
    assert result.verdict == "refuted"
    return result


def run(text):
    guard = "import sys; sys.modules['verify'] = sys.modules['sympy'] = sys.modules['numpy'] = None\n"
    return subprocess.run([sys.executable, "-c", guard + text], capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize("kind", FALSE)
def test_a_script_confirms_its_refutation_without_the_toolkit(kind):
    text = script(refuted(**FALSE[kind]).to_json())
    done = run(text)
    assert done.returncode == 0, done.stdout + done.stderr
    assert ("mpmath" not in text) == (kind in ("fractions", "sum", "product"))


@pytest.mark.parametrize("value", ["Q(1) / 2", "Q(-7)"])
def test_a_script_fails_at_a_point_that_is_no_counterexample_or_not_admissible(value):
    text = script(refuted(forall={"x": "real [0, 2]"}, show="x^2 < 4").to_json())
    assert "x = Q(2)\n" in text
    done = run(text.replace("x = Q(2)\n", f"x = {value}\n"))
    assert (done.returncode, done.stderr) == (1, "")


def test_three_nested_quadratures_get_no_script():
    result = refuted(show="Integral(Integral(Integral(x*y*z, (x, 0, 1)), (y, 0, 1)), (z, 0, 1)) > 1")
    assert script(result.to_json()) is None


def test_an_authors_text_stays_a_comment():
    title = '"""\nprint("run")\rprint("run") # coding: utf-7'
    done = run(script(refuted("../coding=utf-7", show="2 < 1", title=title).to_json()))
    assert done.returncode == 0
    assert "run" not in done.stdout


def test_file_names_are_distinct_and_stay_in_the_folder():
    names = [file_name(id) for id in ["a/b", "a__b", "A/b", "../a", "a" * 999, "a" * 998]]
    assert len({name.lower() for name in names}) == len(names)
    assert not any("/" in name or name.startswith(".") or len(name) > 200 for name in names)


def test_a_report_replaces_its_own_scripts_and_no_others(tmp_path):
    write_report(document([refuted("old", show="2 < 1")], Options(), complete=True), tmp_path)
    (tmp_path / "refutations/mine.py").write_text("print(1)")
    write_report(document([refuted("new", show="3 < 1")], Options(), complete=True), tmp_path)
    assert {path.name for path in (tmp_path / "refutations").iterdir()} == {"new.py", "mine.py"}
