"""lemmacheck: search for a counterexample to a claim, try to prove it, and compare it with dynamics.

``verify.math`` builds statements and ``verify.simulate`` holds what simulators return. Every other
module is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numerics.errors import InputError
    from verify.estimate.activation import read_activation
    from verify.judge.verdicts import Verdict
    from verify.run.checking import check
    from verify.run.claim import Claim, Plot
    from verify.run.result import InternalError, Result
    from verify.run.targets import load

__all__ = [
    "Claim",
    "InputError",
    "InternalError",
    "Plot",
    "Result",
    "Verdict",
    "check",
    "load",
    "read_activation",
]

# Imported on first use, so that `import verify` and `lemmacheck --help` are quick.
_HOMES = {
    "Claim": "verify.run.claim",
    "InputError": "numerics.errors",
    "InternalError": "verify.run.result",
    "Plot": "verify.run.claim",
    "Result": "verify.run.result",
    "Verdict": "verify.judge.verdicts",
    "check": "verify.run.checking",
    "load": "verify.run.targets",
    "read_activation": "verify.estimate.activation",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'verify' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
