"""Results of format 1, with their steps written out here."""

import json

import pytest
from typer.testing import CliRunner

from verify import Claim, check
from verify.cli import app
from verify.judge.kernel import Refused
from verify.judge.recheck import as_text, recheck
from verify.judge.storage import restored
from verify.language.codec import encode
from verify.language.rewrite import core
from verify.language.tree import eq, node, num, var
from verify.notation.text.claimfile import statement
from verify.notation.text.parser import parse_formula
from verify.notation.text.printer import to_text
from verify.report.folder import read_report
from verify.run.options import Options
from verify.run.rechecking import recheck_report
from verify.run.result import document
from verify.run.upgrade import steps, upgraded

X = {"x": "real"}


def old(stated, *proof, point=None):
    """A proved result. Each step is a rule, its data and the positions of its premises."""
    point = point or dict.fromkeys(stated.domains, num(2))
    findings = [
        ["certificate", [len(proof) - 1], []],
        ["witness", "example", list(point.items()), len(proof), ""],
    ]
    data = {"statement": stated, "findings": findings, "steps": [*proof, ["logic.evaluate", None, []]]}
    described = {"id": "old", "verdict": "proved", "witness": None, "evidence": []}
    return json.loads(json.dumps(described | {"statement": as_text(stated), "certificate": encode(data)}))


def rules(result):
    assert not recheck(result).fault
    return [step[0] for step in result["certificate"]["data"]["steps"]]


def formula(text, stated):
    return core(parse_formula(text, stated.domains))


def test_a_step_that_still_checks_is_kept_and_names_its_hypothesis(monkeypatch):
    monkeypatch.setattr(steps, "Prover", None)
    stated = statement("x > 1", forall=X, assume=["x < 5", "x > 1"])
    new = upgraded(old(stated, ["logic.assumption", None, []], ["logic.forget", [1], [0]]))
    assert rules(new) == ["logic.assumption", "logic.forget", "logic.evaluate"]
    assert restored(new["certificate"])[1][0].proofs[0].data == {"kept": [formula("x > 1", stated)]}


@pytest.mark.parametrize(
    "step", [["algebra.retired", 3, []], ["logic.peel", [None], []], ["logic.split", None, []]]
)
def test_a_step_that_no_longer_checks_is_proved_afresh_below_those_that_do(step):
    stated = statement("x^2 >= 0", forall=X)
    new = upgraded(old(stated, step, ["logic.cases", formula("x > 0", stated), [0, 0]]))
    assert "logic.cases" in rules(new)


def test_a_step_that_leaves_a_false_goal_is_replaced():
    stated = statement("x > 0", forall=X, assume=["x < 5", "x > 1"])
    new = upgraded(old(stated, ["algebra.signs", None, []], ["logic.forget", [0], [0]]))
    assert rules(new) and restored(new["certificate"])[1][0].proofs[0].data != {"kept": stated.hypotheses[:1]}


def test_the_expressions_of_a_lost_step_are_hints(monkeypatch):
    monkeypatch.setattr(steps, "PASSES", steps.PASSES[:1])
    stated = statement('exists(y, "integer", mod(y, 97) == 62 and mod(y, 89) == 87)')
    with pytest.raises(Refused):
        upgraded(old(stated, ["gone", None, []]))
    assert rules(upgraded(old(stated, ["gone", num(7919), []])))


def test_a_false_statement_is_not_upgraded():
    stated = statement("n >= 1", forall={"n": "real"})
    lemma = formula('forall(f, "function(n)", True)', stated)
    proof = [["logic.evaluate", None, []], ["logic.introduce", None, [0]], ["logic.assumption", None, []]]
    with pytest.raises(Refused, match="could not complete"):
        upgraded(old(stated, *proof, ["logic.lemmas", [lemma], [1, 2]]))


@pytest.mark.parametrize(("sign", "relation"), [(1, "eq"), (-1, "eq"), (1, "ne")])
def test_a_limit_that_equalled_infinity_diverges(sign, relation):
    x, oo = var("x"), node("oo")
    limit = node("limit", x, oo, sign * x if relation == "eq" else num(1) / x, value=("", False))
    stated = statement("True").showing(node(relation, limit, oo if sign > 0 else -oo))
    result = old(stated, ["gone", None, []])
    result["statement"]["show"] = (
        f"{to_text(limit)} {'==' if relation == 'eq' else '!='} {'-' * (sign < 0)}oo"
    )
    new = upgraded(result)
    assert rules(new) and "diverges" in restored(new["certificate"])[0].ops


def test_nested_means_were_one_joint_mean():
    w, z, law = var("w"), var("z"), node("normal", 0, 1)
    stated = statement("True").showing(eq(node("expect", w, law, node("expect", z, law, w * z)), 0))
    new = upgraded(old(stated, ["logic.evaluate", None, []]))
    assert rules(new) and restored(new["certificate"])[0].conclusion.args[0].value is True


@pytest.mark.parametrize(("show", "stands"), [("0 <= (x)^2", True), ("x**2 > 0", False), ("x**2 >=", False)])
def test_the_old_text_has_to_say_what_the_tree_does(show, stands):
    result = old(statement("x^2 >= 0", forall=X), ["algebra.signs", None, []])
    result["statement"]["show"] = show
    (outcome,) = recheck_report({"format": 1, "results": [result]}, 600)
    assert (not outcome.fault) == stands
    assert outcome.result["statement"]["show"] == ("x**2 >= 0" if stands else show)


def test_the_upgrade_mends_no_edit_to_a_verdict_or_a_witness():
    refuted = check(Claim("c", forall=X, show="x^2 >= x")).to_json()
    certified = old(statement("exp(1) < 3"), ["logic.evaluate", None, []]) | {"verdict": "certified"}
    edited = [
        refuted | {"witness": dict.fromkeys(refuted["witness"], "77")},
        refuted | {"evidence": [refuted["evidence"][0] | {"left": "77"}]},
        refuted | {"met": not refuted["met"]},
        refuted | {"verdict": "inconclusive", "expected": "inconclusive"},
        certified | {"verdict": "proved"},
        certified | {"certificate": {"nodes": [], "data": 3}},
    ]
    outcomes = recheck_report({"format": 1, "results": [refuted, certified, *edited]}, 600, jobs=1)
    assert [bool(outcome.fault) for outcome in outcomes] == [False, False] + [True] * len(edited)


def test_the_command_converts_a_report_and_names_what_prints_differently(tmp_path):
    result = check(Claim("c", forall=X, show="x^2 >= x")).to_json()
    edited = result | {"latex": result["latex"] | {"conclusion": "1 = 2"}}
    report = document([], Options()) | {"format": 1, "results": [edited]}
    (tmp_path / "old.json").write_text(json.dumps(report))
    run = CliRunner().invoke(app, ["recheck", str(tmp_path / "old.json"), "--out", str(tmp_path / "new")])
    assert run.exit_code == 0 and "typeset differently (--out shows it): c" in run.output
    new = read_report(tmp_path / "new/report.json")
    assert (new["format"], new["results"][0]["latex"]["conclusion"]) == (2, result["latex"]["conclusion"])
    assert not recheck(new["results"][0]).fault


@pytest.mark.parametrize("option", ["", ', "real"'])
def test_old_text_cannot_pass_a_limit_over_the_integers_for_a_real_one(option):
    result = old(statement('Limit(sin(pi*x), x, oo, "integer") == 0'), ["logic.evaluate", None, []])
    assert not recheck(upgraded(result)).fault
    result["statement"]["show"] = f"Limit(sin(pi*x), x, oo{option}) == 0"
    with pytest.raises(Refused, match="another statement"):
        upgraded(result)


def test_old_text_has_the_name_of_a_measured_quantity_unquoted():
    measured = eq(node("measured", value=("A_*", 0)), 0)
    result = old(statement("True").showing(node("or", node("true"), measured)), ["logic.evaluate", None, []])
    result["statement"]["show"] = "True or A_* == 0"
    assert upgraded(result)["statement"]["show"] == 'True or "A_*" == 0'
