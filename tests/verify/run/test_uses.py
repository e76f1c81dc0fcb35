import json

import pytest

from numerics.errors import InputError
from verify import Claim, check, load
from verify.judge.evidence import Certificate
from verify.judge.kernel import REFERENCE, Proof
from verify.judge.recheck import recheck
from verify.judge.storage import stored
from verify.notation.text.claimfile import statement
from verify.prove.citations import prove_using
from verify.prove.engine import Cost
from verify.report.terminal import summary
from verify.run import lemmas
from verify.run.checking import check_all
from verify.run.options import Options
from verify.run.pipeline import STEPS
from verify.run.rechecking import recheck_report
from verify.run.result import document

LEMMA = '[[claim]]\nid = "lemma"\nforall = { y = "real (1, oo)" }\nshow = "y^3 > y"\n'
MAIN = '[[claim]]\nid = "main"\nforall = { x = "real (2, oo)" }\nlet = { half = "x/2" }\nshow = "x^3 > 0"\n'


def loaded(tmp_path, text, name="paper.toml"):
    (tmp_path / name).write_text(text)
    return load(tmp_path / name)


@pytest.mark.parametrize(
    ("bound", "lemma", "used"), [(2, "y^3 > y", True), (0, "y^3 > y", False), (2, "y^3 > 9*y", False)]
)
def test_a_claim_is_used_only_if_it_is_proved_and_its_hypotheses_hold(bound, lemma, used):
    other = Claim("lemma", forall={"y": "real (1, oo)"}, show=lemma)
    result = check(
        Claim("main", forall={"x": f"real ({bound}, oo)"}, show="x^3 > 0", uses=[(other, {"y": "x"})])
    )
    assert (result.verdict == "proved") is used


@pytest.mark.parametrize(("value", "verdict"), [("half", "proved"), ("half/2", "supported")])
def test_a_claim_file_uses_a_later_claim_by_id(tmp_path, value, verdict):
    keys = f'uses = {{ id = "lemma", with = {{ y = "{value}" }} }}\ncites = "lemma"\n'
    main, _ = loaded(tmp_path, MAIN + keys + LEMMA)
    result = check(main).to_json()
    assert (result["verdict"], result["uses"], result["cites"]) == (verdict, ["lemma"], ["lemma"])
    assert not recheck(result).fault
    assert ("a proof needs theirs" in summary([result])) is (verdict == "supported")


def test_a_module_uses_its_own_claims_and_bundled_ones_by_id(tmp_path):
    module = """
from verify import Claim
lemma = Claim("lemma", forall={"x": "real (1, oo)"}, show="x^3 > x")
bundled = ("lens/eq-16.factor", {"y": "0", "q": "1/2"})
main = Claim("main", forall={"x": "real (2, oo)"}, show="x^3 > 0", uses=["lemma", bundled])
"""
    result = check(loaded(tmp_path, module, "paper.py")[1])
    assert (result.verdict, result.uses) == ("proved", ["lemma", "lens/eq-16.factor"])


@pytest.mark.parametrize(
    ("uses", "message"),
    [
        ('"Lema"', "claim main: it uses 'Lema', .* did you mean lemma"),
        ('"main"', "cycle: main uses main"),
        ('"lemma"', "claim main: .* no value to its variable y"),
        ("[3]", "uses 1: expected the id of a claim"),
        ('{ id = "lemma", y = "x" }', "unknown key 'y'"),
        ('{ id = "lemma", with = { y = "x", z = "x" } }', "lemma has no variable z"),
        ('{ id = "lemma", with = { y = "[x, x]" } }', "in the use of lemma, y is"),
        ('{ id = "lemma", with = { y = "x > 1" } }', "in the use of lemma, y is"),
        ('{ id = "lemma", with = { y = "x +" } }', r"uses 1, with\.y"),
    ],
)
def test_a_bad_use_is_refused_with_its_place(tmp_path, uses, message):
    with pytest.raises(InputError, match=message) as error:
        loaded(tmp_path, f"{MAIN}uses = {uses}\n{LEMMA}")
    assert "paper.toml" in str(error.value)


def test_uses_that_double_at_each_level_cost_one_proof_a_level(tmp_path):
    chain = "".join(
        f'[[claim]]\nid = "c{i}"\nshow = "1 < {i + 2}"\nuses = {[f"c{i - 1}"] * 2 * (i > 0)}\n'
        for i in range(60)
    )
    result = check(loaded(tmp_path, chain)[-1])
    assert (result.verdict, len(result.certificate["earlier"])) == ("proved", 59)


def tower():
    """Two claims that use one, which uses another."""
    x = {"x": "real [0, 3]"}
    base = Claim("base", forall=x, show="x*sin(x) < 1.83")
    middle = Claim("middle", forall=x, show="x*sin(x) < 2", uses=[base])
    left, right = (Claim(f"top{k}", forall=x, show=f"x*sin(x) < {k}", uses=[middle]) for k in (3, 4))
    return [left, base, middle, right]


def report_of(claims):
    return json.loads(json.dumps(document(check_all(claims, Options()), Options())))


def faults(report):
    return {outcome.result["id"] for outcome in recheck_report(report, 600, jobs=1) if outcome.fault}


@pytest.fixture(scope="module")
def report():
    return report_of(tower())


def test_a_used_proof_is_stored_once_and_its_balls_carry_over(report):
    assert json.dumps(report).count('"boxes.cover"') == 1
    assert [result["verdict"] for result in report["results"]] == ["certified"] * 4
    assert not faults(report)


def test_a_claim_has_the_same_result_alone_and_its_report_rechecks(report):
    alone = report_of(tower()[-1:])
    assert (alone["proofs"], alone["results"][0]["certificate"]) == (
        report["proofs"],
        report["results"][-1]["certificate"],
    )
    assert not faults(alone)


def test_a_run_proves_a_used_claim_once(tmp_path, monkeypatch):
    goals = []
    monkeypatch.setattr(lemmas, "prove_using", lambda *a, **k: goals.append(a[1]) or prove_using(*a, **k))
    for claim in tower():
        assert lemmas.Lemmas(STEPS, tmp_path).certificate(claim.as_lemma(), Cost.HEAVY)
    searched = len(goals)
    goals.clear()
    lemmas.Lemmas(STEPS).certificate(tower()[0].as_lemma(), Cost.HEAVY)
    assert searched == len(goals) + 1


def test_a_reference_needs_an_earlier_proof_of_that_very_statement(report):
    (base, first), (middle, second) = report["proofs"].items()
    other = stored(statement("1 < 2"), [Certificate((Proof("logic.evaluate"),))])
    circular = stored(tower()[1].statement, [Certificate((Proof(REFERENCE, base),))])
    partial = stored(tower()[1].statement, [Certificate((Proof("logic.evaluate"),), ({"x": 0},))])
    assert faults(report | {"proofs": {middle: second, base: first}}) == {"middle", "top3", "top4"}
    for proofs in ({}, {base: other}, {base: circular}, {base: partial}, {base: 3}):
        assert faults(report | {"proofs": proofs | {middle: second}}) == {"base", "middle", "top3", "top4"}
