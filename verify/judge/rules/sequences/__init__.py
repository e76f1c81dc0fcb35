"""Rules about sums, products and recursions."""
