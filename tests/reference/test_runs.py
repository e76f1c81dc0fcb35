"""The reference's runs on values that can be worked out by hand, and the product against them."""

from collections import Counter
from fractions import Fraction

import pytest

from . import methods, product, tex
from .compare_runs import arrays, latex, noise, theorems
from .members import Box, Curve, Function
from .runs import result

TABLE = {
    "random": {"z": "bernoulli(1/2)"},
    "noise": {"xi": "discrete([-1, 1], [1/2, 1/2])"},
    "sequence": {
        "x": {"index": "t", "from": 0, "start": "0", "next": "x[t] + xi[t]"},
        "y": {"index": "t", "from": 0, "start": "0", "next": "y[t] + xi[t] + z"},
    },
}
ZERO, ONE = Fraction(0), Fraction(1)
POINT = {
    "f": Function([Curve(ONE, ZERO), Curve(2 * ONE, ZERO)]),  # u^2/2 + v^2
    "g": Function([Curve(ZERO, -ONE, ((ZERO, 0, 2),))] * 2),  # abs(u) + abs(v)
    "C": Box([(ONE, 2 * ONE), (-ONE, ONE)]),
    "w": [3 * ONE, 4 * ONE],
}
TRUE = [
    "E(x[3]^2) == 3 and Cov(x[2], y[3]) == 2 and Var(y[2]) == 3 and E(xi[0]*xi[1]) == 0",
    'P(exists(k, "integer [0, 3]", x[k] >= 1)) == 5/8 and E(z*E(z)) == 1/4',
    "f(w) == 41/2 and grad(f, w) == [3, 8] and prox(f, 1, w) == [3/2, 4/3] and prox(g, 7/2, w) == [0, 1/2]",
    "project(C, w) == [2, 1] and lmo(C, w) == [1, -1] and line_search(f, w, [1, 1]) == [-2/3, 1/3]",
    "minimises([1, 0], f, g, C) and not minimises([2, 0], f, C) and not minimises([0, 0], f, C)",
    "(diff(norm(w), w) - w/5)^2 < 1e-20 and (spectral_radius([[0, 4], [-1, 0]]) - 2)^2 < 1e-20",
    "(inf(u^3 - 3*u, (u, 0, oo)) + 2)^2 + (sup(u^2, (u, -3, 1)) - 9)^2 < 1e-20",
]
UNDEFINED = ["E(1/x[2])", "E(xi[-1])", "diff(abs(w[0] - 3), w)", "inf(u^3, (u, -oo, 0))", "sup(u, (u, 1, 1))"]


@pytest.mark.parametrize("text", TRUE + UNDEFINED)
def test_values_by_hand(text):
    assert result(TABLE, text, POINT) == (text in TRUE or "undefined")


@pytest.mark.parametrize(("compare", "count"), [(noise, 50), (arrays, 100), (latex, 100)])
def test_values_agree(compare, count):
    tally = Counter()
    assert list(compare(range(count), tally)) == []
    assert tally["true"] > 0.8 * count


def test_no_theorem_that_a_member_breaks_is_proved():
    tally, count = Counter(), len(methods.THEOREMS)
    assert list(theorems(range(count), tally)) == []
    assert tally["unbroken and proved"] + tally["unbroken and unproved"] == count
    assert tally["unbroken and proved"] > 0.7 * count
    assert list(theorems(range(count, count + 4), tally)) == []
    assert tally["broken and unproved"]


def test_a_prover_that_proves_too_much_is_caught(monkeypatch):
    monkeypatch.setattr(product, "proves", lambda _: True)
    assert next(theorems(range(len(methods.THEOREMS), 100), Counter()))


@pytest.mark.parametrize(("compare", "old", "new"), [(noise, "xi[", "b["), (arrays, ".T", "")])
def test_a_misread_term_is_caught(monkeypatch, compare, old, new):
    read = product.read
    monkeypatch.setattr(product, "read", lambda t: read(t | {"show": t["show"].replace(old, new)}))
    assert next(compare(range(200), Counter()))[2][0].startswith("false")


def test_a_misread_display_is_caught(monkeypatch):
    monkeypatch.setitem(tex.SPELLINGS, "-", [("{} - {}", tex.ATOM, tex.SUM, tex.SUM)])
    assert next(latex(range(40), Counter()))


def test_induction_samples_a_size_together_with_its_arrays():
    table = {
        "forall": {"d": "integer [1, oo)", "N": "integer [1, oo)", "s": "real (0, oo)", "x0": "vector(d)"},
        "noise": TABLE["noise"],
        "sequence": {"x": {"index": "t", "from": 0, "start": "x0", "next": "x[t] + s*xi[t]*x0"}},
        "show": "E(norm(x[N] - x0)^2) <= N*s^2*norm(x0)^2",
    }
    assert product.proves(product.read(table))
