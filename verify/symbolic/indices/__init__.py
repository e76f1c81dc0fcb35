"""Arrays of every size, as sums over general indices."""
