"""Proofs in words: what they name, how long they are, and that their LaTeX compiles."""

import shutil
import subprocess

import pytest

from verify import check, load
from verify.explain.explanation import explanation, proof_lines
from verify.explain.phrases import ALL_PARTS, PHRASES
from verify.explain.prose import Symbols, phrase
from verify.judge.catalogue import fields
from verify.judge.evidence import Certificate
from verify.judge.kernel import Proof, Refused
from verify.language.tree import node, var
from verify.notation.text.claimfile import statement
from verify.report import proofs

CLAIMS = """
[[claim]]
id = "squares"
forall = { a = "real", b = "real", c = "real" }
show = "a^2 + b^2 + c^2 >= a*b + b*c + c*a"

[[claim]]
id = "young"
forall = { d = "integer [1, oo)", x = "vector(d)", y = "vector(d)", c = "real (0, oo)" }
show = "2*dot(x, y) <= c*norm(x)^2 + norm(y)^2/c"

[[claim]]
id = "recursion"
forall = { n = "integer [0, oo)", q = "real [0, 1)", c = "real [0, oo)" }
sequence.a = { index = "t", from = 0, start = "0", next = "q*a[t] + c" }
show = "a[n] <= c/(1 - q)"

[[claim]]
id = "proximal"
forall = { d = "integer [1, oo)", s = "real (0, oo)", g = "convex(d)", x = "vector(d)", y = "vector(d)" }
show = "norm(prox(g, s, x) - prox(g, s, y))^2 <= dot(prox(g, s, x) - prox(g, s, y), x - y)"

[[claim]]
id = "false_100%"
forall = { x = "real (0, oo)" }
assume = ["x < 3"]
show = "x^2 >= x"
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    file = tmp_path_factory.mktemp("claims") / "claims.toml"
    file.write_text(CLAIMS)
    found = {claim.id: check(claim, budget=300).to_json() for claim in load(file)}
    return {id: result | {"explanation": explanation(result["certificate"])} for id, result in found.items()}


@pytest.mark.parametrize(
    ("id", "said"),
    [
        ("squares", ["== (a - 1/2*b - 1/2*c)^2 + 3/4*(b - c)^2"]),
        ("young", ["norm(x)^2*norm(y)^2 - dot(x, y)^2"]),
        ("recursion", ["induction on n", "q*a[n] + c <= c/(1 - q)", "the induction hypothesis"]),
        ("proximal", ["0 <= f_u - f_v - g_v @ (u - v)", "s times Q[g](prox(g, s, x), prox(g, s, y))"]),
        ("false_100%", ["x = ", "hold there: x < 3", "x^2 >= x is false"]),
    ],
)
def test_a_textbook_lemma_is_short_and_in_its_own_symbols(results, id, said):
    text = proofs.as_text(results[id])
    assert all(words in text for words in said), text
    assert len(text.splitlines()) < 15
    assert "defined" not in text and "τ" not in text and "recur(" not in text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_proofs_compile(results, tmp_path):
    body = "\n\n".join(map(proofs.as_latex, results.values()))
    assert body.count(r"\begin{proof}") == len(results)
    head = r"\documentclass{article}\usepackage{amsmath,amssymb,amsthm}\begin{document}"
    (tmp_path / "proofs.tex").write_text(f"{head}\n{body}\n\\end{{document}}\n")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "proofs.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace", check=False)
    assert run.returncode == 0, run.stdout


def test_a_step_left_to_z3_says_so():
    claim = statement("x^4 + 1 > x", forall={"x": "real"})
    proof = Proof("algebra.z3", {"solver": "nlsat", "steps": 100_000})
    (line,) = proof_lines(claim, [Certificate((proof,))])
    assert "left to z3" in "".join(line.words)


def test_a_step_that_does_not_check_is_not_told():
    with pytest.raises(Refused):
        proof_lines(statement("x^2 >= x", forall={"x": "real"}), [Certificate((Proof("algebra.signs"),))])


def test_each_phrase_names_a_rule_and_its_fields():
    for name, template in PHRASES.items():
        assert phrase(template, **dict.fromkeys(fields(name), "field"))
    assert PHRASES.keys() | {"monotone.factor"} >= ALL_PARTS


def test_a_claim_without_a_proof_gets_no_proof_environment(lemmacheck, tmp_path):
    (tmp_path / "open.toml").write_text(
        '[[claim]]\nid = "open"\nshow = "exp(exp(exp(exp(exp(5))))) != floor(exp(exp(exp(exp(exp(5))))))"\n'
    )
    run = lemmacheck("explain", "open.toml", "--latex", "--no-cache")
    assert (run.returncode, run.stdout) == (3, "% open: inconclusive; there is no proof to write out\n")


def test_a_sequence_is_not_named_where_a_binder_has_its_name():
    stated = statement("recur(a, t, 1, 0, n, 2*a) > 0", forall={"n": "integer [0, oo)"})
    symbols, run, a = Symbols.of(stated), stated.core().conclusion.args[1], var("a")
    assert symbols.shown(run).op == "term"
    outer = node("recur", a, var("t"), 1, 0, 3, a + run)
    assert symbols.shown(outer) is outer
