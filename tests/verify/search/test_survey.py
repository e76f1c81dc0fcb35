"""Support for claims that balls cannot evaluate, and none for their false neighbours."""

from fractions import Fraction
from random import Random

import pytest

from verify.estimate.samples import literal
from verify.judge.evidence import Shows, Survey
from verify.judge.examine import examine
from verify.judge.support import survey
from verify.judge.verdicts import Verdict, verdict
from verify.language.tree import num
from verify.notation.text.claimfile import statement
from verify.search.finders import Finders
from verify.search.leads import leftovers

KEYS = {
    "random": {"z": "normal(0, 1)", "w": "normal(0, 1)", "G": "gaussian(3, 3)", "g": "gaussian(3)"},
    "sequence": {"a": {"index": "t", "from": 2, "start": "1", "next": "(1 - 1/t)*a[t] + 1/t^2"}},
}


def surveyed(show):
    return examine(statement(show, **KEYS).core(), Survey(({},)))


@pytest.mark.parametrize(
    ("show", "true", "false"),
    [
        ("Integral(log(t)^2/(1 + t), (t, 0, 1)) == 3/2*Sum(k^(-3), (k, 1, oo)) + {}", "0", "1e-6"),
        ("Sum((-1)^k/(2*k + 1), (k, 0, oo)) == {}", "pi/4", "0.7854"),
        ("E(abs(z - 1/3)*z) == -erf({}/sqrt(2))", "1/3", "0.333"),
        ("E(cos(z + w)) == exp(-{})", "1", "1.0001"),
        ("E(opnorm(G)) <= {}", "3", "2"),
        ("E(dot(g, g)^2) == {}", "15", "15.001"),
        ("Limit(n*(Sum(1/k^2, (k, 1, n)) - pi^2/6), n, oo) == {}", "-1", "-1.001"),
        ("Limit(Integral(n*t^n, (t, 0, 1)), n, oo) > {}", "0.9", "1.1"),
        ("bigO(1 - cos(h), h^{}, h, 0)", "2", "2.01"),
        ("bigO({}, 1, x, oo)", "sin(x)", "log(log(x))"),
        ("bigO(a[k], {}/k, k, oo)", "log(k)", "1"),
        ("littleo(x, x*{}, x, oo)", "log(x)", "1000"),
        ("asymptotic(gamma(x + 1/2)/gamma(x), {}*sqrt(x), x, oo)", "1", "1.0001"),
    ],
)
def test_only_the_true_claim_is_supported(show, true, false):
    assert surveyed(show.format(true)).shows is Shows.AGREEMENT
    assert surveyed(show.format(false)).shows is Shows.DOUBT


@pytest.mark.parametrize(
    ("show", "true", "false"),
    [
        ('exists(C, "real (0, oo)", forall(x, "real [3, oo)", {} <= C))', "log(x)/x", "log(log(x))"),
        (
            'forall(e, "real (0, 1)", exists(N, "integer [1, oo)", forall(n, "integer [N, oo)", {} < e)))',
            "1/n",
            "sin(n)",
        ),
        ("root({}, (x, -1, 1)) < 1", "x^3", "1/x"),
        ("root({}, (x, -1, 1)) < 1", "(x - 1/pi)^3", "sign(x - 1/pi)*(2 + x) + 1/2"),
    ],
)
def test_finding_no_witness_shows_nothing(show, true, false):
    assert surveyed(show.format(true)).shows is Shows.AGREEMENT
    assert surveyed(show.format(false)).shows is Shows.NOTHING


@pytest.mark.parametrize(
    ("step", "show", "shows"),
    [
        ("1 - cos(a[t])", "a[31]/a[30] < 1", Shows.NOTHING),
        ("exp(-1/a[t])", "a[30] < 1", Shows.NOTHING),
        ("log(1 + a[t])/2", "Limit(a[k + 1]/a[k], k, oo) < 1", Shows.NOTHING),
        ("a[t] - 1/4", "1/a[4] < 1", Shows.DOUBT),
        ("1/(a[t] - 1)", "Limit(a[k], k, oo) < 1", Shows.DOUBT),
    ],
)
def test_underflow_is_not_taken_for_a_division_by_zero(step, show, shows):
    sequence = {"a": {"index": "t", "from": 0, "start": "1", "next": step}}
    assert examine(statement(show, sequence=sequence).core(), Survey(({},))).shows is shows


def test_an_estimate_is_not_passed_off_as_fifty_digits():
    scope = surveyed("Limit((1 + 1/n)^n, n, oo) == exp(1)").scope
    assert "not enclosed" in scope
    assert "50 digits" not in scope
    assert "50 digits" in surveyed("exp(log(3)) == 3").scope


def test_one_failing_point_spoils_a_survey_and_an_inadmissible_one_does_not_count():
    claim = statement("x < 2", forall={"x": "real [0, 3]"})
    assert examine(claim, Survey(({"x": num(1)}, {"x": num(3)}))).shows is Shows.DOUBT
    assert examine(claim, Survey(({"x": num(Fraction(3, 2))}, {"x": num(-1)}))).details["points"] == 1


def test_a_survey_says_how_many_points_it_could_not_decide():
    claim = statement("Integral(1/cos(x)^2, (x, 0, b)) >= 0", forall={"b": "real [0, 2]"}).core()
    assert "undecided" not in examine(claim, Survey(({"b": num(1)},))).scope
    assert "undecided at 1 more" in examine(claim, Survey(({"b": num(1)}, {"b": num(2)}))).scope


def test_a_doubt_cancels_an_earlier_agreement():
    claim = statement("x < 2", forall={"x": "real [0, 3]"})
    agreement, doubt = (examine(claim, Survey(({"x": num(k)},))) for k in (1, 3))
    assert verdict([agreement]) is Verdict.SUPPORTED
    assert verdict([agreement, doubt]) is Verdict.INCONCLUSIVE


@pytest.mark.parametrize(
    ("keys", "edge"),
    [
        ({"forall": {"b": "real [1/2, 9]"}}, "1/2"),
        ({"forall": {"b": "real"}, "assume": ["2*b >= 1"]}, "1/2"),
        ({"forall": {"b": "real"}}, "0"),
        ({"forall": {"b": "real (0, 9)"}}, "1"),
        ({"forall": {"b": "integer [1, 9]"}}, "1"),
    ],
)
def test_points_on_an_edge_support_nothing_while_an_interior_one_is_open(keys, edge):
    claim = statement("Integral(1/cos(x)^2, (x, 0, b)) >= 0", **keys).core()
    on_edge, undecided = {"b": num(Fraction(edge))}, {"b": num(2)}
    assert examine(claim, Survey((on_edge, undecided))).shows is Shows.NOTHING


def test_a_domain_without_an_interior_is_supported_by_its_edge():
    claim = statement("x*y == 0", forall={"x": "real [0, 0]", "y": "real"}).core()
    points = [{"x": num(x), "y": num(2)} for x in (0, 3)]
    assert examine(claim, Survey(tuple(points))).shows is Shows.AGREEMENT


def test_an_interior_point_is_tried_after_the_edges_have_used_the_steps(monkeypatch):
    monkeypatch.setattr(survey, "ENOUGH_STEPS", 0)
    claim = statement("n*s == 0", forall={"n": "integer", "s": "real (-oo, 0]"}).core()
    points = [{"n": num(n), "s": num(s)} for n, s in ((2, 0), (3, 0), (4, 0), (5, 0), (2, -2))]
    assert examine(claim, Survey(tuple(points))).shows is Shows.DOUBT


def test_a_scan_along_an_edge_does_not_crowd_the_interior_out_of_the_survey():
    claim = statement("n*s <= 0", forall={"n": "integer [1, oo)", "s": "real (-oo, 0]"}).core()
    finders = Finders(claim, Random(0), (), 1, 1)
    inner = {"n": num(1000), "s": num(Fraction(-1234, 567))}
    for point in (inner, *({"n": num(n), "s": num(0)} for n in range(1, 400))):
        finders.trials.result(point)
    (found,) = (item for item in leftovers(finders, 1) if isinstance(item, Survey))
    assert inner in found.points


def test_an_estimate_can_depend_on_an_array():
    claim = statement("Limit((1 + dot(v, v)/n)^n, n, oo) == exp(2)", forall={"v": "vector(2)"}).core()
    assert examine(claim, Survey(({"v": literal([Fraction(1)] * 2, (2,))},))).shows is Shows.AGREEMENT
