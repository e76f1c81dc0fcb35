"""The search for examples and counterexamples. It proposes points, and the judge checks them."""
