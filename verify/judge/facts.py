"""All that a proof may rest on without checking it. A result lists the entries that it used."""

from collections.abc import Iterable

FACTS = {
    "z3": "The z3 solver's answer that a formula is unsatisfiable.",
    "svd": "The singular value decomposition, and the spectral theorem for symmetric matrices.",
    "matrix-inequalities": "The triangle, product, Hölder, Weyl, von Neumann and rank inequalities for "
    "matrices, and the monotonicity of the inverse, the square root and the determinant.",
    "beta-integral": "The Beta integral, and the law of one coordinate of a uniform point on a sphere.",
    "gaussian-moments": "The Gaussian integral, the Gaussian moments and Gaussian integration by parts.",
    "classical-sums": "The binomial theorem, the series of the elementary functions and of ψ, Abel's limit "
    "theorem, ζ at the even integers, Euler's product for Γ, and the integrals of Dirichlet and Frullani.",
    "gamma-function": "The reflection formulas of Γ and ψ, ζ at the even integers, and Gauss's digamma "
    "theorem.",
    "interpolation": "The interpolation theorems of Taylor, Hendrickx and Glineur, of Drori and Shamir, and "
    "of Kirszbraun and Minty: points that meet a class's inequalities in pairs lie on a member of it.",
    "conditioning": "The tower property of conditional means, Tonelli's theorem, and that a stopped "
    "supermartingale is one. Where an oracle has a choice, it is made measurably.",
    "linear-recurrences": "How the solutions of a linear recurrence grow, and the test of Schur and Cohn.",
    "exponential-means": "Hoeffding's lemma, and Bernstein's bound on the mean of an exponential.",
    "price": "Price's identity: the derivative of E f(u) f(v) in the correlation of two standard normals is "
    "E f′(u) f′(v).",
    "stirling": "Stirling's series for log Γ and its derivatives, with its remainder bound.",
}


def in_words(keys: Iterable[str]) -> dict[str, str]:
    """These entries as a result lists them. That of z3 names the version that gave the answers."""
    listed = {key: FACTS[key] for key in keys}
    if "z3" in listed:
        import z3

        listed["z3"] += f" Version {z3.get_version_string()}."
    return listed
