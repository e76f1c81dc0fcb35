"""Why a computation on a tree can end without a value."""


class Undefined(Exception):
    """The expression has no value, for certain: at every point that the arguments enclose."""


class Undecided(Exception):
    """This arithmetic cannot tell the value, or even whether there is one."""


class TooCostly(Undecided):
    """A limit on steps or size was reached, so more precision will not help."""


class NoDerivative(Exception):
    """The table has no rule for an operator that depends on the variable."""
