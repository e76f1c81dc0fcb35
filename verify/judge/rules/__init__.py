"""The rules of inference, a module a subject. A rule is named ``module.function``."""
