"""Claims, the order of work on one, and the workers, budgets and cache that run many."""
