import os
import signal
import time

import pytest
import sympy as sp

import verify
from verify import Claim, InputError, InternalError
from verify.math import Eq, Real, measured, quantity, symbols
from verify.run.checking import check_all
from verify.run.claim import dropping
from verify.run.options import Options

x = symbols("x")


def simulated(id, measure):
    return Claim(id, show=measured("m", measure=measure, of=()) > 0)


@pytest.mark.parametrize(
    ("expected", "keys"),
    [
        ("proved", {"show": "(x + 1)^2 >= 4*x"}),
        ("certified", {"show": "exp(pi) - pi < 20", "forall": {}}),
        ("supported", {"show": "x^2 >= 0", "special_case": "the square only"}),
        ("refuted", {"show": "x^2 >= x"}),
        (
            "refuted",
            {
                "show": "norm(u - v) <= 1",
                "forall": dict.fromkeys("uv", "unit(3)"),
                "assume": ["dot(u, v) == 0.4"],
            },
        ),
        ("ill-defined", {"show": "x/x == 1"}),
        ("vacuous", {"show": "x > 100", "assume": ["x^2 < 0"]}),
    ],
)
def test_each_verdict_is_reached(expected, keys):
    assert verify.check(Claim("c", **{"forall": {"x": "real"}} | keys)).verdict == expected


def test_a_simulation_rejects_and_an_unstated_claim_is_inconclusive():
    assert verify.check(simulated("c", lambda lab: -1)).verdict == "rejected"
    result = verify.check(Claim.unstated("c", reason="the lemma is missing"))
    assert (result.verdict, result.reason, result.met) == ("inconclusive", "the lemma is missing", True)


def test_ordinary_sympy_is_a_statement():
    y = sp.Symbol("y")
    result = verify.check(Claim("c", forall={y: "integer [0, oo)"}, show=y**2 < 2**y + 1))
    assert (result.verdict, result.witness) == ("refuted", {"y": "3"})


def test_a_proof_that_the_dynamics_contradict_is_an_error():
    double = quantity("d", 2 * x, measure=lambda lab, x: 3 * x, of=(x,))
    with pytest.raises(InternalError, match="by definition but measures"):
        verify.check(Claim("c", forall={x: Real}, show=Eq(double, x + x)))


def test_a_simulator_that_raises_is_an_error():
    with pytest.raises(InternalError, match="ZeroDivisionError"):
        verify.check(simulated("c", lambda lab: 1 / 0))


def test_a_cut_off_claim_keeps_what_was_established():
    slow = quantity("q", x, measure=lambda lab, x: time.sleep(600), of=(x,))
    result = verify.check(Claim("c", forall={x: Real}, show=slow > 0), budget=4)
    assert result.verdict == "refuted"
    assert "budget of 4 s" in result.cut_off


@pytest.mark.parametrize(
    ("measure", "cause"),
    [
        (lambda lab: os.kill(os.getpid(), signal.SIGKILL), "death"),
        (lambda lab: bytearray(6 << 30), "memory limit"),
    ],
)
def test_a_worker_that_dies_costs_only_its_own_claim(measure, cause):
    first, second = check_all([simulated("a", measure), simulated("b", lambda lab: 1)], Options())
    assert (first.verdict, second.verdict) == ("inconclusive", "supported")
    assert cause in first.reason


@pytest.mark.parametrize("item", ["2", "x^2 < 9", "x**2<9"])
def test_a_hypothesis_is_dropped_by_number_or_text(item):
    claim = Claim("c", forall={"x": "real (0, 5)"}, assume=["x != 1", "x^2 < 9"], show="x < 3")
    assert dropping(claim, [item]).statement.hypotheses == claim.statement.hypotheses[:1]


def test_dropping_an_unknown_hypothesis_lists_the_known_ones():
    with pytest.raises(InputError, match="1: x != 1"):
        dropping(Claim("c", forall={"x": "real"}, assume=["x != 1"], show="x < 3"), ["3"])


@pytest.mark.parametrize(("bound", "verdict"), [(3, "supported"), (1, "refuted")])
def test_a_plain_part_of_a_measured_claim_can_fail(bound, verdict):
    x, one = symbols("x"), measured("one", measure=lambda lab: 1, of=())
    claim = Claim("c", forall={x: Real}, show=(x < bound) & (one > 0), at=[{x: 2}])
    assert verify.check(claim).verdict == verdict
