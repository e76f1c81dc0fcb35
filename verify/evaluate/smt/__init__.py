"""Real algebra, through z3."""
