"""A part of a conclusion that has no value does not hide the failure of a part before it."""

import pytest

from verify.judge.evidence import Shows, Witness
from verify.judge.witnesses import examine
from verify.notation.text.claimfile import statement
from verify.search.stages import explore


def findings(show):
    walk = {"x": {"index": "t", "from": 0, "start": "0", "next": "tanh(x[t]) + z[t]"}}
    claim = statement(show, forall={"a": "real [0, 1]"}, noise={"z": "normal(0, 1)"}, sequence=walk).core()
    return claim, [f for f in explore(claim, stage=0, seed=0) if isinstance(f, Witness)]


@pytest.mark.parametrize("show", ["a > 1/2 and E(tanh(x[9])) <= 1", "a > 0 and E(z[2])/a <= 1"])
def test_a_false_first_part_refutes_a_claim_with_noise(show):
    claim, found = findings(show)
    assert (
        examine(claim, next(w for w in found if w.shows is not Shows.EXAMPLE)).shows is Shows.COUNTEREXAMPLE
    )


def test_a_true_guard_is_not_taken_for_an_undefined_claim():
    assert [w.shows for w in findings("a == 0 or E(z[2])/a <= 1")[1]] == [Shows.EXAMPLE]
