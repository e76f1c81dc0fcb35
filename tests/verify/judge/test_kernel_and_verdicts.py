import pytest

from verify.judge.evidence import Certificate, Evidence, Shows, Vacuity, Witness
from verify.judge.examine import examine
from verify.judge.kernel import Proof, Refused, apply, check
from verify.judge.verdicts import InconsistentEvidence, Verdict, verdict
from verify.language.tree import var
from verify.notation.text.claimfile import statement
from verify.notation.text.parser import parse_formula
from verify.prove.ranges import peel

REAL = {"x": "real"}


def witness(shows, **values):
    return Witness(shows, {name: parse_formula(text) for name, text in values.items()})


def test_a_proof_with_an_open_subgoal_is_refused():
    with pytest.raises(Refused, match="open"):
        check(Proof("identities.equal"), statement("x/x == 1", forall=REAL))


@pytest.mark.parametrize("name", ["logic.nothing", "os.system", "logic.defined", "../x.y"])
def test_only_declared_rules_apply(name):
    with pytest.raises(Refused, match="no rule"):
        check(Proof(name), statement("1 < 2"))


@pytest.mark.parametrize("show", ["2 < 1", "1/0 == 1/0", "not 1/0 > 0", "1/0 > 0 or True", "sqrt(2)^2 == 2"])
def test_evaluation_accepts_only_what_it_sees_to_be_true(show):
    with pytest.raises(Refused):
        check(Proof("logic.evaluate"), statement(show))


def test_a_certificate_cannot_bring_in_a_variable():
    goal = statement('exists(y, "real", y > x)', forall=REAL).core()
    with pytest.raises(Refused, match="unknown variable"):
        apply("logic.exhibit", goal, {"value": var("z")})


def test_peeling_leaves_the_rest_of_the_range():
    goal = statement("n < 2", forall={"n": "integer [0, 2]"}).core()
    assert [len(g.variables) for g in apply("logic.divide", goal, peel(goal, "n", 2)[1]).subgoals] == [
        0,
        0,
        1,
    ]


def test_a_guarded_hypothesis_says_nothing_of_definedness():
    goal = statement("x != 0", forall=REAL, assume=["x == 0 or 1/x > 0"]).core()
    with pytest.raises(Refused):
        apply("logic.assumption", goal)
    assert not apply("logic.assumption", statement("x != 0", forall=REAL, assume=["1/x > 0"]).core()).subgoals


@pytest.mark.parametrize(
    ("shows", "x", "accepted"),
    [
        (Shows.COUNTEREXAMPLE, "-1", True),
        (Shows.COUNTEREXAMPLE, "1", False),  # the conclusion holds
        (Shows.COUNTEREXAMPLE, "0", False),  # it is undefined
        (Shows.COUNTEREXAMPLE, "-2", False),  # a hypothesis fails
        (Shows.COUNTEREXAMPLE, "-5", False),  # outside the domain
        (Shows.COUNTEREXAMPLE, "[-1]", False),
        (Shows.UNDEFINED, "0", True),
        (Shows.UNDEFINED, "-1", False),
        (Shows.UNDEFINED, "1/0", False),
        (Shows.PROOF, "1", False),
    ],
)
def test_a_witness_must_be_admissible_and_do_what_it_says(shows, x, accepted):
    claim = statement("1/x > 0", forall={"x": "real (-5, 5)"}, assume=["x != -2"])
    if accepted:
        assert examine(claim, witness(shows, x=x)).shows is shows
    else:
        with pytest.raises(Refused):
            examine(claim, witness(shows, x=x))


def test_a_proof_of_the_conclusion_is_no_proof_of_vacuity():
    with pytest.raises(Refused):
        examine(statement("1 < 2"), Vacuity(Proof("logic.evaluate")))


def test_a_proof_for_some_sizes_is_partial():
    claim = statement("n < 2", forall={"n": "integer [1, oo)"})
    evidence = examine(claim, Certificate((Proof("logic.evaluate"),), ({"n": 1},)))
    assert verdict([evidence, Evidence(Shows.EXAMPLE, "", "")]) is Verdict.INCONCLUSIVE


def decided(*kinds, **options):
    return verdict([Evidence(Shows[kind], "", "") for kind in kinds], **options)


def test_a_proof_needs_an_admissible_point():
    assert decided("PROOF") is Verdict.INCONCLUSIVE
    assert decided("PROOF", "EXAMPLE") is Verdict.PROVED


def test_a_special_case_refutes_but_only_supports():
    assert decided("PROOF", "EXAMPLE", special_case=True) is Verdict.SUPPORTED
    assert decided("VACUITY", special_case=True) is Verdict.INCONCLUSIVE
    assert decided("COUNTEREXAMPLE", special_case=True) is Verdict.REFUTED


@pytest.mark.parametrize(
    "kinds",
    [
        "PROOF COUNTEREXAMPLE",
        "PROOF UNDEFINED",
        "PROOF CONTRADICTION",
        "VACUITY EXAMPLE",
        "COUNTEREXAMPLE MISMATCH",
    ],
)
def test_conflicting_evidence_is_an_error(kinds):
    with pytest.raises(InconsistentEvidence):
        decided(*kinds.split())


def test_a_stronger_verdict_meets_an_expectation_of_its_kind():
    met = {(a, b) for a in Verdict for b in Verdict if a is not b and a.meets(b)}
    assert met == {
        ("proved", "certified"),
        ("certified", "proved"),
        ("proved", "supported"),
        ("certified", "supported"),
        ("refuted", "rejected"),
    }
