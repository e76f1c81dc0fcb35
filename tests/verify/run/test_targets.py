"""Every claim that the user points at is checked, or named as left out."""

import os
import sys
from pathlib import Path

import pytest

import theorems
from _lemmacheck.discovery import Scout
from verify import InputError, load
from verify.judge.recheck import as_text
from verify.run.checking import check_all
from verify.run.options import Options
from verify.run.targets import select

TABLE = '[[claim]]\nid = "a"\nshow = "1 < 2"\n'
CLAIM = "from verify import Claim\n"
BOUND = CLAIM + "{}\nc = Claim(f'bound-{{C}}', show=f'{{C}} < 2')\n"
SIMULATED = CLAIM + "from verify.math import measured\n"
TRAINING = "\nopen('trained', 'w').close()\n"


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def files(texts):
        for name, text in texts.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())

    return files


def ids(*targets):
    return [claim.id for claim in select(*targets).claims]


@pytest.mark.parametrize(
    ("helper", "line"),
    [
        ("model.py", "from model import C"),
        ("model/__init__.py", "from model import C"),
        ("lib/model.py", "from lib.model import C"),
        ("theorems/model.py", "from theorems.model import C"),
        ("hypothesis.py", "from hypothesis import C"),
        ("tabnanny.py", "from tabnanny import C"),
        ("src/model.py", "import sys; sys.path.append(__file__[:-9] + 'src'); from model import C"),
    ],
)
def test_each_folder_has_its_own_helpers(write, helper, line):
    for k in (1, 2):
        write({f"v{k}/{helper}": f"C = {k}", f"v{k}/claims.py": BOUND.format(line)})
    path, loaded = sys.path[:], sys.modules.get("theorems")
    assert ids("v1/claims.py", "v2/claims.py") == ids(".") == ["bound-1", "bound-2"]
    assert (sys.path, sys.modules.get("theorems"), "model" in sys.modules) == (path, loaded, False)


def test_a_late_import_finds_the_simulators_own_neighbour(write):
    late = SIMULATED + "def run(lab):\n    import model\n    return model.C\n"
    for k in (1, 3):
        claim = f"c = Claim('c{k}', show=measured('m', measure=run, of=()) < 2)"
        write({f"v{k}/model.py": f"C = {k}", f"v{k}/claims.py": late + claim})
    assert [result.verdict for result in check_all(load("."), Options())] == ["supported", "rejected"]


def test_loading_again_reads_an_edited_helper(write):
    write({"claims.py": BOUND.format("from model import C")})
    for k in (1, 2):
        write({"model.py": f"C = {k}"})
        os.utime("model.py", (0, 0))
        assert ids("claims.py") == [f"bound-{k}"]


@pytest.mark.parametrize("name", ["lemma_3.1.py", "lemma-3.py", "random.py", "verify.py", "json/lemma.py"])
def test_a_module_may_have_any_name(write, name):
    write({name: BOUND.format("from .model import C" if "/" in name else "C = 1")})
    write({"json/__init__.py": "", "json/model.py": "C = 1"} if "/" in name else {})
    assert ids(name) == ["bound-1"]


def test_a_module_that_changes_the_working_folder_does_not_move_the_run(write, tmp_path):
    write({"a/claims.py": BOUND.format("import os; os.chdir('a'); C = 1"), "b.toml": TABLE})
    assert (ids("a/claims.py", "b.toml"), Path.cwd()) == (["bound-1", "a"], tmp_path)


def test_every_claim_that_a_module_makes_is_checked_or_named(write):
    module = """
from lemmas import other
for k in range(2):
    claim = Claim(f"loop-{k}", show="1 < 2", uses=[claim] if k else [])
by_name = {"d": Claim("in-dict", show="1 < 2")}
nested = [[Claim("nested", show="1 < 2")]]
Claim("bare", show="1 < 2")
def made(id):
    return Claim(id, show="1 < 2")
made("dropped")
user = Claim("user", show="1 < 2", uses=[made("lemma"), Claim("inline", show="1 < 3"), "bare"])
"""
    write({"c.py": CLAIM + module, "lemmas.py": CLAIM + "other = Claim('other', show='1 < 2')"})
    selection = select("c.py")
    assert (
        " ".join(claim.id for claim in selection.claims) == "loop-0 loop-1 in-dict nested bare dropped user"
    )
    assert [line.partition(":")[0] for line in selection.left_out] == ["other", "lemma", "inline"]
    with pytest.warns(UserWarning, match="left out: (lemma|inline)"):
        assert "other" in [claim.id for claim in load(".")]


@pytest.mark.parametrize(
    "module",
    [
        "import verify\nclaims = [verify.Claim('b', show='3 < 2')]",
        "import os, verify as v\nv.Claim.unstated('b', reason='none')",
        "import verify.math\nverify.Claim('b', show='3 < 2')",
        "from verify import *\nb = Claim('b', show='3 < 2')",
        "\ufefffrom verify import (\n    Plot,  # (unused)\n    Claim as C,\n)\nb = C('b', show='3 < 2')",
        "try:\n    from verify import Claim\nfinally:\n    b = Claim('b', show='3 < 2')",
        "from common import make\nb = make('b')",
        "from common import make\nclaims = []\nclaims.append(make('b'))",
        "from common import *\nb = list(map(make, 'b'))",
        "import common\nb = common.false('b')",
        "from common import Claim\nclass Paper:\n    b = Claim('b', show='3 < 2')",
    ],
)
def test_a_folder_imports_the_modules_that_build_claims_and_no_script(write, module):
    common = (
        "from functools import partial\nfalse = partial(Claim, show='3 < 2')\ndef make(id): return false(id)"
    )
    scripts = {"train.py": "import verify" + TRAINING, "plot.py": "from common import partial" + TRAINING}
    write({"a.toml": TABLE, "b.py": module, "common.py": CLAIM + common, **scripts})
    write({".venv/pyvenv.cfg": "", ".venv/x.toml": TABLE + "bad", ".ipynb_checkpoints/a.toml": TABLE + "bad"})
    selection = select(".")
    assert ([claim.id for claim in selection.claims], selection.left_out) == (["a", "b"], [])
    assert not Path("trained").exists()


def test_every_bundled_module_with_claims_is_recognised():
    scout, root = Scout(), Path(theorems.__file__).parent
    found = {path for path in root.rglob("*.py") if scout.look(path).holds}
    claims = load()
    assert {Path(claim.file) for claim in claims} <= found
    assert all("/" in claim.id for claim in claims)  # and not the lemmas that are written out in `uses`


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("b.py", CLAIM + "if __name__ == '__main__':\n    Claim('b', show='3 < 2')" + TRAINING),
        ("b.py", CLAIM + "def claims():\n    return [Claim('b', show='3 < 2')]" + TRAINING),
        ("b.toml", '[[claim]]\nid = "b"\nshwo = "3 < 2"'),
        ("b.toml", '[[lemma]]\nid = "b"\nshow = "3 < 2"'),
        ("b.py", CLAIM + "def main():\n    Claim('b', show='3 < 2')" + TRAINING + "main()"),
        ("b.py", CLAIM + "def main():\n    Claim('b', show='3 < 2')" + TRAINING + "exit(main())"),
        ("__main__.py", CLAIM + "b = Claim('b', show='3 < 2')" + TRAINING),
        ("b.toml.txt", TABLE),
        ("b.ipynb", '["from verify import Claim\\n", "Claim()"]'),
    ],
)
def test_a_doubtful_file_is_named_and_not_run(write, name, text):
    write({"a.toml": TABLE, name: text, "pyproject.toml": '[tool.x]\nid = 1\nshow = true\nclaims = ["sub"]'})
    (line,) = select(".").left_out
    assert line.startswith(name) and not Path("trained").exists()


@pytest.mark.parametrize(
    "text",
    [
        'claim = [{ id = "a", show = "1 < 2" }]',
        'format = 1\n"claim" = [\n  {"id"="a", "show"="1 < 2"},\n]',
        TABLE.replace("claim", " 'claim' "),
        TABLE.replace("\n", "\r\n").encode("utf-8-sig"),
    ],
)
def test_a_folder_reads_any_spelling_of_a_claim_table(write, text):
    write({"deep/down/a.TOML": text})
    assert ids(".") == ["a"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"b.toml": TABLE.replace("[[claim]]", "[claim]")}, "b.toml.*double brackets"),
        ({"b.toml": TABLE.replace("claim", "claims")}, "b.toml.*claims"),
        ({"b.toml": TABLE.encode("utf-16")}, "b.toml.*UTF-8"),
        ({"b.toml": TABLE.encode("utf-16-be")}, "b.toml.*UTF-8"),
        ({"b.toml": "# Old\r" + TABLE.replace("\n", "\r")}, "b.toml.*carriage return"),
        ({"b.toml": f"```toml\n{TABLE}```"}, "b.toml.*backticks"),
        ({"b.toml": TABLE + 'expect = "refuted"'}, "id a, in a.toml and b.toml"),
        ({"b.py": BOUND.format("C = 1") + "raise SystemExit(0)"}, "b.py, line 4.*sys.exit"),
        ({"b.py": BOUND.format("C = (")}, "b.py.*SyntaxError"),
        ({"b.py": BOUND.format("from numerics import C"), "numerics.py": "C = 1"}, "rename .*numerics.py"),
        (
            {
                "b.py": SIMULATED
                + "[Claim('b', show=measured('m', measure=f, of=()) < 1) for f in (id, hash)]"
            },
            "two different claims",
        ),
    ],
)
def test_what_cannot_be_checked_stops_the_run(write, files, message):
    write({"a.toml": TABLE} | files)
    with pytest.raises(InputError, match=message):
        load(".")


def test_a_claim_that_is_named_twice_is_checked_once(write):
    write(
        {
            "a.toml": TABLE,
            "b.py": SIMULATED + "Claim('b', show=measured('m', measure=lambda _: 0, of=()) < 1)",
        }
    )
    os.symlink(".", "loop")
    assert ids(".", "a.toml", "b.py") == ["a", "b"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (r'show = "\nu > 0"', r"line 4.*\\nu"),
        (r'show = "u \to u"', r"\\to"),
        ('show = """\n\\rho > 0"""', r"line 5.*\\rho"),
        (r'show = "\alpha > 0"', r"\\alpha"),
        ('show = "u > 0"\n' + r'title = "On \theta"', "single quotes"),
        ('show = "u > 0"\n' + r'title = "On $\tr{A}$ and $\nx$"', "single quotes"),
        ("show = “u > 0”", "curly"),
        ('show = "u > 0”', "curly"),
        ('show\u00a0= "u > 0"', "U\\+00A0"),
    ],
)
def test_what_toml_would_misread_is_refused_with_its_cause(write, line, message):
    write({"a.toml": '[[claim]]\nid = "a"\nforall = { u = "real [1, 2]" }\n' + line})
    with pytest.raises(InputError, match=message):
        load("a.toml")


def test_escapes_that_mean_what_they_say_are_read(write):
    lines = [r'show = "\u0031 < 2\nand 3 < 4"  # "\nu"', r"title = 'On $\nu$'", r'source = "One\nTwo \\nu"']
    write({"a.toml": '[[claim]]\nid = "a"\n' + "\n".join(lines)})
    (claim,) = load("a.toml")
    assert (claim.title, claim.source) == (r"On $\nu$", "One\nTwo \\nu")
    assert as_text(claim.statement)["show"] == "1 < 2 and 3 < 4"
