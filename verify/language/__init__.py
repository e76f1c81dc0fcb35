"""The typed expression tree, its operators and domains, and the readers that build it."""
