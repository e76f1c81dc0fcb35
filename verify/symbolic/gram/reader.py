"""Expressions about a run, read as forms. Each call of an oracle is a *visit*, which brings new unknowns.

A form equals its expression at every admissible point where the conditions in ``field.needs`` hold, and
these imply that the expression is defined.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass

from verify.language.classes import CLASSES, ORACLES, Class
from verify.language.errors import TooCostly, Undecided
from verify.language.operators import OPERATORS
from verify.language.rewrite import canonical, core, rebuild, substitute
from verify.language.tree import Expr, lt, ne, node, num
from verify.symbolic.gram.forms import Form, Parameters
from verify.symbolic.gram.norms import normed

MAX_STEPS = 250
RUNS = ("recur", "system")
PLACES = ("member", "minimises", "solves")


@dataclass
class Visit:
    """A point ``x`` with a subgradient or an operator's value ``g``, if one is known, and the value ``f``.

    ``new`` is the unknown vector that it brought. For a smooth strongly convex function, ``inner`` is the
    same visit to φ in f = q + (L - μ) φ. There q is the quadratic of curvature μ that touches f at the first
    visit, so that φ is convex and 1-smooth. Unlike the inequality for f itself, this serves at μ = L too.
    """

    member: str
    x: Form
    g: Form | None
    f: Form
    new: Form
    inner: Visit | None = None
    norm: str = ""  # for the norm ``f`` of ``x``, which the vector ``g`` attains


def is_parameter(e: Expr) -> bool:
    """Whether an expression is a number that depends on no array and no function."""
    return not e.shape and e.ops.isdisjoint(
        ["fvar", "fro", "dot", "matmul", "entry", "largest", "nuclear", "opnorm"]
    )


class Reader:
    """``sources`` has each vector and visit that was met, in order, under its expression and its member.

    With ``plain``, a smooth strongly convex function has unknown gradients like any other, and no φ.
    """

    def __init__(self, field: Parameters, *, plain: bool = False) -> None:
        self.plain = plain
        self.field, field.unfolded = field, self._unfolded
        self.sources: dict[tuple[Expr, str], Visit] = {}
        self._visits: dict[str, list[Visit]] = {}
        self._answers: list[tuple[Hashable, list[Form], Visit]] = []
        self._unknowns: dict[Hashable, Form] = {}
        self.forms: dict[Expr, Form] = {}

    def constant(self, e: Expr) -> Form:
        if not is_parameter(e):
            raise Undecided("a coefficient is not a parameter")
        return self.form(e)

    def record(self, member: str) -> tuple[Class, list[Form]]:
        """The class of a member, and its parameters."""
        domain = self.field.goal.domains.get(member)
        if domain is None or domain.op not in CLASSES:
            raise Undecided(f"{member} lies in no class")
        return CLASSES[domain.op], [self.constant(e) for e in domain.args[1:]]

    def _unknown(self, key: Hashable = None) -> Form:
        key = key or len(self._unknowns)
        if key not in self._unknowns:
            self._unknowns[key] = Form([((len(self._unknowns),), self.field.number(1))])
        return self._unknowns[key]

    def form(self, e: Expr) -> Form:
        if e not in self.forms:
            if is_parameter(e):
                self.field.need(*[node("defined", e)] * bool(e.args))
                self.forms[e] = Form([((), self.field.form(e))])
            else:
                found = self._composed(e)
                self.forms[e] = self._opaque(e) if found is None else found
        return self.forms[e]

    def _composed(self, e: Expr) -> Form | None:
        if (found := normed(e)) is not None:
            self.field.need(*[node("defined", e.args[2])] if e.op == "sum" else ())
            visit = self._length(e, *found)
            return visit.new if e.shape else visit.f
        args = e.args
        match e.op:
            case "add" | "sub":
                a, b = map(self.form, args)
                return a + b if e.op == "add" else a - b
            case "neg":
                return -self.form(args[0])
            case "mul" if any(map(is_parameter, args)):
                return self.form(args[0]) * self.form(args[1])
            case "div" if is_parameter(args[1]) and self.form(args[1]).terms:
                self.field.need(ne(args[1], 0))
                return self.form(args[0]) / self.form(args[1])
            case "dot" | "matmul" if not e.shape:
                return self.form(args[0]) @ self.form(args[1])
            case "pow" if args[0].op == "fro" and args[1] is num(2):
                return self.form(args[0].args[0]) @ self.form(args[0].args[0])
            case "zeros":
                self.field.need(node("defined", e))
                return Form()
            case "call" if args[0].op == "fvar" and self.field.goal.domains[args[0].value].op in CLASSES:
                return self.visit(e, args[0].value).f
            case op if op in ORACLES:
                visit = self.visit(e, args[0].value)
                return visit.g if op in ("grad", "image") else visit.x
        other = self.field.branch(e) if e.op == "piecewise" else self._unfolded(e)
        return None if other is None else self.form(other)

    def _length(self, e: Expr, norm: str, argument: Expr) -> Visit:
        x = self.form(argument)
        known = next((v for v in self.sources.values() if v.norm == norm and v.x.terms == x.terms), None)
        u = known.new if known else self._unknown()
        return self.sources.setdefault((e, ""), known or Visit("", x, u, x @ u, u, norm=norm))

    def _opaque(self, e: Expr) -> Form:
        self.field.need(*[node("defined", e)] * (e.op != "var"))
        bound, outside, inside = OPERATORS[e.op].split(e.args)
        if e.op in (*RUNS, "sum", "term") and is_parameter(outside[-1]):
            index = self.field.simplified(outside[-1])
            key: Hashable = canonical(rebuild(e, [*bound, *outside[:-1], num(0), *inside])), index
        else:
            key = (canonical(e),)
        known, found = key in self._unknowns, self._unknown(key)
        if e.shape and not known:
            self.sources[e, ""] = Visit("", found, None, Form(), found)
        return found

    def _unfolded(self, e: Expr) -> Expr | None:
        """A term or a sum by the one before it, if it lies a fixed way past its start or the origin."""
        if e.op not in (*RUNS, "sum"):
            return None
        (*states, t), (*starts, first, last), bodies = OPERATORS[e.op].split(e.args)
        if "oo" in first.ops | last.ops or not (is_parameter(first) and is_parameter(last)):
            return None
        # A sum up to t - 1 belongs with the terms at t.
        end, origin = core(last + 1) if e.op == "sum" else last, self.field.origin
        fixed = self.field.whole(end - first)
        steps = fixed if fixed is not None or origin is None else self.field.whole(end - origin)
        if steps is None or steps < 0 or (steps == 0 and fixed is None):
            return None
        if steps > MAX_STEPS:
            raise TooCostly(f"the limit of {MAX_STEPS} steps that are unrolled")
        self.field.need(*(node(op, x) for x in (first, last) for op in ("defined", "is_integer")))
        position = e.value or 0
        if steps == 0:
            return starts[position] if starts else node("zeros", *e.shape) if e.shape else num(0)
        self.field.need(lt(first, end))

        def earlier(back: int, state: int = position) -> Expr:
            ends = [first, core(last - back)]
            return node(e.op, *states, t, *starts, *ends, *bodies, value=state if e.op == "system" else None)

        # From the earliest on, so that a long run is not read by a deep recursion.
        for back in reversed(range(8, steps, 8)):
            self.form(earlier(back))
        if e.op == "sum":
            return earlier(1) + core(substitute(bodies[0], {t.value: last}))
        named = {a.value: earlier(1, i) for i, a in enumerate(states) if a.value in bodies[position].free}
        for previous in named.values() if e.op == "system" else [earlier(1)]:
            self.form(previous)
        step = core(substitute(bodies[position], named | {t.value: core(last - 1)}))
        self.form(step)
        return step

    def visit(self, source: Expr, member: str) -> Visit:
        """Of an oracle, a value, a plain vector, or a condition of ``PLACES`` that is assumed."""
        if not member and normed(source):
            self.form(source)
        if (source, member) not in self.sources:
            if member == "" and source.shape and source.kind == "number":  # a given member is named None
                return Visit("", found := self.form(source), None, Form(), found)
            if (
                source.op not in (*ORACLES, "call")
                or source.args[0].op != "fvar"
                or source.args[0].value != member
            ):
                raise Undecided("no such visit")
            self.sources[source, member] = self._answer(source, member)
        return self.sources[source, member]

    def _answer(self, e: Expr, member: str) -> Visit:
        """Equal arguments get the same answer."""
        record = self.record(member)[0]
        if not record.answers(e.op):
            raise Undecided(f"{member} has no such oracle")
        arguments = [self.form(a) if a.shape else self.constant(a) for a in e.args[1:]]
        for key, known, visit in self._answers:
            if key == (e.op, member) and [a.terms for a in known] == [a.terms for a in arguments]:
                return visit
        point = arguments[-1]
        if e.op == "call" and not record.total:
            inside = self._found(member, point)
            self.field.need(*[node("defined", e)] * (inside is None))
            visit = inside or self._added(member, point, None, Form())
        elif e.op in ("call", "grad", "image"):
            visit = self._at(member, point, chosen=True)
        elif e.op == "lmo":
            visit = self._added(member, new := self._unknown(), -point, new)
        elif e.op == "line_search":
            self.field.need(node("has_line_minimisers", e.args[0]))
            self.sources[e, ""] = Visit("", new := self._unknown(), None, Form(), new)
            visit = self._at(member, new)
        else:
            step = num(1) if e.op == "project" else e.args[1]
            self.field.need(lt(0, step))
            visit = self._at(member, point, self.constant(step))
        self._answers.append(((e.op, member), arguments, visit))
        return visit

    def _found(self, member: str, x: Form) -> Visit | None:
        return next((v for v in self._visits.get(member, ()) if v.x.terms == x.terms), None)

    def _added(self, member: str, x: Form, g: Form | None, new: Form) -> Visit:
        same, valued = self._found(member, x), self.record(member)[0].members == "function"
        visit = Visit(member, x, g, same.f if same else self._unknown() if valued else Form(), new)
        self._visits.setdefault(member, []).append(visit)
        return visit

    def _at(self, member: str, w: Form, step: Form | None = None, *, chosen: bool = False) -> Visit:
        """A visit at ``w``, or with a step the one at which x + step g = w.

        Of the subgradients at a point, the ``chosen`` one is that of ``grad``.
        """
        record, parameters = self.record(member)
        unique = record.smooth or (record.members == "operator" and record.total)
        if step is None and unique and (known := self._found(member, w)) is not None:
            return known
        for key, (x, *_), visit in self._answers if chosen else ():
            if key in (("call", member), ("grad", member)) and x.terms == w.terms:
                return visit
        new, step, earlier = self._unknown(), step or Form(), self._visits.get(member)
        split = record.name == "smooth_strongly_convex" and not self.plain
        if not (split and earlier):
            visit = self._added(member, w - step * new, new, new)
            visit.inner = Visit(member, visit.x, Form(), Form(), new) if split else None
            return visit
        first = earlier[0]
        mu, L = parameters
        slope = first.new + (L - mu) * new
        d = (w - first.x - step * slope) / (self.form(num(1)) + step * mu)
        visit = self._added(member, first.x + d, slope + mu * d, new)
        visit.inner = Visit(member, visit.x, new, self._unknown(), new)
        visit.f = first.f + first.new @ d + mu * (d @ d) / 2 + (L - mu) * visit.inner.f
        return visit

    def assume(self, condition: Expr) -> None:
        """Take in what a true condition says of vectors."""
        if condition.op == "eq" and condition.args[0].shape:
            self._solve(self.form(condition.args[0]) - self.form(condition.args[1]))
        if condition.op not in PLACES or any(f.op != "fvar" for f in condition.args[1:]):
            return
        x, members = self.form(condition.args[0]), [f.value for f in condition.args[1:]]
        records = [self.record(member)[0] for member in members]
        if not all(record.answers(condition.op) for record in records):
            raise Undecided("the condition is not about such a class")
        # Subgradients of a sum add up only if the domains overlap enough, as when all but one are finite.
        if condition.op == "minimises" and sum(not record.total for record in records) > 1:
            return
        total = Form()
        for member in members:
            visit = (
                self._added(member, x, Form(), Form()) if condition.op == "member" else self._at(member, x)
            )
            self.sources.setdefault((condition, member), visit)
            total += visit.g or Form()
        self._solve(total)

    def _solve(self, zero: Form) -> None:
        """Write an unknown of a vector that vanishes in terms of the others, wherever it was stored."""
        pivots = [key for key, c in zero.terms.items() if c.constant() is not None]
        if not pivots:
            return
        pivot = max(pivots)
        zero = zero / Form([((), zero.terms[pivot])])
        visits = [v for group in self._visits.values() for v in group]
        arguments = (a for _, known, _ in self._answers for a in known)
        for form in (
            *self._unknowns.values(),
            *self.forms.values(),
            *arguments,
            *(v.x for v in visits),
            *(v.g for v in visits if v.g),
        ):
            if pivot in form.terms:
                form.terms = (form - zero * Form([((), form.terms[pivot])])).terms
