"""Provers, a module a method. They only propose certificates, which ``judge`` checks."""
