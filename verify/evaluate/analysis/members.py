"""Ball arithmetic with given members of classes.

An ``interpolant`` is a table. It stands for a member that passes through its rows, and is asked only there.
A row with a radius also answers within that distance in each entry, which is where an irrational step
lands: by the quadratic of least curvature that the class allows, or for a set by that corner. Where the class
allows, a single row without a radius stands for a member whose domain is that one point.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import combinations_with_replacement, pairwise, permutations, product
from math import prod
from typing import Any, NamedTuple

from flint import arb, fmpq

from verify.evaluate.analysis.arithmetic import AnalyticArithmetic
from verify.evaluate.point import ball
from verify.evaluate.point.interpreter import Array, Scope, array
from verify.language.classes import CLASSES, Class
from verify.language.errors import TooCostly, Undecided, Undefined
from verify.language.tree import Expr, all_of, any_of, eq, le, lt, node, num, total
from verify.symbolic.members import breaks, formula, height, is_written, on_line, pieces, slope

_ZERO, _ONE = fmpq(0), fmpq(1)


class Visit(NamedTuple):
    """The arrays are flat."""

    x: Array
    g: Array
    f: Any
    radius: Any = _ZERO


class MemberArithmetic(AnalyticArithmetic):
    """What is not seen to be true of a member is left undecided."""

    def _flat(self, e: Expr, scope: Scope) -> Array:
        return self.value(e, scope).ravel()

    def _class(self, member: Expr, scope: Scope, oracle: str) -> Class:
        """That of a member, which has to lie in it and to have this oracle."""
        if member.op not in ("quadratics", "interpolant") or not CLASSES[member.args[0].op].answers(oracle):
            raise TooCostly(f"{oracle} of what is no given member")
        if not self.value(node("belongs_to", member, member.args[0]), scope):
            raise Undecided("whether a member lies in its class")
        return CLASSES[member.args[0].op]

    def _parameters(self, domain: Expr, scope: Scope) -> list[Any]:
        """Those of a Euclidean class within this one. Another norm costs L a factor."""
        shape = self.sizes(domain.shape, scope)
        loss = {"": 1, "norm_1": 1, "nuclear": 1, "norm_inf": prod(shape), "opnorm": min(shape)}[domain.value]
        return [self.value(p, scope) / loss for p in domain.args[1:]]

    def _pow(self, e: Expr, scope: Scope) -> Any:
        """A squared norm is rational, and may have to meet an equation."""
        base, exponent = e.args
        if base.op == "fro" and exponent is num(2):
            return self.value(node("dot", *base.args * 2), scope)
        return self._strict(e, scope)

    # Membership

    def _belongs_to(self, e: Expr, scope: Scope) -> bool | None:
        member, domain = e.args
        if member.op not in ("quadratics", "interpolant") or member.args[0] is not domain:
            raise TooCostly("a member of another class")
        self.require(domain, scope)
        for datum in member.args[1:]:
            self.value(datum, scope)
        record, parameters = CLASSES[domain.op], self._parameters(domain, scope)

        def between(p: Visit, q: Visit) -> list[Any]:
            self.spend(1 + len(p.x) // 2)
            return record.between(p, q, *parameters)

        check = self._table_fits if member.op == "interpolant" else self._pieces_fit
        return all(check(member, between, scope)) or None

    def _table_fits(self, member: Expr, between: Any, scope: Scope) -> Iterator[Any]:
        rows, record = self._rows(member, scope), CLASSES[member.args[0].op]
        # Through two visits to a Lipschitz monotone map passes a multiple of a rotation, plus a constant.
        two = record.name == "lipschitz_monotone" and len(rows) <= 2 and all(r.radius == 0 for r in rows)
        yield record.exact or two
        wide = [
            row if row.radius == 0 else self._moved(member, row, row.x * 0 + arb(0, 1) * row.radius, scope)
            for row in rows
        ]
        self.rounded = self.rounded or any(row.radius != 0 for row in rows)
        for p, q in [*zip(rows, rows, strict=True), *permutations(wide, 2)]:
            yield all(self.compare("le", _ZERO, gap) for gap in between(p, q))

    def _pieces_fit(self, member: Expr, between: Any, scope: Scope) -> Iterator[Any]:
        """Each piece is a member by itself, and they join with no fall in the slope."""
        shape, ends = self.sizes(member.shape, scope), breaks(member)
        yield not ends or prod(shape) == 1
        yield self.value(all_of(lt(a, b) for a, b in pairwise(ends)), scope)
        x = node("var", *member.shape, value=max(member.free, key=len, default="") + "x")

        def visit(piece: tuple[Expr, ...], point: Array) -> Visit:
            inner = scope.bind((x, point.reshape(shape)))
            return Visit(
                point.ravel(), self._flat(slope(piece, x), inner), self.value(height(piece, x), inner)
            )

        for piece in pieces(member):
            yield CLASSES[member.args[0].op].members == "operator" or self.value(
                eq(piece[0], piece[0].T), scope
            )
            yield from self._never_negative(
                lambda z, piece=piece: between(*(visit(piece, half) for half in z.reshape(2, -1))),
                2 * prod(shape),
            )
        for end, joined in zip(ends, pairwise(pieces(member)), strict=True):
            p, q = (visit(piece, self.value(on_line(end, member), scope)) for piece in joined)
            yield all(
                self.compare("le", _ZERO, gap) for gap in (q.g[0] - p.g[0], *between(p, q), *between(q, p))
            )

    def _never_negative(self, polynomials: Any, size: int) -> Iterator[Any]:
        """For each polynomial of degree 2, whether its matrix, with a last row for 1, is semidefinite."""

        def at(*places: int, sign: int = 1) -> list[Any]:
            return list(polynomials(array((fmpq(sign * places.count(i)) for i in range(size)), (size,))))

        origin, up, down = at(), [at(i) for i in range(size)], [at(i, sign=-1) for i in range(size)]
        both = {pair: at(*pair) for pair in combinations_with_replacement(range(size), 2)}
        for k, constant in enumerate(origin):
            twice = array([2 * constant] * (size + 1) ** 2, (size + 1, size + 1))
            for i, j in both:
                twice[i, j] = twice[j, i] = both[i, j][k] - up[i][k] - up[j][k] + constant
                twice[i, size] = twice[size, i] = (up[i][k] - down[i][k]) / 2
            yield self.spectral("is_psd", [twice])

    # Tables

    def _rows(self, member: Expr, scope: Scope) -> list[Visit]:
        known = scope.home(member.free).known
        if ("rows", member) not in known:
            data = [self._flat(a, scope) if a.shape else self.value(a, scope) for a in member.args[1:]]
            known["rows", member] = [Visit(*data[i : i + 4]) for i in range(0, len(data), 4)]
        rows: list[Visit] = known["rows", member]
        return rows

    def _curvature(self, member: Expr, scope: Scope) -> Any:
        domain = member.args[0]
        return self.value(domain.args[1], scope) if CLASSES[domain.op].parameters[:1] == ("mu",) else _ZERO

    def _moved(self, member: Expr, row: Visit, by: Array, scope: Scope) -> Visit:
        if CLASSES[member.args[0].op].members == "set":
            return Visit(row.x, row.g + by, row.f)
        turn = by * self._curvature(member, scope)
        return Visit(row.x + by, row.g + turn, row.f + (row.g + turn / 2) @ by)

    def _first(self, member: Expr, offset: Any, scope: Scope) -> Visit:
        """The visit in the first row whose offset is within its radius."""
        for row in self._rows(member, scope):
            self.spend(1)
            by = offset(row)
            inside = {self.compare("le", abs(entry), row.radius) for entry in by}
            if inside == {True}:
                return self._moved(member, row, by, scope)
            if False not in inside:
                break
        raise Undecided("a point that is not in the table")

    # Oracles

    def _call(self, e: Expr, scope: Scope) -> Any:
        member = e.args[0]
        if member.op in ("lambda", "fvar") and e.op == "call":
            return super()._call(e, scope)
        record = self._class(member, scope, e.op)
        if is_written(e):
            return self.value(formula(e), scope)
        if member.op != "interpolant":
            raise TooCostly(e.op)
        w = self._flat(e.args[-1], scope)
        step = self.value(e.args[1], scope) if e.args[2:] else _ONE if e.op == "project" else _ZERO
        if e.args[2:] and not (positive := self.compare("lt", _ZERO, step)):
            raise Undecided("a step") if positive is None else Undefined("a step is not positive")
        only, *others = self._rows(member, scope)
        if not (record.total or others) and only.radius == 0:
            if e.op != "call":
                return only.x.reshape(self.sizes(e.shape, scope))
            if any(self.compare("eq", a, b) is False for a, b in zip(w, only.x, strict=True)):
                raise Undefined("a point outside the function's domain")
        shrink = 1 + step * self._curvature(member, scope)
        visit = self._first(
            member, lambda r: -w - r.g if e.op == "lmo" else (w - r.x - r.g * step) / shrink, scope
        )
        if e.op == "call":
            return visit.f
        found = visit.g if e.op in ("grad", "image") else visit.x
        return found.reshape(self.sizes(e.shape, scope))

    _grad = _image = _prox = _resolvent = _project = _lmo = _call

    def _has_line_minimisers(self, e: Expr, scope: Scope) -> bool | None:
        """Tables and convex members with curved ends grow in every direction."""
        member = e.args[0]
        self._class(member, scope, e.op)
        ends = [] if member.op == "interpolant" else [pieces(member)[i][0] for i in (0, -1)]
        return self.value(all_of(lt(0, node("det", H)) for H in ends), scope) or None

    def _line_search(self, e: Expr, scope: Scope) -> Array:
        """The first row that lies in the span, and whose gradient is orthogonal to it."""
        member = e.args[0]
        self._class(member, scope, e.op)
        x, *directions = (self._flat(a, scope) for a in e.args[1:])

        def rank(*vectors: Array) -> Any:
            return self.spectral("rank", [array((c for v in vectors for c in v), (len(vectors), len(x)))])

        rows = self._rows(member, scope) if member.op == "interpolant" else []
        if not all(
            isinstance(c, fmpq) for v in (x, *directions, *(u for r in rows for u in r[:2])) for c in v
        ):
            raise Undecided("a line search in balls")
        for row in rows:
            if all(row.g @ v == 0 for v in directions) and rank(*directions, row.x - x) == rank(*directions):
                return row.x.reshape(self.sizes(e.shape, scope))
        raise Undecided("a line search that is not in the table")

    def _term(self, e: Expr, scope: Scope) -> Any:
        stream, k = e.args[0], self.integer(e.args[1], scope)
        if stream.op != "finite_stream":
            return super()._term(e, scope)
        self.require(e, scope)
        listed = [self.value(term, scope) for term in stream.args]
        return listed[k] if k < len(listed) else self.value(node("zeros", *e.shape), scope)

    # Conditions about a point

    def _minimises(self, e: Expr, scope: Scope) -> bool | None:
        """True if the members have subgradients there that add up to zero."""
        x, *members = e.args
        choices = [list(self._supports(member, x, e.op, scope)) for member in members]
        for choice in product(*choices):
            self.spend(1)
            if e.op == "member" or all(entry == 0 for entry in sum(choice[1:], choice[0])):
                return True
        return False if self._is_ruled_out(e, scope) else None

    _solves = _member = _minimises

    def _is_ruled_out(self, e: Expr, scope: Scope) -> bool:
        """A normal separates the point from a set, or the only gradients or values do not add up to zero."""
        x, *members = e.args
        if e.op == "member":
            rows = self._rows(members[0], scope) if members[0].op == "interpolant" else []
            return any(row.g @ (self._flat(x, scope) - row.x) > 0 for row in rows)
        oracles = [CLASSES[member.args[0].op].only_slope for member in members]
        slopes = (node(oracle, member, x) for oracle, member in zip(oracles, members, strict=True))
        return all(oracles) and self.value(eq(total(slopes), node("zeros", *x.shape)), scope) is False

    def _supports(self, member: Expr, x: Expr, oracle: str, scope: Scope) -> Iterator[Array]:
        """Some values of an operator there, or slopes of planes that support a function or a set."""
        record, point = self._class(member, scope, oracle), self._flat(x, scope)
        convex = record.monotone or record.members == "operator"
        if member.op == "interpolant":
            rows = self._rows(member, scope)
            for row in (r for r in rows if all(a == b for a, b in zip(r.x, point, strict=True))):
                if convex or self._is_least(member, row, scope):
                    yield row.g
            return
        parts, left = pieces(member), self.value(formula(node("grad", member, x)), scope).ravel()
        if convex or self.value(all_of(node("is_psd", H) for H, _, _ in parts), scope):
            yield left
            for end, piece in zip(breaks(member), parts[1:], strict=True):
                if self.value(eq(on_line(end, member), x), scope) and left[0] <= 0:
                    right = self._flat(slope(piece, x), scope)
                    yield point * 0 if right[0] >= 0 else right
        elif parts[1:]:
            # It grows both ways, so it is least at a break, or at the bottom of a piece that curves up.
            def higher(z: Expr) -> Expr:
                return le(node("call", member, x), node("call", member, z))

            tests = [lt(0, node("det", parts[i][0])) for i in (0, -1)]
            tests += [higher(on_line(end, member)) for end in breaks(member)]
            tests += [any_of([le(node("det", H), 0), higher(-(node("inv", H) @ b))]) for H, b, _ in parts]
            if self.value(all_of(tests), scope):
                yield point * 0

    def _is_least(self, member: Expr, best: Visit, scope: Scope) -> bool:
        """The least value of a smooth table is the least that a gradient step from a row must reach."""
        (L,), rows = self._parameters(member.args[0], scope), self._rows(member, scope)
        reached = (r.f - r.g @ r.g / (2 * L) - sum(map(abs, r.g * r.radius)) for r in rows)
        return all(best.f <= low for low in reached)


decide = partial(ball.decide, kind=MemberArithmetic)
enclose = partial(ball.enclose, kind=MemberArithmetic)
