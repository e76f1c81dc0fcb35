"""Expectations in closed form."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from itertools import combinations_with_replacement, pairwise

from verify.language.calculus import expand_derivatives
from verify.language.definedness import conditions
from verify.language.domains import everywhere
from verify.language.laws import LAWS
from verify.language.means import averaged, mean
from verify.language.operators import OPERATORS
from verify.language.rewrite import core, rebuild, substitute
from verify.language.tree import Expr, integer, le, lt, ne, node, num, product, total, walk
from verify.symbolic.entries.entries import Expansion, dimensions
from verify.symbolic.scalars.field import Ratio, generators
from verify.symbolic.tables.arcs import circle_mean
from verify.symbolic.tables.integrability import jointly_integrable
from verify.symbolic.tables.integral_table import OO, PI, integral
from verify.symbolic.tables.integrands import ONE, ZERO, NotTabled, Setting, leaves_of
from verify.symbolic.tables.linear_forms import Form, LinearForms
from verify.symbolic.tables.linearity import monomials
from verify.symbolic.tables.wick import Term, radial, wick_mean

MAX_DEGREE = 16
_UNEVEN = ("exp", "log")


def closed_form(setting: Setting, e: Expr) -> Expr:
    """The value of an integral or a mean, where the setting's needs hold. Raises ``NotTabled``."""
    e = expand_derivatives(e)
    if e.op == "integral":
        x, low, high, body = e.args
        z = setting.fresh()
        body = without_inner(setting, z, substitute(body, {x.value: z}))
        return setting.defined(integral(setting, z, low, high, body, absolute=False))
    before = dict(setting.needs)
    try:
        return _iterated(setting, e)
    except NotTabled:
        (x, law, inner), other = e.args, e.args[2].args[1] if e.args[2].op == "expect" else None
        if other is None or {law.op, other.op} != {"normal"} or x.value in other.free:
            raise
    # Two normals are the entries of a Gaussian vector. Nested means equal the joint one if that exists.
    setting.needs = before
    g, body = setting.fresh(num(2)), inner.args[2]
    for i, (y, normal) in enumerate(((inner.args[0], other), (x, law))):
        (centre, sd), z = setting.defined(normal).args, node("entry", g, i)
        body = substitute(body, {y.value: sd * z if centre is ZERO else centre + sd * z})
    return setting.defined(_of_array(setting, g, node("gaussian", 2), body))


def _iterated(setting: Setting, e: Expr) -> Expr:
    if not jointly_integrable(e):
        # By Tonelli's theorem a square can be integrated one variable at a time.
        laws, f = averaged(e)
        _expectation(setting, mean(laws, node("dot", f, f) if f.shape else f**2))
    return setting.defined(_expectation(setting, e))


def in_scalars(setting: Setting, e: Expr) -> Expr:
    """An expectation over a random array, through integrals over scalars for which there is no formula."""
    setting.numeric = True
    x, law, body = e.args
    if law.op == "gaussian" and not body.shape and body.op != "expect":
        forms = LinearForms(setting, x)
        radial = forms.scalar(body)
        if not forms.variables:
            # A divergence of this integral is one of the expectation. The range of a wave is cut, since
            # over the whole half-line the table accepts one that does not converge absolutely.
            f = radial * _chi(forms.length, product(x.shape))
            ends = [ZERO, OO] if radial.ops.isdisjoint(("sin", "cos")) else [ZERO, ONE, OO]
            return total(node("integral", forms.length, a, b, f) for a, b in pairwise(ends))
    return closed_form(setting, e)


def _chi(r: Expr, n: Expr) -> Expr:
    """The density of a standard Gaussian's length."""
    return r ** (n - 1) * node("exp", -(r**2) / 2) / (2 ** (n / 2 - 1) * node("gamma", n / 2))


def without_inner(
    setting: Setting, x: Expr, body: Expr, *, joint: bool = False, diffuse: bool = False
) -> Expr:
    """The body without its own integrals and expectations. What they need of ``x``, they need of all x.

    With ``joint`` the body is the rest of a joint mean. With ``diffuse`` single values of x do not count.
    """
    outer, setting.needs = setting.needs, {}
    done: dict[Expr, Expr] = {}

    def visit(e: Expr) -> Expr:
        if e not in done and (x.value not in e.free or e.ops.isdisjoint(("integral", "expect"))):
            done[e] = e
        elif e not in done and e.op in ("integral", "expect"):
            done[e] = closed_form(setting, e)
        elif e not in done:
            if OPERATORS[e.op].binds:
                raise NotTabled(e.op)
            done[e] = rebuild(e, [visit(a) for a in e.args])
        return done[e]

    try:
        result = _expectation(setting, body) if joint else visit(body)
        inner = setting.needs
    finally:
        setting.needs = outer
    for need in inner:
        if x.value not in need.free:
            setting.need(need)
        elif diffuse and _almost_everywhere(setting, x, need):
            continue
        elif (
            need.op == "defined" and need.args[0].kind == "number" and not (need.args[0].shape or body.shape)
        ):
            result = result + 0 * need.args[0]
        else:
            setting.need(node("forall", x, everywhere(*x.shape), need))
    return result


def _almost_everywhere(setting: Setting, x: Expr, need: Expr) -> bool:
    """Whether a need asks only that some nonzero polynomials in ``x`` do not vanish."""
    for c in conditions(need.args[0]) if need.op == "defined" else [*conditions(need), need]:
        gap = c.args[0] - c.args[1] if c.op == "ne" and not c.args[0].shape else ZERO
        leaves = leaves_of(gap, {x.value})
        if leaves is None or any(leaf.op != "num" for leaf in leaves) or setting.algebra.is_zero(gap):
            return False
    return True


def _expectation(setting: Setting, e: Expr) -> Expr:
    old, law, body = e.args
    if old.op != "var":
        raise NotTabled("a stream")
    setting.need(*conditions(law))
    x = setting.fresh(*old.shape)
    body = substitute(body, {old.value: x})
    if law.op == "discrete":
        values, weights = (Expansion().grid(a) if dimensions(a) else None for a in law.args)
        if values is None or weights is None:
            raise NotTabled("a law of variable length")
        terms = []
        for (value,), (weight,) in zip(values, weights, strict=True):
            at = core(substitute(body, {x.value: value}))
            if at.op == "expect":
                at = _expectation(setting, at) if e.value else closed_form(setting, at)
            terms.append(weight * setting.defined(at))
        return total(terms)
    if law.op not in ("normal", "uniform", "gaussian", "mvnormal", "sphere"):
        raise NotTabled(law.op)
    diffuse = law.op == "uniform" or (law.op == "normal" and setting.holds(lt(0, law.args[1])))
    body = without_inner(setting, x, body, joint=bool(e.value), diffuse=diffuse)
    if x.value not in body.free:
        return setting.defined(body)
    if x.shape:
        return _of_array(setting, x, law, body)
    if body.shape:
        sizes = dimensions(body)
        if sizes is None or conditions(body):
            raise NotTabled("an array")
        cells = (node("expect", x, law, cell) for row in Expansion().grid(body) for cell in row)
        return node("array", *(_expectation(setting, core(cell)) for cell in cells), value=sizes)
    a, b = law.args
    if law.op == "uniform":
        return setting.simple(integral(setting, x, a, b, body) / (b - a))
    weighted = substitute(body, {x.value: a + b * x}) * node("exp", -(x**2) / 2)
    return setting.simple(integral(setting, x, -OO, OO, weighted) / node("sqrt", 2 * PI))


def _of_array(setting: Setting, x: Expr, law: Expr, body: Expr) -> Expr:
    setting.trusts.add(LAWS[law.op].fact)
    if law.op == "mvnormal" and law.args[0].op != "zeros":
        body = substitute(body, {x.value: law.args[0] + x})
    before = dict(setting.needs)
    methods = [partial(_Vector(setting, x, law).mean, body), partial(wick_mean, setting, x, law, body)]
    for method in methods if len(x.shape) == 1 else reversed(methods):
        with suppress(NotTabled):
            return method()
        setting.needs = dict(before)
    if dimensions(x) is None or any(x.value in c.free for c in conditions(body)):
        raise NotTabled("this function of a random array")
    setting.need(*conditions(body))
    return _Vector(setting, x, law).mean(core(Expansion().written(body)))


class _Vector:
    """A centred Gaussian array, or a point on the sphere, which is a standard one over its length."""

    def __init__(self, setting: Setting, x: Expr, law: Expr) -> None:
        self.setting, self.sphere, self.size = setting, law.op == "sphere", product(x.shape)
        self.forms = LinearForms(setting, x, law.args[1] if law.op == "mvnormal" else None)
        # The probe is the form <y, x>, for a y that meets one other form in 1 and the rest in 0.
        self.probe, self.probed = setting.fresh(), ZERO

    def mean(self, body: Expr) -> Expr:
        if body.op == "array":
            return node("array", *map(self.mean, body.args), value=body.value)
        if not body.shape:
            return self._scalar(self.forms.scalar(body))
        return total(self._term(term, body) for term in self.forms.terms(body))

    def _term(self, term: Term, body: Expr) -> Expr:
        """A scale times an array that is fixed, or linear in x."""
        x, scale = self.forms.x, product(term.scales)
        count = sum(a is x for a, _ in term.word)
        if count > 1:
            raise NotTabled("a product of random arrays")
        if not count:
            return self._scalar(scale) * self.forms.array(term.word, body.shape)
        weighted = self._weighted(scale)
        return self.forms.array(
            tuple((weighted if a is x else a, turned) for a, turned in term.word), body.shape
        )

    def _weighted(self, scale: Expr) -> Expr:
        """E[f x] lies in the span of the forms on which f depends, and is linear in the probe."""
        terms, covariance = [], self.forms.covariance
        for form, self.probed in self._used(scale).items():  # noqa: B020
            terms.append(self._scalar(scale * self.probe) * self.forms.vector(form))
        # The rest of x has mean 0, if this mean exists.
        self._scalar(scale * self.forms.length if covariance is None and not terms else scale)
        found = total(terms) if terms else node("zeros", *self.forms.x.shape)
        return found if covariance is None else covariance @ found

    def _used(self, e: Expr) -> dict[Form, Expr]:
        return {form: t for form, t in self.forms.variables.items() if t.value in e.free}

    def _names(self) -> set[str]:
        return {t.value for t in (*self.forms.variables.values(), self.forms.length, self.probe)}

    def _scalar(self, e: Expr) -> Expr:
        """A homogeneous function of a Gaussian is one of its direction times a power of its length."""
        length = self.forms.length
        if not self.sphere and length.value not in e.free:
            return self._gaussian(e)
        if self.forms.covariance is not None:
            raise NotTabled("the length of a correlated vector")
        if not self.sphere and e.free & self._names() == {length.value} and not e.ops.isdisjoint(_UNEVEN):
            return integral(self.setting, length, ZERO, OO, core(e * _chi(length, self.size)))
        if self.sphere and self.setting.numeric and len(self._used(e)) == 1:
            return self._by_angle(core(substitute(e, {length.value: ONE})))
        terms = []
        for term, degree in [(e, ZERO)] if self.sphere else self._homogeneous(e):
            for part, own in self._homogeneous(core(substitute(term, {length.value: ONE}))):
                terms.append(
                    self._gaussian(part)
                    * radial(self.setting, degree, self.size)
                    / radial(self.setting, own, self.size)
                )
        return self.setting.simple(total(terms))

    def _by_angle(self, e: Expr) -> Expr:
        """The angle between a point of the sphere and a fixed vector has a density like sin^(n - 2)."""
        setting, n, (t,) = self.setting, self.size, self._used(e).values()
        angle, radius = setting.fresh(), self._root(self._covariance(t, t))
        values = {t.value: radius * node("cos", angle), self.probe.value: node("cos", angle) / radius}
        body = substitute(e, values) * node("sin", angle) ** (n - 2)
        setting.need(le(2, n))
        scale = node("gamma", n / 2) / (node("sqrt", PI) * node("gamma", (n - 1) / 2))
        return setting.defined(scale * node("integral", angle, 0, PI, body))

    def _homogeneous(self, e: Expr) -> list[tuple[Expr, Expr]]:
        """Positively homogeneous terms that add up to ``e``, with their degrees."""
        found: dict[Expr, list[Expr]] = {}
        for term in map(product, monomials(e, lambda part: self._degree(part) is not None)):
            self.setting.spend(5)
            if (degree := self._degree(term)) is None:
                raise NotTabled("not a sum of homogeneous functions")
            found.setdefault(degree, []).append(term)
        return [(total(terms), degree) for degree, terms in found.items()]

    def _degree(self, e: Expr) -> Expr | None:
        setting, names, degrees = self.setting, self._names(), dict[Expr, Expr]()
        for part in walk(e):
            inner = [degrees[a] for a in part.args]
            alike = {d for a, d in zip(part.args, inner, strict=True) if a is not ZERO and a.kind != "truth"}
            if names.isdisjoint(part.free):
                degree = ZERO
            elif part.op == "var":
                degree = ONE
            elif part.op in ("mul", "div"):
                degree = setting.simple(inner[0] + inner[1] if part.op == "mul" else inner[0] - inner[1])
            elif part.op == "sqrt" or (part.op == "pow" and names.isdisjoint(part.args[1].free)):
                degree = setting.simple(inner[0] * (setting.defined(part.args[1]) if inner[1:] else ONE / 2))
            elif part.op in ("add", "sub", "neg", "abs", "min", "max", "piecewise") and len(alike) <= 1:
                degree = alike.pop() if alike else ZERO
            elif alike <= {ZERO} or (part.op in ("sign", "lt", "le", "eq", "ne") and len(alike) == 1):
                degree = ZERO
            else:
                return None
            degrees[part] = degree
        return degrees[e]

    def _covariance(self, s: Expr, t: Expr) -> Expr:
        if self.probe in (s, t):
            return ONE if self.probed in (s, t) else ZERO
        forms = {variable: form for form, variable in self.forms.variables.items()}
        return self.setting.simple(self.forms.inner(forms[s], forms[t]))

    def _gaussian(self, e: Expr) -> Expr:
        variables = [*self._used(e).values(), *[self.probe] * (self.probe.value in e.free)]
        leaves = leaves_of(e, self._names())
        if leaves is not None:
            for leaf in leaves:
                self.setting.defined(leaf)
            return self._polynomial(e, variables)
        if len(variables) > 3:
            raise NotTabled("too many forms")
        # The forms under a kink or a function come first, so that they depend on the fewest normals.
        variables.sort(key=lambda t: (t is self.probe, leaves_of(e, {t.value}) is not None))
        reduced, degree = self._independent(e, variables), self._degree(e)
        k = -1 if degree is None or (whole := integer(degree)) is None else whole
        if reduced.op == "expect" and reduced.value and len(variables) == 2 and 0 <= k <= MAX_DEGREE:
            ((x, _), (y, _)), body = averaged(reduced)
            before = dict(self.setting.needs)
            with suppress(NotTabled):
                on_circle = circle_mean(self.setting, body, x, y, k)
                return self.setting.simple(core(radial(self.setting, num(k), num(2)) * on_circle))
            self.setting.needs = before
        if reduced.op != "expect" or self.setting.numeric:
            return self.setting.defined(reduced)
        return _iterated(self.setting, reduced)

    def _independent(self, e: Expr, variables: list[Expr]) -> Expr:
        """The mean of ``e`` over independent normals, by Cholesky's factorisation of the covariances."""
        setting, rows = self.setting, list[list[Expr]]()
        for i, t in enumerate(variables):
            row: list[Expr] = []
            for s, earlier in zip(variables[:i], rows, strict=True):
                rest = setting.simple(self._covariance(s, t) - total(map(Expr.__mul__, row, earlier)))
                if rest is not ZERO:
                    setting.need(ne(earlier[-1], 0))
                row.append(rest if rest is ZERO else setting.simple(rest / earlier[-1]))
            # The part of the probe that is independent of the forms has mean 0.
            rest = ZERO if t is self.probe else self._covariance(t, t) - total(c**2 for c in row)
            rows.append([*row, self._root(setting.simple(rest))])
        normals = [setting.fresh() for _ in variables]
        values = (total(c * z for c, z in zip(row, normals, strict=False) if c is not ZERO) for row in rows)
        e = substitute(e, {t.value: value for t, value in zip(variables, values, strict=True)})
        return mean(((z, node("normal", 0, 1)) for z in normals if z.value in e.free), e)

    def _root(self, e: Expr) -> Expr:
        if e.op == "dot" and e.args[0] is e.args[1]:
            return node("fro", e.args[0])
        if e not in (ZERO, ONE):
            # It is a conditional variance.
            self.setting.grant(le(0, e))
        return e if e in (ZERO, ONE) else self.setting.defined(node("sqrt", e))

    def _polynomial(self, e: Expr, variables: list[Expr]) -> Expr:
        """Isserlis' theorem: the mean is exp(Δ/2) at 0, where Δ is the Laplacian of the covariance."""
        setting, algebra = self.setting, self.setting.algebra
        term, found, n = algebra.form(e), algebra.number(0), 0
        places = {t: generators(algebra.atom(t).top)[0] for t in variables}
        if term.top.total_degree() > 10 * MAX_DEGREE:
            raise NotTabled("a high degree")
        while not term.top.is_zero():
            setting.spend(len(term.top))
            found += Ratio.of(term.top.subs(dict.fromkeys(places.values(), 0)), term.bottom)
            last, term, n = term, algebra.number(0), n + 1
            for (s, i), (t, j) in combinations_with_replacement(places.items(), 2):
                if not (bend := last.top.derivative(i).derivative(j)).is_zero():
                    weight = algebra.form(self._covariance(s, t) / (2 * n if s is t else n))
                    term += weight * Ratio.of(bend, last.bottom)
        return setting.written(found)
