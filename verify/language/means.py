"""Means over several variables.

An ``expect`` node with the datum True forms one mean with the node that it encloses, and that mean has to
converge absolutely over the joint law. Without the datum, an enclosed mean is a value like any other.
"""

from __future__ import annotations

from collections.abc import Iterable

from verify.language.tree import Expr, node


def mean(laws: Iterable[tuple[Expr, Expr]], body: Expr) -> Expr:
    """The joint mean over variables with their laws. A law may mention the variables before it."""
    for i, (x, law) in enumerate(reversed(list(laws))):
        body = node("expect", x, law, body, value=True if i else None)
    return body


def averaged(e: Expr, *, nested: bool = False) -> tuple[list[tuple[Expr, Expr]], Expr]:
    """The inverse of :func:`mean`. With ``nested`` it goes on into a body that is itself a mean."""
    x, law, body = e.args
    joint = e.value or (nested and body.op == "expect")
    laws, body = averaged(body, nested=nested) if joint else ([], body)
    return [(x, law), *laws], body
