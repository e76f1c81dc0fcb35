"""Facts about GD and PolarGD at every size, from which the 2 × 2 claims follow by substitution.

The numbers a, K, N and τ stand for ‖G‖_F², the curvature along G, ‖G‖_*² and tr H. Each function gives its
lemma at the values passed to it, as an entry for a claim's `uses`.
"""

from typing import Any, NamedTuple, TypeAlias

from theorems.lens.model import GD, G, H, PolarGD, X, curvature, d, definite, m, not_stationary
from verify import Claim
from verify.math import (
    And,
    Eq,
    Held,
    Iff,
    Implies,
    Matrices,
    Ne,
    Real,
    det,
    eye,
    fro,
    matrix,
    nuclear,
    polar,
    rank,
    svals,
    symbols,
    trace,
)

a, K, N, tau, lam = symbols("a K N tau lam")
gd, muon = GD(H, X), PolarGD(H, X)
full_rank, rank_one = Eq(rank(G), d), Eq(rank(G), 1)
numbers = {**definite, **dict.fromkeys((a, K, N, tau), Real)}
meanings = [Eq(fro(G) ** 2, a), Eq(curvature(H, G), K), Eq(nuclear(G) ** 2, N), Eq(trace(H), tau)]


Citation: TypeAlias = tuple[Claim, dict[Held, Any]]


class Sums(NamedTuple):
    """The values of a, K, N and τ for one problem."""

    a: Held
    K: Held
    N: Held
    tau: Held


def _at(hessian: Held, point: Held) -> dict[Held, Any]:
    return {d: point.shape[0], m: point.shape[1], H: hessian, X: point}


def _with(sums: Sums) -> dict[Held, Any]:
    return {a: sums.a, K: sums.K, N: sums.N, tau: sums.tau}


def full_rank_step(hessian: Held, point: Held, sums: Sums) -> Citation:
    """At full rank, the curvature along PolarGD's direction is τ, which gives its step and decrease."""
    lemma = Claim(
        "lens/eq-49.lemma",
        forall=numbers,
        assume=[full_rank, *meanings],
        show=And(
            not_stationary,
            Eq(curvature(H, muon.direction), tau),
            Eq(muon.size, nuclear(G) / tau),
            Eq(muon.decrease, nuclear(G) ** 2 / (2 * tau)),
            Eq(muon.decrease, N / (2 * tau)),
        ),
    )
    return lemma, _at(hessian, point) | _with(sums)


def same_step(H: Held, X: Held) -> Held:
    gd, muon = GD(H, X), PolarGD(H, X)
    return And(Eq(muon.direction, H @ X / fro(H @ X)), Eq(muon.next, gd.next), Eq(muon.decrease, gd.decrease))


at_rank_one = [nuclear(G) <= fro(G), fro(G) <= nuclear(G), Eq(polar(G), G / fro(G))]


def rank_one_step(hessian: Held, point: Held) -> Citation:
    """At rank one, PolarGD and GD take the same step."""
    lemma = Claim(
        "lens/eq-50.lemma", forall=definite, assume=[rank_one], show=same_step(H, X), hints=at_rank_one
    )
    return lemma, _at(hessian, point)


def decreases(hessian: Held, point: Held, sums: Sums) -> Citation:
    """GD's decrease, and PolarGD's at full rank and at rank one."""
    bend = curvature(H, polar(G))
    lemma = Claim(
        "lens/eq-51.decrease-lemma",
        forall=numbers,
        assume=[not_stationary, *meanings],
        show=And(
            K > 0,
            muon.decrease > 0,
            Eq(gd.decrease, a**2 / (2 * K)),
            Implies(full_rank, Eq(muon.decrease, N / (2 * tau))),
            Implies(rank_one, Eq(muon.decrease, gd.decrease)),
        ),
        uses=[rank_one_curvature()],
        hints=[Eq(muon.decrease, N / (2 * bend)), Eq(gd.decrease, a**2 / (2 * K))],
    )
    return lemma, _at(hessian, point) | _with(sums)


def rank_one_curvature() -> Claim:
    bend = curvature(H, polar(G))
    return Claim(
        "lens/eq-51.rank-one-lemma",
        forall=definite,
        show=Implies(rank_one, Eq(nuclear(G) ** 2, fro(G) ** 2) & Eq(bend * fro(G) ** 2, curvature(H, G))),
        hints=[Implies(rank_one, fact) for fact in at_rank_one],
    )


Y, D = matrix("Y", 2, 2), symbols("D")


def two_by_two_spectrum(gradient: Held, sums: Sums, gram: Held) -> Citation:
    """The rank and the gap between the singular values of a 2 × 2 matrix Y. D stands for det(YYᵀ)."""
    lemma = Claim(
        "lens/eq-51.spectrum-lemma",
        forall={Y: Matrices(2, 2), **dict.fromkeys((a, N, D), Real)},
        assume=[Ne(Y, 0), Eq(fro(Y) ** 2, a), Eq(nuclear(Y) ** 2, N), Eq(det(Y @ Y.T), D)],
        show=And(
            Eq(rank(Y), 1) | Eq(rank(Y), 2),
            Iff(Eq(rank(Y), 2), D > 0),
            Eq((svals(Y)[0] - svals(Y)[1]) ** 2, 2 * a - N),
        ),
    )
    return lemma, {Y: gradient, a: sums.a, N: sums.N, D: gram}


r, by_gd, by_muon = symbols("r by_gd by_muon")


def winner(sums: Sums, its_rank: Held, gd: Held, muon: Held) -> Citation:
    """The comparison of two decreases, at a rank r of 1 or 2."""
    lemma = Claim(
        "lens/eq-51.lemma",
        forall=dict.fromkeys((a, K, N, tau, r, by_gd, by_muon), Real),
        assume=[
            Eq(r, 1) | Eq(r, 2),
            K > 0,
            tau > 0,
            Eq(by_gd, a**2 / (2 * K)),
            Implies(Eq(r, 2), Eq(by_muon, N / (2 * tau))),
            Implies(Eq(r, 1), Eq(by_muon, by_gd)),
        ],
        show=Iff(by_muon > by_gd, Eq(r, 2) & (a**2 * tau < N * K)),
    )
    return lemma, _with(sums) | {r: its_rank, by_gd: gd, by_muon: muon}


def isotropic_steps(hessian: Held, point: Held, eigenvalue: Held) -> Citation:
    """With H = λI, GD lands on the minimiser, so nothing gains more."""
    lemma = Claim(
        "lens/eq-52.isotropic-lemma",
        forall={**definite, lam: Real.above(0)},
        assume=[Eq(H, lam * eye(d)), not_stationary],
        show=gd.decrease >= muon.decrease,
        hints=[Eq(gd.loss, 0), muon.loss >= 0],
    )
    return lemma, _at(hessian, point) | {lam: eigenvalue}


high, low = symbols("high low")


def isotropic_tie(sums: Sums, eigenvalue: Held, values: Held, gd: Held, muon: Held) -> Citation:
    """The same comparison with H = λI and two singular values."""
    lemma = Claim(
        "lens/eq-52.equality-lemma",
        forall=dict.fromkeys((a, K, N, tau, lam, high, low, by_gd, by_muon), Real),
        assume=[
            K > 0,
            Eq(K, lam * a),
            Eq(tau, 2 * lam),
            Eq(by_gd, a**2 / (2 * K)),
            Eq(by_muon, N / (2 * tau)),
            Eq((high - low) ** 2, 2 * a - N),
        ],
        show=Iff(Eq(by_gd, by_muon), Eq(high, low)),
    )
    return lemma, _with(sums) | {lam: eigenvalue, high: values[0], low: values[1], by_gd: gd, by_muon: muon}
