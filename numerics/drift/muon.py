"""The mean change in alignment over one Muon step, by quadrature of `single_index.update_direction`.

In the plane of w and w*, let the input have length R and angle α from w, and let r = R/|x|. Then
u = R cos α and v = R cos(α − θ). The step is x/|x| times a sign S, which depends on R and α.
When S depends on α alone, as for every strictly monotone activation, the drift is a smooth integral
over (α, r). Otherwise the radii at which S changes are located along each ray, and one step is taken
in each stretch between them.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb, ctx

from numerics import single_index
from numerics.activations import Activation, monotonicity, polynomial
from numerics.drift.sgd import chi_density
from numerics.errors import InputError
from numerics.quadrature import (
    EPSILON,
    FLOAT_DIGITS,
    Arithmetic,
    Estimate,
    bisect,
    floats,
    integrate,
    signs,
    solve,
)


class _Plane:
    """The angle between w and w* and the step size, in one arithmetic."""

    def __init__(self, rho: Fraction, eta: Fraction, numbers: Arithmetic) -> None:
        self.numbers = numbers
        self.cos, self.sin = numbers.number(rho), numbers.number(1 - rho * rho) ** 0.5
        self.eta = numbers.number(eta)
        self.theta = arb.atan2(self.sin, self.cos) if numbers.balls else math.atan2(self.sin, self.cos)

    def edges(self, parts: int) -> np.ndarray:
        """A full turn of α, cut where u, v, u − v or u + v vanishes, and each arc into `parts`."""
        pi, theta = self.numbers.pi, self.theta
        cuts = sorted([theta / 2, pi / 2, (theta + pi) / 2, theta + pi / 2, theta / 2 + pi], key=float)
        ends = self.numbers.array([*cuts, *(cut + pi for cut in cuts[1:])])
        pieces = ends[:-1, None] + (ends[1:] - ends[:-1])[:, None] * np.arange(parts) / parts
        return np.append(pieces.ravel(), ends[-1:])[None, :]

    def projections(self, alpha: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """u and v at R = 1."""
        u = np.cos(alpha)
        return u, u * self.cos + np.sin(alpha) * self.sin

    def step(self, optimizer: str, sigma: Activation, *x: np.ndarray) -> np.ndarray:
        """The components of Δw, given those of the input: along w, towards w*, and out of their plane."""
        w, teacher = self.numbers.array([[1, 0, 0], [self.cos, self.sin, 0]])
        return single_index.update_direction(optimizer, sigma, w, teacher, np.stack(list(x)).T).T

    def gain(self, a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
        """The change in ρ over η, for a Δw with these components."""
        along, off = 1 - a * self.eta, (b * b + c * c) * self.eta
        length = np.sqrt(along * along + off * self.eta)
        # (along − length)/η, without cancellation when the step is short.
        loss = np.where(floats(along) > 0, off / -(along + length), (along - length) / self.eta)
        return (loss * self.cos - b * self.sin) / length


def _angular(
    optimizer: str, sigma: Activation, edges: np.ndarray, p: int, plane: _Plane, tolerance: float
) -> tuple[Any, float]:
    """The drift over η when R plays no part. With r = sin ψ, ψ has the density (p − 2) sin ψ cos^(p−3) ψ."""
    numbers = plane.numbers
    # cos^(p−2) ψ ≤ exp(−(p − 2)ψ²/2), so the mass beyond the cut is negligible.
    cut = numbers.reach / math.sqrt(max(p - 2, 1))
    top = numbers.number(cut) if cut < 1.5 else numbers.pi / 2
    rings = numbers.array([0, top / 4, top / 2, top] if p > 12 else [0, top])

    known: dict[Any, tuple[arb, arb]] = {}

    def latitude(psi: Any) -> tuple[Any, Any]:
        """The input's component out of the plane, and the density."""
        r, half = np.sin(psi), np.sin(psi / 2)
        return np.cos(psi) / r, r * np.exp(np.log1p(half * half * -2) * (p - 3)) * (p - 2)

    def recalled(psi: arb) -> tuple[arb, arb]:
        """The rays have most of their nodes in common."""
        if (key := psi.mid().man_exp()) not in known:
            known[key] = latitude(psi)
        return known[key]

    at_nodes: Any = np.frompyfunc(recalled, 1, 2) if numbers.balls and not numbers.doubled else latitude

    def ray(alpha: np.ndarray, _: np.ndarray) -> Any:
        u, z = np.cos(alpha), np.sin(alpha)
        if p == 2:
            return plane.gain(*plane.step(optimizer, sigma, u, z, u * 0))

        def ring(psi: np.ndarray, row: np.ndarray) -> np.ndarray:
            height, density = at_nodes(psi)
            return plane.gain(*plane.step(optimizer, sigma, u[row], z[row], height)) * density

        return integrate(ring, np.tile(rings, (len(alpha), 1)), numbers, tolerance)

    value, error = integrate(ray, edges, numbers, tolerance)
    return value[0] / (2 * numbers.pi), error[0] / 6 + abs(float(value[0])) * 10.0 ** -(numbers.digits + 3)


class _RadialLaw:
    """E[T_n(2r − 1); R > radius] for the Chebyshev polynomials T_n, in float64 and for p > 2.

    r = R/sqrt(R² + χ²), where χ has p − 2 degrees of freedom. Both meshes are graded towards 0,
    where r is singular.
    """

    def __init__(self, p: int, eta: float, order: int) -> None:
        chebyshev = np.polynomial.chebyshev
        root = math.sqrt(p - 2)
        # r stays below this, and the gain is analytic in r within a distance |1/η − r| or so.
        self.top = min(1.0, 10 / max(root - 9, 1))
        self.size = order + int(3 * order * min(eta * self.top, 1 / max(eta, 1e-300)))
        self.nodes = chebyshev.chebpts1(self.size)
        graded = [0, *2.0 ** np.arange(-20, 0)]
        self.edges = np.array([*graded, *np.arange(1, 10.5, 0.5)])
        offsets = np.arange(-9.0, 10) if root > 9 else np.array([*graded, *np.arange(1, root + 10)]) - root
        x, w = np.polynomial.legendre.leggauss(order)
        half = np.diff(offsets)[:, None] / 2
        offset = (offsets[:-1, None] + half * (x + 1)).ravel()
        mass = (half * w).ravel() * chi_density(offset, p - 2, Arithmetic(None))
        mass /= mass.sum()
        self.series: list[np.ndarray] = []
        beyond: Any = 0.0
        for low, high in reversed(list(zip(self.edges, self.edges[1:], strict=False))):
            radius = low + (high - low) * (x + 1) / 2
            r = radius[:, None] / np.hypot(radius[:, None], root + offset)
            means = mass @ chebyshev.chebvander(2 * r / self.top - 1, self.size - 1)
            density = chebyshev.chebfit(x, means * (radius * np.exp(-(radius**2) / 2))[:, None], order - 1)
            series = chebyshev.chebint(density, lbnd=1, scl=(low - high) / 2)
            series[0] += beyond
            beyond = chebyshev.chebval(-1, series)
            self.series.insert(0, series)
        transform = chebyshev.chebvander(self.nodes, self.size - 1).T * 2 / self.size
        transform[0] /= 2
        self.series = [series @ transform for series in self.series]
        self.r = self.top * (self.nodes + 1) / 2

    def weights(self, radius: np.ndarray) -> np.ndarray:
        """Weights on the nodes `r` that give E[g(r); R > radius] for a smooth g, one row a radius."""
        result = np.zeros((len(radius), self.size))
        for low, high, series in zip(self.edges, self.edges[1:], self.series, strict=False):
            inside = (low <= radius) & (radius < high)
            x = 2 * (radius[inside] - low) / (high - low) - 1
            result[inside] = np.polynomial.chebyshev.chebvander(x, len(series) - 1) @ series
        return result


class _Rays:
    """The sign S along rays from the origin, for an activation that need not be monotone."""

    def __init__(self, optimizer: str, sigma: Activation, reach: int, floor: float) -> None:
        def snapped(x: np.ndarray) -> np.ndarray:
            return np.where(np.abs(floats(x)) > floor, x, 0) if floor else x

        self.optimizer, self.sigma, self.reach = optimizer, sigma, reach
        self.changes_seen = False
        self.factors = [lambda u, v: snapped(sigma.value(u) - sigma.value(v))]
        if optimizer == "muon-polar":
            self.factors.append(lambda u, _: snapped(sigma.slope(u)))

    def sign(self, alpha: np.ndarray, plane: _Plane, radius: Any = 1) -> np.ndarray:
        du, dv = plane.projections(alpha)
        return np.prod([signs(factor(du * radius, dv * radius)) for factor in self.factors], axis=0)

    def cuts(self, plane: _Plane) -> np.ndarray:
        """The edges of `plane`, and every other angle at which the sign changes on the unit circle."""
        edges = plane.edges(1)[0]
        grid = plane.edges(200)[0]
        grid = np.concatenate([grid[:1], (grid[1:] + grid[:-1]) / 2, grid[-1:]])
        cell = np.flatnonzero(np.diff(self.sign(grid, plane)))
        found = bisect(lambda alpha: self.sign(alpha, plane), grid[cell], grid[cell + 1], plane.numbers)
        edges = np.concatenate([edges, found])
        return edges[np.argsort(floats(edges))][None, :]

    def _changes(
        self, factor: Callable[..., np.ndarray], alpha: np.ndarray, plane: _Plane, scan: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The rays and radii at which `factor` changes sign, bracketed in float64 on `scan` points."""
        du, dv = plane.projections(alpha)
        grid = self.reach * (np.arange(1, scan + 1) / scan) ** 1.5
        found = []
        for start in range(0, len(alpha), 64):
            seen = signs(factor(*(floats(d[start : start + 64])[:, None] * grid for d in (du, dv))))
            found.append(np.argwhere(np.diff(seen)) + np.array([start, 0]))
        ray, cell = np.concatenate(found).T
        low, high = plane.numbers.array(grid[cell]), plane.numbers.array(grid[cell + 1])
        return ray, bisect(lambda r: factor(du[ray] * r, dv[ray] * r), low, high, plane.numbers)

    def pieces(self, alpha: np.ndarray, plane: _Plane, scan: int) -> tuple[np.ndarray, ...]:
        """Stretches of constant sign: the index of the ray, and the inner and outer radius."""
        numbers = plane.numbers
        origins = np.arange(len(alpha)), numbers.array(np.zeros(len(alpha)))
        rays, radii = zip(origins, *(self._changes(f, alpha, plane, scan) for f in self.factors), strict=True)
        ray, inner = np.concatenate(rays), np.concatenate(radii)
        self.changes_seen |= len(ray) > len(alpha)
        order = np.lexsort((floats(inner), ray))
        ray, inner = ray[order], inner[order]
        last = np.append(ray[1:] != ray[:-1], True)
        outer = np.where(last, numbers.number(self.reach), np.roll(inner, -1))
        return ray, inner, outer

    def drift(
        self, p: int, rho: Fraction, eta: Fraction, digits: int | None, guard: int, fineness: int
    ) -> Estimate:
        """The drift over η at one resolution. Only p = 2 can be computed in balls."""
        law = _RadialLaw(p, float(eta), 10 + 3 * fineness) if p > 2 else None

        def problem(numbers: Arithmetic, tolerance: float) -> tuple[Any, float]:
            plane = _Plane(rho, eta, numbers)
            numbers.budget = min(numbers.budget, 3000 if numbers.balls else 16_000)
            if not numbers.balls:
                numbers.order = min(numbers.order, 6 + fineness)

            def along(alpha: np.ndarray, _: np.ndarray) -> np.ndarray:
                ray, inner, outer = self.pieces(alpha, plane, 300 * fineness + 1)
                radius = inner + (outer - inner) * 0.375
                u, z = np.cos(alpha)[ray] * radius, np.sin(alpha)[ray] * radius
                a, b, c = plane.step(self.optimizer, self.sigma, u, z, u * 0)
                if law is None:
                    gains = plane.gain(a, b, c) * (np.exp(inner * inner / -2) - np.exp(outer * outer / -2))
                else:
                    weights = law.weights(inner) - law.weights(outer)
                    rest = np.outer(np.hypot(a, b), np.sqrt(1 - law.r**2))
                    gains = (plane.gain(np.outer(a, law.r), np.outer(b, law.r), rest) * weights).sum(axis=1)
                totals = alpha * 0
                np.add.at(
                    totals, ray, gains * np.abs(self.sign(alpha[ray], plane, radius))
                )  # noise is no step
                return totals

            value, error = integrate(along, plane.edges(fineness), numbers, tolerance)
            return value[0] / (2 * numbers.pi), error[0] / 6 + abs(float(value[0])) * 10.0**-numbers.digits

        return solve(problem, digits, guard_digits=guard)


def _rounding(sigma: Activation) -> tuple[float, float]:
    """How float64 blurs the sign of σ(u) − σ(v): a floor below which it is noise, and a Gaussian mass.

    The floor is positive if σ has a flat stretch on which its formula does not round to a constant, as
    in |z + 1| − |z − 1|. The mass is that on which σ changes, but by too little to be seen.
    """
    z = np.linspace(-9, 9, 181) + 0.01
    with ctx.workprec(400):
        balls = Arithmetic(100).array(z)
        slope, value = np.abs(floats(sigma.slope(balls))), floats(sigma.value(balls))
    flat = slope < 1e-100
    error = np.abs(sigma.value(z) - value)
    wobble = np.abs(sigma.value(z + 1e-3 * math.pi) - sigma.value(z)) + np.abs(sigma.slope(z))
    floor = 8 * wobble[flat & (wobble < 1e-12)].max(initial=0)
    blur = np.minimum(1, (EPSILON * np.abs(value) + error + floor) / np.where(flat, np.inf, slope))
    return float(floor), float(blur @ np.exp(-z * z / 2)) / 25


def _resolved(sigma: Activation, trend: int) -> Activation:
    """A monotone σ, or, if rounding could hide its order on [−1, 1], the line that has the same order."""
    z = np.linspace(-1, 1, 201)
    is_steep = np.abs(sigma.slope(z)).min() > 1e-2 * np.abs(sigma.value(z)).max()
    return sigma if is_steep else polynomial(0, trend)


def muon_drift(
    optimizer: str, sigma: Activation, p: int, rho: Fraction, eta: Fraction, digits: int | None
) -> Estimate:
    """The drift divided by η, for ρ < 1; at η = 0, its limit."""
    guard = math.ceil(-math.log10(1 - rho) + 1)
    target = Arithmetic(digits)

    def angular(sigma: Activation, edges: Callable[[_Plane], np.ndarray], digits: int | None) -> Estimate:
        plain = Arithmetic(digits, guard_digits=guard)
        with ctx.workprec(plain.bits), np.errstate(all="ignore"):
            cuts = edges(_Plane(rho, eta, plain))

        def problem(numbers: Arithmetic, tolerance: float) -> tuple[Any, float]:
            return _angular(optimizer, sigma, numbers.array(cuts), p, _Plane(rho, eta, numbers), tolerance)

        # At a tiny angle double-doubles would blur the sign of σ(u) − σ(v) beside a cut.
        return solve(problem, digits, guard_digits=guard, doubled=guard <= 13)

    if trend := monotonicity(sigma, target.reach, target.digits + guard + 4):
        if digits is None and guard > 13:  # float64 cannot tell σ(u) from σ(v)
            digits = FLOAT_DIGITS
        return angular(_resolved(sigma, trend), lambda plane: plane.edges(1), digits)

    if 0 < 1 - abs(rho) < Fraction(1, 10**12):
        raise InputError("Muon with an activation that is not monotone needs 1 - |rho| of at least 1e-12")
    floor, blurred = _rounding(sigma)
    rays = _Rays(optimizer, sigma, target.reach, floor)

    def compare_resolutions(digits: int | None) -> Estimate:
        coarse, fine = (rays.drift(p, rho, eta, digits, guard, fineness) for fineness in (2, 3))
        return Estimate(fine.value, fine.error + abs(float(fine.value - coarse.value)))

    result = compare_resolutions(None)
    if not (rays.changes_seen or floor):
        return angular(sigma, rays.cuts, digits)
    blur = blurred * (1 / math.sqrt(p) + float(eta) / (math.sqrt(1 - rho * rho) or 1))
    result = Estimate(result.value, result.error + blur)
    if p == 2 and digits is not None and 10 <= result.digits < digits and blur < 1e-14 and not floor:
        return min(result, compare_resolutions(digits), key=lambda estimate: estimate.error)
    return result
