"""LaTeX: statements typeset in it, and papers read from it."""
