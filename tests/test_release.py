"""What a release promised still holds. Running this file adds what the manual documents today."""

import inspect
import json
import re
from importlib import import_module
from pathlib import Path

import pytest
import typer

import verify
from verify.cli import app
from verify.judge.recheck import as_text, recheck
from verify.language.rewrite import transform
from verify.language.tree import node
from verify.report.folder import read_report, write_report
from verify.run.rechecking import recheck_report
from verify.run.upgrade import upgraded

ROOT = Path(__file__).parent.parent
RELEASED = ROOT / "tests/data/released"
RECORD = RELEASED / "interface.txt"
FORMATS = sorted(RELEASED.glob("format-*"))


def public_modules():
    files = (file for package in ("verify", "numerics") for file in sorted((ROOT / package).rglob("*.py")))
    names = (
        ".".join(f.relative_to(ROOT).with_suffix("").parts) for f in files if "\n__all__" in f.read_text()
    )
    return [import_module(name.removesuffix(".__init__")) for name in names]


def usable(name, thing):
    """Each way in which a program can rely on a public name."""
    yield name
    own = getattr(thing, "__module__", "").startswith(("verify", "numerics"))
    if own and inspect.isclass(thing):
        members = {*vars(thing), *getattr(thing, "__dataclass_fields__", ())}
        yield from (f"{name}.{member}" for member in sorted(members) if not member.startswith("_"))
        thing = thing.__init__
    if own and inspect.isfunction(thing):
        for position, p in enumerate(inspect.signature(thing).parameters.values()):
            if p.name != "self" and p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY):
                yield f"{name}({p.name}{f' at {position}' * (p.kind is not p.KEYWORD_ONLY)})"


def interface():
    for module in public_modules():
        for name in module.__all__:
            yield from usable(f"{module.__name__}.{name}", getattr(module, name))
    for name, command in typer.main.get_command(app).commands.items():
        yield from (f"lemmacheck {name} {flag}" for p in command.params for flag in p.opts if "-" in flag)
    yield from (claim.id for claim in verify.load())


def documented(lines, root=ROOT):
    """The commands, the ids, the names that claims import, and what the manual's code spells out."""
    pages = "\n".join(page.read_text() for page in (root / "README.md", *root.glob("docs/*.md")))
    code = re.findall(r"```.*?```|`[^`]*`", pages, re.DOTALL) + [
        f.read_text() for f in root.glob("examples/*")
    ]
    words = {"verify", "numerics", *re.findall(r"\w+", " ".join(code))}
    for line in lines:
        named = line.startswith(("verify.", "numerics.")) and not re.fullmatch(r"verify(\.math)?\.\w+", line)
        if not named or words.issuperset(re.findall(r"\w+", re.sub(r" at \d+", "", line))):
            yield line


def promised():
    return set(RECORD.read_text().splitlines())


def test_every_released_name_argument_flag_and_id_is_still_there():
    assert not promised() - set(interface())


def test_a_released_report_rechecks_with_its_verdicts_and_renders(released_results, tmp_path):
    report = read_report(RELEASED / "format-1/report.json")
    assert not {result["id"]: fault for result in released_results if (fault := recheck(result).fault)}
    assert [r["verdict"] for r in released_results] == [r["verdict"] for r in report["results"]]
    page = write_report(report | {"results": released_results}, tmp_path).read_text()
    assert all(result["id"] in page for result in report["results"])
    today = verify.check(verify.Claim("c", show="1 < 2")).to_json()
    assert report["results"][0].keys() - {"audit"} <= today.keys()


def test_a_released_report_of_format_2_rechecks_and_renders(tmp_path):
    report = read_report(RELEASED / "format-2/report.json")
    rechecked = recheck_report(report, seconds=60)
    assert {row.result["id"]: row.fault for row in rechecked} == {r["id"]: "" for r in report["results"]}
    page = write_report(report, tmp_path).read_text()
    assert all(result["id"] in page for result in report["results"])


@pytest.mark.parametrize(("left", "stands"), [("0.250000000000000", True), ("0.250000001000000", False)])
def test_a_side_that_was_released_as_a_ball_may_be_exact_today(left, stands):
    result = verify.check(verify.Claim("c", forall={"x": "real"}, show="1/4 > 1 + x^2")).to_json()
    assert result["evidence"][0]["left"] == "1/4"
    result["evidence"][0]["left"] = left
    assert (not recheck(upgraded(result)).fault) == stands


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_a_released_claim_file_means_what_it_meant(folder):
    def nested(e):  # as the record prints a joint mean
        return transform(e, lambda part: node("expect", *part.args) if part.op == "expect" else part)

    read = {c.id: as_text(c.statement.mapped(nested)) for c in verify.load(str(folder / "claims.toml"))}
    assert read == json.loads((folder / "claims.json").read_text())


if __name__ == "__main__":
    RECORD.write_text("".join(f"{line}\n" for line in sorted({*promised(), *documented(interface())})))
