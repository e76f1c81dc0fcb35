"""Arrays of literal sizes, entry by entry."""
