"""What there is to say about the rules, for those who print or mend proofs. No verdict depends on it."""

from __future__ import annotations

from typing import Any

from verify.judge.fields import fields_of
from verify.judge.kernel import all_rules


def homes() -> dict[str, str]:
    """The module of each rule."""
    return {name: check.__module__ for name, (check, _) in all_rules().items()}


def fields(name: str) -> dict[str, Any]:
    """The type of each field of a rule."""
    return fields_of(all_rules()[name][0])


def sentence(name: str) -> str:
    """What a rule does, which is the first paragraph of its docstring."""
    return " ".join((all_rules()[name][0].__doc__ or "").split("\n\n")[0].split())


def method(name: str) -> str:
    """What a report calls a rule, which is nothing for mere bookkeeping."""
    return all_rules()[name][1]
