import shutil
import subprocess

import pytest

from verify import Claim, Plot
from verify.report import lettering
from verify.report.folder import write_report
from verify.report.outline import papers
from verify.report.pages import markdown
from verify.run.checking import check_all
from verify.run.options import Options
from verify.run.result import document

NAMES = "Łojasiewicz Erdős Nguyễn Wałęsa Ştefan Țițeica Đoković Þór Çağlar ϵ ε µ ϕ ℝ 𝒩 Α ½ «ﬁ» § °"
HOSTILE = r"<script>alert(1)</script> \input{x} 100% $a_b$ | ϑ ≤ κ² w̄ é ≠ [x](y) 漢 " + NAMES


@pytest.fixture(scope="module")
def report():
    real = {"η": "real", "x_long_name": "real"}
    claims = [
        Claim("a/typo", show="2 < 1", expect="refuted", finding="typo", title=HOSTILE, source=HOSTILE),
        Claim("a/typo.repaired", show="1 < 2"),
        Claim(
            "a/main",
            forall=real,
            show="η < x_long_name",
            expect="refuted",
            finding="result",
            cites=["a/step"],
        ),
        Claim(
            "a/step",
            show="1 < 3",
            cites=["a/typo"],
            plots=[Plot(HOSTILE, lambda f, lab: f.gca().plot([0, 1]))],
        ),
        Claim("b/matrix", forall={"A": "matrix(2, 2)"}, show="is_psd(A)", title="Every matrix is positive"),
    ]
    options = Options(plots=True)
    return document(check_all(claims, options), options, complete=True)


def test_findings_are_ranked_by_class_and_traced_downstream(report):
    paper = papers(report)[0]
    assert [entries[0]["id"] for entries in paper.findings.values()] == ["a/main", "a/typo"]
    assert [entry["id"] for entry in paper.failed_upstream(paper.entries["a/main"])] == ["a/typo"]
    assert len(paper.printed) == 3


def test_markdown_keeps_text_as_text_and_leaves_out_times(report):
    assert r"\<script\>" in markdown(report)
    assert "<script>" not in markdown(report)
    slower = report | {"results": [result | {"seconds": 99.5} for result in report["results"]]}
    assert markdown(slower) == markdown(report)


def test_a_partial_run_never_overwrites_a_full_report(report, tmp_path):
    assert write_report(report, tmp_path) == tmp_path / "index.html"
    assert write_report(report | {"complete": False}, tmp_path) == tmp_path / "partial/index.html"


def test_names_and_symbols_are_spelt_in_latex():
    assert "U+" not in lettering.text(NAMES)
    assert lettering.text("Łő ϵµ") == r"{\L}\H{o} \ensuremath{\epsilon}\ensuremath{\mu}"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_errata_compile(report, tmp_path):
    write_report(report, tmp_path)
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "errata.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace", check=False)
    assert run.returncode == 0, run.stdout


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_the_page_works_offline_in_a_browser(report, tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    url = write_report(report, tmp_path).as_uri()
    trouble = []
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 375, "height": 700})
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda item: trouble.append(item))
        page.on("request", lambda request: request.url.startswith((url, "data:")) or trouble.append(request))
        page.goto(url)

        def visible():
            return page.locator("article:visible").evaluate_all("all => all.map(a => a.id)")

        assert page.locator("[id='a/typo'] h3").inner_text() == HOSTILE
        assert page.locator("[id='b/matrix'] math mtable").count() == 1
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        page.select_option("#paper", "a")
        page.select_option("#verdict", "refuted")
        assert visible() == ["a/typo", "a/main"]
        page.fill("#text", "ALERT")
        assert visible() == ["a/typo"]
        page.evaluate("location.hash = 'b/matrix'")
        page.wait_for_selector("[id='b/matrix']")
        browser.close()
    assert not trouble
