"""Trees as SymPy expressions and back, for methods that ask SymPy for a suggestion.

SymPy simplifies as it builds and drops undefined points, so nothing that passes through here is evidence.
"""

from verify.language.sympy_bridge import Untranslatable, from_sympy, to_sympy

__all__ = ["Untranslatable", "from_sympy", "to_sympy"]
