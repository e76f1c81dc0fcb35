"""Arrays of every size, as words in letters that do not commute."""
