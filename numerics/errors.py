"""The error that bad input raises anywhere in the toolkit."""


class InputError(ValueError):
    """Input that cannot be used. The message names the value, its place and what would be accepted."""
