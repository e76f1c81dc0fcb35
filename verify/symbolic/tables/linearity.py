"""An expectation as a sum of products of simpler ones, by linearity, independence and symmetry."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import cache

from verify.language.functions import FUNCTIONS
from verify.language.laws import LAWS
from verify.language.means import averaged, mean
from verify.language.rewrite import core, rebuild, substitute
from verify.language.statement import connected
from verify.language.tree import Expr, infinity, integer, node, num, product, total, walk
from verify.symbolic.scalars.field import Algebra
from verify.symbolic.tables.integrands import ONE, ZERO, NotTabled, Setting

MAX_TERMS = 256
_PARITY = {name: f.parity for name, f in FUNCTIONS.items()} | {"neg": -1, "transpose": -1, "fro": 1}


def unaveraged(e: Expr, opened: Callable[[Expr], Expr], fresh: Callable[[Expr], Expr] | None = None) -> Expr:
    """What has ``e`` for its mean, by linearity. ``opened`` gives a mean's body, or leaves it as a constant.

    Finite sums are entered only if there is a way to give their index a ``fresh`` name.
    """
    if e.op == "expect":
        return opened(e)
    places = [i for i, a in enumerate(e.args) if "expect" in a.ops]
    if e.op == "sum" and fresh and places == [3] and "oo" not in e.args[1].ops | e.args[2].ops:
        k = fresh(e.args[0])
        e = rebuild(e, [k, *e.args[1:3], substitute(e.args[3], {e.args[0].value: k})])
    elif e.op in ("mul", "matmul", "dot", "outer"):
        places = places[-1:]
    elif e.op not in ("add", "sub"):
        places = [0] * (e.op in ("neg", "div", "trace", "transpose", "entry", "diag"))
    return rebuild(e, [unaveraged(a, opened, fresh) if i in places else a for i, a in enumerate(e.args)])


def joint_law(setting: Setting, e: Expr) -> tuple[dict[Expr, Expr], Expr]:
    """The independent variables of a joint mean, with normal ones made standard."""
    laws: dict[Expr, Expr] = {}
    for _ in averaged(e)[0]:
        old, law, body = e.args
        if any(x.value in law.free for x in laws):
            raise NotTabled("a law that depends on a random variable")
        x = value = setting.fresh(*old.shape)
        laws[x] = setting.defined(law)
        if law.op == "normal" and law.args != (ZERO, ONE):
            value = law.args[1] * x if law.args[0] is ZERO else law.args[0] + law.args[1] * x
            laws[x] = node("normal", 0, 1)
        e = substitute(body, {old.value: value})
    if e.shape:
        raise NotTabled("an array")
    return laws, e


def monomials(e: Expr, whole: Callable[[Expr], bool]) -> list[list[Expr]]:
    """Lists of factors whose products add up to ``e``, and which are all defined exactly if it is.

    A part that is to stay ``whole`` is one factor.
    """
    if whole(e):
        return [[e]]
    match e.op, e.args:
        case "add" | "sub", (a, b):
            return monomials(a, whole) + monomials(b if e.op == "add" else -b, whole)
        case "neg", (a,):
            return [[num(-1), *factors] for factors in monomials(a, whole)]
        case "div", (a, b) if a is not ONE:
            return [[*factors, 1 / b] for factors in monomials(a, whole)]
        case "pow", (a, k) if k.op == "num" and 1 <= (integer(k) or 0) <= 8:
            return monomials(product([a] * int(k.value)), whole)
        case "mul", (a, b):
            left, right = monomials(a, whole), monomials(b, whole)
            if len(left) * len(right) > MAX_TERMS:
                raise NotTabled("too many terms")
            return [f + g for f in left for g in right]
    return [[e]]


def _is_odd(e: Expr, names: Collection[str]) -> bool:
    """Whether ``e`` is seen to change sign with these variables."""

    @cache
    def sign(part: Expr) -> int:
        if part.free.isdisjoint(names) or part.op == "var":
            return 1 if part.free.isdisjoint(names) else -1
        signs = [sign(a) for a in part.args]
        match part.op:
            case "add" | "sub":
                return signs[0] if signs[0] == signs[1] else 0
            case "mul" | "div" | "dot" | "matmul":
                return signs[0] * signs[1]
            case "entry" if all(s == 1 for s in signs[1:]):
                return signs[0]
            case "pow" if (k := integer(part.args[1])) is not None and signs[0]:
                return signs[0] ** (k % 2)
        return _PARITY.get(part.op, 0) if signs == [-1] else int(all(s == 1 for s in signs))

    return sign(e) == -1


def _symmetric(law: Expr) -> bool:
    if law.op == "uniform":
        return core(-law.args[1]) is law.args[0]
    return law.op in LAWS and LAWS[law.op].symmetric(law)


def products(setting: Setting, e: Expr, *, expand: bool = True) -> list[list[Expr]]:
    """Lists of factors, each a constant or an expectation. ``expand`` also splits sums in one variable."""
    # By Fubini's theorem, nested means equal the joint one if that exists.
    laws, body = joint_law(setting, mean(*averaged(e, nested=True)))
    names, found = frozenset(x.value for x in laws), []
    for factors in monomials(body, lambda part: len(part.free & names) <= int(not expand)):
        setting.spend(len(factors))
        found.append([f for f in factors if f.free.isdisjoint(names)])
        waiting = [f for f in factors if f.free & names]
        while waiting:
            linked = connected(waiting[0].free & names, [f.free & names for f in waiting])
            together = product(f for f in waiting if f.free & linked)
            waiting = [f for f in waiting if not f.free & linked]
            found[-1].append(mean(((x, laws[x]) for x in laws if x.value in linked), together))
    return found


def by_terms(setting: Setting, e: Expr) -> Expr:
    """Each factor has to be defined, and one whose integrand is odd under a symmetric law is 0."""
    x, law, body = e.args
    if body.op == "sum" and not any(infinity(end) or x.value in end.free for end in body.args[1:3]):
        k, (old, low, high, summand) = setting.fresh(), body.args
        each = node("expect", x, setting.defined(law), substitute(summand, {old.value: k}))
        return setting.defined(node("sum", k, low, high, each))
    return total(product(_tidied(setting, f) for f in factors) for factors in products(setting, e))


def _tidied(setting: Setting, factor: Expr) -> Expr:
    setting.defined(factor)
    if factor.op != "expect":
        return factor
    laws, body = joint_law(setting, factor)
    flips = [x.value for x, law in laws.items() if _symmetric(law)]
    if any(_is_odd(body, names) for names in (flips, *([name] for name in flips))):
        return ZERO
    # Equal integrands should be written alike.
    body = body if any(part.shape for part in walk(body)) else core(Algebra().simplified(body))
    return mean(laws.items(), body)
