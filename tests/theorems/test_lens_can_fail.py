"""A dropped hypothesis, a wrong formula or a wrong simulator is caught by the checks of the lens paper."""

import json
from fractions import Fraction

import numpy as np
import pytest
from typer.testing import CliRunner

from numerics import polar, quadratic
from theorems.lens import alternation, exactness
from theorems.lens.alternation import X, gd, polar_gd, s
from theorems.lens.model.alternation import kappa
from verify import Claim, InternalError, check
from verify.cli import app
from verify.math import Iff


def search(*arguments):
    command = ["search", *arguments, "--json", "--budget", "300"]
    (result,) = json.loads(CliRunner().invoke(app, command, catch_exceptions=False).stdout)["results"]
    return result


@pytest.mark.parametrize("id", ["lens/appendix-c.g-at-kappa", "lens/appendix-c.g-at-inverse-kappa"])
def test_the_sign_of_g_needs_kappa_above_one(id):
    result = search(id, "--drop", "kappa")
    assert result["verdict"] == "refuted"
    assert Fraction(result["witness"]["kappa"]) <= 1


def test_exactness_of_polar_gd_needs_isotropy():
    result = search("lens/theorem-2.iii.if", "--drop", "X @ X.T == c*eye(d)")
    assert result["verdict"] == "refuted"
    assert int(result["witness"]["d"]) >= 2  # a single row is always isotropic


@pytest.mark.parametrize(("shift", "expected"), [(1, "proved"), (2, "refuted")])
def test_a_wrong_coefficient_in_g_is_refuted(shift, expected):
    g = (s(X) + 1) ** 2 * (kappa * s(X) ** 2 + 1) - (kappa + shift) * (s(X) ** 2 + 1) ** 2
    show = Iff(polar_gd.decrease > gd.decrease, g > 0)
    claim = Claim("g", forall=alternation.setting, assume=alternation.full_rank, show=show)
    assert check(claim, budget=300).verdict == expected


def test_a_line_search_wrong_in_the_fortieth_digit_conflicts_with_a_proof(monkeypatch):
    right = quadratic.line_search
    monkeypatch.setattr(quadratic, "line_search", lambda *args: right(*args) * (10**40 + 1) / 10**40)
    with pytest.raises(InternalError, match="measures"):
        check(alternation.decreases_in_closed_form, budget=300)


def test_a_polar_factor_that_keeps_the_singular_values_conflicts_with_a_proof(monkeypatch):
    monkeypatch.setattr(polar, "_filter", lambda G, image: np.copy(G))
    with pytest.raises(InternalError, match="measures"):
        check(exactness.polar_gd_exact_from_isotropy, budget=300)
