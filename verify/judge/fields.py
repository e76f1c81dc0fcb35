"""The fields of a rule, which are its keyword-only parameters, and whether a step's data fits them."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import cache
from inspect import signature
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints


@cache
def fields_of(rule: Callable[..., Any]) -> dict[str, Any]:
    """The type of each field, in order."""
    types = get_type_hints(rule)
    return {p.name: types[p.name] for p in signature(rule).parameters.values() if p.kind is p.KEYWORD_ONLY}


def fits(value: Any, kind: Any) -> bool:
    """Whether a value has a field's type. JSON has one kind of sequence, so a list passes for a tuple."""
    origin, inner = get_origin(kind), get_args(kind)
    if origin is None:
        return kind is Any or isinstance(value, Fraction | int if kind is Fraction else kind)
    if origin in (Union, UnionType):
        return any(fits(value, option) for option in inner)
    if origin is Literal:
        return any(type(value) is type(option) and value == option for option in inner)
    if origin is dict:
        return isinstance(value, dict) and all(
            fits(k, inner[0]) and fits(v, inner[1]) for k, v in value.items()
        )
    if not isinstance(value, list | tuple):
        return False
    kinds = inner if origin is tuple and ... not in inner else inner[:1] * len(value)
    return len(kinds) == len(value) and all(map(fits, value, kinds))
