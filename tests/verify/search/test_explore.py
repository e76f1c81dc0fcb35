"""Each kind of false claim is refuted, and the true claim beside it is not."""

import math
import subprocess
import sys
from fractions import Fraction

import pytest
from hypothesis import given, settings

from verify.judge.evidence import Shows, Survey, Witness
from verify.judge.examine import examine
from verify.language.domains import interval
from verify.language.statement import Statement
from verify.language.tree import le, node, num, var
from verify.notation.text.claimfile import statement
from verify.search.stages import explore
from verify.search.strategies import admissible_points
from verify.search.trials import height

REAL, POSITIVE, NATURAL = "real", "real (0, oo)", "integer [1, oo)"


def witness(claim, shows=Shows.COUNTEREXAMPLE, stages=(0, 1, 2), **options):
    """The first witness of a kind that comes with a proof, which the judge must accept."""
    claim = claim.core()
    for stage in stages:
        for found in explore(claim, stage=stage, seed=0, **options):
            if isinstance(found, Witness) and found.shows is shows and found.proof is not None:
                assert examine(claim, found).shows is shows
                return found.point
    return None


def leads(claim, stage):
    found = explore(claim.core(), stage=stage, seed=0)
    return [w.point for w in found if isinstance(w, Witness) and w.shows is Shows.COUNTEREXAMPLE]


@pytest.mark.parametrize(
    ("show", "false", "true", "forall", "assume"),
    [
        ("x^{} <= x", "(1/2)", "2", {"x": "real [0, 1]"}, []),
        ("log(x) >= x^{}", "0.004", "(-1)", {"x": "real [3, oo)"}, []),
        ("(x^2 - 2)^2 + (7*y - x^3)^2 >= {}", "1e-30", "0", {"x": REAL, "y": REAL}, []),
        (
            "1 + x > {}*exp(-1e8*((3*x - 2)^2 + (7*y - 3)^2))",
            "2",
            "1",
            {"x": "real [0, 1]", "y": "real [0, 1]"},
            [],
        ),
        ("Sum(1/k, (k, 1, n)) <= {}", "13", "n", {"n": NATURAL}, []),
        ("a^3 + b^3 + {} != d^3", "c^3", "0", dict.fromkeys("abcd", "integer [20, 400]"), []),
        ("x*y <= {}", "0.1249", "0.125", {"x": REAL, "y": REAL}, ["x + 2*y == 1"]),
        ("iff(x^2 < {}, x < 2)", "4.00001", "4", {"x": POSITIVE}, []),
        ("is_psd((A + D)^{} - A^{})", "2", "1", {"A": "psd(3)", "D": "psd(3)"}, []),
        (
            "trace(A @ B @ C) >= -{}*trace(A)*trace(B)*trace(C)",
            "0.12",
            "0.125",
            dict.fromkeys("ABC", "psd(3)"),
            [],
        ),
        ("Sum(1/k^2, (k, 1, n)) <= {}", "1.644934", "1.644935", {"n": NATURAL}, []),
        ("Sum((-1)^k/k, (k, 1, n)) >= -log(2) - 1/({}*n)", "2.000001", "2", {"n": NATURAL}, []),
        ("A == {}", "A.T", "A^3", {"A": "matrix(3, 3)"}, ["A @ A == A", "A[0, 0] != 1"]),
        ('forall(t, "real [0, 9]", t*(a - t) <= {})', "0.2499", "1/4", {"a": "real [0, 1]"}, []),
    ],
)
def test_a_false_claim_falls_and_its_true_neighbour_stands(show, false, true, forall, assume):
    assert witness(statement(show.replace("{}", false), forall=forall, assume=assume)) is not None
    assert witness(statement(show.replace("{}", true), forall=forall, assume=assume), stages=[0]) is None


def test_a_bound_that_fails_only_at_a_large_size_is_refuted():
    claim = statement("norm(p) >= 0.1", forall={"n": NATURAL, "p": "simplex(n)"})
    assert witness(claim, stages=[2])["n"].value > 100


def test_one_polar_step_is_exact_only_from_an_isotropic_start():
    keys = {
        "forall": {"n": "integer [2, 4]", "H": "pd(n)", "X": "matrix(n, n)", "c": POSITIVE},
        "let": {"P": "polar(H @ X)", "step": "dot(H @ X, P)/dot(P, H @ P)"},
    }
    point = witness(statement("X == step*P", assume=["rank(X) == n"], **keys), stages=[0])
    assert point["n"] is num(2)
    assert height(point) < 40
    isotropic = statement("X == step*P", assume=["X @ X.T == c*eye(n)"], **keys)
    assert witness(isotropic, Shows.EXAMPLE, [0]) is not None
    assert witness(isotropic, stages=[0, 1]) is None


def test_a_scan_gives_the_first_failure():
    assert witness(statement("n*sin(n) < 999.9", forall={"n": NATURAL}))["n"].value == next(
        n for n in range(1, 2000) if n * math.sin(n) >= 999.9
    )


def test_a_pole_is_found_and_the_search_goes_on():
    claim = statement("1/(7*x - 3)^2 > 0", forall={"x": "real [0, 5]"})
    assert witness(claim, Shows.UNDEFINED) == {"x": num(Fraction(3, 7))}
    claim = statement("1/(x - 1)^2 > 1/100", forall={"x": REAL})
    assert witness(claim, Shows.UNDEFINED) == {"x": num(1)}
    assert witness(claim) is not None


def test_an_irrational_tie_is_left_to_the_provers_and_is_doubted():
    claim = statement("x - 2*log(x^2) > 4 - 2*log(16) or x < 1", forall={"x": POSITIVE})
    assert {"x": num(4)} in leads(claim, 1)
    claim = statement("x^2 + 3/x^2 > 2*sqrt(3)", forall={"x": POSITIVE})
    assert {"x": num(3) ** Fraction(1, 4)} in leads(claim, 1)
    (survey,) = (f for f in explore(claim.core(), stage=1, seed=0) if isinstance(f, Survey))
    assert survey.doubt


def test_a_partial_start_is_filled_in_and_checked():
    claim = statement(
        "floor(1e9*sin(x)^2) != floor(1e9*sin(123456)^2) or y < 0", forall={"x": REAL, "y": REAL}
    )
    assert witness(claim, stages=[0], starts=[{"x": num(123456)}])["x"] is num(123456)
    bounded = statement("x < 2", forall={"x": "real [0, 1]"})
    assert witness(bounded, stages=[0], starts=[{"x": num(5)}]) is None


def test_functions_that_break_a_hypothesis_are_not_proposed():
    f, x, t = node("fvar", value="f"), var("x"), var("t")
    increasing = node("forall", t, interval(), le(node("call", f, t), node("call", f, t + 1)))
    variables = (("f", node("functions")), ("x", interval(0)))
    grows = Statement(variables, (), le(node("call", f, x), node("call", f, x + 2)))
    assert leads(grows, 0)
    assert not leads(grows.assuming(increasing), 0)


def test_a_seed_fixes_the_search():
    claim = statement("x*y <= x^2 + y^2", forall={"x": REAL, "y": REAL}).core()
    assert list(explore(claim, stage=1, seed=3)) == list(explore(claim, stage=1, seed=3))


def test_the_judge_accepts_every_witness_of_random_statements(formulas):
    kinds = set()
    for seed in range(30):
        claim = formulas(seed, matrices=seed % 3 == 0).statement()
        for found in explore(claim, stage=0, seed=seed):
            if found.proof is not None:
                kinds.add(examine(claim, found).shows)
    assert kinds == {Shows.EXAMPLE, Shows.COUNTEREXAMPLE, Shows.UNDEFINED}


CONSTRAINED = statement(
    "t > 0",
    forall={"n": "integer [2, 4]", "v": "vector(n)", "u": "unit(n)", "t": "real (1, 2]"},
    assume=["dot(u, v) == t"],
)


@settings(max_examples=25, derandomize=True, database=None, deadline=None)
@given(admissible_points(CONSTRAINED))
def test_the_strategy_gives_admissible_points(point):
    assert len(point["v"]) == point["n"]
    assert sum(x * x for x in point["u"]) == 1
    assert 1 < sum(x * y for x, y in zip(point["u"], point["v"], strict=True)) == point["t"] <= 2


def test_the_extreme_parameter_of_an_unknown_constant_is_a_lead():
    show = 'exists(C, "real (0, oo)", forall(x, "real (0, 1]", 1 - cos(x) <= C*x^p))'
    assert any(point["p"].value > 2 for point in leads(statement(show, forall={"p": "real [1, 2.01]"}), 1))


def test_hypothesis_finds_the_same_point_whatever_is_imported_and_writes_nothing(tmp_path):
    program = """
from random import Random
from verify.notation.text.claimfile import statement
from verify.search.finders import Finders
from verify.search.strategies import failure

def tried():
    claim = statement("x*y < 10^9", forall={"x": "real", "y": "real (0, oo)"}).core()
    finders = Finders(claim, Random(0), (), 1, 1)
    assert failure(finders.equations, 200)
    return list(finders.trials.results)

before = tried()
import constants
assert tried() == before
"""
    (tmp_path / "constants.py").write_text(f"NUMBERS = {list(range(101, 999, 7))}")
    subprocess.run([sys.executable, "-B", "-c", program], cwd=tmp_path, check=True)
    assert [path.name for path in tmp_path.iterdir()] == ["constants.py"]
