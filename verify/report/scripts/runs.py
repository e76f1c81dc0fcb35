"""The source of a script's parts that are about members of classes."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from types import SimpleNamespace

from verify.estimate.members import sizes
from verify.language.classes import CLASSES
from verify.language.operators import OPERATORS
from verify.language.rewrite import core
from verify.language.tree import Expr, infinity, node, num, var, walk
from verify.report.scripts.source import ATOM, Code, NoScript, Source
from verify.symbolic.members import breaks, pieces

_VISITS = {"grad": 1, "image": 1, "prox": 0, "resolvent": 0}


def _parameters(domain: Expr) -> list[Expr]:
    """Those of a Euclidean class within this one."""
    loss = {"norm_inf": prod(sizes(domain)), "opnorm": min(sizes(domain))}.get(domain.value, 1)
    return [p if loss == 1 else core(p / loss) for p in domain.args[1:]]


def _has_length(e: Expr) -> bool:
    return e.op == "fro" or (e.op in ("mul", "div") and any(map(_has_length, e.args)))


def _signed_square(e: Expr) -> Expr:
    """x |x|, which keeps the order and needs no root for a norm."""
    if e.op == "fro":
        return e**2
    return node(e.op, *map(_signed_square, e.args)) if _has_length(e) else e * node("abs", e)


class _Point:
    """A vector or a matrix, for which ``@`` is the inner product."""

    def __init__(self, e: Expr) -> None:
        self.e = e

    def __sub__(self, other: _Point) -> _Point:
        return _Point(self.e - other.e)

    def __mul__(self, factor: Expr) -> _Point:
        return _Point(self.e * factor)

    def __matmul__(self, other: _Point) -> Expr:
        return node("dot", self.e, other.e)


class RunSource(Source):
    def __init__(self, roots: Sequence[Expr], point: dict[str, Expr], suggestions: Sequence[Expr]) -> None:
        super().__init__(roots, list(point), suggestions)
        self.point = point

    def _between(self, domain: Expr) -> str:
        visits = [[var(f"x{i}_", *domain.shape), var(f"g{i}_", *domain.shape), var(f"f{i}_")] for i in (1, 2)]
        p, q = (SimpleNamespace(x=_Point(x), g=_Point(g), f=f) for x, g, f in visits)
        gaps = CLASSES[domain.op].between(p, q, *_parameters(domain))
        names = ", ".join(self.name(x.value) for visit in visits for x in visit)
        return f"lambda {names}: [{', '.join(self.text(core(gap)) for gap in gaps)}]"

    def _shared(self, e: Expr) -> Code | None:
        """The values at the witness are written before any function is defined."""
        return super()._shared(e) if e.free & self.point.keys() or e.op == "quantity" else None

    def _value(self, e: Expr) -> str:
        if e.op == "finite_stream":
            return f"[{', '.join(map(self.text, e.args))}]"
        domain, record = e.args[0], CLASSES[e.args[0].op]
        if e.op == "interpolant" and e.args[4:] == (num(0),) and not record.total:
            return f"Only({self._between(domain)}, [({', '.join(map(self.number, e.args[1:4]))})])"
        if e.op == "quadratics":
            starts = ["None", *map(self.number, breaks(e))]
            rows = [
                f"({t}, {', '.join(map(self.number, part))})"
                for t, part in zip(starts, pieces(e), strict=True)
            ]
        else:
            curvature = domain.args[1] if "mu" in record.parameters else num(0)
            rows = ["None" if record.members == "set" else self.number(curvature)]
            rows += [f"({', '.join(map(self.number, e.args[i : i + 4]))})" for i in range(1, len(e.args), 4)]
        listed = "".join(f"    {row},\n" for row in (self._between(domain), *rows))
        return f"{'Quadratics' if e.op == 'quadratics' else 'Table'}(\n{listed})"

    def _system(self, e: Expr) -> str:
        """Only the terms that a step names are computed, since a table may lack the others."""
        (*states, t), (*starts, first, last), steps = OPERATORS[e.op].split(e.args)
        every, written = ", ".join(self.name(x.value) for x in (*states, t)), []
        for step in steps:
            named = [a for a in states if a.value in step.free]
            calls = ", ".join([*(f"{self.name(a.value)}()" for a in named), self.name(t.value)])
            written.append(f"lambda {every}: ({self._function([*named, t], step)})({calls})")
        begun = ", ".join(f"lambda: {self.number(start)}" for start in starts)
        rest = ", ".join([self.number(first), self.number(last), *written])
        return f"lazy_system({e.value}, [{begun}], {rest})"

    def _code(self, e: Expr, loud: bool) -> Code:
        op = e.op
        if op in ("quadratics", "interpolant", "finite_stream"):
            return self._value(e), ATOM
        if op == "system":
            return self._system(e), ATOM
        if op == "pow" and e.args[0].op == "fro" and e.args[1] is num(2):
            return f"squared({self.text(e.args[0].args[0])})", ATOM
        if op == "fro":
            return f"length({self.text(e.args[0])})", ATOM
        if op in ("lt", "le") and any(map(_has_length, e.args)) and not loud:
            return super()._code(node(op, *map(_signed_square, e.args)), loud)
        streams = [part.args[0].value for part in walk(e) if part.op == "term"] if op == "forall" else []
        if streams and streams[0] in self.point and infinity(e.args[1].args[-1]):
            # Past the end of its stream an error is zero.
            last = len(self.point[streams[0]].args) - 1
            steps = node("integers", e.args[1].args[0], last, value=(True, True))
            return self._code(node(op, e.args[0], steps, e.args[2]), loud)
        given = [a for a in e.args if a.op == "fvar" and a.value in self.point]
        if not given or op == "call" or self.point[given[0].value].op == "lambda":
            return super()._code(e, loud)
        f, texts = self.text(given[0]), [self.number(a) for a in e.args if a.kind == "number"]
        if op in _VISITS or op == "project":
            step = ", 1" if op == "project" else "".join(f", {text}" for text in texts[:-1])
            return f"{f}.at({texts[-1]}{step})[{_VISITS.get(op, 0)}]", ATOM
        forms = {
            "belongs_to": f"{f}.fits()",
            "has_line_minimisers": "True",
            "lmo": f"{f}.at(({', '.join(texts)}) * -1, None)[0]",
            "line_search": f"{f}.line_search({', '.join(texts)})",
            "member": f"bool({f}.slopes({', '.join(texts)}))",
            "term": f"term({f}, {', '.join(texts)})",
        }
        if op in ("minimises", "solves"):
            tests = [f"balanced({texts[0]}, {', '.join(map(self.text, given))})"]
            for member in given:
                domain = self.point[member.value].args[0]
                if domain.op == "smooth":
                    tests.append(
                        f"lowest({texts[0]}, {self.text(member)}, {self.number(_parameters(domain)[0])})"
                    )
            return f"all([{', '.join(tests)}])" if tests[1:] else tests[0], ATOM
        if op not in forms:
            raise NoScript(op)
        return forms[op], ATOM
