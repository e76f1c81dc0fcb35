import re
import shutil
import subprocess
from urllib.parse import unquote

import pytest

from verify import Claim, Plot
from verify.report import lettering
from verify.report.folder import write_report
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
            headline="[" + HOSTILE,
            consequence=HOSTILE,
            special_case=HOSTILE,
            cites=["a/step"],
        ),
        Claim(
            "a/step",
            show="1 < 3",
            cites=["a/typo"],
            plots=[Plot(HOSTILE, lambda f, lab: f.gca().plot([0, 1]))],
        ),
        Claim("a/loose", show="3 < 1", expect="refuted", finding="wording", cause="a/typo"),
        Claim("b/matrix", forall={"A": "matrix(2, 2)"}, show="is_psd(A)", title="Every matrix is positive"),
    ]
    options = Options(plots=True)
    return document(check_all(claims, options), options, complete=True)


def test_markdown_keeps_text_as_text_and_leaves_out_times(report):
    assert r"\<script\>" in markdown(report)
    assert "<script>" not in markdown(report)
    slower = report | {"results": [result | {"seconds": 99.5} for result in report["results"]]}
    assert markdown(slower) == markdown(report)


def test_every_link_arrives_in_a_report_of_several_pages(report, tmp_path):
    more = [report["results"][1] | {"id": f"b/é #{i}%", "uses": ["a/main", "absent"]} for i in range(40)]
    write_report(report | {"results": report["results"] + more}, tmp_path)
    pages = {path: path.read_text() for path in tmp_path.rglob("*.html")}
    assert len(pages) == 5 and not any("<script>alert" in text for text in pages.values())
    for result in report["results"] + more:
        assert sum(text.count(f' id="{result["id"]}"') for text in pages.values()) == 1
    for path, text in pages.items():
        for address in re.findall('<a href="([^"]*)"', text):
            name, _, id = map(unquote, address.partition("#"))
            target = (path.parent / name).resolve() if name else path
            assert f' id="{id}"' in pages[target] if id else target.is_file()


@pytest.mark.parametrize("form", ["html", "md", "tex"])
def test_each_form_marks_special_cases_and_remarks(report, tmp_path, form):
    write_report(report, tmp_path)
    text = (tmp_path / f"documents/a.{form}").read_text()
    assert "refuted in a special case" in text and "wording (refuted)" in text
    assert "b/matrix" not in text and "model-labelled" not in text
    bundled = [result | {"paper": "A paper"} for result in report["results"]]
    write_report(report | {"results": bundled}, tmp_path)
    assert "model-labelled" in (tmp_path / f"documents/a.{form}").read_text()


def test_a_partial_run_never_overwrites_a_full_report(report, tmp_path):
    assert write_report(report, tmp_path) == tmp_path / "index.html"
    assert write_report(report | {"complete": False}, tmp_path) == tmp_path / "partial/index.html"


def test_names_and_symbols_are_spelt_in_latex():
    assert "U+" not in lettering.text(NAMES)
    assert lettering.text("Łő ϵµ") == r"{\L}\H{o} \ensuremath{\epsilon}\ensuremath{\mu}"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("name", ["errata.tex", "documents/a.tex"])
def test_the_errata_compile(report, tmp_path, name):
    write_report(report, tmp_path)
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", name]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace", check=False)
    assert run.returncode == 0, run.stdout


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_the_page_works_offline_in_a_browser(report, tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    url = write_report(report, tmp_path).as_uri()
    trouble, local = [], (tmp_path.as_uri(), "data:")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 375, "height": 700})
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda item: trouble.append(item))
        page.on("request", lambda request: request.url.startswith(local) or trouble.append(request))
        page.goto(url)
        assert page.locator(".headlines tbody th").inner_text() == "[" + HOSTILE
        page.evaluate("location.hash = 'b/matrix'")
        page.wait_for_url("**/documents/b.html#b/matrix")
        assert page.locator("[id='b/matrix'] math mtable").count() == 1
        page.goto(f"{url}#a/typo.repaired", wait_until="commit")
        page.wait_for_url("**/documents/a.html#a/typo.repaired")

        def visible():
            return page.locator(".listing tr:visible a").all_inner_texts()

        assert page.locator("[id='a/typo'] h3").text_content() == HOSTILE
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        page.select_option("#verdict", "refuted")
        assert visible() == ["a/typo", "a/main"]
        page.fill("#text", "ALERT")
        assert visible() == ["a/typo"]
        browser.close()
    assert not trouble
