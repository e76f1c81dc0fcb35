"""One tree, several arithmetics."""
