import operator
import os
import select
import signal
import subprocess
import sys
import time
from contextlib import closing

import pytest
import sympy as sp
from threadpoolctl import threadpool_info, threadpool_limits

import verify
from verify import Claim, InputError, InternalError
from verify.judge.recheck import recheck
from verify.language.tree import node
from verify.math import Eq, Real, measured, quantity, symbols
from verify.report.folder import write_report
from verify.report.terminal import summary
from verify.run.checking import check_all
from verify.run.claim import dropping
from verify.run.options import Options
from verify.run.pipeline import Inquiry
from verify.run.processes import Pool, Stopped
from verify.run.result import described, document, exit_status

x = symbols("x")


def spend_the_budget():
    """Work until the processor's timer, which is brought forward, ends this process."""
    assert signal.setitimer(signal.ITIMER_PROF, 0.01)[0] > 0
    while True:
        pass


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


def test_a_shape_error_during_the_work_is_not_called_bad_input():
    with pytest.raises(InternalError, match="ShapeError"):
        verify.check(simulated("c", lambda lab: node("zeros")))


def test_a_cut_off_claim_keeps_what_was_established():
    slow = quantity("q", x, measure=lambda lab, x: spend_the_budget(), of=(x,))
    result = verify.check(Claim("c", forall={x: Real}, show=slow > 0, expect="refuted"), budget=40)
    assert (result.verdict, result.unfinished, result.met) == ("refuted", ["simulation"], False)
    assert result.cut_off == "stopped during the simulation by the budget of 40 s"
    assert exit_status([result]) == 3


def test_the_budget_counts_processor_time_and_the_clock_is_a_backstop():
    def outcome(function):
        with closing(Pool(1, 0.4, function)) as pool:
            return pool.outcome(pool.submit(operator.call))

    assert outcome(lambda: time.sleep(0.5) or "rested") == "rested"
    with pytest.raises(Stopped, match="the clock"):
        outcome(lambda: time.sleep(600))
    with closing(Pool(1, 100, spend_the_budget)) as pool, pytest.raises(Stopped, match=r"^the budget"):
        pool.outcome(pool.submit(operator.call))


@pytest.mark.parametrize(
    ("step", "verdict", "unfinished"),
    [("_search", "inconclusive", ["search"]), ("_prove_small_sizes", "supported", [])],
)
def test_support_needs_the_whole_search(monkeypatch, tmp_path, step, verdict, unfinished):
    original = getattr(Inquiry, step)

    def interrupted(self, *stage):
        return original(self, *stage) if stage in ((0,), (1,)) else spend_the_budget()

    monkeypatch.setattr(Inquiry, step, interrupted)
    monkeypatch.setattr(Inquiry, "_prove", lambda *_: None)
    claim = Claim("slow", forall={"n": "integer [0, 9]"}, show="n < 10")
    (result,) = check_all([claim], Options())
    assert any(item["shows"] == "agreement" for item in result.evidence)
    assert (result.verdict, result.unfinished) == (verdict, unfinished)
    assert not recheck(result.to_json()).fault
    others = [described(Claim(f"other-{k}", show="1 < 2", expect="inconclusive")) for k in range(6)]
    report = document([result, *others], Options())
    text = summary(report["results"])
    assert "1 cut off" in text and f"slow ({verdict}): stopped during" in text
    write_report(report, tmp_path)
    for name in ("index.html", "report.md", "errata.tex"):
        assert "slow" in (tmp_path / name).read_text().partition("Cut off (1)")[2][:200]


def test_a_simulator_that_declines_every_point_supports_nothing():
    silent = quantity("q", x**2, measure=lambda lab, x: None, of=(x,))
    assert verify.check(Claim("c", forall={x: Real}, show=silent >= 0, prove=False)).verdict == "inconclusive"


def test_a_simulator_that_exits_costs_only_its_own_claim():
    first, second = check_all(
        [simulated("a", lambda lab: sys.exit(0)), simulated("b", lambda lab: 1)], Options()
    )
    assert (first.verdict, second.verdict) == (None, "supported")
    assert "SystemExit" in first.error


@pytest.mark.parametrize("end", [spend_the_budget, lambda: 1])
def test_a_simulators_child_ends_with_the_run(end):
    reading, writing = os.pipe()

    def measure(lab):
        subprocess.Popen(["sleep", "600"], pass_fds=[writing])
        return end()

    verify.check(simulated("c", measure))
    os.close(writing)
    assert select.select([reading], [], [], 60)[0] and os.read(reading, 1) == b""


def test_a_worker_runs_one_thread_of_each_library():
    def threads(lab):
        return 2 - max(library["num_threads"] for library in threadpool_info())

    with threadpool_limits(2):
        assert verify.check(simulated("c", threads)).verdict == "supported"


@pytest.mark.parametrize(
    ("measure", "cause"),
    [
        (lambda lab: os.kill(os.getpid(), signal.SIGKILL), "death"),
        (lambda lab: os._exit(0), "status 0"),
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
