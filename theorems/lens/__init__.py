"""A Quadratic Lens on Muon: Orthogonalization, Invariance, and Implicit Preconditioning (2026)."""
