"""The typed expression tree and its operators."""

# Each of these enters its operators in the table, which has to be whole before any tree is built.
from verify.language import classes, domains, functions, laws, members, operators  # noqa: F401
