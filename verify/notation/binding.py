"""The rule of scope, for claim files and Python alike.

A name means its formula written out. A derivative, a limit, a rate or a root *varies* its variable, and a
plain ``E`` averages over the random ones, wherever they come from. Any other binder brings a *new* variable,
which nothing from outside can mention. Where a reader could take a formula either way, it is refused.

While a formula is being built, a new variable has a name that no user can write, and a plain ``E`` leaves a
mark, since an argument may still bring a random variable into it. :func:`finished` removes both.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence

from verify.language.domains import variable_in
from verify.language.means import averaged, mean
from verify.language.operators import OPERATORS
from verify.language.rewrite import always_evaluated, fresh, rebuild, strict, substitute, transform
from verify.language.shapes import ShapeError, describe
from verify.language.tree import Expr, infinity, node
from verify.notation import construct
from verify.notation.construct import is_made_up, local, written

APPROACHES = ("limit", "diverges", "bigO", "littleo", "asymptotic")
VARYING = frozenset(["diff", "gradient", "root", *APPROACHES])
RUNS = ("recur", "system", "sequences")

# The mark of a plain E that has found no random variable yet, and of one that has.
_EMPTY, _AVERAGING = "?E", "?E+"
_WORDS = {
    "limit": "Limit", "diverges": "Limit", "sum": "Sum", "product": "Product", "integral": "Integral",
    "expect": "E", "tabulate2": "tabulate", "lambda": "->", "gradient": "diff",
}  # fmt: skip
_EXPLICIT = 'name the variables to average over, as in E(value, (z, "normal(0, 1)"))'


def _as_written(names: Collection[str]) -> set[str]:
    return {written(name) for name in names if not is_made_up(name)}


def check_used(word: str, variable: Expr, bodies: Sequence[Expr]) -> None:
    """Refuse a binder that misses the only variable of its name in its body."""
    free, name = frozenset().union(*(body.free for body in bodies)), written(variable.value)
    if variable.value not in free and not is_made_up(variable.value) and name in _as_written(free):
        raise ShapeError(
            f"{word} binds a new {name}, but the {name} in its body comes from outside; write that part out "
            f"if they are the same, or rename the bound one if they are not"
        )


def plain_mean(body: Expr, laws: Mapping[str, Expr]) -> Expr:
    """``E(body)``, where these variables are known to be random."""
    if body.kind != "number":
        raise ShapeError(f"E takes a value, not {describe(body)}; the probability of a condition is P(...)")
    over = _reached(body, laws)
    return node("quantity", mean(over, body), value=_AVERAGING if over else _EMPTY)


def covariance(x: Expr, y: Expr, average: Callable[[Expr], Expr]) -> Expr:
    """Of two numbers, or the matrix for two vectors. ``average`` takes a plain mean."""
    if {x.kind, y.kind} != {"number"} or len(x.shape) != len(y.shape) or x.shape[1:]:
        raise ShapeError("a variance or a covariance is of numbers, or of vectors")
    a, b = x - average(x), y - average(y)
    return average(node("outer", a, b) if x.shape else a**2 if x is y else a * b)


def _reached(body: Expr, laws: Mapping[str, Expr]) -> list[tuple[Expr, Expr]]:
    """The random variables of a body with their laws, each after those that its law mentions."""
    found: dict[str, Expr] = {}

    def add(name: str, above: tuple[str, ...]) -> None:
        if name in above:
            raise ShapeError(f"the laws of {', '.join(map(written, above))} mention one another in a cycle")
        for other in [other for other in laws if other in laws[name].free]:
            add(other, (*above, name))
        found[name] = laws[name]

    for name in [name for name in laws if name in body.free]:
        add(name, ())
    return [(variable_in(name, law), law) for name, law in found.items()]


def _is_mark(e: Expr) -> bool:
    return e.op == "quantity" and e.value in (_EMPTY, _AVERAGING)


class _Putting:
    """Substitution under the rule of scope. ``varied`` gathers the names whose values an operator varies."""

    def __init__(self, values: Mapping[str, Expr], varied: set[str]) -> None:
        self.values, self.varied = values, varied
        self.done: dict[Expr, Expr] = {}

    def into(self, e: Expr) -> Expr:
        if e.free.isdisjoint(self.values):
            return e
        if e not in self.done:
            if OPERATORS[e.op].binds:
                self.done[e] = self._binder(e)
            elif e.op in ("var", "fvar") or not any(OPERATORS[op].binds for op in e.ops):
                self.done[e] = substitute(e, self.values)
            else:
                self.done[e] = rebuild(e, [self.into(a) for a in e.args])
        return self.done[e]

    def _binder(self, e: Expr) -> Expr:
        bound, outside, inside = OPERATORS[e.op].split(e.args)
        own = frozenset().union(*(body.free for body in inside))
        names = {v.value for v in bound}
        inner = {name: value for name, value in self.values.items() if name in own - names}
        incoming = frozenset().union(*(value.free for value in inner.values()))
        if e.op in VARYING and (x := self._varied(e, own, incoming)) is not None:
            self.varied.update(name for name, value in inner.items() if x.value in value.free)
            bodies = [_Putting(inner, self.varied).into(body) for body in inside]
            construct.check_varies_alone(x, bodies)
            whole = e.op in APPROACHES and e.value[1]
            value = ("", True) if whole or self._counts(e, x, bodies) else e.value
            return node(e.op, x, *map(self.into, outside), *bodies, value=value)
        taken, variables = set(own - names - inner.keys()) | incoming, []
        for old in bound:
            sized = node(old.op, *map(self.into, old.args), value=old.value)
            variables.append(fresh(sized, taken))
            taken.add(variables[-1].value)
            if variables[-1] is not old:
                inner[old.value] = variables[-1]
        bodies = [_Putting(inner, self.varied).into(body) for body in inside]
        for old, new in zip(bound, variables, strict=True):
            if e.op not in RUNS and old.value not in own and written(old.value) in _as_written(incoming):
                check_used(_WORDS.get(e.op, e.op), local(old) if new is not old else new, bodies)
        return node(e.op, *variables, *map(self.into, outside), *bodies, value=e.value)

    @staticmethod
    def _counts(e: Expr, x: Expr, bodies: Sequence[Expr]) -> bool:
        return e.op in APPROACHES and bool(infinity(e.args[1])) and construct.counts(x.value, bodies)

    def _varied(self, e: Expr, own: Collection[str], incoming: frozenset[str]) -> Expr | None:
        """The variable of the values that this operator is to vary, if there is one."""
        x, word = e.args[0], _WORDS.get(e.op, e.op)
        target, name = (
            self.values.get(x.value, node("var", *map(self.into, x.args), value=x.value)),
            written(x.value),
        )
        if target.op == "var" and len(target.shape) == len(x.shape):
            if target.value not in incoming:
                return None
            if x.value not in own:
                return target
            name = written(target.value)
        elif x.value in own or not incoming:
            return None
        raise ShapeError(
            f"{word} varies {name}, and it is unclear whether an argument under it varies too; write the "
            f"formula out if it does, or let {word} bind a name of its own, as in diff(f, (s, {name})) or "
            "Limit(f, s, 0), if it does not"
        )


def put(e: Expr, values: Mapping[str, Expr]) -> Expr:
    """``e`` with these values written in place of their names."""
    return _Putting(values, set()).into(e)


def called(body: Expr, arguments: Mapping[str, Expr]) -> Expr:
    """The body of a function at its arguments: undefined wherever one of them is, used or not."""
    # An infinite limit is no value, so it must not reach a comparison with oo as a bare limit.
    values = {name: a + 0 if _bare(a).op == "limit" else a for name, a in arguments.items()}
    varied: set[str] = set()
    result = _Putting(values, varied).into(body)
    for name, value in values.items():
        if name not in varied and not always_evaluated(_unmarked(result), _unmarked(value)):
            result = strict(result, value)
    return result


def _bare(e: Expr) -> Expr:
    return _bare(e.args[0]) if e.op == "quantity" else e


def _unmarked(e: Expr) -> Expr:
    return transform(e, lambda part: part.args[0] if _is_mark(part) else part) if "quantity" in e.ops else e


def joined(e: Expr, laws: Mapping[str, Expr], declared: Collection[str]) -> Expr:
    """``e`` with each plain mean extended to these variables, which were declared random after it."""
    return _Averaging(laws, frozenset(declared), joining=True).over(e)


class _Averaging:
    """Lets each plain mean average over the random variables that reached it after it was built.

    ``hidden`` has those of the ``declared`` names that a binder around has taken for a new variable.
    """

    def __init__(
        self,
        laws: Mapping[str, Expr],
        declared: frozenset[str] = frozenset(),
        hidden: frozenset[str] = frozenset(),
        *,
        joining: bool = False,
    ) -> None:
        self.laws, self.declared, self.hidden, self.joining = laws, declared, hidden, joining
        self.done: dict[Expr, Expr] = {}

    def over(self, e: Expr) -> Expr:
        if "quantity" not in e.ops:
            return e
        if e not in self.done:
            self.done[e] = self._mean(e) if _is_mark(e) else self._within(e)
        return self.done[e]

    def _within(self, e: Expr) -> Expr:
        bound, outside, inside = OPERATORS[e.op].split(e.args)
        new = () if e.op in VARYING else [v.value for v in bound]
        laws = {name: law for name, law in self.laws.items() if name not in new}
        if e.op == "expect" and not self.joining:
            laws[bound[0].value] = outside[0]
        hidden = self.hidden | self.declared.intersection(new)
        same = (laws, hidden) == (self.laws, self.hidden)
        inner = self if same else _Averaging(laws, self.declared, hidden, joining=self.joining)
        e = rebuild(e, [*bound, *map(self.over, outside), *map(inner.over, inside)])
        if e.op in RUNS and not _history(e).isdisjoint(self.laws) and any(map(_is_mark, _on_state(e))):
            raise ShapeError(f"a step takes the mean of its own term, which is random; {_EXPLICIT}")
        return e

    def _mean(self, e: Expr) -> Expr:
        body = self.over(e.args[0])
        late = _reached(body, self.laws)
        if not late:
            return rebuild(e, [body])
        for z, law in late:
            for name in sorted(law.free & self.hidden):
                raise ShapeError(
                    f"the law of {z.value} mentions the declared {name}, and another {name} is bound around "
                    f"its mean; rename the bound one, or {_EXPLICIT}"
                )
        if e.value == _AVERAGING and not self.joining:
            name = written(late[-1][0].value)
            raise ShapeError(
                f"the random {name} is passed into an E that has random variables of its own; write the "
                f"mean out to average over {name} too, or else {_EXPLICIT}"
            )
        own, body = averaged(body) if e.value == _AVERAGING else ([], body)
        return node("quantity", mean([*late, *own], body), value=_AVERAGING)


def _history(run: Expr) -> frozenset[str]:
    """The variables on which the state of a recursion depends."""
    bound, outside, steps = OPERATORS[run.op].split(run.args)
    moving = frozenset().union(*(step.free for step in steps)) - {v.value for v in bound}
    return moving.union(*(start.free for start in outside[: len(steps)]))


def _on_state(run: Expr) -> list[Expr]:
    """The parts of a step that hold a state: in the body, if the part is a binder."""
    bound, _, steps = OPERATORS[run.op].split(run.args)
    return [
        part
        for state in bound[:-1]
        for part in construct.scoped(state.value, steps)
        if any(state.value in a.free for a in OPERATORS[part.op].split(part.args)[2] or part.args)
    ]


def _settled(e: Expr) -> Expr:
    """One node in its final form, given that its arguments are."""
    if _is_mark(e):
        return e.args[0]
    for side, end in (e.args, e.args[::-1]) if e.op in ("eq", "ne") else ():
        if (limit := _bare(side)).op == "limit" and infinity(end):
            x, point, body = limit.args
            found = node("diverges", x, point, body if infinity(end) > 0 else -body, value=limit.value)
            return found if e.op == "eq" else node("not", found)
    for part in _on_state(e) if e.op in RUNS and not e.ops.isdisjoint(VARYING) else ():
        index = written(OPERATORS[e.op].split(e.args)[0][-1].value)
        if part.op in VARYING and part.args[0].value in {*_history(e), index}:
            word, name = _WORDS.get(part.op, part.op), written(part.args[0].value)
            raise ShapeError(
                f"a step holds its own term, which depends on {name}, under {word} in {name}; to keep the "
                f"term fixed there, let {word} bind a name of its own, as in diff(f, (s, {name}))"
            )
    bound, outside, inside = OPERATORS[e.op].split(e.args)
    # The index of a run keeps its name beside a term at that index, so that what is tied to it is seen.
    free = frozenset().union(*(body.free for body in inside)) if e.op in RUNS else e.free
    taken, names = {*free, *(v.value for v in bound)}, {}
    for old in bound:
        if written(old.value) != old.value:
            names[old.value] = fresh(node(old.op, *old.args, value=written(old.value)), taken)
            taken.add(names[old.value].value)
    if not names:
        return e
    variables = [names.get(v.value, v) for v in bound]
    return node(e.op, *variables, *outside, *(substitute(body, names) for body in inside), value=e.value)


def finished(e: Expr, laws: Mapping[str, Expr]) -> Expr:
    """The tree of a whole formula in which these free variables are random."""
    return transform(_Averaging(laws).over(e), _settled)
