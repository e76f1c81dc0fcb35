"""A reference semantics of the claim language, and claims on which to compare the product with it.

``semantics`` and what it imports are the reference: they follow docs/language.md and use nothing of the
product. ``compare`` holds the two against each other, and ``python -m tests.reference`` does so at length.
"""
