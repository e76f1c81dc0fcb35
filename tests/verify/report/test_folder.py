"""Writing a report loses nothing of the user's, and changes the report as a whole or not at all."""

import errno
import os
from pathlib import Path

import pytest

from verify import Claim, InputError
from verify.report.folder import prepare, write_report
from verify.run.audit import _blank
from verify.run.checking import check_all
from verify.run.options import Options
from verify.run.result import document


@pytest.fixture(scope="module")
def report():
    """``report("ab")`` is the report on the refuted claims a and b, which have a file each in `paper`."""
    results = {r.id: r for r in check_all([Claim(id, show="2 < 1") for id in "ab"], Options())}

    def of(ids, *, audit=False):
        made = document(map(results.get, ids), Options())
        for entry in made["results"]:
            entry["command"] = f"lemmacheck check paper/{entry['id']}.toml"
            entry |= {"audit": _blank(results[entry["id"]])} if audit else {}
        return made

    return of


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ["index.html", "report.md", "report.json", "errata.tex", "refutations/a.py"])
def test_a_file_of_the_users_is_never_replaced(report, tmp_path, name):
    (tmp_path / "refutations").mkdir()
    (tmp_path / name).write_text("my own work")
    with pytest.raises(InputError, match=f"{name}, which lemmacheck did not write"):
        (write_report if "/" in name else lambda _, folder: prepare(folder))(report("a"), tmp_path)
    assert contents(tmp_path) == {name: b"my own work"}


def test_an_edited_file_is_kept_and_an_untouched_one_is_replaced(report, tmp_path):
    write_report(report("a"), tmp_path)
    errata, summary, told = tmp_path / "errata.tex", tmp_path / "report.md", []
    errata.write_text(edited := errata.read_text().replace("Errata", "Corrections"))
    summary.write_bytes(summary.read_bytes().replace(b"\n", b"\r\n"))
    write_report(report("ab"), tmp_path, tell=told.append)
    assert contents(tmp_path / "kept-1") == {"errata.tex": edited.encode()}
    assert "Errata" in errata.read_text() and "kept-1" in told[0]


def test_the_files_of_an_earlier_report_go_with_it(report, tmp_path):
    write_report(report("ab", audit=True), tmp_path)
    (tmp_path / "refutations/mine.py").write_text("mine")
    write_report(report("a"), tmp_path, [Path("paper").resolve()])
    assert contents(tmp_path).keys() == {
        "index.html", "report.md", "report.json", "errata.tex", "refutations/a.py", "refutations/mine.py",
        "documents/_claims.html", "documents/_claims.md", "documents/_claims.tex",
    }  # fmt: skip


def test_stale_documents_go_and_edited_or_foreign_ones_stay(report, tmp_path):
    old = report("a") | {"complete": True}
    write_report(old | {"results": [old["results"][0] | {"id": "gone/a"}]}, tmp_path)
    documents = tmp_path / "documents"
    (documents / "mine.tex").write_text((documents / "gone.tex").read_text().partition("% lemmacheck")[0])
    (documents / "gone.md").write_text((documents / "gone.md").read_text() + "A remark.")
    write_report(old, tmp_path)
    assert contents(documents).keys() == {"_claims.html", "_claims.md", "_claims.tex", "mine.tex"}
    assert contents(tmp_path / "kept-1").keys() == {"documents/gone.md"}


def test_any_key_gives_files_of_its_own_inside_the_folder(report, tmp_path):
    keys = ["", "..", "../x", "/etc", "A", "a", "a+2", "_claims", "a/b", "#?%", "é" * 300]
    made = report("a")
    write_report(
        made | {"results": [made["results"][0] | {"id": f"{key}/c"} for key in keys]}, tmp_path / "out"
    )
    pages = {name.lower() for name in contents(tmp_path) if name.endswith(".html")} - {"out/index.html"}
    assert len(pages) == len(keys)
    assert {str(Path(name).parent) for name in pages} == {"out/documents"}


@pytest.mark.parametrize("covered", [[], ["paper/a.toml"]])
def test_a_run_of_fewer_claims_goes_beside_the_report(report, tmp_path, covered):
    write_report(report("ab"), tmp_path)
    before = contents(tmp_path)
    page = write_report(report("a"), tmp_path, [Path(path).resolve() for path in covered])
    assert page == tmp_path / "partial/index.html"
    assert before.items() <= contents(tmp_path).items()


def test_one_id_cannot_stand_for_two_results(report, tmp_path):
    with pytest.raises(InputError, match="id a"):
        write_report(report("aa"), tmp_path)


@pytest.mark.parametrize(("call", "nth"), [("fsync", 3), ("rename", 2), ("rename", 9)])
def test_a_failure_midway_leaves_the_old_report_whole(report, tmp_path, monkeypatch, call, nth):
    write_report(report("a", audit=True), tmp_path)
    before, real, calls = contents(tmp_path), getattr(os, call), []

    def failing(*arguments):
        calls.append(arguments)
        if len(calls) == nth:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(*arguments)

    monkeypatch.setattr(os, call, failing)
    with pytest.raises(InputError, match="No space left"):
        write_report(report("ab"), tmp_path)
    assert contents(tmp_path) == before
