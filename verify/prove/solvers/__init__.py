"""Linear and semidefinite programs, rounded to rationals."""
