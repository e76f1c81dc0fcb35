"""Claims about classes, from the search to the report: witnesses, runs in mpmath, scripts and constants."""

import copy
import dataclasses
import json
from fractions import Fraction
from random import Random

import pytest

from verify import check
from verify.estimate.members import Row, joined, table
from verify.estimate.samples import literal
from verify.evaluate.analysis.members import decide
from verify.evaluate.point.ball import Outcome
from verify.judge.evidence import Shows
from verify.judge.recheck import recheck
from verify.judge.support import members
from verify.language.classes import CLASSES
from verify.language.domains import everywhere
from verify.language.tree import all_of, eq, node, num
from verify.notation.text.claimfile import read_entry
from verify.report.audits import summary
from verify.report.scripts import script
from verify.run.audit import audit
from verify.run.claim import from_entry
from verify.run.job import work
from verify.run.options import Options
from verify.search.classes.stages import Search, explore, settings_to_run

FORALL = {"d": "integer [1, oo)", "L": "real (0, oo)", "x0": "vector(d)", "xs": "vector(d)"}
EVERY, CONVEX = {"N": "integer [1, oo)"}, {"f": "smooth_convex(d, L)"}
STRONG, R2 = {"f": "smooth_strongly_convex(d, L/10, L)"}, "norm(x0 - xs)^2"
LEAST, DESCENT = "minimises(xs, f)", "x[t] - grad(f, x[t])/L"
POLYAK = "norm(grad(f, x0))^2 == L*(f(x0) - f(xs))"
GROWTH = 'forall(z, "vector(d)", norm(grad(f, z))^2 >= L*(f(z) - f(xs)))'


def claim(show, forall, step=DESCENT, assume=LEAST, start="x0", **keys):
    sequence = {"x": {"index": "t", "from": 0, "start": start, "next": step}}
    entry = {"id": "c", "show": show, "forall": FORALL | forall, "sequence": sequence, "assume": assume}
    return from_entry(read_entry(entry | keys))


# Each is true with the first constant for C, and false with the second in the dimension that follows.
BOUNDS = {
    "tight": ((f"f(x[5]) - f(xs) <= C*L*{R2}", CONVEX), "1/22", "0.04545", 1),
    "late": ((f"f(x[N]) - f(xs) <= 10*L*{R2}/(N + 1)^C", CONVEX | EVERY), "1", "2", 1),
    "not convex": (("norm(grad(f, x[2]))^2 <= C*L*(f(x0) - f(xs))", {"f": "smooth(d, L)"}), "2", "1", 1),
    "a set and an irrational step": (
        (
            f"f(x[3]) - f(xs) <= C*L*{R2}",
            CONVEX | {"K": "convex_set(d)"},
            "project(K, x[t] - sqrt(2)*grad(f, x[t])/L)",
            "minimises(xs, f, K)",
        ),
        "0.1", "0.058", 2,
    ),
    "the best of three": (
        (
            "min(f(x[k]), (k, 0, 2)) - f(xs) <= C*L",
            {"f": "lipschitz_convex(d, L)"},
            "x[t] - grad(f, x[t])/(L*sqrt(3))",
            [LEAST, "norm(x0 - xs) <= 1"],
        ),
        "0.578", "0.57", 3,
    ),
    "a line search": (
        ("f(x[1]) - f(xs) <= C*(f(x0) - f(xs))", STRONG, "line_search(f, x[t], grad(f, x[t]))"),
        "81/121", "0.66", 2,
    ),
    "a rotation": (
        (
            f"norm(x[N] - xs)^2 <= C^N*{R2}",
            {"F": "lipschitz_monotone(d, L)"} | EVERY,
            "x[t] - F(x[t])/(2*L)",
            "F(xs) == 0",
        ),
        "5/4", "6/5", 2,
    ),
    "an equation": (
        (f"norm(2*x[1] - x0 - xs)^2 <= C*{R2}", STRONG, DESCENT, [LEAST, POLYAK]),
        "2/3", "0.66", 2,
    ),
    "growth everywhere": (
        ("f(x[1]) - f(xs) <= C*(f(x0) - f(xs))", {"f": "smooth(d, L)"}, DESCENT, [LEAST, GROWTH]),
        "1/2", "1/5", 1,
    ),
    "the norm of smoothness": (
        ("f(x[1]) <= f(x0) - norm_1(grad(f, x0)) + L*C/2", {"f": "smooth(d, L)"},
         "x[t] - sign(grad(f, x[t]))", []),
        "d", "1", 2,
    ),
    "a fixed dimension": (
        (
            "dot(grad(f, x0), grad(f, y)) >= 0",
            CONVEX | {"d": "integer [1, C]", "y": "vector(d)"},
            DESCENT,
            [LEAST, "dot(x0 - xs, y - xs) >= 0"],
        ),
        "1", "2", 2,
    ),
}  # fmt: skip
ERRORS = {"noise": {"e": "bounded(d, L/(t + 1))"}, "step": "x[t] - (grad(f, x[t]) + e[t])/L"}


def bound(name, side):
    (show, forall, *rest), *constants, _ = BOUNDS[name]
    forall = {x: domain.replace("C]", f"{constants[side]}]") for x, domain in forall.items()}
    return claim(show.replace("C", f"({constants[side]})"), forall, *rest)


@pytest.fixture
def checked(tmp_path):
    return lambda one, options=None: work(one, options or Options(), tmp_path / "notes", None, map)


def stands(result):
    """The result as a report holds it, once it has been rechecked and its script has run."""
    data = json.loads(json.dumps(result.to_json()))
    assert (result.verdict, recheck(data).fault) == ("refuted", "")
    with pytest.raises(SystemExit) as end:
        exec(script(data), {})
    assert end.value.code == 0
    return data


@pytest.mark.parametrize("name", BOUNDS)
def test_a_false_bound_is_refuted_in_the_least_dimension(name, checked):
    witness = stands(checked(bound(name, 1)))["witness"]
    assert int(witness["d"]) == BOUNDS[name][-1]
    assert witness["d"] != "1" or witness["f"].startswith("x -> ")


@pytest.mark.parametrize("name", BOUNDS)
def test_a_true_bound_has_an_example_and_holds_in_runs(name):
    statement = bound(name, 0).statement.core()
    found = list(explore(statement, 0, Random(0), 1))
    assert {w.shows for w in found} == {Shows.EXAMPLE}
    assert members.examine(statement, settings_to_run(statement, 0), 0).shows is not Shows.CONTRADICTION


def test_heavy_ball_is_refuted_by_three_pieces_with_a_picture_and_an_exact_script(checked):
    step = "x[t] - grad(f, x[t])/9 + 4/9*(x[t] - x[t - 1])"
    forall = {"f": "smooth_strongly_convex(d, 1, 25)"} | EVERY
    false = claim(f"norm(x[N] - xs)^2 <= 1000*(9/10)^N*{R2}", forall, step, start=["x0", "x0"])
    data = stands(checked(false, Options(plots=True)))
    assert data["witness"]["f"].count("x <=") == 2
    assert "<svg" in data["plots"][0]["svg"]
    assert "import mp" not in script(data)
    data["witness"]["f"] = "x -> x**2"
    assert "witness" in recheck(data).fault


def test_a_script_fails_if_its_member_leaves_the_class(checked):
    text = script(stands(checked(bound("tight", 1))))
    with pytest.raises(SystemExit) as end:
        exec(text.replace("Matrix([[1]])", "Matrix([[Q(101) / 100]])"), {})
    assert end.value.code == 1


def test_bounded_errors_are_part_of_the_witness(checked):
    false = claim("norm(x[2] - xs) <= norm(x0 - xs) + 1.3", STRONG, **ERRORS)
    assert stands(checked(false))["witness"]["e"].endswith("and then zeros")


@pytest.mark.parametrize(
    ("show", "forall"),
    [
        (f"f(x[N]) - f(xs) <= L*{R2}/N", CONVEX | {"N": "integer [0, oo)"}),
        ("g(prox(g, 1, x0)) <= g(x0)", CONVEX | {"g": "closed_convex(d)"}),
    ],
)
def test_an_undefined_point_is_found(show, forall, checked):
    assert checked(claim(show, forall)).verdict == "ill-defined"


@pytest.mark.parametrize(
    ("show", "forall"),
    [
        ("g(z) + f(x0) >= 0", {"n": "integer [1, oo)", "g": "convex(n)", "z": "vector(n)"}),
        ("f(A @ x0) <= f(x0)", {"A": "matrix(d, d)"}),
        ("f(x0 - h*grad(f, x0)) <= f(x0)", {"h": "real (0, norm(x0)]"}),
        ("minimises(x[2], f)", {}),
        ("f(x[1]) < f(x0)", {}),
        ('forall(k, "integer [0, oo)", f(x[k + 1]) >= f(x[k]))', {}),
    ],
)
def test_claims_of_other_forms_are_refuted(show, forall, checked):
    stands(checked(claim(show, CONVEX | forall)))


def test_a_function_of_no_class_beside_a_member_has_an_example():
    statement = claim("g(f(x0)) == g(f(x0))", CONVEX | {"g": "function"}).statement.core()
    assert {w.shows for w in explore(statement, 0, Random(0), 1)} == {Shows.EXAMPLE}


def test_a_sampled_quantifier_contradicts_nothing():
    bounded = 'forall(z, "vector(d)", f(z) <= f(xs) + 10^9)'
    true = claim(f"f(x0) == f(xs) or not {bounded}", CONVEX)
    statement = true.statement.core()
    assert members.examine(statement, settings_to_run(statement, 0), 0).shows is Shows.DOUBT


def test_runs_support_an_unproved_claim_and_contradict_a_faulty_proof(checked, monkeypatch):
    true = claim("norm(x[2] - xs) <= norm(x0 - xs) + 1.5", STRONG, **ERRORS)
    true.prove = False
    result = checked(true)
    assert (result.verdict, result.evidence[0]["method"]) == ("supported", "simulation")
    # With the inequalities of convex functions, the provers and the search both miss that this is false.
    faulty = dataclasses.replace(CLASSES["smooth"], between=CLASSES["smooth_convex"].between)
    monkeypatch.setitem(CLASSES, "smooth", faulty)
    false = claim("dot(grad(f, 7*x0) - grad(f, 7*xs), x0 - xs) >= 0", {"f": "smooth(d, L)"}, assume=[])
    assert "InconsistentEvidence" in checked(false).error


@pytest.mark.parametrize("name", [name for name, record in CLASSES.items() if record.members != "set"])
def test_a_table_on_the_line_has_a_formula_in_its_class(name):
    """The rows come from x⁴/12 + x²/2, whose curvature lies between 1 and 2 there."""
    parameters = {"mu": Fraction(1, 2), "L": 3, "M": 2, "beta": Fraction(1, 3)}
    domain = node(name, everywhere(num(1)), *map(parameters.get, CLASSES[name].parameters), value="")
    points = [Fraction(k, 7) for k in (-7, -2, 0, 3, 6)]
    rows = [Row((x,), (x**3 / 3 + x,), x**4 / 12 + x**2 / 2) for x in points]
    member, tests = joined(table(domain, rows)), []
    for row in rows:
        x, g = literal(row.x, (1,)), literal(row.g, (1,))
        if CLASSES[name].members == "function":
            tests.append(eq(node("call", member, x), row.f))
        if CLASSES[name].monotone:
            tests.append(
                eq(node("prox" if CLASSES[name].members == "function" else "resolvent", member, 1, x + g), x)
            )
    assert decide(all_of([node("belongs_to", member, domain), *tests])) is Outcome.TRUE


def test_the_search_is_the_same_for_a_seed():
    statement = bound("a line search", 1).statement.core()
    assert len({str(next(Search(statement, Random(3)).counterexamples(0)).point) for _ in range(2)}) == 1


def test_an_audit_brackets_the_best_constant_and_kills_mutants(checked):
    def check(claims, options):
        return [checked(one, options) for one in claims]

    false, loose = (claim(f"f(x[2]) - f(xs) <= L*{R2}/{k}", CONVEX) for k in (11, 9))
    results = check([false], Options())
    (found,) = audit([false], results, Options(), check, jobs=1)
    (row,) = found["constants"]
    assert (
        Fraction("0.0999")
        < Fraction(row["lower"]["constant"])
        < Fraction(row["upper"]["constant"])
        == Fraction(1, 10)
    )
    assert "proved with 0.1" in summary([found])
    data = json.loads(json.dumps(results[0].to_json() | {"audit": found}))
    assert not recheck(data).fault
    for change in (
        lambda row: row["lower"].update(constant="0.09999999"),
        lambda row: row["upper"].update(constant="0.09"),
        lambda row: row.update(upper=row["lower"]),
        lambda row: row["lower"]["witness"].update(x0="[7]"),
        lambda row: row["at"].update(L="7"),
        lambda row: row.update(show="0 <= K"),
    ):
        forged = copy.deepcopy(data)
        change(forged["audit"]["constants"][0])
        assert recheck(forged).fault
    (found,) = audit([loose], check([loose], Options()), Options(), check, hypotheses=False, jobs=1)
    assert found["killed"] == found["mutants"] >= 4


def test_an_unknown_vector_under_an_integral_is_left_to_the_runs_on_members():
    false = claim("Integral(L*s*norm(x[1] - xs)^2, (s, 0, 1)) >= L*norm(x[1] - xs)^2", CONVEX)
    assert check(false, budget=300).verdict == "rejected"
