"""The product against the reference. ``python -m tests.reference`` does the same on 100,000 claims."""

from collections import Counter

import pytest

from . import product
from .compare import REWRITINGS, check_claim, faults

T = {"T": "integer [1, oo)"}
CLAIMS = [
    ("refuted", {"forall": {"w": "real", "b": "real"}, "let": {"f": "w*b"}, "show": "diff(f, (w, 0)) == 0"}),
    ("proved", {"show": 'E((z - E(z))^2, (z, "normal(0, 1)")) == 1'}),
    ("refuted", {"forall": {"gamma": "function", **T}, "show": "gamma(T) > 0"}),
    ("refuted", {"random": {"z": "normal(0, 1)"}, "define": {"c(u)": "u - E(u)"}, "show": "E(c(z)^2) == 0"}),
    ("ill-defined", {"forall": T, "show": 'forall(f, "function(T - 1)", T > 0)'}),
    (None, {"forall": {"B": "real", **T}, "assume": "B == T", "show": "bigO(B, 1, T, oo)"}),
    (None, {"forall": T, "let": {"p": "T"}, "show": "tabulate(p + T, (T, 2))[1] == 2"}),
]  # fmt: skip


@pytest.mark.parametrize(("verdict", "table"), CLAIMS, ids=[table["show"] for _, table in CLAIMS])
def test_claims_that_turn_on_scope(verdict, table):
    tally = Counter()
    check_claim(table, [{"w": "0", "b": "1", "T": "1", "gamma": "s -> 0"}], tally)
    assert [kind for kind in tally if kind.startswith("verdict")] == [f"verdict {verdict}"] * bool(verdict)


def test_a_system_under_a_derivative_is_not_expanded_as_a_function_of_its_parts():
    steps = {"a": (["1", "1"], "b[0]"), "b": ("x", "a[1]")}
    sequences = {
        a: {"index": "t", "from": 0, "start": start, "next": step} for a, (start, step) in steps.items()
    }
    tally = Counter()
    check_claim(
        {"forall": {"x": "real"}, "sequence": sequences, "show": "diff(b[2], (x, 1)) == 0"},
        [{"x": "1"}],
        tally,
    )
    assert tally["verdict proved"] + tally["verdict inconclusive"] == 1


def test_values_agree_and_rewritings_keep_them():
    tally, count = Counter(), 1800
    assert list(faults(range(count), tally)) == []
    assert tally["read"] > 0.85 * count and tally["refused"] > 0.02 * count
    assert tally["true"] > 0.7 * count and tally["undefined"] > 0.1 * count and tally["value"] > count
    for rewriting in ("renamed", "abbreviated", "printed", "in Python"):
        assert tally[rewriting] > 0.7 * count / len(REWRITINGS)


def test_verdicts_agree():
    tally, count = Counter(), 60
    assert list(faults(range(10**6, 10**6 + count), tally, verdict_every=1)) == []
    assert min(tally["verdict proved"], tally["verdict refuted"]) > count / 6
    assert tally["verdict ill-defined"] and tally["witness"] > count and tally["proof"] > count / 2


def test_a_reader_that_misreads_is_caught_and_the_claim_reduced(monkeypatch):
    read = product.read
    monkeypatch.setattr(product, "read", lambda t: read(t | {"show": t["show"].replace("Product(", "Sum(")}))
    unrewritten = (seed for seed in range(1000) if not REWRITINGS[seed % len(REWRITINGS)])
    _, case, fault = next(faults(unrewritten, Counter()))
    assert fault[0] == "value" and case["show"].count("(") <= 4 and "Product" in case["show"]
